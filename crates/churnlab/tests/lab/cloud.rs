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
