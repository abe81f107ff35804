//! What a snapshot means: its jobs, and what generates each.

use std::collections::VecDeque;
use std::path::Path;

use rustc_hash::FxHashMap;

use super::{Snapshot, waivers};
use crate::base::finding::JobId;
use crate::generate::manifest::Waiver;
use crate::model::fork::Masters;
use crate::model::prow::Job;
use crate::model::tree::{Files, Tree};
use crate::model::workload::Repository;
use crate::output::Generator;
use crate::syntax::yaml::Node;

pub struct View<'a> {
    pub snapshot: &'a Snapshot,
    pub tree: Tree<'a>,
    generators: FxHashMap<JobId, Generator<'a>>,
    masters: Masters,
}

impl<'a> View<'a> {
    /// As Prow would read it, for judging the files themselves.
    pub fn of(snapshot: &'a Snapshot) -> Self {
        Self::part(snapshot, &|_| true)
    }

    /// Only some of the jobs and TestGrid files, as [`Tree::new`] asks.
    pub fn part(snapshot: &'a Snapshot, keeps: &(dyn Fn(Node) -> bool + Sync)) -> Self {
        Self::new(snapshot, &snapshot.files, keeps)
    }

    /// With stand-ins for broken files, for comparing: a job does not come or go with a syntax error.
    pub fn mended(snapshot: &'a Snapshot) -> Self {
        Self::new(snapshot, snapshot.mended.as_ref().unwrap_or(&snapshot.files), &|_| true)
    }

    fn new(snapshot: &'a Snapshot, files: &'a Files, keeps: &(dyn Fn(Node) -> bool + Sync)) -> Self {
        let tree = Tree::new(&*snapshot.source, files, keeps);
        // Namesakes in one file are rendered in the manifest's order, unless the file keeps its own.
        let mut waiting = FxHashMap::<_, VecDeque<_>>::default();
        // A file that may not be overwritten still holds somebody else's jobs.
        for generator in snapshot.generated().filter(|it| it.rendered.change_to(&it.job.file).is_some()) {
            let job = generator.job;
            waiting
                .entry((job.file.as_os_str(), job.subject.kind, &*job.repo, job.name()))
                .or_default()
                .push_back(generator);
        }
        let claim = |job: &Job<'a>| {
            let namesakes = waiting.get_mut(&(job.path().as_os_str(), job.kind, job.repo, job.name))?;
            let is_here = |it: &Generator| {
                let change = it.rendered.change_to(job.path()).filter(|_| it.rendered.manifest.keeps_layout());
                change.is_some_and(|change| it.job.lines.contains(&change.rendered_line(job.location().line())))
            };
            let position = if namesakes.len() > 1 { namesakes.iter().position(is_here) } else { None };
            Some((job.id, namesakes.remove(position.unwrap_or(0))?))
        };
        Self {
            snapshot,
            generators: tree
                .prow
                .jobs
                .iter()
                .take_while(|_| !snapshot.manifests.is_empty())
                .filter_map(claim)
                .collect(),
            tree,
            masters: Masters::default(),
        }
    }

    pub fn jobs(&self) -> &[Job<'a>] {
        &self.tree.prow.jobs
    }

    /// The files of the tree that jobs may read.
    pub fn repository(&self) -> Repository<'a> {
        Repository::new(self.tree.source, self.tree.files.layout.root.as_deref())
    }

    pub fn generator(&self, job: JobId) -> Option<Generator<'a>> {
        self.generators.get(&job).copied()
    }

    /// The job here that `fork`, which may be of another view, was forked from for a release.
    pub fn master_of(&self, fork: &Job) -> Option<&Job<'a>> {
        self.masters.of(fork, self.jobs())
    }

    /// The names that a manifest says the job had.
    pub fn former_names(&self, job: JobId) -> &'a [String] {
        self.generator(job).map_or(&[], |generator| &generator.job.former_names)
    }

    /// Those of the manifests, then those in comments.
    pub fn waivers(&self) -> Vec<Waiver> {
        self.waivers_in(&|_| true)
    }

    /// The same, with the comments of only some files.
    pub fn waivers_in(&self, is_read: &dyn Fn(&Path) -> bool) -> Vec<Waiver> {
        let declared = self.snapshot.manifests.iter().flat_map(|rendered| &rendered.manifest.waivers);
        declared.cloned().chain(waivers::in_comments(&self.tree, is_read)).collect()
    }
}
