//! Holds each variant against today, and says whether the gate lets it pass.

use churnlab_plan::whatif::{TODAY, Unchanged};
use churnlab_plan::{Doubt, DoubtKind, Unit};
use churnlab_text::counted;
use itertools::Itertools;

use super::differences::Sides;
use super::frequency::{Frequencies, Standing};
use super::wait_limit;
use super::waiving::Waivers;
use crate::effects::{Effects, Harm, HarmKind};
use crate::impact::{Answer, Difference, Figure, GateOutcome};
use crate::{CostLimit, Gate, Outcome, RunSummary, VariantSummary, Verdict, Whatif};

const NO_HARM: &str = "no harm that today does not have";
const NO_LONGER: &str = "no longer than that";
const ALL_TESTED: &str = "a change that the lab can try whole";

/// If the gate `decides`, each run also gets its checks and its verdict.
pub(crate) fn judge(gate: &Gate, variants: &mut Vec<VariantSummary>, decides: bool) -> Whatif {
    let todays = variants.iter().filter(|variant| variant.name == TODAY).cloned().collect_vec();
    let (mut answers, mut waivers) = (Vec::new(), Waivers::new(&gate.accepted));
    for variant in variants.iter_mut().filter(|variant| variant.name != TODAY) {
        let doubts = gate.doubts.get(&variant.name).map_or(&[][..], Vec::as_slice);
        let today = todays
            .iter()
            .find(|today| today.karpenter == variant.karpenter && today.impacts().next().is_some());
        let Some(today) = today.filter(|_| variant.impacts().next().is_some()) else {
            let alone = outcome(NO_HARM, format!("no valid run of {TODAY} to compare with"), None);
            let checks =
                waivers.sort_doubts(doubts).0.iter().map(doubt_check).chain([alone]).collect_vec();
            if decides {
                decide(variant, std::iter::repeat(checks));
            }
            continue;
        };
        let sides = Sides::of(today, variant, !gate.changed_jobs.contains(&variant.name));
        let frequencies = Frequencies::of(&sides);
        let answer = answer(gate, [today, variant], &frequencies, doubts, &mut waivers);
        if decides {
            let of_all = answer.harms.iter().filter(|harm| {
                matches!(harm.kind, HarmKind::Unhostable | HarmKind::Wait | HarmKind::Cost)
            });
            let limit = gate.cost_limit_of(&variant.name);
            let mut by_run = frequencies.harms_by_run().into_iter();
            let of_run = |run: &RunSummary| {
                let own = run.impact.as_ref().and_then(|_| by_run.next());
                let harms = own.map(|own| merged(of_all.clone().cloned().chain(own)));
                checks(limit, gate.max_wait, &answer, &harms.unwrap_or_default())
            };
            let checks = variant.valid_runs().map(of_run).collect_vec();
            decide(variant, checks);
        }
        answers.push(answer);
    }
    // With no change to judge, the limit is today's to keep.
    if let ([today], Some(limit), true) = (&mut variants[..], gate.max_wait, decides) {
        let (harms, _) = waivers.sort_harms(&wait_limit::harms(limit, today));
        let failures =
            harms.iter().map(|harm| outcome(&waits_within(limit), harm.message(), Some(false)));
        let held =
            harms.is_empty().then(|| outcome(&waits_within(limit), NO_LONGER.into(), Some(true)));
        decide(today, std::iter::repeat(failures.chain(held).collect()));
    }
    for (name, Unchanged { doubts, .. }) in &gate.unchanged {
        let mut answer =
            Answer { variant: name.clone(), today: TODAY.to_owned(), ..Answer::default() };
        (answer.untested, answer.waived.untested) = waivers.sort_doubts(doubts);
        let fails = decides && !answer.untested.is_empty();
        variants.push(VariantSummary {
            name: name.clone(),
            label: name.clone(),
            verdict: if fails { Verdict::Failed } else { Verdict::Passed },
            judged: decides,
            ..VariantSummary::default()
        });
        answers.push(answer);
    }
    let rank = |answer: &Answer| (answer.outcome(), answer.harms.first().map(|harm| harm.kind));
    let dearness =
        |answer: &Answer| answer.total(Figure::CostPerHour).map_or(0.0, |cost| cost.change);
    answers.sort_by(|a, b| rank(a).cmp(&rank(b)).then(dearness(b).total_cmp(&dearness(a))));
    Whatif { gate: gate.clone(), answers, unused_waivers: waivers.unused() }
}

fn answer(
    gate: &Gate,
    [today, variant]: [&VariantSummary; 2],
    frequencies: &Frequencies<'_>,
    doubts: &[Doubt],
    waivers: &mut Waivers,
) -> Answer {
    let sides = frequencies.sides;
    let usual = sides.today.iter().map(|impact| &impact.effects).collect_vec();
    let beyond_all = Effects::union(sides.change.iter().map(|own| own.effects.beyond(&usual)));
    let mut answer = Answer {
        variant: variant.label.clone(),
        today: today.label.clone(),
        consequences: beyond_all.consequences.clone(),
        differences: sides.differences(),
        ..Answer::default()
    };
    let suspects =
        Effects::union([beyond_all].into_iter().chain(frequencies.beyond_some().cloned()));
    let mut judged = unhostable(gate, &variant.name)
        .into_iter()
        .map(|harm| (Standing::Clear, harm))
        .collect_vec();
    judged.extend(suspects.harms.iter().flat_map(|harm| frequencies.split(harm)));
    let cost = gate.cost_limit_of(&variant.name).zip(answer.total(Figure::CostPerHour));
    let cost = cost.and_then(|(limit, cost)| judge_cost(limit, cost, sides, variant));
    let is_cost_in_doubt = cost.as_ref().is_some_and(|(_, in_doubt)| *in_doubt);
    judged.extend(cost.map(|(judged, _)| judged));
    let waits = gate.max_wait.iter().flat_map(|limit| wait_limit::harms(*limit, variant));
    judged.extend(waits.map(|harm| (Standing::Clear, harm)));
    conclude(&mut answer, &judged, is_cost_in_doubt, doubts, waivers);
    answer.in_doubt |= answer.outcome() == GateOutcome::Passed
        && answer.waived.harms.iter().all(|harm| harm.kind != HarmKind::Wait)
        && gate.max_wait.is_some_and(|limit| wait_limit::is_in_doubt(limit, variant));
    answer
}

/// Sorts the harms into those that stop the change and those that are open, and says whether more runs could tell.
fn conclude(
    answer: &mut Answer,
    judged: &[(Standing, Harm)],
    is_cost_in_doubt: bool,
    doubts: &[Doubt],
    waivers: &mut Waivers,
) {
    let mut of_standing = |is_wanted: &dyn Fn(Standing) -> bool| {
        let harms = judged
            .iter()
            .filter(|(standing, _)| is_wanted(*standing))
            .map(|(_, harm)| harm.clone());
        waivers.sort_harms(&merged(harms))
    };
    (answer.harms, answer.waived.harms) = of_standing(&|standing| standing == Standing::Clear);
    let (rare, waived) = of_standing(&|standing| standing == Standing::Rare);
    answer.waived.harms.extend(waived);
    let (promising, _) =
        of_standing(&|standing| standing == Standing::Shared { may_become_clear: true });
    (answer.undecided, _) = of_standing(&|standing| matches!(standing, Standing::Shared { .. }));

    let is_stopped = answer.harms.iter().any(|harm| harm.kind != HarmKind::Cost);
    let by_chance = rare.iter().filter(|_| !is_stopped).flat_map(cannot_tell);
    (answer.untested, answer.waived.untested) =
        waivers.sort_doubts(&doubts.iter().cloned().chain(by_chance).collect_vec());
    let is_harm_in_doubt = !promising.is_empty()
        || answer.untested.iter().any(|doubt| doubt.kind == DoubtKind::CannotTell);
    let has_cost = |harms: &[Harm]| harms.iter().any(|harm| harm.kind == HarmKind::Cost);
    // A change that was not tried whole cannot pass, however often it is run.
    if answer.is_partial() {
        answer.undecided.clear();
    }
    answer.in_doubt = !is_stopped
        && !answer.is_partial()
        && match has_cost(&answer.harms) {
            true => is_cost_in_doubt,
            false => is_harm_in_doubt || has_cost(&answer.undecided),
        };
}

/// Joins the harms that several runs show alike.
fn merged(harms: impl Iterator<Item = Harm>) -> Vec<Harm> {
    Effects::union([Effects { harms: harms.collect(), ..Effects::default() }]).harms
}

fn cannot_tell(harm: &Harm) -> Vec<Doubt> {
    let doubt = |object: &str| Doubt {
        kind: DoubtKind::CannotTell,
        object: object.to_owned(),
        detail: format!(
            "{} The lab cannot tell whether that is the change or chance.",
            harm.message()
        ),
        remedy: "Give it more runs with --repeat.".to_owned(),
    };
    let named = harm.workloads.keys().map(|name| doubt(name));
    named.chain(harm.workloads.is_empty().then(|| doubt("the cluster"))).collect()
}

/// Gives each valid run its checks in turn.
fn decide(variant: &mut VariantSummary, checks: impl IntoIterator<Item = Vec<Outcome>>) {
    for (run, checks) in variant.runs.iter_mut().filter(|run| run.valid).zip(checks) {
        run.checks.extend(checks);
        if run.checks.iter().any(|check| check.held == Some(false)) {
            run.verdict = Verdict::Failed;
        }
        variant.judged |= run.checks.iter().any(|check| check.held.is_some());
        variant.verdict = variant.verdict.max(run.verdict);
    }
}

/// Those of one run, which has these harms before any is waived. Nothing is said to hold of a change that was not tested.
fn checks(
    cost_limit: Option<CostLimit>,
    max_wait: Option<u64>,
    answer: &Answer,
    harms: &[Harm],
) -> Vec<Outcome> {
    let standing = |harm: &Harm| {
        let alike = || answer.harms.iter().filter(|other| other.kind == harm.kind);
        match harm.workloads.is_empty() {
            true => alike().any(|other| other.workloads.is_empty()).then(|| harm.clone()),
            false => harm.only(|name, _| alike().any(|other| other.workloads.contains_key(name))),
        }
    };
    let (costs, others): (Vec<_>, Vec<_>) =
        harms.iter().filter_map(standing).partition(|harm| harm.kind == HarmKind::Cost);
    let (waits, others): (Vec<_>, Vec<_>) =
        others.into_iter().partition(|harm| harm.kind == HarmKind::Wait);
    let of_harms = |expected: &str, harms: Vec<Harm>, otherwise: &str| {
        let failures = harms.iter().map(|harm| outcome(expected, harm.message(), Some(false)));
        let held = harms.is_empty() && answer.untested.is_empty();
        failures.chain(held.then(|| outcome(expected, otherwise.into(), Some(true)))).collect_vec()
    };
    let has_waived =
        |is_cost| answer.waived.harms.iter().any(|harm| (harm.kind == HarmKind::Cost) == is_cost);
    let unless_waived =
        |is_cost, text| if has_waived(is_cost) { "only what was waived" } else { text };
    let is_open = answer.undecided.iter().any(|harm| harm.kind != HarmKind::Cost);
    let none = if is_open { "none that is clearly more frequent than today" } else { "none" };
    let mut checks = of_harms(NO_HARM, others, unless_waived(false, none));
    if let Some(limit) = cost_limit {
        let expected = format!("a cost at most {limit} above today's");
        if answer.undecided.iter().any(|harm| harm.kind == HarmKind::Cost) {
            checks.push(outcome(&expected, "too much chance to tell".to_owned(), None));
        } else {
            checks.extend(of_harms(&expected, costs, unless_waived(true, "no more than that")));
        }
    }
    if let Some(limit) = max_wait {
        checks.extend(of_harms(&waits_within(limit), waits, unless_waived(false, NO_LONGER)));
    }
    checks.extend(answer.untested.iter().map(doubt_check));
    checks
}

fn waits_within(limit: u64) -> String {
    format!("95% of each workload's waits within {}", Unit::Seconds.format(limit as f64))
}

fn doubt_check(doubt: &Doubt) -> Outcome {
    let Doubt { object, detail, remedy, .. } = doubt;
    outcome(ALL_TESTED, format!("that `{object}` was not tested. {detail} {remedy}"), Some(false))
}

fn outcome(expected: &str, observed: String, held: Option<bool>) -> Outcome {
    let (step, expected) = (Some("the gate".to_owned()), expected.to_owned());
    Outcome { step, expected, observed, value: None, held, counted: Vec::new() }
}

fn unhostable(gate: &Gate, variant: &str) -> Vec<Harm> {
    let is_new = |(workload, _): &(&String, _)| {
        gate.unhostable.get(TODAY).is_none_or(|workloads| !workloads.contains_key(*workload))
    };
    let own = gate.unhostable.get(variant).into_iter().flatten().filter(is_new);
    let mut harms = Vec::<Harm>::new();
    for (workload, why) in own {
        match harms.iter_mut().find(|harm| harm.detail == *why) {
            Some(alike) => drop(alike.workloads.insert(workload.clone(), 1)),
            None => harms.push(Harm::new(HarmKind::Unhostable, [workload.clone()], why.clone())),
        }
    }
    harms
}

/// Returns None if the cost is surely within the limit. The flag says whether more runs could put it on the other side.
fn judge_cost(
    limit: CostLimit,
    cost: &Difference,
    sides: &Sides<'_>,
    variant: &VariantSummary,
) -> Option<((Standing, Harm), bool)> {
    let is_within = |change: f64| limit.allows(cost.today, cost.today + change);
    let (least, most) = sides.cost_bounds(cost);
    if is_within(most) {
        return None;
    }
    let [today, value] = [cost.today, cost.value]
        .map(|amount| variant.basis().cost(&Unit::Money.format(amount), false));
    let (standing, detail) = if cost.clear && !is_within(cost.change) {
        let rise = match cost.today {
            0.0 => String::new(),
            usual => format!(" by {}", Unit::Share.format(cost.value / usual - 1.0)),
        };
        let detail = format!(
            "The cost rises{rise}, from {today} to {value} an hour, and --max-cost-increase allows {limit}."
        );
        (Standing::Clear, detail)
    } else {
        let runs = counted(sides.change.len(), "run");
        let detail = format!(
            "The cost was {value} an hour against today's {today}. In {runs}, the lab cannot tell whether it rises by more than {limit}."
        );
        (Standing::Shared { may_become_clear: false }, detail)
    };
    Some(((standing, Harm::new(HarmKind::Cost, [], detail)), is_within(least) || !cost.clear))
}
