//! Signs of whose cloud a cluster is on.

use std::collections::BTreeSet;

use churnlab_catalog::Vendor;
use churnlab_text::listed;
use serde_json::Value;

use crate::json::{items, text};
use crate::notes::SHOWN;

const PROVIDER_IDS: [(&str, Vendor); 2] = [("aws:", Vendor::Aws), ("azure:", Vendor::Azure)];

/// What objects give away, noted before they are trimmed and renamed.
#[derive(Debug, Default)]
pub(crate) struct Signs {
    /// The API groups of the node classes that pools name.
    pub(crate) class_groups: BTreeSet<String>,
    pub(crate) hosts: BTreeSet<Vendor>,
    /// The EC2NodeClasses that are not Ready, by their real names.
    unready_classes: BTreeSet<String>,
}

impl Signs {
    /// The unknown for classes that are not Ready, since the fake AWS finds whatever they ask for.
    pub(crate) fn unready(&self, is_anonymous: bool) -> Option<String> {
        let classes = Some(&self.unready_classes).filter(|classes| !classes.is_empty())?;
        let names =
            if is_anonymous { "(names withheld)".to_owned() } else { listed(classes, SHOWN) };
        Some(format!(
            "Some EC2NodeClasses are not Ready in the cluster, and are taken to be: {names}. Their conditions say why."
        ))
    }

    pub(crate) fn note(&mut self, written: &Value) {
        let spec = &written["spec"];
        if let Some(group) = spec["template"]["spec"]["nodeClassRef"]["group"].as_str() {
            self.class_groups.insert(group.to_owned());
        }
        let is_unready =
            |condition: &Value| condition["type"] == "Ready" && condition["status"] == "False";
        if written["kind"] == "EC2NodeClass"
            && items(&written["status"]["conditions"]).iter().any(is_unready)
        {
            self.unready_classes.insert(text(&written["metadata"]["name"]).to_owned());
        }
        let id = text(&spec["providerID"]);
        let host = PROVIDER_IDS.iter().find(|(scheme, _)| id.starts_with(scheme));
        self.hosts.extend(host.map(|(_, vendor)| *vendor));
    }
}
