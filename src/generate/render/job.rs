//! Builds one job.

use std::hash::{BuildHasher, Hash};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::boards::{OwnBoards, Tab};
use super::layer::{Attempt, Editor};
use super::overridden::{InEffect, Setting};
use super::released::{self, Kept};
use super::template::Templates;
use super::{conform, stage};
use crate::base::finding::{Finding, JobRef};
use crate::base::source::{Location, Source, paths};
use crate::generate::manifest::{Canary, Entry, Fallible, Ledger, Manifest, Planned, Subject, fault, pattern, rules};
use crate::model::prow::{self, JobKind, schema};
use crate::model::stage as reading;
use crate::model::testgrid::annotation::{CREATE_GROUP, DASHBOARDS};
use crate::settings::{Layout, Stage};
use crate::syntax::yaml::emit::Emitter;
use crate::syntax::yaml::{Data, Value};

/// A job that a manifest renders.
#[derive(Clone, Debug)]
pub struct Generated {
    pub subject: Subject,
    pub former_names: Vec<String>,
    /// Empty for a periodic.
    pub repo: String,
    /// `None` where no ladder governs the job.
    pub stage: Option<Stage>,
    /// Whether the manifest gives it `run_if_changed`, whatever its stage makes of that.
    pub is_by_path: bool,
    pub tab_by_hand: bool,
    /// The manifest's values that its stage overrules.
    pub overruled: Vec<Location>,
    pub canary: Option<Canary>,
    /// The manifest's line that names it.
    pub at: Location,
    pub file: PathBuf,
    /// Its lines in that file, counted from 1.
    pub lines: Range<usize>,
}

impl Generated {
    pub fn name(&self) -> &str {
        &self.subject.name
    }

    /// Whether a place in the rendering lies in it.
    pub fn is_at(&self, at: &Location) -> bool {
        self.lines.contains(&at.line()) && self.file == at.path()
    }

    /// Its name and its former names.
    pub fn names(&self) -> impl Iterator<Item = &str> + Clone {
        std::iter::once(&self.subject.name).chain(&self.former_names).map(String::as_str)
    }

    /// Its entries in the ledger, oldest first.
    pub fn moves<'l>(&self, ledger: &'l Ledger) -> Vec<&'l Entry> {
        self.subject.kind.track().map(|track| ledger.moves(track, self.names())).unwrap_or_default()
    }
}

impl From<&Generated> for JobRef {
    fn from(job: &Generated) -> Self {
        Self { name: job.subject.name.clone(), id: None, at: Some(job.at.clone()) }
    }
}

pub struct Built {
    pub job: Generated,
    pub yaml: Emitter,
    pub tabs: Vec<Tab>,
    pub attempts: Vec<Attempt>,
    /// The settings that had no effect on it.
    pub overridden: Vec<usize>,
    pub warnings: Vec<Finding>,
    /// Hashes of its branch filters, and of everything but its name and annotations.
    pub branches: u64,
    pub behaviour: u64,
}

fn hash(value: impl Hash) -> u64 {
    std::hash::BuildHasherDefault::<std::hash::DefaultHasher>::default().hash_one(value)
}

pub struct Builder<'a> {
    pub manifest: &'a Manifest,
    pub templates: &'a Templates,
    pub layout: &'a Layout,
    pub source: &'a dyn Source,
    pub boards: OwnBoards,
    /// The first presubmit of each name. Its branch variants share the test group that it creates.
    pub first_presubmits: FxHashMap<&'a str, &'a Planned<'a>>,
    pub in_effect: InEffect,
}

/// One job of a manifest, which can be built on its own.
pub struct Recipe<'a> {
    pub planned: &'a Planned<'a>,
    pub(super) kept: Option<&'a Kept>,
    pub(super) builder: &'a Builder<'a>,
}

/// A job as it would be rendered.
pub struct Preview {
    /// With its `file` and `repo` among its fields.
    pub job: Value,
    /// How many tabs it has on the manifest's own boards.
    pub tabs: usize,
    pub overruled: Vec<Location>,
}

impl Recipe<'_> {
    /// What the job would be with these layers in place of its own. `as_stated` keeps what its stage overrules.
    pub fn preview(&self, layers: Vec<&Value>, as_stated: bool) -> Fallible<Preview> {
        let planned = Planned { layers, ..self.planned.clone() };
        let (Built { job, tabs, .. }, mut value) = self.builder.try_build(&planned, self.kept, None, as_stated)?;
        let place = [("file", paths::relative(&job.file, self.builder.layout.top())), ("repo", job.repo)];
        let place = place.into_iter().filter(|(_, text)| !text.is_empty());
        value.entries_mut().splice(0..0, place.map(|(key, text)| (key.into(), text.into())));
        Ok(Preview { job: value, tabs: tabs.len(), overruled: job.overruled })
    }
}

impl Builder<'_> {
    pub fn build(&self, planned: &Planned, kept: Option<&Kept>) -> Fallible<Built> {
        self.try_build(planned, kept, Some(&self.in_effect), false).map(|(built, _)| built).map_err(|mut fault| {
            fault.about(planned.subject.name.as_str());
            fault
        })
    }

    fn try_build(
        &self,
        planned: &Planned,
        kept: Option<&Kept>,
        in_effect: Option<&InEffect>,
        as_stated: bool,
    ) -> Fallible<(Built, Value)> {
        let kind = planned.subject.kind;
        let mut vars = planned.vars();
        let (file, repo) = match kept {
            Some(kept) => (kept.file.clone(), kept.repo.clone()),
            None => self.destination(planned, &vars)?,
        };
        *vars.slot("repo") = repo.as_str().into();
        let editor = self.compose(planned, kept, &vars)?;
        let with = |layers: Vec<&Value>| self.with(planned, kept, &vars, layers);
        let overridden = in_effect.map(|it| it.lost_settings(&planned.layers, &editor, with)).unwrap_or_default();
        let Editor { job: mut value, mut attempts, .. } = editor;
        // A released job had these edits made already, so finding nothing to do is no fault.
        attempts.iter_mut().for_each(|attempt| attempt.found |= planned.released_by.is_some());

        let mut job = Generated {
            subject: planned.subject.clone(),
            former_names: planned.former_names.clone(),
            stage: None,
            is_by_path: !value.get("run_if_changed").text().is_empty(),
            tab_by_hand: planned.canary.is_none() && planned.setting("tab_by_hand").is_some_and(Value::is_true),
            overruled: Vec::new(),
            canary: planned.canary.clone(),
            at: Location::from(planned.named_by),
            lines: 0..0,
            file,
            repo,
        };
        let is_required_elsewhere = planned.setting("required_elsewhere").is_some_and(Value::is_true);
        let stated = stage::Stated::of(&value);
        let warnings = self.put_at_stage(&mut value, &mut job, is_required_elsewhere).into_iter().collect();
        job.overruled.extend(
            stated
                .overruled(&value)
                .filter_map(|it| it.origin.clone())
                .filter(|at| at.path() == self.manifest.file.path),
        );
        if as_stated {
            stated.put_back(&mut value);
        }
        let mut yaml = Emitter::default();
        let indent = if kind == JobKind::Periodic { 0 } else { 2 };
        if let Some(axis) = &planned.released_by {
            yaml.comment(&released::mark(planned, axis, &value, &self.boards), indent);
        }
        let tabs = self.boards.take_tabs(&mut value);
        let first = self.first_presubmits.get(job.name()).filter(|_| kind == JobKind::Presubmit);
        let is_first = first.is_some_and(|first| Arc::ptr_eq(&first.subject.cell, &planned.subject.cell));
        // TestGrid makes a presubmit's test group only if an annotation asks for it.
        if is_first && !tabs.is_empty() && value.get("annotations").get(DASHBOARDS).is_null() {
            *value.slot("annotations").slot(CREATE_GROUP) = "true".into();
        }
        conform::order_fields(&mut value);
        yaml.item(&value, indent);
        // Jenkins picks what to run by the job's name.
        let idle: &[&str] =
            if value.get("agent").text() == "jenkins" { &["annotations"] } else { &["name", "annotations"] };
        let acts = value.entries().iter().filter(|(field, _)| !idle.contains(&&**field));
        let behaviour = hash((kind, &job.repo, acts.collect::<Vec<_>>()));
        let branches = hash([value.get("branches"), value.get("skip_branches")]);
        Ok((Built { job, yaml, tabs, attempts, overridden, warnings, branches, behaviour }, value))
    }

    /// The template's output, or the kept job, under all of its layers.
    fn compose<'v>(&self, planned: &Planned, kept: Option<&Kept>, vars: &'v Value) -> Fallible<Editor<'v>> {
        let (kind, shape) = (planned.subject.kind, schema::shape(planned.subject.kind.name()));
        let mut job = match (kept, planned.setting("template").filter(|choice| !choice.text().is_empty())) {
            (Some(kept), _) => kept.job.clone(),
            (None, Some(choice)) => self.templates.render(choice, vars)?,
            (None, None) => Data::Map(Vec::new()).into(),
        };
        conform::conform(&mut job, shape);
        let mut editor = Editor { job, kind, vars, attempts: Vec::new() };
        for (index, layer) in planned.layers.iter().enumerate() {
            if planned.canary.is_some() && index == planned.own_layers_from {
                stage::make_canary(&mut editor.job, &self.manifest.ladder, self.layout.conventions, planned.named_by);
            }
            editor.apply(layer)?;
        }
        *editor.job.slot("name") = vars.get("name").clone();
        editor.job.origin = planned.named_by.origin.clone();
        conform::conform(&mut editor.job, shape);
        Ok(editor)
    }

    /// What a job would be with other layers.
    fn with(&self, planned: &Planned, kept: Option<&Kept>, vars: &Value, layers: Vec<&Value>) -> Option<Value> {
        Some(self.compose(&Planned { layers, ..planned.clone() }, kept, vars).ok()?.job)
    }

    /// A warning for each setting that is overridden in every job that it reaches.
    pub fn overridden(&self, live: &[Recipe], jobs: &[Built]) -> Vec<Finding> {
        let mut reported = rustc_hash::FxHashSet::default();
        let lost =
            live.iter().zip(jobs).flat_map(|(job, built)| built.overridden.iter().map(move |id| (job, built, *id)));
        let report = |(&Recipe { planned, kept, .. }, built, id): (&Recipe, &Built, usize)| {
            let mut vars = planned.vars();
            *vars.slot("repo") = built.job.repo.as_str().into();
            let compose = |layers: Vec<&Value>| self.with(planned, kept, &vars, layers);
            Setting::report(id, &planned.layers, built.job.name(), compose)
        };
        lost.filter(|(.., id)| !self.in_effect.contains(*id) && reported.insert(*id))
            .take(100)
            .filter_map(report)
            .collect()
    }

    fn destination(&self, planned: &Planned, vars: &Value) -> Fallible<(PathBuf, String)> {
        let required = |key: &str, example: &str| {
            planned.setting(key).ok_or_else(|| {
                fault(
                    rules::SCHEMA,
                    planned.named_by,
                    format!("the job has no `{key}`"),
                    format!("set it here or in `[defaults]`, as in `{key} = \"{example}\"`"),
                )
            })
        };
        let file = required("file", "config/jobs/team/jobs.yaml")?;
        let path = self.job_file(&pattern::fill(file, vars)?, file)?;
        let repo = match (planned.subject.kind, prow::is_in_repo(self.layout, &path)) {
            (JobKind::Periodic, true) => {
                let help = "give it a `file` in the central config";
                return Err(fault(rules::OUTPUT_PATH, file, "in-repo config cannot hold a periodic", help));
            }
            (JobKind::Periodic, _) | (_, true) => String::new(),
            _ => pattern::fill(required("repo", &self.layout.conventions.policy.main_repo)?, vars)?,
        };
        Ok((path, repo))
    }

    /// A file of the job directory, of in-repo config, or Prow's main config.
    pub fn job_file(&self, written: &str, cause: &Value) -> Fallible<PathBuf> {
        let path = paths::clean(&self.layout.top().join(written));
        self.output_path(
            written,
            cause,
            if prow::may_hold_jobs(self.layout, &path) { self.layout.top() } else { &self.layout.jobs },
        )
    }

    /// Resolves a path from the manifest, which must name a YAML file in `directory`.
    pub fn output_path(&self, written: &str, cause: &Value, directory: &std::path::Path) -> Fallible<PathBuf> {
        let root = self.layout.top();
        let path = paths::clean(&root.join(written));
        let is_hidden_from_prow =
            path.iter().any(|part| part == ".git") || written.split('/').any(|part| part.starts_with(".."));
        if paths::stays_inside(written) && path.starts_with(directory) && paths::is_yaml(&path) && !is_hidden_from_prow
        {
            return Ok(path);
        }
        let directory = paths::relative(directory, root);
        Err(fault(
            rules::OUTPUT_PATH,
            cause,
            format!("`{written}` is not a .yaml file under `{directory}`"),
            format!("write a path from the output root, without `..`, as in `{directory}/team/jobs.yaml`"),
        ))
    }

    /// Warns if the manifest asks for a higher stage than a job without any ledger entry gets.
    fn put_at_stage(&self, value: &mut Value, job: &mut Generated, is_required_elsewhere: bool) -> Option<Finding> {
        let (ladder, kind) = (&self.manifest.ladder, job.subject.kind);
        if job.canary.is_some() && kind == JobKind::Presubmit {
            *value.slot("optional") = true.into();
        }
        if !reading::is_governed(&*value, kind.track()?, &job.repo, ladder) {
            return None;
        }
        let entry = job.moves(&self.manifest.ledger).pop().filter(|_| job.canary.is_none());
        let stage = entry.and_then(|entry| entry.to).unwrap_or(kind.track()?.stages()[0]);
        job.stage = Some(stage);
        let (asked, cause) = (stage::read(value, stage, ladder), stage::cause(value, stage));
        let warning = (entry.is_none() && asked > stage).then(|| {
            let message =
                format!("this would make the job {asked}, but only the ledger sets a stage, so it stays {stage}");
            let mut warning =
                Finding::warning(rules::NO_EFFECT, cause, message, "move the job up with `jobgen promote`");
            warning.about(&*job);
            warning
        });
        let cause = Value { data: Data::Null, origin: Some(entry.map_or(&job.at, |entry| &entry.to_at).clone()) };
        if !(is_required_elsewhere && stage == Stage::Required) {
            stage::apply(value, stage, ladder, job.tab_by_hand, &cause);
        }
        warning
    }
}
