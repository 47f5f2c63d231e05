//! Dumps as people save and edit them: each imports as the clean one does, or is refused with the cause.

use churnlab_documents::read_documents;
use serde_json::json;

use crate::{DUMP, import};

/// Each says the same to a person.
const RETYPED: [(&str, &str); 7] = [
    ("replicas: 3", "replicas: '3'"),
    ("replicas: 3", "replicas: 3.0"),
    ("priority: 500", "priority: '500'"),
    ("minValues: 1", "minValues: 1.0"),
    ("maxPods: 40", "maxPods: '40'"),
    ("controller: true", "controller: 'true'"),
    (r#"instance-memory: "8192""#, "instance-memory: 8192"),
];

fn clean() -> String {
    DUMP.replace("replicas: 1", "replicas: 3").replace("app: acme-db", "app: '1.30'")
}

fn as_json(yaml: &str) -> String {
    let items = read_documents("dump", yaml.as_bytes()).unwrap();
    format!("{:#}\n", json!({"kind": "List", "items": items}))
}

fn encodings(text: &str) -> [(&'static str, Vec<u8>); 4] {
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    [
        ("a byte-order mark", format!("\u{feff}{text}").into()),
        ("CRLF", text.replace('\n', "\r\n").into()),
        ("PowerShell's UTF-16", windows.encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("big-endian UTF-16", windows.encode_utf16().flat_map(u16::to_be_bytes).collect()),
    ]
}

#[test]
fn the_way_a_dump_was_saved_changes_nothing() {
    let clean = clean();
    let objects = read_documents("dump", clean.as_bytes()).unwrap();
    let documents = Vec::from_iter(objects.iter().map(|object| format!("--- {object}\n")));
    let mut saved = vec![
        ("a document each", format!("---\n# nothing\n{}---\n", documents.concat()).into_bytes()),
        ("a bare version", clean.replace("'1.30'", "1.30").into()),
        ("a bare version in JSON", as_json(&clean).replace(r#""1.30""#, "1.30").into()),
        ("a bare condition", clean.replace(r#""True""#, "True").into()),
    ];
    saved.extend([&clean, &as_json(&clean)].into_iter().flat_map(|text| encodings(text)));
    for (written, retyped) in RETYPED {
        let edited = clean.replace(written, retyped);
        saved.extend([(retyped, as_json(&edited).into()), (retyped, edited.into())]);
        assert!(clean.contains(written));
    }
    let files = |bytes: &[u8]| import(bytes, false, Some("aws")).unwrap().files;
    let expected = files(clean.as_bytes());
    for (what, bytes) in &saved {
        assert_eq!(files(bytes), expected, "{what}");
    }
    println!("dumps read alike: {}", saved.len());
}

#[test]
fn a_doubtful_dump_is_refused_with_its_cause() {
    let doubtful = [
        (DUMP.replace("memory: 1Gi", "memory: 1GB"), "1GB"),
        (DUMP.replace("memory: 1Gi", "memory: 512m"), "thousandths of a byte"),
        (DUMP.replace("memory: 6605Mi", "memory: 6605MB"), "6605MB"),
        (DUMP.replace("replicas: 1", "replicas: one"), "replicas"),
        (format!("```\n{DUMP}```\n"), "Markdown fence"),
        (DUMP.replace("\n  ", "\n\u{a0}\u{a0}"), "no-break spaces"),
    ];
    for (text, cause) in &doubtful {
        let error = import(text, false, None).map(drop).expect_err(cause).to_string();
        assert!(error.contains(cause), "{error}");
    }
    println!("dumps refused: {}", doubtful.len());
}
