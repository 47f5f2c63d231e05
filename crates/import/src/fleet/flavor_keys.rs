//! Which of a Node's labels come with its flavor.

use std::collections::BTreeSet;

use churnlab_k8s::labels::{ARCH, AWS_NODE_CLASS, HOSTNAME, OS, POOL, REGION};

use crate::dump::Dump;
use crate::json::entries;

/// The vendor's labels, and any other that pods ask for and that neither Karpenter nor the launch decides.
pub(super) fn flavor_keys<'a>(dump: &'a Dump, asked_for: &BTreeSet<String>) -> BTreeSet<&'a str> {
    let given = dump.pools.values().flat_map(|pool| pool.spec.template.metadata.labels.keys());
    let by_pools: BTreeSet<_> = given.map(String::as_str).chain(required_keys(dump)).collect();
    let karpenters = dump.machines().filter(|machine| machine.label(POOL).is_some());
    let labels = karpenters.flat_map(|it| entries(&it.manifest["metadata"]["labels"]));
    let mut keys: BTreeSet<_> = labels.map(|(key, _)| key.as_str()).collect();
    keys.retain(|key| !comes_with_the_launch(key));
    keys.retain(|key| is_vendors(key) || (asked_for.contains(*key) && !by_pools.contains(key)));
    keys
}

pub(super) fn required_keys(dump: &Dump) -> impl Iterator<Item = &str> {
    dump.pools.values().flat_map(|pool| pool.requirements()).map(|rule| rule.key.as_str())
}

fn comes_with_the_launch(key: &str) -> bool {
    [HOSTNAME, REGION, AWS_NODE_CLASS].contains(&key)
        || key.starts_with("karpenter.sh/")
        || key.contains("/capacity-reservation-")
        || ["/zone", "/zone-id", "/instance-type"].iter().any(|end| key.ends_with(end))
}

fn is_vendors(key: &str) -> bool {
    let (domain, name) = key.split_once('/').unwrap_or_default();
    (domain.starts_with("karpenter.") && !name.ends_with("nodeclass"))
        || name.starts_with("instance-")
        || [ARCH, OS].contains(&key)
}
