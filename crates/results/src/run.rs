//! All that one journal says, before it is judged.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::OnceLock;

use churnlab_diagnosis::{Diagnosis, Finding, diagnose, matching};
use churnlab_journal::history::{Basis, RunHistory, seconds};
use churnlab_journal::{
    Check, Entry, Error, Event, Header, Invalidity, KubernetesEvent, MOST_COUNTED, read_entries,
};
use churnlab_plan::{Probe, Subject};

use crate::{Evidence, Meter, Metrics};

#[derive(Debug, Clone, Default)]
pub struct Run {
    pub header: Header,
    pub(crate) metrics: Metrics,
    pub basis: Basis,
    /// Why the run cannot be trusted.
    pub(crate) invalid: Vec<Invalidity>,
    pub(crate) bad_input: bool,
    /// Each check comes with the objects that it counted.
    pub(crate) checks: Vec<(Check, Vec<String>)>,
    pub(crate) modelled: Vec<String>,
    pub(crate) notices: Vec<String>,
    pub(crate) boot_seconds: f64,
    pub(crate) wall_seconds: f64,
    meter: Meter,
    /// The entries that tell the story but that no record keeps.
    pub remarks: Vec<Entry>,
    /// How many checks had been made when each phase began.
    checks_before: BTreeMap<String, usize>,
    observed: Vec<(Probe, f64)>,
    counted_by_metric: BTreeMap<String, Vec<String>>,
    counted_by_probe: Vec<(Probe, Vec<String>)>,
    diagnosis: OnceLock<Vec<Diagnosis>>,
    started: bool,
    began: bool,
    ended: bool,
    closed: bool,
}

impl Run {
    /// A journal that is cut off or damaged after its header opens as an invalid run.
    pub fn read(path: &Path) -> Result<Self, Error> {
        let mut run = Self::default();
        let damage = read_entries(path, |entry| run.apply(entry))?;
        if !run.started {
            return Err(Error::NoHeader { path: path.to_owned() });
        }
        run.invalid.extend(damage);
        Ok(run.finish())
    }

    pub fn from_entries(entries: impl IntoIterator<Item = Entry>) -> Self {
        let mut run = Self::default();
        entries.into_iter().for_each(|entry| run.apply(entry));
        run.finish()
    }

    pub fn is_valid(&self) -> bool {
        self.invalid.is_empty()
    }

    pub fn history(&self) -> &RunHistory {
        self.meter.history()
    }

    pub fn lab_seconds(&self) -> f64 {
        if self.began { seconds(self.history().now - self.history().zero) } else { 0.0 }
    }

    /// None if the scenario defines no symptom or the run is invalid: a broken lab shows no symptom either.
    pub(crate) fn reproduced(&self) -> Option<bool> {
        self.value(&Subject::Symptom).map(|present| present > 0.0)
    }

    /// Gives the subject's value at the end of the run.
    pub(crate) fn value(&self, subject: &Subject) -> Option<f64> {
        let probe = &|probe: &Probe| {
            let observed = self.observed.iter().rev().find(|(read, _)| read == probe);
            let found = || Some(matching(probe, || self.findings())?.len() as f64);
            found()
                .or(observed.map(|(_, value)| *value))
                .or_else(|| self.history().count_events(probe))
        };
        let symptom = if self.is_valid() { &self.header.criteria.symptom[..] } else { &[] };
        Evidence { metrics: &self.metrics, symptom, probe }.value(subject).ok()
    }

    /// Each distinct Event, in the order of their first appearance.
    pub fn events(&self) -> impl Iterator<Item = &KubernetesEvent> {
        self.history().events.keys()
    }

    /// Why the run cannot be trusted. Empty for a valid one.
    pub fn invalidities(&self) -> &[Invalidity] {
        &self.invalid
    }

    /// Nothing is diagnosed in an invalid run.
    pub fn diagnose(&self) -> Vec<Diagnosis> {
        let find = || if self.is_valid() { diagnose(self.history()) } else { Vec::new() };
        self.diagnosis.get_or_init(find).clone()
    }

    pub(crate) fn findings(&self) -> Vec<Finding> {
        self.diagnose().iter().map(Finding::from).collect()
    }

    /// Names the first few objects behind a value.
    pub(crate) fn counted(&self, subject: &Subject) -> Vec<String> {
        let found = match subject {
            Subject::Metric(name) => self.counted_by_metric.get(name).cloned(),
            Subject::Symptom => None,
            Subject::Probe(probe) => {
                let recorded = self.counted_by_probe.iter().rfind(|(read, _)| read == probe);
                let findings = || {
                    Some(
                        matching(probe, || self.findings())?
                            .into_iter()
                            .flat_map(|finding| finding.evidence.objects),
                    )
                };
                recorded
                    .map(|(_, objects)| objects.clone())
                    .or_else(|| Some(findings()?.take(MOST_COUNTED).collect()))
            }
        };
        found.unwrap_or_default()
    }

    pub(crate) fn last_check_before(&self, phase: &str) -> Option<&Check> {
        self.checks[..*self.checks_before.get(phase)?].last().map(|(check, _)| check)
    }

    /// A value of this run, as people read it.
    pub(crate) fn format(&self, subject: &Subject, value: f64) -> String {
        match subject {
            Subject::Metric(name) => self.basis.qualify(name, &subject.format(value)),
            Subject::Symptom | Subject::Probe(_) => subject.format(value),
        }
    }

    fn apply(&mut self, entry: Entry) {
        if !self.ended {
            self.meter.apply(&entry);
        } else if matches!(entry.event, Event::NodesTried { .. }) {
            // It speaks of the cluster as it was at the end.
            self.meter.apply(&Entry { at: self.history().now, ..entry.clone() });
        }
        if let Event::Phase { name } = &entry.event {
            self.checks_before.entry(name.clone()).or_insert(self.checks.len());
        }
        match entry.event {
            Event::Started(header) => (self.header, self.started) = (*header, true),
            Event::Began { boot_seconds } => (self.boot_seconds, self.began) = (boot_seconds, true),
            Event::Ended { wall_seconds } => (self.wall_seconds, self.ended) = (wall_seconds, true),
            Event::Step(_)
            | Event::Phase { .. }
            | Event::Fault { .. }
            | Event::LaunchFailed { .. }
            | Event::Kubernetes(_) => self.remarks.push(entry),
            Event::Closed => self.closed = true,
            Event::Checked(check) => self.checks.push((check, Vec::new())),
            Event::Observed { probe, value } => self.observed.push((probe, value)),
            Event::Counted { probe: Some(probe), objects } => {
                self.counted_by_probe.push((probe, objects))
            }
            Event::Counted { probe: None, objects } => {
                if let Some((_, counted)) = self.checks.last_mut() {
                    *counted = objects;
                }
            }
            Event::Modelled { what } => push_new(&mut self.modelled, what),
            Event::Notice { message } => push_new(&mut self.notices, message),
            Event::Invalid { reason, bad_input } => {
                self.bad_input |= bad_input;
                push_new(&mut self.invalid, Invalidity::Reported(reason));
            }
            Event::Date { .. }
            | Event::Call { .. }
            | Event::Panicked(_)
            | Event::MeasureChurn
            | Event::Load { .. }
            | Event::Billing(_)
            | Event::Catalog { .. }
            | Event::PoolCatalog { .. }
            | Event::Launched(_)
            | Event::Removed { .. }
            | Event::Claim(_)
            | Event::ClaimGone { .. }
            | Event::Node(_)
            | Event::NodeGone { .. }
            | Event::Pool(_)
            | Event::PoolGone { .. }
            | Event::Pod(_)
            | Event::PodGone { .. }
            | Event::Spec(_)
            | Event::Shape { .. }
            | Event::NextPodRefused { .. }
            | Event::ClaimRefused { .. }
            | Event::NodesTried { .. }
            | Event::JobEnded(_) => {}
        }
    }

    fn finish(mut self) -> Self {
        let measured = self.meter.measured(self.history().now);
        (self.metrics, self.counted_by_metric) = (measured.metrics, measured.counted);
        self.basis = self.history().basis(self.header.currency.clone());
        if self.began && self.ended && self.closed {
            self.invalid.extend(self.history().contradictions());
        } else if self.invalid.is_empty() {
            self.invalid.push(Invalidity::Incomplete);
        }
        self
    }
}

fn push_new<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if !list.contains(&item) {
        list.push(item);
    }
}
