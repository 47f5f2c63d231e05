//! A taint, as a fixed node or a fault writes it.

use churnlab_documents::shape::Shape::{self, Text, Word as OneOf};
use churnlab_documents::shape::{Key, Record};
use churnlab_documents::tree::Node;
use churnlab_documents::word::Word;
use churnlab_documents::{Result, vocabulary};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Taint {
    pub key: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub value: Option<String>,
    pub effect: String,
}

impl From<Taint> for k8s_openapi::api::core::v1::Taint {
    fn from(Taint { key, value, effect }: Taint) -> Self {
        Self { key, value, effect, time_added: None }
    }
}

pub const A_TAINT: Shape = Shape::Either(&[Text, Shape::Record(&TAINT)]);

#[rustfmt::skip]
static TAINT: Record = Record::new("taint", &[&[
    Key("key", Text, "The taint's key."),
    Key("value", Text, "Its value, if any."),
    Key("effect", OneOf(TaintEffect::words), "Default: NoSchedule."),
]]);

vocabulary!(TaintEffect, "taint effect", {
    "NoSchedule" => NoSchedule,
    "PreferNoSchedule" => Avoid,
    "NoExecute" => NoExecute,
});

/// `key`, `key=value:Effect` as kubectl takes it, or a map.
pub fn read(node: &Node) -> Result<Taint> {
    let (key, value, effect) = match node.as_str() {
        Some(text) => {
            let (pair, effect) = text.split_once(':').unwrap_or((text, "NoSchedule"));
            let (key, value) =
                pair.split_once('=').map_or((pair, None), |(key, value)| (key, Some(value)));
            (key, value, Node::text_at(&node.at, effect).word()?)
        }
        None => {
            node.check(&TAINT)?;
            let effect = node.read("effect", Node::word)?.unwrap_or(TaintEffect::NoSchedule);
            (node.need("key")?.str()?, node.read("value", Node::str)?, effect)
        }
    };
    if key.is_empty() {
        return Err(node.expected("a taint such as key=value:NoSchedule"));
    }
    Ok(Taint {
        key: key.to_owned(),
        value: value.map(str::to_owned),
        effect: effect.word().to_owned(),
    })
}
