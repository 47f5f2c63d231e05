//! The steps of the timeline: a row for each, with the function that reads it.

mod checks;
mod objects;
mod repeat;
mod replay;
mod run;

use std::sync::LazyLock;
use std::time::Duration;

use churnlab_documents::Result;
use churnlab_documents::shape::Shape::{
    self, Count, Duration as Period, Either, Many, Map, Object, Record as Of, Scalar, Text,
    Word as OneOf,
};
use churnlab_documents::shape::{Key, MANIFESTS, Record};
use churnlab_documents::tree::{Entry, Node};
use churnlab_documents::word::Word;
use churnlab_plan::{A_FAULT, Action, Step};

use super::reader::Reader;
use crate::grammar::{CLOUD, CONDITIONS, Component, Measure};

pub(super) const LOAD: Shape = Map(&Either(&[Scalar, Map(&Scalar)]));
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(600);

pub(crate) struct Verb {
    pub(crate) key: Key,
    /// Its value, as the manual shows it.
    pub(crate) example: &'static str,
    read: Read,
}

#[derive(Clone, Copy)]
enum Read {
    One(fn(&mut Reader<'_, '_>, &Node) -> Result<Action>),
    /// The value may be left out.
    Optional(fn(&Node) -> Result<Action>),
    /// It becomes several actions, such as one for each target that it names.
    EachTarget(fn(&mut Reader<'_, '_>, &Node) -> Result<Vec<Action>>),
    /// It replaces variables itself, once it knows what is a manifest or a round. Its variant may omit all that it has.
    AsWritten(fn(&mut Reader<'_, '_>, &Node) -> Result<Option<Action>>),
}

#[rustfmt::skip]
pub(crate) static VERBS: &[Verb] = &[
    verb("apply", MANIFESTS, "worker.yaml", "Creates or updates objects, server-side.", Read::AsWritten(objects::apply)),
    verb("wait", Period, "5m", "Lets lab time pass.", Read::One(|_, it| it.duration().map(Action::Wait))),
    verb("expect", Many(&Of(&CONDITIONS)), "{pods.running: 3}", "Checks conditions now.", Read::One(checks::expect)),
    verb("scale", Map(&Count), "{Deployment/web: 5}", "Sets replicas, by Kind/name.", Read::EachTarget(objects::scale)),
    verb("load", LOAD, "{Deployment/web: {cpu: 8}}", "Sets a workload's whole demand: CPU, memory, or a metric of its autoscaler.", Read::EachTarget(super::load::load)),
    verb("patch", Either(&[Of(&objects::PATCH), Map(&Object)]), "{NodePool/workers: {spec: {weight: 5}}}",
        "Edits live objects, by Kind/name.", Read::EachTarget(objects::patch)),
    verb("delete", Many(&Either(&[Text, Of(&objects::DELETE)])), "Deployment/web", "Deletes live objects.", Read::EachTarget(objects::delete)),
    verb("until", Of(&checks::UNTIL), "{pods.running: 3, timeout: 5m}", "Waits until all of the conditions hold.", Read::One(checks::until)),
    verb("always", Of(&checks::DURING), "{nodes.live: 1, for: 10m}", "The conditions hold throughout a period.", Read::One(checks::always)),
    verb("never", Of(&checks::DURING), r#"{pods.evicted: "> 0", for: 10m}"#, "The conditions never all hold during a period.", Read::One(checks::never)),
    verb("settle", Either(&[Period, Of(&checks::SETTLE)]), "2m", "Waits until no claim, node or pod has changed for this long.", Read::Optional(checks::settle)),
    verb("repeat", Of(&repeat::REPEAT), "{times: 10, every: 30s, steps: [wait: 5s]}",
        "Runs steps several times, counting ${INDEX} from 1.", Read::AsWritten(|reader, it| Ok(Some(Action::Repeat(reader.rounds(it)?))))),
    verb("replay", Many(&Either(&[Text, Of(&replay::USE)])), "morning.csv", "Plays recordings of replicas, load or jobs at once, and lasts as long as they do.", Read::EachTarget(replay::replay)),
    verb("phase", Text, "steady", "Starts a phase, which has metrics of its own.", Read::One(run::phase)),
    verb("measure", OneOf(Measure::words), "churn", "Counts nodes.churn_per_hour from here.",
        Read::One(|_, it| it.word().map(|Measure::Churn| Action::MeasureChurn))),
    verb("restart", Either(&[OneOf(Component::words), Of(&run::RESTART)]), "karpenter", "Kills Karpenter and starts it again.", Read::Optional(run::restart)),
    verb("cloud", Of(&CLOUD), "{advertise: actual}", "Changes the cloud from here on, by merging over it.",
        Read::One(|reader, it| Ok(Action::Cloud(reader.change_cloud(it)?.into())))),
    verb("fault", A_FAULT, "drift", "Arms a fault, or strikes existing instances.", Read::One(|reader, it| reader.fault(it).map(Action::Fault))),
    verb("pin", Of(&objects::PIN), "{pod: injector.yaml, rule: free}", "Creates a pod on a node that a rule picks.", Read::AsWritten(objects::pin)),
];

pub(super) static STEP: Record = Record::new("step", &[]).with(&KEYS);
static KEYS: LazyLock<Vec<Key>> = LazyLock::new(|| VERBS.iter().map(|verb| verb.key).collect());

const fn verb(
    name: &'static str,
    shape: Shape,
    example: &'static str,
    meaning: &'static str,
    read: Read,
) -> Verb {
    Verb { key: Key(name, shape, meaning), example, read }
}

impl Reader<'_, '_> {
    pub(super) fn steps(&mut self, written: &[Node]) -> Result<Vec<Step>> {
        let mut steps = Vec::new();
        for node in written {
            if !node.is_map() {
                return Err(node.expected("a step such as `wait: 5m`"));
            }
            node.check(&STEP)?;
            let entry = match node.entries()?.as_slice() {
                [entry] => entry,
                [] => return Err(node.error("this step is empty")),
                [_, second, ..] => {
                    let error = second.at.error("a step has one key");
                    return Err(error.help(format!("start another step, with `- {}:`", second.key)));
                }
            };
            self.library.spend(10, &node.at)?;
            let actions = self.actions(entry)?;
            let actions = self.follow_node_classes()?.into_iter().chain(actions);
            steps.extend(actions.map(|action| Step { action, origin: entry.at.origin() }));
        }
        Ok(steps)
    }

    fn actions(&mut self, Entry { key, at, value, .. }: &Entry) -> Result<Vec<Action>> {
        let verb = VERBS.iter().find(|verb| verb.key.0 == key).expect("the step's key was checked");
        if value.is_null() && !matches!(verb.read, Read::Optional(_)) {
            return Err(at.error(format!("`{key}` needs a value")));
        }
        let resolved = |reader: &mut Self| {
            reader.library.spend(value.weight(), at)?;
            reader.vars.resolve(value)
        };
        match verb.read {
            Read::AsWritten(read) => read(self, value).map(Vec::from_iter),
            Read::Optional(read) => Ok(vec![read(&resolved(self)?)?]),
            Read::One(read) => resolved(self).and_then(|value| Ok(vec![read(self, &value)?])),
            Read::EachTarget(read) => {
                let value = resolved(self)?;
                let actions = Some(read(self, &value)?).filter(|actions| !actions.is_empty());
                actions.ok_or_else(|| value.error("this names no object"))
            }
        }
    }
}
