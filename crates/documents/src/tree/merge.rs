//! Laying one tree over another.

use super::{Content, Node};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Lists {
    Replace,
    /// Lists whose items all have a `name`, such as containers, merge item by item.
    MergeByName,
}

impl Node {
    /// Maps merge by key, `null` removes a key, and anything else replaces.
    pub fn merge(&mut self, over: &Self, lists: Lists) {
        match (&mut self.content, &over.content) {
            (Content::Map(entries), Content::Map(changes)) => {
                for change in changes.iter() {
                    let index = entries.iter().position(|entry| entry.key == change.key);
                    match (index, change.value.is_null()) {
                        (Some(index), true) => drop(entries.remove(index)),
                        (Some(index), false) => {
                            entries[index].at = change.at.clone();
                            entries[index].value.merge(&change.value, lists);
                        }
                        (None, true) => {}
                        (None, false) => entries.push(change.clone()),
                    }
                }
            }
            (Content::List(items), Content::List(changes))
                if lists == Lists::MergeByName
                    && !changes.is_empty()
                    && items.iter().chain(changes.iter()).all(|item| name(item).is_some()) =>
            {
                for change in changes.iter() {
                    match items.iter_mut().find(|item| name(item) == name(change)) {
                        Some(item) => item.merge(change, lists),
                        None => items.push(change.clone()),
                    }
                }
            }
            _ => *self = over.clone(),
        }
    }
}

fn name(item: &Node) -> Option<&str> {
    item.get("name")?.as_str()
}
