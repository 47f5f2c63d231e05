//! The least number of pods that each workload has, over the time that `whatif` measures.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::time::Duration;

use churnlab_explore::predict::Model;
use churnlab_k8s::amount;
use churnlab_k8s::autoscaler::{AUTOSCALER, Autoscaler, Per};
use churnlab_k8s::kinds::{pod_path, pods_at_once};
use churnlab_placement::{Workload, or_empty};
use churnlab_plan::whatif::STEADY;
use churnlab_plan::{Action, Load, Manifest, ObjectRef, Plan, Step};
use itertools::Itertools;

use crate::Error;

/// An autoscaler leaves a count alone while it is within this share of its goal.
const TOLERANCE: f64 = 0.1;

/// The part of a plan of `whatif` that is measured.
pub(crate) struct Window<'a> {
    before: Vec<&'a Step>,
    /// The times count from its start.
    pub(crate) steps: Vec<(Duration, &'a Step)>,
    pub(crate) length: Duration,
    begins: Duration,
}

pub(crate) struct Demand {
    /// It begins at most so long after time zero.
    pub(crate) begins: Duration,
    pub(crate) all: Vec<Wanted>,
    pub(crate) length: Duration,
    /// These may have more pods than are counted, which only a run can tell.
    pub(crate) left_out: BTreeSet<String>,
    /// The load waits for things to happen, so its length is known only from a run.
    pub(crate) is_untimed: bool,
}

/// One version of a workload.
pub(crate) struct Wanted {
    pub(crate) name: ObjectRef,
    pub(crate) pod: Workload,
    pub(crate) manifest: Manifest,
    /// Each holds from its time until the next, and there are none before the first.
    pub(crate) counts: Vec<(Duration, u64)>,
}

impl<'a> Window<'a> {
    pub(crate) fn of(plan: &'a Plan) -> Self {
        let all = plan.timed_steps();
        let is_steady = |step: &Step| matches!(&step.action, Action::Phase(name) if name == STEADY);
        let first = all.iter().position(|(_, step)| is_steady(step)).map_or(all.len(), |at| at + 1);
        let (before, later) = all.split_at(first);
        let start = before.last().map_or(Duration::ZERO, |(at, _)| *at);
        let last = later.iter().position(|(_, step)| matches!(step.action, Action::Phase(_)));
        let steps = later[..last.unwrap_or(later.len())].iter();
        Self {
            begins: start,
            before: before.iter().map(|(_, step)| *step).collect(),
            steps: steps.map(|(at, step)| (*at - start, *step)).collect(),
            length: last.map_or(plan.duration(), |last| later[last].0) - start,
        }
    }

    /// The cluster as it begins, in a plan without steps.
    pub(crate) fn start(&self, plan: &Plan) -> Plan {
        Plan { steps: self.before.iter().copied().cloned().collect(), ..plan.clone() }.at_end()
    }
}

impl Wanted {
    pub(crate) fn mean(&self, span: &Range<Duration>) -> f64 {
        let seconds = self.within(span).map(|(time, count)| time.as_secs_f64() * count as f64);
        seconds.sum::<f64>() / (span.end - span.start).as_secs_f64()
    }

    pub(crate) fn peak(&self, span: &Range<Duration>) -> u64 {
        self.within(span).map(|(_, count)| count).max().unwrap_or(0)
    }

    pub(crate) fn varies(&self, span: &Range<Duration>) -> bool {
        self.mean(span) < self.peak(span) as f64 * (1.0 - 1e-9)
    }

    /// Each count, with how long it holds.
    fn within(&self, span: &Range<Duration>) -> impl Iterator<Item = (Duration, u64)> {
        let ends = self.counts.iter().skip(1).map(|(at, _)| *at).chain([Duration::MAX]);
        let clipped = self.counts.iter().zip(ends).map(|((from, count), until)| {
            (until.min(span.end).saturating_sub(span.start.max(*from)), *count)
        });
        clipped.filter(|(time, _)| !time.is_zero())
    }

    fn set(&mut self, at: Duration, count: u64) {
        self.counts.retain(|(earlier, _)| *earlier < at);
        self.counts.push((at, count));
    }
}

impl Demand {
    /// `start` and its `model` are those of the window.
    pub(crate) fn of(window: &Window<'_>, start: &Plan, model: &Model<'_>) -> Result<Self, Error> {
        let waits = |(_, step): &(Duration, &Step)| {
            matches!(
                step.action,
                Action::Until { .. } | Action::Settle { .. } | Action::SettleNodes { .. }
            )
        };
        let demand = Self {
            begins: window.begins,
            all: Vec::new(),
            length: window.length,
            left_out: BTreeSet::new(),
            is_untimed: window.steps.iter().any(waits),
        };
        let mut reader = Reader {
            start,
            model,
            demand,
            current: BTreeMap::new(),
            autoscalers: start.autoscalers().collect(),
            loads: BTreeMap::new(),
        };
        start.setup.iter().try_for_each(|manifest| reader.apply(manifest, None))?;
        window.before.iter().for_each(|step| reader.resize(step, None));
        window.steps.iter().try_for_each(|(at, step)| reader.follow(step, *at))?;
        let mut demand = reader.demand;
        if demand.is_untimed {
            for Wanted { counts, .. } in &mut demand.all {
                let is_there_from_the_start = counts.first().is_some_and(|(at, _)| at.is_zero());
                let least = counts
                    .iter()
                    .map(|(_, count)| *count)
                    .min()
                    .filter(|_| is_there_from_the_start);
                *counts = vec![(Duration::ZERO, least.unwrap_or(0))];
            }
        }
        Ok(demand)
    }

    pub(crate) fn whole(&self) -> Range<Duration> {
        Duration::ZERO..self.length
    }

    pub(crate) fn varies(&self) -> bool {
        self.all.iter().any(|wanted| wanted.varies(&self.whole()))
    }
}

/// To each of its methods, no time means some time before the window.
struct Reader<'a> {
    start: &'a Plan,
    model: &'a Model<'a>,
    demand: Demand,
    /// This has the place of each workload's newest version.
    current: BTreeMap<ObjectRef, usize>,
    autoscalers: BTreeMap<ObjectRef, Autoscaler>,
    loads: BTreeMap<(ObjectRef, String), f64>,
}

impl Reader<'_> {
    fn follow(&mut self, step: &Step, at: Duration) -> Result<(), Error> {
        let facts = step.action.facts();
        let kinds = facts.manifests.iter().map(Manifest::kind);
        let mut kinds = kinds.chain(facts.targets.map(|targets| targets.kind.as_str()));
        let pools = kinds.any(|kind| ["NodePool", "DaemonSet", AUTOSCALER].contains(&kind));
        let changed = facts
            .cloud
            .map(|_| "the cloud")
            .or(pools.then_some("a pool, a DaemonSet or an autoscaler"));
        if let Some(what) = changed {
            return Err(Error::NotSteady { origin: step.origin.clone(), what });
        }
        facts.manifests.iter().try_for_each(|manifest| self.apply(manifest, Some(at)))?;
        self.resize(step, Some(at));
        let Some(targets) = facts.targets else { return Ok(()) };
        let touched = self
            .current
            .iter()
            .filter(|(_, place)| targets.matches(&self.demand.all[**place].manifest.object));
        for (name, place) in touched.map(|(name, place)| (name.clone(), *place)).collect_vec() {
            let spec = facts.patch.and_then(|patch| patch["spec"].as_object());
            let replicas = spec.and_then(|spec| spec.get("replicas")?.as_u64());
            if spec.is_some_and(|spec| {
                spec.len() > usize::from(replicas.is_some()) && !only_restarts(spec)
            }) {
                self.demand.left_out.insert(name.to_string());
            } else if facts.patch.is_some() {
                replicas.inspect(|count| self.demand.all[place].set(at, *count));
                continue;
            }
            self.demand.all[place].set(at, 0);
            self.current.remove(&name);
        }
        Ok(())
    }

    fn apply(&mut self, manifest: &Manifest, at: Option<Duration>) -> Result<(), Error> {
        let name = manifest.reference();
        let Some(pod) = self.model.admit(manifest)?.filter(|pod| pod.is_scheduled) else {
            return Ok(());
        };
        let (head_start, from) =
            (at.map_or(self.demand.begins, |_| Duration::ZERO), at.unwrap_or_default());
        let lasts = self.lasts(manifest, &pod).map(|lasts| lasts.saturating_sub(head_start));
        if name.kind == "DaemonSet" {
            return Ok(());
        } else if name.kind == "CronJob" || at.is_none() && lasts == Some(Duration::ZERO) {
            self.demand.left_out.insert(name.to_string());
            return Ok(());
        }
        if let Some(earlier) = self.current.insert(name.clone(), self.demand.all.len()) {
            self.demand.all[earlier].set(from, 0);
        }
        let end = lasts.map(|lasts| (from.saturating_add(lasts), 0));
        let counts = [(from, pods_at_once(&manifest.object))].into_iter().chain(end).collect();
        self.demand.all.push(Wanted { name, pod, manifest: manifest.clone(), counts });
        Ok(())
    }

    /// For how long it has all of its pods, if they finish.
    fn lasts(&self, manifest: &Manifest, pod: &Workload) -> Option<Duration> {
        let life = &self.start.pods;
        let rule = life.rules.iter().find(|rule| {
            rule.of.as_ref().is_none_or(|of| of.covers(&manifest.reference()))
                && rule.labels.iter().all(|(key, value)| pod.labels.get(key) == Some(value))
        });
        let behaviour = rule.map_or(&life.default, |rule| &rule.behaviour);
        let can_finish = ["Never", "OnFailure"].contains(&or_empty(&pod.pod.restart_policy));
        let run = manifest.runs_for().or(behaviour.run).filter(|_| can_finish);
        let spec = &manifest.object["spec"];
        let waves = spec["completions"].as_u64().filter(|_| !behaviour.fails);
        let waves = waves.and_then(|all| all.checked_div(pods_at_once(&manifest.object)));
        let deadline = spec["activeDeadlineSeconds"].as_u64().map(Duration::from_secs);
        let all = run.map(|run| run.saturating_mul(waves.unwrap_or(1) as u32));
        all.into_iter().chain(deadline).min()
    }

    fn resize(&mut self, step: &Step, at: Option<Duration>) {
        let facts = step.action.facts();
        if let Some((target, replicas)) = facts.scale {
            // A recording has many steps, which name one workload each.
            let places = match self.current.get(target) {
                Some(place) => vec![*place],
                None => {
                    self.current.iter().filter(|it| target.covers(it.0)).map(|it| *it.1).collect()
                }
            };
            for place in places {
                let wanted = &mut self.demand.all[place];
                // An autoscaler that has a load takes back what it does not need.
                let is_overruled = self.autoscalers.contains_key(&wanted.name)
                    && self.loads.keys().any(|(name, _)| *name == wanted.name);
                let most = wanted
                    .counts
                    .last()
                    .filter(|_| is_overruled)
                    .map_or(u64::MAX, |(_, count)| *count);
                wanted.set(at.unwrap_or_default(), most.min(replicas.into()));
            }
        }
        let Some(Load { workload, metric, amount: level }) = facts.load else { return };
        self.loads.insert((workload.clone(), metric.clone()), *level);
        let (Some(autoscaler), Some(place)) =
            (self.autoscalers.get(workload), self.current.get(workload))
        else {
            return;
        };
        let wanted = &mut self.demand.all[*place];
        let load = |metric: &str| self.loads.get(&(workload.clone(), metric.to_owned())).copied();
        let replicas = |share: f64| {
            let request = |resource: &str| amount(&wanted.pod.requests, resource).as_f64();
            u64::from(
                autoscaler.replicas_for(|metric| load(metric).unwrap_or_default() / share, request),
            )
        };
        let (least, most) = (replicas(1.0 + TOLERANCE), replicas(1.0 - TOLERANCE));
        let now = wanted.counts.last().map_or(0, |(_, count)| *count);
        let may_rest = autoscaler.to_zero.as_ref().is_some_and(|to_zero| {
            let mut levels = autoscaler.metrics().zip(&to_zero.activation);
            levels.all(|(metric, above)| above.is_none() || load(metric) <= *above)
        });
        let is_off = now == 0 && autoscaler.to_zero.is_none();
        let stays = at.is_none_or(|at| at.is_zero()) && (least..=most).contains(&now);
        // An autoscaler cannot tell the use of a resource that its pods do not request.
        let is_blind = autoscaler.goals.iter().any(|goal| {
            goal.per == Per::Request && amount(&wanted.pod.requests, &goal.metric).as_f64() == 0.0
        });
        let count = if may_rest {
            0
        } else if is_off || stays || is_blind {
            now
        } else if autoscaler.rises_slowly && least > now {
            self.demand.left_out.insert(workload.to_string());
            now
        } else {
            least
        };
        if autoscaler.metrics().any(|metric| load(metric).is_some()) {
            wanted.set(at.unwrap_or_default(), count);
        }
    }
}

/// A new annotation replaces the pods by their like.
fn only_restarts(spec: &serde_json::Map<String, serde_json::Value>) -> bool {
    spec.len() == 1 && spec.get("template").is_some_and(|template| template["spec"].is_null())
}

/// The pod's metadata and spec as they were written.
pub(crate) fn written_pod(manifest: &Manifest) -> &serde_json::Value {
    let pod = pod_path(manifest.kind()).and_then(|path| manifest.object.pointer(path));
    pod.unwrap_or(&manifest.object)
}
