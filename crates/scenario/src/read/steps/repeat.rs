//! Unrolls a `repeat` step into rounds.

use std::time::Duration;

use churnlab_documents::shape::Shape::{
    Count, Duration as Period, Many, Record as Of, Word as OneOf,
};
use churnlab_documents::shape::{Key, Record};
use churnlab_documents::tree::Node;
use churnlab_documents::word::Word;
use churnlab_documents::{Result, limits};
use churnlab_plan::words::Arrivals;
use churnlab_plan::{RandomArrivals, Round, Step};

use super::STEP;
use crate::read::library::too_large;
use crate::read::reader::Reader;

#[rustfmt::skip]
pub(super) static REPEAT: Record = Record::new("repeat", &[&[
    Key("times", Count, "How many rounds."),
    Key("every", Period, "From the start of one round to the next. Default: 0s."),
    Key("arrivals", OneOf(Arrivals::words), "With random, every is the mean of seeded exponential gaps."),
    Key("steps", Many(&Of(&STEP)), "What each round does."),
    Key("rounds", Many(&Of(&ROUND)), "Each round spelled out, in place of times and steps. With random arrivals, further runs draw their own."),
]]);

#[rustfmt::skip]
static ROUND: Record = Record::new("round", &[&[
    Key("at", Period, "From the start of the repeat step."),
    Key("steps", Many(&Of(&STEP)), "What the round does."),
]]);

impl Reader<'_, '_> {
    pub(super) fn rounds(&mut self, node: &Node) -> Result<Vec<Round>> {
        node.check(&REPEAT)?;
        let every = node.read("every", |every| self.vars.resolve(every)?.duration())?;
        let random = self.random_arrivals(node, every)?;
        if let Some(written) = node.get("rounds") {
            // Random arrivals stay beside their rounds, for further runs to draw anew.
            let fits = |key: &str| match key {
                "every" | "arrivals" => random.is_some(),
                other => other == "rounds",
            };
            return match node.entries()?.find(|entry| !fits(&entry.key)) {
                Some(other) => Err(other.at.error("this cannot go with `rounds`")),
                None => self.spelled_out(written, random),
            };
        }
        let steps = node.need("steps")?.items();
        let written = self.vars.resolve(node.need("times")?)?;
        let times = written.whole::<u64>()?;
        check_count(times, &written)?;
        let offsets: Vec<_> = match random {
            Some(random) => random.offsets(self.seed).take(times as usize).collect(),
            None => (0..times as u32).map(|index| every.unwrap_or_default() * index).collect(),
        };
        let mut rounds = Vec::new();
        for (&offset, index) in offsets.iter().zip(1..) {
            let spent = self.library.values;
            rounds.push(Round { offset, random, steps: self.round(node, index, steps)? });
            if index == 1 && (self.library.values - spent) * offsets.len() > limits::VALUES {
                return Err(too_large(&node.at));
            }
        }
        Ok(rounds)
    }

    fn random_arrivals(
        &mut self,
        node: &Node,
        every: Option<Duration>,
    ) -> Result<Option<RandomArrivals>> {
        let arrivals = node.read("arrivals", |word| self.vars.resolve(word)?.word())?;
        if arrivals != Some(Arrivals::Random) {
            return Ok(None);
        }
        node.need("every")?;
        self.draws += 1;
        Ok(every.map(|mean| RandomArrivals { mean, stream: self.draws - 1 }))
    }

    fn spelled_out(
        &mut self,
        written: &Node,
        random: Option<RandomArrivals>,
    ) -> Result<Vec<Round>> {
        check_count(written.items().len() as u64, written)?;
        let mut rounds: Vec<Round> = Vec::new();
        for (round, index) in written.items().iter().zip(1..) {
            round.check(&ROUND)?;
            let offset = self.vars.resolve(round.need("at")?)?.duration()?;
            if rounds.last().is_some_and(|last| last.offset > offset) {
                return Err(round.need("at")?.error("this is earlier than the round before it"));
            }
            let steps = self.round(round, index, round.items_of("steps"))?;
            rounds.push(Round { offset, random, steps });
        }
        Ok(rounds)
    }

    fn round(&mut self, node: &Node, index: u32, steps: &[Node]) -> Result<Vec<Step>> {
        self.library.spend(1, &node.at)?;
        let outer = self.vars.enter_round(index, &node.at);
        let steps = self.steps(steps)?;
        self.vars.leave_round(outer);
        Ok(steps)
    }
}

fn check_count(rounds: u64, node: &Node) -> Result<()> {
    if rounds > limits::ROUNDS {
        return Err(node.error(format!("over the limit of {} rounds", limits::ROUNDS)));
    }
    Ok(())
}
