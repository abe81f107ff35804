//! `[[require]]` and `[[ceiling]]`: what the matrix must cover, and how far a job may climb.

use std::collections::BTreeSet;

use super::reading::{Fallible, rules, unknown};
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

    /// How many jobs, or values of the `distinct` axis, count towards the goal.
    pub fn count<'j>(&self, jobs: impl Iterator<Item = (&'j Subject, Option<Stage>)>) -> usize {
        let is_high_enough = |stage: Option<Stage>| {
            self.stage
                .is_none_or(|wanted| stage.is_some_and(|stage| stage.track() == wanted.track() && stage >= wanted))
        };
        let counted = jobs.filter(|(job, stage)| self.selector.matches(job) && is_high_enough(*stage));
        match &self.distinct {
            Some(axis) => counted.filter_map(|(job, _)| job.cell.value(axis)).collect::<BTreeSet<_>>().len(),
            None => counted.count(),
        }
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
