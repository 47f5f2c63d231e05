//! `churnlab catalog list` and `show`.

use churnlab_catalog::{Catalog, Flavor};
use churnlab_k8s::amount;
use churnlab_plan::Unit;
use churnlab_text::printable;
use clap::builder::PossibleValuesParser;
use serde_json::json;

use crate::output::{self, Format};
use crate::status::Status;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// List the built-in catalogs
    List {
        /// `json` prints one line per catalog
        #[arg(long, value_enum, default_value_t)]
        format: Format,
    },
    /// Show each flavor's advertised and actual allocatable, and the gap between them
    Show {
        /// A built-in name, or a YAML, CSV or kwok JSON file
        catalog: String,
        /// Only the flavors that these names or globs match
        flavors: Vec<String>,
        /// What Karpenter is told
        #[arg(long, value_name = "RULE", default_value = "listed",
            value_parser = PossibleValuesParser::new(Catalog::advertise_rules()))]
        advertise: String,
        /// `json` prints every figure, label and offering
        #[arg(long, value_enum, default_value_t)]
        format: Format,
    },
}

#[derive(serde::Serialize)]
struct Priced<'a> {
    #[serde(flatten)]
    flavor: &'a Flavor,
    #[serde(skip_serializing_if = "Option::is_none")]
    currency: Option<&'a str>,
}

pub(crate) fn run(command: Command) -> anyhow::Result<Status> {
    match command {
        Command::List { format } => list(format)?,
        Command::Show { catalog, flavors, advertise, format } => {
            let catalog = Catalog::open(&catalog)?.only(&flavors)?;
            let (flavors, currency) = (catalog.flavors(&advertise)?, catalog.currency());
            catalog.notices().iter().for_each(|notice| eprintln!("note: {}", printable(notice)));
            match format {
                Format::Json => output::print_json(&Vec::from_iter(
                    flavors.iter().map(|flavor| Priced { flavor, currency }),
                ))?,
                Format::Text => show(&flavors, currency)?,
            }
        }
    }
    Ok(Status::Passed)
}

fn list(format: Format) -> anyhow::Result<()> {
    let mut rows = vec![["CATALOG", "FLAVORS", "CURRENCY", "SUMMARY"].map(str::to_owned)];
    for name in Catalog::built_in_names() {
        let catalog = Catalog::open(name)?;
        let (count, currency, summary) =
            (catalog.flavor_names().len(), catalog.currency(), catalog.summary());
        if format == Format::Json {
            output::print_json(
                &json!({"name": name, "flavors": count, "currency": currency, "summary": summary}),
            )?;
        }
        rows.push(
            [name, &count.to_string(), currency.unwrap_or_default(), summary].map(str::to_owned),
        );
    }
    if format == Format::Text { output::print_columns(&rows) } else { Ok(()) }
}

fn show(flavors: &[Flavor], currency: Option<&str>) -> anyhow::Result<()> {
    let priced =
        |heading: &str| currency.map_or(heading.to_owned(), |code| format!("{heading} ({code}/h)"));
    let has_spot = flavors.iter().any(|flavor| cheapest(flavor, true).is_some());
    let (price, spot) = (priced("PRICE"), if has_spot { priced("SPOT") } else { String::new() });
    let headings = [
        "FLAVOR",
        &price,
        "CPU TOLD",
        "ACTUAL",
        "GAP",
        "MEMORY TOLD",
        "ACTUAL",
        "GAP",
        "FIGURES",
        &spot,
    ];
    let mut rows = vec![headings.map(str::to_owned)];
    for flavor in flavors {
        let figures = |resource, unit: Unit| {
            let told = amount(&flavor.advertised.allocatable, resource);
            let actual = amount(&flavor.actual.allocatable, resource);
            [told, actual, told - actual].map(|quantity| unit.format(quantity.as_f64()))
        };
        let [cpu_told, cpu, cpu_gap] = figures("cpu", Unit::Cores);
        let [memory_told, memory, memory_gap] = figures("memory", Unit::Bytes);
        let source = if flavor.estimated { "estimated" } else { "measured" }.to_owned();
        let [price, spot] =
            [false, true].map(|is_spot| cheapest(flavor, is_spot).unwrap_or_default());
        rows.push([
            flavor.name.clone(),
            price,
            cpu_told,
            cpu,
            cpu_gap,
            memory_told,
            memory,
            memory_gap,
            source,
            spot,
        ]);
    }
    output::print_columns(&rows)
}

fn cheapest(flavor: &Flavor, is_spot: bool) -> Option<String> {
    let offerings = flavor.offerings.iter().filter(|it| (it.capacity_type == "spot") == is_spot);
    let offering = offerings.min_by(|a, b| a.price.total_cmp(&b.price))?;
    let mark = if offering.estimated { " (estimated)" } else { "" };
    Some(Unit::Money.format(offering.price) + mark)
}
