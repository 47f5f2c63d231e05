//! Instances that no claim tracks.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};
use std::time::Duration;

use churnlab_journal::history::RunHistory;
use churnlab_plan::{Cause, FindingKind};
use churnlab_text::counted;

use crate::calm::PATIENCE_MILLIS;
use crate::names::{Names, names};
use crate::phrases::{claim_objects, listed, time, were};
use crate::rule::{Inquiry, Rule};

/// A claim tracks one instance, and these got several.
#[derive(Debug, Clone, PartialEq)]
pub struct LaunchedTwice {
    pub instances: usize,
    pub claims: Names,
}

impl Rule for LaunchedTwice {
    fn kind(&self) -> FindingKind {
        FindingKind::InstanceLeaked
    }

    fn find(inquiry: &Inquiry) -> Vec<Self> {
        duplicated(inquiry.history).into_iter().collect()
    }

    fn objects(&self) -> Vec<String> {
        claim_objects(&self.claims)
    }

    fn cause(&self) -> Option<Cause> {
        Some(Cause::LaunchedTwice)
    }
}

fn duplicated(history: &RunHistory) -> Option<LaunchedTwice> {
    let mut instances = BTreeMap::new();
    for machine in &history.machines {
        *instances.entry(machine.instance.claim.as_str()).or_insert(0) += 1;
    }
    instances.retain(|claim, count| *count > 1 && !claim.is_empty());
    (!instances.is_empty()).then(|| LaunchedTwice {
        instances: instances.values().sum(),
        claims: names(instances.keys().copied()),
    })
}

impl Display for LaunchedTwice {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { instances, claims } = self;
        write!(
            f,
            "{} launched for {} ({}). A claim tracks one instance, so the others are leaked.",
            were(*instances, "instance"),
            counted(claims.len(), "NodeClaim"),
            listed(claims),
        )
    }
}

/// These claims are gone, and their instances ran on.
#[derive(Debug, Clone, PartialEq)]
pub struct InstanceAbandoned {
    pub claims: Names,
    pub outlived: Duration,
}

impl Rule for InstanceAbandoned {
    fn kind(&self) -> FindingKind {
        FindingKind::InstanceLeaked
    }

    fn find(inquiry: &Inquiry) -> Vec<Self> {
        inquiry
            .snapshot
            .and_then(|snapshot| abandoned_instances(snapshot.history))
            .into_iter()
            .collect()
    }

    fn objects(&self) -> Vec<String> {
        claim_objects(&self.claims)
    }

    fn cause(&self) -> Option<Cause> {
        Some(Cause::ClaimGone)
    }
}

fn abandoned_instances(history: &RunHistory) -> Option<InstanceAbandoned> {
    let outlasting = history.machines.iter().filter_map(|machine| {
        let outlived = machine
            .removed_at()
            .unwrap_or(history.now)
            .checked_sub(history.claim_of(machine)?.gone?)?;
        (outlived >= PATIENCE_MILLIS).then_some((machine.instance.claim.as_str(), outlived))
    });
    let outlived = Duration::from_millis(outlasting.clone().map(|(_, outlived)| outlived).max()?);
    Some(InstanceAbandoned { claims: names(outlasting.map(|(claim, _)| claim)), outlived })
}

impl Display for InstanceAbandoned {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { claims, outlived } = self;
        write!(
            f,
            "The claims {} are gone, and their instances ran on, for up to {}.",
            listed(claims),
            time(outlived)
        )
    }
}
