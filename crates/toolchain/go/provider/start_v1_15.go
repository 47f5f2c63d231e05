//go:build karpenter_v1_15 || karpenter_v1_16

package main

import (
	"context"

	"github.com/awslabs/operatorpkg/option"

	"sigs.k8s.io/karpenter/pkg/cloudprovider"
	"sigs.k8s.io/karpenter/pkg/cloudprovider/overlay"
	"sigs.k8s.io/karpenter/pkg/controllers"
	"sigs.k8s.io/karpenter/pkg/controllers/node/health"
	"sigs.k8s.io/karpenter/pkg/controllers/state"
	"sigs.k8s.io/karpenter/pkg/operator"
)

var controllerOptions []option.Function[controllers.ControllerOptions]

func withOverlays(op *operator.Operator, provider cloudprovider.CloudProvider) cloudprovider.CloudProvider {
	return overlay.Decorate(provider, op.GetClient(), op.InstanceTypeStore)
}

func run(ctx context.Context, op *operator.Operator, provider cloudprovider.CloudProvider) {
	overlaid := withOverlays(op, provider)
	repairs, err := health.NewRepairPolicyMatcher(ctx, overlaid)
	must(err, "reading the repair policies")
	cluster := state.NewCluster(op.Clock, op.GetClient(), overlaid, state.WithRepairPolicyMatcher(repairs))
	op.WithControllers(ctx, controllers.NewControllers(
		ctx, op.Manager, op.Clock, op.GetClient(), op.EventRecorder, overlaid, provider, cluster, op.InstanceTypeStore, op.PredictionStore,
		controllerOptions...,
	)...).Start(ctx)
}
