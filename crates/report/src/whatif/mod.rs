//! The answer of `whatif`: each change as its difference from today, with those that were not tested first, and then the worst.

mod caveats;
mod objections;
mod sentences;
mod table;
mod wording;

pub(crate) use objections::{doubts, waived};
pub(crate) use table::Differences;

use churnlab_plan::whatif::TODAY;
use churnlab_results::effects::Harm;
use churnlab_results::impact::{Answer, Figure, GateOutcome};
use churnlab_results::{ExpectMode, Summary, VariantSummary, Verdict, Whatif};
use churnlab_text::counted;
use itertools::Itertools;

use crate::table::{NOT_TESTED, Remark, Section, Tone};

fn variant<'a>(summary: &'a Summary, label: &str) -> Option<&'a VariantSummary> {
    summary.variants.iter().find(|variant| variant.label == label)
}

/// The labels of the changes that came to this.
pub(crate) fn changes(summary: &Summary, outcome: GateOutcome) -> Vec<&str> {
    let answers = summary.whatif.iter().flat_map(|whatif| &whatif.answers);
    answers.filter(|answer| answer.outcome() == outcome).map(|answer| &*answer.variant).collect()
}

/// One for each change, and then today's. None for any other result.
pub(crate) fn sections(summary: &Summary) -> Vec<Section> {
    let Some(whatif) = &summary.whatif else { return Vec::new() };
    let remarks = |texts: Vec<String>| {
        texts.into_iter().map(|text| Remark { about: String::new(), text }).collect()
    };
    let of_change = |answer: &Answer| {
        let own = variant(summary, &answer.variant)?;
        let is_dearer = answer.total(Figure::CostPerHour).is_some_and(wording::is_worse);
        let (fate, tone) = match answer.outcome() {
            GateOutcome::NotTested => (NOT_TESTED, Tone::Bad),
            GateOutcome::Stopped if summary.expect == ExpectMode::File => {
                ("stopped by the gate", Tone::Bad)
            }
            GateOutcome::Stopped => ("does harm", Tone::Bad),
            GateOutcome::Passed if has_waiver(answer) => ("passed with a waiver", Tone::Warning),
            GateOutcome::Passed if !answer.undecided.is_empty() => {
                ("cannot tell, which passes", Tone::Warning)
            }
            GateOutcome::Passed if is_dearer => ("no new harm", Tone::Warning),
            GateOutcome::Passed => ("no new harm", Tone::Good),
        };
        let mut texts = answer.harms.iter().map(Harm::message).collect_vec();
        texts.extend(doubts(answer).chain(waived(answer)));
        let consequences = answer.consequences.iter();
        texts.extend(consequences.map(|one| format!("As asked, and not gated: {}", one.message())));
        texts.extend(
            answer
                .undecided
                .iter()
                .map(|harm| format!("Cannot tell, and not gated: {}", harm.message())),
        );
        if let Some(unchanged) = summary.unchanged(own) {
            texts.push(
                "It changes no object that the lab runs, so no cluster was started for it."
                    .to_owned(),
            );
            texts.extend(unchanged.notices.iter().map(|notice| format!("Notice: {notice}.")));
        } else {
            let today = variant(summary, &answer.today)?;
            texts.extend(sentences::of_change(answer, own, today));
            texts.extend(caveats::of_change(&whatif.gate, answer, own, today));
        }
        Some(Section { title: format!("{}: {fate}", own.label), tone, remarks: remarks(texts) })
    };
    let todays =
        summary.variants.iter().filter(|it| it.name == TODAY && it.impacts().next().is_some());
    let of_today = todays.map(|today| {
        let mut texts = sentences::of_today(&whatif.gate, today);
        texts.extend(caveats::of_timing(&whatif.gate, today));
        Section { title: today.label.clone(), tone: Tone::Plain, remarks: remarks(texts) }
    });
    let unused = whatif.unused_waivers.iter();
    let unused = unused.map(|waiver| format!("`--accept {waiver}` waived nothing.")).collect_vec();
    let unused = (!unused.is_empty()).then(|| Section {
        title: "Unused waivers".to_owned(),
        tone: Tone::Warning,
        remarks: remarks(unused),
    });
    whatif.answers.iter().filter_map(of_change).chain(unused).chain(of_today).collect()
}

fn has_waiver(answer: &Answer) -> bool {
    waived(answer).next().is_some()
}

/// None for any other result, and for one that cannot be trusted.
pub(crate) fn headline(summary: &Summary) -> Option<String> {
    let Whatif { gate, answers, .. } =
        summary.whatif.as_ref().filter(|_| summary.verdict != Verdict::Invalid)?;
    let share = |labels: Vec<&str>, fate: &str| {
        let all = counted(answers.len(), "change");
        (!labels.is_empty())
            .then(|| format!("{} of {all} {fate}: {}.", labels.len(), labels.join(", ")))
    };
    let with_waiver = answers
        .iter()
        .filter(|answer| answer.outcome() == GateOutcome::Passed && has_waiver(answer));
    let undecided = answers
        .iter()
        .filter(|answer| answer.outcome() == GateOutcome::Passed && !answer.undecided.is_empty());
    let stopped = match gate.max_wait {
        Some(_) => "would do new harm, or keep pods waiting too long",
        None => "would do harm that today does not have",
    };
    let sentences = [
        share(changes(summary, GateOutcome::NotTested), "could not be tested"),
        share(changes(summary, GateOutcome::Stopped), stopped),
        share(
            undecided.map(|answer| &*answer.variant).collect(),
            "passed with something that the runs cannot tell from chance",
        ),
        share(with_waiver.map(|answer| &*answer.variant).collect(), "passed only with a waiver"),
    ];
    let verdict = match sentences.into_iter().flatten().join(" ") {
        _ if answers.is_empty() && summary.verdict == Verdict::Failed => {
            "Today keeps pods waiting too long.".to_owned()
        }
        _ if answers.is_empty() => "No change was compared with today.".to_owned(),
        text if text.is_empty() => "No change does harm that today does not have.".to_owned(),
        text => text,
    };
    let mut todays = summary.variants.iter().filter(|variant| variant.name == TODAY);
    let warning = todays.find_map(|today| caveats::unfaithful_copy(gate, today));
    let foreign = summary.variants.iter().find_map(|variant| variant.basis().foreign_prices);
    let foreign = foreign.map(|prices| format!("Note that {prices}."));
    Some(foreign.into_iter().chain(warning).chain([verdict]).join(" "))
}
