//! The terms of the cloud that hold beside the steps: its bill, and the spot instances that it takes back by chance.

use std::convert::Infallible;
use std::time::Duration;

use churnlab_journal::Event;
use churnlab_plan::{CloudPlan, Effect, Fault, Scope};

use crate::Error;
use crate::api::LAB;
use crate::lab::Lab;

/// Each instance's fate is drawn so many times within the mean, up to the bounds below.
const DRAWS: u32 = 100;
const SHORTEST_DRAW: Duration = Duration::from_secs(1);
const LONGEST_DRAW: Duration = Duration::from_secs(30);

impl Lab<'_> {
    /// Call it at time zero, and for each `cloud` step.
    pub(crate) fn follow_terms(&self, cloud: &CloudPlan) {
        self.interrupt_every.set(cloud.interrupt_every);
        if self.plan.clouds().any(|cloud| cloud.billing != Default::default()) {
            self.log.record(Event::Billing(cloud.billing));
        }
    }

    /// Returns only if the cloud fails.
    pub(crate) async fn interrupt_by_chance(&self) -> Result<Infallible, Error> {
        if self.plan.clouds().all(|cloud| cloud.interrupt_every.is_none()) {
            return std::future::pending().await;
        }
        loop {
            let mean = self.interrupt_every.get();
            let period =
                mean.map_or(LONGEST_DRAW, |mean| (mean / DRAWS).clamp(SHORTEST_DRAW, LONGEST_DRAW));
            self.clock.sleep(period).await;
            if let Some(mean) = mean {
                let probability = Some(1.0 - (-period.div_duration_f64(mean)).exp());
                self.cloud.inject(&Fault {
                    probability,
                    ..Fault::optional(Effect::INTERRUPTION, Scope::spot(), LAB)
                })?;
            }
        }
    }
}
