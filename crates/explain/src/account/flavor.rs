//! Why a claim got its flavor, and not a cheaper one.

use churnlab_catalog::Flavor;
use churnlab_diagnosis::snapshot::ClusterSnapshot;
use churnlab_journal::Event;
use churnlab_journal::history::{Claim, Pod};
use churnlab_k8s::Quantity;
use churnlab_k8s::labels::{FLAVOR, HOSTNAME};
use churnlab_placement::{Constraint, Obstacle, Offer, Pool, Source, Workload, subtract};
use churnlab_text::counted;

use super::Replay;

const MOST_RIVALS: usize = 6;

pub(super) fn choice(replay: &Replay, claim: &Claim, pods: &[&Pod]) -> Vec<String> {
    let mut refusals = replay.entries.iter().filter_map(|entry| {
        let Event::LaunchFailed { claim: name, reason, .. } = &entry.event else { return None };
        (*name == claim.state.name).then_some(reason)
    });
    let mut sentences: Vec<_> = refusals
        .next_back()
        .map(|reason| format!("The cloud refused a launch for it: {reason}."))
        .into_iter()
        .collect();
    let Some(machine) = replay.history.machine_of(claim) else { return sentences };
    let instance = &machine.instance;
    let money =
        |amount| churnlab_journal::history::price(amount, replay.history.specs.currency.as_deref());
    sentences.push(format!(
        "It got {}, {} in {}, at {} an hour.",
        instance.flavor,
        instance.capacity_type,
        instance.zone,
        money(instance.price)
    ));
    if instance.initial {
        sentences.push("The scenario's layout chose that.".to_owned());
        return sentences;
    }

    let (then, now) = (replay.until(claim.created), ClusterSnapshot::of(&replay.history));
    let Some((snapshot, now)) = ClusterSnapshot::of(&then).zip(now) else { return sentences };
    let Some(pool) = snapshot.pool(&claim.state.pool) else { return sentences };
    let offers = pool.offers();
    let is_chosen = |offer: &&Offer| {
        (offer.machine.name(), &offer.offering.zone, &offer.offering.capacity_type)
            == (&instance.flavor, &instance.zone, &instance.capacity_type)
    };
    let Some(chosen) = offers.iter().find(is_chosen) else { return sentences };

    // The claim's requests are exact, where the lab may have missed one of its pods.
    let known =
        pods.iter().map(|pod| now.workload(pod).clone()).reduce(|all, next| all.joined(&next));
    let mut load = known.unwrap_or_else(|| Workload::tolerating_all(&claim.state.name));
    load.requests = claim.state.requests.clone();
    subtract(&mut load.requests, &chosen.machine.overhead);
    load.requests.retain(|_, amount| *amount > Quantity::ZERO);
    let (listed, others): (Vec<_>, Vec<_>) = now
        .claim_spec(claim)
        .spec
        .requirements
        .into_iter()
        .partition(|requirement| requirement.key == FLAVOR);
    let own = others
        .into_iter()
        .filter(|requirement| requirement.key != HOSTNAME && pool.knows_label(&requirement.key))
        .collect();
    let constraints = [Constraint { source: Source::Claim, terms: vec![own] }];
    let cluster = snapshot.cluster();
    let held = Some(cluster.held_by(pool));

    let rival = |flavor: &Flavor| {
        let cheaper: Vec<_> = offers
            .iter()
            .copied()
            .filter(|offer| offer.machine.name() == flavor.name && offer.price < chosen.price)
            .collect();
        let Some(price) = cheaper.first().map(|offer| offer.price) else {
            return excluded(pool, flavor, chosen.price);
        };
        Some(match pool.sift(cheaper, &load, &constraints, held).map_err(|boxed| *boxed) {
            Err(Obstacle::Size(shortfall)) => (shortfall.share(), price, shortfall.to_string()),
            Err(obstacle) => (0.0, price, obstacle.to_string()),
            Ok(_) if listed.iter().all(|requirement| requirement.holds(Some(&flavor.name))) => {
                (0.0, price, "the claim allowed it, and the cloud did not take it, as it had none or picks by another rule".to_owned())
            }
            Ok(_) => (0.0, price, "Karpenter left it out of the claim, for a reason that the lab does not find".to_owned()),
        })
    };
    let mut rivals: Vec<_> =
        pool.flavors().iter().filter_map(|flavor| Some((flavor, rival(flavor)?))).collect();
    rivals.sort_by(|(_, a), (_, b)| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
    let more = rivals.len().saturating_sub(MOST_RIVALS);
    if rivals.is_empty() {
        sentences.push("Nothing on offer to its pool is cheaper.".to_owned());
    }
    sentences.extend(rivals.into_iter().take(MOST_RIVALS).map(|(flavor, (_, price, why))| {
        format!(
            "Not {} at {}, {:.0}% of the price: {why}.",
            flavor.name,
            money(price),
            price / chosen.price * 100.0
        )
    }));
    sentences
        .extend((more > 0).then(|| format!("{} missed by more.", counted(more, "cheaper flavor"))));
    sentences
}

/// A flavor that is cheaper only where the pool does not allow it. It comes after every near miss.
fn excluded(pool: &Pool, flavor: &Flavor, price: f64) -> Option<(f64, f64, String)> {
    let cheaper: Vec<_> =
        flavor.offerings.iter().filter(|offering| offering.price < price).collect();
    let lowest = cheaper.iter().map(|offering| offering.price).reduce(f64::min)?;
    let mismatch =
        pool.exclusion(cheaper.into_iter().map(|offering| (flavor, offering)).collect())?;
    let has = churnlab_text::listed(&mismatch.offered, 3);
    let has = if has.is_empty() { "no such label" } else { &has };
    Some((
        1.0,
        lowest,
        format!("the pool requires {}, and at that price it has {has}", mismatch.rule),
    ))
}
