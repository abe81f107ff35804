//! Two views of a tree, with each job of one known in the other.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::View;
use crate::base::finding::JobId;
use crate::compare::{OldNew, pairing};
use crate::generate::manifest::{Entry, Manifest, Waiver};
use crate::model::prow::Job;
use crate::settings::{Ladder, Settings};

pub struct Comparison<'a> {
    pub old: &'a View<'a>,
    pub new: &'a View<'a>,
    /// The old settings, with whatever the change makes stricter. An empty tree has none worth keeping.
    pub settings: Settings,
    /// Each renamed job's old name, with its new one.
    pub renames: FxHashMap<&'a str, &'a str>,
    /// The ladder of each release that either side has a board or a presubmit for.
    pub releases: Vec<Ladder>,
    /// From the old side to the tip of its branch, where that has moved on since the change began.
    pub onward: Option<&'a Comparison<'a>>,
    /// What is merged already: as a rule, the old side.
    pub merged: Option<&'a View<'a>>,
    partners: Vec<Option<usize>>,
}

impl<'a> Comparison<'a> {
    pub fn new(old: &'a View<'a>, new: &'a View<'a>) -> Self {
        let own = &new.snapshot.settings;
        let settings = if old.jobs().is_empty() { own.clone() } else { old.snapshot.settings.carried_to(own) };
        let partners =
            pairing::pair(old.jobs(), new.jobs(), &settings.tree.ladder.branch, |at| new.former_names(JobId(at)));
        let names = partners.iter().zip(new.jobs()).filter_map(|(at, job)| Some((&old.jobs()[(*at)?], job)));
        let names = names.filter(|(old, new)| !old.shares_file(new)).map(|(old, new)| (old.name, new.name));
        let (renames, releases) =
            (names.filter(|(old, new)| old != new).collect(), releases([old, new], &settings.tree.ladder));
        Self { old, new, settings, renames, releases, onward: None, merged: Some(old), partners }
    }

    /// The change will merge into the new side of `onward`, whose freezes and stages so count too.
    pub fn merging_into(mut self, onward: &'a Self) -> Self {
        self.settings.tighten(&onward.new.snapshot.settings);
        Self { onward: Some(onward), ..self }
    }

    /// What a job of the old side has become.
    pub fn later(&self, job: JobId) -> Option<&'a Job<'a>> {
        self.partners.iter().position(|at| *at == Some(job.0)).map(|at| &self.new.jobs()[at])
    }

    pub fn views(&self) -> OldNew<&'a View<'a>> {
        OldNew { old: self.old, new: self.new }
    }

    /// What a job of the new side was.
    pub fn earlier(&self, job: JobId) -> Option<&'a Job<'a>> {
        self.partners[job.0].map(|at| &self.old.jobs()[at])
    }

    /// Whether TestGrid's files are all just as they were.
    pub fn has_same_boards(&self) -> bool {
        let OldNew { old, new } = self.views().map(|view| &view.tree.files.testgrid);
        old.len() == new.len() && old.iter().zip(new).all(|(a, b)| Arc::ptr_eq(a, b) || a.file.text == b.file.text)
    }

    /// Tells of a job of the new side whether its file, Prow's config and TestGrid's are all just as they were.
    pub fn is_untouched(&self) -> impl Fn(&Job) -> bool {
        let shared = self.views().map(|view| {
            let files = view.tree.files;
            (Vec::from_iter(files.main.iter().chain(&files.testgrid).map(Arc::as_ptr)), &files.repo)
        });
        let is_rest_untouched = !shared.differs();
        move |job| {
            is_rest_untouched
                && self.earlier(job.id).is_some_and(|old| std::ptr::eq(old.node.document(), job.node.document()))
        }
    }

    /// Every job before and after. One of the two is absent for a job that comes or goes.
    pub fn pairs(&self) -> Vec<OldNew<Option<&'a Job<'a>>>> {
        let kept: FxHashSet<usize> = self.partners.iter().flatten().copied().collect();
        let removed = self.old.jobs().iter().filter(|job| !kept.contains(&job.id.0));
        let present = self.new.jobs().iter().map(|job| OldNew { old: self.earlier(job.id), new: Some(job) });
        present.chain(removed.map(|job| OldNew { old: Some(job), new: None })).collect()
    }

    /// A manifest as it was, even if it has been moved or renamed.
    pub fn earlier_manifest(&self, manifest: &Manifest) -> Option<&'a Manifest> {
        let all = || self.old.snapshot.manifests.iter().map(|rendered| &rendered.manifest);
        all().find(|old| old.file.path == manifest.file.path).or_else(|| all().find(|old| old.name == manifest.name))
    }

    pub fn adds_entry(&self, entry: &Entry) -> bool {
        let ledgers = self.old.snapshot.manifests.iter().map(|rendered| &rendered.manifest.ledger);
        !ledgers.flat_map(|ledger| ledger.under([entry.job.as_str()])).any(|old| old.is_same(entry))
    }

    /// Tells of a waiver of the new side whether it is not merged yet.
    pub fn adds_waiver(&self) -> impl Fn(&Waiver) -> bool + use<> {
        let key = |it: &Waiver, job: Option<&str>| {
            (it.rule.clone(), job.map(str::to_owned), it.reason.clone(), it.link.clone(), it.to, it.date)
        };
        let mut known = FxHashSet::default();
        for old in self.merged.into_iter().flat_map(View::waivers) {
            let renamed = old.job.as_deref().and_then(|name| self.renames.get(name).copied());
            known.extend([key(&old, old.job.as_deref()), key(&old, renamed.or(old.job.as_deref()))]);
        }
        move |waiver| !known.contains(&key(waiver, waiver.job.as_deref()))
    }
}

fn releases<'a>(views: [&'a View<'a>; 2], master: &Ladder) -> Vec<Ladder> {
    let (naming, mut releases) = (&views[0].tree.conventions().release, std::collections::BTreeSet::new());
    let of_view = |view: &'a View<'a>| {
        view.jobs().par_iter().flat_map_iter(move |job| {
            let listed = view.tree.boards_of(job).filter_map(|board| Some(naming.of_board(board)?.0));
            let is_on_ladder = master.repos.iter().any(|repo| repo == job.repo);
            listed.chain(is_on_ladder.then(|| job.release_branches()).into_iter().flatten())
        })
    };
    releases.par_extend(of_view(views[0]).chain(of_view(views[1])));
    // Any release will do to try a pattern such as `release-.*` on.
    releases.extend(releases.is_empty().then_some(naming.version(99)));
    releases.into_iter().map(|release| naming.ladder(release, master)).collect()
}
