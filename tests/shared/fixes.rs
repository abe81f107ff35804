//! `check --fix` on the real tree.

use std::collections::BTreeSet;

use crate::support::Sandbox;
use crate::test_infra;

const CRIO: &str = "config/jobs/kubernetes/sig-node/crio.yaml";
const ALL: &[&str] = &["check", "--fix", "--unsafe-fixes"];

#[test]
fn five_slips_are_restored_to_the_byte() {
    let tree = test_infra();
    tree.commit("2026-01-05");
    let slips = [
        ("decoration_config:", "decoration_confg:"),
        ("dashboards: sig-node-cri-o", "dashboards: sig-node-crio"),
        ("--focus-regex=", "--focus-regx="),
        ("interval:", "intervall:"),
        ("testgrid-alert-email:", "testgrid-alert-emial:"),
    ];
    let sound = tree.read(CRIO);
    tree.write(CRIO, slips.iter().fold(sound.clone(), |text, (right, wrong)| text.replacen(right, wrong, 1)));
    tree.run(&[ALL, &["--base", "HEAD"]].concat()).exits(0).says("Fixed 5 findings in 1 file.");
    assert_eq!(tree.git(&["status", "--porcelain"]), "");
}

#[test]
fn fixing_the_whole_tree_mends_what_was_offered_and_upstream_still_accepts_it() {
    let tree = test_infra();
    let before = tree.check(&[]).findings("");
    let offered = before.iter().filter(|it| !it["fix"].is_null()).count();
    tree.run(ALL).says(&format!("Fixed {offered} findings"));
    let after = tree.check(&[]);
    assert!(offered > 100 && after.findings("").len() + offered <= before.len(), "{offered} of {}", before.len());
    assert!(["prow/", "testgrid/", "policy/"].iter().all(|family| after.findings(family).is_empty()));
}

/// Swaps two letters of a name, in about one file in four.
fn mistype(tree: &Sandbox, random: &mut fastrand::Rng) {
    const PLACES: [&str; 7] = ["preset-", "testgrid-", "dashboards: ", "  decor", "  always", "  extra", r"\["];
    let is_job_file = |path: &String| path.starts_with("config/jobs/") && path.ends_with(".yaml");
    for path in tree.snapshot().into_keys().filter(is_job_file) {
        let mut text = tree.read(&path);
        let starts = PLACES.iter().flat_map(|place| text.match_indices(place).map(|(at, _)| at + place.len() + 1));
        let starts: Vec<usize> = starts.collect();
        for at in random.choose_multiple(starts, 2).into_iter().filter(|_| random.u8(..8) == 0) {
            if let Some(pair) = text.get(at..at + 2).filter(|pair| pair.bytes().all(|byte| byte.is_ascii_lowercase())) {
                text.replace_range(at..at + 2, &pair.chars().rev().collect::<String>());
            }
        }
        tree.write(&path, text);
    }
}

#[test]
fn fixing_converges_adds_no_error_and_touches_only_files_with_findings() {
    for seed in 0..3 {
        let tree = test_infra();
        mistype(&tree, &mut fastrand::Rng::with_seed(seed));
        let (typed, before) = (tree.snapshot(), tree.check(&[]).findings(""));
        let errors = |findings: &[serde_json::Value]| -> BTreeSet<String> {
            let errors = findings.iter().filter(|it| it["severity"] == "error");
            errors.map(|it| format!("{} {} {}", it["rule"], it["job"], it["message"])).collect()
        };
        // A fix that another brings to light is made by the next run.
        tree.run(ALL);
        tree.run(ALL);
        let (fixed, after) = (tree.snapshot(), tree.check(&[]).findings(""));
        let [old, new] = [&before, &after].map(|findings| errors(findings));
        assert!(new.is_subset(&old) && new.len() * 2 < old.len(), "seed {seed}: of {}, {new:#?}", old.len());
        for path in fixed.keys().filter(|path| fixed[*path] != typed[*path] && !path.contains("fixture")) {
            assert!(before.iter().any(|finding| finding["file"] == **path), "seed {seed}: {path}");
        }
        tree.run(ALL);
        assert!(tree.snapshot() == fixed, "seed {seed}: a third run changed more");
    }
}
