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
        let mut pairs = sides::pair(found.old.0, found.new.0, |located| &located.layout, sides);
        pairs.extend(pairs.is_empty().then_some((None, None)));
        let loaded = pairs.into_iter().map(|(old, new)| Self::load_pair(OldNew { old, new }, places));
        Ok((loaded.collect::<Result<_>>()?, is_broken))
    }

    fn load_pair(
        located_trees: OldNew<Option<LocatedTree>>,
        places: &OldNew<(State, PathBuf)>,
    ) -> Result<OldNew<Self>> {
        let layouts = located_trees.as_ref().map(|located| located.as_ref().map(|located| located.layout.clone()));
        // Where a manifest is absent or broken, the other side says where the tree is.
        let load = |located: Option<LocatedTree>,
                    (state, directory): &(State, PathBuf),
                    other: Option<Layout>,
                    there: &Path| {
            let borrowed = other.map(|it| it.moved(there, directory));
            let borrowed = borrowed.filter(|it| it.is_found || state.source.is_directory(&it.jobs));
            // Only a directory that is named can be taken for a job directory whatever it holds.
            let is_mixed = places.old.0.commit.is_some();
            let bare = || Layout { is_mixed, ..Layout::of_job_directory(directory) };
            let located = located.unwrap_or_else(|| LocatedTree::bare(borrowed.unwrap_or_else(bare)));
            Self::load(state, located, &Options { as_stored: true, ..Options::default() })
        };
        let was_found = layouts.old.as_ref().is_some_and(|layout| layout.is_found);
        let new = load(located_trees.new, &places.new, layouts.old, &places.old.1)?;
        let old = match places.old.0.former_place(&new.files) {
            Some(_) if !was_found => new.in_state(&places.old.0)?,
            _ => load(located_trees.old, &places.old, layouts.new, &places.new.1)?,
        };
        Ok(OldNew { old, new }.by_both_layouts(places.as_ref().map(|(_, it)| &**it))?.reconciled())
    }
}

/// The trees that `directory` is or holds or that its manifest renders to, and whether a manifest is broken.
fn locate(source: &dyn Source, directory: &Path) -> (Vec<LocatedTree>, bool) {
    let search = Search { paths: vec![directory.to_owned()], ..Search::default() };
    let Ok((located_trees, faults)) = search.run(source) else { return (Vec::new(), true) };
    let is_broken = faults.iter().any(|fault| fault.at.path().starts_with(directory));
    let usual = Layout::of_root(directory);
    let is_root = usual.testgrid.iter().chain(&usual.prow_config).any(|part| source.kind(part).is_some());
    let around = if is_root { usual } else { Layout::around(source, directory) };
    let manifest = directory.join(FILE_NAME);
    let is_meant = |located: &LocatedTree| match &around.root {
        Some(_) => located.layout.root == around.root,
        None => located.manifests.iter().any(|found| found.file.path == manifest),
    };
    let (found, others): (Vec<_>, Vec<_>) = located_trees.into_iter().partition(|located| located.layout.is_found);
    let mut located_trees: Vec<LocatedTree> = others.into_iter().find(is_meant).into_iter().chain(found).collect();
    if located_trees.is_empty() && around.root.is_some() {
        located_trees.push(LocatedTree::bare(around));
    }
    // A part of the job directory stands for its own jobs only.
    for located in
        located_trees.iter_mut().filter(|it| directory.starts_with(&it.layout.jobs) && directory != it.layout.top())
    {
        directory.clone_into(&mut located.layout.jobs);
        located.layout.reads_in_repo = false;
    }
    (located_trees, is_broken)
}
