//! The starting layout: nodes that Karpenter owns at time zero, each with the pods that the scenario puts there.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use churnlab_cloud::LAYOUT_ANNOTATION;
use churnlab_cluster::{Poll, wait_for};
use churnlab_journal::{Event, NodeState, PodPhase, PodState};
use churnlab_k8s::karpenter::{DO_NOT_DISRUPT, NodePool};
use churnlab_plan::{Manifest, ObjectRef, StartingNode};
use futures::{StreamExt, TryStreamExt, stream};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
use kube::Resource;
use serde_json::json;

use crate::Error;
use crate::api::{Found, LAB, every, named, parse};
use crate::lab::Lab;
use crate::recorder::Seen;

const ORIGIN: &str = "layout";
const MOST_REQUESTS_AT_ONCE: usize = 16;
/// Karpenter deletes a claim that it has not launched within five minutes, which a thousand can take.
const MOST_CLAIMS_AT_ONCE: usize = 250;
/// Up to here, one request at a time is quick enough, and launches the nodes in the order of the layout.
const NODES_PER_REQUEST: usize = 12;

/// An overdue node is given this long, so that it does not expire while the layout is being built.
fn shortest_life(nodes: usize) -> Duration {
    Duration::from_mins(1) + Duration::from_millis(100) * nodes as u32
}

/// Ready, and no longer carrying a taint for having been otherwise.
fn is_usable(node: &NodeState) -> bool {
    node.ready && !node.taints.iter().any(|taint| taint.key.starts_with("node.kubernetes.io/"))
}

fn belongs_to(pod: &PodState, workload: &ObjectRef) -> bool {
    let (kind, name) =
        pod.owner.as_ref().map_or(("Pod", &pod.name), |owner| (&owner.kind, &owner.name));
    workload.matches(kind, &pod.namespace, name)
        || (kind == "StatefulSet"
            && workload.as_replica().is_some()
            && workload.matches("Pod", &pod.namespace, &pod.name))
}

impl Lab<'_> {
    /// Karpenter launches the nodes, so they are its own in every respect. The lab only binds the pods, while the scheduler
    /// and Karpenter are held back.
    pub(crate) async fn lay_out(&self, workloads: Vec<&Manifest>) -> Result<(), Error> {
        self.log.record(Event::Modelled {
            what: "The starting layout's pods were placed by the scenario, not the scheduler."
                .into(),
        });
        if self.plan.layout.iter().any(|node| !node.age.is_zero()) {
            let what = "A layout node's age only shortens its expireAfter. Its timestamps are those of a new node.";
            self.log.record(Event::Modelled { what: what.into() });
        }
        self.recorder.catch_up().await?;
        self.recorder.events().keep(false);
        self.cloud.set_laying_out(true);
        let mut pools = BTreeMap::new();
        for name in BTreeSet::from_iter(self.plan.layout.iter().map(|node| &node.pool)) {
            let pool = self.api.select_some(&named("NodePool", name), ORIGIN).await?.remove(0);
            pools.insert(name, parse::<NodePool>(&pool.object)?);
        }
        let is_stopped = self.size_static_pools().await?;
        let claim = async |node: &StartingNode| {
            let pool = &pools[&node.pool];
            let mut object = node.claim(pool, shortest_life(self.plan.layout.len()));
            let owner = pool
                .owner_ref(&())
                .map(|it| OwnerReference { block_owner_deletion: Some(true), ..it });
            object["metadata"]["ownerReferences"] = json!(Vec::from_iter(owner));
            object["metadata"]["annotations"][LAYOUT_ANNOTATION] = json!("true");
            self.api.apply(&Manifest { object, origin: ORIGIN.into() }).await
        };
        // A Karpenter that finds a static pool short of claims makes its own.
        let at_once = if is_stopped { self.plan.layout.len() } else { MOST_CLAIMS_AT_ONCE };
        let (mut claims, mut nodes) = (Vec::new(), Vec::new());
        for wave in self.plan.layout.chunks(at_once) {
            let made = self.together(wave.iter().map(&claim)).await?;
            if is_stopped {
                self.resume_karpenter().await?;
            }
            self.recorder.catch_up().await?;
            for (claim, wanted) in made.iter().zip(wave) {
                nodes.push(self.initialized_node(claim, wanted).await?);
            }
            claims.extend(made);
        }

        self.cluster.kill_karpenter();
        self.release_static_pools().await?;
        let all_nodes = self.api.select(&every("Node"), LAB).await?;
        let hold = self.hold_scheduler(&all_nodes, &workloads).await?;
        self.apply_all(workloads).await?;
        let placed = self.place_pods(&nodes).await?;
        self.recorder.catch_up().await?;
        self.wait_until_ready(&nodes, &placed).await?;
        self.recorder.catch_up().await?;
        self.cloud.set_laying_out(false);
        let node_uids = all_nodes.iter().filter_map(|it| it.object["metadata"]["uid"].as_str());
        self.recorder.events().begin_uncordoning(node_uids.map(str::to_owned).chain(placed));
        self.release_scheduler(hold).await?;
        let unusable = |seen: &Seen| {
            let node = nodes.iter().find(|name| !seen.nodes.get(*name).is_some_and(is_usable));
            node.map(|name| format!("{name} is not ready"))
        };
        self.recorder.wait_for("the starting layout's nodes", unusable).await?;

        let by_name = BTreeMap::from_iter(all_nodes.iter().map(|node| (node.name(), node)));
        let mut patches = Vec::new();
        for ((claim, node), wanted) in claims.iter().zip(&nodes).zip(&self.plan.layout) {
            let template = &pools[&wanted.pool].spec.template.metadata;
            let as_the_pool_has_it = template.annotations.get(DO_NOT_DISRUPT).map(String::as_str);
            let protection = wanted.do_not_disrupt.then_some("true").or(as_the_pool_has_it);
            let mut patch = json!({"metadata": {"annotations": {DO_NOT_DISRUPT: protection}}});
            patches.push((claim, patch.clone()));
            if wanted.cordoned {
                patch["spec"] = json!({"unschedulable": true});
            }
            patches.extend(by_name.get(node.as_str()).map(|node| (*node, patch)));
        }
        self.together(patches.iter().map(|(target, patch)| self.api.patch(target, patch, LAB)))
            .await?;
        self.log_counts.skip_so_far()?;
        self.resume_karpenter().await?;
        self.recorder.catch_up().await?;
        self.recorder.events().end_uncordoning();
        Ok(())
    }

    /// Controllers deal with writes that come together in one pass. The answers are in the order of the requests.
    async fn together<T>(
        &self,
        requests: impl Iterator<Item = impl Future<Output = Result<T, Error>>>,
    ) -> Result<Vec<T>, Error> {
        let at_once = self.plan.layout.len().div_ceil(NODES_PER_REQUEST).min(MOST_REQUESTS_AT_ONCE);
        stream::iter(requests).buffered(at_once).try_collect().await
    }

    async fn bind_all(&self, seated: Vec<(PodState, &String)>) -> Result<(), Error> {
        let bindings =
            seated.iter().map(|(pod, node)| self.api.bind(&pod.namespace, &pod.name, node));
        self.together(bindings).await.map(drop)
    }

    async fn initialized_node(
        &self,
        claim: &Found,
        wanted: &StartingNode,
    ) -> Result<String, Error> {
        wait_for("a node of the starting layout", self.clock, async || {
            let seen = self.recorder.seen();
            let Some(claim) = seen.claims.get(claim.name()) else {
                return Err(Error::unusable(
                    ORIGIN,
                    format!("the pool {} cannot launch such a {}", wanted.pool, wanted.flavor),
                ));
            };
            let is_initialized = claim
                .conditions
                .get("Initialized")
                .is_some_and(|condition| condition.status == "True");
            let node = claim.node.clone().filter(|_| is_initialized);
            Ok(node.map_or_else(
                || Poll::NotYet(format!("{} is not initialized", claim.name)),
                Poll::Ready,
            ))
        })
        .await
    }

    /// Returns the uids of the pods.
    async fn place_pods(&self, nodes: &[String]) -> Result<BTreeSet<String>, Error> {
        let mut placed = BTreeSet::new();
        // Refilled only when one runs dry: a search per pod would be quadratic, and a StatefulSet makes its pods one by one.
        let mut queues = BTreeMap::<&ObjectRef, Vec<PodState>>::new();
        let by_node = nodes.iter().zip(&self.plan.layout);
        let mut seats = Vec::from_iter(
            by_node.flat_map(|(node, it)| it.pods.iter().map(move |pods| (node, pods))),
        );
        // Named replicas come first, in the order in which their StatefulSets make them.
        seats.sort_by_key(|(_, (pods, _))| {
            (pods.as_replica().map_or(u64::MAX, |(_, ordinal)| ordinal), pods)
        });
        let mut seated = Vec::new();
        for (node, (workload, count)) in seats {
            let queue = queues.entry(workload).or_default();
            let mut lacking = *count;
            while lacking > 0 {
                match queue.pop() {
                    Some(pod) if placed.insert(pod.uid.clone()) => {
                        seated.push((pod, node));
                        lacking -= 1;
                    }
                    Some(_) => {}
                    None => {
                        self.bind_all(std::mem::take(&mut seated)).await?;
                        *queue = self.free_pods(workload, &placed).await?;
                    }
                }
            }
        }
        self.bind_all(seated).await?;
        Ok(placed)
    }

    /// At least one, with the first by name at the end.
    async fn free_pods(
        &self,
        workload: &ObjectRef,
        placed: &BTreeSet<String>,
    ) -> Result<Vec<PodState>, Error> {
        wait_for(&format!("a pod of {workload} to place"), self.clock, async || {
            let is_free = |pod: &&PodState| {
                pod.node.is_none() && belongs_to(pod, workload) && !placed.contains(&pod.uid)
            };
            let mut pods =
                Vec::from_iter(self.recorder.seen().pods.values().filter(is_free).cloned());
            pods.sort_by(|a, b| b.name.cmp(&a.name));
            Ok(if pods.is_empty() {
                Poll::NotYet("it has no more".into())
            } else {
                Poll::Ready(pods)
            })
        })
        .await
    }

    /// For the placed pods, and for those that came by themselves, as a DaemonSet's do, unless they cannot start.
    async fn wait_until_ready(
        &self,
        nodes: &[String],
        placed: &BTreeSet<String>,
    ) -> Result<(), Error> {
        let nodes = BTreeSet::from_iter(nodes);
        wait_for("the starting layout's pods", self.clock, async || {
            let mut outcome = Poll::Ready(());
            let seen = self.recorder.seen();
            for pod in seen
                .pods
                .values()
                .filter(|pod| pod.node.as_ref().is_some_and(|it| nodes.contains(it)))
            {
                let (name, stuck) = (&pod.name, self.cloud.why_stuck(&pod.uid));
                let rejection = pod.reason.as_ref().filter(|_| pod.phase == PodPhase::Failed);
                let problem = rejection
                    .map(|reason| format!("the pod {name} does not fit its node: {reason}"))
                    .or(stuck.map(|why| format!("the pod {name} cannot start: {why}")));
                match problem {
                    Some(problem) if placed.contains(&pod.uid) => {
                        return Err(Error::unusable(ORIGIN, problem));
                    }
                    None if pod.phase == PodPhase::Pending => {
                        outcome = Poll::NotYet(format!("{name} is not ready"))
                    }
                    Some(_) | None => {}
                }
            }
            Ok(outcome)
        })
        .await
    }
}
