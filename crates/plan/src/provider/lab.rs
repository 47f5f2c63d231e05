//! The lab's own provider, which hands every call to the fake cloud.

use churnlab_k8s::kinds::KWOK_NODE_CLASS;

use super::{Build, Feature, Profile};
use crate::Effect;

pub(super) const PROFILE: Profile = Profile {
    name: "lab",
    build: Build::LinkedCore,
    node_class: &KWOK_NODE_CLASS,
    reports_as_advertised: true,
    reports_capacity: true,
    runs_without_the_lab: false,
    reads_ec2: false,
    heap_mib: |_| 0,
    usual_class_spec: None,
    supports: |feature| !matches!(feature, Feature::Fault(Effect::Aws(_)) | Feature::AwsCalls),
};
