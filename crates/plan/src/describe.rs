//! Conditions, objects and faults as one short line each.

use std::fmt::{self, Display, Formatter};

use churnlab_k8s::labels::Labels;
use churnlab_text::listed;
use itertools::Itertools;

use crate::{
    Condition, Fault, FieldTest, Metric, ObjectRef, Op, Operand, Probe, Selection, Subject, Unit,
};

impl Op {
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Equal => "==",
            Self::NotEqual => "!=",
            Self::Less => "<",
            Self::AtMost => "<=",
            Self::Greater => ">",
            Self::AtLeast => ">=",
        }
    }
}

impl Display for Op {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(self.symbol())
    }
}

impl Subject {
    pub fn unit(&self) -> Unit {
        match self {
            Self::Metric(name) => Metric::find(name).map_or(Unit::Count, |metric| metric.unit),
            Self::Symptom | Self::Probe(_) => Unit::Count,
        }
    }

    /// An observed value, as people read it.
    pub fn format(&self, value: f64) -> String {
        match self {
            Self::Symptom if value == 0.0 => "absent".to_owned(),
            Self::Symptom => "present".to_owned(),
            Self::Metric(_) | Self::Probe(_) => self.unit().format(value),
        }
    }
}

impl Condition {
    /// The condition without its subject: `>= 8`, `2Gi`, `present`, `< variants.baseline`.
    pub fn expected(&self) -> String {
        let operand = match &self.operand {
            Operand::Number(value) => self.subject.format(*value),
            Operand::Variant(name) => format!("variants.{name}"),
        };
        if self.op == Op::Equal { operand } else { format!("{} {operand}", self.op) }
    }
}

impl Display for Condition {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let plain = self.op == Op::Equal && self.subject != Subject::Symptom;
        write!(f, "{} {}{}", self.subject, if plain { "== " } else { "" }, self.expected())
    }
}

impl Display for Subject {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Metric(name) => f.write_str(name),
            Self::Symptom => f.write_str("symptom"),
            Self::Probe(probe) => probe.fmt(f),
        }
    }
}

/// Distinct probes read differently, so this also serves as a probe's key.
impl Display for Probe {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Objects { selection, fields } if fields.is_empty() => {
                write!(f, "objects({selection})")
            }
            Self::Objects { selection, fields } => {
                write!(f, "objects({selection} where {})", fields.iter().join(", "))
            }
            Self::Events { reason, kind, message } => {
                let parts = [
                    reason.clone(),
                    kind.as_ref().map(|kind| format!("on {kind}")),
                    message.as_ref().map(|message| format!("/{message}/")),
                ];
                write!(f, "events({})", parts.iter().flatten().join(" "))
            }
            Self::Finding { kind, others, cause, message } => {
                let kind = [kind].into_iter().chain(others).join(" or ");
                let cause = cause.map(|cause| format!(" {}", cause.name()));
                let message = message.as_ref().map(|message| format!(" /{message}/"));
                write!(f, "finding({kind}{})", [cause, message].iter().flatten().join(""))
            }
            Self::Log { pattern } => write!(f, "log(/{pattern}/)"),
            Self::Prometheus { name, labels } => write!(f, "{name}{}", braces(labels)),
        }
    }
}

impl Display for FieldTest {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} {}", self.path, self.op, self.value)
    }
}

impl Display for Selection {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let name = self.name.as_deref().or(self.namespace.as_ref().map(|_| "*"));
        let parts = [Some(self.kind.as_str()), self.namespace.as_deref(), name];
        write!(f, "{}{}", parts.iter().flatten().join("/"), braces(&self.labels))
    }
}

impl Display for ObjectRef {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match &self.namespace {
            Some(namespace) => write!(f, "{}/{namespace}/{}", self.kind, self.name),
            None => write!(f, "{}/{}", self.kind, self.name),
        }
    }
}

impl Display for Fault {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let scope = &self.scope;
        let lists = [&scope.pools, &scope.flavors, &scope.zones, &scope.capacity_types];
        let names: Vec<_> = lists.into_iter().flatten().collect();
        f.write_str(self.effect.name())?;
        if names.is_empty() { Ok(()) } else { write!(f, " in {}", first_few(&names)) }
    }
}

pub(crate) fn first_few(items: &[impl Display]) -> String {
    if items.is_empty() { "nothing".to_owned() } else { listed(items, 3) }
}

fn braces(labels: &Labels) -> String {
    if labels.is_empty() {
        return String::new();
    }
    format!("{{{}}}", labels.iter().map(|(key, value)| format!("{key}={value}")).join(","))
}
