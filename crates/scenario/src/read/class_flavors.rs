//! Gives each pool the flavors that its EC2NodeClass can launch, with the figures that the class gives them.

use std::collections::BTreeSet;

use churnlab_catalog::{Advertise, Flavor, NodeClass, has_stated_reserve, outruns_addresses};
use churnlab_documents::Result;
use churnlab_k8s::labels::{ARCH, AWS_MEMORY};
use churnlab_plan::{Action, Feature};
use churnlab_text::listed;

use super::class_history::Class;
use super::cloud::{Cloud, weight};
use super::node_classes::EC2;
use super::reader::Reader;

impl Reader<'_, '_> {
    /// The step that must come first, if the manifests just read change a pool's flavors.
    pub(super) fn follow_node_classes(&mut self) -> Result<Option<Action>> {
        if !self.node_classes.is_stale {
            return Ok(None);
        }
        let fresh = Cloud::read(self.library, self.cloud.node.clone())?;
        let before = std::mem::replace(&mut self.cloud, fresh);
        self.apply_node_classes()?;
        Ok((self.cloud.plan != before.plan).then(|| Action::Cloud(self.cloud.plan.clone().into())))
    }

    pub(super) fn apply_node_classes(&mut self) -> Result<()> {
        self.node_classes.is_stale = false;
        for (pool, name) in &self.node_classes.by_pool.clone() {
            if !self.node_classes.by_name.contains_key(name) {
                self.note_undefined_class(pool, name);
            } else if self.library.author.is_none() {
                self.apply_node_class(pool, name)?;
            }
        }
        Ok(())
    }

    fn note_undefined_class(&mut self, pool: &str, name: &str) {
        let classes = &self.node_classes;
        let defined = classes.by_name.values().map(|class| class.kind.as_str()).next();
        let Some(kind) = self.own_class_kind().or(defined) else { return };
        if !classes.is_closed && !classes.missing.contains(name) {
            let outcome = match self.library.author {
                Some(_) => "the lab adds an empty one",
                None => "it has the usual figures",
            };
            self.notice(format!(
                "NodePool/{pool} names {kind}/{name}, which is not in `setup`, so {outcome}"
            ));
        }
    }

    fn apply_node_class(&mut self, pool: &str, name: &str) -> Result<()> {
        let (classes, plan) = (&self.node_classes, &self.cloud.plan);
        let class = &classes.by_name[name];
        let offered = plan.flavors_of(pool);
        let follows_class = |flavor: &Flavor| {
            let is_changed = || class.figures != classes.start.measured_under(pool, &flavor.name);
            flavor.estimated
                || flavor.labels.contains_key(AWS_MEMORY)
                    && (self.own_class_kind().is_some() || classes.is_running && is_changed())
        };
        let is_unknown = |flavor: &&Flavor| flavor.ec2.is_none() && follows_class(flavor);
        if let Some(flavor) =
            offered.iter().find(is_unknown).filter(|_| class.figures.has_expressions())
        {
            let why = format!(
                "{EC2}/{name} has an expression, and too little is known of `{}` to evaluate it",
                flavor.name
            );
            return Err(class.spec.error(why).help("use `catalog: ec2`"));
        }
        let shaped = self.shaped(pool, class, offered);
        if shaped.is_empty() {
            return Err(class.spec.error(format!("{EC2}/{name} can launch no flavor on offer")));
        }
        let measured = offered
            .iter()
            .filter(|flavor| !flavor.estimated && flavor.labels.contains_key(AWS_MEMORY));
        let is_model = self.own_class_kind().is_none();
        let is_ignored = is_model
            && !classes.is_running
            && !classes.is_closed
            && class.figures != NodeClass::default();
        let names: Vec<_> =
            measured.clone().filter(|_| is_ignored).map(|flavor| &flavor.name).collect();
        if !names.is_empty() {
            self.notices.insert(format!(
                "{EC2}/{name} does not change the measured figures of {}; edit those in the flavor",
                listed(names, 3)
            ));
        }
        let start = &classes.start;
        let keeps_its_reserve = |flavor: &&Flavor| {
            (start.runs(pool, &flavor.name) || !start.by_pool.contains_key(pool))
                && has_stated_reserve(flavor)
                && !class.figures.reserves_as(&start.measured_under(pool, &flavor.name), flavor)
        };
        let masks = !is_model && classes.is_running && classes.is_closed;
        let masking =
            measured.filter(|_| masks).find(keeps_its_reserve).map(|flavor| flavor.name.clone());
        if shaped != *offered {
            self.library.spend(weight(&shaped), &class.spec.at)?;
            self.cloud.require(Feature::Ec2Settings, &self.cloud.node.at)?;
            if shaped.iter().any(outruns_addresses) {
                self.notice(format!(
                    "{EC2}/{name} allows more pods than some flavors have addresses for, so prefix delegation is assumed; `podAddresses: interfaces` sets the limit"
                ));
            }
            self.cloud.plan.pool_flavors.insert(pool.to_owned(), shaped);
        }
        masking.inspect(|flavor| self.doubt_reserve(name, flavor));
        Ok(())
    }

    fn shaped(&self, pool: &str, class: &Class, offered: &[Flavor]) -> Vec<Flavor> {
        let (classes, spec) = (&self.node_classes, class.spec.to_json());
        let rule = Advertise::named(&self.cloud.plan.advertise).unwrap_or(Advertise::Listed);
        let on_offer = churnlab_catalog::zones(offered);
        let (architectures, zones) =
            (classes.inventory.architectures(&spec), classes.inventory.zones(&spec, &on_offer));
        let has_image = |flavor: &&Flavor| {
            let both = architectures.as_ref().zip(flavor.labels.get(ARCH));
            both.is_none_or(|(architectures, own)| architectures.contains(own.as_str()))
        };
        // Figures that were measured already show their node class, unless a real provider starts the machine anew.
        let shape = |flavor: &Flavor| match (
            flavor.estimated || self.own_class_kind().is_some(),
            classes.is_running,
        ) {
            (true, _) => class.figures.shape(flavor, rule),
            (false, true) => {
                class.figures.reshape(flavor, &classes.start.measured_under(pool, &flavor.name))
            }
            (false, false) => Some(flavor.clone()),
        };
        let mut shaped: Vec<_> = offered.iter().filter(has_image).filter_map(shape).collect();
        // A hand-written scenario may well have other zones than the cluster that its class was dumped from.
        let binds = |zones: &BTreeSet<String>| {
            classes.is_closed
                || self.own_class_kind().is_some()
                    && on_offer.iter().any(|zone| zones.contains(*zone))
        };
        if let Some(zones) = zones.filter(binds) {
            shaped.retain_mut(|flavor| {
                flavor.offerings.retain(|offering| zones.contains(&offering.zone));
                !flavor.offerings.is_empty()
            });
        }
        shaped
    }
}
