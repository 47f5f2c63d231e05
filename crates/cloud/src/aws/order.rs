//! What a CreateFleet asks for.

use std::sync::Arc;

use churnlab_catalog::Flavor;
use churnlab_k8s::labels::{Labels, POOL};
use serde_json::Value;

use super::network::Network;
use super::templates::{Template, Templates};
use super::wire::{Refusal, items, number, tags_for, text};
use crate::ledger::Target;

pub(super) struct Order<'a> {
    request: &'a Value,
    pub(super) tags: Labels,
    pub(super) capacity_type: &'static str,
    pub(super) count: usize,
}

/// One of its overrides: a type in a subnet.
pub(super) struct Choice<'a> {
    pub(super) written: &'a Value,
    pub(super) template: Arc<Template>,
    pub(super) flavor: &'a str,
    pub(super) subnet: String,
    pub(super) zone: String,
    /// The lowest is tried first.
    rank: f64,
}

fn configurations(request: &Value) -> impl Iterator<Item = (&str, &Value)> {
    let all = items(&request["LaunchTemplateConfigs"]).iter();
    all.map(|it| (text(&it["LaunchTemplateSpecification"]["LaunchTemplateName"]), &it["Overrides"]))
}

impl<'a> Order<'a> {
    pub(super) fn read(request: &'a Value, templates: &Templates) -> Self {
        let wanted = &request["TargetCapacitySpecification"];
        let is_reserved = configurations(request)
            .any(|(name, _)| templates.named(name).is_ok_and(|it| it.reservation().is_some()));
        let capacity_type = match text(&wanted["DefaultTargetCapacityType"]) {
            "spot" => "spot",
            _ if is_reserved => "reserved",
            _ => "on-demand",
        };
        let count = number(&wanted["TotalTargetCapacity"]).map_or(1, |it| it as usize);
        Self { request, tags: tags_for(request, "instance"), capacity_type, count }
    }

    /// With no flavor or zone.
    pub(super) fn target(&self) -> Target<'_> {
        let pool = self.tags.get(POOL).map_or("", String::as_str);
        Target { pool, capacity_type: self.capacity_type, ..Target::default() }
    }

    /// In the order in which they are tried: by their priority if the strategy says so, or else by their true price.
    pub(super) fn choices(
        &self,
        templates: &Templates,
        network: &Network,
        flavors: &[Flavor],
    ) -> Result<Vec<Choice<'a>>, Refusal> {
        let strategies = ["SpotOptions", "OnDemandOptions"]
            .map(|it| text(&self.request[it]["AllocationStrategy"]));
        let is_prioritized = strategies.iter().any(|it| it.ends_with("prioritized"));
        let mut choices = Vec::new();
        for (name, overrides) in configurations(self.request) {
            let template = templates.named(name)?;
            for written in items(overrides) {
                let flavor = text(&written["InstanceType"]);
                let subnet = written["SubnetId"]
                    .as_str()
                    .or_else(|| template.interfaces().first()?["SubnetId"].as_str());
                let zone = subnet
                    .and_then(|it| network.zone_of(it))
                    .unwrap_or(text(&written["AvailabilityZone"]));
                let target = Target { flavor, zone, ..self.target() };
                let price = || {
                    Some(
                        target
                            .among(&flavors.iter().find(|it| it.name == flavor)?.offerings)?
                            .price,
                    )
                };
                let rank = if is_prioritized { number(&written["Priority"]) } else { price() };
                choices.push(Choice {
                    written,
                    template: template.clone(),
                    flavor,
                    subnet: subnet.unwrap_or_default().to_owned(),
                    zone: zone.to_owned(),
                    rank: rank.unwrap_or(f64::INFINITY),
                });
            }
        }
        choices.sort_by(|a, b| {
            a.rank.total_cmp(&b.rank).then((a.flavor, &a.zone).cmp(&(b.flavor, &b.zone)))
        });
        Ok(choices)
    }
}
