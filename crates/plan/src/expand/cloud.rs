//! The cloud, its flavors and its faults in the words of a scenario.

use churnlab_catalog::{Advertise, Flavor};
use churnlab_documents::word::Word;
use churnlab_k8s::Resources;
use serde_json::{Map, Value, json};

use super::{present, record, time};
use crate::{CloudPlan, Fault};

pub(super) fn cloud(cloud: &CloudPlan) -> Map<String, Value> {
    let rule = Advertise::named(&cloud.advertise).unwrap_or(Advertise::Listed);
    // The AWS provider works out its own figures, for each node class.
    let dictated = Some(rule).filter(|_| !cloud.provider.profile().reads_ec2);
    let flavors = |all: &[Flavor]| all.iter().map(|one| flavor(one, dictated)).collect::<Value>();
    let pools = cloud.pool_flavors.iter().filter(|_| dictated.is_some());
    present([
        ("provider", json!(cloud.provider.profile().name)),
        ("patches", json!(cloud.provider.patches())),
        ("currency", json!(cloud.currency)),
        ("wellKnownLabels", json!(cloud.well_known_labels)),
        ("advertise", json!(rule.word())),
        ("pick", json!(cloud.pick.word())),
        ("boot", time(cloud.boot)),
        ("bootJitter", time(cloud.boot_jitter)),
        ("ready", time(cloud.ready)),
        ("quota", json!(cloud.quota)),
        ("idempotent", json!(cloud.idempotent)),
        ("interruptEvery", cloud.interrupt_every.map(time).into()),
        ("nodeFee", json!(Some(cloud.billing.node_fee).filter(|fee| *fee > 0.0))),
        ("commitment", json!(cloud.billing.commitment)),
        ("flavors", flavors(&cloud.flavors)),
        ("pools", pools.map(|(pool, own)| (pool.clone(), flavors(own))).collect()),
        ("faults", cloud.faults.iter().map(fault).collect()),
    ])
}

/// Written so that applying `rule` to it again gives the same advertised figures.
pub(super) fn flavor(flavor: &Flavor, rule: Option<Advertise>) -> Value {
    let Flavor { actual, advertised, .. } = flavor;
    let is_listed = match rule {
        Some(Advertise::Listed) => advertised != actual,
        Some(Advertise::Learned | Advertise::LearnedAllocatable) => true,
        Some(
            Advertise::Actual
            | Advertise::RawCapacity
            | Advertise::OvhProvider01
            | Advertise::OvhProvider02
            | Advertise::AzureProvider,
        )
        | None => false,
    };
    let mut told = json!(is_listed.then_some(advertised));
    if let Some(limit) = flavor.advertised_attach_limit {
        told["attachLimit"] = limit.into();
    }
    let nominal = rule.and_then(|rule| rule.nominal_behind(advertised));
    let reduced = actual
        .allocatable
        .iter()
        .filter(|(name, amount)| actual.capacity.get(*name) != Some(amount));
    let reduced: Resources = reduced.map(|(name, amount)| (name.clone(), *amount)).collect();
    record([
        ("name", json!(flavor.name)),
        ("capacity", json!(actual.capacity)),
        ("allocatable", json!(reduced)),
        ("advertised", told),
        (
            "nominal",
            json!(nominal.map(|size| json!({"vcpu": size.vcpu, "memoryGB": size.memory_gb}))),
        ),
        ("offerings", json!(flavor.offerings)),
        ("labels", json!(flavor.labels)),
        ("estimated", json!(flavor.estimated.then_some(true))),
        ("attachLimit", json!(flavor.attach_limit)),
        ("podAddresses", json!(flavor.pod_addresses)),
        ("devices", json!(flavor.devices)),
        ("ec2", json!(flavor.ec2)),
    ])
}

/// The keys to merge over `before` to get `after`.
pub(super) fn change(before: &CloudPlan, after: &CloudPlan) -> Value {
    let without_faults =
        |plan: &CloudPlan| cloud(&CloudPlan { faults: Vec::new(), ..plan.clone() });
    difference(&without_faults(before), without_faults(after))
}

fn difference(before: &Map<String, Value>, after: Map<String, Value>) -> Value {
    let removed = before.keys().filter(|key| !after.contains_key(*key));
    let mut change: Map<_, _> = removed.map(|key| (key.clone(), Value::Null)).collect();
    for (key, value) in after {
        match (before.get(&key), value) {
            (Some(old), new) if *old == new => None,
            (Some(Value::Object(old)), Value::Object(new)) => {
                change.insert(key, difference(old, new))
            }
            (_, new) => change.insert(key, new),
        };
    }
    change.into()
}

pub(super) fn fault(fault: &Fault) -> Value {
    let (name, own) = fault.effect.written();
    let mut written = present([
        ("type", json!(name)),
        ("pool", json!(fault.scope.pools)),
        ("flavor", json!(fault.scope.flavors)),
        ("zone", json!(fault.scope.zones)),
        ("capacityType", json!(fault.scope.capacity_types)),
        ("count", json!(fault.count)),
        ("skip", json!(Some(fault.skip).filter(|skip| *skip > 0))),
        ("for", fault.period.map(time).into()),
        ("probability", json!(fault.probability)),
        ("optional", json!(fault.is_optional.then_some(true))),
    ]);
    let own = own.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
    written.extend(own.map(|(key, value)| (key.clone(), value.clone())));
    written.into()
}
