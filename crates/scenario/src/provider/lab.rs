//! The lab's own provider, which hands every call to the fake cloud.

use super::{Build, Feature, Profile};
use crate::Effect;
use crate::node_class::STAND_IN;

pub(super) const PROFILE: Profile = Profile {
    name: "lab",
    build: Build::LinkedCore,
    node_class: &STAND_IN,
    reports_as_advertised: true,
    reports_capacity: true,
    runs_without_the_lab: false,
    usual_class_spec: None,
    supports: |feature| !matches!(feature, Feature::Fault(Effect::Aws(_)) | Feature::AwsCalls),
};
