//! One walk back along the first-parent line, for all the jobs asked about. What it finds for one job
//! does not depend on the others.

use std::path::PathBuf;
use std::sync::Arc;

use jiff::civil::Date;
use rustc_hash::{FxHashMap, FxHashSet};

use super::images::differ_only_in_images;
use super::tabs::Tabs;
use super::trail::{Key, Trail};
use super::{Gap, Past, Since};
use crate::base::limits;
use crate::base::sequence::grouped;
use crate::base::source::git::{self, FileChange, ObjectId, Repository};
use crate::base::source::{SourceFile, paths};
use crate::compare::pairing::{self, Work};
use crate::model::prow::{Config, Job};
use crate::model::stage;
use crate::promotion::Standing;
use crate::settings::{Stage, Track, utc_date};
use crate::syntax::yaml::{Document, Node};
use crate::tree::{Commit, View};

/// The past of `jobs`, which belong to one view of `commit`. The search stops at the first merge on or
/// before `horizon`.
pub fn walk(commit: &Commit, jobs: &[Standing], horizon: Option<Date>) -> Vec<Past> {
    let Some(view) = jobs.first().map(|job| job.view) else { return Vec::new() };
    let (files, keys) = (view.tree.files, Key::all(view.jobs()));
    let documents: FxHashMap<_, _> = files.documents().map(|file| (file.path(), file)).collect();
    let trails = jobs.iter().map(|&it| Trail::new(it, documents[it.job.path()].clone(), keys[it.job.id.0])).collect();
    let boards = jobs.iter().flat_map(|job| [&*job.ladder.informing_board, &*job.ladder.blocking_board]);
    let declared = view.jobs().iter().map(|job| (job.name, view.former_names(job.id)));
    let declared = declared.filter(|(_, names)| !names.is_empty()).collect();
    let (tabs, main) = (Tabs::on(boards.collect(), &files.testgrid), files.main.clone());
    let mut walk =
        Walk { repository: &commit.repository, view, declared, tabs, main, trails, read_ahead: FxHashMap::default() };
    walk.touched_stages().into_iter().for_each(|(at, stage)| walk.trails[at].stage = stage);

    let layout = &files.layout;
    let parts = [Some(layout.jobs.clone()), layout.testgrid.clone(), layout.prow_config.clone()].into_iter().flatten();
    let within: Vec<PathBuf> = parts.filter(|path| path.starts_with(&commit.repository.root)).collect();
    if let Ok(mut log) = commit.repository.log(&commit.id, &within) {
        while walk.open().next().is_some()
            && let Some(first) = log.next()
        {
            let more = log.ahead().len().min(STRIDE - 1);
            let commits = Vec::from_iter([first].into_iter().chain(log.by_ref().take(more)));
            // Git unpacks the next stride's files while this one is walked.
            let next = walk.likely_read(log.ahead().take(STRIDE));
            let undo = || commits.iter().for_each(|commit| walk.undo(commit, horizon));
            walk.read_ahead = rayon::join(undo, || read_ahead(&commit.repository, &next)).1;
        }
    }
    walk.trails.into_iter().map(|trail| trail.past).collect()
}

/// How many commits are walked at a time.
const STRIDE: usize = 64;

/// The older side of each change, by its blob, until they fill the room of one large file.
fn read_ahead(repository: &Repository, changes: &[&FileChange]) -> FxHashMap<ObjectId, Arc<SourceFile>> {
    let (mut read, mut size) = (FxHashMap::default(), 0);
    for (path, blob) in changes.iter().filter_map(|it| Some((&it.path, it.before.as_ref()?))) {
        if size < limits::FILE_BYTES
            && let Ok(file) = repository.version(path, Some(blob))
        {
            size += file.text.len();
            read.insert(blob.id.clone(), file);
        }
    }
    read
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
    read_ahead: FxHashMap<ObjectId, Arc<SourceFile>>,
}

impl<'a> Walk<'a> {
    fn open(&mut self) -> impl Iterator<Item = &mut Trail<'a>> {
        self.trails.iter_mut().filter(|trail| trail.is_open)
    }

    /// The changes to the files that hold the open trails' jobs now, and to Prow's config if that bears on them.
    fn likely_read<'c>(&self, commits: impl Iterator<Item = &'c git::Commit>) -> Vec<&'c FileChange> {
        let open = || self.trails.iter().filter(|trail| trail.is_open);
        let main = self.main.iter().filter(|_| open().any(|trail| trail.standing.track == Some(Track::Presubmit)));
        let paths = FxHashSet::from_iter(open().map(|trail| &trail.file).chain(main).map(|it| it.path().as_os_str()));
        commits.flat_map(|it| &it.changes).filter(|change| paths.contains(change.path.as_os_str())).collect()
    }

    /// Steps from `commit` to its first parent, and ends the trail of each job that was different there.
    fn undo(&mut self, commit: &git::Commit, horizon: Option<Date>) {
        let day = utc_date(commit.merged);
        for trail in self.open().filter(|trail| !trail.is_hidden) {
            trail.seen_on(day, commit.pull_request);
            if horizon.is_some_and(|horizon| day <= horizon) {
                trail.end(Since::AtLeast(day));
            }
        }
        if self.open().next().is_none() || self.repository.is_cut_at(commit) {
            return self.open().for_each(|trail| trail.lose(Gap::Shallow));
        }
        let testgrids = self.view.tree.files.layout.testgrid.clone();
        let (boards, jobs): (Vec<&FileChange>, Vec<&FileChange>) = (commit.changes.iter())
            .filter(|change| paths::is_yaml(&change.path))
            .partition(|change| testgrids.as_ref().is_some_and(|top| change.path.starts_with(top)));
        self.undo_boards(&boards);
        let main = self.view.tree.files.layout.prow_config.as_ref();
        jobs.iter().filter(|change| Some(&change.path) == main).for_each(|change| self.undo_main(change));
        let changed: FxHashMap<_, _> = jobs.iter().enumerate().map(|(at, it)| (it.path.as_os_str(), at)).collect();
        let open = self.trails.iter().enumerate().filter(|(_, trail)| trail.is_open);
        let by_change = grouped(open.filter_map(|(at, it)| Some((*changed.get(it.file.path().as_os_str())?, at))));
        let edited = by_change.into_iter().flat_map(|(change, trails)| self.undo_in_place(jobs[change], trails));
        if let edited @ [_, ..] = &Vec::from_iter(edited)[..] {
            self.follow(edited, &jobs, commit);
        }
        for (at, stage) in self.touched_stages() {
            if stage != self.trails[at].stage {
                self.trails[at].began(day);
            }
        }
    }

    /// The stage of each job that was touched since this was last asked. One that the ladder did not bind has none.
    fn touched_stages(&mut self) -> Vec<(usize, Option<Stage>)> {
        let open = self.trails.iter_mut().enumerate().filter(|(_, trail)| trail.is_open && !trail.is_hidden);
        let touched =
            open.filter_map(|(at, it)| std::mem::take(&mut it.is_touched).then_some((Arc::as_ptr(&it.file), at)));
        let (by_file, mut stages) = (grouped(touched), Vec::new());
        for trails in by_file.into_values() {
            let jobs = Key::index(&self.trails[trails[0]].file);
            let stage_of = |trail: &Trail| self.stage_of(trail, *jobs.get(&trail.key())?);
            stages.extend(trails.into_iter().map(|at| (at, stage_of(&self.trails[at]))));
        }
        stages
    }

    /// The stage of a job on the trail's ladder, at the commit in hand.
    fn stage_of(&self, trail: &Trail, job: Node) -> Option<Stage> {
        let (ladder, track, repo) = (trail.standing.ladder, trail.standing.track?, trail.standing.job.repo);
        let boards = Job::boards_in(job.get("annotations")).chain(self.tabs.boards_of(job.get("name").text()));
        (!trail.is_governed || stage::is_governed(job, track, repo, ladder))
            .then(|| stage::read_in((job, repo), self.main.as_deref().map(Document::root), track, boards, ladder))
    }

    fn version(&self, change: &FileChange, blob: &Option<git::Blob>) -> Result<Arc<SourceFile>, Gap> {
        let known = blob.as_ref().and_then(|blob| self.read_ahead.get(&blob.id)).filter(|it| it.path == change.path);
        let read = || self.repository.version(&change.path, blob.as_ref()).map_err(|_| Gap::MissingObject);
        known.cloned().map_or_else(read, Ok)
    }

    fn undo_boards(&mut self, changes: &[&FileChange]) {
        if changes.is_empty() {
            return;
        }
        changes.iter().for_each(|change| self.tabs.rewind(&change.path, change.before.clone()));
        let periodics = self.open().map(|it| it.standing).filter(|it| it.track == Some(Track::Periodic));
        let boards = periodics.flat_map(|it| [&*it.ladder.informing_board, &*it.ladder.blocking_board]);
        let boards = Vec::from_iter(boards.filter(|board| !board.is_empty()));
        while !boards.is_empty()
            && let Some((path, blob)) = self.tabs.next_unread(&boards)
        {
            match self.repository.version(&path, blob.as_ref()).map(|file| self.tabs.read(file)) {
                Ok(has_changed) => self.open().for_each(|trail| trail.is_touched |= has_changed),
                Err(_) => (self.trails.iter_mut())
                    .filter(|trail| self.tabs.shows(&path, &trail.name))
                    .for_each(|trail| trail.lose(Gap::MissingObject)),
            }
        }
    }

    fn undo_main(&mut self, change: &FileChange) {
        let is_presubmit = |trail: &&mut Trail| trail.standing.track == Some(Track::Presubmit);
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

    /// Finds each job of a changed file in the file's older version, where that leaves no doubt.
    /// Returns the trails of the others.
    fn undo_in_place(&mut self, change: &FileChange, mut here: Vec<usize>) -> Vec<usize> {
        let newer = self.trails[here[0]].file.clone();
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
        let (before, after) = (Key::index(&older), Key::index(&newer));
        here.retain(|&at| {
            let trail = &mut self.trails[at];
            let text = after.get(&trail.key()).map_or("", |job| job.spelling());
            let mut namesakes = (0..).map_while(|variant| before.get(&Key { variant, ..trail.key() }).copied());
            let same = namesakes.position(|job| differ_only_in_images(job.spelling(), text));
            trail.is_touched = true;
            same.map(|variant| (trail.file, trail.variant) = (older.clone(), variant)).is_none()
        });
        // Where no job comes or goes, one that is alone with its name and runs much the same is that job still.
        if !here.is_empty() && before.len() == after.len() && before.keys().all(|key| after.contains_key(key)) {
            let (conventions, files) = (self.view.tree.conventions(), [older.clone()]);
            let jobs = Config::new(conventions, None, &files).jobs;
            here.retain(|&at| {
                let trail = &mut self.trails[at];
                let is_it =
                    |job: &&Job| (job.kind, job.repo, job.name) == (trail.key().kind, trail.key().repo, &*trail.name);
                let [job] = Vec::from_iter(jobs.iter().filter(is_it))[..] else { return true };
                let is_same = trail.past.rewritten.is_some() || trail.work.resembles(&Work::of(job), conventions);
                if is_same {
                    trail.file = older.clone();
                }
                !is_same
            });
        }
        here
    }

    /// Pairs the jobs on both sides of a commit, to follow those that it edited, moved or renamed.
    fn follow(&mut self, edited: &[usize], changes: &[&FileChange], commit: &git::Commit) {
        let (day, directory) = (utc_date(commit.merged), &self.view.tree.files.layout.jobs);
        if changes.iter().all(|change| change.before.is_none()) {
            let before_tree = commit.parent.as_ref().filter(|parent| !self.repository.holds(parent, directory));
            for &at in edited {
                self.trails[at].began(day);
                self.trails[at].past.before_tree = before_tree.cloned();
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
        let sound = files.iter().flat_map(|it| &it.after).filter(|after| after.fault.is_none());
        let sound: FxHashSet<_> = sound.map(|after| after.path()).collect();
        let unsound = |at: usize| Some(self.trails[at].file.path()).filter(|it| !sound.contains(it)).map(PathBuf::from);
        for (unsound, edited) in grouped(edited.iter().map(|&at| (unsound(at), at))) {
            let stand_in = unsound.map(|_| self.trails[edited[0]].file.clone());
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
        let conventions = self.view.tree.conventions();
        let [old_jobs, new_jobs] = [&older, &newer].map(|files| Config::new(conventions, None, files).jobs);
        let formerly = |at: usize| self.declared.get(new_jobs[at].name).copied().unwrap_or_default();
        let partners = pairing::pair(&old_jobs, &new_jobs, &self.view.snapshot.settings.tree.ladder.branch, formerly);
        let kept: FxHashSet<usize> = partners.iter().flatten().copied().collect();
        let (old_keys, partners) =
            (Key::all(&old_jobs), FxHashMap::from_iter(Key::all(&new_jobs).into_iter().zip(partners)));
        let older: FxHashMap<_, _> = older.iter().map(|file| (file.path(), file)).collect();
        for &at in edited {
            // A job that takes on the settings of its canary, at the stage that both had, goes on with its own past.
            let trail = &self.trails[at];
            let is_peer = |job: usize| self.stage_of(trail, old_jobs[job].node) == trail.stage;
            let own = |partner: usize| {
                let is_namesake = |job: &usize| Key { path: trail.file.path(), ..old_keys[*job] } == trail.key();
                let namesake = (0..old_keys.len()).find(|job| is_namesake(job) && !kept.contains(job));
                let is_canary = old_keys[partner].name.starts_with(&trail.name);
                namesake.filter(|&namesake| is_canary && is_peer(namesake) && is_peer(partner)).unwrap_or(partner)
            };
            let partner = partners.get(&trail.key()).copied().flatten().map(own);
            let trail = &mut self.trails[at];
            match (partner, gap) {
                (Some(partner), _) => {
                    let Key { path, name, variant, .. } = old_keys[partner];
                    if trail.past.rewritten.is_none()
                        && !trail.work.resembles(&Work::of(&old_jobs[partner]), conventions)
                    {
                        trail.past.rewritten = Some(day);
                    }
                    trail.past.former_names.extend((name != trail.name).then(|| name.to_owned()));
                    (trail.file, trail.name, trail.variant) = (older[path].clone(), name.to_owned(), variant);
                }
                (None, Some(gap)) => trail.lose(gap),
                (None, None) => trail.began(day),
            }
        }
    }
}
