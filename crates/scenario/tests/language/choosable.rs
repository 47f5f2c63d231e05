use churnlab_catalog::Flavor;
use churnlab_plan::{Action, Plan};

use crate::expansion::assert_round_trip;
use crate::{load_body, loaded, plan};

const GPU_NAME: &str = "karpenter.k8s.aws/instance-gpu-name";

fn rule(key: &str, operator: &str, values: &str) -> String {
    format!("{{key: {key}, operator: {operator}, values: [{values}]}}")
}

fn types(names: &str) -> String {
    rule("node.kubernetes.io/instance-type", "In", names)
}

fn pool(name: &str, rules: &str) -> String {
    format!(
        "{{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {{name: {name}}}, spec: {}}}",
        spec(rules)
    )
}

fn spec(rules: &str) -> String {
    format!("{{template: {{spec: {{requirements: [{rules}]}}}}}}")
}

fn names(flavors: &[Flavor]) -> String {
    Vec::from_iter(flavors.iter().map(|it| it.name.as_str())).join(" ")
}

fn says(plan: &Plan, text: &str) -> bool {
    plan.notices.iter().any(|notice| notice.contains(text))
}

#[test]
fn only_what_some_pool_allows_is_offered() {
    let aws = |name| format!("karpenter.k8s.aws/instance-{name}");
    let main = [
        rule(&aws("family"), "In", "m4, m5, g5"),
        rule(&aws("generation"), "Gt", "'4'"),
        rule(&aws("cpu"), "Lte", "'4'"),
        rule(GPU_NAME, "DoesNotExist", ""),
        rule("topology.k8s.aws/zone-id", "In", "use1-az2"),
        rule("example.com/team", "In", "own"),
    ];
    let none = [types("c5.large"), rule(GPU_NAME, "Exists", "")];
    let plan = plan(&format!(
        "cloud: {{catalog: ec2}}\nsetup: [{}, {}]",
        pool("main", &main.join(",")),
        pool("none", &none.join(","))
    ));
    assert_eq!(names(&plan.cloud.flavors), "m5.large m5.xlarge");
    assert!(plan.cloud.label_keys().contains(GPU_NAME));
    assert!(
        says(&plan, "offered 2 of") && says(&plan, "NodePool/none allow no flavor"),
        "{:?}",
        plan.notices
    );
}

#[test]
fn whatever_a_step_a_variant_or_a_name_brings_in_stays() {
    let scenario = loaded(load_body(&format!(
        "cloud: {{catalog: ec2, faults: [{{type: launch-error, flavor: 'm5*'}}]}}
setup: [{main}]
nodes: [{{name: fixed, flavor: t3.large}}]
layout: [{{pool: main, flavor: c4.large}}]
steps:
  - cloud: {{boot: 1m}}
  - repeat: {{times: 1, steps: [apply: {later}]}}
  - patch: {{NodePool/ma*: {{spec: {patched}}}}}
  - fault: {{type: interrupt, flavor: 'x1.*'}}
  - apply: {{apiVersion: karpenter.sh/v1, kind: NodeClaim, metadata: {{name: own}}, spec: {{requirements: [{claimed}]}}}}
expect: {{flavor.z1d.large.launched: 0}}
variants: [{{name: a}}, {{name: b, patch: {{NodePool/main: {{spec: {other}}}}}}}]",
        main = pool("main", &types("m5.large")),
        later = pool("later", &types("g5.xlarge")),
        patched = spec(&types("r5.large")),
        claimed = types("i3.large"),
        other = spec(&types("m5a.large")),
    )));
    for (plan, own) in scenario.plans.iter().zip(["m5.large", "m5a.large"]) {
        let kept = format!("c4.large g5.xlarge i3.large {own} r5.large x1.16xlarge z1d.large");
        let Action::Cloud(later) = &plan.steps[0].action else {
            panic!("a cloud step was expected")
        };
        assert_eq!([names(&plan.cloud.flavors), names(&later.flavors)], [kept.as_str(); 2]);
        assert_eq!(plan.cloud.faults[0].scope.flavors, [own]);
        assert_eq!(plan.nodes[0].flavor.name, "t3.large");
    }
    assert_round_trip(&scenario);
}

#[test]
fn nothing_goes_from_a_short_list_or_once_a_pool_may_choose_anything() {
    let setup = format!("setup: [{}]", pool("main", &types("m5.large")));
    let freed = "steps: [patch: {NodePool/main: {spec: {template: {spec: {requirements: null}}}}}]";
    for (cloud, rest) in [("aws", ""), ("ec2", freed)] {
        let offered =
            |rest: &str| plan(&format!("cloud: {{catalog: {cloud}}}\n{rest}")).cloud.flavors.len();
        assert_eq!(offered(&format!("{setup}\n{rest}")), offered(""));
    }
}

#[test]
fn a_requirement_on_hardware_that_no_flavor_describes_is_named() {
    let noticed = |operator| {
        let plan = plan(&format!(
            "cloud: {{catalog: aws}}\nsetup: [{}]",
            pool("main", &rule("karpenter.k8s.aws/instance-local-nvme", operator, "75"))
        ));
        says(&plan, "rules no flavor out")
    };
    assert_eq!(["In", "NotIn"].map(noticed), [true, false]);
}
