//! A whole configuration: its parsed files, and the models built on them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use crate::base::source::git::Repository;
use crate::base::source::{Location, Source, Walk, paths};
use crate::model::prow::{self, Job, recognise};
use crate::model::testgrid;
use crate::settings::{Conventions, Layout};
use crate::syntax::yaml::shape::Mismatch;
use crate::syntax::yaml::{Document, Documents, Node};

/// The parsed files of a tree. A file that cannot be read is there too, with its fault.
#[derive(Clone)]
pub struct Files {
    pub layout: Layout,
    pub walk: Walk,
    pub main: Option<Arc<Document>>,
    pub jobs: Vec<Arc<Document>>,
    /// YAML in the job directory that the layout leaves out.
    pub passed_over: Vec<PathBuf>,
    pub in_repo: Vec<Arc<Document>>,
    /// The `org/repo` that `in_repo` is of, by its git remote; or empty.
    pub repo: String,
    /// Defaults files included.
    pub testgrid: Vec<Arc<Document>>,
}

impl Files {
    pub fn load(source: &dyn Source, layout: &Layout, documents: &Documents) -> Self {
        let walk = layout.walk(source);
        let main = layout.prow_config.iter().filter(|path| source.is_file(path));
        let mut jobs = prow::job_files(source, &layout.jobs, &walk.files);
        jobs.retain(|path| layout.prow_config.as_ref() != Some(path));
        let (mut jobs, mut passed_over): (Vec<_>, Vec<_>) = jobs.into_iter().partition(includes(layout));
        jobs.extend(
            layout.also.iter().filter(|path| source.is_file(path) && !jobs.contains(path)).cloned().collect::<Vec<_>>(),
        );
        passed_over.retain(|path| !layout.also.contains(path));
        let own_root = layout.root.as_deref().filter(|_| layout.reads_in_repo);
        let in_repo = own_root.map(|root| prow::in_repo_files(source, root)).unwrap_or_default();
        jobs.retain(|path| !in_repo.contains(path));
        let testgrids = layout.testgrid.clone();
        let testgrid = walk
            .files
            .iter()
            .filter(|path| paths::is_yaml(path) && testgrids.as_ref().is_some_and(|top| path.starts_with(top)));

        let wanted: Vec<&PathBuf> = jobs.iter().chain(main.clone()).chain(testgrid).chain(&in_repo).collect();
        // Compiling the schema overlaps with parsing.
        let (mut parsed, _) = rayon::join(|| parse_all(source, &wanted, documents), || prow::schema::shape("outline"));
        let in_repo = parsed.split_off(parsed.len() - in_repo.len());
        let mut testgrid = parsed.split_off(jobs.len() + main.count());
        if testgrids != Layout::of_root(layout.top()).testgrid {
            testgrid.retain(|file| !testgrid::is_foreign(file));
        }
        let main = parsed.split_off(jobs.len()).pop().map(|it| recognise::unwrapped(&it).map_or(it, Arc::new));
        let is_elsewhere =
            main.as_ref().is_some_and(|main| recognise::is_of_another_instance(main.root(), layout.conventions));
        let may_be_kustomized = layout.root.is_some() && (is_elsewhere || !layout.include.is_empty());
        let foreign = parsed.extract_if(.., |file| {
            (layout.is_mixed && recognise::is_foreign(file) || may_be_kustomized && recognise::is_kustomization(file))
                && !layout.also.iter().any(|path| path == file.path())
        });
        passed_over.extend(foreign.map(|file| file.path().to_owned()));
        let repository = own_root.filter(|_| !in_repo.is_empty()).and_then(Repository::containing);
        let repo = repository.and_then(|it| it.name()).unwrap_or_default();
        Self { layout: layout.clone(), walk, main, jobs: parsed, passed_over, in_repo, repo, testgrid }
    }

    pub fn documents(&self) -> impl Iterator<Item = &Arc<Document>> {
        self.main.iter().chain(&self.jobs).chain(&self.in_repo).chain(&self.testgrid)
    }

    pub fn is_of_another_instance(&self) -> bool {
        self.main.as_ref().is_some_and(|main| recognise::is_of_another_instance(main.root(), self.layout.conventions))
    }

    /// Whether `at` is a top-level key of a job file that only holds anchors.
    pub fn is_anchor_store(&self, at: &Location) -> bool {
        let files = self.prow_documents().filter(|file| file.path() == at.path());
        let mut entries = files.flat_map(|file| file.root().entries());
        entries.any(|entry| entry.key_location().is_same(at) && prow::schema::is_anchor_store(entry))
    }

    /// The main config and the job files, in-repo ones included.
    pub fn prow_documents(&self) -> impl Iterator<Item = &Document> + Clone {
        self.main.iter().chain(&self.jobs).chain(&self.in_repo).map(|document| &**document)
    }

    /// Where some of the job files depart from Prow's schema, outside their jobs.
    pub fn outline_mismatches(&self, is_wanted: &dyn Fn(&Path) -> bool) -> impl Iterator<Item = Mismatch> {
        [("outline", &self.jobs), ("in-repo-outline", &self.in_repo)].into_iter().flat_map(move |(outline, files)| {
            files
                .iter()
                .filter(|it| is_wanted(it.path()))
                .flat_map(move |it| prow::schema::shape(outline).check(it.root(), prow::schema::converts_in_file))
        })
    }
}

/// Whether the layout counts a file of its job directory, going by its path.
fn includes(layout: &Layout) -> impl Fn(&PathBuf) -> bool {
    let globs = prow::globs(layout.include.iter().map(String::as_str));
    move |path| {
        let under = |top: &Path| path.strip_prefix(top).unwrap_or(path);
        let is_aside = |part: &str| recognise::is_test_data(part) || part.starts_with('.');
        (layout.include.is_empty() || globs.is_match(under(layout.top())))
            && !(layout.is_mixed && under(&layout.jobs).iter().filter_map(|part| part.to_str()).any(is_aside))
    }
}

/// One file can hold half of a tree's bytes, so the largest starts first.
fn parse_all(source: &dyn Source, paths: &[&PathBuf], documents: &Documents) -> Vec<Arc<Document>> {
    let mut read: Vec<_> = paths.par_iter().map(|path| source.read(path)).enumerate().collect();
    read.sort_by_cached_key(|(_, file)| std::cmp::Reverse(file.as_ref().map_or(0, |file| file.text.len())));
    let mut parsed: Vec<_> =
        read.into_iter().par_bridge().map(|(index, file)| (index, documents.accept(paths[index], file))).collect();
    parsed.sort_by_key(|(index, _)| *index);
    parsed.into_iter().map(|(_, document)| document).collect()
}

pub struct Tree<'a> {
    /// For other files of the checkout, such as node image configs.
    pub source: &'a dyn Source,
    pub files: &'a Files,
    pub prow: prow::Config<'a>,
    pub testgrid: testgrid::Written<'a>,
    /// Whether all of Prow's files can be read. A misspelt `periodics` loses jobs just as a syntax error does.
    pub has_every_job_file: bool,
}

impl<'a> Tree<'a> {
    /// `keeps` is asked about each central job, and about the root of each of TestGrid's files.
    pub fn new(source: &'a dyn Source, files: &'a Files, keeps: &(dyn Fn(Node) -> bool + Sync)) -> Self {
        let central = || prow::Config::part(files.layout.conventions, files.main.as_deref(), &files.jobs, keeps);
        let has_every_job_file = || {
            files.prow_documents().all(|file| file.fault.is_none())
                && files.outline_mismatches(&|_| true).all(|mismatch| files.is_anchor_store(&mismatch.at))
        };
        let (prow, (testgrid, has_every_job_file)) = rayon::join(
            || central().with_in_repo(&files.repo, &files.in_repo),
            || (testgrid::Written::new(files.testgrid.iter().filter(|it| keeps(it.root()))), has_every_job_file()),
        );
        Self { source, files, prow, testgrid, has_every_job_file }
    }

    pub fn conventions(&self) -> &'static Conventions {
        self.files.layout.conventions
    }

    /// Every board that shows a job, by annotation or by an explicit tab.
    pub fn boards_of<'s>(&'s self, job: &Job<'a>) -> impl Iterator<Item = &'a str> + Clone + use<'a, 's> {
        job.annotated_boards().chain(self.testgrid.tabs_of(job.name).iter().map(|tab| tab.board))
    }

    /// Every board that is declared or that a job names, some of them many times.
    pub fn boards(&self) -> impl Iterator<Item = &'a str> + Clone {
        let declared = self.testgrid.dashboards.iter().map(|board| board.get("name").text());
        declared.chain(self.prow.jobs.iter().flat_map(Job::annotated_boards))
    }
}
