//! The answer of `whatif`: each change as its difference from today, the worst first.

mod caveats;
mod sentences;
mod table;
mod wording;

pub(crate) use table::Differences;

use churnlab_journal::impact::{Answer, Figure};
use churnlab_journal::{ExpectMode, Summary, VariantSummary, Verdict};
use churnlab_scenario::whatif::TODAY;
use churnlab_text::counted;

use crate::table::{Remark, Section, Tone};

fn variant<'a>(summary: &'a Summary, label: &str) -> Option<&'a VariantSummary> {
    summary.variants.iter().find(|variant| variant.label == label)
}

/// One for each change, and then today's. None for any other result.
pub(crate) fn sections(summary: &Summary) -> Vec<Section> {
    let Some(whatif) = &summary.whatif else { return Vec::new() };
    let remarks = |texts: Vec<String>| {
        texts.into_iter().map(|text| Remark { about: String::new(), text }).collect()
    };
    let of_change = |answer: &Answer| {
        let (own, today) = (variant(summary, &answer.variant)?, variant(summary, &answer.today)?);
        let is_dearer = answer.total(Figure::CostPerHour).is_some_and(wording::is_worse);
        let (fate, tone) = match summary.expect {
            _ if answer.harms.is_empty() => {
                ("no new harm", if is_dearer { Tone::Warning } else { Tone::Good })
            }
            ExpectMode::File => ("stopped by the gate", Tone::Bad),
            ExpectMode::None | ExpectMode::Symptom | ExpectMode::NoSymptom => {
                ("does harm", Tone::Bad)
            }
        };
        let mut texts = sentences::of_change(answer, own, today);
        texts.extend(caveats::of_change(&whatif.gate, answer, own, today));
        Some(Section { title: format!("{}: {fate}", own.label), tone, remarks: remarks(texts) })
    };
    let todays =
        summary.variants.iter().filter(|it| it.name == TODAY && it.impacts().next().is_some());
    let of_today = todays.map(|today| {
        let mut texts = sentences::of_today(&whatif.gate, today);
        texts.extend(caveats::of_timing(&whatif.gate, today));
        Section { title: today.label.clone(), tone: Tone::Plain, remarks: remarks(texts) }
    });
    whatif.answers.iter().filter_map(of_change).chain(of_today).collect()
}

/// None for any other result, and for one that cannot be trusted.
pub(crate) fn headline(summary: &Summary) -> Option<String> {
    let answers = &summary.whatif.as_ref().filter(|_| summary.verdict != Verdict::Invalid)?.answers;
    let harmful =
        Vec::from_iter(answers.iter().filter(|it| !it.harms.is_empty()).map(|it| &*it.variant));
    Some(match harmful.len() {
        0 if answers.is_empty() => "No change was compared with today.".to_owned(),
        0 => "No change does harm that today does not have.".to_owned(),
        count => format!(
            "{count} of {} would do harm that today does not have: {}.",
            counted(answers.len(), "change"),
            harmful.join(", ")
        ),
    })
}
