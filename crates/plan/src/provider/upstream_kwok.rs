//! Upstream's kwok provider. It picks the flavor and writes the Node without asking the cloud, so nothing there can sway it.

use churnlab_k8s::kinds::KWOK_NODE_CLASS;

use super::{Build, Feature, Profile};
use crate::Effect;

pub(super) const CAPACITY_FIX: &str = "pr-3206";

pub(super) const PROFILE: Profile = Profile {
    name: "upstream-kwok",
    build: Build::LinkedCore,
    node_class: &KWOK_NODE_CLASS,
    reports_as_advertised: false,
    reports_capacity: false,
    runs_without_the_lab: true,
    reads_ec2: false,
    heap_mib: |_| 0,
    usual_class_spec: None,
    supports: |feature| {
        matches!(
            feature,
            Feature::AdvertiseRule
                | Feature::Fault(
                    Effect::StaleView { .. }
                        | Effect::WriteError { .. }
                        | Effect::AfterWrite { .. }
                )
        )
    },
};
