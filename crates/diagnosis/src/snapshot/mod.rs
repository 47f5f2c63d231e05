//! The cluster at the history's present moment, in the terms in which placement is judged.

mod blockers;
mod consolidation;
mod holds;
mod volumes;

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};

use churnlab_catalog::Learning;
use churnlab_journal::Configuration;
use churnlab_journal::history::{Claim, Node, Pod, RunHistory};
use churnlab_k8s::karpenter::{NodeClaim, NodePool};
use churnlab_k8s::{Quantity, Resources, add_default_spreads, add_resources};
use churnlab_placement::{Cluster, Host, Market, Overlay, Pool, Workload};
use k8s_openapi::api::core::v1::{PodTemplateSpec, Taint};
use serde::Deserialize;

pub use consolidation::Prospect;

/// Karpenter looks every ten seconds, and waits fifteen before it acts.
const CHANCE_MILLIS: u64 = 60_000;

pub struct ClusterSnapshot<'a> {
    pub history: &'a RunHistory,
    pub configuration: &'a Configuration,
    pub pools: Vec<Pool<'a>>,
    /// Every pod that was ever bound to each node.
    pub by_node: HashMap<&'a str, Vec<&'a Pod>>,
    /// The key is a pod's shape, which pods of different workloads never share.
    workloads: HashMap<u32, Workload>,
}

#[derive(Deserialize)]
struct WithSpec<T> {
    spec: T,
}

impl<'a> ClusterSnapshot<'a> {
    /// Returns None for a journal that lacks the rules.
    pub fn of(history: &'a RunHistory) -> Option<Self> {
        let specs = &history.specs;
        let configuration = specs.configuration.as_ref()?;
        let mut workloads = HashMap::new();
        for pod in history.pods.values() {
            let key = pod.state.shape?;
            if let std::collections::hash_map::Entry::Vacant(slot) = workloads.entry(key) {
                let mut template = PodTemplateSpec::deserialize(specs.shapes.get(&key)?).ok()?;
                add_default_spreads(
                    template.spec.get_or_insert_default(),
                    pod.workload_key().1,
                    template.metadata.get_or_insert_default().labels.get_or_insert_default(),
                    &configuration.default_spreads,
                );
                let mut workload = workload(pod.workload(), &pod.state.namespace, template);
                workload.volumes = volumes::constraints(history, &workload);
                slot.insert(workload);
            }
        }
        let mut snapshot = Self {
            history,
            configuration,
            pools: Vec::new(),
            by_node: history.pods_by_node(),
            workloads,
        };

        let overlays = specs
            .all::<WithSpec<Overlay>>("NodeOverlay")?
            .into_iter()
            .map(|(.., overlay)| overlay.spec);
        let daemons = specs
            .all("DaemonSet")?
            .into_iter()
            .map(|(namespace, name, template)| snapshot.daemon(namespace, name, template));
        let (keys, mut settings) =
            (configuration.flavor_keys.clone(), configuration.settings.clone());
        // Before v1.7, Karpenter launched a node for a pod without regard to its claims on devices.
        if specs.release.as_ref().is_some_and(|release| release.minor < 7) {
            settings.insert("ignore-dra-requests".to_owned(), false.to_string());
        }
        // The journal has the figures as they were learned.
        let market =
            Market::new(keys, Learning::Nothing, overlays.collect(), daemons.collect(), &settings);
        for (_, name, object) in specs.all::<NodePool>("NodePool")? {
            let not_ready = why_not_ready(&object);
            let mut pool = Pool::new(name, object.spec, specs.flavors_of(name), &market);
            pool.not_ready = not_ready;
            snapshot.pools.push(pool);
        }
        Pool::rank(&mut snapshot.pools);
        Some(snapshot)
    }

    /// Karpenter takes the requests of a DaemonSet's pod, once it has one.
    fn daemon(&self, namespace: &str, name: &str, template: PodTemplateSpec) -> Workload {
        let mut daemon = workload(&format!("DaemonSet/{name}"), namespace, template);
        let pods = self.history.pods.values().filter(|pod| {
            pod.workload_key() == (namespace, "DaemonSet", name) && pod.gone.is_none()
        });
        if let Some(newest) = pods.max_by_key(|pod| pod.created) {
            daemon.requests = self.workload(newest).requests.clone();
        }
        daemon
    }

    pub fn workload(&self, pod: &Pod) -> &Workload {
        &self.workloads[&pod.state.shape.unwrap_or_default()]
    }

    /// Whether the pod's own rules would spread its like over several nodes, however large.
    pub(crate) fn keeps_apart(&self, pod: &Pod) -> bool {
        let workload = self.workload(pod);
        workload.spreads
            || workload.most_per_node < u64::MAX
            || workload.pod.affinity.iter().any(|affinity| affinity.pod_anti_affinity.is_some())
    }

    pub fn pool(&self, name: &str) -> Option<&Pool<'a>> {
        self.pools.iter().find(|pool| pool.name == name)
    }

    pub fn claim_spec(&self, claim: &Claim) -> NodeClaim {
        self.history.specs.get("NodeClaim", "", &claim.state.name).unwrap_or_default()
    }

    pub fn node(&self, claim: &Claim) -> Option<&'a Node> {
        self.history.nodes.get(claim.state.node.as_ref()?).filter(|node| node.gone.is_none())
    }

    /// The pods that take room on a node now.
    pub(crate) fn pods_on(&self, node: &Node) -> impl Iterator<Item = &'a Pod> {
        let ever = self.by_node.get(node.state.name.as_str()).into_iter().flatten();
        ever.copied().filter(|pod| pod.leaving().is_none())
    }

    pub fn cluster(&self) -> Cluster<'_> {
        self.cluster_with(|node| self.pods_on(node).collect())
    }

    fn cluster_with(&self, pods_on: impl Fn(&'a Node) -> Vec<&'a Pod>) -> Cluster<'_> {
        let mut nodes: Vec<_> = self
            .history
            .nodes
            .values()
            .filter(|node| node.joined.is_some() && node.gone.is_none())
            .collect();
        nodes.sort_by_key(|node| &node.state.name);
        let mut held: BTreeMap<_, Resources> = BTreeMap::new();
        for claim in self.history.claims.values().filter(|claim| claim.leaving().is_none()) {
            add_resources(
                held.entry(claim.state.pool.as_str()).or_default(),
                &self.footprint(claim),
            );
        }
        Cluster {
            pools: &self.pools,
            hosts: nodes.into_iter().map(|node| self.host(node, pods_on(node))).collect(),
            held,
        }
    }

    pub(crate) fn host(&self, node: &'a Node, pods: Vec<&Pod>) -> Host<'_> {
        let state = &node.state;
        let mut host = Host {
            name: &state.name,
            labels: Cow::Borrowed(&state.labels),
            taints: state.taints.iter().cloned().map(Taint::from).collect(),
            free: state.status.allocatable.clone(),
            pods: Vec::new(),
            is_open: state.ready && !state.deleting,
        };
        pods.into_iter().for_each(|pod| host.add(self.workload(pod)));
        host
    }

    /// What Karpenter counts it for against its pool's limits.
    fn footprint(&self, claim: &Claim) -> Resources {
        let node = self.node(claim).filter(|_| claim.initialized.is_some());
        let mut footprint =
            node.map_or(&claim.state.status, |node| &node.state.status).capacity.clone();
        footprint.insert("nodes".to_owned(), Quantity::from_units(1));
        footprint
    }

    /// The cluster without these claims' nodes, and the workload pods that those held.
    pub fn without<'s>(
        &'s self,
        mut cluster: Cluster<'s>,
        claims: &[&'a Claim],
    ) -> (Cluster<'s>, Vec<&'s Workload>) {
        let mut moved = Vec::new();
        for claim in claims {
            let is_its = |host: &mut Host| Some(host.name) == claim.state.node.as_deref();
            moved.extend(cluster.hosts.extract_if(.., is_its).flat_map(|host| host.pods));
            churnlab_placement::subtract(
                cluster.held.entry(&claim.state.pool).or_default(),
                &self.footprint(claim),
            );
        }
        let stays = |workload: &Workload| {
            let ever = claims
                .iter()
                .filter_map(|claim| self.by_node.get(claim.state.node.as_deref()?))
                .flatten();
            ever.filter(|pod| !pod.is_workload())
                .any(|pod| std::ptr::eq(self.workload(pod), workload))
        };
        moved.retain(|workload| !stays(workload));
        (cluster, moved)
    }
}

fn workload(name: &str, namespace: &str, template: PodTemplateSpec) -> Workload {
    let labels = template.metadata.and_then(|metadata| metadata.labels).unwrap_or_default();
    Workload::new(name.to_owned(), namespace, &labels, template.spec.unwrap_or_default(), 1)
}

fn why_not_ready(pool: &NodePool) -> Option<String> {
    if pool.metadata.deletion_timestamp.is_some() {
        return Some("it is being deleted".to_owned());
    }
    let failing = pool.status.conditions.iter().filter(|condition| condition.status != "True");
    let cause = failing
        .min_by_key(|condition| condition.name == "Ready")
        .filter(|_| pool.condition("Ready", "True").is_none())?;
    Some(format!("{}: {}", cause.name, cause.message))
}
