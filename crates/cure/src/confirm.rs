//! Takes what the search found, tries to show that it is no cure, and repeats it beside the cluster as it is.

use std::time::Duration;

use churnlab_explore::levers::{Lever, Reach, Suspicion, into_new_gap};
use churnlab_k8s::format_duration;
use churnlab_plan::{Action, Plan, Step};
use churnlab_results::stats::is_clearly_more_often;
use churnlab_results::{RunSummary, Summary};
use itertools::Itertools;

use crate::answer::{Answer, Cost, Entry, Levers, Objection, ObjectionKind, Tally};
use crate::inquiry::{BASELINE, Inquiry, Lab, runs_of, variant_name};
use crate::judge::{Baseline, Leftover};
use crate::search::{Bench, Found, Seen, Set};

const MOST_CAUSES: usize = 3;
const MOST_CURES: usize = 3;
/// With the search's own run, that is four a side, the fewest that can tell a change from chance.
const REPEATS: u32 = 3;
/// For a symptom that does not show in every run.
const MORE_REPEATS: u32 = 9;
const LONGEST_EXTENSION: Duration = Duration::from_hours(1);

struct Suspect {
    set: Set,
    plan: Plan,
    /// A run with the same change, in which the symptom shows all the same.
    relapse: Option<(Plan, Objection)>,
}

impl<L: Lab> Inquiry<'_, L> {
    /// `width` is how many runs a round of the search has.
    pub fn answer(mut self, width: usize) -> Answer {
        let found = self.search(width);
        let mut suspects = Vec::new();
        for (number, set) in (1..).zip(self.short_list(&found)) {
            let plan = self.plan_of(&set, &variant_name(number, &self.pulled(&set)));
            suspects.extend(plan.map(|plan| Suspect { set, plan, relapse: None }));
        }
        let is_probed = self.probe(&mut suspects).is_some();
        let summary = self.repeat(&suspects).filter(|_| is_probed);
        let mut answer = Answer {
            is_complete: found.is_complete && (summary.is_some() || suspects.is_empty()),
            levers: Levers {
                count: self.levers.len(),
                tried: found.tried.len(),
                unusable: found.unusable.len(),
            },
            report: summary.as_ref().map(|summary| summary.directory.clone()),
            reproduced: Tally::of(&self.baseline_runs(summary.as_ref())),
            ..Answer::new(&self.subject.plan, self.first)
        };
        let (mut cures, mut causes) = (Vec::new(), Vec::new());
        for suspect in &suspects {
            let entry = self.entry(suspect, summary.as_ref());
            if summary.is_none() || !is_confirmed(entry.reproduced, answer.reproduced) {
                answer.unconfirmed.push(entry);
                continue;
            }
            cures.extend(
                entry.objection.is_none().then(|| (self.drasticness(&suspect.set), entry.clone())),
            );
            causes.push((&suspect.set, entry));
        }
        let confirmed = causes.iter().map(|(set, _)| *set).collect_vec();
        causes.retain(|(set, _)| !self.has_a_part(set, confirmed.iter().copied()));
        answer.causes = causes.into_iter().map(|(_, entry)| entry).collect();
        // What only moves the symptom, or puts it off, says least about where it comes from.
        answer.causes.sort_by_key(|entry| {
            entry.objection.as_ref().is_some_and(|objection| objection.kind.is_relapse())
        });
        cures.sort_by_key(|(drasticness, _)| *drasticness);
        answer.cures = cures.into_iter().map(|(_, entry)| entry).collect();
        let others = found
            .endings
            .iter()
            .filter(|(set, _)| suspects.iter().all(|suspect| suspect.set != *set));
        for (set, seen) in others.sorted_by_key(|(set, _)| set) {
            let entry = self.described(set, &[&self.runs[set]], &self.baseline());
            if *seen == Seen::Ends { &mut answer.unconfirmed } else { &mut answer.hidden }
                .push(entry);
        }
        answer
    }

    /// To change a value is less than to remove it.
    fn drasticness(&self, set: &Set) -> (usize, Reach, bool) {
        (set.len(), self.reach(set), self.pulled(set).iter().any(|lever| lever.to.is_null()))
    }

    /// Picks the likeliest causes and then the least drastic cures.
    fn short_list(&self, found: &Found) -> Vec<Set> {
        let has_ending = found.endings.iter().any(|(_, seen)| *seen == Seen::Ends);
        // A finding or a waiting pod that nothing ends is another trouble than the symptom.
        let is_candidate = |(set, seen): &&(Set, Seen)| {
            *seen == Seen::Ends || !has_ending && !self.baseline().is_starved(&self.runs[set])
        };
        let likelihood = |set: &Set| {
            let (reach, lever) = (self.reach(set), &self.levers[set[0]]);
            let is_remote =
                reach >= Reach::Switch || self.clues.suspicion(lever) != Suspicion::Named;
            (!matches!(reach, Reach::Release | Reach::Truth), is_remote, reach, set.clone())
        };
        let sets = found.endings.iter().filter(is_candidate).map(|(set, _)| set.clone());
        let sets = sets.sorted_by_key(likelihood).collect_vec();
        let cures =
            sets.iter().filter(|set| self.cures(set)).sorted_by_key(|set| self.drasticness(set));
        let causes =
            self.distinct(sets.iter().filter(|set| !self.has_a_part(set, &sets)), MOST_CAUSES);
        let cures = self.distinct(cures, MOST_CURES);
        causes.into_iter().chain(cures).unique().cloned().collect()
    }

    /// A part that ends the symptom says more of its cause than the whole does. The whole may still be the better cure.
    fn has_a_part<'s>(&self, whole: &Set, among: impl IntoIterator<Item = &'s Set>) -> bool {
        among.into_iter().any(|part| match (&self.pulled(part)[..], &self.pulled(whole)[..]) {
            ([part], [whole]) => part.is_part_of(whole),
            _ => false,
        })
    }

    /// Two changes of one field, or of a part and its whole, count as one. The first stands for both.
    fn distinct<'s>(&self, sets: impl IntoIterator<Item = &'s Set>, most: usize) -> Vec<&'s Set> {
        let mut distinct: Vec<&Set> = Vec::new();
        for set in sets {
            let is_known = distinct.iter().any(|known| {
                known.iter().cartesian_product(set).all(|(one, other)| {
                    self.clash(*one, *other) && !self.levers[*one].adds_an_object()
                })
            });
            distinct.extend((!is_known && distinct.len() < most).then_some(set));
        }
        distinct
    }

    /// Looks for a relapse of each suspect. Returns None if a run that this takes could not be made.
    fn probe(&mut self, suspects: &mut [Suspect]) -> Option<()> {
        let mut probes = Vec::new();
        for (index, suspect) in suspects.iter().enumerate() {
            let probe = self.with_resized_pod(suspect).or_else(|| self.with_more_time(suspect));
            probes.extend(probe.map(|probe| (index, probe)));
        }
        if probes.is_empty() {
            return Some(());
        }
        let plans =
            probes.iter().flat_map(|(_, probe)| [&probe.plan].into_iter().chain(&probe.control));
        let summary = self.lab.confirm(plans.cloned().collect(), 1)?;
        let shows = |plan: &Plan| runs_of(&summary, &plan.variant).pop()?.reproduced;
        for (index, Probe { plan, control, objection }) in probes {
            if shows(&plan) == Some(true)
                && control.is_none_or(|control| shows(&control) == Some(false))
            {
                suspects[index].relapse = Some((plan, objection));
            }
        }
        Some(())
    }

    fn with_resized_pod(&mut self, Suspect { set, plan, .. }: &Suspect) -> Option<Probe> {
        let resizing = into_new_gap(self.subject, plan)?;
        let name = format!("{}-{}", plan.variant, resizing.name);
        let both: Vec<Lever> =
            self.pulled(set).into_iter().cloned().chain([resizing.clone()]).collect();
        let control = self.plan(&both[set.len()..], &format!("{name}-alone"))?;
        let detail = format!(
            "It only moves the symptom: {} is free of it without this change, and has it with.",
            resizing.description
        );
        let description = Some(format!("The same, with {}.", resizing.description));
        let plan = Plan { change: plan.change.clone(), description, ..self.plan(&both, &name)? };
        Some(Probe {
            plan,
            control: Some(control),
            objection: Objection { kind: ObjectionKind::Moves, detail },
        })
    }

    fn with_more_time(&self, Suspect { set, plan, .. }: &Suspect) -> Option<Probe> {
        let delay = self.pulled(set).iter().filter_map(|lever| lever.delay).max()?;
        let (more, mut plan) = ((2 * delay).min(LONGEST_EXTENSION), plan.clone());
        plan.variant += "-for-longer";
        plan.steps.push(Step { action: Action::Wait(more), origin: "cure".to_owned() });
        plan.description = Some(format!("The same, for {} more.", format_duration(more)));
        let detail = format!(
            "It only puts the symptom off, which shows within {} more.",
            format_duration(more)
        );
        Some(Probe {
            plan,
            control: None,
            objection: Objection { kind: ObjectionKind::Postpones, detail },
        })
    }

    fn repeat(&mut self, suspects: &[Suspect]) -> Option<Summary> {
        let as_it_is = Plan {
            description: Some("The cluster as it is.".to_owned()),
            ..self.plan(&[], BASELINE)?
        };
        let mut plans = vec![as_it_is];
        for Suspect { set, plan, relapse } in suspects {
            // The report lists as a cure whatever has a description and does no harm.
            let description =
                plan.description.clone().filter(|_| self.reach(set) != Reach::FewerResources);
            plans.push(Plan { description, ..plan.clone() });
            plans.extend(relapse.iter().map(|(plan, _)| plan.clone()));
        }
        let summary = (plans.len() > 1).then(|| self.lab.confirm(plans.clone(), REPEATS))??;
        let usual = Tally::of(&self.baseline_runs(Some(&summary)));
        let is_open = |suspect: &Suspect| {
            let own = Tally::of(&self.own_runs(suspect, Some(&summary)));
            own.present == 0 && !is_confirmed(own, usual)
        };
        match suspects.iter().any(is_open) {
            true => self.lab.confirm(plans, MORE_REPEATS).or(Some(summary)),
            false => Some(summary),
        }
    }

    fn baseline_runs<'s>(&'s self, summary: Option<&'s Summary>) -> Vec<&'s RunSummary> {
        [self.first]
            .into_iter()
            .chain(summary.into_iter().flat_map(|summary| runs_of(summary, BASELINE)))
            .collect()
    }

    fn own_runs<'s>(
        &'s self,
        suspect: &Suspect,
        summary: Option<&'s Summary>,
    ) -> Vec<&'s RunSummary> {
        let repeats =
            summary.into_iter().flat_map(|summary| runs_of(summary, &suspect.plan.variant));
        [&self.runs[&suspect.set]].into_iter().chain(repeats).collect()
    }

    fn entry(&self, suspect: &Suspect, summary: Option<&Summary>) -> Entry {
        let baseline = Baseline(self.baseline_runs(summary));
        let mut entry = self.described(&suspect.set, &self.own_runs(suspect, summary), &baseline);
        entry.variant = Some(suspect.plan.variant.clone());
        let relapse = suspect.relapse.as_ref().map(|(_, objection)| objection.clone());
        Entry { objection: relapse.or(entry.objection), ..entry }
    }

    fn described(&self, set: &Set, runs: &[&RunSummary], baseline: &Baseline<'_>) -> Entry {
        let effects = baseline.effects(runs);
        let leftover =
            runs.iter().find_map(|run| baseline.leftover(run)).map(|leftover| match leftover {
                Leftover::Finding(kind) => format!("The run still has the finding `{kind}`."),
                Leftover::PendingPods(count) => {
                    format!(
                        "It leaves {} pending, as the cluster does now.",
                        churnlab_text::counted(count, "pod")
                    )
                }
            });
        let objection = if !effects.harms.is_empty() {
            let detail = effects.harms.iter().map(|harm| harm.message()).take(2).join(" ");
            Some(Objection {
                kind: ObjectionKind::Harms,
                detail: format!("It does harm. {detail}"),
            })
        } else if self.reach(set) == Reach::FewerResources {
            let detail = "It gives pods less than they ask for.".to_owned();
            Some(Objection { kind: ObjectionKind::TakesResources, detail })
        } else {
            None
        };
        let brought = baseline
            .new_findings(runs)
            .into_iter()
            .map(|kind| format!("It brings the finding `{kind}`."));
        let has_spot = |runs: &[&RunSummary]| {
            runs.iter().any(|run| run.metrics.get("nodes.launched.spot") > Some(0.0))
        };
        let to_spot = (has_spot(runs) && !has_spot(&baseline.0)).then(|| {
            "It launches spot nodes, whose interruptions these runs do not have.".to_owned()
        });
        let consequences = effects.consequences.iter().map(|consequence| consequence.message());
        Entry {
            reproduced: Tally::of(runs),
            cost: Cost::between(&baseline.0, runs),
            consequences: consequences.chain(leftover).chain(brought).chain(to_spot).collect(),
            objection,
            ..Entry::new(&self.pulled(set), &self.subject.objects)
        }
    }
}

/// A run that would show a change to be no cure.
struct Probe {
    plan: Plan,
    /// This must be without the symptom, for the change to be blamed.
    control: Option<Plan>,
    objection: Objection,
}

fn is_confirmed(own: Tally, usual: Tally) -> bool {
    own.present == 0 && is_clearly_more_often((usual.present, usual.runs), (0, own.runs))
}
