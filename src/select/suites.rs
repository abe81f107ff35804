//! The suites that a command knows: from `--suite`, and from the `[[suite]]` of the tree's manifests.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail, ensure};

use crate::base::limits;
use crate::base::source::{Location, SourceFile, paths};
use crate::model::suite::{self, CLUSTER_SUITE, NODE_SUITE, Suite};
use crate::model::workload::{TestRun, Tested, Unknown, Workload};
use crate::promotion::evidence::{Request, Subject};
use crate::settings::Version;
use crate::tree::View;

/// What the command line asks for.
#[derive(Default)]
pub struct SuiteSources {
    /// Each is a file, or else the name of a job.
    pub given: Vec<String>,
    /// Where runs are read. Without it, no job's are.
    pub runs: Option<Request>,
    /// Whether a manifest may have runs read too. The manifest of a change under review may not.
    pub trusts_manifests: bool,
}

#[derive(Clone)]
pub struct SuiteReport {
    pub suite: Arc<Suite>,
    /// `None` for master.
    pub release: Option<Version>,
}

impl std::fmt::Display for SuiteReport {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.suite.description)?;
        self.release.map_or(Ok(()), |release| write!(f, " of {release}"))
    }
}

#[derive(Clone, Default)]
pub struct Suites {
    /// At most one for each suite and release.
    pub reports: Vec<SuiteReport>,
    /// What was left unread or unused, as sentences.
    pub notes: Vec<String>,
}

impl Suites {
    pub const NONE: &Self = &Self { reports: Vec::new(), notes: Vec::new() };

    /// A report on the command line takes the place of a manifest's.
    pub fn load(sources: &SuiteSources, view: &View) -> Result<Self> {
        let (mut suites, here) = (Self::default(), view.tree.source.here());
        for name in &sources.given {
            let path = here.absolute(Path::new(name));
            let is_file =
                path.exists() || name.contains('/') || [".xml", ".json", ".gz"].iter().any(|it| name.ends_with(it));
            let read = match sources.runs.as_ref().filter(|_| !is_file) {
                Some(runs) => of_job(name, runs, view),
                None => of_file(&path, view),
            };
            let added = read.and_then(|read| suites.add(read, None, 0));
            added.with_context(|| format!("cannot read a suite from `{name}`"))?;
        }
        let given = suites.reports.len();
        for manifest in view.snapshot.manifests.iter().map(|rendered| &rendered.manifest) {
            for entry in manifest.get("suite").items() {
                let (file, job) = (entry.get("file").text(), entry.get("job").text());
                let release = Version::all_in(entry.get("release").text()).next();
                let read = match sources.runs.as_ref().filter(|_| sources.trusts_manifests) {
                    _ if job.is_empty() => of_file(&paths::clean(&manifest.directory().join(file)), view),
                    Some(runs) => of_job(job, runs, view),
                    None => {
                        suites.notes.extend(
                            (given == 0).then(|| format!("the suite of `{job}` is read only with `--suite {job}`")),
                        );
                        continue;
                    }
                };
                let added = read.and_then(|read| suites.add(read, release, given));
                added.with_context(|| {
                    format!("{}: cannot read a suite from `{file}{job}`", Location::from(entry).shown(here))
                })?;
            }
        }
        Ok(suites)
    }

    pub fn is_empty(&self) -> bool {
        self.reports.is_empty()
    }

    /// For the key `test`.
    pub fn ensure_some(&self) -> Result<()> {
        let advice = "give a Ginkgo report with `--suite FILE`, or as a `[[suite]]` of the manifest";
        ensure!(!self.is_empty(), "the key `test` needs to know the tests; {advice}");
        Ok(())
    }

    /// The suite that a run chooses from, if its release has a report.
    pub fn of(&self, run: &TestRun, workload: &Workload) -> Option<&Suite> {
        Some(&self.reports[self.find(run.suite, workload.tested(), false).ok()?].suite)
    }

    /// The place of the report for a run. For a job that `is_named`, master's stands in for any release.
    pub(super) fn find(&self, description: &str, tested: Tested, is_named: bool) -> Result<usize, Unknown> {
        let of =
            |release| self.reports.iter().position(|it| it.suite.description == description && it.release == release);
        let own = if let Tested::Release(release) = tested { of(Some(release)) } else { None };
        let has_suite = self.reports.iter().any(|it| it.suite.description == description);
        let lack = if has_suite { Unknown::NoReportOfRelease } else { Unknown::NoReport };
        own.or(of(None).filter(|_| is_named || tested == Tested::Master)).ok_or(lack)
    }

    /// The first `overriding` reports win over these.
    fn add(&mut self, suites: Vec<Suite>, release: Option<Version>, overriding: usize) -> Result<()> {
        for suite in suites {
            let report = SuiteReport { suite: Arc::new(suite), release };
            if let Some(at) = self.reports.iter().position(|other| other.to_string() == report.to_string()) {
                ensure!(
                    at < overriding,
                    "there are two reports of `{report}`; keep one, or give one a `release` in a `[[suite]]`"
                );
            } else if [CLUSTER_SUITE, NODE_SUITE].contains(&&*report.suite.description) {
                self.reports.push(report);
            } else {
                bail!(
                    "jobgen cannot tell which jobs run `{report}`; give a report of `{CLUSTER_SUITE}` or `{NODE_SUITE}`"
                );
            }
        }
        Ok(())
    }
}

fn of_file(path: &Path, view: &View) -> Result<Vec<Suite>> {
    let file = view.snapshot.state.source.read_within(path, limits::REPORT_BYTES)?;
    suite::read(&file).map_err(|reason| anyhow!(reason))
}

fn of_job(name: &str, runs: &Request, view: &View) -> Result<Vec<Suite>> {
    let namesakes = view.jobs().iter().filter(|job| job.name == name);
    let subject = match namesakes.min_by_key(|job| !job.is_for_trunk()) {
        Some(job) => Subject::of(job, Vec::new()).on(&view.snapshot.settings.tree.ladder),
        None => Subject::named(name, view.tree.conventions()),
    };
    runs.latest_junit(&subject, |xml| suite::read(&SourceFile::new(name, xml)).ok())
}
