use std::path::{Path, PathBuf};

use churnlab_documents::{MemoryFiles, read_documents};
use churnlab_scenario::discover_in;
use serde_json::json;

use crate::saving::ENCODINGS;
use crate::{APP, EVERYTHING};

#[test]
fn objects_read_alike_from_documents_lists_and_streams() {
    let objects = read_documents("app", APP.as_bytes()).unwrap();
    assert_eq!(objects.len(), 2);
    let list = json!({"items": objects, "kind": "List"});
    let others = [
        format!("{list:#}"),
        churnlab_documents::to_yaml(&list),
        format!("{}\n{}", objects[0], objects[1]),
    ];
    for bytes in others.iter().flat_map(|text| ENCODINGS.map(|(_, save)| save(text))) {
        assert_eq!(read_documents("app", &bytes).unwrap(), objects);
    }
}

#[test]
fn scalars_and_merge_keys_read_as_kubernetes_users_expect() {
    let text = "base: &base {a: no, b: 0644}\nmerged: {<<: *base, a: '1', c: 1.5, d: ~}";
    let merged = &read_documents("x", text.as_bytes()).unwrap()[0]["merged"];
    assert_eq!(*merged, json!({"a": "1", "b": 420, "c": 1.5, "d": null}));
}

#[test]
fn a_cut_off_or_binary_file_names_the_cause() {
    for (bytes, cause) in [
        (&b"{\"items\": [{"[..], "invalid JSON"),
        (b"a: [1,", "invalid YAML"),
        (b"a: \xff", "UTF-8"),
    ] {
        let error = read_documents("x", bytes).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn discovery_finds_broken_scenarios_and_no_manifests() {
    let files = MemoryFiles::from_iter([
        ("a/good.yml", EVERYTHING),
        ("a/b/broken.yaml", "apiVersion: churnlab/v1\nsteps: ["),
        ("a/b/app.yaml", APP),
        ("a/catalog.yaml", "apiVersion: churnlab/v1\nkind: Catalog"),
        ("a/.hidden.yaml", EVERYTHING),
        ("a/results/1/scenario.yaml", EVERYTHING),
        ("a/results/1/batch.json", "{}"),
    ]);
    let found = discover_in(&files, Path::new("a")).unwrap();
    assert_eq!(found, ["a/b/broken.yaml", "a/good.yml"].map(PathBuf::from));
    assert_eq!(discover_in(&files, Path::new("a/results/1")).unwrap().len(), 1);
}
