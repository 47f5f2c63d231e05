//! Reads one variant of a scenario as if its file had a small change.

use std::collections::BTreeMap;
use std::path::Path;

use churnlab_documents::tree::{Content, Node, Source, parse};
use churnlab_documents::{Files, Result};
use churnlab_plan::{Amendment, ObjectRef, Plan};
use serde_json::{Value, json};

use super::library::Library;
use super::variants::{self, Variant};
use super::{Overrides, finish, normalise, open, plan};

/// One variant of a scenario, to be read again and again.
pub struct Amendable<'a> {
    pub files: &'a dyn Files,
    pub path: &'a Path,
    pub overrides: &'a Overrides,
    pub variant: &'a str,
    /// Conditions in YAML, which take the place of the scenario's symptom if there are any.
    pub symptom: Vec<String>,
}

/// The variant expects nothing.
pub struct Amended {
    pub plan: Plan,
    /// The last version of each object, as it was written.
    pub objects: BTreeMap<ObjectRef, Value>,
    /// The `cloud` section, as it was written.
    pub cloud: Value,
    pub is_import: bool,
}

impl Amendable<'_> {
    pub fn load(&self, amendment: &Amendment) -> Result<Amended> {
        let mut library = Library::new(self.files, self.path);
        let (document, identity) = open(&mut library)?;
        let variants = variants::list(&document)?;
        let names: Vec<_> = variants.iter().map(|variant| variant.name.as_str()).collect();
        let base = variants::chosen(&variants, Some(self.variant))?;
        library.add_to_hash(json!([base.name, self.symptom, amendment.sections()]));

        let mut layers: Vec<_> = base.layers.iter().copied().cloned().collect();
        let mut overlay = overlay(base, amendment);
        layers.iter_mut().for_each(|layer| drop(layer.remove("expect")));
        if !self.symptom.is_empty() {
            layers.iter_mut().for_each(|layer| drop(layer.remove("symptom")));
            overlay.set(&["symptom"], self.read_symptom(&document)?);
        }
        let layers = layers.iter().chain([&overlay]).collect();
        let variant = Variant { name: base.name.clone(), layers, ..Variant::default() };
        library.written = Some(BTreeMap::new());
        let plan = plan::read(&mut library, &variant, &names, self.overrides)?;
        let objects = normalise::all_typed(library.written.take().unwrap_or_default());
        // Another variant may be the one that uses a variable which the command line sets.
        library.used_variables.extend(self.overrides.set.iter().map(|(name, _)| name.clone()));
        let plan = finish(library, identity, vec![plan], self.overrides)?.plans.remove(0);
        let is_import = document.read("abridged", Node::flag)?.unwrap_or(false);
        Ok(Amended { is_import, plan, objects, cloud: variant.merged("cloud").to_json() })
    }

    fn read_symptom(&self, document: &Node) -> Result<Node> {
        let read = |text: &String| parse(&Source::decode("--symptom", text.as_bytes())?);
        let conditions = self.symptom.iter().map(read).collect::<Result<Vec<_>>>()?;
        Ok(Node { at: document.at.clone(), content: Content::List(conditions.concat().into()) })
    }
}

fn overlay(base: &Variant<'_>, amendment: &Amendment) -> Node {
    let at = &base.layers[0].at;
    let mut sections = amendment.sections();
    let (deleted, added) = (sections.shift_remove("delete"), sections.shift_remove("add"));
    sections.extend(deleted.map(|names| ("omit".to_owned(), names)));
    let mut overlay = Node::from_json(at, &sections.into());
    let Some(added) = added else { return overlay };
    if base.all("layout").pop().is_none_or(|layout| layout.items().is_empty()) {
        overlay.set(&["setup"], Node::from_json(at, &added));
    } else {
        // In the setup, new pods would take room on the starting nodes before their own are placed.
        let own = base.all("steps").pop().map_or(&[][..], Node::items).iter().cloned();
        let steps = [Node::from_json(at, &json!({"apply": added}))].into_iter().chain(own);
        overlay.set(&["steps"], Node { at: at.clone(), content: Content::List(steps.collect()) });
    }
    overlay
}
