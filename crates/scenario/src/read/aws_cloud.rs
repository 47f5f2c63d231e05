//! What is particular to the `cloud` of `provider: aws`, where the provider works out the figures itself.

use churnlab_catalog::{CapacityType, Learning, advertise_as_aws};
use churnlab_documents::Result;
use churnlab_documents::tree::Node;
use churnlab_documents::word::Word;
use churnlab_k8s::labels::AWS_MEMORY;
use churnlab_plan::{CloudPlan, KarpenterPlan};
use itertools::Itertools;

const OVERHEAD_FLAG: &str = "vm-memory-overhead-percent";
/// The provider's default.
const USUAL_OVERHEAD: f64 = 0.075;

/// Flavors that are all written out need no catalog.
pub(super) fn default_catalog(cloud: &mut Node) {
    let flavors = cloud.items_of("flavors");
    let is_whole = |flavor: &Node| flavor.is_map() && flavor.get("from").is_none();
    if cloud.get("catalog").is_none() && (flavors.is_empty() || !flavors.iter().all(is_whole)) {
        cloud.set(&["catalog"], Node::text_at(&cloud.at.clone(), "ec2"));
    }
}

/// Gives each flavor the figures that the provider is expected to work out, and refuses one that EC2 could not describe.
pub(super) fn advertise(cloud: &Node, plan: &mut CloudPlan, share: Option<f64>) -> Result<()> {
    let place = cloud.get("flavors").or(cloud.get("catalog")).unwrap_or(cloud);
    plan.learns = Learning::Capacity;
    for flavor in &mut plan.flavors {
        let name = &flavor.name;
        if flavor.ec2.is_none() || !flavor.labels.contains_key(AWS_MEMORY) {
            let error =
                place.error(format!("`provider: aws` cannot offer `{name}`, which is no EC2 type"));
            return Err(error.help("use `catalog: ec2`, and `from` to change one of its types"));
        }
        let on_demand =
            flavor.offerings.iter().filter(|it| it.capacity_type == CapacityType::OnDemand.word());
        if !on_demand.map(|it| it.price).all_equal() {
            return Err(place.error(format!(
                "`provider: aws` cannot honour on-demand prices of `{name}` that differ by zone"
            )));
        }
        advertise_as_aws(flavor, share.unwrap_or(USUAL_OVERHEAD));
    }
    Ok(())
}

/// `vmMemoryOverheadPercent` and the provider's flag say the same, so each is given the other's value.
pub(super) fn share_overhead(cloud: &mut Node, karpenter: &mut KarpenterPlan) -> Result<()> {
    match (cloud.get("vmMemoryOverheadPercent"), karpenter.settings.get(OVERHEAD_FLAG)) {
        (Some(key), Some(flag)) if flag.parse().ok() != Some(key.number()?) => {
            return Err(key.error(format!("`karpenter.settings.{OVERHEAD_FLAG}` says {flag}")));
        }
        (Some(key), _) => drop(karpenter.settings.insert(OVERHEAD_FLAG.to_owned(), key.text()?)),
        (None, Some(flag)) => {
            cloud.set(&["vmMemoryOverheadPercent"], Node::text_at(&cloud.at.clone(), flag));
        }
        (None, None) => {}
    }
    Ok(())
}
