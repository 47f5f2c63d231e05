//! The answer in words.

use std::time::Duration;

use churnlab_journal::history::price;
use churnlab_k8s::format_duration;
use churnlab_plan::Unit;
use churnlab_results::impact::Figure;
use churnlab_text::{Page, counted, listed};
use itertools::Itertools;

use crate::answer::{Answer, Pick, Role};
use crate::measured::{Measured, Verdict};
use crate::subject::Bound;

/// The bound itself is no more exact than this share.
const NOTICEABLE: f64 = 0.01;

impl Answer {
    pub fn text(&self, width: usize) -> String {
        let mut page = Page::new(width);
        self.basis
            .foreign_prices
            .iter()
            .for_each(|prices| page.paragraph("", &format!("Note that {prices}.")));
        page.paragraph("", &self.headline());
        for (number, pick) in (1..).zip(&self.picks) {
            page.line("");
            page.paragraph(
                &format!("{number}. "),
                &format!("{} {}", roles(pick), self.figures(&pick.measured)),
            );
            for reason in pick.changes.iter().flat_map(|change| &change.reasons) {
                page.paragraph("   - ", reason);
            }
            page.line(&format!("   The patch is {}", pick.file));
            pick.commands.iter().for_each(|command| page.line(&format!("   {command}")));
        }
        page.line("");
        page.paragraph("", &self.bound_line());
        self.split().iter().for_each(|part| page.paragraph("- ", part));
        let remarks = self.remarks();
        if !remarks.is_empty() {
            page.line("");
        }
        remarks.iter().for_each(|remark| page.paragraph("", remark));
        page.text
    }

    pub(crate) fn money(&self, amount: f64) -> String {
        price(amount, self.basis.currency.as_deref())
    }

    pub(crate) fn headline(&self) -> String {
        let name = &self.scenario;
        let today = match (self.today.cost_per_hour, self.today.evictions_per_day) {
            (Some(cost), Some(evictions)) => {
                format!(
                    "Today {name} costs {} an hour, and evicts {evictions:.0} pods a day.",
                    self.money(cost)
                )
            }
            (Some(cost), None) => {
                format!("The nodes that {name} starts with cost {} an hour.", self.money(cost))
            }
            (None, _) => format!("Only a run can tell what {name} costs today."),
        };
        match (self.picks.len(), &self.directory) {
            (_, None) => today,
            (0, _) if let Some(why) = self.why_untested() => {
                format!("{today} There is no pick, but some candidates could not be tested. {why}")
            }
            (0, _) if self.is_complete => {
                format!(
                    "{today} There is no gain: no setting that was tried is clearly better and passes the gate."
                )
            }
            (0, _) => format!("{today} The search stopped before it had confirmed a pick."),
            (picks, _) => format!("{today} The search confirmed {}.", counted(picks, "pick")),
        }
    }

    fn against_today(&self, cost: f64) -> String {
        match self.today.cost_per_hour.filter(|today| *today > 0.0).map(|today| cost / today - 1.0)
        {
            Some(change) => {
                let side = if change > 0.0 { "above" } else { "below" };
                format!(", which is {} {side} today", Unit::Share.format(change.abs()))
            }
            None => String::new(),
        }
    }

    pub(crate) fn figures(&self, measured: &Measured) -> String {
        let Measured { figures, runs, rollout_evictions, clear, .. } = measured;
        let chance = |figure, differs: bool| {
            if differs && !clear.contains(&figure) { " (within chance of today)" } else { "" }
        };
        let waits = |seconds| Unit::Seconds.format(seconds);
        format!(
            "It costs {} an hour{}{}. It evicts {:.0} pods a day{}, and {} as it rolls out. The 95th percentile of waits is {}, against {} today. That is the median of {}.",
            self.money(figures.cost_per_hour),
            self.against_today(figures.cost_per_hour),
            chance(Figure::CostPerHour, Some(figures.cost_per_hour) != self.today.cost_per_hour),
            figures.evictions_per_day,
            chance(
                Figure::EvictionsPerDay,
                Some(figures.evictions_per_day) != self.today.evictions_per_day
            ),
            Unit::Count.format(*rollout_evictions),
            waits(figures.wait_p95),
            waits(self.today.wait_p95.unwrap_or_default()),
            counted(*runs, "fresh run"),
        )
    }

    pub(crate) fn bound_line(&self) -> String {
        let cost = self.bound.cost_per_hour;
        format!(
            "No autoscaler could serve this load for less than {} an hour{}.",
            self.money(cost),
            self.against_today(cost)
        )
    }

    pub(crate) fn split(&self) -> Vec<String> {
        let Bound { cost_per_hour: cost, left_out, .. } = &self.bound;
        let mut parts = Vec::from_iter(self.bound.settings_can_win.map(|most| {
            match self.today.cost_per_hour.is_some_and(|today| today < cost * (1.0 - NOTICEABLE)) {
                true => "Today costs less than that. It leaves pods waiting, breaks a spread, or has nodes that its pools do not allow."
                    .to_owned(),
                false => format!("Settings can win at most {}.", self.money(most)),
            }
        }));
        parts.push(format!(
            "Of the bound, the pods' own requests need {}, DaemonSets and reserves take {}, and protections and spreads hold {}.",
            self.money(self.bound.requests),
            self.money(self.bound.daemon_sets_and_reserves),
            self.money(self.bound.protections_and_spreads),
        ));
        parts.extend(self.bound.with_allow.iter().map(|(allowance, lower)| {
            match *lower < cost * (1.0 - NOTICEABLE) {
                true => format!(
                    "With `--allow {allowance}` the bound is {}{}.",
                    self.money(*lower),
                    self.against_today(*lower)
                ),
                false => format!("`--allow {allowance}` would not lower it."),
            }
        }));
        parts.extend((!left_out.is_empty()).then(|| {
            format!(
                "The bound leaves out pods of {}, so settings can win less than it suggests.",
                listed(left_out, 3)
            )
        }));
        parts.extend(self.bound.is_of_the_least_load.then(|| {
            "The load waits for conditions and has no times, so the bound counts each workload at its smallest.".to_owned()
        }));
        parts
    }

    pub(crate) fn remarks(&self) -> Vec<String> {
        if self.directory.is_none() {
            return Vec::new();
        }
        let time = |seconds| format_duration(Duration::from_secs(seconds));
        let seen = match self.searched_seconds {
            Some(seen) => format!(
                "on the first {} of the load. A pick must also gain in the rest, and its figures are those of all {}",
                time(seen),
                time(self.measured_seconds)
            ),
            None => "on a load that has no later part to hold back, so the fresh runs differ only in their seeds".to_owned(),
        };
        let mut all = vec![format!(
            "The search tried {} {seen}.",
            counted(self.candidates.len(), "candidate")
        )];
        all.extend((self.scaled_down_by > 1).then(|| {
            format!("It ran a copy with one in {} of the cluster's pods and nodes. The fresh runs are at full size.", self.scaled_down_by)
        }));
        let cheapest = self
            .picks
            .iter()
            .map(|pick| pick.measured.figures.cost_per_hour)
            .chain(self.today.cost_per_hour);
        let cheapest = cheapest.fold(f64::INFINITY, f64::min);
        let today = self.searched_today.as_ref().map_or(0.0, |today| today.figures.cost_per_hour);
        let scale = self.today.cost_per_hour.unwrap_or_default() / today;
        let searched = self.candidates.iter().map(|it| (it, it.figures.cost_per_hour * scale));
        let all_measured =
            self.confirmed.iter().map(|it| (it, it.figures.cost_per_hour)).chain(searched);
        let failures =
            all_measured.unique_by(|(it, _)| &it.name).filter_map(
                |(measured, cost)| match &measured.verdict {
                    Verdict::Passed => None,
                    Verdict::InDoubt(why) | Verdict::Stopped(why) | Verdict::NotTested(why) => {
                        Some((measured, cost, why))
                    }
                },
            );
        if let Some((measured, _, why)) = failures
            .filter(|it| it.1 < cheapest * (1.0 - NOTICEABLE))
            .min_by(|a, b| a.1.total_cmp(&b.1))
        {
            all.push(format!(
                "`{}` did not pass the gate, and may cost less. {why}",
                measured.name
            ));
        }
        all.extend(
            (!self.is_complete)
                .then(|| "It stopped early. Add --resume to go on with it.".to_owned()),
        );
        all
    }
}

pub(crate) fn roles(pick: &Pick) -> String {
    let words = pick.roles.iter().map(|role| match role {
        Role::Cheapest => "the cheapest",
        Role::Calmest => "the calmest",
        Role::BetterInAll => "better in all",
    });
    format!("`{}` is {}.", pick.measured.name, words.format(" and "))
}
