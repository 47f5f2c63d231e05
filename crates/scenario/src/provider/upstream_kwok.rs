//! Upstream's kwok provider. It picks the flavor and writes the Node without asking the cloud, so nothing there can sway it.

use super::{Build, Feature, Profile};
use crate::Effect;
use crate::node_class::STAND_IN;

pub(super) const CAPACITY_FIX: &str = "pr-3206";

pub(super) const PROFILE: Profile = Profile {
    name: "upstream-kwok",
    build: Build::LinkedCore,
    node_class: &STAND_IN,
    reports_as_advertised: false,
    reports_capacity: false,
    runs_without_the_lab: true,
    usual_class_spec: None,
    supports: |feature| {
        matches!(
            feature,
            Feature::AdvertiseRule
                | Feature::Fault(Effect::StaleView { .. } | Effect::WriteError { .. })
        )
    },
};
