//! What the table of fields cannot say: which texts make sense, and which fields go together.

use churnlab_fields::{Type, record};
use churnlab_k8s::karpenter::DO_NOT_DISRUPT;
use churnlab_k8s::labels::{CAPACITY_TYPE, HOSTNAME, OS, ZONE};
use itertools::Itertools;
use serde_json::{Value, json};

use super::draw::{Draw, allowed};
use super::labels::{Label, Origin, TEAM, ZONES};
use super::release::Schema;

const TAINT: &str = "example.com/dedicated";
const WIDGET: &str = "example.com/widget";
const EFFECTS: [&str; 3] = ["NoSchedule", "PreferNoSchedule", "NoExecute"];

impl Draw<'_> {
    /// None leaves the field to its type, and null leaves it out.
    pub(super) fn own_value(
        &mut self,
        record: &str,
        field: &str,
        schema: &Schema,
    ) -> Option<Value> {
        let (own, rng) = (&self.name, &mut self.rng);
        Some(match (record, field) {
            ("PodTemplateSpec", "metadata") => self.pod_metadata(),
            ("NodeClaimTemplate", "metadata") => {
                let label = self.labels.iter().find(|label| label.origin == Origin::Template);
                json!(
                    label
                        .filter(|_| rng.chance(70))
                        .map(|it| json!({"labels": {TEAM: it.value(rng, 80)}}))
                )
            }
            (_, "metadata") | ("NodeClaimTemplateSpec", "nodeClassRef") => Value::Null,

            ("DeploymentSpec" | "StatefulSetSpec", "replicas") => {
                rng.between(1, 3 + u32::from(self.has_timeline)).into()
            }
            ("DeploymentSpec" | "StatefulSetSpec" | "DaemonSetSpec", "selector") => {
                json!({"matchLabels": {"app": self.object}})
            }
            ("StatefulSetSpec", "volumeClaimTemplates") => {
                json!([{"metadata": {"name": "own"}, "spec": self.record("PersistentVolumeClaimSpec", schema)}])
            }
            ("PodSpec", "containers") => self.containers("main", schema),
            ("PodSpec", "initContainers") => self.containers("first", schema),
            ("PodSpec", "nodeSelector") => {
                let label = self.label();
                json!({label.key: label.value(&mut self.rng, self.odds_to_hold)})
            }
            ("PodSpec", "priorityClassName" | "runtimeClassName") => own.as_str().into(),
            ("PodSpec", "resources") => {
                json!({"requests": {"cpu": rng.pick(&["1", "3"]), "memory": "2Gi"}})
            }
            ("PodSpec", "restartPolicy") | ("Container", "name") => Value::Null,
            ("PodSpec", "terminationGracePeriodSeconds") => rng.pick(&[10, 60, 300]).into(),
            ("PodSpec", "volumes") if rng.chance(50) => {
                json!([{"name": "shared", "persistentVolumeClaim": {"claimName": own}}])
            }
            ("PodSpec", "volumes") => {
                json!([{"name": "scratch", "ephemeral": self.record("EphemeralVolumeSource", schema)}])
            }
            ("Container", "restartPolicy") => "Always".into(),
            ("Container", "ports") => json!([self.record("ContainerPort", schema)]),
            ("ContainerPort", "hostIP") => rng.pick(&["0.0.0.0", "10.0.0.1", "10.0.0.2"]).into(),

            (_, "topologyKey") => {
                let own = self.labels.iter().filter(|label| label.origin == Origin::Requirement);
                let usual = [ZONE, ZONE, HOSTNAME, HOSTNAME, CAPACITY_TYPE].into_iter();
                rng.pick(&usual.chain(own.map(|label| label.key)).collect_vec()).into()
            }
            (_, "matchLabelKeys") => json!([rng.pick(&["pod-template-hash", "version"])]),
            (_, "mismatchLabelKeys") => json!(["tier"]),
            (_, "namespaces") => json!([own]),
            (_, "namespaceSelector") => {
                json!({"matchLabels": {"kubernetes.io/metadata.name": own}})
            }
            ("TopologySpreadConstraint", "minDomains") => rng.between(2, 4).into(),
            ("PodDisruptionBudgetSpec", _) if field.ends_with("vailable") => {
                rng.pick(&[json!(0), json!(1), json!(1), json!("50%")])
            }

            ("NodePoolSpec", "limits") => {
                let counts_nodes = self.release.gates.contains_key("StaticCapacity");
                match rng.between(0, 1 + u32::from(counts_nodes)) {
                    0 => json!({"cpu": rng.between(6, 24)}),
                    1 => json!({"memory": format!("{}Gi", rng.between(24, 96))}),
                    _ => json!({"nodes": rng.between(2, 5)}),
                }
            }
            ("Disruption", "consolidateAfter") => {
                rng.pick(&["0s", "10s", "30s", "1m", "3m"]).into()
            }
            ("Budget", "nodes") => {
                rng.pick(&["0", "1", "1", "2", "10%", "34%", "50%", "100%"]).into()
            }
            ("Budget", "schedule") => "*/5 * * * *".into(),
            ("NodeClaimTemplateSpec", "expireAfter") => rng.pick(&["8m", "12m", "Never"]).into(),
            ("NodeClaimTemplateSpec", "terminationGracePeriod") => rng.pick(&["1m", "3m"]).into(),
            ("NodeClaimTemplateSpec", "taints") => {
                json!([{"key": TAINT, "value": "yes", "effect": rng.pick(&EFFECTS)}])
            }
            ("NodeClaimTemplateSpec", "startupTaints") => {
                json!([{"key": "example.com/starting", "effect": rng.pick(&["NoSchedule", "NoExecute"])}])
            }
            ("NodeClaimTemplateSpec" | "NodeOverlaySpec", "requirements") => {
                self.requirements(schema)
            }
            ("NodeOverlaySpec", "capacity") => json!({WIDGET: rng.between(1, 2).to_string()}),
            ("NodeOverlaySpec", "price") => rng.pick(&["0.01", "0.1", "5"]).into(),
            ("NodeOverlaySpec", "priceAdjustment") => rng.pick(&["-50%", "+200%", "+0.5"]).into(),

            ("EC2NodeClassSpec", "role") => "nodes".into(),
            ("EC2NodeClassSpec", "amiSelectorTerms") => {
                json!([{"alias": rng.pick(&["al2023@latest", "bottlerocket@latest"])}])
            }
            ("EC2NodeClassSpec", "subnetSelectorTerms" | "securityGroupSelectorTerms") => {
                json!([{"tags": {"karpenter.sh/discovery": "hunt"}}])
            }
            ("Kubelet", "maxPods") => rng.pick(&[4, 8, 110]).into(),
            ("Kubelet", "podsPerCore") => rng.between(2, 4).into(),
            ("Kubelet", "kubeReserved" | "systemReserved") => {
                json!({"cpu": "200m", "memory": "1Gi"})
            }
            ("Kubelet", "evictionHard") => json!({"memory.available": rng.pick(&["5%", "500Mi"])}),

            ("LimitRangeSpec", "limits") => json!([self.record("LimitRangeItem", schema)]),
            ("LimitRangeItem", "type") => "Container".into(),
            ("LimitRangeItem", "defaultRequest") => json!({"cpu": rng.pick(&["200m", "1"])}),
            ("LimitRangeItem", "default") => json!({"cpu": "2", "memory": "4Gi"}),
            ("RuntimeClass", "handler") => "sandbox".into(),
            ("Overhead", "podFixed") => json!({"cpu": rng.pick(&["100m", "600m"])}),
            // Any other key might contradict the pod's own selector, which admission refuses.
            ("Scheduling", "nodeSelector") => json!({OS: "linux"}),
            ("StorageClass", "allowedTopologies") => {
                let (terms, zones) = (rng.between(1, 2), rng.between(1, 2) as usize);
                let term = |zones: &[&str]| json!({"matchLabelExpressions": [{"key": ZONE, "values": zones}]});
                rng.some(&ZONES, 3).chunks(zones).take(terms as usize).map(term).collect()
            }
            ("StorageClass", "provisioner") => "disk.example.com".into(),
            ("StorageClass", "volumeBindingMode") => "WaitForFirstConsumer".into(),
            _ => return None,
        })
    }

    /// The records whose fields make sense only together.
    pub(super) fn whole_record(&mut self, name: &str, schema: &Schema) -> Option<Value> {
        let rng = &mut self.rng;
        Some(match name {
            "NodeSelectorRequirement" => {
                self.label().rule(&mut self.rng, &operators(name, schema), self.odds_to_hold)
            }
            "LabelSelector" => {
                let own =
                    self.apps.iter().find(|app| **app == self.object).filter(|_| rng.chance(60));
                let app = own.cloned().unwrap_or_else(|| rng.pick(&self.apps));
                match rng.between(0, 9) {
                    0 => json!({"matchLabels": {"group": "all"}}),
                    1 => {
                        json!({"matchExpressions": [{"key": "app", "operator": "In", "values": rng.some(&self.apps, 2)}]})
                    }
                    _ => json!({"matchLabels": {"app": app}}),
                }
            }
            "Toleration" => {
                let (value, effect) =
                    (rng.maybe(40, &["yes", "yes", "no"]), rng.maybe(35, &EFFECTS));
                let operator = if value.is_some() { "Equal" } else { "Exists" };
                json!({"key": TAINT, "operator": operator, "value": value, "effect": effect})
            }
            "ResourceRequirements" => self.resources(),
            "PersistentVolumeClaimSpec" => json!({
                "accessModes": ["ReadWriteOnce"],
                "resources": {"requests": {"storage": "1Gi"}},
                "storageClassName": self.name,
            }),
            _ => return None,
        })
    }

    /// Takes out what the API server would refuse together.
    pub(super) fn make_valid(&mut self, name: &str, drawn: &mut Value) {
        let has = |drawn: &Value, field| drawn.get(field).is_some();
        match name {
            "Probe" => drawn["tcpSocket"] = json!({"port": 80}),
            "Budget" if has(drawn, "schedule") => drawn["duration"] = "2m".into(),
            "JobSpec" => {
                drawn["completions"] = drawn["parallelism"].clone();
                drawn["template"]["spec"]["restartPolicy"] = "Never".into();
            }
            "TopologySpreadConstraint" if drawn["whenUnsatisfiable"] != "DoNotSchedule" => {
                drawn["minDomains"] = Value::Null;
            }
            "NodeOverlaySpec" if has(drawn, "price") => drawn["priceAdjustment"] = Value::Null,
            "NodeOverlaySpec" if !has(drawn, "capacity") && !has(drawn, "priceAdjustment") => {
                drawn["priceAdjustment"] = "-90%".into();
            }
            "PodDisruptionBudgetSpec" if has(drawn, "minAvailable") => {
                drawn["maxUnavailable"] = Value::Null
            }
            "PodDisruptionBudgetSpec" if !has(drawn, "maxUnavailable") => {
                drawn["maxUnavailable"] = 1.into()
            }
            "PodSpec" => {
                if self.has("NodeClaimTemplateSpec", "taints", 0)
                    && !has(drawn, "tolerations")
                    && self.rng.chance(80)
                {
                    drawn["tolerations"] = json!([{"key": TAINT, "operator": "Exists"}]);
                }
                let has_own_resources = has(drawn, "resources");
                for container in items(drawn, "containers") {
                    container["restartPolicy"] = Value::Null;
                }
                for container in
                    items(drawn, "initContainers").iter_mut().filter(|it| !has(it, "restartPolicy"))
                {
                    for field in ["lifecycle", "readinessProbe", "startupProbe"] {
                        container[field] = Value::Null;
                    }
                }
                for list in
                    ["containers", "initContainers"].into_iter().filter(|_| has_own_resources)
                {
                    items(drawn, list).iter_mut().for_each(|it| it["resources"] = Value::Null);
                }
                if let Some(Value::Array(spreads)) = drawn.get_mut("topologySpreadConstraints") {
                    spreads.dedup_by_key(|spread| spread["topologyKey"].clone());
                }
            }
            _ if name.ends_with("Strategy")
                && has(drawn, "type")
                && drawn["type"] != "RollingUpdate" =>
            {
                drawn["rollingUpdate"] = Value::Null;
            }
            _ => {}
        }
    }

    fn label(&mut self) -> Label {
        let is_agent = self.object.starts_with("agent");
        let mut labels = self.labels.clone();
        labels.retain(|label| is_agent || label.origin != Origin::Lifecycle);
        self.rng.pick(&labels)
    }

    fn pod_metadata(&mut self) -> Value {
        let is_protected =
            self.has_timeline && self.has("ObjectMeta", "annotations", 35) && self.rng.chance(50);
        let [version, tier] = [["1", "2"], ["front", "back"]].map(|values| self.rng.pick(&values));
        json!({
            "labels": {"app": self.object, "group": "all", "version": version, "tier": tier},
            "annotations": is_protected.then(|| json!({DO_NOT_DISRUPT: "true"})),
        })
    }

    fn containers(&mut self, name: &str, schema: &Schema) -> Value {
        let container = |index: u32| {
            let mut container = self.record("Container", schema);
            (container["name"], container["image"]) =
                (format!("{name}-{index}").into(), "pause".into());
            let port = 8080 + index + self.rng.pick(&[0, 0, 10]);
            for written in items(&mut container, "ports") {
                (written["containerPort"], written["hostPort"]) = (port.into(), port.into());
            }
            container
        };
        let count = if name == "main" { 1 } else { 2 };
        let mut containers: Vec<_> = (0..count).map(container).collect();
        containers.truncate(self.rng.pick(&[1, 1, 2]));
        containers.into()
    }

    fn resources(&mut self) -> Value {
        let is_agent = !self.apps.contains(&self.object);
        let sizes: &[_] =
            if is_agent { &["50m", "200m", "600m"] } else { &["250m", "500m", "900m", "1500m"] };
        let mut amounts =
            json!({"cpu": self.rng.pick(sizes), "memory": self.rng.pick(&["128Mi", "1Gi", "2Gi"])});
        if self.has("Container", "resources", 15) && self.rng.chance(50) {
            return json!({});
        }
        let is_special =
            !is_agent && !self.is_plain && self.has("ResourceRequirements", "requests", 10);
        if is_special && self.rng.chance(50) {
            let (name, amount) = self.rng.pick(&[
                (WIDGET, "1"),
                ("nvidia.com/gpu", "1"),
                ("ephemeral-storage", "8Gi"),
            ]);
            amounts[name] = amount.into();
            return json!({"limits": amounts});
        }
        match self.has("ResourceRequirements", "limits", 20) && self.rng.chance(70) {
            true => {
                json!({"limits": amounts, "requests": self.rng.maybe(40, &[json!({"cpu": "50m"})])})
            }
            false => json!({"requests": amounts}),
        }
    }

    /// Most pools define the case's own labels, and some narrow down the cloud's.
    fn requirements(&mut self, schema: &Schema) -> Value {
        let mut rules = Vec::new();
        let sets_minimum =
            schema.field("minValues").is_some() && self.has("Requirement", "minValues", 20);
        for label in self.labels.clone() {
            let odds = match label.origin {
                Origin::Requirement => 80,
                Origin::Cloud if !self.is_plain => 35,
                Origin::Cloud | Origin::Template | Origin::Karpenter | Origin::Lifecycle => 0,
            };
            if self.rng.chance(odds) {
                rules.push(self.requirement(&label, sets_minimum, schema));
            }
        }
        rules.into()
    }

    fn requirement(&mut self, label: &Label, sets_minimum: bool, schema: &Schema) -> Value {
        let mut rule =
            label.rule(&mut self.rng, &operators("Requirement", schema), self.odds_to_hold);
        let has_enough = rule["operator"] != "In" || rule["values"].get(1).is_some();
        if sets_minimum && has_enough && label.origin == Origin::Cloud {
            rule["minValues"] = 2.into();
        }
        rule
    }
}

fn operators(of: &str, schema: &Schema) -> Vec<&'static str> {
    let row = record(of).iter().find(|field| field.name == "operator");
    match row.map(|row| &row.of).zip(schema.field("operator")) {
        Some((Type::OneOf(words), schema)) => allowed(words, &schema),
        _ => vec!["In"],
    }
}

pub(super) fn items<'a>(record: &'a mut Value, field: &str) -> &'a mut [Value] {
    record.get_mut(field).and_then(Value::as_array_mut).map_or(&mut [], Vec::as_mut_slice)
}
