//! `edit`: lines of a manifest's layer, applied to jobs.

use super::{JobChange, Plan, Refusal, Wanted};
use crate::base::source::paths;
use crate::base::words::{count, some_of};
use crate::generate::manifest::Line;
use crate::generate::render::layer::Editor;
use crate::model::prow::{Job, JobKind};
use crate::syntax::yaml::Value;
use crate::tree::View;

pub fn plan<'a>(view: &View, jobs: &[&'a Job<'a>], lines: &[Line]) -> Result<Plan<'a>, Refusal> {
    let mut wanted: Vec<Wanted> = jobs.iter().map(|job| Wanted::like(job)).collect();
    let notes = apply(view, &mut wanted, lines)?;
    let jobs = jobs.iter().zip(wanted).map(|(job, wanted)| JobChange::Change(job, wanted)).collect();
    Ok(Plan { jobs, notes, ..Plan::default() })
}

/// As in a manifest, a line that finds nothing to change in any job is refused. One that misses some gets a note.
pub fn apply(view: &View, jobs: &mut [Wanted], lines: &[Line]) -> Result<Vec<String>, Refusal> {
    let mut notes = Vec::new();
    for line in lines {
        let mut missed = Vec::new();
        for job in jobs.iter_mut() {
            if !apply_one(view, job, &line.layer).map_err(|reason| Refusal(format!("`{}`: {reason}", line.text)))? {
                missed.push(job.name().to_owned());
            }
        }
        if missed.len() == jobs.len() {
            return Err(Refusal(format!("`{}` finds nothing to change in {}", line.text, some_of(missed, 3))));
        } else if !missed.is_empty() {
            let how_many = count(missed.len(), "job");
            notes.push(format!("`{}` finds nothing to change in {how_many}: {}", line.text, some_of(missed, 5)));
        }
    }
    Ok(notes)
}

/// Says whether the line had anything to work on.
fn apply_one(view: &View, job: &mut Wanted, layer: &Value) -> Result<bool, String> {
    let Some((key, value)) = layer.entries().first() else { return Ok(false) };
    match &**key {
        "name" => job.rename(value.text()),
        "repo" if job.kind == JobKind::Periodic => return Err("a periodic's repositories are its `extra_refs`".into()),
        "repo" => value.text().clone_into(&mut job.repo),
        "file" => {
            let layout = &view.tree.files.layout;
            job.file = paths::clean(&layout.top().join(value.text()));
            if !job.file.starts_with(&layout.jobs) || !paths::is_yaml(&job.file) {
                let directory = paths::relative(&layout.jobs, layout.top());
                return Err(format!("name a .yaml file under `{directory}`, by its path from the tree's root"));
            }
        }
        _ => {
            let mut editor =
                Editor { job: job.value.clone(), kind: job.kind, vars: &Value::default(), attempts: Vec::new() };
            editor.apply(layer).map_err(|fault| match fault.message.starts_with(&format!("a {}", job.kind)) {
                true => format!("{}; narrow the jobs with `--where kind=KIND`", fault.message),
                false => format!("{}; {}", fault.message, fault.help),
            })?;
            if !editor.attempts.is_empty() && editor.attempts.iter().all(|attempt| !attempt.found) {
                return Ok(false);
            }
            job.value = editor.job;
        }
    }
    Ok(true)
}
