//! Takes Karpenter's lines out of what collectors, exports and people put around them.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Map, Value};

/// An indented record that is longer than this is none of Karpenter's.
const LONGEST_RECORD: usize = 4 << 20;
/// Labels in braces may stand before the JSON.
const MOST_BRACES_TRIED: usize = 4;

/// Zap's console encoding: a time, a level, a logger, perhaps a caller, the message, and the fields as JSON.
static CONSOLE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(\d{4}-\d\d-\d\dT\S+)\s+(DEBUG|INFO|WARN|ERROR)\s+((?:controller|webhook)\S*)\s+(?:\S+\.go:\d+\s+)?(.*?)(?:\s+(\{".*\}))?\s*$"#;
    Regex::new(pattern).expect("the pattern is constant")
});

/// Takes a file line by line, and gives each of Karpenter's records as one line of JSON. Any other line passes as it is.
#[derive(Default)]
pub(super) struct Unwrapper {
    /// The lines of the indented objects that are open.
    held: String,
    /// Where each of those begins.
    open: Vec<usize>,
    /// So many of them, from the outside, have already given a record, and so are only envelopes.
    envelopes: usize,
}

impl Unwrapper {
    pub(super) fn take(&mut self, line: &str, visit: &mut impl FnMut(&str)) {
        let from_brace = line.find('{').map_or("", |brace| &line[brace..]);
        if from_brace.starts_with(r#"{"level":""#) && from_brace.contains(r#""time":""#) {
            return visit(line);
        }
        let trimmed = line.trim();
        if trimmed.ends_with('{') {
            self.open.push(self.held.len() + trimmed.len() - 1);
        }
        if self.open.is_empty() {
            let is_punctuation = trimmed.chars().all(|letter| "[],".contains(letter));
            // CloudWatch's columns have such names.
            let is_header = trimmed.trim_start_matches('"').starts_with('@');
            if !is_punctuation && !is_header && !unwrap_text(line, visit) {
                visit(line);
            }
            return;
        }
        self.held += trimmed;
        if trimmed.starts_with('}')
            && let Some(start) = self.open.pop()
        {
            let is_envelope = self.open.len() < self.envelopes;
            if is_envelope || unwrap_text(&self.held[start..], visit) {
                self.held.truncate(start);
                self.envelopes = self.open.len();
            }
        }
        if self.open.is_empty() || self.held.len() > LONGEST_RECORD {
            *self = Self::default();
        }
    }
}

/// Returns whether the text held a record.
fn unwrap_text(text: &str, visit: &mut impl FnMut(&str)) -> bool {
    // CSV doubles the quotes within a cell.
    if text.contains(r#"{""level"""#) {
        return unwrap_text(&text.replace(r#""""#, "\""), visit);
    }
    for (brace, _) in text.match_indices('{').take(MOST_BRACES_TRIED) {
        let mut values = serde_json::Deserializer::from_str(&text[brace..]).into_iter::<Value>();
        match values.next() {
            // What stands before it may hold the time.
            Some(Ok(record)) if is_record(&record) && record["log"].is_null() => {
                visit(text);
                return true;
            }
            Some(Ok(value)) => {
                // An export on one line may be a list of such objects.
                let whole =
                    text.trim_start().starts_with('[').then(|| serde_json::from_str(text).ok());
                if unwrap_value(&whole.flatten().unwrap_or(value), visit) {
                    return true;
                }
            }
            Some(Err(_)) | None => {}
        }
    }
    console_record(text).map(|record| visit(&record)).is_some()
}

fn is_record(value: &Value) -> bool {
    value["level"].is_string() && value["message"].is_string()
}

fn unwrap_value(value: &Value, visit: &mut impl FnMut(&str)) -> bool {
    match value {
        Value::Object(_) if is_record(value) => {
            visit(&value.to_string());
            true
        }
        // Fluent Bit holds one record twice, as text and as fields.
        Value::Object(fields) => fields.values().any(|field| unwrap_value(field, visit)),
        Value::Array(items) => items.iter().filter(|item| unwrap_value(item, visit)).count() > 0,
        Value::String(text) => text.contains(['{', '\t']) && unwrap_text(text, visit),
        Value::Null | Value::Bool(_) | Value::Number(_) => false,
    }
}

fn console_record(text: &str) -> Option<String> {
    let parts = CONSOLE.captures(text)?;
    let keys = ["time", "level", "logger", "message"].into_iter().zip(1..);
    let mut record: Map<_, _> =
        keys.map(|(key, part)| (key.to_owned(), parts[part].into())).collect();
    if let Some(fields) = parts.get(5) {
        record.extend(serde_json::from_str::<Map<_, _>>(fields.as_str()).ok()?);
    }
    Some(Value::from(record).to_string())
}
