//! Whose Karpenter provider a cluster runs.

use std::collections::BTreeSet;

use churnlab_catalog::{Catalog, Vendor};
use churnlab_k8s::labels::POOL;

use crate::Error;
use crate::dump::Dump;
use crate::signs::Signs;

const AUTO_MODE: &str = "eks.amazonaws.com";
const KWOK: &str = "karpenter.kwok.sh";
const GROUPS: [(&str, Vendor); 4] = [
    ("karpenter.k8s.aws", Vendor::Aws),
    (AUTO_MODE, Vendor::Aws),
    ("karpenter.azure.com", Vendor::Azure),
    ("karpenter.ovhcloud.sh", Vendor::Ovh),
];

#[derive(Debug, Clone, Copy)]
pub(crate) struct Provider {
    pub(crate) vendor: Option<Vendor>,
    /// Its machines are made up, whichever cloud's names they have.
    pub(crate) is_kwok: bool,
    pub(crate) is_auto_mode: bool,
    /// Its own code is to run, and not the lab's model of it.
    pub(crate) runs_itself: bool,
}

impl Provider {
    /// Node classes decide. Without any, machines do: by their ids, or else by their flavors' names.
    pub(crate) fn recognise(dump: &Dump) -> Result<Self, Error> {
        let Signs { class_groups, hosts, .. } = &dump.signs;
        let named = GROUPS.iter().find(|(group, _)| class_groups.contains(*group));
        let is_kwok = named.is_none() && class_groups.contains(KWOK);
        let vendor = match (named, hosts.first()) {
            (Some((_, vendor)), _) => Some(*vendor),
            _ if is_kwok => seller_of_flavors(dump)?,
            _ if !class_groups.is_empty() => None,
            (None, Some(host)) => Some(*host),
            (None, None) => seller_of_flavors(dump)?,
        };
        let is_auto_mode = class_groups.contains(AUTO_MODE);
        Ok(Self { vendor, is_kwok, is_auto_mode, runs_itself: false })
    }

    /// The AWS provider takes a flavor's memory from the smallest Node that it has seen.
    pub(crate) fn discovers_memory(self) -> bool {
        self.vendor == Some(Vendor::Aws) && !self.is_kwok
    }
}

pub(crate) fn name(vendor: Vendor) -> &'static str {
    match vendor {
        Vendor::Aws => "AWS",
        Vendor::Azure => "Azure",
        Vendor::Ovh => "OVHcloud",
    }
}

fn seller_of_flavors(dump: &Dump) -> Result<Option<Vendor>, Error> {
    let karpenters = dump.machines().filter(|machine| machine.label(POOL).is_some());
    let running: BTreeSet<_> = karpenters.filter_map(|machine| machine.flavor()).collect();
    for vendor in [Vendor::Ovh, Vendor::Aws].into_iter().filter(|_| !running.is_empty()) {
        let Some(catalog) = vendor.catalog() else { continue };
        let sold = Catalog::open(catalog)?;
        if running.is_subset(&sold.flavor_names().into_iter().collect()) {
            return Ok(Some(vendor));
        }
    }
    Ok(None)
}
