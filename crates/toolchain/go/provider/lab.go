package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"
	"sigs.k8s.io/karpenter/pkg/scheduling"
	"sigs.k8s.io/karpenter/pkg/utils/resources"
)

// labProvider forwards every call to the cloud.
type labProvider struct {
	base
	// overlaid lists the instance types as Karpenter's scheduler sees them.
	overlaid cloudprovider.CloudProvider
}

type instance struct {
	ID      string            `json:"id"`
	Labels  map[string]string `json:"labels"`
	Figures figures           `json:"figures"`
}

func (p labProvider) Name() string { return "churnlab" }

func (p labProvider) Create(ctx context.Context, claim *v1.NodeClaim) (*v1.NodeClaim, error) {
	pool := &v1.NodePool{ObjectMeta: metav1.ObjectMeta{Name: claim.Labels[v1.NodePoolLabelKey]}}
	// Overlays are evaluated per pool, so there are none for a claim without one.
	lister := lo.Ternary[cloudprovider.CloudProvider](pool.Name == "", p.base, p.overlaid)
	types, err := lister.GetInstanceTypes(ctx, pool)
	if err != nil {
		return nil, fmt.Errorf("listing instance types, %w", err)
	}
	launched, err := call[instance](ctx, p.cloud, "create", fields{"claim": describe(claim), "candidates": p.candidates(claim, types)})
	if err != nil {
		return nil, err
	}
	return launched.nodeClaim(), nil
}

func (p labProvider) Delete(ctx context.Context, claim *v1.NodeClaim) error {
	_, err := call[any](ctx, p.cloud, "delete", fields{"instance": claim.Status.ProviderID})
	return err
}

func (p labProvider) Get(ctx context.Context, providerID string) (*v1.NodeClaim, error) {
	found, err := call[instance](ctx, p.cloud, "get", fields{"instance": providerID})
	if err != nil {
		return nil, err
	}
	return found.nodeClaim(), nil
}

func (p labProvider) List(ctx context.Context) ([]*v1.NodeClaim, error) {
	instances, err := call[[]instance](ctx, p.cloud, "list", nil)
	return lo.Map(instances, func(i instance, _ int) *v1.NodeClaim { return i.nodeClaim() }), err
}

func (p labProvider) driftReason(ctx context.Context, claim *v1.NodeClaim) (cloudprovider.DriftReason, error) {
	return call[cloudprovider.DriftReason](ctx, p.cloud, "drift", fields{"instance": claim.Status.ProviderID})
}

// candidates are the flavors that could serve the claim, each with only the offerings that could.
func (p labProvider) candidates(claim *v1.NodeClaim, types []*cloudprovider.InstanceType) []flavor {
	wanted := scheduling.NewNodeSelectorRequirementsWithMinValues(claim.Spec.Requirements...)
	found := []flavor{}
	for _, it := range types {
		if !wanted.IsCompatible(it.Requirements, scheduling.AllowUndefinedWellKnownLabels) ||
			!resources.Fits(claim.Spec.Resources.Requests, it.Allocatable()) {
			continue
		}
		f := flavor{Name: it.Name, Labels: p.catalog.chosen(it.Name, wanted), Figures: figures{it.Capacity, it.Allocatable()}, Offerings: []offering{}}
		for _, o := range it.Offerings.Available().Compatible(wanted) {
			f.Offerings = append(f.Offerings, offering{
				Zone:         o.Requirements.Get(corev1.LabelTopologyZone).Any(),
				CapacityType: o.Requirements.Get(v1.CapacityTypeLabelKey).Any(),
				Price:        o.Price,
			})
		}
		found = append(found, f)
	}
	return found
}

// describe is what the cloud needs of a claim.
func describe(claim *v1.NodeClaim) fields {
	// Karpenter leaves well-known labels to the provider, also those that no flavor has, such as the region.
	required := map[string]string{}
	for key, r := range scheduling.NewNodeSelectorRequirementsWithMinValues(claim.Spec.Requirements...) {
		if v1.WellKnownLabels.Has(key) && r.Operator() == corev1.NodeSelectorOpIn {
			required[key] = slices.Min(r.Values())
		}
	}
	return fields{
		"name":          claim.Name,
		"uid":           claim.UID,
		"pool":          claim.Labels[v1.NodePoolLabelKey],
		"labels":        lo.Assign(required, claim.Labels),
		"annotations":   lo.Assign(claim.Annotations),
		"taints":        append([]corev1.Taint{}, claim.Spec.Taints...),
		"startupTaints": append([]corev1.Taint{}, claim.Spec.StartupTaints...),
	}
}

func (i instance) nodeClaim() *v1.NodeClaim {
	return &v1.NodeClaim{
		ObjectMeta: metav1.ObjectMeta{Labels: i.Labels},
		Status:     v1.NodeClaimStatus{ProviderID: i.ID, Capacity: i.Figures.Capacity, Allocatable: i.Figures.Allocatable},
	}
}
