//! Lists of flavors: built in, or from a YAML, CSV or kwok file.

mod advertise;
mod aws;
mod flavor;
mod kwok;
mod reserve;
mod table;

use std::collections::BTreeSet;
use std::path::Path;
use std::rc::Rc;

use crate::error::{Error, Result};
use crate::files::has_extension;
use crate::grammar::{self, ApiVersion, CatalogKind, Word};
use crate::tree::{At, Lists, Node, Source, parse};
use crate::{Disk, Files, Flavor, limits};
pub(crate) use advertise::Advertise;
pub(crate) use aws::{NodeClass, allow_for_vm};
pub(crate) use flavor::{DEFAULT_ZONE, read_flavor};
pub(crate) use reserve::Reserve;

const BUILT_IN: [(&str, &str); 2] = [
    ("aws", include_str!("../../catalogs/aws.yaml")),
    ("ovh", include_str!("../../catalogs/ovh.yaml")),
];

#[derive(Debug, Clone)]
pub struct Catalog {
    name: String,
    summary: String,
    currency: Option<String>,
    /// Flavors as written, since zones and the advertise rule come from the scenario.
    pub(crate) entries: Vec<Node>,
}

impl Catalog {
    pub fn built_in_names() -> impl Iterator<Item = &'static str> {
        BUILT_IN.iter().map(|(name, _)| *name)
    }

    /// A built-in catalog by its name, or else a file.
    pub fn open(name: &str) -> Result<Self, Error> {
        if let Some(catalog) = Self::built_in(name) {
            return catalog;
        }
        let path = Path::new(name);
        let bytes = Disk.read(path).map_err(|source| {
            Error::unreadable(path, source).suggest(name, Self::built_in_names())
        })?;
        Self::parse(&Source::decode(name, &bytes)?)
    }

    pub(crate) fn built_in(name: &str) -> Option<Result<Self>> {
        let (_, text) = BUILT_IN.iter().find(|(built_in, _)| *built_in == name)?;
        Some(Self::parse(&Rc::new(Source { name: name.to_owned(), text: (*text).to_owned() })))
    }

    pub(crate) fn parse(source: &Rc<Source>) -> Result<Self> {
        let mut catalog = Self {
            name: source.name.clone(),
            summary: String::new(),
            currency: None,
            entries: Vec::new(),
        };
        if has_extension(Path::new(&source.name), &["csv", "tsv", "txt"]) {
            catalog.entries = table::read(source)?;
        } else {
            parse(source)?.iter().try_for_each(|document| catalog.add(document))?;
        }
        if catalog.entries.is_empty() {
            return Err(At::new(source, 1, 0, "").error("this catalog has no flavors"));
        }
        check_count(&catalog.entries)?;
        let mut names = BTreeSet::new();
        for entry in &catalog.entries {
            let name = read_flavor(entry, &[DEFAULT_ZONE.to_owned()], Advertise::Listed)?.name;
            if !names.insert(name.clone()) {
                return Err(entry.error(format!("flavor `{name}` is listed twice")));
            }
        }
        Ok(catalog)
    }

    fn add(&mut self, document: &Node) -> Result<()> {
        if document.get("flavors").or(document.get("kind")).is_none() {
            for entry in document.items() {
                match entry.get("resources") {
                    Some(_) => self.entries.extend(kwok::convert(entry)?),
                    None => self.entries.push(entry.clone()),
                }
            }
            return Ok(());
        }
        document.read("kind", Node::word::<CatalogKind>)?;
        document.read("apiVersion", Node::word::<ApiVersion>)?;
        document.check(&grammar::CATALOG)?;
        self.summary = document.read("summary", Node::str)?.unwrap_or_default().trim().to_owned();
        self.currency = currency(document, self.currency())?;
        check_count(document.items_of("flavors"))?;
        for entry in document.items_of("flavors") {
            let mut merged = document.get("defaults").unwrap_or(entry).clone();
            merged.merge(entry, Lists::Replace);
            self.entries.push(Node { at: entry.at.clone(), ..merged });
        }
        Ok(())
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn summary(&self) -> &str {
        &self.summary
    }

    /// A code such as `USD`, if the catalog states one.
    pub fn currency(&self) -> Option<&str> {
        self.currency.as_deref()
    }

    /// The names that [`Catalog::flavors`] takes.
    pub fn advertise_rules() -> Vec<&'static str> {
        Advertise::words()
    }

    /// Every flavor, as Karpenter is told of it under an `advertise` rule such as `listed`.
    pub fn flavors(&self, advertise: &str) -> Result<Vec<Flavor>, Error> {
        let rule = Advertise::named(advertise).ok_or_else(|| {
            Error::new(format!("unknown advertise rule `{advertise}`"), None)
                .suggest(advertise, Advertise::words())
        })?;
        let zones = [DEFAULT_ZONE.to_owned()];
        self.entries.iter().map(|entry| read_flavor(entry, &zones, rule)).collect()
    }
}

pub(crate) fn name_of(entry: &Node) -> &str {
    entry.get("name").and_then(Node::as_str).unwrap_or_default()
}

/// The `currency` of this map, which must agree with that of the prices that it adds to.
pub(crate) fn currency(map: &Node, so_far: Option<&str>) -> Result<Option<String>> {
    let Some(written) = map.get("currency") else { return Ok(so_far.map(str::to_owned)) };
    let code = written.str()?.to_ascii_uppercase();
    if code.len() != 3 || !code.bytes().all(|byte| byte.is_ascii_uppercase()) {
        return Err(written.expected("a code of three letters, such as USD"));
    }
    match so_far {
        Some(other) if other != code => Err(written
            .error(format!("the catalog's prices are in {other}, not {code}"))
            .note("the lab converts no currencies")),
        _ => Ok(Some(code)),
    }
}

pub(crate) fn check_count(flavors: &[Node]) -> Result<()> {
    match flavors.get(limits::FLAVORS) {
        Some(excess) => Err(excess.error(format!("over the limit of {} flavors", limits::FLAVORS))),
        None => Ok(()),
    }
}
