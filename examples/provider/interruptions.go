package main

import (
	"context"
	"errors"
	"time"

	"github.com/awslabs/operatorpkg/reconciler"
	"github.com/awslabs/operatorpkg/singleton"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"churnlab/cloud"
)

// interruptions deletes the claim of an instance that the cloud is about to take back, so that Karpenter drains it in time.
type interruptions struct{ kube client.Client }

func (i interruptions) Register(_ context.Context, manager ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(manager).
		Named("interruptions").
		WatchesRawSource(singleton.Source()).
		Complete(singleton.AsReconciler(i))
}

func (i interruptions) Reconcile(ctx context.Context) (reconciler.Result, error) {
	instances, err := cloud.List(ctx)
	for _, instance := range instances {
		if instance.Interrupted {
			claim := &v1.NodeClaim{ObjectMeta: metav1.ObjectMeta{Name: instance.Claim}}
			err = errors.Join(err, client.IgnoreNotFound(i.kube.Delete(ctx, claim)))
		}
	}
	if err != nil {
		return reconciler.Result{}, err
	}
	return reconciler.Result{RequeueAfter: 10 * time.Second}, nil
}
