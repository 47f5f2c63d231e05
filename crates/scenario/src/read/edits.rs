//! A variant's `patch` and `omit`, which change manifests as they are read.

use churnlab_documents::Result;
use churnlab_documents::tree::{Lists, Node};

use super::reader::{Edit, Reader};

use super::node_classes;
use super::references::{identity, written_ref};

use super::vars::Vars;

pub(super) fn read(patches: &[&Node], omissions: &[&Node], vars: &mut Vars) -> Result<Vec<Edit>> {
    let mut edits = Vec::new();
    let mut add = |name: Node, change| -> Result<()> {
        let target = node_classes::target(&name).map_or_else(|| written_ref(&name), Ok)?;
        edits.push(Edit { target, change, at: name.at, has_matched: false });
        Ok(())
    };
    for section in patches {
        for entry in section.entries()? {
            add(vars.resolve(&entry.key_node())?, Some(patch_body(&entry.value)?.clone()))?;
        }
    }
    for name in omissions.iter().copied().flat_map(Node::items) {
        add(vars.resolve(name)?, None)?;
    }
    Ok(edits)
}

pub(super) fn patch_body(patch: &Node) -> Result<&Node> {
    if patch.entries()?.len() == 0 {
        return Err(patch.error("this patch changes nothing"));
    }
    match patch.entries()?.find(|entry| entry.key == "apiVersion" || entry.key == "kind") {
        Some(entry) => Err(entry.at.error("a patch cannot change what an object is")),
        None => Ok(patch),
    }
}

impl Reader<'_, '_> {
    /// Patches the object, and tells whether it is kept.
    pub(super) fn edit(&mut self, object: &mut Node, kind: &str) -> Result<bool> {
        let (namespace, name) = identity(object)?;
        let mut is_kept = true;
        for edit in
            self.edits.iter_mut().filter(|edit| edit.target.matches(kind, &namespace, &name))
        {
            edit.has_matched = true;
            match &edit.change {
                Some(change) => {
                    self.library.spend(change.weight(), &change.at)?;
                    object.merge(&self.vars.resolve(change)?, Lists::MergeByName);
                }
                None => is_kept = false,
            }
        }
        Ok(is_kept)
    }

    pub(super) fn check_edits(&self) -> Result<()> {
        match self.edits.iter().find(|edit| !edit.has_matched) {
            Some(edit) => Err(self.no_match(&edit.target, &edit.at)),
            None => Ok(()),
        }
    }
}
