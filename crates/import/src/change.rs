//! A change to an imported cluster, cut down as the cluster's own objects were.

use churnlab_k8s::labels::respell_auto_mode;
use serde_json::Value;

use crate::kinds::Kind;
use crate::slim::{mark_template, slim};
use crate::workloads::mark_periodic;

/// None for an object that is applied whole. Beside an import's objects, any other would look changed though it is not.
pub fn abridged(whole: &Value) -> Option<Value> {
    let kind = Kind::of(whole).filter(|kind| kind.missing_field(whole).is_none())?;
    let mut kept = slim(kind, whole);
    mark_template(&mut kept, whole);
    match kind.name {
        "CronJob" => mark_periodic(&mut kept),
        // An import does not write these as they were, and the API server needs more of them than it keeps.
        "NodeClaim" | "PersistentVolume" | "PersistentVolumeClaim" | "CSINode" => return None,
        _ => {}
    }
    respell_auto_mode(&mut kept);
    Some(kept)
}
