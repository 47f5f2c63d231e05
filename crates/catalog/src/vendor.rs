//! The clouds that built-in catalogs and advertise rules belong to.

use churnlab_documents::word::Word;

use crate::advertise::Advertise;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Vendor {
    Aws,
    Azure,
    Ovh,
}

impl Vendor {
    /// None for a rule that suits any cloud, such as `listed`.
    pub fn of_rule(advertise: &str) -> Option<Self> {
        match Advertise::named(advertise)? {
            Advertise::OvhProvider01 | Advertise::OvhProvider02 => Some(Self::Ovh),
            Advertise::AzureProvider => Some(Self::Azure),
            Advertise::Listed
            | Advertise::Actual
            | Advertise::RawCapacity
            | Advertise::Learned
            | Advertise::LearnedAllocatable => None,
        }
    }

    /// The advertise rules that releases of its Karpenter provider have followed, oldest first.
    pub fn provider_rules(self) -> Vec<&'static str> {
        let rules: &[Advertise] = match self {
            Self::Aws => &[Advertise::Listed, Advertise::Learned],
            Self::Azure => &[Advertise::AzureProvider],
            Self::Ovh => &[Advertise::OvhProvider01, Advertise::OvhProvider02],
        };
        rules.iter().map(|rule| rule.word()).collect()
    }

    /// The name of its fullest built-in catalog.
    pub fn catalog(self) -> Option<&'static str> {
        match self {
            Self::Aws => Some("ec2"),
            Self::Azure => None,
            Self::Ovh => Some("ovh"),
        }
    }
}
