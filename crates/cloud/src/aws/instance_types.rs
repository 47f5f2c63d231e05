//! Describes each flavor as EC2 would, from the labels that the provider gives it.

use std::collections::BTreeSet;

use churnlab_catalog::{Flavor, offerings};
use churnlab_k8s::amount;
use churnlab_k8s::labels::{ARCH, AWS_MEMORY};
use serde_json::{Value, json};

use super::wire::page;

pub(super) fn describe(flavors: &[Flavor], request: &Value) -> Value {
    page(request, "instanceTypeSet", 100, flavors, record)
}

pub(super) fn describe_offerings(flavors: &[Flavor], request: &Value) -> Value {
    let places =
        BTreeSet::from_iter(offerings(flavors).map(|(flavor, it)| (&flavor.name, &it.zone)));
    page(
        request,
        "instanceTypeOfferingSet",
        1000,
        places,
        |(name, zone)| json!({"instanceType": name, "locationType": "availability-zone", "location": zone}),
    )
}

pub(super) fn is_metal(flavor: &Flavor) -> bool {
    flavor.name.contains(".metal")
}

fn record(flavor: &Flavor) -> Value {
    let label =
        |name: &str| flavor.labels.get(&format!("karpenter.k8s.aws/{name}")).map(String::as_str);
    let devices = |name| amount(&flavor.actual.capacity, name).as_f64() as u64;
    let usage =
        BTreeSet::from_iter(flavor.offerings.iter().map(|it| match it.capacity_type.as_str() {
            "spot" => "spot",
            _ => "on-demand",
        }));
    let is_arm = flavor.labels.get(ARCH).is_some_and(|arch| arch == "arm64");
    let megahertz =
        label("instance-cpu-sustained-clock-speed-mhz").and_then(|it| it.parse::<f64>().ok());
    let store = flavor.ec2.and_then(|it| it.instance_store).map(|size| {
        let nvme = if label("instance-local-nvme").is_some() { "required" } else { "unsupported" };
        json!({"totalSizeInGB": (size.as_f64() / 1e9).round() as u64, "nvmeSupport": nvme})
    });
    let efa = devices("vpc.amazonaws.com/efa");
    // The catalog knows only the first card. Each further EFA interface has a card of its own.
    let cards = (0..efa.max(1))
        .map(|index| json!({"networkCardIndex": index, "maximumNetworkInterfaces": flavor.ec2.map(|it| it.interfaces)}));
    let gpus = label("instance-gpu-manufacturer").map(|maker| {
        // The provider counts a GPU only if its maker is spelled so.
        let spelling =
            ["NVIDIA", "AMD", "Habana"].into_iter().find(|it| it.eq_ignore_ascii_case(maker));
        json!({"gpus": [{
            "name": label("instance-gpu-name"),
            "manufacturer": spelling.unwrap_or(maker),
            "count": label("instance-gpu-count"),
            "memoryInfo": {"sizeInMiB": label("instance-gpu-memory")},
        }]})
    });
    let neurons = devices("aws.amazon.com/neuron");
    let accelerator = json!({
        "name": label("instance-accelerator-name"),
        "manufacturer": label("instance-accelerator-manufacturer"),
        "count": label("instance-accelerator-count"),
    });
    let neuron = devices("aws.amazon.com/neuroncore").checked_div(neurons).map(|cores| {
        json!({"neuronDevices": [{"name": accelerator["name"], "count": neurons, "coreInfo": {"count": cores}}]})
    });
    json!({
        "instanceType": flavor.name,
        "supportedUsageClasses": usage,
        "supportedVirtualizationTypes": ["hvm"],
        "bareMetal": is_metal(flavor),
        "hypervisor": label("instance-hypervisor").filter(|it| !it.is_empty()),
        "nitroEnclavesSupport": if flavor.ec2.is_some_and(|it| it.enclaves) { "supported" } else { "unsupported" },
        "processorInfo": {
            "supportedArchitectures": [if is_arm { "arm64" } else { "x86_64" }],
            "manufacturer": label("instance-cpu-manufacturer"),
            "supportedFeatures": flavor.ec2.filter(|it| it.nested_virtualization).map(|_| ["nested-virtualization"]),
            "sustainedClockSpeedInGhz": megahertz.map(|it| it / 1000.0),
        },
        "vCpuInfo": {"defaultVCpus": amount(&flavor.advertised.capacity, "cpu").as_f64() as u64},
        "memoryInfo": {"sizeInMiB": flavor.labels.get(AWS_MEMORY)},
        "instanceStorageInfo": store,
        "ebsInfo": label("instance-ebs-bandwidth").map(|it| {
            json!({"ebsOptimizedSupport": "default", "ebsOptimizedInfo": {"maximumBandwidthInMbps": it}})
        }),
        "networkInfo": {
            "maximumNetworkInterfaces": flavor.ec2.map(|it| it.interfaces),
            "ipv4AddressesPerInterface": flavor.ec2.map(|it| it.addresses),
            "defaultNetworkCardIndex": 0,
            "networkCards": Value::from_iter(cards),
            "enaSupport": "required",
            "efaInfo": (efa > 0).then(|| json!({"maximumEfaInterfaces": efa})),
            "encryptionInTransitSupported": label("instance-encryption-in-transit-supported"),
        },
        "gpuInfo": gpus,
        "neuronInfo": neuron,
        // This one list of EC2's holds `member`s.
        "inferenceAcceleratorInfo": label("instance-accelerator-name").map(|_| json!({"accelerators": {"member": accelerator}})),
    })
}
