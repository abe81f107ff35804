//! `status`.

use serde_json::{Value as Json, json};

use crate::moves::{entry, manifest};
use crate::support::{Sandbox, repository};

fn status(tree: &Sandbox, today: &str, jobs: &[&str]) -> Json {
    tree.run(&[&["status", "--format", "json", "--today", today], jobs].concat()).exits(0).json()
}

/// Each job's name, stage, since, next and eligible_on.
fn rows(status: &Json) -> Vec<String> {
    let row = |job: &Json| {
        ["name", "stage", "since", "next", "eligible_on"].map(|key| job[key].as_str().unwrap_or("-")).join(" ")
    };
    status["jobs"].as_array().unwrap().iter().map(row).collect()
}

#[test]
fn shows_the_next_step_around_freezes_and_ceilings() {
    let more = "[[freeze]]\nfrom = 2026-01-10\nuntil = 2026-01-19\n[[ceiling]]\nwhere.job = \"pull-docs\"\nstage = \"manual\"\nreason = \"Slow.\"\n";
    let tree = manifest(&(entry("ci-soak", "unlisted", "2026-01-01") + more));
    let expected = [
        "ci-soak unlisted 2026-01-01 informing 2026-01-25",
        "pull-soak manual - silent 2026-01-20",
        "pull-docs manual - - -",
    ];
    assert_eq!(rows(&status(&tree, "2026-01-12", &[])), expected);

    tree.run(&["render"]).exits(0);
    tree.commit("2026-02-01");
    assert_eq!(rows(&status(&tree, "2026-02-02", &["ci-soak"])), ["ci-soak unlisted 2026-01-01 informing 2026-02-15"]);
    tree.run(&["status", "ci-sock"]).exits(2).says("did you mean `ci-soak`?");
}

#[test]
fn a_silent_presubmit_outstays_its_time() {
    let tree = manifest(&entry("pull-soak", "silent", "2026-01-01"));
    assert_eq!(status(&tree, "2026-01-29", &["pull-soak"])["jobs"][0]["overdue"], false);
    tree.run(&["status", "--today", "2026-01-30"]).exits(0).says("overdue: it uses capacity unseen");
}

#[test]
fn without_a_manifest_it_lists_the_release_boards_and_automatic_presubmits() {
    let (tree, file) = (Sandbox::tree(), "config/jobs/kubernetes/base.yaml");
    assert_eq!(rows(&status(&tree, "2026-06-01", &[]))[1], "ci-kubernetes-integration informing - blocking -");
    tree.edit(file, "sig-release-master-informing, ", "").commit("2026-01-01");
    tree.edit(file, "dashboards: sig-testing-misc", "dashboards: sig-release-master-informing").commit("2026-02-01");
    let expected = [
        "ci-kubernetes-unit blocking 2026-01-01 - -",
        "ci-kubernetes-integration informing 2026-02-01 blocking 2026-03-03",
        "pull-kubernetes-unit required 2026-01-01 - -",
    ];
    assert_eq!(rows(&status(&tree, "2026-06-01", &[])), expected);
}

#[test]
fn shows_the_shipped_matrix_and_keeps_its_text_plain() {
    let tree = Sandbox::new();
    tree.copy(&repository().join("jobs.toml"), "jobs.toml").copy(&repository().join("templates"), "templates");
    let overview = status(&tree, "2026-06-01", &[]);
    assert_eq!(overview["matrix"].as_array().unwrap().len(), 8);
    assert_eq!(
        overview["matrix"][0]["presubmit"],
        json!({"job": "pull-kubernetes-node-crio-e2e", "stage": "required"})
    );
    assert!(overview["goals"].as_array().unwrap().iter().all(|goal| goal["met"] == true));

    tree.edit("jobs.toml", "At least two", "@all <b>|\\u001b[31m");
    assert!(!tree.run(&["status"]).exits(0).says("\\u{1b}[31m").stdout.contains('\x1b'));
    let markdown =
        tree.run(&["status", "--format", "markdown"]).says("| crio | v1 | cgroupfs | excluded | excluded |").stdout;
    assert!(!markdown.contains("@all") && !markdown.contains("<b>"), "{markdown}");
}
