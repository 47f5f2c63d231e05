//! A healthy EKS cluster of twelve nodes, as `kubectl get -o json` prints it. Names of its own hold "acme", and secrets "hunter".

use serde_json::{Value, json};

const ZONES: [(&str, &str); 3] =
    [("eu-west-1a", "euw1-az3"), ("eu-west-1b", "euw1-az1"), ("eu-west-1c", "euw1-az2")];
/// The newest timestamp is at noon on the 20th.
const HEARTBEAT: &str = "2026-05-20T12:00:00Z";
const EBS: &str = "ebs.csi.aws.com";
const HOST: &str = "kubernetes.io/hostname";
const ZONE: &str = "topology.kubernetes.io/zone";
const POOL: &str = "karpenter.sh/nodepool";

/// Its pool, which is empty in the managed node group; its type, zone and capacity type; and the day of its launch.
type Machine = (&'static str, &'static str, usize, &'static str, u32);
const MACHINES: [Machine; 12] = [
    ("", "m5.large", 0, "on-demand", 1),
    ("", "m5.large", 1, "on-demand", 1),
    ("acme-general", "m6a.xlarge", 0, "on-demand", 10),
    ("acme-general", "m6a.xlarge", 1, "on-demand", 12),
    ("acme-general", "r6a.large", 2, "on-demand", 15),
    ("acme-spot", "c5.xlarge", 0, "spot", 19),
    ("acme-spot", "c6i.xlarge", 1, "spot", 19),
    ("acme-spot", "c5.xlarge", 2, "spot", 18),
    ("acme-arm", "m7g.large", 0, "on-demand", 5),
    ("acme-arm", "m7g.large", 2, "on-demand", 6),
    ("acme-gpu", "g5.xlarge", 1, "on-demand", 17),
    ("acme-static", "m6i.large", 2, "on-demand", 3),
];

pub(crate) fn objects() -> Vec<Value> {
    let mut all = pools();
    all.extend((0..MACHINES.len()).flat_map(machine));
    all.extend(system());
    all.extend(services());
    all.extend(storage());
    all.extend(batch());
    all
}

fn object(api_version: &str, kind: &str, path: &str, rest: Value) -> Value {
    let (namespace, name) = path.split_once('/').unwrap_or(("", path));
    let mut metadata = json!({"name": name, "uid": "hunter", "resourceVersion": "7", "creationTimestamp": "2026-05-01T08:00:00Z"});
    if !namespace.is_empty() {
        metadata["namespace"] = namespace.into();
    }
    merged(json!({"apiVersion": api_version, "kind": kind, "metadata": metadata}), rest)
}

fn merged(mut base: Value, more: Value) -> Value {
    let (Some(map), Value::Object(entries)) = (base.as_object_mut(), &more) else { return more };
    for (key, value) in entries {
        let before = map.entry(key).or_insert(Value::Null);
        *before = merged(before.take(), value.clone());
    }
    base
}

fn rule(key: &str, operator: &str, values: &[&str]) -> Value {
    json!({"key": key, "operator": operator, "values": values})
}

fn aws(name: &str) -> String {
    format!("karpenter.k8s.aws/instance-{name}")
}

fn pools() -> Vec<Value> {
    let pool = |name, class, sold_as, arch, own: &[Value], more| {
        let usual = [
            rule("karpenter.sh/capacity-type", "In", &[sold_as]),
            rule("kubernetes.io/arch", "In", &[arch]),
        ];
        let spec = json!({
            "disruption": {"consolidationPolicy": "WhenEmptyOrUnderutilized", "consolidateAfter": "1m", "budgets": [{"nodes": "10%"}]},
            "template": {"spec": {
                "expireAfter": "720h",
                "nodeClassRef": {"group": "karpenter.k8s.aws", "kind": "EC2NodeClass", "name": class},
                "requirements": ([&usual, own].concat()),
            }},
        });
        object("karpenter.sh/v1", "NodePool", name, json!({"spec": merged(spec, more)}))
    };
    let tainted = |key, value: &str| json!({"template": {"spec": {"taints": [{"key": key, "value": value, "effect": "NoSchedule"}]}}});
    let modern =
        [rule(&aws("category"), "In", &["c", "m", "r"]), rule(&aws("generation"), "Gt", &["4"])];
    let varied = [
        merged(
            rule(&aws("family"), "In", &["c5", "c6i", "c6a", "m5", "m6i"]),
            json!({"minValues": 3}),
        ),
        rule(&aws("cpu"), "In", &["4", "8"]),
    ];
    let nights_only =
        json!([{"nodes": "10%"}, {"nodes": "0", "schedule": "0 1 * * *", "duration": "2h"}]);
    let class = |name, more| {
        let subnets =
            ZONES.map(|(zone, id)| json!({"id": format!("subnet-0acme{}", &id[7..]), "zone": zone, "zoneID": id}));
        let by_tag = json!([{"tags": {"karpenter.sh/discovery": "acme"}}]);
        let usual = json!({
            "spec": {"role": "acme", "amiSelectorTerms": [{"alias": "al2023@v20260415"}], "subnetSelectorTerms": by_tag, "securityGroupSelectorTerms": by_tag},
            "status": {"subnets": subnets, "securityGroups": [{"id": "sg-0acme", "name": "acme-nodes"}]},
        });
        object("karpenter.k8s.aws/v1", "EC2NodeClass", name, merged(usual, json!({"spec": more})))
    };
    let fixed_type = [rule("node.kubernetes.io/instance-type", "In", &["m6i.large", "t3.large"])];
    vec![
        class("default", json!({})),
        class(
            "acme-gpu",
            json!({"blockDeviceMappings": [{"deviceName": "/dev/xvda", "ebs": {"volumeSize": "100Gi", "kmsKeyID": "acme"}}]}),
        ),
        pool(
            "acme-general",
            "default",
            "on-demand",
            "amd64",
            &modern,
            json!({"weight": 10, "limits": {"cpu": 200}, "disruption": {"budgets": nights_only}}),
        ),
        pool("acme-spot", "default", "spot", "amd64", &varied, tainted("acme.com/spot", "true")),
        pool(
            "acme-arm",
            "default",
            "on-demand",
            "arm64",
            &[rule(&aws("family"), "In", &["m7g", "c7g"])],
            tainted("acme.com/arm", "true"),
        ),
        pool(
            "acme-gpu",
            "acme-gpu",
            "on-demand",
            "amd64",
            &[rule(&aws("family"), "In", &["g5"])],
            tainted("nvidia.com/gpu", "true"),
        ),
        pool(
            "acme-static",
            "default",
            "on-demand",
            "amd64",
            &fixed_type,
            merged(
                tainted("acme.com/edge", "true"),
                json!({"replicas": 1, "limits": {"nodes": 2}}),
            ),
        ),
        object(
            "karpenter.sh/v1alpha1",
            "NodeOverlay",
            "acme-savings",
            json!({"spec": {
                "weight": 5, "priceAdjustment": "-20%", "requirements": [rule(&aws("family"), "In", &["m6a"]), rule(POOL, "In", &["acme-general"])],
            }}),
        ),
    ]
}

fn node_name(index: usize) -> String {
    format!("ip-10-7-{index}-217.eu-west-1.compute.internal")
}

/// A Node, its CSINode, and its claim if it has a pool.
fn machine(index: usize) -> Vec<Value> {
    let (pool, flavor, zone, sold_as, day) = MACHINES[index];
    let (name, (zone, zone_id), (family, size)) =
        (node_name(index), ZONES[zone], flavor.split_once('.').unwrap());
    let (cores, free_cpu, pods) = if size == "large" { (2, "1930m", 29) } else { (4, "3920m", 58) };
    let per_core = [("c", 2048), ("r", 8192)].into_iter().find(|(it, _)| family.starts_with(it));
    let sold: u64 = cores * per_core.map_or(4096, |(_, size)| size);
    let (real, estimated, reserve) =
        (sold * 975, sold * 925 / 1000 * 1024, (355 + 11 * pods) * 1024);
    let (is_gpu, arch) = (family == "g5", if family == "m7g" { "arm64" } else { "amd64" });
    let figures = |memory: u64, disk: [&str; 2], more: Value| {
        let list = |cpu: String, memory, disk| {
            let usual = json!({"cpu": cpu, "memory": format!("{memory}Ki"), "pods": pods.to_string(), "ephemeral-storage": disk});
            merged(
                merged(usual, more.clone()),
                if is_gpu { json!({"nvidia.com/gpu": "1"}) } else { json!({}) },
            )
        };
        json!({"capacity": list(cores.to_string(), memory, disk[0]), "allocatable": list(free_cpu.to_owned(), memory - reserve, disk[1])})
    };
    let mut labels = json!({
        "kubernetes.io/arch": arch, "kubernetes.io/os": "linux", "node.kubernetes.io/instance-type": flavor,
        ZONE: zone, "topology.kubernetes.io/region": "eu-west-1", "topology.k8s.aws/zone-id": zone_id,
    });
    labels = merged(
        labels,
        match pool {
            "" => {
                json!({"eks.amazonaws.com/nodegroup": "acme-system", "eks.amazonaws.com/capacityType": "ON_DEMAND"})
            }
            _ => json!({
                POOL: pool, "karpenter.sh/capacity-type": sold_as, "karpenter.k8s.aws/ec2nodeclass": if is_gpu { pool } else { "default" },
                aws("category"): &family[..1], aws("generation"): &family[1..2], aws("family"): family, aws("size"): size,
                aws("cpu"): cores.to_string(), aws("memory"): sold.to_string(), aws("hypervisor"): "nitro",
            }),
        },
    );
    let at = |second: u32| format!("2026-05-{day:02}T12:00:{second:02}Z");
    let id = format!("aws:///{zone}/i-hunter{index}");
    let of_kubelet = json!({HOST: name, "beta.kubernetes.io/arch": arch, "topology.ebs.csi.aws.com/zone": zone, "k8s.io/cloud-provider-aws": "hunter"});
    let of_karpenter = if pool.is_empty() {
        json!({})
    } else {
        json!({"karpenter.sh/initialized": "true", "karpenter.sh/registered": "true"})
    };
    let taints = if pool.is_empty() {
        json!([{"key": "CriticalAddonsOnly", "value": "true", "effect": "NoSchedule"}])
    } else {
        json!([])
    };
    let disk = if is_gpu { ["104779756Ki", "95491281146"] } else { ["20893676Ki", "18181869946"] };
    let ready = json!({"conditions": [{"type": "Ready", "status": "True", "lastTransitionTime": at(40), "lastHeartbeatTime": HEARTBEAT}]});
    let node = object(
        "v1",
        "Node",
        &name,
        json!({
            "metadata": {"creationTimestamp": at(28), "labels": merged(merged(labels.clone(), of_kubelet), of_karpenter)},
            "spec": {"providerID": id, "taints": taints},
            "status": merged(figures(real, disk, json!({"hugepages-1Gi": "0", "hugepages-2Mi": "0"})), ready),
        }),
    );
    let drivers = json!([{"name": EBS, "nodeID": "hunter", "allocatable": {"count": 26}}, {"name": "efs.csi.aws.com", "nodeID": "hunter"}]);
    let mut all = vec![
        node,
        object("storage.k8s.io/v1", "CSINode", &name, json!({"spec": {"drivers": drivers}})),
    ];
    if !pool.is_empty() {
        // The first claim of a type has the provider's estimate, and later ones what it discovered.
        let is_first = !MACHINES.iter().any(|other| other.1 == flavor && other.4 < day);
        let disk = if is_gpu { ["100Gi", "89Gi"] } else { ["20Gi", "17Gi"] };
        let told = figures(
            if is_first { estimated } else { real },
            disk,
            json!({"vpc.amazonaws.com/pod-eni": "9"}),
        );
        let launched = json!({"nodeName": name, "providerID": id, "conditions": [{"type": "Launched", "status": "True", "lastTransitionTime": at(3)}]});
        all.push(object("karpenter.sh/v1", "NodeClaim", &format!("{pool}-n{index}"), json!({
            "metadata": {"creationTimestamp": at(0), "labels": labels}, "status": merged(told, launched),
        })));
    }
    all
}

fn template(app: &str, cpu: &str, memory: &str, more: Value) -> Value {
    let container = json!({
        "name": app, "image": "hunter/app:1", "env": [{"name": "TOKEN", "value": "hunter"}], "args": ["${NOT_OURS}"],
        "resources": {"requests": {"cpu": cpu, "memory": memory}},
    });
    let spec = json!({"containers": [container], "restartPolicy": "Always", "schedulerName": "default-scheduler", "terminationGracePeriodSeconds": 30});
    json!({"metadata": {"labels": {"app": app}}, "spec": merged(spec, more)})
}

/// As admission and the scheduler leave it.
fn pod(path: &str, owner: (&str, &str), template: &Value, node: usize) -> Value {
    let mut pod = object(
        "v1",
        "Pod",
        path,
        merged(
            template.clone(),
            json!({
                "metadata": {"ownerReferences": [{"kind": owner.0, "name": owner.1, "controller": true, "uid": "hunter"}]},
                "spec": {"nodeName": node_name(node)},
                "status": {"phase": "Running"},
            }),
        ),
    );
    let patient = |key| json!({"key": key, "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 300});
    let mut tolerations = pod["spec"]["tolerations"].as_array().cloned().unwrap_or_default();
    tolerations
        .extend(["node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"].map(patient));
    if pod.to_string().contains(r#""limits":{"nvidia.com/gpu""#) {
        tolerations
            .push(json!({"key": "nvidia.com/gpu", "operator": "Exists", "effect": "NoSchedule"}));
    }
    pod["spec"]["tolerations"] = tolerations.into();
    pod
}

fn controller(kind: &str, path: &str, template: &Value, more: Value) -> Value {
    let spec =
        json!({"selector": {"matchLabels": template["metadata"]["labels"]}, "template": template});
    object("apps/v1", kind, path, json!({"spec": merged(spec, more)}))
}

fn deployment(path: &str, template: Value, nodes: &[usize]) -> Vec<Value> {
    let (name, size) = (path.split_once('/').unwrap().1, json!({"replicas": nodes.len()}));
    let mut revision =
        merged(template.clone(), json!({"metadata": {"labels": {"pod-template-hash": "5d8f"}}}));
    let owned = json!({"metadata": {"ownerReferences": [{"kind": "Deployment", "name": name, "controller": true}]}});
    let mut all = vec![
        controller("Deployment", path, &template, size.clone()),
        merged(controller("ReplicaSet", &format!("{path}-5d8f"), &revision, size), owned),
    ];
    if let Some(Value::Array(constraints)) = revision["spec"].get_mut("topologySpreadConstraints") {
        for constraint in constraints {
            constraint["labelSelector"]["matchExpressions"] =
                json!([rule("pod-template-hash", "In", &["5d8f"])]);
        }
    }
    let set = format!("{name}-5d8f");
    all.extend(nodes.iter().enumerate().map(|(n, node)| {
        pod(&format!("{path}-5d8f-p{n}"), ("ReplicaSet", &set), &revision, *node)
    }));
    all
}

fn daemon_set(
    name: &str,
    cpu: &str,
    memory: &str,
    more: Value,
    nodes: impl Iterator<Item = usize>,
) -> Vec<Value> {
    let usual = json!({"priorityClassName": "system-node-critical", "tolerations": [{"operator": "Exists"}]});
    let (template, path) =
        (template(name, cpu, memory, merged(usual, more)), format!("kube-system/{name}"));
    let pods = nodes.map(|node| {
        let own = json!([{"matchFields": [rule("metadata.name", "In", &[&node_name(node)])]}]);
        let pinned = merged(template.clone(), json!({"spec": requiring(own)}));
        pod(&format!("{path}-p{node}"), ("DaemonSet", name), &pinned, node)
    });
    pods.chain([controller("DaemonSet", &path, &template, json!({}))]).collect()
}

fn requiring(terms: Value) -> Value {
    json!({"affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}}})
}

fn apart(app: &str, key: &str) -> Value {
    let terms = json!([{"topologyKey": key, "labelSelector": {"matchLabels": {"app": app}}}]);
    json!({"affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": terms}}})
}

fn spread(app: &str) -> Value {
    json!({"topologySpreadConstraints": [{
        "maxSkew": 1, "topologyKey": ZONE, "whenUnsatisfiable": "DoNotSchedule",
        "labelSelector": {"matchLabels": {"app": app}}, "matchLabelKeys": ["pod-template-hash"],
    }]})
}

fn in_pool(pool: &str, taint: &str) -> Value {
    json!({"nodeSelector": {POOL: pool}, "tolerations": [{"key": taint, "operator": "Exists"}]})
}

fn budget(path: &str, app: &str, limit: Value) -> Value {
    object(
        "policy/v1",
        "PodDisruptionBudget",
        path,
        json!({"spec": merged(json!({"selector": {"matchLabels": {"app": app}}}), limit)}),
    )
}

fn system() -> Vec<Value> {
    let critical = json!({"priorityClassName": "system-cluster-critical", "tolerations": [{"key": "CriticalAddonsOnly", "operator": "Exists"}]});
    let not_on_its_own =
        requiring(json!([{"matchExpressions": [{"key": POOL, "operator": "DoesNotExist"}]}]));
    let mut karpenter = template(
        "karpenter",
        "500m",
        "1Gi",
        merged(merged(critical.clone(), not_on_its_own), apart("karpenter", HOST)),
    );
    let variables = [
        ("KARPENTER_SERVICE", "karpenter"),
        ("LOG_LEVEL", "info"),
        ("METRICS_PORT", "8080"),
        (
            "FEATURE_GATES",
            "ReservedCapacity=true,SpotToSpotConsolidation=false,NodeRepair=false,NodeOverlay=true,StaticCapacity=true,CapacityBuffer=false",
        ),
        ("BATCH_MAX_DURATION", "12s"),
        ("BATCH_IDLE_DURATION", "1s"),
        ("PREFERENCE_POLICY", "Respect"),
        ("MIN_VALUES_POLICY", "Strict"),
        ("CLUSTER_NAME", "hunter"),
        ("VM_MEMORY_OVERHEAD_PERCENT", "0.075"),
        ("INTERRUPTION_QUEUE", "hunter"),
        ("RESERVED_ENIS", "0"),
    ];
    let container = &mut karpenter["spec"]["containers"][0];
    container["image"] = "public.ecr.aws/karpenter/controller:1.14.1@sha256:0123".into();
    container["env"] = variables.map(|(name, value)| json!({"name": name, "value": value})).into();

    let on_ec2 = |more: &[Value]| {
        let rules =
            [&[rule("eks.amazonaws.com/compute-type", "NotIn", &["fargate", "auto"])], more]
                .concat();
        requiring(json!([{"matchExpressions": rules}]))
    };
    let on_host = merged(
        on_ec2(&[rule("kubernetes.io/arch", "In", &["amd64", "arm64"])]),
        json!({"hostNetwork": true}),
    );
    let not_on_a1 = on_ec2(&[rule("node.kubernetes.io/instance-type", "NotIn", &["a1.large"])]);
    [
        deployment("kube-system/karpenter", karpenter, &[0, 1]),
        deployment("kube-system/coredns", template("coredns", "100m", "70Mi", critical), &[0, 2]),
        daemon_set("aws-node", "50m", "0", on_host.clone(), 0..12),
        daemon_set("kube-proxy", "100m", "0", on_host, 0..12),
        daemon_set("ebs-csi-node", "30m", "120Mi", not_on_a1, 0..12),
        daemon_set(
            "nvidia-device-plugin",
            "0",
            "0",
            json!({"nodeSelector": {aws("category"): "g"}}),
            10..11,
        ),
        vec![budget("kube-system/coredns", "coredns", json!({"maxUnavailable": 1}))],
    ]
    .concat()
}

fn services() -> Vec<Value> {
    let mut web = template("acme-web", "500m", "1Gi", spread("acme-web"));
    web["spec"]["containers"][0]["readinessProbe"] =
        json!({"httpGet": {"path": "/hunter", "port": 80}, "initialDelaySeconds": 10});
    let mut model = template("acme-model", "2", "8Gi", json!({}));
    model["spec"]["containers"][0]["resources"]["limits"] = json!({"nvidia.com/gpu": "1"});
    let worker = template(
        "acme-worker",
        "1500m",
        "2Gi",
        merged(in_pool("acme-spot", "acme.com/spot"), spread("acme-worker")),
    );
    let api = template(
        "acme-api",
        "1",
        "4Gi",
        merged(in_pool("acme-arm", "acme.com/arm"), apart("acme-api", HOST)),
    );
    [
        deployment("acme/acme-web", web, &[2, 3, 4]),
        deployment("acme/acme-worker", worker, &[5, 5, 6, 6, 7, 7]),
        deployment("acme/acme-api", api, &[8, 9]),
        deployment("acme/acme-model", model, &[10]),
        deployment(
            "acme/acme-edge",
            template("acme-edge", "500m", "1Gi", in_pool("acme-static", "acme.com/edge")),
            &[11],
        ),
        vec![budget("acme/acme-web", "acme-web", json!({"minAvailable": 2}))],
    ]
    .concat()
}

/// A claim, bound to a volume in a node's zone.
fn disk(name: &str, node: usize) -> [Value; 2] {
    let (volume, zone) = (format!("pvc-{name}"), ZONES[MACHINES[node].2].0);
    let usual = json!({"accessModes": ["ReadWriteOnce"], "storageClassName": "acme-gp3", "volumeMode": "Filesystem"});
    let terms =
        json!([{"matchExpressions": [rule("topology.ebs.csi.aws.com/zone", "In", &[zone])]}]);
    let source = json!({"csi": {"driver": EBS, "volumeHandle": "vol-hunter"}, "nodeAffinity": {"required": {"nodeSelectorTerms": terms}}});
    [
        object(
            "v1",
            "PersistentVolumeClaim",
            &format!("acme/{name}"),
            json!({"spec": merged(usual.clone(), json!({"volumeName": volume}))}),
        ),
        object("v1", "PersistentVolume", &volume, json!({"spec": merged(usual, source)})),
    ]
}

fn storage() -> Vec<Value> {
    let class = |name, provisioner, more| {
        let usual = json!({"provisioner": provisioner, "volumeBindingMode": "WaitForFirstConsumer", "parameters": {"kmsKeyId": "hunter"}});
        object("storage.k8s.io/v1", "StorageClass", name, merged(usual, more))
    };
    let mounting = |claim: &str| json!({"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": claim}}]});
    let db = template("acme-db", "1", "6Gi", apart("acme-db", HOST));
    let claims = json!([{"metadata": {"name": "data"}, "spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "50Gi"}}}}]);
    let mut all = vec![
        class("gp2", "kubernetes.io/aws-ebs", json!({})),
        class(
            "acme-gp3",
            EBS,
            json!({"metadata": {"annotations": {"storageclass.kubernetes.io/is-default-class": "true"}}}),
        ),
        controller(
            "StatefulSet",
            "acme/acme-db",
            &db,
            json!({"replicas": 3, "podManagementPolicy": "OrderedReady", "volumeClaimTemplates": claims}),
        ),
        budget("acme/acme-db", "acme-db", json!({"maxUnavailable": 1})),
        budget("acme/acme-kafka", "acme-kafka", json!({"minAvailable": 1})),
    ];
    for (ordinal, node) in [4, 2, 3].into_iter().enumerate() {
        let (name, claim) = (format!("acme/acme-db-{ordinal}"), format!("data-acme-db-{ordinal}"));
        all.push(pod(
            &name,
            ("StatefulSet", "acme-db"),
            &merged(db.clone(), json!({"spec": mounting(&claim)})),
            node,
        ));
        all.extend(disk(&claim, node));
    }
    for (number, node) in [2, 3].into_iter().enumerate() {
        let (name, claim) =
            (format!("acme/acme-kafka-{number}"), format!("data-acme-kafka-{number}"));
        all.push(pod(
            &name,
            ("StrimziPodSet", "acme-kafka"),
            &template("acme-kafka", "1500m", "5Gi", mounting(&claim)),
            node,
        ));
        all.extend(disk(&claim, node));
    }
    all
}

fn batch() -> Vec<Value> {
    let task = template("acme-report", "3", "4Gi", json!({"restartPolicy": "Never"}));
    let owned = json!({"ownerReferences": [{"kind": "CronJob", "name": "acme-report", "controller": true}]});
    let done = json!({"conditions": [{"type": "Complete", "status": "True", "lastTransitionTime": "2026-05-20T11:56:00Z"}]});
    let finished = pod("acme/acme-report-1-p0", ("Job", "acme-report-1"), &task, 2);
    let migration =
        template("acme-migrate", "100m", "256Mi", json!({"restartPolicy": "OnFailure"}));
    vec![
        object(
            "batch/v1",
            "CronJob",
            "acme/acme-report",
            json!({"spec": {"schedule": "*/5 * * * *", "jobTemplate": {"spec": {"template": task}}}}),
        ),
        object(
            "batch/v1",
            "Job",
            "acme/acme-report-1",
            json!({"metadata": owned, "spec": {"template": task}, "status": done}),
        ),
        merged(finished, json!({"status": {"phase": "Succeeded"}})),
        object(
            "batch/v1",
            "Job",
            "acme/acme-migrate",
            json!({"spec": {"parallelism": 1, "completions": 1, "template": migration}}),
        ),
        pod("acme/acme-migrate-p0", ("Job", "acme-migrate"), &migration, 3),
    ]
}
