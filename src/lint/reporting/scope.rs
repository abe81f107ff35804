//! The files that findings are reported for. The whole tree is read regardless.

use std::path::{Path, PathBuf};

use crate::model::prow::Job;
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

/// Tells the jobs that can have a finding in `files`; with none, all can. Any job may have one in a manifest, in
/// TestGrid's config or in Prow's own, so only job files narrow.
pub fn jobs_touching(files: Option<&[PathBuf]>, snapshot: &Snapshot) -> impl Fn(&Job) -> bool + Sync {
    let files = files.filter(|files| files.iter().all(|path| snapshot.files.jobs.iter().any(|it| it.path() == path)));
    move |job| {
        let is_given =
            |path: &Path| files.is_none_or(|files| files.iter().any(|it| it.as_os_str() == path.as_os_str()));
        is_given(job.path()) || job.presets.iter().any(|preset| is_given(preset.document().path()))
    }
}
