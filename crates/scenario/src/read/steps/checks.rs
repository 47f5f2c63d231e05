//! The steps that judge.

use std::time::Duration;

use churnlab_documents::Result;
use churnlab_documents::shape::Shape::{Duration as Period, Word as OneOf};
use churnlab_documents::shape::{Key, Record};
use churnlab_documents::tree::{Entry, Node};
use churnlab_documents::word::Word;
use churnlab_plan::words::Settling;
use churnlab_plan::{Action, Condition};
use churnlab_text::nearest;

use super::DEFAULT_TIMEOUT;
use crate::grammar::SUBJECTS;
use crate::read::conditions::Setting;
use crate::read::reader::Reader;

const MINUTE: Duration = Duration::from_secs(60);

#[rustfmt::skip]
pub(super) static UNTIL: Record = Record::new("until", &[&[
    Key("timeout", Period, "The run fails after this. Default: 10m."),
], SUBJECTS]).with_metrics();

#[rustfmt::skip]
pub(super) static DURING: Record = Record::new("during", &[&[
    Key("for", Period, "The period."),
], SUBJECTS]).with_metrics();

#[rustfmt::skip]
pub(super) static SETTLE: Record = Record::new("settle", &[&[
    Key("quiet", Period, "How long nothing must change. Default: 1m."),
    Key("timeout", Period, "The run fails after this. Default: 30m more than quiet."),
    Key("of", OneOf(Settling::words), "With nodes, Jobs that come and go do not count, and a rollout that makes progress does not time out. With churn, a steady rate of launches and removals also ends the wait."),
]]);

pub(super) fn expect(reader: &mut Reader<'_, '_>, node: &Node) -> Result<Action> {
    conditions(reader, node).map(Action::Expect)
}

pub(super) fn until(reader: &mut Reader<'_, '_>, node: &Node) -> Result<Action> {
    let mut node = node.clone();
    let timeout = take_duration(&mut node, "timeout")?.unwrap_or(DEFAULT_TIMEOUT);
    Ok(Action::Until { conditions: conditions(reader, &node)?, timeout })
}

pub(super) fn always(reader: &mut Reader<'_, '_>, node: &Node) -> Result<Action> {
    during(reader, node).map(|(conditions, period)| Action::Always { conditions, period })
}

pub(super) fn never(reader: &mut Reader<'_, '_>, node: &Node) -> Result<Action> {
    during(reader, node).map(|(conditions, period)| Action::Never { conditions, period })
}

pub(super) fn settle(node: &Node) -> Result<Action> {
    let quiet = if node.as_str().is_some() {
        node.duration()?
    } else {
        node.check(&SETTLE)?;
        node.read("quiet", Node::duration)?.unwrap_or(MINUTE)
    };
    let timeout = node.read("timeout", Node::duration)?.unwrap_or(quiet + 30 * MINUTE);
    if timeout < quiet {
        return Err(node.need("timeout")?.error("the timeout is shorter than the quiet period"));
    }
    Ok(match node.read("of", Node::word)?.unwrap_or(Settling::Everything) {
        Settling::Everything => Action::Settle { quiet, timeout },
        of @ (Settling::Nodes | Settling::Churn) => {
            Action::SettleNodes { quiet, timeout, accepts_churn: of == Settling::Churn }
        }
    })
}

fn during(reader: &mut Reader<'_, '_>, node: &Node) -> Result<(Vec<Condition>, Duration)> {
    let mut node = node.clone();
    let period = take_duration(&mut node, "for")?.ok_or_else(|| node.error("`for` is missing"))?;
    Ok((conditions(reader, &node)?, period))
}

fn conditions(reader: &mut Reader<'_, '_>, node: &Node) -> Result<Vec<Condition>> {
    let conditions = Some(reader.conditions(node, Setting::Step)?).filter(|all| !all.is_empty());
    conditions.ok_or_else(|| node.error("this step has no condition"))
}

/// Takes a step's own key out from among its conditions.
fn take_duration(node: &mut Node, key: &str) -> Result<Option<Duration>> {
    let is_slip = |entry: &&Entry| entry.key != key && nearest(&entry.key, [key]).is_some();
    if let Some(slip) = node.entries()?.find(is_slip) {
        return Err(slip.at.error(format!("unknown key `{}`", slip.key)).suggest(&slip.key, [key]));
    }
    node.remove(key).map(|value| value.duration()).transpose()
}
