//! Which Karpenter the cluster runs, and how: a scenario's `karpenter`.

use std::collections::BTreeMap;
use std::time::Duration;

use churnlab_scenario::karpenter::NodePool;
use churnlab_scenario::{USUAL_AWS_PROVIDER, USUAL_KARPENTER, Vendor, parse_duration};
use semver::Version;
use serde_json::{Value, json};

use crate::controller::Controller;
use crate::controller::options::{
    FEATURE_GATES, GATES, RESERVED_INTERFACES, SETTINGS, VM_OVERHEAD, truth, variable,
};
use crate::dump::Dump;
use crate::json::put;
use crate::notes::Notes;
use crate::provider::Provider;

/// The OVH provider numbers its releases on its own. Its 0.1 is built on this one.
const OVH_CORE: Version = Version::new(1, 8, 2);
const USUAL_BATCH: Duration = Duration::from_secs(10);
const USUAL_VM_OVERHEAD: f64 = 0.075;
const UNREADABLE: &str =
    "The values of these variables of Karpenter's cannot be read, so they have their defaults";

#[derive(Default)]
pub(crate) struct Karpenter {
    /// None if the input does not say.
    release: Option<Version>,
    usual: &'static str,
    gates: BTreeMap<&'static str, bool>,
    settings: BTreeMap<&'static str, String>,
    /// The provider's allowance for the hypervisor, if it is not the usual one.
    pub(crate) vm_overhead: Option<f64>,
}

impl Karpenter {
    pub(crate) fn of(dump: &Dump, provider: Provider, notes: &mut Notes) -> Self {
        let mut this = Self { usual: usual_release(dump), ..Self::default() };
        match &dump.controller {
            Some(controller) => {
                this.release = release(controller, dump, provider, notes);
                this.read_gates(controller, dump.anonymizer.is_some(), notes);
                this.read_settings(controller, dump.runs_aws, notes);
            }
            None => notes.say(format!(
                "Karpenter's Deployment is not in the input, so it is taken to be {} with its default settings", this.usual
            )),
        }
        let has_static_pool = dump.pools.values().any(NodePool::is_static);
        let has_overlay = dump.all("NodeOverlay").next().is_some();
        for (gate, is_used) in [("StaticCapacity", has_static_pool), ("NodeOverlay", has_overlay)] {
            if is_used {
                this.follow_use(gate, dump.controller.as_ref(), notes);
            }
        }
        this
    }

    pub(crate) fn written(&self) -> Value {
        let version = self.release.as_ref().map_or(self.usual.into(), |it| format!("v{it}"));
        let mut written = json!({"version": version});
        put(&mut written, "featureGates", json!(self.gates));
        put(&mut written, "settings", json!(self.settings));
        written
    }

    pub(crate) fn has_gate_off(&self, gate: &str) -> bool {
        self.gates.get(gate) == Some(&false)
    }

    /// How long it waits for a pod that it nominated before it tries again.
    pub(crate) fn nomination(&self) -> Duration {
        let batch = self.settings.get("batch-max-duration").and_then(|it| parse_duration(it).ok());
        2 * batch.unwrap_or(USUAL_BATCH).max(USUAL_BATCH)
    }

    fn has_since(&self, minor: u64) -> bool {
        self.release.as_ref().is_none_or(|release| (release.major, release.minor) >= (1, minor))
    }

    fn known_gate(&self, name: &str) -> Option<&'static str> {
        let known = GATES.iter().find(|(gate, since)| *gate == name && self.has_since(*since));
        known.map(|(gate, _)| *gate)
    }

    fn read_gates(&mut self, controller: &Controller, is_anonymous: bool, notes: &mut Notes) {
        let written = controller.options.get(FEATURE_GATES).map_or("", String::as_str);
        for pair in written.split(',').filter(|pair| !pair.trim().is_empty()) {
            let (name, value) = pair.split_once('=').unwrap_or((pair, ""));
            match (self.known_gate(name.trim()), truth(value)) {
                (_, None) => notes.about(UNREADABLE, variable(FEATURE_GATES)),
                (Some(gate), Some(is_on)) => drop(self.gates.insert(gate, is_on)),
                (None, Some(false)) => {}
                (None, Some(true)) => notes.about(
                    "The lab does not know these feature gates in this release, and leaves them out",
                    if is_anonymous { "(name withheld)" } else { name.trim() },
                ),
            }
        }
    }

    fn read_settings(&mut self, controller: &Controller, runs_aws: bool, notes: &mut Notes) {
        let given = |flag| controller.options.get(flag).filter(|value| !value.is_empty());
        for setting in &SETTINGS {
            match given(setting.flag).filter(|_| self.has_since(setting.since)) {
                Some(value) if setting.accepts(value) => {
                    self.settings.insert(setting.flag, value.clone());
                }
                Some(_) => notes.about(UNREADABLE, variable(setting.flag)),
                None => {}
            }
        }
        match given(VM_OVERHEAD).map(|value| value.parse::<f64>()) {
            Some(Ok(USUAL_VM_OVERHEAD)) | None => {}
            Some(Ok(share @ 0.0..1.0)) => self.vm_overhead = Some(share),
            Some(_) => notes.about(UNREADABLE, variable(VM_OVERHEAD)),
        }
        match given(RESERVED_INTERFACES).filter(|count| *count != "0") {
            Some(count) if runs_aws => drop(self.settings.insert(RESERVED_INTERFACES, count.clone())),
            Some(_) => notes.say("RESERVED_ENIS is not applied, so flavors that are not running hold more pods than they would"),
            None => {}
        }
        controller.hidden.iter().for_each(|name| notes.about(UNREADABLE, name));
        if controller.has_env_from {
            notes.say("Karpenter takes variables from a ConfigMap or a Secret, which are not read");
        }
    }

    /// Objects that need a gate show that it is on, unless Karpenter's container says otherwise.
    fn follow_use(
        &mut self,
        gate: &'static str,
        controller: Option<&Controller>,
        notes: &mut Notes,
    ) {
        let is_open_question = controller
            .is_none_or(|it| it.has_env_from || it.hidden.contains(&variable(FEATURE_GATES)));
        if is_open_question && !self.gates.contains_key(gate) && self.known_gate(gate).is_some() {
            self.gates.insert(gate, true);
            notes.about(
                "These feature gates are taken to be on, as the input has objects that need them",
                gate,
            );
        } else if self.gates.get(gate) != Some(&true) {
            notes.about(
                "These feature gates are off, so Karpenter ignores the objects that need them",
                gate,
            );
        }
    }
}

fn usual_release(dump: &Dump) -> &'static str {
    if dump.runs_aws { USUAL_AWS_PROVIDER } else { USUAL_KARPENTER }
}

fn release(
    controller: &Controller,
    dump: &Dump,
    provider: Provider,
    notes: &mut Notes,
) -> Option<Version> {
    let Some(tag) = &controller.tag else {
        notes.say(format!(
            "Karpenter's image names no release, so it is taken to be {}",
            usual_release(dump)
        ));
        return None;
    };
    let core = match (tag.major, provider.vendor) {
        (0, Some(Vendor::Ovh)) => OVH_CORE,
        // Only v1 serves the pools that were read, so this provider numbers its releases on its own.
        (0, _) => {
            notes.say(format!("The provider's tag {tag} does not say which core it is built on, so Karpenter is taken to be {USUAL_KARPENTER}"));
            return None;
        }
        _ => tag.clone(),
    };
    let release = dump.nearest_release.map_or(core.clone(), |nearest| nearest(&core));
    let kind = if dump.runs_aws { "known release" } else { "core release" };
    notes.say(format!(
        "Karpenter is v{release}, the {kind} that is nearest to the provider's tag {tag}"
    ));
    Some(release)
}
