//! What EC2NodeClasses show of their AWS account: the images, subnets and security groups that their selectors find.
//!
//! A dumped class has a `status` that lists them. A class without one shows only that each of its terms finds something.

mod image;

use std::collections::{BTreeMap, BTreeSet};

use churnlab_k8s::karpenter::{Requirement, typed};
use churnlab_k8s::labels::ARCH;
use serde::Deserialize;
use serde_json::{Value, json};

pub use image::Hardware;
pub use image::architecture_in;
use image::{alias_of, plain_alias};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Resource {
    Image,
    Subnet,
    SecurityGroup,
}

/// An image, a subnet or a security group. What is not known of it is empty.
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub struct Found {
    pub id: String,
    pub name: String,
    pub zone: String,
    requirements: Vec<Requirement>,
}

#[derive(Debug, Clone, Default)]
pub struct Inventory {
    searches: BTreeMap<Resource, Vec<Search>>,
}

/// The terms of one selector, and what they found between them.
#[derive(Debug, Clone)]
struct Search {
    terms: Vec<Value>,
    /// Empty if the class has no `status`.
    found: Vec<Found>,
}

impl Resource {
    pub const ALL: [Self; 3] = [Self::Image, Self::Subnet, Self::SecurityGroup];

    /// The key of its terms in a class's `spec`.
    pub fn selector(self) -> &'static str {
        match self {
            Self::Image => "amiSelectorTerms",
            Self::Subnet => "subnetSelectorTerms",
            Self::SecurityGroup => "securityGroupSelectorTerms",
        }
    }

    /// The key of what was found in a class's `status`.
    pub fn listing(self) -> &'static str {
        match self {
            Self::Image => "amis",
            Self::Subnet => "subnets",
            Self::SecurityGroup => "securityGroups",
        }
    }

    fn terms(self, spec: &Value) -> Vec<Value> {
        let mut terms: Vec<_> = items(&spec[self.selector()]).iter().map(as_text).collect();
        for term in &mut terms {
            if let Some(alias) = term["alias"].as_str() {
                *term = json!({"alias": plain_alias(alias)});
            }
        }
        terms
    }
}

impl Found {
    /// Of an image, if its requirements or its name say.
    pub fn architecture(&self) -> Option<&'static str> {
        let rule = self.requirements.iter().find(|rule| rule.key == ARCH);
        let required = rule.and_then(|rule| architecture_in(rule.values.first()?));
        required.or_else(|| architecture_in(&self.name)).or_else(|| architecture_in(&self.id))
    }

    /// What a term stands for, where no `status` says more.
    fn behind(term: &Value) -> Self {
        let id = term["id"].as_str().map_or_else(|| term.to_string(), str::to_owned);
        Self { id, ..Self::default() }
    }
}

impl Inventory {
    pub fn of<'a>(classes: impl IntoIterator<Item = &'a Value>) -> Self {
        let mut inventory = Self::default();
        classes.into_iter().for_each(|class| inventory.add(&class["spec"], &class["status"]));
        inventory
    }

    pub fn add(&mut self, spec: &Value, status: &Value) {
        for resource in Resource::ALL {
            let listed = items(&status[resource.listing()]).iter();
            let found: Vec<Found> = listed.filter_map(|entry| typed(entry).ok()).collect();
            let (terms, searches) =
                (resource.terms(spec), self.searches.entry(resource).or_default());
            if found.is_empty() {
                let alone = |term| Search { terms: vec![term], found: Vec::new() };
                searches.extend(terms.into_iter().map(alone));
            } else {
                searches.push(Search { terms, found });
            }
        }
    }

    fn searches(&self, resource: Resource) -> impl Iterator<Item = &Search> {
        self.searches.get(&resource).into_iter().flatten()
    }

    /// All that some `status` lists.
    pub fn listed(&self, resource: Resource) -> impl Iterator<Item = &Found> {
        self.searches(resource).flat_map(|search| &search.found)
    }

    /// Those that the term names outright: by an id, a whole name, or the release of an alias.
    fn named(&self, resource: Resource, term: &Value) -> Vec<&Found> {
        let has_only = |keys: &[&str]| {
            term.as_object().is_some_and(|term| term.keys().all(|key| keys.contains(&key.as_str())))
        };
        let is_named = |found: &&Found| {
            let release = alias_of(&found.name);
            let is_amazons = term["owner"] == "amazon" && release.is_some();
            term["id"] == found.id
                || release.is_some_and(|release| term["alias"] == release)
                || term["name"] == found.name
                    && (has_only(&["name"]) || is_amazons && has_only(&["name", "owner"]))
        };
        self.listed(resource).filter(is_named).collect()
    }

    /// What one term finds among those that are listed. Where it was one of several, that is all that it may have found.
    pub fn found_by(&self, resource: Resource, term: &Value) -> Vec<&Found> {
        let named = self.named(resource, term);
        let with_it: Vec<_> = self
            .searches(resource)
            .filter(|search| search.terms.contains(term) && !search.found.is_empty())
            .collect();
        let Some(first) = with_it.first().filter(|_| named.is_empty() || term["alias"].is_string())
        else {
            return named;
        };
        let is_in_each = |found: &&Found| {
            with_it.iter().all(|search| search.found.iter().any(|other| other.id == found.id))
        };
        let common: Vec<_> = first.found.iter().filter(is_in_each).collect();
        if common.is_empty() { first.found.iter().collect() } else { common }
    }

    /// The listed image that an SSM parameter names.
    pub fn behind_parameter(&self, name: &str) -> Option<&Found> {
        let term = json!({"ssmParameter": name});
        let own = self.searches(Resource::Image).find_map(|search| {
            // A `status` does not say which parameter named which image, unless their names do.
            let hinted = |image: &&Found| {
                architecture_in(name).is_some_and(|stated| image.architecture() == Some(stated))
            };
            let position = search.terms.iter().position(|other| *other == term)?;
            let by_turn = || search.found.iter().cycle().nth(position);
            search.found.iter().find(hinted).or_else(by_turn)
        });
        own.or_else(|| {
            let images = self.found_by(Resource::Image, &json!({"alias": alias_of(name)?}));
            images.into_iter().find(|image| Hardware::named(name).takes(image))
        })
    }

    /// The terms of a class's selector of which no class shows what they find.
    pub fn unresolved(&self, resource: Resource, spec: &Value) -> Vec<Value> {
        let terms = resource.terms(spec);
        let is_repeated = |term: &Value| {
            self.searches(resource).any(|search| {
                search.terms.contains(term)
                    && search.terms.iter().all(|other| terms.contains(other))
            })
        };
        // Of several images for one architecture the provider takes the newest, and a `status` has no dates.
        let images = self.found(Resource::Image, spec);
        let has_rivals = resource == Resource::Image
            && !terms.iter().any(|term| term["alias"].is_string())
            && images.iter().any(|one| {
                images.iter().any(|other| {
                    other.id != one.id
                        && one.architecture().is_some()
                        && other.architecture() == one.architecture()
                })
            });
        let is_open = |term: &&Value| {
            !is_repeated(term) && (has_rivals || self.parameter_or_named(resource, term).is_empty())
        };
        terms.iter().filter(is_open).cloned().collect()
    }

    fn parameter_or_named(&self, resource: Resource, term: &Value) -> Vec<&Found> {
        match term["ssmParameter"].as_str().filter(|name| alias_of(name).is_some()) {
            Some(name) => self.behind_parameter(name).into_iter().collect(),
            None => self.named(resource, term),
        }
    }

    /// What a class's selector finds. A term that finds nothing that is listed stands for a resource of its own.
    pub fn found(&self, resource: Resource, spec: &Value) -> Vec<Found> {
        let of_term = |term: &Value| {
            let found = match term["ssmParameter"].as_str() {
                Some(name) => self.behind_parameter(name).into_iter().collect(),
                None => self.found_by(resource, term),
            };
            if found.is_empty() {
                vec![Found::behind(term)]
            } else {
                found.into_iter().cloned().collect()
            }
        };
        resource.terms(spec).iter().flat_map(of_term).collect()
    }

    /// The id of the image that a class gives such machines. None if it has none for them.
    pub fn image_for(&self, spec: &Value, hardware: Hardware) -> Option<String> {
        let mut images = self.found(Resource::Image, spec).into_iter();
        match alias(spec) {
            Some(term) => Some(
                images
                    .find(|image| hardware.takes(image))
                    .unwrap_or_else(|| Found::behind(&term))
                    .id,
            ),
            None => {
                let runs = |image: &Found| {
                    image.architecture().is_none_or(|own| own == hardware.architecture)
                };
                images.find(runs).map(|image| image.id)
            }
        }
    }

    /// The architectures of a class's images. None if it may have one for any.
    pub fn architectures(&self, spec: &Value) -> Option<BTreeSet<&'static str>> {
        let images = self.found(Resource::Image, spec);
        let is_open = images.is_empty() || alias(spec).is_some();
        images.iter().map(Found::architecture).collect::<Option<_>>().filter(|_| !is_open)
    }

    /// Whether a class names images of its own, and does not show which machines they run on.
    pub fn hides_architectures(&self, spec: &Value) -> bool {
        !Resource::Image.terms(spec).is_empty()
            && alias(spec).is_none()
            && self.architectures(spec).is_none()
    }

    /// The zones of a class's subnets, where `zones` are the cloud's. None if it may have one in any.
    pub fn zones(&self, spec: &Value, zones: &[&str]) -> Option<BTreeSet<String>> {
        let mut all = BTreeSet::new();
        for term in Resource::Subnet.terms(spec) {
            let listed = self.found_by(Resource::Subnet, &term);
            let own = match listed.is_empty() {
                true => stated_zones(&term, zones),
                false => listed.iter().map(|subnet| subnet.zone.as_str()).collect(),
            };
            if own.is_empty() || own.contains(&"") {
                return None;
            }
            all.extend(own.into_iter().map(str::to_owned));
        }
        Some(all).filter(|all| !all.is_empty())
    }
}

/// A subnet that no `status` lists is in the zones that its term holds, in an id or in the value of a tag.
pub fn stated_zones<'z>(term: &Value, zones: &[&'z str]) -> Vec<&'z str> {
    let tags = term["tags"].as_object().into_iter().flat_map(|tags| tags.values());
    let texts = Vec::from_iter(tags.chain([&term["id"]]).filter_map(Value::as_str));
    zones.iter().copied().filter(|zone| texts.iter().any(|text| text.contains(zone))).collect()
}

/// The term of a class that names an alias.
fn alias(spec: &Value) -> Option<Value> {
    Resource::Image.terms(spec).into_iter().find(|term| term["alias"].is_string())
}

pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// With every scalar as text and every map in order, and without what is empty, so that two spellings of one thing are equal.
pub fn as_text(value: &Value) -> Value {
    let is_blank = |value: &Value| [json!(null), json!([]), json!({})].contains(value);
    match value {
        Value::Array(list) => list.iter().map(as_text).collect(),
        Value::Object(map) => {
            let sorted: BTreeMap<_, _> =
                map.iter().map(|(key, field)| (key.clone(), as_text(field))).collect();
            sorted.into_iter().filter(|(_, field)| !is_blank(field)).collect()
        }
        Value::Bool(_) | Value::Number(_) => value.to_string().into(),
        Value::Null | Value::String(_) => value.clone(),
    }
}
