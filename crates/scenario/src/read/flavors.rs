//! Turns a flavor's name, a glob or a whole description into flavors.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use churnlab_catalog::{
    Advertise, CapacityType, Catalog, Flavor, Market, check_count, name_of, read_flavor,
};
use churnlab_documents::Result;
use churnlab_documents::tree::{Lists, Node, require};
use indexmap::IndexMap;

use super::library::Library;
use super::references::glob;

pub(super) struct FlavorSource {
    pub(super) catalog: Option<Rc<Catalog>>,
    pub(super) market: Market,
}

impl FlavorSource {
    pub(super) fn read(library: &mut Library, cloud: &Node) -> Result<Self> {
        let catalog = cloud.read("catalog", |name| library.catalog(name))?;
        let mut market = catalog.as_ref().map_or_else(Market::new, |it| it.market.clone());
        market.amend(cloud)?;
        if let Some(file) = cloud.get("spotPrices") {
            market.quotes = library.prices(file, CapacityType::Spot)?;
        }
        let on_demand = |file| Ok((file, library.prices(file, CapacityType::OnDemand)?));
        market.choose_prices(cloud.read("prices", on_demand)?)?;
        Ok(Self { catalog, market })
    }

    fn entries(&self) -> &[Node] {
        self.catalog.as_ref().map_or(&[], |catalog| &catalog.entries)
    }

    pub(super) fn currency(&self) -> Option<&str> {
        self.market.pricing.currency().or_else(|| self.catalog.as_ref()?.currency())
    }

    pub(super) fn names(&self) -> Vec<&str> {
        self.catalog.as_ref().map_or_else(Vec::new, |catalog| catalog.flavor_names())
    }

    /// None selects all of the catalog. A whole flavor takes the place of the catalog's of that name.
    pub(super) fn select(&self, items: Option<&[Node]>, rule: Advertise) -> Result<Vec<Flavor>> {
        let items = items.unwrap_or(self.entries());
        check_count(items)?;
        let (mut flavors, mut whole) = (IndexMap::new(), HashSet::new());
        // What `from` has made of the catalog's flavors so far, for a later one to add to.
        let mut changed: HashMap<&str, Node> = HashMap::new();
        let names = self.names();
        for item in items {
            if item.is_map() && !is_glob(item) {
                let flavor = match item.read("from", |from| self.entry(from))? {
                    None => read_flavor(item, &self.market, rule)?,
                    Some(entry)
                        if item
                            .get("name")
                            .is_some_and(|it| it.as_str() != Some(name_of(entry))) =>
                    {
                        self.whole(item, rule)?
                    }
                    Some(entry) => self.change(entry, item, &mut changed, rule)?,
                };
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
            if let Some(name) = item.get("name") {
                return Err(name.error("with a glob in `from`, each flavor keeps its own name"));
            }
            for index in glob(item.get("from").unwrap_or(item), "flavor of the catalog", &names)? {
                let (name, entry) = (names[index], &self.entries()[index]);
                let is_replaced = whole.contains(name) && !changed.contains_key(name);
                if item.is_map() && !is_replaced {
                    flavors.insert(name.to_owned(), self.change(entry, item, &mut changed, rule)?);
                } else if !flavors.contains_key(name) {
                    flavors.insert(name.to_owned(), read_flavor(entry, &self.market, rule)?);
                }
            }
        }
        Ok(flavors.into_values().collect())
    }

    fn change<'a>(
        &self,
        entry: &'a Node,
        item: &Node,
        changed: &mut HashMap<&'a str, Node>,
        rule: Advertise,
    ) -> Result<Flavor> {
        let so_far = changed.entry(name_of(entry)).or_insert_with(|| entry.clone());
        merge(so_far, item)?;
        read_flavor(so_far, &self.market, rule)
    }

    pub(super) fn whole(&self, item: &Node, rule: Advertise) -> Result<Flavor> {
        let Some(from) = item.get("from") else { return read_flavor(item, &self.market, rule) };
        let mut merged = self.entry(from)?.clone();
        merge(&mut merged, item)?;
        read_flavor(&merged, &self.market, rule)
    }

    pub(super) fn entry(&self, name: &Node) -> Result<&Node> {
        let (text, names) = (name.str()?, self.names());
        require(&name.at, "flavor of the catalog named", text, &names)?;
        Ok(&self.entries()[names.iter().position(|known| *known == text).unwrap_or_default()])
    }
}

fn is_glob(item: &Node) -> bool {
    item.get("from").and_then(Node::as_str).is_some_and(|from| from.contains(['*', '?', '[', '{']))
}

fn merge(base: &mut Node, item: &Node) -> Result<()> {
    refuse_idle_overrides(base, item)?;
    base.merge(item, Lists::Replace);
    base.remove("from");
    base.at = item.at.clone();
    Ok(())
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
