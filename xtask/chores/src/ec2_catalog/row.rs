//! One instance type as a flavor, with the labels and resources that the AWS provider gives it.

use anyhow::{Context, ensure};
use regex::Regex;
use serde_json::Value;

use super::sources::Sources;

/// Cells by heading. An empty one is left out of the flavor.
pub(super) type Row = Vec<(String, String)>;

/// The provider's default `VM_MEMORY_OVERHEAD_PERCENT`.
const VM_OVERHEAD: f64 = 0.075;
/// What the EBS driver takes every Xen type to attach.
const XEN_ATTACHMENTS: u64 = 39;

/// Every type that can be a node, and whose price and network limits are known.
pub(super) fn all(sources: &Sources) -> anyhow::Result<Vec<Row>> {
    let scheme = Regex::new(r"^([a-z]+)(?:-[0-9]+tb)?([0-9]+)")?;
    let mut rows = Vec::new();
    for (name, price) in &sources.prices {
        let Some(info) = sources.types.get(name) else { continue };
        let Some(branches) = sources.branch_interfaces.get(name) else { continue };
        let Some(arch) = architecture(info) else { continue };
        let mut row = figures(name, price, arch, info, sources.interfaces.get(name))
            .with_context(|| format!("in {name}"))?;
        row.extend(devices(info, branches));
        row.extend(labels(name, info, &scheme, sources.bandwidth.get(name)));
        ensure!(!row.iter().any(|(_, cell)| cell.contains([',', '"'])), "{name} would need quotes");
        rows.push(row);
    }
    ensure!(!rows.is_empty(), "the two sources have no instance type in common");
    Ok(rows)
}

fn architecture(info: &Value) -> Option<&'static str> {
    list(&info["ProcessorInfo"]["SupportedArchitectures"]).find_map(|it| match it.as_str()? {
        "x86_64" => Some("amd64"),
        "arm64" => Some("arm64"),
        _ => None,
    })
}

/// Where the two differ on `interfaces`, the provider's table agrees with the limit of pods in EKS's images.
fn figures(
    name: &str,
    price: &str,
    arch: &str,
    info: &Value,
    interfaces: Option<&String>,
) -> anyhow::Result<Row> {
    let number = |path: &str| {
        info.pointer(path).and_then(Value::as_u64).with_context(|| format!("{path} is missing"))
    };
    let card = number("/NetworkInfo/DefaultNetworkCardIndex")?;
    let described = number(&format!("/NetworkInfo/NetworkCards/{card}/MaximumNetworkInterfaces"))?;
    let interfaces = interfaces.map_or(Ok(described), |count| count.parse())?;
    let addresses = number("/NetworkInfo/Ipv4AddressesPerInterface")?;
    let usable = number("/MemoryInfo/SizeInMiB")? - if arch == "arm64" { 64 } else { 0 };
    let attachments = match info["Hypervisor"].as_str() {
        Some("xen") => XEN_ATTACHMENTS,
        _ => number("/EbsInfo/MaximumEbsAttachments")?,
    };
    let is_spot = list(&info["SupportedUsageClasses"]).any(|class| class == "spot");
    let store = info["InstanceStorageInfo"]["TotalSizeInGB"].as_u64();
    let mut features = list(&info["ProcessorInfo"]["SupportedFeatures"]);
    let flag = |is_set: bool| if is_set { "true" } else { "" }.to_owned();
    let cells = [
        ("name", name.to_owned()),
        ("price", price.parse::<f64>()?.to_string()),
        ("soldAsSpot", if is_spot { String::new() } else { "false".to_owned() }),
        ("arch", arch.to_owned()),
        ("cpu", number("/VCpuInfo/DefaultVCpus")?.to_string()),
        ("memory", format!("{}Mi", usable - (usable as f64 * VM_OVERHEAD).ceil() as u64)),
        ("pods", (interfaces * (addresses - 1) + 2).to_string()),
        // The root volume takes one.
        ("attachLimit", (attachments - 1).to_string()),
        ("ec2.interfaces", interfaces.to_string()),
        ("ec2.addresses", addresses.to_string()),
        ("ec2.instanceStore", store.map(|size| format!("{size}G")).unwrap_or_default()),
        ("ec2.enclaves", flag(info["NitroEnclavesSupport"] == "supported")),
        ("ec2.nestedVirtualization", flag(features.any(|it| it == "nested-virtualization"))),
    ];
    Ok(cells.map(|(heading, cell)| (heading.to_owned(), cell)).into())
}

fn devices(info: &Value, branch_interfaces: &str) -> Row {
    let count = |device: &Value| device["Count"].as_u64().unwrap_or(0);
    let gpus = |maker: &str| {
        list(&info["GpuInfo"]["Gpus"]).filter(|gpu| gpu["Manufacturer"] == maker).map(count).sum()
    };
    let neurons = &info["NeuronInfo"]["NeuronDevices"];
    let efa = &info["NetworkInfo"]["EfaInfo"]["MaximumEfaInterfaces"];
    let counts: [(&str, u64); 7] = [
        ("nvidia.com/gpu", gpus("NVIDIA")),
        ("amd.com/gpu", gpus("AMD")),
        ("habana.ai/gaudi", gpus("Habana")),
        ("aws.amazon.com/neuron", list(neurons).map(count).sum()),
        ("aws.amazon.com/neuroncore", count(&neurons[0]) * count(&neurons[0]["CoreInfo"])),
        ("vpc.amazonaws.com/efa", efa.as_u64().unwrap_or(0)),
        ("vpc.amazonaws.com/pod-eni", branch_interfaces.parse().unwrap_or(0)),
    ];
    let cell = |count| if count == 0 { String::new() } else { format!("{count}") };
    counts.map(|(resource, count)| (resource.to_owned(), cell(count))).into()
}

fn labels(name: &str, info: &Value, scheme: &Regex, bandwidth: Option<&String>) -> Row {
    let (family, size) = name.split_once('.').unwrap_or_default();
    let parts = scheme.captures(family);
    let part = |index| parts.as_ref().map_or("", |parts| &parts[index]).to_owned();
    let (gpu, neuron) =
        (only(&info["GpuInfo"]["Gpus"]), only(&info["NeuronInfo"]["NeuronDevices"]));
    let other = only(&info["InferenceAcceleratorInfo"]["Accelerators"]);
    let (accelerator, maker) = match neuron {
        Value::Null => (other, text(&other["Manufacturer"])),
        Value::Bool(_)
        | Value::Number(_)
        | Value::String(_)
        | Value::Array(_)
        | Value::Object(_) => (neuron, "aws".to_owned()),
    };
    let (processor, ebs, store) =
        (&info["ProcessorInfo"], &info["EbsInfo"], &info["InstanceStorageInfo"]);
    let megahertz = (processor["SustainedClockSpeedInGhz"].as_f64().unwrap_or(0.0) * 1e3).round();
    let text_if = |applies, value| if applies { text(value) } else { String::new() };
    let ebs_bandwidth = &ebs["EbsOptimizedInfo"]["MaximumBandwidthInMbps"];
    let encrypts = info["NetworkInfo"]["EncryptionInTransitSupported"] == true;
    let labels = [
        ("instance-category", part(1)),
        ("instance-generation", part(2)),
        ("instance-family", family.to_owned()),
        ("instance-size", size.to_owned()),
        ("instance-capability-flex", family.contains("-flex").to_string()),
        ("instance-cpu", text(&info["VCpuInfo"]["DefaultVCpus"])),
        ("instance-cpu-manufacturer", text(&processor["Manufacturer"])),
        ("instance-cpu-sustained-clock-speed-mhz", megahertz.to_string()),
        ("instance-memory", text(&info["MemoryInfo"]["SizeInMiB"])),
        ("instance-hypervisor", text(&info["Hypervisor"])),
        ("instance-encryption-in-transit-supported", encrypts.to_string()),
        ("instance-network-bandwidth", bandwidth.cloned().unwrap_or_default()),
        ("instance-ebs-bandwidth", text_if(ebs["EbsOptimizedSupport"] == "default", ebs_bandwidth)),
        (
            "instance-local-nvme",
            text_if(store["NvmeSupport"] != "unsupported", &store["TotalSizeInGB"]),
        ),
        ("instance-gpu-name", text(&gpu["Name"])),
        ("instance-gpu-manufacturer", text(&gpu["Manufacturer"])),
        ("instance-gpu-count", text(&gpu["Count"])),
        ("instance-gpu-memory", text(&gpu["MemoryInfo"]["SizeInMiB"])),
        ("instance-accelerator-name", text(&accelerator["Name"])),
        ("instance-accelerator-manufacturer", maker),
        ("instance-accelerator-count", text(&accelerator["Count"])),
    ];
    labels.map(|(name, value)| (format!("labels.karpenter.k8s.aws/{name}"), value)).into()
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

/// Null unless the list has one item.
fn only(value: &Value) -> &Value {
    if value[1].is_null() { &value[0] } else { &Value::Null }
}

/// As a label's value.
fn text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.to_lowercase().replace(' ', "-"),
        other @ (Value::Bool(_) | Value::Number(_) | Value::Array(_) | Value::Object(_)) => {
            other.to_string()
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_priced_types_that_can_be_nodes_get_a_row() {
        let info = |arch| {
            json!({
                "ProcessorInfo": {"SupportedArchitectures": [arch]},
                "VCpuInfo": {"DefaultVCpus": 4},
                "MemoryInfo": {"SizeInMiB": 1064},
                "EbsInfo": {"MaximumEbsAttachments": 32},
                "GpuInfo": {"Gpus": [{"Manufacturer": "NVIDIA", "Name": "Big One", "Count": 2}]},
                "NetworkInfo": {"DefaultNetworkCardIndex": 1, "Ipv4AddressesPerInterface": 6,
                    "NetworkCards": [{"MaximumNetworkInterfaces": 9}, {"MaximumNetworkInterfaces": 3}]},
            })
        };
        let types = [("q9g.big", "arm64"), ("free1.big", "arm64"), ("mac9.metal", "arm64_mac")];
        let sources = Sources {
            types: types.map(|(name, arch)| (name.to_owned(), info(arch))).into(),
            prices: ["q9g.big", "mac9.metal"].map(|name| (name.into(), "0.500".into())).into(),
            branch_interfaces: types.map(|(name, _)| (name.into(), "4".into())).into(),
            ..Sources::default()
        };
        let [row] = &all(&sources).unwrap()[..] else { panic!("one row was expected") };
        let cell = |end| row.iter().find(|(heading, _)| heading.ends_with(end)).unwrap().1.as_str();
        assert_eq!(
            ["price", "memory", "pods", "attachLimit", "nvidia.com/gpu", "gpu-name", "generation"]
                .map(cell),
            ["0.5", "925Mi", "17", "31", "2", "big-one", "9"]
        );
    }
}
