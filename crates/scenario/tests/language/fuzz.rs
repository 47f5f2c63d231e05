//! Seeded mutations of good input must give a result or an error, never a panic. `FUZZ_CASES` makes the search longer.

use std::panic::catch_unwind;
use std::path::Path;

use churnlab_scenario::{
    FieldTest, MemoryFiles, Op, Overrides, Quantity, load_from, parse_duration, read_documents,
};
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use crate::{APP, EVERYTHING, HEAD, load_bytes};

const CSV: &str = "Our prices\nname;price;cpu;memory\nsmall;0,05;2;4Gi\n\"large\";0,2;8;32G\n";
const KWOK: &str = r#"[{"name": "a", "architecture": "amd64", "operatingSystems": ["linux"], "resources": {"cpu": "1", "memory": "2Gi"},
  "offerings": [{"Price": 0.1, "Available": true, "Requirements": [{"key": "topology.kubernetes.io/zone", "operator": "In", "values": ["z"]}]}]}]"#;
const SPLICES: &[&str] = &[
    "",
    "0",
    "-1",
    "0s",
    "1e308",
    "1e-400",
    ".nan",
    ".inf",
    "4294967296",
    "99999999999999999999999999999999999999999",
    "9Ei",
    "99999999h",
    "null",
    "[]",
    "{}",
    "*",
    "&a ",
    "*a",
    "<<: ",
    "${",
    "}",
    "$${X}",
    "[",
    "]",
    "=",
    ".",
    ",",
    ";",
    "\"",
    "\n",
    "\r",
    "\n---\n",
    "\t",
    "\0",
    "é",
    "\u{feff}",
    "𝄞",
    "!!binary ",
    "/",
    "..",
];

fn mutate(good: &str, random: &mut ChaCha8Rng) -> Vec<u8> {
    let mut bytes = good.as_bytes().to_vec();
    for _ in 0..random.random_range(1..=2) {
        let mut start = random.random_range(0..=bytes.len());
        // Half of the edits replace a whole number, which keeps the syntax and so reaches deeper.
        let length =
            match bytes[start..].iter().position(u8::is_ascii_digit).filter(|_| random.random()) {
                Some(offset) => {
                    start += offset;
                    bytes[start..]
                        .iter()
                        .take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'.')
                        .count()
                }
                None => random.random_range(0..6).min(bytes.len() - start),
            };
        bytes.splice(start..start + length, SPLICES.choose(random).unwrap().bytes());
    }
    bytes
}

fn fuzz(good: &str, read: fn(&[u8]) -> bool) {
    assert!(read(good.as_bytes()), "the starting point must be good");
    let cases = std::env::var("FUZZ_CASES").map_or(300, |cases| cases.parse().unwrap());
    let mut random = ChaCha8Rng::seed_from_u64(1);
    for _ in 0..cases {
        let input = mutate(good, &mut random);
        assert!(catch_unwind(|| read(&input)).is_ok(), "{}", String::from_utf8_lossy(&input));
    }
}

fn catalog_loads(name: &str, bytes: &[u8]) -> bool {
    let scenario = format!("{HEAD}cloud: {{catalog: {name}}}");
    let files = MemoryFiles::from_iter([("test.yaml", scenario.as_bytes()), (name, bytes)]);
    load_from(&files, Path::new("test.yaml"), &Overrides::default()).is_ok()
}

#[test]
fn scenarios() {
    fuzz(EVERYTHING, |bytes| load_bytes(bytes, &[]).map(|scenario| scenario.expand()).is_ok());
}

#[test]
fn documents() {
    fuzz(APP, |bytes| read_documents("app.yaml", bytes).is_ok());
}

#[test]
fn catalogs() {
    fuzz(CSV, |bytes| catalog_loads("flavors.csv", bytes));
    fuzz(KWOK, |bytes| catalog_loads("flavors.json", bytes));
}

#[test]
fn quantities_durations_and_paths() {
    fuzz("12.5Gi", |bytes| {
        String::from_utf8_lossy(bytes)
            .parse::<Quantity>()
            .map(|quantity| quantity.to_string())
            .is_ok()
    });
    fuzz("1h30m15.5s", |bytes| parse_duration(&String::from_utf8_lossy(bytes)).is_ok());
    fuzz("a[0].b[c=1].c", |bytes| {
        let test = FieldTest {
            path: String::from_utf8_lossy(bytes).into(),
            op: Op::Equal,
            value: "1".into(),
        };
        test.passes(&serde_json::json!({"a": [{"b": [{"c": "1"}]}]}))
    });
}
