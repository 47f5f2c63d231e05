//! The levers of Karpenter itself and of its provider.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use churnlab_fields::options::{SETTINGS, VM_OVERHEAD};
use churnlab_k8s::{Quantity, amount, format_duration};
use churnlab_plan::{Amendment, Feature, PATCHED, Pick, Plan};
use churnlab_scenario::Amended;
use serde_json::{Value, json};

use super::lever::{Edit, Lever, Reach};
use super::path::Path;

/// Karpenter gathers pods for one to ten seconds, unless it is told otherwise.
const LONG_BATCH: &str = "30s";
const USUAL_VM_OVERHEAD: f64 = 0.075;
/// Hardly any cloud boots a node in less than half of this.
const SLOW_BOOT: Duration = Duration::from_mins(2);

/// What the build of Karpenter that runs can be told.
#[derive(Debug, Clone, Default)]
pub struct Build {
    pub release: String,
    /// This is None if it is the newest, or if the command line chose it.
    pub newest: Option<String>,
    /// Each with its default.
    pub gates: BTreeMap<String, bool>,
    pub flags: BTreeSet<String>,
}

pub fn of_karpenter(plan: &Plan, build: &Build) -> Vec<Lever> {
    let own = &plan.karpenter;
    let set = |path: Path, from: Value, to: Value, reach| {
        Lever::setting(&Amendment::karpenter(), &Value::Null, &path, to, reach).was(from)
    };
    let release = build.newest.iter().map(|newest| {
        let description = format!("Upgrade Karpenter from {} to {newest}.", build.release);
        set(Path::of("version"), json!(build.release), json!(newest), Reach::Release)
            .called("newest-release", description)
    });
    let gates = build.gates.iter().map(|(gate, usual)| {
        let now = own.feature_gates.get(gate).unwrap_or(usual);
        set(Path::of("featureGates").key(gate), json!(now), json!(!now), Reach::Setting)
    });
    let known = SETTINGS.iter().filter(|setting| build.flags.contains(setting.flag));
    let settings = known.flat_map(|setting| {
        let written = own.settings.get(setting.flag).map(String::as_str);
        let now = written.or(setting.words.first().copied());
        let words = if setting.words.is_empty() { &[LONG_BATCH][..] } else { setting.words };
        let others = words.iter().filter(|word| Some(**word) != now).map(|word| json!(word));
        let reset = written.filter(|_| setting.words.is_empty()).map(|_| Value::Null);
        let path = Path::of("settings").key(setting.flag);
        let levers =
            others.chain(reset).map(|to| set(path.clone(), json!(now), to, Reach::Setting));
        levers.collect::<Vec<_>>()
    });
    release.chain(gates).chain(settings).collect()
}

fn of_cloud(key: &str, from: Value, to: Value, reach: Reach) -> Lever {
    Lever::setting(&Amendment::cloud(), &Value::Null, &Path::of(key), to, reach).was(from)
}

/// Returns None if the provider is not one that can be told what to advertise.
pub fn true_figures(plan: &Plan) -> Option<Lever> {
    let lever = of_cloud("advertise", json!(plan.cloud.advertise), json!("actual"), Reach::Truth);
    let description = "Make the provider advertise the true allocatable, which its Nodes report.";
    let lever = lever.called("patched", description.to_owned());
    plan.cloud.provider.supports(Feature::FalseFigures).then_some(lever)
}

pub(super) fn of_provider(Amended { plan, cloud: written, .. }: &Amended) -> Vec<Lever> {
    let (cloud, profile) = (&plan.cloud, plan.cloud.provider.profile());
    let misleads = cloud.all_flavors().any(|flavor| flavor.advertised != flavor.actual);
    let mut levers: Vec<_> = true_figures(plan).filter(|_| misleads).into_iter().collect();
    if profile.name == PATCHED.profile().name && cloud.provider != PATCHED {
        levers.push(of_cloud("patches", json!([]), json!(PATCHED.patches()), Reach::Truth));
    }
    if !cloud.idempotent {
        levers.push(of_cloud("idempotent", json!(false), json!(true), Reach::Truth));
    }
    if cloud.pick != Pick::Cheapest {
        levers.push(of_cloud("pick", written["pick"].clone(), json!("cheapest"), Reach::Setting));
    }
    if cloud.boot >= SLOW_BOOT {
        let [from, to] = [cloud.boot, cloud.boot / 2].map(|time| json!(format_duration(time)));
        levers.push(of_cloud("boot", from, to, Reach::Setting));
    }
    if profile.reads_ec2 {
        levers.extend(vm_overheads(plan, written));
    } else {
        levers.extend(fewer_pods(plan));
    }
    levers
}

/// A scenario may write the share in two places, which must agree.
fn vm_overheads(plan: &Plan, written: &Value) -> [Lever; 2] {
    const KEY: &str = "vmMemoryOverheadPercent";
    let now = plan.karpenter.settings.get(VM_OVERHEAD).and_then(|share| share.parse().ok());
    let now: f64 = now.unwrap_or(USUAL_VM_OVERHEAD);
    [now * 2.0, now / 2.0].map(|share| {
        let path = Path::of("settings").key(VM_OVERHEAD);
        let flag = Lever::setting(
            &Amendment::karpenter(),
            &Value::Null,
            &path,
            json!(share),
            Reach::Setting,
        );
        let mut lever = flag.was(json!(now));
        let is_only_a_flag =
            written[KEY].is_null() && plan.karpenter.settings.contains_key(VM_OVERHEAD);
        if !is_only_a_flag {
            lever.edits = of_cloud(KEY, Value::Null, json!(share), Reach::Setting).edits;
        }
        lever
    })
}

/// Karpenter knows neither how many addresses a node has, nor how many volumes it can attach before it has joined.
fn fewer_pods(plan: &Plan) -> Option<Lever> {
    let mut capped = plan.clone();
    let has_volumes = plan.manifests().any(|manifest| manifest.kind() == "StorageClass");
    let (mut from, mut to) = (json!({}), json!({}));
    for flavor in &mut capped.cloud.flavors {
        let limits =
            flavor.pod_addresses.into_iter().chain(flavor.attach_limit.filter(|_| has_volumes));
        let Some(most) = limits.min().map(|most| Quantity::from_units(most.into())) else {
            continue;
        };
        // The pods on the host's network need no address, and a provider allows for two of them.
        if amount(&flavor.actual.capacity, "pods") > most + Quantity::from_units(2) {
            (from[&flavor.name], to[&flavor.name]) =
                (json!(flavor.actual.capacity["pods"]), json!(most));
            for figures in [&mut flavor.actual, &mut flavor.advertised] {
                figures.capacity.insert("pods".to_owned(), most);
                figures.allocatable.insert("pods".to_owned(), most);
            }
        }
    }
    if to == json!({}) || !plan.cloud.pool_flavors.is_empty() {
        return None;
    }
    let flavors = capped.expand()["cloud"]["flavors"].take();
    let edits =
        vec![Edit::Set { object: Amendment::cloud(), path: Path::of("flavors"), to: flavors }];
    let description =
        "Let each node take no more pods than it has addresses and volume attachments for.";
    let lever = of_cloud("flavors/capacity/pods", from, to, Reach::Setting);
    Some(Lever { edits, ..lever.called("max-pods", description.to_owned()) })
}
