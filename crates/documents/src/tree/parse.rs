//! Builds trees from the YAML parser's events, within the limits on size.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use serde_saphyr::granit_parser::{Event, Parser, ScalarStyle, ScanError, Span, StrInput, Tag};

use super::at::Step;
use super::{At, Content, Entry, Node, Scalar, Source, Type};
use crate::error::{Error, Result};
use crate::limits;

const NO_BREAK_SPACE: char = '\u{a0}';

/// Short texts come again and again, so the first few thousand are kept once for all their uses.
const COMMON_TEXTS: usize = 4096;
const COMMON_TEXT_BYTES: usize = 32;

/// The documents of a YAML or JSON file, empty ones left out.
pub fn parse(source: &Rc<Source>) -> Result<Vec<Node>> {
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
    common_texts: HashSet<Rc<str>>,
    values: usize,
    aliased: usize,
}

impl<'a> Builder<'a> {
    fn new(source: &'a Rc<Source>, streams_items: bool, sink: &'a mut dyn FnMut(Node)) -> Self {
        let events = Parser::new_from_str(&source.text);
        let (anchors, common_texts) = Default::default();
        Self { source, events, streams_items, sink, anchors, common_texts, values: 0, aliased: 0 }
    }

    fn run(mut self) -> Result<()> {
        while let Some(next) = self.events.next() {
            let (event, span) = next.map_err(|error| self.syntax_error(&error))?;
            if event.is_node() {
                (self.values, self.aliased) = (0, 0);
                let document = self.node(event, span, At::new(self.source, 0, 0, ""), 0)?;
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

    #[expect(clippy::wildcard_enum_match_arm, reason = "the parser's other events are not nodes")]
    fn node(&mut self, event: Event<'a>, span: Span, path: At, depth: usize) -> Result<Node> {
        let at = path.moved(span.start.line(), span.start.col());
        self.values += 1;
        if depth > limits::NESTING {
            return Err(too_deep(&at));
        }
        if self.values > limits::VALUES {
            return Err(too_many(&at));
        }
        let (content, anchor) = match event {
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                (self.scalar(&value, style, tag.as_deref(), &at)?, anchor_id)
            }
            Event::SequenceStart { anchor_id, .. } => (self.list(&at, depth)?, anchor_id),
            Event::MappingStart { anchor_id, .. } => (self.map(&at, depth)?, anchor_id),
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

    fn list(&mut self, list: &At, depth: usize) -> Result<Content> {
        let streams = self.streams_items && depth == 1 && list.to_string() == "items";
        let (mut items, inside) = (Vec::new(), list.inside());
        for index in 0.. {
            let Some((event, span)) = self.child()? else { break };
            let item = self.node(event, span, inside.beside(Step::Index(index)), depth + 1)?;
            if streams {
                self.values = 0;
                (self.sink)(item);
            } else {
                items.push(item);
            }
        }
        Ok(Content::List(items.into()))
    }

    fn map(&mut self, map: &At, depth: usize) -> Result<Content> {
        let inside = map.inside();
        let (mut entries, mut inherited) = (Vec::new(), Vec::new());
        while let Some((event, span)) = self.child()? {
            let is_plain = matches!(event, Event::Scalar { style: ScalarStyle::Plain { .. }, .. });
            let name = self.node(event, span, map.clone(), depth + 1)?;
            let Content::Scalar(Scalar { text: key, .. }) = name.content else {
                return Err(explain(&name.at, "a key must be text".to_owned()));
            };
            if key.contains(NO_BREAK_SPACE) {
                return Err(explain(&name.at, "this key holds a no-break space".to_owned()));
            }
            let at =
                inside.beside(Step::Key(key.clone())).moved(span.start.line(), span.start.col());
            let (event, span) = self.child()?.ok_or_else(|| at.error("this key has no value"))?;
            let is_bare = matches!(&event, Event::Scalar { .. }) && span.is_empty();
            let value = self.node(event, span, at.clone(), depth + 1)?;
            if is_plain && &*key == "<<" {
                for parent in value.items() {
                    inherited.extend(parent.entries()?.cloned());
                }
            } else {
                entries.push(Entry { key: key.to_string(), at, value, is_bare });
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
        Ok(Content::Map(entries.into()))
    }

    fn scalar(
        &mut self,
        text: &str,
        style: ScalarStyle,
        tag: Option<&Tag>,
        at: &At,
    ) -> Result<Content> {
        if let Some(tag) = tag.filter(|tag| tag.is_custom()) {
            let error = at.error(format!("the tag `{}` means nothing here", tag.original()));
            return Err(error.help("quote a value that starts with `!`"));
        }
        let is_quoted = !matches!(style, ScalarStyle::Plain { .. })
            || tag.is_some_and(|tag| tag.is_yaml_core_schema_tag("str"));
        let of = match text {
            _ if is_quoted => Type::Text,
            "" | "~" | "null" | "Null" | "NULL" => return Ok(Content::Null),
            _ => Type::of_plain(text),
        };
        Ok(Content::Scalar(Scalar { text: self.keep(text), of }))
    }

    fn keep(&mut self, text: &str) -> Rc<str> {
        if text.len() > COMMON_TEXT_BYTES {
            return text.into();
        }
        self.common_texts.get(text).cloned().unwrap_or_else(|| {
            let text = Rc::<str>::from(text);
            if self.common_texts.len() < COMMON_TEXTS {
                self.common_texts.insert(text.clone());
            }
            text
        })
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
    let line = at.source().line(at.line());
    let near = [line, at.source().line(at.line().saturating_sub(1))];
    let starts_with = |mark| {
        let mut so_far = at.source().text.lines().take(at.line());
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

fn height(node: &Node) -> usize {
    let tallest = match &node.content {
        Content::List(items) => items.iter().map(height).max(),
        Content::Map(entries) => entries.iter().map(|entry| height(&entry.value)).max(),
        Content::Null | Content::Scalar(_) => None,
    };
    tallest.map_or(0, |tallest| tallest + 1)
}

fn too_many(at: &At) -> Error {
    at.error(format!("over the limit of {} values", limits::VALUES))
}

fn too_deep(at: &At) -> Error {
    at.without_path().error(format!("nested past the limit of {} levels", limits::NESTING))
}
