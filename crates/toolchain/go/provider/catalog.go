package main

import (
	"context"
	"slices"
	"sync"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"

	v1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"
	"sigs.k8s.io/karpenter/pkg/scheduling"
	"sigs.k8s.io/karpenter/pkg/utils/resources"
)

type figures struct {
	Capacity    corev1.ResourceList `json:"capacity"`
	Allocatable corev1.ResourceList `json:"allocatable"`
}

type offering struct {
	Zone         string  `json:"zone"`
	CapacityType string  `json:"capacityType"`
	Price        float64 `json:"price"`
	Hidden       bool    `json:"hidden,omitempty"`
	// Labels go with the offering, as the id of its zone or its reservation does.
	Labels map[string]string `json:"labels,omitempty"`
	// Left is what remains of a reservation.
	Left int `json:"left,omitempty"`
}

type flavor struct {
	Name      string            `json:"name"`
	Labels    map[string]string `json:"labels,omitempty"`
	Figures   figures           `json:"figures"`
	Offerings []offering        `json:"offerings"`
	// Choices are the labels that may have any of several values. The first is the usual one.
	Choices map[string][]string `json:"choices,omitempty"`
	// AttachLimit holds for each storage driver.
	AttachLimit *int `json:"attachLimit,omitempty"`
	// Devices are the names of its devices, by the driver that publishes them.
	Devices map[string][]string `json:"devices,omitempty"`
}

// catalog keeps each pool's instance types until the cloud says that they have changed.
type catalog struct {
	cloud          *connection
	labelKeys      []string
	storageDrivers []string
	choices        sync.Map // flavor to its choices
	pools          sync.Map // name to edition
}

type edition struct {
	generation uint64
	types      []*cloudprovider.InstanceType
}

func (c *catalog) instanceTypes(ctx context.Context, pool string) ([]*cloudprovider.InstanceType, error) {
	stored, _ := c.pools.Load(pool)
	known, _ := stored.(edition)
	current, err := call[struct {
		Generation uint64   `json:"generation"`
		Flavors    []flavor `json:"flavors"`
	}](ctx, c.cloud, "catalog", fields{"pool": pool, "known": known.generation})
	if err != nil {
		return nil, err
	}
	if current.Generation != known.generation {
		known = edition{current.Generation, lo.Map(current.Flavors, c.instanceType)}
		c.pools.Store(pool, known)
	}
	// Karpenter sorts the slice in place.
	return slices.Clone(known.types), nil
}

func (c *catalog) instanceType(f flavor, _ int) *cloudprovider.InstanceType {
	requirements := scheduling.NewRequirements(
		in(corev1.LabelInstanceTypeStable, f.Name),
		in(corev1.LabelTopologyZone, lo.Map(f.Offerings, func(o offering, _ int) string { return o.Zone })...),
		in(v1.CapacityTypeLabelKey, lo.Map(f.Offerings, func(o offering, _ int) string { return o.CapacityType })...),
	)
	c.choices.Store(f.Name, f.Choices)
	for key, values := range f.Choices {
		requirements.Add(in(key, values...))
	}
	offered := map[string][]string{}
	for _, o := range f.Offerings {
		for key, value := range o.Labels {
			offered[key] = append(offered[key], value)
		}
	}
	for _, key := range c.labelKeys {
		if values, ok := offered[key]; ok {
			requirements.Add(in(key, values...))
		} else if !requirements.Has(key) {
			requirements.Add(asIn(f.Labels, key))
		}
	}
	var offerings cloudprovider.Offerings
	for _, o := range f.Offerings {
		own := scheduling.NewRequirements(in(corev1.LabelTopologyZone, o.Zone), in(v1.CapacityTypeLabelKey, o.CapacityType))
		for key := range offered {
			own.Add(asIn(o.Labels, key))
		}
		offerings = appendOffering(offerings, cloudprovider.Offering{Requirements: own, Price: o.Price, Available: !o.Hidden}, o.Left)
	}
	reserved := resources.Subtract(f.Figures.Capacity, f.Figures.Allocatable)
	it := &cloudprovider.InstanceType{
		Name:         f.Name,
		Requirements: requirements,
		Offerings:    offerings,
		Capacity:     f.Figures.Capacity,
		Overhead:     &cloudprovider.InstanceTypeOverhead{KubeReserved: reserved},
	}
	if f.AttachLimit != nil {
		limits := lo.SliceToMap(c.storageDrivers, func(driver string) (string, int) { return driver, *f.AttachLimit })
		setIfKnown(it, "VolumeAttachmentLimits", limits)
	}
	setDevices(it, f.Devices)
	return it
}

// chosen gives the first value of each of the flavor's choices that the claim allows.
func (c *catalog) chosen(flavor string, wanted scheduling.Requirements) map[string]string {
	stored, _ := c.choices.Load(flavor)
	choices, _ := stored.(map[string][]string)
	return lo.MapValues(choices, func(values []string, key string) string {
		return lo.FindOrElse(values, values[0], wanted.Get(key).Has)
	})
}

func in(key string, values ...string) *scheduling.Requirement {
	return scheduling.NewRequirement(key, corev1.NodeSelectorOpIn, values...)
}

// asIn requires the label to be as it is here, or absent. Silence about a well-known label would match any value of it.
func asIn(labels map[string]string, key string) *scheduling.Requirement {
	if value, ok := labels[key]; ok {
		return in(key, value)
	}
	return scheduling.NewRequirement(key, corev1.NodeSelectorOpDoesNotExist)
}
