//! Which names suggest a credential, and the forms in which its value can turn up.

use std::sync::LazyLock;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD, URL_SAFE_NO_PAD};
use churnlab_scenario::{Quantity, parse_duration};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use regex::Regex;
use serde_json::Value;

pub(crate) const REDACTED: &str = "redacted";

/// A shorter value would be found by chance inside other words.
pub(crate) const SHORTEST: usize = 6;

const ESCAPED_IN_URLS: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

static SENSITIVE_NAME: LazyLock<Regex> = LazyLock::new(|| {
    let keys = "(api|access|private|signing|encryption|license|ssh)[_.-]?key";
    let pattern = format!(
        r"(?i)passw(or)?d|passphrase|(\b|_)(pass|pwd)(\b|_)|token|secret|credential|{keys}"
    );
    Regex::new(&pattern).expect("the pattern is valid")
});

pub(crate) fn is_sensitive(name: &str) -> bool {
    SENSITIVE_NAME.is_match(name)
}

/// The variable's value, if it is a secret. `TOKENIZER_MEMORY: 2Gi` and `TOKEN_TTL: 1h` are settings.
pub(crate) fn of_variable(name: &str, value: &Value) -> Option<String> {
    let text = spelled(value);
    let is_measure = text.parse::<Quantity>().is_ok() || parse_duration(&text).is_ok();
    let is_code = text.len() >= SHORTEST && text.bytes().all(|byte| byte.is_ascii_digit());
    let ends_the_name = SENSITIVE_NAME.find_iter(name).any(|word| word.end() == name.len());
    let is_setting =
        text.trim().is_empty() || value.is_boolean() || is_measure && !is_code && !ends_the_name;
    (is_sensitive(name) && !is_setting).then_some(text)
}

/// The secret as it is written, escaped and encoded, each with what takes its place.
pub(crate) fn forms(secret: &str, stand_in: &str) -> Vec<(String, String)> {
    let in_json = |text: &str| {
        let quoted = Value::from(text).to_string();
        quoted[1..quoted.len() - 1].to_owned()
    };
    let by_go =
        in_json(secret).replace('<', r"\u003c").replace('>', r"\u003e").replace('&', r"\u0026");
    let in_url = utf8_percent_encode(secret, ESCAPED_IN_URLS).to_string();
    let escaped = [
        secret.to_owned(),
        secret.trim().to_owned(),
        secret.replace("${", "$${"),
        in_json(secret),
        // A log line may quote an object that quotes the value.
        in_json(&in_json(secret)),
        in_json(&by_go),
        by_go,
        in_url.replace("%20", "+"),
        in_url,
        regex::escape(secret),
    ];
    let mut forms = Vec::from(escaped.map(|form| (form, stand_in.to_owned())));
    forms.push((STANDARD.encode(secret), STANDARD.encode(stand_in)));
    if secret.len() >= SHORTEST {
        // Inside a longer base64 text it can start at three offsets. Zeros of the same length keep that text valid.
        for (engine, offset) in itertools::iproduct!([STANDARD_NO_PAD, URL_SAFE_NO_PAD], 0..3usize)
        {
            let encoded = engine.encode([&[0; 2][..offset], secret.as_bytes()].concat());
            let own = &encoded[(offset * 8).div_ceil(6)..(offset + secret.len()) * 8 / 6];
            forms.push((own.to_owned(), "A".repeat(own.len())));
        }
    }
    forms
}

/// A scalar without quotes.
pub(crate) fn spelled(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}
