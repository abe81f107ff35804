//! One job, followed back through the versions of its file.

use std::path::Path;
use std::sync::Arc;

use jiff::civil::Date;
use rustc_hash::FxHashMap;

use super::{Gap, Past, Since};
use crate::compare::pairing::Work;
use crate::model::prow::{Job, JobKind};
use crate::promotion::Standing;
use crate::settings::Stage;
use crate::syntax::yaml::{Document, Node};

/// What finds a job in one state of the files.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Key<'a> {
    pub path: &'a Path,
    pub kind: JobKind,
    pub repo: &'a str,
    pub name: &'a str,
    /// Its position among the jobs that share the rest.
    pub variant: usize,
}

impl<'a> Key<'a> {
    /// The key of each job.
    pub fn all(jobs: &[Job<'a>]) -> Vec<Self> {
        let mut numbered = Self::numbering();
        jobs.iter().map(|job| numbered(job.path(), job.kind, job.repo, job.name)).collect()
    }

    /// The jobs of one file, as written.
    pub fn index(file: &'a Document) -> FxHashMap<Self, Node<'a>> {
        let mut numbered = Self::numbering();
        let entry = |(kind, list, job): (JobKind, Node<'a>, Node<'a>)| {
            let repo = if kind == JobKind::Periodic { "" } else { list.key() };
            (numbered(file.path(), kind, repo, job.get("name").text()), job)
        };
        JobKind::jobs_in(file.root()).map(entry).collect()
    }

    fn numbering() -> impl FnMut(&'a Path, JobKind, &'a str, &'a str) -> Self {
        let mut counts = FxHashMap::<_, usize>::default();
        move |path, kind, repo, name| {
            let count = counts.entry((path.as_os_str(), kind, repo, name)).or_default();
            *count += 1;
            Self { path, kind, repo, name, variant: *count - 1 }
        }
    }
}

pub struct Trail<'a> {
    /// The job where the walk starts.
    pub standing: Standing<'a>,
    pub stage: Option<Stage>,
    /// Whether the ladder binds it there. One that it does not bind is followed by the stage that it reads as.
    pub is_governed: bool,
    pub work: Work,
    /// The oldest readable version of its file so far, with its name and variant there.
    pub file: Arc<Document>,
    pub name: String,
    pub variant: usize,
    /// What is known so far. Until the trail ends, that is the oldest day on which the job was seen at its stage.
    pub past: Past,
    pub is_open: bool,
    /// Whether its file is not YAML at the commit in hand. Such a version is stepped over.
    pub is_hidden: bool,
    /// Whether the commit in hand may have changed its stage.
    pub is_touched: bool,
}

impl<'a> Trail<'a> {
    pub fn new(standing: Standing<'a>, file: Arc<Document>, key: Key) -> Self {
        // Every file was once added, so for a trail that stays open git has stopped short.
        let past = Past::new(Since::Unknown { gap: Gap::MissingObject, at_least: None });
        let (work, name, variant) = (Work::of(standing.job), key.name.to_owned(), key.variant);
        Self {
            standing,
            stage: None,
            is_governed: standing.stage().is_some(),
            work,
            file,
            name,
            variant,
            past,
            is_open: true,
            is_hidden: false,
            is_touched: true,
        }
    }

    pub fn key(&self) -> Key<'_> {
        let Job { kind, repo, .. } = *self.standing.job;
        Key { path: self.file.path(), kind, repo, name: &self.name, variant: self.variant }
    }

    pub fn seen_on(&mut self, day: Date, pull_request: Option<u32>) {
        self.past.pull_request = pull_request;
        self.past.since = Since::Unknown { gap: Gap::MissingObject, at_least: Some(day) };
    }

    /// The job was absent or at another stage before the commit of `day`.
    pub fn began(&mut self, day: Date) {
        self.end(Since::Exactly(self.past.since.proven().unwrap_or(day)));
    }

    pub fn lose(&mut self, gap: Gap) {
        self.end(Since::Unknown { gap, at_least: self.past.since.proven() });
    }

    pub fn end(&mut self, since: Since) {
        if std::mem::take(&mut self.is_open) {
            self.past.since = since;
            self.past.pull_request.take_if(|_| !matches!(since, Since::Exactly(_)));
        }
    }
}
