use churnlab_journal::{Check, CheckVerb, Error, Event, Step, StepVerb, Writer};
use churnlab_plan::{Action, ObjectRef};
use churnlab_results::{Run, RunSummary};
use serde_json::{from_value, json};

use crate::script::{Script, judged_alone};

fn script() -> Script {
    let mut script = Script::new();
    script.create("web", "Deployment/web", "cpu=1").boot("a", "small", "cpu=1").start("web", "a");
    script
}

/// Writes the journal, edits its text and reads it back.
fn reread(edit: impl FnOnce(String) -> String) -> Result<RunSummary, Error> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("events.jsonl");
    let mut writer = Writer::create(&path).unwrap();
    script().close().entries.iter().for_each(|entry| writer.append(entry).unwrap());
    assert!(Writer::create(&path).is_err(), "a journal is never replaced");
    std::fs::write(&path, edit(std::fs::read_to_string(&path).unwrap())).unwrap();
    Run::read(&path).map(judged_alone)
}

#[test]
fn a_journal_reads_back_however_it_was_saved() {
    assert_eq!(reread(|text| text).unwrap(), script().summary());
    let from_windows = |text: String| format!("\u{feff}{}\r\n", text.replace('\n', "\r\n"));
    assert_eq!(reread(from_windows).unwrap(), script().summary());
}

#[test]
fn a_journal_that_is_being_written_ends_with_a_whole_line() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("events.jsonl");
    let mut writer = Writer::create(&path).unwrap();
    let entries = script().close().entries.clone();
    let launch = entries.iter().find(|it| matches!(it.event, Event::Launched(_))).unwrap();
    (0..200).for_each(|_| writer.append(launch).unwrap());
    assert!(std::fs::read_to_string(&path).unwrap().ends_with("}\n"));
}

#[test]
fn a_cut_or_damaged_journal_opens_as_invalid() {
    type Edit = fn(String) -> String;
    let cases: [(&str, Edit); 4] = [
        ("out of range", |text| {
            text.trim_end().to_owned() + &format!("\n{{\"at\":{},\"event\":\"closed\"}}", u64::MAX)
        }),
        ("cut off in line", |text| text[..text.len() - 5].to_owned()),
        ("incomplete", |text| text.trim_end().rsplit_once('\n').unwrap().0.to_owned()),
        ("is damaged", |text| text.replace("\"ended\"", "\"ended\"!")),
    ];
    for (reason, edit) in cases {
        let run = reread(edit).unwrap();
        assert!(!run.valid && run.invalid[0].contains(reason), "{:?}", run.invalid);
        assert_eq!(run.metrics.get("nodes.launched"), Some(1.0));
    }
}

#[test]
fn other_files_are_refused() {
    let newer = reread(|_| r#"{"format": 2, "all": "else has changed"}"#.to_owned());
    assert!(matches!(newer, Err(Error::Newer { format: 2, .. })), "{newer:?}");
    assert!(matches!(reread(|_| String::new()), Err(Error::NoHeader { .. })));
    assert!(matches!(reread(|text| format!("```\n{text}")), Err(Error::Malformed { .. })));
}

#[test]
fn an_old_journal_gets_the_verbs_and_kinds_of_its_steps_from_their_text() {
    let cases: [(&str, StepVerb, Option<&[&str]>); 7] = [
        ("apply NodePool/a and Job/shop/b", StepVerb::Apply, Some(&["Job", "NodePool"])),
        ("apply Job/a, Job/b, Job/c and 2 more", StepVerb::Apply, None),
        ("delete 2 of NodeClaim{team=A}", StepVerb::Delete, Some(&["NodeClaim"])),
        ("scale Deployment/web to 3, and 7 others", StepVerb::Scale, Some(&["Deployment"])),
        ("change the cloud", StepVerb::Cloud, Some(&[])),
        ("restart Karpenter as v1.14.1", StepVerb::Restart, Some(&[])),
        ("until objects(NodePool/a) >= 1", StepVerb::Passive, Some(&[])),
    ];
    for (text, verb, kinds) in cases {
        let old = json!({"event": "step", "text": text});
        let kinds = kinds.map(|kinds| kinds.iter().map(|kind| (*kind).to_owned()).collect());
        let step = Event::Step(Step { text: text.to_owned(), verb, kinds });
        assert_eq!(from_value::<Event>(old).unwrap(), step);
    }
    let old = json!({"step": "never (a.yaml:3)", "held": true, "detail": null, "readings": []});
    assert_eq!(from_value::<Check>(old).unwrap().verb, CheckVerb::Never);
}

#[test]
fn the_text_of_a_new_step_is_never_parsed() {
    let target = ObjectRef { kind: "NodePool".into(), namespace: None, name: "static".into() };
    let step = Step { text: "wait".into(), ..Step::of(&Action::Scale { target, replicas: 2 }) };
    let Event::Step(read) = from_value(json!(Event::Step(step))).unwrap() else {
        panic!("no step")
    };
    assert_eq!((read.verb, read.kinds), (StepVerb::Scale, Some(["NodePool".to_owned()].into())));
}
