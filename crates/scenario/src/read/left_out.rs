//! A scenario's `untested`: what an import left out because the lab does not model it.

use std::collections::BTreeMap;

use churnlab_documents::Result;
use churnlab_documents::tree::Node;
use churnlab_fields::Untested;
use churnlab_plan::whatif::LeftOut;
use churnlab_text::listed;

pub(super) fn read(document: &Node) -> Result<LeftOut> {
    let objects = document.read("untested", Node::entries)?.into_iter().flatten();
    let marks = |node: &Node| -> Result<BTreeMap<_, _>> {
        node.entries()?.map(|entry| Ok((entry.key.clone(), entry.value.text()?))).collect()
    };
    objects.map(|entry| Ok((entry.key.clone(), marks(&entry.value)?))).collect()
}

pub(super) fn notice(left_out: &LeftOut) -> Option<String> {
    let describe = |(object, marks): (&String, &BTreeMap<String, String>)| {
        let paths = marks.keys().filter(|path| *path != Untested::WHOLE);
        let fields = listed(paths.map(|path| format!("`{path}`")), 2);
        if fields.is_empty() { object.clone() } else { format!("{fields} of {object}") }
    };
    let all = listed(left_out.iter().map(describe), 6);
    (!all.is_empty()).then(|| format!("the import left out what the lab does not model: {all}"))
}
