//! Conditions that cannot hold together, whatever a run does.

use std::collections::HashMap;

use crate::{Condition, Op, Operand, Plan, Subject};

impl Plan {
    /// The first contradiction within the symptom, a step or the final expectations, in words.
    pub fn contradiction(&self) -> Option<String> {
        let symptom = &self.criteria.symptom[..];
        let in_steps = self
            .all_steps()
            .into_iter()
            .map(|step| (step.origin.as_str(), step.action.facts().conditions));
        let at_end = (
            "`expect`, the scenario's and the variant's taken together",
            &self.criteria.expect[..],
        );
        [("`symptom`", symptom)].into_iter().chain(in_steps).chain([at_end]).find_map(
            |(place, all)| {
                Some(format!("in {place}: {} cannot hold together", clash(all, symptom)?))
            },
        )
    }
}

/// What is expected of the symptom is thereby expected of the conditions that define it.
fn clash(all: &[Condition], symptom: &[Condition]) -> Option<String> {
    let mut demands = Demands::default();
    all.iter().find_map(|condition| {
        demands.narrow(condition, format!("`{condition}`")).or_else(|| {
            let mut implied = implied(condition, symptom).into_iter();
            implied.find_map(|it| demands.narrow(&it, format!("`{condition}` (so `{it}`)")))
        })
    })
}

/// What has been asked of each figure so far.
#[derive(Default)]
struct Demands(HashMap<(String, Option<String>), Bounds>);

/// The tightest on each side, and the values that are ruled out.
#[derive(Default)]
struct Bounds {
    low: Option<Bound>,
    high: Option<Bound>,
    excluded: HashMap<u64, String>,
}

struct Bound {
    value: f64,
    is_strict: bool,
    /// The condition, in words.
    source: String,
}

impl Demands {
    /// Returns the conditions that leave no value between them.
    fn narrow(
        &mut self,
        Condition { subject, op, operand }: &Condition,
        source: String,
    ) -> Option<String> {
        // Against another variant, the bounds are on the difference.
        let (variant, value) = match operand {
            Operand::Number(number) => (None, *number),
            Operand::Variant(name) => (Some(name.clone()), 0.0),
        };
        let Bounds { low, high, excluded } =
            self.0.entry((subject.to_string(), variant)).or_default();
        let is_strict = matches!(op, Op::Less | Op::Greater);
        let sides = [(&mut *low, Op::Greater, Op::AtLeast), (&mut *high, Op::Less, Op::AtMost)];
        for (side, beyond, reaching) in sides {
            let is_tighter =
                |old: &Bound| beyond.holds(value, old.value) || value == old.value && is_strict;
            if [beyond, reaching, Op::Equal].contains(op) && side.as_ref().is_none_or(is_tighter) {
                *side = Some(Bound { value, is_strict, source: source.clone() });
            }
        }
        if *op == Op::NotEqual {
            excluded.insert(value.to_bits(), source);
        }

        let (low, high) =
            low.as_ref().zip(high.as_ref()).filter(|(low, high)| low.value >= high.value)?;
        let mut sources = vec![low.source.as_str(), &high.source];
        if low.value == high.value && !low.is_strict && !high.is_strict {
            sources.push(excluded.get(&low.value.to_bits())?);
        }
        sources.dedup();
        Some(sources.join(" and "))
    }
}

fn implied(condition: &Condition, symptom: &[Condition]) -> Vec<Condition> {
    match (&condition.subject, &condition.operand, symptom) {
        (Subject::Symptom, Operand::Number(1.0), _) => symptom.to_vec(),
        (Subject::Symptom, _, [only]) => vec![Condition { op: opposite(only.op), ..only.clone() }],
        _ => Vec::new(),
    }
}

fn opposite(op: Op) -> Op {
    match op {
        Op::Equal => Op::NotEqual,
        Op::NotEqual => Op::Equal,
        Op::Less => Op::AtLeast,
        Op::AtMost => Op::Greater,
        Op::Greater => Op::AtMost,
        Op::AtLeast => Op::Less,
    }
}
