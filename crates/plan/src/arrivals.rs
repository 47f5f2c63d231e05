//! Rounds that arrive at random.

use std::time::Duration;

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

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
