//! The files of one scenario: each is read once, however many variants use it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use churnlab_catalog::{CapacityType, Catalog, PriceList};
use churnlab_documents::tree::{At, Node, Source, parse};
use churnlab_documents::word::Word;
use churnlab_documents::{Error, Files, Result, documents_under, limits};
use churnlab_plan::{CustomProvider, ObjectRef, Selection};
use churnlab_recording::{Measure, Recording};
use churnlab_text::nearest;

use super::Overrides;
use super::fingerprint::Fingerprint;
use super::load_state::{Answered, Metrics};

pub(super) struct Library<'a> {
    files: &'a dyn Files,
    scenario: &'a Path,
    /// The provider that the command line names.
    pub(super) author: Option<&'static CustomProvider>,
    paths: Vec<PathBuf>,
    documents: BTreeMap<PathBuf, Rc<[Node]>>,
    catalogs: BTreeMap<String, Rc<Catalog>>,
    prices: BTreeMap<(PathBuf, &'static str), Rc<PriceList>>,
    /// By the name that steps give, and what they say that it holds.
    recordings: BTreeMap<(String, String), Rc<Recording>>,
    /// The documents that the command line gave, by a name that steps can use in place of a path.
    given: BTreeMap<String, Rc<[Node]>>,
    fingerprint: Fingerprint,
    /// How many values the plans hold so far.
    pub(super) values: usize,
    pub(super) used_variables: BTreeSet<String>,
    /// What the conditions of all variants count.
    pub(super) counted: Vec<(Selection, At)>,
    pub(super) metrics: Metrics,
    /// What autoscalers can answer in the plan that was read last.
    pub(super) answered: Answered,
    /// Some variant has a load or a recording.
    pub(super) has_load: bool,
    /// While `whatif` reads today's plan: each object as it was last written, for a change to be held against.
    pub(super) written: Option<BTreeMap<ObjectRef, Node>>,
    /// While `whatif` reads: the flavors that each pool of any variant could choose.
    pub(super) choosable: Option<BTreeMap<String, BTreeSet<String>>>,
    /// The files held something that may be secret, so their hash must not be kept.
    pub(super) had_secrets: bool,
}

impl<'a> Library<'a> {
    pub(super) fn new(files: &'a dyn Files, scenario: &'a Path) -> Self {
        Self {
            files,
            scenario,
            author: None,
            paths: Vec::new(),
            documents: BTreeMap::new(),
            catalogs: BTreeMap::new(),
            prices: BTreeMap::new(),
            metrics: Metrics::default(),
            answered: Answered::new(),
            has_load: false,
            recordings: BTreeMap::new(),
            given: BTreeMap::new(),
            fingerprint: Fingerprint::default(),
            values: 0,
            used_variables: BTreeSet::new(),
            counted: Vec::new(),
            written: None,
            choosable: None,
            had_secrets: false,
        }
    }

    pub(super) fn scenario(&mut self) -> Result<Node> {
        let path = self.scenario;
        let bytes = self.files.read(path).map_err(|error| Error::unreadable(path, error))?;
        let source = self.decode(path, &bytes)?;
        let mut documents = parse(&source)?;
        self.absorb(&documents);
        if let Some(second) = documents.get(1) {
            let error = second.error("a scenario file holds one document");
            return Err(error.help("put manifests under `setup` or `apply`, or in another file"));
        }
        let document = documents.pop();
        let document =
            document.ok_or_else(|| At::new(&source, 1, 0, "").error("the file is empty"))?;
        if document.is_map() { Ok(document) } else { Err(document.expected("a scenario")) }
    }

    /// The documents of the file, or of each file in the folder, that `name` points to.
    pub(super) fn manifests(&mut self, name: &Node) -> Result<Vec<Rc<[Node]>>> {
        if let Some(given) = self.given.get(name.str()?) {
            return Ok(vec![given.clone()]);
        }
        let path = self.locate(name)?;
        let listed = documents_under(self.files, &path).map_err(|error| {
            name.error(format!("cannot read {}", path.display())).caused_by(error)
        })?;
        let mut found = Vec::new();
        for path in listed.unwrap_or_else(|| vec![path]) {
            if !self.documents.contains_key(&path) {
                let documents = parse(&self.open(&path, name)?)?;
                self.absorb(&documents);
                self.documents.insert(path.clone(), documents.into());
            }
            found.push(self.documents[&path].clone());
        }
        Ok(found)
    }

    pub(super) fn catalog(&mut self, name: &Node) -> Result<Rc<Catalog>> {
        let text = name.str()?;
        if !self.catalogs.contains_key(text) {
            let catalog = match Catalog::built_in(text) {
                Some(built_in) => built_in?,
                None => {
                    let source = self
                        .open(&self.locate(name)?, name)
                        .map_err(|error| error.suggest(text, Catalog::built_in_names()))?;
                    Catalog::parse(&source)?
                }
            };
            catalog.content().into_iter().for_each(|part| self.fingerprint.add(part));
            self.catalogs.insert(text.to_owned(), catalog.into());
        }
        Ok(self.catalogs[text].clone())
    }

    pub(super) fn prices(&mut self, name: &Node, sold_as: CapacityType) -> Result<Rc<PriceList>> {
        let key = (self.locate(name)?, sold_as.word());
        if !self.prices.contains_key(&key) {
            let prices = PriceList::parse(&self.open(&key.0, name)?, sold_as)?;
            self.fingerprint.add(prices.to_json());
            self.prices.insert(key.clone(), prices.into());
        }
        Ok(self.prices[&key].clone())
    }

    pub(super) fn recording(&mut self, name: &Node, usual: &Measure) -> Result<Rc<Recording>> {
        let key = (name.text()?, usual.name().to_owned());
        if !self.recordings.contains_key(&key) {
            let source = self.open(&self.locate(name)?, name)?;
            self.give_recording(&key.0, &source, usual)?;
        }
        Ok(self.recordings[&key].clone())
    }

    pub(super) fn give_recording(
        &mut self,
        name: &str,
        source: &Rc<Source>,
        usual: &Measure,
    ) -> Result<()> {
        let recording = Recording::parse(source, usual)?;
        recording.content().for_each(|series| self.fingerprint.add(series));
        self.recordings.insert((name.to_owned(), usual.name().to_owned()), recording.into());
        Ok(())
    }

    pub(super) fn is_given(&self, name: &Node) -> bool {
        name.as_str().is_some_and(|name| self.given.contains_key(name))
    }

    pub(super) fn give_documents(&mut self, name: &str, documents: Vec<Node>) {
        self.absorb(&documents);
        self.given.insert(name.to_owned(), documents.into());
    }

    /// For what decides the plans, and stands in no file.
    pub(super) fn add_to_hash(&mut self, value: serde_json::Value) {
        self.fingerprint.add(value);
    }

    /// Counts values against the limit on a scenario's size.
    pub(super) fn spend(&mut self, values: usize, at: &At) -> Result<()> {
        self.values = self.values.saturating_add(values);
        if self.values > limits::VALUES { Err(too_large(at)) } else { Ok(()) }
    }

    pub(super) fn hash(&mut self, overrides: &Overrides) -> String {
        if !overrides.set.is_empty() {
            self.fingerprint.add(overrides.set.iter().cloned().collect());
        }
        overrides.scale_load.inspect(|factor| self.fingerprint.add((*factor).into()));
        self.fingerprint.hex()
    }

    pub(super) fn into_paths(self) -> Vec<PathBuf> {
        self.paths
    }

    fn locate(&self, name: &Node) -> Result<PathBuf> {
        match name.str()? {
            "" => Err(name.expected("a path")),
            text => {
                Ok(self.scenario.parent().unwrap_or(Path::new("")).join(text.replace('\\', "/")))
            }
        }
    }

    fn open(&mut self, path: &Path, name: &Node) -> Result<Rc<Source>> {
        let bytes = self.files.read(path).map_err(|cause| {
            let error = name.error(format!("cannot read {}", path.display())).caused_by(cause);
            let siblings = path.parent().and_then(|folder| self.files.list(folder).ok()?);
            let siblings = siblings.unwrap_or_default();
            let names = siblings.iter().filter_map(|sibling| sibling.file_name()?.to_str());
            let given = path.file_name().unwrap_or_default().to_string_lossy();
            match nearest(&given, names).filter(|near| *near != given) {
                Some(near) => error.help(format!("did you mean `{near}`?")),
                None => error,
            }
        })?;
        self.decode(path, &bytes)
    }

    pub(super) fn decode(&mut self, path: &Path, bytes: &[u8]) -> Result<Rc<Source>> {
        self.paths.push(path.to_owned());
        Source::decode(&path.to_string_lossy(), bytes)
    }

    fn absorb(&mut self, documents: &[Node]) {
        documents.iter().for_each(|document| self.fingerprint.add_document(document));
    }
}

pub(super) fn too_large(at: &At) -> Error {
    at.error(format!("the scenario expands past the limit of {} values", limits::VALUES))
        .help("use fewer variants or rounds, or smaller manifests")
}
