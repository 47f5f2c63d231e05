// This file joins the lab's provider and the AWS provider, and spares them work that decides nothing.

package main

import (
	"context"
	"os"
	"reflect"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	v1 "sigs.k8s.io/karpenter/pkg/apis/v1"
)

func init() {
	newManager = func(config *rest.Config, options manager.Options) (manager.Manager, error) {
		withoutManagedFields(&options)
		plain, err := manager.New(config, options)
		if os.Getenv("CHURNLAB_NODE_METRICS") != "false" {
			return plain, err
		}
		return withoutNodeMetrics{plain}, err
	}
}

// withoutManagedFields spares Karpenter and the API server a record that neither decides anything by.
func withoutManagedFields(options *manager.Options) {
	options.Cache.DefaultTransform = cache.TransformStripManagedFields()
	options.NewClient = func(config *rest.Config, options client.Options) (client.Client, error) {
		plain, err := client.New(config, options)
		return untracking{plain}, err
	}
}

// untracking clears the record along with a patch. The API server then keeps none for that object.
type untracking struct{ client.Client }

func (c untracking) Patch(ctx context.Context, object client.Object, patch client.Patch, options ...client.PatchOption) error {
	switch object.(type) {
	case *v1.NodeClaim, *corev1.Node:
		object.SetManagedFields([]metav1.ManagedFieldsEntry{{}})
		defer object.SetManagedFields(nil)
	}
	return c.Client.Patch(ctx, object, patch, options...)
}

// withoutNodeMetrics leaves out the exporter of per-node metrics, which only reads. The lab asks for that if nothing will look at them.
type withoutNodeMetrics struct{ manager.Manager }

func (m withoutNodeMetrics) Add(runnable manager.Runnable) error {
	// A controller's type is internal to its library, so only reflection can read its name.
	fields := reflect.Indirect(reflect.ValueOf(runnable))
	if fields.Kind() == reflect.Struct && fields.FieldByName("Name").String() == "metrics.node" {
		return nil
	}
	return m.Manager.Add(runnable)
}
