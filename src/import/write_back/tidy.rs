//! Takes out what a change left without a job or without effect. Rendering finds those.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::file::{as_written, edited};
use super::lines;
use crate::base::finding::Finding;
use crate::base::source::SourceFile;
use crate::generate::manifest::{Manifest, rules};
use crate::generate::render::{Output, Target, render};
use crate::syntax::edit::toml::Step::{Index, Key};
use crate::syntax::edit::toml::path;
use crate::syntax::yaml::Value;

/// The result of `work`, once the entries are gone that stop it only because they reach no job.
pub fn until_sound<T>(
    mut file: Arc<SourceFile>,
    work: impl Fn(&Manifest) -> Result<T, Vec<Finding>>,
) -> Result<T, Vec<Finding>> {
    loop {
        let manifest = Manifest::parse(file)?;
        let faults = match work(&manifest) {
            Err(faults) => faults,
            done => return done,
        };
        file = without_causes(&manifest, faults.iter().filter(|it| it.is_error())).ok_or(faults)?;
    }
}

/// The manifest without the causes of any warning that `original` lacks. `unmet` says what is wrong with an output.
pub fn finish(
    file: Arc<SourceFile>,
    original: &Manifest,
    target: &Target,
    unmet: impl Fn(&Output) -> Vec<Finding>,
) -> Result<Arc<SourceFile>, Vec<Finding>> {
    let gist = |warning: &Finding| (warning.message.clone(), warning.at.text().to_owned());
    let old = std::cell::LazyCell::new(|| {
        FxHashSet::from_iter(render(original, target).iter().flat_map(|output| &output.warnings).map(gist))
    });
    let step = |file| {
        let (file, unmet, tidier) = until_sound(file, |manifest| {
            let output = render(manifest, target)?;
            let new = output.warnings.iter().filter(|it| it.job.is_none() && !old.contains(&gist(it)));
            Ok((manifest.file.clone(), unmet(&output), without_causes(manifest, new)))
        })?;
        if unmet.is_empty() { Ok((file, tidier)) } else { Err(unmet) }
    };
    let mut best = step(file)?;
    while let Some(next) = best.1.take().and_then(|tidier| step(tidier).ok()) {
        best = next;
    }
    Ok(best.0)
}

/// The manifest without what the findings show to be idle. `None` if none of them is about such a thing.
pub fn without_causes<'f>(manifest: &Manifest, findings: impl Iterator<Item = &'f Finding>) -> Option<Arc<SourceFile>> {
    let is_idle = |it: &&Finding| {
        let is_unread = it.rule == rules::UNKNOWN_NAME && it.message.starts_with("no template or pattern reads");
        (is_unread || [rules::NO_MATCH, rules::NO_EFFECT].contains(&it.rule)) && it.at.path() == manifest.file.path
    };
    let places: FxHashSet<_> = findings.filter(is_idle).map(|it| it.at.range()).collect();
    let written = (!places.is_empty()).then(|| as_written(&manifest.file))?;
    let mut paths = Vec::new();
    path::walk(&written, &mut |path, value| {
        let is_promise = ["require", "ceiling"].contains(&path[0].key());
        let is_cause = !is_promise && value.origin.as_ref().is_some_and(|at| places.contains(&at.range()));
        paths.extend(is_cause.then(|| path.to_vec()));
    });
    let mut content = written.clone();
    // From the end, so that no index moves.
    for path in paths.iter().rev() {
        let is_choice = matches!(path.last(), Some(Index(_)));
        let length = match path[..] {
            [_, _, Key("where"), ..] if !is_choice => 2,
            [Key("defaults"), Key("periodic" | "presubmit" | "postsubmit"), _, ..] => 2,
            [Key("defaults"), ..] => 1,
            [Key("axis"), _, _, ..] | [_, _, Key("periodic" | "presubmit" | "postsubmit"), _, ..] => 3,
            _ => path.len().min(2),
        };
        let is_whole = length == path.len() || path[length] == Key("where") && !is_choice;
        let table = path::slot(&mut content, path[..length].iter().copied());
        *table = if is_whole { Value::default() } else { lines::without(table, &path[length..]) };
        if ["patch", "override"].contains(&path[0].key()) && table.keys().all(|key| ["where", "unless"].contains(&key))
        {
            *table = Value::default();
        }
    }
    edited(&manifest.file, &content).ok().filter(|file| file.text.len() < manifest.file.text.len())
}
