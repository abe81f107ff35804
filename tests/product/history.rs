//! `check --base` judging moves, in real git repositories.

use crate::moves::{LINK, entry, manifest};
use crate::soak::*;
use crate::support::{Run, Sandbox};

pub fn clone(origin: &Sandbox, options: &[&str]) -> Sandbox {
    let clone = Sandbox::new();
    clone.git(&[&["clone", "--quiet"], options, &[&format!("file://{}", origin.root.display()), "."]].concat());
    clone
}

pub fn lose(tree: &Sandbox, object: &str) {
    let id = tree.git(&["rev-parse", object]);
    tree.remove(&format!(".git/objects/{}/{}", &id[..2], &id[2..]));
}

#[test]
fn a_periodic_climbs_one_stage_at_a_time_and_falls_freely() {
    let tree = soaking();
    assert_eq!(found(&tree.soak(BLOCKING).judge("2026-06-01")), ["skipped-stage"]);
    assert_eq!(found(&tree.soak("sig-node-release-blocking").judge("2026-01-01")), NONE);
    assert_waits_until_after(tree.soak(INFORMING), "2026-01-14");
    tree.judge("2026-01-15").exits(0).says("leaves people to judge").says("CI Signal Lead");
    tree.commit("2026-02-01");
    assert_waits_until_after(tree.soak(&format!("{BLOCKING}, {INFORMING}")), "2026-03-02");
    tree.commit("2026-03-03");
    assert_eq!(found(&tree.soak(UNLISTED).judge("2026-03-03")), NONE);
    tree.write(OTHER_FILE, format!("periodics:\n{}", periodic("ci-new", INFORMING)));
    assert_eq!(found(&tree.judge("2026-06-01")), ["skipped-stage"]);
}

#[test]
fn a_presubmit_climbs_on_master_whatever_its_variants_do() {
    let tree = Sandbox::tree();
    let on_master = |fields| format!("skip_branches: [release-.*]; {fields}");
    let fork = "branches: [release-1.30]; always_run: true";
    tree.presubmits(&[fork, &on_master("always_run: true; skip_report: true")]).commit("2026-01-01");
    assert_eq!(found(&tree.presubmits(&[&on_master("always_run: true"), fork]).judge("2026-06-01")), ["skipped-stage"]);
    let new_fork = "branches: [release-1.31]; always_run: true";
    tree.presubmits(&[new_fork, &on_master("always_run: true; optional: true"), fork]);
    assert_waits_until_after(&tree, "2026-01-14");
}

#[test]
fn a_new_presubmit_may_be_silent_or_optional_on_some_paths() {
    let tree = soaking();
    let judge = |fields| found(&tree.presubmits(&[fields]).judge("2026-01-01"));
    assert_eq!(judge("always_run: true; skip_report: true"), NONE);
    assert_eq!(judge("run_if_changed: ^docs/; optional: true"), NONE);
    assert_eq!(judge("always_run: true; optional: true"), ["skipped-stage"]);
    assert_eq!(judge("run_if_changed: ^docs/"), ["skipped-stage"]);
}

#[test]
fn the_clock_follows_image_bumps_edits_moved_files_and_renames() {
    let tree = soaking();
    tree.edit(FILE, "runner:v1", "runner:v2").commit("2026-01-03");
    tree.edit(FILE, "ci-soak", "ci-steep").edit(FILE, "d, e", "d, f").commit("2026-01-05");
    tree.write(OTHER_FILE, tree.read(FILE))
        .periodics(&[periodic("ci-stay", UNLISTED).replace("a, b, c", "x")])
        .commit("2026-01-07");
    tree.edit(OTHER_FILE, "ci-steep", "ci-brew").edit(OTHER_FILE, UNLISTED, INFORMING).edit(OTHER_FILE, "v2", "v3");
    assert_waits_until_after(&tree, "2026-01-14");
    assert_eq!(found(&tree.edit(OTHER_FILE, "d, f", "d, g").judge("2026-01-15").exits(0)), ["changed-job"]);
}

#[test]
fn a_sibling_with_other_tests_is_new_and_a_rewritten_job_that_keeps_its_tab_is_in_doubt() {
    let job = |name: &str, focus: &str| periodic(name, BLOCKING).replace("d, e]", &format!("d, e, '--focus={focus}']"));
    let tree = Sandbox::tree();
    tree.periodics(&[job("ci-soak", r"\[Feature:Swap\]")]).commit("2026-01-01");
    let judge = |job: String| found(&tree.periodics(&[job]).judge("2026-01-02"));
    assert_eq!(judge(job("ci-swap", r"\[Feature:Swap\]|\[Serial\]")), NONE);
    assert_eq!(judge(job("ci-userns", r"\[Feature:UserNamespaces\]")), ["skipped-stage"]);
    let rewritten = periodic("ci-new", BLOCKING).replace("soak, a, b, c, d, e", "other");
    assert_eq!(judge(rewritten.clone()), ["skipped-stage"]);
    assert_eq!(
        judge(rewritten.replace("    description", "    testgrid-tab-name: ci-soak\n    description")),
        ["unearned-stage"]
    );
}

#[test]
fn a_demotion_or_a_reused_name_restarts_the_clock() {
    let tree = soaking();
    tree.soak(INFORMING).commit("2026-02-01");
    tree.soak(UNLISTED).commit("2026-03-01");
    assert_waits_until_after(tree.soak(INFORMING), "2026-03-14");
    tree.remove(FILE).commit("2026-04-01");
    tree.soak(UNLISTED).commit("2026-05-01");
    assert_waits_until_after(tree.soak(INFORMING), "2026-05-14");

    let other = |name, boards| periodic(name, boards).replace("soak, a, b, c, d, e", "quite, another, job");
    tree.periodics(&[periodic("ci-soak", UNLISTED), other("ci-other", UNLISTED)]).commit("2026-06-01");
    tree.periodics(&[other("ci-soak", UNLISTED)]).commit("2026-06-05");
    assert_waits_until_after(tree.periodics(&[other("ci-soak", INFORMING)]), "2026-06-14");
}

#[test]
fn an_explicit_tab_counts_like_an_annotation() {
    let tree = soaking();
    let tab =
        format!("{INFORMING}\n  dashboard_tab:\n  - {{name: soak, test_group_name: ci-soak, description: 'OWNER: a'}}");
    assert_waits_until_after(tree.edit(BOARDS, INFORMING, &tab), "2026-01-14");
    tree.commit("2026-02-01");
    tree.edit(BOARDS, &tab, INFORMING).soak(INFORMING).commit("2026-02-20");
    assert_waits_until_after(tree.soak(BLOCKING), "2026-03-02");
}

#[test]
fn the_clock_follows_a_board_to_another_file() {
    let tree = soaking();
    let board = format!("- name: {INFORMING}\n");
    let with_tab = format!("{board}  dashboard_tab: [{{name: soak, test_group_name: ci-soak}}]\n");
    tree.edit(BOARDS, &board, &with_tab).commit("2026-02-01");
    tree.edit(BOARDS, &with_tab, "").write("config/testgrids/release.yaml", format!("dashboards:\n{with_tab}"));
    tree.commit("2026-02-20");
    assert_waits_until_after(tree.soak(BLOCKING), "2026-03-02");
}

#[test]
fn days_count_from_the_merge_and_prows_checkout_needs_no_flag() {
    let tree = soaking();
    let merge = |branch: &str, boards, written, merged| {
        tree.git(&["checkout", "--quiet", "-b", branch]);
        tree.soak(boards).commit(written);
        tree.git(&["checkout", "--quiet", "master"]);
        tree.git_on(merged, &["merge", "--quiet", "--no-ff", "--no-edit", branch]);
        tree.git(&["rev-parse", "HEAD"])
    };
    let base = merge("first", INFORMING, "2026-01-20", "2026-03-01");
    merge("second", BLOCKING, "2026-03-10", "2026-03-10");
    let in_prow = |sha: &str| {
        Run::of(tree.jobgen().env("PULL_BASE_SHA", sha).args(["check", "--format=json", "--today=2026-03-30"]))
    };
    assert_eq!(found(&in_prow(&base).exits(1).says("since 2026-03-01")), ["too-soon"]);
    in_prow("--help").exits(2).says("git fetch origin");
    in_prow(&"1".repeat(40)).exits(2).says("git fetch origin");
    tree.check(&[]).exits(0);
    assert_eq!(found(&tree.check(&["--base", &base, "--profile", "prow"]).exits(0)), NONE);

    let faulty = tree.edit(FILE, "interval: 1h", "interval: 1h\n  colour: red").commit("2026-03-11");
    assert_eq!(in_prow(&faulty).errors(), ["prow/unknown-field"]);
    tree.check(&["--base", &faulty]).exits(0).says("not shown: 1 finding");
}

#[test]
fn plain_check_judges_moves_since_the_branch_left_its_trunk() {
    let plain = |tree: &Sandbox| found(&tree.check(&["--today", "2026-06-01"]));
    let origin = soaking();
    assert_eq!(plain(origin.soak(BLOCKING)), ["skipped-stage"]);
    origin.git(&["checkout", "--quiet", "-b", "work"]);
    origin.commit("2026-02-01");
    assert_eq!(plain(&origin), ["skipped-stage"]);

    // A trunk of any name, with a commit that is not pushed.
    origin.git(&["checkout", "--quiet", "master"]);
    origin.git(&["branch", "--move", "develop"]);
    let tree = clone(&origin, &[]);
    tree.soak(BLOCKING).commit("2026-02-01");
    assert_eq!(plain(&tree), ["skipped-stage"]);

    // A stale fork does not make two merged moves into one.
    let tree = clone(&origin, &[]);
    tree.soak(INFORMING).commit("2026-02-01");
    tree.git(&["update-ref", "refs/remotes/upstream/main", "HEAD"]);
    assert_eq!(plain(tree.soak(BLOCKING)), NONE);
}

#[test]
fn a_shallow_clone_passes_only_what_it_can_prove() {
    let origin = soaking();
    origin.commit("2026-03-01");
    let shallow = clone(&origin, &["--depth=1"]);
    assert_eq!(
        found(&shallow.soak(INFORMING).judge("2026-03-14").exits(1).says("git fetch --unshallow")),
        ["unverified"]
    );
    assert_eq!(found(&shallow.judge("2026-03-15")), NONE);
    assert_eq!(found(&shallow.soak(BLOCKING).judge("2026-03-14")), ["skipped-stage"]);

    origin.git(&["branch", "base"]);
    origin.soak(INFORMING).commit("2026-03-02");
    let apart = clone(&origin, &["--depth=1", "--no-single-branch"]);
    let run = apart.check(&["--base", "origin/base", "--today", "2026-03-02"]).says("no merge base");
    assert_eq!(found(&run), ["unverified"]);
}

#[test]
fn a_sparse_checkout_is_judged_whole_and_left_untouched() {
    let sparse = clone(&soaking(), &[]);
    sparse.git(&["sparse-checkout", "set", "config/jobs/example"]);
    let index = || std::fs::read(sparse.path(".git/index")).unwrap();
    let before = index();
    assert_waits_until_after(sparse.soak(INFORMING), "2026-01-14");
    assert!(index() == before && !sparse.path(BOARDS).exists());
}

#[test]
fn revisions_that_are_not_yaml_are_stepped_over() {
    let tree = soaking();
    tree.append(FILE, "  colour: red\n").commit("2026-01-02");
    tree.append(FILE, "}{").commit("2026-01-03");
    tree.soak(UNLISTED).commit("2026-01-04");
    assert_waits_until_after(tree.soak(INFORMING), "2026-01-14");
    tree.soak(UNLISTED).append(FILE, "}{").commit("2026-01-05");
    assert_waits_until_after(tree.soak(INFORMING), "2026-01-14");
}

#[test]
fn a_missing_object_matters_only_where_it_hides_the_answer() {
    let tree = soaking();
    tree.write(OTHER_FILE, "# One.\n").edit(FILE, "v1", "v2").commit("2026-02-01");
    tree.write(OTHER_FILE, "# Two.\n").edit(FILE, "1h", "2h").commit("2026-02-05");
    lose(&tree, &format!("HEAD~:{OTHER_FILE}"));
    lose(&tree, &format!("HEAD~2:{FILE}"));
    tree.edit(FILE, UNLISTED, INFORMING);
    assert_eq!(found(&tree.judge("2026-02-15")), NONE);
    assert_eq!(found(&tree.judge("2026-02-14").says("git fetch --refetch")), ["unverified"]);
    lose(&tree, &format!("HEAD:{FILE}"));
    assert_eq!(found(&tree.judge("2026-06-01")), ["unverified"]);
}

#[test]
fn the_criteria_are_errors_only_for_a_job_that_moves_up() {
    let tree = Sandbox::tree();
    let seldom = |boards| periodic("ci-soak", boards).replace("interval: 1h", "cron: 0 4 * * *").replace("OWNER: ", "");
    tree.periodics(&[seldom(INFORMING)]).commit("2026-01-01");
    assert_eq!(found(&tree.check(&[]).exits(0)), ["missing-owner"]);
    tree.periodics(&[seldom(BLOCKING)]);
    assert_eq!(tree.judge("2026-06-01").errors(), ["promotion/blocking-budget"]);
    tree.commit("2026-06-01");
    tree.check(&[]).exits(0);
}

#[test]
fn the_budget_of_an_undecorated_job_is_bootstraps_timeout() {
    for (args, expected) in [("--timeout=151, --", &["blocking-budget"][..]), ("--timeout=150, --, --timeout=200", &[])]
    {
        let job = periodic("ci-soak", BLOCKING).replace("decorate: true", "decorate: false");
        let tree = Sandbox::tree();
        assert_eq!(found(&tree.periodics(&[job + &format!("      args: [{args}]\n")]).check(&[])), expected);
    }
}

#[test]
fn a_tide_milestone_is_a_warning_and_a_declared_freeze_an_error() {
    let tree = soaking();
    let tide =
        "tide:\n  queries:\n  - {repos: [kubernetes/kubernetes], includedBranches: [master], milestone: v1.37}\n";
    tree.append("config/prow/config.yaml", tide).commit("2026-01-02");
    assert_eq!(found(&tree.soak(INFORMING).judge("2026-02-01").exits(0)), ["frozen"]);
    tree.write("jobs.toml", "version = 1\nname = \"a\"\n[[freeze]]\nfrom = 2026-01-10\nuntil = 2026-02-01\n");
    assert_eq!(tree.judge("2026-02-01").errors(), ["promotion/frozen", "promotion/too-soon"]);
    assert_waits_until_after(&tree, "2026-02-06");
}

#[test]
fn a_change_cannot_loosen_its_own_judgement() {
    let (tree, head) = (soaking(), "version = 1\nname = \"a\"\n");
    tree.write("jobs.toml", format!("{head}[[freeze]]\nfrom = 2026-03-01\nuntil = 2026-03-31\n")).commit("2026-01-02");
    tree.soak(INFORMING).write("jobs.toml", format!("{head}[ladder]\ninforming_board = \"x\"\ndays.unlisted = 0\n"));
    assert_waits_until_after(&tree, "2026-01-14");
    assert_eq!(found(&tree.judge("2026-03-10")), ["frozen"]);
}

#[test]
fn a_ladder_waiver_covers_only_the_change_that_adds_it() {
    let tree = soaking();
    let waived =
        |boards| format!("# jobgen: allow promotion/too-soon -- agreed in {LINK}\n{}", periodic("ci-soak", boards));
    let idle = tree.periodics(&[waived(UNLISTED)]).judge("2026-01-02");
    assert_eq!(idle.findings("manifest/unused-waiver").len(), 1);
    assert_eq!(tree.periodics(&[waived(INFORMING)]).judge("2026-01-02").exits(0).json()["summary"]["waived"], 1);
    tree.commit("2026-01-02");
    assert_eq!(tree.check(&[]).findings("").len(), 0);
    assert_eq!(found(&tree.periodics(&[waived(BLOCKING)]).judge("2026-01-03")), ["too-soon"]);
}

/// Appends ledger entries of `ci-soak`, and renders.
fn enter<'s>(tree: &'s Sandbox, entries: &[(&str, &str)]) -> &'s Sandbox {
    for (to, date) in entries {
        tree.append("jobs.toml", &entry("ci-soak", to, date));
    }
    tree.run(&["render"]).exits(0);
    tree
}

#[test]
fn back_dating_a_ledger_entry_gains_nothing() {
    for is_output_kept in [true, false] {
        let tree = manifest("");
        tree.write(".gitignore", if is_output_kept { "" } else { "generated.yaml" });
        enter(&tree, &[("unlisted", "2025-01-01")]).commit("2026-01-01");
        assert_waits_until_after(enter(&tree, &[("informing", "2025-06-01")]), "2026-01-14");
        tree.append("jobs.toml", "[[freeze]]\nfrom = 2026-03-01\nuntil = 2026-03-31\n");
        assert_eq!(found(&tree.judge("2026-03-10")), ["frozen"]);
        assert_eq!(found(&enter(&tree, &[("blocking", "2025-09-01")]).judge("2026-06-01")), ["skipped-stage"]);
    }
}

#[test]
fn a_back_dated_creation_gains_nothing_where_the_output_is_not_committed() {
    let tree = manifest("");
    tree.commit("2026-01-01");
    assert_waits_until_after(enter(&tree, &[("unlisted", "2025-01-01"), ("informing", "2025-06-01")]), "2026-01-14");
}

#[test]
fn the_ledgers_date_counts_if_it_is_later_and_a_move_is_reported_once() {
    let tree = manifest("");
    enter(&tree, &[]).commit("2026-01-01");
    enter(&tree, &[("unlisted", "2026-02-01")]).commit("2026-02-01");
    assert_eq!(found(&enter(&tree, &[("informing", "2026-02-10")]).judge("2026-02-10")), ["too-soon"]);
    let waiver = format!(
        "[[waiver]]\nrule = \"promotion/too-soon\"\njob = \"ci-soak\"\nreason = \"Agreed.\"\nlink = \"{LINK}\"\n"
    );
    assert_eq!(tree.append("jobs.toml", &waiver).judge("2026-02-10").exits(0).json()["summary"]["waived"], 1);
}

#[test]
fn merged_entries_cannot_be_changed_deleted_or_reordered() {
    let tree = manifest("");
    let start = tree.read("jobs.toml");
    let (first, second) = (entry("ci-soak", "unlisted", "2026-01-01"), entry("pull-soak", "manual", "2026-01-01"));
    enter(tree.append("jobs.toml", &(first.clone() + &second)), &[]).commit("2026-01-01");
    let judge = |entries: &[&str]| {
        found(&enter(tree.write("jobs.toml", start.clone() + &entries.concat()), &[]).judge("2026-06-01"))
    };
    assert_eq!(judge(&[&first.replace("2026", "2025"), &second]), ["rewritten-ledger"]);
    assert_eq!(judge(&[&first]), ["rewritten-ledger"]);
    assert_eq!(judge(&[&second, &first]), ["rewritten-ledger"]);
    assert_eq!(judge(&[&first, &entry("ci-soak", "informing", "2026-02-01"), &second]), NONE);
}

#[test]
fn mending_a_manifest_that_was_merged_broken_does_not_free_its_ledger() {
    let tree = manifest("");
    enter(&tree, &[("unlisted", "2026-01-01")]).commit("2026-01-01");
    let sound = tree.read("jobs.toml");
    tree.append("jobs.toml", "[broken").commit("2026-01-02");
    assert_eq!(found(&tree.write("jobs.toml", &sound).judge("2026-06-01")), NONE);
    let back_dated = sound.replace("2026-01-01", "2025-01-01");
    assert_eq!(found(&tree.write("jobs.toml", back_dated).judge("2026-06-01")), ["rewritten-ledger"]);
    let shallow = clone(&tree, &["--depth=1"]);
    assert_eq!(found(&shallow.write("jobs.toml", &sound).judge("2026-06-01")), ["unverified"]);
}

#[test]
fn a_new_manifest_may_import_a_stage_but_not_invent_one() {
    let imported = "[[promotion]]\njob = \"ci-soak\"\nto = \"informing\"\ndate = 2020-01-01\nimported = true\n";
    let adopt = |boards: Option<&str>, entries: &str| {
        let tree = Sandbox::tree();
        tree.periodics(&boards.map(|boards| periodic("ci-soak", boards)).into_iter().collect::<Vec<_>>())
            .commit("2026-01-01");
        enter(tree.remove(FILE).write("jobs.toml", manifest("").read("jobs.toml") + entries), &[]);
        tree
    };
    let errors = |tree: Sandbox| tree.judge("2026-06-01").errors();
    let climbed = entry("ci-soak", "unlisted", "2020-01-01") + &entry("ci-soak", "informing", "2021-01-01");
    assert_eq!(errors(adopt(None, &climbed)), ["promotion/skipped-stage"]);
    assert_eq!(errors(adopt(None, imported)), ["promotion/skipped-stage"]);
    assert_eq!(errors(adopt(Some(UNLISTED), imported)), ["promotion/false-import"]);

    let tree = adopt(Some(INFORMING), imported);
    tree.judge("2026-01-10").exits(0);
    tree.commit("2026-01-10");
    assert_waits_until_after(enter(&tree, &[("blocking", "2026-01-20")]), "2026-01-30");
}
