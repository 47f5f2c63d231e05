//! Stored files and baselines that have been through an editor, or through Git on Windows.

use std::fs;

use churnlab_report::RunFolder;
use churnlab_report::baseline::{Baseline, Status, check};

use crate::Stored;

type Save = fn(&str) -> Vec<u8>;

const BASELINE: &str = "short-loop.json";
const JOURNAL: &str = "loop/1/events.jsonl";

/// Whether the run is still as its baseline says once `file` is saved again, or else the error with its causes.
fn is_unchanged(file: &str, save: Save) -> Result<bool, String> {
    let stored = Stored::new();
    Baseline::measure(&stored.summary()).unwrap().save(&stored.path).unwrap();
    fs::write(stored.path.join(file), save(&stored.read(file))).unwrap();
    let folder = RunFolder::open(&stored.path).map_err(|error| explain(&error))?;
    let checked = check(&folder.summary(), &stored.path, None).map_err(|error| explain(&error))?;
    Ok(checked.iter().all(|one| one.status == Status::Unchanged))
}

fn explain(error: &dyn std::error::Error) -> String {
    format!("{error}: {}", error.source().map(explain).unwrap_or_default())
}

#[test]
fn the_way_a_file_was_saved_changes_nothing() {
    let (all, json) = (&[BASELINE, "batch.json", JOURNAL][..], &[BASELINE, "batch.json"][..]);
    let cases: [(_, _, Save); 6] = [
        (all, "a byte-order mark", |text| format!("\u{feff}{text}").into()),
        (all, "CRLF", |text| text.replace('\n', "\r\n").into()),
        (all, "no last line end", |text| text.trim_end().into()),
        (all, "blank lines", |text| text.replace('\n', " \n\n").into()),
        (json, "UTF-16", |text| {
            format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
        }),
        (&[BASELINE], "bare numbers", |text| text.replace("\"0\"", "0").into()),
    ];
    for (files, what, save) in cases {
        for file in files {
            assert_eq!(is_unchanged(file, save), Ok(true), "{file} with {what}");
        }
    }
}

#[test]
fn a_doubtful_file_is_refused_with_its_name_and_cause() {
    let cases: [(_, _, Save); 7] = [
        (BASELINE, "did you mean `nodes.peak`", |text| {
            text.replace("nodes.peak", "nodes.peek").into()
        }),
        (BASELINE, "a range such as 8..12", |text| text.replace("..", "-").into()),
        (BASELINE, "upgrade churnlab", |text| {
            text.replace("\"format\": 1", "\"format\": 2").into()
        }),
        (BASELINE, "at line 1", |text| format!("<<<<<<< HEAD\n{text}").into()),
        ("batch.json", "unknown variant `FILE`", |text| text.replace("file", "FILE").into()),
        ("batch.json", "EOF", |_| Vec::new()),
        (JOURNAL, "at line 1", |text| format!("```\n{text}").into()),
    ];
    for (file, cause, save) in cases {
        let error = is_unchanged(file, save).expect_err(cause);
        assert!(error.contains(file) && error.contains(cause), "{error}");
    }
}
