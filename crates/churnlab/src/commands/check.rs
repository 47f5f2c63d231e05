//! `churnlab check`.

use std::path::PathBuf;

use churnlab_explore::predict::{Gap, Model, Outcome, Victim};
use churnlab_scenario::{Quantity, Scenario, Unit, amount};
use serde_json::json;

use crate::output::{self, Format, printable};
use crate::sources::Selection;
use crate::status::Status;

const EXAMPLES: &str = "\
Examples:
  churnlab check prod/scenario.yaml --variant baseline
  churnlab check ovh-spin-up-loop --variant ghost --set POD_MEMORY=1Gi

Exit status:
  0 no workload falls in a range    1 one does    2 bad input";

/// Predict, with no cluster, the pod sizes that Karpenter believes fit but do not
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

pub(crate) fn run(args: &Args) -> anyhow::Result<Status> {
    let mut status = Status::Passed;
    for scenario in args.selection.load(&args.paths)? {
        let mut variants = Vec::new();
        for plan in &scenario.plans {
            variants.push((plan.variant.as_str(), Model::of(plan)?.gaps()));
        }
        let is_flagged = |gaps: &[Gap]| gaps.iter().any(|gap| !gap.workloads.is_empty());
        let flagged = variants.iter().filter(|(_, gaps)| is_flagged(gaps));
        let flagged: Vec<_> = flagged.map(|(name, _)| *name).collect();
        if !flagged.is_empty() {
            status = Status::Failed;
        }
        match args.format {
            Format::Text => print(&scenario, &variants, &flagged)?,
            Format::Json => {
                let variant = |(name, gaps): &(&str, Vec<Gap>)| json!({"name": name, "flagged": is_flagged(gaps), "gaps": gaps});
                output::print_json(&json!({
                    "format": 1,
                    "scenario": scenario.identity.name,
                    "prediction": true,
                    "variants": Vec::from_iter(variants.iter().map(variant)),
                }))?;
            }
        }
    }
    Ok(status)
}

fn print(
    scenario: &Scenario,
    variants: &[(&str, Vec<Gap>)],
    flagged: &[&str],
) -> anyhow::Result<()> {
    let name = &scenario.identity.name;
    output::print(&format!(
        "{name}: requests that Karpenter believes fit but do not, after DaemonSets\n"
    ))?;
    for (variant, gaps) in variants {
        if gaps.is_empty() {
            output::print(&format!("\n{variant}: none\n"))?;
            continue;
        }
        output::print(&format!("\n{variant}\n"))?;
        let mut rows = vec![["  POOL", "FLAVOR", "RANGES"].map(str::to_owned)];
        rows.extend(gaps.iter().map(row));
        output::print_columns(&rows)?;
        for gap in gaps {
            let lines =
                gap.workloads.iter().map(|victim| format!("  ! {}\n", sentence(gap, victim)));
            output::print(&printable(&lines.collect::<String>()))?;
        }
    }
    let verdict = match flagged {
        [] => "No workload falls in a range.".to_owned(),
        names => format!("A workload falls in a range in: {}.", names.join(", ")),
    };
    output::print(&format!(
        "\n{verdict}\nThis is a prediction; `churnlab scenario run` tests it.\n"
    ))
}

fn size(resource: &str, quantity: Quantity) -> String {
    match resource {
        "memory" | "ephemeral-storage" => Unit::Bytes.format(quantity.as_f64()),
        _ => quantity.to_string(),
    }
}

fn row(gap: &Gap) -> [String; 3] {
    let ranges = gap.ranges.iter().map(|(name, range)| {
        format!("{name} above {} up to {}", size(name, range.above), size(name, range.up_to))
    });
    let estimated = if gap.estimated { " (estimated)" } else { "" };
    [format!("  {}", gap.pool), gap.flavor.clone(), Vec::from_iter(ranges).join(", ") + estimated]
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
            format!("does not fit {place}, which is not the first choice for it")
        }
    };
    format!("{} ({}) {fate}", victim.workload, Vec::from_iter(requests).join(", "))
}
