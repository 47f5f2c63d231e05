//! The troubles that a run goes through after the time that is measured.

use std::collections::BTreeSet;
use std::time::Duration;

use churnlab_catalog::CapacityType;
use churnlab_documents::word::Word;
use churnlab_documents::{Error, Result};
use churnlab_k8s::karpenter::{NodePool, typed};
use churnlab_k8s::labels::CAPACITY_TYPE;
use churnlab_plan::whatif::Drill;
use churnlab_plan::{Action, CloudPlan, Effect, Fault, Feature, Hiding, Manifest, Scope};

/// Nothing can be launched in place of what was lost for this long.
const SHORTAGE: Duration = Duration::from_mins(10);
/// The AWS provider avoids an offering that was short for this long.
const HIDDEN: Duration = Duration::from_mins(3);

fn fault(effect: Effect, scope: Scope) -> Fault {
    Fault::optional(effect, scope, "whatif")
}

/// Gives the steps of each trouble. The cluster is to settle after each.
pub(super) fn troubles(drills: &[Drill], cloud: &CloudPlan) -> Result<Vec<Vec<Action>>> {
    let hiding = Hiding { period: HIDDEN, whole_scope: true };
    let hide = cloud.provider.supports(Feature::Hiding).then_some(hiding);
    let loss = |effect: Effect, scope: Scope| {
        let shortage = fault(Effect::InsufficientCapacity { hide }, scope.clone());
        let faults = [Fault { period: Some(SHORTAGE), ..shortage }, fault(effect, scope)];
        faults.map(Action::Fault).into_iter().chain([Action::Wait(SHORTAGE)]).collect()
    };
    let mut troubles = Vec::new();
    for drill in drills {
        if !cloud.provider.supports(Feature::Fault(&Effect::Vanish)) {
            let provider = cloud.provider.profile().name;
            return Err(Error::new(
                format!("`provider: {provider}` cannot go through --drill {drill}"),
                None,
            ));
        }
        match drill {
            Drill::SpotSweep => troubles.push(loss(Effect::INTERRUPTION, Scope::spot())),
            Drill::ZoneOutage => {
                let offerings = cloud.all_flavors().flat_map(|flavor| &flavor.offerings);
                for zone in offerings.map(|offering| &offering.zone).collect::<BTreeSet<_>>() {
                    troubles.push(loss(
                        Effect::Vanish,
                        Scope { zones: vec![zone.clone()], ..Scope::default() },
                    ));
                }
            }
        }
    }
    Ok(troubles)
}

/// None if the provider cannot be told of one.
pub(super) fn one_interruption(cloud: &CloudPlan) -> Option<Action> {
    let is_supported = cloud.provider.supports(Feature::Fault(&Effect::INTERRUPTION));
    is_supported.then(|| {
        Action::Fault(Fault { count: Some(1), ..fault(Effect::INTERRUPTION, Scope::spot()) })
    })
}

pub(super) fn allows_spot(manifest: &Manifest) -> bool {
    let pool = (manifest.kind() == "NodePool").then(|| typed::<NodePool>(&manifest.object).ok());
    pool.flatten().is_some_and(|pool| {
        let mut rules =
            pool.spec.template.spec.requirements.iter().filter(|it| it.key == CAPACITY_TYPE);
        rules.all(|rule| rule.holds(Some(CapacityType::Spot.word())))
    })
}
