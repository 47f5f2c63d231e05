//! Turns the runs of a batch into verdicts.

use churnlab_journal::{Check, CheckVerb, FORMAT, Header};
use churnlab_plan::{Condition, Op, Operand, Subject, Unit};
use itertools::Itertools;

use crate::{
    Batch, ExpectMode, Outcome, Run, RunSummary, Summary, VariantSummary, Verdict, harms, stats,
    whatif,
};

impl Summary {
    /// `runs` pairs each run with its folder, `<label>/<n>`. Variants come out in the order of the batch.
    pub fn judge(batch: &Batch, directory: String, runs: &[(String, Run)]) -> Self {
        let missing: Vec<String> = (batch.planned.iter())
            .filter(|planned| !runs.iter().any(|(name, _)| name == *planned))
            .cloned()
            .collect();
        let mut lost = missing.clone();
        lost.retain(|name| batch.shard.is_none() || batch.assigned.contains(name));
        let names = batch.planned.iter().chain(runs.iter().map(|(name, _)| name));
        let judge = Judge { batch, runs };
        let mut variants: Vec<_> = names
            .map(|name| label(name))
            .unique()
            .filter_map(|wanted| {
                judge.variant(wanted, lost.iter().any(|name| label(name) == wanted))
            })
            .collect();
        let decides = batch.expect == ExpectMode::File;
        let whatif = batch.gate.as_ref().map(|gate| whatif::judge(gate, &mut variants, decides));
        let identity = runs.first().map(|(_, run)| run.header.scenario.clone()).unwrap_or_default();
        Self {
            format: FORMAT,
            scenario: identity.name,
            verdict: variants.iter().map(|v| v.verdict).max().unwrap_or(Verdict::Invalid),
            directory,
            description: identity.summary.trim().to_owned(),
            links: identity.links,
            hash: identity.hash,
            expect: batch.expect,
            karpenter: batch.karpenter.clone(),
            shard: batch.shard,
            missing,
            lost,
            variants,
            whatif,
        }
    }
}

fn label(run_name: &str) -> &str {
    run_name.rsplit_once('/').map_or(run_name, |(label, _)| label)
}

fn metric_of(condition: &Condition) -> Option<String> {
    let Subject::Metric(name) = &condition.subject else { return None };
    Some(name.clone())
}

struct Judge<'a> {
    batch: &'a Batch,
    runs: &'a [(String, Run)],
}

impl Judge<'_> {
    /// Returns None for a variant that other shards ran.
    fn variant(&self, wanted: &str, lost_runs: bool) -> Option<VariantSummary> {
        let own = self.runs.iter().filter(|(name, _)| label(name) == wanted);
        let mut own: Vec<&Run> = own.map(|(_, run)| run).collect();
        own.sort_by_key(|run| run.header.run);
        let header = match own.first() {
            Some(run) => run.header.clone(),
            None if lost_runs => {
                let (variant, karpenter) = wanted.split_once('@').unwrap_or((wanted, ""));
                let (variant, karpenter) = (variant.to_owned(), karpenter.to_owned());
                Header { variant, karpenter, ..Default::default() }
            }
            None => return None,
        };
        let runs: Vec<_> = own.iter().map(|run| self.run(run)).collect();
        let worst = runs.iter().map(|run| run.verdict).max().filter(|_| !lost_runs);
        Some(VariantSummary {
            name: header.variant,
            verdict: worst.unwrap_or(Verdict::Invalid),
            label: wanted.to_owned(),
            karpenter: header.karpenter,
            judged: runs.iter().flat_map(|run| &run.checks).any(|check| check.held.is_some()),
            description: header.description.map(|text| text.trim().to_owned()),
            coordinates: header.coordinates,
            change: header.change,
            twins: header.twins,
            vars: header.vars,
            provider: header.provider,
            patches: header.patches,
            advertise: header.advertise,
            symptom: header.criteria.symptom.iter().map(Condition::to_string).collect(),
            symptom_metrics: header.criteria.symptom.iter().filter_map(metric_of).collect(),
            runs,
        })
    }

    fn run(&self, run: &Run) -> RunSummary {
        let header = &run.header;
        let checks = if run.is_valid() { self.checks(run) } else { Vec::new() };
        let verdict = if !run.is_valid() {
            Verdict::Invalid
        } else if checks.iter().any(|check| check.held == Some(false)) {
            Verdict::Failed
        } else {
            Verdict::Passed
        };
        let mut notices = run.notices.clone();
        if self.batch.mode_for(&header.karpenter) != ExpectMode::File {
            let ignored = run
                .checks
                .iter()
                .filter(|(check, _)| !check.held)
                .map(|check| step_outcome(run, check));
            notices.extend(ignored.map(|outcome| format!("not judged: {outcome}")));
        }
        RunSummary {
            run: header.run,
            verdict,
            valid: run.is_valid(),
            reproduced: run.reproduced(),
            backend: header.backend.clone(),
            clock: header.clock,
            karpenter: header.karpenter.clone(),
            versions: header.versions.clone(),
            started_at: header.started_at.clone(),
            boot_seconds: run.boot_seconds,
            lab_seconds: run.lab_seconds(),
            wall_seconds: run.wall_seconds,
            metrics: run.metrics.clone(),
            basis: run.basis.clone(),
            pending: run.history().pending_pods(),
            findings: run.findings(),
            impact: self.batch.gate.as_ref().and_then(|_| whatif::impact(run)),
            effects: run
                .reproduced()
                .map(|_| harms::effects(run, run.history().zero..run.history().now + 1, None)),
            checks,
            invalid: run.invalidities().iter().map(ToString::to_string).collect(),
            bad_input: run.bad_input,
            modelled: run.modelled.clone(),
            notices,
        }
    }

    fn checks(&self, run: &Run) -> Vec<Outcome> {
        let symptom = |present: bool| {
            let operand = Operand::Number(present.into());
            vec![
                self.outcome(run, &Condition { subject: Subject::Symptom, op: Op::Equal, operand }),
            ]
        };
        match self.batch.mode_for(&run.header.karpenter) {
            ExpectMode::None => Vec::new(),
            ExpectMode::Symptom => symptom(true),
            ExpectMode::NoSymptom => symptom(false),
            ExpectMode::File => {
                let at_end = run.header.criteria.expect.iter().map(|c| self.outcome(run, c));
                run.checks.iter().map(|check| step_outcome(run, check)).chain(at_end).collect()
            }
        }
    }

    fn outcome(&self, run: &Run, condition: &Condition) -> Outcome {
        let subject = &condition.subject;
        let value = run.value(subject);
        let (held, observed) = match (value, &condition.operand) {
            (None, _) if *subject == Subject::Symptom => {
                (Some(false), "no symptom that this run can decide".to_owned())
            }
            (None, _) => (Some(false), "no such figure in this run".to_owned()),
            (Some(value), Operand::Number(number)) => {
                (Some(condition.op.holds(value, *number)), observation(run, subject, value))
            }
            (Some(value), Operand::Variant(other)) => {
                let own = run.format(subject, value);
                match self.median_of(other, run, subject) {
                    Some((theirs, its)) => {
                        let both =
                            format!("{own} against {} in {other}", its.format(subject, theirs));
                        if subject.unit() == Unit::Money
                            && run.basis.differs_in_currency(&its.basis)
                        {
                            (None, format!("{both}, which is another currency"))
                        } else {
                            (Some(condition.op.holds(value, theirs)), both)
                        }
                    }
                    None => (
                        None,
                        format!("{own}, but there is no valid run of {other} to compare with"),
                    ),
                }
            }
        };
        let counted = if held == Some(false) { run.counted(subject) } else { Vec::new() };
        Outcome { step: None, expected: condition.to_string(), observed, value, held, counted }
    }

    /// Over the valid runs of another variant, with one of them; on the same build of Karpenter, if several are compared.
    fn median_of(&self, variant: &str, beside: &Run, subject: &Subject) -> Option<(f64, &Run)> {
        let same_build = |run: &Run| {
            self.batch.karpenter.len() < 2 || run.header.karpenter == beside.header.karpenter
        };
        let runs = self.runs.iter().map(|(_, run)| run);
        let runs =
            runs.filter(|run| run.header.variant == variant && run.is_valid() && same_build(run));
        let values: Vec<_> = runs.clone().filter_map(|run| run.value(subject)).collect();
        stats::median(&values).zip(runs.max_by_key(|run| run.basis.estimated_prices.len()))
    }
}

/// Words a value. For the symptom, it adds the figures that decided it.
fn observation(run: &Run, subject: &Subject, value: f64) -> String {
    if *subject != Subject::Symptom {
        return run.format(subject, value);
    }
    let mut figures =
        run.header.criteria.symptom.iter().filter_map(|Condition { subject, .. }| {
            Some(format!("{subject} is {}", run.format(subject, run.value(subject)?)))
        });
    format!("{} ({})", subject.format(value), figures.join(", "))
}

fn step_outcome(run: &Run, (check, counted): &(Check, Vec<String>)) -> Outcome {
    let readings = || check.readings.iter();
    let expected: Vec<_> = readings().map(|reading| reading.condition.to_string()).collect();
    let observed: Vec<_> =
        readings().map(|r| run.format(&r.condition.subject, r.observed)).collect();
    let observed = match (&check.detail, observed.join(" and ")) {
        (None, seen) if seen.is_empty() => "that it did".to_owned(),
        (None, seen) => seen,
        (Some(detail), seen) if seen.is_empty() => detail.clone(),
        (Some(detail), seen) => format!("{seen} ({detail})"),
    };
    let negation = if check.verb == CheckVerb::Never { "never " } else { "" };
    Outcome {
        step: Some(check.step.clone()),
        expected: if expected.is_empty() {
            "it to finish".to_owned()
        } else {
            negation.to_owned() + &expected.join(" and ")
        },
        observed,
        value: if let [only] = &check.readings[..] { Some(only.observed) } else { None },
        held: Some(check.held),
        counted: counted.clone(),
    }
}
