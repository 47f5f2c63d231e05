// Command provider is Karpenter, linked against churnlab's fake cloud. docs/cloud.md describes the protocol.
package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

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
	ReservationLabel   string   `json:"reservationLabel"`
	RevisionAnnotation string   `json:"revisionAnnotation"`
	// JoiningConditions are those of a Node whose kubelet has only just started.
	JoiningConditions []corev1.NodeCondition `json:"joiningConditions"`
}

func main() {
	// Karpenter would listen on every interface, and has no setting for the address.
	ctrl.NewManager = func(config *rest.Config, options manager.Options) (manager.Manager, error) {
		options.Metrics.BindAddress, options.HealthProbeBindAddress = "0", "0"
		withoutManagedFields(&options)
		return manager.New(config, options)
	}
	keepLogWhole()
	ctx, op := operator.NewOperator()
	if path := os.Getenv("CHURNLAB_METRICS"); path != "" {
		must(op.Add(metricsServer(path)), "adding the metrics server")
	}

	cloud, err := dial(os.Getenv("CHURNLAB_CLOUD"))
	must(err, "connecting to the cloud named by CHURNLAB_CLOUD")
	config, err := call[settings](ctx, cloud, "settings", nil)
	must(err, "reading the cloud's settings")
	v1.WellKnownLabels.Insert(config.LabelKeys...)
	setReservationLabel(config.ReservationLabel)

	shared := base{
		CloudProvider: kwok.NewCloudProvider(ctx, op.GetClient(), nil),
		cloud:         cloud,
		catalog:       &catalog{cloud: cloud, labelKeys: config.LabelKeys},
	}
	var provider cloudprovider.CloudProvider = labProvider{base: shared, overlaid: withOverlays(op, shared)}
	if config.Upstream {
		provider = upstreamProvider{base: shared, client: op.GetClient(), capacityFix: config.CapacityFix, joining: config.JoiningConditions}
	}
	run(ctx, op, followsNodeClass{CloudProvider: provider, client: op.GetClient(), revision: config.RevisionAnnotation})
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

// metricsServer starts with the controllers, so an answer on its socket also means that the caches are filled.
func metricsServer(path string) manager.RunnableFunc {
	return func(context.Context) error {
		// A killed Karpenter leaves its socket behind.
		if info, err := os.Lstat(path); err == nil && info.Mode()&os.ModeSocket != 0 {
			_ = os.Remove(path)
		}
		listener, err := net.Listen("unix", path)
		if err != nil {
			return fmt.Errorf("listening for metrics requests, %w", err)
		}
		return http.Serve(listener, withDeclarations(promhttp.HandlerFor(metrics.Registry, promhttp.HandlerOpts{})))
	}
}

// withDeclarations adds the path /declared, which describes every registered metric. One without a sample is not exposed otherwise.
func withDeclarations(exposition http.Handler) http.Handler {
	paths := http.NewServeMux()
	paths.Handle("/", exposition)
	paths.HandleFunc("/declared", func(answer http.ResponseWriter, _ *http.Request) {
		descriptions := make(chan *prometheus.Desc)
		go func() {
			defer close(descriptions)
			if registry, ok := metrics.Registry.(prometheus.Collector); ok {
				registry.Describe(descriptions)
			}
		}()
		for description := range descriptions {
			fmt.Fprintln(answer, description)
		}
	})
	return paths
}

func must(err error, step string) {
	if err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", step, err)
		os.Exit(1)
	}
}
