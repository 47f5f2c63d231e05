//! A scaled-down copy of a large cluster, with the same mix of pods.
//!
//! A large Deployment keeps a share of its replicas. Of the other workloads a share is kept whole, so that their budgets and spreads
//! mean what they did.

use std::collections::{BTreeMap, BTreeSet};

use churnlab_explore::predict::Model;
use churnlab_k8s::amount;
use churnlab_k8s::autoscaler::AUTOSCALER;
use churnlab_placement::{Host, Workload, selects};
use churnlab_plan::{Action, Manifest, ObjectRef, Plan, StartingNode, Step};
use itertools::Itertools;
use serde_json::json;

use crate::Error;
use crate::bound::groups;
use crate::subject::Subject;

/// A copy has about so many nodes and pods, and is made of a cluster that has at least twice as many of either.
const NODES: usize = 20;
const PODS: u64 = 200;
/// A Deployment is scaled down only if that leaves it so many replicas.
const FEWEST_REPLICAS: u64 = 4;

pub(crate) struct Sample {
    pub(crate) one_in: u32,
    whole: BTreeSet<ObjectRef>,
    dropped: BTreeSet<ObjectRef>,
    scaled_budgets: BTreeSet<ObjectRef>,
    layout: Vec<StartingNode>,
}

impl Sample {
    /// Gives None for a cluster that is small enough as it is.
    pub(crate) fn of(Subject { start, demand, .. }: &Subject) -> Result<Option<Self>, Error> {
        let pods: f64 = demand.all.iter().map(|wanted| wanted.mean(&demand.whole())).sum();
        let one_in = (start.layout.len() / NODES).max((pods as u64 / PODS) as usize);
        // A static pool or a reservation would take all the pods of a copy.
        let is_static =
            |it: &Manifest| it.kind() == "NodePool" && !it.object["spec"]["replicas"].is_null();
        let mut offerings = start.cloud.all_flavors().flat_map(|flavor| &flavor.offerings);
        if one_in < 2 || start.setup.iter().any(is_static) || offerings.any(|it| it.count.is_some())
        {
            return Ok(None);
        }
        let model = Model::of(start)?;
        let mut all = BTreeMap::new();
        for manifest in start.setup.iter().filter(|manifest| manifest.kind() != "DaemonSet") {
            all.extend(
                model.admit(manifest)?.map(|pod| (manifest.reference(), (pod.replicas, pod))),
            );
        }
        all.extend(
            demand
                .all
                .iter()
                .map(|it| (it.name.clone(), (it.peak(&demand.whole()), it.pod.clone()))),
        );
        let (groups, _) = groups(all.values().map(|(_, pod)| pod));
        let small = all.iter().zip(groups).filter(|((name, (count, _)), _)| {
            name.kind != "Deployment" || *count < FEWEST_REPLICAS * one_in as u64
        });
        let by_size = small.map(|((name, (count, pod)), group)| {
            (
                (group, &name.kind),
                (amount(&pod.requests, "cpu"), amount(&pod.requests, "memory"), *count, name),
            )
        });
        let mut this = Self {
            one_in: one_in as u32,
            whole: BTreeSet::new(),
            dropped: BTreeSet::new(),
            scaled_budgets: BTreeSet::new(),
            layout: Vec::new(),
        };
        for alike in by_size.into_group_map().into_values() {
            let middle = (one_in / 2).min(alike.len() / 2);
            for (index, (.., name)) in alike.into_iter().sorted().enumerate() {
                (if index % one_in == middle { &mut this.whole } else { &mut this.dropped })
                    .insert(name.clone());
            }
        }
        let scaled = all
            .iter()
            .filter(|(name, _)| this.is_scaled(name))
            .map(|(_, (_, pod))| pod)
            .collect_vec();
        let covers_any = |budget: &&Manifest| {
            let selector = serde_json::from_value(budget.object["spec"]["selector"].clone());
            selector.is_ok_and(|it| {
                scaled
                    .iter()
                    .any(|pod| pod.namespace == budget.namespace() && selects(&it, &pod.labels))
            })
        };
        let budgets = start.setup.iter().filter(|it| it.kind() == "PodDisruptionBudget");
        this.scaled_budgets = budgets.filter(covers_any).map(Manifest::reference).collect();
        let pods = all.iter().map(|(name, (_, pod))| (name, pod)).collect();
        this.layout = this.repacked(start, &model, &pods);
        Ok(Some(this))
    }

    /// Keeps a share of the nodes of each pool and zone, and gives each pod that is left the emptiest one that takes it.
    fn repacked(
        &self,
        start: &Plan,
        model: &Model<'_>,
        pods: &BTreeMap<&ObjectRef, &Workload>,
    ) -> Vec<StartingNode> {
        let place = |node: &StartingNode| (node.pool.clone(), node.zone.clone());
        let nodes = start.layout.iter().sorted_by_key(|node| (place(node), &node.flavor));
        let nodes =
            nodes.filter_map(|node| Some((node, model.starting_host(node)?.0))).collect_vec();
        let mut seats = Vec::new();
        let mut seen = BTreeMap::<_, u32>::new();
        for (index, (node, _)) in nodes.iter().enumerate() {
            for (name, count) in &node.pods {
                let Some((owner, pod)) = pods.iter().find(|(owner, _)| name.is_of(owner)) else {
                    continue;
                };
                let before = seen.entry(name).or_default();
                let kept = match self.whole.contains(owner) {
                    _ if self.dropped.contains(owner) => 0,
                    true => *count,
                    false => (*before + count) / self.one_in - *before / self.one_in,
                };
                *before += count;
                seats.extend(std::iter::repeat_n((index, name, *pod), kept as usize));
            }
        }
        let mut copies: Vec<(bool, Host<'_>, BTreeMap<&ObjectRef, u32>)> =
            (nodes.iter().enumerate())
                .map(|(index, (_, host))| {
                    (index % self.one_in as usize == 0, host.clone(), BTreeMap::new())
                })
                .collect();
        seats.sort_by_key(|(.., pod)| std::cmp::Reverse(amount(&pod.requests, "cpu")));
        for (home, name, pod) in seats {
            let takes = |index: &usize| {
                let (is_kept, host, _) = &copies[*index];
                *is_kept
                    && place(nodes[*index].0) == place(nodes[home].0)
                    && host.takes(pod, &[])
                    && !(pod.is_alone && host.pods.iter().any(|other| other.name == pod.name))
            };
            let emptiest = (0..nodes.len())
                .filter(takes)
                .max_by_key(|index| amount(&copies[*index].1.free, "cpu"));
            // The pod's own node may be full of others by now, and the scheduler then places it.
            let Some(index) =
                emptiest.or(Some(home).filter(|home| copies[*home].1.takes(pod, &[])))
            else {
                continue;
            };
            let (is_kept, host, seated) = &mut copies[index];
            *is_kept = true;
            host.add(pod);
            *seated.entry(name).or_default() += 1;
        }
        let kept = nodes.iter().zip(copies).filter(|(_, (is_kept, ..))| *is_kept);
        kept.map(|((node, _), (.., seated))| StartingNode {
            pods: seated.into_iter().map(|(name, count)| (name.clone(), count)).collect(),
            ..(*node).clone()
        })
        .collect()
    }

    pub(crate) fn apply(&self, plan: &mut Plan) {
        plan.layout.clone_from(&self.layout);
        plan.setup.retain_mut(|manifest| self.keeps(manifest));
        plan.to_validate.retain_mut(|manifest| self.keeps(manifest));
        self.thin(&mut plan.steps);
        plan.cloud.billing.commitment.iter_mut().for_each(|it| it.hourly /= f64::from(self.one_in));
        let mut seen = Vec::new();
        plan.nodes.retain(|node| {
            let kind = (node.flavor.name.clone(), node.taints.clone());
            let earlier = seen.iter().filter(|other| **other == kind).count();
            seen.push(kind);
            earlier % self.one_in as usize == 0
        });
    }

    fn is_scaled(&self, name: &ObjectRef) -> bool {
        name.kind == "Deployment" && !self.whole.contains(name)
    }

    fn keeps(&self, manifest: &mut Manifest) -> bool {
        let name =
            manifest.autoscaler().map_or_else(|| manifest.reference(), |(workload, _)| workload);
        let counts = if manifest.kind() == AUTOSCALER {
            &["minReplicas", "maxReplicas"][..]
        } else {
            &["replicas"]
        };
        for key in counts.iter().filter(|_| self.is_scaled(&name)) {
            if let Some(count) = manifest.object["spec"][key].as_u64() {
                manifest.object["spec"][key] = json!(count.div_ceil(self.one_in.into()));
            }
        }
        let least = manifest.object["spec"]["minAvailable"].as_u64();
        if let Some(least) = least.filter(|_| self.scaled_budgets.contains(&name)) {
            manifest.object["spec"]["minAvailable"] = json!(least / u64::from(self.one_in));
        }
        !self.dropped.contains(&name)
    }

    fn thin(&self, steps: &mut Vec<Step>) {
        steps.retain_mut(|Step { action, .. }| {
            if let Action::Apply(manifests) = action {
                manifests.retain_mut(|manifest| self.keeps(manifest));
                return !manifests.is_empty();
            } else if let Action::Repeat(rounds) = action {
                rounds.iter_mut().for_each(|round| self.thin(&mut round.steps));
            } else if let Action::Scale { target, replicas } = action {
                let is_whole = self.whole.iter().any(|name| target.covers(name));
                *replicas = if is_whole { *replicas } else { replicas.div_ceil(self.one_in) };
            } else if let Action::Load(load) = action {
                load.amount /=
                    if self.is_scaled(&load.workload) { self.one_in.into() } else { 1.0 };
            }
            let facts = action.facts();
            let target = facts.scale.map(|(target, _)| target.clone());
            let target = target
                .or(facts.load.map(|load| load.workload.clone()))
                .or(facts.targets.map(|it| it.pattern()));
            target.is_none_or(|target| {
                target.name.ends_with('*') || !self.dropped.iter().any(|name| target.covers(name))
            })
        });
    }
}
