//! KEDA's own part: it wakes a workload that has no replica, and puts one to rest whose triggers have been idle.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::time::Duration;

use churnlab_journal::{Event, Step};
use churnlab_k8s::autoscaler::{Autoscaler, ToZero};
use churnlab_plan::{ObjectRef, Selection};

use crate::Error;
use crate::api::{LAB, named};
use crate::lab::Lab;

/// A new ScaledObject is noticed within this long.
const LONGEST_PAUSE: Duration = Duration::from_secs(15);

/// Gives the milliseconds for which a trigger has been idle, which is zero while it is active. None if it has no load.
fn idle_for(load: &[(u64, f64)], activation: f64, now: u64) -> Option<u64> {
    load.last()?;
    Some(match load.iter().rposition(|(_, amount)| *amount > activation) {
        Some(active) => {
            load.get(active + 1).map_or(0, |(since, _)| now.saturating_sub(*since).max(1))
        }
        None => u64::MAX,
    })
}

impl Lab<'_> {
    pub(super) async fn scale_to_and_from_zero(&self) -> Result<Infallible, Error> {
        let mut polls = BTreeMap::new();
        loop {
            let live: Vec<_> = self
                .recorder
                .seen()
                .autoscalers
                .0
                .values()
                .filter_map(|it| it.autoscaler())
                .collect();
            let now = self.clock.now();
            let mut next = now + LONGEST_PAUSE;
            for (workload, autoscaler) in &live {
                let Some(to_zero) = &autoscaler.to_zero else { continue };
                let due = polls.entry(workload.clone()).or_insert(now);
                if *due <= now {
                    *due = now + Duration::from_secs(to_zero.polling.max(1));
                    self.poll(workload, autoscaler, to_zero).await?;
                }
                next = next.min(*due);
            }
            self.clock.pause_polling_until(next).await;
        }
    }

    async fn poll(
        &self,
        workload: &ObjectRef,
        autoscaler: &Autoscaler,
        to_zero: &ToZero,
    ) -> Result<(), Error> {
        let now = self.clock.now().as_millis() as u64;
        let triggers = autoscaler.metrics().zip(&to_zero.activation);
        let idle: Vec<_> = self.log.with_history(|history| {
            let idle = |(metric, level): (&str, &Option<f64>)| {
                Some(idle_for(history.load(&workload.to_string(), metric), (*level)?, now))
            };
            triggers.filter_map(idle).collect()
        });
        // A trigger without a load is one that fails, which leaves the workload as it is.
        let is_active = idle.contains(&Some(0));
        let has_cooled = idle.iter().all(|idle| *idle > Some(to_zero.cooldown * 1000));
        let selection = Selection {
            namespace: workload.namespace.clone(),
            ..named(&workload.kind, &workload.name)
        };
        for found in self.api.select(&selection, LAB).await? {
            let replicas = match found.object["spec"]["replicas"] == 0 {
                true if is_active => autoscaler.least,
                false if has_cooled => 0,
                true | false => continue,
            };
            self.log.record(Event::Step(Step::rescaling(workload, replicas.into())));
            self.api.scale(&found, replicas, LAB).await?;
        }
        Ok(())
    }
}
