//! Cuts a long list of flavors down to those that can matter, since Karpenter's work grows with each.

use std::collections::{BTreeMap, BTreeSet};

use churnlab_catalog::{Flavor, Offering};
use churnlab_k8s::karpenter::{NodeClaim, NodePool, Requirement, typed};
use churnlab_k8s::labels::{ARCH, CAPACITY_TYPE, FLAVOR, POOL, ZONE};
use churnlab_plan::{Action, CloudPlan, Plan, Scope, for_each_action};
use churnlab_text::listed;

use super::cloud::weight;
use super::reader::{Mention, Reader};

/// Up to this many flavors are offered as they are.
const SHORT_LIST: usize = 200;

type Names = BTreeSet<String>;

/// What a pool, or a claim that was written by hand, requires at some time of the run.
struct Demand {
    /// Empty for a claim without one.
    pool: String,
    requirements: Vec<Requirement>,
}

impl Reader<'_, '_> {
    pub(super) fn drop_unchoosable(&mut self, plan: &mut Plan) {
        if self.flavors.len() <= SHORT_LIST {
            return;
        }
        let mut by_pool = choosable(plan);
        for (pool, _) in by_pool.iter().filter(|(pool, names)| names.is_empty() && !pool.is_empty())
        {
            self.notice(format!("the requirements of NodePool/{pool} allow no flavor on offer"));
        }
        if let Some(of_all) = &mut self.library.choosable {
            for (pool, names) in by_pool {
                of_all.entry(pool).or_default().extend(names);
            }
            by_pool = of_all.clone();
        }
        let mut common = Names::from_iter(by_pool.values().flatten().cloned());
        if common.is_empty() {
            return;
        }
        let mut named = self.named_flavors(plan);
        named.extend(fault_targets(plan, &common));
        common.extend(named.iter().cloned());

        let mut freed = 0;
        let mut cut = |cloud: &mut CloudPlan| {
            let keys = label_keys(cloud);
            let own = cloud.pool_flavors.iter_mut().map(|(pool, list)| (by_pool.get(pool), list));
            for (allowed, list) in own.chain([(None, &mut cloud.flavors)]) {
                let allowed = allowed.filter(|names| !names.is_empty()).unwrap_or(&common);
                let is_kept = |it: &Flavor| allowed.contains(&it.name) || named.contains(&it.name);
                // A list is never left empty.
                if list.iter().any(is_kept) {
                    freed += weight(&Vec::from_iter(list.extract_if(.., |it| !is_kept(it))));
                    list.shrink_to_fit();
                }
            }
            // Karpenter would take a label that no flavor has for one of the pool's own.
            let lost = Vec::from_iter(keys.difference(&label_keys(cloud)).cloned());
            cloud.well_known_labels.extend(lost);
        };
        let trim = |scope: &mut Scope| scope.flavors.retain(|name| common.contains(name));
        cut(&mut plan.cloud);
        plan.cloud.faults.iter_mut().for_each(|fault| trim(&mut fault.scope));
        for_each_action(&mut plan.steps, &mut |action| {
            if let Action::Cloud(cloud) = action {
                cut(cloud)
            } else if let Action::Fault(fault) = action {
                trim(&mut fault.scope)
            }
        });
        self.library.values = self.library.values.saturating_sub(freed);
        if common.len() < self.flavors.len() {
            self.notice(format!(
                "Karpenter is offered {} of {} flavors, as no NodePool could choose the others",
                common.len(),
                self.flavors.len()
            ));
        }
    }

    /// Karpenter takes a label that no flavor has for one of the pool's own, so the requirement rules nothing out.
    pub(super) fn note_idle_requirements(&mut self, plan: &mut Plan) {
        let mut unknowns = Vec::new();
        let keys = Names::from_iter(plan.clouds().flat_map(label_keys));
        for Demand { pool, requirements } in demands(plan).iter().filter(|it| !it.pool.is_empty()) {
            let is_idle = |it: &&Requirement| {
                describes_hardware(&it.key) && !keys.contains(&it.key) && !it.holds(None)
            };
            let idle = Vec::from_iter(requirements.iter().filter(is_idle).map(|it| &it.key));
            if !idle.is_empty() {
                unknowns.push(format!(
                    "NodePool/{pool} requires {}, which no flavor has, so that rules no flavor out",
                    listed(idle, 3)
                ));
            }
        }
        for unknown in unknowns {
            if !plan.unknowns.contains(&unknown) {
                self.note_unknown(&unknown);
                plan.unknowns.push(unknown);
            }
        }
    }

    /// By the layout, a condition, or the label of a Node or a claim.
    fn named_flavors(&self, plan: &Plan) -> Names {
        let counted = self.mentions.iter().filter_map(|(mention, _)| match mention {
            Mention::Flavor(name) => Some(name.as_str()),
            Mention::Pool(_) | Mention::Workload(_) | Mention::Counted(_) => None,
        });
        let labelled =
            plan.manifests().filter_map(|it| it.object["metadata"]["labels"][FLAVOR].as_str());
        let placed = plan.layout.iter().map(|node| node.flavor.as_str());
        let named = counted.chain(labelled).chain(placed);
        named.filter(|name| self.flavors.contains(*name)).map(str::to_owned).collect()
    }
}

/// The flavors that each pool could choose at any time. A node may outlive the requirements and the cloud of its launch.
fn choosable(plan: &Plan) -> BTreeMap<String, Names> {
    let (demands, mut by_pool) = (demands(plan), BTreeMap::<_, Names>::new());
    for cloud in plan.clouds() {
        for Demand { pool, requirements } in &demands {
            let allowed = cloud.flavors_meeting(pool, requirements).into_iter();
            by_pool.entry(pool.clone()).or_default().extend(allowed.map(|it| it.name.clone()));
        }
    }
    by_pool
}

/// The architectures of the flavors that each pool could choose at any time.
pub(super) fn architectures_by_pool(plan: &Plan) -> BTreeMap<String, Names> {
    let architectures = |names: Names| {
        let chosen = plan.cloud.all_flavors().filter(|flavor| names.contains(&flavor.name));
        chosen.filter_map(|flavor| flavor.labels.get(ARCH).cloned()).collect()
    };
    choosable(plan).into_iter().map(|(pool, names)| (pool, architectures(names))).collect()
}

/// What cannot be read demands nothing here, and is left for the API server to refuse.
fn demands(plan: &Plan) -> Vec<Demand> {
    let of_pool = |name: &str, written| Demand {
        pool: name.to_owned(),
        requirements: typed::<NodePool>(written).unwrap_or_default().requirements().to_vec(),
    };
    let mut demands = Vec::new();
    for manifest in plan.manifests() {
        match manifest.kind() {
            "NodePool" => demands.push(of_pool(manifest.name(), &manifest.object)),
            "NodeClaim" => {
                let NodeClaim { metadata, spec, .. } = typed(&manifest.object).unwrap_or_default();
                let pool = metadata.labels.and_then(|mut labels| labels.remove(POOL));
                demands.push(Demand {
                    pool: pool.unwrap_or_default(),
                    requirements: spec.requirements,
                });
            }
            _ => {}
        }
    }
    let pools = Names::from_iter(demands.iter().map(|demand| demand.pool.clone()));
    for step in plan.all_steps() {
        if let Action::Patch { targets, patch } = &step.action
            && patch.pointer("/spec/template/spec/requirements").is_some()
        {
            let patched =
                pools.iter().filter(|pool| targets.pattern().matches("NodePool", "", pool));
            demands.extend(patched.map(|pool| of_pool(pool, patch)));
        }
    }
    demands
}

/// As the labels of the AWS, Azure and kwok providers, and of EKS Auto Mode, do.
fn describes_hardware(key: &str) -> bool {
    let (domain, name) = key.split_once('/').unwrap_or_default();
    (domain.starts_with("karpenter.") || domain == "eks.amazonaws.com")
        && (name.starts_with("instance-") || name.starts_with("sku-"))
}

/// Flavors that leave each fault something to strike, in each of its zones and capacity types.
fn fault_targets(plan: &Plan, kept: &Names) -> Names {
    let mut targets = Names::new();
    for Scope { flavors, zones, capacity_types, .. } in plan.faults().map(|it| &it.scope) {
        let (zones, types, flavors) =
            (each_or_any(zones), each_or_any(capacity_types), BTreeSet::from_iter(flavors));
        // A scope that lost all of its flavors would match any.
        if !flavors.iter().any(|name| kept.contains(*name)) {
            targets.extend(flavors.first().copied().cloned());
        }
        for (cloud, zone, kind) in itertools::iproduct!(plan.clouds(), &zones, &types) {
            let is_hit = |it: &Offering| {
                zone.is_none_or(|zone| *zone == it.zone)
                    && kind.is_none_or(|kind| *kind == it.capacity_type)
            };
            let hit = cloud.all_flavors().filter(|it| {
                (flavors.is_empty() || flavors.contains(&it.name))
                    && it.offerings.iter().any(is_hit)
            });
            targets.extend(
                hit.map(|it| &it.name)
                    .min_by_key(|name| !kept.contains(*name))
                    .filter(|name| !kept.contains(*name))
                    .cloned(),
            );
        }
    }
    targets
}

fn each_or_any(names: &[String]) -> Vec<Option<&String>> {
    if names.is_empty() { vec![None] } else { names.iter().map(Some).collect() }
}

/// The labels that the cloud decides.
fn label_keys(cloud: &CloudPlan) -> Names {
    let mut keys = cloud.label_keys();
    keys.extend([FLAVOR, ZONE, CAPACITY_TYPE].map(str::to_owned));
    keys
}
