//! Which Karpenter the cluster runs, and how: a scenario's `karpenter`.

use std::collections::BTreeMap;
use std::time::Duration;

use churnlab_catalog::Vendor;
use churnlab_documents::read_documents;
use churnlab_k8s::karpenter::NodePool;
use churnlab_k8s::{DefaultSpread, parse_duration};
use churnlab_plan::whatif::KarpenterReading;
use churnlab_plan::{KarpenterPlan, Provider as Code};
use churnlab_scenario::{USUAL_AWS_PROVIDER, USUAL_KARPENTER};
use semver::Version;
use serde_json::{Value, json};

use crate::controller::Controller;
use crate::dump::{Dump, NearestRelease};
use crate::json::put;
use crate::notes::Notes;
use crate::provider::Provider;
use churnlab_fields::options::{
    AWS_GATES, AWS_GATES_SINCE, FEATURE_GATES, GATES, RESERVED_INTERFACES, SCHEDULER_CONFIG,
    SCHEDULER_CONFIG_SINCE, SETTINGS, VM_OVERHEAD, gates, variable,
};

/// The OVH provider numbers its releases on its own. Its 0.1 is built on this one.
const OVH_CORE: Version = Version::new(1, 8, 2);
const USUAL_BATCH: Duration = Duration::from_secs(10);
const USUAL_VM_OVERHEAD: f64 = 0.075;

/// None unless the object is Karpenter's own Deployment or pod.
pub fn karpenter_of(
    deployment: &Value,
    provider: Code,
    nearest: NearestRelease,
) -> Option<KarpenterReading> {
    let controller = Controller::find(deployment)?;
    let mut karpenter = Karpenter::new(provider);
    karpenter.choose_release(&controller, controller.is_ovhs, Some(nearest), &mut Notes::default());
    karpenter.read_options(&controller, false, &mut Notes::default());
    // A change can restart Karpenter, but not the scheduler.
    if !karpenter.default_spreads.is_empty() {
        karpenter.cannot_mirror();
    }
    let mut plan = karpenter.plan();
    let overhead = karpenter.vm_overhead.filter(|_| provider == Code::Aws);
    plan.settings.extend(overhead.map(|share| (VM_OVERHEAD.to_owned(), share.to_string())));
    let Karpenter { vm_overhead, unapplied, .. } = karpenter;
    Some(KarpenterReading { plan, tag: controller.tag, vm_overhead, unapplied })
}

fn mirrored_spreads(config: &str) -> Option<Vec<DefaultSpread>> {
    let config = read_documents(SCHEDULER_CONFIG, config.as_bytes()).ok()?.pop()?;
    let spreads = config["podTopologySpread"]["defaultConstraints"].clone();
    serde_json::from_value::<Option<_>>(spreads).ok().map(Option::unwrap_or_default)
}

pub(crate) struct Karpenter {
    code: Code,
    /// The release of the core that the cluster runs, and the nearest that the lab does. None if the input does not say.
    releases: Option<(Version, Version)>,
    gates: BTreeMap<String, bool>,
    settings: BTreeMap<String, String>,
    /// The provider's allowance for the hypervisor, if it is not the usual one.
    pub(crate) vm_overhead: Option<f64>,
    /// See [`KarpenterReading::unapplied`].
    pub(crate) unapplied: Vec<String>,
    /// What Karpenter is told of the cluster's scheduler.
    pub(crate) default_spreads: Vec<DefaultSpread>,
}

impl Karpenter {
    fn new(code: Code) -> Self {
        let (gates, settings, unapplied, default_spreads) = Default::default();
        Self {
            code,
            releases: None,
            gates,
            settings,
            vm_overhead: None,
            unapplied,
            default_spreads,
        }
    }

    pub(crate) fn of(dump: &Dump, provider: Provider, notes: &mut Notes) -> Self {
        let mut this = Self::new(if provider.runs_itself { Code::Aws } else { Code::Lab });
        match &dump.controller {
            Some(controller) => {
                let is_ovhs = provider.vendor == Some(Vendor::Ovh);
                this.choose_release(controller, is_ovhs, dump.nearest_release, notes);
                this.read_options(controller, dump.anonymizer.is_some(), notes);
            }
            None => notes.say(format!(
                "Karpenter's Deployment is not in the input, so it is taken to be {} with its default settings", this.version()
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

    fn version(&self) -> String {
        match &self.releases {
            Some((_, release)) => format!("v{release}"),
            None if self.code == Code::Aws => USUAL_AWS_PROVIDER.to_owned(),
            None => USUAL_KARPENTER.to_owned(),
        }
    }

    fn plan(&self) -> KarpenterPlan {
        let (feature_gates, settings) = (self.gates.clone(), self.settings.clone());
        KarpenterPlan { version: self.version(), feature_gates, settings }
    }

    pub(crate) fn written(&self) -> Value {
        let mut written = json!({"version": self.version()});
        put(&mut written, "featureGates", json!(self.gates));
        put(&mut written, "settings", json!(self.settings));
        written
    }

    pub(crate) fn has_gate_off(&self, gate: &str) -> bool {
        self.gates.get(gate) == Some(&false)
    }

    /// How long it waits for a pod that it nominated before it tries again.
    pub(crate) fn nomination(&self) -> Duration {
        let batch = self.settings.get("batch-max-duration");
        let batch = batch.and_then(|written| parse_duration(written).ok());
        2 * batch.unwrap_or(USUAL_BATCH).max(USUAL_BATCH)
    }

    fn choose_release(
        &mut self,
        controller: &Controller,
        is_ovhs: bool,
        nearest: Option<NearestRelease>,
        notes: &mut Notes,
    ) {
        let usual = self.version();
        let Some(tag) = &controller.tag else {
            return notes
                .say(format!("Karpenter's image names no release, so it is taken to be {usual}"));
        };
        let core = match tag.major {
            0 if is_ovhs => OVH_CORE,
            // Only v1 serves the pools that were read, so this provider numbers its releases on its own.
            0 => {
                return notes.say(format!("The provider's tag {tag} does not say which core it is built on, so Karpenter is taken to be {usual}"));
            }
            _ => tag.clone(),
        };
        let release = nearest.map_or(core.clone(), |nearest| nearest(self.code, &core));
        let kind = if self.code == Code::Aws { "release" } else { "core release" };
        notes.say(format!(
            "Karpenter is v{release}, the {kind} that the lab runs for the provider's tag {tag}"
        ));
        self.releases = Some((core, release));
    }

    /// Whether the release that the lab runs has an option that came with this minor version of v1.
    fn has_since(&self, minor: u64) -> bool {
        let release = self.version().trim_start_matches('v').parse::<Version>();
        release.is_ok_and(|release| (release.major, release.minor) >= (1, minor))
    }

    /// Whether the cluster's own release is too old for such an option, and so ignores it.
    fn ignores_since(&self, minor: u64) -> bool {
        self.releases.as_ref().is_some_and(|(core, _)| (core.major, core.minor) < (1, minor))
    }

    fn cannot_apply(&mut self, option: &str, why: &str) {
        let sentence = format!("Karpenter's {option} is not applied, as {why}.");
        if !self.unapplied.contains(&sentence) {
            self.unapplied.push(sentence);
        }
    }

    fn cannot_mirror(&mut self) {
        let why = "the lab's scheduler does not get the default spreads that it mirrors. Give them as `kubernetes.defaultSpreads`";
        self.cannot_apply(&variable(SCHEDULER_CONFIG), why);
    }

    fn cannot_read(&mut self, variable: &str) {
        self.cannot_apply(variable, "its value cannot be read. Give it under `karpenter`");
    }

    fn lacks(&mut self, option: &str) {
        self.cannot_apply(option, &format!("the lab runs {}, which lacks it", self.version()));
    }

    fn read_options(&mut self, controller: &Controller, is_anonymous: bool, notes: &mut Notes) {
        self.read_gates(controller.given(FEATURE_GATES).unwrap_or_default(), is_anonymous, notes);
        self.read_settings(controller, is_anonymous);
        self.read_provider_settings(controller);
        controller.hidden.iter().for_each(|name| self.cannot_read(name));
        if controller.has_env_from {
            self.cannot_apply("`envFrom`", "the lab reads no ConfigMap or Secret. Give any gates and settings that it holds under `karpenter`");
        }
    }

    fn read_gates(&mut self, written: &str, is_anonymous: bool, notes: &mut Notes) {
        for (name, value) in gates(written) {
            let since = GATES.iter().find(|(gate, _)| *gate == name).map(|(_, since)| *since);
            match (since, value) {
                (_, None) => self.cannot_read(&variable(FEATURE_GATES)),
                (Some(since), Some(is_on)) if self.ignores_since(since) => {
                    if is_on {
                        notes.about("The cluster's release lacks these feature gates, so the lab leaves them out", name);
                    }
                }
                (Some(since), Some(is_on)) if self.has_since(since) => {
                    self.gates.insert(name.to_owned(), is_on);
                }
                (_, Some(false)) => {}
                (Some(_), Some(true)) => self.lacks(&format!("feature gate {name}")),
                (None, Some(true)) => {
                    let name = if is_anonymous { "(name withheld)" } else { name };
                    self.cannot_apply(&format!("feature gate {name}"), "the lab does not know it");
                }
            }
        }
    }

    fn read_settings(&mut self, controller: &Controller, is_anonymous: bool) {
        for setting in &SETTINGS {
            match controller.given(setting.flag).filter(|_| !self.ignores_since(setting.since)) {
                Some(value) if !setting.accepts(value) => self.cannot_read(&variable(setting.flag)),
                Some(value) if self.has_since(setting.since) => {
                    self.settings.insert(setting.flag.to_owned(), value.to_owned());
                }
                Some(value) if setting.is_usual(value) => {}
                Some(_) => self.lacks(&variable(setting.flag)),
                None => {}
            }
        }
        let config = controller.given(SCHEDULER_CONFIG);
        if let Some(config) = config.filter(|_| !self.ignores_since(SCHEDULER_CONFIG_SINCE)) {
            // It holds the keys of labels, which cannot be renamed inside its text.
            if self.has_since(SCHEDULER_CONFIG_SINCE) && !is_anonymous {
                self.settings.insert(SCHEDULER_CONFIG.to_owned(), config.to_owned());
            }
            match mirrored_spreads(config).filter(|_| !is_anonymous) {
                Some(spreads) => self.default_spreads = spreads,
                None => self.cannot_mirror(),
            }
        }
    }

    fn read_provider_settings(&mut self, controller: &Controller) {
        match controller.given(VM_OVERHEAD).map(str::parse::<f64>) {
            Some(Ok(USUAL_VM_OVERHEAD)) | None => {}
            Some(Ok(share @ 0.0..1.0)) => self.vm_overhead = Some(share),
            Some(_) => self.cannot_read(&variable(VM_OVERHEAD)),
        }
        match controller.given(RESERVED_INTERFACES).map(str::parse::<u32>) {
            Some(Ok(0)) | None => {}
            Some(Ok(count)) => self.set_for_own_code(RESERVED_INTERFACES, &count.to_string()),
            Some(Err(_)) => self.cannot_read(&variable(RESERVED_INTERFACES)),
        }
        let written = controller.given(AWS_GATES).filter(|_| !self.ignores_since(AWS_GATES_SINCE));
        match written.filter(|written| gates(written).any(|(_, value)| value != Some(false))) {
            Some(written) if gates(written).any(|(_, value)| value.is_none()) => {
                self.cannot_read(&variable(AWS_GATES));
            }
            Some(_) if !self.has_since(AWS_GATES_SINCE) => self.lacks(&variable(AWS_GATES)),
            Some(written) => self.set_for_own_code(AWS_GATES, written),
            None => {}
        }
    }

    fn set_for_own_code(&mut self, flag: &str, value: &str) {
        if self.code == Code::Aws {
            self.settings.insert(flag.to_owned(), value.to_owned());
        } else {
            let option = format!("{}={value}", variable(flag));
            self.cannot_apply(
                &option,
                "only the AWS provider's own code reads it. Import with `--provider aws`",
            );
        }
    }

    /// Objects that need a gate show that it is on, unless Karpenter's container says otherwise.
    fn follow_use(&mut self, gate: &str, controller: Option<&Controller>, notes: &mut Notes) {
        let is_open_question = controller.is_none_or(|controller| {
            controller.has_env_from || controller.hidden.contains(&variable(FEATURE_GATES))
        });
        let is_known = GATES.iter().any(|(known, since)| *known == gate && self.has_since(*since));
        if is_open_question && !self.gates.contains_key(gate) && is_known {
            self.gates.insert(gate.to_owned(), true);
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
