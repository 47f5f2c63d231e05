use churnlab_journal::RemovalCause;
use churnlab_report::timeline::{Stage, timeline};

use crate::script::Script;

#[test]
fn a_lane_passes_through_every_stage() {
    let mut script = Script::new();
    script.launch("a", "large", "").wait(10).register("a").wait(10).mark("a", "Initialized", "");
    script.create("web", "Deployment/web", "").start("web", "a").wait(10).evict("web").wait(10);
    script
        .claim("a", |claim| claim.deleting = true)
        .wait(10)
        .remove("a", RemovalCause::Deleted)
        .wait(10);
    let timeline = timeline(&script.run());
    let spans: Vec<_> = timeline.lanes[0].spans.iter().map(|span| (span.stage, span.to)).collect();
    assert_eq!(
        spans,
        Stage::ALL.into_iter().zip([10.0, 20.0, 30.0, 40.0, 50.0]).collect::<Vec<_>>()
    );
    assert_eq!(timeline.cost.last(), Some(&(60.0, 0.05)));
}

#[test]
fn every_seed_of_the_fuzzer_passes_its_check() {
    for seed in std::fs::read_dir("../../fuzz/seeds/journal").unwrap() {
        crate::fuzz::check(&std::fs::read(seed.unwrap().path()).unwrap());
    }
}
