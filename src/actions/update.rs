//! `jobgen import --update`: takes hand edits to generated files back into their manifest.

use std::sync::Arc;

use anyhow::{Result, bail};
use jiff::civil::Date;
use rustc_hash::{FxHashMap, FxHashSet};

use super::promote::by_edit::{self, Move};
use super::render::{Target, Written};
use crate::base::finding::{Finding, Refusable, refusable};
use crate::base::sequence;
use crate::base::source::{Here, SourceFile};
use crate::base::words::{printable, quoted};
use crate::compare::{Content, Difference, Item, Merged, OldNew, Part, Versions};
use crate::generate::manifest::rules;
use crate::generate::render::header;
use crate::import::{JobChange, write_back, write_presets};
use crate::model::prow;
use crate::output::{Action, Change, Rendered, Writer};
use crate::syntax::edit::toml;
use crate::syntax::yaml::Document;
use crate::tree::Options;

/// With a `link`, edits that move a job are entered in the ledger.
pub fn run(target: &Target, link: Option<&str>, today: Date, here: &Here) -> Refusable<Written> {
    let mut writer = Writer::for_file(&target.manifest, here);
    let before = refusable!(target.load(Options::default(), &mut writer, here));
    if before.has_broken_manifest() {
        return Ok(Err(before.findings));
    }
    let old = &before.manifests[0];
    let load = |file: &Arc<SourceFile>| before.in_state(&before.state.with_buffers([file.clone()]));
    let (stored, known) = (stored_files(old, here)?, old.edited_from()?);
    let content = |files: &[Arc<SourceFile>]| Content::of(files, old.destination.layout.top());
    let rendering = Vec::from_iter(old.output.iter().flat_map(|output| &output.files).map(|it| it.file.clone()));
    // With nothing known, every difference counts as a hand edit, but a file that is not there is not deleted.
    let presumed = || rendering.iter().filter(|it| stored.iter().any(|file| file.path == it.path)).cloned().collect();
    let [base, ours, theirs] = [&known.clone().unwrap_or_else(presumed), stored, &rendering].map(|it| content(it));
    let mut merged = Versions { base: &base, ours: &ours, theirs: &theirs }.merged(&old.hints());
    merged.retain(|it| it.versions.ours.or(it.versions.theirs).is_some_and(|item| item.part != Part::Rest));
    let conflicts = Vec::from_iter(merged.iter().filter_map(conflict));
    if !conflicts.is_empty() {
        return Ok(Err(conflicts));
    }
    let is_ahead = merged.iter().any(|it| differs(&OldNew { old: it.versions.ours, new: it.item.as_ref() }));
    let (mut presets, mut jobs): (Vec<_>, Vec<_>) =
        (merged.iter().map(|it| OldNew { old: it.versions.theirs, new: it.item.as_ref() }))
            .partition(|it| it.either(|item| item.is_some_and(|item| item.part == Part::Preset)));
    presets.sort_by_key(|it| it.old.map(|old| old.at.line()));
    jobs.retain(differs);

    let lines = old
        .jobs()
        .iter()
        .zip(0..)
        .flat_map(|(job, index)| job.lines.clone().map(move |line| ((&*job.file, line), index)));
    let at_line: FxHashMap<_, usize> = lines.collect();
    let position = |job: &Item| at_line[&(job.at.path(), job.at.line())];
    let moved = |it: &OldNew<Option<_>>| {
        Move::of(it.old.map(|job| (&old.jobs()[position(job)], job)), it.new?, &old.manifest.ladder)
    };
    let moves = Vec::from_iter(jobs.iter().filter_map(moved));
    let with_moves = match link {
        _ if moves.is_empty() => None,
        None => return Ok(Err(moves.iter().map(Move::refusal).collect())),
        Some(link) => Some(load(&by_edit::entered(&moves, &before, link, today)?)?),
    };
    let start = with_moves.as_ref().unwrap_or(&before);
    let Some(rendered) = start.manifests.first().filter(|it| it.output.is_some()) else {
        return Ok(Err(start.findings.clone()));
    };
    let changes = jobs.iter().map(|it| JobChange {
        old: it.old.map(|job| &rendered.jobs()[position(job)]),
        new: moved(it).map(|it| it.job(&old.manifest.ladder)).or(it.new.cloned()),
    });
    let edited = write_back(rendered, &Vec::from_iter(changes)).and_then(|file| write_presets(&file, &presets));
    let mut edited = refusable!(anyhow::Ok(edited));

    let mut after = load(&edited)?;
    let is_rewritten = |new: &Rendered| {
        new.own_changes()
            .any(|it| it.action == Action::Update && prow::may_hold_jobs(&new.destination.layout, &it.path))
    };
    let new = &after.manifests[0];
    if !old.manifest.keeps_layout() && is_rewritten(new) && (!is_ahead || !new.work_at_stake()?.is_empty()) {
        let mut content = crate::syntax::toml::parse(&edited).unwrap_or_default();
        *content.slot("layout") = "keep".into();
        edited = toml::edited(&edited, &content)?;
        after = load(&edited)?;
    }
    let warnings = refusable!(target.vet(&after));
    if !moves.is_empty() {
        refusable!(by_edit::vet(&moves, &before, &after, today));
    }
    let (manifest, new) = (&old.manifest.file, &after.manifests[0]);
    let is_edited = edited.text != manifest.text;
    let why_copy = match known {
        None if is_edited => Some("nothing here tells whether it had changes that were not rendered"),
        _ => drops_comment(manifest, &edited).then_some("a comment went with what it was about"),
    };
    let copy = match why_copy {
        Some(why) => format!("kept the old manifest as {}, since {why}\n", here.shown(&new.keep_copy(manifest, here)?)),
        None => String::new(),
    };
    let files = match target.write(&writer, is_edited.then(|| Change::edit(manifest, edited)).as_slice(), &after)? {
        Ok(files) => files,
        Err(work) => return Ok(Err(work.into_iter().map(|it| cannot_take(it, new)).collect())),
    };
    Ok(Ok(Written { warnings, summary: summary(old, new, is_ahead, here) + &copy + &files }))
}

/// The files that bear the manifest's header.
fn stored_files<'r>(rendered: &'r Rendered, here: &Here) -> Result<&'r Vec<Arc<SourceFile>>> {
    let (source, owned) = (&rendered.destination.source, &rendered.destination.owned);
    for path in rendered.output.iter().flat_map(|output| &output.files).map(|it| &it.file.path) {
        if source.kind(path).is_some() && header::owner(&source.read(path)?.text) != Some(&rendered.manifest.name) {
            let shown = here.shown(path);
            bail!(
                "`{shown}` lacks this manifest's header; put it back, or take the file over with `jobgen render --adopt`"
            );
        }
    }
    if let Some((file, fault)) = owned.iter().find_map(|file| Some((file, Document::parse(file.clone()).fault?))) {
        let (line, shown) = (file.line_of(fault.offset), here.shown(&file.path));
        bail!("line {line} of `{shown}` is not YAML: {}; {}", fault.message, fault.help);
    }
    if owned.is_empty() && rendered.work_at_stake()?.is_empty() {
        bail!("this manifest has no generated files to take edits from; run `jobgen render` first");
    }
    Ok(owned)
}

fn differs(items: &OldNew<Option<&Item>>) -> bool {
    Difference::between(*items).is_some()
}

fn conflict(merged: &Merged) -> Option<Finding> {
    let item = merged.versions.ours.or(merged.versions.base).filter(|_| !merged.conflicts.is_empty())?;
    let what =
        if merged.conflicts.contains(&String::new()) { "this job".to_owned() } else { quoted(&merged.conflicts) };
    let message = format!("{what} was changed both here and in the manifest");
    let help = "make the two agree, or set the manifest's change aside and make it again afterwards";
    let job = Some(item.name()).filter(|name| !name.is_empty()).map(Into::into);
    Some(Finding { job, ..Finding::error(rules::STALE, item.at.clone(), message, help) })
}

fn drops_comment(old: &SourceFile, new: &SourceFile) -> bool {
    let kept: FxHashSet<&str> = crate::syntax::toml::comments(&new.text).collect();
    crate::syntax::toml::comments(&old.text).any(|comment| !kept.contains(comment))
}

/// The guard's advice is to run this command, so what it still finds needs another.
fn cannot_take(mut work: Finding, rendered: &Rendered) -> Finding {
    let (layout, path) = (&rendered.destination.layout, work.at.path());
    work.help = match prow::may_hold_jobs(layout, path) {
        false if layout.node_files().is_some_and(|top| path.starts_with(top)) => {
            "a machine file cannot be taken back; make the edit in its template or variables"
        }
        true => "a manifest cannot hold this; move it elsewhere or undo it, and run this again",
        false => "generated boards cannot be taken back; make the edit in the job's `dashboards`, `tab` or `alert`, or in the TestGrid template",
    }
    .to_owned();
    work
}

fn summary(old: &Rendered, new: &Rendered, is_ahead: bool, here: &Here) -> String {
    let [was, is] = [old, new].map(|rendered| rendered.manifest.file.text.replace("\r\n", "\n"));
    let path = printable(&here.shown(&new.manifest.file.path));
    let mut text = if was == is {
        format!("`{path}` holds every edit already.\n")
    } else {
        let diff = sequence::unified(&was, &is, 1);
        format!("{}updated {path}\n", diff.lines().map(|line| printable(line) + "\n").collect::<String>())
    };
    let names: FxHashSet<&str> = new.jobs().iter().flat_map(|job| job.names()).collect();
    for job in
        old.jobs().iter().filter(|job| !names.contains(job.name()) && !job.moves(&old.manifest.ledger).is_empty())
    {
        text += &format!("`{}` is gone; end its ledger with an entry `to = \"retired\"`.\n", printable(job.name()));
    }
    if is_ahead {
        text += "The manifest had changes that the files lacked. They are kept, and rendered now.\n";
    }
    text
}
