//! What befalls a cluster: changes of load and of its pools, faults, and at the end a calm in which it must come to rest.

use std::collections::BTreeSet;

use churnlab_k8s::karpenter::DO_NOT_DISRUPT;
use churnlab_k8s::kinds::{Kind, Size, pods_at_once};
use churnlab_plan::{Effect, Feature, Plan, Provider};
use serde_json::{Value, json};

use super::rng::CaseRng;
use crate::parts::without_nulls;

/// Longer than the patience of the promises, by what the last change may take.
const CALM: &str = "9m";

/// What the steps can act on.
pub(super) struct StepTargets {
    provider: Provider,
    pools: Vec<String>,
    /// Each with its first number of replicas.
    services: Vec<(String, u32)>,
    zones: Vec<String>,
}

type Happening = fn(&mut CaseRng, &StepTargets) -> Option<Vec<Value>>;

const CHANGES: [Happening; 7] =
    [rescale, rescale, rescale, roll_out, change_pool, delete_claim, protect_nodes];
const FAULTS: [Happening; 9] = [
    strike_instances,
    fail_launches,
    slow_cloud,
    restart,
    stale_view,
    fail_writes,
    strike_on_write,
    strike_on_write,
    trouble_aws,
];

impl StepTargets {
    pub(super) fn of(plan: &Plan) -> Self {
        let is_service = |kind: &Kind| kind.workload.is_some_and(|it| it.size == Size::Replicas);
        let services = plan.manifests().filter(|it| Kind::find(it.kind()).is_some_and(is_service));
        let offerings = plan.cloud.flavors.iter().flat_map(|it| &it.offerings);
        Self {
            provider: plan.cloud.provider,
            pools: plan
                .setup
                .iter()
                .filter(|it| it.kind() == "NodePool")
                .map(|it| it.name().to_owned())
                .collect(),
            services: services
                .map(|it| (it.reference().to_string(), pods_at_once(&it.object) as u32))
                .collect(),
            zones: BTreeSet::from_iter(offerings.map(|it| it.zone.clone())).into_iter().collect(),
        }
    }

    /// Upstream's kwok provider does not ask the cloud.
    fn has_cloud_faults(&self) -> bool {
        self.provider.supports(Feature::Fault(&Effect::Vanish))
    }
}

/// Each case has only some sorts of fault, or none, so that no sort hides what another would show.
pub(super) fn generate(rng: &mut CaseRng, targets: &StepTargets) -> Vec<Value> {
    let faults = Vec::from_iter((0..rng.pick(&[0, 1, 1, 2, 3])).map(|_| rng.pick(&FAULTS)));
    let mut steps = Vec::new();
    for _ in 0..rng.between(4, 7) {
        let happening = rng.maybe(45, &faults).unwrap_or_else(|| rng.pick(&CHANGES));
        steps.extend(happening(rng, targets).into_iter().flatten());
        let pause = if rng.chance(30) { rng.time(1, 15) } else { rng.time(30, 150) };
        steps.push(json!({"wait": pause}));
    }
    steps.push(json!({"wait": CALM}));
    steps
}

/// No generator can be sure that a fault will find something to strike.
fn fault(mut fault: Value) -> Value {
    fault["optional"] = true.into();
    json!({"fault": without_nulls(fault)})
}

fn rescale(rng: &mut CaseRng, targets: &StepTargets) -> Option<Vec<Value>> {
    let (service, usual) = rng.maybe(100, &targets.services)?;
    let replicas = if rng.chance(45) {
        rng.between(1, usual.max(1))
    } else {
        usual + rng.between(1, usual.max(8))
    };
    Some(vec![json!({"scale": {service: replicas}})])
}

/// A new pod that no node has room for, so that a fault has a launch and writes to strike.
fn newcomer(rng: &mut CaseRng, targets: &StepTargets) -> Value {
    let labels = json!({"app": format!("burst-{}", rng.between(1000, 9999))});
    let apart = json!([{"topologyKey": "kubernetes.io/hostname", "labelSelector": {"matchLabels": labels}}]);
    let spec = json!({
        "containers": [{"name": "main", "image": "pause", "resources": {"requests": {"cpu": "1500m"}}}],
        "affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": apart}},
    });
    json!({"apply": {
        "apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": labels["app"]},
        "spec": {"replicas": targets.pools.len().clamp(2, 3), "selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": spec}},
    }})
}

fn roll_out(rng: &mut CaseRng, targets: &StepTargets) -> Option<Vec<Value>> {
    let (service, _) = rng.maybe(100, &targets.services)?;
    let annotations = json!({"example.com/revision": rng.between(1, 999).to_string()});
    Some(vec![
        json!({"patch": {service: {"spec": {"template": {"metadata": {"annotations": annotations}}}}}}),
    ])
}

/// Its nodes drift.
fn change_pool(rng: &mut CaseRng, targets: &StepTargets) -> Option<Vec<Value>> {
    let (pool, labels) = (
        rng.maybe(100, &targets.pools)?,
        json!({"example.com/revision": format!("r{}", rng.between(1, 999))}),
    );
    Some(vec![
        json!({"patch": {format!("NodePool/{pool}"): {"spec": {"template": {"metadata": {"labels": labels}}}}}}),
    ])
}

fn delete_claim(rng: &mut CaseRng, _: &StepTargets) -> Option<Vec<Value>> {
    Some(vec![json!({"delete": {"of": "NodeClaim", "count": rng.between(1, 2)}})])
}

fn protect_nodes(_: &mut CaseRng, _: &StepTargets) -> Option<Vec<Value>> {
    Some(vec![
        json!({"patch": {"of": "Node", "with": {"metadata": {"annotations": {DO_NOT_DISRUPT: "true"}}}}}),
    ])
}

fn strike_instances(rng: &mut CaseRng, targets: &StepTargets) -> Option<Vec<Value>> {
    let (count, period) = (rng.between(1, 2), rng.time(20, 120));
    let blows = [
        json!({"type": "interrupt", "count": count}),
        json!({"type": "vanish", "count": count}),
        json!({"type": "drift", "count": count + 2}),
        json!({"type": "not-ready", "count": count, "for": period, "status": rng.maybe(50, &["Unknown"])}),
    ];
    targets.has_cloud_faults().then(|| vec![fault(rng.pick(&blows))])
}

fn fail_launches(rng: &mut CaseRng, targets: &StepTargets) -> Option<Vec<Value>> {
    let hide = targets.provider.supports(Feature::Hiding).then_some("1m");
    let failures = [
        json!({"type": "launch-error", "count": rng.between(1, 4)}),
        json!({"type": "insufficient-capacity", "count": rng.between(1, 6), "hide": hide}),
        json!({"type": "insufficient-capacity", "zone": targets.zones.first(), "count": 3, "hide": hide}),
    ];
    targets.has_cloud_faults().then(|| vec![fault(rng.pick(&failures)), newcomer(rng, targets)])
}

fn slow_cloud(rng: &mut CaseRng, targets: &StepTargets) -> Option<Vec<Value>> {
    let (delay, count) = (rng.time(10, 120), rng.between(1, 3));
    let steps = match rng.chance(50) {
        true => vec![
            fault(json!({"type": "slow-launch", "delay": delay, "count": count})),
            newcomer(rng, targets),
        ],
        false => [
            vec![fault(json!({"type": "slow-delete", "delay": delay, "count": count}))],
            delete_claim(rng, targets)?,
        ]
        .concat(),
    };
    targets.has_cloud_faults().then_some(steps)
}

/// Soon after a change, while Karpenter is busy with it.
fn restart(rng: &mut CaseRng, targets: &StepTargets) -> Option<Vec<Value>> {
    let change = rng.pick(&CHANGES)(rng, targets)?;
    Some(
        [
            change,
            vec![json!({"wait": rng.time(1, 45)}), json!({"restart": {"down": rng.time(0, 30)}})],
        ]
        .concat(),
    )
}

fn stale_view(rng: &mut CaseRng, targets: &StepTargets) -> Option<Vec<Value>> {
    let (kind, change) = match rng.between(0, 2) {
        0 => ("NodeClaim", newcomer(rng, targets)),
        1 => ("Node", newcomer(rng, targets)),
        _ => ("Pod", rng.pick(&[roll_out as Happening, rescale])(rng, targets)?.pop()?),
    };
    Some(vec![fault(json!({"type": "stale-view", "kind": kind, "for": rng.time(20, 100)})), change])
}

fn fail_writes(rng: &mut CaseRng, targets: &StepTargets) -> Option<Vec<Value>> {
    let failure = json!({
        "type": "write-error",
        "kind": rng.maybe(70, &["NodeClaim", "Node"]),
        "applied": rng.maybe(50, &[true]),
        "probability": rng.pick(&[0.3, 1.0]),
        "count": rng.between(1, 8),
    });
    with_writes(rng, targets, failure)
}

/// At Karpenter's nth write of a kind.
fn strike_on_write(rng: &mut CaseRng, targets: &StepTargets) -> Option<Vec<Value>> {
    let mut mishap = match rng.between(0, 2) {
        0 => json!({"type": "crash-on-write"}),
        1 => json!({"type": "delete-on-write"}),
        _ => json!({"type": "slow-write", "delay": rng.time(2, 45)}),
    };
    mishap["kind"] = rng.pick(&["NodeClaim", "NodeClaim", "Node"]).into();
    (mishap["skip"], mishap["count"]) =
        (rng.pick(&[0, 0, 1, 2, 3, 5, 8]).into(), rng.between(1, 2).into());
    with_writes(rng, targets, mishap)
}

/// Arms a fault, and then gives Karpenter cause to write.
fn with_writes(rng: &mut CaseRng, targets: &StepTargets, armed: Value) -> Option<Vec<Value>> {
    let change = rng.maybe(65, &[change_pool as Happening, delete_claim]);
    let change = change.and_then(|change| change(rng, targets)).unwrap_or_default();
    Some([vec![fault(armed)], change, vec![newcomer(rng, targets)]].concat())
}

fn trouble_aws(rng: &mut CaseRng, targets: &StepTargets) -> Option<Vec<Value>> {
    let troubles = [
        json!({"type": "throttle", "for": rng.time(30, 90), "probability": 0.7}),
        json!({"type": "slow-call", "call": "CreateFleet", "delay": rng.time(5, 60), "count": 2}),
        json!({"type": "visible-late", "delay": rng.time(5, 90), "count": 2}),
    ];
    match targets.provider.supports(Feature::AwsCalls) {
        true => Some(vec![fault(rng.pick(&troubles)), newcomer(rng, targets)]),
        false => fail_writes(rng, targets),
    }
}
