//! When a cluster that never comes to rest counts as steady.

use churnlab_journal::RemovalCause;

use crate::script::Script;

const WINDOW: u64 = 360_000;

/// Twenty nodes, which have been there for `rest` seconds.
fn cluster(rest: u64) -> Script {
    let mut script = Script::new();
    (0..20).for_each(|node| _ = script.launch(&format!("old-{node}"), "large", "cpu=1"));
    script.wait(rest).step("wait");
    script
}

/// One of the first nodes gives way each minute, to one at this price. Returns whether that is then steady.
fn is_steady(mut script: Script, price: f64, have_drifted: bool) -> bool {
    let since = script.run().history().now;
    script.offering.price = price;
    for node in 0..14 {
        let old = format!("old-{node}");
        if have_drifted {
            script.mark(&old, "Drifted", "NodePoolDrifted");
        }
        script
            .wait(60)
            .launch(&format!("new-{node}"), "large", "cpu=1")
            .remove(&old, RemovalCause::Deleted);
    }
    script.run().history().unrest(since, WINDOW).is_steady
}

#[test]
fn churn_at_a_constant_rate_is_steady_though_the_first_nodes_keep_leaving() {
    assert!(is_steady(cluster(1), 3.6, false));
}

#[test]
fn a_falling_price_a_drift_or_the_stirring_of_a_calm_cluster_is_waited_for() {
    assert!(!is_steady(cluster(1), 3.0, false));
    assert!(!is_steady(cluster(1), 3.6, true));
    assert!(!is_steady(cluster(600), 3.6, false));
}
