//! `jobgen import`, and `render --adopt` after it.

use std::collections::BTreeSet;

use serde_json::json;

use crate::support::Sandbox;

const BASE: &str = "config/jobs/kubernetes/base.yaml";
pub const IMPORT: [&str; 4] = ["import", "config/jobs/kubernetes", "--into", "config/jobs/kubernetes"];
const MANIFEST: &str = "config/jobs/kubernetes/jobs.toml";

fn adopt(tree: &Sandbox) -> crate::support::Run {
    tree.run(&["render", "--adopt", "--config", MANIFEST])
}

#[test]
fn import_reads_only_and_adopting_changes_no_meaning() {
    let tree = Sandbox::tree();
    tree.commit("2026-01-05");
    let before = tree.snapshot();
    tree.run(&IMPORT).exits(0).says("jobgen render --adopt");
    assert!(before.iter().all(|(path, content)| tree.read(path).as_bytes() == content));
    let manifest = tree.read(MANIFEST);
    for (job, stage) in [
        ("ci-kubernetes-unit", "blocking"),
        ("ci-kubernetes-integration", "informing"),
        ("pull-kubernetes-unit", "required"),
    ] {
        assert!(
            manifest.contains(&format!("job = \"{job}\"\nto = \"{stage}\"\ndate = 2026-01-05\nimported = true")),
            "{manifest}"
        );
    }
    tree.run(&IMPORT).exits(2).says("exists already");
    tree.run(&["render", "--config", MANIFEST]).exits(1).says("--adopt");
    assert_eq!(tree.check(&[]).errors(), ["manifest/output-path"]);
    adopt(&tree).exits(0).says(&format!("adopted {BASE}"));
    tree.check(&["--base", "HEAD"]).exits(0);
    assert_eq!(tree.run(&["diff", "--base", "HEAD", "--format", "json"]).json()["jobs"], json!([]));
}

#[test]
fn a_file_whose_jobs_would_change_is_not_adopted() {
    let tree = Sandbox::tree();
    tree.run(&IMPORT).exits(0);
    let before = tree.edit(BASE, "interval: 1h", "interval: 2h").snapshot();
    adopt(&tree).exits(1).says("changes `interval` from 2h to 1h");
    assert_eq!(tree.snapshot(), before);
}

#[test]
fn the_imported_mark_is_no_way_around_the_ladder() {
    let tree = Sandbox::tree();
    tree.commit("2026-01-05");
    tree.run(&IMPORT).exits(0);
    adopt(&tree).exits(0);
    tree.edit(MANIFEST, "to = \"informing\"\ndate = 2026-01-05", "to = \"blocking\"\ndate = 2020-01-01");
    adopt(&tree).exits(0);
    assert!(
        tree.check(&["--base", "HEAD", "--today", "2026-01-06"])
            .exits(1)
            .errors()
            .iter()
            .any(|rule| rule.starts_with("promotion/"))
    );
}

#[test]
fn twins_axes_comments_presets_and_waivers_come_along() {
    let job = |name: &str, runtime: &str, extra: &str| {
        format!(
            "- name: {name}-e2e-{runtime}\n  {extra}\n  spec:\n    containers:\n    - image: example.com/a:v1\n      command: [runner.sh]\n      args:\n      - --zone=a\n      \
             - --runtime={runtime}\n      - --timeout=80m # a hard cap\n"
        )
    };
    let [periodics, presubmits] = [("ci", "interval: 240m"), ("pull", "optional: true")]
        .map(|(name, extra)| ["crio", "containerd"].map(|runtime| job(name, runtime, extra)).concat());
    let presets = "presets:\n- labels: {preset-a: 'true'}\n  volumes:\n  - name: key\n    secret: {secretName: key, defaultMode: 0400}\n";
    let presubmits: String = presubmits.lines().map(|line| format!("  {line}\n")).collect();
    let sandbox = Sandbox::new();
    sandbox.write("in/e2e.yaml", format!("{presets}periodics:\n# Covers the default runtime.\n# jobgen: allow intent/tag-typo -- ours\n{periodics}presubmits:\n  a/b:\n{presubmits}"));
    sandbox.run(&["import", "in", "--into", "out"]).exits(0);
    let manifest = sandbox.read("out/jobs.toml");
    for part in [
        "[axis.runtime.crio]",
        "presubmit.name = \"pull-e2e-{{runtime}}\"",
        "# Covers the default runtime.",
        "a hard cap",
        "[[preset]]",
        "[[waiver]]",
        "\"240m\"",
    ] {
        assert!(manifest.contains(part), "{part} is not in\n{manifest}");
    }
    sandbox.run(&["-C", "out", "render"]).exits(0);
    assert!(sandbox.read("out/config/jobs/e2e.yaml").contains("defaultMode: 0400"));
}

#[test]
fn a_comment_stands_at_the_setting_of_the_job_that_made_it() {
    let job = |name: &str, trigger: &str, memory: &str, comment: &str| {
        format!(
            "  - name: {name}\n    {trigger}\n    spec:\n      containers:\n      - image: a\n        command: [make, test]\n        \
             resources:\n          limits: {{cpu: 1, memory: {memory}}}\n          requests:\n            cpu: 1\n            memory: {memory} {comment}\n"
        )
    };
    let periodic = job("ci-unit", "interval: 1h", "2Gi", "");
    let presubmit = job("pull-unit", "optional: true", "9Gi", "# It builds first.");
    let sandbox = Sandbox::new();
    sandbox.write("in/a.yaml", format!("periodics:\n{periodic}presubmits:\n  a/b:\n{presubmit}"));
    sandbox.run(&["import", "in", "--into", "out"]).exits(0);
    let manifest = sandbox.read("out/jobs.toml");
    assert!(manifest.contains("# It builds first.\npresubmit.memory = \"9Gi\""), "{manifest}");
}

#[test]
fn a_runner_serves_one_runtime_and_is_named_for_what_it_does() {
    let job = |(name, runtime): &(&str, &str)| {
        format!(
            "- name: ci-{name}\n  interval: 1h\n  annotations: {{testgrid-tab-name: ci-{name}}}\n  spec:\n    containers:\n    - image: a\n      \
             command: [runner.sh]\n      args: [kubetest2, noop, --test=node, --, --repo-root=., --gcp-zone=us-central1-b, \
             '--label-filter=A && B isSubsetOf C', --focus-regex={name}, '--test-args=--container-runtime-endpoint={runtime}.sock']\n"
        )
    };
    let jobs = [("a", "crio"), ("b", "crio"), ("c", "crio"), ("d", "containerd"), ("e", "containerd")];
    let sandbox = Sandbox::new();
    sandbox.write("in/a.yaml", format!("periodics:\n{}", jobs.iter().map(job).collect::<String>()));
    sandbox.run(&["import", "in", "--into", "out"]).exits(0);
    let manifest: toml_edit::DocumentMut = sandbox.read("out/jobs.toml").parse().unwrap();
    for (name, runtime) in jobs {
        let used = &manifest["periodic"][&format!("ci-{name}")]["use"][0];
        assert_eq!(used.as_str().unwrap(), format!("kubetest2-node-{runtime}"), "{manifest}");
    }
    assert_eq!(manifest["defaults"]["command"][0].as_str(), Some("runner.sh"));
    assert_eq!(manifest["defaults"]["expand"]["tab"].as_str(), Some("{{name}}"));
}

#[test]
fn what_prow_refuses_or_would_be_lost_is_not_imported() {
    for (content, code, says) in [
        ("periodics:\n- name: a\n  colour: red\n", 1, "unknown field `colour`"),
        ("periodics: []\n---\nperiodics: []\n", 2, "second YAML document"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("in/a.yaml", content).run(&["import", "in", "--into", "out"]).exits(code).says(says);
        assert!(!sandbox.path("out").exists());
    }
}

#[test]
fn a_timeout_in_nanoseconds_stays_one() {
    let sandbox = Sandbox::new();
    let job = "{name: a, interval: 1h, decoration_config: {timeout: 7200000000000}, spec: {containers: [{image: a, command: [a]}]}}";
    sandbox.write("in/a.yaml", format!("periodics:\n- {job}\n")).run(&["import", "in", "--into", "out"]).exits(0);
    assert!(sandbox.read("out/jobs.toml").contains("decoration_config.timeout = 7200000000000\n"));
}

#[test]
fn a_bare_job_directory_is_adopted_in_place() {
    let sandbox = Sandbox::new();
    sandbox.write("src/a.yaml", "periodics:\n- {name: a, interval: 1h, spec: {containers: [{image: a}]}}\n");
    let errors = BTreeSet::from_iter(sandbox.check(&["src"]).errors());
    sandbox.run(&["import", "src", "--into", "src"]).exits(0);
    sandbox.run(&["render", "--adopt", "--config", "src/jobs.toml"]).exits(0).says("adopted src/a.yaml");
    let check = sandbox.check(&["src"]);
    assert_eq!((&check.json()["summary"]["jobs"], BTreeSet::from_iter(check.errors())), (&json!(1), errors));
}

fn imported(jobs: impl IntoIterator<Item = (&'static str, String)>) -> String {
    let job = |(name, pod)| format!("- {{name: {name}, interval: 1h, spec: {{{pod}}}}}\n");
    let sandbox = Sandbox::new();
    sandbox.write("in/a.yaml", format!("periodics:\n{}", jobs.into_iter().map(job).collect::<String>()));
    sandbox.run(&["import", "in", "--into", "out"]).exits(0);
    sandbox.read("out/jobs.toml")
}

#[test]
fn the_runtime_is_read_from_the_flags_and_a_job_states_the_one_in_which_it_differs() {
    let pod = |runtime: &str, more: &str| {
        format!(
            "containers: [{{image: a, command: [runner.sh], args: [kubetest2, noop, --test=node, --, '--test-args=\
             --container-runtime-endpoint=unix:///run/{runtime}/{runtime}.sock --container-runtime-pid-file= \
             --kubelet-flags=\"--cgroup-driver=systemd --cgroups-per-qos=true --cgroup-root=/{more}\"']}}]"
        )
    };
    let manifest = imported([
        ("ci-one", pod("crio", "")),
        ("ci-a-two", pod("crio", "")),
        ("ci-b-c-swap", pod("crio", " --fail-swap-on=false")),
        ("ci-like-crio", pod("containerd", "")),
    ]);
    let jobs = &manifest.parse::<toml_edit::DocumentMut>().unwrap()["periodic"];
    assert_eq!(jobs["ci-one"]["cell"].to_string().trim(), "{ runtime = \"crio\", driver = \"systemd\" }");
    assert_eq!(jobs["ci-like-crio"]["cell"]["runtime"].as_str(), Some("containerd"));
    assert_eq!(jobs["ci-b-c-swap"]["kubelet"]["fail-swap-on"].as_str(), Some("false"), "{manifest}");
    assert_eq!(manifest.matches("crio.sock").count(), 1);
}

#[test]
fn an_order_without_meaning_does_not_keep_jobs_from_sharing() {
    let pod = |[a, b, c]: [&str; 3]| {
        format!(
            "tolerations: [{{key: on-{a}}}, {{key: on-{b}}}, {{key: on-{c}}}], \
             containers: [{{image: a, env: [{{name: {a}, value: x}}, {{name: {b}, value: x}}, {{name: {c}, value: x}}]}}]"
        )
    };
    let manifest = imported([("a", pod(["A", "B", "C"])), ("b", pod(["C", "A", "B"])), ("c", pod(["B", "C", "A"]))]);
    assert_eq!(["A = ", "on-A"].map(|text| manifest.matches(text).count()), [1, 1], "{manifest}");
}

/// Imports and adopts, which must change nothing but headers, and then changes the job `a` through the manifest.
#[track_caller]
fn round_trip(sandbox: &Sandbox, path: &str, file: &str) {
    sandbox.commit("2026-01-05");
    let written = sandbox.read(file);
    sandbox.run(&["import", path, "--into", "team"]).exits(0);
    let render = ["render", "--adopt", "--config", "team/jobs.toml"];
    sandbox.run(&render).exits(0).says(&format!("adopted {file}"));
    assert_eq!(sandbox.read(file).split_inclusive('\n').skip(2).collect::<String>(), written);
    sandbox.run(&["diff", "--base", "HEAD", "--exit-code"]).exits(0);
    sandbox.check(&["--base", "HEAD"]).exits(0);
    sandbox.edit("team/jobs.toml", "a:v1", "a:v2").run(&render).exits(0);
    assert!(sandbox.read(file).ends_with(&written.replace("a:v1", "a:v2")));
    sandbox.edit(file, "a:v2", "a:v3").run(&["import", "--update", "--config", "team/jobs.toml"]).exits(0);
    assert!(sandbox.read("team/jobs.toml").contains("a:v3"));
}

const POD: &str = "decorate: true, spec: {containers: [{image: 'a:v1', command: [a]}]}";
const MAIN: &str = "prowjob_namespace: default # ours\npod_namespace: test-pods\ndecorate_all_jobs: false\n\
    plank:\n  default_decoration_configs:\n    '*':\n      utility_images: {clonerefs: c, initupload: i, entrypoint: e, sidecar: s}\n      \
    gcs_configuration: {bucket: b, path_strategy: explicit}\n      gcs_credentials_secret: s\n";

#[test]
fn in_repo_config_is_imported() {
    for file in [".prow.yaml", ".prow/unit.yaml"] {
        let sandbox = Sandbox::new();
        sandbox.write(file, format!("presubmits:\n- {{name: a, always_run: true, {POD}}}\n"));
        round_trip(&sandbox, file.split('/').next().unwrap(), file);
    }
}

#[test]
fn jobs_in_prows_main_config_are_imported_and_the_rest_of_it_stays_by_hand() {
    let (sandbox, main) = (Sandbox::new(), "prow/config.yaml");
    sandbox.write(main, format!("{MAIN}periodics:\n- {{name: a, interval: 1h, {POD}}}\n"));
    round_trip(&sandbox, "prow", main);
    let render = ["render", "--config", "team/jobs.toml"];
    sandbox.edit(main, "test-pods", "pods").run(&render).exits(0).says("0 files changed");
    let manifest = sandbox.read("team/jobs.toml");
    sandbox.write("team/jobs.toml", manifest.split("[periodic.a]").next().unwrap()).run(&render).exits(0);
    assert!(sandbox.read(main).ends_with(&MAIN.replace("test-pods", "pods")), "{}", sandbox.read(main));
}

#[test]
fn unknown_fields_are_imported_where_the_settings_lower_them() {
    let (sandbox, file) = (Sandbox::new(), "prow/jobs/a.yaml");
    let pod = POD.replace("command", "labels: {x: z}, command");
    sandbox.write("prow/config.yaml", MAIN);
    sandbox.write(
        file,
        format!("owner: us\nperiodics:\n- {{name: a, interval: 1h, colour: red, optional: true, {pod}}}\n"),
    );
    sandbox.write("jobs.toml", "version = 1\nname = \"tree\"\n[lint]\n\"prow/unknown-field\" = \"warning\"\n");
    round_trip(&sandbox, "prow/jobs", file);
    assert!(sandbox.read("team/jobs.toml").contains("unknown.colour = \"red\""));
}

#[test]
fn the_layout_that_the_roots_manifest_declares_holds_for_an_import() {
    let (sandbox, file) = (Sandbox::new(), "docs/ci/a.yaml");
    sandbox.write(file, format!("periodics:\n- {{name: a, interval: 1h, {POD}}}\n"));
    sandbox.write("jobs.toml", "version = 1\nname = \"tree\"\nprofile = \"prow\"\ntree.jobs = \"docs/ci\"\n");
    round_trip(&sandbox, "docs/ci", file);
}
