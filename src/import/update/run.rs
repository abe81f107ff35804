//! Reads the files, refuses what a manifest cannot say, and writes the manifest.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, bail};

use super::difference::Difference;
use super::holdings::{Holdings, Item, pair};
use super::search::Search;
use super::step::{self, Step};
use super::trial::Trial;
use super::wanted::{self, Versions};
use crate::actions::render::{self, Written};
use crate::base::finding::{Finding, Refusable};
use crate::base::sequence;
use crate::base::source::{Here, Location, SourceFile};
use crate::base::words::{printable, shorten};
use crate::generate::manifest::{Manifest, rules};
use crate::generate::render::{Target, header};
use crate::output::{Action, Change, Rendered, Writer};
use crate::syntax::yaml::Document;
use crate::tree::{Commit, Options, Snapshot};

/// Fields that a stage sets.
const OF_STAGE: [&str; 8] = [
    "always_run",
    "optional",
    "skip_report",
    "run_if_changed",
    "skip_if_only_changed",
    "run_before_merge",
    "testgrid-dashboards",
    "testgrid-alert-email",
];

pub fn run(manifest: &render::Target, here: &Here) -> Refusable<Written> {
    let mut writer = Writer::for_file(&manifest.manifest, here);
    let before = match manifest.load(Options::default(), &mut writer, here)? {
        Ok(snapshot) if snapshot.has_broken_manifest() => return Ok(Err(snapshot.findings)),
        Ok(snapshot) => snapshot,
        Err(faults) => return Ok(Err(faults)),
    };
    let (layout, original) = (&before.files.layout, &before.manifests[0].manifest);
    let files = owned_files(&before, &before.manifests[0])?;
    let is_foreign = |file: &&Arc<Document>| header::owner(&file.file.text) != Some(&original.name);
    let other_boards: Vec<_> = before.files.testgrid.iter().filter(is_foreign).cloned().collect();
    let releases = [files.clone()];
    let target = Target { source: &*before.state.source, layout, releases: &releases, other_boards: &other_boards };

    let written = Holdings::of(files.iter(), layout);
    let now = before.manifests[0].output.as_ref().map(|it| Holdings::rendered(it, layout)).unwrap_or_default();
    let past = Past::read(&before, &target).unwrap_or_default();
    let wanted = match past.wanted(&now, &written, &files) {
        Ok(wanted) => wanted,
        Err(clashes) => return Ok(Err(clashes)),
    };
    let trial = match Trial::new(original.file.clone(), &target, &wanted) {
        Ok(trial) => Search { target: &target, wanted: &wanted }.run(trial),
        Err(faults) => return Ok(Err(faults)),
    };
    let mut faults = left_over(&trial, &wanted);
    let known_boards = [&now, &trial.has].into_iter().chain(&past.rendered).map(|it| &it.boards);
    if let Some(file) = files.iter().find(|file| !file.path.starts_with(&layout.jobs))
        && known_boards.into_iter().all(|boards| *boards != written.boards)
    {
        let help =
            "undo the edit, and make it in the job's `dashboards`, `tab` or `alert`, or in the TestGrid template";
        faults.push(refusal(Location::of_line(file, 1), "an edit to generated boards cannot be taken back", help));
    }
    if !faults.is_empty() {
        return Ok(Err(faults));
    }

    let is_ahead = !is_alike(&wanted, &written.items);
    let load = |file: &Arc<SourceFile>| before.in_state(&before.state.with_buffers([file.clone()]));
    let mut edited = trial.manifest.file.clone();
    let mut after = load(&edited)?;
    if !is_ahead && !original.keeps_layout() && rewritten(&after).is_some() {
        edited = step::apply(&edited, &[Step::new(&["layout"], step::Action::Set("keep".into()))]).unwrap_or(edited);
        after = load(&edited)?;
    }
    let warnings = match manifest.vet(&after)? {
        Ok(warnings) => warnings,
        Err(faults) => return Ok(Err(faults)),
    };
    if let Some(change) = rewritten(&after).filter(|_| !is_ahead) {
        let (message, help) = ("`render` would still change this file", "undo that edit, and run this again");
        return Ok(Err(vec![Finding {
            diff: Some(change.diff()),
            ..refusal(Location::of_path(&change.path), message, help)
        }]));
    }
    let is_edited = edited.text != original.file.text;
    let edit = is_edited.then(|| Change::edit(&original.file, edited));
    let written = manifest.write(&writer, edit.as_slice(), &after)?;
    Ok(written.map(|files| Written { warnings, summary: summary(&before, &after, is_ahead) + &files }))
}

fn refusal(at: Location, message: impl Into<String>, help: impl Into<String>) -> Finding {
    Finding::error(rules::NO_EFFECT, at, message, help)
}

/// The files that bear the manifest's header.
fn owned_files(snapshot: &Snapshot, rendered: &Rendered) -> Result<Vec<Arc<SourceFile>>> {
    let (source, here) = (&snapshot.state.source, snapshot.state.here());
    let outputs = rendered.output.iter().flat_map(|output| &output.files).map(|output| &output.file.path);
    let orphans = rendered.changes.iter().filter(|change| change.action == Action::Remove).map(|change| &change.path);
    let mut files = Vec::new();
    for path in outputs.chain(orphans).filter(|path| source.kind(path).is_some()) {
        let (file, shown) = (source.read(path)?, here.shown(path));
        if header::owner(&file.text) != Some(&rendered.manifest.name) {
            bail!(
                "`{shown}` lacks this manifest's header; put it back, or take the file over with `jobgen render --adopt`"
            );
        } else if let Some(fault) = Document::parse(file.clone()).fault {
            bail!("line {} of `{shown}` is not YAML: {}; {}", file.line_of(fault.offset), fault.message, fault.help);
        }
        files.push(file);
    }
    if files.is_empty() {
        bail!("this manifest has no generated files to take edits from; run `jobgen render` first");
    }
    Ok(files)
}

/// What git knows.
#[derive(Default)]
struct Past {
    /// By the manifest that the files were last committed with.
    rendered: Option<Holdings>,
    committed: Vec<Arc<SourceFile>>,
}

impl Past {
    fn read(snapshot: &Snapshot, target: &Target) -> Option<Self> {
        let rendered = &snapshot.manifests[0];
        let Commit { repository, id: head } = Commit::head(rendered.manifest.directory()).ok()??;
        let state_at = |id| snapshot.state.at(Commit { repository: repository.clone(), id }).ok();
        let render_at = |id| {
            let source = state_at(id)?.source;
            let manifest = Manifest::load(&*source, &rendered.manifest.file.path).ok()?.ok()?;
            let output = crate::generate::render::render(&manifest, &Target { source: &*source, ..*target }).ok()?;
            Some(Holdings::rendered(&output, target.layout))
        };
        let outputs = rendered.output.iter().flat_map(|output| &output.files).map(|output| &output.file);
        let mut paths: Vec<PathBuf> = outputs.chain(&target.releases[0]).map(|file| file.path.clone()).collect();
        paths.sort();
        paths.dedup();
        let source = state_at(head.clone())?.source;
        let committed: Vec<_> = paths.iter().filter_map(|path| source.read(path).ok()).collect();
        let mut rendered = render_at(head.clone());
        if rendered
            .as_ref()
            .is_some_and(|it| !is_alike(&it.items, &Holdings::of(committed.iter(), target.layout).items))
        {
            let last = repository.log(&head, &paths).ok().and_then(|mut log| log.next());
            rendered = last.and_then(|commit| render_at(commit.id)).or(rendered);
        }
        Some(Self { rendered, committed })
    }

    fn wanted(&self, now: &Holdings, written: &Holdings, files: &[Arc<SourceFile>]) -> Result<Vec<Item>, Vec<Finding>> {
        // A file that was never there has not been emptied by hand.
        let had_file = |item: &&Item| files.iter().chain(&self.committed).any(|file| file.path == item.at.path());
        let base: Vec<Item> = self.rendered.as_ref().unwrap_or(now).items.iter().filter(had_file).cloned().collect();
        let (wanted, mut clashes) =
            wanted::merge(Versions { base: &base, rendered: &now.items, written: &written.items });
        // A file with uncommitted edits was rendered since, or at least is the later word.
        clashes.retain(|(item, _)| self.committed.iter().any(|file| file.text == item.at.file.text));
        let clash = |(item, key): &(Item, String)| {
            let what = if key.is_empty() { "this job".to_owned() } else { format!("`{key}`") };
            let help = "make the two agree, or set the manifest's change aside and make it again afterwards";
            let mut finding =
                refusal(item.at.clone(), format!("{what} was changed both here and in the manifest"), help);
            finding.about(item.name());
            finding
        };
        if clashes.is_empty() { Ok(wanted) } else { Err(clashes.iter().map(clash).collect()) }
    }
}

fn is_alike(old: &[Item], new: &[Item]) -> bool {
    let is_same = |(partner, item): (Option<usize>, &Item)| {
        partner.is_some_and(|index| Difference::between(&old[index].value, &item.value).distance() == 0)
    };
    old.len() == new.len() && pair(old, new).into_iter().zip(new).all(is_same)
}

/// A job file that rendering would change.
fn rewritten(snapshot: &Snapshot) -> Option<&Change> {
    let mut changes = snapshot.manifests.iter().flat_map(|rendered| &rendered.changes);
    let is_there = |change: &Change| change.path.starts_with(&snapshot.files.layout.jobs) && change.before.is_some();
    changes.find(|change| change.action == Action::Update && is_there(change))
}

/// The edits that no change to the manifest gave.
fn left_over(trial: &Trial, wanted: &[Item]) -> Vec<Finding> {
    const BY_HAND: &str =
        "undo the edit, and make it in the manifest; `jobgen explain JOB` shows where each value comes from";
    let unmet = |(item, partner): (&Item, &Option<(usize, usize)>)| {
        let Some((index, _)) = *partner else {
            return Some(refusal(item.at.clone(), "the manifest cannot be made to render this job", BY_HAND));
        };
        let fields = Difference::between(&trial.has.items[index].value, &item.value).fields();
        let is_of_stage = |field: &Difference| {
            field.atoms().iter().any(|atom| {
                OF_STAGE.contains(&atom.key())
                    || atom.old.keys().chain(atom.new.keys()).any(|key| OF_STAGE.contains(&key))
            })
        };
        let mut finding = match trial.job(index).and_then(|job| job.stage).filter(|_| fields.iter().any(is_of_stage)) {
            Some(stage) => refusal(
                item.at.clone(),
                format!("this edit does not fit the job's stage, `{stage}`, which only the ledger changes"),
                "write the job as it is at that stage, run this again, and then use `jobgen promote` or `jobgen demote`",
            ),
            None => {
                let field = fields.first()?;
                let value = shorten(&field.new.to_json().to_string(), 80);
                refusal(item.at.clone(), format!("no setting makes `{}` {value}", field.path.join(".")), BY_HAND)
            }
        };
        finding.about(item.name());
        Some(finding)
    };
    let surplus = trial.surplus().into_iter().map(|index| {
        let item = &trial.has.items[index];
        let at = trial.job(index).map_or_else(|| Location::of_path(item.at.path()), |job| job.at.clone());
        refusal(at, format!("`{}` is gone from its file, but the manifest needs it", item.name()), BY_HAND)
    });
    wanted.iter().zip(&trial.partners).filter_map(unmet).chain(surplus).collect()
}

fn summary(before: &Snapshot, after: &Snapshot, is_ahead: bool) -> String {
    let [old, new] = [before, after].map(|snapshot| &snapshot.manifests[0]);
    let [was, is] = [old, new].map(|rendered| rendered.manifest.file.text.replace("\r\n", "\n"));
    let path = printable(&after.state.here().shown(&new.manifest.file.path));
    let mut text = if was == is {
        format!("`{path}` holds every edit already.\n")
    } else {
        let diff = sequence::unified(&was, &is, 1);
        format!("{}updated {path}\n", diff.lines().map(|line| printable(line) + "\n").collect::<String>())
    };
    let is_gone = |name: &str| !new.jobs().iter().any(|job| job.names().any(|known| known == name));
    for job in old.jobs().iter().filter(|job| is_gone(job.name()) && !job.moves(&old.manifest.ledger).is_empty()) {
        text += &format!("`{}` is gone; end its ledger with an entry `to = \"retired\"`.\n", printable(job.name()));
    }
    if is_ahead {
        text += "The manifest had changes that the files lacked. They are kept, and rendered now.\n";
    }
    text
}
