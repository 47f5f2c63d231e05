//! The other values that a field of some type can take.

use std::time::Duration;

use churnlab_fields::Type;
use churnlab_k8s::{Quantity, format_duration, parse_duration};
use serde_json::{Value, json};

/// A wait that is meant to outlast the coming and going of pods is hardly shorter than this.
const LONG_WAIT: Duration = Duration::from_mins(10);

pub(super) fn duration(value: &Value) -> Option<Duration> {
    parse_duration(value.as_str()?).ok()
}

/// `horizon` is how much time a run covers. Two durations that both lie beyond it do the same.
pub(super) fn others(of: &Type, value: &Value, horizon: Duration) -> Vec<Value> {
    let mut others = match of {
        Type::OneOf(words) => words.iter().map(|word| json!(word)).collect(),
        Type::Flag => value.as_bool().map(|flag| json!(!flag)).into_iter().collect(),
        Type::Integer => counts(value, 0, i64::MAX),
        Type::Range { least, most } => counts(value, *least, most.unwrap_or(i64::MAX)),
        Type::CountOrShare => counts_or_shares(value),
        Type::Quantity => quantities(value),
        Type::Duration => {
            let within = |length: &Duration| *length < horizon;
            let Some(now) = duration(value) else { return Vec::new() };
            let longer = within(&now).then(|| (now * 10).max(LONG_WAIT));
            let shorter = Some(now / 10).filter(|length| length.as_secs() > 0 && within(length));
            let whole = |length: Duration| format_duration(Duration::from_secs(length.as_secs()));
            longer.into_iter().chain(shorter).map(|length| json!(whole(length))).collect()
        }
        Type::Text | Type::Cron | Type::Record(_) | Type::List(_) | Type::Map(_) | Type::Any => {
            Vec::new()
        }
    };
    others.retain(|other| other != value);
    others
}

fn scaled(count: i64, least: i64, most: i64) -> [i64; 2] {
    [count.saturating_mul(2).max(1), count / 2].map(|other| other.clamp(least, most))
}

fn counts(value: &Value, least: i64, most: i64) -> Vec<Value> {
    value
        .as_i64()
        .into_iter()
        .flat_map(|count| scaled(count, least, most))
        .map(Value::from)
        .collect()
}

/// Karpenter's budgets write even a count as text.
fn counts_or_shares(value: &Value) -> Vec<Value> {
    let Some(text) = value.as_str() else { return counts(value, 0, i64::MAX) };
    match text.strip_suffix('%').map(str::parse::<i64>) {
        // Twice a small share may still be one node.
        Some(Ok(share)) => [100, share / 2].map(|other| json!(format!("{other}%"))).into(),
        Some(Err(_)) => Vec::new(),
        None => {
            let others = text.parse().into_iter().flat_map(|count| scaled(count, 0, i64::MAX));
            others.map(|count| json!(count.to_string())).collect()
        }
    }
}

pub(super) fn quantity(value: &Value) -> Option<Quantity> {
    churnlab_k8s::spelled(value).parse().ok()
}

fn quantities(value: &Value) -> Vec<Value> {
    let Some(millis) = quantity(value).map(Quantity::millis) else { return Vec::new() };
    // Half of a byte or of a device is no amount.
    let half = if millis % 1000 == 0 { millis / 2000 * 1000 } else { millis / 2 };
    let others = [millis * 2, half].into_iter().filter(|other| *other > 0);
    others.map(|other| json!(Quantity::from_millis(other))).collect()
}
