//! Holds each variant against today: by the worst of its runs for harm, and by medians for figures.

use std::collections::BTreeSet;

use churnlab_scenario::Unit;
use churnlab_scenario::whatif::TODAY;
use itertools::Itertools;

use crate::impact::{Answer, Difference, Figure, Harm, HarmKind, Impact};
use crate::metrics::rounded;
use crate::stats::{Shift, Spread};
use crate::{CostLimit, Gate, Outcome, VariantSummary, Verdict};

const NO_HARM: &str = "no harm that today does not have";

/// The answers, worst first. If the gate `decides`, each run also gets its outcome and its verdict.
pub(crate) fn judge(gate: &Gate, variants: &mut [VariantSummary], decides: bool) -> Vec<Answer> {
    let todays = Vec::from_iter(variants.iter().filter(|it| it.name == TODAY).cloned());
    let mut answers = Vec::new();
    for variant in variants.iter_mut().filter(|it| it.name != TODAY) {
        let today = todays
            .iter()
            .find(|it| it.karpenter == variant.karpenter && it.impacts().next().is_some());
        let Some(today) = today.filter(|_| variant.impacts().next().is_some()) else {
            for run in variant.runs.iter_mut().filter(|run| run.valid && decides) {
                run.checks.push(outcome(
                    NO_HARM,
                    format!("no valid run of {TODAY} to compare with"),
                    None,
                ));
            }
            continue;
        };
        let differences = differences(today, variant);
        let mut answer = Answer {
            variant: variant.label.clone(),
            today: today.label.clone(),
            harms: unhostable(gate, &variant.name),
            differences,
        };
        let too_dear =
            gate.max_cost_increase.map(|limit| (limit, cost_harm(limit, &answer, variant)));
        let certain = answer.harms.clone();
        for run in variant.runs.iter_mut() {
            let Some(impact) = &run.impact else { continue };
            let own = Vec::from_iter(impact.harms.iter().filter_map(|harm| beyond(harm, today)));
            if decides {
                let failures = certain
                    .iter()
                    .chain(&own)
                    .map(|it| outcome(NO_HARM, it.message(), Some(false)));
                run.checks.extend(
                    failures.pad_using(1, |_| outcome(NO_HARM, "none".to_owned(), Some(true))),
                );
                run.checks.extend(too_dear.iter().map(|(limit, harm)| {
                    let observed =
                        harm.as_ref().map_or_else(|| "no more than that".to_owned(), Harm::message);
                    outcome(
                        &format!("a cost at most {limit} above today's"),
                        observed,
                        Some(harm.is_none()),
                    )
                }));
                if run.checks.iter().any(|check| check.held == Some(false)) {
                    run.verdict = Verdict::Failed;
                }
                (variant.judged, variant.verdict) = (true, variant.verdict.max(run.verdict));
            }
            answer.harms.extend(own);
        }
        answer.harms.extend(too_dear.and_then(|(_, harm)| harm));
        answer.harms.sort_by_key(|harm| harm.kind);
        answer.harms = answer
            .harms
            .into_iter()
            .unique_by(|it| (it.kind, Vec::from_iter(it.workloads.keys().cloned())))
            .collect();
        answers.push(answer);
    }
    let badness = |answer: &Answer| answer.harms.first().map(|harm| std::cmp::Reverse(harm.kind));
    let dearness = |answer: &Answer| answer.total(Figure::CostPerHour).map_or(0.0, |it| it.change);
    answers.sort_by(|a, b| badness(b).cmp(&badness(a)).then(dearness(b).total_cmp(&dearness(a))));
    answers
}

fn outcome(expected: &str, observed: String, held: Option<bool>) -> Outcome {
    let (step, expected) = (Some("the gate".to_owned()), expected.to_owned());
    Outcome { step, expected, observed, value: None, held, counted: Vec::new() }
}

fn unhostable(gate: &Gate, variant: &str) -> Vec<Harm> {
    let is_new = |(workload, _): &(&String, _)| {
        gate.unhostable.get(TODAY).is_none_or(|it| !it.contains_key(*workload))
    };
    let own = gate.unhostable.get(variant).into_iter().flatten().filter(is_new);
    let mut harms = Vec::<Harm>::new();
    for (workload, why) in own {
        match harms.iter_mut().find(|harm| harm.detail == *why) {
            Some(alike) => drop(alike.workloads.insert(workload.clone(), 1)),
            None => harms.push(Harm {
                kind: HarmKind::Unhostable,
                workloads: [(workload.clone(), 1)].into(),
                detail: why.clone(),
            }),
        }
    }
    harms
}

/// The part of the harm that no run of today has.
fn beyond(harm: &Harm, today: &VariantSummary) -> Option<Harm> {
    let usual =
        Vec::from_iter(today.impacts().flat_map(|it| &it.harms).filter(|it| it.kind == harm.kind));
    let mut own = harm.clone();
    own.workloads.retain(|name, count| {
        usual.iter().all(|it| it.workloads.get(name).is_none_or(|usual| usual < count))
    });
    let is_new =
        if harm.workloads.is_empty() { usual.is_empty() } else { !own.workloads.is_empty() };
    is_new.then_some(own)
}

fn cost_harm(limit: CostLimit, answer: &Answer, variant: &VariantSummary) -> Option<Harm> {
    let cost = answer.total(Figure::CostPerHour).filter(|it| !limit.allows(it.today, it.value))?;
    let [today, value] =
        [cost.today, cost.value].map(|it| variant.basis().cost(&Unit::Money.format(it), false));
    let rise = match cost.today {
        0.0 => String::new(),
        usual => format!(" by {}", Unit::Share.format(cost.value / usual - 1.0)),
    };
    let detail = format!(
        "The cost rises{rise}, from {today} to {value} an hour, and --max-cost-increase allows {limit}."
    );
    Some(Harm { kind: HarmKind::Cost, workloads: Default::default(), detail })
}

fn differences(today: &VariantSummary, variant: &VariantSummary) -> Vec<Difference> {
    let figures = today.impacts().chain(variant.impacts()).flat_map(|impact| &impact.figures);
    let keys = figures.flat_map(|(figure, it)| {
        it.parts.keys().map(Some).chain([None]).map(|part| (*figure, part))
    });
    let difference = |(figure, part): (Figure, Option<&String>)| {
        let value = |impact: &Impact| impact.value(figure, part.map(String::as_str));
        let [from, to] = [today, variant].map(|side| Vec::from_iter(side.impacts().map(value)));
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
    BTreeSet::from_iter(keys).into_iter().filter_map(difference).collect()
}
