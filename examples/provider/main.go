// Command provider is a small Karpenter provider for churnlab's fake cloud. docs/your-provider.md walks through it.
package main

import (
	"github.com/samber/lo"

	"sigs.k8s.io/karpenter/pkg/cloudprovider/overlay"
	"sigs.k8s.io/karpenter/pkg/controllers"
	"sigs.k8s.io/karpenter/pkg/controllers/state"
	"sigs.k8s.io/karpenter/pkg/operator"
	"sigs.k8s.io/karpenter/pkg/operator/options"
)

func main() {
	options.Injectables = append(options.Injectables, &flags{})
	ctx, op := operator.NewOperator()

	own := &provider{kube: op.GetClient(), labelKeys: lo.Must(declareLabels(ctx)), ignoreReserve: flagsFrom(ctx).ignoreReserve}
	overlaid := overlay.Decorate(own, op.GetClient(), op.InstanceTypeStore)
	cluster := state.NewCluster(op.Clock, op.GetClient(), overlaid)
	core := controllers.NewControllers(
		ctx, op.Manager, op.Clock, op.GetClient(), op.EventRecorder, overlaid, own, cluster, op.InstanceTypeStore,
	)
	op.WithControllers(ctx, append(core, readiness{op.GetClient()}, interruptions{op.GetClient()})...).Start(ctx)
}
