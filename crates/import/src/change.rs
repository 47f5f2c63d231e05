//! A change to an imported cluster, cut down as the cluster's own objects were.

use serde_json::Value;

use crate::json::{put, remove};
use crate::kinds::Kind;
use crate::labels::respell_auto_mode;
use crate::slim::slim;
use crate::workloads::mark_periodic;

/// None for an object that stays as it is. Whole, one that is as it was would still replace pods or drift nodes.
pub fn abridged(whole: &Value) -> Option<Value> {
    let kind = Kind::of(whole).filter(|kind| kind.missing_field(whole).is_none())?;
    let mut kept = slim(kind, whole);
    match kind.name {
        "NodePool" => kept = pool(whole, &kept["spec"]["template"]),
        "CronJob" => mark_periodic(&mut kept),
        "EC2NodeClass" => return None,
        // An import rebuilds these from more than their own manifests.
        "PersistentVolumeClaim" | "PersistentVolume" => return None,
        _ => {}
    }
    respell_auto_mode(&mut kept);
    Some(kept)
}

/// The rest stays as written, so that the API server can refuse a misspelt field.
fn pool(whole: &Value, kept_template: &Value) -> Value {
    let mut pool = whole.clone();
    let template = &mut pool["spec"]["template"];
    put(template, "metadata", kept_template["metadata"].clone());
    if kept_template["spec"]["nodeClassRef"].is_null() {
        remove(template, "/spec", &["nodeClassRef"]);
    }
    pool
}
