//! Sends each remedy to whatever can prove it, file by file.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;

use super::{derived, spelling, traced, values};
use crate::base::edit::{Edit, Fix};
use crate::base::finding::Finding;
use crate::base::remedy::{Remedy, Step};
use crate::base::source::{Encoding, paths};
use crate::generate::manifest::rules;
use crate::lint::{self, Family, Fixing};
use crate::syntax::yaml::Document;
use crate::tree::Snapshot;

/// In one file. The rest get their turn once these are mended.
const MOST_PROVEN: usize = 500;

/// Without a snapshot, only a manifest can be mended.
pub fn offer_fixes(findings: &mut [Finding], snapshot: Option<&Snapshot>) {
    // Like `render`, a fix writes no output that Prow would refuse.
    let refusals = findings.iter().filter(|it| it.is_error() && Family::of(it.rule) == Family::Prow);
    let is_output = |path: &Path| snapshot.is_some_and(|it| it.manifests.iter().any(|it| it.change_to(path).is_some()));
    let is_refused = refusals.flat_map(Finding::places).any(|at| is_output(at.path()));
    let fixing = |it: &Finding| lint::rule(it.rule.0)?.fixing.filter(|_| !(is_refused && it.rule == rules::STALE));
    let mut by_file = BTreeMap::<&Path, Vec<(usize, &Remedy)>>::new();
    for (index, finding) in findings.iter().enumerate() {
        if let Some(remedy) = finding.remedy.as_deref().filter(|_| fixing(finding).is_some()) {
            by_file.entry(remedy.at.path()).or_default().push((index, remedy));
        }
    }
    let history = derived::History::default();
    let in_file = |mut remedies: Vec<(usize, &Remedy)>| {
        remedies.truncate(MOST_PROVEN);
        let (indexes, remedies): (Vec<_>, Vec<_>) = remedies.into_iter().unzip();
        indexes.into_iter().zip(prove(&remedies, snapshot, &history)).collect::<Vec<_>>()
    };
    // Loading another revision uses the threads itself, so that is not done from one of them.
    let is_derived =
        |remedies: &Vec<(usize, &Remedy)>| remedies.iter().any(|it| matches!(it.1.step, Step::Regenerate(_)));
    let (derived, written): (Vec<_>, Vec<_>) = by_file.into_values().partition(is_derived);
    let mut proven: Vec<_> = written.into_par_iter().flat_map_iter(in_file).collect();
    proven.extend(derived.into_iter().flat_map(in_file));
    for (index, proof) in proven {
        let finding = &mut findings[index];
        if let (Some((edits, is_harmless)), Some(remedy)) = (proof.filter(|it| !it.0.is_empty()), &finding.remedy) {
            let is_safe = is_harmless && fixing(finding) == Some(Fixing::Safe);
            finding.fix = Some(Fix { is_safe, title: remedy.title.clone(), edits });
        }
    }
}

/// For each remedy of one file its edits, and whether they change no value and drop no comment.
fn prove(
    remedies: &[&Remedy],
    snapshot: Option<&Snapshot>,
    history: &derived::History,
) -> Vec<Option<(Vec<Edit>, bool)>> {
    let file = &remedies[0].at.file;
    let changing = |edits: Option<Vec<Edit>>| edits.map(|edits| (edits, false));
    let Some(snapshot) = snapshot.filter(|it| it.manifests.iter().all(|it| it.manifest.file.path != file.path)) else {
        return remedies.iter().map(|remedy| changing(traced::in_manifest(&remedy.at, remedy))).collect();
    };
    if snapshot.manifests.iter().any(|it| file.path.starts_with(it.manifest.template_directory()))
        && !paths::is_yaml(&file.path)
    {
        return remedies.iter().map(|remedy| changing(traced::in_template(&remedy.at, remedy, true))).collect();
    }
    let is_writable = matches!(file.encoding, Encoding::Utf8 | Encoding::Utf8WithBom);
    let is_generated = snapshot.manifests.iter().any(|it| it.change_to(&file.path).is_some());
    let known = snapshot.files.documents().find(|document| Arc::ptr_eq(&document.file, file)).cloned();
    let document = std::sync::LazyLock::new(|| known.unwrap_or_else(|| Arc::new(Document::parse(file.clone()))));
    let (mut spliced, mut changed) = (Vec::new().into_iter(), Vec::new().into_iter());
    if is_writable && !is_generated {
        spliced = spelling::prove(&document, remedies).into_iter();
        changed = values::prove(&document, remedies).into_iter();
    }
    let one = |remedy: &&Remedy| {
        let own = spliced.next().flatten().or(changing(changed.next().flatten()));
        match &remedy.step {
            Step::Regenerate(text) => derived::prove(&remedy.at.file, text, snapshot, history),
            _ if is_generated => changing(traced::from_output(remedy, snapshot)),
            _ => own,
        }
    };
    remedies.iter().map(one).collect()
}
