//! Which pods the kubelet ends to make room for a critical one. It follows `pkg/kubelet/preemption` of Kubernetes 1.34.

use churnlab_k8s::{Quantity, Resources, amount};

use super::demand::{Demand, QosClass};

/// Positions in `others`, or `None` if no set of them frees what is `missing`.
pub(super) fn victims(pod: &Demand, others: &[&Demand], missing: &Resources) -> Option<Vec<usize>> {
    let lesser = || (0..others.len()).filter(|it| others[*it].rank.priority < pod.rank.priority);
    let mut victims = Vec::new();
    // A class gives up only what the whole of the classes below it could not.
    for class in [QosClass::Guaranteed, QosClass::Burstable, QosClass::BestEffort] {
        let below = lesser().filter(|it| others[*it].rank.class < class);
        let mut needed = below
            .chain(victims.clone())
            .fold(missing.clone(), |needed, it| less(needed, others[it]));
        let mut choices: Vec<_> = lesser().filter(|it| others[*it].rank.class == class).collect();
        while !needed.is_empty() {
            let size = |it: usize| ["memory", "cpu"].map(|name| amount(&others[it].requests, name));
            let best = choices.iter().copied().min_by(|a, b| {
                let by_distance =
                    distance(&needed, others[*a]).total_cmp(&distance(&needed, others[*b]));
                by_distance.then(size(*a).cmp(&size(*b)))
            })?;
            choices.retain(|it| *it != best);
            needed = less(needed, others[best]);
            victims.push(best);
        }
    }
    Some(victims)
}

fn less(mut needed: Resources, pod: &Demand) -> Resources {
    needed.retain(|name, quantity| {
        *quantity = *quantity - amount(&pod.requests, name);
        *quantity > Quantity::ZERO
    });
    needed
}

/// How far a pod falls short of covering the need by itself.
fn distance(needed: &Resources, pod: &Demand) -> f64 {
    let uncovered = |(name, quantity): (&String, &Quantity)| {
        (1.0 - amount(&pod.requests, name).as_f64() / quantity.as_f64()).max(0.0).powi(2)
    };
    needed.iter().map(uncovered).sum()
}
