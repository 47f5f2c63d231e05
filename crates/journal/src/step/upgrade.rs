//! An old journal has only the text of its steps and checks. It is parsed here, once, as the journal is read.
//!
//! These are the words that old releases wrote, so they must not follow a rewording of today's steps.

use std::collections::BTreeSet;

use serde::Deserialize;

use super::{Check, CheckVerb, Reading, Step, StepVerb};

#[derive(Deserialize)]
pub(super) struct StoredStep {
    text: String,
    verb: Option<StepVerb>,
    kinds: Option<BTreeSet<String>>,
}

#[derive(Deserialize)]
pub(super) struct StoredCheck {
    step: String,
    verb: Option<CheckVerb>,
    held: bool,
    detail: Option<String>,
    readings: Vec<Reading>,
}

impl From<StoredStep> for Step {
    fn from(StoredStep { text, verb, kinds }: StoredStep) -> Self {
        if let Some(verb) = verb {
            return Self { text, verb, kinds };
        }
        let verb = match first_word(&text) {
            "apply" => StepVerb::Apply,
            "patch" => StepVerb::Patch,
            "scale" => StepVerb::Scale,
            "delete" => StepVerb::Delete,
            "pin" => StepVerb::Pin,
            "fault" => StepVerb::Fault,
            "change" => StepVerb::Cloud,
            "restart" => StepVerb::Restart,
            _ => StepVerb::Passive,
        };
        let names_objects = !matches!(verb, StepVerb::Restart | StepVerb::Passive);
        let kinds = if names_objects { kinds_in(&text) } else { Some(BTreeSet::new()) };
        Self { text, verb, kinds }
    }
}

impl From<StoredCheck> for Check {
    fn from(StoredCheck { step, verb, held, detail, readings }: StoredCheck) -> Self {
        let verb = verb.unwrap_or_else(|| match first_word(&step) {
            "until" => CheckVerb::Until,
            "always" => CheckVerb::Always,
            "never" => CheckVerb::Never,
            "settle" => CheckVerb::Settle,
            _ => CheckVerb::Expect,
        });
        Self { step, verb, held, detail, readings }
    }
}

fn first_word(text: &str) -> &str {
    text.split(' ').next().unwrap_or_default()
}

/// A long list of objects was cut short, and then its kinds are not known.
fn kinds_in(text: &str) -> Option<BTreeSet<String>> {
    let objects = text.split(' ').filter(|word| word.starts_with(char::is_uppercase));
    let kinds = objects.filter_map(|object| object.split(['/', '{', ',']).next());
    (!text.ends_with(" more")).then(|| kinds.map(str::to_owned).collect())
}
