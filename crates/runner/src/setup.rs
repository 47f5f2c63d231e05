//! From a bare control plane to time zero.

use churnlab_cloud::absent_driver;
use churnlab_k8s::autoscaler::AUTOSCALER;
use churnlab_k8s::karpenter::NodePool;
use churnlab_k8s::kinds::{Size, workload};
use churnlab_plan::Manifest;
use churnlab_plan::node_class::named_by;

use crate::api::{LAB, own, parse};
use crate::lab::Lab;
use crate::recorder::Seen;
use crate::{Error, date, static_pools};

/// These are applied last, so that their pods meet pools, priorities and DaemonSets that are already in place.
fn brings_load(manifest: &&Manifest) -> bool {
    workload(manifest.kind()).is_some_and(|it| it.size != Size::OnePerNode)
}

/// Starts what is not running yet, and proves that everything works. `round` names the objects of that proof.
pub(crate) async fn start_components(lab: &Lab<'_>, round: &str) -> Result<(), Error> {
    for manifest in &lab.plan.to_validate {
        lab.api.validate(manifest).await?;
    }
    lab.start_karpenter()?;
    lab.cluster.start_controller_manager(&lab.spec.tools.control_plane, lab.clock).await?;
    // An author's CRD may well refuse an empty class, which is no failure of the lab's.
    let origin = if lab.runs_authors_provider() {
        "`setup` lacks a node class, so the lab added an empty one"
    } else {
        LAB
    };
    for object in lab.plan.implied_node_classes() {
        lab.api.apply(&Manifest { object, origin: origin.to_owned() }).await?;
    }
    if lab.recorder.watches_storage() {
        lab.api.apply(&own(absent_driver())).await?;
    }
    lab.prepare_autoscaling().await?;
    lab.check_components(round).await?;
    if !lab.changes_release() {
        lab.check_metrics().await?;
        lab.check_paths().await?;
    }
    lab.clock.prove().await.map_err(Error::Clock)
}

pub(crate) async fn prepare(lab: &Lab<'_>) -> Result<(), Error> {
    start_components(lab, "start").await?;
    date::begin(lab.plan, lab.clock, lab.log);
    lab.recorder.events().keep(true);
    lab.cloud.add_fixed_nodes().await?;
    // An autoscaler would otherwise rescale a workload while its pods are being placed.
    let (autoscalers, others): (Vec<_>, Vec<_>) =
        lab.plan.setup.iter().partition(|manifest| manifest.kind() == AUTOSCALER);
    let (workloads, groundwork): (Vec<_>, Vec<_>) = others.into_iter().partition(brings_load);
    let groundwork =
        Vec::from_iter(groundwork.into_iter().map(|it| static_pools::held_back(lab.plan, it)));
    lab.apply_all(groundwork.iter().map(AsRef::as_ref)).await?;
    let lacks_its_class = |pool: &Manifest| {
        named_by(&pool.object).is_some_and(|class| lab.plan.missing_classes.contains(class))
    };
    let pools: Vec<_> = groundwork
        .iter()
        .map(AsRef::as_ref)
        .filter(|manifest| manifest.kind() == "NodePool" && !lacks_its_class(manifest))
        .collect();
    lab.await_node_classes(&pools).await.map_err(|error| lab.blame_timeout(error))?;
    let pool_amiss = |seen: &Seen| pools.iter().find_map(|pool| pool_is_unjudged(seen, pool));
    let accepted = lab.recorder.wait_for("Karpenter to accept the pools", pool_amiss).await;
    accepted.map_err(|error| lab.blame_timeout(error))?;
    for pool in pools {
        if let Some(why) = refusal(&lab.recorder.seen(), pool) {
            return Err(Error::unusable(
                &pool.origin,
                format!("Karpenter refused NodePool/{}: {why}", pool.name()),
            ));
        }
    }

    if lab.plan.layout.is_empty() {
        lab.apply_all(workloads).await?;
    } else {
        lab.lay_out(workloads).await?;
    }
    lab.apply_all(autoscalers).await
}

fn pool_is_unjudged(seen: &Seen, pool: &Manifest) -> Option<String> {
    let is_ready = seen.pools.get(pool.name()).is_some_and(|pool| pool.ready);
    (!is_ready && refusal(seen, pool).is_none()).then(|| format!("{} is not Ready", pool.name()))
}

/// Why the pool failed the validation that its CRD cannot express.
fn refusal(seen: &Seen, pool: &Manifest) -> Option<String> {
    let pool: NodePool = parse(seen.objects.get(&("NodePool", pool.name().to_owned()))?).ok()?;
    Some(pool.condition("ValidationSucceeded", "False")?.message.clone())
}
