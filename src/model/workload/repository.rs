//! The files of test-infra that jobs name, each read once.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use super::machine::{BootFile, Machine};
use crate::base::finding::RuleName;
use crate::base::memo::Memo;
use crate::base::source::{Location, Source, SourceFile, Walk, paths};
use crate::syntax::yaml::{Document, Node};

/// The checkout under test, by paths relative to its root.
pub struct Repository<'a> {
    source: &'a dyn Source,
    /// Absent for a fragment, which holds none of the files that jobs name.
    root: Option<&'a Path>,
    files: Memo<Option<Arc<SourceFile>>>,
    image_configs: Memo<Arc<[Machine]>>,
    flaws: Memo<Arc<[Flaw]>>,
    existence: Memo<bool>,
    named_in: Memo<Arc<[String]>>,
}

/// What a rule found in a file that jobs share.
pub struct Flaw {
    pub at: Location,
    pub message: String,
    pub help: String,
}

impl Flaw {
    pub fn new(at: Location, message: impl Into<String>, help: impl Into<String>) -> Self {
        Self { at, message: message.into(), help: help.into() }
    }
}

impl<'a> Repository<'a> {
    pub fn new(source: &'a dyn Source, root: Option<&'a Path>) -> Self {
        Self {
            source,
            root,
            files: Memo::default(),
            image_configs: Memo::default(),
            flaws: Memo::default(),
            existence: Memo::default(),
            named_in: Memo::default(),
        }
    }

    /// Whether the jobs come with their Prow config.
    pub fn is_checkout(&self) -> bool {
        self.root.is_some()
    }

    pub fn has(&self, path: &str) -> bool {
        let root = self.root.filter(|_| paths::stays_inside(path));
        root.is_some_and(|root| self.existence.get(path, || self.source.kind(&root.join(path)).is_some()))
    }

    /// The names in a directory.
    pub fn names_in(&self, directory: &str) -> Vec<String> {
        let root = self.root.filter(|_| paths::stays_inside(directory));
        let entries = root.and_then(|root| self.source.entries(&root.join(directory)).ok()).unwrap_or_default();
        entries.iter().map(|(path, _)| paths::file_name(path).to_owned()).collect()
    }

    pub fn files_under(&self, directory: &str) -> impl Iterator<Item = Arc<SourceFile>> {
        let walk = self.root.map(|root| Walk::new(self.source, &root.join(directory))).unwrap_or_default();
        walk.files.into_iter().filter_map(|path| self.source.read(&path).ok())
    }

    /// These files, and those that they name in turn, by a path or URL through test-infra or as a file beside them.
    pub fn with_those_named_in(&self, mut pending: Vec<String>) -> BTreeSet<String> {
        let mut found = BTreeSet::new();
        while let Some(path) = pending.pop() {
            if !found.contains(&path) {
                pending.extend(self.named_in.get(&path, || self.files_named_in(&path)).iter().cloned());
                found.insert(path);
            }
        }
        found
    }

    fn files_named_in(&self, path: &str) -> Arc<[String]> {
        let Some(file) = self.read(path) else { return Arc::default() };
        let directory = path.rsplit_once('/').map_or("", |(directory, _)| directory);
        let named = path_words(&file.text).filter_map(|word| match downloaded(word).or_else(|| meant_path(word)) {
            Some(path) => Some(path.to_owned()),
            None => Some(format!("{directory}/{}", word.strip_prefix("./").or(word.strip_prefix('/'))?)),
        });
        named.filter(|path| self.read(path).is_some()).collect()
    }

    /// What the image config at `path` boots: nothing, if it cannot be read.
    pub fn machines(&self, path: &str) -> Arc<[Machine]> {
        self.image_configs.get(path, || {
            let config = self.read(path).map(Document::parse);
            config.iter().flat_map(|it| it.root().get("images").entries()).map(|image| self.machine(image)).collect()
        })
    }

    /// What a rule finds in the file at `path`. It is judged once, however many jobs ask.
    pub fn flaws(
        &self,
        rule: RuleName,
        path: &str,
        judge: fn(&Arc<SourceFile>, &str, &Repository) -> Vec<Flaw>,
    ) -> Arc<[Flaw]> {
        let judged = || self.read(path).map(|file| judge(&file, path, self)).unwrap_or_default().into();
        self.flaws.get(&format!("{} {path}", rule.0), judged)
    }

    fn machine(&self, image: Node) -> Machine {
        let entries = image.get("metadata").text().split(',');
        let named = entries.filter_map(|entry| entry.trim().split_once('<')).filter(|(key, _)| !key.contains('='));
        let read: Vec<_> =
            named.map(|(key, path)| (key, path, meant_path(path).and_then(|it| self.read(it)))).collect();
        let files: Vec<_> = (read.iter())
            .map(|(key, path, file)| BootFile { key, path, content: file.as_ref().map(|file| file.text.as_str()) })
            .collect();
        Machine::new(image, &files)
    }

    pub fn read(&self, path: &str) -> Option<Arc<SourceFile>> {
        let root = self.root.filter(|_| paths::stays_inside(path))?;
        self.files.get(path, || self.source.read(&root.join(path)).ok())
    }
}

/// The file of test-infra that a path in a pod is meant to be, wherever test-infra was cloned.
pub fn meant_path(path: &str) -> Option<&str> {
    path.split_once("/test-infra/").map(|(_, rest)| rest)
}

/// The words of a script, outside its comments, that may be a path or a URL without its scheme.
pub(super) fn path_words(text: &str) -> impl Iterator<Item = &str> {
    let lines = text.lines().filter(|line| !line.trim_start().starts_with('#'));
    lines
        .flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && !"/._-".contains(c)))
        .filter(|it| it.contains('.'))
}

/// The file of test-infra that a URL gives as it is on master.
pub(super) fn downloaded(url: &str) -> Option<&str> {
    let path = meant_path(url).filter(|_| url.starts_with("//"))?;
    path.trim_start_matches("raw/").trim_start_matches("refs/heads/").strip_prefix("master/")
}
