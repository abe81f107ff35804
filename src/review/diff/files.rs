//! Changes to the files that jobs read, such as scripts and node image configs, and the jobs that those reach.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rayon::prelude::*;

use super::model::{Field, OldNew, Origin, Unreadable, When};
use crate::base::source::{SourceFile, Walk, paths};
use crate::compare::{self, fields};
use crate::model::prow::{Job, schema};
use crate::model::workload::{Repository, Workload};
use crate::syntax::yaml::{Document, Value};
use crate::tree::View;

struct ChangedFile {
    fields: Vec<Field>,
    unreadable: Vec<Unreadable>,
    is_used: AtomicBool,
}

pub struct ChangedFiles<'t> {
    repositories: OldNew<Repository<'t>>,
    /// By path from the root.
    changed: BTreeMap<String, ChangedFile>,
}

impl<'t> ChangedFiles<'t> {
    /// `touched` are the files that git says may differ. Without it, those that jobs read are looked at.
    pub fn new(views: OldNew<&'t View<'t>>, touched: Option<&BTreeSet<PathBuf>>) -> Self {
        let roots = views.map(|view| view.tree.files.layout.root.as_deref());
        let repositories = views.map(View::repository);
        let OldNew { old: Some(old), new: Some(new) } = roots else {
            return Self { repositories, changed: BTreeMap::new() };
        };
        let sides = views.zip(OldNew { old, new });
        let candidates: BTreeSet<String> = match touched {
            Some(touched) => {
                let is_compared = |path: &Path| sides.either(|(view, _)| is_config(view, path));
                touched.iter().filter(|it| !is_compared(it)).map(|path| paths::relative(path, new)).collect()
            }
            // An edit in place changes no files but the machines' that it renders.
            None if old == new => {
                let listed = |(view, root): (&View, &Path)| {
                    Walk::new(view.tree.source, &root.join(&view.tree.conventions().layout.node_files)).files
                };
                [sides.old, sides.new].into_iter().flat_map(listed).map(|path| paths::relative(&path, new)).collect()
            }
            None => {
                views.new.jobs().par_iter().flat_map_iter(|job| Workload::new(job, &repositories.new).files()).collect()
            }
        };
        let changed = candidates.into_iter().filter_map(|path| Some((path.clone(), compared(&path, sides)?))).collect();
        Self { repositories, changed }
    }

    /// The changes to the files that a job uses both before and after.
    pub fn reaching(&self, jobs: OldNew<&Job>) -> Vec<Field> {
        if self.changed.is_empty() {
            return Vec::new();
        }
        let used = jobs.zip(self.repositories.as_ref()).map(|(job, repository)| Workload::new(job, repository).files());
        let files = used.old.intersection(&used.new).filter_map(|path| self.changed.get(path));
        files.inspect(|file| file.is_used.store(true, Relaxed)).flat_map(|file| &file.fields).cloned().collect()
    }

    /// Once every job is compared: the files that jobs use and that cannot be read, and those that none keeps using.
    pub fn finish(self) -> (Vec<Unreadable>, Vec<String>) {
        let (used, unused): (Vec<_>, Vec<_>) = self.changed.into_iter().partition(|(_, it)| it.is_used.load(Relaxed));
        (
            used.into_iter().flat_map(|(_, it)| it.unreadable).collect(),
            unused.into_iter().map(|(path, _)| path).collect(),
        )
    }
}

/// Whether the rest of the diff speaks for the file.
fn is_config(view: &View, path: &Path) -> bool {
    let (files, layout) = (view.tree.files, &view.tree.files.layout);
    let is_machine = layout.node_files().is_some_and(|top| path.starts_with(top));
    files.documents().any(|file| file.path().as_os_str() == path.as_os_str())
        || layout.plugins.as_deref() == Some(path)
        || layout.fixture() == path
        || !is_machine && view.snapshot.manifests.iter().any(|rendered| rendered.holds(path))
}

/// `None` if the file is the same on both sides.
fn compared(path: &str, sides: OldNew<(&View, &Path)>) -> Option<ChangedFile> {
    let objects = sides.map(|(view, root)| view.tree.source.object(&root.join(path)));
    if objects.old.is_some() && !objects.differs() {
        return None;
    }
    let mut unreadable = Vec::new();
    let mut read = |(view, root): (&View, &Path), side| {
        let (source, path) = (view.tree.source, root.join(path));
        let tell = |it: io::Error| Unreadable {
            file: source.here().shown(&path),
            side,
            message: it.to_string(),
            jobs: Vec::new(),
        };
        source.is_file(&path).then(|| source.read(&path).map_err(|error| unreadable.push(tell(error))).ok()).flatten()
    };
    let files = OldNew { old: read(sides.old, When::Before), new: read(sides.new, When::After) };
    let is_machine = Path::new(path).starts_with(&sides.new.0.tree.conventions().layout.node_files);
    let origin = if is_machine { Origin::NodeFile(path.into()) } else { Origin::File(path.into()) };
    let differs = files.as_ref().map(|file| file.as_ref().map(|file| &file.text)).differs();
    (differs || !unreadable.is_empty()).then(|| ChangedFile {
        fields: if unreadable.is_empty() { differences(path, &origin, files) } else { Vec::new() },
        unreadable,
        is_used: AtomicBool::new(false),
    })
}

/// An image config or an Ignition file is compared as data, and anything else as text.
fn differences(path: &str, origin: &Origin, files: OldNew<Option<Arc<SourceFile>>>) -> Vec<Field> {
    let any = schema::shape("");
    let documents = files.clone().map(|file| file.map(Document::parse));
    let is_data = |document: &Option<Document>| {
        document.as_ref().is_some_and(|it| ["images", "ignition"].iter().any(|key| it.root().get(key).is_set()))
    };
    let found = if is_data(&documents.old) && is_data(&documents.new) {
        let values = documents.map(|document| document.map(|it| compare::decode(it.root(), any)).unwrap_or_default());
        fields::between("", any, values.as_ref())
    } else {
        let is_kept = !files.either(Option::is_none);
        let content = |file: Arc<SourceFile>| Value::from(if is_kept { file.text.as_str() } else { "the whole file" });
        vec![fields::whole("", files.map(|file| file.map(content).unwrap_or_default()).as_ref())]
    };
    let in_file = |field: Field| Field {
        path: if field.path.is_empty() { path.to_owned() } else { format!("{path}:{}", field.path) },
        origin: origin.clone(),
        ..field
    };
    found.into_iter().map(in_file).collect()
}
