//! What a change does, in sentences: what gets worse, and then what gets better.

use std::collections::BTreeMap;

use churnlab_journal::history::Basis;
use churnlab_plan::Unit;
use churnlab_plan::whatif::TODAY;
use churnlab_results::effects::{Effects, Harm, HarmKind};
use churnlab_results::impact::{Answer, Difference, Figure, Impact, Interruption};
use churnlab_results::stats::median;
use churnlab_results::{Gate, VariantSummary};
use churnlab_text::{counted, listed};
use itertools::Itertools;

use super::wording::{
    amount, is_claimed, is_visible, is_worse, label, number, relative, signed, spread,
};

/// Of a list's items. The table and JSON have more.
const SHOWN: usize = 5;
/// Every pod that moves takes a moment to start.
const NOTABLE_WAIT_SECONDS: f64 = 10.0;
/// Less than these two is the timing of one launch.
const NOTABLE_SHARE: f64 = 0.01;
const NOTABLE_NODES: f64 = 0.05;
const INCOMPLETE: &str =
    "The run left out a part of this change, so its figures do not say what the change would cost.";

pub(super) fn of_change(
    answer: &Answer,
    own: &VariantSummary,
    today: &VariantSummary,
) -> Vec<String> {
    let basis = own.basis();
    let total = |figure| answer.total(figure);
    let mut said = Vec::new();
    if let Some((hour, month)) = total(Figure::CostPerHour).zip(total(Figure::CostPerMonth)) {
        said.push((is_worse(hour), cost(hour, month, &basis, &today.basis())));
    }
    for figure in
        [Figure::Evictions, Figure::Downtime, Figure::Wait, Figure::WaitP95, Figure::Unserved]
    {
        let is_notable = |own: &&Difference| {
            let longest = total(Figure::Wait).map(|wait| (wait.today, wait.value));
            if figure == Figure::WaitP95 && longest == Some((own.today, own.value)) {
                return false;
            }
            let mut changes = parts(answer, figure).into_iter().map(|(_, it)| it.change.abs());
            ![Figure::Wait, Figure::WaitP95].contains(&figure)
                || changes.any(|change| change >= NOTABLE_WAIT_SECONDS)
        };
        said.extend(
            total(figure)
                .filter(is_notable)
                .and_then(|it| Some((is_worse(it), by_workload(answer, it, own)?))),
        );
    }
    said.extend(restarts(answer, own, today).map(|text| (true, text)));
    for figure in [Figure::CpuUtilization, Figure::MemoryUtilization] {
        let changed = total(figure).filter(|it| it.clear && it.change.abs() >= NOTABLE_SHARE);
        said.extend(changed.map(|it| (is_worse(it), format!("{}.", from_to(it)))));
    }
    said.sort_by_key(|(is_worse, _)| !is_worse);
    if answer.is_partial() {
        let worse = said.into_iter().filter(|(is_worse, _)| *is_worse).map(|(_, text)| text);
        return worse.chain([INCOMPLETE.to_owned()]).collect();
    }
    let figures = said.into_iter().map(|(_, text)| text);
    figures
        .chain(mix(answer))
        .chain([rollout(answer, &basis, today)])
        .chain(interruptions(own))
        .collect()
}

/// Gives those that came by chance, and the one that a change which adds spot ends with.
fn interruptions(variant: &VariantSummary) -> Vec<String> {
    let counts: Vec<_> =
        variant.impacts().map(|impact| impact.value(Figure::Interruptions, None)).collect();
    let by_chance = median(&counts).filter(|count| *count > 0.0).map(|count| {
        let count = counted(count.ceil() as usize, "spot interruption");
        format!("These figures include {count} in the {} that was measured.", measured(variant))
    });
    let shown = variant.impacts().filter_map(|impact| impact.interruption.as_ref());
    let worst = shown.max_by(|a, b| a.wait.total_cmp(&b.wait)).map(|Interruption { flavor, pods, wait, downtime }| {
        let each = downtime.iter().map(|(name, seconds)| format!("`{name}` for {}", number(Figure::Downtime, *seconds)));
        let down = match downtime.len() {
            0 => "Every workload kept a Ready replica.".to_owned(),
            _ => format!("These had no Ready replica: {}.", listed(each, SHOWN)),
        };
        format!(
            "The lab then interrupted one spot {flavor} with {}, and the longest wait was {}. {down} That is not gated, as `--drill spot-sweep` would be.",
            counted(*pods, "pod"),
            number(Figure::Wait, *wait)
        )
    });
    by_chance.into_iter().chain(worst).collect()
}

pub(super) fn of_today(gate: &Gate, today: &VariantSummary) -> Vec<String> {
    let usual = |of: &dyn Fn(&Impact) -> f64| {
        median(&Vec::from_iter(today.impacts().map(of))).unwrap_or(0.0)
    };
    let [hour, month] = [Figure::CostPerHour, Figure::CostPerMonth]
        .map(|figure| amount(figure, usual(&|it| it.value(figure, None)), &today.basis()));
    let length = measured(today);
    let cost = format!(
        "Karpenter's nodes cost {hour} an hour, or {month} a month, as the mean of the {length} that was measured."
    );
    let unhostable = gate.unhostable.get(TODAY).into_iter().flatten();
    let unhostable =
        unhostable.map(|(name, why)| Harm::new(HarmKind::Unhostable, [name.clone()], why.clone()));
    let suffered = Effects::union(today.impacts().map(|impact| impact.effects.clone()));
    let harms = unhostable.chain(suffered.harms);
    let [wait, unserved] =
        [Figure::WaitP95, Figure::Unserved].map(|figure| usual(&|it| it.value(figure, None)));
    let waits = (wait >= NOTABLE_WAIT_SECONDS).then(|| {
        format!(
            "In the worst workload, 95% of the pods are Ready within {}.",
            number(Figure::WaitP95, wait)
        )
    });
    let unserved = (unserved >= 1.0).then(|| {
        format!("{} core-seconds of load go unserved.", number(Figure::Unserved, unserved))
    });
    let harms = harms.map(|it| format!("Already so, and not gated: {}", it.message()));
    harms.chain([cost]).chain(waits).chain(unserved).chain(interruptions(today)).collect()
}

fn cost(hour: &Difference, month: &Difference, basis: &Basis, usual: &Basis) -> String {
    let [now, before] = [(hour.value, basis), (hour.today, usual)]
        .map(|(it, basis)| amount(hour.figure, it, basis));
    let [monthly, gap] =
        [month.value, month.change.abs()].map(|it| amount(month.figure, it, basis));
    if !is_visible(hour) {
        return format!("The cost stays at {now} an hour, or {monthly} a month{}.", spread(month));
    }
    if !hour.clear {
        return format!(
            "The cost does not clearly change. It was {now} an hour, and today's {before}{}.",
            spread(hour)
        );
    }
    let (verb, side) = if hour.change > 0.0 { ("rises", "more") } else { ("falls", "less") };
    let share = relative(hour).map(|it| format!(" by {}", &it[1..])).unwrap_or_default();
    format!(
        "The cost {verb}{share}, from {before} to {now} an hour. That is {monthly} a month, or {gap} {side}{}.",
        spread(month)
    )
}

fn from_to(difference @ Difference { figure, today, value, change, .. }: &Difference) -> String {
    let counting = if figure.unit() == Unit::Count { "number of " } else { "" };
    let subject = format!("The {counting}{}", label(*figure));
    let [from, to] = [today, value].map(|it| number(*figure, *it));
    match (is_visible(difference), *change > 0.0) {
        (false, _) => format!("{subject} stays at {to}"),
        (true, _) if !difference.clear => format!("{subject} does not clearly change"),
        (true, true) => format!("{subject} rises from {from} to {to}{}", spread(difference)),
        (true, false) => format!("{subject} falls from {from} to {to}{}", spread(difference)),
    }
}

/// The parts that differ, the greatest rise first.
fn parts(answer: &Answer, figure: Figure) -> Vec<(&str, &Difference)> {
    let own = answer.differences.iter().filter(|it| it.figure == figure && is_claimed(it));
    let parts = own.filter_map(|it| Some((it.part.as_deref()?, it)));
    parts.sorted_by(|(_, a), (_, b)| b.change.total_cmp(&a.change)).collect()
}

fn by_workload(answer: &Answer, total: &Difference, own: &VariantSummary) -> Option<String> {
    let parts = parts(answer, total.figure);
    let each = parts.iter().map(|(name, it)| format!("`{name}` {}", signed(it.figure, it.change)));
    let each = if parts.is_empty() {
        String::new()
    } else {
        format!(" By workload: {}.", listed(each, SHOWN))
    };
    let daily = answer
        .total(Figure::EvictionsPerDay)
        .filter(|_| total.figure == Figure::Evictions && is_claimed(total));
    let daily = daily.map(|daily| {
        let [from, to] = [daily.today, daily.value].map(|rate| number(daily.figure, rate));
        format!(
            " in the {} that was measured, which would be from {from} to {to} a day",
            measured(own)
        )
    });
    (is_claimed(total) || !parts.is_empty())
        .then(|| format!("{}{}.{each}", from_to(total), daily.unwrap_or_default()))
}

fn measured(variant: &VariantSummary) -> String {
    let lengths: Vec<_> = variant.impacts().map(|impact| impact.measured_seconds).collect();
    Unit::Seconds.format(median(&lengths).unwrap_or(0.0).round())
}

fn restarts(answer: &Answer, own: &VariantSummary, today: &VariantSummary) -> Option<String> {
    let mut longest = BTreeMap::new();
    let clear = parts(answer, Figure::Downtime);
    let is_still = today.is_still();
    for (workload, seconds) in own.impacts().flat_map(|impact| &impact.restarts) {
        let is_new = !today.impacts().any(|impact| impact.restarts.contains_key(workload));
        if is_new && (is_still || clear.iter().any(|(name, _)| name == workload)) {
            let known: &mut f64 = longest.entry(workload).or_default();
            *known = seconds.max(*known);
        }
    }
    let longest = longest.into_iter().sorted_by(|(_, a), (_, b)| b.total_cmp(a));
    let each = longest.map(|(name, it)| format!("`{name}` for {}", number(Figure::Downtime, it)));
    let each = Some(listed(each, SHOWN)).filter(|text| !text.is_empty())?;
    Some(format!(
        "A workload with one replica is down while it restarts, which the gate lets pass: {each}."
    ))
}

fn mix(answer: &Answer) -> Option<String> {
    let changes = [Figure::Flavors, Figure::CapacityTypes].into_iter().filter_map(|figure| {
        let each = parts(answer, figure)
            .into_iter()
            .filter(|(_, it)| it.change.abs() >= NOTABLE_NODES)
            .map(|(name, it)| format!("{name} {}", signed(figure, it.change)));
        Some(listed(each, 2 * SHOWN)).filter(|text| !text.is_empty())
    });
    let changes = Some(changes.collect_vec().join("; ")).filter(|text| !text.is_empty())?;
    Some(format!("The mean number of nodes changes: {changes}."))
}

/// What today does in the same time is no rollout.
fn rollout(answer: &Answer, basis: &Basis, today: &VariantSummary) -> String {
    let counts = [Figure::RolloutCost, Figure::RolloutRemovals, Figure::RolloutEvictions];
    let value = |figure| answer.total(figure).map_or(0.0, |it| it.value);
    let [cost, removed, evicted] = counts.map(value);
    if cost + removed + evicted == 0.0 {
        return "Applying it replaces no node and evicts no pod.".to_owned();
    }
    let totals = counts.map(|figure| answer.total(figure));
    if !totals.iter().flatten().any(|total| total.clear && total.change > 0.0) {
        return "Nodes come and go without it too, and it adds no clear rollout to that."
            .to_owned();
    }
    let [_, usual_removals, usual_evictions] =
        totals.map(|total| total.map_or(0, |total| total.today.round() as usize));
    let besides = match today.is_still() {
        true => String::new(),
        false => format!(
            " Meanwhile today removes {} and evicts {}.",
            counted(usual_removals, "node"),
            counted(usual_evictions, "pod")
        ),
    };
    format!(
        "The rollout takes {}, removes {} and evicts {}. It costs {} once.{besides}",
        number(Figure::RolloutSeconds, value(Figure::RolloutSeconds)),
        counted(removed.round() as usize, "node"),
        counted(evicted.round() as usize, "pod"),
        amount(Figure::RolloutCost, cost, basis)
    )
}
