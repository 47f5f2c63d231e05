//! The seeded choices of one case.

use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

pub(super) struct CaseRng(ChaCha8Rng);

impl CaseRng {
    pub(super) fn new(seed: u64, case: u64) -> Self {
        let mut generator = ChaCha8Rng::seed_from_u64(seed);
        generator.set_stream(case);
        Self(generator)
    }

    pub(super) fn chance(&mut self, percent: u32) -> bool {
        self.0.random_range(0..100) < percent
    }

    /// Both ends included.
    pub(super) fn between(&mut self, least: u32, most: u32) -> u32 {
        self.0.random_range(least..=most)
    }

    /// The list must not be empty.
    pub(super) fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.between(0, choices.len() as u32 - 1) as usize].clone()
    }

    pub(super) fn maybe<T: Clone>(&mut self, percent: u32, choices: &[T]) -> Option<T> {
        (!choices.is_empty() && self.chance(percent)).then(|| self.pick(choices))
    }

    /// So many different items, or all if there are fewer.
    pub(super) fn some<T: Clone>(&mut self, choices: &[T], count: u32) -> Vec<T> {
        choices.sample(&mut self.0, count as usize).cloned().collect()
    }

    /// In whole seconds.
    pub(super) fn time(&mut self, least: u32, most: u32) -> String {
        format!("{}s", self.between(least, most))
    }
}
