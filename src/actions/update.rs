//! `jobgen import --update`: takes hand edits to generated files back into their manifest.

use std::sync::Arc;

use anyhow::{Result, bail};
use rustc_hash::{FxHashMap, FxHashSet};

use super::render::{Target, Written};
use crate::base::finding::{Finding, Refusable, refusable};
use crate::base::sequence;
use crate::base::source::{Here, SourceFile};
use crate::base::words::{printable, quoted};
use crate::compare::{Content, Difference, OldNew, Part, Versions};
use crate::generate::manifest::rules;
use crate::generate::render::header;
use crate::import::{JobChange, write_back, write_presets};
use crate::output::{Action, Change, Rendered, Writer};
use crate::syntax::edit::toml;
use crate::syntax::yaml::Document;
use crate::tree::Options;

pub fn run(target: &Target, here: &Here) -> Refusable<Written> {
    let mut writer = Writer::for_file(&target.manifest, here);
    let before = refusable!(target.load(Options::default(), &mut writer, here));
    if before.has_broken_manifest() {
        return Ok(Err(before.findings));
    }
    let (old, load) =
        (&before.manifests[0], |file: &Arc<SourceFile>| before.in_state(&before.state.with_buffers([file.clone()])));
    let (stored, known) = (stored_files(old, here)?, old.edited_from()?);
    let content = |files: &[Arc<SourceFile>]| Content::of(files, old.destination.layout.top());
    let rendering = Vec::from_iter(old.output.iter().flat_map(|output| &output.files).map(|it| it.file.clone()));
    // With nothing known, every difference counts as a hand edit, but a file that is not there is not deleted.
    let presumed = || rendering.iter().filter(|it| stored.iter().any(|file| file.path == it.path)).cloned().collect();
    let [base, ours, theirs] = [&known.clone().unwrap_or_else(presumed), stored, &rendering].map(|it| content(it));
    let (mut edited, is_ahead) =
        refusable!(anyhow::Ok(take_in(old, Versions { base: &base, ours: &ours, theirs: &theirs })));

    let mut after = load(&edited)?;
    let is_rewritten = |new: &Rendered| {
        new.own_changes().any(|it| it.action == Action::Update && it.path.starts_with(&new.destination.layout.jobs))
    };
    let new = &after.manifests[0];
    if !old.manifest.keeps_layout() && is_rewritten(new) && (!is_ahead || !new.work_at_stake()?.is_empty()) {
        let mut content = crate::syntax::toml::parse(&edited).unwrap_or_default();
        *content.slot("layout") = "keep".into();
        edited = toml::edited(&edited, &content)?;
        after = load(&edited)?;
    }
    let warnings = refusable!(target.vet(&after));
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

/// The manifest with the edits that `ours`, the stored files, have over `base`; and whether its rendering, `theirs`,
/// has changes that the files lack.
fn take_in(rendered: &Rendered, versions: Versions<&Content>) -> Result<(Arc<SourceFile>, bool), Vec<Finding>> {
    let mut merged = versions.merged(&rendered.hints());
    merged.retain(|it| it.versions.ours.or(it.versions.theirs).is_some_and(|item| item.part != Part::Rest));
    let mut conflicts = Vec::new();
    for (it, item) in merged
        .iter()
        .filter(|it| !it.conflicts.is_empty())
        .filter_map(|it| Some((it, it.versions.ours.or(it.versions.base)?)))
    {
        let what = if it.conflicts.contains(&String::new()) { "this job".to_owned() } else { quoted(&it.conflicts) };
        let help = "make the two agree, or set the manifest's change aside and make it again afterwards";
        let mut finding = Finding::error(
            rules::STALE,
            item.at.clone(),
            format!("{what} was changed both here and in the manifest"),
            help,
        );
        finding.job = Some(item.name()).filter(|name| !name.is_empty()).map(Into::into);
        conflicts.push(finding);
    }
    if !conflicts.is_empty() {
        return Err(conflicts);
    }
    let is_ahead =
        merged.iter().any(|it| Difference::between(OldNew { old: it.versions.ours, new: it.item.as_ref() }).is_some());
    let changes = merged.iter().map(|it| OldNew { old: it.versions.theirs, new: it.item.as_ref() });
    let (mut presets, jobs): (Vec<_>, Vec<_>) =
        changes.partition(|it| it.either(|item| item.is_some_and(|item| item.part == Part::Preset)));

    let at_line: FxHashMap<_, _> =
        rendered.jobs().iter().flat_map(|job| job.lines.clone().map(move |line| ((&*job.file, line), job))).collect();
    let jobs = jobs.into_iter().filter(|it| Difference::between(*it).is_some());
    let jobs = jobs
        .map(|it| JobChange { old: it.old.map(|old| at_line[&(old.at.path(), old.at.line())]), new: it.new.cloned() });
    let file = write_back(rendered, &Vec::from_iter(jobs))?;
    presets.sort_by_key(|it| it.old.map(|old| old.at.line()));
    Ok((write_presets(&file, &presets)?, is_ahead))
}

fn drops_comment(old: &SourceFile, new: &SourceFile) -> bool {
    let kept: FxHashSet<&str> = crate::syntax::toml::comments(&new.text).collect();
    crate::syntax::toml::comments(&old.text).any(|comment| !kept.contains(comment))
}

/// The guard's advice is to run this command, so what it still finds needs another.
fn cannot_take(mut work: Finding, rendered: &Rendered) -> Finding {
    let (layout, path) = (&rendered.destination.layout, work.at.path());
    work.help = match path.starts_with(&layout.jobs) {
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
