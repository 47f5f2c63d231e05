//! Reads moto's instance types and the AWS provider's generated tables.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, ensure};
use regex::{Captures, Regex};
use serde_json::Value;

/// A figure for each instance type, as it was written.
type Table = BTreeMap<String, String>;

const PRICE: &str = r"([0-9.]+),";

#[derive(Default)]
pub(super) struct Sources {
    pub(super) moto_version: String,
    pub(super) provider_version: String,
    pub(super) price_date: String,
    /// As `DescribeInstanceTypes` gives them.
    pub(super) types: BTreeMap<String, Value>,
    pub(super) prices: Table,
    /// The prices of the other regions that the provider has a table for.
    pub(super) regional_prices: BTreeMap<String, Table>,
    pub(super) bandwidth: Table,
    /// Of the first network card.
    pub(super) interfaces: Table,
    /// Empty for a type that can have none.
    pub(super) branch_interfaces: Table,
}

impl Sources {
    pub(super) fn read(motos: &[&Path], provider: &Path) -> anyhow::Result<Self> {
        let read = |name| {
            let path = provider.join("pkg/providers").join(name);
            fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))
        };
        let pricing = read("pricing/zz_generated.pricing_aws.go")?;
        let dated = Regex::new(r"generated at ([0-9-]{10})T\S+ for us-east-1")?.captures(&pricing);
        let module = provider.canonicalize()?.to_string_lossy().into_owned();
        let (_, version) = module.rsplit_once('@').context("PROVIDER does not end in @VERSION")?;
        let (mut types, limits) =
            (BTreeMap::new(), read("instancetype/zz_generated.vpclimits.go")?);
        for moto in motos.iter().rev() {
            let packed = moto.join("moto/ec2/resources/instance_types.json.gz");
            let text = duct::cmd!("gzip", "-dc", "--", &packed).read();
            let text = text.with_context(|| format!("cannot unpack {}", packed.display()))?;
            types.append(
                &mut serde_json::from_str(&text).context("cannot read moto's instance types")?,
            );
        }
        let versions = motos.iter().map(|moto| moto_version(moto));
        Ok(Self {
            moto_version: versions.collect::<anyhow::Result<Vec<_>>>()?.join(" and "),
            provider_version: version.to_owned(),
            price_date: dated.context("the provider's prices have no date")?[1].to_owned(),
            types,
            prices: table(&pricing, PRICE)?,
            regional_prices: by_region(
                &(read("pricing/zz_generated.pricing_aws_cn.go")?
                    + &read("pricing/zz_generated.pricing_aws_us_gov.go")?),
            )?,
            bandwidth: table(&read("instancetype/zz_generated.bandwidth.go")?, r"([0-9]+),")?,
            interfaces: table(&limits, r"\{[^{}]*\{\s*\{\s*MaximumNetworkInterfaces: +([0-9]+)")?,
            branch_interfaces: table(
                &limits,
                r"\{[^{}]*IsTrunkingCompatible: +(?:false|true,\s+BranchInterface: +([0-9]+))",
            )?,
        })
    }
}

fn by_region(source: &str) -> anyhow::Result<BTreeMap<String, Table>> {
    let region = Regex::new(r#""([a-z-]+-[0-9])": \{([^{}]*)\}"#)?;
    let tables = region.captures_iter(source);
    tables.map(|found| Ok((found[1].to_owned(), table(&found[2], PRICE)?))).collect()
}

fn moto_version(folder: &Path) -> anyhow::Result<String> {
    let version = |entry: fs::DirEntry| {
        Some(entry.file_name().to_str()?.strip_prefix("moto-")?.strip_suffix(".dist-info")?.into())
    };
    fs::read_dir(folder)?.flatten().find_map(version).context("MOTO holds no moto-*.dist-info")
}

/// The entries of a Go map whose keys are instance types, and whose values match the pattern.
fn table(source: &str, value: &str) -> anyhow::Result<Table> {
    let entry = Regex::new(&format!(r#""([a-z0-9-]+\.[a-z0-9-]+)": +{value}"#))?;
    let figure = |found: &Captures<'_>| found.get(2).map_or("", |it| it.as_str()).to_owned();
    let entries = entry.captures_iter(source).map(|found| (found[1].into(), figure(&found)));
    let table = Table::from_iter(entries);
    ensure!(
        !table.is_empty(),
        "a table of the provider has changed its form: none matches {value}"
    );
    Ok(table)
}
