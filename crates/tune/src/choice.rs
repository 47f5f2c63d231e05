//! The requirements that give a pool another choice of flavors.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::Hash;

use churnlab_catalog::Flavor;
use churnlab_k8s::amount;
use churnlab_k8s::karpenter::{NodePool, Requirement, typed};
use churnlab_k8s::labels::{ARCH, AWS_CPU, CAPACITY_TYPE, FLAVOR};
use churnlab_plan::{Amendment, CloudPlan, ObjectRef};
use churnlab_text::listed;
use itertools::Itertools;
use serde::Serialize;
use serde_json::{Value, json};

const CATEGORY: &str = "karpenter.k8s.aws/instance-category";
const FAMILY: &str = "karpenter.k8s.aws/instance-family";
const GENERATION: &str = "karpenter.k8s.aws/instance-generation";
const FLEX: &str = "karpenter.k8s.aws/instance-capability-flex";
const LOCAL_DISK: &str = "karpenter.k8s.aws/instance-local-nvme";
const USUAL_CATEGORIES: [&str; 3] = ["c", "m", "r"];
const BURSTABLE_CATEGORY: &str = "t";
const FLEX_FAMILIES: [&str; 5] = ["c7i-flex", "c8i-flex", "m7i-flex", "m8i-flex", "r8i-flex"];
const USUAL_LARGEST: u32 = 32;
const BURSTABLE_GENERATION: u32 = 3;
/// The providers' labels that end so say what shape a node has.
const SHAPES: [&str; 6] = ["type", "family", "category", "size", "cpu", "memory"];
/// AWS advises so many types for a fleet that is to outlast a shortage. A pool that has fewer today may keep to the second number.
const ENOUGH_TYPES: usize = 10;
const FEWEST_TYPES: usize = 5;
/// A type is worth replacing if another of its shape costs at most this share of its price.
const CLEARLY_CHEAPER: f64 = 0.97;

/// What a pool may use only if the user says so, since the lab cannot tell whether it suits the workloads.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    strum::Display,
    strum::EnumString,
    strum::VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Allowance {
    Spot,
    #[strum(to_string = "arch", serialize = "architecture", serialize = "arm64")]
    Arch,
    Burstable,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Wish {
    pub(crate) is_wider: bool,
    pub(crate) allowed: BTreeSet<Allowance>,
    /// Only flavors that have about as much memory to a core as one of these.
    pub(crate) like: Vec<String>,
    /// Each of these flavors is ruled out if another of its shape is clearly cheaper.
    pub(crate) retired: Vec<String>,
    pub(crate) least_cores: Option<u32>,
    pub(crate) most_cores: Option<u32>,
    /// Without `most_cores`, a wider choice then has no node that is larger than is usual, and than any of today's.
    pub(crate) is_modest: bool,
}

#[derive(Clone)]
pub(crate) struct Choice<'a> {
    cloud: &'a CloudPlan,
    pool: &'a str,
    pub(crate) rules: Vec<Requirement>,
    /// The rules allow these.
    flavors: Vec<&'a Flavor>,
    /// A rule on the shape was dropped.
    is_open: bool,
    /// There is one for each rule that was added or dropped.
    pub(crate) reasons: Vec<String>,
}

pub(crate) fn cores(flavor: &Flavor) -> u32 {
    amount(&flavor.actual.capacity, "cpu").as_f64().ceil() as u32
}

fn memory_class(flavor: &Flavor) -> i32 {
    let memory = amount(&flavor.actual.capacity, "memory").as_f64();
    (memory / f64::from(cores(flavor).max(1))).log2().round() as i32
}

/// This is the price on demand, for a flavor that is also sold for less.
fn full_price(flavor: &Flavor) -> f64 {
    flavor.offerings.iter().map(|it| it.price).fold(0.0, f64::max)
}

/// Flavors of one shape hold about the same pods.
pub(crate) fn shape(flavor: &Flavor) -> impl Hash + Eq {
    let devices = flavor.actual.capacity.iter().filter(|(name, _)| is_device(name));
    let devices = devices.map(|(name, count)| (name, count.millis())).collect_vec();
    (
        cores(flavor),
        memory_class(flavor),
        [ARCH, CATEGORY].map(|key| label(flavor, key)),
        is_burstable(flavor),
        devices,
    )
}

fn label<'a>(flavor: &'a Flavor, key: &str) -> &'a str {
    flavor.labels.get(key).map_or("", String::as_str)
}

/// Its cores are shared with other customers, as those of OVH's `d2` are.
fn is_burstable(flavor: &Flavor) -> bool {
    label(flavor, CATEGORY) == BURSTABLE_CATEGORY
        || label(flavor, FLEX) == "true"
        || flavor.name.starts_with("d2-")
}

fn is_device(resource: &str) -> bool {
    resource.contains('/') && !resource.starts_with("vpc.amazonaws.com/")
}

fn has_accelerator(flavor: &Flavor) -> bool {
    flavor.actual.capacity.keys().any(|name| is_device(name))
}

fn says_shape(rule: &Requirement) -> bool {
    rule.key.rsplit_once("/instance-").is_some_and(|(_, word)| SHAPES.contains(&word))
}

fn rule(key: &str, operator: &str, values: impl IntoIterator<Item = impl ToString>) -> Requirement {
    let values = values.into_iter().map(|value| value.to_string()).collect();
    Requirement { key: key.to_owned(), operator: operator.to_owned(), values, min_values: None }
}

fn worded(rule: &Requirement) -> String {
    format!("`{} {} [{}]`", rule.key, rule.operator, listed(&rule.values, 6))
}

/// A change that lets each pool choose any hardware. Its plan has all the flavors that a search may want.
pub fn opening(objects: &BTreeMap<ObjectRef, Value>) -> Amendment {
    let open = |(name, pool): (&ObjectRef, &Value)| {
        let pool: NodePool = typed(pool).ok().filter(|_| name.kind == "NodePool")?;
        let is_kept = |rule: &&Requirement| {
            !says_shape(rule) && ![ARCH, CAPACITY_TYPE, GENERATION].contains(&rule.standard_key())
        };
        let kept = pool.requirements().iter().filter(is_kept).collect_vec();
        let patch = json!({"spec": {"template": {"spec": {"requirements": kept}}}});
        (kept.len() < pool.requirements().len()).then(|| (name.clone(), patch))
    };
    Amendment { patch: objects.iter().filter_map(open).collect(), ..Amendment::default() }
}

impl<'a> Choice<'a> {
    pub(crate) fn today(cloud: &'a CloudPlan, pool: &'a str, rules: &[Requirement]) -> Self {
        let flavors = cloud.flavors_meeting(pool, rules);
        Self { cloud, pool, rules: rules.to_vec(), flavors, is_open: false, reasons: Vec::new() }
    }

    /// It narrows the choice only as far as leaves enough types.
    pub(crate) fn granting(mut self, wish: &Wish) -> Self {
        let today = self.flavors.clone();
        if wish.allowed.contains(&Allowance::Spot) {
            self.allow(
                CAPACITY_TYPE,
                "spot",
                "Spot costs less, and Karpenter falls back on the other types of capacity.",
            );
        }
        // A pool of such hardware was chosen for it, and its pods need not say so.
        let is_special = today.iter().all(|it| has_accelerator(it))
            || today.iter().all(|it| it.labels.contains_key(LOCAL_DISK));
        if wish.is_wider && !is_special {
            self.widen(&today, &wish.allowed);
        }
        let wide = self.flavors.clone();
        let enough = ENOUGH_TYPES.min(wide.len()).min(today.len().max(FEWEST_TYPES));
        let mut narrow = |is_wanted: &dyn Fn(&Flavor) -> bool, on_aws: Requirement, why: String| {
            let wanted = self.flavors.iter().copied().filter(|it| is_wanted(it)).collect_vec();
            if wanted.len() >= enough.max(1) {
                self.keep_to(&wanted, on_aws, &why);
            }
        };
        let usual = today.iter().map(|it| cores(it)).fold(USUAL_LARGEST, u32::max);
        if let Some(most) = wish.most_cores.or(wish.is_modest.then_some(usual)) {
            let why =
                format!("No node has more than {most} cores, so that few pods go with any one.");
            narrow(&|it| cores(it) <= most, rule(AWS_CPU, "Lt", [most + 1]), why);
        }
        if let Some(least) = wish.least_cores {
            let why = format!(
                "Each node has at least {least} cores, so that fewer pay for DaemonSets and reserves."
            );
            narrow(&|it| cores(it) >= least, rule(AWS_CPU, "Gt", [least - 1]), why);
        }
        let like = wide.iter().filter(|it| wish.like.contains(&it.name));
        let classes: BTreeSet<_> = like.clone().map(|it| memory_class(it)).collect();
        let categories = like.map(|it| label(it, CATEGORY)).sorted().dedup();
        let why = format!("These have as much memory to a core as {}.", listed(&wish.like, 3));
        narrow(&|it| classes.contains(&memory_class(it)), rule(CATEGORY, "In", categories), why);

        let is_outdone = |old: &&Flavor| {
            let outdoes = |new: &&Flavor| {
                shape(new) == shape(old) && full_price(new) <= CLEARLY_CHEAPER * full_price(old)
            };
            wish.retired.contains(&old.name) && self.flavors.iter().any(outdoes)
        };
        let (outdone, others): (Vec<_>, Vec<_>) =
            self.flavors.iter().copied().partition(is_outdone);
        if !outdone.is_empty() && others.len() >= enough {
            let why = "A type of the same shape costs less. Today's nodes then drift, and Karpenter replaces them once.";
            self.keep_to(&others, rule(FLAVOR, "NotIn", outdone.iter().map(|it| &it.name)), why);
        }
        self
    }

    fn allow(&mut self, key: &str, value: &str, why: &str) {
        let offers = |flavor: &Flavor| {
            flavor.offerings.iter().any(|it| flavor.node_label(it, key) == Some(value))
        };
        let is_on_offer = self.cloud.flavors_of(self.pool).iter().any(offers);
        let against = |rule: &&mut Requirement| {
            is_on_offer && rule.standard_key() == key && !rule.holds(Some(value))
        };
        for rule in self.rules.iter_mut().filter(against).filter(|rule| rule.operator == "In") {
            rule.values.push(value.to_owned());
            self.reasons.push(format!("Add `{value}` to `{key}`. {why}"));
        }
        self.flavors = self.cloud.flavors_meeting(self.pool, &self.rules);
    }

    /// What the pool rules out by `NotIn` stays out.
    fn widen(&mut self, today: &[&Flavor], allowed: &BTreeSet<Allowance>) {
        let before = self.clone();
        let may_burst = allowed.contains(&Allowance::Burstable);
        let is_dropped = |rule: &Requirement| {
            ["In", "Gt", "Lt", "Gte", "Lte"].contains(&rule.operator.as_str())
                && (says_shape(rule) || may_burst && rule.key == GENERATION)
        };
        let dropped = self.rules.extract_if(.., |rule| is_dropped(rule)).collect_vec();
        for old in dropped {
            self.reasons.push(format!("Drop {}, so that Karpenter can choose types that suit the pods better or cost less.", worded(&old)));
            let exists = Requirement { operator: "Exists".to_owned(), values: Vec::new(), ..old };
            self.rules.extend(exists.min_values.is_some().then_some(exists));
        }
        self.flavors = self.cloud.flavors_meeting(self.pool, &self.rules);
        // The real cloud has types that the scenario's may lack, so what a dropped rule kept out must be ruled out anew.
        self.is_open = self.reasons.len() > before.reasons.len();
        let own = |key| today.iter().map(move |flavor| label(flavor, key)).sorted().dedup();
        if allowed.contains(&Allowance::Arch) {
            for arch in ["amd64", "arm64"] {
                self.allow(ARCH, arch, "Every image that runs in the pool must be built for it.");
            }
        } else {
            self.require(rule(ARCH, "In", own(ARCH)), "The architecture stays as it is.");
        }
        let generation = |flavor: &Flavor| label(flavor, GENERATION).parse::<u32>().ok();
        let oldest = today.iter().map(|flavor| generation(flavor)).min().flatten();
        if self.is_on_aws() {
            let more = USUAL_CATEGORIES.into_iter().chain(may_burst.then_some(BURSTABLE_CATEGORY));
            let categories = own(CATEGORY).chain(more).sorted().dedup();
            self.require(rule(CATEGORY, "In", categories), "No other kind of hardware comes in.");
            let first = oldest.into_iter().chain(may_burst.then_some(BURSTABLE_GENERATION)).min();
            self.require(
                rule(GENERATION, "Gt", [first.unwrap_or(1).saturating_sub(1)]),
                "Older types stay out.",
            );
        }
        let bursts = may_burst || today.iter().any(|it| is_burstable(it));
        let has_devices = today.iter().any(|it| has_accelerator(it));
        let is_ordinary = |it: &&Flavor| {
            (if is_burstable(it) { bursts } else { generation(it) >= oldest })
                && (has_devices || !has_accelerator(it))
        };
        let (ordinary, others): (Vec<_>, Vec<_>) =
            self.flavors.iter().copied().partition(is_ordinary);
        let flex = FLEX_FAMILIES.into_iter().filter(|_| !bursts);
        let families = others.iter().map(|it| label(it, FAMILY)).chain(flex).sorted().dedup();
        let why = if bursts {
            "Other hardware, and other old types, stay out."
        } else {
            "Types with shared cores or other hardware stay out."
        };
        self.keep_to(&ordinary, rule(FAMILY, "NotIn", families), why);

        let sold_as = |flavors: &[&'a Flavor]| {
            BTreeSet::from_iter(
                flavors.iter().flat_map(|it| &it.offerings).map(|it| it.capacity_type.as_str()),
            )
        };
        let (then, now) = (sold_as(&before.flavors), sold_as(&self.flavors));
        // Without a rule, Karpenter also asks for spot where there is none, and then cannot consolidate.
        let gains_spot = allowed.contains(&Allowance::Spot) && now.contains("spot");
        if !then.contains("spot") && !gains_spot {
            self.is_open = true;
            self.require(rule(CAPACITY_TYPE, "In", then), "The type of capacity stays as it is.");
        }
        if self.flavors.len() <= before.flavors.len() {
            *self = before;
        }
    }

    fn is_on_aws(&self) -> bool {
        self.cloud.flavors_of(self.pool).iter().all(|flavor| flavor.labels.contains_key(CATEGORY))
    }

    /// Other providers have no labels for this, so their flavors are listed.
    fn keep_to(&mut self, wanted: &[&Flavor], on_aws: Requirement, why: &str) {
        let by_name = || rule(FLAVOR, "In", wanted.iter().map(|flavor| &flavor.name));
        self.require(if self.is_on_aws() { on_aws } else { by_name() }, why);
    }

    /// Adds the rule if it may rule a flavor out, in place of any that it makes needless.
    fn require(&mut self, new: Requirement, why: &str) {
        let before = self.flavors.len();
        let key = new.standard_key();
        self.flavors.retain(|flavor| {
            flavor.offerings.iter().any(|it| new.holds(flavor.node_label(it, key)))
        });
        let has_its_like = self.rules.iter().any(|old| {
            old.standard_key() == key
                && old.operator != "Exists"
                && (new.operator != "NotIn" || new.values.iter().all(|it| !old.holds(Some(it))))
        });
        if self.flavors.len() == before
            && (!self.is_open || has_its_like || new.values.iter().all(String::is_empty))
        {
            return;
        }
        let is_needless = |old: &Requirement| {
            (&old.key, &old.operator) == (&new.key, &new.operator)
                && old.operator != "NotIn"
                && old.min_values.is_none()
                && (old.operator != "In"
                    || new.values.iter().all(|value| old.values.contains(value)))
        };
        self.rules.retain(|old| !is_needless(old));
        self.reasons.push(format!("Require {}. {why}", worded(&new)));
        self.rules.push(new);
    }
}
