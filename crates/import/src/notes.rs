//! What an import assumed or left out, each thing said once.

use std::fmt::Display;

use churnlab_text::{listed, one_line};

/// Of a list's items.
pub(crate) const SHOWN: usize = 4;

#[derive(Debug, Default)]
pub(crate) struct Notes(Vec<(String, Vec<String>)>);

impl Notes {
    pub(crate) fn say(&mut self, sentence: impl Into<String>) {
        self.0.push((sentence.into(), Vec::new()));
    }

    /// Adds a subject to the list that follows this sentence.
    pub(crate) fn about(&mut self, sentence: &str, subject: impl Display) {
        match self.0.iter_mut().find(|(said, _)| said == sentence) {
            Some((_, subjects)) => subjects.push(subject.to_string()),
            None => self.0.push((sentence.to_owned(), vec![subject.to_string()])),
        }
    }

    pub(crate) fn lines(self) -> Vec<String> {
        let line = |(sentence, mut subjects): (String, Vec<String>)| {
            subjects.sort();
            subjects.dedup();
            let line = match subjects.len() {
                0 => format!("{sentence}."),
                _ => format!("{sentence}: {}.", listed(&subjects, SHOWN)),
            };
            // They also become comments, which a line break would end.
            one_line(&line)
        };
        self.0.into_iter().map(line).collect()
    }
}
