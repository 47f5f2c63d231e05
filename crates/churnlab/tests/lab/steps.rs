//! Every step, on the real components. Faults are in `cloud.rs`, and `pin` is in `founding.rs`.

use crate::support::{Lab, list, scenario};

#[test]
fn every_step_changes_the_outcome() {
    Lab::new().run(&[&scenario("steps/steps.yaml")]).exits(0);
}

#[test]
fn every_check_can_fail_and_says_what_it_saw() {
    let run = Lab::new()
        .run(&[&scenario("steps/failing.yaml"), "--variant", "checks"])
        .exits(1)
        .run_of("checks");
    let checks = list(&run["checks"]);
    assert!(checks.iter().all(|check| check["held"] == false), "{checks:#?}");
    for (step, saw) in [
        ("always", "stopped holding"),
        ("expect", "1"),
        ("until", "timed out after 5s"),
        ("never", "happened"),
        ("settle", "timed out"),
    ] {
        let check =
            checks.iter().find(|check| check["step"].as_str().unwrap().starts_with(step)).unwrap();
        assert!(check["observed"].as_str().unwrap().contains(saw), "{check}");
    }
}

#[test]
fn a_step_or_fault_that_matches_nothing_is_never_silent() {
    let (lab, file) = (Lab::new(), scenario("steps/failing.yaml"));
    lab.run(&[&file, "--variant", "nothing-to-delete"]).exits(2).says("nothing matches");
    lab.run(&[&file, "--variant", "fault-never-strikes"]).exits(3).says("a fault never struck");
}

#[test]
fn load_is_answered_by_the_real_autoscaler_and_paid_for() {
    let ran = Lab::new().run(&[&scenario("steps/load.yaml")]).exits(0);
    let said = |variant: &str, key: &str| ran.run_of(variant)[key].to_string();
    assert!(said("no-load", "notices").contains("keep their replica counts"));
    assert!(
        said("keda", "modelled").contains("KEDA") && said("keda", "modelled").contains("Rollout")
    );
    assert!(!said("metrics", "notices").contains("could not scale"));
}
