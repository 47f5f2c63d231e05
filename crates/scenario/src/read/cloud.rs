//! The `cloud` section.

use std::collections::BTreeMap;
use std::time::Duration;

use churnlab_catalog::{Advertise, Flavor, Learning, Pricing, allow_for_vm, currency, discount};
use churnlab_documents::tree::{At, Node};
use churnlab_documents::word::Word;
use churnlab_documents::{Error, Result};
use churnlab_plan::{
    Billing, CloudPlan, Commitment, CustomProvider, Effect, Feature, ForeignPrices, PATCHED, Pick,
    Profile, Provider, profiles,
};
use itertools::Itertools;

use super::aws_cloud;
use super::flavors::FlavorSource;
use super::library::Library;
use crate::grammar;

pub(super) struct Cloud {
    /// As written, merged and with variables replaced.
    pub(super) node: Node,
    pub(super) source: FlavorSource,
    /// Without its faults.
    pub(super) plan: CloudPlan,
}

impl Cloud {
    pub(super) fn read(library: &mut Library, mut node: Node) -> Result<Self> {
        node.check(&grammar::CLOUD)?;
        let provider = provider(&node, library.author)?;
        let reads_ec2 = provider.profile().reads_ec2;
        if reads_ec2 {
            aws_cloud::default_catalog(&mut node);
        }
        let source = FlavorSource::read(library, &node)?;
        let rule = node.read("advertise", Node::word)?.unwrap_or(Advertise::Listed);
        let mut flavors = source.select(node.get("flavors").map(Node::items), rule)?;
        if flavors.is_empty() {
            let error = node.get("flavors").unwrap_or(&node).error("the cloud offers no flavor");
            return Err(
                error.help("set `cloud.catalog`, or list whole flavors under `cloud.flavors`")
            );
        }
        library.spend(weight(&flavors), &node.at)?;
        let mut pool_flavors: BTreeMap<_, Vec<Flavor>> = BTreeMap::new();
        for pool in node.read("pools", Node::entries)?.into_iter().flatten() {
            let own = source.select(Some(pool.value.items()), rule)?;
            if own.is_empty() {
                return Err(pool.at.error("this pool is offered no flavor"));
            }
            library.spend(weight(&own), &pool.at)?;
            pool_flavors.insert(pool.key.clone(), own);
        }
        let share = node.read("vmMemoryOverheadPercent", fraction)?;
        if let Some(share) = share.filter(|_| !reads_ec2) {
            let applies = |it: &&mut Flavor| {
                rule == Advertise::Listed
                    || (rule.learns() != Learning::Nothing && it.estimated && it.ec2.is_some())
            };
            let all = flavors.iter_mut().chain(pool_flavors.values_mut().flatten());
            all.filter(applies).for_each(|flavor| allow_for_vm(flavor, share));
        }
        let seconds = |key, default| {
            Ok::<_, Error>(node.read(key, Node::duration)?.unwrap_or(Duration::from_secs(default)))
        };
        let plan = CloudPlan {
            provider,
            advertise: rule.word().to_owned(),
            flavors,
            pool_flavors,
            currency: currency(&node, source.currency())?,
            well_known_labels: source.market.well_known_labels.clone(),
            learns: rule.learns(),
            pick: node.read("pick", Node::word)?.unwrap_or(Pick::Cheapest),
            boot: seconds("boot", 30)?,
            boot_jitter: seconds("bootJitter", 0)?,
            ready: seconds("ready", 2)?,
            quota: node.read("quota", Node::resources)?.unwrap_or_default(),
            idempotent: node.read("idempotent", Node::flag)?.unwrap_or(true),
            interrupt_every: node.read("interruptEvery", mean_time)?,
            billing: Billing {
                node_fee: node.read("nodeFee", Node::number)?.unwrap_or_default(),
                commitment: node.read("commitment", commitment)?,
            },
            foreign_prices: match source.market.pricing.clone() {
                Pricing::Foreign(of, region) => Some(ForeignPrices { of, region }),
                Pricing::AsListed | Pricing::Quoted { .. } => None,
            },
            faults: Vec::new(),
        };
        source.market.quotes.check_currency(plan.currency.as_deref())?;
        let mut cloud = Self { node, source, plan };
        cloud.check_support()?;
        if reads_ec2 {
            aws_cloud::advertise(&cloud.node, &mut cloud.plan, share)?;
        }
        Ok(cloud)
    }

    /// Every flavor on offer to any pool.
    pub(super) fn flavors(&self) -> impl Iterator<Item = &Flavor> {
        self.plan.all_flavors()
    }

    /// Fails unless the provider can honour it.
    pub(super) fn require(&self, feature: Feature<'_>, at: &At) -> Result<()> {
        let own = self.plan.provider.profile();
        if self.plan.provider.supports(feature) {
            return Ok(());
        }
        if own.is_custom() {
            let error = at.error(format!("a run with --provider cannot honour {feature}"));
            return Err(error
                .note("that stands for what another provider does, and yours decides for itself"));
        }
        let error = at.error(format!("`provider: {}` cannot honour {feature}", own.name));
        let others = profiles().filter(|other| (other.supports)(feature));
        Err(error.help(format!("use `provider: {}`", others.map(|it| it.name).join("` or `"))))
    }

    fn check_support(&self) -> Result<()> {
        let plan = &self.plan;
        let misleads = plan.flavors.iter().any(|flavor| flavor.advertised != flavor.actual);
        let demands = [
            ("advertise", plan.learns != Learning::Nothing, Feature::Learning),
            ("advertise", misleads, Feature::FalseFigures),
            ("advertise", plan.advertise != Advertise::Listed.word(), Feature::AdvertiseRule),
            ("pick", plan.pick != Pick::Cheapest, Feature::Pick),
            ("quota", !plan.quota.is_empty(), Feature::Quota),
            ("pools", !plan.pool_flavors.is_empty(), Feature::FlavorsByPool),
            (
                "interruptEvery",
                plan.interrupt_every.is_some(),
                Feature::Fault(&Effect::INTERRUPTION),
            ),
            ("idempotent", !plan.idempotent, Feature::RepeatedLaunches),
        ];
        for (key, _, feature) in demands.into_iter().filter(|(_, is_made, _)| *is_made) {
            let written = self.node.get(key).or(self.node.get("flavors"));
            self.require(feature, &written.unwrap_or(&self.node).at)?;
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

fn mean_time(node: &Node) -> Result<Duration> {
    let time = Some(node.duration()?).filter(|time| !time.is_zero());
    time.ok_or_else(|| node.expected("a time above zero, such as 3d"))
}

fn commitment(node: &Node) -> Result<Commitment> {
    node.check(&grammar::COMMITMENT)?;
    Ok(Commitment {
        hourly: node.need("hourly")?.number()?,
        discount: discount(node.need("discount")?)?,
    })
}

fn fraction(node: &Node) -> Result<f64> {
    let share = Some(node.number()?).filter(|share| (0.0..1.0).contains(share));
    share.ok_or_else(|| node.expected("a share below 1, such as 0.075"))
}

pub(super) fn provider(node: &Node, author: Option<&'static CustomProvider>) -> Result<Provider> {
    let profile = match node.get("provider") {
        Some(name) => Profile::named(name.str()?)
            .ok_or_else(|| name.unknown("provider", Provider::names()))?,
        None => Profile::DEFAULT,
    };
    // The copy of a scenario that is stored with such a run says so, lest it be run again on the lab's provider.
    let needs_author = profile.is_custom();
    if needs_author && author.is_none() {
        let error = node.need("provider")?.error("this scenario is for an author's own provider");
        return Err(error.help("name its folder with `scenario run --provider DIR`"));
    }
    if author.is_some() && !needs_author && profile.name != Profile::DEFAULT.name {
        let error = format!("`provider: {}` cannot run together with --provider", profile.name);
        return Err(node.need("provider")?.error(error));
    }
    let patches = node.each("patches", |patch| {
        let owner = PATCHED.profile().name;
        if !PATCHED.patches().contains(&patch.str()?) {
            return Err(patch.unknown("patch", Provider::all_patches()));
        }
        if profile.name != owner {
            return Err(node
                .need("patches")?
                .error(format!("`patches` needs `provider: {owner}`")));
        }
        Ok(PATCHED)
    })?;
    let chosen = author.map(Provider::from).or(patches.first().copied());
    Ok(chosen.or(Provider::named(profile.name)).unwrap_or_default())
}
