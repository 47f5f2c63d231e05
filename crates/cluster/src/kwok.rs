//! kwok, which writes the status of fake Nodes and their pods.

use churnlab_clock::Role;
use churnlab_toolchain::Program;

use crate::Error;
use crate::fleet::{Component, Fleet};
use crate::workdir::WorkDir;

pub(crate) const NAME: &str = "kwok";

/// kwok sets the phase of a Node with this label to `Running`, which shows that it works.
pub const CANARY_LABEL: &str = "churnlab.io/canary";

pub(crate) fn start(
    fleet: &Fleet,
    dir: &WorkDir,
    program: &Program,
    stages: &str,
    heartbeats: bool,
) -> Result<(), Error> {
    let canary = serde_json::json!({
        "apiVersion": "kwok.x-k8s.io/v1alpha1",
        "kind": "Stage",
        "metadata": {"name": "canary"},
        "spec": {
            "resourceRef": {"apiGroup": "v1", "kind": "Node"},
            "selector": {
                "matchLabels": {CANARY_LABEL: "true"},
                "matchExpressions": [{"key": ".status.phase", "operator": "NotIn", "values": ["Running"]}],
            },
            "next": {"statusTemplate": "phase: Running"},
        },
    });
    let configuration = serde_json::json!({
        "apiVersion": "config.kwok.x-k8s.io/v1alpha1",
        "kind": "KwokConfiguration",
        "options": {
            // It stands in for every kubelet, and with four workers it falls far behind a busy scheduler.
            "podPlayStageParallelism": 16,
            "nodePlayStageParallelism": 16,
            // A paged list of each new Node's pods waits for etcd. This one comes from the API server's cache.
            "enablePodsOnNodeSyncListPager": false,
            // These are its defaults, which it drops once it is given any configuration.
            "nodeLeaseParallelism": 4,
            "podsOnNodeSyncParallelism": 1,
        },
    });
    dir.write("kwok.yaml", &format!("{stages}\n---\n{canary}\n---\n{configuration}\n"))?;
    let args = [
        "--kubeconfig=kubeconfig",
        "--config=kwok.yaml",
        "--manage-nodes-with-annotation-selector=kwok.x-k8s.io/node=fake",
        if heartbeats {
            "--node-lease-duration-seconds=40"
        } else {
            "--node-lease-duration-seconds=0"
        },
        "--cidr=10.0.0.0/12",
        "--v=WARN",
    ];
    let args = args.map(String::from).into();
    fleet.start(Component {
        name: NAME,
        program,
        args,
        environment: Vec::new(),
        role: Role::Server,
        small_heap_mib: 48,
    })
}
