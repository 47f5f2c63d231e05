//! Tells the harms of a change from those that today could show as well, by how often each side shows them.

use std::collections::BTreeSet;

use churnlab_text::counted;
use itertools::Itertools;

use super::differences::Sides;
use crate::Gate;
use crate::effects::{Effects, Harm, HarmKind};
use crate::impact::Impact;
use crate::stats::is_clearly_more_often;

/// A harm's kind, and one of its workloads if it names any.
type Key<'a> = (HarmKind, Option<&'a String>);

/// What the runs say of a harm that the change showed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Standing {
    Clear,
    /// Today shows its kind too.
    Shared {
        may_become_clear: bool,
    },
    /// Today has not shown its kind, and the change has too seldom.
    Rare,
}

pub(super) struct Frequencies<'a> {
    pub(super) sides: &'a Sides<'a>,
    /// For each run of the change, its harms beyond each run of today's.
    beyond: Vec<Vec<Effects>>,
}

fn keys(harm: &Harm) -> impl Iterator<Item = Key<'_>> {
    let names = harm.workloads.keys().map(Some).chain(harm.workloads.is_empty().then_some(None));
    names.map(|name| (harm.kind, name))
}

impl<'a> Frequencies<'a> {
    pub(super) fn of(sides: &'a Sides<'a>) -> Self {
        let beyond_each =
            |own: &Effects| sides.today.iter().map(|today| own.beyond(&[&today.effects])).collect();
        Self { sides, beyond: sides.change.iter().map(|own| beyond_each(&own.effects)).collect() }
    }

    /// Gives what each run of the change has beyond each run of today's.
    pub(super) fn beyond_some(&self) -> impl Iterator<Item = &Effects> {
        self.beyond.iter().flatten()
    }

    /// Gives for each run of the change the harms that it has beyond some run of today's.
    pub(super) fn harms_by_run(&self) -> Vec<Vec<Harm>> {
        let of_run = |against: &Vec<Effects>| {
            against.iter().flat_map(|effects| effects.harms.clone()).collect()
        };
        self.beyond.iter().map(of_run).collect()
    }

    /// Splits a harm by how its workloads stand. Of a part that is not clear, the detail says how often it showed.
    pub(super) fn split(&self, harm: &Harm) -> Vec<(Standing, Harm)> {
        let judged = keys(harm).map(|key| (self.standing(harm, key), key)).collect_vec();
        let part = |wanted: Standing| {
            let own = judged
                .iter()
                .filter(|(standing, _)| *standing == wanted)
                .map(|(_, key)| *key)
                .collect_vec();
            let mut part = harm.clone();
            part.workloads.retain(|name, _| own.contains(&(harm.kind, Some(name))));
            if wanted != Standing::Clear {
                let shown = own.iter().map(|key| self.excuses(*key).len()).max().unwrap_or(0);
                part.detail += &format!(
                    " That showed in {shown} of {}, and today had a harm of this kind in {} of {}.",
                    counted(self.sides.change.len(), "run"),
                    self.hits(&self.sides.today, harm.kind)
                        .iter()
                        .filter(|hits| **hits > 0)
                        .count(),
                    self.sides.today.len()
                );
            }
            (wanted, part)
        };
        judged.iter().map(|(standing, _)| *standing).unique().map(part).collect()
    }

    fn standing(&self, harm: &Harm, key: Key<'_>) -> Standing {
        let (runs, todays) = (self.sides.change.len(), self.sides.today.len());
        let excuses = self.excuses(key);
        let as_bad = |most: usize| excuses.iter().filter(|count| **count <= most).count();
        let usual = self.hits(&self.sides.today, harm.kind).into_iter().max().unwrap_or(0);
        // A change may strike other workloads in each run, but always more of them than today does.
        let wider =
            self.hits(&self.sides.change, harm.kind).iter().filter(|hits| **hits > usual).count();
        let is_clear_after = |more: usize| {
            let tallies = (0..todays).map(|today| (as_bad(today), today)).chain([(wider, 0)]);
            tallies.into_iter().any(|(own, today)| {
                is_clearly_more_often((own + more, runs + more), (today, todays.max(runs + more)))
            })
        };
        let is_certain = !self.can_be_chance(harm, usual > 0) && as_bad(0) > 0;
        if is_certain || is_clear_after(0) {
            Standing::Clear
        } else if self.is_shown_today(key) {
            let runs_left = (Gate::MOST_RUNS as usize).saturating_sub(runs);
            Standing::Shared { may_become_clear: is_clear_after(runs_left) }
        } else {
            Standing::Rare
        }
    }

    /// For each run of the change that shows it, counts the runs of today that are at least as bad.
    fn excuses(&self, key: Key<'_>) -> Vec<usize> {
        let lacks = |effects: &&Effects| !effects.harms.iter().flat_map(keys).any(|own| own == key);
        let counts = self.beyond.iter().map(|against| against.iter().filter(lacks).count());
        counts.filter(|count| *count < self.sides.today.len()).collect()
    }

    /// For each run, counts the workloads with a harm of this kind.
    fn hits(&self, runs: &[&Impact], kind: HarmKind) -> Vec<usize> {
        let count = |effects: &Effects| {
            effects
                .harms
                .iter()
                .filter(|harm| harm.kind == kind)
                .flat_map(keys)
                .collect::<BTreeSet<_>>()
                .len()
        };
        runs.iter().map(|impact| count(&impact.effects)).collect()
    }

    /// Another workload's harm counts only if it comes and goes. One that lasts says nothing of what chance can do.
    fn is_shown_today(&self, key: Key<'_>) -> bool {
        let mut harms = self.sides.today.iter().flat_map(|impact| &impact.effects.harms);
        harms.any(|harm| {
            harm.kind == key.0 && (!harm.extent.lasts || keys(harm).any(|own| own == key))
        })
    }

    fn can_be_chance(&self, harm: &Harm, has_today_its_kind: bool) -> bool {
        let Sides { today, change, .. } = self.sides;
        !self.sides.is_today_still
            && match harm.kind {
                HarmKind::Outage | HarmKind::Loop | HarmKind::FailedJobs | HarmKind::FailedPods => {
                    true
                }
                HarmKind::PendingPods => !harm.extent.is_stranded,
                HarmKind::OverLimit => {
                    today.iter().chain(change).map(|impact| &impact.effects.limits).all_equal()
                }
                HarmKind::FailedLaunches | HarmKind::StuckDrift => has_today_its_kind,
                HarmKind::Unhostable
                | HarmKind::RefusedPods
                | HarmKind::Undrainable
                | HarmKind::Wait
                | HarmKind::Cost => false,
            }
    }
}
