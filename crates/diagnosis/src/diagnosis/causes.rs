//! The diagnoses that name a rule or an object as the cause, each with its wording.

use std::fmt::{self, Display, Formatter};
use std::time::Duration;

use churnlab_journal::history::Departure;
use churnlab_placement::{Obstacle, size};
use churnlab_scenario::Quantity;
use churnlab_text::counted;
use itertools::Itertools;

use super::blocker::{Blocker, in_the_way};
use super::phrases::{listed, only_if, quote, time, were};

/// Pods of one workload that wait for the same reasons.
#[derive(Debug, Clone, PartialEq)]
pub struct Unschedulable {
    pub workload: String,
    pub pods: Vec<String>,
    pub waited: Duration,
    pub cause: WhyUnschedulable,
    pub karpenter_said: Option<String>,
    pub scheduler_said: Option<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum WhyUnschedulable {
    /// What rules out each pool, where the lab finds anything.
    Pools(Vec<(String, Option<Obstacle>)>),
    /// Why Karpenter does not even look at the pod, as a clause.
    Ignored(String),
}

/// Pods of one workload that have a node and do not start. The figures are of the first.
#[derive(Debug, Clone, PartialEq)]
pub struct Unstarted {
    pub workload: String,
    pub pods: Vec<String>,
    pub node: String,
    pub waited: Duration,
    pub said: String,
}

/// A workload whose controller could not create a pod.
#[derive(Debug, Clone, PartialEq)]
pub struct Refusal {
    /// As `Kind/namespace/name`.
    pub workload: String,
    pub lasted: Duration,
    /// It got no further pod by the end of the run.
    pub lasts: bool,
    pub said: String,
}

/// A node, with the shares of it that its pods request.
#[derive(Debug, Clone, PartialEq)]
pub struct Tenancy {
    pub claim: String,
    pub flavor: String,
    pub cpu: f64,
    pub memory: f64,
}

/// A cheaper way to hold the pods of some nodes. Prices are per hour.
#[derive(Debug, Clone, PartialEq)]
pub struct Saving {
    pub nodes: Vec<Tenancy>,
    pub price: f64,
    pub replacements: Vec<String>,
    /// The existing nodes that would take pods.
    pub receivers: Vec<String>,
    pub new_price: f64,
    pub currency: Option<String>,
    pub is_estimated: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Unconsolidated {
    pub saving: Saving,
    pub blockers: Vec<Blocker>,
    /// Other claims that stay for the same reasons.
    pub alike: Vec<String>,
    pub karpenter_said: Option<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct StuckDrift {
    /// The figures are of the first.
    pub claims: Vec<String>,
    pub drifted: Duration,
    pub reason: String,
    pub blockers: Vec<Blocker>,
    pub karpenter_said: Option<String>,
}

/// Jobs that failed for one reason, after the same fate of their pods.
#[derive(Debug, Clone, PartialEq)]
pub struct FailedJobs {
    pub jobs: Vec<String>,
    pub reason: String,
    /// Of the first Job's last pod.
    pub fate: Option<PodFate>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum PodFate {
    Taken(Departure),
    NeverPlaced {
        waited: Duration,
    },
    /// It was still running when its Job gave up.
    CutShort {
        waited: Duration,
        ran: Duration,
    },
    Failed,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Downtime {
    pub workload: String,
    /// From time zero.
    pub began: Duration,
    pub lasted: Duration,
    pub lasts: bool,
    /// How many were Ready shortly before, and on how many nodes.
    pub replicas: usize,
    pub nodes: usize,
    pub departure: Departure,
    /// How long the first successor had no node.
    pub unplaced: Duration,
    /// Other workloads that went down for the same kind of reason.
    pub others: Vec<String>,
}

/// Nodes of one flavor that have more than Karpenter is told, so that fewer would have done.
#[derive(Debug, Clone, PartialEq)]
pub struct Underestimate {
    pub claims: Vec<String>,
    pub flavor: String,
    pub resource: String,
    pub believed: Quantity,
    pub offered: Quantity,
    pub workload: String,
    pub needed: Quantity,
    pub enough: u64,
}

pub fn barren_pool(pool: &str, obstacle: &Obstacle) -> String {
    format!("NodePool/{pool} matches no offering, so it can launch nothing: {obstacle}.")
}

impl Display for Unschedulable {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { workload, pods, waited, cause, karpenter_said, scheduler_said } = self;
        let have = if pods.len() == 1 { "has" } else { "have" };
        write!(
            f,
            "{} of `{workload}` {have} had no node for {}. {cause}",
            counted(pods.len(), "pod"),
            time(waited)
        )?;
        let is_ignored = matches!(cause, WhyUnschedulable::Ignored(_));
        write!(
            f,
            "{}{}",
            quote("Karpenter", karpenter_said),
            only_if(is_ignored, quote("The scheduler", scheduler_said))
        )
    }
}

impl Display for WhyUnschedulable {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let pools = match self {
            Self::Ignored(why) => return write!(f, "Karpenter launches nothing for it: {why}."),
            Self::Pools(pools) if pools.is_empty() => return write!(f, "There is no NodePool."),
            Self::Pools(pools) => pools,
        };
        let said =
            pools.iter().map(|(pool, obstacle)| (pool, obstacle.as_ref().map(ToString::to_string)));
        let said = Vec::from_iter(said);
        let mut sentences = said.iter().map(|(_, words)| words).unique().map(|words| {
            let pools = said
                .iter()
                .filter(|(_, its)| its == words)
                .map(|(pool, _)| format!("NodePool/{pool}"));
            match (churnlab_text::listed(pools, 4), words) {
                (pools, Some(words)) => format!("In {pools}, {words}."),
                (pools, None) => format!("The lab finds nothing that rules out {pools}."),
            }
        });
        f.write_str(&sentences.join(" "))
    }
}

impl Display for Unstarted {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { workload, pods, node, waited, said } = self;
        write!(
            f,
            "{} of `{workload}` did not start. {} has been on Node/{node} for {}, and Karpenter launches nothing for a pod that has a node.{}",
            counted(pods.len(), "pod"),
            pods[0],
            time(waited),
            quote("The kubelet", &Some(said.clone()))
        )
    }
}

impl Display for Refusal {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { workload, lasted, lasts, said } = self;
        write!(
            f,
            "The API server refuses new pods of `{workload}`{}.{}",
            only_if(!lasts, format!(" for {}", time(lasted))),
            quote("It", &Some(said.clone()))
        )
    }
}

impl Display for Tenancy {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { claim, flavor, cpu, memory } = self;
        write!(
            f,
            "NodeClaim/{claim} ({flavor}, with {:.0}% of its CPU and {:.0}% of its memory requested)",
            cpu * 100.0,
            memory * 100.0
        )
    }
}

impl Display for Saving {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let money = |amount| churnlab_journal::history::price(amount, self.currency.as_deref());
        let (cost, its) = if self.nodes.len() == 1 { ("costs", "its") } else { ("cost", "their") };
        write!(f, "{} {cost} {} an hour. ", self.nodes.iter().join(" and "), money(self.price))?;
        let new = self
            .replacements
            .iter()
            .sorted()
            .dedup_with_count()
            .map(|(count, it)| format!("{count} {it}"));
        let room = (!self.receivers.is_empty())
            .then(|| format!("the free room on {}", listed(&self.receivers)));
        match new.chain(room).join(" and ") {
            places if places.is_empty() => write!(f, "It holds no workload pod, so removing it")?,
            places => write!(f, "With {places} for {its} pods, the cluster")?,
        }
        let saved = self.price - self.new_price;
        write!(
            f,
            " would save {} an hour{}, or {:.0}% of that.",
            money(saved),
            only_if(self.is_estimated, " (estimated)"),
            saved / self.price * 100.0
        )
    }
}

impl Display for Unconsolidated {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let alike = format!(" The same goes for {}.", listed(&self.alike));
        write!(
            f,
            "{}{}{}{}",
            self.saving,
            in_the_way(&self.blockers),
            only_if(!self.alike.is_empty(), alike),
            quote("Karpenter last", &self.karpenter_said)
        )
    }
}

impl Display for StuckDrift {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { claims, drifted, reason, blockers, karpenter_said } = self;
        let (first, others) = claims.split_at(1);
        write!(
            f,
            "NodeClaim/{} has been drifted for {} ({reason}) and is not being replaced.{}{}{}{}",
            first[0],
            time(drifted),
            in_the_way(blockers),
            only_if(blockers.is_empty(), " The lab finds no rule that holds it."),
            only_if(!others.is_empty(), format!(" The same goes for {}.", listed(others))),
            quote("Karpenter last", karpenter_said)
        )
    }
}

impl Display for FailedJobs {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} failed with {}: {}.",
            counted(self.jobs.len(), "Job"),
            self.reason,
            churnlab_text::listed(&self.jobs, 3)
        )?;
        let whose = if self.jobs.len() == 1 { "Its last pod" } else { "The last pod of the first" };
        self.fate.iter().try_for_each(|fate| write!(f, " {whose} {fate}."))
    }
}

impl Display for PodFate {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Taken(departure) => departure.fmt(f),
            Self::NeverPlaced { waited } => write!(f, "waited {} and never ran", time(waited)),
            Self::CutShort { waited, ran } => {
                write!(f, "waited {} to start, and had run for {}", time(waited), time(ran))
            }
            Self::Failed => write!(f, "ran, and failed by itself"),
        }
    }
}

impl Display for Downtime {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { workload, began, lasted, lasts, replicas, nodes, departure, unplaced, others } =
            self;
        write!(
            f,
            "{workload} had no Ready replica for {}, from {}{}. ",
            time(lasted),
            time(began),
            only_if(*lasts, " to the end")
        )?;
        match (replicas, nodes) {
            (1, _) => write!(f, "Its only replica {departure}.")?,
            (_, 1) => write!(
                f,
                "Its {replicas} replicas were all on one node, and the last {departure}."
            )?,
            _ => {
                write!(f, "It had {replicas} replicas on {nodes} nodes, and the last {departure}.")?
            }
        }
        let wait = format!(" Its next pod had no node for {}.", time(unplaced));
        let others = format!(
            " {} down likewise: {}.",
            were(others.len(), "other workload"),
            churnlab_text::listed(others, 3)
        );
        write!(
            f,
            "{}{}",
            only_if(unplaced.as_secs() > 0, wait),
            only_if(!self.others.is_empty(), others)
        )
    }
}

impl Display for Underestimate {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { claims, flavor, resource, believed, offered, workload, needed, enough } = self;
        let [believed, offered, needed] = [believed, offered, needed].map(|it| size(resource, *it));
        write!(
            f,
            "{} launched for pods of `{workload}`, where {enough} would have held them. Karpenter planned with {believed}{}, the node offers {offered}, and each pod needs {needed}.",
            were(claims.len(), &format!("{flavor} node")),
            only_if(resource == "memory", " of memory"),
        )
    }
}
