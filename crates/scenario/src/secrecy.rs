//! Takes out of a scenario's plans what may be secret and is never read, so that no result can hold it.

use churnlab_fields::{Secrets, secret_variable};
use churnlab_plan::{Action, Condition, Plan, Probe, for_each_action, path_segments};
use serde_json::Value;

/// Returns whether there was anything to drop.
pub(crate) fn drop_secrets(plans: &mut [Plan]) -> bool {
    let mut secrets = Secrets::default();
    for plan in plans.iter_mut() {
        secrets.read_keys.extend(read_keys(plan));
        for_each_object(plan, &mut |object, _| secrets.reserve_words_of(object));
    }
    for plan in plans.iter_mut() {
        for_each_object(plan, &mut |object, kind| secrets.drop_from(object, kind));
    }
    plans.iter_mut().for_each(|plan| drop_variables(plan, &mut secrets));
    // The API server may quote what it refuses. These are never stored, so they get words of their own.
    let mut apart = Secrets::default();
    for manifest in plans.iter_mut().flat_map(|plan| &mut plan.to_validate) {
        let kind = manifest.kind().to_owned();
        apart.drop_from(&mut manifest.object, &kind);
    }
    !secrets.dropped().is_empty()
}

/// Visits each manifest and each patch, with its kind.
fn for_each_object(plan: &mut Plan, visit: &mut impl FnMut(&mut Value, &str)) {
    let mut visit = |object: &mut Value, kind: Option<&str>| {
        let kind = kind.or(object["kind"].as_str()).unwrap_or_default().to_owned();
        visit(object, &kind);
    };
    plan.setup.iter_mut().for_each(|manifest| visit(&mut manifest.object, None));
    for_each_action(&mut plan.steps, &mut |action| {
        if let Action::Apply(manifests) = action {
            manifests.iter_mut().for_each(|manifest| visit(&mut manifest.object, None));
        } else if let Action::Pin(pin) = action {
            visit(&mut pin.pod.object, None);
        } else if let Action::Patch { targets, patch } = action {
            visit(patch, Some(&targets.kind));
        }
    });
}

/// The keys of the dropped values that a condition tests. An admission policy may also read a ConfigMap's `data`.
fn read_keys(plan: &Plan) -> Vec<String> {
    let at_end = plan.criteria.symptom.iter().chain(&plan.criteria.expect);
    let conditions = at_end.chain(plan.facts().flat_map(|facts| facts.conditions));
    let tests = conditions.filter_map(Condition::probe).flat_map(|probe| {
        if let Probe::Objects { fields, .. } = probe { &fields[..] } else { &[] }
    });
    let keys = tests.filter_map(|test| match path_segments(&test.path)?[..] {
        [.., "env", _, "value"] => Some("value"),
        [.., "annotations", key] => Some(key),
        [.., key @ ("args" | "command" | "data" | "parameters" | "volumeAttributes"), _] => {
            Some(key)
        }
        _ => None,
    });
    let has_policy =
        plan.manifests().any(|manifest| manifest.kind() == "ValidatingAdmissionPolicy");
    keys.chain(has_policy.then_some("data")).map(str::to_owned).collect()
}

/// Drops a variable that is named like a credential, or whose text went into something that was dropped.
/// A value that the plan still holds stays under `vars` too, so that an export can find and replace it.
fn drop_variables(plan: &mut Plan, secrets: &mut Secrets) {
    let mut vars = std::mem::take(&mut plan.vars);
    let mut written = None;
    for (name, value) in &mut vars {
        let credential = secret_variable::value_of(name, value);
        let went_unread = |text: &&str| {
            !secret_variable::is_measure(text)
                && secrets.dropped().iter().any(|dropped| secret_variable::is_in(text, dropped))
        };
        let Some(text) = credential.as_deref().or(value.as_str().filter(went_unread)) else {
            continue;
        };
        let written = written.get_or_insert_with(|| plan.expand().to_string());
        if Secrets::is_dropped(text) || !secret_variable::is_in(text, written) {
            *value = text.to_owned().into();
            secrets.drop_all(value);
        } else if credential.is_some() {
            plan.notices.push(format!(
                "the value of {name} also stands where the lab reads it, so the run's folder holds it"
            ));
        }
    }
    plan.vars = vars;
}
