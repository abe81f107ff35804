//! What an editor keeps of the files that are not open, so that a keystroke costs only what it can reach.
//!
//! A rule learns of other jobs in two ways. What it counts in all of them is kept as a census. The few that it compares
//! one by one share a [`Tie`] with the job, so the rules run on a view of just those.

use std::hash::BuildHasher;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use jiff::civil::Date;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::Audit;
use super::scope::Narrowing;
use crate::base::finding::Finding;
use crate::lint::census::Census;
use crate::lint::intent::siblings::series_of;
use crate::lint::{Context, registry};
use crate::model::prow::{Config, Job, JobKind};
use crate::model::testgrid::annotation::TAB_NAME;
use crate::model::testgrid::names::normalised;
use crate::syntax::yaml::{Document, Node};
use crate::tree::{Snapshot, View};

/// What lets a job or a TestGrid file bear on the findings of a job. A rule that compares jobs by anything else needs
/// a new one here.
#[derive(Hash)]
enum Tie<'a> {
    /// Of a job or a test group, as TestGrid compares names.
    Name(String),
    /// Presubmits and postsubmits share contexts, triggers and a fixture.
    Repo(JobKind, &'a str),
    Series((JobKind, &'a str, String)),
    /// The name of a tab on a board.
    Tab(&'a str, &'a str),
    /// The file that declares a board has its written tabs.
    Board(&'a str),
    /// It is at fault in a way that may explain any other job's findings, or a manifest speaks of it.
    Always,
}

/// The hash of a tie. Two that have the same one only bring in more than is needed.
type Key = u64;
/// The [`Node::identity`] of a job, or of the root of a TestGrid file.
type Item = (usize, u32);

impl Tie<'_> {
    fn key(&self) -> Key {
        FxBuildHasher.hash_one(self)
    }
}

fn name_key(name: &str) -> Key {
    Tie::Name(normalised(name)).key()
}

fn ties_of(job: &Job) -> Vec<Key> {
    let tab = normalised(Some(job.annotation(TAB_NAME)).filter(|it| it.is_present()).map_or(job.name, Node::text));
    let repo = (job.kind != JobKind::Periodic).then_some(Tie::Repo(job.kind, job.repo));
    let ties =
        job.annotated_boards().map(|board| Tie::Tab(board, &tab)).chain(repo).chain([Tie::Series(series_of(job).0)]);
    ties.map(|tie| tie.key()).chain([name_key(job.name)]).collect()
}

pub struct Background {
    /// What all this was taken from, and is true of. It keeps the identities from being used again.
    documents: Vec<Arc<Document>>,
    census: Census,
    with_tie: FxHashMap<Key, Vec<Item>>,
    /// The names that decide whether an item's tabs exist, and what they show.
    names_in: FxHashMap<Item, Vec<Key>>,
}

impl Background {
    /// The findings in the `open` files. `kept` is used if it is still true of the others, and else replaced.
    pub fn findings(
        kept: &mut Option<Self>,
        snapshot: &Snapshot,
        open: &[PathBuf],
        today: Date,
    ) -> Result<Vec<Finding>> {
        let audit = |view: &View, census: Option<&Census>| {
            Ok(Audit { only_in: Some(open), census, ..Audit::of(view, today) }.verdict()?.findings)
        };
        let narrowing = Narrowing::to(open, snapshot);
        let (own, others): (Vec<_>, Vec<_>) =
            snapshot.files.documents().cloned().partition(|it| narrowing.holds(it.path()));
        // What is no job file, or has presets, may reach any job.
        if !narrowing.is_narrow() || own.iter().any(|file| file.root().get("presets").is_present()) {
            return audit(&View::of(snapshot), None);
        }
        kept.take_if(|it| it.documents.iter().map(Arc::as_ptr).ne(others.iter().map(Arc::as_ptr)));
        let background = kept.get_or_insert_with(|| Self::new(snapshot, others, &narrowing));
        let view = background.view(snapshot, &own);
        let counted = registry::census(registry::rules(), view.jobs().iter().filter(|job| narrowing.holds(job.path())));
        background.census.with(&counted, |census| audit(&view, Some(census)))
    }

    fn new(snapshot: &Snapshot, documents: Vec<Arc<Document>>, open: &Narrowing) -> Self {
        let view = View::part(snapshot, &|node| !open.holds(node.document().path()));
        let census = registry::census(registry::rules(), view.jobs().iter());
        let (with_tie, names_in) = Default::default();
        let mut background = Self { documents, census, with_tie, names_in };
        // Whether a tree has boards at all decides which rules apply.
        let first_listed = view.jobs().iter().find(|job| job.annotated_boards().next().is_some()).map(|job| job.id);
        for job in view.jobs() {
            let is_always =
                !job.mismatches.is_empty() || view.generator(job.id).is_some() || Some(job.id) == first_listed;
            let ties = ties_of(job).into_iter().chain(is_always.then(|| Tie::Always.key()));
            background.add(job.node, ties, vec![name_key(job.name)]);
        }
        let context = Context::new(&view, &snapshot.settings, Date::ZERO);
        for file in &snapshot.files.testgrid {
            let (grid, boards) = (context.grid(), file.root().get("dashboards").items());
            let shown =
                boards.clone().flat_map(|it| it.get("dashboard_tab").items()).map(|it| it.get("test_group_name"));
            let names = file.root().get("test_groups").items().map(|it| it.get("name")).chain(shown).map(Node::text);
            let is_always = names.clone().any(|name| grid.group(name).is_none())
                || grid.mismatches.iter().any(|it| it.at.path() == file.path());
            let ties = boards.map(|it| Tie::Board(it.get("name").text())).chain(is_always.then_some(Tie::Always));
            let names = Vec::from_iter(names.map(name_key));
            background.add(file.root(), ties.map(|tie| tie.key()).chain(names.clone()), names);
        }
        background
    }

    fn add(&mut self, node: Node, ties: impl Iterator<Item = Key>, names: Vec<Key>) {
        ties.for_each(|tie| self.with_tie.entry(tie).or_default().push(node.identity()));
        self.names_in.insert(node.identity(), names);
    }

    /// The open files' jobs, and all that is tied to them.
    fn view<'s>(&self, snapshot: &'s Snapshot, open: &[Arc<Document>]) -> View<'s> {
        let own = Config::new(snapshot.files.layout.conventions, None, open).jobs;
        let boards = own.iter().flat_map(Job::annotated_boards).map(|board| Tie::Board(board).key());
        let required = Tie::Board(&snapshot.settings.tree.policy.merge_blocking_dashboard);
        let mut sought = Vec::from_iter(own.iter().flat_map(ties_of).chain(boards.clone()));
        sought.extend([required.key(), Tie::Always.key()]);
        // The help for a board that is unknown chooses among all the others.
        if boards.clone().any(|board| !self.with_tie.contains_key(&board)) && !snapshot.files.testgrid.is_empty() {
            return View::of(snapshot);
        }
        let mut kept = FxHashSet::from_iter(own.iter().map(|job| job.node.identity()));
        let mut seen = FxHashSet::default();
        while let Some(tie) = sought.pop() {
            let items = self.with_tie.get(&tie).filter(|_| seen.insert(tie)).into_iter().flatten();
            sought.extend(items.filter(|item| kept.insert(**item)).flat_map(|item| &self.names_in[item]));
        }
        View::part(snapshot, &|node| kept.contains(&node.identity()))
    }
}
