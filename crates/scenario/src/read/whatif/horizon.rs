//! How long a run must last to reach what a change sets in motion.

use std::collections::BTreeMap;
use std::time::Duration;

use churnlab_k8s::format_duration;
use churnlab_k8s::karpenter::{ClaimSpec, NodePool, typed};
use churnlab_plan::{Doubt, DoubtKind, Manifest, ObjectRef};

/// A quiet day takes up to a few minutes. What lies further off is not tested unless `--for` asks for it.
const LONGEST_UNASKED: Duration = Duration::from_hours(24);
/// After a node's time has come, its pods must find a new one.
const AFTERMATH: Duration = Duration::from_mins(15);

/// A time after which a changed pool removes nodes that today's would still keep.
pub(super) struct Horizon {
    pool: ObjectRef,
    field: &'static str,
    after: Duration,
}

impl Horizon {
    /// `awaited` is the longest `consolidateAfter` that the cluster's settling covers.
    pub(super) fn all(
        before: &BTreeMap<ObjectRef, &Manifest>,
        after: &BTreeMap<ObjectRef, &Manifest>,
        awaited: Duration,
    ) -> Vec<Self> {
        let read = |manifest: &&Manifest| typed::<NodePool>(&manifest.object).ok();
        let pools = after.iter().filter(|(name, _)| name.kind == "NodePool");
        let mut horizons = Vec::new();
        for (name, new) in pools.filter_map(|(name, manifest)| Some((name, read(manifest)?))) {
            let old = before.get(name).and_then(read);
            let earlier_lifetime = old.as_ref().map_or(Some(ClaimSpec::DEFAULT_LIFETIME), lifetime);
            let earlier_wait = old.map_or(Some(Duration::ZERO), |old| old.spec.disruption.wait());
            let wait = new.spec.disruption.wait().filter(|wait| *wait > awaited);
            let timers = [
                ("expireAfter", lifetime(&new), earlier_lifetime),
                ("consolidateAfter", wait, earlier_wait),
            ];
            for (field, now, earlier) in timers {
                let sooner = now.filter(|now| earlier.is_none_or(|earlier| *now < earlier));
                horizons.extend(sooner.map(|after| Self { pool: name.clone(), field, after }));
            }
        }
        horizons
    }

    /// None if it is too far off to wait for unasked.
    pub(super) fn to_measure(&self) -> Option<Duration> {
        (self.after <= LONGEST_UNASKED).then_some(self.after + AFTERMATH)
    }

    pub(super) fn notice(&self, measured: Duration) -> String {
        let Self { pool, field, after } = self;
        let (after, measured) = (format_duration(*after), format_duration(measured));
        format!("the `{field}` of {pool} is now {after}, so {measured} is measured")
    }

    pub(super) fn doubt(&self, measured: Duration) -> Option<Doubt> {
        let Self { pool, field, after } = self;
        let needed = format_duration(*after + AFTERMATH);
        (measured <= *after).then(|| Doubt {
            kind: DoubtKind::BeyondTheRun,
            object: pool.to_string(),
            detail: format!(
                "With `{field}: {}` it removes nodes sooner than today, and only {} was measured.",
                format_duration(*after),
                format_duration(measured)
            ),
            remedy: format!("Measure for that long with --for {needed}."),
        })
    }
}

/// None if the pool's nodes never expire.
fn lifetime(pool: &NodePool) -> Option<Duration> {
    pool.spec.template.spec.lifetime_or_default()
}
