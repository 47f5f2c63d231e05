//! Kubernetes Events, as `kubectl get events` prints them in JSON or YAML.

use churnlab_documents::for_each_object;
use churnlab_journal::KubernetesEvent;
use jiff::Timestamp;
use serde_json::Value;

use crate::Error;

/// Each with when it was first seen, in milliseconds. Both of the API's forms are read.
pub(crate) fn read(name: &str, bytes: &[u8]) -> Result<Vec<(i64, KubernetesEvent)>, Error> {
    let (mut events, mut has_others) = (Vec::new(), false);
    let read = for_each_object(name, bytes, |object| match event(&object) {
        Some(event) => events.push(event),
        None => has_others = true,
    });
    read.map_err(|source| Error::Events { name: name.to_owned(), source })?;
    if events.is_empty() && has_others {
        Err(Error::NoEvents { name: name.to_owned() })
    } else {
        Ok(events)
    }
}

fn event(object: &Value) -> Option<(i64, KubernetesEvent)> {
    let text = |pointers: &[&str]| {
        pointers.iter().find_map(|it| object.pointer(it)?.as_str()).map(str::to_owned)
    };
    let about =
        |key: &str| text(&[&format!("/involvedObject/{key}"), &format!("/regarding/{key}")]);
    let time = text(&[
        "/firstTimestamp",
        "/deprecatedFirstTimestamp",
        "/eventTime",
        "/metadata/creationTimestamp",
    ]);
    let event = KubernetesEvent {
        kind: about("kind")?,
        namespace: about("namespace"),
        name: about("name")?,
        reason: text(&["/reason"]).unwrap_or_default(),
        message: text(&["/message", "/note"]).unwrap_or_default(),
        warning: object["type"] == "Warning",
    };
    Some((time?.parse::<Timestamp>().ok()?.as_millisecond(), event))
}
