//! A static pool launches its own nodes at once, so one with a starting layout is held back until that is in place.

use std::borrow::Cow;

use churnlab_k8s::karpenter::{NodePool, typed};
use churnlab_plan::{Manifest, Plan};

use crate::Error;
use crate::lab::Lab;

/// How many nodes the layout gives it, if it is a static pool that gets any.
fn laid_out(plan: &Plan, manifest: &Manifest) -> Option<usize> {
    let is_static = manifest.kind() == "NodePool"
        && typed::<NodePool>(&manifest.object).is_ok_and(|it| it.is_static());
    let nodes = plan.layout.iter().filter(|node| node.pool == manifest.name());
    is_static.then(|| nodes.count()).filter(|count| *count > 0)
}

fn sized(pool: &Manifest, replicas: usize) -> Manifest {
    let mut pool = pool.clone();
    pool.object["spec"]["replicas"] = replicas.into();
    pool
}

pub(crate) fn held_back<'a>(plan: &Plan, manifest: &'a Manifest) -> Cow<'a, Manifest> {
    laid_out(plan, manifest).map_or(Cow::Borrowed(manifest), |_| Cow::Owned(sized(manifest, 0)))
}

impl Lab<'_> {
    /// Stops Karpenter, which would see too few claims or too many, and gives each pool its layout's size. False if there is none.
    pub(crate) async fn size_static_pools(&self) -> Result<bool, Error> {
        let pools =
            self.plan.setup.iter().filter_map(|it| Some(sized(it, laid_out(self.plan, it)?)));
        let pools = Vec::from_iter(pools);
        if !pools.is_empty() {
            self.cluster.kill_karpenter();
            self.apply_all(&pools).await?;
        }
        Ok(!pools.is_empty())
    }

    pub(crate) async fn release_static_pools(&self) -> Result<(), Error> {
        self.apply_all(self.plan.setup.iter().filter(|it| laid_out(self.plan, it).is_some())).await
    }
}
