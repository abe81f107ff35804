//! From a manifest to the text of its files. Nothing here writes to disk or looks at the clock.
//!
//! Each job is a template's output (`template`), changed by its layers (`layer`, `flags`), put at
//! its stage (`stage`) and fitted to Prow's types (`conform`). `files` lays the jobs out.

mod audit;
mod boards;
pub mod conform;
mod files;
mod flags;
pub mod header;
mod job;
pub mod layer;
mod released;
mod stage;
mod template;

use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

pub use files::OutputFile;
pub use job::Generated;

use crate::finding::{self, Finding};
use crate::limits;
use crate::manifest::{Excluded, Manifest, Plan, Subject, fault, rules};
use crate::source::Source;
use crate::tree::Layout;
use crate::yaml::Document;

/// The tree that a manifest is rendered into.
pub struct Target<'a> {
    pub source: &'a dyn Source,
    pub layout: &'a Layout,
    /// The files that this manifest wrote last time, for released jobs to be kept from. Empty to
    /// render those afresh.
    pub previous: &'a [std::sync::Arc<crate::source::SourceFile>],
    /// The TestGrid files that this manifest does not own.
    pub other_boards: &'a [std::sync::Arc<Document>],
}

#[derive(Default)]
pub struct Output {
    pub files: Vec<OutputFile>,
    /// In the order of the manifest.
    pub jobs: Vec<Generated>,
    pub excluded: Vec<Excluded>,
    /// The jobs of retired axis values, with their former names.
    pub retired: Vec<(Subject, Vec<String>)>,
    pub warnings: Vec<Finding>,
}

/// More than anyone mends at once. One fault in a shared layer would otherwise repeat for every job.
const FAULTS_KEPT: usize = 200;

pub fn render(manifest: &Manifest, target: &Target) -> Result<Output, Vec<Finding>> {
    let tidy = |mut faults: Vec<Finding>| {
        finding::sort(&mut faults);
        faults.truncate(FAULTS_KEPT);
        faults
    };
    let mut plan = Plan::new(manifest).map_err(tidy)?;
    let templates = template::Templates::load(manifest, target.source)?;
    let kept = released::keep(&mut plan, target.previous).map_err(|fault| vec![*fault])?;
    let builder = job::Builder {
        manifest,
        templates: &templates,
        layout: target.layout,
        boards: boards::OwnBoards::new(manifest, target)?,
    };

    let (size, failures) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let live = plan.jobs.par_iter().zip(&kept).filter(|(job, _)| !job.is_retired);
    let wanted = live.filter(|_| {
        size.load(Ordering::Relaxed) <= limits::RENDERED_BYTES && failures.load(Ordering::Relaxed) < limits::CELLS / 10
    });
    let outcomes: Vec<_> = (wanted.map(|(job, kept)| builder.build(job, kept.as_ref())))
        .inspect(|built| match built {
            Ok(built) => drop(size.fetch_add(built.yaml.text.len(), Ordering::Relaxed)),
            Err(_) => drop(failures.fetch_add(1, Ordering::Relaxed)),
        })
        .collect();
    if size.into_inner() > limits::RENDERED_BYTES {
        let message =
            format!("the manifest renders more than jobgen's limit of {}", limits::size(limits::RENDERED_BYTES));
        return Err(vec![*fault(
            rules::TOO_LARGE,
            manifest.get("name"),
            message,
            "render fewer or smaller jobs, or split the manifest",
        )]);
    }
    let mut findings = plan.unmatched();
    let jobs: Vec<_> =
        outcomes.into_iter().filter_map(|built| built.map_err(|fault| findings.push(*fault)).ok()).collect();
    if findings.is_empty() {
        findings = audit::audit(manifest, &plan, &templates, &jobs);
    }
    if findings.iter().any(Finding::is_error) {
        return Err(tidy(findings));
    }
    let (files, jobs) = files::lay_out(&builder, jobs).map_err(|fault| vec![*fault])?;
    let retired = plan
        .jobs
        .iter()
        .filter(|job| job.is_retired)
        .map(|job| (job.subject.clone(), job.former_names.clone()))
        .collect();
    Ok(Output { files, jobs, excluded: plan.excluded, retired, warnings: findings })
}
