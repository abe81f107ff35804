//! A waiver, from `[[waiver]]` or from a comment above a hand-written job.

use jiff::civil::Date;

use super::cell::matches_glob;
use super::reading::{Fallible, date};
use crate::base::finding::JobId;
use crate::base::source::Location;
use crate::settings::Stage;
use crate::syntax::yaml::Value;

/// Which findings a waiver can cover.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reach {
    /// Those that its manifest's settings apply to.
    Manifest,
    /// For a comment above or inside a job: that job's, and those on the first line below.
    Job(JobId, usize),
    /// For another comment: those on the first line below it that is not a comment.
    Line(usize),
}

#[derive(Clone, Debug)]
pub struct Waiver {
    pub rule: String,
    pub reason: String,
    pub link: Option<String>,
    /// A job's name or glob; `None` covers every finding of the rule.
    pub job: Option<String>,
    pub reach: Reach,
    /// For a ladder rule in a manifest: the one move that it covers.
    pub to: Option<Stage>,
    pub date: Option<Date>,
    pub at: Location,
}

impl Waiver {
    pub(super) fn read(entry: &Value) -> Fallible<Self> {
        let given = |key| Some(entry.get(key)).filter(|value| !value.is_null());
        Ok(Self {
            rule: entry.get("rule").text().to_owned(),
            reason: entry.get("reason").text().to_owned(),
            link: given("link").map(|link| link.text().to_owned()),
            job: given("job").map(|job| job.text().to_owned()),
            reach: Reach::Manifest,
            to: Stage::named(entry.get("to").text()),
            date: given("date").map(date).transpose()?,
            at: Location::from(entry.get("rule")),
        })
    }

    /// The job's name, unless the waiver is for many.
    pub fn only_job(&self) -> Option<&str> {
        self.job.as_deref().filter(|job| !job.contains('*'))
    }

    pub fn covers_job(&self, name: Option<&str>) -> bool {
        self.job.as_ref().is_none_or(|pattern| name.is_some_and(|name| matches_glob(pattern, name)))
    }
}
