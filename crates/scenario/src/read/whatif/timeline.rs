//! Lays out each variant's run: build, settle, change, settle, and measure under the load.

use std::collections::BTreeMap;
use std::time::Duration;

use churnlab_documents::{Error, Result, limits};
use churnlab_k8s::format_duration;
use churnlab_k8s::karpenter::{NodePool, typed};
use churnlab_plan::whatif::{AFTER, DRILL, INTERRUPTION, Question, ROLLOUT, STEADY};
use churnlab_plan::{Action, Condition, Manifest, Metric, ObjectRef, Plan, Round, Step, Subject};
use churnlab_text::listed;

use super::cron_jobs::{CronJob, whole_cycles};
use super::doubts::SHOWN;
use super::drills;
use super::horizon::Horizon;

/// Begins the names of the phases until the scenario's own are gone, which may be called the same.
pub(super) const MARK: &str = "churnlab-whatif-";
/// Karpenter looks again at a cluster that it has found consolidated after five minutes at most.
const KARPENTERS_TURN: Duration = Duration::from_mins(6);
const LONGEST_AWAITED_CONSOLIDATE_AFTER: Duration = Duration::from_hours(2);
/// Beyond the quiet, for a cluster that changes and makes no progress.
const PATIENCE: Duration = Duration::from_mins(15);
/// It holds several turns of a cluster that churns, and what a settled one costs is the same at any moment.
const LEAST_MEASURED: Duration = Duration::from_mins(15);

/// A plan with its steps taken apart.
pub(super) struct Draft {
    pub(super) plan: Plan,
    pub(super) building: Vec<Step>,
    change: Vec<Step>,
    pub(super) load: Vec<Step>,
}

impl Draft {
    pub(super) fn of(mut plan: Plan) -> Self {
        let mut building = std::mem::take(&mut plan.steps);
        let [mut load, change] = [STEADY, ROLLOUT].map(|name| {
            let is_mark = |it: &Step| matches!(&it.action, Action::Phase(own) if own.strip_prefix(MARK) == Some(name));
            let mark = building.iter().position(is_mark).unwrap_or(building.len());
            building.split_off(mark)
        });
        let mut this = Self { plan, building, change, load: Vec::new() };
        [&mut this.building, &mut this.change, &mut load].into_iter().for_each(drop_judging);
        // The change meets the cluster at the size at which the load begins.
        this.building.extend(opening_counts(&load).iter().cloned());
        let is_more = |it: &Step| !is_scale(it) && !is_waiting(it);
        let later = load.iter().skip_while(|step| is_scale(step));
        if later.clone().any(is_scale) || later.clone().any(is_more) {
            this.load = load;
        }
        this
    }

    /// The release of Karpenter that the change starts.
    pub(super) fn release(&self) -> Option<&str> {
        self.change.iter().find_map(|step| step.action.facts().release)
    }

    /// The last version of each object, before the change.
    fn before(&self) -> BTreeMap<ObjectRef, &Manifest> {
        let all = self.plan.setup.iter().chain(applied(&self.building));
        all.map(|manifest| (manifest.reference(), manifest)).collect()
    }

    fn after(&self) -> BTreeMap<ObjectRef, &Manifest> {
        let mut all = self.before();
        all.extend(applied(&self.change).map(|manifest| (manifest.reference(), manifest)));
        all
    }

    /// Those that the cluster has after the change.
    fn cron_jobs(&self) -> Vec<CronJob> {
        if !self.after().keys().any(|name| name.kind == "CronJob") {
            return Vec::new();
        }
        let steps = self.building.iter().chain(&self.change).cloned().collect();
        CronJob::all(&Plan { steps, ..self.plan.clone() }.at_end())
    }

    fn horizons(&self) -> Vec<Horizon> {
        Horizon::all(&self.before(), &self.after(), LONGEST_AWAITED_CONSOLIDATE_AFTER)
    }
}

/// The plans, and when their load begins if it belongs to a time of day.
pub(super) fn finish(
    drafts: Vec<Draft>,
    &Question { measured, ref drills, .. }: &Question,
) -> Result<(Vec<Plan>, Option<Duration>)> {
    let lead = |draft: &Draft| {
        let mut steps = draft.building.clone();
        steps.extend([settle(&draft.before(), ""), settle(&draft.after(), "")]);
        churnlab_plan::length_of(&steps)
    };
    let is_dated = drafts.iter().any(|it| it.plan.start.is_some() && !it.load.is_empty());
    let load_at = drafts.iter().map(lead).max().filter(|_| is_dated);
    // Every variant is measured for as long as any must be, so that their figures can be compared.
    let horizons = drafts.iter().flat_map(Draft::horizons);
    let needed = horizons.filter_map(|horizon| horizon.to_measure()).max().unwrap_or_default();
    let cron_jobs: Vec<_> = drafts.iter().map(Draft::cron_jobs).collect();
    let pods = drafts.iter().map(|draft| draft.plan.expected_pods()).max().unwrap_or_default();
    let usual = whole_cycles(&cron_jobs.iter().flatten().collect::<Vec<_>>(), LEAST_MEASURED, pods);
    let lengths = Lengths { measured, usual, needed, load_at };
    let troubles = drills::troubles(drills, &drafts[0].plan.cloud)?;
    let plans = drafts
        .into_iter()
        .zip(&cron_jobs)
        .map(|(draft, own)| assemble(draft, &lengths, &troubles, [&cron_jobs[0], own]));
    Ok((plans.collect::<Result<_>>()?, load_at))
}

/// What the timelines of all variants share.
struct Lengths {
    /// What `--for` asks for.
    measured: Option<Duration>,
    /// What is measured if neither `--for` nor the load says.
    usual: Duration,
    /// What the changes need, to reach all that they set in motion.
    needed: Duration,
    load_at: Option<Duration>,
}

fn assemble(
    draft: Draft,
    &Lengths { measured, usual, needed, load_at }: &Lengths,
    troubles: &[Vec<Action>],
    [todays_jobs, cron_jobs]: [&[CronJob]; 2],
) -> Result<Plan> {
    let own = |action| Step { action, origin: "whatif".to_owned() };
    let phase = |name: &str| own(Action::Phase(name.to_owned()));
    let round = |offset, steps| Round { offset, random: None, steps };
    let (before, after) = (draft.before(), draft.after());
    let settles =
        [(&before, "before the change"), (&after, "after the change"), (&after, "after the load")];
    let [before_change, after_change, after_load] =
        settles.map(|(objects, when)| settle(objects, when));
    let has_own_length = draft.load.iter().any(|it| matches!(it.action, Action::Repeat(_)));
    let load_length = churnlab_plan::length_of(&draft.load);
    let usual = if has_own_length && !load_length.is_zero() { Duration::ZERO } else { usual };
    let asked = measured.unwrap_or(usual);
    let (least, horizons) = (asked.max(needed), draft.horizons());
    let lengthening =
        horizons.iter().filter(|horizon| horizon.to_measure() > Some(asked.max(load_length)));
    let mut notices: Vec<_> = lengthening.map(|horizon| horizon.notice(least)).collect();
    let is_beyond = |wait: &Duration| *wait > LONGEST_AWAITED_CONSOLIDATE_AFTER.max(least);
    for (name, wait) in waits(&after).filter(|(_, wait)| is_beyond(wait)) {
        notices.push(format!(
            "{name} consolidates only after {}, which the lab does not wait for; to see it, measure longer with --for",
            format_duration(wait)
        ));
    }

    let rare: Vec<_> =
        cron_jobs.iter().filter(|job| !job.fires_within(least.max(load_length))).collect();
    if !rare.is_empty() {
        notices.push(format!(
            "the time that is measured is too short for the schedule of {}, so each runs once after it, and counts for harm but not for cost",
            listed(rare.iter().map(|job| job.name()), SHOWN)
        ));
    }
    let rare_jobs =
        (!rare.is_empty()).then(|| own(Action::Apply(rare.iter().map(|job| job.job()).collect())));

    let mut last = Vec::new();
    for trouble in troubles {
        last.extend(last.is_empty().then(|| phase(DRILL)));
        last.extend(trouble.iter().cloned().map(own).chain([settle(&after, "after the drill")]));
    }
    let adds_spot = after.iter().any(|(name, pool)| {
        drills::allows_spot(pool) && !before.get(name).is_some_and(|pool| drills::allows_spot(pool))
    });
    let cloud = &draft.plan.cloud;
    if let Some(interruption) = drills::one_interruption(cloud).filter(|_| adds_spot) {
        let recovery = Action::Wait(cloud.boot + cloud.ready + KARPENTERS_TURN);
        last.extend([phase(INTERRUPTION), own(interruption), own(recovery)]);
    }

    let Draft { mut plan, mut building, change, load } = draft;
    building
        .extend([before_change, phase(ROLLOUT)].into_iter().chain(change).chain([after_change]));
    let mut steady = vec![phase(STEADY)];
    if load.is_empty() {
        steady.push(own(Action::Wait(least)));
        steady.extend(
            rare_jobs
                .into_iter()
                .flat_map(|jobs| [phase(AFTER), jobs, own(Action::Wait(KARPENTERS_TURN))]),
        );
    } else {
        let rounds = vec![round(Duration::ZERO, load), round(least, Vec::new())];
        steady.extend(
            [own(Action::Repeat(rounds)), phase(AFTER)]
                .into_iter()
                .chain(rare_jobs)
                .chain([after_load]),
        );
    }
    steady.extend(last);
    plan.steps = match load_at {
        Some(lead) => {
            plan.start = Some(plan.start_time() - lead);
            vec![own(Action::Repeat(vec![round(Duration::ZERO, building), round(lead, steady)]))]
        }
        None => building.into_iter().chain(steady).collect(),
    };
    if plan.duration() > limits::LAB_TIME {
        let (length, limit) = (format_duration(plan.duration()), format_duration(limits::LAB_TIME));
        return Err(Error::new(
            format!("the run may take {length}, over the limit of {limit}"),
            None,
        ));
    }
    plan.notices.extend(notices);
    plan.doubts.extend(rare.iter().filter_map(|job| job.doubt(todays_jobs)));
    plan.doubts.extend(horizons.iter().filter_map(|horizon| horizon.doubt(least.max(load_length))));
    Ok(plan)
}

/// Each pool's `consolidateAfter`.
fn waits<'a>(
    objects: &'a BTreeMap<ObjectRef, &Manifest>,
) -> impl Iterator<Item = (&'a ObjectRef, Duration)> {
    let pools = objects.iter().filter(|(name, _)| name.kind == "NodePool");
    pools.filter_map(|(name, it)| {
        Some((name, typed::<NodePool>(&it.object).ok()?.spec.disruption.wait()?))
    })
}

fn settle(objects: &BTreeMap<ObjectRef, &Manifest>, when: &str) -> Step {
    let awaited =
        waits(objects).map(|(_, wait)| wait).filter(|it| *it <= LONGEST_AWAITED_CONSOLIDATE_AFTER);
    // An autoscaler's usual five minutes are within Karpenter's turn.
    let autoscalers = objects.values().filter_map(|manifest| manifest.autoscaler());
    let delays = autoscalers.flat_map(|(_, autoscaler)| {
        let cooldown = autoscaler.to_zero.map(|it| Duration::from_secs(it.cooldown + it.polling));
        cooldown.into_iter().chain([autoscaler.stabilization])
    });
    let rescaling = delays.max().unwrap_or_default().min(LONGEST_AWAITED_CONSOLIDATE_AFTER);
    let quiet = (awaited.max().unwrap_or_default() + KARPENTERS_TURN)
        .max(rescaling + Duration::from_mins(1));
    Step {
        action: Action::SettleNodes { quiet, timeout: 2 * quiet + PATIENCE, accepts_churn: true },
        origin: when.to_owned(),
    }
}

fn applied(steps: &[Step]) -> impl Iterator<Item = &Manifest> {
    steps.iter().flat_map(|step| step.action.facts().manifests)
}

fn is_scale(step: &Step) -> bool {
    matches!(step.action, Action::Scale { .. } | Action::Load(_))
}

fn is_waiting(step: &Step) -> bool {
    matches!(
        step.action,
        Action::Wait(_) | Action::Until { .. } | Action::Settle { .. } | Action::SettleNodes { .. }
    )
}

fn opening_counts(load: &[Step]) -> &[Step] {
    if let Some(Step { action: Action::Repeat(rounds), .. }) = load.first() {
        return rounds.first().map_or(&[], |round| opening_counts(&round.steps));
    }
    &load[..load.iter().take_while(|step| is_scale(step)).count()]
}

/// The scenario's own checks and phases belong to its own timeline. What waits goes on waiting.
fn drop_judging(steps: &mut Vec<Step>) {
    let needs_own_timeline = |it: &Condition| match &it.subject {
        Subject::Metric(name) => Metric::split_phase(name).0.is_some(),
        Subject::Symptom => true,
        Subject::Probe(_) => false,
    };
    steps.retain(|it| {
        !matches!(it.action, Action::Expect(_) | Action::Phase(_) | Action::MeasureChurn)
    });
    for Step { action, .. } in steps {
        let facts = action.facts();
        let only_waits = matches!(action, Action::Always { .. } | Action::Never { .. })
            || facts.conditions.iter().any(needs_own_timeline);
        if only_waits {
            *action = Action::Wait(facts.longest);
        } else if let Action::Repeat(rounds) = action {
            rounds.iter_mut().for_each(|round| drop_judging(&mut round.steps));
        }
    }
}
