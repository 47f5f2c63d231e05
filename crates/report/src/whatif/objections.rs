//! The doubts about a change, and what was waived, in sentences.

use churnlab_plan::Doubt;
use churnlab_results::Objection;
use churnlab_results::impact::Answer;
use churnlab_text::shell_word;

pub(crate) fn doubts(answer: &Answer) -> impl Iterator<Item = String> {
    answer.untested.iter().map(|Doubt { kind, object, detail, remedy }| {
        let waiver = shell_word(&format!("{}:{object}", Objection::Doubt(*kind)));
        format!(
            "Not tested: `{object}`. {detail} {remedy} To take the risk, add `--accept {waiver}`."
        )
    })
}

pub(crate) fn waived(answer: &Answer) -> impl Iterator<Item = String> {
    let harms = answer.waived.harms.iter().map(|harm| (Objection::Harm(harm.kind), harm.message()));
    let doubts = answer.waived.untested.iter().map(|Doubt { kind, object, detail, .. }| {
        (Objection::Doubt(*kind), format!("`{object}` was not tried whole. {detail}"))
    });
    harms.chain(doubts).map(|(kind, text)| format!("Waived as `{kind}`: {text}"))
}
