//! Whether a `where` test names a field that its kind has, going by the API server's OpenAPI document.

use churnlab_text::{listed, nearest};
use serde_json::Value;

use crate::matching::path_segments;
use crate::{FieldTest, Op};

const MOST_CHOICES: usize = 30;
/// A document whose references go round in a circle must not hang the lab.
const MOST_REFERENCES: usize = 8;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum PathError {
    #[error("there is no field `{given}`; {}", suggestion(given, choices))]
    NoField { given: String, choices: Vec<String> },
    #[error("`{given}` follows a list; pick an item first, as in [0] or [type=Ready]")]
    NoItem { given: String },
    #[error("`{given}` follows a field that has no parts")]
    NoParts { given: String },
    #[error("it is never `{given}`; {}", suggestion(given, choices))]
    NoValue { given: String, choices: Vec<String> },
}

/// What to write in place of a name that is not among the choices.
pub fn suggestion(given: &str, choices: &[String]) -> String {
    match nearest(given, choices.iter().map(String::as_str)) {
        Some(name) => format!("did you mean `{name}`?"),
        None if choices.is_empty() => "it has none".to_owned(),
        None => format!("the choices are {}", listed(choices, MOST_CHOICES)),
    }
}

impl FieldTest {
    /// `schema` is that of the kind, and `document` is what its references point into.
    pub fn check_against(&self, document: &Value, schema: &Value) -> Result<(), PathError> {
        let mut schema = resolved(document, schema);
        for segment in path_segments(&self.path).unwrap_or_default() {
            schema = part(document, schema, segment)?;
        }
        let is_equality = matches!(self.op, Op::Equal | Op::NotEqual) && self.value != "null";
        if is_equality { check_value(schema, &self.value) } else { Ok(()) }
    }
}

/// Null stands for a part of which the schema says nothing, and which may hold anything.
fn part<'a>(document: &'a Value, schema: &'a Value, segment: &str) -> Result<&'a Value, PathError> {
    let given = segment.to_owned();
    if schema["type"] == "array" {
        let item = resolved(document, &schema["items"]);
        match segment.split_once('=') {
            Some((key, value)) => check_value(part(document, item, key)?, value)?,
            None if segment.parse::<usize>().is_ok() => {}
            None => return Err(PathError::NoItem { given }),
        }
        return Ok(item);
    }
    let is_open = schema["x-kubernetes-preserve-unknown-fields"] == true;
    let known = schema["properties"].get(segment).or(schema.get("additionalProperties"));
    match (known, schema["properties"].as_object()) {
        (Some(field), _) => Ok(resolved(document, field)),
        (None, Some(fields)) if !is_open => {
            Err(PathError::NoField { given, choices: fields.keys().cloned().collect() })
        }
        (None, _) if is_open || schema.is_null() || schema["type"] == "object" => Ok(&Value::Null),
        (None, _) => Err(PathError::NoParts { given }),
    }
}

fn check_value(schema: &Value, given: &str) -> Result<(), PathError> {
    let words = schema["enum"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let flags = ["true", "false"].into_iter().filter(|_| schema["type"] == "boolean");
    let choices: Vec<_> = words.chain(flags).map(str::to_owned).collect();
    if choices.is_empty() || choices.iter().any(|choice| choice == given) {
        return Ok(());
    }
    Err(PathError::NoValue { given: given.to_owned(), choices })
}

fn resolved<'a>(document: &'a Value, schema: &'a Value) -> &'a Value {
    let target = |schema: &&'a Value| {
        let reference = schema.get("$ref").or(schema["allOf"][0].get("$ref"))?;
        Some(document.pointer(reference.as_str()?.strip_prefix('#')?).unwrap_or(&Value::Null))
    };
    std::iter::successors(Some(schema), target).take(MOST_REFERENCES).last().unwrap_or(schema)
}
