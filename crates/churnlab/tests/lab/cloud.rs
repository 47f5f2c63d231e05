//! Every fault and behaviour of the fake cloud and kubelet, on the real components. Each scenario holds its own control.

use std::ops::RangeInclusive;

use crate::support::{Lab, list, scenario};

/// A variant's launches, which vary only in a loop, its removals, and its running pods at the end.
type Figures = (&'static str, RangeInclusive<u64>, u64, u64);

/// Every variant meets the file's own expectations, of which it has some, and ends with these figures.
#[track_caller]
fn shows(name: &str, expected: &[Figures]) {
    let outcome = Lab::new().run(&[&scenario(&format!("cloud/{name}.yaml"))]).exits(0);
    assert_eq!(list(&outcome.summaries()[0]["variants"]).len(), expected.len());
    for (variant, launches, removed, running) in expected {
        let checks = &outcome.run_of(variant)["checks"];
        assert!(
            !list(checks).is_empty() && list(checks).iter().all(|it| it["held"] == true),
            "{variant}: {checks}"
        );
        let [launched, rest @ ..] = ["nodes.launched", "nodes.removed", "pods.running"]
            .map(|it| outcome.metric(variant, it) as u64);
        assert!(launches.contains(&launched), "{variant} launched {launched}");
        assert_eq!(rest, [*removed, *running], "{variant}");
    }
}

#[test]
fn faults_of_a_launch_change_what_karpenter_gets() {
    shows("launch-faults", &[("control", 7..=7, 0, 7), ("faulty", 7..=7, 0, 7)]);
}

#[test]
fn faults_of_a_joining_node_hold_back_its_pods() {
    shows("node-life", &[("control", 6..=6, 0, 6), ("faulty", 12..=16, 0, 3)]);
}

#[test]
fn faults_of_a_running_instance_spare_a_bystander() {
    shows("strikes", &[("default", 8..=8, 5, 1)]);
}

#[test]
fn a_launch_takes_an_offering_that_suits_the_pod() {
    shows(
        "offerings",
        &[("cheapest", 7..=7, 0, 7), ("first-by-name-without-overlay", 6..=6, 0, 6)],
    );
}

#[test]
fn a_provider_that_learns_stops_the_loop() {
    shows(
        "learning",
        &[("control", 8..=12, 0, 0), ("capacity", 5..=7, 0, 0), ("allocatable", 2..=2, 0, 0)],
    );
}

#[test]
fn the_catalog_restarts_jitter_and_the_quota_affect_launches() {
    shows("account", &[("control", 4..=4, 0, 4), ("careless", 4..=4, 0, 2)]);
}

#[test]
fn pods_start_finish_and_stop_as_their_rules_say() {
    shows("pod-life", &[("default", 0..=0, 0, 2)]);
}

#[test]
fn the_kubelet_rejects_pods_that_do_not_fit() {
    shows("admission", &[("control", 0..=0, 0, 17), ("tight", 0..=0, 0, 4)]);
}

#[test]
fn the_kubelet_also_serves_upstreams_provider() {
    shows("upstream", &[("default", 1..=1, 1, 0)]);
}

#[test]
fn a_node_is_tainted_until_it_is_ready_and_loses_its_pods_when_it_stays_down() {
    shows(
        "readiness",
        &[
            ("joining", 1..=1, 0, 1),
            ("not-ready", 2..=2, 0, 1),
            ("brief-silence", 1..=1, 0, 1),
            ("silence", 2..=2, 0, 2),
            ("repaired", 2..=2, 1, 1),
        ],
    );
}

#[test]
fn containers_turn_ready_restart_and_need_an_address() {
    shows(
        "containers",
        &[
            ("probes", 0..=0, 0, 1),
            ("restarts", 0..=0, 0, 0),
            ("addresses", 0..=0, 0, 4),
            ("admission", 0..=0, 0, 1),
            ("no-admission", 0..=0, 0, 0),
        ],
    );
}

#[test]
fn volumes_behave_as_under_a_csi_driver() {
    shows(
        "volumes",
        &[
            ("allowed-zone", 1..=1, 0, 1),
            ("immediate", 1..=1, 0, 1),
            ("stays-in-its-zone", 1..=1, 1, 1),
            ("no-class", 1..=1, 1, 1),
            ("ephemeral", 0..=0, 0, 0),
            ("attach-limit", 2..=2, 0, 5),
            ("only-one-node-is-limited", 1..=1, 0, 5),
        ],
    );
}

#[test]
fn a_node_class_drifts_its_nodes_and_can_be_not_ready() {
    shows(
        "node-classes",
        &[
            ("changed", 1..=1, 1, 1),
            ("unchanged", 0..=0, 0, 1),
            ("not-ready", 1..=1, 0, 25),
            ("selected", 0..=0, 0, 1),
        ],
    );
}

#[test]
fn a_reservation_is_taken_first_and_runs_out() {
    shows("reserved", &[("first-two", 6..=6, 1, 5), ("by-zone-id", 3..=3, 0, 3)]);
}

#[test]
fn a_layout_is_ready_at_time_zero_and_leaves_no_trace() {
    shows("layout", &[("young", 0..=0, 0, 2), ("old", 1..=1, 1, 0), ("marked", 0..=0, 1, 2)]);
}

#[test]
#[ignore = "slow; the nightly run has it"]
fn nightly_the_start_decides_whether_a_scheduled_budget_holds() {
    shows(
        "start",
        &[
            ("default", 0..=0, 0, 0),
            ("evening", 0..=0, 1, 0),
            ("weekend", 0..=0, 1, 0),
            ("closing-time", 0..=0, 1, 0),
        ],
    );
}

#[test]
fn the_start_holds_on_the_real_clock() {
    let lab = Lab::new();
    let one_pod = std::fs::read_to_string(scenario("one-pod.yaml")).unwrap();
    lab.write("dated.yaml", format!("{one_pod}start: 2031-02-03 04:05\n"));
    lab.run(&["dated.yaml", "--clock", "real", "--set", "WAIT=1s", "--expect", "none"]).exits(0);
    let objects = std::fs::read_to_string(lab.run_folders()[0].join("default/1/objects.json"));
    assert!(objects.unwrap().contains(r#""creationTimestamp":"2031-02-03T04:05:"#));
}

#[test]
fn karpenter_chooses_among_ec2_types_by_their_labels() {
    shows("ec2", &[("default", 2..=2, 0, 2)]);
}

#[test]
fn karpenter_can_be_kept_from_seeing_and_from_writing() {
    shows("api-faults", &[("default", 6..=6, 0, 6)]);
}

#[test]
fn the_newest_release_repairs_within_its_budgets_and_keeps_a_buffer() {
    shows(
        "newest",
        &[
            ("repaired", 1..=1, 1, 1),
            ("no-budget-for-repair", 0..=0, 0, 1),
            ("recovered", 0..=0, 0, 1),
            ("drifted", 1..=1, 1, 1),
            ("buffered", 2..=2, 0, 1),
        ],
    );
}

#[test]
fn karpenter_acts_on_what_it_is_told_of_flavors_and_of_the_scheduler() {
    shows(
        "told",
        &[
            ("shared", 1..=1, 0, 1),
            ("dedicated", 1..=1, 0, 1),
            ("unknown-attach-limit", 1..=1, 0, 0),
            ("known-attach-limit", 3..=3, 0, 0),
            ("devices", 2..=2, 0, 3),
            ("unknown-default-spread", 1..=1, 0, 1),
            ("known-default-spread", 3..=3, 0, 3),
        ],
    );
}
