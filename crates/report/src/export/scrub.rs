//! Keeps credentials and this machine's paths out of a bundle.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

use super::secrets::StandIns;
use crate::secret::spelled;
use crate::secret::{REDACTED, SHORTEST, is_sensitive};

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

static URL_PASSWORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"(://[^\s/:@]*:)[^\s/@]+@"));
/// Go's stack traces put a path after an escaped tab.
static LOCAL_PATH: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?m)(^|[\s"'=(`]|\\t|unix://)(/(?:[^\s"'\\/]+/)+)"#));

/// Blanks Secrets, and values whose names suggest a credential. No pod runs in the lab, so the result stays the same.
pub(super) fn credentials(value: &mut Value, stand_ins: &mut StandIns) {
    match value {
        Value::String(text) => *text = hide_passwords(text),
        Value::Array(items) => items.iter_mut().for_each(|item| credentials(item, stand_ins)),
        Value::Object(fields) => {
            let is_secret = fields.get("kind").is_some_and(|kind| kind == "Secret");
            let target = fields.get("of").and_then(Value::as_str).unwrap_or_default();
            let patches_secret = target.split('/').next() == Some("Secret");
            fields.shift_remove("kubectl.kubernetes.io/last-applied-configuration");
            for (key, field) in fields {
                match key.as_str() {
                    // Some types of Secret must hold JSON, so the blank is `{}`.
                    "data" if is_secret => blank(field, |_| true, "e30="),
                    "with" if patches_secret => {
                        field
                            .get_mut("data")
                            .into_iter()
                            .for_each(|it| blank(it, |_| true, "e30="));
                    }
                    "stringData" => blank(field, |_| true, "{}"),
                    "data" => blank(field, is_sensitive, REDACTED),
                    "env" => field
                        .as_array_mut()
                        .into_iter()
                        .flatten()
                        .for_each(|it| blank_variable(it, stand_ins)),
                    _ => {}
                }
                credentials(field, stand_ins);
            }
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}

fn blank(map: &mut Value, is_blanked: fn(&str) -> bool, with: &str) {
    for (name, value) in map.as_object_mut().into_iter().flatten() {
        let may_be_secret = value.is_string() || spelled(value).len() >= SHORTEST;
        if may_be_secret && is_blanked(name) {
            *value = with.into();
        }
    }
}

/// A change of value rolls a workload, so values that differ must still differ.
fn blank_variable(variable: &mut Value, stand_ins: &mut StandIns) {
    let sensitive = variable["name"].as_str().is_some_and(is_sensitive);
    if let Some(value) = variable.get_mut("value").filter(|_| sensitive) {
        *value = stand_ins.of(&spelled(value)).into();
    }
}

pub(super) fn hide_passwords(text: &str) -> String {
    URL_PASSWORD.replace_all(text, format!("${{1}}{REDACTED}@")).into_owned()
}

/// Cuts each absolute path down to its last part. The API server's paths are kept.
pub(super) fn text(text: &str) -> String {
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
    fn credentials_are_blanked_and_the_rest_is_kept() {
        let objects = |secret: &str, encoded: &str| {
            json!([
                {"kind": "Secret", "data": {"a": encoded}},
                {"patch": {"of": "Secret/db", "with": {"data": {"a": encoded}}}},
                {"kind": "ConfigMap", "data": {"api_key": secret, "url": format!("db://me:{secret}@host/a")}},
                {"env": [{"name": "DB_PASSWORD", "value": secret}, {"name": "MODE", "value": "fast"}]},
                {"secretName": "tls", "data": {"TOPOLOGY_KEY": "zone"}},
            ])
        };
        let mut scrubbed = objects("hunter2", "aHVudGVyMg==");
        super::credentials(&mut scrubbed, &mut Default::default());
        assert_eq!(scrubbed, objects("redacted", "e30="));
    }
}
