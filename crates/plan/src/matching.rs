//! Whether a number, an object or a field is what a scenario asks for.

use std::cmp::Ordering;

use churnlab_k8s::kinds::name_matches;
use churnlab_k8s::{Quantity, spelled};
use serde_json::Value;

use crate::{FieldTest, Manifest, ObjectRef, Op, Selection};

impl Op {
    /// Compares in millionths, so float noise never splits equal millicores, bytes or prices.
    pub fn holds(self, observed: f64, expected: f64) -> bool {
        let whole = |value: f64| (value * 1e6).round() as i128;
        self.accepts(whole(observed).cmp(&whole(expected)))
    }

    fn accepts(self, ordering: Ordering) -> bool {
        match self {
            Self::Equal => ordering.is_eq(),
            Self::NotEqual => ordering.is_ne(),
            Self::Less => ordering.is_lt(),
            Self::AtMost => ordering.is_le(),
            Self::Greater => ordering.is_gt(),
            Self::AtLeast => ordering.is_ge(),
        }
    }
}

impl FieldTest {
    /// A missing field reads as `null`: it equals that, differs from all else, and is neither more nor less.
    pub fn passes(&self, object: &Value) -> bool {
        let found = match lookup(object, &self.path) {
            None | Some(Value::Null) if !matches!(self.op, Op::Equal | Op::NotEqual) => {
                return false;
            }
            found => spelled(found.unwrap_or(&Value::Null)),
        };
        self.op.accepts(match (found.parse::<Quantity>(), self.value.parse::<Quantity>()) {
            (Ok(found), Ok(expected)) => found.cmp(&expected),
            _ => found.cmp(&self.value),
        })
    }
}

fn lookup<'a>(object: &'a Value, path: &str) -> Option<&'a Value> {
    path_segments(path)?.into_iter().try_fold(object, |value, segment| match value {
        Value::Array(items) => match segment.split_once('=') {
            Some((key, wanted)) => items
                .iter()
                .find(|item| item.get(key).is_some_and(|found| spelled(found) == wanted)),
            None => items.get(segment.parse::<usize>().ok()?),
        },
        Value::Null | Value::Bool(_) | Value::Number(_) | Value::String(_) | Value::Object(_) => {
            value.get(segment)
        }
    })
}

/// Splits `a.b[c.d/e][type=Ready].f` at dots and brackets. None if it is malformed.
pub fn path_segments(path: &str) -> Option<Vec<&str>> {
    let mut segments = Vec::new();
    let mut rest = path;
    while !rest.is_empty() {
        let (segment, after) = match rest.strip_prefix('[') {
            Some(inside) => inside.split_once(']')?,
            None => rest.split_at(rest.find(['.', '[']).unwrap_or(rest.len())),
        };
        segments.push(Some(segment.trim_matches(['"', '\''])).filter(|key| !key.is_empty())?);
        rest = after.strip_prefix('.').unwrap_or(after);
    }
    (!segments.is_empty()).then_some(segments)
}

impl Selection {
    /// What it selects, labels aside.
    pub fn pattern(&self) -> ObjectRef {
        let Self { kind, namespace, name, .. } = self.clone();
        ObjectRef { kind, namespace, name: name.unwrap_or_else(|| "*".to_owned()) }
    }

    /// The object's kind is tested only if it states one, since the items of a list do not.
    pub fn matches(&self, object: &Value) -> bool {
        let metadata = &object["metadata"];
        object["kind"].as_str().is_none_or(|kind| kind == self.kind)
            && self.namespace.as_ref().is_none_or(|namespace| namespace == namespace_of(object))
            && self.name.as_ref().is_none_or(|pattern| {
                name_matches(pattern, metadata["name"].as_str().unwrap_or_default())
            })
            && self.labels.iter().all(|(key, value)| metadata["labels"][key] == **value)
    }
}

impl ObjectRef {
    /// The StatefulSet's name and the ordinal, if this could be one of its pods.
    pub fn as_replica(&self) -> Option<(&str, u64)> {
        let (set, ordinal) = self.name.rsplit_once('-').filter(|_| self.kind == "Pod")?;
        Some((set, ordinal.parse().ok()?))
    }

    /// Whether this names pods of the workload, as an entry of a layout does.
    pub fn is_of(&self, workload: &Self) -> bool {
        let set = |(name, _): (&str, u64)| Self {
            kind: "StatefulSet".to_owned(),
            name: name.to_owned(),
            ..self.clone()
        };
        self.covers(workload)
            || workload.kind == "StatefulSet"
                && self.as_replica().is_some_and(|it| set(it).covers(workload))
    }

    /// Whether the object is this one, or fits this pattern.
    pub fn covers(&self, object: &Self) -> bool {
        self.matches(&object.kind, object.namespace.as_deref().unwrap_or_default(), &object.name)
    }

    /// This reference's name may end in `*`.
    pub fn matches(&self, kind: &str, namespace: &str, name: &str) -> bool {
        self.kind == kind
            && self.namespace.as_ref().is_none_or(|wanted| wanted == namespace)
            && name_matches(&self.name, name)
    }
}

impl Manifest {
    pub fn kind(&self) -> &str {
        self.object["kind"].as_str().unwrap_or_default()
    }

    pub fn name(&self) -> &str {
        self.object["metadata"]["name"].as_str().unwrap_or_default()
    }

    /// `default` when it names none, even if its kind has no namespace.
    pub fn namespace(&self) -> &str {
        namespace_of(&self.object)
    }

    pub fn reference(&self) -> ObjectRef {
        ObjectRef {
            kind: self.kind().to_owned(),
            namespace: self.object["metadata"]["namespace"].as_str().map(str::to_owned),
            name: self.name().to_owned(),
        }
    }
}

fn namespace_of(object: &Value) -> &str {
    object["metadata"]["namespace"].as_str().unwrap_or("default")
}
