//! The first line of a journal, which says what was run and with what.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Debug, Display, Formatter};

use churnlab_catalog::Flavor;
use churnlab_plan::{Coordinate, Criteria, ForeignPrices, Identity, Profile};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Header {
    pub format: u32,
    pub scenario: Identity,
    pub variant: String,
    pub description: Option<String>,
    /// The variant has one of these for each axis of the scenario's `matrix`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub coordinates: Vec<Coordinate>,
    /// This is equal for variants that make the same change under other variables.
    #[serde(default)]
    pub change: String,
    /// The earlier variants that are this one without some change, the nearest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub twins: Vec<String>,
    /// Runs count from 1.
    pub run: u32,
    pub vars: BTreeMap<String, serde_json::Value>,
    /// RFC 3339, the machine's time when `at` is zero.
    pub started_at: String,
    pub backend: String,
    pub clock: ClockKind,
    /// A release, or a label for a local checkout.
    pub karpenter: String,
    /// The other programs, by name: churnlab, kubernetes, kwok, etcd.
    pub versions: BTreeMap<String, String>,
    pub provider: RunProvider,
    pub patches: Vec<String>,
    pub advertise: String,
    pub flavors: Vec<Flavor>,
    pub criteria: Criteria,
    /// The currency of every price, if the catalog names one.
    #[serde(default)]
    pub currency: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub foreign_prices: Option<ForeignPrices>,
    /// Jobs were not watched, so they cannot be counted. True of a journal that is older than this field.
    #[serde(default = "yes")]
    pub lacks_jobs: bool,
    /// A journal without it has no `spec` or `shape` events either, so no cause that needs them is named.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub configuration: Option<Configuration>,
}

fn yes() -> bool {
    true
}

/// How Karpenter was set up.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Configuration {
    pub feature_gates: BTreeMap<String, bool>,
    /// Only the settings that bear on placement are kept.
    pub settings: BTreeMap<String, String>,
    /// The labels that only a flavor or an offering can give a Node.
    pub flavor_keys: BTreeSet<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub default_spreads: Vec<churnlab_k8s::DefaultSpread>,
}

#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum ClockKind {
    #[default]
    Fast,
    Real,
}

impl ClockKind {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// The provider of a run. It is stored by name, and looked up once as it is read.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub struct RunProvider {
    name: String,
    profile: Option<&'static Profile>,
}

impl RunProvider {
    /// A run of another release may name a provider that this one does not know.
    pub fn profile(&self) -> Option<&'static Profile> {
        self.profile
    }
}

impl From<&'static Profile> for RunProvider {
    fn from(profile: &'static Profile) -> Self {
        Self { name: profile.name.to_owned(), profile: Some(profile) }
    }
}

impl From<String> for RunProvider {
    fn from(name: String) -> Self {
        Self { profile: Profile::named(&name), name }
    }
}

impl From<RunProvider> for String {
    fn from(provider: RunProvider) -> Self {
        provider.name
    }
}

impl PartialEq for RunProvider {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Debug for RunProvider {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        Debug::fmt(&self.name, f)
    }
}

impl Display for RunProvider {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}
