//! `churnlab check`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use churnlab_diagnosis::findings::pool_matches_nothing::PoolMatchesNothing;
use churnlab_diagnosis::{Diagnosis, Finding};
use churnlab_documents::to_yaml;
use churnlab_explore::ghost::Remedy;
use churnlab_explore::predict::{Gap, Model, Outcome, Victim, has_hosts_by_hand, unhostable};
use churnlab_k8s::{Quantity, amount};
use churnlab_plan::{CloudPlan, Plan, Unit};
use churnlab_text::{listed, printable};
use itertools::Itertools;
use serde::Serialize;
use serde_json::json;

use crate::output::{self, Format};
use crate::sources::Selection;
use crate::status::Status;

const EXAMPLES: &str = "\
Examples:
  churnlab check prod/scenario.yaml --variant baseline
  churnlab check ovh-spin-up-loop --variant ghost --set POD_MEMORY=1Gi

Exit status:
  0 all clear    2 bad input
  1 a workload falls in a range or has no host, or the scenario has unknowns";

const NO_RANGE_POSSIBLE: &str = "\
Every workload has a host. No workload falls in a range, but none could: advertised equals actual for every flavor on offer.
To check against real figures, import a cluster with its Nodes and NodeClaims.";

const MOST_NAMED: usize = 10;

/// Predict, with no cluster, the pod sizes that Karpenter believes fit but do not, and the workloads that nothing can host
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Files, folders, or names of shipped scenarios
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    selection: Selection,
    /// `json` prints each scenario's prediction on one line
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Serialize)]
struct Prediction<'a> {
    name: &'a str,
    /// A workload falls in one of the gaps, or nothing can host it.
    flagged: bool,
    gaps: Vec<Gap>,
    ghost: Option<Remedy>,
    /// By workload, with the reasons.
    unhostable: BTreeMap<String, String>,
    /// What the scenario had to guess, and what the prediction could not work out.
    unknowns: Vec<String>,
    /// Every flavor is advertised just as it is, so no range can exist.
    #[serde(skip)]
    is_truthful: bool,
    /// What was skipped or assumed while reading, beyond the unknowns.
    #[serde(skip)]
    assumptions: Vec<&'a String>,
    /// The pools that can launch nothing. They do not change the exit status.
    notices: Vec<Finding>,
}

pub(crate) fn run(args: &Args) -> anyhow::Result<Status> {
    let mut status = Status::Passed;
    for scenario in args.selection.load(&args.paths)? {
        let variants = scenario.plans.iter().map(predict).collect::<Result<Vec<_>, _>>()?;
        if variants.iter().any(|variant| variant.flagged || !variant.unknowns.is_empty()) {
            status = Status::Failed;
        }
        let name = &scenario.identity.name;
        match args.format {
            Format::Text => print(name, &variants)?,
            Format::Json => output::print_json(
                &json!({"format": 1, "scenario": name, "prediction": true, "variants": variants}),
            )?,
        }
    }
    Ok(status)
}

fn predict(plan: &Plan) -> anyhow::Result<Prediction<'_>> {
    let model = Model::of(plan)?;
    let (mut gaps, notices) = (model.gaps(), notices(&model));
    let ghost = Remedy::of(plan, &gaps)?;
    // What a step deletes has run until then.
    let undeleted = plan.at_end_undeleted();
    if plan.facts().any(|facts| facts.patch.is_some() || facts.cloud.is_some()) {
        let later =
            Model::of(&undeleted)?.gaps().into_iter().filter(|gap| !gap.workloads.is_empty());
        let is_new = |gap: &Gap| {
            let known = gaps.iter().flat_map(|known| &known.workloads);
            gap.workloads
                .iter()
                .any(|victim| known.clone().all(|known| known.workload != victim.workload))
        };
        gaps.extend(later.filter(is_new).collect::<Vec<_>>());
    }
    let (mut homeless, mut unknowns) = (unhostable(&undeleted)?, plan.unknowns.clone());
    homeless.extend(unhostable(plan)?);
    if has_hosts_by_hand(plan) && !homeless.is_empty() {
        let names = listed(std::mem::take(&mut homeless).keys(), MOST_NAMED);
        unknowns.push(format!("Only a patched Node or a NodeClaim written by hand could host {names}, and that is not worked out."));
    }
    let flagged = gaps.iter().any(|gap| !gap.workloads.is_empty()) || !homeless.is_empty();
    let mut flavors = plan.clouds().flat_map(CloudPlan::all_flavors);
    let is_about_unknown =
        |notice: &&String| plan.unknowns.iter().any(|unknown| notice.ends_with(unknown));
    Ok(Prediction {
        name: &plan.variant,
        flagged,
        is_truthful: gaps.is_empty() && flavors.all(|flavor| flavor.advertised == flavor.actual),
        gaps,
        ghost,
        unhostable: homeless,
        unknowns,
        assumptions: plan.notices.iter().filter(|notice| !is_about_unknown(notice)).collect(),
        notices,
    })
}

pub(super) fn notices(model: &Model) -> Vec<Finding> {
    let barren = model.barren_pools().into_iter();
    barren
        .map(|(pool, obstacle)| {
            Finding::from(&Diagnosis::PoolMatchesNothing(PoolMatchesNothing {
                pool: pool.to_owned(),
                obstacle,
            }))
        })
        .collect()
}

pub(super) fn worded(Finding { kind, message, .. }: &Finding) -> String {
    format!("{kind}: {message}")
}

fn print(scenario: &str, variants: &[Prediction<'_>]) -> anyhow::Result<()> {
    output::print(&format!(
        "{scenario}: requests that Karpenter believes fit but do not, after DaemonSets\n"
    ))?;
    variants.iter().try_for_each(print_ranges)?;
    let ghosts = variants.iter().filter_map(|it| Some((it.name, it.ghost.as_ref()?)));
    for (_, ghost) in ghosts.clone().unique_by(|(_, it)| json!(it).to_string()) {
        let sharing = ghosts.clone().filter(|(_, it)| json!(it) == json!(ghost));
        print_ghost(&sharing.map(|(name, _)| name).join(", "), ghost)?;
    }
    let findings = variants.iter().flat_map(|variant| &variant.notices).map(worded);
    let assumptions =
        variants.iter().flat_map(|variant| variant.assumptions.iter().copied().cloned());
    for notice in findings.chain(assumptions).unique() {
        output::print(&printable(&format!("\nnote: {notice}\n")))?;
    }
    // Last, where tables of many flavors cannot bury them.
    let flagged = variants.iter().filter(|variant| variant.flagged);
    let unknowns = unknowns(variants);
    let verdict =
        match flagged.map(|it| homeless(it) + &victims(it.name, &it.gaps)).collect::<String>() {
            lines if !lines.is_empty() => lines,
            _ if unknowns.is_empty() && variants.iter().all(|variant| variant.is_truthful) => {
                format!("\n{NO_RANGE_POSSIBLE}\n")
            }
            _ if unknowns.is_empty() => "\nNo workload falls in a range.\n".to_owned(),
            _ => "\nThere is no all-clear, as the input leaves too much open.\n".to_owned(),
        };
    output::print(&printable(&format!(
        "{verdict}{unknowns}\nThis is a prediction; `churnlab scenario run` tests it.\n"
    )))
}

fn unknowns(variants: &[Prediction<'_>]) -> String {
    let all = BTreeSet::from_iter(variants.iter().flat_map(|variant| &variant.unknowns));
    section("This rests on a guess", all.iter().map(|unknown| format!("  ? {unknown}\n")).collect())
}

fn print_ranges(Prediction { name, gaps, .. }: &Prediction<'_>) -> anyhow::Result<()> {
    if gaps.is_empty() {
        return output::print(&format!("\n{name}: none\n"));
    }
    output::print(&format!("\n{name}\n"))?;
    print_table(gaps)
}

fn print_table(gaps: &[Gap]) -> anyhow::Result<()> {
    let mut rows = vec![["  POOL", "FLAVOR", "MEMORY", "CPU", "OTHER"].map(str::to_owned)];
    rows.extend(gaps.iter().map(row));
    output::print_columns(&rows)
}

fn print_ghost(variants: &str, ghost: &Remedy) -> anyhow::Result<()> {
    let manifests = ghost.daemon_sets.iter().map(to_yaml).join("---\n");
    output::print(&printable(&format!(
        "\nIn {variants}, this ghost DaemonSet closes a gap. Karpenter subtracts its requests, and its pods stay Pending, so they take no room:\n\n---\n{manifests}---\n"
    )))?;
    let scheduled = "Without its `schedulerName` its pods take real room too, and";
    for (lead, gaps) in [("With it,", &ghost.gaps), (scheduled, &ghost.gaps_if_scheduled)] {
        if gaps.is_empty() {
            output::print(&format!("\n{lead} no pod size would still loop.\n"))?;
            continue;
        }
        output::print(&format!("\n{lead} these pod sizes would still loop:\n"))?;
        print_table(gaps)?;
        let caught = gaps.iter().flat_map(|gap| &gap.workloads).map(|it| &it.workload).unique();
        if let Some(names) = Some(listed(caught, MOST_NAMED)).filter(|it| !it.is_empty()) {
            output::print(&printable(&format!("  Of such a size: {names}\n")))?;
        }
    }
    if !ghost.unhostable.is_empty() {
        let names = listed(&ghost.unhostable, MOST_NAMED);
        output::print(&printable(&format!(
            "\nEither way, no flavor would be large enough for {names}.\n"
        )))?;
    }
    Ok(())
}

fn homeless(Prediction { name, unhostable, .. }: &Prediction<'_>) -> String {
    let lines = unhostable.iter().map(|(workload, why)| format!("  ! {workload}: {why}\n"));
    section(&format!("Neither a pool nor a fixed node can host, in {name}"), lines.collect())
}

fn victims(name: &str, gaps: &[Gap]) -> String {
    let mut victims: Vec<_> =
        gaps.iter().flat_map(|gap| gap.workloads.iter().map(move |it| (gap, it))).collect();
    victims.sort_by_key(|(_, victim)| (victim.outcome, &victim.workload));
    let lines = victims.iter().map(|(gap, victim)| format!("  ! {}\n", sentence(gap, victim)));
    section(&format!("In a range, in {name}"), lines.collect())
}

fn section(heading: &str, lines: String) -> String {
    if lines.is_empty() { lines } else { format!("\n{heading}:\n{lines}") }
}

fn size(resource: &str, quantity: Quantity) -> String {
    match resource {
        "memory" | "ephemeral-storage" => Unit::Bytes.format(quantity.as_f64()),
        _ => quantity.to_string(),
    }
}

fn row(gap: &Gap) -> [String; 5] {
    let range = |name: &str| match gap.ranges.get(name) {
        Some(it) => format!("above {} up to {}", size(name, it.above), size(name, it.up_to)),
        None => "-".to_owned(),
    };
    let others = gap.ranges.keys().filter(|name| !["memory", "cpu"].contains(&name.as_str()));
    let others: Vec<_> = others.map(|name| format!("{name} {}", range(name))).collect();
    let flavor = format!("{}{}", gap.flavor, if gap.estimated { " (estimated)" } else { "" });
    [format!("  {}", gap.pool), flavor, range("memory"), range("cpu"), others.join(", ")]
}

fn sentence(gap: &Gap, victim: &Victim) -> String {
    let requests = gap.ranges.iter().filter_map(|(name, range)| {
        let request = amount(&victim.requests, name);
        (request > range.above).then(|| format!("{name} {}", size(name, request)))
    });
    let place = format!("{} in {}", gap.flavor, gap.pool);
    let fate = match victim.outcome {
        Outcome::Loops => format!("loops on {place}"),
        Outcome::CrowdsOut => format!("loops on {place}, or else takes a DaemonSet's room"),
        Outcome::AtRisk | Outcome::Fits => {
            format!("does not fit {place}, though Karpenter would not launch that for it yet")
        }
    };
    format!("{} ({}) {fate}", victim.workload, Vec::from_iter(requests).join(", "))
}
