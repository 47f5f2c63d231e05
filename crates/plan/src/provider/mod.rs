//! Whose Karpenter provider runs. Each has a module with its [`Profile`], which the rest of the lab asks.

mod author;
pub(crate) mod aws;
mod lab;
mod upstream_kwok;

use std::fmt::{self, Display, Formatter};

use churnlab_k8s::kinds::Kind;
use serde_json::{Value, json};

use crate::Effect;
pub use author::CustomProvider;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Provider {
    #[default]
    Lab,
    UpstreamKwok {
        capacity_fix: bool,
    },
    Aws,
    Custom(&'static CustomProvider),
}

/// The providers that a scenario can choose.
const BUILT_IN: [Provider; 3] =
    [Provider::Lab, Provider::UpstreamKwok { capacity_fix: false }, Provider::Aws];

/// The providers for which `import` and `hunt` can write a scenario.
pub const GENERATED_FOR: [Provider; 2] = [Provider::Lab, Provider::Aws];

/// The one provider that takes a patch, with that patch.
pub const PATCHED: Provider = Provider::UpstreamKwok { capacity_fix: true };

pub fn profiles() -> impl Iterator<Item = &'static Profile> {
    BUILT_IN.into_iter().map(Provider::profile)
}

#[derive(Debug)]
pub struct Profile {
    /// In scenarios and in results.
    pub name: &'static str,
    pub build: Build,
    /// The kind that its pools name.
    pub node_class: &'static Kind,
    /// Its claims show the advertised figures, so that any others mean a broken run.
    pub reports_as_advertised: bool,
    /// Its claims show the figures that Karpenter planned with.
    pub reports_capacity: bool,
    /// It also runs on a plain kwok cluster, so a bug report says how.
    pub runs_without_the_lab: bool,
    /// It reads EC2's own records of the types, and works out their figures and labels from those.
    pub reads_ec2: bool,
    /// Gives the MiB of heap that it needs beyond Karpenter's core, for so many instance types.
    pub heap_mib: fn(u32) -> u32,
    /// Of a node class that a pool names and no manifest defines.
    pub(crate) usual_class_spec: Option<fn() -> Value>,
    pub supports: fn(Feature<'_>) -> bool,
}

/// The program that a provider is part of, which also says how it is started.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Build {
    /// Karpenter's core, linked with the lab's Go code. It calls the cloud on a private socket.
    LinkedCore,
    /// The AWS provider's own program. It calls a fake AWS on loopback.
    AwsController,
    /// A Go package that the command line names. It calls the cloud on the private socket, through the lab's client.
    AuthorsPackage,
}

/// What a scenario may ask of its provider.
#[derive(Debug, Clone, Copy)]
pub enum Feature<'a> {
    Learning,
    FalseFigures,
    AdvertiseRule,
    Pick,
    Quota,
    FlavorsByPool,
    RepeatedLaunches,
    NodeClassChange,
    Ec2Settings,
    Fault(&'a Effect),
    AwsCalls,
    /// A shortage says what the provider is to hide.
    Hiding,
}

impl Provider {
    pub fn profile(self) -> &'static Profile {
        match self {
            Self::Lab => &lab::PROFILE,
            Self::UpstreamKwok { .. } => &upstream_kwok::PROFILE,
            Self::Aws => &aws::PROFILE,
            Self::Custom(author) => &author.profile,
        }
    }

    pub fn supports(self, feature: Feature<'_>) -> bool {
        (self.profile().supports)(feature)
    }

    /// The fixes that it runs with.
    pub fn patches(self) -> &'static [&'static str] {
        match self {
            Self::Lab
            | Self::Aws
            | Self::Custom(_)
            | Self::UpstreamKwok { capacity_fix: false } => &[],
            Self::UpstreamKwok { capacity_fix: true } => &[upstream_kwok::CAPACITY_FIX],
        }
    }

    /// The provider of this name, without patches. One that only `--provider` can bring has none.
    pub fn named(name: &str) -> Option<Self> {
        BUILT_IN.into_iter().find(|provider| provider.profile().name == name)
    }

    pub fn names() -> Vec<&'static str> {
        profiles().map(|profile| profile.name).collect()
    }

    pub fn all_patches() -> Vec<&'static str> {
        vec![upstream_kwok::CAPACITY_FIX]
    }
}

impl From<&'static CustomProvider> for Provider {
    fn from(provider: &'static CustomProvider) -> Self {
        Self::Custom(provider)
    }
}

impl Profile {
    /// For a scenario that names none.
    pub const DEFAULT: &Self = &lab::PROFILE;

    /// Its node classes reach the cluster as they are written. For any other provider, a stand-in takes their place.
    pub fn has_own_node_class(&self) -> bool {
        self.build != Build::LinkedCore
    }

    /// It is the package that `--provider` names, which brings a Karpenter of its own.
    pub fn is_custom(&self) -> bool {
        self.build == Build::AuthorsPackage
    }

    /// As a pool's `nodeClassRef`.
    pub fn class_reference(&self, name: &str) -> Value {
        json!({"group": self.node_class.group(), "kind": self.node_class.name, "name": name})
    }

    /// The class that stands for one that no manifest defines.
    pub fn usual_class(&self, name: &str) -> Value {
        let Kind { api_version, name: kind, .. } = self.node_class;
        let mut class =
            json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}});
        if let Some(spec) = self.usual_class_spec {
            class["spec"] = spec();
        }
        class
    }

    pub fn named(name: &str) -> Option<&'static Self> {
        profiles().chain([&author::PROFILE]).find(|profile| profile.name == name)
    }
}

impl Display for Feature<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Learning => "learning",
            Self::FalseFigures => "advertised figures that differ from the actual ones",
            Self::AdvertiseRule => "`advertise`",
            Self::Pick => "`pick`",
            Self::Quota => "a quota",
            Self::FlavorsByPool => "flavors by pool",
            Self::RepeatedLaunches => "`idempotent`",
            Self::NodeClassChange => "a change of a node class",
            Self::Ec2Settings => "an EC2NodeClass's settings",
            Self::AwsCalls => "a count of calls to AWS",
            Self::Hiding => "`hide`",
            Self::Fault(effect) => return write!(f, "the fault `{}`", effect.name()),
        })
    }
}
