//! How long a node takes to join and to turn Ready, from timestamps.

use std::time::Duration;

use churnlab_scenario::format_duration;
use jiff::Timestamp;
use serde_json::Value;

use crate::dump::Dump;
use crate::json::text;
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
        for claim in dump.all("NodeClaim").map(|claim| &claim["facts"]) {
            let Some(node) = dump.get("Node", "", text(&claim["status"]["nodeName"])) else {
                continue;
            };
            let node = &node["facts"];
            let launched = claim["since"].get("Launched").unwrap_or(&claim["created"]);
            boots.extend(between(launched, &node["created"]));
            readies.extend(between(&node["created"], &node["since"]["Ready"]));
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

fn between(from: &Value, to: &Value) -> Option<Duration> {
    let time = |value| text(value).parse::<Timestamp>().ok();
    Duration::try_from(time(to)?.duration_since(time(from)?)).ok().filter(|it| *it <= LONGEST)
}

fn median(mut durations: Vec<Duration>) -> Option<Duration> {
    durations.sort();
    durations.get(durations.len() / 2).copied()
}
