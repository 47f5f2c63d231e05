//! A hash of what files say, whichever way they were saved.

use churnlab_documents::tree::{Content, Node};
use serde::{Serialize, Serializer};
use serde_json::Value;
use sha2::{Digest, Sha256};

#[derive(Default)]
pub(super) struct Fingerprint(Sha256);

impl Fingerprint {
    pub(super) fn add(&mut self, mut value: Value) {
        value.sort_all_objects();
        self.0.update(value.to_string());
    }

    /// As [`Fingerprint::add`] of the document's JSON, without making a copy of it.
    pub(super) fn add_document(&mut self, document: &Node) {
        serde_json::to_writer(&mut self.0, &Sorted(document)).expect("a hash takes any bytes");
    }

    pub(super) fn hex(&self) -> String {
        self.0.clone().finalize().iter().map(|byte| format!("{byte:02x}")).collect()
    }
}

struct Sorted<'a>(&'a Node);

impl Serialize for Sorted<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.0.content {
            Content::List(items) => serializer.collect_seq(items.iter().map(Sorted)),
            Content::Map(entries) => {
                let mut entries = Vec::from_iter(entries.iter());
                entries.sort_by_key(|entry| &entry.key);
                serializer.collect_map(entries.iter().map(|it| (&it.key, Sorted(&it.value))))
            }
            Content::Null | Content::Scalar(_) => self.0.to_json().serialize(serializer),
        }
    }
}
