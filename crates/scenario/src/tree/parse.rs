//! Builds trees from the YAML parser's events, within the limits on size.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use serde_saphyr::granit_parser::{Event, Parser, ScalarStyle, ScanError, Span, StrInput, Tag};

use super::{At, Content, Entry, Node, Scalar, Source};
use crate::error::{Error, Result};
use crate::limits;

const NO_BREAK_SPACE: char = '\u{a0}';

/// The documents of a YAML or JSON file, empty ones left out.
pub(crate) fn parse(source: &Rc<Source>) -> Result<Vec<Node>> {
    refuse_too_many_values(source)?;
    let mut documents = Vec::new();
    Builder::new(source, false, &mut |document| documents.push(document)).run()?;
    Ok(documents)
}

/// Counting values is much quicker than building them, and takes no memory. Each takes a byte at least.
fn refuse_too_many_values(source: &Rc<Source>) -> Result<()> {
    if source.text.len() <= limits::VALUES {
        return Ok(());
    }
    let events = Parser::new_from_str(&source.text).map_while(|event| event.ok());
    match events.filter(|(event, _)| event.is_node()).nth(limits::VALUES) {
        Some((_, span)) => Err(too_many(&At::new(source, span.start.line(), span.start.col(), ""))),
        None => Ok(()),
    }
}

/// Hands over each of a document's `items` as it is read, and then what is left of the document.
pub(crate) fn parse_streaming(source: &Rc<Source>, sink: &mut dyn FnMut(Node)) -> Result<()> {
    Builder::new(source, true, sink).run()
}

struct Builder<'a> {
    source: &'a Rc<Source>,
    events: Parser<'a, StrInput<'a>>,
    streams_items: bool,
    sink: &'a mut dyn FnMut(Node),
    anchors: HashMap<usize, Node>,
    values: usize,
    aliased: usize,
}

impl<'a> Builder<'a> {
    fn new(source: &'a Rc<Source>, streams_items: bool, sink: &'a mut dyn FnMut(Node)) -> Self {
        let events = Parser::new_from_str(&source.text);
        Self { source, events, streams_items, sink, anchors: HashMap::new(), values: 0, aliased: 0 }
    }

    fn run(mut self) -> Result<()> {
        while let Some(next) = self.events.next() {
            let (event, span) = next.map_err(|error| self.syntax_error(&error))?;
            if event.is_node() {
                (self.values, self.aliased) = (0, 0);
                let document = self.node(event, span, &"".into(), 0)?;
                if !document.is_null() {
                    (self.sink)(document);
                }
            }
        }
        Ok(())
    }

    /// The start of the next child, or none at the end of the list or map.
    fn child(&mut self) -> Result<Option<(Event<'a>, Span)>> {
        while let Some(next) = self.events.next() {
            match next.map_err(|error| self.syntax_error(&error))? {
                (Event::SequenceEnd { .. } | Event::MappingEnd { .. }, _) => break,
                (event, span) if event.is_node() => return Ok(Some((event, span))),
                _ => {}
            }
        }
        Ok(None)
    }

    fn node(&mut self, event: Event<'a>, span: Span, path: &Rc<str>, depth: usize) -> Result<Node> {
        let at = At::new(self.source, span.start.line(), span.start.col(), path.clone());
        self.values += 1;
        if depth > limits::NESTING {
            return Err(too_deep(&at));
        }
        if self.values > limits::VALUES {
            return Err(too_many(&at));
        }
        let (content, anchor) = match event {
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                (scalar(&value, style, tag.as_deref(), &at)?, anchor_id)
            }
            Event::SequenceStart { anchor_id, .. } => (self.list(path, depth)?, anchor_id),
            Event::MappingStart { anchor_id, .. } => (self.map(path, depth)?, anchor_id),
            Event::Alias { anchor_id, .. } => return self.alias(anchor_id, &at, depth),
            _ => return Err(at.error("this alias has no anchor")),
        };
        let node = Node { at, content };
        if anchor != 0 {
            self.anchors.insert(anchor, node.clone());
        }
        Ok(node)
    }

    fn alias(&mut self, anchor: usize, at: &At, depth: usize) -> Result<Node> {
        let node =
            self.anchors.get(&anchor).ok_or_else(|| at.error("this alias contains itself"))?;
        self.aliased += node.weight();
        if self.aliased > limits::ALIASED_VALUES {
            let limit = limits::ALIASED_VALUES;
            return Err(at.error(format!("aliases expand past the limit of {limit} values")));
        }
        if depth + height(node) > limits::NESTING {
            return Err(too_deep(at));
        }
        Ok(node.clone())
    }

    fn list(&mut self, path: &Rc<str>, depth: usize) -> Result<Content> {
        let streams = self.streams_items && depth == 1 && &**path == "items";
        let mut items = Vec::new();
        for index in 0usize.. {
            let Some((event, span)) = self.child()? else { break };
            let path = self.inner_path(path, depth, || format!("{path}[{index}]"));
            let item = self.node(event, span, &path, depth + 1)?;
            if streams {
                self.values = 0;
                (self.sink)(item);
            } else {
                items.push(item);
            }
        }
        Ok(Content::List(items))
    }

    fn map(&mut self, path: &Rc<str>, depth: usize) -> Result<Content> {
        let (mut entries, mut inherited) = (Vec::new(), Vec::new());
        while let Some((event, span)) = self.child()? {
            let is_plain = matches!(event, Event::Scalar { style: ScalarStyle::Plain { .. }, .. });
            let name = self.node(event, span, path, depth + 1)?;
            let Content::Scalar(Scalar { text: key, .. }) = name.content else {
                return Err(explain(&name.at, "a key must be text".to_owned()));
            };
            if key.contains(NO_BREAK_SPACE) {
                return Err(explain(&name.at, "this key holds a no-break space".to_owned()));
            }
            let path = self.inner_path(path, depth, || {
                let dot = if path.is_empty() { "" } else { "." };
                format!("{path}{dot}{key:.80}")
            });
            let at = At { key: path.clone(), ..name.at };
            let (event, span) = self.child()?.ok_or_else(|| at.error("this key has no value"))?;
            let is_bare = matches!(&event, Event::Scalar { .. }) && span.is_empty();
            let value = self.node(event, span, &path, depth + 1)?;
            if is_plain && key == "<<" {
                for parent in value.items() {
                    inherited.extend(parent.entries()?.cloned());
                }
            } else {
                entries.push(Entry { key, at, value, is_bare });
            }
        }
        if let Some(Entry { key, at, .. }) = first_repeat(&entries) {
            return Err(at.error(format!("`{key}` is given twice")));
        }
        if !inherited.is_empty() {
            let mut seen: HashSet<_> = entries.iter().map(|entry| entry.key.clone()).collect();
            inherited.retain(|entry| seen.insert(entry.key.clone()));
            entries.splice(..0, inherited);
        }
        Ok(Content::Map(entries))
    }

    /// A dump has millions of values, so its paths stop at the item, and its errors go by line.
    fn inner_path(&self, path: &Rc<str>, depth: usize, spell: impl Fn() -> String) -> Rc<str> {
        if self.streams_items && depth > 1 { path.clone() } else { spell().into() }
    }

    fn syntax_error(&self, error: &ScanError) -> Error {
        let at = At::new(self.source, error.marker().line(), error.marker().col(), "");
        explain(&at, format!("invalid YAML: {}", error.info()))
    }
}

/// Most maps are so small that comparing their keys is quicker than hashing them.
fn first_repeat(entries: &[Entry]) -> Option<&Entry> {
    if entries.len() > 32 {
        let mut seen = HashSet::new();
        return entries.iter().find(|entry| !seen.insert(&entry.key));
    }
    let repeats = |index: &usize| entries[..*index].iter().any(|it| it.key == entries[*index].key);
    (1..entries.len()).find(repeats).map(|index| &entries[index])
}

/// Adds the likely cause, which the parser may notice only on a later line.
fn explain(at: &At, message: String) -> Error {
    let line = at.source.line(at.line);
    let near = [line, at.source.line(at.line.saturating_sub(1))];
    let starts_with = |mark| {
        let mut so_far = at.source.text.lines().take(at.line);
        so_far.any(|line| line.starts_with(mark)) || line.trim_start().starts_with(mark)
    };
    let advice = if near.iter().any(|line| line.contains(NO_BREAK_SPACE)) {
        "text that is copied from a web page can hold no-break spaces; replace them with plain ones"
    } else if starts_with("```") {
        "remove the Markdown fence around the text"
    } else if starts_with("//") {
        "a comment starts with `#`"
    } else if line.contains("${") {
        "inside {...} or [...], a value with a variable needs quotes: \"${NAME}\""
    } else if line.contains("{{") {
        "this looks like a template: render it first, as with `helm template`"
    } else if line.contains(": >") || line.contains(": !=") {
        "a comparison needs quotes: \">= 8\""
    } else {
        return at.error(message);
    };
    at.error(message).help(advice)
}

fn scalar(text: &str, style: ScalarStyle, tag: Option<&Tag>, at: &At) -> Result<Content> {
    if let Some(tag) = tag.filter(|tag| tag.is_custom()) {
        let error = at.error(format!("the tag `{}` means nothing here", tag.original()));
        return Err(error.help("quote a value that starts with `!`"));
    }
    if !matches!(style, ScalarStyle::Plain { .. })
        || tag.is_some_and(|tag| tag.is_yaml_core_schema_tag("str"))
    {
        return Ok(Content::Scalar(Scalar::text(text)));
    }
    Ok(match text {
        "" | "~" | "null" | "Null" | "NULL" => Content::Null,
        _ => Content::Scalar(Scalar::plain(text)),
    })
}

fn height(node: &Node) -> usize {
    let tallest = match &node.content {
        Content::List(items) => items.iter().map(height).max(),
        Content::Map(entries) => entries.iter().map(|entry| height(&entry.value)).max(),
        _ => None,
    };
    tallest.map_or(0, |tallest| tallest + 1)
}

fn too_many(at: &At) -> Error {
    at.error(format!("over the limit of {} values", limits::VALUES))
}

fn too_deep(at: &At) -> Error {
    At { key: "".into(), ..at.clone() }
        .error(format!("nested past the limit of {} levels", limits::NESTING))
}
