//! Which of a scenario's variables hold a credential, going by their names.

use std::sync::LazyLock;

use churnlab_k8s::{Quantity, parse_duration};
use regex::Regex;
use serde_json::Value;

/// A shorter value would be found by chance inside other words.
pub const SHORTEST: usize = 6;

static SENSITIVE_NAME: LazyLock<Regex> = LazyLock::new(|| {
    let keys = "(api|access|private|signing|encryption|license|ssh)[_.-]?key";
    let pattern = format!(
        r"(?i)passw(or)?d|passphrase|(\b|_)(pass|pwd)(\b|_)|token|secret|credential|{keys}"
    );
    Regex::new(&pattern).expect("the pattern is valid")
});

/// The variable's value, if it is a secret. `TOKENIZER_MEMORY: 2Gi` and `TOKEN_TTL: 1h` are settings.
pub fn value_of(name: &str, value: &Value) -> Option<String> {
    let text = churnlab_k8s::spelled(value);
    let is_code = text.len() >= SHORTEST && text.bytes().all(|byte| byte.is_ascii_digit());
    let ends_the_name = SENSITIVE_NAME.find_iter(name).any(|word| word.end() == name.len());
    let is_setting = text.trim().is_empty()
        || value.is_boolean()
        || is_measure(&text) && !is_code && !ends_the_name;
    (SENSITIVE_NAME.is_match(name) && !is_setting).then_some(text)
}

/// Whether a JSON text holds the secret. A short one counts only as a whole word.
pub fn is_in(secret: &str, json: &str) -> bool {
    if secret.len() < SHORTEST {
        return json.split(|c: char| !c.is_alphanumeric()).any(|word| word == secret);
    }
    let quoted = Value::from(secret).to_string();
    json.contains(&quoted[1..quoted.len() - 1])
}

pub fn is_measure(text: &str) -> bool {
    text.parse::<Quantity>().is_ok() || parse_duration(text).is_ok()
}
