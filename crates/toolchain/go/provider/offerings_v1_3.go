//go:build !karpenter_v1_2

package main

import "sigs.k8s.io/karpenter/pkg/cloudprovider"

func appendOffering(list cloudprovider.Offerings, o cloudprovider.Offering) cloudprovider.Offerings {
	return append(list, &o)
}
