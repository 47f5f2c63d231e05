//! The forms in which a secret value can turn up.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD, URL_SAFE_NO_PAD};
use churnlab_fields::secret_variable::SHORTEST;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

const ESCAPED_IN_URLS: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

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
