//! Reads values of objects that may have any shape.

use serde_json::Value;

/// A value as text, whichever type YAML gave it.
pub fn spelled(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// A number or a quantity, whether or not it is quoted.
pub fn figure(value: &Value) -> Option<f64> {
    let text = spelled(value);
    let plain = text.trim().parse().ok().filter(|number: &f64| number.is_finite());
    plain.or_else(|| Some(text.parse::<crate::Quantity>().ok()?.as_f64()))
}
