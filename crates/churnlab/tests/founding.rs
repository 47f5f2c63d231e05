//! The founding bugs and their cures, from the scenarios that the binary carries.

mod support;

use support::Lab;

const MIB: f64 = 1024.0 * 1024.0;

#[test]
fn the_ovh_loop_is_moved_by_the_ghost_and_closed_by_true_figures() {
    let outcome = Lab::new().run(&["ovh-spin-up-loop"]).exits(0);
    for (variant, launches, reproduced) in [
        ("baseline", 10.0, true),
        ("ghost", 1.0, false),
        ("patched", 1.0, false),
        ("small-pod", 1.0, false),
        ("small-pod-ghost", 10.0, true),
        ("small-pod-patched", 1.0, false),
    ] {
        assert_eq!(outcome.metric(variant, "nodes.launched"), launches, "{variant}");
        assert_eq!(outcome.run_of(variant)["reproduced"], reproduced, "{variant}");
    }
    assert_eq!(outcome.metric("baseline", "memory.gap"), (3815.0 - 1975.0) * MIB);
    assert_eq!(outcome.metric("patched", "memory.gap"), 0.0);
    assert_eq!(outcome.run_of("baseline")["clock"], "fast");
}

#[test]
fn upstreams_provider_overruns_the_limit_until_it_is_patched() {
    let outcome = Lab::new().run(&["kwok-claim-capacity"]).exits(0);
    assert_eq!(outcome.metric("upstream", "cpu.claimed"), 6.6);
    assert_eq!(outcome.metric("upstream", "cpu.over_limit"), 34.0);
    assert_eq!(outcome.metric("patched", "cpu.claimed"), 8.0);
    assert_eq!(outcome.metric("patched", "cpu.over_limit"), 0.0);
}

#[test]
fn zarfs_injector_is_rejected_in_some_eras_and_runs_in_others() {
    let outcome = Lab::new().run(&["zarf-injector"]).exits(0);
    let summary = outcome.summaries().remove(0);
    let runs: Vec<_> =
        support::list(&summary["variants"]).iter().map(|variant| &variant["runs"][0]).collect();
    assert!(
        runs.iter().any(|run| run["reproduced"] == true && run["metrics"]["pods.rejected"] == 1)
    );
    assert!(runs.iter().any(|run| run["reproduced"] == false));
}
