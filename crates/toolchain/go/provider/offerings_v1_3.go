//go:build !karpenter_v1_2

package main

import "sigs.k8s.io/karpenter/pkg/cloudprovider"

func setReservationLabel(key string) { cloudprovider.ReservationIDLabel = key }

func appendOffering(list cloudprovider.Offerings, o cloudprovider.Offering, reserved int) cloudprovider.Offerings {
	o.ReservationCapacity = reserved
	setIfKnown(&o, "Compatible", true)
	return append(list, &o)
}
