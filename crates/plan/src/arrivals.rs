//! Rounds that arrive at random, and what else differs between the runs of one plan.

use std::time::Duration;

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use crate::{Action, Plan, Round, Step};

/// Exponential gaps between the rounds of one `repeat`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct RandomArrivals {
    pub mean: Duration,
    /// Each `repeat` has its own, so that changing one leaves the others' arrivals alone.
    pub stream: u64,
}

impl RandomArrivals {
    /// The first round starts at once.
    pub fn offsets(self, seed: u64) -> impl Iterator<Item = Duration> {
        let mut dice = ChaCha8Rng::seed_from_u64(seed);
        dice.set_stream(self.stream);
        let mean = self.mean.as_millis() as f64;
        let next =
            move |millis: &f64| Some(millis + (mean * -(1.0 - dice.random::<f64>()).ln()).round());
        std::iter::successors(Some(0.0), next).map(|millis| Duration::from_millis(millis as u64))
    }
}

impl Plan {
    /// The plan of the `run`th repeat, counted from 1. Each has a seed, and so arrivals, of its own.
    pub fn for_run(&self, run: u32) -> Self {
        let mut plan = self.clone();
        if run > 1 {
            plan.seed = self.seed.wrapping_add(u64::from(run) - 1);
            redraw(&mut plan.steps, plan.seed);
        }
        plan
    }
}

fn redraw(steps: &mut [Step], seed: u64) {
    for step in steps {
        let Action::Repeat(rounds) = &mut step.action else { continue };
        let random = rounds.first().and_then(|round| round.random);
        let mut offsets = random.into_iter().flat_map(|random| random.offsets(seed));
        for Round { offset, steps, .. } in rounds {
            *offset = offsets.next().unwrap_or(*offset);
            redraw(steps, seed);
        }
    }
}
