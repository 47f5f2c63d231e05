//! The lab's own provider, which hands every call to the fake cloud.

use super::{Build, Profile, Provider};
use crate::node_class::STAND_IN;

pub(super) const PROFILE: Profile = Profile {
    name: "lab",
    build: Build::LinkedCore,
    node_class: &STAND_IN,
    reports_as_advertised: true,
    runs_without_the_lab: false,
    supports: |_| true,
    patches: &[],
    patched: |_| Provider::Lab,
};
