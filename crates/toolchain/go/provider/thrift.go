package main

import (
	"context"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/awslabs/operatorpkg/controller"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	v1 "sigs.k8s.io/karpenter/pkg/apis/v1"
)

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

// wanted leaves out the exporter of per-node metrics, which only reads, where the lab says that nothing will look at them.
func wanted(all []controller.Controller) []controller.Controller {
	return slices.DeleteFunc(all, func(c controller.Controller) bool {
		home := reflect.Indirect(reflect.ValueOf(c)).Type().PkgPath()
		return strings.HasSuffix(home, "/controllers/metrics/node") && os.Getenv("CHURNLAB_NODE_METRICS") == "false"
	})
}
