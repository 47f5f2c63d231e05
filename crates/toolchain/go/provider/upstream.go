package main

import (
	"context"
	"fmt"
	"time"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	kwok "sigs.k8s.io/karpenter/kwok/cloudprovider"
	v1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"
)

// upstreamProvider lets upstream's kwok provider pick the flavor and write the Node, and keeps the cloud's ledger informed.
type upstreamProvider struct {
	base
	client client.Client
	// capacityFix is the change of https://github.com/kubernetes-sigs/karpenter/pull/3206.
	capacityFix bool
	joining     []corev1.NodeCondition
}

func (p upstreamProvider) Create(ctx context.Context, claim *v1.NodeClaim) (*v1.NodeClaim, error) {
	types, err := p.catalog.instanceTypes(ctx, claim.Labels[v1.NodePoolLabelKey])
	if err != nil {
		return nil, fmt.Errorf("listing instance types, %w", err)
	}
	capacity := func(labels map[string]string, reported corev1.ResourceList) corev1.ResourceList {
		for _, it := range types {
			if p.capacityFix && it.Name == labels[corev1.LabelInstanceTypeStable] {
				return lo.Assign(reported, it.Capacity)
			}
		}
		return reported
	}
	nodes := bootingClient{Client: p.client, capacity: capacity, joining: p.joining, boot: make(chan time.Duration, 1)}
	defer close(nodes.boot)
	created, err := kwok.NewCloudProvider(ctx, nodes, types).Create(ctx, claim)
	if err != nil {
		return nil, err
	}
	created.Status.Capacity = capacity(created.Labels, created.Status.Capacity)

	bootMillis, err := call[int64](ctx, p.cloud, "launched", fields{
		"claim":        describe(claim),
		"instance":     created.Status.ProviderID,
		"flavor":       created.Labels[corev1.LabelInstanceTypeStable],
		"zone":         created.Labels[corev1.LabelTopologyZone],
		"capacityType": created.Labels[v1.CapacityTypeLabelKey],
	})
	if err != nil {
		return nil, fmt.Errorf("reporting a launch, %w", err)
	}
	nodes.boot <- time.Duration(bootMillis) * time.Millisecond
	return created, nil
}

func (p upstreamProvider) Delete(ctx context.Context, claim *v1.NodeClaim) error {
	outcome := p.base.Delete(ctx, claim)
	if cloudprovider.IgnoreNodeClaimNotFoundError(outcome) == nil {
		_, err := call[any](ctx, p.cloud, "delete", fields{"instance": claim.Status.ProviderID})
		if cloudprovider.IgnoreNodeClaimNotFoundError(err) != nil {
			return fmt.Errorf("reporting a deletion, %w", err)
		}
	}
	return outcome
}

// bootingClient holds back the Node of one launch until it has booted.
// The node class has a delay of its own only from v1.4, and only in whole seconds.
type bootingClient struct {
	client.Client
	capacity func(labels map[string]string, reported corev1.ResourceList) corev1.ResourceList
	joining  []corev1.NodeCondition
	boot     chan time.Duration
}

func (c bootingClient) Create(ctx context.Context, object client.Object, options ...client.CreateOption) error {
	node, ok := object.DeepCopyObject().(*corev1.Node)
	if !ok {
		return c.Client.Create(ctx, object, options...)
	}
	node.Status.Capacity = c.capacity(node.Labels, node.Status.Capacity)
	go func() {
		boot, launched := <-c.boot
		if !launched {
			return
		}
		time.Sleep(boot)
		for _, condition := range c.joining {
			condition.LastHeartbeatTime, condition.LastTransitionTime = metav1.Now(), metav1.Now()
			node.Status.Conditions = append(node.Status.Conditions, condition)
		}
		// Upstream gives up as soon as this.
		err := retry.OnError(retry.DefaultBackoff, func(error) bool { return true }, func() error {
			return c.Client.Create(context.WithoutCancel(ctx), node, options...)
		})
		if err != nil {
			log.FromContext(ctx).Error(err, "failed creating node from nodeclaim")
		}
	}()
	return nil
}

// Upstream's provider knows of no drift.
func (upstreamProvider) driftReason(context.Context, *v1.NodeClaim) (cloudprovider.DriftReason, error) {
	return "", nil
}
