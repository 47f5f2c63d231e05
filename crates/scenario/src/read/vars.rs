//! Variables: declaring them, overriding them, and putting their values in place of `${NAME}`.

use std::collections::{BTreeMap, BTreeSet};

use churnlab_documents::tree::{At, Content, Node, Scalar, Type};
use churnlab_documents::{Error, Result, limits};
use churnlab_plan::Plan;
use serde_json::Value;

use super::Overrides;

const INDEX: &str = "INDEX";
/// Under these keys of a manifest, `${NAME}` is as likely to be meant for a shell.
const SHELL_TEXT: [&str; 6] = ["command", "args", "env", "annotations", "data", "stringData"];

#[derive(Debug, Clone)]
pub(super) struct Variable {
    value: Scalar,
    origin: String,
}

#[derive(Debug, Default)]
pub(super) struct Vars {
    declared: BTreeMap<String, Variable>,
    pub(super) used: BTreeSet<String>,
    pub(super) added_bytes: usize,
}

impl Vars {
    pub(super) fn read(section: &Node, overrides: &Overrides) -> Result<Self> {
        let mut vars = Self::default();
        for entry in section.entries()? {
            if !is_name(&entry.key) || entry.key == INDEX {
                let error = entry.at.error(format!("`{}` cannot name a variable", entry.key));
                return Err(error.help("use letters, digits and `_`; INDEX belongs to `repeat`"));
            }
            let Content::Scalar(value) = &entry.value.content else {
                return Err(entry.value.expected("text, a number, true or false"));
            };
            let mut variable = Variable { value: value.clone(), origin: entry.at.origin() };
            if let Some((_, text)) = overrides.set.iter().rfind(|(name, _)| *name == entry.key) {
                let value = retype(text, value.of).map_err(|wanted| {
                    entry
                        .at
                        .error(format!("--set {}={text}: the variable holds {wanted}", entry.key))
                })?;
                variable = Variable { value, origin: "--set".to_owned() };
            }
            if variable.value.text.len() > limits::VARIABLE_BYTES {
                let limit = limits::VARIABLE_BYTES;
                return Err(entry
                    .at
                    .error(format!("its value is over the limit of {limit} bytes")));
            }
            vars.declared.insert(entry.key.clone(), variable);
        }
        Ok(vars)
    }

    /// A number that would print otherwise, as `1.30` would, is kept as text.
    pub(super) fn values(&self) -> BTreeMap<String, Value> {
        let value = |Variable { value, .. }: &Variable| {
            let typed = value.to_json();
            let is_respelled = typed.as_number().is_some_and(|it| it.to_string() != *value.text);
            if is_respelled { Value::from(&*value.text) } else { typed }
        };
        self.declared.iter().map(|(name, variable)| (name.clone(), value(variable))).collect()
    }

    /// Sets `INDEX`, and returns what [`Vars::leave_round`] puts back.
    pub(super) fn enter_round(&mut self, index: u32, at: &At) -> Option<Variable> {
        let variable = Variable { value: Scalar::plain(&index.to_string()), origin: at.origin() };
        self.declared.insert(INDEX.to_owned(), variable)
    }

    pub(super) fn leave_round(&mut self, outer: Option<Variable>) {
        self.declared.remove(INDEX);
        self.declared.extend(outer.map(|outer| (INDEX.to_owned(), outer)));
    }

    /// A copy with every variable replaced.
    pub(super) fn resolve(&mut self, node: &Node) -> Result<Node> {
        Ok(self.substituted(node, false)?.unwrap_or_else(|| node.clone()))
    }

    /// As [`Vars::resolve`], but a name that is not declared stays as written.
    pub(super) fn resolve_declared(&mut self, node: &Node) -> Result<Node> {
        Ok(self.substituted(node, true)?.unwrap_or_else(|| node.clone()))
    }

    /// None if it holds no variable.
    fn substituted(&mut self, node: &Node, in_shell: bool) -> Result<Option<Node>> {
        let Some(text) = node.as_str().filter(|text| text.contains("${")) else {
            return node.with_changed_children(|key, child| {
                self.substituted(child, in_shell || key.is_some_and(|it| SHELL_TEXT.contains(&it)))
            });
        };
        let (value, notes) = self.interpolate(text, &node.at, in_shell)?;
        let at = if notes.is_empty() { node.at.clone() } else { node.at.via(&notes.join("; ")) };
        Ok(Some(Node { at, content: Content::Scalar(value) }))
    }

    /// The new value, and where each variable in it came from.
    fn interpolate(
        &mut self,
        text: &str,
        at: &At,
        in_shell: bool,
    ) -> Result<(Scalar, Vec<String>)> {
        let (mut result, mut of) = (String::new(), Type::Text);
        let mut notes = Vec::new();
        let mut rest = text;
        while let Some((before, after)) = rest.split_once("${") {
            let (name, tail) =
                after.split_at(after.find(|c| !is_name_part(c)).unwrap_or(after.len()));
            let variable = tail.strip_prefix('}').zip(self.declared.get(name));
            result += before;
            rest = after;
            match variable {
                _ if before.ends_with('$') => result.push('{'),
                Some((tail, Variable { value, origin })) => {
                    if name.len() + "${}".len() == text.len() {
                        of = value.of;
                    }
                    result += &value.text;
                    self.added_bytes += value.text.len();
                    if notes.len() < 4 {
                        notes.push(format!("{name} is `{}`, from {origin}", value.text));
                    }
                    self.used.insert(name.to_owned());
                    rest = tail;
                }
                None if in_shell => result += "${",
                None if is_name(name) && tail.starts_with('}') => {
                    return Err(self.undeclared(name, at));
                }
                None => {
                    let error =
                        at.error("a variable is written ${NAME}, with no default or operator");
                    return Err(error.help("for the text `${`, write `$${`"));
                }
            }
            if self.added_bytes > limits::SUBSTITUTED_BYTES {
                let limit = limits::SUBSTITUTED_BYTES >> 20;
                return Err(
                    at.error(format!("variables add more than the limit of {limit} MiB of text"))
                );
            }
        }
        result += rest;
        Ok((Scalar { text: result.into(), of }, notes))
    }

    fn undeclared(&self, name: &str, at: &At) -> Error {
        let error = at.error(format!("the variable `{name}` is not declared"));
        match name {
            INDEX => error.help("${INDEX} exists only in the steps of a `repeat`"),
            _ if self.declared.is_empty() => error.help("declare it under `vars`"),
            _ => error.suggest(name, self.declared.keys()),
        }
    }
}

/// A value from the command line in the declared type, or else the name of that type.
fn retype(text: &str, declared: Type) -> Result<Scalar, &'static str> {
    let typed = Scalar::plain(text);
    match declared {
        Type::Text => Ok(Scalar::text(text)),
        _ if typed.of == declared => Ok(typed),
        Type::Number => Err("a number"),
        Type::Flag => Err("true or false"),
    }
}

/// An override that changes nothing is a mistake.
pub(super) fn check_overrides(
    overrides: &Overrides,
    plans: &[Plan],
    used: &BTreeSet<String>,
) -> Result<()> {
    let Some((name, _)) =
        overrides.set.iter().find(|(name, _)| !used.contains(name) || name == INDEX)
    else {
        return Ok(());
    };
    let scenario = if plans.iter().any(|plan| plan.vars.contains_key(name)) {
        "declares this variable but never uses it"
    } else {
        "has no such variable under `vars`"
    };
    Err(Error::new(format!("cannot set {name}: the scenario {scenario}"), None).suggest(name, used))
}

fn is_name_part(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

fn is_name(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit()) && name.chars().all(is_name_part)
}
