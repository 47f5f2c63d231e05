//! The machines that a cloud offers: their true and advertised sizes and their prices, built in or from a YAML, CSV or kwok file.

pub mod account;
mod advertise;
mod aws;
pub mod cells;
pub mod dates;
mod flavor;
pub mod keys;
mod kwok;
mod market;
mod price_list;
mod regional;
mod reserve;
mod table;
mod vendor;
mod written_flavor;

use std::collections::BTreeSet;
use std::path::Path;
use std::rc::Rc;

use churnlab_documents::tree::{At, Lists, Node, Source, parse};
use churnlab_documents::word::Word;
use churnlab_documents::{Disk, Error, Files, Result, glob, has_extension, limits};
use serde_json::Value;

pub use advertise::{Advertise, Learning, Nominal};
pub use aws::{Ec2Boot, Ec2Figures, ec2_class_refusal};
pub use aws::{NodeClass, advertise_as_aws, allow_for_vm, has_stated_reserve, outruns_addresses};
pub use flavor::{CapacityType, Ec2Hardware, Figures, Flavor, Offering, offerings, zone_id, zones};
use keys::{ApiVersion, CatalogKind};
pub use market::{Market, discount};
pub use price_list::PriceList;
pub use regional::Pricing;
pub use vendor::Vendor;
pub use written_flavor::read_flavor;

#[derive(Debug)]
struct BuiltIn {
    name: &'static str,
    vendor: Vendor,
    text: &'static str,
    listing: Listing,
}

/// Where a built-in catalog's flavors stand.
#[derive(Debug)]
enum Listing {
    InText,
    AllOfEc2,
    CommonOfEc2,
}

static EC2_TABLE: &str = include_str!("../catalogs/ec2.csv");

static BUILT_IN: [BuiltIn; 3] = [
    BuiltIn {
        name: "aws",
        vendor: Vendor::Aws,
        text: include_str!("../catalogs/aws.yaml"),
        listing: Listing::CommonOfEc2,
    },
    BuiltIn {
        name: "ec2",
        vendor: Vendor::Aws,
        text: include_str!("../catalogs/ec2.yaml"),
        listing: Listing::AllOfEc2,
    },
    BuiltIn {
        name: "ovh",
        vendor: Vendor::Ovh,
        text: include_str!("../catalogs/ovh.yaml"),
        listing: Listing::InText,
    },
];

#[derive(Debug, Clone)]
pub struct Catalog {
    name: String,
    summary: String,
    currency: Option<String>,
    built_in: Option<&'static BuiltIn>,
    pub market: Market,
    notices: Vec<String>,
    /// Flavors as written, since zones and the advertise rule come from the scenario.
    pub entries: Vec<Node>,
}

impl Catalog {
    pub fn built_in_names() -> impl Iterator<Item = &'static str> {
        BUILT_IN.iter().map(|built_in| built_in.name)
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

    pub fn built_in(name: &str) -> Option<Result<Self>> {
        BUILT_IN.iter().find(|built_in| built_in.name == name).map(Self::unpack)
    }

    fn unpack(built_in: &'static BuiltIn) -> Result<Self> {
        let source =
            |text: &str| Rc::new(Source { name: built_in.name.to_owned(), text: text.to_owned() });
        let mut catalog = Self { built_in: Some(built_in), ..Self::empty(built_in.name) };
        for document in parse(&source(built_in.text))? {
            catalog.add(&document)?;
            let rows = match built_in.listing {
                Listing::InText => Vec::new(),
                Listing::AllOfEc2 => table::read(&source(EC2_TABLE))?,
                Listing::CommonOfEc2 => {
                    let rows = table::read(&source(&aws::common::rows(EC2_TABLE)))?;
                    rows.iter().map(aws::common::abridge).collect()
                }
            };
            catalog.entries.extend(rows.iter().map(|row| with_defaults(&document, row)));
        }
        if built_in.vendor == Vendor::Aws {
            catalog.market.list = Some(Rc::new(regional::ListPrices::of(&catalog.entries)));
        }
        Ok(catalog)
    }

    fn empty(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            summary: String::new(),
            currency: None,
            built_in: None,
            market: Market::new(),
            notices: Vec::new(),
            entries: Vec::new(),
        }
    }

    pub fn parse(source: &Rc<Source>) -> Result<Self> {
        let mut catalog = Self::empty(&source.name);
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
            let name = read_flavor(entry, &Market::new(), Advertise::Listed)?.name;
            if !names.insert(name.clone()) {
                return Err(entry.error(format!("flavor `{name}` is listed twice")));
            }
        }
        Ok(catalog)
    }

    fn add(&mut self, document: &Node) -> Result<()> {
        if document.get("flavors").or(document.get("kind")).is_none() {
            let (entries, notice) = kwok::one_platform_each(document.items());
            self.notices.extend(notice);
            for entry in entries {
                match entry.get("resources") {
                    Some(_) => self.entries.extend(kwok::convert(entry)?),
                    None => self.entries.push(entry.clone()),
                }
            }
            return Ok(());
        }
        document.read("kind", Node::word::<CatalogKind>)?;
        document.read("apiVersion", Node::word::<ApiVersion>)?;
        document.check(&keys::CATALOG)?;
        self.extend(document)?;
        self.summary = document.read("summary", Node::str)?.unwrap_or_default().trim().to_owned();
        self.currency = currency(document, self.currency())?;
        self.market.amend(document)?;
        let flavors = document.items_of("flavors");
        check_count(flavors)?;
        self.entries.extend(flavors.iter().map(|entry| with_defaults(document, entry)));
        Ok(())
    }

    /// Takes the terms and the flavors of a built-in catalog, less those that the document replaces or does without.
    fn extend(&mut self, document: &Node) -> Result<()> {
        let Some(name) = document.get("extends") else {
            let idle = document.get("without").map(|it| it.error("`without` needs `extends`"));
            return idle.map_or(Ok(()), Err);
        };
        let base =
            Self::built_in(name.str()?).ok_or_else(|| name.expected("a built-in catalog"))??;
        let (names, mut dropped) = (base.flavor_names(), BTreeSet::new());
        for pattern in document.items_of("without") {
            let error = |why| pattern.error(why);
            dropped.extend(glob::positions(
                pattern.str()?,
                "flavor of that catalog",
                &names,
                error,
            )?);
        }
        let own = BTreeSet::from_iter(document.items_of("flavors").iter().map(name_of));
        let is_kept = |(index, entry): &(usize, Node)| {
            !dropped.contains(index) && !own.contains(name_of(entry))
        };
        self.entries
            .extend(base.entries.into_iter().enumerate().filter(is_kept).map(|(_, entry)| entry));
        (self.currency, self.market) = (base.currency, base.market);
        Ok(())
    }

    /// All that it says of its flavors, for a scenario's hash.
    pub fn content(&self) -> Vec<Value> {
        match self.built_in {
            Some(BuiltIn { text, listing: Listing::AllOfEc2, .. }) => {
                vec![(*text).into(), EC2_TABLE.into()]
            }
            _ => self.entries.iter().map(Node::to_json).chain(self.market.terms()).collect(),
        }
    }

    /// Keeps the flavors that any of these names or globs matches, or all if there is none.
    pub fn only(mut self, patterns: &[String]) -> Result<Self, Error> {
        let (names, mut kept) = (self.flavor_names(), BTreeSet::new());
        for pattern in patterns {
            kept.extend(glob::positions(pattern, "flavor of the catalog", &names, |why| {
                Error::new(why, None)
            })?);
        }
        if !patterns.is_empty() {
            self.entries = kept.into_iter().map(|index| self.entries[index].clone()).collect();
        }
        Ok(self)
    }

    /// What was left out when it was read.
    pub fn notices(&self) -> &[String] {
        &self.notices
    }

    /// None for a file.
    pub fn vendor(&self) -> Option<Vendor> {
        self.built_in.map(|built_in| built_in.vendor)
    }

    /// Much quicker than [`Catalog::flavors`].
    pub fn flavor_names(&self) -> Vec<&str> {
        self.entries.iter().map(name_of).collect()
    }

    /// The keys of labels that its provider decides, even where a flavor lacks them.
    pub fn well_known_labels(&self) -> &BTreeSet<String> {
        &self.market.well_known_labels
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
        self.entries.iter().map(|entry| read_flavor(entry, &self.market, rule)).collect()
    }
}

fn with_defaults(document: &Node, entry: &Node) -> Node {
    let mut merged = document.get("defaults").unwrap_or(entry).clone();
    merged.merge(entry, Lists::Replace);
    Node { at: entry.at.clone(), ..merged }
}

pub fn name_of(entry: &Node) -> &str {
    entry.get("name").and_then(Node::as_str).unwrap_or_default()
}

/// The `currency` of this map, which must agree with that of the prices that it adds to.
pub fn currency(map: &Node, so_far: Option<&str>) -> Result<Option<String>> {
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

pub fn check_count(flavors: &[Node]) -> Result<()> {
    match flavors.get(limits::FLAVORS) {
        Some(excess) => Err(excess.error(format!("over the limit of {} flavors", limits::FLAVORS))),
        None => Ok(()),
    }
}
