//! From a manifest to the text of its files. Nothing here writes to disk or looks at the clock.
//!
//! Each job is a template's output (`template`), changed by its layers (`layer`, `flags`), put at
//! its stage (`stage`) and fitted to Prow's types (`conform`). `files` lays the jobs out, and
//! `companion` renders the files of their machines.

mod audit;
mod boards;
mod companion;
pub mod conform;
mod files;
mod flags;
pub mod grid;
pub mod header;
mod job;
pub mod layer;
mod overridden;
mod released;
pub mod stage;
mod template;

use rayon::prelude::*;

pub use files::OutputFile;
pub use job::{Generated, Preview, Recipe};
pub use released::{is_mark, mark_above};

use crate::base::finding::{self, Finding};
use crate::base::limits;
use crate::base::source::Source;
use crate::generate::manifest::{Excluded, Manifest, Plan, Subject, fault, rules};
use crate::model::prow::JobKind;
use crate::settings::Layout;
use crate::syntax::yaml::Document;

/// The tree that a manifest is rendered into.
pub struct Target<'a> {
    pub source: &'a dyn Source,
    pub layout: &'a Layout,
    /// Sets of files that released jobs are kept from. A later set counts only for a release that the earlier lack.
    pub releases: &'a [Vec<std::sync::Arc<crate::base::source::SourceFile>>],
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
    /// Whether a released branch had no record, and so follows the manifest as it is now.
    pub has_fresh_release: bool,
}

/// More than anyone mends at once. One fault in a shared layer would otherwise repeat for every job.
const FAULTS_KEPT: usize = 200;

fn sorted(mut faults: Vec<Finding>) -> Vec<Finding> {
    finding::sort(&mut faults);
    faults.truncate(FAULTS_KEPT);
    faults
}

pub fn render(manifest: &Manifest, target: &Target) -> Result<Output, Vec<Finding>> {
    prepare(manifest, target, |plan, builder, live, companions| {
        let has_fresh_release = live.iter().any(|job| job.planned.released_by.is_some() && job.kept.is_none());
        let mut findings = plan.unmatched();
        let jobs = build_all(builder, live, &mut findings);
        if findings.is_empty() {
            findings = audit::audit(manifest, plan, builder.templates, &jobs);
            findings.extend(builder.overridden(live, &jobs));
            findings.extend(overridden::choices(live.iter().map(|job| job.planned)));
        }
        if findings.iter().any(Finding::is_error) {
            return Err(sorted(findings));
        }
        let (mut files, jobs) = files::lay_out(builder, jobs).map_err(|fault| vec![*fault])?;
        files.extend(companions);
        let retired = plan.jobs.iter().filter(|job| job.is_retired);
        let retired = retired.map(|job| (job.subject.clone(), job.former_names.clone())).collect();
        Ok(Output { files, jobs, excluded: plan.excluded.clone(), retired, warnings: findings, has_fresh_release })
    })
}

/// Gives `work` a recipe for each job that [`render`] would give, in the same order.
pub fn with_recipes<T>(
    manifest: &Manifest,
    target: &Target,
    work: impl FnOnce(&[Recipe]) -> Result<T, Vec<Finding>>,
) -> Result<T, Vec<Finding>> {
    prepare(manifest, target, |_, _, recipes, _| work(recipes))
}

fn prepare<T>(
    manifest: &Manifest,
    target: &Target,
    work: impl FnOnce(&Plan, &job::Builder, &[Recipe], Vec<OutputFile>) -> Result<T, Vec<Finding>>,
) -> Result<T, Vec<Finding>> {
    let mut plan = Plan::new(manifest).map_err(sorted)?;
    let templates = template::Templates::load(manifest, target.source)?;
    // Before released jobs take their places, since those no longer have the layers that name companions.
    let companions =
        companion::render(manifest, &plan.jobs, &templates, target.layout).map_err(|fault| vec![*fault])?;
    let kept = released::keep(&mut plan, target.releases).map_err(|fault| vec![*fault])?;
    let presubmits = plan.jobs.iter().filter(|job| job.subject.kind == JobKind::Presubmit && !job.is_retired);
    let builder = job::Builder {
        manifest,
        templates: &templates,
        layout: target.layout,
        source: target.source,
        boards: boards::OwnBoards::new(manifest, target.other_boards)?,
        first_presubmits: presubmits.rev().map(|job| (job.subject.name.as_str(), job)).collect(),
        in_effect: overridden::InEffect::default(),
    };
    let live = plan.jobs.iter().zip(&kept).filter(|(job, _)| !job.is_retired);
    let live = live.map(|(planned, kept)| Recipe { planned, kept: kept.as_ref(), builder: &builder });
    work(&plan, &builder, &Vec::from_iter(live), companions)
}

/// Builds in growing batches, so that a fault or a limit stops the work early, and at the same job every time.
fn build_all(builder: &job::Builder, mut jobs: &[Recipe], faults: &mut Vec<Finding>) -> Vec<job::Built> {
    let (mut built, mut size) = (Vec::new(), 0);
    while !jobs.is_empty() && faults.len() < FAULTS_KEPT && faults.iter().all(|fault| fault.rule != rules::TOO_LARGE) {
        let batch;
        (batch, jobs) = jobs.split_at((built.len() + faults.len()).clamp(8, 128).min(jobs.len()));
        for outcome in batch.par_iter().map(|job| builder.build(job.planned, job.kept)).collect::<Vec<_>>() {
            match outcome {
                Ok(job) => {
                    size += job.yaml.text.len();
                    built.push(job);
                }
                Err(fault) => faults.push(*fault),
            }
        }
        // A template's raw output is a few times its job's size, and a loop can spin without adding to that.
        if size.max(builder.templates.written() / 8) > limits::RENDERED_BYTES {
            let message =
                format!("the manifest renders more than jobgen's limit of {}", limits::size(limits::RENDERED_BYTES));
            faults.push(*fault(
                rules::TOO_LARGE,
                builder.manifest.get("name"),
                message,
                "render fewer or smaller jobs, or split the manifest",
            ));
        }
    }
    built
}
