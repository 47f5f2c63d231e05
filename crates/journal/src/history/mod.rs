//! Follows a journal entry by entry, and remembers what became of every object.

mod basis;
mod bill;
mod contradictions;
mod demand;
mod departure;
mod downtime;
mod namesakes;
mod pending;
mod records;
mod settling;
mod specs;
mod utilization;
mod waits;

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use churnlab_catalog::Flavor;
use churnlab_k8s::{Quantity, Resources, add_resources, amount};
use churnlab_plan::{AWS_CALLS, Billing, Feature, ForeignPrices, Probe};
use indexmap::IndexMap;
use regex::Regex;

use crate::{
    ClaimState, Entry, Event, Instance, JobEnd, KubernetesEvent, NodeState, Panic, PodState,
    PoolState, RemovalCause, Step, TakenPod,
};
pub use basis::{Basis, ESTIMATE_MARK, marked, price};
pub use departure::{Departure, removal};
pub use downtime::{Outage, REPLACEMENT_MILLIS};
pub use pending::{PendingPods, UNNOTICED_MILLIS};
pub use records::{
    Claim, JOIN_MILLIS, Machine, Node, Pod, REMOVAL_REASONS, lasting_name, patience, rounded,
    seconds,
};
pub use settling::Unrest;
pub use specs::Specs;
pub use utilization::presence;
pub use waits::Wait;

/// What one journal has said so far. The watches and the cloud may report in any order relative to each other, so
/// objects are linked only when a figure is asked for.
#[derive(Debug, Clone, Default)]
pub struct RunHistory {
    pub now: u64,
    pub zero: u64,
    /// A date of the cluster's, in RFC 3339, and the time in the journal at which it was that date.
    pub date: Option<(String, u64)>,
    pub churn_from: Option<u64>,
    pub(crate) reports_as_advertised: bool,
    pub reports_capacity: bool,
    pub lacks_jobs: bool,
    /// When each operation of AWS was called. Empty for another provider.
    pub calls: BTreeMap<&'static str, Vec<u64>>,
    /// Every form in which each flavor has been advertised, oldest first.
    pub flavors: BTreeMap<String, Vec<Flavor>>,
    /// The machines are in the order of their launch.
    pub machines: Vec<Machine>,
    pub claims: BTreeMap<String, Claim>,
    pub nodes: HashMap<String, Node>,
    pub pods: BTreeMap<String, Pod>,
    pub pools: BTreeMap<String, PoolState>,
    /// The number of live instances after each change.
    pub live: Vec<(u64, u64)>,
    pub excesses: Vec<Excess>,
    pub ended_jobs: Vec<(u64, JobEnd)>,
    /// Each launch that the cloud refused, with its reason.
    pub refusals: Vec<(u64, String)>,
    /// Each time that a controller said that it could not create a pod.
    pub failed_creations: Vec<(u64, KubernetesEvent)>,
    /// Says for each workload why the API server would not admit its next pod.
    pub next_pods_refused: BTreeMap<String, String>,
    /// What the API server said when it last refused a claim as invalid.
    pub refused_claim: Option<String>,
    /// None unless the scheduler was offered nodes for the waiting pods.
    pub taken_on_trial: Option<Vec<TakenPod>>,
    pub steps: Vec<(u64, Step)>,
    pub phase: Option<(String, u64)>,
    pub past_phases: Vec<(String, Range<u64>)>,
    pub specs: Specs,
    /// Each amount of load with when it began, by workload and metric.
    pub loads: BTreeMap<(String, String), Vec<(u64, f64)>>,
    billings: Vec<(u64, Billing)>,
    foreign_prices: Option<ForeignPrices>,
    /// When a fault last struck.
    pub last_fault: Option<u64>,
    pub panics: Vec<Panic>,
    /// What each `interrupt` fault struck.
    pub interrupted: Vec<String>,
    /// Each distinct Event, with when it was last journalled.
    pub events: IndexMap<KubernetesEvent, u64>,
    machine_by_id: HashMap<String, usize>,
    machine_by_claim: HashMap<String, usize>,
    node_by_instance: HashMap<String, String>,
    pool_capacity: HashMap<String, Resources>,
    /// The claims onto which Karpenter said it planned each pod, by namespace and name. It does not say so every time.
    /// The times are kept beside them, since a StatefulSet uses a name again.
    nominations: HashMap<(String, String), (Vec<u64>, Vec<String>)>,
    /// Events give the reason in releases whose claims have no `DisruptionReason` condition.
    announced_disruptions: HashMap<String, String>,
    launched: u64,
    pending: u64,
}

/// A moment at which a pool truly held more of a resource than its limit.
#[derive(Debug, Clone)]
pub struct Excess {
    pub at: u64,
    pub pool: String,
    pub resource: String,
    pub limit: Quantity,
    pub by: Quantity,
}

impl RunHistory {
    pub fn apply(&mut self, entry: &Entry) {
        // Entries are stamped by their sources, so a later line can be a moment older.
        self.now = self.now.max(entry.at);
        let at = self.now;
        self.specs.apply(at, &entry.event);
        match &entry.event {
            Event::Started(header) => {
                let profile = header.provider.profile();
                self.reports_as_advertised =
                    profile.is_some_and(|profile| profile.reports_as_advertised);
                self.reports_capacity = profile.is_some_and(|profile| profile.reports_capacity);
                if profile.is_some_and(|profile| (profile.supports)(Feature::AwsCalls)) {
                    self.calls = AWS_CALLS.map(|operation| (operation, Vec::new())).into();
                }
                self.lacks_jobs = header.lacks_jobs;
                self.foreign_prices.clone_from(&header.foreign_prices);
                self.date = Some((header.started_at.clone(), 0));
                self.advertise(&header.flavors);
            }
            Event::Catalog { flavors } | Event::PoolCatalog { flavors, .. } => {
                self.advertise(flavors);
            }
            Event::Began { .. } => self.zero = at,
            Event::MeasureChurn => self.churn_from = Some(at),
            Event::Load { workload, metric, amount } => {
                self.loads
                    .entry((workload.clone(), metric.clone()))
                    .or_default()
                    .push((at, *amount));
            }
            Event::Billing(billing) => self.billings.push((at, *billing)),
            Event::Phase { name } => self.begin_phase(name),
            Event::Launched(instance) => self.launch(instance),
            Event::LaunchFailed { reason, .. } => self.refusals.push((at, reason.clone())),
            Event::Call { operation } => {
                self.calls.get_mut(operation.as_str()).into_iter().for_each(|times| times.push(at));
            }
            Event::Step(step) => self.steps.push((at, step.clone())),
            Event::NextPodRefused { workload, message } => {
                self.next_pods_refused.insert(workload.clone(), message.clone());
            }
            Event::ClaimRefused { message } => self.refused_claim = Some(message.clone()),
            Event::NodesTried { taken } => self.taken_on_trial = Some(taken.clone()),
            Event::JobEnded(job) => self.ended_jobs.push((at, job.clone())),
            Event::Removed { instance, cause } => self.remove(instance, *cause),
            Event::Claim(state) => self.see_claim(state),
            Event::ClaimGone { name } => {
                if let Some(claim) = self.claims.get_mut(name) {
                    claim.deleting.get_or_insert(at);
                    claim.gone.get_or_insert(at);
                }
            }
            Event::Node(state) => self.see_node(state),
            Event::NodeGone { name } => {
                self.nodes.entry(name.clone()).and_modify(|node| node.gone = Some(at));
            }
            Event::Pool(state) => {
                self.pools.insert(state.name.clone(), state.clone());
                self.note_excess(&state.name);
            }
            Event::PoolGone { name } => drop(self.pools.remove(name)),
            Event::Pod(state) => self.see_pod(state),
            Event::PodGone { uid } => {
                if let Some(pod) = self.pods.get_mut(uid) {
                    self.pending -= u64::from(pod.is_pending());
                    pod.gone.get_or_insert(at);
                }
            }
            Event::Kubernetes(event) => self.see_event(event),
            Event::Fault { effect, target } => {
                self.last_fault = Some(at);
                self.interrupted.extend((effect == "interrupt").then(|| target.clone()));
            }
            Event::Panicked(panic) => self.panics.push(panic.clone()),
            Event::Date { date } => self.date = Some((date.clone(), entry.at)),
            Event::Checked(_)
            | Event::Observed { .. }
            | Event::Modelled { .. }
            | Event::Notice { .. }
            | Event::Invalid { .. }
            | Event::Ended { .. }
            | Event::Closed
            | Event::Counted { .. }
            | Event::Spec(_)
            | Event::Shape { .. } => {}
        }
    }

    /// Lets time pass with nothing new, which a finding may be waiting for.
    pub fn advance_to(&mut self, at: u64) {
        self.now = self.now.max(at);
    }

    /// A moment of the set-up gives a negative number.
    pub fn seconds_from_zero(&self, at: u64) -> f64 {
        (at as f64 - self.zero as f64) / 1000.0
    }

    /// `nodes.launched`, in constant time.
    pub fn launched(&self) -> u64 {
        self.launched
    }

    /// `pods.pending`, in constant time.
    pub fn pending(&self) -> u64 {
        self.pending
    }

    /// The value of a [`Probe::Events`]. None for any other probe, or a pattern that is no regular expression.
    pub fn count_events(&self, probe: &Probe) -> Option<f64> {
        Some(self.matching_events(probe)?.len() as f64)
    }

    pub fn matching_events(&self, probe: &Probe) -> Option<Vec<&KubernetesEvent>> {
        let Probe::Events { reason, kind, message } = probe else { return None };
        let message = message.as_deref().map(Regex::new).transpose().ok()?;
        let matching = self.events.keys().filter(|event| {
            reason.as_ref().is_none_or(|reason| *reason == event.reason)
                && kind.as_ref().is_none_or(|kind| *kind == event.kind)
                && message.as_ref().is_none_or(|pattern| pattern.is_match(&event.message))
        });
        Some(matching.collect())
    }

    /// Lists the steps within the span that changed the cluster or the cloud.
    pub fn changes(&self, span: Range<u64>) -> impl Iterator<Item = &Step> {
        let within = self.steps.iter().filter(move |(at, _)| span.contains(at));
        within.map(|(_, step)| step).filter(|step| step.changes_something())
    }

    /// The message of the latest such Event.
    pub fn last_said(&self, wanted: impl Fn(&KubernetesEvent) -> bool) -> Option<String> {
        let matching = self.events.iter().filter(|(event, _)| wanted(event));
        Some(matching.max_by_key(|(_, at)| **at)?.0.message.clone())
    }

    pub fn machine_under(&self, pod: &Pod) -> Option<&Machine> {
        self.machine(self.nodes.get(pod.state.node.as_ref()?)?.state.instance.as_ref()?)
    }

    pub fn machine(&self, id: &str) -> Option<&Machine> {
        self.machine_by_id.get(id).map(|index| &self.machines[*index])
    }

    pub fn machine_of(&self, claim: &Claim) -> Option<&Machine> {
        let named = claim.state.instance.as_deref().and_then(|id| self.machine(id));
        named.or_else(|| Some(&self.machines[*self.machine_by_claim.get(&claim.state.name)?]))
    }

    pub fn node_of(&self, machine: &Machine) -> Option<&Node> {
        self.nodes.get(self.node_by_instance.get(&machine.instance.id)?)
    }

    pub fn claim_of(&self, machine: &Machine) -> Option<&Claim> {
        self.claims.get(&machine.instance.claim)
    }

    /// The names of the claims onto which Karpenter said it planned the pod.
    pub fn nominations(&self, pod: &Pod) -> &[String] {
        self.timed_nominations(pod).1
    }

    /// The times of those nominations, and their claims.
    pub fn timed_nominations(&self, pod: &Pod) -> (&[u64], &[String]) {
        let key = (pod.state.namespace.clone(), pod.state.name.clone());
        let Some((times, claims)) = self.nominations.get(&key) else { return (&[], &[]) };
        let first = times.partition_point(|at| *at < pod.created);
        let end = times.partition_point(|at| pod.gone.is_none_or(|gone| *at <= gone)).max(first);
        (&times[first..end], &claims[first..end])
    }

    /// Every pod that was ever bound to each node, by the node's name.
    pub fn pods_by_node(&self) -> HashMap<&str, Vec<&Pod>> {
        let mut by_node: HashMap<_, Vec<_>> = HashMap::new();
        for pod in self.pods.values() {
            if let Some(node) = &pod.state.node {
                by_node.entry(node.as_str()).or_default().push(pod);
            }
        }
        by_node
    }

    pub fn is_wasted(&self, machine: &Machine) -> bool {
        !machine.instance.initial && self.node_of(machine).is_some_and(|node| node.used.is_none())
    }

    /// Gives one of [`REMOVAL_REASONS`], once the instance is removed.
    pub fn removal_reason(&self, machine: &Machine) -> Option<&'static str> {
        let (removed, cause) = machine.removed?;
        let name = &machine.instance.claim;
        let claim = match (cause, self.claims.get(name)) {
            (RemovalCause::Interrupted, _) => return Some("interrupted"),
            (RemovalCause::Vanished, _) | (_, None) => return Some("other"),
            (RemovalCause::Deleted, Some(claim)) => claim,
        };
        let chosen = claim.disrupted.as_ref().map(|(_, reason)| reason);
        let chosen = chosen.or(self.announced_disruptions.get(name));
        let known = chosen.and_then(|chosen| REMOVAL_REASONS.into_iter().find(|r| r == chosen));
        Some(match known {
            Some(reason) => reason,
            None if claim.had_expired(claim.deleting.unwrap_or(removed)) => "expired",
            None if claim.registered.is_none() => "unregistered",
            None => "other",
        })
    }

    fn advertise(&mut self, flavors: &[Flavor]) {
        for flavor in flavors {
            let forms = self.flavors.entry(flavor.name.clone()).or_default();
            if !forms.contains(flavor) {
                forms.push(flavor.clone());
            }
        }
    }

    fn begin_phase(&mut self, name: &str) {
        if let Some((ending, from)) = self.phase.replace((name.to_owned(), self.now)) {
            self.past_phases.push((ending, from..self.now));
        }
        // An excess that lasts into the new phase belongs to it too.
        for pool in self.pools.keys().cloned().collect::<Vec<_>>() {
            self.note_excess(&pool);
        }
    }

    fn launch(&mut self, instance: &Instance) {
        if self.machine_by_id.contains_key(&instance.id) {
            return;
        }
        self.machine_by_id.insert(instance.id.clone(), self.machines.len());
        self.machine_by_claim.insert(instance.claim.clone(), self.machines.len());
        let machine = Machine { instance: instance.clone(), launched: self.now, removed: None };
        self.launched += u64::from(!instance.initial);
        self.live.push((self.now, self.live_now() + 1));
        let held = self.pool_capacity.entry(instance.pool.clone()).or_default();
        add_resources(held, &machine.footprint());
        self.machines.push(machine);
        self.note_excess(&instance.pool);
    }

    fn remove(&mut self, id: &str, cause: RemovalCause) {
        let Some(index) = self.machine_by_id.get(id) else { return };
        let machine = &mut self.machines[*index];
        if machine.removed.is_some() {
            return;
        }
        machine.removed = Some((self.now, cause));
        let (freed, pool) = (machine.footprint(), machine.instance.pool.clone());
        for (resource, held) in self.pool_capacity.entry(pool).or_default() {
            *held = *held - amount(&freed, resource);
        }
        self.live.push((self.now, self.live_now() - 1));
    }

    pub(crate) fn live_now(&self) -> u64 {
        self.live.last().map_or(0, |(_, live)| *live)
    }

    fn note_excess(&mut self, pool: &str) {
        let (Some(state), Some(held)) = (self.pools.get(pool), self.pool_capacity.get(pool)) else {
            return;
        };
        for (resource, limit) in &state.limits {
            let by = amount(held, resource) - *limit;
            if by > Quantity::ZERO {
                let (pool, resource) = (pool.to_owned(), resource.clone());
                self.excesses.push(Excess { at: self.now, pool, resource, limit: *limit, by });
            }
        }
    }

    fn see_claim(&mut self, state: &ClaimState) {
        self.retire_claim(&state.name);
        let created = self.now;
        let claim = self.claims.entry(state.name.clone());
        claim.or_insert_with(|| Claim { created, ..Claim::default() }).update(created, state);
        if let Some(index) = state.instance.as_ref().and_then(|id| self.machine_by_id.get(id)) {
            self.adopt(*index, &state.name);
        }
    }

    /// The instances of one batch may have gone to its claims in another order than the cloud supposed.
    fn adopt(&mut self, index: usize, claim: &str) {
        if self.machines[index].instance.claim == claim {
            return;
        }
        let displaced =
            std::mem::replace(&mut self.machines[index].instance.claim, claim.to_owned());
        if let Some(other) = self.machine_by_claim.insert(claim.to_owned(), index) {
            self.machines[other].instance.claim.clone_from(&displaced);
            self.machine_by_claim.insert(displaced, other);
        } else if self.machine_by_claim.get(&displaced) == Some(&index) {
            self.machine_by_claim.remove(&displaced);
        }
    }

    fn see_node(&mut self, state: &NodeState) {
        self.retire_node(&state.name, state.instance.as_ref());
        if let Some(instance) = &state.instance {
            self.node_by_instance.insert(instance.clone(), state.name.clone());
        }
        let node = self.nodes.entry(state.name.clone()).or_default();
        node.joined.get_or_insert(self.now);
        node.gone = None;
        node.failures.extend((node.state.ready && !state.ready).then_some(self.now));
        node.ready = node.ready.or(state.ready.then_some(self.now));
        node.protected_since = node.protected_since.or(Some(self.now)).filter(|_| state.protected);
        node.state = state.clone();
    }

    fn see_pod(&mut self, state: &PodState) {
        let created = self.now;
        let was_pending = self.pods.get(&state.uid).is_some_and(Pod::is_pending);
        let pod = self.pods.entry(state.uid.clone());
        let pod = pod.or_insert_with(|| Pod { created, ..Pod::default() });
        pod.update(self.now, state);
        self.pending = self.pending + u64::from(pod.is_pending()) - u64::from(was_pending);
        if let (Some(node), Some(started), true) = (&state.node, pod.started, pod.is_workload()) {
            self.nodes.entry(node.clone()).or_default().used.get_or_insert(started);
        }
    }

    fn see_event(&mut self, event: &KubernetesEvent) {
        if let Some(reason) = event.message.strip_prefix("Disrupting NodeClaim: ") {
            let reason = reason.split('/').next().unwrap_or_default().to_lowercase();
            self.announced_disruptions.insert(event.name.clone(), reason);
        }
        if let Some(places) = event.message.strip_prefix("Pod should schedule on: nodeclaim/") {
            let claim = places.split(',').next().unwrap_or_default().to_owned();
            let pod = (event.namespace.clone().unwrap_or_default(), event.name.clone());
            let (times, claims) = self.nominations.entry(pod).or_default();
            times.push(self.now);
            claims.push(claim);
        }
        self.failed_creations.extend(event.is_failed_creation().then(|| (self.now, event.clone())));
        self.events.insert(event.clone(), self.now);
    }
}
