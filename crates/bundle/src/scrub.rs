//! Keeps credentials and this machine's paths out of a bundle.

use std::sync::LazyLock;

use churnlab_text::REDACTED;
use regex::{Captures, Regex};
use serde_json::Value;

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

static URL_PASSWORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"(://[^\s/:@]*:)[^\s/@]+@"));
/// Go's stack traces put a path after an escaped tab.
static LOCAL_PATH: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?m)(^|[\s"'=(`]|\\t|unix://)(/(?:[^\s"'\\/]+/)+)"#));

/// Loading has dropped what the lab never reads. A URL may also stand in a field that it keeps.
pub(crate) fn passwords(value: &mut Value) {
    match value {
        Value::String(text) => *text = hide_passwords(text),
        Value::Array(items) => items.iter_mut().for_each(passwords),
        Value::Object(fields) => fields.values_mut().for_each(passwords),
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}

pub(crate) fn hide_passwords(text: &str) -> String {
    URL_PASSWORD.replace_all(text, format!("${{1}}{REDACTED}@")).into_owned()
}

/// Cuts each absolute path down to its last part. The API server's paths are kept.
pub(crate) fn text(text: &str) -> String {
    let shorten = |found: &Captures| {
        let of_api = found[2].starts_with("/api/") || found[2].starts_with("/apis/");
        if of_api { found[0].to_owned() } else { format!("{}.../", &found[1]) }
    };
    hide_passwords(&LOCAL_PATH.replace_all(text, shorten))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn paths_are_shortened() {
        for (text, expected) in [
            ("dial unix /tmp/lab-1/cloud.sock: refused", "dial unix .../cloud.sock: refused"),
            (
                r#"{"stack":"main.run\n\t/home/me/src/main.go:3"}"#,
                r#"{"stack":"main.run\n\t.../main.go:3"}"#,
            ),
            (
                "GET /apis/karpenter.sh/v1 https://example.com/a/b",
                "GET /apis/karpenter.sh/v1 https://example.com/a/b",
            ),
            (
                r#""caller":"provisioning/provisioner.go:1""#,
                r#""caller":"provisioning/provisioner.go:1""#,
            ),
        ] {
            assert_eq!(super::text(text), expected);
        }
    }

    #[test]
    fn a_password_in_a_url_is_hidden() {
        let mut value = json!([{"image": "oci://me:hunter2@host/a", "name": "a:b@c"}]);
        super::passwords(&mut value);
        assert_eq!(value, json!([{"image": "oci://me:redacted@host/a", "name": "a:b@c"}]));
    }
}
