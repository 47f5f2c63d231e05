//! Every fault and behaviour of the fake cloud and kubelet, on the real components. Each scenario holds its own control.

use crate::support::{Lab, scenario};

fn passes(name: &str) {
    Lab::new().run(&[&scenario(&format!("cloud/{name}.yaml"))]).exits(0);
}

#[test]
fn faults_of_a_launch_change_what_karpenter_gets() {
    passes("launch-faults");
}

#[test]
fn faults_of_a_joining_node_hold_back_its_pods() {
    passes("node-life");
}

#[test]
fn faults_of_a_running_instance_spare_a_bystander() {
    passes("strikes");
}

#[test]
fn a_launch_takes_an_offering_that_suits_the_pod() {
    passes("offerings");
}

#[test]
fn a_provider_that_learns_stops_the_loop() {
    passes("learning");
}

#[test]
fn the_catalog_restarts_jitter_and_the_quota_affect_launches() {
    passes("account");
}

#[test]
fn pods_start_finish_and_stop_as_their_rules_say() {
    passes("pod-life");
}

#[test]
fn the_kubelet_rejects_pods_that_do_not_fit() {
    passes("admission");
}

#[test]
fn the_kubelet_also_serves_upstreams_provider() {
    passes("upstream");
}

#[test]
fn a_node_is_tainted_until_it_is_ready_and_loses_its_pods_when_it_stays_down() {
    passes("readiness");
}

#[test]
fn containers_turn_ready_restart_and_need_an_address() {
    passes("containers");
}

#[test]
fn volumes_behave_as_under_a_csi_driver() {
    passes("volumes");
}

#[test]
fn a_node_class_drifts_its_nodes_and_can_be_not_ready() {
    passes("node-classes");
}

#[test]
fn a_reservation_is_taken_first_and_runs_out() {
    passes("reserved");
}

#[test]
fn a_layout_is_ready_at_time_zero_and_leaves_no_trace() {
    passes("layout");
}

#[test]
fn the_start_decides_whether_a_scheduled_budget_holds() {
    passes("start");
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
    passes("ec2");
}
