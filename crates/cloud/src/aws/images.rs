//! Machine images, and the SSM parameters that name them. One that no dumped class shows exists as soon as a selector asks for it.

use std::collections::{BTreeMap, BTreeSet};

use churnlab_catalog::account::{Found, Inventory, Resource, architecture_in};
use k8s_openapi::jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::wire::{filter, id_of, page, texts, wanted_tags};

#[derive(Clone, Default)]
pub(super) struct Images {
    dumped: Inventory,
    by_id: BTreeMap<String, Image>,
    /// The selectors that follow new images.
    unpinned: BTreeSet<String>,
    pub(super) has_made_up_a_pin: bool,
    /// How often new images were published.
    edition: u32,
    /// The unpinned images of the editions before this one are deprecated.
    first_supported: u32,
}

#[derive(Clone)]
struct Image {
    name: String,
    architecture: Option<&'static str>,
    /// Later ones are newer.
    serial: usize,
    /// None if it was named by a pinned selector.
    edition: Option<u32>,
}

impl Images {
    pub(super) fn new(dumped: Inventory) -> Self {
        let mut images = Self::default();
        for found in dumped.listed(Resource::Image) {
            let name = if found.name.is_empty() { &found.id } else { &found.name };
            images.add(&found.id, name, found.architecture(), None);
        }
        Self { dumped, ..images }
    }

    pub(super) fn restore(&mut self, saved: Self) {
        let own = std::mem::replace(&mut self.by_id, saved.by_id);
        for (id, image) in own {
            self.add(&id, &image.name, image.architecture, image.edition);
        }
        self.unpinned = saved.unpinned;
    }

    /// Returns how many selectors get a new image.
    pub(super) fn publish(&mut self, deprecates_old: bool) -> usize {
        self.edition += 1;
        if deprecates_old {
            self.first_supported = self.edition;
        }
        self.unpinned.len()
    }

    pub(super) fn parameter(&mut self, name: &str) -> Value {
        let is_pinned = name.starts_with("/aws/service/")
            && !name.contains("recommended")
            && !name.contains("latest");
        let dumped = ids(self.dumped.behind_parameter(name));
        let id = self.behind(name, is_pinned, dumped).remove(0);
        json!({"Parameter": {"Name": name, "Type": "String", "Value": id}})
    }

    pub(super) fn describe(&mut self, request: &Value) -> Value {
        let found: Vec<_> = match (filter(request, "image-id"), filter(request, "name")) {
            (Some(wanted), _) => {
                wanted.into_iter().map(|id| self.add(id, id, architecture_in(id), None)).collect()
            }
            (None, names) => {
                let (name, tags) = (names.unwrap_or_default().join(","), wanted_tags(request));
                let is_pinned = !name.is_empty() && !name.contains(['*', '?']);
                let words = tags.iter().map(|(key, value)| format!(" {key}={value}"));
                let selector = format!("{name}{}", words.collect::<String>());
                let dumped = ids(self.dumped.found_by(Resource::Image, &term(request, &name)));
                self.behind(selector.trim(), is_pinned, dumped)
            }
        };
        // The provider takes an image that is listed twice to suit both architectures.
        let forms = found
            .iter()
            .flat_map(|id| self.by_id[id].architectures().iter().map(move |arch| (id, arch)));
        page(request, "imagesSet", 1000, forms, |(id, arch)| {
            let Image { name, serial, edition, .. } = &self.by_id[id];
            let date = |days: usize| {
                (Timestamp::UNIX_EPOCH + SignedDuration::from_hours(24 * days as i64)).to_string()
            };
            json!({
                "imageId": id,
                "name": name,
                "architecture": arch,
                "imageState": "available",
                "creationDate": date(*serial),
                "deprecationTime": edition.filter(|it| *it < self.first_supported).map(|_| date(serial + 1)),
            })
        })
    }

    /// The ids of the images that the selector finds now. `dumped` has those that it found in the cluster.
    fn behind(&mut self, selector: &str, is_pinned: bool, dumped: Vec<String>) -> Vec<String> {
        let edition = (!is_pinned).then_some(self.edition);
        self.unpinned.extend(edition.map(|_| selector.to_owned()));
        let made_up = |from: &str| id_of("ami", &format!("{selector}{from} {edition:?}"));
        if dumped.is_empty() {
            self.has_made_up_a_pin |= is_pinned;
            return vec![self.add(&made_up(""), selector, architecture_in(selector), edition)];
        }
        let current = |id: String| {
            let Some(image) = self.by_id.get_mut(&id).filter(|_| !is_pinned) else { return id };
            image.edition = Some(0);
            let architecture = image.architecture;
            if edition == Some(0) {
                id
            } else {
                self.add(&made_up(&id), selector, architecture, edition)
            }
        };
        dumped.into_iter().map(current).collect()
    }

    fn add(
        &mut self,
        id: &str,
        name: &str,
        architecture: Option<&'static str>,
        edition: Option<u32>,
    ) -> String {
        let serial = self.by_id.len();
        let image = || Image { name: name.to_owned(), architecture, serial, edition };
        self.by_id.entry(id.to_owned()).or_insert_with(image);
        id.to_owned()
    }
}

impl Image {
    /// In EC2's words. An image that does not say is taken to run on both.
    fn architectures(&self) -> &'static [&'static str] {
        match self.architecture {
            Some("arm64") => &["arm64"],
            Some(_) => &["x86_64"],
            None => &["x86_64", "arm64"],
        }
    }
}

fn ids<'a>(found: impl IntoIterator<Item = &'a Found>) -> Vec<String> {
    found.into_iter().map(|image| image.id.clone()).collect()
}

/// The term of a class that the provider makes this request of. Without an owner, it asks for two.
fn term(request: &Value, name: &str) -> Value {
    let (mut term, tags) = (json!({}), wanted_tags(request));
    if !name.is_empty() {
        term["name"] = name.into();
    }
    if !tags.is_empty() {
        term["tags"] = json!(tags);
    }
    if let [owner] = texts(&request["Owner"])[..] {
        term["owner"] = owner.into();
    }
    term
}
