//! jobgen's verdicts against those recorded from Prow and from test-infra's checks.

use rayon::prelude::*;
use serde_json::{Value as Json, json};

use crate::support::{Run, Sandbox};
use crate::{shared, test_infra};

fn cases(name: &str) -> Vec<Json> {
    let text = std::fs::read_to_string(shared(&format!("cases/{name}.jsonl"))).unwrap();
    let cases: Vec<Json> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(!cases.is_empty());
    cases
}

fn text(value: &Json) -> &str {
    value.as_str().unwrap()
}

/// The errors that claim that upstream would refuse the tree.
fn refusals(run: &Run) -> Vec<String> {
    let is_upstreams = |rule: &String| ["prow/", "testgrid/", "policy/"].iter().any(|family| rule.starts_with(family));
    run.errors().into_iter().filter(is_upstreams).collect()
}

fn check_as_prow(sandbox: &Sandbox) -> Run {
    sandbox.check(&["jobs", "--profile", "prow", "--prow-config", shared("cases/prow-config.yaml").to_str().unwrap()])
}

#[test]
fn the_real_tree_has_no_error() {
    let run = Sandbox::new().run(&["-C", shared("test-infra").to_str().unwrap(), "check", "--format", "json"]);
    assert_eq!(refusals(&run), Vec::<String>::new());
    assert_eq!(run.json()["summary"]["jobs"], 6079);
}

#[test]
fn every_job_directory_gets_prows_verdict() {
    let differs = |case: &Json| {
        let sandbox = Sandbox::new();
        for (path, content) in case["files"].as_object().unwrap() {
            sandbox.write(&format!("jobs/{path}"), text(content));
        }
        let run = check_as_prow(&sandbox);
        let jobs = case["counts"].as_object().map(|counts| counts.values().filter_map(Json::as_u64).sum::<u64>());
        let agrees = run.code == i32::from(case["strict"] == "error")
            && jobs.is_none_or(|jobs| run.json()["summary"]["jobs"] == jobs);
        (!agrees).then(|| format!("{}: {}\n{}", case["id"], case["why"], run.stdout))
    };
    let failures: Vec<String> = cases("prow-verdicts").par_iter().filter_map(differs).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

/// A presubmit with a plain scalar in one position.
fn job_with(position: &str, scalar: &str) -> String {
    let (in_job, in_container) = match position {
        "args" => (String::new(), format!("args:\n        - {scalar}")),
        "env" => (String::new(), format!("env:\n        - name: VALUE\n          value: {scalar}")),
        "label" | "annotation" => (format!("{position}s:\n      value: {scalar}"), String::new()),
        "branches" => (format!("branches:\n    - {scalar}"), String::new()),
        _ => (format!("{position}: {scalar}"), String::new()),
    };
    format!(
        "presubmits:\n  acme/{position}:\n  - name: unit\n    {in_job}\n    spec:\n      containers:\n      \
         - image: alpine\n        {in_container}\n"
    )
}

#[test]
fn every_scalar_loads_where_it_does_in_prow() {
    cases("yaml-scalars").par_iter().for_each(|case| {
        let (sandbox, positions) = (Sandbox::new(), case["positions"].as_object().unwrap());
        for position in positions.keys() {
            sandbox.write(&format!("jobs/{position}.yaml"), job_with(position, text(&case["scalar"])));
        }
        let findings = check_as_prow(&sandbox).findings("prow/");
        for (position, recorded) in positions {
            let is_refused = findings.iter().any(|finding| finding["file"] == json!(format!("jobs/{position}.yaml")));
            assert_eq!(is_refused, recorded["load"] == "error", "{} as {position}", case["scalar"]);
        }
    });
}

#[test]
fn every_scalar_that_loads_has_the_value_that_prow_gives_it() {
    let sandbox = Sandbox::new();
    for (number, case) in cases("yaml-scalars").iter().enumerate() {
        for (position, recorded) in case["positions"].as_object().unwrap().iter().filter(|(_, it)| it["load"] == "ok") {
            let value = if position == "optional" {
                text(&recorded["value"]).to_owned()
            } else {
                recorded["value"].to_string()
            };
            for (side, scalar) in [("written", text(&case["scalar"])), ("recorded", &value)] {
                let job = job_with(position, scalar).replace("name: unit", &format!("name: unit-{number}"));
                sandbox.write(&format!("{side}/{position}-{number}.yaml"), job);
            }
        }
    }
    sandbox.run(&["diff", "written", "recorded", "--exit-code"]).exits(0);
}

/// Applies an overlay, checks the tree, and puts it back.
fn check_overlay(tree: &Sandbox, case: &Json) -> Run {
    let mut before = Vec::new();
    let mut remember = |path: &str| before.push((path.to_owned(), std::fs::read(tree.path(path)).ok()));
    for (path, content) in case["add"].as_object().unwrap() {
        remember(path);
        tree.write(path, text(content));
    }
    for edit in case["edit"].as_array().unwrap() {
        remember(text(&edit["path"]));
        tree.edit(text(&edit["path"]), text(&edit["find"]), text(&edit["replace"]));
    }
    let run = tree.check(&[]);
    for (path, content) in before.into_iter().rev() {
        content.map_or_else(|| tree.remove(&path), |content| tree.write(&path, content));
    }
    run
}

#[test]
fn every_overlay_gets_test_infras_verdict_without_a_flood() {
    let tree = test_infra();
    let differs = |case: &Json| {
        let refusals = refusals(&check_overlay(&tree, case));
        // One change may put the same fault in two places.
        let expected = if case["upstream"] == "error" { 1..=2 } else { 0..=0 };
        let agrees = expected.contains(&refusals.len()) && refusals.first() == refusals.last();
        (!agrees).then(|| format!("{}: upstream says {}, jobgen {refusals:?}", case["id"], case["upstream"]))
    };
    let failures: Vec<String> = cases("overlays").iter().filter_map(differs).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
