//! What a command wants of one tree.

use std::path::PathBuf;

use crate::compare::as_written;
use crate::generate::render::layer::edit_comma_list;
use crate::model::fork;
use crate::model::prow::{Job, JobKind, schema};
use crate::model::testgrid::annotation::{ALERT_EMAIL, DASHBOARDS};
use crate::output::Rewrite;
use crate::settings::Ladder;
use crate::syntax::yaml::Value;

/// Why a command makes no change, in a sentence.
pub struct Refusal(pub String);

#[derive(Default)]
pub struct Plan<'a> {
    pub jobs: Vec<JobChange<'a>>,
    /// Changes to anything else, such as a new dashboard. The tabs of renamed and removed jobs follow by themselves.
    pub rewrite: Rewrite<'a>,
    /// What the user should know, as sentences.
    pub notes: Vec<String>,
}

pub enum JobChange<'a> {
    Change(&'a Job<'a>, Wanted),
    /// The new job starts from the text of this one.
    Copy(&'a Job<'a>, Wanted),
    Remove(&'a Job<'a>),
}

impl<'a> JobChange<'a> {
    /// The job as it is, unless it is new.
    pub fn old(&self) -> Option<&'a Job<'a>> {
        match self {
            Self::Change(job, _) | Self::Remove(job) => Some(job),
            Self::Copy(..) => None,
        }
    }

    pub fn wanted(&self) -> Option<&Wanted> {
        match self {
            Self::Change(_, wanted) | Self::Copy(_, wanted) => Some(wanted),
            Self::Remove(_) => None,
        }
    }
}

/// A job as it should be.
#[derive(Clone)]
pub struct Wanted {
    pub kind: JobKind,
    /// Empty for a periodic.
    pub repo: String,
    pub file: PathBuf,
    pub value: Value,
}

impl Wanted {
    pub fn like(job: &Job) -> Self {
        let value = as_written(job.node, schema::shape(job.kind.name()));
        Self { kind: job.kind, repo: job.repo.to_owned(), file: job.path().to_owned(), value }
    }

    pub fn name(&self) -> &str {
        self.value.get("name").text()
    }

    /// Takes away the ladder's boards and alert, and the annotations that have the release team fork it.
    pub fn leave_ladder(&mut self, ladder: &Ladder) {
        let (job, nothing) = (&mut self.value, Value::default());
        edit_comma_list(job, DASHBOARDS, &nothing, |boards| boards.retain(|it| !ladder.has_board(it)));
        edit_comma_list(job, ALERT_EMAIL, &nothing, |addresses| addresses.retain(|it| *it != ladder.blocking_alert));
        if let Some(annotations) = job.get_mut("annotations") {
            annotations.entries_mut().retain(|(key, _)| !key.starts_with(fork::MARK));
        }
    }

    /// Renames it, also in its trigger, rerun command, context and tab name.
    pub fn rename(&mut self, new: &str) {
        let old = self.name().to_owned();
        let follow = |value: Option<&mut Value>| {
            let Some(value) = value.filter(|_| !old.is_empty()) else { return };
            let (mut text, escaped) = (value.text().to_owned(), |name: &str| name.replace('.', "\\."));
            let [from, to] =
                if text.contains(&old) { [old.clone(), new.to_owned()] } else { [escaped(&old), escaped(new)] };
            for at in Vec::from_iter(crate::base::words::whole_words(&text, &from)).into_iter().rev() {
                text.replace_range(at..at + from.len(), &to);
            }
            *value = text.into();
        };
        ["trigger", "rerun_command", "context"].into_iter().for_each(|field| follow(self.value.get_mut(field)));
        follow(
            self.value.get_mut("annotations").and_then(|it| it.get_mut(crate::model::testgrid::annotation::TAB_NAME)),
        );
        *self.value.slot("name") = new.into();
    }
}
