//! The files that findings are reported for. The whole tree is read regardless.

use std::path::{Path, PathBuf};

use crate::tree::{Search, Snapshot};

pub struct Scope(Vec<PathBuf>);

impl Scope {
    pub fn new(search: &Search, snapshot: &Snapshot) -> Self {
        let mut scope = Self(search.paths.clone());
        if search.paths.is_empty() {
            scope.0.extend(
                [snapshot.state.here().path().to_owned()]
                    .into_iter()
                    .chain(search.config.clone())
                    .chain(search.out.clone()),
            );
        }
        // A fault in the Prow config that was named outright decides the verdict too.
        scope.0.extend(search.prow_config.clone());
        for rendered in &snapshot.manifests {
            let own = [
                rendered.manifest.file.path.clone(),
                rendered.manifest.template_directory(),
                PathBuf::from("<built-in>"),
            ];
            let outputs = || rendered.changes.iter().map(|change| change.path.clone());
            if scope.holds(&own[0]) {
                scope.0.extend(own.into_iter().chain(outputs()));
            } else if outputs().any(|path| scope.holds(&path)) || scope.0.iter().any(|path| path.starts_with(&own[1])) {
                scope.0.extend(own);
            }
        }
        scope
    }

    pub fn holds(&self, path: &Path) -> bool {
        self.0.iter().any(|top| path.starts_with(top))
    }
}
