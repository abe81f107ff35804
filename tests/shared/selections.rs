//! What real jobs select from a real suite, against what Ginkgo selected.

use serde_json::Value as Json;

use crate::shared;
use crate::support::{Run, Sandbox};

#[test]
fn every_recorded_selection_agrees() {
    let cases = std::fs::read_to_string(shared("cases/selections.jsonl")).unwrap();
    let cases: Vec<Json> = cases.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let (sandbox, tree) = (Sandbox::new(), shared("test-infra"));
    assert!(cases.len() > 30);
    for cases in cases.chunk_by(|a, b| a["suite"] == b["suite"]) {
        let suite = shared(&format!("suites/{}", cases[0]["suite"].as_str().unwrap()));
        let mut args = vec!["-C", tree.to_str().unwrap(), "list", "--show", "test", "--format", "json"];
        args.extend(
            ["--suite", suite.to_str().unwrap()].into_iter().chain(cases.iter().flat_map(|it| it["job"].as_str())),
        );
        let listed = sandbox.run(&args).exits(0).json();
        for case in cases {
            let namesakes = listed["jobs"].as_array().unwrap().iter().filter(|job| job["name"] == case["job"]);
            let on_master = namesakes.min_by_key(|job| job["branches"].to_string().contains("release-")).unwrap();
            let tests = on_master["values"]["test"].as_array().unwrap_or_else(|| panic!("unknown: {case}"));
            let names: std::collections::BTreeSet<_> = tests.iter().flat_map(Json::as_str).collect();
            sandbox.write("names", Vec::from_iter(names).join("\n"));
            let sum = Run::of(sandbox.command("sha256sum").arg("names")).exits(0).stdout;
            assert!(case["tests"] == tests.len() && case["sha256"] == sum[..64], "{} tests: {case}", tests.len());
        }
    }
}
