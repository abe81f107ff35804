//! Sends each remedy to whatever can prove it, file by file.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;

use super::{derived, harm, spelling, traced, values};
use crate::base::edit::{Edit, Fix};
use crate::base::finding::Finding;
use crate::base::remedy::{Remedy, Step};
use crate::base::source::paths;
use crate::generate::manifest::rules;
use crate::generate::render::header;
use crate::lint::{self, Family, Fixing};
use crate::model::prow::Access;
use crate::output::other_generator;
use crate::syntax::edit::Declined;
use crate::syntax::yaml::Document;
use crate::tree::Snapshot;

/// Without a snapshot, only a manifest can be mended.
pub fn offer_fixes(findings: &mut [Finding], snapshot: Option<&Snapshot>) {
    // Like `render`, a fix writes no output that Prow would refuse.
    let refusals = findings.iter().filter(|it| it.is_error() && Family::of(it.rule) == Family::Prow);
    let is_output = |path: &Path| snapshot.is_some_and(|it| it.manifests.iter().any(|it| it.change_to(path).is_some()));
    let is_refused = refusals.flat_map(Finding::places).any(|at| is_output(at.path()));
    let fixing = |it: &Finding| lint::rule(it.rule.0)?.fixing.filter(|_| !(is_refused && it.rule == rules::STALE));
    let mut generators = BTreeMap::new();
    for finding in findings.iter_mut().filter(|it| Family::of(it.rule) != Family::Manifest) {
        let file = &finding.at.file;
        if let Some(generator) = generators.entry(file.path.clone()).or_insert_with(|| other_generator(file)) {
            finding.help += &format!("; do so in the input of {generator}, which writes this file");
        }
    }
    let mut by_file = BTreeMap::<&Path, Vec<(usize, &Remedy)>>::new();
    for (index, finding) in findings.iter().enumerate() {
        if let Some(remedy) = finding.remedy.as_deref().filter(|_| fixing(finding).is_some()) {
            by_file.entry(remedy.at.path()).or_default().push((index, remedy));
        }
    }
    let renderings = derived::Renderings::default();
    let access =
        snapshot.map(|it| Access::new(it.files.prow_documents().map(|file| -> &Document { file }))).unwrap_or_default();
    let in_file = |remedies: Vec<(usize, &Remedy)>| {
        let (indexes, remedies): (Vec<_>, Vec<_>) = remedies.into_iter().unzip();
        indexes.into_iter().zip(prove(&remedies, snapshot, &renderings, &access)).collect::<Vec<_>>()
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
    renderings: &derived::Renderings,
    access: &Access,
) -> Vec<Option<(Vec<Edit>, bool)>> {
    let file = &remedies[0].at.file;
    if other_generator(file).is_some() {
        return Vec::new();
    }
    let known = snapshot.and_then(|it| it.files.documents().find(|it| Arc::ptr_eq(&it.file, file))).cloned();
    let document = known.or_else(|| paths::is_yaml(&file.path).then(|| Arc::new(Document::parse(file.clone()))));
    let proven = edits_for(remedies, snapshot, document.as_deref(), renderings);
    let unless_harmful = |(proof, is_harmful): (Option<(_, bool)>, bool)| proof.filter(|it| it.1 || !is_harmful);
    proven.into_iter().zip(harm::judge(remedies, document.as_deref(), access)).map(unless_harmful).collect()
}

/// A manifest or a template has no `document`.
fn edits_for(
    remedies: &[&Remedy],
    snapshot: Option<&Snapshot>,
    document: Option<&Document>,
    renderings: &derived::Renderings,
) -> Vec<Option<(Vec<Edit>, bool)>> {
    let file = &remedies[0].at.file;
    let changing = |edits: Option<Vec<Edit>>| edits.map(|edits| (edits, false));
    let in_source = |edit: &dyn Fn(&Remedy) -> Option<Vec<Edit>>| {
        remedies.iter().take(values::MOST_SLOW_PROOFS).map(|remedy| changing(edit(remedy))).collect()
    };
    let Some(snapshot) = snapshot.filter(|it| it.manifests.iter().all(|it| it.manifest.file.path != file.path)) else {
        return in_source(&|remedy| traced::in_manifest(&remedy.at, remedy));
    };
    let Some(document) = document else {
        let is_template = snapshot.manifests.iter().any(|it| file.path.starts_with(it.manifest.template_directory()));
        return in_source(&|remedy| traced::in_template(&remedy.at, remedy, true).filter(|_| is_template));
    };
    let is_writable = Declined::unless_writable(remedies[0].at.clone()).is_ok();
    let mut proven: Vec<_> = if snapshot.manifests.iter().any(|it| it.change_to(&file.path).is_some()) {
        in_source(&|remedy| traced::from_output(remedy, snapshot))
    } else if is_writable && header::owner(&file.text).is_none() {
        let both = spelling::prove(document, remedies).into_iter().zip(values::prove(document, remedies));
        both.map(|(spliced, changed)| spliced.or(changing(changed))).collect()
    } else {
        Vec::new()
    };
    proven.resize(remedies.len(), None);
    for (proof, remedy) in proven.iter_mut().zip(remedies).filter(|_| is_writable) {
        if let Step::Regenerate(text) = &remedy.step {
            *proof = derived::prove(&remedy.at.file, text, snapshot, renderings);
        }
    }
    proven
}
