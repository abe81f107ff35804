//! The steps in order, and the proof of their result.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::file::{as_written, edited, refusal};
use super::layers::{self, Layers, bare, kind_of};
use super::mismatch::Mismatch;
use super::search::{self, Wanted};
use super::{jobs, settings, tidy};
use crate::base::finding::Finding;
use crate::base::source::SourceFile;
use crate::base::words::shorten;
use crate::compare::{self, Content, Item, OldNew, Part};
use crate::generate::manifest::Manifest;
use crate::generate::render::{Generated, Target, with_recipes};
use crate::model::prow::JobKind;
use crate::output::Rendered;
use crate::syntax::yaml::Value;

/// A job that changes, comes or goes.
pub struct JobChange<'r> {
    /// The one of [`Rendered::jobs`] that it continues. `None` for a new job.
    pub old: Option<&'r Generated>,
    /// The job as it should be, with `file` and `repo` among its fields. `None` to remove it.
    pub new: Option<Item>,
}

/// The manifest, edited so that it renders the changes, and every other job as before.
pub fn write_back(rendered: &Rendered, changes: &[JobChange]) -> Result<Arc<SourceFile>, Vec<Finding>> {
    if changes.is_empty() {
        return Ok(rendered.manifest.file.clone());
    }
    attempt(rendered, changes, true).or_else(|_| attempt(rendered, changes, false))
}

/// The manifest once the tables of a job that has moved say nothing that its new stage overrules.
pub fn restate_stage(rendered: &Rendered, name: &str) -> Option<Arc<SourceFile>> {
    let job = rendered.jobs().iter().find(|job| job.name() == name && !job.overruled.is_empty())?;
    let files = rendered.output.iter().flat_map(|output| &output.files).filter(|it| it.file.path == job.file);
    let items = Content::of(files.map(|it| &it.file), rendered.destination.layout.top()).items;
    let new = items.into_iter().find(|item| job.is_at(&item.at))?;
    write_back(rendered, &[JobChange { old: Some(job), new: Some(new) }]).ok()
}

/// The first attempt lets axes change. The second does not, and mends twice, since a canary follows its original.
fn attempt(rendered: &Rendered, changes: &[JobChange], is_first: bool) -> Result<Arc<SourceFile>, Vec<Finding>> {
    let (manifest, target) = (&rendered.manifest, rendered.destination.target());
    let (wanted, mut file) = with_layers(manifest, &target, |layers, content| {
        let jobs = layers.jobs.iter().zip(rendered.jobs());
        let as_it_is = |(job, it): (&layers::Job, &Generated)| Item {
            part: Part::Job(it.subject.kind),
            value: job.now.job.clone(),
            at: it.at.clone(),
        };
        let mut fates: Vec<Option<Item>> = jobs.map(as_it_is).map(Some).collect();
        let positions: FxHashMap<_, usize> =
            rendered.jobs().iter().map(|job| (&job.file, job.lines.start)).zip(0..).collect();
        let mut is_changed = vec![false; fates.len()];
        for change in changes {
            let new = change.new.clone().map(|item| Item { value: bare(kind_of(&item), item.value.clone()), ..item });
            match change.old.map(|old| positions[&(&old.file, old.lines.start)]) {
                Some(index) => (fates[index], is_changed[index]) = (new, true),
                None => fates.push(new),
            }
        }
        let file = edited(&manifest.file, &jobs::restructured(&layers, content, &fates, &target, is_first))?;
        let wanted = |(index, fate): (usize, Option<Item>)| {
            let is_new = index >= is_changed.len();
            Some(Wanted { item: fate?, is_changed: is_new || is_changed[index], is_new })
        };
        Ok((Vec::from_iter(fates.into_iter().enumerate().filter_map(wanted)), file))
    })?;
    let mend = |manifest: &Manifest| {
        with_layers(manifest, &target, |layers, content| {
            let now = layers.jobs.iter().map(|job| (job.kind(), &job.now.job));
            let partners = pair(&wanted, &Vec::from_iter(now));
            let wanted = partners.iter().map(|index| index.map(|index| &wanted[index])).collect();
            edited(&manifest.file, &search::mend(layers, wanted).written_into(content))
        })
    };
    for _ in 0..if is_first { 1 } else { 2 } {
        file = tidy::until_sound(file, mend)?;
    }
    tidy::finish(file, manifest, &target, |output| {
        let content = Content::of(output.files.iter().map(|it| &it.file), target.layout.top());
        unmet(&wanted, &content.items, &output.jobs)
    })
}

/// The manifest with changes to its presets. `presets` are all that it renders, in order, and the new ones.
pub fn write_presets(
    file: &Arc<SourceFile>,
    presets: &[OldNew<Option<&Item>>],
) -> Result<Arc<SourceFile>, Vec<Finding>> {
    let mut content = as_written(file);
    let mut tables: Vec<usize> = (0..content.get("preset").items().len()).collect();
    for OldNew { old, new } in presets {
        let in_file = |index: &usize| {
            old.is_some_and(|old| content.get("preset").items()[*index].get("file") == old.value.get("file"))
        };
        let index = tables.iter().position(in_file).map(|at| tables.remove(at));
        let all = content.slot("preset").items_mut();
        match (index, old.zip(*new)) {
            (Some(index), Some((old, new))) => settings::restate_preset(&mut all[index], &old.value, &new.value),
            (Some(index), None) => all[index] = Value::default(),
            (None, _) => all.extend(new.map(|new| new.value.clone())),
        }
    }
    edited(file, &content)
}

fn with_layers<T>(
    manifest: &Manifest,
    target: &Target,
    work: impl FnOnce(Layers, &Value) -> Result<T, Vec<Finding>>,
) -> Result<T, Vec<Finding>> {
    let content = as_written(&manifest.file);
    with_recipes(manifest, target, |recipes| work(Layers::new(manifest, &content, recipes)?, &content))
}

/// For each rendered job, the wanted one of its name that it stands for.
fn pair(wanted: &[Wanted], rendered: &[(JobKind, &Value)]) -> Vec<Option<usize>> {
    let by = |keys: &'static [&str]| {
        move |(kind, job): &(JobKind, &Value)| {
            let values = keys.iter().map(|key| Part::Job(*kind).position().under(key).canonical(job.get(key)));
            Value::list(values.chain([kind.name().into(), job.get("name").clone()]))
        }
    };
    let wanted = Vec::from_iter(wanted.iter().map(|it| (kind_of(&it.item), &it.item.value)));
    let ways = [by(&["repo", "branches", "skip_branches"]), by(&["repo", "file"]), by(&[])];
    compare::pair_by(&wanted, rendered, &[&ways[0], &ways[1], &ways[2]])
}

/// An error for each way in which the `rendered` items are not the wanted jobs.
fn unmet(wanted: &[Wanted], rendered: &[Item], generated: &[Generated]) -> Vec<Finding> {
    const BY_HAND: &str = "make this change in the manifest; `jobgen explain JOB` shows where each value comes from";
    let rendered = Vec::from_iter(rendered.iter().filter(|item| matches!(item.part, Part::Job(_))));
    let partners = pair(wanted, &Vec::from_iter(rendered.iter().map(|item| (kind_of(item), &item.value))));
    let source = |item: &Item| generated.iter().find(|job| job.is_at(&item.at));
    let mismatch = |(partner, item): (&Option<usize>, &&Item)| {
        let Some(wanted) = partner.map(|index| &wanted[index].item) else {
            let message = format!("`{}` should go, but the manifest needs it", item.name());
            return Some(refusal(source(item).map_or(&item.at, |job| &job.at).clone(), message, BY_HAND));
        };
        let fields = Mismatch::between(item.part.position(), &item.value, &wanted.value).fields();
        let field = fields.iter().find(|field| field.follows_from_stage()).or(fields.first())?;
        let mut finding = match source(item).and_then(|job| job.stage).filter(|_| field.follows_from_stage()) {
            Some(stage) => refusal(
                wanted.at.clone(),
                format!("this edit does not fit the job's stage, `{stage}`, which only the ledger changes"),
                "leave this part of the edit out, and move the job with `jobgen promote` or `jobgen demote`",
            ),
            None => {
                let value = shorten(&field.new.to_json().to_string(), 80);
                refusal(wanted.at.clone(), format!("no setting makes `{}` {value}", field.path.join(".")), BY_HAND)
            }
        };
        finding.about(wanted.name());
        Some(finding)
    };
    let mut findings: Vec<Finding> = partners.par_iter().zip(&rendered).filter_map(mismatch).collect();
    let mut left: Vec<Option<&Item>> = wanted.iter().map(|it| Some(&it.item)).collect();
    partners.iter().flatten().for_each(|index| left[*index] = None);
    let missing = |item: &Item| refusal(item.at.clone(), "the manifest cannot be made to render this job", BY_HAND);
    findings.extend(left.into_iter().flatten().map(missing));
    findings
}
