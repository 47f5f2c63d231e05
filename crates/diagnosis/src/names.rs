//! The names that findings give, and the grouping of what is alike.

use std::collections::BTreeSet;
use std::hash::Hash;

use churnlab_journal::history::Pod;
use indexmap::IndexMap;

/// The names of some workloads, flavors, pools or claims.
pub type Names = BTreeSet<String>;

pub(crate) fn names<'a>(all: impl IntoIterator<Item = &'a str>) -> Names {
    all.into_iter().map(str::to_owned).collect()
}

pub(crate) fn workloads<'a>(pods: impl IntoIterator<Item = &'a Pod>) -> Names {
    names(pods.into_iter().map(Pod::workload))
}

/// Groups in the order in which their keys first appear.
pub(crate) fn grouped<T, K: Hash + Eq>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> K,
) -> Vec<Vec<T>> {
    let mut groups: IndexMap<K, Vec<T>> = IndexMap::new();
    for item in items {
        groups.entry(key(&item)).or_default().push(item);
    }
    groups.into_values().collect()
}
