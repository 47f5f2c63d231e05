//! The dump of a made-up EKS cluster of any size, which Karpenter keeps busy.

use rand::rngs::ChaCha8Rng;
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

const ZONES: [&str; 3] = ["us-east-1a", "us-east-1b", "us-east-1c"];
const ZONE: &str = "topology.kubernetes.io/zone";
const DRIVER: &str = "ebs.csi.aws.com";
const DAEMONS: [&str; 2] = ["kube-proxy", "logs"];
const SCHEDULES: [&str; 3] = ["*/5 * * * *", "*/10 * * * *", "0 3 * * *"];
/// What an `m6i.xlarge` has left beside the DaemonSets, in millicores and MiB.
const ROOM: [u32; 2] = [3720, 14_400];
const SIZES: [[u32; 2]; 6] =
    [[100, 256], [250, 512], [250, 1024], [500, 1024], [500, 2048], [1000, 3072]];

struct Builder {
    rng: ChaCha8Rng,
    /// What each node has left.
    room: Vec<[u32; 2]>,
    objects: Vec<Value>,
}

/// For every 20 nodes there are 14 workloads and about 150 of their pods. The same seed gives the same cluster.
pub(super) fn dump(nodes: usize, seed: u64) -> Value {
    let mut builder = Builder {
        rng: ChaCha8Rng::seed_from_u64(seed),
        room: vec![ROOM; nodes],
        objects: vec![pool("0s"), node_class(), storage_class()],
    };
    builder.objects.extend((0..nodes).map(node).chain(DAEMONS.map(daemon_set)));
    for index in 0..(nodes * 7).div_ceil(10) {
        let name = format!("app-{index}");
        match index % 14 {
            3 => builder.add_cron_job(&name, SCHEDULES[index / 14 % SCHEDULES.len()]),
            6 => builder.add_stateful_set(&name),
            _ => builder.add_deployment(&name),
        }
    }
    json!({"apiVersion": "v1", "kind": "List", "items": builder.objects})
}

/// As [`dump`], with another pool.
pub(super) fn dump_with(nodes: usize, seed: u64, pool: Value) -> Value {
    let mut dump = dump(nodes, seed);
    dump["items"][0] = pool;
    dump
}

/// A pool that removes only empty nodes, and so comes to rest.
pub(super) fn calm_pool(consolidate_after: &str) -> Value {
    let mut pool = pool(consolidate_after);
    pool["spec"]["disruption"]["consolidationPolicy"] = "WhenEmpty".into();
    pool
}

pub(super) fn pool(consolidate_after: &str) -> Value {
    let rule = |key: &str, operator: &str, values: &[&str]| json!({"key": key, "operator": operator, "values": values});
    let requirements = [
        rule("kubernetes.io/arch", "In", &["amd64"]),
        rule("karpenter.sh/capacity-type", "In", &["on-demand"]),
        rule("karpenter.k8s.aws/instance-category", "In", &["c", "m", "r"]),
        rule("karpenter.k8s.aws/instance-generation", "Gt", &["2"]),
        rule("karpenter.k8s.aws/instance-cpu", "In", &["2", "4"]),
    ];
    let class = json!({"group": "karpenter.k8s.aws", "kind": "EC2NodeClass", "name": "default"});
    let spec = json!({
        "disruption": {"consolidationPolicy": "WhenEmptyOrUnderutilized", "consolidateAfter": consolidate_after},
        "template": {"spec": {"nodeClassRef": class, "requirements": requirements}},
    });
    json!({"apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": {"name": "general"}, "spec": spec})
}

fn node_class() -> Value {
    let by_tag = json!([{"tags": {"karpenter.sh/discovery": "bench"}}]);
    json!({
        "apiVersion": "karpenter.k8s.aws/v1", "kind": "EC2NodeClass", "metadata": {"name": "default"},
        "spec": {
            "role": "bench", "amiSelectorTerms": [{"alias": "al2023@v20260415"}],
            "subnetSelectorTerms": by_tag, "securityGroupSelectorTerms": by_tag,
        },
    })
}

fn storage_class() -> Value {
    json!({
        "apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": {"name": "gp3"},
        "provisioner": DRIVER, "volumeBindingMode": "WaitForFirstConsumer",
    })
}

fn zone_of(node: usize) -> &'static str {
    ZONES[node % ZONES.len()]
}

fn node(index: usize) -> Value {
    let labels = json!({
        "karpenter.sh/nodepool": "general", "karpenter.sh/capacity-type": "on-demand",
        "node.kubernetes.io/instance-type": "m6i.xlarge", "kubernetes.io/arch": "amd64", "kubernetes.io/os": "linux",
        "topology.kubernetes.io/region": "us-east-1", ZONE: zone_of(index),
    });
    json!({
        "apiVersion": "v1", "kind": "Node", "metadata": {"name": format!("node-{index}"), "labels": labels},
        "spec": {"providerID": format!("aws:///{}/i-{index:017}", zone_of(index))},
        "status": {
            "capacity": {"cpu": "4", "memory": "15698Mi", "pods": "58", "ephemeral-storage": "20Gi"},
            "allocatable": {"cpu": "3920m", "memory": "14705Mi", "pods": "58", "ephemeral-storage": "17Gi"},
        },
    })
}

fn object(api_version: &str, kind: &str, name: &str, spec: Value) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name, "namespace": "apps"}, "spec": spec})
}

fn selector(name: &str) -> Value {
    json!({"matchLabels": {"app": name}})
}

fn template(name: &str, [cpu, memory]: [u32; 2]) -> Value {
    let requests = json!({"cpu": format!("{cpu}m"), "memory": format!("{memory}Mi")});
    let container =
        json!({"name": "main", "image": "example.com/app:1", "resources": {"requests": requests}});
    json!({"metadata": {"labels": {"app": name}}, "spec": {"containers": [container]}})
}

fn daemon_set(name: &str) -> Value {
    let mut template = template(name, [100, 128]);
    template["spec"]["priorityClassName"] = "system-node-critical".into();
    template["spec"]["tolerations"] = json!([{"operator": "Exists"}]);
    object("apps/v1", "DaemonSet", name, json!({"selector": selector(name), "template": template}))
}

impl Builder {
    fn size(&mut self) -> [u32; 2] {
        *SIZES.choose(&mut self.rng).expect("there are sizes")
    }

    /// Finds a node for each replica, in the zones by turns. A workload ends where its next zone is full.
    fn seats(&mut self, replicas: usize, size: [u32; 2]) -> Vec<usize> {
        let first_zone = self.rng.random_range(0..ZONES.len());
        let seat = |replica: usize| {
            let mut nodes: Vec<_> = (0..self.room.len()).collect();
            nodes.shuffle(&mut self.rng);
            let node = nodes.into_iter().find(|node| {
                let [cpu, memory] = self.room[*node];
                zone_of(*node) == zone_of(first_zone + replica)
                    && cpu >= size[0]
                    && memory >= size[1]
            })?;
            self.room[node] = [0, 1].map(|resource| self.room[node][resource] - size[resource]);
            Some(node)
        };
        (0..replicas).map_while(seat).collect()
    }

    fn add_pod(&mut self, name: &str, template: &Value, owner: Value, node: usize) -> &mut Value {
        let mut pod = object("v1", "Pod", name, template["spec"].clone());
        pod["metadata"]["labels"] = template["metadata"]["labels"].clone();
        pod["metadata"]["ownerReferences"] = json!([owner]);
        pod["spec"]["nodeName"] = format!("node-{node}").into();
        self.objects.push_mut(pod)
    }

    fn add_budget(&mut self, name: &str) {
        let spec = json!({"maxUnavailable": 1, "selector": selector(name)});
        self.objects.push(object("policy/v1", "PodDisruptionBudget", name, spec));
    }

    fn add_deployment(&mut self, name: &str) {
        let (replicas, size) = (self.rng.random_range(3..=22), self.size());
        let (seats, mut template) = (self.seats(replicas, size), template(name, size));
        if self.rng.random_bool(0.5) {
            template["spec"]["topologySpreadConstraints"] = json!([{
                "maxSkew": 1, "topologyKey": ZONE, "whenUnsatisfiable": "DoNotSchedule", "labelSelector": selector(name),
            }]);
        }
        let spec =
            json!({"replicas": seats.len(), "selector": selector(name), "template": template});
        self.objects.push(object("apps/v1", "Deployment", name, spec));
        if self.rng.random_bool(0.5) {
            self.add_budget(name);
        }
        template["metadata"]["labels"]["pod-template-hash"] = "7c9d5".into();
        for (replica, node) in seats.into_iter().enumerate() {
            let owner =
                json!({"kind": "ReplicaSet", "name": format!("{name}-7c9d5"), "controller": true});
            self.add_pod(&format!("{name}-7c9d5-p{replica}"), &template, owner, node);
        }
    }

    fn add_stateful_set(&mut self, name: &str) {
        let size = self.size();
        let (seats, template) = (self.seats(3, size), template(name, size));
        let disk = json!({"accessModes": ["ReadWriteOnce"], "storageClassName": "gp3", "resources": {"requests": {"storage": "10Gi"}}});
        let spec = json!({
            "replicas": seats.len(), "selector": selector(name), "serviceName": name, "template": template,
            "volumeClaimTemplates": [{"metadata": {"name": "data"}, "spec": disk}],
        });
        self.objects.push(object("apps/v1", "StatefulSet", name, spec));
        self.add_budget(name);
        for (replica, node) in seats.into_iter().enumerate() {
            let (pod, claim) = (format!("{name}-{replica}"), format!("data-{name}-{replica}"));
            let owner = json!({"kind": "StatefulSet", "name": name, "controller": true});
            self.add_pod(&pod, &template, owner, node)["spec"]["volumes"] =
                json!([{"name": "data", "persistentVolumeClaim": {"claimName": claim}}]);
            let mut bound = disk.clone();
            bound["volumeName"] = claim.clone().into();
            let terms = json!([{"matchExpressions": [{"key": ZONE, "operator": "In", "values": [zone_of(node)]}]}]);
            let volume = json!({
                "apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": claim},
                "spec": {
                    "accessModes": ["ReadWriteOnce"], "storageClassName": "gp3",
                    "csi": {"driver": DRIVER, "volumeHandle": claim}, "nodeAffinity": {"required": {"nodeSelectorTerms": terms}},
                },
            });
            self.objects.extend([object("v1", "PersistentVolumeClaim", &claim, bound), volume]);
        }
    }

    fn add_cron_job(&mut self, name: &str, schedule: &str) {
        let mut template = template(name, [2000, 2048]);
        template["spec"]["restartPolicy"] = "Never".into();
        let job = json!({"parallelism": 2, "completions": 2, "template": template});
        let spec = json!({"schedule": schedule, "jobTemplate": {"spec": job}});
        self.objects.push(object("batch/v1", "CronJob", name, spec));
    }
}
