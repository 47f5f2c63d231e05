//! The autoscaler that KEDA makes of a ScaledObject. The keys and defaults are those of KEDA's schema of scalers, of August 2026.

use churnlab_k8s::autoscaler::{TO_ZERO, ToZero, USED_RESOURCES};
use churnlab_k8s::figure;
use serde_json::{Value, json};

use super::{NoStandIn, SCALED_OBJECT, STANDS_FOR, envelope, scale_target, stand_in_name, written};
use crate::mark;

/// KEDA puts this label on the autoscalers that it makes.
const OWNER_LABEL: &str = "scaledobject.keda.sh/name";
const DEFAULT_MOST: u32 = 100;
const DEFAULT_POLLING: u64 = 30;
const DEFAULT_COOLDOWN: u64 = 300;

/// Types of trigger, the keys that may hold their threshold, and its default.
#[rustfmt::skip]
const THRESHOLDS: &[(&[&str], &[&str], Option<f64>)] = &[
    (&["prometheus", "azure-data-explorer", "azure-log-analytics", "dynatrace", "loki", "new-relic", "sumologic"], &["threshold"], None),
    (&["graphite"], &["threshold"], Some(100.0)),
    (&["kafka", "apache-kafka", "nats-jetstream"], &["lagThreshold"], Some(10.0)),
    (&["aws-sqs-queue", "azure-queue"], &["queueLength"], Some(5.0)),
    (&["artemis-queue"], &["queueLength"], Some(10.0)),
    (&["rabbitmq"], &["value", "queueLength"], Some(20.0)),
    (&["redis", "redis-cluster", "redis-sentinel"], &["listLength"], Some(5.0)),
    (&["redis-streams", "redis-cluster-streams", "redis-sentinel-streams"], &["lagCount", "pendingEntriesCount", "streamLength"], Some(5.0)),
    (&["aws-cloudwatch"], &["targetMetricValue"], None),
    (&["aws-kinesis-stream", "aws-dynamodb-streams"], &["shardCount"], Some(2.0)),
    (&["azure-servicebus"], &["messageCount"], Some(5.0)),
    (&["azure-eventhub"], &["unprocessedEventThreshold"], Some(64.0)),
    (&["azure-pipelines"], &["targetPipelinesQueueLength"], Some(1.0)),
    (&["github-runner"], &["targetWorkflowQueueLength"], Some(1.0)),
    (&["gcp-pubsub"], &["value", "subscriptionSize"], Some(10.0)),
    (&["gcp-cloudtasks"], &["value"], Some(100.0)),
    (&["gcp-stackdriver"], &["targetValue"], Some(5.0)),
    (&["metrics-api", "aws-dynamodb", "azure-app-insights", "azure-monitor", "elasticsearch", "mssql", "opensearch", "splunk"], &["targetValue"], None),
    (&["datadog"], &["targetValue", "queryValue"], None),
    (&["postgresql", "cassandra", "clickhouse", "solr"], &["targetQueryValue"], None),
    (&["mysql", "mongodb", "couchdb"], &["queryValue"], None),
    (&["activemq"], &["targetQueueSize"], Some(10.0)),
    (&["temporal"], &["targetQueueSize"], Some(5.0)),
    (&["pulsar"], &["msgBacklogThreshold"], Some(10.0)),
    (&["kubernetes-workload", "beanstalkd", "etcd"], &["value"], None),
    // Its metric is the number of replicas that its schedule asks for.
    (&["cron"], &[], Some(1.0)),
];

/// An item of `metrics`, and the value above which it is active.
type Goal = (Value, Option<f64>);

pub(super) fn autoscaler(object: &Value) -> Result<Value, NoStandIn> {
    let (spec, annotations) = (&object["spec"], &object["metadata"]["annotations"]);
    let is_paused = annotations["autoscaling.keda.sh/paused"] == "true"
        || !annotations["autoscaling.keda.sh/paused-replicas"].is_null();
    if is_paused {
        return Err(NoStandIn::Paused);
    }
    let (metrics, activation): (Vec<_>, Vec<_>) = goals(spec)?.into_iter().unzip();
    let whole = |key| figure(&spec[key]).map(|number| number as u64);
    let (target, least) = (&spec["scaleTargetRef"], whole("minReplicaCount").unwrap_or(0));
    let kind = target["kind"].as_str().unwrap_or("Deployment");
    let own = written([
        ("scaleTargetRef", &scale_target(kind, &target["name"])),
        ("minReplicas", &least.max(1).into()),
        ("maxReplicas", &whole("maxReplicaCount").unwrap_or(DEFAULT_MOST.into()).into()),
        ("metrics", &metrics.into()),
        ("behavior", &spec["advanced"]["horizontalPodAutoscalerConfig"]["behavior"]),
    ]);
    let mut autoscaler = envelope(object, own);
    // CPU and memory alone never let a workload rest.
    if whole("idleReplicaCount").unwrap_or(least) == 0 && activation.iter().any(Option::is_some) {
        let polling = whole("pollingInterval").unwrap_or(DEFAULT_POLLING);
        let cooldown = whole("cooldownPeriod").unwrap_or(DEFAULT_COOLDOWN);
        autoscaler["metadata"]["annotations"][TO_ZERO] =
            json!(ToZero { polling, cooldown, activation }).to_string().into();
    }
    Ok(autoscaler)
}

fn goals(spec: &Value) -> Result<Vec<Goal>, NoStandIn> {
    let triggers = spec["triggers"].as_array().filter(|all| !all.is_empty());
    let triggers = triggers.ok_or(NoStandIn::NoTrigger)?.iter();
    let modifiers = &spec["advanced"]["scalingModifiers"];
    let Some(target) = figure(&modifiers["target"]) else {
        return triggers.enumerate().map(|(index, trigger)| goal(index, trigger)).collect();
    };
    // A formula takes the place of every trigger but those on CPU and memory.
    let source = json!([modifiers["formula"], spec["triggers"]]);
    let formula = external("composite-metric", &source, modifiers, target);
    let activation = figure(&modifiers["activationTarget"]).unwrap_or(0.0);
    let resources = triggers.filter_map(resource);
    Ok(resources.chain([(formula, Some(activation))]).collect())
}

fn goal(index: usize, trigger: &Value) -> Result<Goal, NoStandIn> {
    if let Some(goal) = resource(trigger) {
        return Ok(goal);
    }
    let (kind, metadata) = (trigger["type"].as_str().unwrap_or_default(), &trigger["metadata"]);
    let unknown = || NoStandIn::Threshold(kind.to_owned());
    let row = THRESHOLDS.iter().find(|(kinds, ..)| kinds.contains(&kind));
    let (_, keys, default) = row.ok_or_else(unknown)?;
    let threshold = match keys.iter().find_map(|key| metadata.get(key)) {
        Some(value) => figure(value),
        None => *default,
    };
    let (mut source, mut activation) = (json!({"type": kind}), 0.0);
    for (key, value) in metadata.as_object().into_iter().flatten() {
        if key.starts_with("activation") {
            activation = figure(value).unwrap_or_default();
        } else if !keys.contains(&key.as_str()) {
            source[key] = value.clone();
        }
    }
    let metric = external(&format!("s{index}"), &source, trigger, threshold.ok_or_else(unknown)?);
    Ok((metric, Some(activation)))
}

/// The selector holds a mark of what is measured, so that a change of that shows.
fn external(name: &str, source: &Value, trigger: &Value, threshold: f64) -> Value {
    let metric = json!({"name": name, "selector": {"matchLabels": {"source": mark(source)}}});
    let target = match trigger["metricType"].as_str() {
        Some("Value") => json!({"type": "Value", "value": threshold.to_string()}),
        _ => json!({"type": "AverageValue", "averageValue": threshold.to_string()}),
    };
    json!({"type": "External", "external": {"metric": metric, "target": target}})
}

fn resource(trigger: &Value) -> Option<Goal> {
    let name = trigger["type"].as_str().filter(|kind| USED_RESOURCES.contains(kind))?;
    let metadata = &trigger["metadata"];
    let target = match trigger["metricType"].as_str().or(metadata["type"].as_str()) {
        Some("AverageValue") => json!({"type": "AverageValue", "averageValue": metadata["value"]}),
        _ => {
            json!({"type": "Utilization", "averageUtilization": figure(&metadata["value"])? as u32})
        }
    };
    let metric = match metadata.get("containerName") {
        Some(container) => {
            json!({"type": "ContainerResource", "containerResource": {"name": name, "container": container, "target": target}})
        }
        None => json!({"type": "Resource", "resource": {"name": name, "target": target}}),
    };
    Some((metric, None))
}

/// Gives an autoscaler that KEDA made the names that [`autoscaler`] gives it, such as `s0` for `s0-rabbitmq-mail`.
pub(super) fn rename_generated(object: &mut Value) {
    let labels = object.pointer_mut("/metadata/labels").and_then(Value::as_object_mut);
    let Some(Value::String(owner)) = labels.and_then(|all| all.shift_remove(OWNER_LABEL)) else {
        return;
    };
    if object["metadata"]["annotations"].get(STANDS_FOR).is_some() {
        return;
    }
    object["metadata"]["name"] = stand_in_name(SCALED_OBJECT, &owner).1.into();
    object["metadata"]["annotations"] = json!({STANDS_FOR: SCALED_OBJECT});
    for list in ["/spec/metrics", "/status/currentMetrics"] {
        for item in object.pointer_mut(list).and_then(Value::as_array_mut).into_iter().flatten() {
            if let Some(name) = item.pointer_mut("/external/metric/name")
                && let Some((number, _)) = name.as_str().and_then(|it| it.split_once('-'))
                && number.starts_with('s')
            {
                *name = number.into();
            }
        }
    }
}
