use std::collections::BTreeSet;

use churnlab_documents::{Disk, read_documents};
use churnlab_scenario::{Overrides, discover_in, json_schema, load_from, with_reference_tables};
use regex::Regex;
use serde_json::{Value, json};

use crate::{EVERYTHING, load_bytes, loaded, repository};

#[test]
fn the_committed_schema_is_current() {
    let committed =
        std::fs::read_to_string(repository().join("docs/scenario.schema.json")).unwrap();
    assert!(committed == format!("{:#}\n", json_schema()), "run `cargo xtask reference`");
}

#[test]
fn the_manuals_tables_are_current() {
    for name in ["scenarios.md", "catalogs.md", "metrics.md"] {
        let page = std::fs::read_to_string(repository().join("docs").join(name)).unwrap();
        assert!(page == with_reference_tables(&page), "run `cargo xtask reference`");
        assert_ne!(
            with_reference_tables(&page.replace("\n| `", "\n| `stale")),
            page.replace("\n| `", "\n| `stale"),
            "{name} has no generated table"
        );
    }
}

#[test]
fn the_schema_accepts_every_expanded_scenario() {
    let schema = json_schema();
    let folders = ["scenarios", "crates/churnlab/tests"]
        .map(|it| discover_in(&Disk, &repository().join(it)).unwrap());
    // That one loads only with its provider.
    let files = folders
        .iter()
        .flatten()
        .filter(|path| !path.ends_with("own-provider.yaml"))
        .map(|path| load_from(&Disk, path, &Overrides::default()));
    for scenario in files.chain([load_bytes(EVERYTHING.as_bytes(), &[])]).map(loaded) {
        assert!(accepts(&schema, &schema, &scenario.expand()), "{}", scenario.identity.name);
    }
}

#[test]
fn the_reference_names_every_key() {
    let read = |page| std::fs::read_to_string(repository().join("docs").join(page)).unwrap();
    let pages = ["scenarios.md", "catalogs.md", "metrics.md"].map(read).concat();
    let schema = json_schema();
    let records = schema["definitions"].as_object().unwrap().values();
    let keys =
        records.filter_map(|record| record["properties"].as_object()).flat_map(|keys| keys.keys());
    // Spans and fenced blocks alike lie between an odd backtick and the next.
    let code = pages.split('`').skip(1).step_by(2);
    let words: BTreeSet<_> =
        code.flat_map(|it| it.split(|c: char| !c.is_alphanumeric() && !"._".contains(c))).collect();
    let is_named =
        |key: &str| words.iter().any(|it| *it == key || it.split('.').any(|it| it == key));
    let missing = Vec::from_iter(keys.filter(|key| !is_named(key)));
    assert!(missing.is_empty(), "{missing:?}");
}

#[test]
fn the_schema_accepts_every_shipped_scenario_and_no_unknown_key() {
    let schema = json_schema();
    let shipped = discover_in(&Disk, &repository().join("scenarios")).unwrap();
    for bytes in shipped.iter().map(|path| std::fs::read(path).unwrap()).chain([EVERYTHING.into()])
    {
        let mut scenario = read_documents("scenario", &bytes).unwrap().remove(0);
        assert!(accepts(&schema, &schema, &scenario), "{}", scenario["name"]);
        scenario["steps"] = json!([{"wiat": "1m"}]);
        assert!(!accepts(&schema, &schema, &scenario));
    }
}

/// Validates with the few keywords that the schema uses.
fn accepts(root: &Value, schema: &Value, value: &Value) -> bool {
    let many = |rule: &Value| rule.as_array().cloned().unwrap_or_else(|| vec![rule.clone()]);
    let matches = |pattern: &str, text| Regex::new(pattern).unwrap().is_match(text);
    schema.as_object().unwrap().iter().all(|(keyword, rule)| match keyword.as_str() {
        "$ref" => accepts(root, root.pointer(&rule.as_str().unwrap()[1..]).unwrap(), value),
        "allOf" => many(rule).iter().all(|one| accepts(root, one, value)),
        "anyOf" => many(rule).iter().any(|one| accepts(root, one, value)),
        "enum" => many(rule).contains(value),
        "type" => many(rule).iter().any(|name| has_type(value, name.as_str().unwrap())),
        "required" => many(rule).iter().all(|key| value.get(key.as_str().unwrap()).is_some()),
        "minimum" => value.as_f64().is_none_or(|number| Some(number) >= rule.as_f64()),
        "pattern" => value.as_str().is_none_or(|text| matches(rule.as_str().unwrap(), text)),
        "items" => value.as_array().into_iter().flatten().all(|item| accepts(root, rule, item)),
        "additionalProperties" => value.as_object().into_iter().flatten().all(|(key, item)| {
            let mut patterns = schema["patternProperties"].as_object().into_iter().flatten();
            let own = schema["properties"].get(key);
            let own = own.or_else(|| {
                patterns.find(|(pattern, _)| matches(pattern, key)).map(|(_, own)| own)
            });
            own.or(rule.is_object().then_some(rule)).is_some_and(|own| accepts(root, own, item))
        }),
        "$schema" | "title" | "description" | "definitions" | "properties"
        | "patternProperties" => true,
        other => panic!("this test does not know the keyword {other}"),
    })
}

fn has_type(value: &Value, name: &str) -> bool {
    match value {
        Value::Null => name == "null",
        Value::Bool(_) => name == "boolean",
        Value::Number(number) => name == "number" || (name == "integer" && !number.is_f64()),
        Value::String(_) => name == "string",
        Value::Array(_) => name == "array",
        Value::Object(_) => name == "object",
    }
}
