//! The storage that every volume in the lab stands on.

use serde_json::{Value, json};

/// The storage driver of volumes that name none. They need no attaching.
pub const ABSENT_DRIVER: &str = "disk.churnlab.dev";

/// A PersistentVolume's `csi` source, of a driver that does not exist, so that nothing ever acts on it.
pub fn absent_disk(handle: &str) -> Value {
    json!({"driver": ABSENT_DRIVER, "volumeHandle": handle})
}
