//! How long a container's lifecycle hook takes. No command runs, so only its sleeps count.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

static SLEEP: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\bsleep +([0-9]+)(\.[0-9]+)?([mhd]\b)?").expect("the pattern is valid")
});

/// The seconds of a hook's `sleep` action, or the sum of the sleeps in its command.
pub fn hook_seconds(hook: &Value) -> u64 {
    let words = hook["exec"]["command"].as_array().into_iter().flatten();
    let line = words.filter_map(Value::as_str).collect::<Vec<_>>().join(" ");
    let sleeps = SLEEP.captures_iter(&line).filter_map(|sleep| {
        let unit = match sleep.get(3).map(|unit| unit.as_str()) {
            Some("m") => 60,
            Some("h") => 3600,
            Some(_) => 86_400,
            None => 1,
        };
        Some(u64::from(sleep[1].parse::<u32>().ok()?) * unit)
    });
    hook["sleep"]["seconds"].as_u64().unwrap_or_else(|| sleeps.sum())
}

/// A hook that takes this long. Unlike the `sleep` action, a command may outlast the pod's grace period.
pub fn sleeping(seconds: u64) -> Value {
    json!({"exec": {"command": ["sleep", seconds.to_string()]}})
}
