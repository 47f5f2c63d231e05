//! Tries candidates in rounds, each built on the best so far, and then confirms the best.

use std::collections::BTreeMap;

use churnlab_plan::Amendment;
use churnlab_results::impact::Figure;
use itertools::Itertools;
use strum::VariantArray;

use crate::answer::{Answer, Pick, Role};
use crate::knobs::{Candidate, Knob, Knobs};
use crate::measured::{Figures, Measured, Round, Verdict};
use crate::subject::Subject;

/// A round settles the cluster and runs today once, whatever its size.
const CANDIDATES_A_ROUND: usize = 8;
const MOST_ROUNDS: usize = 4;
/// If the best fails its confirmation, the next best gets one.
const MOST_CONFIRMATIONS: usize = 2;
/// A pod that moves to a node which is ready for it waits up to so many seconds.
const RESTART: f64 = 5.0;

/// Runs changes beside today. Either method gives None if no time is left, or if the runs were cut off.
pub trait Lab {
    /// Once each, on the part of the load that the search may see.
    fn try_once(&mut self, changes: &[(String, &Amendment)]) -> Option<Round>;
    /// On the whole cluster and load, with fresh seeds, and as often as a verdict needs.
    fn confirm(&mut self, changes: &[(String, &Amendment)]) -> Option<Round>;
    /// So many candidates can be confirmed in the time that is left, and at least one.
    fn room(&self) -> usize;
}

struct Search<'a> {
    subject: &'a Subject,
    tried: Vec<(Candidate, Measured)>,
    /// Each round has a run of today.
    todays: Vec<Measured>,
}

/// Fills in the answer, with what there is if the lab stops early.
pub fn search(subject: &Subject, lab: &mut dyn Lab, answer: &mut Answer) {
    let mut search = Search { subject, tried: Vec::new(), todays: Vec::new() };
    let is_explored = search.explore(lab, answer).is_some();
    answer.searched_today =
        search.todays.first().map(|first| Measured { figures: search.today(), ..first.clone() });
    answer.candidates = search.tried.iter().map(|(_, measured)| measured.clone()).collect();
    answer.is_complete =
        !search.todays.is_empty() && search.confirm(lab, answer).is_some() && is_explored;
}

fn named<'a>(candidates: impl IntoIterator<Item = &'a Candidate>) -> Vec<(String, &'a Amendment)> {
    candidates.into_iter().map(|candidate| (candidate.name(), &candidate.amendment)).collect()
}

impl Search<'_> {
    fn explore(&mut self, lab: &mut dyn Lab, answer: &mut Answer) -> Option<()> {
        let mut proposals = self.subject.seeds();
        for number in 1..=MOST_ROUNDS {
            let candidates = self.new_ones(proposals);
            if candidates.is_empty() && number > 1 {
                break;
            }
            let Round { today, changes, basis } = lab.try_once(&named(&candidates))?;
            let earlier = self.leaders().map(|it| it.1.name.clone()).collect_vec();
            self.todays.push(today);
            answer.basis = basis;
            for candidate in candidates {
                let measured = changes.iter().find(|it| it.name == candidate.name());
                self.tried.extend(measured.map(|measured| (candidate, measured.clone())));
            }
            let is_the_best_possible = |(_, Measured { figures, .. }): &(Candidate, Measured)| {
                figures.evictions_per_day == 0.0
                    && figures.cost_per_hour <= answer.bound.cost_per_hour * 1.001
            };
            let sees_all = answer.searched_seconds.is_none() && answer.scaled_down_by == 1;
            if sees_all && self.leaders().any(is_the_best_possible)
                || number > 1 && self.leaders().map(|it| &it.1.name).eq(&earlier)
            {
                break;
            }
            proposals = self.proposals();
        }
        Some(())
    }

    fn new_ones(&self, proposals: Vec<Knobs>) -> Vec<Candidate> {
        let mut new = Vec::<Candidate>::new();
        for candidate in proposals.into_iter().filter_map(|knobs| self.subject.candidate(knobs)) {
            let mut known = self.tried.iter().map(|(known, _)| known).chain(&new);
            if !known.any(|it| it.amendment == candidate.amendment || it.name() == candidate.name())
            {
                new.push(candidate);
            }
            if new.len() == CANDIDATES_A_ROUND {
                break;
            }
        }
        new
    }

    fn today(&self) -> Figures {
        Figures::mean(&self.todays.iter().map(|today| today.figures).collect_vec())
    }

    /// Those that may pass the gate and fill the role, the best first.
    fn ranked(&self, role: Role) -> Vec<&(Candidate, Measured)> {
        let today = self.today();
        let eligible = self.tried.iter().filter(|(_, measured)| {
            matches!(measured.verdict, Verdict::Passed | Verdict::InDoubt(_))
                && self.fills(role, &measured.figures, &today)
        });
        eligible.sorted_by(|a, b| role.order(a, b)).collect()
    }

    fn leaders(&self) -> impl Iterator<Item = &(Candidate, Measured)> {
        Role::VARIANTS.iter().filter_map(|role| self.ranked(*role).first().copied())
    }

    fn waits_too_long(&self, today: &Figures) -> bool {
        self.subject.terms.max_wait.is_some_and(|limit| today.wait_p95 > limit as f64)
    }

    fn fills(&self, role: Role, own: &Figures, today: &Figures) -> bool {
        match role {
            // If the gate would stop today, whatever passes it is a gain.
            Role::Cheapest => own.is_cheaper_than(today) || self.waits_too_long(today),
            Role::Calmest => own.is_calmer_than(today),
            Role::BetterInAll => {
                own.is_cheaper_than(today)
                    && (own.is_calmer_than(today) || own.evictions_per_day == 0.0)
            }
        }
    }

    /// Each leader with one knob more or less. The knobs that have done best for its role come first, and then the untried ones.
    fn proposals(&self) -> Vec<Knobs> {
        let today = self.today();
        let mut all = self.tried.iter().map(|(_, measured)| &measured.figures).chain([&today]);
        let is_restless = all.any(|it| it.evictions_per_day > 0.0) || self.subject.demand.varies();
        let knobs = self
            .subject
            .knobs()
            .into_iter()
            .filter(|knob| is_restless || !knob.only_calms())
            .collect_vec();
        let is_tried = |knob: &Knob| self.tried.iter().any(|(it, _)| it.knobs.contains(knob));
        let for_role = |role: &Role| {
            let ranked = self.ranked(*role);
            let leader = ranked.first().map(|(leader, _)| leader.knobs.clone());
            let leader = leader.or_else(|| (*role == Role::Cheapest).then(Knobs::new))?;
            let helped = ranked.iter().take(4).flat_map(|(it, _)| it.knobs.iter().copied());
            let untried = knobs.iter().copied().filter(|knob| !is_tried(knob));
            let more = helped.interleave(untried).chain(knobs.iter().copied());
            let fewer = leader.iter().map(|knob| &leader - &Knobs::from([*knob]));
            Some(
                more.map(|knob| knob.added_to(&leader))
                    .chain(fewer)
                    .filter(|it| *it != leader)
                    .collect_vec(),
            )
        };
        let by_role = Role::VARIANTS.iter().filter_map(for_role);
        let in_turn =
            by_role.flat_map(|all| all.into_iter().enumerate()).sorted_by_key(|(turn, _)| *turn);
        in_turn.map(|(_, knobs)| knobs).collect()
    }

    fn confirm(&self, lab: &mut dyn Lab, answer: &mut Answer) -> Option<()> {
        let mut holders = BTreeMap::<Role, (Candidate, Measured)>::new();
        for attempt in 0..MOST_CONFIRMATIONS {
            let is_new =
                |it: &&Candidate| answer.confirmed.iter().all(|done| done.name != it.name());
            let open = Role::VARIANTS.iter().filter(|role| !holders.contains_key(role));
            let finalists =
                open.filter_map(|role| self.ranked(*role).into_iter().map(|it| &it.0).find(is_new));
            let finalists = finalists.unique_by(|candidate| candidate.name());
            let finalists = finalists.take(lab.room()).collect_vec();
            if finalists.is_empty() && attempt > 0 {
                break;
            }
            let Some(Round { today, changes, basis }) =
                lab.confirm(&named(finalists.iter().copied()))
            else {
                return (attempt > 0 && !holders.is_empty()).then_some(());
            };
            for candidate in finalists {
                let Some(own) = changes.iter().find(|it| it.name == candidate.name()) else {
                    continue;
                };
                let new = (candidate.clone(), own.clone());
                for role in
                    Role::VARIANTS.iter().filter(|role| self.is_confirmed(**role, own, &today))
                {
                    if holders.get(role).is_none_or(|old| role.order(&new, old).is_lt()) {
                        holders.insert(*role, new.clone());
                    }
                }
            }
            answer.confirmed.extend(changes);
            if attempt == 0 {
                answer.set_today(today, basis);
            }
            let by_candidate = holders.values().unique_by(|(_, measured)| &measured.name);
            let pick = |(candidate, measured): &(Candidate, Measured)| {
                let roles = holders
                    .iter()
                    .filter(|(_, it)| it.1.name == measured.name)
                    .map(|(role, _)| *role);
                Pick::new(self.subject, candidate, measured, roles.collect())
            };
            answer.picks = by_candidate.map(pick).collect();
        }
        Some(())
    }

    fn is_confirmed(&self, role: Role, own: &Measured, today: &Measured) -> bool {
        let is_clear = |figure| own.clear.contains(&figure);
        let unseen = own.unseen.zip(today.unseen);
        let is_cheaper = is_clear(Figure::CostPerHour)
            && unseen.is_none_or(|(own, today)| own.cost_per_hour < today.cost_per_hour);
        let is_calmer = is_clear(Figure::EvictionsPerDay)
            && unseen.is_none_or(|(own, today)| own.evictions_per_day < today.evictions_per_day);
        let waits_longer =
            is_clear(Figure::WaitP95) && own.figures.wait_p95 > today.figures.wait_p95 + RESTART;
        let is_proven = match role {
            Role::Cheapest => is_cheaper || self.waits_too_long(&today.figures),
            Role::Calmest => is_calmer,
            Role::BetterInAll => {
                is_cheaper && (is_calmer || own.figures.evictions_per_day == 0.0) && !waits_longer
            }
        };
        own.verdict == Verdict::Passed
            && self.fills(role, &own.figures, &today.figures)
            && is_proven
    }
}

impl Role {
    /// Of two that cost about the same, the smaller change comes first.
    fn order(self, a: &(Candidate, Measured), b: &(Candidate, Measured)) -> std::cmp::Ordering {
        const WORTH_OF_A_KNOB: f64 = 1.005;
        let key = |(candidate, Measured { figures, .. }): &(Candidate, Measured)| {
            let cost = figures.cost_per_hour * WORTH_OF_A_KNOB.powi(candidate.knobs.len() as i32);
            (if self == Self::Calmest { figures.evictions_per_day } else { 0.0 }, cost)
        };
        let (a, b) = (key(a), key(b));
        a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1))
    }
}
