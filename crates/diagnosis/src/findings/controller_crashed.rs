//! Karpenter's own panics.

use std::fmt::{self, Display, Formatter};

use churnlab_plan::FindingKind;
use churnlab_text::counted;

use crate::names::grouped;
use crate::rule::{Inquiry, Rule};

/// The panics at one place in Karpenter's source. `is_fatal` is false if Karpenter caught them all.
#[derive(Debug, Clone, PartialEq)]
pub struct ControllerCrashed {
    pub times: usize,
    pub message: String,
    pub place: String,
    pub is_fatal: bool,
}

impl Rule for ControllerCrashed {
    fn kind(&self) -> FindingKind {
        FindingKind::ControllerCrashed
    }

    fn find(inquiry: &Inquiry) -> Vec<Self> {
        let history = inquiry.history;
        let by_place = grouped(&history.panics, |panic| &panic.place);
        let crashes = by_place.into_iter().map(|alike| ControllerCrashed {
            times: alike.len(),
            message: alike[0].message.clone(),
            place: alike[0].place.clone(),
            is_fatal: alike.iter().any(|panic| panic.is_fatal),
        });
        crashes.collect()
    }

    fn violation(&self) -> Option<&str> {
        Some(&self.place)
    }
}

impl Display for ControllerCrashed {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { times, message, place, is_fatal } = self;
        let what = if *is_fatal { "crashed" } else { "panicked, and caught that," };
        write!(f, "Karpenter {what} {} in {place}: {message}", counted(*times, "time"))
    }
}
