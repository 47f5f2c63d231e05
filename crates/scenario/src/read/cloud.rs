//! The `cloud` section, and the step that changes it.

use std::collections::BTreeMap;
use std::time::Duration;

use itertools::Itertools;

use super::library::Library;
use super::plan::{Mention, Reader};
use super::shelf::Shelf;
use crate::catalog::{Advertise, allow_for_vm, currency};
use crate::error::{Error, Result};
use crate::grammar::{self, ProviderPatch, Word};
use crate::labels::REGION;
use crate::tree::{At, Lists, Node};
use crate::{CloudPlan, Flavor, Learning, Pick, Provider};

pub(super) struct Cloud {
    /// As written, merged and with variables replaced.
    pub(super) node: Node,
    pub(super) shelf: Shelf,
    /// Without its faults.
    pub(super) plan: CloudPlan,
}

impl Cloud {
    pub(super) fn read(library: &mut Library, node: Node) -> Result<Self> {
        node.check(&grammar::CLOUD)?;
        let shelf = Shelf::read(library, &node)?;
        let rule = node.read("advertise", Node::word)?.unwrap_or(Advertise::Listed);
        let mut flavors = shelf.select(node.get("flavors").map(Node::items), rule)?;
        if flavors.is_empty() {
            let error = node.get("flavors").unwrap_or(&node).error("the cloud offers no flavor");
            return Err(
                error.help("set `cloud.catalog`, or list whole flavors under `cloud.flavors`")
            );
        }
        library.spend(weight(&flavors), &node.at)?;
        let mut pool_flavors: BTreeMap<_, Vec<Flavor>> = BTreeMap::new();
        for pool in node.read("pools", Node::entries)?.into_iter().flatten() {
            let own = shelf.select(Some(pool.value.items()), rule)?;
            if own.is_empty() {
                return Err(pool.at.error("this pool is offered no flavor"));
            }
            library.spend(weight(&own), &pool.at)?;
            pool_flavors.insert(pool.key.clone(), own);
        }
        if let Some(share) = node.read("vmMemoryOverheadPercent", fraction)? {
            let applies = |it: &&mut Flavor| {
                rule == Advertise::Listed
                    || (rule.learns() != Learning::Nothing && it.ec2.is_some())
            };
            let all = flavors.iter_mut().chain(pool_flavors.values_mut().flatten());
            all.filter(applies).for_each(|flavor| allow_for_vm(flavor, share));
        }
        let seconds = |key, default| {
            Ok::<_, Error>(node.read(key, Node::duration)?.unwrap_or(Duration::from_secs(default)))
        };
        let plan = CloudPlan {
            provider: provider(&node)?,
            advertise: rule.word().to_owned(),
            flavors,
            pool_flavors,
            currency: currency(&node, shelf.currency())?,
            well_known_labels: shelf.market.well_known_labels.clone(),
            learns: rule.learns(),
            pick: node.read("pick", Node::word)?.unwrap_or(Pick::Cheapest),
            boot: seconds("boot", 30)?,
            boot_jitter: seconds("bootJitter", 0)?,
            ready: seconds("ready", 2)?,
            quota: node.read("quota", Node::resources)?.unwrap_or_default(),
            idempotent: node.read("idempotent", Node::flag)?.unwrap_or(true),
            faults: Vec::new(),
        };
        let cloud = Self { node, shelf, plan };
        cloud.check_upstream()?;
        Ok(cloud)
    }

    /// Every flavor on offer to any pool.
    pub(super) fn flavors(&self) -> impl Iterator<Item = &Flavor> {
        self.plan.all_flavors()
    }

    /// Fails if upstream's provider runs, as it launches without asking the cloud.
    pub(super) fn require_lab(&self, what: &str, at: &At) -> Result<()> {
        if self.plan.provider == Provider::Lab {
            return Ok(());
        }
        Err(at
            .error(format!("`provider: upstream-kwok` cannot honour {what}"))
            .help("use `provider: lab`"))
    }

    fn check_upstream(&self) -> Result<()> {
        let plan = &self.plan;
        let misleads = plan.flavors.iter().any(|flavor| flavor.advertised != flavor.actual);
        let demands = [
            ("advertise", plan.learns != Learning::Nothing, "learning"),
            ("advertise", misleads, "advertised figures that differ from the actual ones"),
            ("pick", plan.pick != Pick::Cheapest, "`pick`"),
            ("quota", !plan.quota.is_empty(), "a quota"),
            ("pools", !plan.pool_flavors.is_empty(), "flavors by pool"),
            ("idempotent", !plan.idempotent, "`idempotent`"),
        ];
        for (key, _, what) in demands.into_iter().filter(|(_, is_made, _)| *is_made) {
            let written = self.node.get(key).or(self.node.get("flavors"));
            self.require_lab(what, &written.unwrap_or(&self.node).at)?;
        }
        Ok(())
    }
}

/// A notice, if costs in these currencies would be added up or compared.
pub(super) fn mixed_currencies<'a>(
    all: impl IntoIterator<Item = &'a Option<String>>,
) -> Option<String> {
    let codes = Vec::from_iter(all.into_iter().flatten().unique());
    let listed = codes.iter().join(" and ");
    (codes.len() > 1)
        .then(|| format!("prices are in {listed}, and costs mix them without conversion"))
}

/// Roughly how many values these flavors hold.
pub(super) fn weight(flavors: &[Flavor]) -> usize {
    flavors.iter().map(|flavor| 20 + flavor.labels.len() + flavor.offerings.len()).sum()
}

fn fraction(node: &Node) -> Result<f64> {
    let share = Some(node.number()?).filter(|share| (0.0..1.0).contains(share));
    share.ok_or_else(|| node.expected("a share below 1, such as 0.075"))
}

fn provider(node: &Node) -> Result<Provider> {
    let patches = node.each("patches", Node::word::<ProviderPatch>)?;
    match node.read("provider", Node::word)?.unwrap_or(Provider::Lab) {
        Provider::Lab if !patches.is_empty() => {
            Err(node.need("patches")?.error("`patches` needs `provider: upstream-kwok`"))
        }
        Provider::Lab => Ok(Provider::Lab),
        Provider::UpstreamKwok { .. } => Ok(Provider::UpstreamKwok {
            capacity_fix: patches.contains(&ProviderPatch::CapacityFix),
        }),
    }
}

impl Reader<'_, '_> {
    /// Records the names that the cloud, as it now is, offers and relies on.
    pub(super) fn note_cloud(&mut self) -> Result<()> {
        self.flavors.extend(self.cloud.flavors().map(|flavor| flavor.name.clone()));
        let Cloud { node, shelf, plan } = &self.cloud;
        let mut notices =
            shelf.catalog.as_ref().map(|it| it.notices().to_vec()).unwrap_or_default();
        notices.extend(shelf.market.account_for_spot(node, &Vec::from_iter(plan.all_flavors()))?);
        let region = plan.flavors.first().and_then(|flavor| flavor.labels.get(REGION));
        if let Some((region, priced)) =
            region.zip(shelf.catalog.as_ref().and_then(|it| it.region()))
            && region != priced
        {
            notices.push(format!(
                "the flavors and on-demand prices are those of {priced}, not {region}"
            ));
        }
        notices.into_iter().for_each(|notice| self.notice(notice));
        for pool in self.cloud.node.read("pools", Node::entries)?.into_iter().flatten() {
            self.mentions.push((Mention::Pool(pool.key.clone()), pool.at.clone()));
        }
        Ok(())
    }

    pub(super) fn change_cloud(&mut self, change: &Node) -> Result<CloudPlan> {
        for entry in change.entries()? {
            match entry.key.as_str() {
                "provider" | "patches" => {
                    return Err(entry.at.error("this cannot change in mid-run"));
                }
                "faults" => return Err(entry.at.error("in mid-run, use a `fault` step")),
                _ => {}
            }
        }
        let mut node = self.cloud.node.clone();
        node.merge(change, Lists::Replace);
        let before = self.cloud.plan.currency.take();
        self.cloud = Cloud::read(self.library, node)?;
        if let Some(notice) = mixed_currencies([&before, &self.cloud.plan.currency]) {
            self.notice(format!("{}: {notice}", change.at.origin()));
        }
        self.apply_node_classes()?;
        self.note_cloud()?;
        Ok(self.cloud.plan.clone())
    }
}
