use churnlab_report::{ExportError, RunFolder, export};
use churnlab_scenario::{Overrides, load, read_documents, to_yaml};
use serde_json::json;

use crate::Stored;

/// The fixture, with secrets in its scenario and a local path in its log.
fn stored() -> Stored {
    let stored = Stored::new();
    let mut scenario =
        read_documents("", stored.read("scenario.yaml").as_bytes()).unwrap().remove(0);
    let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "db"}, "stringData": {"a": "hunter2"}});
    scenario["setup"].as_array_mut().unwrap().push(secret);
    scenario["vars"]["DB_PASSWORD"] = json!("hunter2");
    let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "db"}, "spec": {"containers": [{"args": ["--pw=hunter2"]}]}});
    scenario["setup"].as_array_mut().unwrap().push(pod);
    stored.write("scenario.yaml", &to_yaml(&scenario));
    let objects = json!([{"kind": "NodeClaim", "metadata": {"name": "a", "managedFields": []}}, {"kind": "Node"}]);
    stored.write("loop/1/objects.json", &objects.to_string());
    stored.write("loop/1/karpenter.log", "dial /home/me/cloud.sock\n");
    stored
}

#[test]
fn a_bundle_is_complete_and_holds_nothing_private() {
    let stored = stored();
    let (folder, to) = (RunFolder::open(&stored.path).unwrap(), stored.path.join("bundle"));
    for file in export(&folder, None, &to).unwrap() {
        let text = stored.read(&format!("bundle/{file}"));
        assert!(!text.contains("hunter2") && !text.contains("/home/"), "{file}: {text}");
    }
    insta::assert_snapshot!("issue", stored.read("bundle/ISSUE.md"));
    assert_eq!(stored.read("bundle/nodeclaims.yaml"), "kind: NodeClaim\nmetadata:\n  name: a\n");
    let plans = load(&to.join("scenario.yaml"), &Overrides::default()).unwrap().plans;
    let releases: Vec<_> = plans.iter().map(|plan| plan.karpenter.version.as_str()).collect();
    assert_eq!(releases, ["v1.15.2"; 2], "the stored scenario says `latest`");

    assert!(matches!(export(&folder, None, &to), Err(ExportError::Occupied { .. })));
    assert!(matches!(export(&folder, Some("other"), &to), Err(ExportError::UnknownVariant { .. })));
}
