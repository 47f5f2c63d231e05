//! The settings that a search turns, and the levers that each stands for.

use std::collections::BTreeSet;
use std::mem::discriminant;
use std::time::Duration;

use churnlab_catalog::Flavor;
use churnlab_explore::levers::{self, Lever, Path, Reach, of_karpenter, placeholders};
use churnlab_k8s::format_duration;
use churnlab_plan::{Amendment, ObjectRef};
use churnlab_text::counted;
use itertools::Itertools;
use serde_json::{Value, json};

use crate::choice::{Allowance, Wish, cores};
use crate::demand::written_pod;
use crate::subject::Subject;

pub(crate) const WHEN_EMPTY: &str = "WhenEmpty";
pub(crate) const WHEN_UNDERUSED: &str = "WhenEmptyOrUnderutilized";
pub(crate) const BALANCED: &str = "Balanced";
/// A pool gets no smallest size that would leave it fewer nodes than this.
pub(crate) const FEWEST_NODES: f64 = 3.0;
/// A flavor counts for the cheapest packing if it has this share of a pool's cores there.
const NOTABLE_SHARE: f64 = 0.15;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Knob {
    Wider,
    Allow(Allowance),
    Like(Example),
    /// Today's flavors give way to cheaper ones of their shape, whatever the policy.
    Renewed,
    /// These two count cores.
    Smallest(u32),
    Largest(u32),
    Policy(&'static str),
    ConsolidateAfter(Duration),
    OneAtATime,
    IgnorePreferences,
    LongBatch,
    NodeFee,
    /// So many placeholders of the size of this workload of the demand.
    Headroom(u64, usize),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Example {
    /// The flavors have its memory to a core.
    CheapestPacking,
    /// The flavors have the memory to a core and the sizes of today's nodes.
    Today,
}

pub(crate) type Knobs = BTreeSet<Knob>;

/// A set of knobs that changes something.
#[derive(Debug, Clone)]
pub(crate) struct Candidate {
    pub(crate) knobs: Knobs,
    pub(crate) levers: Vec<Lever>,
    pub(crate) amendment: Amendment,
}

impl Knob {
    fn name(self) -> String {
        match self {
            Self::Wider => "wider".to_owned(),
            Self::Allow(allowance) => allowance.to_string(),
            Self::Like(Example::CheapestPacking) => "suited".to_owned(),
            Self::Like(Example::Today) => "alike".to_owned(),
            Self::Renewed => "renewed".to_owned(),
            Self::Smallest(cores) => format!("min{cores}"),
            Self::Largest(cores) => format!("max{cores}"),
            Self::Policy(WHEN_UNDERUSED) => "underused".to_owned(),
            Self::Policy(policy) => policy.trim_start_matches("When").to_lowercase(),
            Self::ConsolidateAfter(wait) => format!("after{}", format_duration(wait)),
            Self::OneAtATime => "singly".to_owned(),
            Self::IgnorePreferences => "noprefs".to_owned(),
            Self::LongBatch => "batch".to_owned(),
            Self::NodeFee => "fee".to_owned(),
            Self::Headroom(count, _) => format!("headroom{count}"),
        }
    }

    /// Gives the knobs with this one, in place of any other position of it.
    pub(crate) fn added_to(self, knobs: &Knobs) -> Knobs {
        let stays = |other: &&Self| {
            matches!(other, Self::Allow(_)) || discriminant(*other) != discriminant(&self)
        };
        knobs.iter().filter(stays).copied().chain([self]).collect()
    }

    /// It can do nothing for a cluster whose nodes and pods stay where they are.
    pub(crate) fn only_calms(self) -> bool {
        matches!(
            self,
            Self::Policy(WHEN_EMPTY | BALANCED)
                | Self::OneAtATime
                | Self::LongBatch
                | Self::Largest(_)
        ) || matches!(self, Self::ConsolidateAfter(wait) if wait > Duration::from_mins(1))
    }
}

impl Candidate {
    /// It becomes the name of a variant, which has at most 63 characters.
    pub(crate) fn name(&self) -> String {
        let mut name = self.knobs.iter().map(|knob| knob.name()).join("-");
        name.drain(..name.len().saturating_sub(63));
        name.trim_start_matches('-').to_owned()
    }
}

impl Subject {
    /// Leaves out the knobs that change nothing, and gives None if that is all of them.
    pub(crate) fn candidate(&self, mut knobs: Knobs) -> Option<Candidate> {
        let levers = self.levers(&knobs);
        for knob in knobs.clone() {
            let fewer = knobs.iter().copied().filter(|other| *other != knob).collect();
            if self.levers(&fewer) == levers {
                knobs = fewer;
            }
        }
        let amendment = levers::amendment(&levers.iter().collect_vec(), &self.objects);
        (!levers.is_empty()).then_some(Candidate { knobs, levers, amendment })
    }

    /// By flavor, the cores that the pool has in the cheapest packing.
    pub(crate) fn cores_bought(&self, pool: &str) -> Vec<(&str, f64)> {
        let bought = self.start.cloud.flavors_of(pool).iter().filter_map(|flavor| {
            let count = self.least.bought.get(&(pool.to_owned(), flavor.name.clone()))?;
            Some((flavor.name.as_str(), count * f64::from(cores(flavor))))
        });
        bought.collect()
    }

    fn levers(&self, knobs: &Knobs) -> Vec<Lever> {
        let pools = self
            .pools
            .keys()
            .filter(|pool| self.pools.len() == 1 || self.pools_in_use.contains(&pool.name));
        let mut all =
            pools.clone().filter_map(|pool| self.other_flavors(pool, knobs)).collect_vec();
        let is_kept = |lever: &Lever| self.terms.kept.iter().any(|kept| kept.forbids(lever));
        for knob in knobs {
            let of_pools = pools.clone().map(|pool| self.of_pool(pool, *knob, knobs));
            // The levers of one such part work only together.
            let parts = of_pools.chain([self.of_cluster(*knob).unwrap_or_default()]);
            all.extend(parts.filter(|part| !part.iter().any(is_kept)).flatten());
        }
        all.into_iter().unique_by(|lever| (lever.object.to_string(), lever.field.clone())).collect()
    }

    fn other_flavors(&self, pool: &ObjectRef, knobs: &Knobs) -> Option<Lever> {
        let bought = self.cores_bought(&pool.name);
        let total: f64 = bought.iter().map(|(_, cores)| cores).sum();
        let mut wish =
            Wish { is_wider: knobs.contains(&Knob::Wider), is_modest: true, ..Wish::default() };
        let nodes = self.start.layout.iter().filter(|node| node.pool == pool.name);
        let in_use: BTreeSet<_> = nodes.map(|node| &node.flavor).collect();
        let is_running = |flavor: &&Flavor| in_use.contains(&flavor.name);
        let running = self.start.cloud.flavors_of(&pool.name).iter().filter(is_running);
        let names = || running.clone().map(|flavor| flavor.name.clone()).collect();
        // The knobs for sizes come after `Like`, and so overrule it.
        for knob in knobs {
            if let Knob::Allow(allowance) = knob {
                wish.allowed.insert(*allowance);
            } else if let Knob::Smallest(cores) = knob {
                wish.least_cores =
                    Some(*cores).filter(|cores| f64::from(*cores) * FEWEST_NODES <= total);
            } else if let Knob::Largest(cores) = knob {
                wish.most_cores = Some(*cores);
            } else if *knob == Knob::Renewed {
                wish.retired = names();
            } else if *knob == Knob::Like(Example::Today) {
                wish.like = names();
                wish.least_cores = running.clone().map(cores).min();
                wish.most_cores = running.clone().map(cores).max();
            } else if *knob == Knob::Like(Example::CheapestPacking) {
                let notable = bought.iter().filter(|(_, cores)| *cores >= NOTABLE_SHARE * total);
                wish.like = notable.map(|(flavor, _)| (*flavor).to_owned()).collect();
            }
        }
        let mut known = self.choices.borrow_mut();
        let entry = known.entry((pool.clone(), wish));
        entry.or_insert_with_key(|(pool, wish)| self.requiring(pool, wish)).clone()
    }

    fn requiring(&self, pool: &ObjectRef, wish: &Wish) -> Option<Lever> {
        let choice = self.choice(pool, wish);
        let path = Path::of("spec/template/spec/requirements");
        let lever =
            Lever::setting(pool, &self.objects[pool], &path, json!(choice.rules), Reach::Choice);
        let reasons = choice.reasons.iter().map(|reason| format!("{pool}: {reason}")).join("\n");
        (!choice.reasons.is_empty()).then(|| lever.called("requirements", reasons))
    }

    fn of_pool(&self, pool: &ObjectRef, knob: Knob, all: &Knobs) -> Vec<Lever> {
        let (written, now) = (&self.objects[pool], &self.pools[pool].disruption);
        let set = |key: &str, to: Value, why: &str| {
            let path = Path::of("spec/disruption").key(key);
            with_reason(Lever::setting(pool, written, &path, to, Reach::Field), why)
        };
        let policy = Some(now.consolidation_policy.as_str()).filter(|it| !it.is_empty());
        let lever = match knob {
            Knob::Policy(to) if policy.unwrap_or(WHEN_UNDERUSED) != to => {
                let why = match to {
                    WHEN_EMPTY => "No pod is then evicted to save money.",
                    BALANCED => "Karpenter then moves pods only where the saving outweighs that.",
                    _ => "Karpenter then repacks nodes that are partly empty.",
                };
                set("consolidationPolicy", json!(to), why)
            }
            Knob::ConsolidateAfter(to) if now.wait() != Some(to) => {
                let why = match now.wait().is_some_and(|now| now < to) {
                    true => "A node then outlasts a short lull, and its pods stay.",
                    false => "Room that is no longer needed is then given up sooner.",
                };
                return vec![set("consolidateAfter", json!(format_duration(to)), why)];
            }
            Knob::OneAtATime => {
                let usual = vec![json!({"nodes": "10%"})];
                let budgets = written["spec"]["disruption"]["budgets"].as_array().unwrap_or(&usual);
                let one = json!({"nodes": "1", "reasons": ["Underutilized"]});
                let to = budgets.iter().cloned().chain([one]).collect();
                set("budgets", to, "Only one node at a time is then drained to save money.")
            }
            Knob::Wider
            | Knob::Allow(_)
            | Knob::Like(_)
            | Knob::Renewed
            | Knob::Smallest(_)
            | Knob::Largest(_)
            | Knob::Policy(_)
            | Knob::ConsolidateAfter(_)
            | Knob::IgnorePreferences
            | Knob::LongBatch
            | Knob::NodeFee
            | Knob::Headroom(..) => return Vec::new(),
        };
        let sets_wait =
            all.iter().any(|it| matches!(it, Knob::ConsolidateAfter(to) if !to.is_zero()));
        let sets_wait = sets_wait
            && !self
                .terms
                .kept
                .iter()
                .any(|it| it.covers(pool, "spec.disruption.consolidateAfter"));
        let lacks_wait = written["spec"]["disruption"]["consolidateAfter"].is_null() && !sets_wait;
        let why = "That is the default, which the API server no longer fills in.";
        lacks_wait
            .then(|| set("consolidateAfter", json!("0s"), why))
            .into_iter()
            .chain([lever])
            .collect()
    }

    /// Gives None if this Karpenter lacks an option that the knob needs.
    fn of_cluster(&self, knob: Knob) -> Option<Vec<Lever>> {
        let option = |name: &str, to: Value, why: &str| {
            let mut all = of_karpenter(&self.start, &self.terms.build).into_iter();
            Some(with_reason(all.find(|lever| lever.name == name && lever.to == to)?, why))
        };
        Some(match knob {
            Knob::IgnorePreferences => {
                let why = "Karpenter then buys no node for a preferred affinity or a soft spread, so pods may lie closer together.";
                vec![option("preference-policy", json!("Ignore"), why)?]
            }
            Knob::LongBatch => {
                let why = "Karpenter then sees more pods at once, and buys fewer and fuller nodes.";
                ["batch-max-duration", "batch-idle-duration"]
                    .into_iter()
                    .map(|flag| option(flag, json!("30s"), why))
                    .collect::<Option<_>>()?
            }
            Knob::NodeFee => {
                self.terms.build.gates.get("NodeOverlay")?;
                let fee = self.start.cloud.billing.node_fee;
                let overlay = json!({
                    "apiVersion": "karpenter.sh/v1alpha1", "kind": "NodeOverlay", "metadata": {"name": "node-fee"},
                    "spec": {"requirements": [], "priceAdjustment": format!("+{fee}")},
                });
                let why = format!(
                    "Add a NodeOverlay that tells Karpenter of the fee of {fee} for each node, so that it prefers fewer."
                );
                let gate = option("NodeOverlay", json!(true), "The overlay needs it.");
                gate.into_iter().chain([Lever::adding("NodeOverlay", vec![overlay], why)]).collect()
            }
            Knob::Headroom(count, like) => {
                let wanted = &self.demand.all[like];
                let why = format!(
                    "Add {} of the size of a pod of {}. Its pods then take their room, and need not wait for a node.",
                    counted(count as usize, "placeholder"),
                    churnlab_journal::history::lasting_name(wanted.name.to_string()),
                );
                let lever = placeholders(
                    count,
                    &wanted.pod.requests,
                    &written_pod(&wanted.manifest)["spec"],
                    why,
                );
                (!self.objects.contains_key(&lever.object)).then_some(vec![lever])?
            }
            Knob::Wider
            | Knob::Allow(_)
            | Knob::Like(_)
            | Knob::Renewed
            | Knob::Smallest(_)
            | Knob::Largest(_)
            | Knob::Policy(_)
            | Knob::ConsolidateAfter(_)
            | Knob::OneAtATime => Vec::new(),
        })
    }
}

fn with_reason(lever: Lever, why: &str) -> Lever {
    let (name, description) = (lever.name.clone(), format!("{} {why}", lever.description));
    lever.called(&name, description)
}
