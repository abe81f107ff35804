//! What a rule reports.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::Serialize;

use crate::base::edit::Fix;
use crate::base::remedy::Remedy;
use crate::base::source::Location;
use crate::base::words::{certainly_meant, suggest};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
}

/// What mending a finding would change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Effect {
    /// What runs, what is tested or who is told.
    Behaviour,
    /// None of those.
    TidyUp,
}

/// `family/problem`. Rule names are a public contract.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct RuleName(pub &'static str);

impl std::fmt::Display for RuleName {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(self.0)
    }
}

/// Tells the jobs of one tree apart, where names repeat across branches and repositories.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct JobId(pub usize);

/// The job that a finding is about. One that no tree holds has only a name.
#[derive(Clone, Debug)]
pub struct JobRef {
    pub name: String,
    pub id: Option<JobId>,
    pub at: Option<Location>,
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub rule: RuleName,
    pub severity: Severity,
    pub effect: Effect,
    pub job: Option<JobRef>,
    pub at: Location,
    /// What is wrong. It holds no path or line, so that `--base` knows a finding that has moved, and
    /// leaves out the job's own name, so that one fault in many jobs groups.
    pub message: String,
    /// What to write instead.
    pub help: String,
    /// The other ends of a conflict, each with a short label.
    pub related: Vec<(Location, String)>,
    /// The field that the help tells the reader to write, where a manifest has another name for it.
    pub field: Option<&'static str>,
    /// A unified diff that shows the fault.
    pub diff: Option<String>,
    /// The part of its file in which other findings would only follow from this one.
    pub explains: Option<Range<usize>>,
    /// Whether the reader neither just introduced it nor asked for its file.
    pub is_background: bool,
    pub remedy: Option<Box<Remedy>>,
    /// The remedy as proven edits, once the finding is reported.
    pub fix: Option<Fix>,
}

/// The inner error holds the findings that stop a command.
pub type Refusable<T> = anyhow::Result<Result<T, Vec<Finding>>>;

/// Like `?`, for both errors of a [`Refusable`].
macro_rules! refusable {
    ($outcome:expr) => {
        match $outcome? {
            Ok(value) => value,
            Err(findings) => return Ok(Err(findings)),
        }
    };
}
pub(crate) use refusable;

impl Finding {
    pub fn error(rule: RuleName, at: impl Into<Location>, message: impl Into<String>, help: impl Into<String>) -> Self {
        let (at, message, help) = (at.into(), message.into(), help.into());
        Self {
            rule,
            severity: Severity::Error,
            effect: Effect::Behaviour,
            job: None,
            at,
            message,
            help,
            related: Vec::new(),
            field: None,
            diff: None,
            explains: None,
            is_background: false,
            remedy: None,
            fix: None,
        }
    }

    pub fn warning(
        rule: RuleName,
        at: impl Into<Location>,
        message: impl Into<String>,
        help: impl Into<String>,
    ) -> Self {
        Self { severity: Severity::Warning, ..Self::error(rule, at, message, help) }
    }

    /// For a `name` that is none of the `known` ones: the help, and a remedy if one of them is certainly meant.
    pub fn suggest<'k>(&mut self, name: &str, known: impl IntoIterator<Item = &'k str>) -> &mut Self {
        let known: Vec<&str> = known.into_iter().collect();
        self.help = suggest(name, known.clone());
        self.remedy(certainly_meant(name, known).map(|meant| Remedy::replace(self.at.clone(), name, meant)))
    }

    pub fn about(&mut self, job: impl Into<JobRef>) -> &mut Self {
        self.job = Some(job.into());
        self
    }

    pub fn related(&mut self, at: impl Into<Location>, label: impl Into<String>) -> &mut Self {
        self.related.push((at.into(), label.into()));
        self
    }

    pub fn field(&mut self, field: &'static str) -> &mut Self {
        self.field = Some(field);
        self
    }

    pub fn remedy(&mut self, remedy: impl Into<Option<Remedy>>) -> &mut Self {
        self.remedy = remedy.into().map(Box::new);
        self
    }

    pub fn severity(&mut self, severity: Severity) -> &mut Self {
        self.severity = severity;
        self
    }

    /// For a rule whose findings matter in some cases only.
    pub fn tidies_if(&mut self, only_tidies: bool) -> &mut Self {
        if only_tidies {
            self.effect = Effect::TidyUp;
        }
        self
    }

    pub fn is_tidy_up(&self) -> bool {
        self.effect == Effect::TidyUp
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// Every place that it involves, its job's included.
    pub fn places(&self) -> impl Iterator<Item = &Location> {
        let of_job = self.job.iter().filter_map(|job| job.at.as_ref());
        std::iter::once(&self.at).chain(self.related.iter().map(|(at, _)| at)).chain(of_job)
    }

    pub fn job_name(&self) -> Option<&str> {
        self.job.as_ref().map(|job| job.name.as_str())
    }
}

impl From<&str> for JobRef {
    fn from(name: &str) -> Self {
        Self { name: name.to_owned(), id: None, at: None }
    }
}

/// Drops the findings that another one explains.
pub fn drop_consequences(findings: &mut Vec<Finding>) {
    let mut parts = BTreeMap::<_, BTreeMap<_, _>>::new();
    for (finding, part) in findings.iter().filter_map(|it| Some((it, it.explains.clone()?))) {
        parts.entry(finding.at.path().to_owned()).or_default().insert(part.start, part.end);
    }
    let is_explained = |at: &Location| {
        let part = parts.get(at.path()).and_then(|parts| parts.range(..=at.range().start).next_back());
        part.is_some_and(|(_, end)| at.range().start < *end)
    };
    findings.retain(|it| it.explains.is_some() || !it.places().any(is_explained));
}

/// Puts findings in reading order and drops exact repeats. One that was reached through an alias then
/// moves there, since the anchor may stand in another job.
pub fn sort(findings: &mut Vec<Finding>) {
    fn key(finding: &Finding) -> impl Ord + '_ {
        let job = finding.job.as_ref().map(|job| (&job.name, job.at.as_ref().map(|at| at.range().start)));
        (finding.at.path().as_os_str(), finding.at.range().start, finding.rule, job, &finding.message)
    }
    findings.sort_by(|a, b| key(a).cmp(&key(b)));
    findings.dedup_by(|a, b| key(a) == key(b));
    for finding in findings.iter_mut() {
        if let Some(alias) = finding.at.alias() {
            let label = format!("`{}` brings this in", alias.text());
            finding.related.insert(0, (std::mem::replace(&mut finding.at, alias), label));
        }
    }
    findings.sort_by(|a, b| key(a).cmp(&key(b)));
}
