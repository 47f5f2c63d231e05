//! The rules of `PodRequests` in k8s.io/component-helpers/resource.

use churnlab_k8s::{amount, pod_requests};
use serde_json::json;

#[test]
fn a_pod_takes_what_the_scheduler_counts() {
    let cpu = |amount: &str| json!({"name": "c", "resources": {"requests": {"cpu": amount}}});
    let sidecar =
        json!({"name": "s", "restartPolicy": "Always", "resources": {"requests": {"cpu": "1"}}});
    for (spec, expected) in [
        (json!({"containers": [cpu("1"), cpu("500m")]}), "1500m"),
        (json!({"containers": [{"name": "c", "resources": {"limits": {"cpu": "2"}}}]}), "2"),
        (json!({"containers": [cpu("1")], "initContainers": [cpu("3"), cpu("2")]}), "3"),
        (json!({"containers": [cpu("1")], "initContainers": [sidecar]}), "2"),
        (json!({"containers": [cpu("1")], "initContainers": [sidecar, cpu("3")]}), "4"),
        (json!({"containers": [cpu("1")], "initContainers": [cpu("3"), sidecar]}), "3"),
        (
            json!({"containers": [cpu("1")], "resources": {"requests": {"cpu": "3"}}, "overhead": {"cpu": "100m"}}),
            "3100m",
        ),
        (json!({"containers": [cpu("1")], "resources": {"limits": {"cpu": "3"}}}), "1"),
        (json!({"containers": [{"name": "c"}], "resources": {"limits": {"cpu": "3"}}}), "3"),
    ] {
        let requests = pod_requests(&serde_json::from_value(spec.clone()).unwrap());
        assert_eq!(amount(&requests, "cpu").to_string(), expected, "{spec}");
    }
}
