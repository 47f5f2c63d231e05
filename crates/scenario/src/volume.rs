//! The storage that every volume in the lab stands on.

use serde_json::{Value, json};

/// A PersistentVolume's `csi` source, of a driver that does not exist, so that nothing ever acts on it.
pub fn absent_disk(handle: &str) -> Value {
    json!({"driver": "disk.churnlab.dev", "volumeHandle": handle})
}
