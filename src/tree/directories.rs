//! The trees at two directories, as Prow would find them.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{LocatedTree, Options, Search, Snapshot, State, sides};
use crate::base::source::Source;
use crate::compare::OldNew;
use crate::generate::manifest::FILE_NAME;
use crate::settings::Layout;

impl Snapshot {
    /// One pair for each Prow instance. Also says whether a manifest cannot be read.
    pub fn as_stored(places: &OldNew<(State, PathBuf)>) -> Result<(Vec<OldNew<Self>>, bool)> {
        let found = places.as_ref().map(|(state, directory)| locate(&*state.source, directory));
        let is_broken = found.either(|(_, is_broken)| *is_broken);
        let sides = places.as_ref().map(|(state, directory)| (&*state.source, &**directory));
        let mut pairs = sides::pair(found.old.0, found.new.0, |tree| &tree.layout, sides);
        pairs.extend(pairs.is_empty().then_some((None, None)));
        let loaded = pairs.into_iter().map(|(old, new)| Self::load_pair(OldNew { old, new }, places));
        Ok((loaded.collect::<Result<_>>()?, is_broken))
    }

    fn load_pair(trees: OldNew<Option<LocatedTree>>, places: &OldNew<(State, PathBuf)>) -> Result<OldNew<Self>> {
        let OldNew { old: (old_state, from), new: (new_state, to) } = places;
        let load = |tree: Option<LocatedTree>, state: &State, directory: &Path, borrowed: Option<Layout>| {
            let borrowed = borrowed.filter(|it| it.is_found || state.source.is_directory(&it.jobs));
            // Only a directory that is named can be taken for a job directory whatever it holds.
            let bare = || Layout { is_mixed: old_state.commit.is_some(), ..Layout::of_job_directory(directory) };
            let tree = tree.unwrap_or_else(|| LocatedTree::bare(borrowed.unwrap_or_else(bare)));
            Self::load(state, tree, &Options { as_stored: true, ..Options::default() })
        };
        // Where a manifest is absent or broken, the other side says where the tree is.
        let for_new = trees.old.as_ref().map(|it| it.layout.moved(from, to));
        let for_old = trees.new.as_ref().map(|it| it.layout.moved(to, from));
        let was_found = for_new.as_ref().is_some_and(|layout| layout.is_found);
        let new = load(trees.new, new_state, to, for_new)?;
        let old = match old_state.former_place(&new.files) {
            Some(_) if !was_found => new.in_state(old_state)?,
            _ => load(trees.old, old_state, from, for_old)?,
        };
        Ok(OldNew { old, new }.by_both_layouts(places.as_ref().map(|(_, it)| &**it))?.reconciled())
    }
}

/// The trees that `directory` is or holds or that its manifest renders to, and whether a manifest is broken.
fn locate(source: &dyn Source, directory: &Path) -> (Vec<LocatedTree>, bool) {
    let search = Search { paths: vec![directory.to_owned()], ..Search::default() };
    let Ok((trees, faults)) = search.run(source) else { return (Vec::new(), true) };
    let is_broken = faults.iter().any(|fault| fault.at.path().starts_with(directory));
    let usual = Layout::of_root(directory);
    let is_root = usual.testgrid.iter().chain(&usual.prow_config).any(|part| source.kind(part).is_some());
    let around = if is_root { usual } else { Layout::around(source, directory) };
    let manifest = directory.join(FILE_NAME);
    let is_meant = |tree: &LocatedTree| match &around.root {
        Some(_) => tree.layout.root == around.root,
        None => tree.manifests.iter().any(|found| found.file.path == manifest),
    };
    let (found, others): (Vec<_>, Vec<_>) = trees.into_iter().partition(|tree| tree.layout.is_found);
    let mut trees: Vec<LocatedTree> = others.into_iter().find(is_meant).into_iter().chain(found).collect();
    if trees.is_empty() && around.root.is_some() {
        trees.push(LocatedTree::bare(around));
    }
    // A part of the job directory stands for its own jobs only.
    for tree in trees.iter_mut().filter(|it| directory.starts_with(&it.layout.jobs) && directory != it.layout.top()) {
        directory.clone_into(&mut tree.layout.jobs);
        tree.layout.reads_in_repo = false;
    }
    (trees, is_broken)
}
