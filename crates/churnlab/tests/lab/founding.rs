//! The founding bugs and their cures, from the scenarios that the binary carries.

use crate::support::{Lab, Outcome};

const MIB: f64 = 1024.0 * 1024.0;

/// The nightly run has the other variants.
fn run(scenario: &str, variants: &[&str]) -> Outcome {
    let args: Vec<_> =
        variants.iter().flat_map(|variant| ["--variant", variant]).chain([scenario]).collect();
    Lab::new().run(&args).exits(0)
}

#[test]
fn the_ovh_loop_is_moved_by_the_ghost_and_closed_by_true_figures() {
    let expected = [
        ("baseline", 10.0, true),
        ("ghost", 1.0, false),
        ("patched", 1.0, false),
        ("small-pod-ghost", 10.0, true),
    ];
    let outcome = run("ovh-spin-up-loop", &expected.map(|(variant, ..)| variant));
    for (variant, launches, reproduced) in expected {
        assert_eq!(outcome.metric(variant, "nodes.launched"), launches, "{variant}");
        assert_eq!(outcome.run_of(variant)["reproduced"], reproduced, "{variant}");
    }
    assert_eq!(outcome.metric("baseline", "memory.gap"), (3815.0 - 1975.0) * MIB);
    assert_eq!(outcome.metric("patched", "memory.gap"), 0.0);
    assert_eq!(outcome.run_of("baseline")["clock"], "fast");
}

#[test]
fn upstreams_provider_overruns_the_limit_until_it_is_patched() {
    let lab = Lab::new();
    let outcome =
        lab.run(&["kwok-claim-capacity", "--variant", "upstream", "--variant", "patched"]).exits(0);
    assert_eq!(outcome.metric("upstream", "cpu.claimed"), 6.6);
    assert_eq!(outcome.metric("upstream", "cpu.over_limit"), 34.0);
    assert_eq!(outcome.metric("patched", "cpu.claimed"), 8.0);
    assert_eq!(outcome.metric("patched", "cpu.over_limit"), 0.0);
    let folder = lab.path(outcome.summaries()[0]["directory"].as_str().unwrap());
    let report = std::fs::read_to_string(folder.join("report.md")).unwrap();
    assert!(report.contains("### Cures\n\n- **patched:**"), "{report}");
}

#[test]
fn each_of_zarfs_rules_fails_somewhere_and_the_scheduler_does_not() {
    let expected = [
        ("full-any", 0.0, true),
        ("full-allocatable", 1.0, true),
        ("full-free", 0.0, false),
        ("starting-free", 1.0, true),
        ("starting-scheduler", 0.0, false),
    ];
    let outcome = run("zarf-injector", &expected.map(|(variant, ..)| variant));
    for (variant, rejected, reproduced) in expected {
        assert_eq!(outcome.metric(variant, "pods.rejected"), rejected, "{variant}");
        assert_eq!(outcome.run_of(variant)["reproduced"], reproduced, "{variant}");
    }
}
