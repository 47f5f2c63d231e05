package main

import (
	"context"
	"slices"

	"github.com/awslabs/operatorpkg/status"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

func init() {
	version := schema.GroupVersion{Group: "example.churnlab.io", Version: "v1"}
	metav1.AddToGroupVersion(scheme.Scheme, version)
	scheme.Scheme.AddKnownTypes(version, &ExampleNodeClass{}, &ExampleNodeClassList{})
}

// ExampleNodeClass is defined for the cluster in crds/.
type ExampleNodeClass struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              struct {
		Image string `json:"image,omitempty"`
	} `json:"spec"`
	Status struct {
		Conditions []status.Condition `json:"conditions,omitempty"`
	} `json:"status"`
}

type ExampleNodeClassList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ExampleNodeClass `json:"items"`
}

func (c *ExampleNodeClass) StatusConditions(options ...status.ForOption) status.ConditionSet {
	return status.NewReadyConditions().For(c, options...)
}

func (c *ExampleNodeClass) GetConditions() []status.Condition { return c.Status.Conditions }

func (c *ExampleNodeClass) SetConditions(conditions []status.Condition) {
	c.Status.Conditions = conditions
}

func (c *ExampleNodeClass) DeepCopyObject() runtime.Object {
	copied := *c
	c.ObjectMeta.DeepCopyInto(&copied.ObjectMeta)
	copied.Status.Conditions = slices.Clone(c.Status.Conditions)
	return &copied
}

func (l *ExampleNodeClassList) DeepCopyObject() runtime.Object {
	copied := &ExampleNodeClassList{TypeMeta: l.TypeMeta, ListMeta: *l.ListMeta.DeepCopy()}
	for _, item := range l.Items {
		copied.Items = append(copied.Items, *item.DeepCopyObject().(*ExampleNodeClass))
	}
	return copied
}

// readiness marks each node class Ready. Karpenter launches nothing for a pool until its class is.
type readiness struct{ kube client.Client }

func (r readiness) Register(_ context.Context, manager ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(manager).For(&ExampleNodeClass{}).Complete(reconcile.AsReconciler(r.kube, r))
}

func (r readiness) Reconcile(ctx context.Context, class *ExampleNodeClass) (reconcile.Result, error) {
	stored := class.DeepCopyObject().(*ExampleNodeClass)
	if !class.StatusConditions().SetTrue(status.ConditionReady) {
		return reconcile.Result{}, nil
	}
	return reconcile.Result{}, client.IgnoreNotFound(r.kube.Status().Patch(ctx, class, client.MergeFrom(stored)))
}
