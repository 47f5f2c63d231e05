//! The AWS provider's own controller, as released. Only what AWS could tell it can sway it.

use churnlab_k8s::kinds::EC2_NODE_CLASS;
use serde_json::{Value, json};

use super::{Build, Feature, Profile};
use crate::Effect;

pub(super) const PROFILE: Profile = Profile {
    name: "aws",
    build: Build::AwsController,
    node_class: &EC2_NODE_CLASS,
    reports_as_advertised: false,
    reports_capacity: true,
    runs_without_the_lab: false,
    reads_ec2: true,
    // It keeps EC2's record of each type, and metrics for each of its offerings.
    heap_mib: |types| 128 + types / 2,
    usual_class_spec: Some(usual_class_spec),
    supports: |feature| match feature {
        Feature::Quota | Feature::NodeClassChange | Feature::Ec2Settings | Feature::AwsCalls => {
            true
        }
        // These stand for what a provider does by itself, so no reply of AWS can carry them.
        Feature::Fault(
            Effect::CatalogError | Effect::OmitLabels(_) | Effect::NodeClassNotReady,
        ) => false,
        Feature::Fault(_) => true,
        Feature::Learning
        | Feature::FalseFigures
        | Feature::AdvertiseRule
        | Feature::Pick
        | Feature::FlavorsByPool
        | Feature::RepeatedLaunches
        | Feature::Hiding => false,
    },
};

fn usual_class_spec() -> Value {
    let by_tag = json!([{"tags": {"karpenter.sh/discovery": "churnlab"}}]);
    json!({
        "role": "churnlab",
        "amiSelectorTerms": [{"alias": "al2023@latest"}],
        "subnetSelectorTerms": by_tag,
        "securityGroupSelectorTerms": by_tag,
    })
}
