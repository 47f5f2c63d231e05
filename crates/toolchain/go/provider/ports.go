// This file joins every Karpenter that the lab builds. Each would listen on every interface, and has no setting for the address.

package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/pprof"
	"os"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

// newManager is a variable so that another file of the lab's can adjust the manager.
var newManager = manager.New

func init() {
	ctrl.NewManager = func(config *rest.Config, options manager.Options) (manager.Manager, error) {
		options.Metrics.BindAddress, options.HealthProbeBindAddress = "0", "0"
		closed, err := newManager(config, options)
		if err != nil {
			return nil, err
		}
		return closed, closed.Add(manager.RunnableFunc(serveMetricsPrivately))
	}
}

// serveMetricsPrivately starts with the controllers, so an answer also means that the caches are filled.
func serveMetricsPrivately(context.Context) error {
	path := os.Getenv("CHURNLAB_METRICS")
	if path == "" {
		return nil
	}
	// A killed Karpenter leaves its socket behind.
	if info, err := os.Lstat(path); err == nil && info.Mode()&os.ModeSocket != 0 {
		_ = os.Remove(path)
	}
	listener, err := net.Listen("unix", path)
	if err != nil {
		return fmt.Errorf("listening for metrics requests, %w", err)
	}
	return http.Serve(listener, withOwnPaths(promhttp.HandlerFor(metrics.Registry, promhttp.HandlerOpts{})))
}

// withOwnPaths adds /profile for a profile of CPU time, and /declared, which describes even the metrics that have no sample.
func withOwnPaths(exposition http.Handler) http.Handler {
	paths := http.NewServeMux()
	paths.Handle("/", exposition)
	paths.HandleFunc("/profile", pprof.Profile)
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
