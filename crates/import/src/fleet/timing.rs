//! How long a node takes to join and to turn Ready, from timestamps.

use std::time::Duration;

use churnlab_k8s::format_duration;
use jiff::Timestamp;

use crate::dump::Dump;
use crate::notes::Notes;

const USUAL: Timing = Timing { boot: Duration::from_secs(60), ready: Duration::from_secs(15) };
/// Karpenter gives up on a node after this long. A Ready mark that is later is a recovery, not a start.
const LONGEST: Duration = Duration::from_secs(15 * 60);

#[derive(Debug, Clone, Copy)]
pub(crate) struct Timing {
    pub(crate) boot: Duration,
    pub(crate) ready: Duration,
}

impl Timing {
    pub(crate) fn measure(dump: &Dump, notes: &mut Notes) -> Self {
        let (mut boots, mut readies) = (Vec::new(), Vec::new());
        for claim in dump.all("NodeClaim").map(|claim| &claim.facts) {
            let Some(node) = claim.node.as_ref().and_then(|name| dump.get("Node", name)) else {
                continue;
            };
            boots.extend(between(claim.launched.or(claim.created), node.facts.created));
            readies.extend(between(node.facts.created, node.facts.ready));
        }
        let source = match boots.len() {
            0 => "which is a guess, as no NodeClaim has a Node".to_owned(),
            1 => "as one node did".to_owned(),
            count => format!("the median of {count} nodes"),
        };
        let boot = median(boots).unwrap_or(USUAL.boot);
        let ready = median(readies).unwrap_or(USUAL.ready);
        notes.say(format!(
            "A node joins after {} and is Ready {} later, {source}",
            format_duration(boot),
            format_duration(ready)
        ));
        Self { boot, ready }
    }
}

fn between(from: Option<Timestamp>, to: Option<Timestamp>) -> Option<Duration> {
    Duration::try_from(to?.duration_since(from?)).ok().filter(|it| *it <= LONGEST)
}

fn median(mut durations: Vec<Duration>) -> Option<Duration> {
    durations.sort();
    durations.get(durations.len() / 2).copied()
}
