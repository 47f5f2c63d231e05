//! Nodes that stay although cheaper ones would hold their pods.

use std::fmt::{self, Display, Formatter};
use std::mem::discriminant;

use churnlab_journal::history::Claim;
use churnlab_plan::FindingKind;
use itertools::Itertools;

use crate::blocker::{Blocker, in_the_way};
use crate::phrases::{claim_objects, listed, only_if, quote};
use crate::rule::{Inquiry, Rule};
use crate::saving::Saving;
use crate::snapshot::{ClusterSnapshot, Prospect};

/// The least used nodes are tried alone, and the least used of those in twos and in growing groups.
const MOST_ALONE: usize = 30;
const MOST_TOGETHER: usize = 8;

#[derive(Debug, Clone, PartialEq)]
pub struct NodeNotConsolidated {
    pub saving: Saving,
    pub blockers: Vec<Blocker>,
    /// Other claims that stay for the same reasons.
    pub alike: Vec<String>,
    pub karpenter_said: Option<String>,
}

impl Rule for NodeNotConsolidated {
    fn kind(&self) -> FindingKind {
        FindingKind::NodeNotConsolidated
    }

    fn find(inquiry: &Inquiry) -> Vec<Self> {
        let Some(snapshot) = inquiry.snapshot else { return Vec::new() };
        let mut found = idle_nodes(snapshot);
        let saved = |idle: &NodeNotConsolidated| idle.saving.price - idle.saving.new_price;
        found.sort_by(|a, b| saved(b).total_cmp(&saved(a)));
        let mut merged: Vec<NodeNotConsolidated> = Vec::new();
        for next in found {
            match merged.iter_mut().find(|first| are_alike(&first.blockers, &next.blockers)) {
                Some(first) => {
                    first.alike.extend(next.saving.nodes.into_iter().map(|node| node.claim))
                }
                None => merged.push(next),
            }
        }
        merged
    }

    fn objects(&self) -> Vec<String> {
        claim_objects(self.saving.nodes.iter().map(|node| &node.claim).chain(&self.alike))
    }

    fn karpenter_said(&self) -> Option<&str> {
        self.karpenter_said.as_deref()
    }
}

pub fn idle_nodes(snapshot: &ClusterSnapshot) -> Vec<NodeNotConsolidated> {
    if !snapshot.is_settled() {
        return Vec::new();
    }
    let overdue = snapshot.history.claims.values();
    let overdue = overdue.filter_map(|claim| {
        Some((claim, snapshot.overdue_since(claim)?, snapshot.tenancy(claim)?))
    });
    let by_use =
        overdue.sorted_by(|(.., a), (.., b)| a.cpu.max(a.memory).total_cmp(&b.cpu.max(b.memory)));
    let (claims, since): (Vec<_>, Vec<_>) =
        by_use.take(MOST_ALONE).map(|(claim, since, _)| (claim, since)).unzip();
    let Some(since) = since.into_iter().min() else { return Vec::new() };
    let cluster = snapshot.cluster_at_its_fullest(since);

    let (mut found, mut spoken_for) = (Vec::new(), Vec::<&str>::new());
    let mut attempt = |group: &[&'_ Claim]| {
        let names = || group.iter().map(|claim| claim.state.name.as_str());
        if names().any(|name| spoken_for.iter().any(|taken| taken == &name)) {
            return false;
        }
        let group: Vec<_> = names().filter_map(|name| snapshot.history.claims.get(name)).collect();
        let Some(Prospect::Cheaper(saving, blockers)) = snapshot.prospect(&cluster, &group) else {
            return false;
        };
        spoken_for.extend(group.iter().map(|claim| claim.state.name.as_str()));
        let is_about = |name: &String| group.iter().any(|claim| claim.state.name == *name);
        let karpenter_said = snapshot
            .history
            .last_said(|event| event.reason == "Unconsolidatable" && is_about(&event.name));
        // Without a rule to name, the likelier fault is the lab's own arithmetic.
        found.extend((!blockers.is_empty()).then_some(NodeNotConsolidated {
            saving,
            blockers,
            alike: Vec::new(),
            karpenter_said,
        }));
        true
    };
    let mut rest: Vec<_> = claims.into_iter().filter(|claim| !attempt(&[claim])).collect();
    rest.truncate(MOST_TOGETHER);
    for group in rest
        .iter()
        .copied()
        .combinations(2)
        .chain((3..=rest.len()).map(|size| rest[..size].to_vec()))
    {
        attempt(&group);
    }

    found
}

/// Blockers are alike if they are the same rules, with the same objects behind them. Their figures may differ.
fn are_alike(these: &[Blocker], those: &[Blocker]) -> bool {
    let has_figures = |blocker: &Blocker| {
        matches!(
            blocker,
            Blocker::ConsolidateAfter { .. }
                | Blocker::FewSpotFlavors { .. }
                | Blocker::DearestZone { .. }
                | Blocker::TooLittleChoice(_)
        )
    };
    let is_like = |(a, b)| a == b || has_figures(a) && discriminant(a) == discriminant(b);
    these.len() == those.len() && these.iter().zip(those).all(is_like)
}

impl Display for NodeNotConsolidated {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let alike = format!(" The same goes for {}.", listed(&self.alike));
        write!(
            f,
            "{}{}{}{}",
            self.saving,
            in_the_way(&self.blockers),
            only_if(!self.alike.is_empty(), alike),
            quote("Karpenter last", &self.karpenter_said)
        )
    }
}
