//! Files as people save them: each gives the clean file's result, or a message that names the cause.

use std::path::Path;

use churnlab_documents::{MemoryFiles, read_documents};
use churnlab_scenario::{Overrides, load_from};
use itertools::{Itertools, iproduct};
use regex::Regex;
use serde_json::{Value, json};

use crate::{APP, CLOUD, EVERYTHING, HEAD, repository};

type Save = fn(&str) -> Vec<u8>;
type Edit = fn(&str) -> String;

pub(crate) const ENCODINGS: [(&str, Save); 7] = [
    ("UTF-8", |text| text.into()),
    ("a byte-order mark", |text| format!("\u{feff}{text}").into()),
    ("CRLF", |text| text.replace('\n', "\r\n").into()),
    ("CR", |text| text.replace('\n', "\r").into()),
    ("mixed line ends", |text| text.replacen('\n', "\r\n", 2).into()),
    ("PowerShell's UTF-16", |text| utf16(&text.replace('\n', "\r\n"), u16::to_le_bytes)),
    ("big-endian UTF-16", |text| utf16(text, u16::to_be_bytes)),
];

/// The extensions that an edit is for, and what it does.
const HARMLESS: &[(&str, &str, Edit)] = &[
    ("yaml json csv", "no last line end", |text| text.trim_end().into()),
    ("yaml json csv", "trailing spaces and lines", |text| text.replace('\n', " \n") + "\n \n"),
    ("yaml", "empty documents", |text| format!("---\n# nothing\n---\n{text}---\n")),
    ("yaml", "comments", |text| text.replace('\n', " # Größe\n")),
    ("yaml json", "counts with a point", |text| {
        replace(text, r#"((replicas|cpu)"?: \d+)([,\n])"#, "$1.0$3")
    }),
    ("yaml json", "quoted counts", |text| {
        replace(text, r#"((replicas|cpu)"?: )(\d+)([,\n])"#, "$1\"$3\"$4")
    }),
    ("json", "one line", |text| text.replace('\n', "")),
    ("json", "tabs", |text| replace(text, "(?m)^ +", "\t")),
    ("json", "trailing commas", |text| replace(text, r"\n(\s*\})", ",\n$1")),
    ("csv", "semicolons and decimal commas", german),
    ("csv", "tabs", |text| text.replace(',', "\t")),
    ("csv", "title rows", |text| format!("sep=,\nOur prices, May\n\n{text}")),
    ("csv", "quoted cells", |text| replace(text, "[^,\n]+", "\"$0\"")),
    ("csv", "spaces", |text| text.replace(',', " , ")),
    ("csv", "capitals in headings", |text| text.replace("name,price,cpu", "Name,Price,CPU")),
    ("csv", "empty rows and columns", |text| text.replace('\n', ",\n,,,\n")),
    ("csv", "remarks", |text| text.replace('\n', ",a,b\n").replacen(",a,b", ",Notes,#owner", 1)),
    ("csv", "other units", |text| text.replace("7.5Gi", "7680Mi").replace("1.84", "1840m")),
];

/// The extensions that an edit is for, and what the message must say.
const REFUSED: &[(&str, &str, Edit)] = &[
    ("yaml json", "Markdown fence", |text| format!("```\n{text}```\n")),
    ("yaml", "no-break spaces", |text| text.replacen("kind: ", "kind:\u{a0}", 1)),
    ("yaml", "no-break spaces", |text| text.replace("\n  ", "\n\u{a0}\u{a0}")),
    ("yaml", "tabs", |text| text.replace("\n  ", "\n\t")),
    ("yaml", "`kind` is given twice", |text| text.replacen("kind: ", "kind: A\nkind: ", 1)),
    ("json", "a comment starts with `#`", |text| format!("// ours\n{text}")),
    ("json", "invalid YAML", |text| text[..text.len() / 2].into()),
    ("yaml json csv", "not UTF-8", |text| text.replace('a', "a\0")),
    ("csv", "decimals or thousands", |text| text.replace("3815Mi", "\"3,815Mi\"")),
    ("csv", "decimals or thousands", |text| german(text).replace("3815Mi", "3.815Mi")),
    ("csv", "no mark for thousands", |text| text.replace("1200", "1.200")),
    ("csv", "write 4Gi for powers of 1024", |text| text.replace("3815Mi", "4 GB")),
    ("csv", "thousandths of a byte", |text| text.replace("3815Mi", "512m")),
    ("csv", "give it a unit", |text| text.replace("3815Mi", "4")),
    ("csv", "price: expected a number", |text| text.replace("0.05", "$0.05")),
    ("csv", "did you mean `allocatable.cpu`", |text| {
        text.replace("allocatable.cpu", "allocatable cpu")
    }),
    ("csv", "domain in lower case", |text| text.replace("example.com", "EXAMPLE.COM")),
    ("csv", "no heading", |text| text.replace("0.05", "0,05")),
];

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect()
}

fn replace(text: &str, pattern: &str, with: &str) -> String {
    Regex::new(pattern).unwrap().replace_all(text, with).into()
}

fn german(text: &str) -> String {
    replace(&text.replace(',', ";"), r"(\d)\.(\d)", "$1,$2")
}

/// One of each kind of file, by name.
fn samples() -> [(&'static str, String); 7] {
    let documents = |text: &str| read_documents("", text.as_bytes()).unwrap();
    let seed =
        |name| std::fs::read_to_string(repository().join("fuzz/seeds/catalog").join(name)).unwrap();
    [
        ("scenario.yaml", EVERYTHING.into()),
        ("scenario.json", format!("{:#}\n", documents(EVERYTHING)[0])),
        ("manifest.yaml", APP.into()),
        ("manifest.json", format!("{:#}\n", json!({"kind": "List", "items": documents(APP)}))),
        ("catalog.yaml", seed("flavors.yaml")),
        ("catalog.csv", seed("flavors.csv")),
        ("catalog.json", seed("kwok.json")),
    ]
}

/// The expansion of a scenario that is this file or that names it.
fn read(name: &str, bytes: Vec<u8>) -> Result<Value, String> {
    let (path, user) = match name.split('.').next() {
        Some("manifest") => ("user.yaml", format!("{HEAD}{CLOUD}setup: {name}")),
        Some("catalog") => ("user.yaml", format!("{HEAD}cloud: {{catalog: {name}}}")),
        _ => (name, String::new()),
    };
    let files = MemoryFiles::from_iter([
        (name, bytes),
        ("user.yaml", user.into()),
        ("app.yaml", APP.into()),
    ]);
    let loaded = load_from(&files, Path::new(path), &Overrides::default());
    loaded.map(|scenario| scenario.expand()).map_err(|error| error.to_string())
}

fn is_for(extensions: &str, name: &str) -> bool {
    extensions.split(' ').any(|extension| name.ends_with(extension))
}

#[test]
fn the_way_a_file_was_saved_changes_nothing() {
    let mut tried = Vec::new();
    for (name, text) in samples() {
        let clean = Ok(read(name, text.clone().into()).unwrap());
        let edits = HARMLESS.iter().filter(|(extensions, ..)| is_for(extensions, name));
        let edited = edits.map(|(_, what, edit)| (*what, edit(&text).into_bytes()));
        let encoded = ENCODINGS.map(|(what, save)| (what, save(&text)));
        for (what, bytes) in edited.chain(encoded).filter(|(_, bytes)| bytes != text.as_bytes()) {
            assert_eq!(read(name, bytes), clean, "{name} with {what}");
            tried.push(name);
        }
    }
    println!("read alike: {:?}", tried.iter().dedup_with_count().collect_vec());
}

#[test]
fn a_doubtful_file_is_refused_with_its_place_and_cause() {
    let mut tried = Vec::new();
    for ((name, text), (extensions, cause, edit)) in iproduct!(samples(), REFUSED) {
        if is_for(extensions, name) {
            let error = read(name, edit(&text).into()).expect_err(cause);
            assert!(
                error.starts_with(&format!("{name}:")) && error.contains(cause),
                "{cause}: {error}"
            );
            tried.push(name);
        }
    }
    println!("refused: {:?}", tried.iter().dedup_with_count().collect_vec());
}

#[test]
fn the_hash_ignores_encoding_and_the_order_of_keys() {
    let hash = |bytes: Vec<u8>| crate::loaded(crate::load_bytes(&bytes, &[])).identity.hash;
    let reordered = EVERYTHING.replace("seed: 7\n", "") + "seed: 7\n";
    assert!(ENCODINGS.iter().all(|(_, save)| hash(save(&reordered)) == hash(EVERYTHING.into())));
    assert_ne!(hash(EVERYTHING.replace("seed: 7", "seed: 8").into()), hash(EVERYTHING.into()));
}
