//! Real fixes, each a job before and after, and the mistakes that people have reported in public.

use std::collections::BTreeSet;
use std::fs;

use serde_json::Value as Json;

use crate::{shared, test_infra};

/// The rules whose findings bear on each kind of mistake.
fn rules_of(kind: &str) -> &'static [&'static str] {
    match kind {
        "api-config" => &["value-form", "gates-without-apis"],
        "argv-shape" => &["command-shape", "no-shell"],
        "dind-not-started" | "docker-without-dind" => &["docker-not-started"],
        "duplicate-setting" => &["duplicate-setting", "duplicate-ref"],
        "excessive-resources" => &["excessive-resources"],
        "legacy-path" => &["bootstrap-path"],
        "line-continuation" => &["missing-line-continuation"],
        "malformed-flag" => &["malformed-flag"],
        "missing-companion-flag" => &["missing-companion", "name-mismatch", "malformed-flag"],
        "name-contradicts-config" => &["name-mismatch"],
        "not-privileged" => &["dind-not-privileged", "needs-privilege"],
        "path-not-cloned" => &["path-not-cloned"],
        "preset-split" => &["preset-loss"],
        "quoting" => &["unbalanced-quotes", "quoting-for-wrong-runner"],
        "shell-semantics" => &["shell-meaning", "swallowed-failure"],
        "skip-cancels-focus" | "label-filter-default-skip" => &["skip-cancels-focus"],
        "unit-slip" => &["unit-slip"],
        "value-format" => &["value-form"],
        "wrapper-not-in-image" => &["not-in-image"],
        "wrong-workdir" => &["wrong-workdir", "wrong-alias"],
        "cron-every-minute" => &["cron-every-minute"],
        "glob-in-path-regex" => &["glob-in-regex"],
        "image-tag-typo" => &["image-tag"],
        "label-filter-missing-operator" => &["label-filter"],
        "release-job-master-marker" => &["name-mismatch"],
        "release-marker-in-fast-dir" | "node-args-in-cluster-job" => &["missing-companion"],
        "ginkgo-prefix-on-cli" => &["malformed-flag"],
        "alpha-gates-kubelet-only" => &["gates-without-apis"],
        _ => panic!("no rule is known for {kind}"),
    }
}

/// Puts each job into the real tree, and returns the messages that bear on its kind of mistake.
fn relevant(jobs: &[(&str, String)]) -> Vec<BTreeSet<String>> {
    let (tree, place) = (test_infra(), |at: usize| format!("config/jobs/kubernetes/sig-node/sample-{at}.yaml"));
    jobs.iter().enumerate().for_each(|(at, (_, text))| _ = tree.write(&place(at), text));
    let findings = tree.check(&[]).findings("");
    let messages = |(at, (kind, _)): (usize, &(&str, String))| {
        let bears = |it: &&Json| rules_of(kind).contains(&it["rule"].as_str().unwrap().split_once('/').unwrap().1);
        let own = findings.iter().filter(|it| it["file"] == place(at));
        own.filter(bears).map(|it| it["message"].to_string()).collect()
    };
    jobs.iter().enumerate().map(messages).collect()
}

#[test]
fn four_in_five_real_fixes_remove_a_finding_about_their_mistake() {
    let text = fs::read_to_string(shared("cases/fixes.jsonl")).unwrap();
    let lines = text.lines().map(|line| serde_json::from_str::<Json>(line).unwrap());
    let fixes: Vec<_> = lines.filter(|fix| fix["needs"] == "config").collect();
    let [before, after] = ["before", "after"].map(|side| {
        let jobs = fixes.iter().map(|fix| (fix["kind"].as_str().unwrap(), fix[side].as_str().unwrap().to_owned()));
        relevant(&jobs.collect::<Vec<_>>())
    });
    let missed: Vec<_> = (0..fixes.len()).filter(|&at| before[at].is_subset(&after[at])).collect();
    let names: Vec<_> = missed.iter().map(|&at| format!("{} {}", fixes[at]["pr"], fixes[at]["kind"])).collect();
    println!("{} of {} are missed: {names:#?}", missed.len(), fixes.len());
    assert!(!fixes.is_empty() && missed.len() * 5 <= fixes.len());
}

#[test]
fn each_reported_mistake_is_found_and_its_mended_job_passes() {
    let entries = fs::read_dir(shared("cases/reported")).unwrap().map(Result::unwrap).filter(|it| it.path().is_dir());
    let kinds: Vec<_> = entries.map(|it| it.file_name().into_string().unwrap()).collect();
    let [bad, good] = ["bad", "good"].map(|side| {
        let read = |kind: &str| fs::read_to_string(shared(&format!("cases/reported/{kind}/{side}.yaml"))).unwrap();
        relevant(&kinds.iter().map(|kind| (kind.as_str(), read(kind))).collect::<Vec<_>>())
    });
    assert_eq!(kinds.len(), 11);
    for (at, kind) in kinds.iter().enumerate() {
        assert!(!bad[at].is_empty() && good[at].is_empty(), "{kind}: {:?}, then {:?}", bad[at], good[at]);
    }
}
