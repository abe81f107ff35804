//! `promote` and `demote`.

use jiff::ToSpan;

use crate::support::{Run, Sandbox};

pub const LINK: &str = "https://example.com/pull/1";
const OUTPUT: &str = "config/jobs/example/generated.yaml";

/// A tree whose manifest has `pull-soak`, `pull-docs` and `ci-soak`. It ends in the table of `ci-soak`, and then `more`.
pub fn manifest(more: &str) -> Sandbox {
    let tree = Sandbox::tree();
    let text = format!(
        r#"version = 1
name = "example" # stays as it is

[defaults]
file = "{OUTPUT}"
repo = "kubernetes/kubernetes"
cluster = "k8s-infra-prow-build"
decorate = true
image = "example.com/runner:v1"
command = ["soak", "a", "b", "c", "d", "e"]
cpu = 1
memory = "1Gi"
dashboards = ["sig-testing-misc"]
presubmit.path_alias = "k8s.io/kubernetes"

[presubmit.pull-soak]

[presubmit.pull-docs]
command = ["make", "docs"]
run_if_changed = "^docs/"

[periodic.ci-soak]
interval = "1h"
labels = {{ "prow.k8s.io/refs.org" = "example", "prow.k8s.io/refs.repo" = "app" }}
alert = "owners@example.com"
description = "OWNER: sig-node"
{more}"#
    );
    tree.write("jobs.toml", text);
    tree
}

pub fn entry(job: &str, to: &str, date: &str) -> String {
    format!("\n[[promotion]]\njob = \"{job}\"\nto = \"{to}\"\ndate = {date}\nlink = \"{LINK}\"\n")
}

/// Runs `jobgen WORDS` on `today`. A command that fails must leave the files as they were.
#[track_caller]
fn order(tree: &Sandbox, words: &str, today: &str) -> Run {
    let files = || ["jobs.toml", OUTPUT].map(|path| std::fs::read(tree.path(path)).ok());
    let before = files();
    let run = Run::of(tree.jobgen().args(words.split(' ')).args(["--link", LINK, "--today", today]));
    assert!(run.code == 0 || files() == before, "{run:?}");
    run
}

#[test]
fn a_promotion_appends_renders_and_describes_itself() {
    let tree = manifest(&entry("ci-soak", "unlisted", "2026-01-01"));
    let before = tree.read("jobs.toml");
    order(&tree, "promote ci-soak", "2026-01-14").exits(1).says("on or after 2026-01-15");
    order(&tree, "promote ci-soak", "2026-01-15")
        .exits(0)
        .says("## Promote `ci-soak` to informing")
        .says("- [ ] SIG Release");
    assert_eq!(tree.read("jobs.toml"), before + &entry("ci-soak", "informing", "2026-01-15"));
    assert!(tree.read(OUTPUT).contains("sig-release-master-informing"));
    order(&tree, "promote ci-soak", "2026-02-14").exits(0);
    order(&tree, "promote ci-soak", "2026-06-01").exits(1).says("top of its ladder");
    tree.check(&[]).exits(0);
}

#[test]
fn the_first_entry_records_the_creation_from_git_or_starts_the_clock() {
    let tree = manifest("");
    let before = tree.read("jobs.toml");
    order(&tree, "promote ci-soak", "2026-03-01").exits(0).says("not promoted yet").says("on or after 2026-03-15");
    assert_eq!(tree.read("jobs.toml"), before.clone() + &entry("ci-soak", "unlisted", "2026-03-01"));

    tree.write("jobs.toml", &before).commit("2026-01-01");
    order(&tree, "promote ci-soak", "2026-01-14").exits(1).says("on or after 2026-01-15");
    order(&tree, "promote ci-soak", "2026-01-15").exits(0);
    assert_eq!(
        tree.read("jobs.toml"),
        before + &entry("ci-soak", "unlisted", "2026-01-01") + &entry("ci-soak", "informing", "2026-01-15")
    );
    tree.check(&["--base", "HEAD", "--today", "2026-01-15"]).exits(0);
    tree.commit("2026-02-01");
    order(&tree, "promote ci-soak", "2026-02-20").exits(1).says("on or after 2026-03-03");
}

#[test]
fn only_a_presubmit_on_some_paths_may_go_straight_to_optional() {
    let tree = manifest("");
    order(&tree, "promote pull-soak --to optional", "2026-01-01").exits(1).says("promotion/skipped-stage");
    order(&tree, "promote pull-docs --to optional", "2026-01-01").exits(0);
    order(&tree, "promote pull-soak", "2026-01-01").exits(0).says("to silent");
    tree.check(&[]).exits(0);
}

#[test]
fn a_promotion_is_refused_with_its_reason() {
    let refusal = |more: &str, today| {
        order(&manifest(&(entry("ci-soak", "unlisted", "2026-01-01") + more)), "promote ci-soak", today).exits(1)
    };
    refusal("[[freeze]]\nfrom = 2026-03-01\nuntil = 2026-03-31\n", "2026-03-31").says("on or after 2026-04-01");
    refusal("[[ceiling]]\nwhere.job = \"ci-soak\"\nstage = \"unlisted\"\nreason = \"Slow.\"\n", "2026-03-01")
        .says("Slow.");
    let ownerless =
        manifest(&(entry("ci-soak", "unlisted", "2026-01-01") + "[patch.ci-soak]\ndescription = \"Soaks.\"\n"));
    order(&ownerless, "promote ci-soak", "2026-03-01").exits(0).says("warning[promotion/missing-owner]");
    refusal("", "2025-12-31").says("last entry is dated 2026-01-01");

    let tree = manifest("");
    order(&tree, "promote ci-sock", "2026-01-01").exits(2).says("did you mean `ci-soak`?");
    tree.run(&["promote", "--link", LINK, "--", "--output=x"]).exits(2).says("there is no job");
    tree.run(&["promote", "ci-soak", "--link", "soon"]).exits(2).says("give a URL");
}

#[test]
fn a_demotion_ignores_freezes_and_goals_and_retirement_ends_a_ledger() {
    let obstacles =
        "[[freeze]]\nfrom = 2026-03-01\nuntil = 2026-03-31\n[[require]]\ngoal = \"Tracked\"\nstage = \"informing\"\n";
    let tree = manifest(
        &(entry("ci-soak", "unlisted", "2026-01-01") + &entry("ci-soak", "informing", "2026-02-01") + obstacles),
    );
    order(&tree, "demote ci-soak --to blocking", "2026-03-10").exits(1).says("not below");
    order(&tree, "demote ci-soak", "2026-03-10").exits(0).says("from informing to unlisted");
    tree.check(&[]).exits(0);
    order(&tree, "demote ci-soak", "2026-03-11").exits(1).says("bottom of its ladder");

    tree.edit("jobs.toml", "[periodic.ci-soak]", "[periodic.ci-other]").edit(
        "jobs.toml",
        "stage = \"informing\"\n",
        "",
    );
    order(&tree, "demote ci-soak", "2026-03-12").exits(2).says("--to retired");
    order(&tree, "demote ci-soak --to retired", "2026-03-12").exits(0);
    tree.check(&[]).exits(0);
    order(&tree, "demote ci-soak --to retired", "2026-03-12").exits(1);
}

#[test]
fn the_manifests_bytes_survive_in_every_layout() {
    let tree = manifest("");
    let plain = tree.read("jobs.toml");
    let promoted = |text: &str| {
        order(tree.write("jobs.toml", text), "promote ci-soak", "2026-03-01").exits(0);
        tree.check(&[]).exits(0);
        tree.read("jobs.toml")
    };
    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    assert_eq!(
        promoted(&windows(plain.trim_end())),
        windows(&(plain.clone() + &entry("ci-soak", "unlisted", "2026-03-01")))
    );

    let inline = |job, to| format!("{{ job = \"{job}\", to = \"{to}\", date = 2026-03-01, link = \"{LINK}\" }}");
    let (old, new) = (inline("pull-soak", "manual"), inline("ci-soak", "unlisted"));
    for (before, after) in [
        ("[]".to_owned(), format!("[{new}]")),
        (format!("[{old}] # all"), format!("[{old}, {new}] # all")),
        (format!("[\n    {old} # first\n]"), format!("[\n    {old}, # first\n    {new},\n]")),
    ] {
        assert_eq!(
            promoted(&windows(&format!("promotion = {before}\n{plain}"))),
            windows(&format!("promotion = {after}\n{plain}"))
        );
    }
}

#[test]
fn no_sequence_of_moves_yields_a_ledger_that_check_refuses() {
    const ORDERS: [&str; 8] = [
        "promote",
        "promote",
        "promote",
        "promote",
        "promote --to optional",
        "demote",
        "demote --to manual",
        "demote --to retired",
    ];
    for seed in 0..3 {
        let mut random = fastrand::Rng::with_seed(seed);
        let tree = manifest("[[freeze]]\nfrom = 2026-03-01\nuntil = 2026-03-31\n");
        let (mut today, mut written) = (jiff::civil::date(2026, 1, 1), 0);
        for _ in 0..25 {
            today += random.i32(-10..25).days();
            let words =
                format!("{} {}", ORDERS[random.usize(..8)], ["ci-soak", "pull-soak", "pull-docs"][random.usize(..3)]);
            let run = order(&tree, &words, &today.to_string());
            assert!(run.code < 2, "seed {seed}: {run:?}");
            written += usize::from(run.code == 0);
        }
        // The ledger only grows, so a fault on the way would still be there.
        assert_eq!(tree.check(&["--today", "2030-01-01"]).errors(), [""; 0], "seed {seed}");
        assert!(written >= 5, "seed {seed}");
    }
}
