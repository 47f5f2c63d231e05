//! Predicts where a scenario loops, and plans the runs of sweeps and shrinks. It starts no cluster itself.

pub mod predict;
pub mod shrink;
pub mod sweep;

use serde_json::Value;

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
