//! What the lab works out about one object of a stored run. It replays the journal, so each answer rests on the cluster as it then was.

mod flavor;
mod node;
mod pod;

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use churnlab_diagnosis::findings::pool_matches_nothing::PoolMatchesNothing;
use churnlab_diagnosis::snapshot::ClusterSnapshot;
use churnlab_diagnosis::time;
use churnlab_journal::history::RunHistory;
use churnlab_journal::{Entry, Error, Event, KubernetesEvent, read_entries};

/// The questions are answered in this order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Question {
    Launch,
    Flavor,
    Removal,
    Stay,
    Wait,
    Move,
    Offer,
}

/// The names under which Karpenter speaks of the object.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Names {
    Node {
        claim: Option<String>,
        node: Option<String>,
    },
    /// Each pod is given by its namespace and its name.
    Pods(BTreeSet<(String, String)>),
    Pool(String),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Account {
    pub names: Names,
    /// Each conclusion is one or more whole sentences.
    pub conclusions: Vec<(Question, String)>,
}

/// The claims that were made in place of each that was disrupted, as Karpenter's log tells.
pub type Replacements = std::collections::HashMap<String, Vec<String>>;

/// A journal, held whole.
pub struct Replay {
    entries: Vec<Entry>,
    history: RunHistory,
}

impl Replay {
    pub fn read(path: &Path) -> Result<Self, Error> {
        let mut entries = Vec::new();
        read_entries(path, |entry| entries.push(entry))?;
        Ok(Self::from_entries(entries))
    }

    pub fn from_entries(mut entries: Vec<Entry>) -> Self {
        let end = entries.iter().position(|entry| matches!(entry.event, Event::Ended { .. }));
        entries.truncate(end.map_or(usize::MAX, |end| end + 1));
        let mut this = Self { entries, history: RunHistory::default() };
        this.history = this.until(u64::MAX);
        this
    }

    /// Gives the history as it stood just before that moment.
    fn until(&self, at: u64) -> RunHistory {
        let mut history = RunHistory::default();
        self.entries
            .iter()
            .take_while(|entry| entry.at < at)
            .for_each(|entry| history.apply(entry));
        history
    }

    /// An old journal does not record what pods and pools ask for.
    pub fn knows_the_rules(&self) -> bool {
        self.history.specs.configuration.is_some()
    }

    /// Names each object that there is an account of, as `Kind/name` or `Kind/namespace/name`.
    pub fn objects(&self) -> BTreeSet<String> {
        let RunHistory { claims, nodes, pools, pods, .. } = &self.history;
        let mut objects: BTreeSet<_> = claims.values().map(|claim| claim.object()).collect();
        objects.extend(nodes.keys().map(|name| format!("Node/{name}")));
        objects.extend(pools.keys().map(|name| format!("NodePool/{name}")));
        objects.extend(
            pods.values().flat_map(|pod| [Some(pod.object()), pod.owner_object()]).flatten(),
        );
        objects
    }

    /// `object` is one of [`Replay::objects`].
    pub fn account(&self, object: &str, logged: &Replacements) -> Option<Account> {
        let (kind, name) = object.split_once('/')?;
        let claims = &self.history.claims;
        match kind {
            "NodeClaim" => Some(node::account(self, claims.get(name)?, logged)),
            "Node" => Some(match claims.values().find(|claim| claim.state.node.as_deref() == Some(name)) {
                Some(claim) => node::account(self, claim, logged),
                None => Account {
                    names: Names::Node { claim: None, node: Some(name.to_owned()) },
                    conclusions: vec![(Question::Stay, "No NodeClaim owns it, so Karpenter neither launched it nor removes it.".to_owned())],
                },
            }),
            "NodePool" => Some(self.pool(name)),
            _ => {
                let pods = self.history.pods.values().filter(|pod| pod.object() == object || pod.owner_object().as_deref() == Some(object));
                Some(pod::account(self, pods.collect()))
            }
        }
    }

    /// The account of a claim without the choice of its flavor or why it stays, each of which costs a pass over the journal.
    pub fn outline(&self, claim: &str) -> Option<Account> {
        self.history.claims.get(claim).map(|claim| node::outline(self, claim, &Replacements::new()))
    }

    /// How many entries such a pass reads.
    pub fn length(&self) -> usize {
        self.entries.len()
    }

    fn pool(&self, name: &str) -> Account {
        let snapshot = ClusterSnapshot::of(&self.history);
        let offer =
            snapshot.as_ref().and_then(|snapshot| snapshot.pool(name)).map(|pool| {
                match pool.why_no_offerings() {
                    Some(obstacle) => {
                        PoolMatchesNothing { pool: name.to_owned(), obstacle }.to_string()
                    }
                    None => {
                        let flavors: Vec<_> =
                            pool.machines().map(|machine| machine.name()).collect();
                        format!(
                            "Its requirements and limits allow {} of {} flavors: {}.",
                            flavors.len(),
                            pool.flavors().len(),
                            churnlab_text::listed(&flavors, 12)
                        )
                    }
                }
            });
        let claims = self.history.claims.values().filter(|claim| claim.state.pool == name);
        let made = Some(churnlab_text::listed(claims.map(|claim| claim.object()), 12))
            .filter(|claims| !claims.is_empty());
        let conclusions =
            offer.into_iter().chain(made.map(|claims| format!("It has had {claims}.")));
        Account {
            names: Names::Pool(name.to_owned()),
            conclusions: conclusions.map(|sentence| (Question::Offer, sentence)).collect(),
        }
    }

    /// Lists the Events, each with its milliseconds from time zero.
    pub fn events(&self) -> impl Iterator<Item = (i64, &KubernetesEvent)> {
        self.entries.iter().filter_map(|entry| {
            let Event::Kubernetes(event) = &entry.event else { return None };
            Some((entry.at as i64 - self.history.zero as i64, event))
        })
    }

    /// A date of the cluster's, in RFC 3339, and its milliseconds from time zero.
    pub fn date(&self) -> Option<(&str, i64)> {
        let (date, at) = self.history.date.as_ref()?;
        Some((date, *at as i64 - self.history.zero as i64))
    }

    /// A moment, counted from time zero.
    fn moment(&self, at: u64) -> String {
        if at < self.history.zero { "the set-up".to_owned() } else { span(at - self.history.zero) }
    }
}

fn span(millis: u64) -> String {
    time(&Duration::from_millis(millis))
}
