//! The documents of a change. Beside an import's abridged objects, whole ones would all look changed.

use std::collections::{BTreeMap, BTreeSet};

use churnlab_text::listed;
use serde_json::Value;

use crate::error::Result;
use crate::field_types::retype;
use crate::pod_path;
use crate::read::library::Library;
use crate::tree::{Content, Node, parse};
use crate::whatif::Input;

/// With notices of what was left out.
pub(super) fn read(
    library: &mut Library<'_>,
    inputs: &[Input],
    abridge: impl Fn(&Value) -> Option<Value>,
) -> Result<(Vec<Node>, Vec<String>)> {
    let (mut documents, mut losses) = (Vec::new(), BTreeMap::<_, (BTreeSet<_>, Vec<_>)>::new());
    for Input { path, bytes } in inputs {
        for document in parse(&library.decode(path, bytes)?)? {
            flatten(document, &mut documents);
        }
    }
    for document in &mut documents {
        let mut typed = document.clone();
        retype(&mut typed);
        let whole = typed.to_json();
        let Some(kept) = abridge(&whole).filter(|it| *it != whole) else {
            continue;
        };
        let mut left_out = BTreeSet::new();
        missing(&whole["spec"], &kept["spec"], "spec", &mut left_out);
        if !left_out.is_empty() {
            let [kind, name] = [&whole["kind"], &whole["metadata"]["name"]]
                .map(|it| it.as_str().unwrap_or_default());
            let effect = if pod_path(kind).is_some() { "replace pods" } else { "change nodes" };
            let (fields, objects) = losses.entry(effect).or_default();
            fields.extend(left_out);
            objects.push(format!("{kind}/{name}"));
        }
        *document = Node::from_json(&document.at, &kept);
    }
    let notices = losses.iter().map(|(effect, (fields, objects))| {
        let (fields, objects) = (listed(fields, 10), listed(objects, 3));
        format!("the import did not keep {fields} of {objects}, so a change there is not tried, though it may {effect}")
    });
    Ok((documents, notices.collect()))
}

fn flatten(document: Node, objects: &mut Vec<Node>) {
    let kind = document.get("kind").and_then(Node::as_str);
    let items = match &document.content {
        Content::List(_) => document.items(),
        Content::Map(_) if kind == Some("List") => document.items_of("items"),
        Content::Map(_) | Content::Null | Content::Scalar(_) => return objects.push(document),
    };
    items.iter().for_each(|item| flatten(item.clone(), objects));
}

/// The keys of the fields that `kept` lacks, or holds otherwise.
fn missing(whole: &Value, kept: &Value, key: &str, found: &mut BTreeSet<String>) {
    match (whole, kept) {
        (Value::Object(fields), Value::Object(_)) => {
            fields.iter().for_each(|(key, field)| missing(field, &kept[key], key, found));
        }
        (Value::Array(items), Value::Array(others)) if items.len() == others.len() => {
            items.iter().zip(others).for_each(|(item, other)| missing(item, other, key, found));
        }
        _ => found.extend((whole != kept).then(|| format!("`{key}`"))),
    }
}
