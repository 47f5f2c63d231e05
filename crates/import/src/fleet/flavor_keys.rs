//! Which of a Node's labels come with its flavor.

use std::collections::BTreeSet;

use churnlab_scenario::labels::{ARCH, HOSTNAME, OS, POOL, REGION};

use crate::dump::Dump;
use crate::json::{entries, text};

/// The vendor's labels, and any other that pods ask for and that neither Karpenter nor the launch decides.
pub(super) fn flavor_keys<'a>(dump: &'a Dump, asked_for: &BTreeSet<String>) -> BTreeSet<&'a str> {
    let given = dump.all("NodePool").flat_map(|pool| entries(pool.template_labels()));
    let by_pools: BTreeSet<_> =
        given.map(|(key, _)| key.as_str()).chain(required_keys(dump)).collect();
    let karpenters = dump.machines().filter(|machine| machine.label(POOL).is_some());
    let labels = karpenters.flat_map(|it| entries(&it.manifest["metadata"]["labels"]));
    let mut keys: BTreeSet<_> = labels.map(|(key, _)| key.as_str()).collect();
    keys.retain(|key| !comes_with_the_launch(key));
    keys.retain(|key| is_vendors(key) || (asked_for.contains(*key) && !by_pools.contains(key)));
    keys
}

pub(super) fn required_keys(dump: &Dump) -> impl Iterator<Item = &str> {
    dump.all("NodePool").flat_map(|pool| pool.requirements()).map(|rule| text(&rule["key"]))
}

fn comes_with_the_launch(key: &str) -> bool {
    [HOSTNAME, REGION].contains(&key)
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
