//! Every tree that a command is about, loaded.

use anyhow::{Result, ensure};

use super::{Options, Search, Snapshot, State};
use crate::base::finding::Finding;
use crate::base::source::Here;
use crate::generate::manifest::FILE_NAME;
use crate::settings::Layout;
use std::path::Path;

pub struct Loaded {
    pub state: State,
    pub snapshots: Vec<Snapshot>,
    /// Of the manifests that belong to no tree because they cannot be read.
    pub faults: Vec<Finding>,
}

impl Loaded {
    pub fn find(search: &Search, here: &Here, options: &Options) -> Result<Self> {
        Self::in_state(&Self::state_for(search, here)?, search, options)
    }

    /// The files that a search starts from.
    pub fn state_for(search: &Search, here: &Here) -> Result<State> {
        let state = State::around(search.anchor(here), here);
        for path in search.paths.iter().chain(&search.prow_config) {
            ensure!(state.source.kind(path).is_some(), "`{}` does not exist", here.shown(path));
        }
        Ok(state)
    }

    pub fn in_state(state: &State, search: &Search, options: &Options) -> Result<Self> {
        let (located_trees, faults) = search.run(&*state.source)?;
        let snapshots = located_trees.into_iter().map(|located| Snapshot::load(state, located, options));
        Ok(Self { state: state.clone(), snapshots: snapshots.collect::<Result<_>>()?, faults })
    }

    /// For commands that cannot do without something to look at.
    pub fn or_fail(self) -> Result<Self> {
        ensure!(
            !self.snapshots.is_empty() || !self.faults.is_empty(),
            "there is no `{FILE_NAME}` and no `{}` here, nor does any file look like Prow's jobs. Name a job directory, \
             write `tree.jobs` and `tree.prow_config` in `{FILE_NAME}`, or start with `jobgen init`",
            Layout::of_root(Path::new("")).jobs.display()
        );
        Ok(self)
    }

    /// A warning for each file or directory whose jobs or tabs a report lacks.
    pub fn unreadable(&self) -> Vec<String> {
        let of_tree = |snapshot: &Snapshot| {
            let files = snapshot.broken().filter_map(|file| Some((file.path(), &file.fault.as_ref()?.message)));
            let directories = snapshot.files.walk.unreadable.iter().map(|(path, reason)| (&**path, reason));
            let warning = |(path, reason)| {
                format!(
                    "cannot read `{}`, so whatever it holds is left out: {reason}",
                    snapshot.state.here().shown(path)
                )
            };
            Vec::from_iter(files.chain(directories).map(warning))
        };
        self.snapshots.iter().flat_map(of_tree).collect()
    }

    /// What keeps any manifest from being rendered.
    pub fn errors(&self) -> Vec<Finding> {
        let of_broken = self.snapshots.iter().filter(|it| it.has_broken_manifest()).flat_map(|it| &it.findings);
        self.faults.iter().chain(of_broken).filter(|finding| finding.is_error()).cloned().collect()
    }
}
