//! What a run suffers that its twin, which lacks the change, does not. The twin's worst run counts.

use churnlab_text::counted;
use itertools::Itertools;

use super::lasting;
use crate::effects::{Consequence, ConsequenceKind, Effects, Extent, Harm, HarmKind, Limit};

/// A wait or an outage is worse once it is twice as long, and longer by this much. Less is the luck of one boot.
pub(crate) const NOTABLE_SECONDS: u64 = 300;

impl Effects {
    /// `twin` holds the effects of each of the twin's runs.
    pub fn beyond(&self, twin: &[&Self]) -> Self {
        let mut new = Self::default();
        for harm in &self.harms {
            let (consequence, rest) = self.part_at_new_limits(harm, twin);
            new.consequences.extend(consequence);
            new.harms.extend(rest.and_then(|harm| self.new_part(harm, twin)));
        }
        for consequence in &self.consequences {
            let usual = twin.iter().flat_map(|run| &run.consequences);
            let usual = usual.filter(|usual| usual.kind == consequence.kind).collect_vec();
            let mut own = consequence.clone();
            own.workloads.retain(|name| !usual.iter().any(|usual| usual.workloads.contains(name)));
            new.consequences.extend((!own.workloads.is_empty()).then_some(own));
        }
        new
    }

    /// For a change that is meant to end a loop, if the twin has one. Then neither the loop nor the wait of its pods is excused.
    pub fn beyond_the_symptom(&self, twin: &[&Self]) -> Self {
        let loops =
            twin.iter().flat_map(|run| &run.harms).filter(|harm| harm.kind == HarmKind::Loop);
        let looped = loops.flat_map(|harm| harm.workloads.keys()).collect_vec();
        let is_of_the_loop = |harm: &Harm| {
            harm.kind == HarmKind::Loop
                || harm.kind == HarmKind::PendingPods
                    && harm.workloads.keys().any(|name| looped.contains(&name))
        };
        let mut excuses = twin.iter().map(|run| (*run).clone()).collect_vec();
        excuses.iter_mut().for_each(|run| run.harms.retain(|harm| !is_of_the_loop(harm)));
        let mut own = self.clone();
        for harm in own.harms.iter_mut().filter(|harm| is_of_the_loop(harm)) {
            harm.extent.limits.clear();
        }
        own.beyond(&excuses.iter().collect_vec())
    }

    /// Pods that wait at a limit are a consequence only if the change made that limit hold. This returns them, and the rest.
    fn part_at_new_limits(
        &self,
        harm: &Harm,
        twin: &[&Self],
    ) -> (Option<Consequence>, Option<Harm>) {
        let now_holds = |limit: &Limit| {
            let mut overruns = twin.iter().flat_map(|run| &run.harms);
            let was_broken = overruns.any(|usual| {
                usual.kind == HarmKind::OverLimit && usual.extent.limits.contains(limit)
            });
            let mut own = self.harms.iter();
            let is_broken =
                own.any(|own| own.kind == HarmKind::OverLimit && own.extent.limits.contains(limit));
            !is_broken && (was_broken || self.is_tighter(limit, twin))
        };
        if harm.kind != HarmKind::PendingPods || !harm.extent.limits.iter().any(now_holds) {
            return (None, Some(harm.clone()));
        }
        let limits = harm.extent.limits.iter();
        let mut limits = limits
            .map(|Limit { pool, resource }| format!("the {resource} limit of NodePool/{pool}"));
        let consequence = Consequence {
            kind: ConsequenceKind::PodsAtLimit,
            workloads: harm.workloads.keys().cloned().collect(),
            detail: format!(
                "It is {}. Up to {} waited at once, and the longest wait was {}.",
                limits.join(" and "),
                counted(harm.workloads.values().sum(), "pod"),
                lasting(harm.extent.seconds * 1000)
            ),
        };
        let mut rest = harm.clone();
        rest.workloads.values_mut().for_each(|count| *count = harm.extent.apart_from_limits);
        (Some(consequence), rest.only(|_, count| count > 0))
    }

    /// The twin has the pool too, and allows it more.
    fn is_tighter(&self, Limit { pool, resource }: &Limit, twin: &[&Self]) -> bool {
        let own = self.limits.get(pool).and_then(|limits| limits.get(resource));
        let mut usual = twin.iter().filter_map(|run| run.limits.get(pool));
        usual.any(|limits| limits.get(resource).is_none_or(|usual| Some(usual) > own))
    }

    fn new_part(&self, harm: Harm, twin: &[&Self]) -> Option<Harm> {
        let usual = twin.iter().flat_map(|run| &run.harms);
        let usual = usual.filter(|usual| usual.kind == harm.kind).collect_vec();
        let is_past_a_new_limit = harm.kind == HarmKind::OverLimit
            && harm.extent.limits.iter().any(|limit| self.is_tighter(limit, twin));
        if usual.is_empty() || is_past_a_new_limit {
            return Some(harm);
        }
        harm.only(|name, count| {
            usual.iter().all(|usual| {
                let is_worse = |most: &usize| count > *most || harm.extent.exceeds(&usual.extent);
                usual.workloads.get(name).is_none_or(is_worse)
            })
        })
    }
}

impl Extent {
    /// Runs differ in length, so what lasts to the end of one is as long as anything can be.
    fn exceeds(&self, usual: &Self) -> bool {
        let is_longer = self.seconds > usual.seconds + usual.seconds.max(NOTABLE_SECONDS);
        !usual.lasts && (is_longer || self.lasts) || self.is_stranded && !usual.is_stranded
    }
}
