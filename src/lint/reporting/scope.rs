//! The files that findings are reported for. The whole tree is read regardless.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::base::finding::{Finding, JobId};
use crate::model::prow::Job;
use crate::model::workload::Workload;
use crate::tree::{Search, Snapshot, View};

pub struct Scope {
    paths: Vec<PathBuf>,
    /// The jobs that read a named file, such as a machine's or a script.
    users: FxHashSet<JobId>,
}

impl Scope {
    pub fn new(search: &Search, view: &View) -> Self {
        let snapshot = view.snapshot;
        let mut scope = Self { paths: search.paths.clone(), users: users_of(&search.paths, view) };
        if search.paths.is_empty() {
            scope.paths.extend(
                [snapshot.state.here().path().to_owned()]
                    .into_iter()
                    .chain(search.config.clone())
                    .chain(search.out.clone()),
            );
        }
        // A fault in the Prow config that was named outright decides the verdict too.
        scope.paths.extend(search.prow_config.clone());
        for rendered in &snapshot.manifests {
            let own = [
                rendered.manifest.file.path.clone(),
                rendered.manifest.template_directory(),
                PathBuf::from("<built-in>"),
            ];
            let outputs = || rendered.changes.iter().map(|change| change.path.clone());
            if scope.holds(&own[0]) {
                scope.paths.extend(own.into_iter().chain(outputs()));
            } else if outputs().any(|path| scope.holds(&path))
                || scope.paths.iter().any(|path| path.starts_with(&own[1]))
            {
                scope.paths.extend(own);
            }
        }
        scope
    }

    pub fn holds(&self, path: &Path) -> bool {
        self.paths.iter().any(|top| path.starts_with(top))
    }

    pub fn holds_job(&self, job: &Job) -> bool {
        self.holds(job.path()) || self.users.contains(&job.id)
    }

    /// How many of the jobs it holds.
    pub fn count(&self, jobs: &[Job]) -> usize {
        let users = |jobs: &[Job]| jobs.iter().filter(|job| self.users.contains(&job.id)).count();
        jobs.chunk_by(Job::shares_file)
            .map(|jobs| if self.holds(jobs[0].path()) { jobs.len() } else { users(jobs) })
            .sum()
    }

    pub fn narrowing(&self, snapshot: &Snapshot) -> Narrowing {
        let files = &snapshot.files;
        let is_among_jobs = |path: &PathBuf| path.starts_with(&files.layout.jobs) && *path != files.layout.jobs;
        let manifests = snapshot.manifests.iter().map(|it| &*it.manifest.file.path);
        let held = files.documents().map(|it| it.path()).chain(manifests).filter(|path| self.holds(path));
        match self.paths.iter().all(is_among_jobs) && self.users.is_empty() {
            true => Narrowing::to(&Vec::from_iter(held.map(Path::to_owned)), snapshot),
            false => Narrowing::default(),
        }
    }

    pub fn holds_finding(&self, finding: &Finding) -> bool {
        finding.places().any(|at| self.holds(at.path()))
            || finding.job.as_ref().and_then(|job| job.id).is_some_and(|job| self.users.contains(&job))
    }
}

fn users_of(paths: &[PathBuf], view: &View) -> FxHashSet<JobId> {
    let holds_no_job = |path: &&PathBuf| !view.jobs().iter().any(|job| job.path().starts_with(path));
    let named: Vec<&PathBuf> = paths.iter().filter(holds_no_job).collect();
    let Some(root) = view.tree.files.layout.root.as_deref().filter(|_| !named.is_empty()) else {
        return FxHashSet::default();
    };
    let repository = view.repository();
    let is_named = |file: &String| named.iter().any(|path| root.join(file).starts_with(path));
    let uses = |job: &&Job| Workload::new(job, &repository).files().iter().any(is_named);
    view.jobs().par_iter().filter(uses).map(|job| job.id).collect()
}

/// Some job files that are all that is reported on, which spares most jobs and files their rules.
#[derive(Clone, Default)]
pub struct Narrowing(Option<FxHashSet<OsString>>);

impl Narrowing {
    /// Any job may have a finding in a manifest, in TestGrid's config or in Prow's own, so only job files narrow.
    pub fn to(files: &[PathBuf], snapshot: &Snapshot) -> Self {
        let of_jobs = FxHashSet::from_iter(snapshot.files.jobs.iter().map(|it| it.path().as_os_str()));
        let files = files.iter().map(|path| of_jobs.contains(path.as_os_str()).then(|| path.into()));
        Self(files.collect())
    }

    pub fn is_narrow(&self) -> bool {
        self.0.is_some()
    }

    pub fn holds(&self, path: &Path) -> bool {
        self.0.as_ref().is_none_or(|files| files.contains(path.as_os_str()))
    }

    pub fn holds_job(&self, job: &Job) -> bool {
        self.holds(job.path()) || job.presets.iter().any(|preset| self.holds(preset.document().path()))
    }
}
