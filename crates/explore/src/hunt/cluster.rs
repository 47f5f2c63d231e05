//! What the cases of one cluster share: Karpenter's gates and settings, and the cloud.

use std::collections::{BTreeMap, BTreeSet};

use churnlab_fields::options::SETTINGS;
use churnlab_plan::{Feature, Provider};
use serde_json::{Value, json};

use super::labels::{FLAVORS, ZONES};
use super::objects::{self, Terms};
use super::release::Release;
use super::rng::CaseRng;
use crate::parts::without_nulls;

/// It is longer than the patience of the promises, by what the launches take.
const PROVISIONING: &str = "6m30s";

/// Each case comes with its name and its own choices.
pub(super) fn generate(
    rng: &mut CaseRng,
    provider: Provider,
    release: &Release,
    has_timeline: bool,
    cases: Vec<(String, CaseRng)>,
    avoided: &[BTreeSet<String>],
) -> Value {
    let (gates, mut settings) = (gates(rng, release), settings(rng, release));
    let options = gates.keys().map(String::as_str).chain(settings.keys().copied());
    let options: Vec<_> = options.chain([provider.profile().name]).collect();
    let (terms, is_shared) = (Terms { release, gates: &gates, has_timeline }, cases.len() > 1);
    let (mut setup, mut workloads) = (Vec::new(), Vec::new());
    for (name, rng) in cases {
        let mut objects = objects::generate(rng, &name, &terms);
        avoided.iter().for_each(|needs| objects.avoid(needs, &options));
        if is_shared {
            objects.fence(&name);
        }
        setup.extend(objects.setup.into_iter().map(|it| it.object));
        workloads.extend(objects.workloads.into_iter().map(|it| it.object));
    }
    let steps =
        json!([{"apply": workloads}, {"wait": if has_timeline { "90s" } else { PROVISIONING }}]);
    // At debug level, Karpenter would spend its time on saying why each pod cannot use the pools of the other cases.
    settings.extend(is_shared.then_some(("log-level", "info")));
    let pods = json!({
        "run": rng.time(20, 240),
        "startup": rng.maybe(30, &["5s", "20s"]),
        "shutdown": rng.maybe(40, &["5s", "25s"]),
    });
    without_nulls(json!({
        "apiVersion": "churnlab/v1",
        "kind": "Scenario",
        "karpenter": {"version": "latest", "featureGates": gates, "settings": settings},
        "cloud": cloud(rng, provider, has_timeline),
        "pods": has_timeline.then_some(pods),
        "setup": setup,
        "steps": steps,
    }))
}

/// Lists those that differ from their defaults.
fn gates(rng: &mut CaseRng, release: &Release) -> BTreeMap<String, bool> {
    // An overlay is a feature of its own within a case, so its gate is open more often.
    let odds = |gate: &str| if gate == "NodeOverlay" { 40 } else { 15 };
    let turned = release.gates.iter().filter(|(gate, _)| rng.chance(odds(gate)));
    turned.map(|(gate, default)| (gate.clone(), !default)).collect()
}

fn settings(rng: &mut CaseRng, release: &Release) -> BTreeMap<&'static str, &'static str> {
    let known = SETTINGS.iter().filter(|setting| release.flags.contains(setting.flag));
    let drawn = known.filter_map(|setting| {
        let others = setting.words.get(1..).unwrap_or(&["2s", "5s"]);
        Some((setting.flag, rng.maybe(12, others)?))
    });
    drawn.collect()
}

fn cloud(rng: &mut CaseRng, provider: Provider, has_timeline: bool) -> Value {
    let mut flavors = Vec::from(FLAVORS.map(Value::from));
    flavors.extend(rng.maybe(30, &["g4dn.xlarge"]).map(Value::from));
    // Only the lab's provider can be told to keep off an offering, and finds a reservation without a class that selects it.
    let is_the_labs = provider.supports(Feature::Hiding);
    let reserved = json!({"capacityType": "reserved", "zone": rng.pick(&ZONES), "count": rng.between(1, 3), "price": 0.001});
    let offerings = json!([{"price": 0.17}, {"capacityType": "spot", "price": 0.07}, reserved]);
    flavors.extend(
        (is_the_labs && rng.chance(20))
            .then(|| json!({"from": "m6a.xlarge", "offerings": offerings})),
    );
    let (key, value) =
        rng.pick(&[("zone", ZONES[0]), ("capacityType", "spot"), ("flavor", "m6a.large")]);
    // It stays on, and the rest must progress.
    let shortage = json!({"type": "insufficient-capacity", key: value, "hide": "24h", "hideAll": true, "optional": true});
    json!({
        "provider": provider.profile().name,
        "catalog": "ec2",
        "flavors": flavors,
        // A loop costs a launch for each boot.
        "boot": if has_timeline { rng.time(10, 45) } else { rng.time(30, 40) },
        "bootJitter": rng.maybe(50, &["5s", "20s"]),
        "faults": (is_the_labs && rng.chance(15)).then_some([shortage]),
    })
}
