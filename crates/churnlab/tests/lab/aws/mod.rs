//! The AWS provider's own controller, against the fake AWS.

mod account;
mod agreement;
mod isolation;

use std::sync::Once;

use churnlab_scenario::USUAL_AWS_PROVIDER;
use churnlab_toolchain::{Codebase, KarpenterSource, Toolchain};
use serde_json::json;

use crate::support::{Lab, Outcome, cache, list, scenario};

/// With the controller built, so that no test's patience is spent on that.
pub(crate) fn lab() -> Lab {
    static BUILT: Once = Once::new();
    BUILT.call_once(|| {
        let toolchain = Toolchain::open_at(cache(), |progress| eprintln!("{progress}")).unwrap();
        let release = KarpenterSource::release(Codebase::Aws, USUAL_AWS_PROVIDER).unwrap();
        toolchain.karpenter(Codebase::Aws, &release).unwrap();
    });
    Lab::new()
}

/// Every variant meets the file's own expectations, of which it has some.
#[track_caller]
fn passes(lab: &Lab, name: &str, variants: usize) -> Outcome {
    let outcome = lab.run(&[&scenario(&format!("aws/{name}.yaml"))]).exits(0);
    let summary = outcome.summaries().remove(0);
    assert_eq!(list(&summary["variants"]).len(), variants);
    assert!(list(&summary["variants"]).iter().all(|it| !list(&it["runs"][0]["checks"]).is_empty()));
    outcome
}

/// A scenario of the usual class, pool and workload, with more keys.
fn with_parts(lab: &Lab, more: &str) -> String {
    for part in ["pool.yaml", "web.yaml"] {
        lab.write(part, std::fs::read(scenario(&format!("aws/parts/{part}"))).unwrap());
    }
    let text = format!(
        "apiVersion: churnlab/v1\nkind: Scenario\nname: test\nkarpenter: {{version: {USUAL_AWS_PROVIDER}}}
cloud: {{provider: aws, flavors: [m6a.large], boot: 1s}}
vars: {{CLUSTER_NAME: shop, ALIAS_VERSION: latest}}\nsetup: [pool.yaml, web.yaml]\n{more}"
    );
    lab.write("test.yaml", text).to_str().unwrap().to_owned()
}

#[test]
#[ignore = "slow; the nightly run has it"]
fn nightly_the_provider_decides_on_fall_back_interruption_and_drift() {
    let outcome = passes(&lab(), "decisions", 6);
    for variant in ["calm", "no-spot", "interrupted", "new-image"] {
        assert_eq!(outcome.run_of(variant)["findings"], json!([]), "{variant}");
    }
}

#[test]
fn a_node_comes_of_its_user_data() {
    passes(&lab(), "images", 3);
}

#[test]
fn faults_travel_over_the_wire() {
    passes(&lab(), "wire", 5);
}

#[test]
#[ignore = "builds the newest AWS provider; the nightly run has it"]
fn nightly_the_newest_provider_hears_of_health_and_reservations() {
    let outcome = passes(&lab(), "health", 3);
    assert!(outcome.run_of("class")["notices"].to_string().contains("runs here with core v1.15.2"));
}

#[test]
fn an_operation_that_the_fake_lacks_makes_the_run_invalid() {
    let lab = lab();
    let more = "patch: {EC2NodeClass/default: {spec: {placementGroupSelector: {name: close}}}}";
    lab.run(&[&with_parts(&lab, more)]).exits(3).says("called ec2:DescribePlacementGroups");
}

#[test]
fn a_class_that_cannot_work_is_bad_input_with_its_cause() {
    let lab = lab();
    for (spec, words) in [
        ("{amiSelectorTerms: [alias: al2@latest]}", "AL2 aliases are no longer supported"),
        (
            "{amiFamily: Custom, amiSelectorTerms: [name: own], userData: \"#!/bin/sh\\n/opt/join\"}",
            "no NodeConfig, Bottlerocket settings or call of EKS's bootstrap script",
        ),
    ] {
        let more = format!("patch: {{EC2NodeClass/default: {{spec: {spec}}}}}\nsteps: [wait: 1m]");
        lab.run(&[&with_parts(&lab, &more)]).exits(2).says(words);
    }
}

#[test]
fn an_import_runs_the_providers_own_code() {
    let lab = lab();
    let (parts, values) = (scenario("aws/parts"), ["CLUSTER_NAME=shop", "ALIAS_VERSION=latest"]);
    let import = ["import", "-f", &parts, "--out", "shop"];
    lab.churnlab(&[&import[..], &["--set", values[0], "--set", values[1]]].concat()).exits(0);
    // All of the catalog for half an hour would be slow.
    let text = std::fs::read_to_string(lab.path("shop/scenario.yaml")).unwrap();
    let short = "variants:\n- {name: short, cloud: {flavors: [m6a.*]}, steps: [until: {pods.running: 2}, phase: steady]}";
    lab.write("shop/scenario.yaml", format!("{}{short}", text.split("variants:").next().unwrap()));
    let outcome = lab.run(&["shop/scenario.yaml"]).exits(0);
    assert!(outcome.metric("short", "aws.calls.CreateFleet") >= 1.0);

    lab.churnlab(&["results", "export", "imported", "--to", "bundle"]).exits(0);
    let [issue, manifests] = ["ISSUE.md", "manifests.yaml"]
        .map(|it| std::fs::read_to_string(lab.path("bundle").join(it)).unwrap());
    assert!(manifests.contains("kind: EC2NodeClass") && !issue.contains("kwokctl"), "{issue}");
}

#[test]
#[ignore = "it builds three more releases of the provider; the nightly workflow runs it"]
fn nightly_a_bug_of_the_provider_is_bisected_to_its_fix() {
    let question = "bisect soft-eviction-subtracted --variant reported --from v1.6.2 --to v1.9.0";
    let args = Vec::from_iter(question.split(' ').chain(["--format", "json"]));
    let answer = Lab::new().churnlab(&args).exits(0).summaries().remove(0);
    assert_eq!(
        json!([answer["change"], answer["before"], answer["after"]]),
        json!(["disappears", "v1.8.2", "v1.9.0"])
    );
}

#[test]
fn a_zone_without_a_subnet_is_why_a_spread_pod_waits() {
    passes(&lab(), "subnets", 2);
}
