//! The knobs that are worth turning for a cluster, and the candidates that a search begins with.

use std::time::Duration;

use churnlab_k8s::amount;
use itertools::Itertools;

use crate::knobs::{BALANCED, Example, FEWEST_NODES, Knob, Knobs, WHEN_EMPTY, WHEN_UNDERUSED};
use crate::subject::Subject;

const SIZES: [u32; 4] = [32, 16, 8, 4];
const SOON: Duration = Duration::from_mins(1);
const LATER: Duration = Duration::from_mins(10);
/// Core got the policy `Balanced` in this minor version of v1.
const BALANCED_SINCE: u64 = 14;
/// Headroom must hold the pods that come while a node boots.
const BOOT: Duration = Duration::from_mins(2);

impl Subject {
    /// The likeliest to help come first.
    pub(crate) fn knobs(&self) -> Vec<Knob> {
        let cores =
            |pool: &str| self.cores_bought(pool).iter().map(|(_, cores)| cores).sum::<f64>();
        let cores = self.pools.keys().map(|pool| cores(&pool.name)).fold(0.0, f64::max);
        let sizes = SIZES.into_iter().filter(|size| f64::from(*size) * FEWEST_NODES <= cores);
        let release = self.terms.build.release.trim_start_matches("v1.").split('.').next();
        let has_balanced =
            release.and_then(|it| it.parse().ok()).is_some_and(|it: u64| it >= BALANCED_SINCE);
        let has_preferences = self.demand.all.iter().any(|wanted| wanted.pod.has_preferences());
        let is_for_waits = self.terms.max_wait.is_some();

        let mut all = Vec::from_iter(self.headroom().into_iter().filter(|_| is_for_waits));
        all.extend((self.start.cloud.billing.node_fee > 0.0).then_some(Knob::NodeFee));
        all.extend(sizes.clone().take(2).map(Knob::Smallest));
        all.extend([Example::CheapestPacking, Example::Today].map(Knob::Like));
        all.push(Knob::Renewed);
        all.extend(has_preferences.then_some(Knob::IgnorePreferences));
        all.extend(has_balanced.then_some(Knob::Policy(BALANCED)));
        all.extend([SOON, 3 * SOON, LATER].map(Knob::ConsolidateAfter));
        all.extend([WHEN_EMPTY, WHEN_UNDERUSED].map(Knob::Policy));
        all.extend(sizes.skip(2).map(Knob::Smallest).chain([8, 4].map(Knob::Largest)));
        all.extend([Knob::Wider, Knob::ConsolidateAfter(Duration::ZERO), Knob::LongBatch]);
        all.extend((self.start.layout.len() > 10).then_some(Knob::OneAtATime));
        all.into_iter().chain(self.headroom()).unique_by(|knob| format!("{knob:?}")).collect()
    }

    /// The rules of thumb are among the first, so that no pick is worse than one of those.
    pub(crate) fn seeds(&self) -> Vec<Knobs> {
        let mut base = Knobs::from([Knob::Wider]);
        base.extend(self.terms.allowed.iter().copied().map(Knob::Allow));
        // The same nodes for less money is a gain that moves each pod once.
        let twins = &base | &Knobs::from([Knob::Like(Example::Today), Knob::Renewed]);
        let mut rules = self.pools.values().map(|pool| &pool.disruption);
        // Other shapes help little in a pool that leaves its nodes as they are.
        base.extend(
            rules
                .clone()
                .any(|it| it.consolidation_policy == WHEN_EMPTY)
                .then_some(Knob::Policy(WHEN_UNDERUSED)),
        );
        base.extend(
            rules
                .any(|it| it.wait().is_none_or(|wait| wait > SOON))
                .then_some(Knob::ConsolidateAfter(SOON)),
        );
        let of_thumb = [Knob::Wider, Knob::ConsolidateAfter(LATER), Knob::Policy(WHEN_EMPTY)];
        // Karpenter buys the cheapest node that fits, so a smallest size alone gets nodes that are short of memory.
        let suited = Knob::Like(Example::CheapestPacking).added_to(&base);
        let on_suited = self.knobs().into_iter().map(|knob| knob.added_to(&suited));
        let on_twins = [Knob::Policy(WHEN_EMPTY).added_to(&twins), twins];
        [base]
            .into_iter()
            .chain(of_thumb.map(|knob| [knob].into()))
            .chain(on_twins)
            .chain(on_suited)
            .collect()
    }

    /// Room for the steepest rise of the load, and for half of it, in pods of the workload that rises most.
    fn headroom(&self) -> Vec<Knob> {
        let cpu = |index: usize| amount(&self.demand.all[index].pod.requests, "cpu").as_f64();
        let rises = self.demand.all.iter().enumerate().flat_map(|(index, wanted)| {
            let earlier = [0].into_iter().chain(wanted.counts.iter().map(|(_, count)| *count));
            let changes = wanted.counts.iter().zip(earlier).filter(|((at, _), _)| !at.is_zero());
            changes.map(move |((at, count), earlier)| {
                (*at, index, (*count as f64 - earlier as f64) * cpu(index))
            })
        });
        let rises = &rises.sorted_by_key(|(at, ..)| *at).collect_vec();
        let while_booting =
            |first: usize| rises[first..].iter().take_while(move |it| it.0 < rises[first].0 + BOOT);
        let rise = |first: usize| while_booting(first).map(|(.., cores)| cores).sum::<f64>();
        let steepest =
            (0..rises.len()).map(|first| (first, rise(first))).max_by(|a, b| a.1.total_cmp(&b.1));
        let Some((first, cores)) = steepest.filter(|(_, cores)| *cores > 0.0) else {
            return Vec::new();
        };
        let like = while_booting(first).max_by(|a, b| a.2.total_cmp(&b.2)).map_or(0, |it| it.1);
        [1.0, 0.5]
            .map(|share| Knob::Headroom((share * cores / cpu(like)).ceil() as u64, like))
            .into()
    }
}
