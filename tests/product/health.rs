//! What `status --evidence` says of the present.

use serde_json::{Value as Json, json};

use crate::runs::{Runs, TODAY};
use crate::soak::*;
use crate::support::{Run, Sandbox};

/// Stores a run for each sign, `hours` apart. The last started `silence` hours ago. Each tests a commit of its own.
fn store(tree: &Sandbox, job: &str, signs: &str, hours: i64, silence: i64) {
    let mut runs = Runs::default();
    for (age, sign) in (0..).zip(signs.chars().rev()) {
        let finished = json!({"passed": sign == '.', "metadata": {"revision": format!("v1+abc{age:03}")}});
        let directory = runs.periodic(job, silence + age * hours, finished);
        let flake = if age == 1 { r#"<testcase name="flakes"><failure/></testcase>"# } else { "" };
        let cases = format!(
            r#"<testsuite><testcase name="[It] boots"><failure/></testcase>{flake}<testcase name="ok"/></testsuite>"#
        );
        if sign == 'x' {
            runs.put(format!("{directory}/artifacts/junit_01.xml"), cases);
        }
    }
    runs.store(tree);
}

fn status(tree: &Sandbox, more: &[&str]) -> Run {
    tree.run(&[&["status", "--evidence", "--from", "runs", "--today", TODAY], more].concat()).exits(0)
}

fn soak(tree: &Sandbox) -> Json {
    status(tree, &["ci-soak", "--format", "json"]).json()["jobs"][0].clone()
}

#[test]
fn health_and_advice_go_by_the_present_too() {
    let green = |runs| ".".repeat(runs);
    for (board, signs, hours, silence, state, since, advice) in [
        (BLOCKING, green(84), 2, 1, "passing", "2026-06-08T01", "keep"),
        (BLOCKING, green(76) + &"x".repeat(8), 2, 1, "failing", "2026-06-14T09", "keep"),
        (INFORMING, green(80) + "xxxx", 2, 1, "failing", "2026-06-14T17", "keep"),
        (BLOCKING, green(78) + "x..x..", 2, 1, "flaky", "2026-06-14T13", "keep"),
        (BLOCKING, "x".repeat(40) + &green(44), 2, 1, "passing", "2026-06-11T09", "keep"),
        (BLOCKING, green(1) + &"x".repeat(120), 2, 1, "failing", "2026-06-05T01", "demote"),
        (BLOCKING, "x".repeat(20), 24, 1, "failing", "2026-05-26T23", "demote"),
        (BLOCKING, green(30), 2, 24 * 20, "stale", "2026-05-26T00", "unknown"),
    ] {
        let tree = Sandbox::tree();
        tree.soak(board).commit("2026-01-01");
        store(&tree, "ci-soak", &signs, hours, silence);
        let job = soak(&tree);
        let found = [&job["health"]["state"], &job["health"]["since"], &job["advice"]].map(|it| it.as_str().unwrap());
        assert_eq!([found[0], &found[1][..13], found[2]], [state, since, advice], "{signs}");
        assert_eq!(job["health"]["last_pass"].is_null(), !signs.contains('.'), "{signs}");
    }
}

#[test]
fn a_red_job_comes_first_with_its_owner_its_commits_its_merge_and_its_tests() {
    let tree = Sandbox::tree();
    let jobs = |last: &str| [periodic("ci-a", INFORMING), periodic("ci-soak", BLOCKING).replace("d, e", last)];
    tree.periodics(&jobs("d, --level=1")).commit("2026-01-01");
    tree.periodics(&jobs("d, --level=2")).commit("2026-06-10");
    let breaking = tree.periodics(&jobs("d, --level=3")).commit("2026-06-12");
    tree.periodics(&jobs("d, --level=4")).commit("2026-06-14");
    store(&tree, "ci-soak", "......xxx", 24, 1);
    store(&tree, "ci-a", &"x".repeat(28), 6, 1);
    let text =
        status(&tree, &[]).says("2 failing").says("Go/no-go: no-go. Without 3 green runs in a row: ci-soak.").stdout;
    let expected = format!(
        "Red now

ci-soak (blocking, owner sig-node): failing since 2026-06-12 23:00 UTC (3 runs), last pass 2026-06-11 23:00
    red since the merge {} changed command --level: 2 → 3
    commits between the last pass and the first failure: abc003..abc002
    failed in 3 of 3 red runs: boots
    failed in 1 of 3 red runs: flakes
ci-a (informing, owner sig-node): failing since",
        &breaking[..10]
    );
    assert!(text.contains(&expected), "{text}");
    let names = status(&tree, &["--format", "json"]).json()["jobs"].clone();
    assert_eq!([&names[0]["name"], &names[1]["name"]], ["ci-soak", "ci-a"]);
}

#[test]
fn a_preset_can_be_the_cause_and_green_runs_are_a_go() {
    let tree = Sandbox::tree();
    let preset = |value: u32| format!("presets: [{{env: [{{name: LEVEL, value: '{value}'}}]}}]");
    tree.soak(BLOCKING).write(OTHER_FILE, preset(1)).commit("2026-01-01");
    tree.write(OTHER_FILE, preset(2)).commit("2026-06-12");
    store(&tree, "ci-soak", "......xxx", 24, 1);
    assert!(soak(&tree)["suspects"][0]["changes"][0].as_str().unwrap().ends_with("env[LEVEL].value: 1 → 2"));
    store(&tree, "ci-soak", "xxxxxx...", 24, 1);
    status(&tree, &[]).says("Go/no-go: unknown. No runs were read of ci-kubernetes-unit.");
    store(&tree, "ci-kubernetes-unit", "...", 2, 1);
    status(&tree, &[]).says("Go/no-go: go.");
    assert_eq!(tree.run(&["status", "--format", "json"]).json()["jobs"][0]["health"], Json::Null);
}
