//! A change to Karpenter's own Deployment, as a restart with its new release and settings.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use churnlab_k8s::parse_duration;
use churnlab_plan::whatif::KarpenterReading;
use churnlab_plan::{Doubt, DoubtKind, KarpenterPlan, ObjectRef};
use churnlab_text::listed;
use serde_json::{Value, json};

use super::today::Today;

const BATCH_WINDOWS: [&str; 2] = ["batch-idle-duration", "batch-max-duration"];
/// A batch delays a launch by its window and does nothing else. Up to this long, that is well within the gate's patience.
const LONGEST_HARMLESS_BATCH: Duration = Duration::from_secs(60);

#[derive(Default)]
pub(super) struct Restart {
    release: Option<String>,
    /// All of the gates and settings, if any has changed.
    options: Option<KarpenterPlan>,
    changed_options: Vec<String>,
    pub(super) doubts: Vec<Doubt>,
}

impl Restart {
    pub(super) fn of(
        name: &ObjectRef,
        today: &Today<'_>,
        base: Option<&KarpenterReading>,
        head: &KarpenterReading,
    ) -> Self {
        let (running, wanted) = (&today.plan.karpenter, &head.plan);
        let earlier = base.map_or(running, |base| &base.plan);
        let mut next = running.clone();
        let gates = follow(&mut next.feature_gates, &earlier.feature_gates, &wanted.feature_gates);
        let settings = follow(&mut next.settings, &earlier.settings, &wanted.settings);
        let is_other_release =
            wanted.version != earlier.version && wanted.version != running.version;
        let release = (head.tag.is_some() && is_other_release).then(|| wanted.version.clone());

        let doubt = |kind, detail, remedy: &str| Doubt {
            kind,
            object: name.to_string(),
            detail,
            remedy: remedy.to_owned(),
        };
        let mut doubts = Vec::new();
        let is_new_tag = base.map_or(release.is_some(), |base| base.tag != head.tag);
        let tag = head.tag.as_ref().map(|tag| format!("v{tag}"));
        if is_new_tag && tag.as_ref() != Some(&wanted.version) {
            let (tag, runs) =
                (tag.unwrap_or("no release".into()), release.as_ref().unwrap_or(&running.version));
            let detail = format!("Its image names {tag}, and the lab runs {runs} in its place.");
            doubts.push(doubt(
                DoubtKind::UntestedField,
                detail,
                "Try the release itself with --upgrade.",
            ));
        }
        let known = base.map_or(&today.plan.unknowns, |base| &base.unapplied);
        let mut unapplied: Vec<_> =
            head.unapplied.iter().filter(|sentence| !known.contains(sentence)).cloned().collect();
        if base.is_some_and(|base| base.vm_overhead != head.vm_overhead)
            && next.settings == running.settings
        {
            unapplied.push(
                "Only the AWS provider's own code follows a new VM_MEMORY_OVERHEAD_PERCENT."
                    .to_owned(),
            );
        }
        if !unapplied.is_empty() {
            let remedy = "Give the scenario that option, and compare it as a variant.";
            doubts.push(doubt(DoubtKind::UntestedField, unapplied.join(" "), remedy));
        }
        let is_brief = |flag: &String| {
            let window = next.settings.get(flag).and_then(|window| parse_duration(window).ok());
            BATCH_WINDOWS.contains(&flag.as_str())
                && window.is_none_or(|window| window <= LONGEST_HARMLESS_BATCH)
        };
        let for_launches: Vec<_> = settings.iter().filter(|flag| !is_brief(flag)).collect();
        if !for_launches.is_empty() && !today.has_load {
            let detail = format!(
                "Karpenter restarts with a new {}, which shows only when pods wait for a node, and this run has no load that makes any wait.",
                listed(for_launches.iter().map(|flag| format!("`{flag}`")), 4)
            );
            doubts.push(doubt(
                DoubtKind::BeyondTheRun,
                detail,
                "Give a recording that scales a workload up with --replay.",
            ));
        }
        let changed_options: Vec<_> = gates.into_iter().chain(settings).collect();
        Self {
            release,
            options: (!changed_options.is_empty()).then_some(next),
            changed_options,
            doubts,
        }
    }

    pub(super) fn step(&self) -> Option<Value> {
        let mut restart = json!({"version": self.release});
        if let Some(options) = &self.options {
            restart["featureGates"] = json!(options.feature_gates);
            restart["settings"] = json!(options.settings);
        }
        (self.release.is_some() || self.options.is_some()).then(|| json!({"restart": restart}))
    }

    pub(super) fn description(&self) -> Option<String> {
        let release = self.release.as_ref().map(|release| format!(" as {release}"));
        let options = self
            .options
            .as_ref()
            .map(|_| format!(" with a new {}", listed(&self.changed_options, 4)));
        let how: String = release.into_iter().chain(options).collect();
        (!how.is_empty()).then(|| format!("Restarts Karpenter{how}."))
    }
}

/// Makes in `running` the changes that lead from `earlier` to `wanted`, and returns the names that they changed.
fn follow<T: Clone + PartialEq>(
    running: &mut BTreeMap<String, T>,
    earlier: &BTreeMap<String, T>,
    wanted: &BTreeMap<String, T>,
) -> Vec<String> {
    let names: BTreeSet<_> = earlier.keys().chain(wanted.keys()).collect();
    let is_changed = |name: &&String| {
        earlier.get(*name) != wanted.get(*name) && running.get(*name) != wanted.get(*name)
    };
    let changed: Vec<_> = names.into_iter().filter(is_changed).cloned().collect();
    for name in &changed {
        running.remove(name);
        running.extend(wanted.get(name).map(|value| (name.clone(), value.clone())));
    }
    changed
}
