//! Multiplies `variants` by `matrix`, and merges each one's overrides over the scenario.

use std::collections::BTreeSet;

use churnlab_documents::tree::{Lists, Node};
use churnlab_documents::{Error, Result, has_extension, limits};
use churnlab_plan::Coordinate;
use serde_json::{Value, json};

use super::fingerprint::Fingerprint;
use super::references::glob;
use super::sections::{CELL, VARIANT};
use super::twins::Traits;

#[derive(Clone, Default)]
pub(super) struct Variant<'a> {
    pub(super) name: String,
    /// The scenario, and then each set of overrides in turn.
    pub(super) layers: Vec<&'a Node>,
    pub(super) coordinates: Vec<Coordinate>,
    pub(super) twins: Vec<String>,
}

impl<'a> Variant<'a> {
    /// A section that accumulates, such as `setup`: what each layer gives, since the last that removed it.
    pub(super) fn all(&self, key: &str) -> Vec<&'a Node> {
        let first = self.layers.iter().rposition(|layer| layer.has_null(key)).unwrap_or(0);
        self.layers[first..].iter().filter_map(|layer| layer.get(key)).collect()
    }

    /// Equal for variants whose overrides differ in nothing but variables and what is said or expected of them.
    pub(super) fn change(&self) -> String {
        let mut fingerprint = Fingerprint::default();
        for section in self.overrides() {
            fingerprint.add(section);
        }
        fingerprint.hex()
    }

    /// Each section that changes what runs, under its key.
    fn overrides(&self) -> Vec<Value> {
        let mut overrides = Vec::new();
        for layer in &self.layers[1..] {
            for key in VARIANT.names() {
                let is_change = !matches!(
                    key,
                    "name" | "description" | "vars" | "symptom" | "expect" | "unknowns"
                );
                let section = layer.get(key).map(Node::to_json);
                if is_change && (section.is_some() || layer.has_null(key)) {
                    overrides.push(json!({key: section}));
                }
            }
        }
        overrides
    }

    /// A section that merges, such as `cloud`. Empty if no layer has it.
    pub(super) fn merged(&self, key: &str) -> Node {
        let mut merged = Node::map_at(&self.layers[0].at);
        for (index, section) in self.all(key).into_iter().enumerate() {
            if index == 0 {
                merged = section.clone();
            } else {
                merged.merge(section, Lists::Replace);
            }
        }
        merged
    }
}

/// The names that variants have taken, each of which becomes a folder.
#[derive(Default)]
pub(super) struct Names(BTreeSet<String>);

impl Names {
    pub(super) fn add(&mut self, name: &str) -> Result<(), String> {
        // Some file systems take names that differ in case for one folder.
        let folder = name.to_lowercase();
        if has_extension(folder.as_ref(), &["csv", "html", "json", "md", "xml", "yaml"]) {
            return Err(format!("`{folder}` would clash with a file in the results folder"));
        }
        self.0
            .insert(folder)
            .then_some(())
            .ok_or_else(|| format!("two variants are named `{name}`"))
    }
}

pub(super) fn list(document: &Node) -> Result<Vec<Variant<'_>>> {
    let own = document.get("variants").filter(|list| !list.items().is_empty());
    let mut variants = vec![Variant { layers: vec![document], ..Variant::default() }];
    if let Some(list) = own {
        variants = multiply(&variants, "variant", list)?;
    }
    match document.get("matrix") {
        Some(matrix) => {
            for axis in matrix.entries()? {
                variants = multiply(&variants, axis.key_node().str()?, &axis.value)?;
            }
        }
        None => variants.iter_mut().for_each(|variant| variant.coordinates.clear()),
    }
    let mut names = Names::default();
    for variant in &mut variants {
        let Some(written) = variant.layers[1..].last() else {
            variant.name = "default".to_owned();
            continue;
        };
        let at = &written.need("name")?.at;
        names
            .add(&Node::text_at(at, &variant.name).name()?)
            .map_err(|problem| at.error(problem))?;
    }
    for cell in document.read("cells", Node::entries)?.into_iter().flatten() {
        cell.value.check(&CELL)?;
        let names: Vec<_> = variants.iter().map(|variant| variant.name.as_str()).collect();
        for index in glob(&cell.key_node(), "variant", &names)? {
            variants[index].layers.push(&cell.value);
        }
    }
    let twins = twins(&variants);
    Ok(variants
        .into_iter()
        .zip(twins)
        .map(|(variant, twins)| Variant { twins, ..variant })
        .collect())
}

/// The names of each variant's twins.
fn twins(variants: &[Variant]) -> Vec<Vec<String>> {
    let traits = variants.iter().map(|own| Traits::new(&own.coordinates, &own.overrides()));
    let traits: Vec<_> = traits.collect();
    let of_variant = |(position, own): (usize, &Traits)| {
        own.twins(&traits[..position]).into_iter().map(|twin| variants[twin].name.clone()).collect()
    };
    traits.iter().enumerate().map(of_variant).collect()
}

fn multiply<'a>(variants: &[Variant<'a>], title: &str, axis: &'a Node) -> Result<Vec<Variant<'a>>> {
    let count = variants.len() * axis.items().len();
    if count == 0 {
        return Err(axis.expected("at least one entry"));
    }
    if count > limits::VARIANTS {
        return Err(
            axis.error(format!("{count} variants are over the limit of {}", limits::VARIANTS))
        );
    }
    let mut product = Vec::new();
    for variant in variants {
        for overrides in axis.items() {
            overrides.check(&VARIANT)?;
            let mut next = variant.clone();
            if !next.name.is_empty() {
                next.name.push('-');
            }
            let name = overrides.need("name")?.name()?;
            let description =
                overrides.read("description", Node::text)?.map(|it| it.trim().to_owned());
            next.name += &name;
            next.coordinates.push(Coordinate { axis: title.to_owned(), name, description });
            next.layers.push(overrides);
            product.push(next);
        }
    }
    Ok(product)
}

/// Finds the variant of this name, or else takes the first.
pub(super) fn chosen<'a, 'v>(
    variants: &'a [Variant<'v>],
    name: Option<&str>,
) -> Result<&'a Variant<'v>> {
    let Some(name) = name else { return Ok(&variants[0]) };
    variants.iter().find(|variant| variant.name == name).ok_or_else(|| {
        let names = variants.iter().map(|variant| &variant.name);
        Error::new(format!("there is no variant `{name}`"), None).suggest(name, names)
    })
}
