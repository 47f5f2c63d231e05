//! Keeps credentials and this machine's paths out of a bundle.

use std::cmp::Reverse;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

use crate::table::spelled;

const REDACTED: &str = "redacted";

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

static SENSITIVE_NAME: LazyLock<Regex> = LazyLock::new(|| {
    pattern("(?i)passw(or)?d|token|secret|credential|(api|access|private)[_.-]?key")
});
static URL_PASSWORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"(://[^\s/:@]*:)[^\s/@]+@"));
/// Go's stack traces put a path after an escaped tab.
static LOCAL_PATH: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?m)(^|[\s"'=(`]|\\t|unix://)(/(?:[^\s"'\\/]+/)+)"#));

/// Nothing in the lab reads these, so they can change without changing the result.
const FREE_TEXT: [&str; 6] = ["command", "args", "env", "data", "annotations", "httpHeaders"];
/// A shorter value would be found by chance.
const SHORTEST_SECRET: usize = 6;

/// As [`credentials`], also where a variable's value has been put in.
pub(super) fn scenario(scenario: &mut Value) {
    let variants = scenario["variants"].as_array().into_iter().flatten();
    let vars = variants.chain([&*scenario]).filter_map(|it| it["vars"].as_object()).flatten();
    let secrets = vars.filter(|(name, _)| SENSITIVE_NAME.is_match(name));
    let mut secrets = Vec::from_iter(secrets.map(|(_, value)| spelled(value)));
    secrets.retain(|secret| secret.len() >= SHORTEST_SECRET);
    // One may hold another.
    secrets.sort_by_key(|secret| Reverse(secret.len()));
    hide_values(scenario, &secrets, false);
    credentials(scenario);
}

fn hide_values(value: &mut Value, secrets: &[String], is_free: bool) {
    match value {
        Value::String(text) if is_free => {
            secrets.iter().for_each(|secret| *text = text.replace(secret, REDACTED));
        }
        Value::Array(items) => items.iter_mut().for_each(|it| hide_values(it, secrets, is_free)),
        Value::Object(fields) => {
            for (key, field) in
                fields.iter_mut().filter(|(key, _)| !["name", "valueFrom"].contains(&key.as_str()))
            {
                // A label may have such a key too.
                let opens = FREE_TEXT.contains(&key.as_str()) && !field.is_string();
                hide_values(field, secrets, is_free || opens);
            }
        }
        _ => {}
    }
}

/// Blanks Secrets, and values whose names suggest a credential. No pod runs in the lab, so the result stays the same.
pub(super) fn credentials(value: &mut Value) {
    match value {
        Value::String(text) => *text = hide_passwords(text),
        Value::Array(items) => items.iter_mut().for_each(credentials),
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
                    "data" | "vars" => blank(field, |name| SENSITIVE_NAME.is_match(name), REDACTED),
                    "env" => field.as_array_mut().into_iter().flatten().for_each(blank_variable),
                    _ => {}
                }
                credentials(field);
            }
        }
        _ => {}
    }
}

fn blank(map: &mut Value, is_sensitive: fn(&str) -> bool, with: &str) {
    for (name, value) in map.as_object_mut().into_iter().flatten() {
        let may_be_secret = value.is_string() || spelled(value).len() >= SHORTEST_SECRET;
        if may_be_secret && is_sensitive(name) {
            *value = with.into();
        }
    }
}

fn blank_variable(variable: &mut Value) {
    let sensitive = variable["name"].as_str().is_some_and(|name| SENSITIVE_NAME.is_match(name));
    if let Some(value) = variable.get_mut("value").filter(|_| sensitive) {
        *value = REDACTED.into();
    }
}

fn hide_passwords(text: &str) -> String {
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
    fn a_variables_value_is_hidden_only_where_nothing_reads_it() {
        let written = |pin: serde_json::Value, shown: &str| {
            let from = json!({"fieldRef": {"fieldPath": "metadata.name"}});
            json!({
                "vars": {"DB_PASSWORD": pin},
                "setup": [{"args": [format!("--pin={shown}")], "annotations": {"a": shown}, "env": [{"valueFrom": from}]}],
            })
        };
        for secret in [json!(84719203), json!("metadata")] {
            let mut scenario = written(secret.clone(), &super::spelled(&secret));
            super::scenario(&mut scenario);
            assert_eq!(scenario, written(super::REDACTED.into(), super::REDACTED));
        }
    }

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
                {"secretName": "tls", "vars": {"TOPOLOGY_KEY": "zone", "TOKEN": secret}},
            ])
        };
        let mut scrubbed = objects("hunter2", "aHVudGVyMg==");
        super::credentials(&mut scrubbed);
        assert_eq!(scrubbed, objects("redacted", "e30="));
    }
}
