//! The metrics APIs as CRDs, which every back end can serve without reaching the lab.
//!
//! A CRD has one plural, where these APIs have a path for each metric. So an autoscaler finds its metric by a label.

use std::hash::{DefaultHasher, Hash, Hasher};

use churnlab_k8s::autoscaler::{levels, source_key};
use churnlab_plan::ObjectRef;
use serde_json::{Value, json};

const VERSION: &str = "v1beta1";
const METRIC_LABEL: &str = "churnlab.io/metric";
/// The annotation that keeps an autoscaler's `metrics` as the scenario wrote them.
const WRITTEN: &str = "churnlab.io/written-metrics";

pub(crate) struct MetricsApi {
    group: &'static str,
    pub(crate) kind: &'static str,
    plural: &'static str,
}

pub(crate) const PODS: MetricsApi =
    MetricsApi { group: "metrics.k8s.io", kind: "PodMetrics", plural: "pods" };
pub(crate) const EXTERNAL: MetricsApi =
    MetricsApi { group: "external.metrics.k8s.io", kind: "ExternalMetricValue", plural: "values" };

impl MetricsApi {
    pub(crate) fn definition(&self) -> Value {
        let Self { group, kind, plural } = self;
        let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
        json!({
            "apiVersion": "apiextensions.k8s.io/v1",
            "kind": "CustomResourceDefinition",
            "metadata": {
                "name": format!("{plural}.{group}"),
                "annotations": {"api-approved.kubernetes.io": "unapproved, as it stands in for an aggregated API"},
            },
            "spec": {
                "group": group,
                "scope": "Namespaced",
                "names": {"kind": kind, "plural": plural},
                "versions": [{"name": VERSION, "served": true, "storage": true, "schema": schema}],
            },
        })
    }

    pub(crate) fn object(&self, metadata: Value) -> Value {
        json!({"apiVersion": format!("{}/{VERSION}", self.group), "kind": self.kind, "metadata": metadata})
    }
}

/// A metric's own name need not be one that an object or a label may have.
fn metric_id(kind: &str, name: &str, metric: &str) -> String {
    let mut hasher = DefaultHasher::new();
    (kind, name, metric).hash(&mut hasher);
    format!("m{:x}", hasher.finish())
}

pub(crate) fn external_value(workload: &ObjectRef, metric: &str, amount: f64) -> Value {
    let id = metric_id(&workload.kind, &workload.name, metric);
    let mut object = EXTERNAL
        .object(json!({"name": id, "namespace": workload.namespace, "labels": {METRIC_LABEL: id}}));
    object["metricName"] = metric.into();
    object["value"] = millis(amount).into();
    object
}

pub(crate) fn millis(amount: f64) -> String {
    format!("{:.0}m", amount * 1e3)
}

/// Points an autoscaler, or a patch of `live`, at the lab's values of its custom and external metrics.
pub(crate) fn as_served(mut object: Value, live: &Value) -> Value {
    let target = |key: &str| {
        [&object, live]
            .iter()
            .find_map(|it| it["spec"]["scaleTargetRef"][key].as_str())
            .unwrap_or_default()
            .to_owned()
    };
    let (kind, name) = (target("kind"), target("name"));
    let Some(written) = object["spec"].get("metrics").map(Value::to_string) else { return object };
    object["metadata"]["annotations"][WRITTEN] = written.into();
    let goals = levels(&object["spec"]["metrics"], "target");
    let items = object.pointer_mut("/spec/metrics").and_then(Value::as_array_mut);
    for (item, goal) in items.into_iter().flatten().zip(goals) {
        let source = &item[source_key(item)];
        let Some(goal) = goal.filter(|_| source["metric"].is_object()) else { continue };
        let selector =
            json!({"matchLabels": {METRIC_LABEL: metric_id(&kind, &name, &goal.metric)}});
        let metric = json!({"name": EXTERNAL.plural, "selector": selector});
        *item =
            json!({"type": "External", "external": {"metric": metric, "target": source["target"]}});
    }
    object
}

/// Undoes [`as_served`].
pub(crate) fn as_written(mut live: Value) -> Value {
    let written = live["metadata"]["annotations"][WRITTEN].as_str();
    if let Some(metrics) = written.and_then(|text| serde_json::from_str(text).ok()) {
        live["spec"]["metrics"] = metrics;
    }
    live
}
