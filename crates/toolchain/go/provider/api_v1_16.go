//go:build karpenter_v1_16

package main

import (
	"context"

	v1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"
	"sigs.k8s.io/karpenter/pkg/controllers"
)

// With the gate PredictionEnabled and no source of predictions, Karpenter would wait for ever.
func init() { controllerOptions = append(controllerOptions, controllers.WithVPAPrediction()) }

func (p followsNodeClass) GetDriftStatus(ctx context.Context, claim *v1.NodeClaim) (cloudprovider.DriftStatus, error) {
	reason, err := p.driftReason(ctx, claim)
	if reason == "" {
		return cloudprovider.NotDrifted, err
	}
	return cloudprovider.DriftStatus{Action: cloudprovider.ReplaceNode, Reason: reason}, err
}
