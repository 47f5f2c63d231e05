package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/awslabs/operatorpkg/status"
	"github.com/samber/lo"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"sigs.k8s.io/karpenter/kwok/apis/v1alpha1"
	v1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"
)

// driftReporter tells of drift in one way, where the releases of Karpenter ask for it in two.
type driftReporter interface {
	cloudprovider.CloudProvider
	driftReason(context.Context, *v1.NodeClaim) (cloudprovider.DriftReason, error)
}

// followsNodeClass treats a claim's node class as real providers do: it must be ready for a launch, and a change to it is drift.
type followsNodeClass struct {
	driftReporter
	client client.Client
	// revision is the annotation that says what a class has been changed to.
	revision string
}

func (p followsNodeClass) classOf(ctx context.Context, claim *v1.NodeClaim) (*v1alpha1.KWOKNodeClass, error) {
	class := &v1alpha1.KWOKNodeClass{}
	if err := p.client.Get(ctx, client.ObjectKey{Name: claim.Spec.NodeClassRef.Name}, class); err != nil {
		return nil, fmt.Errorf("resolving node class, %w", err)
	}
	return class, nil
}

func (p followsNodeClass) Create(ctx context.Context, claim *v1.NodeClaim) (*v1.NodeClaim, error) {
	class, err := p.classOf(ctx, claim)
	if apierrors.IsNotFound(err) {
		return nil, cloudprovider.NewInsufficientCapacityError(err)
	} else if err != nil {
		return nil, err
	}
	if ready := class.StatusConditions().Get(status.ConditionReady); ready.IsFalse() {
		return nil, cloudprovider.NewNodeClassNotReadyError(errors.New(ready.Message))
	}
	created, err := p.driftReporter.Create(ctx, claim)
	if revision := class.Annotations[p.revision]; err == nil && revision != "" {
		created.Annotations = lo.Assign(created.Annotations, map[string]string{p.revision: revision})
	}
	return created, err
}

func (p followsNodeClass) driftReason(ctx context.Context, claim *v1.NodeClaim) (cloudprovider.DriftReason, error) {
	class, err := p.classOf(ctx, claim)
	if client.IgnoreNotFound(err) != nil {
		return "", err
	}
	if class != nil && class.Annotations[p.revision] != claim.Annotations[p.revision] {
		return "NodeClassDrift", nil
	}
	return p.driftReporter.driftReason(ctx, claim)
}
