//! `jobgen render`: brings the files on disk in step with one manifest.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use jiff::civil::Date;

use crate::base::finding::{self, Finding, Refusable, refusable};
use crate::base::source::{Here, Location, damage, paths};
use crate::base::words::{count, printable};
use crate::compare::{Content, Part};
use crate::generate::manifest::{FILE_NAME, Manifest, fault, rules};
use crate::lint::{Audit, Check, Family, MISSING_FILE, false_retirements};
use crate::output::{Action, Change, Generator, Rendered, Writer};
use crate::settings::{Layout, Profile, Stage};
use crate::tree::{Options, Search, Snapshot, State, View};

/// The manifest to render, and where to.
pub struct Target {
    pub manifest: PathBuf,
    /// Instead of the manifest's own root.
    pub out: Option<PathBuf>,
    /// Whether to undo edits that were made to the output by hand.
    pub force: bool,
}

pub struct Written {
    pub warnings: Vec<Finding>,
    pub summary: String,
}

pub fn run(target: &Target, options: Options, here: &Here) -> Refusable<Written> {
    let mut writer = Writer::for_file(&target.manifest, here);
    let snapshot = refusable!(target.load(options, &mut writer, here));
    let warnings = refusable!(target.vet(&snapshot));
    Ok(target.write(&writer, &[], &snapshot)?.map(|summary| Written { warnings, summary }))
}

impl Target {
    /// One for each manifest that the command is about. With none at hand, the one that is missing here.
    pub fn all(config: Option<PathBuf>, out: Option<PathBuf>, force: bool, here: &Here) -> Vec<Self> {
        let found = || {
            Some(Search::manifests_at(&*State::around(here.path(), here).source))
                .filter(|it| !it.is_empty() && out.is_none())
        };
        let manifests =
            config.map(|config| vec![config]).or_else(found).unwrap_or_else(|| vec![here.path().join(FILE_NAME)]);
        manifests.into_iter().map(|manifest| Self { manifest, out: out.clone(), force }).collect()
    }

    /// The tree as it would be after rendering, which `writer` then holds locked.
    pub fn load(&self, options: Options, writer: &mut Writer, here: &Here) -> Refusable<Snapshot> {
        let search = Search {
            config: Some(self.manifest.clone()),
            out: self.out.clone(),
            is_for_writing: true,
            ..Search::default()
        };
        let state = State::around(search.anchor(here), here);
        let manifest = match Manifest::load(&*state.source, &self.manifest)? {
            Ok(manifest) => manifest,
            Err(faults) => return Ok(Err(faults)),
        };
        let root = paths::resolve(&self.out.clone().unwrap_or_else(|| manifest.root(&*state.source)));
        let around = Layout::around(&*state.source, root.parent().unwrap_or(&root));
        if around.root.is_some() && root.starts_with(&around.jobs) {
            let message = format!("the output root `{}` lies inside a tree's job directory", here.shown(&root));
            let cause = Some(manifest.get("root")).filter(|root| !root.is_null()).unwrap_or(manifest.get("name"));
            let help = "remove `root` to render into that tree, or name the tree with `--out`";
            return Ok(Err(vec![*fault(rules::OUTPUT_PATH, cause, message, help)]));
        }
        writer.lock(&root);
        let site = Search { out: Some(root.clone()), ..search }.for_manifest(&*state.source, manifest, &root);
        Snapshot::load(&state, site, &Options { only: Some(self.manifest.clone()), ..options }).map(Ok)
    }

    /// The warnings of a render that is sound; or else the manifest's faults, or what Prow would refuse in
    /// its output. Faults elsewhere in the tree are not this render's to answer for.
    pub fn vet(&self, snapshot: &Snapshot) -> Refusable<Vec<Finding>> {
        let view = View::of(snapshot);
        let audit = || Audit { profile: Some(Profile::Prow), ..Audit::of(&view, Date::MAX) };
        let mut findings =
            Audit { wants_rule: |rule| matches!(rule.check, Check::Loading), ..audit() }.verdict()?.findings;
        if !findings.iter().any(Finding::is_error) {
            let refused =
                Audit { wants_rule: |rule| Family::of(rule.name) == Family::Prow, ..audit() }.verdict()?.findings;
            let is_ours = |at: &Location| changes(snapshot).any(|change| change.path == at.path());
            findings.extend(refused.into_iter().filter(|finding| finding.is_error() && finding.places().any(is_ours)));
        }
        if !findings.iter().any(Finding::is_error) {
            findings.extend(gates_without_files(&view)?);
        }
        let retires = snapshot.manifests.iter().flat_map(|it| &it.output).any(|output| !output.retired.is_empty());
        if retires && changes(snapshot).any(|change| change.action != Action::Unchanged) {
            findings.extend(false_retirements(&View::of(&snapshot.stored()?)));
        }
        finding::sort(&mut findings);
        Ok(if findings.iter().any(Finding::is_error) { Err(findings) } else { Ok(findings) })
    }

    /// Writes `edits` and the snapshot's output, and says what changed.
    pub fn write(&self, writer: &Writer, edits: &[Change], snapshot: &Snapshot) -> Refusable<String> {
        let copies = writer.write(edits, &Vec::from_iter(&snapshot.manifests), self.force)?;
        Ok(copies.map(|copies| copies + &summary(snapshot)))
    }
}

/// The files that are missing for jobs which gate a release or a merge, where this render writes the job or removes a file.
fn gates_without_files(view: &View) -> anyhow::Result<Vec<Finding>> {
    let removes = changes(view.snapshot).any(|change| change.action == Action::Remove);
    let is_written_gate = |made: Generator| {
        matches!(made.job.stage, Some(Stage::Blocking | Stage::Required))
            && (removes || made.rendered.change_to(&made.job.file).is_some_and(|it| it.action != Action::Unchanged))
    };
    if !view.snapshot.generated().any(is_written_gate) {
        return Ok(Vec::new());
    }
    let mut found =
        Audit { wants_rule: |rule| rule.name == MISSING_FILE.name, ..Audit::of(view, Date::MAX) }.verdict()?.findings;
    found.retain(|it| {
        it.is_error() && it.job.as_ref().and_then(|job| view.generator(job.id?)).is_some_and(is_written_gate)
    });
    Ok(found)
}

fn changes(snapshot: &Snapshot) -> impl Iterator<Item = &Change> {
    snapshot.manifests.iter().flat_map(|rendered| &rendered.changes)
}

/// A line for each file that changes, and a total.
fn summary(snapshot: &Snapshot) -> String {
    let lines: Vec<String> = changes(snapshot).filter_map(|change| change.summary(snapshot.state.here())).collect();
    let is_fresh = snapshot.manifests.iter().flat_map(|it| &it.output).any(|output| output.has_fresh_release);
    let fresh = if is_fresh { "rendered released jobs afresh, from the manifest as it is now\n" } else { "" };
    let (jobs, unchanged) = (count(snapshot.generated().count(), "job"), changes(snapshot).count() - lines.len());
    format!(
        "{}Rendered {jobs}: {} changed, {unchanged} unchanged.\n",
        lines.concat() + &String::from_iter(snapshot.manifests.iter().flat_map(removed_jobs)) + fresh,
        count(lines.len(), "file")
    )
}

/// A line for each job that no file holds any more, whatever the cause.
fn removed_jobs(rendered: &Rendered) -> BTreeSet<String> {
    let changed = || rendered.own_changes().filter(|change| change.action != Action::Unchanged);
    let new = Content::of(changed().filter_map(|change| change.after.as_ref()), Path::new(""));
    // Each side of a conflict may hold jobs of its own.
    let side = |index: usize| {
        let files = changed().filter_map(|change| change.before.as_ref());
        Vec::from_iter(files.map(|file| file.edited(damage::sides_of_conflict(&file.text)[index].clone())))
    };
    let mut lines = BTreeSet::new();
    for old in [0, 1].map(|index| Content::of(&side(index), Path::new(""))) {
        let mut heirs = vec![None; old.items.len()];
        for (item, partner) in new.items.iter().zip(new.partners_in(&old, &rendered.hints())) {
            partner.into_iter().for_each(|index| heirs[index] = Some(item.name()));
        }
        for (item, heir) in old.items.iter().zip(heirs).filter(|(item, heir)| *heir != Some(item.name())) {
            let (Part::Job(kind), name) = (item.part, item.name()) else { continue };
            let fate = match heir {
                Some(heir) => format!(", which is now {heir}"),
                None if rendered.jobs().iter().any(|job| job.name() == name) => " for one branch or repository".into(),
                None => String::new(),
            };
            lines.insert(printable(&format!("removed the {kind} {name}{fate}")) + "\n");
        }
    }
    lines
}
