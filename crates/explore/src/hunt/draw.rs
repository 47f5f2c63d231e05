//! Draws objects from the table of fields. A case turns on a few fields of each record, and then writes those at high odds.

use std::collections::BTreeMap;

use churnlab_fields::{Field, Treatment, Type, record};
use serde_json::{Map, Value, json};

use super::labels::Label;
use super::release::{Release, Schema};
use super::rng::CaseRng;
use crate::basics::is_basic;

const ODDS_OF_A_FEATURE: u32 = 70;
/// A record has about this many features in a case, and more of those that have parts of their own.
const FEATURES_OF_A_RECORD: u32 = 2;

/// These would reach beyond the case, keep its pods from ever running, or need more of an account than the fake has.
#[rustfmt::skip]
const NEVER: &[(&str, &[&str])] = &[
    ("DeploymentSpec", &["progressDeadlineSeconds"]),
    ("EC2NodeClassSpec", &["amiFamily", "blockDeviceMappings", "capacityReservationSelectorTerms", "cpuOptions", "networkInterfaces"]),
    ("JobSpec", &["activeDeadlineSeconds", "backoffLimitPerIndex", "maxFailedIndexes", "podFailurePolicy", "successPolicy", "suspend"]),
    ("Kubelet", &["imageGCHighThresholdPercent", "imageGCLowThresholdPercent"]),
    ("NodePoolSpec", &["replicas"]),
    ("NodeSelectorTerm", &["matchFields"]),
    ("PodSpec", &["schedulingGates"]),
    ("PriorityClass", &["globalDefault"]),
    ("Probe", &["successThreshold"]),
    ("RollingUpdateDaemonSet", &["maxSurge"]),
];

/// These act only as time passes or things change, so a case about provisioning goes without.
#[rustfmt::skip]
const OF_TIME: &[(&str, &[&str])] = &[
    ("Container", &["lifecycle", "readinessProbe", "startupProbe"]),
    ("DaemonSetSpec", &["minReadySeconds", "updateStrategy"]),
    ("DeploymentSpec", &["minReadySeconds", "strategy"]),
    ("NodeClaimTemplateSpec", &["expireAfter", "terminationGracePeriod"]),
    ("PodSpec", &["terminationGracePeriodSeconds"]),
    ("StatefulSetSpec", &["minReadySeconds", "persistentVolumeClaimRetentionPolicy", "updateStrategy"]),
];

/// These can keep a pod off a pool.
#[rustfmt::skip]
const OF_CHOICE: &[(&str, &[&str])] = &[
    ("NodeClaimTemplateSpec", &["taints"]),
    ("PodAffinity", &["requiredDuringSchedulingIgnoredDuringExecution"]),
    ("NodeAffinity", &["requiredDuringSchedulingIgnoredDuringExecution"]),
    ("PodSpec", &["nodeSelector", "volumes"]),
    ("Container", &["ports"]),
];

pub(super) struct Draw<'a> {
    pub(super) rng: CaseRng,
    pub(super) release: &'a Release,
    /// Names the case's namespace, and begins the names of its objects that have none.
    pub(super) name: String,
    pub(super) pools: Vec<String>,
    pub(super) apps: Vec<String>,
    pub(super) labels: Vec<Label>,
    /// The case is about disruption too.
    pub(super) has_timeline: bool,
    /// The object that is being drawn.
    pub(super) object: String,
    /// It must leave pods and pools free to meet.
    pub(super) is_plain: bool,
    /// How likely a rule that is now drawn is to hold on the node that the case has in mind.
    pub(super) odds_to_hold: u32,
    pub(super) features: BTreeMap<(&'static str, &'static str), bool>,
}

impl Draw<'_> {
    pub(super) fn object(&mut self, api_version: &str, kind: &'static str, name: &str) -> Value {
        name.clone_into(&mut self.object);
        let mut object = self.record(kind, &self.release.schema(kind));
        (object["apiVersion"], object["kind"]) = (api_version.into(), kind.into());
        object["metadata"] = json!({"name": name});
        object
    }

    pub(super) fn record(&mut self, name: &'static str, schema: &Schema) -> Value {
        if let Some(whole) = self.whole_record(name, schema) {
            return whole;
        }
        let mut drawn = Map::new();
        for field in record(name).iter().filter(|field| field.treatment == Treatment::Honoured) {
            let Some(schema) = schema.field(field.name) else { continue };
            let is_basic = is_basic(name, field.name);
            if is_basic || self.writes(name, field) {
                let usual_odds = self.odds_to_hold;
                // A pod can do without a preference, and without all but one of its terms.
                if field.name == "preference" || field.name == "nodeSelectorTerms" {
                    self.odds_to_hold = if field.name == "preference" { 55 } else { 75 };
                }
                let own = self.own_value(name, field.name, &schema);
                let value = own.unwrap_or_else(|| self.of_type(&field.of, &schema));
                self.odds_to_hold = usual_odds;
                let is_blank = value.is_null() || !is_basic && value == json!({});
                drawn.extend((!is_blank).then(|| (field.name.to_owned(), value)));
            }
        }
        let mut drawn = drawn.into();
        self.make_valid(name, &mut drawn);
        drawn
    }

    fn writes(&mut self, name: &'static str, field: &'static Field) -> bool {
        let is_in = |list: &[(&str, &[&str])]| {
            list.iter().any(|(record, fields)| *record == name && fields.contains(&field.name))
        };
        if is_in(NEVER) || is_in(OF_TIME) && !self.has_timeline || is_in(OF_CHOICE) && self.is_plain
        {
            return false;
        }
        let rivals = record(name).iter().filter(|it| it.treatment == Treatment::Honoured);
        let rivals = rivals.filter(|it| !is_basic(name, it.name)).count().max(1) as u32;
        let weight = if field.of.record().is_some() || is_in(OF_CHOICE) { 2 } else { 1 };
        // Most of what Karpenter must get right about a pod or a class lies below one of these.
        let weight = if ["affinity", "kubelet"].contains(&field.name) { 5 } else { weight };
        let odds = (100 * FEATURES_OF_A_RECORD * weight / (rivals + 3)).min(ODDS_OF_A_FEATURE);
        self.has(name, field.name, odds) && self.rng.chance(ODDS_OF_A_FEATURE)
    }

    /// Whether the case has this feature. The odds count when it is first asked.
    pub(super) fn has(&mut self, record: &'static str, field: &'static str, odds: u32) -> bool {
        *self.features.entry((record, field)).or_insert_with(|| self.rng.chance(odds))
    }

    /// Null for a type that does not say what a sensible value is.
    fn of_type(&mut self, of: &Type, schema: &Schema) -> Value {
        match of {
            Type::Flag => self.rng.chance(ODDS_OF_A_FEATURE).into(),
            Type::Integer => self.rng.between(1, 5).into(),
            Type::Range { least, .. } => (least + i64::from(self.rng.pick(&[0, 0, 1, 2]))).into(),
            Type::CountOrShare => self.rng.pick(&[json!(1), json!(2), json!("50%")]),
            Type::OneOf(words) => json!(self.rng.maybe(100, &allowed(words, schema))),
            Type::Record(name) => self.record(name, schema),
            Type::List(item) => {
                let mut items: Vec<_> =
                    (0..self.rng.pick(&[1, 1, 2])).map(|_| self.of_type(item, schema)).collect();
                items.retain(|item| !item.is_null());
                items.dedup();
                json!(Some(items).filter(|items| !items.is_empty()))
            }
            Type::Text
            | Type::Quantity
            | Type::Duration
            | Type::Cron
            | Type::Map(_)
            | Type::Any => Value::Null,
        }
    }
}

pub(super) fn allowed(words: &[&'static str], schema: &Schema) -> Vec<&'static str> {
    words.iter().copied().filter(|word| schema.allows(word)).collect()
}
