//! The answer for a terminal.

use churnlab_journal::history::{marked, price};
use churnlab_text::{Page, counted, listed};
use itertools::Itertools;

use crate::answer::{Answer, Cost, Entry, Tally};

/// Of the changes that were not confirmed. JSON has them all.
const SHOWN: usize = 3;

fn list(
    page: &mut Page,
    title: &str,
    entries: &[Entry],
    mut item: impl FnMut(&mut Page, String, &Entry),
) {
    if !entries.is_empty() {
        page.line(&format!("\n{title}"));
    }
    for (number, entry) in (1..).zip(entries) {
        item(page, format!("  {number}. "), entry);
    }
}

impl Answer {
    pub fn text(&self, width: usize) -> String {
        let mut page = Page::new(width);
        page.paragraph("", &self.headline());
        list(&mut page, "Causes, the likeliest first", &self.causes, |page, lead, entry| {
            let objection = entry
                .objection
                .iter()
                .map(|objection| format!(" It is no cure. {}", objection.detail))
                .join("");
            let runs = entry.reproduced.runs;
            page.paragraph(
                &lead,
                &format!(
                    "{} The symptom was then absent in {runs} of {runs} runs.{objection}",
                    entry.description
                ),
            );
        });
        list(&mut page, "Cures, the least drastic first", &self.cures, |page, lead, entry| {
            let sentences =
                [entry.description.clone()].into_iter().chain(entry.cost.as_ref().map(cost));
            page.paragraph(&lead, &sentences.chain(entry.consequences.iter().cloned()).join(" "));
            let file = entry.file.iter().map(|file| format!("file: {file}"));
            entry
                .commands
                .iter()
                .cloned()
                .chain(file)
                .for_each(|line| page.line(&format!("       {line}")));
        });
        let first_few = |entries: &[Entry]| entries[..entries.len().min(SHOWN)].to_vec();
        if self.cures.is_empty() {
            list(&mut page, "Not confirmed", &first_few(&self.unconfirmed), |page, lead, entry| {
                let Tally { present, runs } = entry.reproduced;
                page.paragraph(
                    &lead,
                    &format!(
                        "{} The symptom then showed in {present} of {}.",
                        entry.description,
                        counted(runs, "run")
                    ),
                );
            });
        }
        if self.causes.is_empty() {
            list(
                &mut page,
                "These only hide the symptom",
                &first_few(&self.hidden),
                |page, lead, entry| {
                    let why = entry
                        .objection
                        .iter()
                        .map(|objection| &objection.detail)
                        .chain(&entry.consequences);
                    page.paragraph(&lead, &[&entry.description].into_iter().chain(why).join(" "));
                },
            );
        }
        page.line("");
        self.extent().iter().chain(&self.notes).for_each(|note| page.paragraph("", note));
        self.report.iter().for_each(|folder| page.line(&format!("report: {folder}/report.html")));
        page.text
    }

    fn headline(&self) -> String {
        let (name, Tally { present, runs }) =
            (format!("{}/{}", self.scenario, self.variant), self.reproduced);
        if self.symptom.is_empty() {
            return format!(
                "{name} defines no symptom and has no finding, so there is nothing to cure. Say what is wrong with --symptom."
            );
        }
        let symptom = self.symptom.join(" and ");
        if present == 0 {
            let others = match &self.findings[..] {
                [] => String::new(),
                kinds => {
                    format!(" Its findings are {}, which --symptom can name.", listed(kinds, 5))
                }
            };
            return format!(
                "{name} did not show its symptom, {symptom}, in {}, so there is nothing to cure.{others}",
                counted(runs, "run")
            );
        }
        let verdict = match (self.causes.first(), self.cures.is_empty()) {
            (None, _) if self.is_complete => "No change that was tried ends it.".to_owned(),
            (None, _) => "No cause was confirmed before the search stopped.".to_owned(),
            (Some(Entry { is_release: true, change, .. }), _) => format!(
                "Karpenter {} no longer has it, and `churnlab bisect` finds the first release that does not.",
                change.to.as_str().unwrap_or_default()
            ),
            (Some(_), true) => "The changes that end it are no cures.".to_owned(),
            (Some(_), false) => format!("The search found {}.", counted(self.cures.len(), "cure")),
        };
        format!(
            "{name} shows its symptom, {symptom}, in {present} of {}. {verdict}",
            counted(runs, "run")
        )
    }

    fn extent(&self) -> Option<String> {
        let levers = self.levers;
        let others = match self.unconfirmed.len() {
            count @ 1.. if !self.cures.is_empty() => format!(
                " JSON lists {} that ended the symptom in some run.",
                counted(count, "more change")
            ),
            _ => String::new(),
        };
        (levers.count > 0).then(|| {
            format!(
                "It tried {} of {} in {}.{others}",
                levers.tried,
                counted(levers.count, "lever"),
                counted(self.runs, "run")
            )
        })
    }
}

fn cost(Cost { before, after, clear, currency, estimated }: &Cost) -> String {
    let [before, after] =
        [before, after].map(|amount| marked(&price(*amount, currency.as_deref()), *estimated));
    match clear {
        true => format!("The mean cost goes from {before} to {after} an hour."),
        false => format!("The mean cost, {before} an hour, does not clearly change."),
    }
}
