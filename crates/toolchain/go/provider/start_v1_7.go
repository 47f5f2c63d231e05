//go:build karpenter_v1_7 || !(karpenter_v1_2 || karpenter_v1_3 || karpenter_v1_15_early || karpenter_v1_15 || karpenter_v1_16)

package main

import (
	"context"

	"sigs.k8s.io/karpenter/pkg/cloudprovider"
	"sigs.k8s.io/karpenter/pkg/cloudprovider/overlay"
	"sigs.k8s.io/karpenter/pkg/controllers"
	"sigs.k8s.io/karpenter/pkg/controllers/state"
	"sigs.k8s.io/karpenter/pkg/operator"
)

func withOverlays(op *operator.Operator, provider cloudprovider.CloudProvider) cloudprovider.CloudProvider {
	return overlay.Decorate(provider, op.GetClient(), op.InstanceTypeStore)
}

func run(ctx context.Context, op *operator.Operator, provider cloudprovider.CloudProvider) {
	overlaid := withOverlays(op, provider)
	cluster := state.NewCluster(op.Clock, op.GetClient(), overlaid)
	op.WithControllers(ctx, controllers.NewControllers(
		ctx, op.Manager, op.Clock, op.GetClient(), op.EventRecorder, overlaid, provider, cluster, op.InstanceTypeStore,
	)...).Start(ctx)
}
