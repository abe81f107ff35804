//! The shipped manifest: the proposal's three jobs, step by step, and every shortcut.

use serde_json::{Value as Json, json};

use crate::support::{SHIPPED_JOBS, Sandbox};

const V1: &str = "ci-crio-cgroupv1-node-e2e-conformance";
const V2: &str = "ci-crio-cgroupv2-node-e2e-conformance";
const PULL: &str = "pull-kubernetes-node-crio-e2e";
const SIG: &str = "kubernetes-sig-node-test-failures@googlegroups.com";

/// The shipped manifest in a whole tree, with this ledger instead of its own.
fn with_ledger(entries: &[(&str, &str, &str)]) -> Sandbox {
    let tree = Sandbox::tree();
    let shipped = Sandbox::shipped().read("jobs.toml").replace("root = \"golden\"", "root = \".\"");
    tree.write("jobs.toml", shipped.split("[[promotion]]").next().unwrap());
    for (job, to, date) in entries {
        tree.append(
            "jobs.toml",
            &format!(
                "[[promotion]]\njob = \"{job}\"\nto = \"{to}\"\ndate = {date}\nlink = \"https://example.com/1\"\n"
            ),
        );
    }
    tree.render();
    tree
}

fn assert_upstream_accepts(tree: &Sandbox) {
    let refused = tree
        .check(&[])
        .errors()
        .into_iter()
        .filter(|rule| !["manifest/unmet-goal", "intent/missing-file"].contains(&rule.as_str()));
    assert_eq!(refused.collect::<Vec<_>>(), Vec::<String>::new());
}

#[test]
fn the_periodics_climb_to_blocking() {
    let steps = [
        ("unlisted", "2026-01-01", "sig-node-cri-o", SIG.to_owned()),
        ("informing", "2026-01-15", "sig-release-master-informing, sig-node-cri-o", SIG.to_owned()),
        (
            "blocking",
            "2026-02-14",
            "sig-release-master-blocking, sig-node-cri-o",
            format!("{SIG}, release-team@kubernetes.io"),
        ),
        ("informing", "2026-02-14", "sig-release-master-informing, sig-node-cri-o", SIG.to_owned()),
    ];
    let mut ledger = Vec::new();
    for (stage, date, boards, alert) in steps {
        ledger.extend([(V1, stage, date), (V2, stage, date)]);
        let tree = with_ledger(&ledger);
        for name in [V1, V2] {
            let annotations = &tree.job(SHIPPED_JOBS, name)["annotations"];
            assert_eq!(
                (&annotations["testgrid-dashboards"], &annotations["testgrid-alert-email"]),
                (&json!(boards), &json!(alert))
            );
        }
        assert_upstream_accepts(&tree);
    }
}

#[test]
fn the_presubmit_climbs_to_required() {
    let entry = format!("    - name: {PULL}\n");
    let steps = [
        ("manual", "2026-01-01", [false, true, false], "", String::new()),
        (
            "silent",
            "2026-01-01",
            [true, true, true],
            "",
            format!("{entry}      optional: true\n      skip_report: true\n"),
        ),
        ("optional", "2026-01-15", [true, true, false], "", format!("{entry}      optional: true\n")),
        ("required", "2026-01-29", [true, false, false], "presubmits-kubernetes-blocking, ", entry.clone()),
    ];
    let fixture = "config/tests/jobs/policy/presubmit-jobs.yaml";
    let untouched = Sandbox::tree().read(fixture);
    let mut ledger = Vec::new();
    for (stage, date, flags, board, listed) in steps {
        ledger.push((PULL, stage, date));
        let tree = with_ledger(&ledger);
        let job = tree.job(SHIPPED_JOBS, PULL);
        assert_eq!(
            ["always_run", "optional", "skip_report"].map(|flag| job[flag].clone()),
            flags.map(Json::from),
            "{stage}"
        );
        assert_eq!(job["annotations"]["testgrid-dashboards"], format!("{board}sig-node-presubmits, sig-node-cri-o"));
        assert_eq!(tree.read(fixture), untouched.replace("always_run:\n", &format!("always_run:\n{listed}")));
        assert_upstream_accepts(&tree);
    }
}

#[test]
fn every_shortcut_is_refused() {
    const PULL_V2: &str = "pull-crio-cgroupv2-systemd-node-e2e-conformance";
    let created = (V1, "unlisted", "2026-01-01");
    let (informing, silent) = ((V1, "informing", "2026-01-15"), (PULL, "silent", "2026-01-01"));
    for (ledger, rule, says) in [
        (vec![(V1, "informing", "2026-01-01")], "skipped-stage", "start it at unlisted"),
        (vec![created, (V1, "blocking", "2026-06-01")], "skipped-stage", "skipping informing"),
        (vec![created, (V1, "informing", "2026-01-14")], "too-soon", "on or after 2026-01-15"),
        (vec![created, informing, (V1, "blocking", "2026-02-13")], "too-soon", "on or after 2026-02-14"),
        (
            vec![created, informing, (V1, "unlisted", "2026-03-01"), (V1, "informing", "2026-03-02")],
            "too-soon",
            "on or after 2026-03-15",
        ),
        (vec![(PULL, "optional", "2026-01-01")], "skipped-stage", "a new job starts at optional"),
        (vec![silent, (PULL, "required", "2026-06-01")], "skipped-stage", "skipping optional"),
        (vec![silent, (PULL, "optional", "2026-01-14")], "too-soon", "on or after 2026-01-15"),
        (
            vec![silent, (PULL, "optional", "2026-01-15"), (PULL, "required", "2026-01-28")],
            "too-soon",
            "on or after 2026-01-29",
        ),
        (vec![created, (V1, "informing", "2026-08-26")], "frozen", "on or after 2026-08-27"),
        (vec![(V1, "unlisted", "2026-07-20"), (V1, "informing", "2026-08-27")], "too-soon", "on or after 2026-09-07"),
        (vec![(PULL_V2, "silent", "2026-01-01")], "above-ceiling", "optional and on request"),
        (vec![created, (V1, "informing", "2025-12-01")], "out-of-order", "previous one"),
        (vec![(V1, "unlisted", "2026-10-02")], "future-date", "today is 2026-10-01"),
        (vec![(&V1[1..], "unlisted", "2026-01-01")], "unknown-job", V1),
    ] {
        let tree = with_ledger(&ledger);
        tree.append("jobs.toml", "[[freeze]]\nfrom = 2026-07-23\nuntil = \"2026-08-26\"\n");
        let run = tree.check(&["--today", "2026-10-01"]).exits(1).says(says);
        let refusals: Vec<String> = run.errors().into_iter().filter(|rule| rule.starts_with("promotion/")).collect();
        assert_eq!(refusals, [format!("promotion/{rule}")], "{ledger:?}");
    }
}

#[test]
fn no_layer_gets_around_the_ladder() {
    let tree = with_ledger(&[]);
    tree.append("jobs.toml", &format!("[patch.{V2}]\nadd.dashboards = [\"sig-release-master-blocking\"]\n[patch.{PULL}]\nalways_run = true\noptional = false\n"));
    tree.run(&["render"]).exits(0).says("only the ledger sets a stage");
    assert_eq!(tree.job(SHIPPED_JOBS, V2)["annotations"]["testgrid-dashboards"], "sig-node-cri-o");
    assert_eq!(tree.job(SHIPPED_JOBS, PULL)["always_run"], false);
}

#[test]
fn goals_bind_but_never_hold_up_a_demotion() {
    assert_eq!(with_ledger(&[]).check(&[]).exits(1).findings("manifest/unmet-goal").len(), 3);
    let shipped = Sandbox::shipped();
    shipped.append(
        "jobs.toml",
        &format!(
            "[[promotion]]\njob = \"{PULL}\"\nto = \"manual\"\ndate = 2026-01-01\nlink = \"https://example.com/1\"\n"
        ),
    );
    assert_eq!(shipped.render().check(&[]).exits(0).findings("manifest/unmet-goal")[0]["severity"], "warning");
}

#[test]
fn the_shipped_manifest_is_clean_and_fits_the_printed_schemas() {
    let shipped = Sandbox::shipped();
    let run = shipped.render().check(&[]).exits(0);
    assert_eq!((run.findings(""), &run.json()["summary"]["jobs"]), (vec![], &json!(8)));
    let prow = jsonschema::validator_for(&shipped.run(&["schema", "--prow"]).json()).unwrap();
    let mut jobs = shipped.yaml(&format!("golden/{SHIPPED_JOBS}"));
    assert!(prow.is_valid(&jobs));
    jobs["periodics"][0]["spec"]["containers"][0]["imag"] = json!("x");
    assert!(!prow.is_valid(&jobs));
    let manifest = jsonschema::validator_for(&shipped.run(&["schema"]).json()).unwrap();
    assert!(
        manifest.is_valid(&json!({"version": 1, "name": "a"}))
            && !manifest.is_valid(&json!({"version": 1, "name": "a", "axes": {}}))
    );
}
