//! The interruption queue, and the events that reach it.

use std::collections::BTreeMap;
use std::time::Duration;

use k8s_openapi::jiff::Timestamp;
use serde_json::{Value, json};

use super::wire::ACCOUNT_ID;

#[derive(Clone, Default)]
pub(super) struct Queue {
    /// Each body, with the lab time until which it is hidden.
    messages: BTreeMap<u64, (String, Duration)>,
    sent: u64,
}

pub(super) fn spot_warning(instance: &str) -> Value {
    warning("EC2 Spot Instance Interruption Warning", instance)
}

pub(super) fn reservation_warning(instance: &str) -> Value {
    warning("EC2 Capacity Reservation Instance Interruption Warning", instance)
}

fn warning(title: &str, instance: &str) -> Value {
    let detail = json!({"instance-id": instance, "instance-action": "terminate"});
    json!({"source": "aws.ec2", "detail-type": title, "detail": detail})
}

pub(super) fn rebalance(instance: &str) -> Value {
    json!({"source": "aws.ec2", "detail-type": "EC2 Instance Rebalance Recommendation", "detail": {"instance-id": instance}})
}

/// How AWS takes back any other instance.
pub(super) fn retirement(instance: &str) -> Value {
    let detail = json!({"service": "EC2", "eventTypeCategory": "scheduledChange", "affectedEntities": [{"entityValue": instance}]});
    json!({"source": "aws.health", "detail-type": "AWS Health Event", "detail": detail})
}

pub(super) fn termination(instance: &str) -> Value {
    let detail = json!({"instance-id": instance, "state": "terminated"});
    json!({"source": "aws.ec2", "detail-type": "EC2 Instance State-change Notification", "detail": detail})
}

impl Queue {
    pub(super) fn send(&mut self, mut event: Value, region: &str, date: Timestamp) {
        self.sent += 1;
        let (id, time) = (self.sent.to_string(), date.to_string());
        for (key, value) in [
            ("version", "0"),
            ("id", &id),
            ("account", ACCOUNT_ID),
            ("region", region),
            ("time", &time),
        ] {
            event[key] = value.into();
        }
        self.messages.insert(self.sent, (event.to_string(), Duration::ZERO));
    }

    /// A message that is not deleted comes again once `hiding` is over.
    pub(super) fn receive(&mut self, most: usize, now: Duration, hiding: Duration) -> Vec<Value> {
        let visible =
            self.messages.iter_mut().filter(|(_, (_, hidden_until))| *hidden_until <= now);
        let received = visible.take(most).map(|(id, (body, hidden_until))| {
            *hidden_until = now + hiding;
            json!({"MessageId": id.to_string(), "ReceiptHandle": id.to_string(), "Body": body})
        });
        received.collect()
    }

    pub(super) fn delete(&mut self, receipt: &str) -> Value {
        self.messages.retain(|id, _| id.to_string() != receipt);
        json!({})
    }
}
