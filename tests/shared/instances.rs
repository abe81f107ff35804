//! Four other projects' config, from the roots of their repositories and with no flags.

use std::collections::BTreeMap;
use std::os::unix::fs::symlink;

use crate::shared;
use crate::support::Sandbox;

fn instance(name: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.copy(&shared(&format!("instances/{name}")), ".").add_decoys();
    sandbox
}

/// `warnings` are counted by rule, and each was read. A change is planted before the first `anchor` of `file`.
fn is_served(sandbox: &Sandbox, jobs: u64, warnings: &[(&str, usize)], file: &str, anchor: &str) {
    sandbox.commit("2026-01-01");
    let run = sandbox.check(&[]).exits(0);
    assert_eq!(run.json()["summary"]["jobs"], jobs);
    let mut counts = BTreeMap::<String, usize>::new();
    run.findings("").iter().for_each(|it| *counts.entry(it["rule"].as_str().unwrap().to_owned()).or_default() += 1);
    assert_eq!(Vec::from_iter(counts.iter().map(|(rule, count)| (&**rule, *count))), warnings);

    sandbox.run(&["diff", "--base", "HEAD", "--exit-code"]).exits(0);
    sandbox.edit(
        file,
        &format!("\n{anchor}"),
        &format!("\n{}\n{anchor}", anchor.replace(anchor.trim_start(), "hidden: true")),
    );
    let diff = sandbox.run(&["diff", "--base", "HEAD", "--format", "json"]).exits(0).json();
    let [job] = &diff["jobs"].as_array().unwrap()[..] else { panic!("{diff:#}") };
    assert_eq!((job["fields"].as_array().unwrap().len(), &job["fields"][0]["path"]), (1, &"hidden".into()));
    assert!(sandbox.check(&["--base", "HEAD"]).exits(0).findings("").is_empty());
}

#[test]
fn the_whole_report_on_test_infra_starts_with_its_errors_and_is_short() {
    let printed = crate::test_infra().run(&["check"]).stdout;
    assert!(printed.starts_with("error[") && printed.lines().count() <= 250, "{} lines", printed.lines().count());
}

#[test]
fn gardener() {
    is_served(
        &instance("gardener"),
        403,
        &[("prow/long-job-name", 16)],
        "config/jobs/gardener/gardener-unit-tests.yaml",
        "    decorate: true",
    );
}

#[test]
fn kubevirt_with_and_without_its_links() {
    let (files, current) = ("github/ci/prow-deploy/files", "../kustom/base/configs/current");
    let links = [
        (format!("{files}/"), "config".to_owned()),
        (format!("{files}/jobs/"), "jobs".to_owned()),
        (format!("{current}/config/config.yaml"), format!("{files}/config.yaml")),
        (format!("{current}/plugins/plugins.yaml"), format!("{files}/plugins.yaml")),
    ];
    for links in [&links[..], &[]] {
        let sandbox = instance("kubevirt");
        links.iter().for_each(|(target, link)| symlink(target, sandbox.path(link)).unwrap());
        let file = format!("{files}/jobs/kubevirt/kubevirt/kubevirt-presubmits.yaml");
        is_served(
            &sandbox,
            1655,
            &[
                ("intent/command-shape", 1),
                ("intent/cron-shifted", 1),
                ("intent/ignored-key", 2),
                ("intent/stale-alert-too-soon", 2),
                ("intent/timeout-exceeds-job", 1),
            ],
            &file,
            "    decoration_config:",
        );
    }
}

#[test]
fn oss_test_infra_with_its_in_repo_jobs() {
    is_served(
        &instance("oss-test-infra"),
        233,
        &[
            ("intent/command-shape", 1),
            ("intent/image-tag", 4),
            ("intent/swallowed-failure", 1),
            ("intent/timeout-equals-job", 39),
            ("intent/undefined-preset", 10),
        ],
        ".prow/presubmits.yaml",
        "  decorate: true",
    );
}

#[test]
fn kcp_with_in_repo_jobs_alone() {
    is_served(&instance("kcp"), 12, &[], ".prow.yaml", "    decorate: true");
}
