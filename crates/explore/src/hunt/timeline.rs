//! What befalls a cluster: changes of load and of its pools, faults, and at the end a calm in which it must come to rest.

use std::collections::BTreeSet;

use churnlab_scenario::karpenter::DO_NOT_DISRUPT;
use churnlab_scenario::kinds::{Kind, Size};
use churnlab_scenario::{Plan, Provider, pods_at_once};
use serde_json::{Value, json};

use super::cluster::without_nulls;
use super::dice::Dice;

/// Longer than the patience of the promises, by what the last change may take.
const CALM: &str = "9m";

/// What the steps can act on.
pub(super) struct Cast {
    provider: Provider,
    pools: Vec<String>,
    /// Each with its replicas in `setup`.
    services: Vec<(String, u32)>,
    zones: Vec<String>,
}

type Happening = fn(&mut Dice, &Cast) -> Option<Vec<Value>>;

const CHANGES: [Happening; 7] =
    [rescale, rescale, rescale, roll_out, change_pool, delete_claim, protect_nodes];
const FAULTS: [Happening; 7] =
    [strike_instances, fail_launches, slow_cloud, restart, stale_view, fail_writes, trouble_aws];

impl Cast {
    pub(super) fn of(plan: &Plan) -> Self {
        let is_service = |kind: &Kind| kind.workload.is_some_and(|it| it.size == Size::Replicas);
        let services = plan.setup.iter().filter(|it| Kind::find(it.kind()).is_some_and(is_service));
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
        !matches!(self.provider, Provider::UpstreamKwok { .. })
    }
}

/// Each case has only some sorts of fault, or none, so that no sort hides what another would show.
pub(super) fn generate(dice: &mut Dice, cast: &Cast) -> Vec<Value> {
    let faults = Vec::from_iter((0..dice.pick(&[0, 1, 1, 2, 3])).map(|_| dice.pick(&FAULTS)));
    let mut steps = Vec::new();
    for _ in 0..dice.between(4, 7) {
        let happening = dice.maybe(45, &faults).unwrap_or_else(|| dice.pick(&CHANGES));
        steps.extend(happening(dice, cast).into_iter().flatten());
        let pause = if dice.chance(30) { dice.time(1, 15) } else { dice.time(30, 150) };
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

fn rescale(dice: &mut Dice, cast: &Cast) -> Option<Vec<Value>> {
    let (service, usual) = dice.maybe(100, &cast.services)?;
    let replicas = if dice.chance(45) {
        dice.between(1, usual.max(1))
    } else {
        usual + dice.between(1, usual.max(8))
    };
    Some(vec![json!({"scale": {service: replicas}})])
}

/// A new pod that no node has room for, so that a fault has a launch and writes to strike.
fn newcomer(dice: &mut Dice, cast: &Cast) -> Value {
    let labels = json!({"app": format!("burst-{}", dice.between(1000, 9999))});
    let apart = json!([{"topologyKey": "kubernetes.io/hostname", "labelSelector": {"matchLabels": labels}}]);
    let spec = json!({
        "containers": [{"name": "main", "image": "pause", "resources": {"requests": {"cpu": "1500m"}}}],
        "affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": apart}},
        "tolerations": [{"operator": "Exists", "effect": "NoSchedule", "key": "example.com/team"}],
    });
    json!({"apply": {
        "apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": labels["app"]},
        "spec": {"replicas": cast.pools.len().clamp(2, 3), "selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": spec}},
    }})
}

fn roll_out(dice: &mut Dice, cast: &Cast) -> Option<Vec<Value>> {
    let (service, _) = dice.maybe(100, &cast.services)?;
    let annotations = json!({"example.com/revision": dice.between(1, 999).to_string()});
    Some(vec![
        json!({"patch": {service: {"spec": {"template": {"metadata": {"annotations": annotations}}}}}}),
    ])
}

/// Its nodes drift.
fn change_pool(dice: &mut Dice, cast: &Cast) -> Option<Vec<Value>> {
    let (pool, labels) = (
        dice.maybe(100, &cast.pools)?,
        json!({"example.com/revision": format!("r{}", dice.between(1, 999))}),
    );
    Some(vec![
        json!({"patch": {format!("NodePool/{pool}"): {"spec": {"template": {"metadata": {"labels": labels}}}}}}),
    ])
}

fn delete_claim(dice: &mut Dice, _: &Cast) -> Option<Vec<Value>> {
    Some(vec![json!({"delete": {"of": "NodeClaim", "count": dice.between(1, 2)}})])
}

fn protect_nodes(_: &mut Dice, _: &Cast) -> Option<Vec<Value>> {
    Some(vec![
        json!({"patch": {"of": "Node", "with": {"metadata": {"annotations": {DO_NOT_DISRUPT: "true"}}}}}),
    ])
}

fn strike_instances(dice: &mut Dice, cast: &Cast) -> Option<Vec<Value>> {
    let (count, period) = (dice.between(1, 2), dice.time(20, 120));
    let blows = [
        json!({"type": "interrupt", "count": count}),
        json!({"type": "vanish", "count": count}),
        json!({"type": "drift", "count": count + 2}),
        json!({"type": "not-ready", "count": count, "for": period, "status": dice.maybe(50, &["Unknown"])}),
    ];
    cast.has_cloud_faults().then(|| vec![fault(dice.pick(&blows))])
}

fn fail_launches(dice: &mut Dice, cast: &Cast) -> Option<Vec<Value>> {
    let hide = (cast.provider != Provider::Aws).then_some("1m");
    let failures = [
        json!({"type": "launch-error", "count": dice.between(1, 4)}),
        json!({"type": "insufficient-capacity", "count": dice.between(1, 6), "hide": hide}),
        json!({"type": "insufficient-capacity", "zone": cast.zones.first(), "count": 3, "hide": hide}),
    ];
    cast.has_cloud_faults().then(|| vec![fault(dice.pick(&failures)), newcomer(dice, cast)])
}

fn slow_cloud(dice: &mut Dice, cast: &Cast) -> Option<Vec<Value>> {
    let (delay, count) = (dice.time(10, 120), dice.between(1, 3));
    let steps = match dice.chance(50) {
        true => vec![
            fault(json!({"type": "slow-launch", "delay": delay, "count": count})),
            newcomer(dice, cast),
        ],
        false => [
            vec![fault(json!({"type": "slow-delete", "delay": delay, "count": count}))],
            delete_claim(dice, cast)?,
        ]
        .concat(),
    };
    cast.has_cloud_faults().then_some(steps)
}

/// Soon after a change, while Karpenter is busy with it.
fn restart(dice: &mut Dice, cast: &Cast) -> Option<Vec<Value>> {
    let change = dice.pick(&CHANGES)(dice, cast)?;
    Some(
        [
            change,
            vec![json!({"wait": dice.time(1, 45)}), json!({"restart": {"down": dice.time(0, 30)}})],
        ]
        .concat(),
    )
}

fn stale_view(dice: &mut Dice, cast: &Cast) -> Option<Vec<Value>> {
    let (kind, change) = match dice.between(0, 2) {
        0 => ("NodeClaim", newcomer(dice, cast)),
        1 => ("Node", newcomer(dice, cast)),
        _ => ("Pod", dice.pick(&[roll_out as Happening, rescale])(dice, cast)?.pop()?),
    };
    Some(vec![
        fault(json!({"type": "stale-view", "kind": kind, "for": dice.time(20, 100)})),
        change,
    ])
}

fn fail_writes(dice: &mut Dice, cast: &Cast) -> Option<Vec<Value>> {
    let failure = json!({
        "type": "write-error",
        "kind": dice.maybe(70, &["NodeClaim", "Node"]),
        "applied": dice.maybe(50, &[true]),
        "probability": dice.pick(&[0.3, 1.0]),
        "count": dice.between(1, 8),
    });
    Some(
        [
            vec![fault(failure)],
            dice.pick(&[change_pool as Happening, delete_claim])(dice, cast)?,
            vec![newcomer(dice, cast)],
        ]
        .concat(),
    )
}

fn trouble_aws(dice: &mut Dice, cast: &Cast) -> Option<Vec<Value>> {
    let troubles = [
        json!({"type": "throttle", "for": dice.time(30, 90), "probability": 0.7}),
        json!({"type": "slow-call", "call": "CreateFleet", "delay": dice.time(5, 60), "count": 2}),
        json!({"type": "visible-late", "delay": dice.time(5, 90), "count": 2}),
    ];
    match cast.provider == Provider::Aws {
        true => Some(vec![fault(dice.pick(&troubles)), newcomer(dice, cast)]),
        false => fail_writes(dice, cast),
    }
}
