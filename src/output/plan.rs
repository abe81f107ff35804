//! What rendering would do to each file.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;

use super::{Action, Change, Destination, keep};
use crate::base::finding::Finding;
use crate::base::source::{Location, Source, SourceFile, paths};
use crate::compare::{Content, Hints};
use crate::generate::manifest::{Fallible, Manifest, rules};
use crate::generate::render::{Output, header};

/// Git may check a generated file out with CRLF.
fn is_same_text(before: &str, after: &str) -> bool {
    before == after || before.contains('\r') && before.replace("\r\n", "\n") == after
}

pub fn changes(
    manifest: &Manifest,
    output: &Output,
    Destination { owned, layout, .. }: &Destination,
    hints: &Hints,
    source: &dyn Source,
    adopt: bool,
    findings: &mut Vec<Finding>,
) -> Vec<Change> {
    let mut changes = Vec::new();
    let is_companion = |path: &Path| layout.node_files().is_some_and(|top| path.starts_with(top));
    let change_to = |after: &Arc<SourceFile>| {
        let refuse = |(problem, help): (String, &str)| {
            let job = output.jobs.iter().find(|job| job.file == after.path);
            let at = job.map_or_else(|| Location::from(manifest.get("name")), |job| job.at.clone());
            let message = format!("`{}` {problem}", source.here().shown(&after.path));
            Box::new(Finding::error(rules::OUTPUT_PATH, at, message, help))
        };
        let before = source.kind(&after.path).map(|_| source.read(&after.path)).transpose();
        let before = before
            .map_err(|error| refuse((format!("cannot be read: {error}"), "remove it, or choose another `file`")))?;
        let action = before.as_ref().map_or(Ok(Action::Create), |before| replace(before, after, &manifest.name, adopt));
        let change = Change::new(after.path.clone(), action.map_err(refuse)?, before, Some(after.clone()));
        if manifest.keeps_layout() && !is_companion(&after.path) {
            in_its_layout(change, &manifest.name, hints)
        } else {
            Ok(change)
        }
    };
    for outcome in output.files.par_iter().map(|output| change_to(&output.file)).collect::<Vec<_>>() {
        outcome.map_or_else(|fault| findings.push(*fault), |change| changes.push(change));
    }
    let orphans = owned.iter().filter(|file| !output.files.iter().any(|output| output.file.path == file.path));
    // Where case is ignored, or through a link, removing an orphan may remove an output too, which is then written anew.
    let stored_as = |path: &PathBuf| paths::without_case(&paths::resolve(path));
    let removed: Vec<String> = orphans.clone().map(|file| stored_as(&file.path)).collect();
    for change in changes.iter_mut().filter(|it| it.action == Action::Unchanged && !removed.is_empty()) {
        change.action = if removed.contains(&stored_as(&change.path)) { Action::Update } else { change.action };
    }
    changes.extend(orphans.map(|file| Change::new(file.path.clone(), Action::Remove, Some(file.clone()), None)));
    changes
}

/// The same change, made by editing the file that is there.
fn in_its_layout(change: Change, manifest: &str, hints: &Hints) -> Fallible<Change> {
    let (Action::Update | Action::Adopt, Some(before), Some(rendered)) = (change.action, &change.before, &change.after)
    else {
        return Ok(change);
    };
    let edited = keep::edited(before, rendered, manifest, hints).map_err(|declined| {
        let message = format!("this file cannot keep its layout: {}", declined.reason);
        let help = "do that and render again; or remove the file and pass `--force`, to have it written anew without its comments";
        Finding::error(rules::OUTPUT_PATH, declined.at, message, help)
    })?;
    let action = if edited.text == before.text { Action::Unchanged } else { change.action };
    let kept = Some((rendered.clone(), OnceLock::new()));
    Ok(Change { action, after: Some(edited), kept, ..change })
}

fn replace(
    before: &Arc<SourceFile>,
    after: &Arc<SourceFile>,
    manifest: &str,
    adopt: bool,
) -> Result<Action, (String, &'static str)> {
    match header::owner(&before.text) {
        Some(owner) if owner != manifest => Err((
            format!("belongs to the manifest `{owner}`"),
            "choose another `file`; if this manifest was renamed, delete its old output first",
        )),
        Some(_) if is_same_text(&before.text, &after.text) => Ok(Action::Unchanged),
        Some(_) => Ok(Action::Update),
        None if !adopt => Err((
            "exists without jobgen's header, so it is not overwritten".to_owned(),
            "choose another `file`, or take it over with `jobgen render --adopt` if the manifest holds all of its jobs",
        )),
        None => obstacle_to_adopting(before, after).map_or(Ok(Action::Adopt), |obstacle| {
            Err((
                format!("cannot be adopted: {obstacle}"),
                "adopt the file as it is first, and make the change afterwards",
            ))
        }),
    }
}

/// The rendering may add to a hand-written file, but must hold all that is there.
fn obstacle_to_adopting(before: &Arc<SourceFile>, after: &Arc<SourceFile>) -> Option<String> {
    let [written, rendered] = [before, after].map(|file| Content::of([file], Path::new("")));
    if let Some(fault) = &written.documents[0].fault {
        return Some(format!("it is not valid YAML ({})", fault.message));
    }
    let mut differences = written.differences(&rendered, &Hints::default()).into_iter();
    differences.find(|it| it.items.old.is_some()).map(|loss| format!("as rendered, {loss}"))
}
