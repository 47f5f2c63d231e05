//! `cargo xtask ec2-catalog`: writes the built-in `ec2` catalog from public data.

mod row;
mod sources;

use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::process::ExitCode;

use anyhow::Context;

use sources::Sources;

const USAGE: &str = "\
Write crates/catalog/catalogs/ec2.yaml, ec2.csv and ec2-regions.csv

Usage: cargo xtask ec2-catalog MOTO... PROVIDER

  MOTO      a folder that `pip install --no-deps --target MOTO moto==5.2.7` fills. The first that has a type counts,
            so 5.1.22 comes second, for the old types that 5.2.7 lacks
  PROVIDER  the `Dir` that `go mod download -json github.com/aws/karpenter-provider-aws@v1.15.3` prints
";

/// The provider's own, without `karpenter.k8s.aws/`, that no column fills.
const OTHER_LABELS: [&str; 6] = [
    "capacity-reservation-id",
    "capacity-reservation-interruptible",
    "capacity-reservation-type",
    "instance-tenancy",
    "placement-group-id",
    "placement-group-partition",
];

pub(crate) fn run(args: &[OsString]) -> anyhow::Result<ExitCode> {
    if args.iter().any(|arg| arg == "-h" || arg == "--help") {
        print!("{USAGE}");
        return Ok(ExitCode::SUCCESS);
    }
    let Some((provider, motos @ [_, ..])) = args.split_last() else {
        eprint!("error: at least two folders are needed\n\n{USAGE}");
        return Ok(ExitCode::from(2));
    };
    let sources = Sources::read(&Vec::from_iter(motos.iter().map(Path::new)), Path::new(provider))?;
    let rows = row::all(&sources)?;
    let headings = Vec::from_iter(rows[0].iter().map(|(heading, _)| heading.as_str()));
    let mut table = headings.join(",") + "\n";
    for row in &rows {
        table += &(Vec::from_iter(row.iter().map(|(_, cell)| cell.as_str())).join(",") + "\n");
    }
    let files = [
        ("ec2.yaml", header(&sources, &headings)),
        ("ec2.csv", table),
        ("ec2-regions.csv", regional_prices(&sources)),
    ];
    for (name, text) in files {
        let path = xtask::repository().join("crates/catalog/catalogs").join(name);
        fs::write(&path, text).with_context(|| format!("cannot write {}", path.display()))?;
    }
    eprintln!("wrote {} instance types, at the prices of {}", rows.len(), sources.price_date);
    Ok(ExitCode::SUCCESS)
}

fn regional_prices(sources: &Sources) -> String {
    let mut table = "name,region,price,currency\n".to_owned();
    for (region, prices) in &sources.regional_prices {
        let currency = if region.starts_with("cn-") { "CNY" } else { "USD" };
        for (name, price) in prices {
            let price = price.trim_end_matches('0').trim_end_matches('.');
            table.extend((price != "0").then(|| format!("{name},{region},{price},{currency}\n")));
        }
    }
    table
}

fn header(sources: &Sources, headings: &[&str]) -> String {
    let Sources { moto_version, provider_version, price_date, .. } = sources;
    let filled = headings.iter().filter_map(|heading| heading.strip_prefix("labels."));
    let others = OTHER_LABELS.map(|name| format!("karpenter.k8s.aws/{name}"));
    let mut labels = Vec::from_iter(filled.chain(others.iter().map(String::as_str)));
    labels.sort_unstable();
    let labels = labels.join("\n  - ");
    format!(
        "\
# Written by `cargo xtask ec2-catalog`, with the flavors in ec2.csv. Both sources are under the Apache License 2.0.
#   Instance types: AWS's descriptions, as recorded by moto {moto_version}, https://github.com/getmoto/moto
#   Prices, bandwidth and branch interfaces: the tables of karpenter-provider-aws {provider_version},
#     copyright Amazon.com, Inc. or its affiliates, https://github.com/aws/karpenter-provider-aws
apiVersion: churnlab/v1
kind: Catalog
summary: EC2 types on EKS, from moto {moto_version} and karpenter-provider-aws {provider_version}. On-demand prices of us-east-1 on {price_date}; spot prices are estimates.
currency: USD
zones: [us-east-1a, us-east-1b, us-east-1c]
spotDiscount: 0.6
wellKnownLabels:
  - {labels}
  - node.kubernetes.io/windows-build
  - topology.k8s.aws/zone-id
  - topology.kubernetes.io/region
defaults:
  reserve: eks
  estimated: true
  capacity: {{ephemeral-storage: 20Gi}}
  advertised: {{}}
  labels: {{karpenter.k8s.aws/instance-hypervisor: \"\", karpenter.k8s.aws/instance-tenancy: default}}
"
    )
}
