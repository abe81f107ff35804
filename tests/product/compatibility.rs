//! What a release has promised. `tests/fixtures/released` is only ever added to.

use std::collections::BTreeMap;

use serde_json::Value as Json;

use crate::support::{Sandbox, repository};

fn released() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.copy(&repository().join("tests/fixtures/released"), ".");
    sandbox
}

/// What each file of a fixture says: its data if it is YAML, and else its text.
fn meaning(sandbox: &Sandbox) -> BTreeMap<String, Json> {
    let read = |path: &String| if path.ends_with(".yaml") { sandbox.yaml(path) } else { sandbox.read(path).into() };
    sandbox
        .snapshot()
        .keys()
        .filter(|path| !path.split('/').any(|part| part.starts_with('.')))
        .map(|path| (path.clone(), read(path)))
        .collect()
}

#[test]
fn a_manifest_of_format_1_means_the_same_jobs_and_its_ledger_holds() {
    let sandbox = released();
    let stored = meaning(&sandbox);
    sandbox.run(&["-C", "format-1", "render"]).exits(0);
    assert_eq!(meaning(&sandbox), stored);
    let afresh = released();
    afresh.remove("format-1/config").run(&["-C", "format-1", "render", "--refresh"]).exits(0);
    assert_eq!(meaning(&afresh), stored);
    let run = sandbox.run(&["-C", "format-1", "check", "--today", "2026-01-01", "--format", "json"]);
    // Its patch with `args = []` does override a flag.
    let is_true = |finding: &serde_json::Value| finding["rule"] == "manifest/no-effect" && finding["line"] == 63;
    assert!(run.findings("manifest/").iter().all(is_true) && run.findings("promotion/").is_empty(), "{}", run.stdout);
}

#[test]
fn a_manifest_with_a_kept_layout_means_the_same_jobs() {
    let sandbox = released();
    let stored = meaning(&sandbox);
    // Its kubelet is given flags that no kubelet has.
    let findings = sandbox.run(&["-C", "format-1-kept", "check", "--format", "json"]).exits(0).findings("");
    assert!(findings.iter().all(|finding| finding["rule"] == "intent/malformed-flag"), "{findings:?}");
    sandbox.remove("format-1-kept/prow/jobs").run(&["-C", "format-1-kept", "render", "--force"]).exits(0);
    assert_eq!(meaning(&sandbox), stored);
}

#[test]
fn a_stored_mark_keeps_a_released_job_from_later_settings() {
    const FILE: &str = "format-1/config/jobs/team/periodics.yaml";
    let sandbox = released();
    let (stored, text) = (sandbox.jobs(FILE), sandbox.read(FILE));
    sandbox.edit("format-1/jobs.toml", "[defaults]\n", "[defaults]\nhidden = true\n");
    sandbox.run(&["-C", "format-1", "render"]).exits(0);
    let kept = sandbox.jobs(FILE).into_iter().filter(|job| stored.contains(job)).count();
    assert!(0 < kept && kept < stored.len());
    assert_eq!(kept, text.matches("# released: ").count());
}

#[test]
fn every_released_rule_keeps_its_name() {
    let sandbox = released();
    let listing = sandbox.run(&["explain"]).exits(0).stdout;
    let (names, released) = (listing.split_whitespace().collect::<Vec<_>>(), sandbox.read("rules.txt"));
    assert!(released.lines().count() > 100);
    assert_eq!(released.lines().filter(|rule| !names.contains(rule)).collect::<Vec<_>>(), [""; 0]);
}
