//! What a result comes to. A pass often means that a bug was reproduced, and that must never look like health.

use churnlab_plan::Unit;
use churnlab_results::impact::GateOutcome;
use churnlab_results::{RunSummary, Summary, VariantSummary, Verdict};
use churnlab_text::{counted, listed};

use crate::table::{Cell, NOT_TESTED, Tone};
use crate::whatif;

/// A wait beyond this is more than a node's boot.
const LONG_WAIT: f64 = 300.0;

/// The verdict in a few words. Only a pass with nothing amiss is green.
pub(crate) fn standing(summary: &Summary) -> Cell {
    let variants = || summary.variants.iter();
    let has_finding =
        |variant: &VariantSummary| variant.runs.iter().any(|run| !run.findings.is_empty());
    let has = |outcome| !whatif::changes(summary, outcome).is_empty();
    if summary.verdict != Verdict::Invalid && has(GateOutcome::NotTested) {
        let has_failed = summary.verdict == Verdict::Failed && has(GateOutcome::Stopped);
        let besides = if has_failed { ", and failed" } else { "" };
        Cell::new(format!("{NOT_TESTED}{besides}"), Tone::Bad)
    } else if summary.verdict != Verdict::Passed {
        Cell::new(summary.verdict.name(), Tone::Bad)
    } else if !variants().any(|it| it.judged) {
        Cell::new("nothing was expected", Tone::Warning)
    } else if summary.whatif.is_some() {
        Cell::new(summary.verdict.name(), Tone::Good)
    } else if variants().any(|it| it.judged && it.reproduced().0 > 0) {
        Cell::new("reproduced as expected", Tone::Warning)
    } else if variants().any(has_finding) {
        Cell::new("as expected, with findings", Tone::Warning)
    } else {
        Cell::new(summary.verdict.name(), Tone::Good)
    }
}

/// The verdict, the symptom and the worst that befell a pod, in a sentence each.
pub(crate) fn headline(summary: &Summary) -> String {
    whatif::headline(summary).unwrap_or_else(|| {
        let sentences = [Some(verdict(summary).to_owned()), symptom(summary), long_wait(summary)];
        Vec::from_iter(sentences.into_iter().flatten()).join(" ")
    })
}

fn verdict(summary: &Summary) -> &'static str {
    let mut checks = summary.variants.iter().flat_map(|it| &it.runs).flat_map(|run| &run.checks);
    match summary.verdict {
        Verdict::Invalid => "A run cannot be trusted, so this neither passed nor failed.",
        Verdict::Failed => "An expectation did not hold.",
        Verdict::Passed if checks.any(|check| check.held.is_none()) => {
            "No expectation failed, but not all could be checked."
        }
        Verdict::Passed if summary.variants.iter().any(|it| it.judged) => "Every expectation held.",
        Verdict::Passed => {
            "Nothing was expected, so this does not say that the cluster is healthy."
        }
    }
}

fn symptom(summary: &Summary) -> Option<String> {
    let decided = summary.variants.iter().filter(|it| it.reproduced().1 > 0).count();
    let showing = Vec::from_iter(
        summary.variants.iter().filter(|it| it.reproduced().0 > 0).map(|it| &it.label),
    );
    match (showing.len(), decided) {
        (_, 0) => None,
        (0, _) if summary.verdict == Verdict::Invalid => {
            Some("The symptom did not appear in the valid runs.".to_owned())
        }
        (0, _) => Some("The symptom did not appear.".to_owned()),
        (_, 1) if summary.variants.len() == 1 => Some("The symptom appeared.".to_owned()),
        (count, _) => Some(format!(
            "The symptom appeared in {count} of {}: {}.",
            counted(decided, "variant"),
            listed(showing, 8)
        )),
    }
}

fn long_wait(summary: &Summary) -> Option<String> {
    let wait =
        |run: &RunSummary| run.metrics.get("pods.wait_max").filter(|wait| *wait >= LONG_WAIT);
    let waits = summary
        .variants
        .iter()
        .filter_map(|it| Some((it.valid_runs().filter_map(wait).reduce(f64::max)?, &it.label)));
    let longest = Unit::Seconds.format(waits.clone().map(|(wait, _)| wait).reduce(f64::max)?);
    let (worst, others): (Vec<_>, Vec<_>) =
        waits.partition(|(wait, _)| Unit::Seconds.format(*wait) == longest);
    let named = |variants: &[(f64, &String)]| listed(variants.iter().map(|(_, label)| label), 4);
    let place = match (summary.variants.len(), others.is_empty()) {
        (1, _) => String::new(),
        (_, true) => format!(" in {}", named(&worst)),
        (_, false) => {
            let least = Unit::Seconds.format(LONG_WAIT);
            format!(" in {}, and for {least} or more in {}", named(&worst), named(&others))
        }
    };
    Some(format!("A pod waited for up to {longest}{place}."))
}
