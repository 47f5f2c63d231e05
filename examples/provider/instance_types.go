package main

import (
	"context"
	"fmt"
	"time"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	v1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"
	"sigs.k8s.io/karpenter/pkg/scheduling"
	"sigs.k8s.io/karpenter/pkg/utils/resources"

	"churnlab/cloud"
)

// soldOutFor is how long an offering is kept from Karpenter after a launch of it found no capacity.
const soldOutFor = 3 * time.Minute

type offeringKey struct{ flavor, zone, capacityType string }

// declareLabels tells Karpenter that the flavors' labels are the provider's to set, so that pools and pods can select by them.
func declareLabels(ctx context.Context) ([]string, error) {
	flavors, err := cloud.Flavors(ctx)
	keys := lo.Uniq(lo.FlatMap(flavors, func(flavor cloud.Flavor, _ int) []string { return lo.Keys(flavor.Labels) }))
	v1.WellKnownLabels.Insert(keys...)
	return keys, err
}

func (p *provider) GetInstanceTypes(ctx context.Context, _ *v1.NodePool) ([]*cloudprovider.InstanceType, error) {
	flavors, err := cloud.Flavors(ctx)
	if err != nil {
		return nil, fmt.Errorf("listing flavors, %w", err)
	}
	return lo.Map(flavors, p.instanceType), nil
}

func (p *provider) instanceType(flavor cloud.Flavor, _ int) *cloudprovider.InstanceType {
	capacity := quantities(flavor.Capacity)
	reserve := resources.Subtract(capacity, quantities(flavor.Allocatable))
	if p.ignoreReserve {
		// The bug. Karpenter now plans pods into memory that the kubelet keeps for itself.
		reserve = nil
	}

	var offerings cloudprovider.Offerings
	var zones, capacityTypes []string
	for _, offering := range flavor.Offerings {
		// This provider does not use reservations.
		if offering.CapacityType == v1.CapacityTypeReserved {
			continue
		}
		zones, capacityTypes = append(zones, offering.Zone), append(capacityTypes, offering.CapacityType)
		offerings = append(offerings, &cloudprovider.Offering{
			Requirements: scheduling.NewRequirements(
				in(corev1.LabelTopologyZone, offering.Zone), in(v1.CapacityTypeLabelKey, offering.CapacityType),
			),
			Price:     offering.Price,
			Available: !p.isSoldOut(offeringKey{flavor.Name, offering.Zone, offering.CapacityType}),
		})
	}

	requirements := scheduling.NewLabelRequirements(flavor.Labels)
	for _, key := range p.labelKeys {
		// Silence about a label would match any value of it.
		if !requirements.Has(key) {
			requirements.Add(scheduling.NewRequirement(key, corev1.NodeSelectorOpDoesNotExist))
		}
	}
	requirements.Add(
		in(corev1.LabelInstanceTypeStable, flavor.Name),
		in(corev1.LabelTopologyZone, zones...),
		in(v1.CapacityTypeLabelKey, capacityTypes...),
	)
	return &cloudprovider.InstanceType{
		Name:         flavor.Name,
		Requirements: requirements,
		Offerings:    offerings,
		Capacity:     capacity,
		Overhead:     &cloudprovider.InstanceTypeOverhead{KubeReserved: reserve},
	}
}

func (p *provider) isSoldOut(offering offeringKey) bool {
	since, ok := p.soldOut.Load(offering)
	return ok && time.Since(since.(time.Time)) < soldOutFor
}

func in(key string, values ...string) *scheduling.Requirement {
	return scheduling.NewRequirement(key, corev1.NodeSelectorOpIn, values...)
}

func quantities(texts map[string]string) corev1.ResourceList {
	list := corev1.ResourceList{}
	for name, text := range texts {
		list[corev1.ResourceName(name)] = resource.MustParse(text)
	}
	return list
}
