//! `[[require]]` and `[[ceiling]]`: what the matrix must cover, and how far a job may climb.

use std::collections::BTreeSet;

use regex::Regex;

use super::reading::{Fallible, fault, rules, unknown};
use super::{Selector, Subject};
use crate::base::source::Location;
use crate::settings::Stage;
use crate::syntax::yaml::Value;

pub struct Goal {
    pub text: String,
    pub selector: Selector,
    pub stage: Option<Stage>,
    /// The axis whose values are counted instead of jobs.
    pub distinct: Option<String>,
    pub at_least: usize,
    pub at: Location,
}

impl Goal {
    pub(super) fn read(entry: &Value, manifest: &Value) -> Fallible<Self> {
        if !entry.get("cells").is_null() {
            let help = "add `tests`, or choose the manifest's own jobs with `where`";
            return Err(fault(rules::SCHEMA, entry.get("cells"), "`cells` says where `tests` must run", help));
        }
        let (distinct, axes) = (entry.get("distinct"), manifest.get("axis"));
        if !distinct.is_null() && axes.get(distinct.text()).is_null() {
            let message = format!("there is no axis `{}`", distinct.text());
            return Err(unknown(rules::UNKNOWN_NAME, distinct, message, distinct.text(), axes.keys()));
        }
        Ok(Self {
            text: entry.get("goal").text().to_owned(),
            selector: Selector::read(entry, "where", manifest)?,
            stage: Stage::named(entry.get("stage").text()),
            distinct: (!distinct.is_null()).then(|| distinct.text().to_owned()),
            at_least: entry.get("at_least").to_json().as_f64().map_or(1, |count| count as usize),
            at: Location::from(entry.get("goal")),
        })
    }

    pub fn depends_on(&self, axis: &str) -> bool {
        self.selector.depends_on(axis) || self.distinct.as_deref() == Some(axis)
    }

    /// How many jobs, or values of the `distinct` axis, count towards the goal.
    pub fn count<'j>(&self, jobs: impl Iterator<Item = (&'j Subject, Option<Stage>)>) -> usize {
        let is_high_enough = |stage| self.stage.is_none_or(|wanted| wanted.is_reached_by(stage));
        let counted = jobs.filter(|(job, stage)| self.selector.matches(job) && is_high_enough(*stage));
        match &self.distinct {
            Some(axis) => counted.filter_map(|(job, _)| job.cell.value(axis)).collect::<BTreeSet<_>>().len(),
            None => counted.count(),
        }
    }
}

/// A `[[require]]` with `tests`. Any job of the tree may meet it.
pub struct TestGoal {
    pub text: String,
    pub tests: Regex,
    /// A runtime, a cgroup version and a driver each, of which any may be left open. Never empty.
    pub cells: Vec<[Option<String>; 3]>,
    pub stage: Option<Stage>,
    pub at: Location,
}

impl TestGoal {
    /// `None` for a goal that counts jobs.
    pub(super) fn read(entry: &Value) -> Option<Fallible<Self>> {
        let tests = Some(entry.get("tests")).filter(|tests| !tests.is_null())?;
        if let Some(key) = ["where", "unless", "distinct", "at_least"].iter().find(|key| !entry.get(key).is_null()) {
            let message = format!("a goal with `tests` looks at every job of the tree, so it takes no `{key}`");
            return Some(Err(fault(rules::SCHEMA, entry.get(key), message, "say where they must run with `cells`")));
        }
        let part = |cell: &Value, key| Some(cell.get(key).text().to_owned()).filter(|it| !it.is_empty());
        let cell = |cell: &Value| ["runtime", "cgroup", "driver"].map(|key| part(cell, key));
        let cells: Vec<_> = entry.get("cells").items().iter().map(cell).collect();
        let goal = |tests| Self {
            text: entry.get("goal").text().to_owned(),
            tests,
            cells: if cells.is_empty() { vec![Default::default()] } else { cells },
            stage: Stage::named(entry.get("stage").text()),
            at: Location::from(entry.get("goal")),
        };
        let help = r"write one as in `tests = '\[NodeConformance\]'`";
        Some(
            Regex::new(tests.text())
                .map(goal)
                .map_err(|_| fault(rules::SCHEMA, tests, "`tests` is no regular expression", help)),
        )
    }
}

pub struct Ceiling {
    pub selector: Selector,
    pub stage: Stage,
    pub reason: String,
}

impl Ceiling {
    pub(super) fn read(entry: &Value, manifest: &Value) -> Fallible<Self> {
        Ok(Self {
            selector: Selector::read(entry, "where", manifest)?,
            stage: Stage::named(entry.get("stage").text()).unwrap_or(Stage::Unlisted),
            reason: entry.get("reason").text().to_owned(),
        })
    }

    /// A ceiling binds only jobs of its stage's ladder.
    pub fn covers(&self, job: &Subject) -> bool {
        job.kind.track() == Some(self.stage.track()) && self.selector.matches(job)
    }
}
