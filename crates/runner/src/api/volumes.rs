//! Keeps a scenario's volumes from reaching real storage.

use churnlab_k8s::absent_disk;
use serde_json::Value;

/// All of a volume's spec but its built-in sources. The controller manager acts on those by itself: it would, for one,
/// delete the folder that a released `hostPath` volume names.
const HARMLESS: [&str; 10] = [
    "accessModes",
    "capacity",
    "claimRef",
    "csi",
    "mountOptions",
    "nodeAffinity",
    "persistentVolumeReclaimPolicy",
    "storageClassName",
    "volumeAttributesClassName",
    "volumeMode",
];

/// The built-in sources of a PersistentVolume are replaced by a driver that does not exist. A source cannot be patched later.
pub(super) fn without_storage(mut volume: Value) -> Value {
    let handle = format!("volume-{}", super::name_of(&volume));
    if let Some(spec) = volume.get_mut("spec").and_then(Value::as_object_mut) {
        spec.retain(|key, _| HARMLESS.contains(&key.as_str()));
        if spec.get("csi").is_none_or(Value::is_null) {
            spec.insert("csi".into(), absent_disk(&handle));
        }
    }
    volume
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_a_csi_source_is_left() {
        let spec =
            |spec| without_storage(json!({"metadata": {"name": "a"}, "spec": spec}))["spec"].take();
        assert_eq!(
            spec(json!({"hostPath": {"path": "/tmp/mine"}, "volumeMode": "Block"})),
            json!({"volumeMode": "Block", "csi": {"driver": "disk.churnlab.dev", "volumeHandle": "volume-a"}})
        );
        let ebs = json!({"csi": {"driver": "ebs.csi.aws.com", "volumeHandle": "vol-1"}});
        assert_eq!(spec(ebs.clone()), ebs);
    }
}
