//! Where a value was written. A file can hold millions, so each keeps only its last step and shares the rest.

use std::fmt::{self, Display, Formatter};
use std::rc::Rc;

use super::Source;
use crate::error::{Error, Place};

#[derive(Debug, Clone)]
pub struct At {
    within: Rc<Within>,
    step: Step,
    line: u32,
    column: u32,
}

/// What the values of one list or map have in common.
#[derive(Debug)]
struct Within {
    source: Rc<Source>,
    parent: Option<At>,
    /// Where its variables got their values.
    via: Option<Box<str>>,
}

#[derive(Debug, Clone)]
pub(super) enum Step {
    Index(u32),
    Key(Rc<str>),
}

impl At {
    pub fn new(source: &Rc<Source>, line: usize, column: usize, key: impl Into<Rc<str>>) -> Self {
        let within = Rc::new(Within { source: source.clone(), parent: None, via: None });
        Self { within, step: Step::Key(key.into()), line: 0, column: 0 }.moved(line, column)
    }

    /// The same path, at another spot in the file.
    pub(super) fn moved(self, line: usize, column: usize) -> Self {
        let small = |number: usize| number.try_into().unwrap_or(u32::MAX);
        Self { line: small(line), column: small(column), ..self }
    }

    /// From here, [`At::beside`] reaches each value that this one holds.
    pub(super) fn inside(&self) -> Self {
        let source = self.within.source.clone();
        let within = Rc::new(Within { source, parent: Some(self.clone()), via: None });
        Self { within, ..self.clone() }
    }

    pub(super) fn beside(&self, step: Step) -> Self {
        Self { within: self.within.clone(), step, line: self.line, column: self.column }
    }

    pub fn via(&self, note: &str) -> Self {
        let (source, parent) = (self.within.source.clone(), self.within.parent.clone());
        Self { within: Rc::new(Within { source, parent, via: Some(note.into()) }), ..self.clone() }
    }

    pub(super) fn source(&self) -> &Rc<Source> {
        &self.within.source
    }

    pub fn line(&self) -> usize {
        self.line as usize
    }

    pub(super) fn without_path(&self) -> Self {
        Self::new(self.source(), self.line(), self.column as usize, "")
    }

    /// Without the folder, since origins end up in reports that people send.
    pub fn origin(&self) -> String {
        format!("{}:{}", self.file_name(), self.line)
    }

    pub fn file_name(&self) -> &str {
        self.source().name.rsplit(['/', '\\']).next().unwrap_or_default()
    }

    pub fn error(&self, message: impl Into<String>) -> Error {
        let place = Place {
            file: self.source().name.clone(),
            line: self.line(),
            column: self.column as usize,
            key: self.to_string(),
            text: self.source().line(self.line()).to_owned(),
        };
        let error = Error::new(message, Some(place));
        match &self.within.via {
            Some(note) => error.note(note),
            None => error,
        }
    }
}

/// The path, such as `steps[2].wait`.
impl Display for At {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let path = self.within.parent.as_ref().map(Self::to_string).unwrap_or_default();
        match &self.step {
            Step::Index(index) => write!(f, "{path}[{index}]"),
            Step::Key(key) if path.is_empty() => write!(f, "{key:.80}"),
            Step::Key(key) => write!(f, "{path}.{key:.80}"),
        }
    }
}
