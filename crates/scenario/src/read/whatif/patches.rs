//! A document of the kind `Change`, which names only what it alters.

use churnlab_catalog::keys::ApiVersion;
use churnlab_documents::Result;
use churnlab_documents::tree::{Lists, Node, require};
use churnlab_plan::whatif::KarpenterReading;
use churnlab_plan::{Amendment, ObjectRef};

use super::controller::Restart;
use super::documents::{Document, Documents};
use super::today::Today;
use crate::read::edits::patch_body;
use crate::read::references::{object_ref, refuse_scaled_object};
use crate::read::{node_classes, versions};

const KEYS: [&str; 7] = ["apiVersion", "kind", "patch", "delete", "add", "karpenter", "cloud"];

/// What the `Change` documents of one change ask for, beyond the objects that they patch or add.
#[derive(Default)]
pub(super) struct Patches {
    pub(super) deleted: Vec<ObjectRef>,
    pub(super) restart: Option<Restart>,
    pub(super) cloud: Option<Node>,
}

impl Patches {
    /// Puts each object that is patched or added among those of `head`, whole.
    pub(super) fn resolve(
        head: &mut Documents,
        today: &Today<'_>,
        namespace: Option<&str>,
    ) -> Result<Self> {
        let (mut this, mut karpenter) = (Self::default(), None);
        for change in std::mem::take(&mut head.changes) {
            change.need("apiVersion")?.word::<ApiVersion>()?;
            change.entries()?.try_for_each(|entry| require(&entry.at, "key", &entry.key, &KEYS))?;
            if KEYS[2..].iter().all(|key| change.get(key).is_none()) {
                return Err(change.error(format!("this {} changes nothing", Amendment::KIND)));
            }
            for object in change.items_of("add") {
                let (name, document) = Document::read(object.clone(), namespace)?;
                head.objects.extend([document.standing_in(name)?]);
            }
            for entry in change.read("patch", Node::entries)?.into_iter().flatten() {
                refuse_scaled_object(&entry.key_node())?;
                for name in existing(today, &entry.key_node())? {
                    let earlier = head.objects.get(name).filter(|document| document.is_patched);
                    let object = earlier.map_or(&today.objects[name], |document| &document.object);
                    let mut whole = Node::from_json(&entry.at, object);
                    whole.merge(patch_body(&entry.value)?, Lists::MergeByName);
                    let (_, mut document) = Document::read(whole, None)?;
                    document.is_patched = true;
                    head.objects.insert(name.clone(), document);
                }
            }
            for target in change.items_of("delete") {
                this.deleted.extend(existing(today, target)?.into_iter().cloned());
            }
            for (slot, key) in [(&mut karpenter, "karpenter"), (&mut this.cloud, "cloud")] {
                if let Some(section) = change.get(key)
                    && slot.replace(section.clone()).is_some()
                {
                    return Err(section.error(format!("one change can set `{key}` only once")));
                }
            }
        }
        this.restart = karpenter.map(|section| restart(today, &section)).transpose()?;
        Ok(this)
    }
}

fn existing<'a>(today: &'a Today<'_>, written: &Node) -> Result<Vec<&'a ObjectRef>> {
    let target = node_classes::target(written).map_or_else(|| object_ref(written), Ok)?;
    let found: Vec<_> = today.objects.keys().filter(|name| target.covers(name)).collect();
    if found.is_empty() {
        let names = today.objects.keys().map(ToString::to_string);
        let error = written.error(format!("the scenario has no `{target}`"));
        return Err(error.suggest(&target.to_string(), names));
    }
    Ok(found)
}

fn restart(today: &Today<'_>, section: &Node) -> Result<Restart> {
    let running = &today.plan.karpenter;
    let mut whole = Node::from_json(
        &section.at,
        &serde_json::json!({"version": running.version, "featureGates": running.feature_gates, "settings": running.settings}),
    );
    whole.merge(section, Lists::Replace);
    let plan = versions::karpenter(&whole)?;
    let tag = plan.version.trim_start_matches('v').parse().ok();
    if let Some(version) = section.get("version").filter(|_| tag.is_none()) {
        return Err(version.expected("a release such as v1.15.2"));
    }
    let wanted = KarpenterReading { plan, tag, vm_overhead: None, unapplied: Vec::new() };
    Ok(Restart::of(&Amendment::karpenter(), today, None, &wanted))
}
