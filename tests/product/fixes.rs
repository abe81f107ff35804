//! `check --fix`. `rules.rs` runs each rule's own fix.

use serde_json::json;

use crate::support::Sandbox;

const FILE: &str = "config/jobs/example/example.yaml";
const ALL: &[&str] = &["check", "--fix", "--unsafe-fixes"];

fn job(name: &str) -> String {
    format!(
        r#"- name: {name} # ours
  cluster: k8s-infra-prow-build
  interval: 1h
  decorate: true
  labels:
    preset-k8s-ssh: "true"
  annotations:
    testgrid-dashboards: 'sig-testing-misc'
  extra_refs:
  - {{org: kubernetes, repo: kubernetes, base_ref: master, path_alias: k8s.io/kubernetes}}
  spec:
    containers:
    - image: example.com/runner:v1
      command: [runner.sh]
      env:
      - name: SKIP
        value: \[Flaky\]|\[Slow\]
      resources:
        requests: {{cpu: 1, memory: 1Gi}}
        limits: {{cpu: 1, memory: 1Gi}}
"#
    )
}

fn sound() -> String {
    format!("periodics:\n{}\n{}", job("ci-one"), job("ci-two"))
}

fn tree_with(text: &str) -> Sandbox {
    let tree = Sandbox::tree();
    tree.write(FILE, text);
    tree
}

#[test]
fn slips_are_restored_to_the_byte_however_the_file_is_saved() {
    let slips = [("decorate", "decorat"), ("-ssh", "-shh"), ("-misc", "-msic"), ("Flaky", "Flakey"), ("|", "")];
    let slipped = slips.iter().fold(sound(), |text, (right, wrong)| text.replace(right, wrong));
    for save in [|text: &str| text.to_owned(), |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"))] {
        let tree = tree_with(&save(&sound()));
        tree.commit("2026-01-05");
        tree.write(FILE, save(&slipped)).run(&["check", "--base", "HEAD", "--fix"]).exits(1).says("--unsafe-fixes");
        assert_eq!(tree.read(FILE), save(&slipped));
        tree.run(&[ALL, &["--base", "HEAD"]].concat()).exits(0).says("Fixed 10 findings in 1 file.");
        assert_eq!(tree.read(FILE), save(&sound()));
    }
}

#[test]
fn style_is_safe_to_fix_unless_it_is_part_of_a_value() {
    let script = "prow_ignored: |\n  echo \n";
    let untidy = sound().replace("[runner.sh]", "[ runner.sh ]  ").replace("\n\n", "\n\n\n\n\n");
    let tree = tree_with(&format!("\n{script}{}", untidy.trim_end()));
    tree.run(&["check", "--fix"]).exits(1).says("Fixable: 1 finding with `--fix --unsafe-fixes`.");
    assert_eq!(tree.read(FILE), format!("{script}{}", sound().replace("\n\n", "\n\n\n")));
}

#[test]
fn only_what_is_reported_is_fixed() {
    let waiver = "# jobgen: allow intent/tag-typo -- the suite spells it so\n- name: ci-two";
    let slipped = sound().replace("Flaky", "Flakey").replace("- name: ci-two", waiver);
    let (tree, elsewhere) = (tree_with(&slipped), format!("periodics:\n{}", job("ci-far").replace("Slow", "Slwo")));
    tree.write("config/jobs/far/far.yaml", &elsewhere).run(&[ALL, &[FILE]].concat()).exits(0);
    assert_eq!(tree.read(FILE), slipped.replacen("Flakey", "Flaky", 1));
    assert_eq!(tree.read("config/jobs/far/far.yaml"), elsewhere);
}

#[test]
fn a_shared_slip_is_mended_at_its_anchor_and_never_behind_a_jobs_back() {
    let labels = "labels:\n    preset-k8s-ssh: \"true\"";
    let shared = sound().replacen("labels:", "labels: &shared", 1).replace(labels, "labels: *shared");
    let slipped = shared.replace("-ssh", "-shh");
    let tree = tree_with(&slipped);
    tree.run(ALL).exits(0);
    assert_eq!(tree.read(FILE), shared);

    let waived = slipped.replace("- name: ci-two", "# jobgen: allow intent/undefined-preset -- no key\n- name: ci-two");
    tree.write(FILE, &waived).run(ALL).says("intent/undefined-preset");
    assert_eq!(tree.read(FILE), waived);
}

#[test]
fn a_fix_that_would_bring_an_error_is_left_out_and_the_others_are_made() {
    let address = sound().replacen("annotations:\n", "annotations:\n    testgrid-alert-emial: nobody\n", 1);
    let tree = tree_with(&address.replace("Flaky", "Flakey"));
    tree.run(ALL).exits(0).says("note: did not write `testgrid-alert-email`");
    assert_eq!(tree.read(FILE), address);
}

#[test]
fn the_fixture_follows_a_fixed_presubmit() {
    let job = job("pull-kubernetes-soak")
        .replace("interval: 1h", "always-run: true\n  optional: true\n  path_alias: k8s.io/kubernetes");
    let job: String = job.lines().filter(|line| !line.contains("_ref")).map(|line| format!("  {line}\n")).collect();
    let tree = tree_with(&format!("presubmits:\n  kubernetes/kubernetes:\n{job}"));
    tree.run(&[ALL, &[FILE]].concat()).exits(0).says("update the presubmit fixture");
    tree.run(&["check"]).exits(0);
}

const GENERATED: &str = "config/jobs/example/generated.yaml";
const MANIFEST: &str = r#"version = 1
name = "example"
root = "."

[periodic.ci-soak]
file = "config/jobs/example/generated.yaml"
cluster = "k8s-infra-prow-build"
decorate = true
image = "example.com/runner:v1"
command = ["make", "test"]
cpu = 1
memory = "1Gi"
interval = "1h"
dashboards = ['sig-testing-misc'] # ours
labels.preset-k8s-ssh = "true"
extra_refs = [{ org = "kubernetes", repo = "kubernetes", base_ref = "master", path_alias = "k8s.io/kubernetes" }]
"#;

#[test]
fn a_generated_job_is_mended_in_its_manifest_and_rendered() {
    let tree = Sandbox::tree();
    let output = tree.write("jobs.toml", MANIFEST).render().read(GENERATED);
    let slipped = MANIFEST.replace("-misc", "-msic").replace("-ssh", "-shh") + "labels.preset-long-gone = \"true\"\n";
    tree.write("jobs.toml", slipped).render().run(ALL).exits(0).says("fixed jobs.toml");
    assert_eq!([tree.read("jobs.toml"), tree.read(GENERATED)], [MANIFEST.to_owned(), output]);
}

#[test]
fn a_job_whose_layout_is_kept_is_mended_in_its_manifest() {
    let tree = Sandbox::tree();
    tree.write("jobs.toml", format!("layout = \"keep\"\n{MANIFEST}")).render();
    tree.edit(GENERATED, "periodics:\n", "periodics:\n# One.\n# Two.\n# Three.\n");
    let sound = tree.snapshot();
    tree.edit("jobs.toml", "k8s-ssh", "k8s-shh").render().run(ALL).exits(0).says("fixed jobs.toml");
    assert_eq!(tree.snapshot(), sound);
}

#[test]
fn a_misspelt_name_in_a_manifest_or_its_template_is_mended_there() {
    let manifest = MANIFEST.replace("[periodic.ci-soak]", "[defaults]")
        + r#"
[mixin.patient]
timeout = "3h"
[axis.distro.fedora]
vars.flavour = "core"
[axis.distro.ubuntu]
vars.flavour = "minimal"
[family.soak]
axes = ["distro"]
use = "patient"
periodic.name = "ci-soak-{{distro}}"
template = "soaking"
[[override]]
where.distro = "ubuntu"
max_concurrency = 2
[[override]]
where.job = "ci-soak-ubuntu"
env.SLOW = "true"
[patch.ci-soak-fedora]
env.FAST = "true"
"#;
    let template =
        "name: {{name}}\nannotations:\n  testgrid-tab-name: soak-{{flavour}}\n  description: Soaks.\n{{> marked}}\n";
    let tree = Sandbox::tree();
    tree.write("jobs.toml", &manifest).write("templates/soaking.hbs", template);
    tree.write("templates/marked.hbs", "labels:\n  preset-k8s-ssh: \"true\"\n").render().commit("2026-01-05");
    let sound = tree.snapshot();
    let slips = [
        ("jobs.toml", "use = \"patient", "use = \"pateint"),
        ("jobs.toml", "[\"distro\"]", "[\"distor\"]"),
        ("jobs.toml", "{{distro}}", "{{distor}}"),
        ("jobs.toml", "where.distro", "where.distor"),
        ("jobs.toml", "= \"ubuntu\"", "= \"ubunut\""),
        ("jobs.toml", "\"ci-soak-ubuntu\"", "\"ci-soak-ubunut\""),
        ("jobs.toml", "patch.ci-soak", "patch.ci-saok"),
        ("jobs.toml", "\"soaking\"", "\"soakign\""),
        ("templates/soaking.hbs", "{{flavour}}", "{{flavuor}}"),
        ("templates/soaking.hbs", "> marked", "> makred"),
        ("templates/soaking.hbs", "description", "descriptoin"),
        ("templates/marked.hbs", "k8s-ssh", "k8s-shh"),
    ];
    for (file, right, wrong) in slips {
        tree.edit(file, right, wrong).run(&["render"]);
        tree.run(ALL).exits(0).says(&format!("fixed {file}"));
        assert!(tree.snapshot() == sound, "{wrong}");
    }
}

#[test]
fn stale_output_is_rendered_unless_it_was_edited_by_hand() {
    let tree = Sandbox::tree();
    tree.write("jobs.toml", MANIFEST).render().commit("2026-01-05");
    tree.edit("jobs.toml", "1h", "2h").run(&["check", "--fix"]).exits(1).says("--unsafe-fixes");
    tree.run(ALL).exits(0);
    tree.commit("2026-01-06");
    tree.edit("jobs.toml", "2h", "soon").run(&["check", "--fix"]).exits(1);
    tree.edit("jobs.toml", "soon", "2h").run(&["check"]).exits(0);
    let edited = tree.edit(GENERATED, "interval: 2h", "interval: 3h").read(GENERATED);
    tree.run(ALL).exits(1).says("manifest/stale");
    assert_eq!(tree.read(GENERATED), edited);
}

#[test]
fn every_format_that_can_carries_the_edits() {
    let tree = tree_with(&sound().replacen("Flaky", "Flakey", 1));
    let (start, end) = (json!({"line": 18, "column": 16}), json!({"line": 18, "column": 35}));
    let fix = &tree.check(&[]).findings("")[0]["fix"];
    assert_eq!(fix["safe"], false);
    assert_eq!(fix["edits"], json!([{"file": FILE, "start": start, "end": end, "text": r"\[Flaky\]|\[Slow\]"}]));
    let sarif = tree.run(&["check", "--format", "sarif"]).json();
    let replacement = &sarif["runs"][0]["results"][0]["fixes"][0]["artifactChanges"][0]["replacements"][0];
    assert_eq!(
        replacement["deletedRegion"],
        json!({"startLine": 18, "startColumn": 16, "endLine": 18, "endColumn": 35})
    );
    tree.run(&["check"]).says(r"+        value: \[Flaky\]|\[Slow\]");
}

#[test]
fn findings_in_changed_files_come_last() {
    let tree = tree_with(&sound().replacen("-misc", "-msic", 1));
    tree.commit("2026-01-05");
    tree.git(&["branch", "--move", "--force", "master"]);
    tree.git(&["switch", "--create", "work"]);
    tree.write("config/jobs/a/a.yaml", format!("periodics:\n{}", job("ci-mine").replace("Flaky", "Flakey")));
    for _ in ["untracked", "committed"] {
        let printed = tree.run(&["check"]).says("`--base master` shows only what is new").stdout;
        let (others, own) = printed.split_once("In the files that you changed:").unwrap();
        assert!(others.contains("ci-one") && own.contains("ci-mine") && !own.contains("ci-one"), "{printed}");
        tree.commit("2026-01-06");
    }
}

#[test]
fn a_safe_fix_changes_no_value_in_any_document() {
    let values = [
        "url: https://example.com/Github/x\n",
        "Github\n",
        "a: |\n  b \n",
        "a: Github\na: b\n",
        "a: |\n  b\n\n\n\n  c\n",
    ];
    for value in values.into_iter().chain(["a: |+\n  b\n\n", "a: 1\n...\nb: Github\n", "a: Github\nb: [\n"]) {
        let tree = tree_with(&format!("# Github\nperiodics: [] \n---\n{value}"));
        tree.run(&["check", "--fix"]);
        assert_eq!(tree.read(FILE), format!("# GitHub\nperiodics: []\n---\n{value}"));
    }
    let tree = tree_with("periodics: []\n---\nurl: [ Github ]\n");
    tree.run(&["check", "--fix"]).says("1 finding with `--fix --unsafe-fixes`");
    assert_eq!(tree.read(FILE), "periodics: []\n---\nurl: [Github]\n");
}

#[test]
fn every_fix_of_a_long_file_is_offered_at_once_with_or_without_aliases() {
    const JOBS: usize = 600;
    let first = job("ci-first").replace("labels:", "labels: &shared");
    let job = |n: usize| match job(&format!("ci-{n}")) {
        job if n.is_multiple_of(8) => job,
        job => job.replace("labels:\n    preset-k8s-ssh: \"true\"", "labels: *shared"),
    };
    let jobs: String = (0..JOBS).map(job).collect();
    let tree = tree_with(&format!("periodics:\n{first}{}", jobs.replace("1h", "1h ").replace("Flaky", "Flakey")));
    for rule in ["policy/yaml-style", "intent/tag-typo"] {
        assert_eq!(tree.check(&[]).findings(rule).iter().filter(|it| !it["fix"].is_null()).count(), JOBS);
    }
    tree.run(ALL).exits(0);
    assert!(tree.read(FILE) == format!("periodics:\n{first}{jobs}"));
}
