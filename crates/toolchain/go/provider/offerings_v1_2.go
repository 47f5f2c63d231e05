//go:build karpenter_v1_2

package main

import "sigs.k8s.io/karpenter/pkg/cloudprovider"

// Reservations came with v1.3.
func setReservationLabel(string) {}

func appendOffering(list cloudprovider.Offerings, o cloudprovider.Offering, _ int) cloudprovider.Offerings {
	return append(list, o)
}
