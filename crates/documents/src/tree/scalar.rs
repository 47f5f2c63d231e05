//! A scalar keeps its text beside its type, so that `1.30` is still a version.

use std::rc::Rc;

use serde_json::{Number, Value};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Scalar {
    pub text: Rc<str>,
    pub of: Type,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Type {
    Text,
    Flag,
    Number,
}

impl Type {
    /// Of an unquoted scalar. `no` and `on` are text, as in YAML 1.2.
    pub(crate) fn of_plain(text: &str) -> Self {
        match text {
            "true" | "True" | "TRUE" | "false" | "False" | "FALSE" => Self::Flag,
            _ if number(text).is_some() => Self::Number,
            _ => Self::Text,
        }
    }
}

impl Scalar {
    pub fn text(text: &str) -> Self {
        Self { text: text.into(), of: Type::Text }
    }

    pub fn plain(text: &str) -> Self {
        Self { text: text.into(), of: Type::of_plain(text) }
    }

    pub fn to_json(&self) -> Value {
        match self.of {
            Type::Text => Value::from(&*self.text),
            Type::Flag => self.text.eq_ignore_ascii_case("true").into(),
            Type::Number => number(&self.text).map_or(Value::Null, Value::Number),
        }
    }
}

/// `0644` is octal, as kubectl reads it.
pub fn number(text: &str) -> Option<Number> {
    let octal = text.strip_prefix("0o").or_else(|| text.strip_prefix('0'));
    let whole = match (text.strip_prefix("0x"), octal) {
        (Some(digits), _) | (_, Some(digits)) if digits.starts_with(['-', '+']) => None,
        (Some(digits), _) => i64::from_str_radix(digits, 16).ok(),
        (_, Some(digits)) => i64::from_str_radix(digits, 8).ok(),
        _ => None,
    };
    match whole.or_else(|| text.parse().ok()) {
        Some(whole) => Some(whole.into()),
        None => text
            .parse::<u64>()
            .ok()
            .map(Number::from)
            .or_else(|| Number::from_f64(text.parse().ok()?)),
    }
}
