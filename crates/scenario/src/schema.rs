//! The JSON Schema that editors use.

use churnlab_documents::shape::{Key, Record, Shape};
use churnlab_plan::{METRICS, Metric};
use serde_json::{Map, Value, json};

use crate::read::SCENARIO;

/// A JSON Schema (draft 7) for scenario files. It checks keys and shapes; `load` checks much more.
pub fn json_schema() -> Value {
    let mut definitions = Map::new();
    let variable = json!({"type": "string", "pattern": r"\$\{"});
    definitions.insert("variable".to_owned(), variable);
    let root = reference(&SCENARIO, &mut definitions);
    json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "churnlab scenario",
        "required": ["apiVersion", "kind", "name"],
        "allOf": [root],
        "definitions": definitions,
    })
}

fn reference(record: &Record, definitions: &mut Map<String, Value>) -> Value {
    if !definitions.contains_key(record.name) {
        // Steps hold steps, so claim the name first.
        definitions.insert(record.name.to_owned(), Value::Null);
        definitions[record.name] = definition(record, definitions);
    }
    json!({"$ref": format!("#/definitions/{}", record.name)})
}

fn definition(record: &Record, definitions: &mut Map<String, Value>) -> Value {
    let mut properties = Map::new();
    for Key(name, shape, meaning) in record.keys() {
        let mut property = schema(shape, definitions);
        property["description"] = json!(meaning);
        properties.insert((*name).to_owned(), property);
    }
    let mut definition = json!({"type": ["object", "null"], "additionalProperties": false});
    if record.has_metrics {
        let mut families = json!({r"^(flavor\..+\.launched|aws\.calls\..+|phase\..+)$": {}});
        for Metric { name, meaning, .. } in METRICS {
            let described = json!({"description": meaning});
            match Metric::capacity_type_of(name) {
                Some(of) => families[format!(r"^nodes\.launched\.{of}$")] = described,
                None => drop(properties.insert((*name).to_owned(), described)),
            }
        }
        definition["patternProperties"] = families;
    }
    definition["properties"] = properties.into();
    definition
}

fn schema(shape: &Shape, definitions: &mut Map<String, Value>) -> Value {
    let or_variable = |plain| json!({"anyOf": [plain, {"$ref": "#/definitions/variable"}]});
    match shape {
        Shape::Text => json!({"type": ["string", "number"]}),
        Shape::Scalar => json!({"type": ["string", "number", "boolean", "null"]}),
        Shape::Object => json!({"type": "object"}),
        Shape::Flag => or_variable(json!({"type": "boolean"})),
        Shape::Count => or_variable(json!({"type": "integer", "minimum": 0})),
        Shape::Number => or_variable(json!({"type": "number", "minimum": 0})),
        Shape::Duration => {
            json!({"type": ["string", "integer"], "pattern": r"^(0|([0-9.]+(ms|s|m|h|d) ?)+)$|\$\{"})
        }
        Shape::Word(words) => or_variable(json!({"enum": words()})),
        Shape::Many(item) => {
            let item = schema(item, definitions);
            json!({"anyOf": [{"type": "array", "items": item}, item]})
        }
        Shape::Map(value) => {
            json!({"type": ["object", "null"], "additionalProperties": schema(value, definitions)})
        }
        Shape::Record(record) => json!({"allOf": [reference(record, definitions)]}),
        Shape::Either(shapes) => {
            json!({"anyOf": shapes.iter().map(|shape| schema(shape, definitions)).collect::<Value>()})
        }
    }
}
