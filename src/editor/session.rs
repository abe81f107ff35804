//! The editor's open files, and what `check` makes of the trees that they lie in.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use anyhow::Result;
use jiff::civil::Date;
use serde_json::{Value as Json, json};

use super::protocol::{self, Position};
use crate::base::finding::Finding;
use crate::base::limits;
use crate::base::sequence::sets_by;
use crate::base::source::{Encoding, Here, Location, SourceFile};
use crate::generate::manifest::FILE_NAME;
use crate::lint::Background;
use crate::tree::{Loaded, Options, Search, Snapshot, State};

pub struct Buffer {
    /// As the editor spells it, links unresolved.
    pub uri: String,
    pub version: Option<i64>,
    pub file: Arc<SourceFile>,
}

/// What `check` finds when it runs in one directory.
struct Project {
    /// Shares parses from one load to the next.
    state: State,
    loaded: Rc<Loaded>,
    /// The last load whose manifests could be read. A half-typed one still has its names here.
    readable: Rc<Loaded>,
    /// One for each tree.
    backgrounds: Vec<Option<Background>>,
    /// Those in open files.
    findings: Vec<Finding>,
}

pub struct Session {
    here: Here,
    pub buffers: BTreeMap<PathBuf, Buffer>,
    /// Whether anything has changed since the last check.
    pub is_stale: bool,
    /// Whether the editor has told of a change on disk since then.
    has_disk_changed: bool,
    /// For each open file that is part of a project, its directory.
    directories: BTreeMap<PathBuf, PathBuf>,
    projects: BTreeMap<PathBuf, Project>,
}

impl Session {
    pub fn new(here: Here) -> Self {
        let (buffers, directories, projects) = Default::default();
        Self { here, buffers, is_stale: false, has_disk_changed: false, directories, projects }
    }

    fn path(&self, uri: &str) -> Option<PathBuf> {
        protocol::path(uri).map(|path| self.here.absolute(&path))
    }

    pub fn buffer(&self, uri: &str) -> Option<&Buffer> {
        self.buffers.get(&self.path(uri)?)
    }

    pub fn open(&mut self, uri: &str, version: Option<i64>, text: &str) {
        let Some(path) = self.path(uri) else { return };
        let Ok(file) = SourceFile::decode(&path, text.into(), limits::FILE_BYTES) else { return };
        self.buffers.insert(path, Buffer { uri: uri.to_owned(), version, file: file.into() });
        self.is_stale = true;
    }

    pub fn close(&mut self, uri: &str) {
        self.path(uri).and_then(|path| self.buffers.remove(&path));
        self.forget_trees();
    }

    /// The next check searches for each file's tree again.
    pub fn forget_trees(&mut self) {
        self.directories.clear();
        (self.is_stale, self.has_disk_changed) = (true, true);
    }

    /// Reads the files that have changed on disk, since a branch may have been switched. Returns why any project could not be checked.
    pub fn refresh(&mut self, today: Date) -> Vec<String> {
        let mut open = BTreeMap::<PathBuf, Vec<PathBuf>>::new();
        for path in self.buffers.keys() {
            let search = || Search::start_for(&*self.with_buffers(&State::around(path, &self.here)).source, path);
            if let Some(directory) = self.directories.get(path).cloned().or_else(search) {
                self.directories.insert(path.clone(), directory.clone());
                open.entry(directory).or_default().push(path.clone());
            }
        }
        let (mut before, mut failures) = (std::mem::take(&mut self.projects), Vec::new());
        for (directory, files) in open {
            match self.check(&directory, &files, before.remove(&directory), today) {
                Ok(project) => drop(self.projects.insert(directory, project)),
                Err(error) => failures.push(format!("jobgen cannot check `{}`: {error:#}", directory.display())),
            }
        }
        (self.is_stale, self.has_disk_changed) = (false, false);
        failures
    }

    fn with_buffers(&self, state: &State) -> State {
        state.with_buffers(self.buffers.values().map(|buffer| buffer.file.clone()))
    }

    fn check(&self, directory: &Path, files: &[PathBuf], mut before: Option<Project>, today: Date) -> Result<Project> {
        let kept = before.as_mut().filter(|_| !self.has_disk_changed);
        let (mut backgrounds, before) =
            (kept.map(|it| std::mem::take(&mut it.backgrounds)).unwrap_or_default(), before.as_ref());
        // A manifest in the editor's workspace may render into a tree below it, as with `check DIRECTORY` run there.
        let is_below = directory != self.here.path() && directory.starts_with(self.here.path());
        let has_manifest_above = is_below && self.here.path().join(FILE_NAME).is_file();
        let start = if has_manifest_above { self.here.path() } else { directory };
        let search =
            Search { paths: Vec::from_iter(has_manifest_above.then(|| directory.to_owned())), ..Search::default() };
        let load = |state: State| {
            anyhow::Ok((Loaded::in_state(&self.with_buffers(&state), &search, &Options::default())?, state))
        };
        // What git ignores is asked again only after a save, or when a file has come or gone.
        let files_of = |loaded: &Loaded| Vec::from_iter(loaded.snapshots.iter().map(|it| it.files.walk.files.clone()));
        let again = before.filter(|_| !self.has_disk_changed).and_then(|before| {
            load(before.state.clone()).ok().filter(|(loaded, _)| files_of(loaded) == files_of(&before.loaded))
        });
        let (loaded, state) = match (again, before) {
            (Some(again), _) => again,
            (None, Some(before)) => load(before.state.beside(directory))?,
            (None, None) => load(State::around(directory, &Here::new(start)?))?,
        };
        let loaded = Rc::new(loaded);
        let mut findings = loaded.faults.clone();
        backgrounds.resize_with(loaded.snapshots.len(), || None);
        for (snapshot, background) in loaded.snapshots.iter().zip(&mut backgrounds) {
            findings.extend(Background::findings(background, snapshot, files, today)?);
        }
        let readable = before.filter(|_| !loaded.faults.is_empty()).map_or(&loaded, |before| &before.readable).clone();
        Ok(Project { state, loaded, readable, backgrounds, findings })
    }

    fn project(&self, path: &Path) -> Option<&Project> {
        self.projects.get(self.directories.get(path)?)
    }

    pub fn uri(&self, path: &Path) -> String {
        self.buffers.get(path).map_or_else(|| protocol::uri(path), |buffer| buffer.uri.clone())
    }

    /// An editor drops the byte order mark of a file that it has yet to open.
    pub fn range(&self, at: &Location) -> Json {
        let has_mark = self.buffers.get(at.path()).is_some_and(|it| it.file.encoding == Encoding::Utf8WithBom);
        let [start, end] = [at.range().start, at.range().end].map(|offset| Position::of(&at.file, offset, has_mark));
        json!({"start": start, "end": end})
    }

    /// `None` in a built-in template, which is no file that an editor could open.
    pub fn location(&self, at: &Location) -> Option<Json> {
        at.path().is_absolute().then(|| json!({"uri": self.uri(at.path()), "range": self.range(at)}))
    }

    /// Each place once.
    pub fn locations(&self, places: Vec<Location>) -> Json {
        let places = sets_by(&places, |&at| (at.path(), at.range()));
        places.iter().filter_map(|same| self.location(same[0])).collect()
    }

    /// The file as it is on disk.
    pub fn stored(&self, path: &Path) -> Option<Arc<SourceFile>> {
        self.project(path)?.state.source.read(path).ok()
    }

    pub fn findings<'s>(&'s self, path: &'s Path) -> impl Iterator<Item = &'s Finding> {
        self.project(path).into_iter().flat_map(|it| &it.findings).filter(move |it| it.at.path() == path)
    }

    pub fn snapshot(&self, path: &Path) -> Option<&Snapshot> {
        snapshot_of(&self.project(path)?.loaded, path)
    }

    /// For names only: its positions may be out of date.
    pub fn readable_snapshot(&self, path: &Path) -> Option<&Snapshot> {
        snapshot_of(&self.project(path)?.readable, path)
    }
}

fn snapshot_of<'l>(loaded: &'l Loaded, path: &Path) -> Option<&'l Snapshot> {
    let all = || loaded.snapshots.iter();
    let of_manifest = all().find(|it| it.manifests.iter().any(|rendered| rendered.holds(path)));
    let is_machine = |it: &Snapshot| it.files.layout.node_files().is_some_and(|top| path.starts_with(top));
    of_manifest.or_else(|| all().find(|it| it.files.documents().any(|file| file.path() == path) || is_machine(it)))
}
