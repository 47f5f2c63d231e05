use crate::load_body;

const MISTAKES: &[&str] = &[
    "cloud: {catalog: ovh, bot: 2m}",
    "cloud: {catalog: ovj}",
    "cloud: {catalog: ovh, flavors: [c3-5]}",
    "cloud: {catalog: ovh, boot: 30}",
    "cloud: {}",
    "cloud: {flavors: [{name: a, price: 1, capacity: {cpu: 2, memory: 2GB}}]}",
    "cloud: {flavors: [{name: a, price: 1, capacity: {cpu: 2, memory: 512m}}]}",
    "cloud: {flavors: [{name: a, price: 1, capacity: {cpu: 2, memory: 1Gi}, allocatable: {cpu: 3}}]}",
    "cloud: {catalog: ovh, provider: upstream-kwok, advertise: raw-capacity}",
    "cloud: {catalog: ovh, provider: upstream-kwok, faults: [never-joins]}",
    "cloud: {catalog: ovh, patches: [pr-3206]}",
    "cloud: {catalog: ovh, faults: [drift]}",
    "karpenter: {version: ../karpenter}",
    "karpenter: {settings: {log-output-paths: out.log}}",
    "vars: {WAIT: 1m}\nsteps: [wait: '${WAIT}']\nvariants:\n  - name: a\n  - name: b\n    vars: {WAIT: soon}",
    "vars: {WAIT: 1m}\nsteps: [wait: '${WIAT}']",
    "vars: {WAIT: 1m}\nsteps: [{wait: ${WAIT}}]",
    "vars: {WAIT: 1m}\nvariants: [{name: a, vars: {WIAT: 2m}}]",
    "variants: [{name: ../up}]",
    "variants: [{name: a}, {name: A}]",
    "seed: 1\nseed: 2",
    "setup: [ap.yaml]",
    "setup: [{apiVersion: apps/v1, kind: Deploymnt}]",
    "setup: [{apiVersion: karpenter.io/v1, kind: NodePool}]",
    "setup: [app.yaml]\nomit: [Deployment/wbe]",
    "setup: [app.yaml]\nsteps: [scale: {Deployment/wbe: 1}]",
    "setup: [app.yaml]\nsteps: [fault: {type: drift, pool: worker}]",
    "steps: [fault: {type: vanish, delay: 1m}]",
    "steps: [fault: {type: vanish, capacityType: spot}]",
    "steps: [patch: {CustomResourceDefinition/nodepools.karpenter.sh: {spec: {conversion: {}}}}]",
    "steps:\n  - wait: 1m\n    settle: 1m",
    "steps: [until: {nodes.live: 1, timout: 1m}]",
    "steps: [expect: {nodes.live: variants.default}]",
    "expect: {nodes.lunched: 1}",
    "expect:\n  nodes.launched: >= 8",
    "expect: {flavor.b3-16.launched: 1}",
    "expect: {phase.late.nodes.launched: 1}",
    "expect: {nodes.live: < variants.defualt}",
    "expect: {symptom: present}",
    "expect: {log: '('}",
    "steps: [wait: 31d]",
    "steps: [repeat: {times: 10001, steps: []}]",
    "steps: [repeat: {times: 10000, steps: [repeat: {times: 100, steps: [wait: 0s]}]}]",
];

#[test]
fn each_mistake_is_named_where_it_was_made() {
    let explain = |body: &&str| load_body(body).map(drop).expect_err(body).to_string();
    insta::assert_snapshot!(Vec::from_iter(MISTAKES.iter().map(explain)).join("\n\n"));
}

#[test]
fn input_past_a_limit_is_refused() {
    let level = |n: u8| format!("a{n}: &a{n} [{}]\n", vec![format!("*a{}", n - 1); 10].join(", "));
    let axis = |n: u8| format!("  x{n}: [{{name: a}}, {{name: b}}]\n");
    for (body, cause) in [
        (format!("a0: &a0 x\n{}", String::from_iter((1..10).map(level))), "aliases expand past"),
        (format!("a: {}{}", "[".repeat(70), "]".repeat(70)), "nested past"),
        (format!("matrix:\n{}", String::from_iter((0..9).map(axis))), "512 variants"),
    ] {
        let error = load_body(&body).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
