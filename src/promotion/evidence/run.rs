//! One run, read the way TestGrid reads it.

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};
use serde_json::Value as Json;

use super::build::{Build, Storage};
use super::store::{Object, Store};
use super::target::{Scope, Target};
use super::window::Window;
use crate::base::limits::HTTP_REPLY_BYTES;
use crate::model::prow::JobKind;
use crate::settings::Conventions;

/// A run that has not finished by then never will.
const ABANDONED_AFTER: SignedDuration = SignedDuration::from_hours(24);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Passed,
    Failed,
    /// Green, but its JUnit files show that no test ran.
    NoTests,
    Aborted,
    Running,
}

impl Outcome {
    pub fn sign(self) -> char {
        ['✓', '✗', '∅', '-', '…'][self as usize]
    }

    pub fn meaning(self) -> &'static str {
        ["passed", "failed", "ran no test", "aborted", "running"][self as usize]
    }
}

pub struct Run {
    pub id: u64,
    pub started: Timestamp,
    pub duration: Option<SignedDuration>,
    pub outcome: Outcome,
    /// What was tested, if that is known.
    pub commit: Option<String>,
    /// A page that shows the run, unless it lies in no bucket.
    pub link: Option<String>,
    /// Read for the latest red runs only.
    pub failed_tests: Vec<String>,
}

impl Run {
    pub fn has_passed(&self) -> bool {
        self.outcome == Outcome::Passed
    }

    /// A new push aborts a presubmit's run, which says nothing about the job.
    pub fn counts(&self, kind: JobKind) -> bool {
        self.outcome != Outcome::Running && (self.outcome, kind) != (Outcome::Aborted, JobKind::Presubmit)
    }
}

/// A run's metadata. An absent file is null, and a malformed one `false`.
pub struct Files {
    pub directory: Object,
    started: Json,
    finished: Json,
    /// Read only where `started.json` gives no time.
    prowjob: Option<Json>,
    pub start: Option<Timestamp>,
}

impl Files {
    pub fn read(store: &dyn Store, build: &Build) -> Result<Option<Self>> {
        let Some(directory) = build.directory(store)? else { return Ok(None) };
        let json = |name| json(store, &directory.join(name));
        let (started, finished) = (json("started.json")?, json("finished.json")?);
        // A pod that never started leaves no `started.json`.
        let prowjob = timestamp(&started).is_none().then(|| json("prowjob.json")).transpose()?;
        let scheduled = prowjob.as_ref().and_then(|it| it["status"]["startTime"].as_str()?.parse().ok());
        let start = timestamp(&started).or(scheduled).or(timestamp(&finished)).or(build.issued());
        Ok(Some(Self { directory, started, finished, prowjob, start }))
    }

    /// `None` for a build that did not start in the window, and for a link whose target is gone.
    pub fn run(&self, build: &Build, window: Window, now: Timestamp, conventions: &Conventions) -> Option<Run> {
        let is_gone = [&self.started, &self.finished].into_iter().chain(&self.prowjob).all(Json::is_null);
        if is_gone && matches!(build.storage, Storage::Link(..)) {
            return None;
        }
        let started = self.start.filter(|start| (window.start..window.end).contains(start))?;
        let duration =
            timestamp(&self.finished).zip(timestamp(&self.started)).map(|(end, start)| end.duration_since(start));
        Some(Run {
            id: build.id,
            started,
            duration: duration.filter(|duration| !duration.is_negative()),
            outcome: self.outcome(now.duration_since(started)),
            commit: self.commit(),
            link: self.directory.page(conventions, &conventions.hosting.run_viewer),
            failed_tests: Vec::new(),
        })
    }

    /// `started.json` lists `extra_refs` too, and one of them may have replaced the entry of the pull request.
    pub fn target(&self, store: &dyn Store, scope: &Scope) -> Result<Option<Target>> {
        let cloned = || Target::cloned(&self.started);
        if let Some((pulled, _)) = cloned().find(|(_, has_pull)| *has_pull) {
            return Ok(Some(pulled));
        }
        let prowjob = self.prowjob.clone().map_or_else(|| json(store, &self.directory.join("prowjob.json")), Ok)?;
        let likeliest =
            || cloned().map(|(target, _)| target).min_by_key(|it| (!scope.holds_repo(it), !scope.holds(it)));
        Ok(Target::of_prowjob(&prowjob).or_else(likeliest))
    }

    fn outcome(&self, age: SignedDuration) -> Outcome {
        let result = self.finished["result"].as_str().unwrap_or_default();
        match (timestamp(&self.finished), self.finished["passed"].as_bool()) {
            (None, _) if age > ABANDONED_AFTER || self.finished.is_boolean() => Outcome::Failed,
            (None, _) => Outcome::Running,
            (_, passed) if passed.unwrap_or(result == "SUCCESS") => Outcome::Passed,
            _ if result.eq_ignore_ascii_case("aborted") => Outcome::Aborted,
            _ => Outcome::Failed,
        }
    }

    /// What the job says it tested comes first, since it may have cloned something else.
    fn commit(&self) -> Option<String> {
        let (started, finished, metadata) = (&self.started, &self.finished, &self.finished["metadata"]);
        let candidates = [
            &metadata["job-version"],
            &metadata["revision"],
            &finished["job-version"],
            &started["job-version"],
            &started["repo-version"],
            &finished["repo-version"],
            &metadata["repo-commit"],
            &started["repo-commit"],
        ];
        let version = candidates.into_iter().filter_map(Json::as_str).find(|version| !version.is_empty())?;
        let commit: String = version.split_once('+').map_or(version, |(_, commit)| commit).chars().take(9).collect();
        Some(commit).filter(|commit| !commit.is_empty() && commit.chars().all(|c| c.is_ascii_hexdigit()))
    }
}

fn json(store: &dyn Store, file: &Object) -> Result<Json> {
    let bytes = store.read(file, HTTP_REPLY_BYTES)?;
    Ok(bytes.map_or(Json::Null, |bytes| serde_json::from_slice(&bytes).unwrap_or(Json::Bool(false))))
}

fn timestamp(file: &Json) -> Option<Timestamp> {
    let seconds = file["timestamp"].as_f64().filter(|seconds| *seconds > 0.0)?;
    Timestamp::from_second(seconds as i64).ok()
}
