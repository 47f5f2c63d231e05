//! What the journal last said of the rules: pools, budgets, volumes, flavors, and what pods ask for.

use std::collections::{BTreeMap, HashMap};
use std::ops::RangeInclusive;

use churnlab_catalog::Flavor;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{Configuration, Event, Spec};

/// Karpenter looks at a cluster that it has found consolidated again after five minutes, unless an object changes.
const PRICES_NOTICED_MILLIS: u64 = 300_000;

/// Each form of an object, with when it took it. The form is null while the object does not exist.
type History = Vec<(u64, Value)>;

#[derive(Debug, Clone, Default)]
pub struct Specs {
    pub configuration: Option<Configuration>,
    /// The Karpenter that the run began with, if it was a release.
    pub release: Option<semver::Version>,
    pub currency: Option<String>,
    pub shapes: HashMap<u32, Value>,
    /// Karpenter has surely seen the last change to a pool, an overlay or the flavors by this moment.
    pub noticed: u64,
    /// The keys are the kind, and then the namespace and the name.
    objects: BTreeMap<String, BTreeMap<(String, String), History>>,
    /// The key is a pool, or None for all the pools that have no flavors of their own.
    flavors: BTreeMap<Option<String>, Vec<Flavor>>,
    has_begun: bool,
}

impl Specs {
    pub(super) fn apply(&mut self, at: u64, event: &Event) {
        if let Event::Started(header) = event {
            self.release = header.karpenter.trim_start_matches('v').parse().ok();
            (self.configuration, self.currency) =
                (header.configuration.clone(), header.currency.clone());
            self.flavors.insert(None, header.flavors.clone());
        } else if let Event::Began { .. } = event {
            self.has_begun = true;
        } else if let Event::Catalog { flavors } = event {
            self.offer(at, None, flavors);
        } else if let Event::PoolCatalog { pool, flavors } = event {
            self.offer(at, Some(pool.clone()), flavors);
        } else if let Event::Shape { id, template } = event {
            self.shapes.insert(*id, template.clone());
        } else if let Event::Spec(Spec { kind, namespace, name, object }) = event {
            if kind != "NodeClaim" {
                self.noticed = self.noticed.max(at);
            }
            let (of_kind, key) =
                (self.objects.entry(kind.clone()).or_default(), (namespace.clone(), name.clone()));
            of_kind.entry(key).or_default().push((at, object.clone()));
        }
    }

    fn offer(&mut self, at: u64, pool: Option<String>, flavors: &[Flavor]) {
        let offerings =
            |all: &[Flavor]| all.iter().map(|flavor| flavor.offerings.clone()).collect::<Vec<_>>();
        if self.has_begun
            && offerings(self.flavors_of(pool.as_deref().unwrap_or_default())) != offerings(flavors)
        {
            self.noticed = at + PRICES_NOTICED_MILLIS;
        }
        self.flavors.insert(pool, flavors.to_vec());
    }

    pub fn flavors_of(&self, pool: &str) -> &[Flavor] {
        let own = self.flavors.get(&Some(pool.to_owned()));
        own.or(self.flavors.get(&None)).map_or(&[], Vec::as_slice)
    }

    /// Lists the objects of a kind, each with its namespace and its name. Returns None if one of them cannot be read as a `T`.
    pub fn all<T: DeserializeOwned>(&self, kind: &str) -> Option<Vec<(&str, &str, T)>> {
        let objects = self.objects.get(kind).into_iter().flatten();
        objects
            .filter_map(|(key, history)| Some((key, current(history)?)))
            .map(|((namespace, name), form)| {
                Some((&**namespace, &**name, T::deserialize(form).ok()?))
            })
            .collect()
    }

    pub fn get<T: DeserializeOwned>(&self, kind: &str, namespace: &str, name: &str) -> Option<T> {
        T::deserialize(current(self.history(kind, namespace, name))?).ok()
    }

    /// Each form that it had within the span. None stands for a time in which it did not exist.
    pub fn forms<T: DeserializeOwned>(
        &self,
        kind: &str,
        namespace: &str,
        name: &str,
        span: RangeInclusive<u64>,
    ) -> Vec<Option<T>> {
        let history = self.history(kind, namespace, name);
        let [first, last] =
            [span.start(), span.end()].map(|end| history.partition_point(|(at, _)| at <= end));
        let within = history[first.saturating_sub(1)..last]
            .iter()
            .map(|(_, form)| T::deserialize(form).ok());
        (first == 0).then_some(None).into_iter().chain(within).collect()
    }

    pub fn names_ever(&self, kind: &str, namespace: &str) -> impl Iterator<Item = &str> {
        let keys = self.objects.get(kind).into_iter().flat_map(BTreeMap::keys);
        keys.filter(move |(its, _)| its == namespace).map(|(_, name)| name.as_str())
    }

    pub fn has_ever_had(&self, kind: &str) -> bool {
        self.objects.contains_key(kind)
    }

    fn history(&self, kind: &str, namespace: &str, name: &str) -> &[(u64, Value)] {
        let found = self
            .objects
            .get(kind)
            .and_then(|all| all.get(&(namespace.to_owned(), name.to_owned())));
        found.map_or(&[], Vec::as_slice)
    }
}

fn current(history: &[(u64, Value)]) -> Option<&Value> {
    history.last().map(|(_, form)| form).filter(|form| !form.is_null())
}
