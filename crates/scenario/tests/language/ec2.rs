use std::collections::BTreeSet;

use churnlab_catalog::{Catalog, Flavor};
use churnlab_k8s::amount;
use churnlab_k8s::labels::{AWS_ZONE_ID, REGION};

use crate::plan;

fn flavors(cloud: &str) -> Vec<Flavor> {
    plan(&format!("cloud: {{catalog: ec2, {cloud}}}")).cloud.flavors
}

#[test]
fn every_type_loads_and_agrees_with_the_aws_catalog_which_has_no_spot() {
    let ec2 = Catalog::open("ec2").unwrap().flavors("listed").unwrap();
    assert!(
        BTreeSet::from_iter(ec2.iter().map(|it| &it.name)).len() == ec2.len() && ec2.len() > 1200
    );
    // The generator and the lab make the same allowance for the hypervisor.
    assert!(ec2 == flavors("vmMemoryOverheadPercent: 0.075"));
    let common = Catalog::open("aws").unwrap().flavors("listed").unwrap();
    assert_eq!(common.len(), 52);
    for small in common {
        let full = ec2.iter().find(|it| it.name == small.name).unwrap();
        for name in ["cpu", "memory", "pods", "ephemeral-storage"] {
            assert_eq!(
                small.actual.allocatable[name], full.actual.allocatable[name],
                "{}",
                small.name
            );
        }
        assert!(
            small.labels.iter().all(|(key, value)| full.labels[key] == *value),
            "{}",
            small.name
        );
        assert!(
            small
                .offerings
                .iter()
                .all(|it| it.capacity_type == "on-demand" && it.labels.is_empty())
        );
    }
}

#[test]
fn types_have_the_labels_and_resources_that_the_provider_publishes() {
    let all = flavors(
        "flavors: [g5.xlarge, inf2.xlarge, p5.48xlarge, m5.metal, m7i-flex.large, u-6tb1.56xlarge, t2.micro]",
    );
    let flavor = |name| all.iter().find(|it| it.name == name).unwrap();
    for (name, label, value) in [
        ("g5.xlarge", "gpu-name", Some("a10g")),
        ("g5.xlarge", "gpu-memory", Some("22888")),
        ("g5.xlarge", "local-nvme", Some("250")),
        ("g5.xlarge", "network-bandwidth", Some("2500")),
        ("inf2.xlarge", "accelerator-name", Some("inferentia2")),
        ("inf2.xlarge", "gpu-count", None),
        ("m5.metal", "hypervisor", Some("")),
        ("m7i-flex.large", "capability-flex", Some("true")),
        ("u-6tb1.56xlarge", "generation", Some("1")),
        ("t2.micro", "ebs-bandwidth", None),
    ] {
        let found = flavor(name).labels.get(&format!("karpenter.k8s.aws/instance-{label}"));
        assert_eq!(found.map(String::as_str), value, "{name} {label}");
    }
    for (name, resource, value) in [
        ("g5.xlarge", "memory", "14162Mi"),
        ("g5.xlarge", "nvidia.com/gpu", "1"),
        ("g5.xlarge", "vpc.amazonaws.com/pod-eni", "4"),
        ("inf2.xlarge", "aws.amazon.com/neuroncore", "2"),
        ("p5.48xlarge", "vpc.amazonaws.com/efa", "32"),
        ("p5.48xlarge", "pods", "100"),
    ] {
        assert_eq!(
            amount(&flavor(name).actual.allocatable, resource).to_string(),
            value,
            "{name} {resource}"
        );
    }
    assert_eq!(
        ["m7i-flex.large", "g5.xlarge", "t2.micro"].map(|it| flavor(it).attach_limit),
        [31, 24, 38].map(Some)
    );
    assert_eq!(["g5.xlarge", "u-6tb1.56xlarge"].map(|it| flavor(it).offerings.len()), [6, 3]);
}

#[test]
fn zones_give_a_region_and_ids() {
    for (zones, region, ids) in [
        ("zones: null", Some("us-east-1"), "use1-az1 use1-az2 use1-az3"),
        (
            "zones: [ap-southeast-2b, ap-southeast-2c], zoneIds: {ap-southeast-2c: apse2-az1}",
            Some("ap-southeast-2"),
            "apse2-az2 apse2-az1",
        ),
        ("zones: [left, right]", None, "use1-az1 use1-az2"),
    ] {
        let flavor = flavors(&format!("flavors: [{{from: m5.large, soldAsSpot: false}}], {zones}"))
            .remove(0);
        let found =
            Vec::from_iter(flavor.offerings.iter().map(|it| it.labels[AWS_ZONE_ID].as_str()));
        assert_eq!(
            (flavor.labels.get(REGION).map(String::as_str), found.join(" ").as_str()),
            (region, ids)
        );
    }
}

#[test]
fn pod_addresses_follow_the_network_interfaces_only_when_asked() {
    let found =
        flavors("flavors: [c5.large, {from: 'm5.{large,xlarge}', podAddresses: interfaces}]");
    assert_eq!(Vec::from_iter(found.iter().map(|it| it.pod_addresses)), [None, Some(27), Some(56)]);
}

#[test]
fn a_provider_that_learns_starts_from_its_own_estimate() {
    for (overhead, told) in [("0.075", "6903Mi"), ("0", "7518Mi")] {
        let cloud =
            format!("flavors: [m5.large], advertise: learned, vmMemoryOverheadPercent: {overhead}");
        assert_eq!(flavors(&cloud)[0].advertised.allocatable["memory"].to_string(), told);
    }
}
