//! Holds each variant against today: by the worst of its runs for harm, and by medians for figures.

use std::collections::BTreeSet;

use churnlab_journal::history::rounded;
use churnlab_plan::whatif::TODAY;
use churnlab_plan::{Doubt, Unit};
use itertools::Itertools;

use super::waiving::Waivers;
use crate::effects::{Effects, Harm, HarmKind};
use crate::impact::{Answer, Difference, Figure, Impact, Waived};
use crate::stats::{Shift, Spread};
use crate::{CostLimit, Gate, Outcome, VariantSummary, Verdict, Whatif};

const NO_HARM: &str = "no harm that today does not have";
const ALL_TESTED: &str = "a change that the lab can try whole";

/// If the gate `decides`, each run also gets its checks and its verdict.
pub(crate) fn judge(gate: &Gate, variants: &mut [VariantSummary], decides: bool) -> Whatif {
    let todays = variants.iter().filter(|variant| variant.name == TODAY).cloned().collect_vec();
    let (mut answers, mut waivers) = (Vec::new(), Waivers::new(&gate.accepted));
    for variant in variants.iter_mut().filter(|variant| variant.name != TODAY) {
        let doubts = gate.doubts.get(&variant.name).map_or(&[][..], Vec::as_slice);
        let (untested, waived_doubts) = waivers.sort_doubts(doubts);
        let today = todays
            .iter()
            .find(|today| today.karpenter == variant.karpenter && today.impacts().next().is_some());
        let Some(today) = today.filter(|_| variant.impacts().next().is_some()) else {
            let alone = outcome(NO_HARM, format!("no valid run of {TODAY} to compare with"), None);
            let checks = untested.iter().map(doubt_check).chain([alone]).collect_vec();
            if decides {
                decide(variant, |_| checks.clone());
            }
            continue;
        };
        let usual = today.impacts().map(|impact| &impact.effects).collect_vec();
        let mut answer = Answer {
            variant: variant.label.clone(),
            today: today.label.clone(),
            harms: Vec::new(),
            untested,
            consequences: Vec::new(),
            waived: Waived { harms: Vec::new(), untested: waived_doubts },
            differences: differences(today, variant),
        };
        let mut certain = unhostable(gate, &variant.name);
        certain.extend(
            gate.cost_limit_of(&variant.name).and_then(|limit| cost_harm(limit, &answer, variant)),
        );
        let of_run = |impact: &Impact| {
            let mut own = impact.effects.beyond(&usual);
            own.harms.splice(0..0, certain.iter().cloned());
            own
        };
        let Effects { harms, consequences, .. } = Effects::union(variant.impacts().map(of_run));
        (answer.harms, answer.waived.harms) = waivers.sort_harms(&harms);
        answer.consequences = consequences;
        if decides {
            let limit = gate.cost_limit_of(&variant.name);
            decide(variant, |run| {
                checks(limit, &answer, &run.map(of_run).unwrap_or_default().harms)
            });
        }
        answers.push(answer);
    }
    let rank = |answer: &Answer| (answer.outcome(), answer.harms.first().map(|harm| harm.kind));
    let dearness =
        |answer: &Answer| answer.total(Figure::CostPerHour).map_or(0.0, |cost| cost.change);
    answers.sort_by(|a, b| rank(a).cmp(&rank(b)).then(dearness(b).total_cmp(&dearness(a))));
    Whatif { gate: gate.clone(), answers, unused_waivers: waivers.unused() }
}

fn decide(variant: &mut VariantSummary, checks: impl Fn(Option<&Impact>) -> Vec<Outcome>) {
    for run in variant.runs.iter_mut().filter(|run| run.valid) {
        run.checks.extend(checks(run.impact.as_ref()));
        if run.checks.iter().any(|check| check.held == Some(false)) {
            run.verdict = Verdict::Failed;
        }
        variant.judged |= run.checks.iter().any(|check| check.held.is_some());
        variant.verdict = variant.verdict.max(run.verdict);
    }
}

/// Those of one run, which has these harms before any is waived. Nothing is said to hold of a change that was not tested.
fn checks(cost_limit: Option<CostLimit>, answer: &Answer, harms: &[Harm]) -> Vec<Outcome> {
    let standing = |harm: &Harm| {
        let alike = || answer.harms.iter().filter(|other| other.kind == harm.kind);
        match harm.workloads.is_empty() {
            true => alike().any(|other| other.workloads.is_empty()).then(|| harm.clone()),
            false => harm.only(|name, _| alike().any(|other| other.workloads.contains_key(name))),
        }
    };
    let (costs, others): (Vec<_>, Vec<_>) =
        harms.iter().filter_map(standing).partition(|harm| harm.kind == HarmKind::Cost);
    let of_harms = |expected: &str, harms: Vec<Harm>, otherwise: &str| {
        let failures = harms.iter().map(|harm| outcome(expected, harm.message(), Some(false)));
        let held = harms.is_empty() && answer.untested.is_empty();
        failures.chain(held.then(|| outcome(expected, otherwise.into(), Some(true)))).collect_vec()
    };
    let has_waived =
        |is_cost| answer.waived.harms.iter().any(|harm| (harm.kind == HarmKind::Cost) == is_cost);
    let unless_waived =
        |is_cost, text| if has_waived(is_cost) { "only what was waived" } else { text };
    let mut checks = of_harms(NO_HARM, others, unless_waived(false, "none"));
    if let Some(limit) = cost_limit {
        let expected = format!("a cost at most {limit} above today's");
        checks.extend(of_harms(&expected, costs, unless_waived(true, "no more than that")));
    }
    checks.extend(answer.untested.iter().map(doubt_check));
    checks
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

fn cost_harm(limit: CostLimit, answer: &Answer, variant: &VariantSummary) -> Option<Harm> {
    let cost =
        answer.total(Figure::CostPerHour).filter(|cost| !limit.allows(cost.today, cost.value))?;
    let [today, value] = [cost.today, cost.value]
        .map(|amount| variant.basis().cost(&Unit::Money.format(amount), false));
    let rise = match cost.today {
        0.0 => String::new(),
        usual => format!(" by {}", Unit::Share.format(cost.value / usual - 1.0)),
    };
    let detail = format!(
        "The cost rises{rise}, from {today} to {value} an hour, and --max-cost-increase allows {limit}."
    );
    Some(Harm::new(HarmKind::Cost, [], detail))
}

fn differences(today: &VariantSummary, variant: &VariantSummary) -> Vec<Difference> {
    let figures = today.impacts().chain(variant.impacts()).flat_map(|impact| &impact.figures);
    let keys = figures.flat_map(|(figure, breakdown)| {
        breakdown.parts.keys().map(Some).chain([None]).map(|part| (*figure, part))
    });
    let difference = |(figure, part): (Figure, Option<&String>)| {
        let value = |impact: &Impact| impact.value(figure, part.map(String::as_str));
        let [from, to] = [today, variant].map(|side| side.impacts().map(value).collect::<Vec<_>>());
        let (old, new, shift) = (Spread::of(&from)?, Spread::of(&to)?, Shift::between(&from, &to)?);
        let both = |(low, high): (f64, f64)| (rounded(low), rounded(high));
        Some(Difference {
            figure,
            part: part.cloned(),
            today: old.median,
            value: new.median,
            change: rounded(new.median - old.median),
            interval: shift.interval.map(both),
            range: (from.len() + to.len() > 2)
                .then(|| both((new.min - old.max, new.max - old.min))),
        })
    };
    keys.collect::<BTreeSet<_>>().into_iter().filter_map(difference).collect()
}
