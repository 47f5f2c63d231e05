//! Writes journals in few words. One name serves a claim, its instance and its Node.

use std::collections::HashMap;

use churnlab_catalog::{Figures, Flavor, Offering};
use churnlab_journal::*;
use churnlab_k8s::Resources;
use churnlab_plan::Provider;
use churnlab_results::{Batch, Run, RunSummary, Summary};

#[derive(Clone)]
pub(crate) struct Script {
    pub entries: Vec<Entry>,
    now: u64,
    /// What the next instances are bought as.
    pub offering: Offering,
    claims: HashMap<String, ClaimState>,
    pods: HashMap<String, PodState>,
}

/// From `cpu=2 memory=4Gi`.
pub(crate) fn resources(text: &str) -> Resources {
    let pairs = text.split_whitespace().map(|pair| pair.split_once('=').unwrap());
    pairs.map(|(name, amount)| (name.to_owned(), amount.parse().unwrap())).collect()
}

/// `small` is advertised with 2Gi more than it offers; `large` is advertised truly.
pub(crate) fn flavor(name: &str) -> Flavor {
    let (capacity, actual, advertised) = match name {
        "small" => ("cpu=2 memory=4Gi", "cpu=2 memory=2Gi", "cpu=2 memory=4Gi"),
        _ => ("cpu=4 memory=16Gi", "cpu=4 memory=14Gi", "cpu=4 memory=14Gi"),
    };
    let figures = |allocatable| Figures {
        capacity: resources(capacity),
        allocatable: resources(allocatable),
    };
    Flavor {
        name: name.to_owned(),
        labels: Default::default(),
        actual: figures(actual),
        advertised: figures(advertised),
        offerings: Vec::new(),
        ..Flavor::default()
    }
}

pub(crate) fn offering(capacity_type: &str, price: f64) -> Offering {
    Offering { capacity_type: capacity_type.to_owned(), price, ..Offering::default() }
}

impl Script {
    pub(crate) fn new() -> Self {
        Self::with(|_| {})
    }

    pub(crate) fn with(edit: impl FnOnce(&mut Header)) -> Self {
        let mut header = Header {
            format: FORMAT,
            variant: "default".to_owned(),
            run: 1,
            provider: Provider::Lab.profile().into(),
            flavors: vec![flavor("small"), flavor("large")],
            ..Header::default()
        };
        edit(&mut header);
        let (entries, claims, pods) = Default::default();
        let mut script =
            Self { entries, now: 0, offering: offering("on-demand", 3.6), claims, pods };
        script
            .push(Event::Started(Box::new(header)))
            .wait(5)
            .push(Event::Began { boot_seconds: 5.0 });
        script
    }

    pub(crate) fn push(&mut self, event: Event) -> &mut Self {
        self.entries.push(Entry { at: self.now, event });
        self
    }

    pub(crate) fn wait(&mut self, seconds: u64) -> &mut Self {
        self.now += seconds * 1000;
        self
    }

    pub(crate) fn limit(&mut self, limits: &str) -> &mut Self {
        let (name, limits) = ("pool".to_owned(), resources(limits));
        self.push(Event::Pool(PoolState { name, limits, ..PoolState::default() }))
    }

    pub(crate) fn claim(&mut self, name: &str, edit: impl FnOnce(&mut ClaimState)) -> &mut Self {
        let fresh =
            ClaimState { name: name.to_owned(), pool: "pool".to_owned(), ..Default::default() };
        let claim = self.claims.entry(name.to_owned()).or_insert(fresh);
        edit(claim);
        let event = Event::Claim(claim.clone());
        self.push(event)
    }

    pub(crate) fn mark(&mut self, name: &str, condition: &str, reason: &str) -> &mut Self {
        let state =
            ConditionState { status: "True".into(), reason: reason.into(), message: String::new() };
        self.claim(name, |claim| drop(claim.conditions.insert(condition.to_owned(), state)))
    }

    /// Unless `offering` is changed, it costs 0.001 a second.
    pub(crate) fn instance(&mut self, id: &str, claim: &str, size: &str) -> &mut Self {
        self.push(Event::Launched(Instance {
            id: id.to_owned(),
            claim: claim.to_owned(),
            pool: "pool".to_owned(),
            flavor: size.to_owned(),
            capacity_type: self.offering.capacity_type.clone(),
            price: self.offering.price,
            actual: flavor(size).actual,
            initial: self.claims.get(claim).is_some_and(|claim| claim.initial),
            ..Instance::default()
        }))
    }

    pub(crate) fn launch(&mut self, name: &str, size: &str, requests: &str) -> &mut Self {
        self.claim(name, |claim| claim.requests = resources(requests)).instance(name, name, size);
        self.claim(name, |claim| {
            (claim.instance, claim.flavor) = (Some(name.to_owned()), Some(size.to_owned()));
            claim.status = flavor(size).advertised;
        })
    }

    pub(crate) fn register(&mut self, name: &str) -> &mut Self {
        let status = flavor(self.claims[name].flavor.as_ref().unwrap()).actual;
        let (node, instance) = (name.to_owned(), Some(name.to_owned()));
        self.push(Event::Node(NodeState { name: node, instance, status, ..NodeState::default() }));
        self.claim(name, |claim| claim.node = Some(name.to_owned())).mark(name, "Registered", "")
    }

    /// Launches a node that is ready 30 seconds later.
    pub(crate) fn boot(&mut self, name: &str, size: &str, requests: &str) -> &mut Self {
        self.wait(1).launch(name, size, requests).wait(30).register(name).mark(
            name,
            "Initialized",
            "",
        )
    }

    pub(crate) fn remove(&mut self, name: &str, cause: RemovalCause) -> &mut Self {
        self.claim(name, |claim| claim.deleting = true);
        self.push(Event::Removed { instance: name.to_owned(), cause });
        self.push(Event::ClaimGone { name: name.to_owned() })
    }

    pub(crate) fn pod(&mut self, name: &str, edit: impl FnOnce(&mut PodState)) -> &mut Self {
        let fresh = PodState { uid: name.to_owned(), name: name.to_owned(), ..PodState::default() };
        let pod = self.pods.entry(name.to_owned()).or_insert(fresh);
        edit(pod);
        let event = Event::Pod(pod.clone());
        self.push(event)
    }

    pub(crate) fn create(&mut self, name: &str, owner: &str, requests: &str) -> &mut Self {
        self.pod(name, |pod| {
            (pod.owner, pod.requests) =
                (Some(owner.to_owned().try_into().unwrap()), resources(requests))
        })
    }

    pub(crate) fn start(&mut self, name: &str, node: &str) -> &mut Self {
        self.pod(name, |pod| (pod.node, pod.phase) = (Some(node.to_owned()), PodPhase::Running))
    }

    pub(crate) fn evict(&mut self, name: &str) -> &mut Self {
        self.pod(name, |pod| pod.disruption = Some("EvictionByEvictionAPI".to_owned()));
        self.push(Event::PodGone { uid: name.to_owned() })
    }

    pub(crate) fn finish(&mut self, name: &str) -> &mut Self {
        self.pod(name, |pod| pod.phase = PodPhase::Succeeded)
    }

    pub(crate) fn nominate(&mut self, pod: &str, claim: &str) -> &mut Self {
        let (name, message) =
            (pod.to_owned(), format!("Pod should schedule on: nodeclaim/{claim}"));
        self.push(Event::Kubernetes(KubernetesEvent { name, message, ..Default::default() }))
    }

    pub(crate) fn end_job(&mut self, name: &str, failure: Option<&str>) -> &mut Self {
        let (name, failure) = (name.to_owned(), failure.map(str::to_owned));
        self.push(Event::JobEnded(JobEnd { name, failure, ..JobEnd::default() }))
    }

    /// Adds a step as an old journal holds it, by its text alone.
    pub(crate) fn step(&mut self, text: &str) -> &mut Self {
        self.push(Event::Step(serde_json::from_value(serde_json::json!({"text": text})).unwrap()))
    }

    pub(crate) fn close(&mut self) -> &mut Self {
        self.push(Event::Ended { wall_seconds: 1.0 }).push(Event::Closed)
    }

    pub(crate) fn run(&self) -> Run {
        Run::from_entries(self.clone().close().entries.clone())
    }

    pub(crate) fn summary(&self) -> RunSummary {
        judged_alone(self.run())
    }
}

pub(crate) fn judged_alone(run: Run) -> RunSummary {
    let mut summary =
        Summary::judge(&Batch::default(), String::new(), &[("default/1".to_owned(), run)]);
    summary.variants.remove(0).runs.remove(0)
}
