//! Runs the real binary in scratch directories, for every test suite.
#![allow(dead_code, reason = "each suite uses its own part")]

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value as Json;

/// The one that cargo built for the tests, unless `JOBGEN` names another, such as a release.
pub fn binary() -> &'static str {
    static NAMED: std::sync::LazyLock<Option<String>> = std::sync::LazyLock::new(|| std::env::var("JOBGEN").ok());
    NAMED.as_deref().unwrap_or(env!("CARGO_BIN_EXE_jobgen"))
}

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// Fails unless the committed file holds `expected`. With `UPDATE=1` it is rewritten instead.
pub fn assert_generated(path: &str, expected: &str) {
    let file = repository().join(path);
    if std::env::var_os("UPDATE").is_some() {
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(&file, expected).unwrap();
    }
    let committed = fs::read_to_string(file).unwrap_or_default();
    let diff = similar::TextDiff::from_lines(committed.as_str(), expected).unified_diff().to_string();
    assert!(committed == expected, "{path} is out of date; run `UPDATE=1 cargo test`\n{diff:.3000}");
}

pub struct Sandbox {
    _directory: tempfile::TempDir,
    pub root: PathBuf,
}

impl Sandbox {
    pub fn new() -> Self {
        let directory = tempfile::tempdir().unwrap();
        // Every test runs under a path with a space and an accent.
        let root = directory.path().canonicalize().unwrap().join("café tree");
        fs::create_dir(&root).unwrap();
        Self { _directory: directory, root }
    }

    /// A small test-infra that passes every rule.
    pub fn tree() -> Self {
        let sandbox = Self::new();
        sandbox.copy(&repository().join("tests/fixtures/tree"), ".");
        sandbox
    }

    /// YAML that looks like jobs and is none: a Helm template, a kustomization, test data and a generator's input.
    pub fn add_decoys(&self) -> &Self {
        let job = "periodics:\n- name: decoy\n  spec: {containers: [{image: a}]}\n";
        self.write("chart/templates/jobs.yaml", "periodics:\n{{- range .Values.jobs }}\n- name: {{ .name }}\n")
            .write("chart/values.yaml", "plank: {image: a}\nperiodics: [{name: decoy}]\n")
            .write("kustomize/kustomization.yaml", "apiVersion: kustomize.config.k8s.io/v1beta1\nresources: []\n")
            .write("pkg/testdata/jobs/a.yaml", job)
            .write("docs/examples/a.yaml", job)
            .write("generator/jobs/app.yaml", "repo: app\nperiodics:\n- {name: decoy, command: [make]}\n")
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.root.join(path)
    }

    /// Copies a file or a directory in, writable whatever its source was.
    pub fn copy(&self, from: &Path, to: &str) -> &Self {
        if !from.is_dir() {
            return self.write(to, fs::read(from).unwrap());
        }
        for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
            self.copy(&entry.path(), &format!("{to}/{}", entry.file_name().to_str().unwrap()));
        }
        self
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), content).unwrap();
        self
    }

    pub fn append(&self, path: &str, text: &str) -> &Self {
        self.write(path, fs::read_to_string(self.path(path)).unwrap_or_default() + text)
    }

    /// Replaces the first occurrence, which must exist.
    pub fn edit(&self, path: &str, find: &str, replace: &str) -> &Self {
        let text = self.read(path);
        assert!(text.contains(find), "{path} does not hold {find:?}");
        self.write(path, text.replacen(find, replace, 1))
    }

    pub fn remove(&self, path: &str) -> &Self {
        fs::remove_file(self.path(path)).or_else(|_| fs::remove_dir_all(self.path(path))).unwrap();
        self
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    /// A file read by a YAML library that shares no code with jobgen's own reader.
    pub fn yaml(&self, path: &str) -> Json {
        serde_yaml::from_str(&self.read(path)).unwrap()
    }

    /// A command that sees none of the machine's git or CI settings.
    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.root).env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1");
        for name in
            ["PULL_BASE_SHA", "STORAGE_EMULATOR_HOST", "CLICOLOR_FORCE", "NO_COLOR", "GIT_DIR", "GIT_INDEX_FILE"]
        {
            command.env_remove(name);
        }
        command
    }

    pub fn jobgen(&self) -> Command {
        self.command(binary())
    }

    pub fn run(&self, args: &[&str]) -> Run {
        Run::of(self.jobgen().args(args))
    }

    /// `jobgen check ARGS --format json`.
    pub fn check(&self, args: &[&str]) -> Run {
        self.run(&[&["check", "--format", "json"], args].concat())
    }

    pub fn git(&self, args: &[&str]) -> String {
        self.git_on("2020-01-01", args)
    }

    /// Runs git with the clock at noon UTC of `date`.
    pub fn git_on(&self, date: &str, args: &[&str]) -> String {
        let mut git = self.command("git");
        for role in ["AUTHOR", "COMMITTER"] {
            git.env(format!("GIT_{role}_NAME"), "test").env(format!("GIT_{role}_EMAIL"), "test@example.com");
            git.env(format!("GIT_{role}_DATE"), format!("{date}T12:00:00Z"));
        }
        Run::of(git.args(args)).exits(0).stdout.trim().to_owned()
    }

    /// Commits everything, in a new repository if need be, and returns the commit.
    pub fn commit(&self, date: &str) -> String {
        if !self.path(".git").exists() {
            self.git(&["init", "--quiet", "--initial-branch=master"]);
        }
        self.git(&["add", "--all"]);
        self.git_on(date, &["commit", "--quiet", "--allow-empty", "--message", date]);
        self.git(&["rev-parse", "HEAD"])
    }
}

#[derive(Debug)]
pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        let run = Self {
            code: output.status.code().expect("killed by a signal"),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        };
        assert!(!run.stderr.contains("panicked at"), "{}", run.stderr);
        run
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "\n{:.6000}{}", self.stdout, self.stderr);
        self
    }

    /// Fails unless one of the two streams holds `text`.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "{text:?} is not in\n{:.6000}{}",
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn json(&self) -> Json {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("not JSON:\n{}{}", self.stdout, self.stderr))
    }

    /// The findings whose rule starts with `prefix`.
    #[track_caller]
    pub fn findings(&self, prefix: &str) -> Vec<Json> {
        let all = self.json()["findings"].as_array().unwrap().clone();
        all.into_iter().filter(|finding| finding["rule"].as_str().unwrap().starts_with(prefix)).collect()
    }

    /// The rule of each finding of severity `error`.
    #[track_caller]
    pub fn errors(&self) -> Vec<String> {
        let errors = self.findings("").into_iter().filter(|finding| finding["severity"] == "error");
        errors.map(|finding| finding["rule"].as_str().unwrap().to_owned()).collect()
    }
}

/// The shipped manifest's job file, under its root.
pub const SHIPPED_JOBS: &str = "config/jobs/kubernetes/sig-node/node-conformance.yaml";

/// Where [`Sandbox::manifest`] renders.
pub const JOBS: &str = "config/jobs/example.yaml";

const MANIFEST_HEAD: &str = r#"version = 1
name = "example"

[defaults]
file = "config/jobs/example.yaml"
repo = "kubernetes/kubernetes"
cluster = "k8s-infra-prow-build"
decorate = true
image = "example.com/runner:v1"
command = ["runner.sh"]
cpu = 1
memory = "1Gi"
periodic.interval = "1h"
periodic.extra_refs = [{ org = "example", repo = "app", base_ref = "main" }]
presubmit.path_alias = "k8s.io/kubernetes"
"#;

impl Sandbox {
    /// The shipped manifest alone, so with the built-in templates.
    pub fn shipped() -> Self {
        let sandbox = Self::new();
        sandbox.copy(&repository().join("jobs.toml"), "jobs.toml");
        sandbox
    }

    /// Writes a manifest whose `[defaults]` make a sound job, followed by `rest`.
    pub fn manifest(&self, rest: &str) -> &Self {
        self.write("jobs.toml", format!("{MANIFEST_HEAD}{rest}\n"))
    }

    pub fn render(&self) -> &Self {
        self.run(&["render"]).exits(0);
        self
    }

    /// The jobs of one file, of every kind.
    pub fn jobs(&self, path: &str) -> Vec<Json> {
        let file = self.yaml(path);
        let by_repo = ["presubmits", "postsubmits"]
            .into_iter()
            .filter_map(|kind| file[kind].as_object())
            .flat_map(|repos| repos.values());
        [&file["periodics"]].into_iter().chain(by_repo).filter_map(Json::as_array).flatten().cloned().collect()
    }

    #[track_caller]
    pub fn job(&self, path: &str, name: &str) -> Json {
        self.jobs(path).into_iter().find(|job| job["name"] == name).unwrap_or_else(|| panic!("{path} has no {name}"))
    }

    /// The number of the first line of a file that holds `text`.
    #[track_caller]
    pub fn line_of(&self, path: &str, text: &str) -> usize {
        self.read(path).lines().position(|line| line.contains(text)).unwrap() + 1
    }

    /// Every file with its content, outside `.git` and jobgen's record.
    pub fn snapshot(&self) -> std::collections::BTreeMap<String, Vec<u8>> {
        let (mut files, mut pending) = (std::collections::BTreeMap::new(), vec![self.root.clone()]);
        while let Some(path) = pending.pop() {
            if path.is_symlink() || path.is_file() {
                files.insert(
                    path.strip_prefix(&self.root).unwrap().to_str().unwrap().to_owned(),
                    fs::read(&path).unwrap_or_default(),
                );
            } else if !path.ends_with(".git") && !path.ends_with(".jobgen") {
                pending.extend(fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()));
            }
        }
        files
    }
}

/// Runs a property on the same few cases every time.
pub fn for_any<S: proptest::strategy::Strategy>(cases: u32, strategy: S, property: impl Fn(S::Value)) {
    use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
    let config = Config { cases, max_shrink_iters: 40, failure_persistence: None, ..Config::default() };
    let mut runner = TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let outcome = runner.run(&strategy, |value| {
        property(value);
        Ok(())
    });
    outcome.unwrap();
}
