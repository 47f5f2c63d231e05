//! Which of a Node's labels come with its flavor.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::dump::Dump;
use crate::json::{HOSTNAME, entries, items, text};

/// Every label key that these pod specs select or spread over nodes by.
pub(crate) fn selected_keys<'a>(specs: impl Iterator<Item = &'a Value>) -> BTreeSet<String> {
    fn collect(value: &Value, keys: &mut BTreeSet<String>) {
        for (field, inner) in entries(value) {
            match field.as_str() {
                "nodeSelector" => keys.extend(entries(inner).map(|(key, _)| key.clone())),
                "key" | "topologyKey" => drop(keys.insert(text(inner).to_owned())),
                "tolerations" | "labelSelector" | "namespaceSelector" => {}
                _ => collect(inner, keys),
            }
        }
        items(value).iter().for_each(|item| collect(item, keys));
    }
    let mut keys = BTreeSet::new();
    specs.for_each(|spec| collect(spec, &mut keys));
    keys
}

fn is_vendors(key: &str) -> bool {
    let (domain, name) = key.split_once('/').unwrap_or_default();
    domain != "karpenter.sh"
        && ((domain.starts_with("karpenter.") && !name.ends_with("nodeclass"))
            || name.starts_with("instance-")
            || (domain == "kubernetes.io" && ["arch", "os"].contains(&name)))
}

/// The vendor's labels, and any other that is selected by and that neither Karpenter nor the launch decides.
pub(super) fn flavor_keys<'a>(dump: &'a Dump, selected: &BTreeSet<String>) -> BTreeSet<&'a str> {
    let templates = || dump.all("NodePool").map(|pool| &pool["spec"]["template"]);
    let required =
        templates().flat_map(|it| items(&it["spec"]["requirements"])).map(|it| text(&it["key"]));
    let given =
        templates().flat_map(|it| entries(&it["metadata"]["labels"])).map(|(key, _)| key.as_str());
    let by_pools: BTreeSet<_> = required.chain(given).collect();
    let by_launch = |key: &str| {
        key == HOSTNAME
            || key.starts_with("karpenter.sh/")
            || ["/zone", "/zone-id", "/instance-type"].iter().any(|end| key.ends_with(end))
    };
    let machines = dump.all("Node").chain(dump.all("NodeClaim"));
    let mut keys: BTreeSet<_> = machines
        .flat_map(|it| entries(&it["metadata"]["labels"]))
        .map(|(key, _)| key.as_str())
        .collect();
    keys.retain(|key| {
        !by_launch(key) && (is_vendors(key) || (selected.contains(*key) && !by_pools.contains(key)))
    });
    keys
}
