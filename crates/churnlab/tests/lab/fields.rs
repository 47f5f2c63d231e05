//! The table of fields, held against the schemas of the API server and of the newest releases' CRDs.

use std::collections::BTreeSet;
use std::fs;

use churnlab_documents::read_documents;
use churnlab_fields::{KindUse, Treatment, Type};
use churnlab_k8s::kinds::KINDS;
use churnlab_toolchain::{Codebase, KarpenterSource, Toolchain};
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::{Lab, list};

/// Walks one schema beside the table, and collects what the table must be given.
struct Audit<'a> {
    definitions: &'a Value,
    gaps: BTreeSet<String>,
    fields_seen: usize,
}

impl<'a> Audit<'a> {
    fn resolved(&self, schema: &'a Value) -> &'a Value {
        match schema["$ref"].as_str().or(schema["allOf"][0]["$ref"].as_str()) {
            Some(reference) => &self.definitions[reference.rsplit('/').next().unwrap()],
            None => schema,
        }
    }

    fn record(&mut self, name: &str, schema: &'a Value) {
        let is_kind =
            !schema["properties"]["metadata"].is_null() && !schema["properties"]["kind"].is_null();
        for (key, written) in schema["properties"].as_object().into_iter().flatten() {
            if is_kind && ["apiVersion", "kind", "status"].contains(&key.as_str()) {
                continue;
            }
            self.fields_seen += 1;
            let Some(field) = churnlab_fields::record(name).iter().find(|field| field.name == key)
            else {
                self.gaps.insert(format!("{name}.{key} needs a row"));
                continue;
            };
            let whole = self.resolved(written);
            let item = whole.get("items").map_or(whole, |item| self.resolved(item));
            if whole.get("items").is_some() != matches!(field.of, Type::List(_)) {
                self.gaps.insert(format!("{name}.{key} has another type"));
            }
            if let Type::OneOf(values) = field.of.item() {
                let new = list(&item["enum"])
                    .iter()
                    .filter(|value| !values.contains(&value.as_str().unwrap()));
                self.gaps.extend(new.map(|value| format!("{name}.{key} needs the value {value}")));
            }
            match field.of.record() {
                Some(inner) => self.record(inner, item),
                None if field.treatment == Treatment::Honoured
                    && item.get("properties").is_some() =>
                {
                    self.gaps
                        .insert(format!("{name}.{key} is honoured, so its own fields need rows"));
                }
                None => {}
            }
        }
    }
}

fn audit(definitions: &Value, kind: &str, schema: &Value) -> (BTreeSet<String>, usize) {
    let mut audit = Audit { definitions, gaps: BTreeSet::new(), fields_seen: 0 };
    audit.record(kind, schema);
    (audit.gaps, audit.fields_seen)
}

#[track_caller]
fn assert_covered(definitions: &Value, kind: &str, schema: &Value) {
    let (gaps, fields_seen) = audit(definitions, kind, schema);
    assert!(gaps.is_empty(), "crates/fields/src/fields.txt is behind: {gaps:#?}");
    assert!(fields_seen > 2, "the schema of {kind} has no fields");
}

#[test]
fn every_field_of_the_api_server_has_its_row() {
    let lab = Lab::new();
    let scenario =
        "{apiVersion: churnlab/v1, kind: Scenario, name: idle, karpenter: {version: v1.14.1},
      cloud: {catalog: ovh, flavors: [c3-4]}, steps: [wait: 1s]}";
    lab.write("idle.yaml", scenario);
    let mut running = lab.start(lab.run_command(&["idle.yaml", "--keep"]));
    let line = running.kubectl_line();
    let kubectl = line.trim().split(" get ").next().unwrap();
    let is_built_in = |group: &str| !group.contains("karpenter");
    let mut kinds = 0;
    for kind in KINDS.iter().filter(|kind| is_built_in(kind.group())) {
        if churnlab_fields::use_of(&json!({"apiVersion": kind.api_version, "kind": kind.name}))
            != KindUse::Listed
        {
            continue;
        }
        let root = if kind.group().is_empty() { "api" } else { "apis" };
        let mut shell = lab.program("sh");
        shell.args(["-c", &format!("{kubectl} get --raw /openapi/v3/{root}/{}", kind.api_version)]);
        let document: Value =
            serde_json::from_str(&lab.start(shell).wait().exits(0).stdout).unwrap();
        let definitions = &document["components"]["schemas"];
        let mut all = definitions.as_object().unwrap().iter();
        let (_, schema) = all
            .find(|(name, _)| name.ends_with(&format!(".{}.{}", kind.version(), kind.name)))
            .unwrap();
        assert_covered(definitions, kind.name, schema);
        kinds += 1;
    }
    assert!(kinds >= 18, "{kinds}");
    running.signal(Signal::INT);
    running.ends();
}

#[test]
fn every_field_of_the_newest_crds_has_its_row() {
    let toolchain = Toolchain::open(|progress| eprintln!("{progress}")).unwrap();
    let mut kinds = BTreeSet::new();
    for codebase in [Codebase::Core, Codebase::Aws] {
        let latest = KarpenterSource::release(codebase, "latest").unwrap();
        for path in toolchain.karpenter(codebase, &latest).unwrap().crds {
            let definition = read_documents("crd", &fs::read(path).unwrap()).unwrap().remove(0);
            let kind = definition["spec"]["names"]["kind"].as_str().unwrap();
            for version in list(&definition["spec"]["versions"])
                .iter()
                .filter(|_| !churnlab_fields::record(kind).is_empty())
            {
                assert_covered(&Value::Null, kind, &version["schema"]["openAPIV3Schema"]);
                kinds.insert(kind.to_owned());
            }
        }
    }
    assert_eq!(Vec::from_iter(kinds), ["EC2NodeClass", "NodeClaim", "NodeOverlay", "NodePool"]);
}

#[test]
fn a_new_field_or_value_asks_for_its_row() {
    let policy = json!({"properties": {"consolidationPolicy": {"enum": ["WhenEmpty", "Eager"]}}});
    let schema =
        json!({"properties": {"spec": {"properties": {"novelty": {}, "disruption": policy}}}});
    assert_eq!(
        Vec::from_iter(audit(&Value::Null, "NodePool", &schema).0),
        [
            "Disruption.consolidationPolicy needs the value \"Eager\"",
            "NodePoolSpec.novelty needs a row"
        ]
    );
}
