//! Which files are read is a setting, so a change cannot hide a job by altering it.

use serde_json::{Value as Json, json};

use crate::soak::*;
use crate::support::Sandbox;

const ROOT: &str = "version = 1\nname = \"tree\"\n";

fn diff(tree: &Sandbox) -> Json {
    tree.run(&["diff", "--base", "HEAD", "--format", "json"]).json()
}

/// The name, change and new stage of each job in the diff.
fn changes(tree: &Sandbox) -> Json {
    diff(tree)["jobs"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| json!([it["name"], it["change"], it["stage"]["to"]]))
        .collect()
}

#[track_caller]
fn assert_new_job_is_seen(tree: &Sandbox, file: &str, how: &str) {
    let job = periodic("ci-new", BLOCKING).replace("soak, a, b, c, d, e", "new").replace("1h", "soon");
    tree.write(file, format!("periodics:\n{job}"));
    let errors = tree.judge("2026-06-01").errors();
    assert!(errors.contains(&"prow/invalid-interval".to_owned()), "{how}: {errors:?}");
    assert!(
        changes(tree).as_array().unwrap().contains(&json!(["ci-new", "added", "blocking"])),
        "{how}: {}",
        changes(tree)
    );
}

#[test]
fn no_new_layout_hides_a_new_job() {
    for (setting, file) in [
        (&*format!("tree.include = [\"{FILE}\"]"), OTHER_FILE),
        ("tree.jobs = \"config/jobs/example\"", "config/jobs/new.yaml"),
        ("tree.jobs = \"nowhere\"", OTHER_FILE),
        ("tree.mixed = true", "config/jobs/testdata/new.yaml"),
        (&format!("tree.prow_config = \"{OTHER_FILE}\""), OTHER_FILE),
        ("root = \"elsewhere\"", OTHER_FILE),
        ("not TOML", OTHER_FILE),
    ] {
        let tree = soaking();
        tree.write("jobs.toml", format!("{ROOT}{setting}\n"));
        assert_new_job_is_seen(&tree, file, setting);
        assert!(found(&tree.judge("2026-06-01")).contains(&"skipped-stage".to_owned()), "{setting}");
    }
}

#[test]
fn the_bases_layout_counts_when_its_manifest_goes() {
    let jobs = "docs/jobs";
    for manifest in [None, Some("broken"), Some(ROOT), Some(&format!("{ROOT}root = \"other\"\n"))] {
        let tree = Sandbox::new();
        tree.write("jobs.toml", format!("{ROOT}tree.jobs = \"{jobs}\"\n"));
        tree.write(&format!("{jobs}/a.yaml"), format!("periodics:\n{}", periodic("ci-soak", UNLISTED)))
            .commit("2026-01-01");
        match manifest {
            Some(text) => tree.write("jobs.toml", text),
            None => tree.remove("jobs.toml"),
        };
        assert_new_job_is_seen(&tree, &format!("{jobs}/b.yaml"), manifest.unwrap_or("deleted"));
    }
}

#[test]
fn narrower_maps_hide_no_new_job_and_remove_those_that_they_drop() {
    let plugins = |pattern| format!("config_updater:\n  maps:\n    {pattern}: {{name: job-config}}\n");
    let tree = Sandbox::new();
    tree.write("prow/plugins.yaml", plugins("ci/*.yaml"));
    for name in ["a", "b"] {
        tree.write(&format!("ci/{name}.yaml"), format!("periodics:\n{}", periodic(&format!("ci-{name}"), UNLISTED)));
    }
    tree.commit("2026-01-01");
    tree.write("prow/plugins.yaml", plugins("ci/a*.yaml"));
    assert_eq!(changes(&tree), json!([["ci-b", "removed", null]]));
    assert_new_job_is_seen(&tree, "ci/c.yaml", "maps");
}

#[test]
fn a_copy_of_the_boards_hides_no_new_tab() {
    let tree = soaking();
    tree.copy(&tree.path("config/testgrids"), "copy").write("jobs.toml", format!("{ROOT}tree.testgrid = \"copy\"\n"));
    let board = format!("- name: {BLOCKING}\n");
    tree.edit(BOARDS, &board, &format!("{board}  dashboard_tab:\n  - {{name: soak, test_group_name: ci-soak}}\n"));
    assert!(found(&tree.judge("2026-06-01")).contains(&"skipped-stage".to_owned()));
    assert_eq!(changes(&tree), json!([["ci-soak", "changed", "blocking"]]));
}

#[test]
fn a_new_layout_alone_is_shown_and_changes_no_job() {
    let tree = Sandbox::tree();
    tree.soak(BLOCKING).write(OTHER_FILE, "periodics: []\n").commit("2026-01-01");
    let assert_harmless = |setting: &str| {
        tree.write("jobs.toml", format!("{ROOT}{setting}\n"));
        assert_eq!(found(&tree.judge("2026-01-02")), NONE, "{setting}");
        assert_eq!(changes(&tree), json!([]), "{setting}");
        assert!(diff(&tree)["settings"].to_string().contains("tree."), "{setting}");
        tree.commit("2026-01-01");
    };
    assert_harmless("tree.include = [\"config/jobs/*/other.yaml\"]");
    assert_harmless("");
    tree.git(&["mv", "config/jobs", "moved"]);
    assert_harmless("tree.jobs = \"moved\"");
}
