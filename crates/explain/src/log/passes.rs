//! Joins the lines of each scheduling pass, in whichever order they come.

use std::collections::VecDeque;

use super::Line;

/// The lines of a pass lie close together, even among those of other controllers.
const MOST_OPEN: usize = 32;
/// Up to v0.37, a pass has no id. It makes its claims within this long of finding its pods.
const PASS_MILLIS: i64 = 2_000;

#[derive(Default)]
pub(super) struct Pass {
    id: Option<String>,
    at: i64,
    pub(super) pods: Vec<String>,
    /// It found no node for these, so they are not what it launched for.
    pub(super) refused: Vec<String>,
    /// Each comes with the moment at which it was made.
    pub(super) claims: Vec<(i64, String)>,
}

#[derive(Default)]
pub(super) struct Passes(VecDeque<Pass>);

impl Passes {
    /// Finds the pass that wrote the line, or opens it.
    pub(super) fn of(&mut self, line: &Line) -> &mut Pass {
        let id = line.text("reconcileID");
        let is_it = |pass: &Pass| {
            pass.id.as_deref() == id.as_deref()
                && (id.is_some() || (pass.at - line.at).abs() <= PASS_MILLIS)
        };
        match self.0.iter().rposition(is_it) {
            Some(index) => &mut self.0[index],
            None => self.0.push_back_mut(Pass {
                id: id.map(String::from),
                at: line.at,
                ..Pass::default()
            }),
        }
    }

    /// Gives a pass that is too far back to get another line.
    pub(super) fn closed(&mut self) -> Option<Pass> {
        (self.0.len() > MOST_OPEN).then(|| self.0.pop_front()).flatten()
    }

    pub(super) fn into_all(self) -> impl Iterator<Item = Pass> {
        self.0.into_iter()
    }
}

/// A workload, as far as the name of one of its pods tells.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Waiter {
    pub namespace: String,
    pub name: String,
    pub naming: Naming,
}

/// Each controller ends the names of its pods in its own way.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Naming {
    /// The minute of the Job, and a random suffix.
    Scheduled,
    /// The hash of the template, and a random suffix.
    Revised,
    Numbered,
    Suffixed,
    Plain,
}

impl Waiter {
    /// Also gives the part of the name that tells one Job or revision from the next.
    pub(super) fn of(pod: &str) -> Option<(Self, &str)> {
        let (namespace, whole) = pod.split_once('/')?;
        let (stem, last) = whole.rsplit_once('-').unwrap_or((whole, ""));
        let (root, middle) = stem.rsplit_once('-').unwrap_or((stem, ""));
        let (name, naming, batch) = match () {
            () if !Naming::is_suffix(last) && Naming::is_number(last) => {
                (stem, Naming::Numbered, "")
            }
            () if !Naming::is_suffix(last) => (whole, Naming::Plain, ""),
            () if middle.len() == 8 && Naming::is_number(middle) => {
                (root, Naming::Scheduled, middle)
            }
            () if middle.len() > 6 && Naming::is_random(middle) => (root, Naming::Revised, middle),
            () => (stem, Naming::Suffixed, ""),
        };
        Some((Self { namespace: namespace.to_owned(), name: name.to_owned(), naming }, batch))
    }
}

impl Naming {
    pub(crate) fn is_number(part: &str) -> bool {
        part.parse::<u64>().is_ok()
    }

    /// Kubernetes leaves out the vowels, and the digits that look like them.
    pub(crate) fn is_random(part: &str) -> bool {
        part.bytes().all(|letter| b"bcdfghjklmnpqrstvwxz2456789".contains(&letter))
    }

    pub(crate) fn is_suffix(part: &str) -> bool {
        part.len() == 5 && Self::is_random(part)
    }
}
