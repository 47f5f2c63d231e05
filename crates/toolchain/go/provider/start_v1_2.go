//go:build karpenter_v1_2 || karpenter_v1_3

package main

import (
	"context"

	"sigs.k8s.io/karpenter/pkg/cloudprovider"
	"sigs.k8s.io/karpenter/pkg/controllers"
	"sigs.k8s.io/karpenter/pkg/controllers/state"
	"sigs.k8s.io/karpenter/pkg/operator"
)

// NodeOverlay came with v1.7.
func withOverlays(_ *operator.Operator, provider cloudprovider.CloudProvider) cloudprovider.CloudProvider {
	return provider
}

func run(ctx context.Context, op *operator.Operator, provider cloudprovider.CloudProvider) {
	cluster := state.NewCluster(op.Clock, op.GetClient(), provider)
	op.WithControllers(ctx, controllers.NewControllers(
		ctx, op.Manager, op.Clock, op.GetClient(), op.EventRecorder, provider, cluster,
	)...).Start(ctx)
}
