//! Turns a flavor's name, a glob or a whole description into flavors.

use std::collections::HashSet;
use std::rc::Rc;

use indexmap::IndexMap;

use super::library::Library;
use super::references::{glob, require};
use crate::catalog::{Advertise, DEFAULT_ZONE, check_count, name_of, read_flavor};
use crate::error::Result;
use crate::tree::{Lists, Node};
use crate::{Catalog, Flavor};

pub(super) struct Shelf {
    catalog: Option<Rc<Catalog>>,
    /// For flavors that name none.
    zones: Vec<String>,
}

impl Shelf {
    pub(super) fn read(library: &mut Library, cloud: &Node) -> Result<Self> {
        let mut zones = cloud.each("zones", Node::name)?;
        if zones.is_empty() {
            zones.push(DEFAULT_ZONE.to_owned());
        }
        Ok(Self { catalog: cloud.read("catalog", |name| library.catalog(name))?, zones })
    }

    fn entries(&self) -> &[Node] {
        self.catalog.as_ref().map_or(&[], |catalog| &catalog.entries)
    }

    pub(super) fn currency(&self) -> Option<&str> {
        self.catalog.as_ref()?.currency()
    }

    pub(super) fn names(&self) -> Vec<&str> {
        self.entries().iter().map(name_of).collect()
    }

    /// None selects all of the catalog. A whole flavor takes the place of the catalog's of that name.
    pub(super) fn select(&self, items: Option<&[Node]>, rule: Advertise) -> Result<Vec<Flavor>> {
        let items = items.unwrap_or(self.entries());
        check_count(items)?;
        let (mut flavors, mut whole) = (IndexMap::new(), HashSet::new());
        let names = self.names();
        for item in items {
            if item.is_map() {
                let flavor = self.whole(item, rule)?;
                if !whole.insert(flavor.name.clone()) {
                    return Err(item.error(format!("flavor `{}` is listed twice", flavor.name)));
                }
                flavors.shift_remove(&flavor.name);
                flavors.insert(flavor.name.clone(), flavor);
                continue;
            }
            if self.catalog.is_none() {
                return Err(item.error("a flavor's name alone needs `cloud.catalog`"));
            }
            for index in glob(item, "flavor of the catalog", &names)? {
                if !flavors.contains_key(names[index]) {
                    let flavor = read_flavor(&self.entries()[index], &self.zones, rule)?;
                    flavors.insert(flavor.name.clone(), flavor);
                }
            }
        }
        Ok(flavors.into_values().collect())
    }

    pub(super) fn whole(&self, item: &Node, rule: Advertise) -> Result<Flavor> {
        let Some(from) = item.get("from") else { return read_flavor(item, &self.zones, rule) };
        let mut merged = self.entry(from)?.clone();
        refuse_idle_overrides(&merged, item)?;
        merged.merge(item, Lists::Replace);
        merged.remove("from");
        read_flavor(&Node { at: item.at.clone(), ..merged }, &self.zones, rule)
    }

    pub(super) fn entry(&self, name: &Node) -> Result<&Node> {
        let (text, names) = (name.str()?, self.names());
        require(&name.at, "flavor of the catalog named", text, &names)?;
        Ok(&self.entries()[names.iter().position(|known| *known == text).unwrap_or_default()])
    }
}

/// An offering's own price and zone come before its flavor's.
fn refuse_idle_overrides(base: &Node, item: &Node) -> Result<()> {
    let inherited = base.items_of("offerings");
    if inherited.is_empty() || item.get("offerings").is_some() || item.has_null("offerings") {
        return Ok(());
    }
    for (key, own) in [("price", "price"), ("zones", "zone")] {
        if let Some(given) = item.get(key)
            && inherited.iter().all(|offering| offering.get(own).is_some())
        {
            let error = given.error(format!("each of this flavor's offerings has its own {own}"));
            return Err(error.help("give `offerings` instead, or add `offerings: null`"));
        }
    }
    Ok(())
}
