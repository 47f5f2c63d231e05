//! The ways in which a finding can break a promise of Karpenter's. A condition can name one.

use serde::{Deserialize, Serialize};

use crate::FindingKind;

macro_rules! causes {
    ($($kind:ident { $($variant:ident),+ })+) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, strum::IntoStaticStr)]
        #[serde(rename_all = "kebab-case")]
        #[strum(serialize_all = "kebab-case")]
        pub enum Cause {
            $($($variant,)+)+
        }

        impl Cause {
            /// Lists the causes that a finding of this kind can have.
            pub fn of(kind: FindingKind) -> impl Iterator<Item = Self> {
                let all = [$($((FindingKind::$kind, Self::$variant),)+)+];
                all.into_iter().filter(move |(own, _)| *own == kind).map(|(_, cause)| cause)
            }

            /// Scenarios and results know the cause by this name.
            pub fn name(self) -> &'static str {
                self.into()
            }
        }
    };
}

causes! {
    BudgetExceeded { Empty, Underutilized, Drifted, Unhealthy }
    CostlierReplacement { Consolidation }
    DeletionStuck { PastGracePeriod, Draining, Drained }
    InstanceLeaked { LaunchedTwice, ClaimGone }
    LimitExceeded { Nodes, Resources }
    MovedPodUnplaced { AtLimit, NoNode }
    NodeNotAccepted { Room, Taint, Labels, Volume, Devices, HostPort, Spread, Affinity, Unexplained }
    PodStranded { Refused, Unanswered }
    ProtectionIgnored {
        TakenForEmpty,
        NodeAnnotation,
        PodAnnotation,
        DisruptionBudget,
        WhenEmpty,
        ConsolidateAfter,
        PodEvicted
    }
}
