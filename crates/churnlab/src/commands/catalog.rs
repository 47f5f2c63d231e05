//! `churnlab catalog list` and `show`.

use churnlab_scenario::{Catalog, Flavor, Unit, amount};
use clap::builder::PossibleValuesParser;
use serde_json::json;

use crate::output::{self, Format};
use crate::status::Status;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// List the built-in catalogs
    List {
        #[arg(long, value_enum, default_value_t)]
        format: Format,
    },
    /// Show each flavor's advertised and actual allocatable, and the gap between them
    Show {
        /// A built-in name, or a YAML, CSV or kwok JSON file
        catalog: String,
        /// What Karpenter is told
        #[arg(long, value_name = "RULE", default_value = "listed",
            value_parser = PossibleValuesParser::new(Catalog::advertise_rules()))]
        advertise: String,
        /// `json` prints every figure, label and offering
        #[arg(long, value_enum, default_value_t)]
        format: Format,
    },
}

pub(crate) fn run(command: Command) -> anyhow::Result<Status> {
    match command {
        Command::List { format } => list(format)?,
        Command::Show { catalog, advertise, format } => {
            let flavors = Catalog::open(&catalog)?.flavors(&advertise)?;
            match format {
                Format::Json => output::print_json(&flavors)?,
                Format::Text => show(&flavors)?,
            }
        }
    }
    Ok(Status::Passed)
}

fn list(format: Format) -> anyhow::Result<()> {
    let mut rows = vec![["CATALOG", "FLAVORS", "SUMMARY"].map(str::to_owned)];
    for name in Catalog::built_in_names() {
        let catalog = Catalog::open(name)?;
        let (count, summary) = (catalog.flavors("listed")?.len(), catalog.summary());
        if format == Format::Json {
            output::print_json(&json!({"name": name, "flavors": count, "summary": summary}))?;
        }
        rows.push([name.to_owned(), count.to_string(), summary.to_owned()]);
    }
    if format == Format::Text { output::print_columns(&rows) } else { Ok(()) }
}

fn show(flavors: &[Flavor]) -> anyhow::Result<()> {
    let headings =
        ["FLAVOR", "PRICE", "CPU TOLD", "ACTUAL", "GAP", "MEMORY TOLD", "ACTUAL", "GAP", "FIGURES"];
    let mut rows = vec![headings.map(str::to_owned)];
    for flavor in flavors {
        let figures = |resource, unit: Unit| {
            let told = amount(&flavor.advertised.allocatable, resource);
            let actual = amount(&flavor.actual.allocatable, resource);
            [told, actual, told - actual].map(|quantity| unit.format(quantity.as_f64()))
        };
        let [cpu_told, cpu, cpu_gap] = figures("cpu", Unit::Cores);
        let [memory_told, memory, memory_gap] = figures("memory", Unit::Bytes);
        let cheapest =
            flavor.offerings.iter().map(|offering| offering.price).fold(f64::INFINITY, f64::min);
        let source = if flavor.estimated { "estimated" } else { "measured" }.to_owned();
        let (name, price) = (flavor.name.clone(), Unit::Money.format(cheapest));
        rows.push([name, price, cpu_told, cpu, cpu_gap, memory_told, memory, memory_gap, source]);
    }
    output::print_columns(&rows)
}
