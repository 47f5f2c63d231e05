package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/awslabs/operatorpkg/status"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"
	"sigs.k8s.io/karpenter/pkg/scheduling"
	"sigs.k8s.io/karpenter/pkg/utils/resources"

	"churnlab/cloud"
)

// provider is Karpenter's CloudProvider.
type provider struct {
	kube          client.Client
	labelKeys     []string
	ignoreReserve bool
	soldOut       sync.Map // offeringKey to the time of its last failed launch
}

func (p *provider) Name() string { return "example" }

func (p *provider) GetSupportedNodeClasses() []status.Object {
	return []status.Object{&ExampleNodeClass{}}
}

func (p *provider) RepairPolicies() []cloudprovider.RepairPolicy { return nil }

func (p *provider) Create(ctx context.Context, claim *v1.NodeClaim) (*v1.NodeClaim, error) {
	class, err := p.classOf(ctx, claim)
	if err != nil {
		return nil, err
	}
	types, err := p.GetInstanceTypes(ctx, nil)
	if err != nil {
		return nil, err
	}
	chosen, offering := cheapest(claim, types)
	if chosen == nil {
		return nil, cloudprovider.NewInsufficientCapacityError(errors.New("no offering suits the claim"))
	}

	// Without the unregistered taint, pods could land on the Node before Karpenter has seen it.
	taints := slices.Concat(claim.Spec.Taints, claim.Spec.StartupTaints, []corev1.Taint{v1.UnregisteredNoExecuteTaint})
	instance, err := cloud.Create(ctx, cloud.Launch{
		Claim:        claim.Name,
		Flavor:       chosen.Name,
		Zone:         offering.Zone(),
		CapacityType: offering.CapacityType(),
		Labels:       claim.Labels,
		Taints: lo.Map(taints, func(taint corev1.Taint, _ int) cloud.Taint {
			return cloud.Taint{Key: taint.Key, Value: taint.Value, Effect: string(taint.Effect)}
		}),
		// Without a token, a restart in mid-launch would buy a second instance.
		Token: string(claim.UID),
	})
	if errors.Is(err, cloud.ErrNoCapacity) {
		p.soldOut.Store(offeringKey{chosen.Name, offering.Zone(), offering.CapacityType()}, time.Now())
	}
	if err != nil {
		return nil, forKarpenter(err)
	}

	created := asClaim(instance)
	created.Status.ImageID = class.Spec.Image
	// After a restart, the token may return an instance of another flavor than the one just chosen.
	if launched, ok := lo.Find(types, func(it *cloudprovider.InstanceType) bool { return it.Name == instance.Flavor }); ok {
		created.Status.Capacity, created.Status.Allocatable = launched.Capacity, launched.Allocatable()
	}
	return created, nil
}

// Delete is called until it says that the instance is not found.
func (p *provider) Delete(ctx context.Context, claim *v1.NodeClaim) error {
	return forKarpenter(cloud.Delete(ctx, claim.Status.ProviderID))
}

func (p *provider) Get(ctx context.Context, providerID string) (*v1.NodeClaim, error) {
	instance, err := cloud.Get(ctx, providerID)
	if err != nil {
		return nil, forKarpenter(err)
	}
	return asClaim(instance), nil
}

func (p *provider) List(ctx context.Context) ([]*v1.NodeClaim, error) {
	instances, err := cloud.List(ctx)
	return lo.Map(instances, func(instance cloud.Instance, _ int) *v1.NodeClaim { return asClaim(instance) }), err
}

func (p *provider) IsDrifted(ctx context.Context, claim *v1.NodeClaim) (cloudprovider.DriftReason, error) {
	class, err := p.classOf(ctx, claim)
	if err != nil || class.Spec.Image == claim.Status.ImageID {
		return "", client.IgnoreNotFound(err)
	}
	return "ImageDrift", nil
}

func (p *provider) classOf(ctx context.Context, claim *v1.NodeClaim) (*ExampleNodeClass, error) {
	class := &ExampleNodeClass{}
	if err := p.kube.Get(ctx, client.ObjectKey{Name: claim.Spec.NodeClassRef.Name}, class); err != nil {
		return nil, fmt.Errorf("resolving the node class, %w", err)
	}
	return class, nil
}

// cheapest returns nils if nothing suits the claim.
func cheapest(claim *v1.NodeClaim, types []*cloudprovider.InstanceType) (chosen *cloudprovider.InstanceType, best *cloudprovider.Offering) {
	wanted := scheduling.NewNodeSelectorRequirementsWithMinValues(claim.Spec.Requirements...)
	for _, it := range types {
		if !wanted.IsCompatible(it.Requirements, scheduling.AllowUndefinedWellKnownLabels) ||
			!resources.Fits(claim.Spec.Resources.Requests, it.Allocatable()) {
			continue
		}
		for _, offering := range it.Offerings.Available().Compatible(wanted) {
			if best == nil || offering.Price < best.Price {
				chosen, best = it, offering
			}
		}
	}
	return chosen, best
}

func asClaim(instance cloud.Instance) *v1.NodeClaim {
	return &v1.NodeClaim{
		ObjectMeta: metav1.ObjectMeta{Labels: instance.Labels},
		Status:     v1.NodeClaimStatus{ProviderID: instance.ID},
	}
}

// forKarpenter gives the cloud's errors the types that Karpenter acts on.
func forKarpenter(err error) error {
	switch {
	case errors.Is(err, cloud.ErrNoCapacity):
		return cloudprovider.NewInsufficientCapacityError(err)
	case errors.Is(err, cloud.ErrNotFound):
		return cloudprovider.NewNodeClaimNotFoundError(err)
	default:
		return err
	}
}
