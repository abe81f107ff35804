//! Which jobs can have a finding in a few given files.

use std::path::{Path, PathBuf};

use crate::model::prow::Job;
use crate::tree::View;

/// `None` stands for every job.
pub struct Focus<'a>(Option<&'a [PathBuf]>);

impl<'a> Focus<'a> {
    /// Any job may answer to a line of a manifest, of TestGrid's config or of Prow's own, so only job files narrow.
    pub fn new(files: Option<&'a [PathBuf]>, view: &View) -> Self {
        let is_job_file = |path: &PathBuf| view.tree.files.jobs.iter().any(|file| file.path() == path);
        Self(files.filter(|files| files.iter().all(is_job_file)))
    }

    pub fn holds(&self, job: &Job) -> bool {
        let Some(files) = self.0 else { return true };
        let is_given = |path: &Path| files.iter().any(|file| file.as_os_str() == path.as_os_str());
        is_given(job.path()) || job.presets.iter().any(|preset| is_given(preset.document().path()))
    }
}
