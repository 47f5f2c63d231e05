//! Nodes that never ran a pod: which are diagnosed, and which pod is named.

use crate::findings::check;
use crate::script::Script;

/// Twice, a node is launched for a Job while the only other node is taken. That one is free again after `busy` seconds.
fn race(busy: u64) -> Script {
    let mut script = Script::new();
    script.create("0", "Job/0", "cpu=3").boot("home", "large", "cpu=3").start("0", "home");
    for (before, pod) in [("0", "1"), ("1", "2")] {
        script.wait(60).create(pod, &format!("Job/{pod}"), "cpu=3").wait(1);
        script.launch(pod, "large", "cpu=3").nominate(pod, pod);
        let ready = |script: &mut Script| _ = script.register(pod).mark(pod, "Initialized", "");
        if busy > 30 {
            ready(script.wait(30));
            script.wait(busy - 30).finish(before).start(pod, "home");
        } else {
            ready(script.wait(busy).finish(before).start(pod, "home").wait(30 - busy));
        }
    }
    script.wait(60);
    script
}

#[test]
fn a_node_that_came_late_is_wasted_but_not_diagnosed() {
    let late = race(10);
    assert_eq!(late.summary().metrics.get("nodes.wasted"), Some(2.0));
    check(&late, &[]);
    check(&race(90), &[("nodes-unused", "2 nodes were launched while pods of `1`, `2` waited")]);
}

#[test]
fn a_pod_that_suits_no_pool_is_not_what_a_late_node_was_for() {
    let mut script = Script::new();
    script.create("lost", "Deployment/lost", "cpu=1").create("web", "Deployment/web", "cpu=1");
    script.wait(1).launch("a", "large", "cpu=1").nominate("web", "a").launch("b", "large", "cpu=1");
    script.wait(5).start("web", "fixed").wait(30);
    for name in ["a", "b"] {
        script.register(name).mark(name, "Initialized", "");
    }
    check(script.wait(60), &[]);
}

#[test]
fn a_static_pools_nodes_are_for_no_pod() {
    let mut script = Script::new();
    script.create("lost", "Deployment/lost", "");
    check(script.boot("a", "large", "").boot("b", "large", "").wait(60), &[]);
}

#[test]
fn further_nodes_for_a_pod_whose_node_had_joined_are_diagnosed() {
    let mut script = Script::new();
    script.create("web", "Deployment/web", "cpu=1").wait(1).launch("a", "large", "cpu=1");
    script
        .wait(30)
        .register("a")
        .wait(1)
        .launch("b", "large", "cpu=1")
        .wait(1)
        .launch("c", "large", "cpu=1");
    script.wait(5).mark("a", "Initialized", "").start("web", "a").wait(30);
    for name in ["b", "c"] {
        script.register(name).mark(name, "Initialized", "");
    }
    check(script.wait(60), &[("nodes-unused", "2 nodes were launched while pods of `web` waited")]);
}

#[test]
fn a_pod_that_had_room_is_not_blamed_on_the_allocatable() {
    let mut script = Script::new();
    script.create("picky", "Job/picky", "memory=100Mi").create("web", "Job/web", "memory=1Gi");
    // The plan counts a DaemonSet whose pod never lands.
    check(script.boot("a", "small", "memory=3Gi").start("web", "a").wait(60), &[]);
}

#[test]
fn each_pod_is_named_for_its_own_nodes() {
    let mut script = Script::new();
    for (job, size) in [("a", "memory=3Gi"), ("b", "memory=2500Mi"), ("c", "memory=3Gi")] {
        script.create(job, &format!("Job/{job}"), size).boot(job, "small", size).nominate(job, job);
    }
    let kind = "allocatable-overestimated";
    check(
        script.wait(60),
        &[
            (kind, "2 small nodes were launched for the pods `a`, `c` and ran none of them."),
            (kind, "1 small node was launched for the pod `b`, which never ran on it."),
        ],
    );
}
