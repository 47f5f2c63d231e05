//! Whose Karpenter provider runs. Each has a module with its [`Profile`], which the rest of the lab asks.

mod lab;
mod upstream_kwok;

use std::fmt::{self, Display, Formatter};

use crate::kinds::Kind;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Provider {
    Lab,
    UpstreamKwok { capacity_fix: bool },
}

pub(crate) const PROFILES: [&Profile; 2] = [&lab::PROFILE, &upstream_kwok::PROFILE];

#[derive(Debug)]
pub struct Profile {
    /// In scenarios and in results.
    pub name: &'static str,
    pub build: Build,
    /// The kind that its pools name.
    pub node_class: &'static Kind,
    /// Its claims show the advertised figures, so that any others mean a broken run.
    pub reports_as_advertised: bool,
    /// It also runs on a plain kwok cluster, so a bug report says how.
    pub runs_without_the_lab: bool,
    pub(crate) supports: fn(Feature) -> bool,
    /// The fixes that a scenario may add to it.
    pub(crate) patches: &'static [&'static str],
    pub(crate) patched: fn(&[&str]) -> Provider,
}

/// The program that a provider is part of, which also says how it is started.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Build {
    /// Karpenter's core, linked with the lab's Go code. It calls the cloud on a private socket.
    LinkedCore,
}

/// What a scenario may ask of its provider.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Feature {
    Learning,
    FalseFigures,
    Pick,
    Quota,
    FlavorsByPool,
    RepeatedLaunches,
    NodeClassChange,
    Ec2Settings,
    /// By its type.
    Fault(&'static str),
}

impl Provider {
    pub fn profile(self) -> &'static Profile {
        match self {
            Self::Lab => &lab::PROFILE,
            Self::UpstreamKwok { .. } => &upstream_kwok::PROFILE,
        }
    }

    /// Those that it runs with.
    pub fn patches(self) -> &'static [&'static str] {
        match self {
            Self::Lab | Self::UpstreamKwok { capacity_fix: false } => &[],
            Self::UpstreamKwok { capacity_fix: true } => &[upstream_kwok::CAPACITY_FIX],
        }
    }

    pub(crate) fn names() -> Vec<&'static str> {
        PROFILES.iter().map(|profile| profile.name).collect()
    }

    pub(crate) fn all_patches() -> Vec<&'static str> {
        PROFILES.iter().flat_map(|profile| profile.patches).copied().collect()
    }
}

impl Profile {
    /// For a scenario that names none.
    pub(crate) const DEFAULT: &Self = &lab::PROFILE;

    pub fn named(name: &str) -> Option<&'static Self> {
        PROFILES.into_iter().find(|profile| profile.name == name)
    }
}

impl Display for Feature {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Learning => "learning",
            Self::FalseFigures => "advertised figures that differ from the actual ones",
            Self::Pick => "`pick`",
            Self::Quota => "a quota",
            Self::FlavorsByPool => "flavors by pool",
            Self::RepeatedLaunches => "`idempotent`",
            Self::NodeClassChange => "a change of a node class",
            Self::Ec2Settings => "an EC2NodeClass's settings",
            Self::Fault(name) => return write!(f, "the fault `{name}`"),
        })
    }
}
