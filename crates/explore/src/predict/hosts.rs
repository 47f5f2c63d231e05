//! The workloads that neither a pool nor a fixed node can host, even with nothing else in the cluster.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use churnlab_catalog::{Flavor, Offering};
use churnlab_k8s::Resources;
use churnlab_k8s::kinds::pod_path;
use churnlab_k8s::labels::{Labels, POOL};
use churnlab_placement::{Host, Obstacle, Pool, Workload};
use churnlab_plan::{FixedNode, Manifest, ObjectRef, Plan, StartingNode};
use churnlab_text::listed;
use k8s_openapi::api::core::v1::Taint;
use serde_json::Value;

use super::admission::SYSTEM_PRIORITIES;
use super::{Error, Model};

/// By `Kind/namespace/name`, each with the reasons in sentences. It goes by the cluster as the plan's steps leave it.
pub fn unhostable(plan: &Plan) -> Result<BTreeMap<String, String>, Error> {
    let end = plan.at_end();
    let model = Model::of(&end)?;
    let hosts = Vec::from_iter(plan.nodes.iter().map(|node| model.fixed_host(node)));
    let homeless = model.workloads.iter().filter(|workload| {
        workload.is_scheduled && !hosts.iter().any(|host| host.takes(workload, &[]))
    });
    let reasons = |workload: &Workload| {
        let obstacles = model
            .pools()
            .map(|pool| Some(format!("In NodePool/{}, {}.", pool.name, obstacle(pool, workload)?)));
        let mut reasons = obstacles.collect::<Option<Vec<_>>>()?;
        reasons.extend(reasons.is_empty().then(|| "There is no NodePool.".to_owned()));
        let names = listed(hosts.iter().map(|host| host.name), 3);
        reasons.extend(
            (!hosts.is_empty())
                .then(|| format!("It does not suit or fit the fixed nodes ({names}).")),
        );
        Some((workload.name.clone(), reasons.join(" ")))
    };
    Ok(homeless.filter_map(reasons).chain(lacking_a_reference(&end)).collect())
}

/// Whether a patched Node, or a claim written by hand, may host what [`unhostable`] finds no place for.
pub fn has_hosts_by_hand(plan: &Plan) -> bool {
    let mut patched = plan.facts().filter_map(|facts| facts.patch.and(facts.targets));
    patched.any(|targets| targets.kind == "Node")
        || plan.manifests().any(|manifest| manifest.kind() == "NodeClaim")
}

/// The workloads whose next pod names a class or a claim that does not exist. Their running pods would not show that.
fn lacking_a_reference(end: &Plan) -> Vec<(String, String)> {
    let existing: BTreeSet<_> = end.setup.iter().map(Manifest::reference).collect();
    let sets: Vec<_> =
        end.setup.iter().filter(|manifest| manifest.kind() == "StatefulSet").collect();
    let lack = |workload: &Manifest| {
        let pod = &workload.object.pointer(pod_path(workload.kind())?)?["spec"];
        let named = |kind: &str, namespace: Option<&str>, name: &Value| {
            let name = name.as_str().filter(|name| !name.is_empty())?.to_owned();
            Some(ObjectRef { kind: kind.to_owned(), namespace: namespace.map(str::to_owned), name })
        };
        let priority = named("PriorityClass", None, &pod["priorityClassName"])
            .filter(|class| SYSTEM_PRIORITIES.iter().all(|(system, _)| *system != class.name));
        let runtime = named("RuntimeClass", None, &pod["runtimeClassName"]);
        let claims = pod["volumes"].as_array().into_iter().flatten().filter_map(|volume| {
            named(
                "PersistentVolumeClaim",
                Some(workload.namespace()),
                &volume["persistentVolumeClaim"]["claimName"],
            )
        });
        let claims = claims.filter(|claim| !sets.iter().any(|set| makes_claim(set, &claim.name)));
        let mut references = priority.into_iter().chain(runtime).chain(claims);
        let missing = references.find(|reference| !existing.contains(reference))?;
        Some((
            workload.reference().to_string(),
            format!("Its pods name {missing}, which does not exist."),
        ))
    };
    end.setup.iter().filter_map(lack).collect()
}

/// A StatefulSet's template also takes the place of a volume of its own name.
fn makes_claim(set: &Manifest, claim: &str) -> bool {
    let templates = set.object["spec"]["volumeClaimTemplates"].as_array().into_iter().flatten();
    let mut names = templates.filter_map(|template| template["metadata"]["name"].as_str());
    names.any(|name| claim == name || claim.starts_with(&format!("{name}-{}-", set.name())))
}

fn obstacle(pool: &Pool<'_>, workload: &Workload) -> Option<Obstacle> {
    if let Some(why) = &pool.not_ready {
        return Some(Obstacle::NotReady(why.clone()));
    }
    let offers = match pool.is_static() {
        true => pool.sift(pool.offers(), workload, &[], None),
        false => pool.options(workload, &[], Some(&Resources::new())),
    };
    offers.map_or_else(
        |obstacle| Some(*obstacle),
        |left| {
            let refusal = pool.refusal(workload).filter(|_| !pool.is_static());
            pool.why_no_offerings().filter(|_| left.is_empty()).or(refusal)
        },
    )
}

impl Model<'_> {
    /// With its DaemonSets' pods, and no others.
    pub fn fixed_host<'s>(&'s self, node: &'s FixedNode) -> Host<'s> {
        let taints = node.taints.iter().cloned().map(Taint::from).collect();
        self.host(&node.name, &node.flavor, node.node_labels(), taints)
    }

    /// As [`Model::fixed_host`]. Gives None if the plan lacks the node's pool or flavor.
    pub fn starting_host(&self, node: &StartingNode) -> Option<(Host<'_>, &Flavor, &Offering)> {
        let pool = self.pools().find(|pool| pool.name == node.pool)?;
        let flavor = pool.flavors().iter().find(|flavor| flavor.name == node.flavor)?;
        let is_its = |offering: &&Offering| {
            node.zone.as_ref().is_none_or(|zone| *zone == offering.zone)
                && node.capacity_type.as_ref().is_none_or(|own| *own == offering.capacity_type)
        };
        let rank = |offering: &Offering| (!pool.allows(flavor, offering), offering.price);
        let offering =
            flavor.offerings.iter().filter(is_its).min_by(|a, b| {
                rank(a).partial_cmp(&rank(b)).unwrap_or(std::cmp::Ordering::Equal)
            })?;
        let template = &pool.spec.template;
        let mut labels = template.metadata.labels.clone();
        labels.extend(flavor.node_labels(offering).into_iter().chain(node.labels.clone()));
        labels.insert(POOL.to_owned(), node.pool.clone());
        Some((self.host(pool.name, flavor, labels, template.spec.taints.clone()), flavor, offering))
    }

    fn host<'s>(
        &'s self,
        name: &'s str,
        flavor: &Flavor,
        labels: Labels,
        taints: Vec<Taint>,
    ) -> Host<'s> {
        let (labels, free) = (Cow::Owned(labels), flavor.actual.allocatable.clone());
        let mut host = Host { name, labels, taints, free, pods: Vec::new(), is_open: true };
        for daemon in self.daemons.iter().filter(|daemon| daemon.is_scheduled) {
            if host.takes(daemon, &[]) {
                host.add(daemon);
            }
        }
        host
    }
}
