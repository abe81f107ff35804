//! Compares the two sides.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use jiff::civil::Date;
use rayon::prelude::*;

use super::cut::ReleaseChanges;
use super::files::ChangedFiles;
use super::jobs::JobComparer;
use super::model::{Diff, Origin, Unreadable, When};
use super::{boards, coverage, like, reach, record, settings, siblings};
use crate::base::source::Here;
use crate::base::words::{ensure_known, printable};
use crate::compare::OldNew;
use crate::model::prow::Job;
use crate::output::Action;
use crate::select::{Facts, Selector, SuiteSources, Suites};
use crate::syntax::yaml::FaultKind;
use crate::tree::{Commit, Comparison, Search, Snapshot, State, View};

pub enum Request {
    /// The working tree, or else `head`, against its merge base with `base`.
    Revisions {
        base: String,
        head: Option<String>,
    },
    Directories(PathBuf, PathBuf),
}

/// What a diff is narrowed to, if anything.
#[derive(Default)]
pub struct Scope {
    /// Only what touches one of these.
    pub boards: Vec<String>,
    /// Only the jobs that it selects, before or after.
    pub selector: Selector,
}

/// What holds for every Prow instance of one diff.
struct Setting<'a> {
    between: OldNew<String>,
    /// The files that git says may differ, if the sides are revisions.
    touched: Option<BTreeSet<PathBuf>>,
    has_broken_manifest: bool,
    scope: &'a Scope,
    today: Date,
}

/// What a command is about to do to a tree.
pub fn of_edit(snapshots: OldNew<&Snapshot>, today: Date) -> Diff {
    let between = OldNew { old: "before", new: "after" }.map(str::to_owned);
    // The check that an edit must pass has said why, if a report cannot be read.
    let suites = suites_of(&SuiteSources::default(), snapshots).unwrap_or_default();
    let setting = Setting { between, touched: None, has_broken_manifest: false, scope: &Scope::default(), today };
    Diff { is_rendered: true, notes: Vec::new(), ..compare(snapshots, &setting, &suites) }
}

/// One set of reports serves both sides, so that only the jobs differ: the new side's, or else the old one's.
fn suites_of(sources: &SuiteSources, snapshots: OldNew<&Snapshot>) -> Result<Suites> {
    let names_some = |it: &&Snapshot| it.manifests.iter().any(|it| !it.manifest.get("suite").is_null());
    let naming = [snapshots.new, snapshots.old].into_iter().find(names_some);
    let snapshot = naming.or((!sources.given.is_empty()).then_some(snapshots.new));
    Ok(snapshot.map(|it| Suites::load(sources, &View::mended(it))).transpose()?.unwrap_or_default())
}

pub fn run(request: &Request, scope: &Scope, sources: &SuiteSources, today: Date, here: &Here) -> Result<Diff> {
    let (boards, mut notes) = (&scope.boards, Vec::new());
    let (places, between) = match request {
        Request::Revisions { base, head } => {
            let checkout = State::around(here.path(), here);
            let (commit, new) = match head {
                Some(head) => {
                    let OldNew { old, new } = Commit::range(base, head, here, &mut notes)?;
                    (old, checkout.at(new)?)
                }
                None => (Commit::base(base, here.path(), here, &mut notes)?, checkout),
            };
            let name = new.commit.as_ref().map_or("the working tree".to_owned(), |head| head.id.to_string());
            let between = OldNew { old: commit.id.to_string(), new: name };
            let top = Search::top(&*new.source, here.path());
            (OldNew { old: (new.at(commit)?, top.clone()), new: (new, top) }, between)
        }
        Request::Directories(old, new) => {
            for path in [old, new] {
                ensure!(path.exists(), "`{}` does not exist", here.shown(path));
            }
            let state = State::around(old, here);
            let places = OldNew { new: (state.beside(new), new.clone()), old: (state, old.clone()) };
            (places, OldNew { old, new }.map(|path| here.shown(path)))
        }
    };
    let (instances, has_broken_manifest) = Snapshot::as_stored(&places)?;
    let sides = || instances.iter().flat_map(|both| [&both.old, &both.new]);
    ensure!(
        sides().any(|it| it.files.documents().next().is_some() || !it.manifests.is_empty()),
        "neither side holds a job file; run jobgen in a repository of Prow's config, or name two job directories"
    );
    if !boards.is_empty() {
        let views: Vec<View> = sides().map(View::mended).collect();
        for board in boards {
            ensure_known("board", board, views.iter().flat_map(|view| view.tree.boards()))?;
        }
    }
    let touched = match places.as_ref().map(|(state, _)| state.commit.as_ref()) {
        OldNew { old: Some(old), new: Some(new) } => Some(old.repository.changed_between(&old.id, &new.id)?),
        OldNew { old: Some(old), .. } => Some(&old.repository.changed_since(&old.id)? | &old.repository.untracked()?),
        _ => None,
    };
    let (setting, mut diffs) = (Setting { between, touched, has_broken_manifest, scope, today }, Vec::new());
    for stored in &instances {
        let suites = suites_of(sources, stored.as_ref())?;
        scope.selector.ensure_answerable(&suites)?;
        notes.extend(suites.notes.iter().cloned());
        let compare = |sides: &OldNew<Snapshot>| compare(sides.as_ref(), &setting, &suites);
        let mut diff = compare(stored);
        if !diff.is_rendered {
            diff.add_rendered(compare(&stored.as_rendered()?));
        }
        diffs.push(diff);
    }
    let mut diff = diffs.into_iter().reduce(Diff::join).context("there is nothing to compare")?;
    diff.notes.splice(..0, notes);
    Ok(diff)
}

/// One Prow instance.
fn compare(snapshots: OldNew<&Snapshot>, setting: &Setting, suites: &Suites) -> Diff {
    let &Setting { ref between, ref touched, has_broken_manifest, scope: Scope { boards, selector }, today } = setting;
    let (here, between, mut notes) = (snapshots.new.state.here(), between.clone(), snapshots.new.whereabouts());
    let views = snapshots.map(View::mended);
    let change = Comparison::new(&views.old, &views.new);
    let trees = change.views().map(|view| &view.tree);
    let mut pairs = change.pairs();
    let mut unreadable = set_aside_unreadable(snapshots, &mut pairs);
    let releases = ReleaseChanges::of(&change, &pairs);
    releases.follow(&mut pairs);
    like::part_strangers(change.views(), &mut pairs);
    let facts = change.views().map(|view| Facts::of(view).with_suites(suites.clone(), &[]));
    pairs.retain(|pair| {
        facts.as_ref().zip(*pair).either(|(facts, job)| job.is_some_and(|it| selector.selects(facts, it)))
    });
    let files = ChangedFiles::new(change.views(), touched.as_ref());
    let comparer = JobComparer { change: &change, trees, files: &files, decorations: Default::default() };
    let compare = |pair: &OldNew<_>| comparer.job(*pair).map(|job| (releases.explain(*pair, job), *pair));
    let (mut jobs, pairs): (Vec<_>, Vec<_>) = pairs.par_iter().filter_map(compare).unzip();
    like::find_models(change.new, &mut jobs, &pairs);
    let left_behind = siblings::left_behind(change.new, &jobs, &pairs);
    jobs.iter_mut().zip(left_behind).for_each(|(job, siblings)| job.left_behind = siblings);
    let (mut shown, sides): (Vec<_>, Vec<_>) =
        jobs.iter_mut().zip(pairs).filter(|(job, _)| boards::shows(boards, job)).unzip();
    let losses = reach::compare(facts.as_ref(), &mut shown, &sides);
    // With `--head` or `--board` the move is merged already, so git says when the stay ended.
    let is_past = snapshots.new.state.commit.is_some() || !boards.is_empty();
    record::consult(&comparer, shown.into_iter().zip(sides), is_past, today);
    let ladder = &change.settings.tree.ladder;
    let testgrid = settings::testgrid(trees, ladder, &jobs);
    jobs.retain(|job| boards::shows(boards, job));
    jobs.sort_by(|a, b| a.key().cmp(&b.key()));
    let (unreadable_files, mut uncompared) = files.finish();
    unreadable.extend(unreadable_files);
    uncompared.retain(|_| touched.is_some() && selector.is_empty() && boards.is_empty());
    let mut changes = snapshots.new.manifests.iter().flat_map(|rendered| &rendered.changes);
    let is_rendered = changes.all(|it| it.action == Action::Unchanged);
    notes.extend(caveats(snapshots, has_broken_manifest, is_rendered));
    if jobs.iter().flat_map(|job| &job.fields).any(|field| field.origin != Origin::Own) {
        let unread = snapshots.new.broken().map(|file| here.shown(file.path()));
        let unread = unread.filter(|file| unreadable.iter().all(|it| it.file != *file));
        notes.extend(
            unread.map(|file| format!("{} cannot be read, so a shared change may reach more jobs.", printable(&file))),
        );
    }
    let mut diff = Diff {
        boards: boards.to_vec(),
        cuts: releases.cuts(today),
        here: here.clone(),
        between,
        unreadable,
        is_rendered,
        waivers: record::added_waivers(&change),
        settings: settings::jobgen(snapshots),
        testgrid,
        jobs,
        losses,
        matrices: coverage::matrices(facts.as_ref()),
        prow: settings::prow(trees).into_iter().chain(settings::plugins(trees)).collect(),
        uncompared,
        notes,
    };
    boards::narrow(&mut diff, trees, ladder);
    if !selector.is_empty() {
        diff.waivers.retain(|waiver| diff.jobs.iter().any(|job| waiver.covers_job(Some(&job.name))));
        (diff.testgrid, diff.prow, diff.matrices) = Default::default();
    }
    diff
}

/// A job is neither added, removed nor changed just because its file cannot be read on one side.
fn set_aside_unreadable(snapshots: OldNew<&Snapshot>, pairs: &mut Vec<OldNew<Option<&Job>>>) -> Vec<Unreadable> {
    let mut faults = Vec::new();
    for (snapshot, side) in [(snapshots.new, When::After), (snapshots.old, When::Before)] {
        let files = snapshot.broken().filter_map(|document| {
            let objects = snapshots.map(|it| it.source.object(document.path()));
            let fault = document.fault.as_ref().filter(|_| objects.old.is_none() || objects.differs())?;
            let line =
                (fault.kind == FaultKind::Syntax).then(|| format!("line {}: ", document.file.line_of(fault.offset)));
            Some((document.path(), line.unwrap_or_default() + &fault.message))
        });
        let directories =
            snapshot.files.walk.unreadable.iter().map(|(path, message)| (path.as_path(), message.clone()));
        let told =
            |path, message| Unreadable { file: snapshot.state.here().shown(path), side, message, jobs: Vec::new() };
        faults.extend(files.chain(directories).map(|(path, message)| (snapshot.inside(path), told(path, message))));
    }
    pairs.retain(|pair| {
        let jobs = [pair.new.zip(Some(snapshots.new)), pair.old.zip(Some(snapshots.old))].into_iter().flatten();
        let mut lost = jobs.filter_map(|(job, snapshot)| {
            Some((job, faults.iter().position(|(path, _)| snapshot.inside(job.path()).starts_with(path))?))
        });
        lost.next().map(|(job, fault)| faults[fault].1.jobs.push(job.name.to_owned())).is_none()
    });
    faults.into_iter().map(|(_, fault)| fault).collect()
}

fn caveats(snapshots: OldNew<&Snapshot>, has_broken_manifest: bool, is_rendered: bool) -> impl Iterator<Item = String> {
    let notes = [
        (
            has_broken_manifest || snapshots.either(|it| it.has_broken_manifest()),
            "A manifest has errors, so its matrix and goals are not compared; `jobgen check` shows them.",
        ),
        (
            !is_rendered,
            "The manifest is not rendered, so its output is stale. This includes what the change will do after `jobgen render`.",
        ),
        (
            snapshots.map(|it| it.files.main.is_some()).differs(),
            "Only one side has Prow's main config, so defaults and presets differ for that reason alone.",
        ),
    ];
    notes.into_iter().filter(|(applies, _)| *applies).map(|(_, note)| note.to_owned())
}
