//! Where the runs of a `whatif` part. Until the change they are all alike, so that part is run once and saved.

use std::time::Duration;

use crate::whatif::ROLLOUT;
use crate::{Action, Plan, Round, Step, all_of};

pub struct Fork {
    /// These steps build the cluster and let it settle.
    pub shared: Vec<Step>,
    /// The rest of the run. The offsets count from time zero.
    pub own: Vec<Round>,
}

impl Plan {
    /// Returns None if the plan has no change, or if a fault or an upgrade before it leaves state that cannot be saved.
    pub fn fork(&self) -> Option<Fork> {
        let mut own = match &self.steps[..] {
            // A load that belongs to a time of day is a round of its own.
            [Step { action: Action::Repeat(rounds), .. }] => rounds.clone(),
            steps => vec![Round { offset: Duration::ZERO, random: None, steps: steps.to_vec() }],
        };
        let first = &mut own.first_mut()?.steps;
        let is_change =
            |step: &Step| matches!(&step.action, Action::Phase(name) if name == ROLLOUT);
        let shared: Vec<_> = first.drain(..first.iter().position(is_change)?).collect();
        let cannot_be_saved = |step: &&Step| {
            let facts = step.action.facts();
            facts.fault.is_some() || facts.release.is_some()
        };
        let is_plain = self.cloud.faults.is_empty() && !all_of(&shared).iter().any(cannot_be_saved);
        is_plain.then_some(Fork { shared, own })
    }

    /// Whether this variant of a `whatif` can go on from the settled cluster of another.
    pub fn can_follow(&self, other: &Self) -> bool {
        self.fork().is_some()
            && (&self.setup, &self.layout, &self.nodes)
                == (&other.setup, &other.layout, &other.nodes)
            && (&self.karpenter, &self.kubernetes, &self.cloud)
                == (&other.karpenter, &other.kubernetes, &other.cloud)
            && self.pods.rules.starts_with(&other.pods.rules)
    }
}
