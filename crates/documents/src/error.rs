//! What is wrong with a file, and where.

use std::fmt::{self, Display, Formatter};
use std::io;
use std::path::Path;

use churnlab_text::{nearest, one_line};
use itertools::Itertools;

/// Bad input. It prints as the place, the cause, the line of text, and any advice.
#[derive(Debug)]
pub struct Error(Box<Details>);

#[derive(Debug)]
struct Details {
    message: String,
    place: Option<Place>,
    notes: Vec<String>,
    source: Option<io::Error>,
}

#[derive(Debug)]
pub struct Place {
    pub file: String,
    pub line: usize,
    /// Counted from zero, in characters.
    pub column: usize,
    pub key: String,
    pub text: String,
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub fn new(message: impl Into<String>, place: Option<Place>) -> Self {
        Self(Box::new(Details { message: message.into(), place, notes: Vec::new(), source: None }))
    }

    pub fn unreadable(path: &Path, source: io::Error) -> Self {
        Self::new(format!("cannot read {}", path.display()), None).caused_by(source)
    }

    pub fn caused_by(mut self, source: io::Error) -> Self {
        self.0.source = Some(source);
        self
    }

    /// Keeps the place but not the line of text, for a file that may hold secrets.
    pub fn without_excerpt(mut self) -> Self {
        if let Some(place) = &mut self.0.place {
            place.text.clear();
        }
        self
    }

    /// Keeps only the key of the place, for a file that nobody can look at.
    pub fn without_place(mut self) -> Self {
        if let Some(place) = self.0.place.take().filter(|place| !place.key.is_empty()) {
            self.0.message = format!("{}: {}", place.key, self.0.message);
        }
        self
    }

    pub fn help(mut self, help: impl Display) -> Self {
        self.0.notes.push(format!("help: {help}"));
        self
    }

    pub fn note(mut self, note: impl Display) -> Self {
        self.0.notes.push(format!("note: {note}"));
        self
    }

    /// Offers the nearest valid name, or else all of them when they are few.
    pub fn suggest<S: AsRef<str>>(self, given: &str, valid: impl IntoIterator<Item = S>) -> Self {
        let valid = Vec::from_iter(valid.into_iter().take(5000));
        let names = Vec::from_iter(valid.iter().map(S::as_ref).unique());
        match nearest(given, names.iter().copied()) {
            Some(name) => self.help(format!("did you mean `{name}`?")),
            None if (1..=24).contains(&names.len()) => {
                self.help(format!("the choices are {}", names.join(", ")))
            }
            None => self,
        }
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Details { message, place, notes, source } = &*self.0;
        if let Some(place) = place {
            write!(f, "{}:{}:{}: ", abridged(&place.file), place.line, place.column + 1)?;
            if !place.key.is_empty() {
                write!(f, "{}: ", abridged(&place.key))?;
            }
        }
        f.write_str(&abridged(message))?;
        if let Some(source) = source {
            write!(f, ": {source}")?;
        }
        if let Some(place) = place.as_ref().filter(|place| !place.text.trim().is_empty()) {
            // A minified file is one long line, so show only the part near the column.
            let skipped = place.column.saturating_sub(100);
            let text: String = place.text.chars().skip(skipped).take(160).collect();
            let number = place.line.to_string();
            write!(f, "\n {number} | {}", abridged(text.trim_end()))?;
            write!(f, "\n {:1$} | ", "", number.len())?;
            write!(f, "{:1$}^", "", place.column - skipped)?;
        }
        notes.iter().try_for_each(|note| write!(f, "\n{}", abridged(note)))
    }
}

impl std::error::Error for Error {}

/// A message may quote a value of any length.
fn abridged(text: &str) -> String {
    one_line(text).chars().take(600).collect()
}
