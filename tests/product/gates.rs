//! Ways onto a gate other than a plain promotion, and changes that only look like one.

use crate::moves::{LINK, entry, manifest};
use crate::soak::*;
use crate::support::{Run, Sandbox};

const MAIN: &str = "config/prow/config.yaml";
const RELEASE: &str = "sig-release-1.37-blocking";

fn running(name: &str, boards: &str, words: &str) -> String {
    periodic(name, boards).replace("soak, a, b, c, d, e", words)
}

/// Each promotion finding's rule and severity.
fn verdicts(run: &Run) -> Vec<String> {
    let severities =
        run.findings("promotion/").into_iter().map(|finding| finding["severity"].as_str().unwrap().to_owned());
    found(run).into_iter().zip(severities).map(|(rule, severity)| format!("{rule} {severity}")).collect()
}

fn stage_for_status(tree: &Sandbox, job: &str) -> serde_json::Value {
    tree.run(&["status", job, "--format", "json"]).json()["jobs"][0]["stage"].clone()
}

fn stage_for_diff(tree: &Sandbox, job: &str) -> serde_json::Value {
    let diff = tree.run(&["diff", "--base", "HEAD", "--format", "json"]).json();
    diff["jobs"].as_array().unwrap().iter().find(|found| found["name"] == job).unwrap()["stage"]["to"].clone()
}

#[test]
fn whatever_tide_waits_for_is_required_to_every_command() {
    let in_repo =
        |top: &str, policy: &str| format!("{top}{{orgs: {{kubernetes: {{repos: {{kubernetes: {{{policy}}}}}}}}}}}\n");
    let protection = |policy| in_repo("branch-protection: ", policy);
    let tide = |policy| in_repo("tide:\n  context_options: ", policy);
    let copied = tide("from-branch-protection: true");
    let status = "required_status_checks: {contexts: [pull-soak]}";
    for (fields, config, stage) in [
        ("optional: true; run_before_merge: true", String::new(), "required"),
        ("always_run: false", protection(&format!("protect: true, {status}")), "required"),
        ("always_run: false", protection("require_manually_triggered_jobs: true") + &copied, "required"),
        ("always_run: false", protection("protect: true, require_manually_triggered_jobs: true"), "manual"),
        ("always_run: false", protection("protect: false, require_manually_triggered_jobs: true") + &copied, "manual"),
        ("always_run: false", tide("branches: {master: {required-contexts: [pull-soak]}}"), "required"),
        ("always_run: false", tide("branches: {other: {required-contexts: [pull-soak]}}"), "manual"),
        ("always_run: false", protection(&format!("protect: true, exclude: [^master$], {status}")), "manual"),
        ("optional: true", protection("require_manually_triggered_jobs: true") + &copied, "manual"),
    ] {
        let tree = Sandbox::tree();
        tree.presubmits(&[fields.split("; ").next().unwrap()]).commit("2026-01-01");
        tree.presubmits(&[fields]).append(MAIN, &config);
        assert_eq!(stage_for_status(&tree, "pull-soak"), stage, "{fields} {config}");
        assert_eq!(verdicts(&tree.judge("2026-06-01")).len(), usize::from(stage == "required"), "{fields} {config}");
        if stage == "required" {
            assert_eq!(stage_for_diff(&tree, "pull-soak"), stage, "{fields} {config}");
            tree.commit("2026-02-01");
            assert_eq!(tree.run(&["status", "pull-soak", "--format", "json"]).json()["jobs"][0]["since"], "2026-02-01");
        }
    }
}

#[test]
fn a_job_that_tide_demands_is_imported_as_required_and_cannot_outrun_its_ledger() {
    let tree = Sandbox::tree();
    tree.presubmits(&["optional: true; run_before_merge: true"]).commit("2026-01-01");
    tree.run(&["import", FILE, "--into", "config/jobs/example"]).exits(0);
    tree.run(&["-C", "config/jobs/example", "render", "--adopt"]).exits(0);
    assert_eq!(tree.job(FILE, "pull-soak")["optional"], true);
    tree.judge("2026-01-02").exits(0);
    let tree = manifest("[patch.pull-soak]\nrun_before_merge = true\n");
    assert_eq!(tree.render().check(&[]).errors(), ["manifest/stage-mismatch"]);
}

#[test]
fn any_kind_of_job_on_a_release_board_climbs_the_periodic_ladder() {
    for (job, boards) in [
        ("post-kubernetes-build", "sig-testing-misc, sig-k8s-infra-gcb"),
        ("pull-kubernetes-unit", "sig-node-presubmits\n"),
    ] {
        let tree = Sandbox::tree();
        tree.commit("2026-01-01");
        let list = |board: &str| {
            tree.git(&["checkout", "--", "."]);
            tree.edit("config/jobs/kubernetes/base.yaml", boards, &format!("{board}, {boards}"))
        };
        assert!(verdicts(&list(BLOCKING).judge("2026-06-01")).contains(&"skipped-stage error".to_owned()), "{job}");
        assert_eq!([stage_for_status(&tree, job), stage_for_diff(&tree, job)], ["blocking", "blocking"]);
        assert!(found(&list(INFORMING).judge("2026-01-14")).contains(&"too-soon".to_owned()), "{job}");
        assert!(!found(&tree.judge("2026-01-15")).contains(&"too-soon".to_owned()), "{job}");
    }
}

#[test]
fn a_tab_that_reads_another_bucket_climbs_the_ladder() {
    let (tree, original) = (Sandbox::tree(), Sandbox::tree().read(BOARDS));
    let show = |board: &str, bucket: &str| {
        let heading = format!("- name: {board}\n");
        let tab = format!("{heading}  dashboard_tab:\n  - {{name: far, test_group_name: ci-far}}\n");
        tree.write(
            BOARDS,
            format!(
                "{}test_groups:\n- {{name: ci-far, gcs_prefix: {bucket}/logs/ci-far}}\n",
                original.replace(&heading, &tab)
            ),
        )
    };
    tree.commit("2025-01-01");
    assert_eq!(verdicts(&show(BLOCKING, "far").judge("2026-01-01")), ["skipped-stage error"]);
    show(UNLISTED, "far").commit("2026-01-01");
    assert_eq!(found(&show(INFORMING, "far").judge("2026-01-14")), ["too-soon"]);
    assert_eq!(found(&tree.judge("2026-01-15")), NONE);
    tree.commit("2026-01-15");
    assert_eq!(found(&show(INFORMING, "farther").judge("2026-06-01")), ["skipped-stage"]);
}

#[test]
fn a_release_branch_takes_forks_and_warns_of_anything_else() {
    let master =
        periodic("ci-soak", BLOCKING).replace("  annotations:\n", "  annotations:\n    fork-per-release: 'true'\n");
    let tree = Sandbox::tree();
    tree.append(BOARDS, &format!("- name: {RELEASE}\n")).periodics(std::slice::from_ref(&master)).commit("2026-01-01");
    let with = |job: String| verdicts(&tree.periodics(&[master.clone(), job]).judge("2026-06-01"));
    assert_eq!(with(periodic("ci-soak-1-37", RELEASE)), NONE);
    assert_eq!(with(periodic("ci-other", RELEASE)), ["skipped-stage warning"]);
    assert_eq!(with(running("ci-soak-1-37", RELEASE, "other")), ["skipped-stage warning"]);
    let cloning = "  extra_refs: [{org: kubernetes, repo: kubernetes, base_ref: release-1.37}]\n";
    assert_eq!(with(periodic("ci-soak-1-37", BLOCKING) + cloning), ["unearned-stage warning"]);

    let fork = "always_run: true; branches: [release-1.37]";
    assert_eq!(verdicts(&tree.presubmits(&[fork]).judge("2026-06-01")), ["skipped-stage warning"]);
    let on_master = "always_run: true; skip_branches: [release-.*]";
    tree.presubmits(&[on_master]).commit("2026-01-02");
    assert_eq!(verdicts(&tree.presubmits(&[on_master, fork]).judge("2026-06-01")), NONE);
}

#[test]
fn a_successor_by_version_inherits_if_it_runs_much_the_same() {
    let tree = Sandbox::tree();
    let old = running("ci-upgrade-1-36-latest", INFORMING, "kinder, upgrade-1.36-latest");
    tree.periodics(std::slice::from_ref(&old)).commit("2026-01-01");
    let with = |boards, words| {
        found(&tree.periodics(&[old.clone(), running("ci-upgrade-1-37-latest", boards, words)]).judge("2026-01-02"))
    };
    assert_eq!(with(INFORMING, "kinder, upgrade-1.37-latest"), NONE);
    assert_eq!(with(BLOCKING, "kinder, upgrade-1.37-latest"), ["too-soon"]);
    assert_eq!(with(INFORMING, "make, other"), ["skipped-stage"]);
}

#[test]
fn a_stage_that_another_job_earned_is_a_warning() {
    let tree = Sandbox::tree();
    let (a, b) = ("run, --focus=Alpha, x, y, z", "run, --focus=Serial, x, y, z");
    let with_tab = |job: String| job.replace("  annotations:\n", "  annotations:\n    testgrid-tab-name: soak\n");
    tree.periodics(&[with_tab(running("ci-a", BLOCKING, a)), running("ci-b", UNLISTED, b)]).commit("2026-01-01");
    for (jobs, expected) in [
        ([with_tab(running("ci-c", BLOCKING, "make, other")), running("ci-b", UNLISTED, b)], 1),
        ([with_tab(running("ci-a", BLOCKING, b)), running("ci-b", UNLISTED, a)], 1),
        ([with_tab(running("ci-c", BLOCKING, a)), running("ci-b", UNLISTED, b)], 0),
        ([with_tab(running("ci-a", BLOCKING, &format!("{a}, w"))), running("ci-b", UNLISTED, b)], 0),
    ] {
        assert_eq!(
            verdicts(&tree.periodics(&jobs).judge("2026-06-01")),
            vec!["unearned-stage warning"; expected],
            "{jobs:?}"
        );
    }
    tree.periodics(&[running("ci-b", UNLISTED, "make, other")]).commit("2026-06-01");
    tree.periodics(&[running("ci-b", INFORMING, "make, other")]);
    assert_eq!(verdicts(&tree.judge("2026-06-02").says("on or after 2026-06-15")), ["unearned-stage warning"]);
    assert_eq!(found(&tree.judge("2026-06-15")), NONE);
}

#[test]
fn a_waiver_without_a_stage_and_date_is_spent_on_its_first_move() {
    let tree = manifest(&entry("ci-soak", "unlisted", "2025-01-01"));
    tree.render().commit("2026-01-01");
    let waiver = format!(
        "[[waiver]]\nrule = \"promotion/too-soon\"\njob = \"ci-soak\"\nreason = \"Agreed.\"\nlink = \"{LINK}\"\n"
    );
    // The ledger's own dates are far enough apart. Only git shows the haste.
    tree.append("jobs.toml", &(waiver + &entry("ci-soak", "informing", "2025-06-01")))
        .render()
        .judge("2026-01-02")
        .exits(0);
    tree.commit("2026-01-02");
    tree.run(&["promote", "ci-soak", "--link", LINK, "--today", "2026-01-03"]).exits(1).says("too soon");
    tree.append("jobs.toml", &entry("ci-soak", "blocking", "2026-01-03")).render();
    assert_eq!(found(&tree.judge("2026-01-03")), ["too-soon"]);
}

#[test]
fn no_setting_of_git_changes_the_verdict() {
    let tree = soaking();
    tree.git(&["checkout", "--quiet", "-b", "topic"]);
    tree.soak(INFORMING).commit("2026-02-01");
    tree.git(&["checkout", "--quiet", "master"]);
    tree.git_on("2026-03-01", &["merge", "--quiet", "--no-ff", "--no-edit", "topic"]);
    let first = tree.git(&["rev-parse", "HEAD^"]);
    tree.soak(BLOCKING).git(&["replace", "--graft", "HEAD", "topic", &first]);
    for setting in [
        "log.diffMerges off",
        "log.diffMerges remerge",
        "log.diffMerges combined",
        "i18n.logOutputEncoding UTF-16",
        "diff.orderFile absent",
        "log.showRoot false",
        "diff.renames copies",
    ] {
        tree.git(&[&["config"], &setting.split(' ').collect::<Vec<_>>()[..]].concat());
        assert_waits_until_after(&tree, "2026-03-30");
    }
}

#[test]
fn a_git_that_fails_stops_a_pull_requests_check_with_its_reason() {
    let tree = soaking();
    let base = tree.soak(BLOCKING).git(&["rev-parse", "HEAD"]);
    for (name, value, reason) in
        [("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1", "dubious ownership"), ("PATH", "/absent", "is it installed")]
    {
        Run::of(tree.jobgen().arg("check").env("PULL_BASE_SHA", &base).env(name, value)).exits(2).says(reason);
    }
}

#[test]
fn what_the_base_gained_since_the_branch_began_counts() {
    let freeze = "version = 1\nname = \"a\"\n[[freeze]]\nfrom = 2026-05-01\nuntil = 2026-07-01\n";
    for (file, text, rule) in [
        ("jobs.toml", freeze.to_owned(), "frozen"),
        (FILE, format!("periodics:\n{}", periodic("ci-soak", UNLISTED)), "skipped-stage"),
    ] {
        let tree = Sandbox::tree();
        let start = tree.soak(INFORMING).commit("2026-01-01");
        tree.write(file, text).commit("2026-05-01");
        tree.git(&["checkout", "--quiet", "-b", "topic", &start]);
        let judge = || tree.check(&["--base", "master", "--today", "2026-06-01"]);
        assert_eq!(found(&judge()), NONE);
        tree.soak(BLOCKING).commit("2026-05-02");
        assert_eq!(found(&judge().exits(1)), [rule]);
    }
}

#[test]
fn line_ends_that_git_will_not_commit_are_no_fault() {
    let tree = soaking();
    for file in [FILE, "config/tests/jobs/policy/presubmit-jobs.yaml"] {
        tree.write(file, tree.read(file).replace('\n', "\r\n"));
    }
    assert_eq!(tree.check(&[]).errors(), ["policy/yaml-style", "policy/stale-fixture"]);
    tree.git(&["config", "core.autocrlf", "true"]);
    tree.check(&[]).exits(0);
    tree.write(".gitattributes", "*.yaml -text\n").check(&[]).exits(1);
}

#[test]
fn a_tree_that_moves_keeps_its_jobs_and_their_clocks() {
    let tree = soaking();
    std::fs::create_dir(tree.path("ci")).unwrap();
    tree.git(&["mv", "config", "ci/config"]);
    let judge = |today| tree.run(&["-C", "ci", "check", "--format", "json", "--base", "HEAD", "--today", today]);
    assert_eq!(judge("2026-01-10").findings("").len(), 0);
    tree.run(&["-C", "ci", "diff", "--base", "HEAD", "--exit-code"]).exits(0);
    tree.commit("2026-01-10");
    tree.edit(&format!("ci/{FILE}"), UNLISTED, INFORMING);
    assert_eq!([found(&judge("2026-01-14")).len(), found(&judge("2026-01-15")).len()], [1, 0]);
}

#[test]
fn no_day_is_eligible_in_a_freeze_without_end() {
    let tree = soaking();
    tree.write("jobs.toml", "version = 1\nname = \"a\"\n[[freeze]]\nfrom = 2026-03-01\nuntil = 9999-12-31\n");
    let status = tree.run(&["status", "ci-soak", "--today", "2026-06-01", "--format", "json"]).json();
    assert!(status["jobs"][0]["eligible_on"].is_null(), "{status}");
    tree.soak(INFORMING).judge("2026-06-01").exits(1).says("the freeze has no end");
}

#[test]
fn an_old_git_is_named_as_the_cause() {
    use std::os::unix::fs::PermissionsExt;
    let (tree, tools) = (soaking(), Sandbox::new());
    let script = "#!/bin/sh\ncase \"$*\" in\n--version) echo git version 2.25.1;;\n*--end-of-options*) exit 1;;\n\
                  *) PATH=$REAL_PATH exec git \"$@\";;\nesac\n";
    std::fs::set_permissions(tools.write("git", script).path("git"), PermissionsExt::from_mode(0o755)).unwrap();
    let mut check = tree.jobgen();
    check.args(["check", "--base", "HEAD"]).env("REAL_PATH", std::env::var("PATH").unwrap()).env("PATH", &tools.root);
    Run::of(&mut check).exits(2).says("git 2.25 is too old; install git 2.31 or later");
}
