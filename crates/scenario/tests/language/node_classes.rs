use churnlab_k8s::amount;
use churnlab_plan::Plan;

use crate::expansion::assert_round_trip;
use crate::{load_body, loaded, plan};

const DISK: &str = "ephemeral-storage";

/// A pool for each spec, named after its position.
fn body(cloud: &str, specs: &[&str]) -> String {
    let pair = |(index, spec)| {
        format!(
            "
  - {{apiVersion: karpenter.k8s.aws/v1, kind: EC2NodeClass, metadata: {{name: c{index}}}, spec: {{{spec}}}}}
  - {{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {{name: p{index}}},
     spec: {{template: {{spec: {{nodeClassRef: {{kind: EC2NodeClass, name: '${{PREFIX}}{index}'}}}}}}}}}}"
        )
    };
    format!(
        "cloud: {{{cloud}}}\nvars: {{PREFIX: c}}\nsetup:{}",
        String::from_iter(specs.iter().enumerate().map(pair))
    )
}

/// What the Node has, and what Karpenter is told.
fn allocatable(plan: &Plan, pool: usize, flavor: &str, resource: &str) -> [String; 2] {
    let offered = plan.cloud.pool_flavors.get(&format!("p{pool}")).unwrap_or(&plan.cloud.flavors);
    let flavor = offered.iter().find(|it| it.name == flavor).unwrap();
    [&flavor.actual, &flavor.advertised].map(|it| amount(&it.allocatable, resource).to_string())
}

#[test]
fn the_arithmetic_is_the_aws_providers() {
    let two_disks = "blockDeviceMappings: [{deviceName: /dev/xvda, ebs: {volumeSize: 50Gi}}, {deviceName: /dev/xvdb, ebs: {volumeSize: 100Gi}}, {deviceName: /dev/xvdc, ebs: {volumeSize: 30Gi}}]";
    let reserves = "kubelet: {kubeReserved: {memory: 1Gi, cpu: 200m, pid: 1000}, systemReserved: {memory: 53Mi, cpu: 100m, ephemeral-storage: 2Gi}, evictionHard: {memory.available: 500Mi, nodefs.available: 25%}}";
    let (dense, by_cores) = ("kubelet: {maxPods: 110}", "kubelet: {podsPerCore: 10}");
    let efa = "networkInterfaces: [{networkCardIndex: 0, deviceIndex: 0, interfaceType: interface}, {networkCardIndex: 0, deviceIndex: 1, interfaceType: efa-only}]";
    let by_type = "kubelet: {maxPods: 'min(20, max_pods)', kubeReserved: {memory: '11 * max_pods + 255'}, systemReserved: {cpu: 'vcpus * 52'}}";
    #[rustfmt::skip]
    let cases = [
        ("al2023", dense, "t3.medium", "memory", "3246Mi"),
        ("al2023", dense, "m5.large", "memory", "6903Mi"),
        ("al2023", dense, "m5.4xlarge", "memory", "57691Mi"),
        ("al2023", dense, "m5.4xlarge", "pods", "110"),
        ("al2023", dense, "m7g.large", "memory", "6844Mi"),
        ("al2", dense, "m5.large", "memory", "6903Mi"),
        ("custom", dense, "m5.large", "memory", "6903Mi"),
        ("bottlerocket", dense, "m5.large", "memory", "6012Mi"),
        ("bottlerocket", "", "m5.large", "memory", "6903Mi"),
        ("windows2022", "", "m5.large", "memory", "6012Mi"),
        ("al2023", by_cores, "m5.large", "pods", "20"),
        ("al2023", by_cores, "m5.large", "memory", "6903Mi"),
        ("al2023", "kubelet: {podsPerCore: 100}", "m5.large", "pods", "29"),
        ("bottlerocket", by_cores, "m5.large", "pods", "29"),
        ("windows2019", by_cores, "m5.large", "memory", "7002Mi"),
        ("al2023", reserves, "m5.large", "memory", "6000Mi"),
        ("al2023", reserves, "m5.large", "cpu", "1700m"),
        ("al2023", reserves, "m5.large", DISK, "12Gi"),
        ("al2023", "kubelet: {evictionHard: {memory.available: 100%}}", "m5.large", "memory", "7003Mi"),
        ("al2023", "kubelet: {evictionSoft: {memory.available: 1Gi}}", "m5.large", "memory", "6903Mi"),
        ("al2023", two_disks, "m5.large", DISK, "44Gi"),
        ("bottlerocket", two_disks, "m5.large", DISK, "89Gi"),
        ("custom", two_disks, "m5.large", DISK, "26Gi"),
        ("windows2025", two_disks, "m5.large", DISK, "44Gi"),
        ("bottlerocket", "blockDeviceMappings: [{deviceName: /dev/xvda, ebs: {volumeSize: 50Gi}}]", "m5.large", DISK, "17Gi"),
        ("al2023", "blockDeviceMappings: [{deviceName: /dev/xvdz, rootVolume: true, ebs: {volumeSize: 100Gi}}]", "m5.large", DISK, "89Gi"),
        ("al2023", "instanceStorePolicy: RAID0", "m5.large", DISK, "17Gi"),
        // From here on, only `ec2` knows enough.
        ("al2023", "instanceStorePolicy: RAID0", "m5d.large", DISK, "66426258176"),
        ("al2023", "instanceStorePolicy: RAID0", "c3.large", DISK, "27726258176"),
        ("al2023", "", "m5d.large", DISK, "17Gi"),
        ("windows2022", "", "m5d.large", "vpc.amazonaws.com/PrivateIPv4Address", "9"),
        ("al2023", efa, "c5n.18xlarge", "pods", "688"),
        ("al2023", by_type, "m5.large", "pods", "20"),
        ("al2023", by_type, "m5.large", "memory", "6997Mi"),
        ("al2023", by_type, "m5.large", "cpu", "1820m"),
        ("al2023", by_type, "t3.medium", "pods", "17"),
        ("al2023", "kubelet: {maxPods: 'max(2.5, vcpus) * 3.0'}", "m5.large", "pods", "7"),
    ];
    let common = "t3.medium, m5.large, m5.4xlarge, m7g.large";
    for (cloud, count) in [
        (format!("catalog: aws, flavors: [{common}]"), cases.len() - 10),
        (
            format!("catalog: ec2, flavors: [{common}, m5d.large, c3.large, c5n.18xlarge]"),
            cases.len(),
        ),
    ] {
        let specs = Vec::from_iter(cases[..count].iter().map(|(family, spec, ..)| match *family {
            "custom" => {
                format!("amiFamily: Custom, amiSelectorTerms: [{{alias: al2023@latest}}], {spec}")
            }
            alias => format!("amiSelectorTerms: [{{alias: '{alias}@${{ALIAS_VERSION}}'}}], {spec}"),
        }));
        let scenario =
            loaded(load_body(&body(&cloud, &Vec::from_iter(specs.iter().map(String::as_str)))));
        for (pool, case @ (_, _, flavor, resource, right)) in cases[..count].iter().enumerate() {
            let right = right.parse::<churnlab_k8s::Quantity>().unwrap().to_string();
            assert_eq!(
                allocatable(&scenario.plans[0], pool, flavor, resource),
                [right.as_str(); 2],
                "{case:?}"
            );
        }
        assert_round_trip(&scenario);
    }
}

#[test]
fn a_class_keeps_a_gap_that_the_scenario_opens() {
    for (cloud, figures) in [
        ("flavors: [m5.large], vmMemoryOverheadPercent: 0", ["6012Mi", "6627Mi"]),
        (
            "flavors: [{from: m5.large, advertised: {allocatable: {memory: 7Gi}}}]",
            ["6012Mi", "7Gi"],
        ),
        ("flavors: [{from: m5.large, estimated: false}]", ["6903Mi", "6903Mi"]),
    ] {
        let plan = plan(&body(
            &format!("catalog: aws, {cloud}"),
            &["amiFamily: Bottlerocket, kubelet: {maxPods: 110}"],
        ));
        assert_eq!(allocatable(&plan, 0, "m5.large", "memory"), figures, "{cloud}");
    }
}

#[test]
fn a_class_offers_only_the_types_that_its_image_runs_on() {
    let specs = [
        "amiFamily: AL2023, connectionTracking: {}",
        "amiFamily: Windows2022, kubelet: {maxPods: 50}",
    ];
    let plan = plan(&body("catalog: ec2, flavors: [m4.large, m7g.large, m5.large]", &specs));
    let offered = |pool: &str| {
        Vec::from_iter(
            plan.cloud.pool_flavors[pool]
                .iter()
                .map(|it| format!("{} {}", it.name, it.labels["kubernetes.io/os"])),
        )
    };
    assert_eq!(offered("p0"), ["m7g.large linux", "m5.large linux"]);
    assert_eq!(offered("p1"), ["m4.large windows", "m5.large windows"]);
    assert!(
        plan.notices.iter().any(|it| it.starts_with("EC2NodeClass/c1 allows more pods")),
        "{:?}",
        plan.notices
    );
    for (spec, cause) in [
        ("amiFamily: Windows2022", "can launch no flavor"),
        ("amiFamily: Botlerocket", "`Bottlerocket`"),
    ] {
        let error = load_body(&body("catalog: aws, flavors: [m7g.large]", &[spec])).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn an_expression_may_use_only_the_providers_variables() {
    for wrong in ["cores * 2", "many", "min(1,"] {
        let spec = format!("kubelet: {{maxPods: '{wrong}'}}");
        let error = load_body(&body("catalog: aws", &[&spec])).err().unwrap().to_string();
        assert!(error.contains("or an expression in vcpus"), "{error}");
    }
    let error = load_body(&body("catalog: aws", &["kubelet: {maxPods: vcpus}"])).err().unwrap();
    assert!(error.to_string().contains("too little is known"), "{error}");
}

#[test]
fn user_data_that_may_change_a_node_and_is_not_read_is_said_to_be_untested() {
    for (section, is_untested) in [("kubelet-device-plugins.nvidia", true), ("ntp", false)] {
        let spec = format!("userData: \"[settings.{section}]\\nsome = 2\"");
        let notices = plan(&body("catalog: aws", &[&spec])).notices;
        assert_eq!(notices.iter().any(|it| it.contains("its effect is not tested")), is_untested);
    }
}

#[test]
fn a_pool_of_auto_mode_is_held_to_its_requirements() {
    let rule = "{key: eks.amazonaws.com/instance-family, operator: In, values: [g5]}";
    let plan = plan(&format!(
        "cloud: {{catalog: ec2}}
setup: [{{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {{name: gpu}}, spec: {{template: {{spec: {{requirements: [{rule}]}}}}}}}}]"
    ));
    let names = Vec::from_iter(plan.cloud.flavors.iter().map(|it| &it.name));
    assert!(!names.is_empty() && names.iter().all(|name| name.starts_with("g5.")), "{names:?}");
}
