//! The facts of a case, as rows for `ISSUE.md`.

use churnlab_catalog::{Figures, Flavor};
use churnlab_journal::KubernetesEvent;
use churnlab_k8s::amount;
use churnlab_plan::{Plan, StartingNode, Unit};
use churnlab_text::listed;
use indexmap::IndexMap;
use itertools::Itertools;

/// The Events that give a reason. A Node's repeat those of its claim.
const TELLING: [&str; 7] = [
    "Unconsolidatable",
    "DisruptionBlocked",
    "DisruptionTerminating",
    "ConsolidationRejected",
    "FailedDraining",
    "FailedScheduling",
    "NoCompatibleInstanceTypes",
];

/// Each distinct message once, with what it was said of.
pub(crate) fn statements(events: &[&KubernetesEvent]) -> Vec<String> {
    let mut by_message: IndexMap<_, Vec<_>> = IndexMap::new();
    for event in events {
        let is_telling =
            TELLING.contains(&event.reason.as_str()) || event.warning && event.kind == "NodeClaim";
        let is_repeat = event.kind == "Node" && event.reason != "FailedDraining";
        if is_telling && !is_repeat && !event.is_routine() {
            by_message.entry((&event.reason, &event.message)).or_default().push(event.object());
        }
    }
    // The scheduler's come last: there are many, and Karpenter's say more.
    by_message.sort_by_cached_key(|(_, message), _| {
        message.contains("nodes are available") || message.contains("no nodes available")
    });
    let line = |((reason, message), objects): ((&String, &String), Vec<String>)| {
        format!(
            "{reason} on {}: {}",
            listed(objects.iter().unique(), 2),
            console::truncate_str(message, 600, "...")
        )
    };
    by_message.into_iter().map(line).collect()
}

pub(crate) const LAYOUT: [&str; 5] = ["Nodes", "Pool", "Flavor", "Offering", "Pods on each"];

pub(crate) fn layout(plan: &Plan) -> Vec<[String; 5]> {
    let owned =
        plan.layout.iter().dedup_with_count().map(|(count, node): (usize, &StartingNode)| {
            let offering = [&node.capacity_type, &node.zone].into_iter().flatten().join(" in ");
            let pods = node
                .pods
                .iter()
                .map(|(workload, count)| format!("{count} of {workload}"))
                .join(", ");
            [
                count.to_string(),
                node.pool.clone(),
                node.flavor.clone(),
                if offering.is_empty() { "the cheapest".to_owned() } else { offering },
                pods,
            ]
        });
    let fixed = plan.nodes.iter().map(|node| {
        [
            node.name.clone(),
            "none".to_owned(),
            node.flavor.name.clone(),
            String::new(),
            String::new(),
        ]
    });
    owned.chain(fixed).collect()
}

pub(crate) const FLAVORS: [&str; 5] = [
    "Flavor",
    "Capacity",
    "Allocatable, as Karpenter is told",
    "Allocatable on the Node",
    "Price an hour",
];

/// Those that the run used come first.
pub(crate) fn flavors(plan: &Plan, is_used: impl Fn(&str) -> bool) -> Vec<[String; 5]> {
    let row = |flavor: &Flavor| {
        let figures = |of: &Figures, is_capacity| {
            let all = if is_capacity { &of.capacity } else { &of.allocatable };
            let extended = all
                .iter()
                .filter(|(name, _)| name.contains('/'))
                .map(|(name, it)| format!(", {it} {name}"))
                .join("");
            format!(
                "{} CPU, {}{extended}",
                Unit::Cores.format(amount(all, "cpu").as_f64()),
                amount(all, "memory")
            )
        };
        let prices = flavor
            .offerings
            .iter()
            .map(|it| {
                format!(
                    "{} {}",
                    churnlab_journal::history::price(it.price, plan.cloud.currency.as_deref()),
                    it.capacity_type
                )
            })
            .unique()
            .join(", ");
        let real = if flavor.actual == flavor.advertised {
            "the same".to_owned()
        } else {
            figures(&flavor.actual, false)
        };
        [
            flavor.name.clone(),
            figures(&flavor.advertised, true),
            figures(&flavor.advertised, false),
            real,
            prices,
        ]
    };
    let is_first =
        |it: &&Flavor| is_used(&it.name) || plan.layout.iter().any(|node| node.flavor == it.name);
    plan.cloud.all_flavors().sorted_by_key(|it| !is_first(it)).map(row).unique().collect()
}
