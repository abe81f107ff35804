//! `fork`: a new release branch runs what the default branch runs, and looks like the branch before it.

use serde_json::json;

use crate::edit::changed;
use crate::soak::BOARDS;
use crate::support::{JOBS, Sandbox};

const MAIN: &str = "config/jobs/example/app-main.yaml";
const EARLIER: &str = "config/jobs/example/app-release-1-9.yaml";
const NEW: &str = "config/jobs/example/app-release-1-10.yaml";
const FORK: [&str; 3] = ["fork", "example/app", "release-1.10"];

fn pod(indent: &str, image: &str, command: &str) -> String {
    let lines = [
        "cluster: k8s-infra-prow-build".to_owned(),
        "decorate: true".to_owned(),
        "spec:".to_owned(),
        "  containers:".to_owned(),
        format!("  - image: example.com/runner:v1-{image}"),
        format!("    command: [make, {command}]"),
        "    resources: {requests: {cpu: 1, memory: 1Gi}, limits: {cpu: 1, memory: 1Gi}}".to_owned(),
    ];
    lines.map(|line| format!("{indent}{line}\n")).concat()
}

fn presubmit(name: &str, fields: &str, command: &str) -> String {
    let fields: String = fields.split("; ").map(|field| format!("    {field}\n")).collect();
    format!(
        "  - name: {name}\n{fields}    annotations: {{testgrid-dashboards: sig-testing-misc}}\n{}",
        pod("    ", "a", command)
    )
}

fn presubmits(jobs: &[String]) -> String {
    format!("presubmits:\n  example/app:\n{}", jobs.concat())
}

/// `version` is as a board and an image spell it.
fn periodic(branch: &str, version: &str, interval: &str, command: &str) -> String {
    format!(
        "periodics:\n- name: ci-app-{}\n  interval: {interval}\n  extra_refs:\n  - {{org: example, repo: app, base_ref: {branch}}}\n  \
         annotations:\n    testgrid-dashboards: sig-app-{version}\n{}",
        branch.replace('.', "-"),
        pod("  ", version, command)
    )
}

fn release(minor: u32, command: &str) -> String {
    let unit = presubmit(
        &format!("pull-app-unit-release-1-{minor}"),
        &format!(r"branches: [^release-1\.{minor}$]; always_run: true"),
        "unit",
    );
    let periodic = periodic(&format!("release-1.{minor}"), &format!("1.{minor}"), "12h", command);
    format!("# Jobs for v1.{minor}.\n{periodic}{}", presubmits(&[unit]))
}

/// The default branch has these presubmits besides its unit tests.
fn tree(more: &[String]) -> Sandbox {
    let (tree, unit) =
        (Sandbox::tree(), presubmit("pull-app-unit-main", "branches: [^main$]; always_run: true", "unit"));
    tree.write(MAIN, periodic("main", "main", "2h", "e2e-new") + &presubmits(&[&[unit], more].concat()));
    tree.write(EARLIER, release(9, "e2e-old"));
    tree.edit(
        BOARDS,
        "\ndashboards:\n",
        "- name: sig-app\n  dashboard_names: [sig-app-main, sig-app-1.9]\n\ndashboards:\n- name: sig-app-main\n- name: sig-app-1.9\n",
    );
    tree.commit("2026-01-01");
    tree
}

fn names(tree: &Sandbox, branch: &str) -> Vec<String> {
    let listed = tree.run(&["list", "--where", &format!("branch={branch}"), "--format", "json"]).json();
    listed["jobs"].as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn the_new_branch_runs_todays_jobs_in_the_style_of_the_last_cut() {
    let tree = tree(&[]);
    let before = tree.snapshot();
    tree.run(&[&FORK[..], &["--dry-run"]].concat()).exits(0).says("+# Jobs for v1.10.");
    assert!(tree.snapshot() == before);
    tree.run(&FORK)
        .exits(0)
        .says("guessed `spec.containers[0].image` in ci-app-release-1-10: `example.com/runner:v1-1.10`")
        .says("kept the default branch's `spec.containers[0].command`");
    assert_eq!(tree.read(NEW), release(10, "e2e-new"));
    assert!(tree.read(BOARDS).contains("[sig-app-main, sig-app-1.9, sig-app-1.10]"));
    assert!(tree.read(BOARDS).contains("- name: sig-app-1.9\n- name: sig-app-1.10\n"));
    tree.check(&["--base", "HEAD"]).exits(0);
    tree.run(&FORK).exits(1).says("has jobs already");
}

#[test]
fn a_job_that_the_last_cut_lacks_is_forked_if_it_is_required() {
    let tree = tree(&[
        presubmit("pull-app-lint-main", "branches: [^main$]; always_run: true", "lint")
            .replace("    annotations: {testgrid-dashboards: sig-testing-misc}\n", ""),
        presubmit("pull-app-canary-main", "branches: [^main$]; optional: true", "canary"),
    ]);
    tree.run(&FORK).exits(0).says("neighbours: pull-app-lint-main").says("adds one: pull-app-canary-main");
    let mut names = names(&tree, "release-1.10");
    names.sort();
    assert_eq!(names, ["ci-app-release-1-10", "pull-app-lint-release-1-10", "pull-app-unit-release-1-10"]);
    assert_eq!(tree.job(NEW, "pull-app-lint-release-1-10")["annotations"]["testgrid-dashboards"], "sig-testing-misc");
}

#[test]
fn a_list_that_names_the_earlier_branch_gains_the_new_one() {
    let tree = tree(&[presubmit("pull-app-docs", "branches: [main, release-1.9, release-1.8]", "docs")]);
    tree.edit(MAIN, "branches: [^main$]", "skip_branches: [release-1.8, release-1.9]").commit("2026-01-02");
    let lines = changed(&tree, &FORK.join(" "));
    assert!(lines.contains(&"+branches: [main, release-1.9, release-1.8, release-1.10]".into()), "{lines:#?}");
    assert!(lines.contains(&"+skip_branches: [release-1.8, release-1.9, release-1.10]".into()), "{lines:#?}");
}

#[test]
fn a_context_follows_the_version_in_its_jobs_name() {
    let tree = tree(&[presubmit("pull-app-k8s-1.36", "branches: [^main$]", "e2e")]);
    let earlier = presubmit("pull-app-k8s-1.35-1.9", "branches: [^release-1.9$]; context: pull-app-k8s-1.35", "e2e");
    tree.write("jobs.toml", "version = 1\nname = \"tree\"\nprofile = \"general\"\n");
    tree.append(EARLIER, &earlier).commit("2026-01-02");
    tree.run(&FORK).exits(0);
    assert_eq!(tree.job(NEW, "pull-app-k8s-1.36-1.10")["context"], "pull-app-k8s-1.36");
}

#[test]
fn a_tab_that_is_written_in_testgrids_files_is_written_again() {
    let tree = tree(&[]);
    let board =
        "- name: sig-app-1.9\n  dashboard_tab:\n  - {name: unit-1.9, test_group_name: pull-app-unit-release-1-9}\n";
    tree.edit(BOARDS, "- name: sig-app-1.9\n", board).commit("2026-01-02");
    tree.run(&FORK).exits(0);
    let tab = json!({"name": "unit-1.10", "test_group_name": "pull-app-unit-release-1-10"});
    assert_eq!(tree.yaml(BOARDS)["dashboards"][2], json!({"name": "sig-app-1.10", "dashboard_tab": [tab]}));
}

#[test]
fn with_no_precedent_the_default_is_plain_and_stated() {
    let tree = tree(&[presubmit("pull-app-everywhere", "always_run: true", "all")]);
    tree.remove(EARLIER).commit("2026-01-02");
    tree.run(&FORK).exits(0).says("plain default").says("kept `example.com/runner:v1-main` in `image`");
    let unit = presubmit("pull-app-unit-release-1-10", "branches: [^release-1.10$]; always_run: true", "unit");
    assert_eq!(tree.read(NEW), periodic("release-1.10", "main", "2h", "e2e-new") + &presubmits(&[unit]));
}

#[test]
fn a_fork_that_is_not_jobgens_to_make_writes_nothing() {
    let tree = tree(&[]);
    tree.edit(EARLIER, "# Jobs", "# Code generated by jobmaker. DO NOT EDIT.\n# Jobs");
    let before = tree.snapshot();
    tree.run(&FORK).exits(1).says("generated by jobmaker");
    tree.run(&["fork", "kubernetes/kubernetes", "release-1.40"]).exits(1).says("config-forker");
    tree.run(&["fork", "example/app", "main"]).exits(1).says("default branch");
    tree.run(&["fork", "example/typo", "release-1.10"]).exits(1).says("no job matches");
    tree.run(&["fork", "example/app", "^release-1.10$"]).exits(2).says("plain name");
    assert!(tree.snapshot() == before);
}

#[test]
fn in_repo_and_generated_jobs_are_forked_where_they_are_written() {
    let (tree, file) = (Sandbox::new(), ".prow.yaml");
    tree.write(file, "presubmits:\n- name: pull-a\n  branches: [^main$]\n  spec:\n    containers:\n    - {image: 'a:v1', command: [a]}\n");
    tree.commit("2026-01-01");
    tree.git(&["remote", "add", "origin", "https://example.com/example/app"]);
    tree.run(&FORK).exits(0);
    assert_eq!(tree.yaml(file)["presubmits"][1]["name"], "pull-a-release-1-10");

    let tree = Sandbox::new();
    tree.manifest("[periodic.ci-a]\nextra_refs = [{ org = \"example\", repo = \"app\", base_ref = \"main\" }]");
    tree.render().commit("2026-01-01");
    tree.run(&FORK).exits(0);
    assert!(tree.read("jobs.toml").contains("ci-a-release-1-10"));
    assert_eq!(tree.jobs(&JOBS.replace(".yaml", "-release-1-10.yaml"))[0]["extra_refs"][0]["base_ref"], "release-1.10");
}
