//! One state of the files: a checkout or a revision, with any buffers laid over it.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use crate::base::source::git::{ObjectId, Repository};
use crate::base::source::{self, Disk, Here, Overlay, Revision, Source, SourceFile, Walk, paths};
use crate::generate::manifest::FILE_NAME;
use crate::generate::render::header;
use crate::model::tree::Files;
use crate::settings::{KUBERNETES, Layout};
use crate::syntax::yaml::Documents;

#[derive(Clone)]
pub struct Commit {
    pub repository: Arc<Repository>,
    pub id: ObjectId,
}

#[derive(Clone)]
pub struct State {
    pub source: Arc<dyn Source>,
    disk: Disk,
    /// Set for a revision.
    pub commit: Option<Commit>,
    /// Shared with the states that are made from this one.
    pub(super) documents: Arc<Documents>,
}

impl State {
    /// The files of the checkout that `path` lies in.
    pub fn around(path: &Path, here: &Here) -> Self {
        // The manifest at hand counts as named, even if git ignores it.
        if !here.path().join(FILE_NAME).is_symlink() {
            here.absolute(Path::new(FILE_NAME));
        }
        let disk = Disk::of_trees(path, here, &KUBERNETES.layout.jobs, |text| header::owner(text).is_some());
        Self { source: source::working_tree(path, disk.clone()), disk, commit: None, documents: Arc::default() }
    }

    /// Another directory, which probably has many of the same files.
    pub fn beside(&self, path: &Path) -> Self {
        Self { documents: self.documents.clone(), ..Self::around(path, self.here()) }
    }

    pub fn at(&self, commit: Commit) -> Result<Self> {
        let source = Arc::new(Revision::open(&commit.repository, &commit.id, &self.disk)?);
        Ok(Self { source, commit: Some(commit), ..self.clone() })
    }

    /// What an editor sees now.
    pub fn with_buffers(&self, buffers: impl IntoIterator<Item = Arc<SourceFile>>) -> Self {
        self.disk.look_again();
        let mut overlay = Overlay::new(self.source.clone());
        buffers.into_iter().for_each(|buffer| overlay.write(buffer));
        Self { source: Arc::new(overlay), ..self.clone() }
    }

    /// Where a tree lay at this revision, if it has been moved since: in the directory, gone now, that
    /// held most of its job files.
    pub fn former_place(&self, files: &Files) -> Option<Layout> {
        let (layout, top) = (&files.layout, files.layout.top());
        let commit = self.commit.as_ref().filter(|_| self.source.kind(&layout.jobs).is_none())?;
        let (then, mut votes) =
            (Walk::new(&*self.source, &commit.repository.root).files, BTreeMap::<&Path, usize>::new());
        for inside in files.jobs.iter().take(100).filter_map(|file| file.path().strip_prefix(top).ok()) {
            let places = then
                .iter()
                .filter(|path| path.ends_with(inside))
                .filter_map(|path| path.ancestors().nth(inside.iter().count()));
            places.for_each(|place| *votes.entry(place).or_default() += 1);
        }
        let places = votes.into_iter().map(|(place, votes)| (layout.moved(top, place), votes));
        let gone =
            places.filter(|(layout, _)| !Walk::new(&self.disk, &layout.jobs).files.iter().any(|it| paths::is_yaml(it)));
        gone.max_by_key(|(_, votes)| *votes).map(|(layout, _)| layout)
    }

    pub fn here(&self) -> &Here {
        self.source.here()
    }
}
