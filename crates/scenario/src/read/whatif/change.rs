//! The documents of a change. Beside an import's abridged objects, whole ones would all look changed.

use std::collections::BTreeSet;

use churnlab_text::listed;
use serde_json::Value;

use crate::error::Result;
use crate::field_types::retype;
use crate::node_class::is_node_class;
use crate::read::library::Library;
use crate::tree::{Content, Node, parse};
use crate::whatif::Input;

/// With notices of what was left out.
pub(super) fn read(
    library: &mut Library<'_>,
    inputs: &[Input],
    abridge: impl Fn(&Value) -> Option<Value>,
) -> Result<(Vec<Node>, Vec<String>)> {
    let (mut documents, mut notices) = (Vec::new(), Vec::new());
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
        let kind = whole["kind"].as_str().unwrap_or_default();
        if !left_out.is_empty() {
            let effect = if is_node_class(kind) { "drift nodes" } else { "replace pods or nodes" };
            notices.push(format!(
                "{}: the import did not keep {} of {kind}/{}, so a change there is not tried, though it may {effect}",
                document.at.origin(),
                listed(&left_out, 6),
                whole["metadata"]["name"].as_str().unwrap_or_default(),
            ));
        }
        *document = Node::from_json(&document.at, &kept);
    }
    Ok((documents, notices))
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
