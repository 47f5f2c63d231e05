//! The steps that act on the run itself.

use churnlab_documents::Result;
use churnlab_documents::shape::Shape::{Duration, Flag, Map, Text};
use churnlab_documents::shape::{Key, Record, SCALARS};
use churnlab_documents::tree::Node;
use churnlab_plan::Action;

use super::DEFAULT_TIMEOUT;
use crate::grammar::Component;
use crate::read::reader::Reader;
use crate::read::versions::{karpenter_options, karpenter_version};

#[rustfmt::skip]
pub(super) static RESTART: Record = Record::new("restart", &[&[
    Key("down", Duration, "How long Karpenter stays down. Default: 0s."),
    Key("midLaunch", Flag, "Kill it once the next instance exists, before it hears of it."),
    Key("timeout", Duration, "How long to wait for that launch. Default: 10m."),
    Key("version", Text, "Start this release instead, with its CRDs."),
    Key("featureGates", Map(&Flag), "Start it with these feature gates in place of the earlier ones."),
    Key("settings", SCALARS, "Start it with these flags in place of the earlier ones."),
]]);

pub(super) fn phase(reader: &mut Reader<'_, '_>, node: &Node) -> Result<Action> {
    let name = node.name()?;
    if name.contains('.') {
        return Err(node.expected("a name without a dot"));
    }
    if reader.phases.contains(&name) {
        let error = node.error(format!("two phases are named `{name}`"));
        return Err(error.help("in a `repeat`, end the name with ${INDEX}"));
    }
    reader.phases.push(name.clone());
    Ok(Action::Phase(name))
}

pub(super) fn restart(node: &Node) -> Result<Action> {
    if node.as_str().is_some() {
        node.word::<Component>()?;
    } else {
        node.check(&RESTART)?;
    }
    let is_mid_launch = node.read("midLaunch", Node::flag)?.unwrap_or(false);
    if let Some(timeout) = node.get("timeout").filter(|_| !is_mid_launch) {
        return Err(timeout.error("`timeout` needs `midLaunch: true`"));
    }
    let timeout = node.read("timeout", Node::duration)?.unwrap_or(DEFAULT_TIMEOUT);
    let down = node.read("down", Node::duration)?.unwrap_or_default();
    let options = karpenter_options(node)?;
    match node.get("version") {
        Some(version) if is_mid_launch => Err(version.error("this cannot go with `midLaunch`")),
        Some(version) => {
            Ok(Action::Upgrade { version: karpenter_version(version)?, down, options })
        }
        None => Ok(Action::Restart { down, mid_launch: is_mid_launch.then_some(timeout), options }),
    }
}
