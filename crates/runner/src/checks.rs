//! The steps that judge. One that fails is journalled and the run goes on, so the end state is still recorded.

use std::time::Duration;

use churnlab_diagnosis::held_by_schedule;
use churnlab_journal::{Check, CheckVerb, Event, MOST_COUNTED, Reading};
use churnlab_k8s::format_duration;
use churnlab_plan::{Condition, Probe, Subject};
use churnlab_results::Evidence;

use crate::Error;
use crate::lab::Lab;
use crate::probes::Probed;

/// Changes come in bursts, and one look serves a whole burst.
const SHORTEST_PAUSE: Duration = Duration::from_millis(100);
/// Some figures move with time alone, and probes are not watched.
const LONGEST_PAUSE: Duration = Duration::from_secs(1);
/// A look goes through every pod, so without this the lab's work would grow with the square of their number.
const PAUSE_PER_POD: Duration = Duration::from_millis(1);

/// A step cannot compare with another variant, so there is always an answer.
fn all_hold(readings: &[Reading]) -> bool {
    churnlab_results::all_hold(readings) == Some(true)
}

fn step_name(verb: CheckVerb, origin: &str) -> String {
    format!("{} ({origin})", verb.key())
}

impl Lab<'_> {
    async fn read(&self, conditions: &[Condition], origin: &str) -> Result<Vec<Reading>, Error> {
        let metrics = &self.log.metrics();
        let asks_for_symptom = conditions.iter().any(|it| it.subject == Subject::Symptom);
        let symptom = if asks_for_symptom { &self.plan.criteria.symptom[..] } else { &[] };
        let mut probed = Vec::new();
        for probe in conditions.iter().chain(symptom).filter_map(Condition::probe) {
            probed.push((probe, self.probe(probe, origin).await?.value));
        }
        let probe =
            &|wanted: &Probe| probed.iter().find(|(it, _)| *it == wanted).map(|(_, value)| *value);
        let readings = Evidence { metrics, symptom, probe }.read(conditions);
        readings.map_err(|subject| {
            Error::unusable(origin, format!("{subject} has no value at this step"))
        })
    }

    /// Reads until the conditions' truth is `wanted`, or the time is up. Returns the last readings.
    async fn look_for(
        &self,
        wanted: bool,
        conditions: &[Condition],
        time: Duration,
        origin: &str,
    ) -> Result<Vec<Reading>, Error> {
        let deadline = self.clock.now() + time;
        self.recorder.catch_up().await?;
        loop {
            let now = self.clock.now();
            let readings = self.read(conditions, origin).await?;
            if all_hold(&readings) == wanted || now >= deadline {
                return Ok(readings);
            }
            let pause = SHORTEST_PAUSE.max(PAUSE_PER_POD * self.recorder.seen().pods.len() as u32);
            let next_look = async {
                tokio::select! {
                    () = self.log.changed() => {}
                    () = self.clock.pause_polling_until(self.clock.now() + LONGEST_PAUSE) => {}
                }
                self.clock.pause_polling_until(now + pause).await;
            };
            tokio::select! {
                () = next_look => {}
                () = self.clock.sleep_until(deadline) => {}
            }
        }
    }

    async fn record_check(
        &self,
        verb: CheckVerb,
        origin: &str,
        failure: Option<String>,
        readings: Vec<Reading>,
    ) -> Result<(), Error> {
        // A `never` fails by what holds, and the others by what does not.
        let is_to_blame = |it: &&Reading| {
            failure.is_some() && all_hold(std::slice::from_ref(it)) == (verb == CheckVerb::Never)
        };
        let mut counted = Vec::new();
        for reading in readings.iter().filter(is_to_blame) {
            counted.extend(match &reading.condition.subject {
                Subject::Metric(name) => self.log.counted(name),
                Subject::Probe(probe) => self.probe(probe, origin).await?.objects,
                Subject::Symptom => Vec::new(),
            });
        }
        counted.truncate(MOST_COUNTED);
        let (step, held) = (step_name(verb, origin), failure.is_none());
        self.log.record(Event::Checked(Check { step, verb, held, detail: failure, readings }));
        self.record_counted(None, counted);
        Ok(())
    }

    fn record_counted(&self, probe: Option<&Probe>, objects: Vec<String>) {
        if !objects.is_empty() {
            self.log.record(Event::Counted { probe: probe.cloned(), objects });
        }
    }

    pub(crate) async fn expect(&self, conditions: &[Condition], origin: &str) -> Result<(), Error> {
        let readings = self.look_for(true, conditions, Duration::ZERO, origin).await?;
        let failure = (!all_hold(&readings)).then(|| "did not hold".into());
        self.record_check(CheckVerb::Expect, origin, failure, readings).await
    }

    pub(crate) async fn until(
        &self,
        conditions: &[Condition],
        timeout: Duration,
        origin: &str,
    ) -> Result<(), Error> {
        let readings = self.look_for(true, conditions, timeout, origin).await?;
        let failure =
            (!all_hold(&readings)).then(|| format!("timed out after {}", format_duration(timeout)));
        self.record_check(CheckVerb::Until, origin, failure, readings).await
    }

    /// `always` and `never`. The step takes its whole period either way, so that variants keep one timeline.
    pub(crate) async fn throughout(
        &self,
        truth: bool,
        conditions: &[Condition],
        period: Duration,
        origin: &str,
    ) -> Result<(), Error> {
        let start = self.clock.now();
        let readings = self.look_for(!truth, conditions, period, origin).await?;
        let (verb, outcome) = if truth {
            (CheckVerb::Always, "stopped holding")
        } else {
            (CheckVerb::Never, "happened")
        };
        let after = format_duration(Duration::from_secs((self.clock.now() - start).as_secs()));
        self.record_check(
            verb,
            origin,
            (all_hold(&readings) != truth).then(|| format!("{outcome} after {after}")),
            readings,
        )
        .await?;
        self.clock.sleep_until(start + period).await;
        Ok(())
    }

    pub(crate) async fn settle(
        &self,
        quiet: Duration,
        timeout: Duration,
        origin: &str,
    ) -> Result<(), Error> {
        let start = self.clock.now();
        let calm_at = || self.log.last_churn().max(start) + quiet;
        while self.clock.now() < calm_at().min(start + timeout) {
            self.clock.sleep_until(calm_at().min(start + timeout)).await;
        }
        let failure = (self.clock.now() < calm_at()).then(|| {
            let ago = Duration::from_secs((self.clock.now() - self.log.last_churn()).as_secs());
            format!(
                "timed out after {}; a claim, node or pod changed {} before",
                format_duration(timeout),
                format_duration(ago)
            )
        });
        self.record_check(CheckVerb::Settle, origin, failure, Vec::new()).await
    }

    pub(crate) async fn settle_nodes(
        &self,
        quiet: Duration,
        timeout: Duration,
        accepts_churn: bool,
        origin: &str,
    ) -> Result<(), Error> {
        let start = self.clock.now();
        let [since, window] = [start, quiet].map(|time| time.as_millis() as u64);
        // The last moment at which a scheduled budget was seen to hold Karpenter back.
        let mut held = start;
        let (is_calm, is_steady) = loop {
            let now = self.clock.now();
            let unrest = self.log.with_history(|history| history.unrest(since, window));
            let progress = if accepts_churn { unrest.last_progress } else { unrest.last_departure };
            let [calm_at, deadline] = [(unrest.last_change, quiet), (progress, timeout)]
                .map(|(since, period)| Duration::from_millis(since).max(held) + period);
            let is_steady = accepts_churn && unrest.is_steady && now >= held + quiet;
            if now < calm_at.min(deadline) && !is_steady {
                self.clock.sleep_until(calm_at.min(deadline).min(now + quiet / 4)).await;
            } else if self.log.with_history(held_by_schedule).is_some_and(|it| now < start + it) {
                held = now;
            } else {
                break (now >= calm_at, is_steady);
            }
        };
        let after = format_duration(Duration::from_secs((self.clock.now() - start).as_secs()));
        let state = if is_steady { "churning steadily" } else { "still changing" };
        self.log.record(Event::Checked(Check {
            step: step_name(CheckVerb::Settle, origin),
            verb: CheckVerb::Settle,
            held: is_calm || is_steady,
            detail: (!is_calm).then(|| format!("nodes or pods were {state} after {after}")),
            readings: Vec::new(),
        }));
        Ok(())
    }

    /// Journals what the symptom and the final expectations cannot compute from the other events.
    pub(crate) async fn observe_probes(&self) -> Result<(), Error> {
        for condition in self.plan.criteria.symptom.iter().chain(&self.plan.criteria.expect) {
            // Findings are made anew whenever the journal is read.
            if let Some(probe) = condition.probe().filter(|it| !matches!(it, Probe::Finding { .. }))
            {
                let Probed { value, objects } =
                    self.probe(probe, &condition.subject.to_string()).await?;
                self.log.record(Event::Observed { probe: probe.clone(), value });
                self.record_counted(Some(probe), objects);
            }
        }
        Ok(())
    }
}
