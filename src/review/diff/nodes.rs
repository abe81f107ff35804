//! Changes to node image configs and to the files that they boot with, and the jobs that those reach.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::Path;
use std::sync::Arc;

use super::model::{Field, OldNew, Origin, Unreadable, When};
use crate::base::source::{Here, SourceFile, Walk, paths};
use crate::compare::{self, fields};
use crate::model::prow::{Job, schema};
use crate::model::tree::Tree;
use crate::model::workload::{Repository, Workload};
use crate::syntax::yaml::{Document, Value};

pub struct NodeFiles<'t> {
    here: &'t Here,
    repositories: OldNew<Repository<'t>>,
    /// By path from the root.
    changed: BTreeMap<String, Vec<Field>>,
    pub unreadable: Vec<Unreadable>,
}

impl<'t> NodeFiles<'t> {
    pub fn new(trees: OldNew<&'t Tree<'t>>) -> Self {
        let roots = trees.map(|tree| tree.files.layout.root.as_deref());
        let repositories = trees.zip(roots).map(|(tree, root)| Repository::new(tree.source, root));
        let mut nodes =
            Self { here: trees.new.source.here(), repositories, changed: BTreeMap::new(), unreadable: Vec::new() };
        let OldNew { old: Some(old), new: Some(new) } = roots else { return nodes };
        let sides = trees.zip(OldNew { old, new });
        let listed = sides.map(|(tree, root)| {
            let files = Walk::new(tree.source, &root.join(&tree.preset().layout.node_files)).files;
            files.iter().map(|path| paths::relative(path, root)).collect::<BTreeSet<_>>()
        });
        for path in listed.old.union(&listed.new) {
            let objects = sides.map(|(tree, root)| tree.source.object(&root.join(path)));
            if objects.old.is_some() && !objects.differs() {
                continue;
            }
            let read = sides.zip(listed.as_ref()).map(|((tree, root), listed)| {
                (root.join(path), listed.contains(path).then(|| tree.source.read(&root.join(path))).transpose())
            });
            let files = OldNew { old: nodes.accept(read.old, When::Before), new: nodes.accept(read.new, When::After) };
            if files.as_ref().map(|file| file.as_ref().map(|file| &file.text)).differs() {
                nodes.changed.insert(path.clone(), differences(path, files));
            }
        }
        nodes
    }

    fn accept<T>(&mut self, (path, read): (impl AsRef<Path>, io::Result<Option<T>>), side: When) -> Option<T> {
        let file = self.here.shown(path.as_ref());
        let tell = |error: io::Error| Unreadable { file, side, message: error.to_string(), jobs: Vec::new() };
        read.map_err(|error| self.unreadable.push(tell(error))).ok().flatten()
    }

    /// The changes to the files that a job uses both before and after.
    pub fn reaching(&self, jobs: OldNew<&Job>) -> Vec<Field> {
        if self.changed.is_empty() {
            return Vec::new();
        }
        let used = jobs.zip(self.repositories.as_ref()).map(|(job, repository)| Workload::new(job, repository).files());
        used.old.intersection(&used.new).filter_map(|path| self.changed.get(path)).flatten().cloned().collect()
    }
}

/// An image config or an Ignition file is compared as data, and anything else as text.
fn differences(path: &str, files: OldNew<Option<Arc<SourceFile>>>) -> Vec<Field> {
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
    let origin = Origin::NodeFile(path.into());
    let in_file = |field: Field| Field {
        path: if field.path.is_empty() { path.to_owned() } else { format!("{path}:{}", field.path) },
        origin: origin.clone(),
        ..field
    };
    found.into_iter().map(in_file).collect()
}
