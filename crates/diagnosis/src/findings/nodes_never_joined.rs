//! Instances whose Nodes did not join the cluster.

use std::fmt::{self, Display, Formatter};
use std::time::Duration;

use churnlab_journal::history::{JOIN_MILLIS, RunHistory, patience};
use churnlab_plan::FindingKind;
use churnlab_text::counted;

use crate::names::{Names, names};
use crate::phrases::{listed, only_if, time};
use crate::rule::{Inquiry, Rule};

#[derive(Debug, Clone, PartialEq)]
pub struct NodesNeverJoined {
    pub instances: usize,
    pub flavors: Names,
    pub patience: Duration,
    pub longest: Duration,
    pub given_up: usize,
}

impl Rule for NodesNeverJoined {
    fn kind(&self) -> FindingKind {
        FindingKind::NodesNeverJoined
    }

    fn find(inquiry: &Inquiry) -> Vec<Self> {
        never_joined(inquiry.history).into_iter().collect()
    }
}

fn never_joined(history: &RunHistory) -> Option<NodesNeverJoined> {
    let machines = || history.machines.iter();
    let boots =
        machines().filter_map(|m| Some(history.node_of(m)?.joined?.saturating_sub(m.launched)));
    let patience = patience(JOIN_MILLIS, boots);
    let stalled: Vec<_> = machines()
        .filter(|machine| history.node_of(machine).is_none())
        .map(|machine| (machine, machine.removed_at().unwrap_or(history.now) - machine.launched))
        .filter(|(_, waited)| *waited >= patience)
        .collect();
    let longest = stalled.iter().map(|(_, waited)| *waited).max()?;
    let given_up =
        stalled.iter().filter(|(m, _)| history.removal_reason(m) == Some("unregistered"));
    Some(NodesNeverJoined {
        instances: stalled.len(),
        flavors: names(stalled.iter().map(|(machine, _)| machine.instance.flavor.as_str())),
        patience: Duration::from_millis(patience),
        longest: Duration::from_millis(longest),
        given_up: given_up.count(),
    })
}

impl Display for NodesNeverJoined {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { instances, flavors, patience, longest, given_up } = self;
        write!(
            f,
            "{} ({}) had no Node after {}, and waited up to {}.{}",
            counted(*instances, "instance"),
            listed(flavors),
            time(patience),
            time(longest),
            only_if(*given_up > 0, format!(" Karpenter gave up on {given_up}.")),
        )
    }
}
