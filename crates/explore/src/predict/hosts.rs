//! The workloads that neither a pool nor a fixed node can host, even with nothing else in the cluster.

use std::borrow::Cow;
use std::collections::BTreeMap;

use churnlab_placement::{Host, Obstacle, Pool, Workload};
use churnlab_scenario::{FixedNode, Plan, Resources};
use churnlab_text::listed;
use k8s_openapi::api::core::v1::Taint;

use super::{Error, Model};

/// By `Kind/namespace/name`, each with the reasons in sentences. It goes by the last version of each manifest and of the cloud.
pub fn unhostable(plan: &Plan) -> Result<BTreeMap<String, String>, Error> {
    let latest = BTreeMap::from_iter(plan.manifests().map(|it| (it.reference(), it)));
    // What a patch or a claim written by hand makes possible is not worked out.
    let patched = Vec::from_iter(plan.facts().filter_map(|it| it.patch.and(it.targets)));
    let opens_doors = |kind: &str| ["NodePool", "NodeOverlay", "Node"].contains(&kind);
    if patched.iter().any(|it| opens_doors(&it.kind))
        || latest.keys().any(|it| it.kind == "NodeClaim")
    {
        return Ok(BTreeMap::new());
    }
    let unpatched = latest
        .into_values()
        .filter(|it| !patched.iter().any(|targets| targets.matches(&it.object)));
    let end = Plan {
        setup: unpatched.cloned().collect(),
        cloud: plan.clouds().last().unwrap_or(&plan.cloud).clone(),
        missing_classes: plan.absent_node_classes(),
        steps: Vec::new(),
        ..plan.clone()
    };
    let model = Model::of(&end)?;
    let hosts = Vec::from_iter(plan.nodes.iter().map(|node| host(node, &model.daemons)));
    let homeless = model.workloads.iter().filter(|workload| {
        workload.is_scheduled && !hosts.iter().any(|host| host.takes(workload, &[]))
    });
    let reasons = |workload: &Workload| {
        let pools = model.pools.iter().chain(&model.static_pools);
        let obstacles = pools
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
    Ok(homeless.filter_map(reasons).collect())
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
        |left| pool.barrenness().filter(|_| left.is_empty()),
    )
}

/// With its DaemonSets' pods, and no others.
fn host<'a>(node: &'a FixedNode, daemons: &'a [Workload]) -> Host<'a> {
    let taints = node.taints.iter().cloned();
    let mut host = Host {
        name: &node.name,
        labels: Cow::Owned(node.node_labels()),
        taints: taints.map(Taint::from).collect(),
        free: node.flavor.actual.allocatable.clone(),
        pods: Vec::new(),
        is_open: true,
    };
    for daemon in daemons.iter().filter(|daemon| daemon.is_scheduled) {
        if host.takes(daemon, &[]) {
            host.add(daemon);
        }
    }
    host
}
