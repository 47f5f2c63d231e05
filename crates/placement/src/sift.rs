//! Narrows a pool's offers to those that can take a pod. The test that leaves none is the obstacle.

use churnlab_catalog::{Flavor, Offering};
use churnlab_k8s::karpenter::Requirement;
use churnlab_k8s::{Quantity, Resources, amount};
use itertools::Itertools;

use crate::constraint::{Constraint, Source};
use crate::machine::Offer;
use crate::obstacle::{Mismatch, Obstacle, Shortfall};
use crate::pool::{Pool, footprint};
use crate::resources::copies;
use crate::workload::Workload;

type Sifted<'s> = Result<Vec<Offer<'s>>, Box<Obstacle>>;

impl Pool<'_> {
    /// Why it can launch nothing at all, for any pod.
    pub fn why_no_offerings(&self) -> Option<Obstacle> {
        let all = self
            .flavors
            .iter()
            .flat_map(|it| it.offerings.iter().map(move |offering| (it, offering)));
        match self.exclusion(all.collect()) {
            Some(mismatch) => Some(Obstacle::NoOffering(mismatch)),
            None => self.lack_of_choice(&self.offers()),
        }
    }

    /// The requirement of its own that rules out all of these, if they are all ruled out.
    pub fn exclusion(&self, offerings: Vec<(&Flavor, &Offering)>) -> Option<Mismatch> {
        self.mismatch(&self.rules, offerings)
    }

    /// What Karpenter could launch here for the pod. `held` counts against the limits, which are ignored without it.
    pub fn options(
        &self,
        workload: &Workload,
        constraints: &[Constraint],
        held: Option<&Resources>,
    ) -> Sifted<'_> {
        if self.is_static() {
            return Err(Obstacle::Static.into());
        }
        if let Some(why) = &self.not_ready {
            return Err(Obstacle::NotReady(why.clone()).into());
        }
        if let Some(obstacle) = self.allowed.is_empty().then(|| self.why_no_offerings()).flatten() {
            return Err(obstacle.into());
        }
        let offers = self.sift(self.offers(), workload, constraints, held)?;
        self.lack_of_choice(&offers).map_or(Ok(offers), |obstacle| Err(obstacle.into()))
    }

    /// Can this pod run on these offers of this pool, and if not, why not.
    pub fn sift<'s>(
        &'s self,
        mut offers: Vec<Offer<'s>>,
        workload: &Workload,
        constraints: &[Constraint],
        held: Option<&Resources>,
    ) -> Sifted<'s> {
        if let Some(taint) =
            self.spec.template.spec.taints.iter().find(|it| !workload.tolerates(it))
        {
            let value = taint.value.iter().map(|value| format!("={value}")).join("");
            return Err(Obstacle::Taint(format!("{}{value}:{}", taint.key, taint.effect)).into());
        }
        offers = self.with_labels(offers, &Source::Selector, &workload.terms)?;
        for Constraint { source, terms } in workload.volumes.iter().chain(constraints) {
            offers = self.with_labels(offers, source, terms)?;
        }
        offers = with_free_ports(offers, workload)?;
        offers = with_room(offers, &workload.requests)?;
        held.into_iter().try_fold(offers, |offers, held| self.within_limits(offers, held))
    }

    pub fn lack_of_choice(&self, offers: &[Offer<'_>]) -> Option<Obstacle> {
        self.min_values_rules().filter(|_| self.insists_on_choice).find_map(|rule| {
            let values = self.by_value(rule, offers, |_| 1).len();
            (Some(values) < rule.min_values)
                .then(|| Obstacle::TooLittleChoice { rule: rule.clone(), values })
        })
    }

    fn with_labels<'s>(
        &self,
        offers: Vec<Offer<'s>>,
        source: &Source,
        terms: &[Vec<Requirement>],
    ) -> Sifted<'s> {
        let meets = |it: &Offer| {
            terms.iter().any(|term| self.meets_all(term, it.machine.flavor, it.offering))
        };
        keep(offers, meets, |all| {
            let all = all.iter().map(|it| (it.machine.flavor, it.offering)).collect();
            let mismatch = terms.first().and_then(|term| self.mismatch(term, all));
            Some(Obstacle::Labels { source: source.clone(), mismatch })
        })
    }

    /// A rule that nothing meets is the plainest cause, so that is looked for first.
    fn mismatch(&self, rules: &[Requirement], all: Vec<(&Flavor, &Offering)>) -> Option<Mismatch> {
        let alone = rules.iter().map(std::slice::from_ref);
        let in_turn = (1..rules.len()).map(|last| &rules[..=last]);
        let is_met = |rules: &[Requirement]| {
            all.iter().any(|(flavor, it)| self.meets_all(rules, flavor, it))
        };
        let (rule, earlier) = alone.chain(in_turn).find(|rules| !is_met(rules))?.split_last()?;
        // An earlier rule is named only if the last one could be met without it.
        let mut beside = earlier.to_vec();
        for index in (0..beside.len()).rev() {
            let dropped = beside.remove(index);
            if is_met(&[&beside[..], std::slice::from_ref(rule)].concat()) {
                beside.insert(index, dropped);
            }
        }
        let left = all.iter().filter(|(flavor, it)| self.meets_all(&beside, flavor, it));
        let offered = left.flat_map(|(flavor, it)| self.values(rule.standard_key(), flavor, it));
        let offered = offered.map(str::to_owned).collect();
        Some(Mismatch { rule: rule.clone(), beside, offered })
    }

    fn within_limits<'s>(&self, offers: Vec<Offer<'s>>, held: &Resources) -> Sifted<'s> {
        self.limits.iter().try_fold(offers, |offers, (resource, limit)| {
            let (held, adds) =
                (amount(held, resource), |it: &Offer| footprint(it.machine.flavor, resource));
            keep(
                offers,
                |it| held + adds(it) <= *limit,
                |all| {
                    let least = all.iter().min_by_key(|it| adds(it))?;
                    let (resource, flavor) = (resource.clone(), least.machine.name().to_owned());
                    Some(Obstacle::Limit {
                        resource,
                        limit: *limit,
                        held,
                        flavor,
                        adds: adds(least),
                    })
                },
            )
        })
    }
}

fn with_free_ports<'s>(offers: Vec<Offer<'s>>, workload: &Workload) -> Sifted<'s> {
    let clash = |offer: &Offer| {
        let mut daemons = offer.machine.residents.iter();
        daemons.find_map(|it| {
            Some(Obstacle::HostPort {
                port: workload.shared_port(it)?,
                daemon_set: it.name.clone(),
            })
        })
    };
    keep(offers, |it| workload.ports.is_empty() || clash(it).is_none(), |all| clash(all.first()?))
}

fn with_room<'s>(offers: Vec<Offer<'s>>, requests: &Resources) -> Sifted<'s> {
    let shortfall = |Offer { machine, .. }: &Offer| {
        let fits_really = copies(requests, &machine.room) > 0;
        let wanted = requests.iter().filter(|(_, needed)| **needed > Quantity::ZERO);
        let shortfalls = wanted.map(|(resource, needed)| Shortfall {
            flavor: machine.name().to_owned(),
            resource: resource.clone(),
            needed: *needed,
            room: amount(&machine.believed, resource),
            daemon_sets: amount(&machine.overhead, resource),
            real_room: fits_really.then(|| amount(&machine.room, resource)),
        });
        shortfalls.max_by(|a, b| a.share().total_cmp(&b.share()))
    };
    keep(
        offers,
        |it| copies(requests, &it.machine.believed) > 0,
        |all| {
            all.iter()
                .filter_map(shortfall)
                .min_by(|a, b| a.share().total_cmp(&b.share()))
                .map(Obstacle::Size)
        },
    )
}

/// Those that pass. If there were some and none does, `blame` says why.
fn keep<'s>(
    offers: Vec<Offer<'s>>,
    passes: impl Fn(&Offer<'s>) -> bool,
    blame: impl FnOnce(&[Offer<'s>]) -> Option<Obstacle>,
) -> Sifted<'s> {
    let kept = Vec::from_iter(offers.iter().copied().filter(passes));
    match (kept.is_empty() && !offers.is_empty()).then(|| blame(&offers)).flatten() {
        Some(obstacle) => Err(obstacle.into()),
        None => Ok(kept),
    }
}
