// This file joins the AWS provider's own cmd/controller, which would listen on every interface.
package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

func init() {
	ctrl.NewManager = func(config *rest.Config, options manager.Options) (manager.Manager, error) {
		options.Metrics.BindAddress, options.HealthProbeBindAddress = "0", "0"
		closed, err := manager.New(config, options)
		if err != nil {
			return nil, err
		}
		return closed, closed.Add(manager.RunnableFunc(serveMetricsPrivately))
	}
}

// serveMetricsPrivately starts with the controllers, so an answer also means that the caches are filled.
func serveMetricsPrivately(context.Context) error {
	path := os.Getenv("CHURNLAB_METRICS")
	// A killed Karpenter leaves its socket behind.
	_ = os.Remove(path)
	listener, err := net.Listen("unix", path)
	if err != nil {
		return fmt.Errorf("listening for metrics requests, %w", err)
	}
	return http.Serve(listener, withDeclarations(promhttp.HandlerFor(metrics.Registry, promhttp.HandlerOpts{})))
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
