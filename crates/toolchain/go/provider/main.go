// Command provider is Karpenter, linked against churnlab's fake cloud. docs/cloud.md describes the protocol.
package main

import (
	"context"
	"fmt"
	"os"

	corev1 "k8s.io/api/core/v1"

	kwok "sigs.k8s.io/karpenter/kwok/cloudprovider"
	v1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"
	"sigs.k8s.io/karpenter/pkg/operator"
)

// settings is what the cloud says about itself.
type settings struct {
	Upstream           bool     `json:"upstream"`
	CapacityFix        bool     `json:"capacityFix"`
	LabelKeys          []string `json:"labelKeys"`
	StorageDrivers     []string `json:"storageDrivers"`
	ReservationLabel   string   `json:"reservationLabel"`
	RevisionAnnotation string   `json:"revisionAnnotation"`
	// JoiningConditions are those of a Node whose kubelet has only just started.
	JoiningConditions []corev1.NodeCondition `json:"joiningConditions"`
}

func main() {
	keepLogWhole()
	ctx, op := operator.NewOperator()

	cloud, err := dial(os.Getenv("CHURNLAB_CLOUD"))
	must(err, "connecting to the cloud named by CHURNLAB_CLOUD")
	config, err := call[settings](ctx, cloud, "settings", nil)
	must(err, "reading the cloud's settings")
	v1.WellKnownLabels.Insert(config.LabelKeys...)
	setReservationLabel(config.ReservationLabel)

	shared := base{
		CloudProvider: kwok.NewCloudProvider(ctx, op.GetClient(), nil),
		cloud:         cloud,
		catalog:       &catalog{cloud: cloud, labelKeys: config.LabelKeys, storageDrivers: config.StorageDrivers},
	}
	var provider driftReporter = labProvider{base: shared, overlaid: withOverlays(op, shared)}
	if config.Upstream {
		provider = upstreamProvider{base: shared, client: op.GetClient(), capacityFix: config.CapacityFix, joining: config.JoiningConditions}
	}
	run(ctx, op, followsNodeClass{driftReporter: provider, client: op.GetClient(), revision: config.RevisionAnnotation})
}

// base is upstream's kwok provider, for its node class and repair policies, with the cloud's instance types.
type base struct {
	cloudprovider.CloudProvider
	cloud   *connection
	catalog *catalog
}

func (b base) GetInstanceTypes(ctx context.Context, pool *v1.NodePool) ([]*cloudprovider.InstanceType, error) {
	if pool == nil {
		return b.catalog.instanceTypes(ctx, "")
	}
	return b.catalog.instanceTypes(ctx, pool.Name)
}

func must(err error, step string) {
	if err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", step, err)
		os.Exit(1)
	}
}
