//! Each repository's newest release branch, removed and forked again. `--nocapture` prints the manual's figures.

use std::collections::BTreeSet;

use serde_json::json;

use crate::shared;
use crate::support::Sandbox;

/// Some with several release branches whose jobs are written by hand, and how many jobs come back identical.
const REPOSITORIES: [(&str, &str, usize); 14] = [
    ("kubernetes-sigs/apiserver-network-proxy", "release-0.34", 3),
    ("kubernetes-sigs/cloud-provider-azure", "release-1.36", 0),
    ("kubernetes-sigs/cluster-api-provider-azure", "release-1.26", 4),
    ("kubernetes-sigs/cluster-api-provider-digitalocean", "release-1.6", 8),
    ("kubernetes-sigs/cluster-api-provider-gcp", "release-1.11", 0),
    ("kubernetes-sigs/cluster-api-provider-ibmcloud", "release-0.14", 0),
    ("kubernetes-sigs/cluster-api-provider-openstack", "release-0.14", 2),
    ("kubernetes-sigs/cluster-capacity", "release-1.36", 5),
    ("kubernetes-sigs/controller-runtime", "release-0.24", 2),
    ("kubernetes-sigs/descheduler", "release-1.36", 6),
    ("kubernetes-sigs/kueue", "release-0.19", 61),
    ("kubernetes-sigs/node-feature-discovery", "release-0.19", 4),
    ("kubernetes-sigs/scheduler-plugins", "release-1.34", 0),
    ("kubernetes/cloud-provider-openstack", "release-1.36", 7),
];

#[test]
fn the_newest_release_branch_comes_back() {
    let (whole, mut results) = (crate::test_infra(), Vec::new());
    let all = whole.snapshot();
    let defines_presets = |text: &[u8]| String::from_utf8_lossy(text).lines().any(|line| line == "presets:");
    let files = all.iter().filter(|(path, _)| path.starts_with("config/jobs/") && path.ends_with(".yaml"));
    let presets =
        files.filter(|(_, text)| defines_presets(text)).map(|(path, _)| (whole.yaml(path)["presets"].take(), path));
    let presets = Vec::from_iter(presets);
    for (repo, branch, _) in REPOSITORIES {
        // The repository's own jobs, and what they use of the rest.
        let (tree, directory) = (Sandbox::new(), format!("config/jobs/{repo}/"));
        presets.iter().for_each(|(presets, path)| _ = tree.write(path, json!({"presets": presets}).to_string()));
        for part in ["config/prow", "config/testgrids/default.yaml", &directory] {
            tree.copy(&shared(&format!("test-infra/{part}")), part);
        }
        let jobs = tree.snapshot().into_iter().filter(|(path, _)| path.starts_with(&directory));
        let jobs: String = jobs.map(|(_, text)| String::from_utf8(text).unwrap()).collect();
        let boards = jobs.lines().filter_map(|line| line.trim().strip_prefix("testgrid-dashboards:"));
        let boards =
            BTreeSet::from_iter(boards.flat_map(|it| it.split(',')).map(|it| it.trim_matches([' ', '"', '\''])));
        let declares = |text: &str| boards.iter().any(|board| text.contains(&format!("- name: {board}\n")));
        let declaring = all
            .iter()
            .filter(|(path, text)| path.starts_with("config/testgrids/") && declares(&String::from_utf8_lossy(text)));
        declaring.for_each(|(path, text)| _ = tree.write(path, text));
        tree.commit("2026-01-01");
        let conditions =
            ["--where", &format!("repo={repo}"), "--where", &format!("branch={branch}")].map(str::to_owned);
        let conditions = Vec::from_iter(conditions.iter().map(String::as_str));
        let listed = tree.run(&[&["list", "--format", "json"], &conditions[..]].concat()).exits(0).json();
        tree.run(&[&["remove"], &conditions[..]].concat()).exits(0);
        let touched = tree.git(&["diff", "--name-only"]);
        tree.run(&["fork", repo, branch]).exits(0);

        tree.check(&["--base", "HEAD"]).exits(0);
        let diff = tree.run(&["diff", "--base", "HEAD", "--format", "json"]).exits(0).json();
        let changes = |kind: &str| diff["jobs"].as_array().unwrap().iter().filter(|it| it["change"] == kind).count();
        let (jobs, differing) = (listed["jobs"].as_array().unwrap().len(), tree.git(&["diff", "--name-only"]));
        let identical = jobs - changes("changed") - changes("renamed") - changes("removed");
        let same_files = touched.lines().filter(|file| !differing.lines().any(|it| it == *file)).count();
        println!(
            "{repo}: {identical} of {jobs} jobs identical, {} missing, {} extra; {same_files} of {} files",
            changes("removed"),
            changes("added"),
            touched.lines().count()
        );
        results.push((repo, branch, identical));
    }
    assert_eq!(results, REPOSITORIES);
}
