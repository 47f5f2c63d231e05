//! The children of a list or a map. Copies of a tree share them, until one of the copies is changed.

use std::ops::{Deref, DerefMut};
use std::rc::Rc;

use super::{Content, Node};

#[derive(Debug, Clone)]
pub struct Shared<T>(Rc<Vec<T>>);

impl<T> From<Vec<T>> for Shared<T> {
    fn from(mut children: Vec<T>) -> Self {
        children.shrink_to_fit();
        Self(Rc::new(children))
    }
}

impl<T> FromIterator<T> for Shared<T> {
    fn from_iter<I: IntoIterator<Item = T>>(children: I) -> Self {
        Vec::from_iter(children).into()
    }
}

impl<T> Deref for Shared<T> {
    type Target = Vec<T>;

    fn deref(&self) -> &Vec<T> {
        &self.0
    }
}

impl<T: Clone> DerefMut for Shared<T> {
    fn deref_mut(&mut self) -> &mut Vec<T> {
        Rc::make_mut(&mut self.0)
    }
}

impl Node {
    /// A copy with the children that `change` returns, or none if it returns none. An item of a list has no key.
    pub fn with_changed_children<E>(
        &self,
        mut change: impl FnMut(Option<&str>, &Self) -> Result<Option<Self>, E>,
    ) -> Result<Option<Self>, E> {
        let content = match &self.content {
            Content::Null | Content::Scalar(_) => None,
            Content::List(items) => {
                let mut copy = None;
                for (index, item) in items.iter().enumerate() {
                    if let Some(changed) = change(None, item)? {
                        copy.get_or_insert_with(|| items.clone())[index] = changed;
                    }
                }
                copy.map(Content::List)
            }
            Content::Map(entries) => {
                let mut copy = None;
                for (index, entry) in entries.iter().enumerate() {
                    if let Some(changed) = change(Some(&entry.key), &entry.value)? {
                        copy.get_or_insert_with(|| entries.clone())[index].value = changed;
                    }
                }
                copy.map(Content::Map)
            }
        };
        Ok(content.map(|content| Self { at: self.at.clone(), content }))
    }
}
