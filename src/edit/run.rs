//! Makes a plan's changes in memory, asks what `check` and `diff` would say of them, and writes them.

use anyhow::Result;
use jiff::civil::Date;
use rustc_hash::FxHashSet;

use super::{JobChange, Plan, Refusal, Wanted, boards};
use crate::base::finding::Finding;
use crate::base::source::{Here, Location, paths};
use crate::compare::{Item, OldNew, Part};
use crate::generate::manifest::rules;
use crate::import;
use crate::lint::Audit;
use crate::model::prow::{Job, fixture};
use crate::output::{Change, NewJob, Rendered, Writer};
use crate::review::diff::{self, Diff};
use crate::select::Selector;
use crate::tree::{Comparison, Loaded, Options, Search, Snapshot, View};

pub struct Request {
    pub search: Search,
    pub selector: Selector,
    pub is_dry_run: bool,
    pub today: Date,
}

pub enum Outcome {
    /// Written, unless it is a dry run.
    Done {
        diffs: Vec<Diff>,
        changes: Vec<Change>,
        warnings: Vec<Finding>,
        notes: Vec<String>,
    },
    Impossible(String),
    Refused(Vec<Finding>),
}

impl From<Refusal> for Outcome {
    fn from(Refusal(reason): Refusal) -> Self {
        Self::Impossible(reason)
    }
}

/// `plan` is asked about each tree in which the selector picks a job, with those jobs.
pub fn run(
    request: &Request,
    here: &Here,
    plan: impl for<'a> Fn(&'a View<'a>, &[&'a Job<'a>]) -> Result<Plan<'a>, Refusal>,
) -> Result<Outcome> {
    let mut writer = Writer::for_file(&request.search.anchor(here).join("any"), here);
    let loaded = Loaded::find(&request.search, here, &Options::default())?.or_fail()?;
    if let errors @ [_, ..] = &loaded.errors()[..] {
        return Ok(Outcome::Refused(errors.to_vec()));
    }
    let views: Vec<View> = loaded.snapshots.iter().map(View::of).collect();
    let (mut drafts, mut notes) = (Vec::new(), loaded.unreadable());
    if let Err(error) = request.selector.ensure_names_among(views.iter().flat_map(View::jobs)) {
        return Ok(Outcome::Impossible([&[error.to_string()], &notes[..]].concat().join("; ")));
    }
    for view in &views {
        let jobs = request.selector.jobs(&request.selector.facts(view)?);
        if !jobs.is_empty() {
            writer.lock(view.tree.files.layout.top());
            let mut plan = match plan(view, &jobs) {
                Ok(plan) => plan,
                Err(refusal) => return Ok(refusal.into()),
            };
            notes.append(&mut plan.notes);
            match Draft::of(view, plan)? {
                Ok(draft) => drafts.push((view, draft)),
                Err(outcome) => return Ok(outcome),
            }
        }
    }
    if drafts.is_empty() {
        return Ok(Outcome::Impossible("no job matches; `jobgen list` takes the same conditions".to_owned()));
    }

    let mut findings = Vec::new();
    for (old, draft) in &drafts {
        let new = View::of(&draft.after);
        let audit =
            Audit { hides_old: true, wants_rule: |rule| rule.name != rules::STALE, ..Audit::of(&new, request.today) };
        findings.extend(Audit { change: Some(&Comparison::new(old, &new)), ..audit }.verdict()?.findings);
    }
    let edits: Vec<Change> = drafts.iter().flat_map(|(_, draft)| draft.edits.iter().cloned()).collect();
    let manifests: Vec<&Rendered> = drafts.iter().flat_map(|(_, draft)| draft.edited_manifests()).collect();
    if findings.iter().any(Finding::is_error) {
        findings.retain(Finding::is_error);
        return Ok(Outcome::Refused(findings));
    }
    let refusals = match request.is_dry_run {
        true => manifests.iter().map(|it| it.work_at_stake()).collect::<Result<Vec<_>>>()?.concat(),
        false => writer
            .write(&edits, &manifests, false)?
            .map(|it| notes.extend(it.lines().map(str::to_owned)))
            .err()
            .unwrap_or_default(),
    };
    if !refusals.is_empty() {
        return Ok(Outcome::Refused(refusals));
    }
    let sides = drafts.iter().map(|(old, draft)| OldNew { old: old.snapshot, new: &draft.after });
    let changes = edits.into_iter().chain(manifests.iter().flat_map(|it| it.changes.iter().cloned())).collect();
    Ok(Outcome::Done {
        diffs: sides.map(|it| diff::of_edit(it, request.today)).collect(),
        changes,
        warnings: findings,
        notes,
    })
}

/// One tree with a plan carried out in memory.
struct Draft {
    /// To hand-written files and manifests.
    edits: Vec<Change>,
    after: Snapshot,
}

impl Draft {
    fn of<'a>(view: &'a View<'a>, plan: Plan<'a>) -> Result<Result<Self, Outcome>> {
        let before = view.snapshot;
        let names = plan
            .jobs
            .iter()
            .flat_map(|it| it.old().map(|job| job.name).into_iter().chain(it.wanted().map(Wanted::name)));
        let names: FxHashSet<String> = names.map(str::to_owned).collect();
        let mut edits = match edits(view, plan) {
            Ok(edits) => edits,
            Err(outcome) => return Ok(Err(outcome)),
        };
        if let refusals @ [_, ..] = &Writer::refusals(&edits, &[])[..] {
            return Ok(Err(Outcome::Refused(refusals.to_vec())));
        }
        let mut after = before.after(&edits)?;
        if let Ok(listing) = before.state.source.read(&before.files.layout.fixture()) {
            let updated = fixture::update(&listing.text, View::of(&after).jobs(), |name| names.contains(name));
            if let Some(text) = updated.filter(|text| *text != listing.text) {
                edits.push(Change::edit(&listing, listing.edited(text)));
                after = before.after(&edits)?;
            }
        }
        Ok(Ok(Self { edits, after }))
    }

    fn edited_manifests(&self) -> impl Iterator<Item = &Rendered> {
        self.after.manifests.iter().filter(|it| self.edits.iter().any(|edit| edit.path == it.manifest.file.path))
    }
}

fn edits<'a>(view: &'a View<'a>, Plan { jobs, mut rewrite, .. }: Plan<'a>) -> Result<Vec<Change>, Outcome> {
    boards::follow(view, &jobs, &mut rewrite);
    let (files, manifests) = (view.tree.files, &view.snapshot.manifests);
    let document = |wanted: &Wanted| files.prow_documents().find(|it| it.path() == wanted.file);
    // A manifest takes the jobs of its files, and the copies of its jobs that start a file.
    let owner = |job: &Job, wanted: Option<&Wanted>| match wanted.filter(|it| document(it).is_some()) {
        Some(wanted) => manifests.iter().position(|it| it.change_to(&wanted.file).is_some()),
        None => manifests.iter().position(|it| it.change_to(job.path()).is_some()),
    };
    let mut generated: Vec<Vec<_>> = manifests.iter().map(|_| Vec::new()).collect();
    for change in &jobs {
        let (JobChange::Change(job, _) | JobChange::Copy(job, _) | JobChange::Remove(job)) = change;
        let (from, to) = (owner(job, None), owner(job, change.wanted()));
        let stays = |it: &Wanted| (it.kind, &*it.repo, &*it.file) == (job.kind, job.repo, job.path());
        match (change.old(), change.wanted()) {
            (Some(_), Some(wanted)) if from.is_none() && stays(wanted) => {
                rewrite.job(job.kind, job.node, &wanted.value)
            }
            (old, wanted)
                if from == to
                    && let Some(manifest) = to =>
            {
                generated[manifest].push((old, wanted))
            }
            (old, wanted) => {
                match (old, from) {
                    (Some(_), Some(manifest)) => generated[manifest].push((old, None)),
                    (Some(_), None) => rewrite.remove(job.node),
                    (None, _) => {}
                }
                match (wanted, to) {
                    (Some(_), Some(manifest)) => generated[manifest].push((None, wanted)),
                    (Some(it), None) => {
                        let is_in_repo = job.is_in_repo && !it.file.starts_with(&files.layout.jobs);
                        let repo = if is_in_repo { String::new() } else { it.repo.clone() };
                        let new = NewJob { kind: it.kind, repo, value: it.value.clone(), model: Some(job.node) };
                        rewrite.add(&it.file, document(it), new);
                    }
                    (None, _) => {}
                }
            }
        }
    }
    rewrite.drop_emptied();
    let mut edits = rewrite
        .finish()
        .map_err(|it| Outcome::Impossible(format!("at {}, {}", it.at.shown(view.tree.source.here()), it.reason)))?;
    for (rendered, changes) in manifests.iter().zip(generated).filter(|(_, changes)| !changes.is_empty()) {
        edits.push(in_manifest(view, rendered, &changes).map_err(Outcome::Refused)?);
    }
    Ok(edits)
}

fn in_manifest<'a>(
    view: &View<'a>,
    rendered: &'a Rendered,
    changes: &[(Option<&Job>, Option<&Wanted>)],
) -> Result<Change, Vec<Finding>> {
    let change = |(old, wanted): &(Option<&Job>, Option<&Wanted>)| {
        let old = old.and_then(|job| view.generator(job.id)).map(|it| it.job);
        let at = old.map_or_else(|| Location::of_line(&rendered.manifest.file, 1), |job| job.at.clone());
        let file = |it: &Wanted| paths::relative(&it.file, rendered.destination.layout.top());
        let new = wanted.map(|it| Item::new(Part::Job(it.kind), it.value.clone(), [&file(it), &it.repo], at));
        import::JobChange { old, new }
    };
    let edited = import::write_back(rendered, &Vec::from_iter(changes.iter().map(change)))?;
    Ok(Change::edit(&rendered.manifest.file, edited))
}
