//! Conditions on metrics, objects, Events, the log and Karpenter's own metrics.

use churnlab_documents::Result;
use churnlab_documents::tree::{Entry, Node, require};
use churnlab_plan::{
    AWS_CALLS, Cause, Condition, Feature, FieldTest, FindingKind, METRICS, Metric, Op, Operand,
    Probe, Subject, Unit, path_segments,
};

use super::countable;
use super::reader::{Mention, Reader};
use super::references::selection;
use crate::grammar::{self, Presence};

/// Where conditions stand, which decides what they may refer to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Setting {
    Symptom,
    Step,
    End,
}

/// Longest first, so that `<=` is not read as `<`.
const OPS: [Op; 6] = [Op::Equal, Op::NotEqual, Op::AtMost, Op::AtLeast, Op::Less, Op::Greater];

impl Reader<'_, '_> {
    /// A map of conditions, or a list of such maps.
    pub(super) fn conditions(&mut self, node: &Node, setting: Setting) -> Result<Vec<Condition>> {
        let mut conditions = Vec::new();
        for map in node.items() {
            for entry in map.entries()? {
                if entry.value.items().is_empty() {
                    let error = entry.at.error("this has no value");
                    return Err(error.help("a comparison needs quotes: \">= 8\""));
                }
                for item in entry.value.items() {
                    conditions.extend(self.condition(entry, item, setting)?);
                }
            }
        }
        Ok(conditions)
    }

    fn condition(
        &mut self,
        entry: &Entry,
        item: &Node,
        setting: Setting,
    ) -> Result<Vec<Condition>> {
        let (probe, comparisons) = match entry.key.as_str() {
            "symptom" => return Ok(vec![self.symptom(item, setting)?]),
            "objects" => (self.objects_probe(item)?, item.get("count")),
            "events" => (events(item)?, item.get("count")),
            "finding" => (finding(item)?, item.get("count")),
            "log" => (log(item)?, item.get("count")),
            "prometheus" => (self.prometheus(item)?, Some(item.need("value")?)),
            _ => {
                let subject = self.metric(entry)?;
                return Ok(vec![self.comparison(subject, item, setting)?]);
            }
        };
        let subject = Subject::Probe(probe);
        match comparisons.map(Node::items) {
            Some(all @ [_, ..]) => {
                all.iter().map(|one| self.comparison(subject.clone(), one, setting)).collect()
            }
            _ => Ok(vec![Condition { subject, op: Op::AtLeast, operand: Operand::Number(1.0) }]),
        }
    }

    fn objects_probe(&mut self, item: &Node) -> Result<Probe> {
        let fields = field_tests(item)?;
        let selection = self.own_classes(item)?.map_or_else(|| selection(item), Ok)?;
        if selection.name.is_some() {
            self.mentions.push((Mention::Counted(selection.pattern()), item.at.clone()));
        }
        self.library.counted.push((selection.clone(), item.at.clone()));
        Ok(Probe::Objects { selection, fields })
    }

    fn prometheus(&mut self, item: &Node) -> Result<Probe> {
        item.check(&grammar::PROMETHEUS)?;
        let labels = item.read("labels", Node::texts_by_key)?.unwrap_or_default();
        let pool = labels.get("nodepool").filter(|name| !name.is_empty());
        self.library.counted.extend(pool.map(|name| (countable::pool(name), item.at.clone())));
        Ok(Probe::Prometheus { name: item.need("name")?.text()?, labels })
    }

    fn symptom(&self, item: &Node, setting: Setting) -> Result<Condition> {
        if setting == Setting::Symptom {
            return Err(item.error("the symptom cannot depend on itself"));
        }
        let is_present = item.word::<Presence>()? == Presence::Present;
        if !self.has_symptom {
            return Err(item.error("no symptom is defined").help("add a top-level `symptom`"));
        }
        let operand = Operand::Number(u8::from(is_present).into());
        Ok(Condition { subject: Subject::Symptom, op: Op::Equal, operand })
    }

    fn metric(&mut self, Entry { key, at, .. }: &Entry) -> Result<Subject> {
        let (phase, name) = Metric::split_phase(key);
        if Metric::find(key).is_none() {
            let flavors = self.flavors.iter().map(|flavor| format!("flavor.{flavor}.launched"));
            let fixed = METRICS.iter().map(|metric| metric.name).chain(grammar::CONDITIONS.names());
            let calls = AWS_CALLS.map(|call| format!("aws.calls.{call}"));
            let error = at.error(format!("unknown metric `{name}`"));
            return Err(error.suggest(name, fixed.map(str::to_owned).chain(flavors).chain(calls)));
        }
        if let Some(phase) = phase {
            require(at, "earlier phase", phase, &self.phases)?;
        }
        if Metric::aws_call_of(name).is_some() {
            self.cloud.require(Feature::AwsCalls, at)?;
        }
        if let Some(flavor) = Metric::flavor_of(name) {
            self.mentions.push((Mention::Flavor(flavor.to_owned()), at.clone()));
        }
        Ok(Subject::Metric(key.clone()))
    }

    fn comparison(&self, subject: Subject, node: &Node, setting: Setting) -> Result<Condition> {
        let (op, operand) = split(node)?;
        let operand = match operand.strip_prefix("variants.") {
            Some(_) if setting != Setting::End => {
                return Err(node.error("variants can be compared only in the final `expect`"));
            }
            Some(name) => {
                require(&node.at, "variant", name, self.variants)?;
                Operand::Variant(name.to_owned())
            }
            None => Operand::Number(number(&Node::text_at(&node.at, operand), subject.unit())?),
        };
        Ok(Condition { subject, op, operand })
    }
}

fn split(node: &Node) -> Result<(Op, &str)> {
    let text = node
        .as_str()
        .ok_or_else(|| node.expected("a value, or a comparison such as \">= 8\""))?
        .trim();
    let found = OPS.into_iter().find_map(|op| Some((op, text.strip_prefix(op.symbol())?.trim())));
    match found {
        None if text.starts_with('=') => Err(node.expected("one of ==, !=, <, <=, > and >=")),
        found => Ok(found.unwrap_or((Op::Equal, text))),
    }
}

fn number(node: &Node, unit: Unit) -> Result<f64> {
    match (node.number(), unit) {
        (Ok(number), Unit::Share) if number > 1.0 => {
            Err(node.expected("a share such as 0.6 or 60%"))
        }
        (Err(error), Unit::Share) => {
            let percent = node.str()?.strip_suffix('%').ok_or(error)?;
            Ok(Node::text_at(&node.at, percent.trim()).number()? / 100.0)
        }
        (Ok(number), _) => Ok(number),
        (Err(_), Unit::Cores) => Ok(node.quantity("cpu")?.as_f64()),
        (Err(_), Unit::Bytes) => Ok(node.quantity("memory")?.as_f64()),
        (Err(_), Unit::Seconds) => Ok(node.duration()?.as_secs_f64()),
        (Err(error), _) => Err(error),
    }
}

fn field_tests(item: &Node) -> Result<Vec<FieldTest>> {
    if item.is_map() {
        item.check(&grammar::OBJECTS)?;
    }
    let mut fields = Vec::new();
    for entry in item.read("where", Node::entries)?.into_iter().flatten() {
        if path_segments(&entry.key).is_none() {
            return Err(entry
                .key_node()
                .expected("a path such as status.conditions[type=Ready].status"));
        }
        let mut add = |op, value: &str| {
            fields.push(FieldTest { path: entry.key.clone(), op, value: value.to_owned() })
        };
        if entry.value.is_null() {
            add(Op::Equal, "null");
        }
        for test in entry.value.items() {
            let (op, value) = split(test)?;
            add(op, value);
        }
    }
    Ok(fields)
}

fn events(item: &Node) -> Result<Probe> {
    if !item.is_map() {
        return Ok(Probe::Events { reason: Some(item.text()?), kind: None, message: None });
    }
    item.check(&grammar::EVENTS)?;
    let kind = item
        .read("kind", |kind| super::kinds::check_usable(kind.str()?, &kind.at).and(kind.text()))?;
    Ok(Probe::Events {
        reason: item.read("reason", Node::text)?,
        kind,
        message: item.read("message", pattern)?,
    })
}

fn finding(item: &Node) -> Result<Probe> {
    if item.is_map() {
        item.check(&grammar::FINDING)?;
    }
    let written = if item.is_map() { item.need("kind")? } else { item };
    let named = |kind: &Node| {
        let name = kind.str()?;
        let unknown = || {
            kind.error(format!("there is no kind of finding `{name}`"))
                .suggest(name, FindingKind::names())
        };
        FindingKind::named(name).ok_or_else(unknown)
    };
    let kinds = written.items().iter().map(named).collect::<Result<Vec<_>>>()?;
    let (&kind, others) =
        kinds.split_first().ok_or_else(|| written.expected("a kind of finding"))?;
    if let Some(cause) = item.get("cause").filter(|_| !others.is_empty()) {
        return Err(cause.error("a `cause` belongs to one kind of finding"));
    }
    let cause = item.read("cause", |node| cause(node, kind))?;
    Ok(Probe::Finding {
        kind,
        others: others.to_vec(),
        cause,
        message: item.read("message", pattern)?,
    })
}

/// A cause that the kind lacks is refused, since a count of zero could never fail with it.
fn cause(node: &Node, kind: FindingKind) -> Result<Cause> {
    let name = node.str()?;
    Cause::of(kind).find(|cause| cause.name() == name).ok_or_else(|| {
        node.at
            .error(format!("a finding `{kind}` never has the cause `{name}`"))
            .suggest(name, Cause::of(kind).map(Cause::name))
    })
}

fn log(item: &Node) -> Result<Probe> {
    if !item.is_map() {
        return Ok(Probe::Log { pattern: pattern(item)? });
    }
    item.check(&grammar::LOG)?;
    Ok(Probe::Log { pattern: pattern(item.need("matches")?)? })
}

fn pattern(node: &Node) -> Result<String> {
    if let Err(error) = regex::Regex::new(node.str()?) {
        let error = error.to_string();
        let cause = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
        return Err(node.error(format!("this is not a regular expression: {cause}")));
    }
    node.text()
}
