//! A place in an object.

use serde_json::Value;

#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Path(Vec<Segment>);

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Segment {
    Key(String),
    Item(usize),
}

impl Path {
    /// The keys stand between slashes, and hold none themselves.
    pub fn of(keys: &str) -> Self {
        keys.split('/')
            .filter(|key| !key.is_empty())
            .fold(Self::default(), |path, key| path.key(key))
    }

    pub fn key(&self, key: &str) -> Self {
        Self([&self.0[..], &[Segment::Key(key.to_owned())]].concat())
    }

    pub(super) fn item(&self, index: usize) -> Self {
        Self([&self.0[..], &[Segment::Item(index)]].concat())
    }

    pub(super) fn keys(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.0.iter().filter_map(|segment| match segment {
            Segment::Key(key) => Some(key.as_str()),
            Segment::Item(_) => None,
        })
    }

    /// Whether one lies within the other.
    pub(super) fn overlaps(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).all(|(own, other)| own == other)
    }

    pub(super) fn lies_within(&self, whole: &Self) -> bool {
        self.0.len() > whole.0.len() && self.overlaps(whole)
    }

    /// Gives null for what is not there.
    pub(super) fn get<'a>(&self, object: &'a Value) -> &'a Value {
        self.0.iter().fold(object, |value, segment| segment.within(value))
    }

    /// Null removes what is there. The maps on the way are made as needed.
    pub(super) fn set(&self, object: &mut Value, to: &Value) -> Option<()> {
        let (last, way) = self.0.split_last()?;
        let parent = way.iter().try_fold(object, |value, segment| match segment {
            Segment::Key(key) if value.is_null() || value.is_object() => Some(&mut value[key]),
            Segment::Key(_) => None,
            Segment::Item(index) => value.get_mut(index),
        })?;
        match (last, to) {
            (Segment::Key(key), Value::Null) => drop(parent.as_object_mut()?.shift_remove(key)),
            (Segment::Key(key), _) if parent.is_null() || parent.is_object() => {
                parent[key] = to.clone()
            }
            (Segment::Key(_), _) => return None,
            (Segment::Item(index), Value::Null) => {
                drop(parent.as_array_mut().filter(|items| *index < items.len())?.remove(*index))
            }
            (Segment::Item(index), _) => *parent.get_mut(index)? = to.clone(),
        }
        Some(())
    }

    /// Writes it as a condition's `where` does. An item goes by its name or its key, if no other has the same.
    pub(super) fn written(&self, object: &Value) -> String {
        let (mut text, mut value) = (String::new(), object);
        for segment in &self.0 {
            let inner = segment.within(value);
            text += &match segment {
                Segment::Key(key) if key.contains(['.', '/']) => format!("[{key}]"),
                Segment::Key(key) if text.is_empty() => key.clone(),
                Segment::Key(key) => format!(".{key}"),
                Segment::Item(index) => {
                    let items = value.as_array().into_iter().flatten();
                    let own = ["name", "key"].into_iter().find_map(|key| {
                        let alike = items.clone().filter(|item| item[key] == inner[key]);
                        let name = inner[key].as_str().filter(|_| alike.count() == 1)?;
                        Some(format!("[{key}={name}]"))
                    });
                    own.unwrap_or_else(|| format!("[{index}]"))
                }
            };
            value = inner;
        }
        text
    }
}

impl Segment {
    fn within<'a>(&self, value: &'a Value) -> &'a Value {
        match self {
            Self::Key(key) => &value[key],
            Self::Item(index) => &value[index],
        }
    }
}
