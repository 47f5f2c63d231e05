use churnlab_report::merge;
use churnlab_results::{Batch, Shard, Verdict};

use crate::Stored;

fn shard(index: u32, variant: &str) -> Stored {
    let stored = Stored::of(&[(&format!("{variant}/1"), variant)]);
    let planned = vec!["loop/1".to_owned(), "cured/1".to_owned()];
    Batch { shard: Some(Shard { index, count: 2 }), planned, ..Batch::default() }
        .write(&stored.path)
        .unwrap();
    stored
}

#[test]
fn merged_shards_equal_the_whole() {
    let (first, second, results) =
        (shard(1, "loop"), shard(2, "cured"), tempfile::tempdir().unwrap());
    let alone = second.summary();
    assert_eq!(alone.verdict, Verdict::Passed);
    assert!(alone.variants[0].runs[0].checks.iter().any(|check| check.held.is_none()));
    churnlab_report::publish(&second.path).unwrap();
    assert!(second.read("report.md").contains("not all could be checked"));

    let shards = [second.path.clone(), first.path.clone()];
    let merged = merge(&shards, results.path()).unwrap();
    assert_eq!(merged[0].variants, Stored::new().summary().variants);
    assert!(merge(&shards, results.path()).unwrap_err().to_string().contains("exists already"));
}

#[test]
fn gaps_duplicates_and_strangers_are_refused() {
    let edited = shard(2, "cured").replacing("cured/1/events.jsonl", r#""hash":""#, r#""hash":"0"#);
    for (shards, complaint) in [
        (vec![shard(1, "loop")], "no shard has these runs of short-loop: cured/1"),
        (
            vec![shard(1, "loop"), shard(1, "loop"), shard(2, "cured")],
            "run loop/1 of short-loop is in both",
        ),
        (vec![shard(1, "loop"), edited], "their scenarios differ"),
        (vec![shard(1, "loop"), Stored::of(&[("cured/1", "cured")])], "their planned runs differ"),
    ] {
        let results = tempfile::tempdir().unwrap();
        let paths: Vec<_> = shards.iter().map(|shard| shard.path.clone()).collect();
        let error = merge(&paths, results.path()).unwrap_err().to_string();
        assert!(error.contains(complaint), "{error}");
        assert_eq!(results.path().read_dir().unwrap().count(), 0);
    }
}
