//! The job whose runs are wanted.

use std::collections::BTreeSet;

use super::target::Scope;
use crate::model::prow::{Job, JobKind};
use crate::model::workload::{Commands, Program, Selection};
use crate::settings::{Ladder, Preset};

/// `"true"` or `"false"`, in place of what jobgen would infer.
const RUNS_TESTS: &str = "jobgen/runs-tests";
const TEST_WORDS: [&str; 4] = ["conformance", "e2e", "integration", "unit"];

pub struct Subject {
    pub name: String,
    pub former_names: Vec<String>,
    pub scope: Scope,
    pub(super) preset: &'static Preset,
    /// Whether it is meant to run tests. Without this, its runs tell.
    pub runs_tests: Option<bool>,
    pub(super) kind: Option<JobKind>,
    /// Where its config says that Prow stores its runs. Either may be empty.
    pub(super) bucket: String,
    pub(super) path_prefix: String,
}

impl Subject {
    pub fn named(name: &str, preset: &'static Preset) -> Self {
        Self {
            name: name.to_owned(),
            former_names: Vec::new(),
            scope: Scope::any(preset),
            preset,
            runs_tests: name.split(['-', '_', '.']).any(|word| TEST_WORDS.contains(&word)).then_some(true),
            kind: None,
            bucket: String::new(),
            path_prefix: String::new(),
        }
    }

    pub fn of(job: &Job, former_names: Vec<String>) -> Self {
        let [bucket, path_prefix] = ["bucket", "path_prefix"]
            .map(|key| job.decoration.get(&["gcs_configuration", key]).text().trim_matches('/').to_owned());
        let named = Self::named(job.name, job.conventions);
        let declared = job.annotation(RUNS_TESTS).text().parse().ok();
        let runs_tests = declared.or(named.runs_tests).or_else(|| calls_a_suite(job).then_some(true));
        Self { former_names, scope: Scope::of(job), runs_tests, kind: Some(job.kind), bucket, path_prefix, ..named }
    }

    /// A job that a ladder governs is judged on that ladder's branch.
    pub fn on(mut self, ladder: &Ladder) -> Self {
        self.scope.follow(ladder);
        self
    }

    pub(super) fn names(&self) -> BTreeSet<&str> {
        self.former_names.iter().chain([&self.name]).map(String::as_str).collect()
    }
}

fn calls_a_suite(job: &Job) -> bool {
    let commands = Commands::of(job);
    let is_runner = |program| !matches!(program, Program::Bootstrap | Program::Kubelet | Program::Other);
    commands.calls.iter().any(|call| is_runner(call.program)) || !Selection::all(&commands).is_empty()
}
