//! One walk back along the first-parent line, for all the jobs asked about. What it finds for one job
//! does not depend on the others.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

use jiff::civil::Date;
use rustc_hash::FxHashMap;

use super::images::differ_only_in_images;
use super::tabs::Tabs;
use super::{Gap, Past, Since};
use crate::base::source::git::{self, FileChange, Repository};
use crate::base::source::{SourceFile, paths};
use crate::compare::pairing::{self, Work};
use crate::model::prow::{Config, Job, JobKind};
use crate::model::stage;
use crate::promotion::Standing;
use crate::settings::{Ladder, Stage, Track, utc_date};
use crate::syntax::yaml::{Document, Node};
use crate::tree::{Commit, View};

/// The past of `jobs`, which belong to one view of `commit`. The search stops at the first merge on or
/// before `horizon`.
pub fn walk(commit: &Commit, jobs: &[Standing], horizon: Option<Date>) -> Vec<Past> {
    let Some(view) = jobs.first().map(|job| job.view) else { return Vec::new() };
    let boards = jobs.iter().flat_map(|job| [&*job.ladder.informing_board, &*job.ladder.blocking_board]);
    let tabs = Tabs::on(boards.collect(), &view.tree.files.testgrid);
    let trails = jobs.iter().filter_map(|job| Trail::new(job, &tabs)).collect();
    let declared = view.jobs().iter().map(|job| (job.name, view.former_names(job.id)));
    let declared = declared.filter(|(_, names)| !names.is_empty()).collect();
    let mut walk =
        Walk { repository: &commit.repository, view, declared, tabs, main: view.tree.files.main.clone(), trails };

    let layout = &view.tree.files.layout;
    let parts = [Some(layout.jobs.clone()), layout.testgrid.clone(), layout.prow_config.clone()].into_iter().flatten();
    let within: Vec<PathBuf> = parts.filter(|path| path.starts_with(&commit.repository.root)).collect();
    let mut log = commit.repository.log(&commit.id, &within).ok();
    while walk.open().next().is_some()
        && let Some(log) = &mut log
        && let Some(commit) = log.next()
    {
        walk.undo(&commit, horizon);
    }
    // Every file was once added, so for a trail that is still open git has stopped short.
    let past = |trail: Trail| Past {
        since: trail.end.unwrap_or(Since::Unknown { gap: Gap::MissingObject, at_least: trail.seen }),
        former_names: trail.former_names,
        rewritten: trail.rewritten,
        before_tree: trail.before_tree,
    };
    walk.trails.into_iter().map(past).collect()
}

/// Where one job was, in the oldest readable version of its file so far.
struct JobInFile {
    file: Arc<Document>,
    kind: JobKind,
    repo: String,
    name: String,
    /// Among the jobs of that file that have the same kind, repository and name.
    variant: usize,
}

impl JobInFile {
    /// `jobs` are those of `files`.
    fn of<'f>(job: &Job, jobs: &[Job], mut files: impl Iterator<Item = &'f Arc<Document>>) -> Option<Self> {
        let file = files.find(|file| file.path() == job.path())?.clone();
        let place = Self { file, kind: job.kind, repo: job.repo.to_owned(), name: job.name.to_owned(), variant: 0 };
        let variant = place.namesakes(jobs).take_while(|other| other.id != job.id).count();
        Some(Self { variant, ..place })
    }

    fn namesakes<'j, 'a>(&self, jobs: &'j [Job<'a>]) -> impl Iterator<Item = &'j Job<'a>> {
        jobs.iter().filter(|job| {
            (job.name, job.kind, job.repo) == (&self.name, self.kind, &self.repo) && job.path() == self.file.path()
        })
    }

    /// The namesakes in one version of the file.
    fn namesakes_in<'d>(&self, file: &'d Document) -> impl Iterator<Item = Node<'d>> {
        let is_namesake = |(kind, list, job): &(JobKind, Node, Node)| {
            job.get("name").text() == self.name
                && *kind == self.kind
                && (*kind == JobKind::Periodic || list.key() == self.repo)
        };
        JobKind::jobs_in(file.root()).filter(is_namesake).map(|(_, _, job)| job)
    }

    fn node(&self) -> Option<Node<'_>> {
        self.namesakes_in(&self.file).nth(self.variant)
    }

    /// A job that the ladder did not bind was at no stage of it.
    fn stage(&self, track: Option<Track>, ladder: &Ladder, tabs: &Tabs, main: Option<&Document>) -> Option<Stage> {
        let (job, track) = (self.node()?, track?);
        let boards = Job::boards_in(job.get("annotations")).chain(tabs.boards_of(&self.name));
        stage::is_governed(job, track, &self.repo, ladder)
            .then(|| stage::read_in((job, &self.repo), main.map(Document::root), track, boards, ladder))
    }
}

/// One job, followed until its stage is seen to change.
struct Trail<'a> {
    place: JobInFile,
    ladder: &'a Ladder,
    track: Option<Track>,
    stage: Option<Stage>,
    /// What it runs in the end.
    work: Work,
    former_names: Vec<String>,
    rewritten: Option<Date>,
    before_tree: Option<git::ObjectId>,
    /// The day of the oldest commit that shows the job at its stage.
    seen: Option<Date>,
    /// Whether its file is not YAML at the commit in hand. Such a version is stepped over.
    is_hidden: bool,
    /// Whether the commit in hand may have changed its stage.
    is_touched: bool,
    end: Option<Since>,
}

impl<'a> Trail<'a> {
    fn new(&Standing { view, job, ladder, track, .. }: &Standing<'a>, tabs: &Tabs) -> Option<Self> {
        let place = JobInFile::of(job, view.jobs(), view.tree.files.documents())?;
        let (stage, work) = (place.stage(track, ladder, tabs, view.tree.files.main.as_deref()), Work::of(job));
        let (former_names, rewritten, before_tree, seen, is_hidden, is_touched, end) = Default::default();
        Some(Self {
            place,
            ladder,
            track,
            stage,
            work,
            former_names,
            rewritten,
            before_tree,
            seen,
            is_hidden,
            is_touched,
            end,
        })
    }

    fn began(&mut self, day: Date) {
        self.end.get_or_insert(Since::Exactly(self.seen.unwrap_or(day)));
    }

    fn lose(&mut self, gap: Gap) {
        self.end.get_or_insert(Since::Unknown { gap, at_least: self.seen });
    }
}

/// A file on both sides of a commit.
struct Versions {
    before: Result<Arc<Document>, Gap>,
    after: Result<Arc<Document>, Gap>,
}

struct Walk<'a> {
    repository: &'a Repository,
    view: &'a View<'a>,
    /// The former names that manifests declare, by present name.
    declared: FxHashMap<&'a str, &'a [String]>,
    tabs: Tabs<'a>,
    /// Prow's main config, which can make a presubmit required.
    main: Option<Arc<Document>>,
    trails: Vec<Trail<'a>>,
}

impl<'a> Walk<'a> {
    fn open(&mut self) -> impl Iterator<Item = &mut Trail<'a>> {
        self.trails.iter_mut().filter(|trail| trail.end.is_none())
    }

    /// Steps from `commit` to its first parent, and ends the trail of each job that was different there.
    fn undo(&mut self, commit: &git::Commit, horizon: Option<Date>) {
        let day = utc_date(commit.merged);
        for trail in self.open().filter(|trail| !trail.is_hidden) {
            trail.seen = Some(day);
            trail.end = horizon.filter(|horizon| day <= *horizon).map(|_| Since::AtLeast(day));
        }
        if self.open().next().is_none() || self.repository.is_cut_at(commit) {
            return self.open().for_each(|trail| trail.lose(Gap::Shallow));
        }
        let testgrids = self.view.tree.files.layout.testgrid.clone();
        let (boards, jobs): (Vec<&FileChange>, Vec<&FileChange>) = (commit.changes.iter())
            .filter(|change| paths::is_yaml(&change.path))
            .partition(|change| testgrids.as_ref().is_some_and(|top| change.path.starts_with(top)));
        boards.into_iter().for_each(|change| self.undo_boards(change));
        let main = self.view.tree.files.layout.prow_config.as_ref();
        jobs.iter().filter(|change| Some(&change.path) == main).for_each(|change| self.undo_main(change));
        let mut by_file = FxHashMap::<OsString, Vec<usize>>::default();
        for (at, trail) in self.trails.iter().enumerate().filter(|(_, trail)| trail.end.is_none()) {
            let path = trail.place.file.path().as_os_str();
            if jobs.len() > 1 || jobs.iter().any(|change| change.path.as_os_str() == path) {
                by_file.entry(path.to_owned()).or_default().push(at);
            }
        }
        let mut edited = Vec::new();
        for change in &jobs {
            let Some(here) = by_file.remove(change.path.as_os_str()) else { continue };
            edited.extend(self.undo_in_place(change, here));
        }
        if !edited.is_empty() {
            self.follow(&edited, &jobs, commit);
        }
        for trail in self.trails.iter_mut().filter(|trail| trail.end.is_none() && !trail.is_hidden) {
            if std::mem::take(&mut trail.is_touched)
                && trail.place.stage(trail.track, trail.ladder, &self.tabs, self.main.as_deref()) != trail.stage
            {
                trail.began(day);
            }
        }
    }

    fn version(&self, change: &FileChange, blob: &Option<git::Blob>) -> Result<Arc<SourceFile>, Gap> {
        self.repository.version(&change.path, blob.as_ref()).map_err(|_| Gap::MissingObject)
    }

    fn undo_boards(&mut self, change: &FileChange) {
        if !self.open().any(|trail| trail.track == Some(Track::Periodic)) {
            return;
        }
        match self.version(change, &change.before).map(|file| self.tabs.rewind(file)) {
            Ok(has_changed) => self.open().for_each(|trail| trail.is_touched |= has_changed),
            Err(gap) => (self.trails.iter_mut())
                .filter(|trail| self.tabs.shows(&change.path, &trail.place.name))
                .for_each(|trail| trail.lose(gap)),
        }
    }

    fn undo_main(&mut self, change: &FileChange) {
        let is_presubmit = |trail: &&mut Trail| trail.track == Some(Track::Presubmit);
        if self.open().filter(is_presubmit).map(|trail| trail.is_touched = true).count() == 0 {
            return;
        }
        match self.version(change, &change.before) {
            Ok(older) if self.main.as_ref().is_some_and(|main| differ_only_in_images(&older.text, &main.file.text)) => {
            }
            Ok(older) => {
                self.main = Some(Arc::new(Document::parse(older))).filter(|it| it.fault.is_none()).or(self.main.take())
            }
            Err(gap) => self.open().filter(is_presubmit).for_each(|trail| trail.lose(gap)),
        }
    }

    /// Finds each job of a changed file in the file's older version, if its text is the same there.
    /// Returns the trails of the others.
    fn undo_in_place(&mut self, change: &FileChange, mut here: Vec<usize>) -> Vec<usize> {
        let Some(newer) = here.first().map(|&at| self.trails[at].place.file.clone()) else { return here };
        let older = match self.version(change, &change.before) {
            Ok(older) => older,
            Err(gap) => {
                here.drain(..).for_each(|at| self.trails[at].lose(gap));
                return here;
            }
        };
        let older = (!differ_only_in_images(&older.text, &newer.file.text)).then(|| Arc::new(Document::parse(older)));
        let is_hidden = older.as_ref().is_some_and(|older| older.fault.is_some());
        here.iter().for_each(|&at| self.trails[at].is_hidden = is_hidden);
        let Some(older) = older.filter(|_| !is_hidden) else { return Vec::new() };
        here.retain(|&at| {
            let Trail { place, is_touched, .. } = &mut self.trails[at];
            *is_touched = true;
            let text = place.node().map(Node::spelling).unwrap_or_default();
            let same = place.namesakes_in(&older).position(|job| differ_only_in_images(job.spelling(), text));
            same.map(|variant| (place.file, place.variant) = (older.clone(), variant)).is_none()
        });
        here
    }

    /// Pairs the jobs on both sides of a commit, to follow those that it edited, moved or renamed.
    fn follow(&mut self, edited: &[usize], changes: &[&FileChange], commit: &git::Commit) {
        let (day, directory) = (utc_date(commit.merged), &self.view.tree.files.layout.jobs);
        if changes.iter().all(|change| change.before.is_none()) {
            let before_tree = commit.parent.as_ref().filter(|parent| !self.repository.holds(parent, directory));
            for &at in edited {
                self.trails[at].began(day);
                self.trails[at].before_tree = before_tree.cloned();
            }
            return;
        }
        let parse = |file: Result<_, Gap>| file.map(|file| Arc::new(Document::parse(file)));
        let read = |change: &&FileChange| match [&change.before, &change.after].map(|it| self.version(change, it)) {
            [Ok(before), Ok(after)] if differ_only_in_images(&before.text, &after.text) => None,
            [before, after] => Some(Versions { before: parse(before), after: parse(after) }),
        };
        let files: Vec<Versions> = changes.iter().filter_map(read).collect();
        // Where the commit's version of a file is stepped over, a trail's own stands in for it. That holds
        // for the jobs of that file alone, as no job's past may depend on which others are followed.
        let is_sound = |own: &Document| {
            files.iter().flat_map(|it| &it.after).any(|after| after.path() == own.path() && after.fault.is_none())
        };
        let mut groups = BTreeMap::<Option<PathBuf>, Vec<usize>>::new();
        for &at in edited {
            let own = &self.trails[at].place.file;
            groups.entry((!is_sound(own)).then(|| own.path().to_owned())).or_default().push(at);
        }
        for (unsound, edited) in groups {
            let stand_in = unsound.map(|_| self.trails[edited[0]].place.file.clone());
            self.pair(&edited, &files, stand_in, day);
        }
    }

    fn pair(&mut self, edited: &[usize], files: &[Versions], stand_in: Option<Arc<Document>>, day: Date) {
        let (mut older, mut newer, mut gap) = (Vec::new(), Vec::new(), None);
        for Versions { before, after } in files {
            let own = stand_in.as_ref().filter(|own| before.as_ref().is_ok_and(|before| before.path() == own.path()));
            match (before, own.or(after.as_ref().ok())) {
                (Ok(before), Some(after)) => {
                    older.push(before.clone());
                    newer.push(after.clone());
                }
                _ => gap = Some(Gap::MissingObject),
            }
        }
        let preset = self.view.tree.preset();
        let [old_jobs, new_jobs] = [&older, &newer].map(|files| Config::new(preset, None, files).jobs);
        let formerly = |at: usize| self.declared.get(new_jobs[at].name).copied().unwrap_or_default();
        let partners = pairing::pair(&old_jobs, &new_jobs, &self.view.snapshot.settings.tree.ladder.branch, formerly);
        for &at in edited {
            let trail = &mut self.trails[at];
            let partner = trail.place.namesakes(&new_jobs).nth(trail.place.variant).and_then(|job| partners[job.id.0]);
            if partner.is_some_and(|partner| {
                trail.rewritten.is_none() && !trail.work.resembles(&Work::of(&old_jobs[partner]), preset)
            }) {
                trail.rewritten = Some(day);
            }
            match (partner.and_then(|partner| JobInFile::of(&old_jobs[partner], &old_jobs, older.iter())), gap) {
                (Some(place), _) => {
                    trail.former_names.extend((place.name != trail.place.name).then(|| place.name.clone()));
                    trail.place = place;
                }
                (None, Some(gap)) => trail.lose(gap),
                (None, None) => trail.began(day),
            }
        }
    }
}
