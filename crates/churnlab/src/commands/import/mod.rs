//! `churnlab import`.

mod folder;
mod live;

use std::path::{Path, PathBuf};

use churnlab_catalog::Catalog;
use churnlab_documents::{Disk, documents_under, read_within_limit};
use churnlab_import::{Dump, Options, SCENARIO_FILE};
use churnlab_plan::{Feature, Provider};
use churnlab_text::{printable, shell_word};
use clap::builder::PossibleValuesParser;
use flate2::bufread::MultiGzDecoder;

use crate::output;
use crate::own_provider::built_in_provider;
use crate::session::release_for_tag;
use crate::sources::{name_and_value, read_input, unreadable};
use crate::status::{Status, refuse};

const EXAMPLES: &str = "\
Examples:
  churnlab import --context prod --out prod
  churnlab import -f dump.json --anonymize --out prod
  helm template chart | churnlab import -f - pools/ --set ZONE=gra11 --out chart

To make a dump:
  kinds=nodepools,nodeclaims,nodes,pods,deploy,rs,rc,ds,sts,jobs,cronjobs
  kinds=$kinds,ns,pc,pdb,limits,pv,pvc,sc,csinodes,runtimeclass,hpa
  kinds=$kinds,ec2nodeclasses,nodeoverlays,scaledobjects,rollouts  # leave out what the cluster lacks
  kubectl get -A -o json $kinds >dump.json";

/// Several times the dump of the largest cluster that Kubernetes supports.
const FILE_BYTES: u64 = 4 << 30;
const GZIP: [u8; 2] = [0x1f, 0x8b];

/// Turn your cluster, a dump of it, or its manifests into a scenario
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// YAML or JSON files, plain or gzipped, or folders of plain ones; `-` is standard input
    #[arg(short = 'f', long = "file", value_name = "PATH", num_args = 1.., required_unless_present_any = ["context", "kubeconfig"])]
    files: Vec<PathBuf>,
    /// Read the live cluster of this kubeconfig context, with list requests alone and never Secrets
    #[arg(long, value_name = "NAME")]
    context: Option<String>,
    /// Where the context is [default: $KUBECONFIG, else ~/.kube/config]
    #[arg(long, value_name = "FILE", requires = "context")]
    kubeconfig: Option<PathBuf>,
    /// The folder to write
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Prices, and the flavors that are not running: a built-in name or a file [default: that of the cluster's cloud]
    #[arg(long, value_name = "NAME|FILE")]
    catalog: Option<String>,
    /// What Karpenter is told of the catalog's flavors [default: the rule closest to the NodeClaims]
    #[arg(long, value_name = "RULE",
        value_parser = PossibleValuesParser::new(Catalog::advertise_rules()))]
    advertise: Option<String>,
    /// Whose provider code the scenario runs: the lab's model, or the AWS provider's own [default: aws wherever that can run]
    #[arg(long, value_name = "NAME", value_parser = built_in_provider())]
    provider: Option<Provider>,
    /// Fill ${NAME} in the manifests; repeatable
    #[arg(long, value_name = "NAME=VALUE", value_parser = name_and_value)]
    set: Vec<(String, String)>,
    /// The scenario's name
    #[arg(long, default_value = "imported")]
    name: String,
    /// Rename objects, namespaces, labels and taints, consistently
    #[arg(long)]
    anonymize: bool,
    /// Start with every pod pending, and none of Karpenter's nodes
    #[arg(long)]
    no_layout: bool,
    /// Overwrite files that exist
    #[arg(long)]
    force: bool,
}

pub(crate) fn run(args: Args) -> anyhow::Result<Status> {
    let options = Options {
        name: args.name,
        catalog: args.catalog.as_deref().map(Catalog::open).transpose()?,
        advertise: args.advertise,
        layout: !args.no_layout,
    };
    folder::check_free(&args.out, [SCENARIO_FILE], args.force)?;
    let mut dump = Dump::new(args.anonymize);
    if args.provider.is_some_and(|provider| !provider.supports(Feature::AdvertiseRule))
        && options.advertise.is_some()
    {
        refuse!("--advertise does not apply to --provider aws, which works out its own figures");
    }
    if let Some(provider) = args.provider {
        dump.run_provider(provider);
    }
    dump.choose_release_by(release_for_tag);
    args.set.iter().for_each(|(name, value)| dump.set(name, value));
    if let Some(context) = &args.context {
        live::read(context, args.kubeconfig.as_deref(), &mut dump)?;
    }
    for path in &args.files {
        read(path, &mut dump)?;
    }
    let imported = dump.into_scenario(&options)?;
    folder::write(&args.out, &imported.files, args.force)?;

    let scenario = shell_word(&args.out.join(SCENARIO_FILE).to_string_lossy());
    let (notes, unknowns) =
        (section("Assumed", &imported.notes), section("Not known", &imported.unknowns));
    output::print(&printable(&format!(
        "Wrote {scenario} ({})\n{notes}{unknowns}\nNext:\n  churnlab check {scenario}\n  churnlab scenario run {scenario}\n",
        imported.contents
    )))?;
    Ok(Status::Passed)
}

fn section(heading: &str, sentences: &[String]) -> String {
    let lines: String = sentences.iter().map(|sentence| format!("- {sentence}\n")).collect();
    if lines.is_empty() { lines } else { format!("\n{heading}:\n{lines}") }
}

fn read(path: &Path, dump: &mut Dump) -> anyhow::Result<()> {
    let Some(files) = documents_under(&Disk, path).map_err(unreadable(path))? else {
        let (name, bytes) = read_input(path, FILE_BYTES)?;
        return add_named(&name.to_string_lossy(), &bytes, dump);
    };
    if files.is_empty() {
        refuse!("{} holds no YAML or JSON file", path.display());
    }
    for file in &files {
        dump.read(&file.to_string_lossy(), &read_input(file, FILE_BYTES)?.1)?;
    }
    Ok(())
}

/// A file that was named and is empty is what a failed `kubectl` leaves behind.
fn add_named(name: &str, bytes: &[u8], dump: &mut Dump) -> anyhow::Result<()> {
    if bytes.trim_ascii().is_empty() {
        refuse!("{name} is empty");
    } else if bytes.starts_with(&GZIP) {
        let unpacked = read_within_limit(MultiGzDecoder::new(bytes), 0, FILE_BYTES);
        return Ok(dump.read(name, &unpacked.map_err(unreadable(Path::new(name)))?)?);
    }
    Ok(dump.read(name, bytes)?)
}
