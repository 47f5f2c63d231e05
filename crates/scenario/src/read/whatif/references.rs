//! Objects that are harmless in themselves, and that pods or Karpenter cannot do without.

use std::collections::BTreeSet;

use churnlab_k8s::kinds::pod_path;
use churnlab_plan::{Doubt, DoubtKind, ObjectRef};
use churnlab_text::listed;
use serde_json::Value;

use super::documents::Documents;
use super::doubts::{SHOWN, doubt};

/// Each key of a pod's `spec` that names another object, with that object's kind and the key of its name.
#[rustfmt::skip]
const REFERENCES: [(&str, &str, &str); 6] = [
    ("configMap", "ConfigMap", "name"), ("configMapRef", "ConfigMap", "name"), ("configMapKeyRef", "ConfigMap", "name"),
    ("secret", "Secret", "secretName"), ("secretRef", "Secret", "name"), ("secretKeyRef", "Secret", "name"),
];
const KARPENTERS_KINDS: [&str; 6] = [
    "CustomResourceDefinition",
    "ServiceAccount",
    "Role",
    "RoleBinding",
    "ClusterRole",
    "ClusterRoleBinding",
];

/// For a harmless object that the change deletes.
pub(super) fn of_deletion(name: &ObjectRef, head: &Documents) -> Option<Doubt> {
    let users =
        head.objects.iter().filter(|(user, document)| needs(user, &document.object).contains(name));
    let users: Vec<_> = users.map(|(user, _)| user).collect();
    let detail =
        if KARPENTERS_KINDS.contains(&name.kind.as_str()) && name.name.contains("karpenter") {
            "By its name, Karpenter cannot work without it, and the lab runs its own.".to_owned()
        } else if users.is_empty() {
            return None;
        } else {
            format!(
                "The change deletes it, and no new pod of {} would start without it.",
                listed(users, SHOWN)
            )
        };
    Some(doubt(
        DoubtKind::UntestedKind,
        name,
        detail,
        "Keep it, or make sure that something else makes it.",
    ))
}

/// For a workload that gives up an account which its manifests define, for one which they do not.
pub(super) fn of_account(name: &ObjectRef, [base, head]: [&Documents; 2]) -> Option<Doubt> {
    let account = |set: &Documents| {
        let needed = needs(name, &set.objects.get(name)?.object);
        needed.into_iter().find(|needed| needed.kind == "ServiceAccount")
    };
    let (old, new) = (account(base)?, account(head)?);
    let is_unknown = new != old && new.name != "default" && !head.objects.contains_key(&new);
    (base.objects.contains_key(&old) && is_unknown).then(|| {
        let detail = format!("Its pods name {new}, which the manifests do not define. The API server refuses them unless it exists.");
        doubt(DoubtKind::UntestedField, name, detail, "Add the account to the manifests.")
    })
}

pub(super) fn needs(workload: &ObjectRef, object: &Value) -> BTreeSet<ObjectRef> {
    fn gather<'a>(value: &'a Value, found: &mut Vec<(&'static str, &'a Value)>) {
        value.as_array().into_iter().flatten().for_each(|item| gather(item, found));
        for (key, field) in value.as_object().into_iter().flatten() {
            match REFERENCES.iter().find(|(own, ..)| own == key) {
                Some(_) if field["optional"] == true => {}
                Some((_, kind, name)) => found.push((kind, &field[name])),
                None => gather(field, found),
            }
        }
    }
    let Some(pod) = pod_path(&workload.kind).and_then(|path| object.pointer(path)) else {
        return BTreeSet::new();
    };
    let mut found = vec![("ServiceAccount", &pod["spec"]["serviceAccountName"])];
    gather(&pod["spec"], &mut found);
    let named = |(kind, name): (&str, &Value)| {
        Some(ObjectRef {
            kind: kind.to_owned(),
            namespace: workload.namespace.clone(),
            name: name.as_str()?.to_owned(),
        })
    };
    found.into_iter().filter_map(named).collect()
}
