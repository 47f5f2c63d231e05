use semver::Version;

use crate::Error;

/// A run of releases that share the provider's start-up code, named for the first of them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Era {
    V1_2,
    V1_3,
    V1_7,
    /// Commits on the way to v1.15. No release is in it.
    EarlyV1_15,
    V1_15,
    V1_16,
}

impl Era {
    pub(super) const CONTROLLERS_FILE: &str = "pkg/controllers/controllers.go";
    pub(super) const TYPES_FILE: &str = "pkg/cloudprovider/types.go";
    pub(super) const CLUSTER_FILE: &str = "pkg/controllers/state/cluster.go";

    pub(super) fn of_release(version: &Version) -> Result<Self, Error> {
        match (version.major, version.minor) {
            (0, _) | (1, ..=1) => Err(Error::TooOld { version: format!("v{version}") }),
            (1, 2) => Ok(Self::V1_2),
            (1, 3..=6) => Ok(Self::V1_3),
            (1, 7..=14) => Ok(Self::V1_7),
            (1, 15) => Ok(Self::V1_15),
            _ => Ok(Self::V1_16),
        }
    }

    /// Judges by the API changes that begin each era, since a branch's tags say little about its code.
    pub(super) fn of_source(controllers: &str, types: &str, cluster: &str) -> Option<Self> {
        let (_, function) = controllers.split_once("func NewControllers(")?;
        let (parameters, _) = function.split_once('{')?;
        if types.contains("GetDriftStatus(") {
            Some(Self::V1_16)
        } else if parameters.contains("prediction.Store") {
            Some(if cluster.contains("WithRepairPolicyMatcher") {
                Self::V1_15
            } else {
                Self::EarlyV1_15
            })
        } else if parameters.contains("InstanceTypeStore") {
            Some(Self::V1_7)
        } else if types.contains("type Offerings []*Offering") {
            Some(Self::V1_3)
        } else {
            parameters.contains("state.Cluster").then_some(Self::V1_2)
        }
    }

    pub(super) fn build_tag(self) -> &'static str {
        match self {
            Self::V1_2 => "karpenter_v1_2",
            Self::V1_3 => "karpenter_v1_3",
            Self::V1_7 => "karpenter_v1_7",
            Self::EarlyV1_15 => "karpenter_v1_15_early",
            Self::V1_15 => "karpenter_v1_15",
            Self::V1_16 => "karpenter_v1_16",
        }
    }
}
