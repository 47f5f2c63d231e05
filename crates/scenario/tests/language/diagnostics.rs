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
    "cloud: {catalog: ovh, provider: upstream-kwok, faults: [catalog-error]}",
    "cloud: {catalog: ovh, pools: {workers: []}}",
    "nodes: [{name: a, flavor: c3-4, labels: {tier: front end}}]",
    "variants: [{name: nodeclaims.csv}]",
    "setup: [{apiVersion: karpenter.sh/v1beta1, kind: NodePool}]",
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
fn conditions_that_cannot_hold_together_are_found() {
    let contradiction = |body: &str| {
        crate::loaded(load_body(body)).plans.iter().find_map(|plan| plan.contradiction())
    };
    let symptom = "symptom: {nodes.wasted: '>= 3'}";
    let variants = "variants: [{name: a}, {name: b, expect: {symptom: present}}]";
    for (body, clash) in [
        (
            format!("{symptom}\nexpect: {{symptom: [present, absent]}}"),
            "`symptom present` and `symptom absent`",
        ),
        (format!("{symptom}\nexpect: {{symptom: absent}}\n{variants}"), "and the variant's"),
        (format!("{symptom}\nexpect: {{nodes.wasted: 0}}\n{variants}"), "(so `nodes.wasted >= 3`"),
        (
            format!("{symptom}\nexpect: {{symptom: absent, nodes.wasted: 3}}"),
            "(so `nodes.wasted < 3`",
        ),
        (
            "symptom: {memory.gap: ['> 1Gi', '<= 1024Mi']}".into(),
            "`memory.gap > 1Gi` and `memory.gap <= 1Gi`",
        ),
        ("expect: {nodes.live: ['!= 2', '>= 2', '<= 2']}".into(), "and `nodes.live != 2`"),
        ("steps: [never: {log: [a, {matches: a, count: 0}], for: 1m}]".into(), "`log(/a/) == 0`"),
        (
            "variants: [{name: a}, {name: b, expect: {nodes.live: [< variants.a, variants.a]}}]"
                .into(),
            "< variants.a",
        ),
    ] {
        let error = contradiction(&body).expect(&body);
        assert!(error.contains(clash), "{error}");
    }
    for body in [
        "expect: {nodes.live: ['>= 2', '<= 2', '!= 3', 2], phase.a.nodes.live: 1}\nsteps: [phase: a]".to_owned(),
        "steps: [expect: {nodes.live: 0}, expect: {nodes.live: 1}]".to_owned(),
        "symptom: {nodes.live: 1, pods.running: 0}\nexpect: {symptom: absent, nodes.live: 1}".to_owned(),
        format!("{symptom}\nexpect: {{symptom: absent}}\nvariants: [{{name: a, expect: null}}]\ncells: {{a: {{expect: {{symptom: present}}}}}}"),
    ] {
        assert_eq!(contradiction(&body), None);
    }
}
