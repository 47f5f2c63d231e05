//! A dump does not say when it was taken. Its newest timestamp stands for that moment.

use jiff::Timestamp;
use serde_json::Value;

use crate::json::items;

/// Each of these tells of the past, unlike a `deletionTimestamp`.
#[rustfmt::skip]
const FIELDS: &[&str] = &[
    "creationTimestamp", "time", "renewTime", "lastTimestamp", "startTime", "completionTime", "lastScheduleTime",
    "lastSuccessfulTime", "lastPodEventTime", "lastTransitionTime", "lastHeartbeatTime", "lastUpdateTime", "lastProbeTime",
];

pub(crate) fn time(value: &Value) -> Option<Timestamp> {
    value.as_str()?.parse().ok()
}

pub(crate) fn newest(object: &Value) -> Option<Timestamp> {
    let (metadata, status) = (&object["metadata"], &object["status"]);
    let listed = items(&status["conditions"]).iter().chain(items(&metadata["managedFields"]));
    let maps = [object, metadata, &object["spec"], status].into_iter().chain(listed);
    let fields = maps.filter_map(Value::as_object).flatten();
    fields.filter(|(key, _)| FIELDS.contains(&key.as_str())).filter_map(|(_, it)| time(it)).max()
}
