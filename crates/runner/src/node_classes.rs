//! A provider's own node classes, which it must accept before its pools can launch anything.

use std::collections::BTreeSet;

use churnlab_cluster::{Poll, wait_for};
use churnlab_k8s::karpenter::StatusCondition;
use churnlab_plan::Manifest;
use churnlab_plan::node_class::named_by;
use serde::Deserialize;

use crate::Error;
use crate::api::{LAB, named};
use crate::lab::Lab;

impl Lab<'_> {
    /// Fails with the provider's own words if it refuses the class of one of these pools.
    pub(crate) async fn await_node_classes(&self, pools: &[&Manifest]) -> Result<(), Error> {
        let profile = self.plan.cloud.provider.profile();
        let kind = profile.node_class.name;
        let classes = pools.iter().filter_map(|pool| named_by(&pool.object));
        for name in BTreeSet::from_iter(classes.filter(|_| profile.has_own_node_class())) {
            let is_it = |it: &&Manifest| it.kind() == kind && it.name() == name;
            let origin = self.plan.manifests().find(is_it).map_or(LAB, |it| &it.origin);
            wait_for(&format!("the provider to accept {kind}/{name}"), self.clock, async || {
                let found = self.api.select(&named(kind, name), origin).await?;
                let Some(class) = found.first() else {
                    return Err(Error::unusable(
                        origin,
                        format!("a pool of `setup` names {kind}/{name}, which only a step applies"),
                    ));
                };
                let conditions =
                    Vec::<StatusCondition>::deserialize(&class.object["status"]["conditions"]);
                judge(&conditions.unwrap_or_default()).map_err(|why| {
                    Error::unusable(origin, format!("the provider refused {kind}/{name}: {why}"))
                })
            })
            .await?;
        }
        Ok(())
    }
}

fn judge(conditions: &[StatusCondition]) -> Result<Poll<()>, String> {
    let with = |status: &str| {
        let its = conditions.iter().filter(|it| it.status == status);
        Vec::from_iter(its.map(|it| format!("{}: {}", it.name, it.message))).join("; ")
    };
    match conditions.iter().find(|it| it.name == "Ready").map(|it| it.status.as_str()) {
        Some("True") => Ok(Poll::Ready(())),
        Some("False") => Err(with("False")),
        None => Ok(Poll::NotYet("it has no Ready condition".to_owned())),
        Some(_) => Ok(Poll::NotYet(with("Unknown"))),
    }
}
