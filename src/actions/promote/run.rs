//! Makes the move in memory, asks what `check` would say of it, and then writes it.

use anyhow::Result;
use jiff::civil::Date;

use super::plan::{self, Plan, Purpose};
use super::{Direction, Order, description, in_place};
use crate::actions::render::Target;
use crate::base::finding::{Finding, Refusable};
use crate::base::source::Here;
use crate::generate::manifest::Manifest;
use crate::import::restate_stage;
use crate::lint::{Audit, Family, Verdict};
use crate::model::prow::fixture;
use crate::output::{Change, Writer};
use crate::promotion::{Standing, evidence};
use crate::tree::{Commit, Comparison, Loaded, Options, Snapshot, View};

pub enum Outcome {
    Written {
        description: String,
        files: String,
        /// What `check` will say of the change, though it did not stop the move.
        warnings: Vec<Finding>,
    },
    /// The job has no such move to make, for this reason.
    Impossible(String),
    Refused(Vec<Finding>),
}

pub fn run(order: &Order, here: &Here) -> Result<Outcome> {
    let mut writer = Writer::for_file(&order.targets[0].manifest, here);
    let noun = if matches!(order.direction, Direction::Up(_)) { "promotion" } else { "demotion" };
    writer.locks.purpose = format!("{noun} of `{}`", order.job);
    let mut loaded = Vec::new();
    for target in order.targets.iter().filter(|it| order.search.config.is_some() || it.manifest.exists()) {
        loaded.push((target, target.load(Options::default(), &mut writer, here)?));
    }
    if let Some(outcome) = finished_already(&writer)? {
        return Ok(outcome);
    }
    let has_job = |snapshot: &Snapshot| snapshot.generated().any(|it| it.job.names().any(|name| name == order.job));
    let has_entry = |snapshot: &Snapshot| {
        let is_written = View::of(snapshot).jobs().iter().any(|job| job.name == order.job);
        !is_written && snapshot.manifests.iter().any(|it| !it.manifest.ledger.under([&*order.job]).is_empty())
    };
    let is_faulty = |snapshot: &Snapshot| snapshot.findings.iter().any(Finding::is_error);
    // The manifest that renders the job is meant; else one with its ledger; else a broken one, which may hold it.
    let claim = |it: &Result<Snapshot, _>| {
        it.as_ref().map_or([false, false, true], |it| [has_job(it), has_entry(it), is_faulty(it)])
    };
    match loaded.into_iter().filter(|(_, it)| claim(it).contains(&true)).max_by_key(|(_, it)| claim(it)) {
        Some((_, Err(faults))) => Ok(Outcome::Refused(faults)),
        Some((_, Ok(snapshot))) if is_faulty(&snapshot) => Ok(Outcome::Refused(snapshot.findings)),
        Some((target, Ok(snapshot))) => in_ledger(order, target, &snapshot, &writer),
        None => by_hand(order, &mut writer, here),
    }
}

/// Taking a lock finishes a run that was killed. If that run was this move, it must not be made twice.
fn finished_already(writer: &Writer) -> Result<Option<Outcome>> {
    let purpose = writer.locks.finished()?.into_iter().find(|purpose| *purpose == writer.locks.purpose);
    let description = purpose.map(|it| format!("Finished the {it}, which an earlier run left half done.\n"));
    Ok(description.map(|description| Outcome::Written { description, files: String::new(), warnings: Vec::new() }))
}

fn in_ledger(order: &Order, target: &Target, before: &Snapshot, writer: &Writer) -> Result<Outcome> {
    let (old, rendered) = (View::mended(before), &before.manifests[0]);
    let plan = match plan::make(order, &old, rendered)? {
        Ok(plan) => plan,
        Err(reason) => return Ok(Outcome::Impossible(reason)),
    };
    let edited = plan.entered_in(&rendered.manifest.file, order)?;
    if let Err(faults) = Manifest::parse(edited.clone()) {
        return Ok(Outcome::Refused(faults));
    }
    let mut edits = [Change::edit(&rendered.manifest.file, edited)];
    let mut after = before.after(&edits)?;
    if let Some(restated) = after.manifests.first().and_then(|moved| restate_stage(moved, &order.job)) {
        edits = [Change::edit(&rendered.manifest.file, restated)];
        after = before.after(&edits)?;
    }
    let namesakes = old.jobs().iter().filter(|job| job.name == order.job);
    let standing = namesakes.map(|job| Standing::of(&old, job, &before.settings)).max_by_key(|it| it.stage());
    match target.vet(&after)? {
        Ok(_) => conclude(order, &plan, (&old, standing), &after, &edits, || target.write(writer, &edits, &after)),
        Err(faults) => Ok(Outcome::Refused(faults)),
    }
}

fn by_hand(order: &Order, writer: &mut Writer, here: &Here) -> Result<Outcome> {
    let loaded = Loaded::find(&order.search, here, &Options { as_stored: true, ..Options::default() })?.or_fail()?;
    let holds_job = |snapshot: &&Snapshot| View::of(snapshot).jobs().iter().any(|job| job.name == order.job);
    let Some(before) = loaded.snapshots.iter().find(holds_job).or(loaded.snapshots.first()) else {
        return Ok(Outcome::Refused(loaded.faults));
    };
    let (old, layout) = (View::of(before), &before.files.layout);
    writer.lock(layout.top());
    if let Some(outcome) = finished_already(writer)? {
        return Ok(outcome);
    }
    let standing = in_place::find(order, &old)?;
    let release =
        standing.for_release().filter(|(_, stage)| !standing.has_climbed() && Some(stage.track()) == standing.track);
    let release = release.map(|(release, _)| layout.conventions.release.ladder(release, standing.ladder));
    let standing = Standing { ladder: release.as_ref().unwrap_or(standing.ladder), ..standing };
    let (plan, (mut edits, notes)) =
        match in_place::plan(order, standing).and_then(|(plan, to)| Ok((plan, in_place::edit(standing, to)?))) {
            Ok(planned) => planned,
            Err(reason) => return Ok(Outcome::Impossible(reason)),
        };
    let moved = before.after(&edits)?;
    if let Ok(listing) = before.source.read(&layout.fixture()) {
        let updated = fixture::update(&listing.text, View::of(&moved).jobs(), |name| name == order.job);
        edits.extend(updated.filter(|it| *it != listing.text).map(|text| Change::edit(&listing, listing.edited(text))));
    }
    conclude(order, &plan, (&old, Some(standing)), &before.after(&edits)?, &edits, || {
        Ok(writer.write(&edits, &[], false)?.map(|_| notes))
    })
}

/// Judges the move and writes it. `promotion/` errors stop a promotion. Any move stops at a new error for which
/// Prow or TestGrid would refuse the tree.
fn conclude(
    order: &Order,
    plan: &Plan,
    (old, standing): (&View, Option<Standing>),
    after: &Snapshot,
    edits: &[Change],
    write: impl FnOnce() -> Refusable<String>,
) -> Result<Outcome> {
    let Verdict { mut findings, runs, .. } = judge(order.today, order.evidence.as_ref(), old, after)?;
    let counts = |finding: &Finding| match Family::of(finding.rule) {
        Family::Promotion => matches!(plan.purpose, Purpose::Promotion { .. }),
        Family::Prow | Family::TestGrid => finding.is_error(),
        _ => false,
    };
    if findings.iter().any(|finding| finding.is_error() && counts(finding)) {
        findings.retain(counts);
        // A line that the move would have added is not on disk, so a finding there points to the job instead.
        let job = old.jobs().iter().find(|job| job.name == order.job);
        let at = job.map(|job| old.generator(job.id).map_or_else(|| job.location(), |it| it.job.at.clone()));
        for finding in findings.iter_mut().filter(|it| edits.iter().any(|file| file.path == it.at.path())) {
            let line = finding.at.line();
            let is_stored = old
                .snapshot
                .state
                .source
                .read(finding.at.path())
                .is_ok_and(|it| it.line(line) == finding.at.file.line(line));
            finding.at = at.clone().filter(|_| !is_stored).unwrap_or(finding.at.clone());
        }
        return Ok(Outcome::Refused(findings));
    }
    let here = after.state.here();
    let files: String = edits.iter().map(|file| format!("updated {}\n", here.shown(&file.path))).collect();
    Ok(write()?.map_or_else(Outcome::Refused, |rendered| Outcome::Written {
        files: files + &rendered,
        description: description::of(order, plan, standing, old.tree.conventions(), runs.first()),
        warnings: findings,
    }))
}

/// Runs are read only for a move that nothing else refuses.
pub(super) fn judge(
    today: Date,
    evidence: Option<&evidence::Request>,
    old: &View,
    after: &Snapshot,
) -> Result<Verdict> {
    // A waiver that HEAD lacks counts as added for this move. If git fails, the move is judged without HEAD.
    let head = Commit::head(after.files.layout.top()).ok().flatten().filter(|_| !old.waivers().is_empty());
    let head = head.map(|head| old.snapshot.at(head)).transpose()?;
    let (head, new) = (head.as_ref().map(View::mended), View::of(after));
    let mut change = Comparison::new(old, &new);
    change.merged = head.as_ref();
    let audit = Audit {
        change: Some(&change),
        hides_old: true,
        wants_rule: |rule| rule.name != crate::generate::manifest::rules::STALE,
        ..Audit::of(&new, today)
    };
    let verdict = audit.verdict()?;
    let is_refused = verdict.findings.iter().any(|it| it.is_error() && Family::of(it.rule) == Family::Promotion);
    if is_refused || evidence.is_none() { Ok(verdict) } else { Audit { evidence, ..audit }.verdict() }
}
