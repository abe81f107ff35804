//! The `intent/` rules: each kind's variants in each runner's spelling, and their near misses.
//!
//! A case is a job and what it must get: one rule's findings on a line that holds a given text, or nothing.

mod arguments;
mod machines;
mod mechanisms;
mod places;
mod pods;
mod settings;

use serde_json::json;

use crate::support::Sandbox;

const JOBS: &str = "config/jobs/cases.yaml";
const KUBERNETES: &str = "{org: kubernetes, repo: kubernetes, base_ref: master, path_alias: k8s.io/kubernetes}";
const TEST_INFRA: &str = "{org: kubernetes, repo: test-infra, base_ref: master, path_alias: k8s.io/test-infra}";
const E2E_NODE: &str = "/home/prow/go/src/k8s.io/test-infra/jobs/e2e_node";
const IMAGE_OF_2020: &str = "kubekins-e2e:v20201105-c47a42a-master";
const SCENARIO: &str = "/workspace/scenarios/kubernetes_e2e.py";

#[derive(Clone)]
struct Job {
    name: String,
    /// A presubmit's repository.
    repo: Option<&'static str>,
    is_decorated: bool,
    refs: Vec<String>,
    image: &'static str,
    /// Lines of YAML.
    fields: String,
    container: String,
}

struct Case {
    job: Job,
    expected: Option<(&'static str, &'static str)>,
}

fn runs(parts: &[&[&str]]) -> Job {
    let items: String = parts.concat().iter().map(|item| format!("- {}\n", json!(item))).collect();
    Job {
        name: "ci-case".to_owned(),
        repo: None,
        is_decorated: true,
        refs: vec![KUBERNETES.to_owned(), TEST_INFRA.to_owned()],
        image: "kubekins-e2e:v20260810-7619858115-master",
        fields: String::new(),
        container: format!("args:\n{items}"),
    }
}

fn command(items: &[&str]) -> Job {
    runs(&[items]).in_container("command: [runner.sh]")
}

fn plain() -> Job {
    command(&["/bin/true"])
}

fn node_tester(flags: &[&str]) -> Job {
    command(&[&["kubetest2", "noop", "--test=node", "--"], flags].concat())
}

fn ginkgo_tester(flags: &[&str]) -> Job {
    command(&[&["kubetest2", "gce", "--up", "--test=ginkgo", "--"], flags].concat())
}

fn node_scenario(flags: &[&str]) -> Job {
    command(&[&[SCENARIO, "--deployment=node"], flags].concat())
}

fn cluster_scenario(flags: &[&str]) -> Job {
    command(&[&[SCENARIO, "--provider=gce"], flags].concat())
}

fn node_make() -> Job {
    command(&["hack/make-rules/test-e2e-node.sh"])
}

/// An undecorated node job of 2021.
fn bootstrap(own: &[&str], flags: &[&str]) -> Job {
    let before = ["--repo=k8s.io/kubernetes=master", "--root=/go/src"];
    let job = runs(&[&before, own, &["--scenario=kubernetes_e2e", "--", "--deployment=node"], flags]);
    job.undecorated().in_image("kubekins-e2e:v20211014-1439a9f025-master")
}

fn block(style: &str, text: &str) -> Job {
    let container = format!("command: [runner.sh]\nargs:\n- bash\n- -c\n- {style}\n{}", indent(text, 2));
    Job { container, ..plain() }
}

fn script(text: &str) -> Job {
    block("|", text)
}

fn folded(text: &str) -> Job {
    block(">", text)
}

fn indent(text: &str, width: usize) -> String {
    text.lines().map(|line| format!("{:width$}{line}\n", "")).collect()
}

impl Job {
    fn named(self, name: &str) -> Self {
        Self { name: name.to_owned(), ..self }
    }

    fn undecorated(self) -> Self {
        Self { is_decorated: false, refs: Vec::new(), ..self }
    }

    fn in_image(self, image: &'static str) -> Self {
        Self { image, ..self }
    }

    fn presubmit_of(self, repo: &'static str) -> Self {
        Self { repo: Some(repo), refs: Vec::new(), ..self }
    }

    fn cloning(self, refs: &[&str]) -> Self {
        Self { refs: refs.iter().map(|entry| entry.to_string()).collect(), ..self }
    }

    fn with(self, field: &str) -> Self {
        Self { fields: self.fields + field + "\n", ..self }
    }

    fn in_container(self, field: &str) -> Self {
        Self { container: self.container + field + "\n", ..self }
    }

    fn env(self, variables: &[(&str, &str)]) -> Self {
        let entry = |(name, value): &(&str, &str)| format!("\n- {{name: {name}, value: {}}}", json!(value));
        self.in_container(&format!("env:{}", variables.iter().map(entry).collect::<String>()))
    }

    fn gets(self, rule: &'static str, on_line_with: &'static str) -> Case {
        Case { job: self, expected: Some((rule, on_line_with)) }
    }

    fn passes(self) -> Case {
        Case { job: self, expected: None }
    }

    fn to_yaml(&self, name: &str) -> String {
        let refs: String = self.refs.iter().map(|entry| format!("- {entry}\n")).collect();
        let Self { is_decorated, fields, image, .. } = self;
        let container = indent(&self.container, 4);
        let body = format!(
            "decorate: {is_decorated}\nextra_refs:\n{refs}{fields}spec:\n  containers:\n  - image: {image}\n{container}"
        );
        let head = self.repo.map_or("periodics:".to_owned(), |repo| format!("presubmits:\n  {repo}:"));
        format!("{head}\n  - name: {name}\n{}", indent(&body, 4))
    }
}

/// Checks all the cases in one tree, each in a file of its own.
#[track_caller]
fn check_in(tree: &Sandbox, cases: &[Case]) {
    let file = |number: usize| format!("config/jobs/case{number}.yaml");
    for (number, case) in cases.iter().enumerate() {
        tree.write(&file(number), case.job.to_yaml(&format!("n{number}x-{}", case.job.name)));
    }
    let run = tree.check(&[]);
    assert_eq!(run.findings("prow/yaml-syntax"), Vec::<serde_json::Value>::new());
    let mut findings = run.findings("intent/");
    // Cases about anything else are fragments of jobs, which these rules would rightly fault too.
    for rule in
        ["missing-companion", "docker-not-started", "no-shell", "not-in-image", "wrong-alias", "missing-credentials"]
    {
        if !cases.iter().any(|case| case.expected.is_some_and(|(expected, _)| expected == rule)) {
            findings.retain(|finding| finding["rule"] != format!("intent/{rule}"));
        }
    }
    let mut failures = String::new();
    for (number, case) in cases.iter().enumerate() {
        let text = tree.read(&file(number));
        let found: Vec<_> = findings.iter().filter(|finding| finding["file"] == file(number)).collect();
        let line =
            |finding: &serde_json::Value| text.lines().nth(finding["line"].as_u64().unwrap() as usize - 1).unwrap();
        let is_right = match case.expected {
            None => found.is_empty(),
            Some((rule, part)) => {
                found.iter().all(|finding| finding["rule"] == format!("intent/{rule}") && finding["job"].is_string())
                    && found.iter().any(|finding| line(finding).contains(part))
            }
        };
        if !is_right {
            let found: Vec<_> =
                found.iter().map(|it| format!("{} {} at {}", it["rule"], it["message"], line(it))).collect();
            failures += &format!("\nexpected {:?}, found {found:#?} in\n{text}", case.expected);
        }
    }
    assert!(failures.is_empty(), "{failures}");
}

#[track_caller]
fn check(cases: &[Case]) {
    check_in(&Sandbox::tree(), cases);
}

#[test]
fn a_job_with_other_faults_is_still_checked() {
    let faults = ["--test-args=--kubelet-flags=\"--v=4", "--skip-regex=[Serial]", "--timeout=3h"];
    let broken = node_tester(&[&faults[..], &["--repo-root=.", "--gcp-zone=a"]].concat())
        .with("max_concurrency: many\nrun_after_success: []\nlabels: {preset-k8s-ssh: true}");
    let tree = Sandbox::tree();
    tree.write(JOBS, broken.to_yaml("ci-broken"));
    let findings = tree.check(&[]).findings("intent/");
    let rules: Vec<_> = findings.iter().map(|finding| finding["rule"].as_str().unwrap()).collect();
    assert_eq!(rules, ["intent/unbalanced-quotes", "intent/regex-bracket", "intent/timeout-exceeds-job"]);
}

#[test]
fn runners_are_known_under_their_other_names() {
    check(&[
        command(&["kubetest2-gce", "--test=node", "--", "--node-test-args=-v"]).gets("malformed-flag", "node-test"),
        script("hack/ginkgo-e2e.sh --skip-regex=a").gets("malformed-flag", "skip"),
        script("${ginkgo} run --nodes=1 --nodes=2 e2e.test").gets("duplicate-setting", "nodes"),
        runs(&[&["runner", "make"]]).with("labels: {preset-dind-enabled: 'true'}").gets("dind-not-privileged", "dind"),
        script("cd kubetest2-ec2\nkubetest2-tester-ginkgo --focus-regex=a").passes(),
    ]);
}

#[test]
fn a_fragment_is_not_held_to_presets_defaults_or_files_that_it_lacks() {
    let config = format!("--image-config-file={E2E_NODE}/absent.yaml");
    let job = node_tester(&[&config, "--timeout=3h"]).with("labels: {preset-elsewhere: \"true\"}");
    let tree = Sandbox::new();
    tree.write("jobs/e2e_node/other.yaml", "");
    check_in(&tree, &[job.passes(), node_tester(&["--skip-regex=[Serial]"]).gets("regex-bracket", "Serial")]);
}

#[test]
fn a_finding_in_a_script_points_at_the_word() {
    let tree = Sandbox::tree();
    tree.write(
        JOBS,
        script("echo 'a  b'\nginkgo --focus=\"\\[Serial\\]\" \\\n  --skip='\\[Flakey\\]'").to_yaml("ci-a"),
    );
    let finding = &tree.check(&[]).findings("intent/tag-typo")[0];
    let [line, column] = ["line", "column"].map(|key| finding[key].as_u64().unwrap() as usize - 1);
    assert_eq!(&tree.read(JOBS).lines().nth(line).unwrap()[column..], "Flakey\\]'");
}

#[test]
fn nesting_past_every_limit_is_passed_over() {
    check(&[
        script(&"$(".repeat(50_000)).passes(),
        script(&"env ".repeat(50_000)).passes(),
        command(&["tool", &"--a-args=--b-args=".repeat(5_000)]).passes(),
        plain().env(&[("FOCUS", &"(a|b)".repeat(200)), ("SKIP", "c")]).passes(),
    ]);
}
