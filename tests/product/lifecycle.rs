//! Life with a manifest: releases, canaries, renames, retirements, and other Prow instances.

use serde_json::{Value as Json, json};

use crate::support::{JOBS, SHIPPED_JOBS, Sandbox};

fn entry(job: &str, to: &str) -> String {
    format!("[[promotion]]\njob = \"{job}\"\nto = \"{to}\"\ndate = 2026-01-01\nimported = true\n")
}

const RELEASES: &str = r#"args = ["--zone=a"]
[family.e2e]
axes = ["os", "release"]
expand.env.OS = "{{os}}"
periodic.name = "ci-{{os}}-{{release}}"
presubmit.name = "pull-{{os}}"
[axis.os.cos]
[axis.os.ubuntu]
[axis.release.master]
presubmit.branches = ["master"]
[axis.release.1-36]
released = true
image = "example.com/runner:v1-1.36"
presubmit.branches = ["release-1.36"]
periodic = { interval = "24h", dashboards = ["sig-release-1.36-informing"] }
"#;

#[test]
fn a_released_branch_does_not_follow_master_unasked() {
    let sandbox = Sandbox::new();
    let released = || {
        sandbox.render().jobs(JOBS).into_iter().filter(|job| job.to_string().contains("1.36")).collect::<Vec<Json>>()
    };
    sandbox.manifest(RELEASES);
    let (at_cut, text) = (released(), sandbox.read(JOBS));
    assert_eq!((at_cut.len(), &at_cut[0]["interval"]), (4, &json!("24h")));
    assert_eq!(sandbox.render().read(JOBS), text);

    sandbox.edit("jobs.toml", "--zone=a", "--zone=b").edit("jobs.toml", "[axis.os.ubuntu]", "[axis.os.flatcar]");
    sandbox.append("jobs.toml", "[patch.pull-cos]\ntimeout = \"1h\"\n");
    assert_eq!(released(), at_cut);
    assert!(sandbox.job(JOBS, "ci-flatcar-master").to_string().contains("--zone=b"));
    sandbox.check(&[]).exits(0);

    sandbox.append("jobs.toml", "[[override]]\nwhere.release = \"1-36\"\nflags.zone = \"c\"\n");
    assert!(released().iter().all(|job| job.to_string().contains("--zone=c")));
    sandbox.run(&["render", "--refresh"]).exits(0);
    assert_eq!(
        released().iter().map(|job| job["name"].as_str().unwrap()).collect::<Vec<_>>(),
        ["ci-cos-1-36", "ci-flatcar-1-36", "pull-cos", "pull-flatcar"]
    );
    sandbox.edit("jobs.toml", "released = true", "released = true\nretired = \"End of life.\"");
    assert_eq!(released(), Vec::<Json>::new());
}

#[test]
fn retiring_an_axis_value_is_one_edit_and_renames_nothing() {
    let (shipped, path) = (Sandbox::shipped(), format!("golden/{SHIPPED_JOBS}"));
    let before = shipped.render().jobs(&path);
    let kept = "ci-containerd-cgroupv1-cgroupfs-node-e2e-conformance";
    shipped.edit(
        "jobs.toml",
        "[axis.cgroup.v1]",
        &format!("[axis.cgroup.v1]\nretired = \"No image boots it.\"\nkeep = [\"{kept}\"]"),
    );
    let after = shipped.render().jobs(&path);
    assert!(
        after.len() == 5 && after.iter().all(|job| before.contains(job)) && after.iter().any(|job| job["name"] == kept)
    );
    // The required presubmit went with it, and the goal says so.
    assert_eq!(shipped.check(&[]).errors(), ["manifest/unmet-goal"]);
}

#[test]
fn a_canary_inherits_no_stage_alert_or_fork() {
    let sandbox = Sandbox::new();
    sandbox.manifest(&format!(
        r#"args = ["--zone=a"]
dashboards = ["sig-node-cri-o", "sig-node-release-blocking"]
annotations.fork-per-release = "true"
[periodic.ci-a]
tab = "a-tab"
alert = ["sig@example.com", "release-team@kubernetes.io"]
[presubmit.pull-a]
always_run = true
[canary.ci-a-canary]
of = "ci-a"
expires = 2026-03-01
flags.zone = "b"
[canary.pull-a-canary]
of = "pull-a"
expires = 2026-03-01
{}{}"#,
        entry("ci-a", "blocking"),
        entry("pull-a", "required")
    ));
    let canary = sandbox.render().job(JOBS, "ci-a-canary");
    assert_eq!(
        canary["annotations"],
        json!({"testgrid-dashboards": "sig-node-cri-o", "testgrid-alert-email": "sig@example.com"})
    );
    assert_eq!(canary["spec"]["containers"][0]["args"], json!(["--zone=b"]));
    let presubmit = sandbox.job(JOBS, "pull-a-canary");
    assert_eq!((presubmit.get("always_run"), &presubmit["optional"]), (None, &json!(true)));
    assert_eq!(sandbox.job(JOBS, "ci-a")["annotations"]["fork-per-release"], "true");
}

#[test]
fn help_for_a_generated_job_names_the_manifests_key() {
    let tree = Sandbox::tree();
    tree.manifest("[periodic.ci-a]\nannotations.testgrid-create-test-group = true").render();
    tree.check(&[]).exits(1).says("`testgrid-dashboards`; the manifest calls it `dashboards`");
}

#[test]
fn a_renamed_job_keeps_its_stage_and_its_clock() {
    let sandbox = Sandbox::new();
    sandbox.manifest(&format!("[periodic.ci-new]\nformerly = \"ci-old\"\n{}", entry("ci-old", "informing")));
    assert_eq!(
        sandbox.render().job(JOBS, "ci-new")["annotations"]["testgrid-dashboards"],
        "sig-release-master-informing"
    );
    sandbox.append(
        "jobs.toml",
        "[[promotion]]\njob = \"ci-new\"\nto = \"blocking\"\ndate = 2026-01-30\nlink = \"https://example.com/1\"\n",
    );
    sandbox.render().check(&[]).exits(1).says("on or after 2026-01-31");
}

#[test]
fn a_retired_name_can_be_used_afresh() {
    let sandbox = Sandbox::new();
    let ledger = entry("ci-a", "blocking")
        + "[[promotion]]\njob = \"ci-a\"\nto = \"retired\"\ndate = 2026-02-01\nlink = \"https://example.com/1\"\n";
    sandbox.manifest(&format!("[periodic.ci-b]\n{ledger}")).render().check(&[]).exits(0);
    assert_eq!(
        sandbox.manifest(&format!("[periodic.ci-a]\n{ledger}")).render().job(JOBS, "ci-a").get("annotations"),
        None
    );
}

#[test]
fn one_check_at_the_root_covers_every_manifest() {
    let tree = Sandbox::tree();
    for team in ["otter", "stoat"] {
        let text = Sandbox::new()
            .manifest(&format!("[presubmit.pull-{team}]\ndashboards = [\"sig-testing-misc\"]"))
            .read("jobs.toml");
        let path = format!("config/jobs/{team}/jobs.toml");
        tree.write(
            &path,
            text.replace("example.yaml", &format!("{team}/{team}.yaml")).replace("\"example\"", &format!("\"{team}\"")),
        );
        tree.run(&["-C", &format!("config/jobs/{team}"), "render"]).exits(0);
    }
    tree.check(&[]).exits(0);
    tree.append("config/jobs/stoat/jobs.toml", "timeout = \"1h\"\n");
    tree.check(&[]).exits(1).says("jobgen render --config config/jobs/stoat/jobs.toml");
    tree.check(&["config/jobs/otter"]).exits(0);
    tree.edit("config/jobs/stoat/jobs.toml", "\"stoat\"", "\"otter\"").check(&[]).exits(1).says("also named `otter`");
}

#[test]
fn another_prow_instance_sets_its_own_layout_boards_and_days() {
    let sandbox = Sandbox::new();
    let ledger = |job: &str, from: &str, to: &str| {
        entry(job, from)
            + &format!(
                "[[promotion]]\njob = \"{job}\"\nto = \"{to}\"\ndate = 2026-01-03\nlink = \"https://example.com/1\"\n"
            )
    };
    let manifest = r#"version = 1
name = "acme"
profile = "prow"
tree.jobs = "prow/jobs"
ladder = { informing_board = "watch", blocking_board = "gate", required_board = "", blocking_alert = "", repos = ["acme/app"], branch = "main", days = { informing = 2, optional = 2 } }
defaults = { file = "prow/jobs/app.yaml", image = "alpine", repo = "acme/app" }
periodic.Nightly.cron = "@daily"
presubmit.Unit.branches = ["main"]
"#;
    sandbox.write(
        "jobs.toml",
        manifest.to_owned() + &ledger("Nightly", "informing", "blocking") + &ledger("Unit", "optional", "required"),
    );
    assert_eq!(
        sandbox.render().job("prow/jobs/app.yaml", "Nightly")["annotations"],
        json!({"testgrid-dashboards": "gate"})
    );
    assert_eq!(sandbox.job("prow/jobs/app.yaml", "Unit")["optional"], false);
    sandbox.check(&[]).exits(0);
    assert_eq!(sandbox.edit("jobs.toml", "informing = 2", "informing = 3").check(&[]).errors(), ["promotion/too-soon"]);
}

#[test]
fn a_presubmits_branch_variants_share_one_test_group_and_tab() {
    let tree = Sandbox::tree();
    let own_board = "[testgrid]\ngroup = \"wg-own\"\nfile = \"config/testgrids/own.yaml\"\n";
    let variants = "[axis.release.a]\nbranches = [\"release-1\"]\n[axis.release.b]\nbranches = [\"release-2\"]\n";
    tree.manifest(&format!("dashboards = [\"wg-own-pulls\"]\n{own_board}{variants}[family.f]\naxes = [\"release\"]\npresubmit.name = \"pull-a\""));
    tree.render().check(&[]).exits(0);
}
