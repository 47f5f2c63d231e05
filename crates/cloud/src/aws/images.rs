//! Machine images, and the SSM parameters that name them. Each exists as soon as a selector asks for it.

use std::collections::{BTreeMap, BTreeSet};

use churnlab_scenario::labels::ARCH;
use k8s_openapi::jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::wire::{filter, id_of, items, page, text, texts, wanted_tags};

const BOTH: &[&str] = &["x86_64", "arm64"];

#[derive(Default)]
pub(super) struct Images {
    by_id: BTreeMap<String, Image>,
    /// The selectors that follow new images.
    unpinned: BTreeSet<String>,
    /// How often new images were published.
    edition: u32,
    /// The unpinned images of the editions before this one are deprecated.
    first_supported: u32,
}

struct Image {
    name: String,
    architectures: &'static [&'static str],
    /// Later ones are newer.
    serial: usize,
    /// None if it was named by a pinned selector.
    edition: Option<u32>,
}

impl Images {
    /// A dumped class's `status` shows the architecture of each image.
    pub(super) fn new(classes: &[&Value]) -> Self {
        let mut images = Self::default();
        for found in classes.iter().flat_map(|class| items(&class["status"]["amis"])) {
            let arch = items(&found["requirements"]).iter().find(|it| it["key"] == ARCH);
            let hint = arch.map(|it| texts(&it["values"]).join(" ")).unwrap_or_default();
            images.add(text(&found["id"]), &hint, None);
        }
        images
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
        json!({"Parameter": {"Name": name, "Type": "String", "Value": self.behind(name, is_pinned)}})
    }

    pub(super) fn describe(&mut self, request: &Value) -> Value {
        let ids = match (filter(request, "image-id"), filter(request, "name")) {
            (Some(ids), _) => ids.into_iter().map(|id| self.add(id, id, None)).collect(),
            (None, names) => {
                let (name, tags) = (names.unwrap_or_default().join(","), wanted_tags(request));
                let is_pinned = !name.is_empty() && !name.contains(['*', '?']);
                let words = tags.iter().map(|(key, value)| format!(" {key}={value}"));
                vec![self.behind((name + &String::from_iter(words)).trim(), is_pinned)]
            }
        };
        // The provider takes an image that is listed twice to suit both architectures.
        let forms = ids
            .iter()
            .flat_map(|id| self.by_id[id].architectures.iter().map(move |arch| (id, arch)));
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

    /// The id of the image that the selector finds now.
    fn behind(&mut self, selector: &str, is_pinned: bool) -> String {
        let edition = (!is_pinned).then_some(self.edition);
        self.unpinned.extend(edition.map(|_| selector.to_owned()));
        self.add(&id_of("ami", &format!("{selector} {edition:?}")), selector, edition)
    }

    fn add(&mut self, id: &str, name: &str, edition: Option<u32>) -> String {
        let serial = self.by_id.len();
        let image =
            || Image { name: name.to_owned(), architectures: architectures(name), serial, edition };
        self.by_id.entry(id.to_owned()).or_insert_with(image);
        id.to_owned()
    }
}

/// An image whose name does not say is taken to run on both.
fn architectures(name: &str) -> &'static [&'static str] {
    let says = |words: &[&str]| words.iter().any(|word| name.contains(word));
    if says(&["arm64", "aarch64"]) {
        &["arm64"]
    } else if says(&["x86_64", "amd64", "/aws/service/"]) {
        &["x86_64"]
    } else {
        BOTH
    }
}
