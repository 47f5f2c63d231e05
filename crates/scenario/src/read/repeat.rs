//! Unrolls a `repeat` step into rounds.

use std::time::Duration;

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use super::library::too_large;
use super::plan::Reader;
use crate::error::Result;
use crate::grammar::{self, Arrivals};
use crate::tree::Node;
use crate::{Round, limits};

impl Reader<'_, '_> {
    pub(super) fn rounds(&mut self, node: &Node) -> Result<Vec<Round>> {
        node.check(&grammar::REPEAT)?;
        if let Some(written) = node.get("rounds") {
            return match node.entries()?.find(|entry| entry.key != "rounds") {
                Some(other) => Err(other.at.error("this cannot go with `rounds`")),
                None => self.spelled_out(written),
            };
        }
        let steps = node.need("steps")?.items();
        let offsets = self.offsets(node)?;
        let mut rounds = Vec::new();
        for (offset, index) in offsets.iter().zip(1..) {
            let spent = self.library.values;
            rounds.push(self.round(node, index, *offset, steps)?);
            if index == 1 && (self.library.values - spent) * offsets.len() > limits::VALUES {
                return Err(too_large(&node.at));
            }
        }
        Ok(rounds)
    }

    fn spelled_out(&mut self, written: &Node) -> Result<Vec<Round>> {
        check_count(written.items().len() as u64, written)?;
        let mut rounds: Vec<Round> = Vec::new();
        for (round, index) in written.items().iter().zip(1..) {
            round.check(&grammar::ROUND)?;
            let offset = self.vars.resolve(round.need("at")?)?.duration()?;
            if rounds.last().is_some_and(|last| last.offset > offset) {
                return Err(round.need("at")?.error("this is earlier than the round before it"));
            }
            rounds.push(self.round(round, index, offset, round.items_of("steps"))?);
        }
        Ok(rounds)
    }

    fn round(
        &mut self,
        node: &Node,
        index: u32,
        offset: Duration,
        steps: &[Node],
    ) -> Result<Round> {
        self.library.spend(1, &node.at)?;
        let outer = self.vars.enter_round(index, &node.at);
        let steps = self.steps(steps)?;
        self.vars.leave_round(outer);
        Ok(Round { offset, steps })
    }

    /// The first round starts at once.
    fn offsets(&mut self, node: &Node) -> Result<Vec<Duration>> {
        let written = self.vars.resolve(node.need("times")?)?;
        let times = written.whole::<u64>()?;
        check_count(times, &written)?;
        let every = node.read("every", |every| self.vars.resolve(every)?.duration())?;
        let arrivals = node.read("arrivals", |word| self.vars.resolve(word)?.word())?;
        let mut random = None;
        if arrivals == Some(Arrivals::Random) {
            node.need("every")?;
            // A stream each, so that changing one repeat leaves the others' arrivals alone.
            random.insert(ChaCha8Rng::seed_from_u64(self.seed)).set_stream(self.draws);
            self.draws += 1;
        }
        let mean = every.unwrap_or_default().as_millis() as f64;
        let mut elapsed = 0.0;
        let offset = |_| {
            let offset = Duration::from_millis(elapsed as u64);
            let share = random.as_mut().map_or(1.0, |random| -(1.0 - random.random::<f64>()).ln());
            elapsed += (mean * share).round();
            offset
        };
        Ok((0..times).map(offset).collect())
    }
}

fn check_count(rounds: u64, node: &Node) -> Result<()> {
    if rounds > limits::ROUNDS {
        return Err(node.error(format!("over the limit of {} rounds", limits::ROUNDS)));
    }
    Ok(())
}
