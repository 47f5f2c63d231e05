//! The nodes that exist, and what their pods ask of a newcomer: spreads, affinities and anti-affinities.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use churnlab_k8s::Resources;
use churnlab_k8s::karpenter::Requirement;
use churnlab_k8s::labels::{HOSTNAME, Labels, standard_label};
use k8s_openapi::api::core::v1::{PodAffinityTerm, Taint, TopologySpreadConstraint};

use crate::constraint::{Constraint, Source};
use crate::obstacle::Obstacle;
use crate::pool::Pool;
use crate::resources::{copies, subtract};
use crate::workload::{Workload, attractions, or_empty, repulsions, selects};

/// A node, with the pods on it.
#[derive(Clone)]
pub struct Host<'a> {
    pub name: &'a str,
    pub labels: Cow<'a, Labels>,
    pub taints: Vec<Taint>,
    pub free: Resources,
    pub pods: Vec<&'a Workload>,
    /// It is ready, and is not on its way out.
    pub is_open: bool,
}

#[derive(Clone)]
pub struct Cluster<'a> {
    /// In the order in which Karpenter tries them.
    pub pools: &'a [Pool<'a>],
    pub hosts: Vec<Host<'a>>,
    /// What counts against each pool's limits.
    pub held: BTreeMap<&'a str, Resources>,
}

impl<'a> Host<'a> {
    pub fn add(&mut self, pod: &'a Workload) {
        subtract(&mut self.free, &pod.requests);
        self.pods.push(pod);
    }

    /// Whether its taints and labels allow the pod, whatever its size.
    pub fn suits(&self, pod: &Workload) -> bool {
        self.taints.iter().all(|taint| pod.tolerates(taint)) && pod.selects_node(&self.labels)
    }

    /// Says why the pod would go here only after Karpenter has tried elsewhere.
    pub(crate) fn against_first_choice(&self, pod: &Workload) -> Option<Source> {
        let first = pod.relaxed(pod.relaxations(0).next()?, None);
        if pod.terms.len() > 1 && !first.selects_node(&self.labels) {
            return Some(Source::FirstTerm);
        }
        let taint = self.taints.iter().find(|taint| !first.tolerates(taint))?;
        Some(Source::SoftTaint { key: taint.key.clone() })
    }

    pub fn takes(&self, pod: &Workload, constraints: &[Constraint]) -> bool {
        self.is_open && self.objection(pod, constraints).is_none()
    }

    pub fn objection<'c>(
        &self,
        pod: &'c Workload,
        constraints: &'c [Constraint],
    ) -> Option<Objection<'c>> {
        let unmet = || pod.volumes.iter().chain(constraints).find(|it| !it.holds(&self.labels));
        if copies(&pod.requests, &self.free) == 0 {
            Some(Objection::Room)
        } else if !self.taints.iter().all(|taint| pod.tolerates(taint)) {
            Some(Objection::Taint)
        } else if !pod.selects_node(&self.labels) {
            Some(Objection::Unmet(&Source::Selector))
        } else if let Some(constraint) = unmet() {
            Some(Objection::Unmet(&constraint.source))
        } else {
            self.pods.iter().find_map(|other| pod.shared_port(other)).map(|_| Objection::HostPort)
        }
    }
}

/// Why a node that exists does not take a pod.
pub enum Objection<'c> {
    Room,
    Taint,
    Unmet(&'c Source),
    HostPort,
}

impl<'a> Cluster<'a> {
    /// Whether Karpenter has a further form of the pod to try, beside giving up its preferences.
    pub fn has_second_choice(&self, pod: &Workload) -> bool {
        let of_pools = self.pools.iter().flat_map(|pool| &pool.spec.template.spec.taints);
        let mut taints = self.hosts.iter().flat_map(|host| &host.taints).chain(of_pools);
        pod.terms.len() > 1 || taints.any(|taint| taint.effect == "PreferNoSchedule")
    }

    /// For each pool, what rules the pod out, if anything does. Preferences do not: Karpenter gives them up.
    pub fn obstacles(&self, pod: &Workload) -> Vec<(&'a str, Option<Obstacle>)> {
        let mut constraints = self.constraints(pod, false);
        // Karpenter picks a domain for every new node, even for a term that matches no other pod.
        let attracted = attractions(&pod.pod).map(|(term, is_soft)| (term, is_soft, true));
        let repelled = repulsions(&pod.pod).map(|(term, is_soft)| (term, is_soft, false));
        for (term, is_soft, attracts) in
            attracted.chain(repelled).filter(|(_, is_soft, _)| !is_soft)
        {
            let key = standard_label(&term.topology_key).to_owned();
            let source = match attracts {
                true => Source::Affinity { key: key.clone(), is_soft },
                false => Source::AntiAffinity { key: key.clone(), is_soft },
            };
            constraints.push(on(&key, "Exists", [], source));
        }
        let judge = |pool: &'a Pool| {
            pool.options(pod, &constraints, Some(self.held_by(pool)))
                .err()
                .map(|obstacle| *obstacle)
        };
        self.pools.iter().map(|pool| (pool.name, judge(pool))).collect()
    }

    pub fn held_by(&self, pool: &Pool) -> &Resources {
        static NOTHING: Resources = Resources::new();
        self.held.get(pool.name).unwrap_or(&NOTHING)
    }

    pub fn constraints(&self, pod: &Workload, with_preferences: bool) -> Vec<Constraint> {
        let spreads = pod.pod.topology_spread_constraints.iter().flatten();
        let mut all = Vec::from_iter(spreads.map(|spread| self.spread(pod, spread)));
        all.extend(
            attractions(&pod.pod).filter_map(|(term, is_soft)| self.affinity(pod, term, is_soft)),
        );
        all.extend(repulsions(&pod.pod).map(|(term, is_soft)| {
            let key = standard_label(&term.topology_key);
            let taken = self.domains_with(key, |other| matches(term, pod, other));
            on(key, "NotIn", taken, Source::AntiAffinity { key: key.to_owned(), is_soft })
        }));
        all.extend(self.repelled(pod));
        let heaviest = pod.preferences.first().map(|rules| vec![rules.clone()]);
        all.extend(heaviest.map(|terms| Constraint { source: Source::NodePreference, terms }));
        all.retain(|it| with_preferences || !it.source.is_preference());
        all
    }

    fn domains_with(&self, key: &str, wanted: impl Fn(&Workload) -> bool) -> BTreeSet<&str> {
        let hosts = self.hosts.iter().filter(|host| host.pods.iter().any(|pod| wanted(pod)));
        hosts.filter_map(|host| host.labels.get(key)).map(String::as_str).collect()
    }

    /// The first of a group that attracts itself may go anywhere.
    fn affinity(
        &self,
        pod: &Workload,
        term: &PodAffinityTerm,
        is_soft: bool,
    ) -> Option<Constraint> {
        let key = standard_label(&term.topology_key);
        let homes = self.domains_with(key, |other| matches(term, pod, other));
        let source = Source::Affinity { key: key.to_owned(), is_soft };
        (!homes.is_empty() || !matches(term, pod, pod)).then(|| on(key, "In", homes, source))
    }

    fn repelled(&self, pod: &Workload) -> impl Iterator<Item = Constraint> {
        let mut taken: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
        for host in &self.hosts {
            for other in &host.pods {
                for (term, _) in repulsions(&other.pod)
                    .filter(|(it, is_soft)| !is_soft && matches(it, other, pod))
                {
                    let key = standard_label(&term.topology_key);
                    taken
                        .entry((&other.name, key))
                        .or_default()
                        .extend(host.labels.get(key).map(String::as_str));
                }
            }
        }
        taken.into_iter().map(|((workload, key), domains)| {
            on(
                key,
                "NotIn",
                domains,
                Source::RepelledBy { workload: workload.clone(), key: key.to_owned() },
            )
        })
    }

    /// As Karpenter counts: every pool's domains exist, also those that it lists but cannot launch in, and those of pools that the pod cannot use.
    fn spread(&self, pod: &Workload, spread: &TopologySpreadConstraint) -> Constraint {
        let key = standard_label(&spread.topology_key);
        let heeds_taints = or_empty(&spread.node_taints_policy) == "Honor";
        let is_tolerated =
            |taints: &[Taint]| !heeds_taints || taints.iter().all(|it| pod.tolerates(it));
        let is_counted = |other: &Workload| {
            let mut same_keys = spread.match_label_keys.iter().flatten();
            other.namespace == pod.namespace
                && spread.label_selector.as_ref().is_some_and(|it| selects(it, &other.labels))
                && same_keys.all(|key| {
                    pod.labels.get(key).is_none_or(|own| other.labels.get(key) == Some(own))
                })
        };
        let mut counts: BTreeMap<String, usize> = BTreeMap::new();
        for host in self.hosts.iter().filter(|host| is_tolerated(&host.taints)) {
            let is_eligible = or_empty(&spread.node_affinity_policy) == "Ignore"
                || pod.selects_node(&host.labels);
            if let Some(domain) = host.labels.get(key).filter(|_| is_eligible) {
                *counts.entry(domain.clone()).or_default() +=
                    host.pods.iter().filter(|it| is_counted(it)).count();
            }
        }
        let most =
            |least: usize| least + spread.max_skew.max(1) as usize - usize::from(is_counted(pod));
        let source = |counts| Source::Spread {
            key: key.to_owned(),
            skew: spread.max_skew,
            counts,
            is_soft: spread.when_unsatisfiable == "ScheduleAnyway",
        };
        if key == HOSTNAME {
            // There can always be another, empty, node.
            let full = counts.iter().filter(|(_, pods)| **pods > most(0));
            return on(key, "NotIn", full.map(|(host, _)| host.as_str()), source(BTreeMap::new()));
        }
        let pools = self.pools.iter().filter(|it| !it.is_static() && it.not_ready.is_none());
        for pool in pools.filter(|pool| is_tolerated(&pool.spec.template.spec.taints)) {
            for domain in pool.domains(key).iter() {
                counts.entry(domain.clone()).or_default();
            }
        }
        counts.retain(|domain, _| {
            let allows =
                |rule: &Requirement| rule.standard_key() != key || rule.holds(Some(domain));
            pod.terms.iter().any(|term| term.iter().all(allows))
        });
        let has_enough = counts.len() >= spread.min_domains.unwrap_or(0) as usize;
        let least = counts.values().copied().min().filter(|_| has_enough).unwrap_or(0);
        let open = counts.iter().filter(|(_, pods)| **pods <= most(least));
        let (operator, open) =
            (if counts.is_empty() { "Exists" } else { "In" }, open.map(|(it, _)| it.as_str()));
        on(key, operator, open, source(counts.clone()))
    }
}

fn on<'v>(
    key: &str,
    operator: &str,
    values: impl IntoIterator<Item = &'v str>,
    source: Source,
) -> Constraint {
    let values = values.into_iter().map(str::to_owned).collect();
    let rule = Requirement {
        key: key.to_owned(),
        operator: operator.to_owned(),
        values,
        min_values: None,
    };
    Constraint { source, terms: vec![vec![rule]] }
}

/// Whether a term of `owner` is about the other pod. Of a namespace's labels, only its name is known.
fn matches(term: &PodAffinityTerm, owner: &Workload, other: &Workload) -> bool {
    let named = term.namespaces.as_deref().unwrap_or_default();
    let is_in_scope = match &term.namespace_selector {
        _ if named.contains(&other.namespace) => true,
        Some(selector) => selects(
            selector,
            &[("kubernetes.io/metadata.name".to_owned(), other.namespace.clone())].into(),
        ),
        None => named.is_empty() && owner.namespace == other.namespace,
    };
    is_in_scope && term.label_selector.as_ref().is_some_and(|it| selects(it, &other.labels))
}
