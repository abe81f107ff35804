//! Other Prow instances: their profile, and finding their config.

use std::os::unix::fs::symlink;

use crate::support::Sandbox;

const CONFIG: &str = "plank:\n  job_url_prefix_config: {'*': 'https://prow.example.com/view/'}\n\
                      presets:\n- labels: {preset-cache: 'true'}\n";

/// A periodic that Prow loads, and that test-infra's policy would refuse.
fn periodic(name: &str) -> String {
    format!("periodics:\n- name: {name}\n  interval: 1h\n  spec: {{containers: [{{image: a, command: [make]}}]}}\n")
}

fn rules(sandbox: &Sandbox, args: &[&str]) -> Vec<String> {
    sandbox.check(args).findings("").iter().map(|finding| finding["rule"].as_str().unwrap().to_owned()).collect()
}

fn like_test_infra() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("config/prow/config.yaml", CONFIG).write("config/jobs/a.yaml", periodic("ci-a"));
    sandbox
}

#[test]
fn another_instances_config_selects_the_general_profile() {
    let sandbox = like_test_infra();
    sandbox
        .append("config/jobs/a.yaml", "  labels: {preset-cach: 'true'}\n  annotations: {fork-per-release: 'true'}\n");
    assert_eq!(rules(&sandbox, &[]), ["intent/undefined-preset"]);
    sandbox.check(&["--profile", "kubernetes"]).exits(1);
    sandbox.edit("config/prow/config.yaml", "prow.example.com", "prow.k8s.io").check(&[]).exits(1);
}

#[test]
fn a_change_cannot_leave_kubernetes_policy_by_naming_another_deck() {
    let tree = Sandbox::tree();
    tree.commit("2026-01-01");
    tree.append("config/prow/config.yaml", "tide: {target_url: 'https://prow.example.com'}\n");
    tree.write("config/jobs/example/a.yaml", periodic("ci-a")).check(&["--base", "HEAD"]).exits(1).says("policy/");
}

#[test]
fn a_key_that_only_holds_anchors_can_be_lowered_and_imported() {
    let sandbox = like_test_infra();
    let job = periodic("ci-a").replace("1h", "*often");
    for store in ["shared:\n  often: &often 1h\n", "shared: &often 1h\n", "shared:\n- &often 1h\n"] {
        sandbox.write("config/jobs/a.yaml", format!("{store}{job}")).check(&[]).exits(1).says("only holds anchors");
    }
    sandbox.write("jobs.toml", "version = 1\nname = 'lint'\n[lint]\n'prow/unknown-field' = 'warning'\n");
    assert_eq!(sandbox.check(&[]).exits(0).findings("").len(), 1);
    sandbox.run(&["import", "config/jobs", "--into", "gen"]).exits(0);
    sandbox.run(&["render", "--adopt", "--config", "gen/jobs.toml"]).exits(0);
}

#[test]
fn repeated_repositories_and_fields_of_other_kinds_are_explained() {
    let sandbox = like_test_infra();
    let jobs = "postsubmits:\n  a/b: [{name: x}]\n  a/b: [{name: z, agent: jenkins, optional: true}]\n";
    let run = sandbox.write("config/jobs/b.yaml", jobs).check(&["--profile", "prow"]);
    run.says("`a/b` is repeated").says("remove it; only presubmits have it");
}

#[test]
fn a_context_that_tide_requires_cannot_be_optional() {
    let sandbox = like_test_infra();
    sandbox.append("config/prow/config.yaml", "tide: {context_options: {orgs: {a: {required-contexts: [unit]}}}}\n");
    sandbox.write("config/jobs/b.yaml", "presubmits:\n  a/b: [{name: unit, agent: jenkins, always_run: true}]\n");
    assert!(rules(&sandbox, &[]).is_empty());
    assert_eq!(rules(sandbox.edit("config/jobs/b.yaml", "always_run", "optional"), &[]), ["prow/context-policy"]);
}

#[test]
fn import_knows_jenkins_jobs_and_gardeners_forks() {
    let sandbox = like_test_infra();
    let job = |name| {
        format!("- {{name: {name}, interval: 1h, agent: jenkins, annotations: {{created-by-job-forker: 'true'}}}}\n")
    };
    sandbox.write("config/jobs/a.yaml", format!("periodics:\n{}{}", job("ci-a"), job("ci-b")));
    sandbox.run(&["import", "config/jobs", "--into", "gen"]).exits(0).says("comes from another generator");
    sandbox.run(&["render", "--adopt", "--config", "gen/jobs.toml"]).exits(0);
    assert_eq!(rules(&sandbox, &[]), [""; 0]);
}

#[test]
fn a_revision_follows_links_as_the_checkout_does() {
    let sandbox = Sandbox::new();
    sandbox.write("deploy/files/jobs/a.yaml", periodic("ci-a")).write("deploy/prow/config.yaml", CONFIG);
    for (target, link) in [("deploy/files/", "config"), ("../prow", "deploy/files/prow"), ("loop", "deploy/files/loop")]
    {
        symlink(target, sandbox.path(link)).unwrap();
    }
    sandbox.commit("2026-01-01");
    sandbox.run(&["diff", "--base", "HEAD"]).exits(0).says("No changes.");
    sandbox.edit("deploy/files/jobs/a.yaml", "1h", "2h");
    assert_eq!(sandbox.run(&["diff", "--base", "HEAD", "--format", "json"]).json()["jobs"][0]["change"], "changed");
}

const IN_REPO: &str =
    "presubmits:\n- name: pull-a\n  always_run: true\n  spec: {containers: [{image: a, command: [make]}]}\n";

fn jobs(sandbox: &Sandbox, args: &[&str]) -> u64 {
    sandbox.check(args).exits(0).json()["summary"]["jobs"].as_u64().unwrap()
}

/// Each job's name and change.
fn changes(sandbox: &Sandbox, args: &[&str]) -> Vec<String> {
    let diff = sandbox.run(&[args, &["--format", "json"]].concat()).exits(0).json();
    let told =
        |job: &serde_json::Value| format!("{} {}", job["name"].as_str().unwrap(), job["change"].as_str().unwrap());
    diff["jobs"].as_array().unwrap().iter().map(told).collect()
}

const SINCE_HEAD: &[&str] = &["diff", "--base", "HEAD"];

fn add_instance(sandbox: &Sandbox, top: &str) {
    let maps = format!("    {top}/config.yaml: {{name: config}}\n    {top}/jobs/**/*.yaml: {{name: job-config}}\n");
    sandbox.write(&format!("{top}/plugins.yaml"), format!("config_updater:\n  maps:\n{maps}"));
    sandbox.write(&format!("{top}/config.yaml"), CONFIG).write(&format!("{top}/jobs/x/a.yaml"), periodic("ci-a"));
    sandbox.write(&format!("{top}/jobs/z/b.yaml"), periodic(&format!("ci-{top}")));
}

#[test]
fn plugins_name_the_files_of_each_instance() {
    let sandbox = Sandbox::new();
    add_instance(&sandbox, "one");
    add_instance(&sandbox, "two");
    sandbox
        .add_decoys()
        .write("two/jobs/old.yml", periodic("ci-a"))
        .write("two/jobs/kustomization.yaml", "resources: []\n");
    sandbox.commit("2026-01-01");
    sandbox.check(&[]).says("found jobs in `one/jobs`, Prow's config in `one/config.yaml`").says("`two/jobs/old.yml`");
    assert_eq!([jobs(&sandbox, &[]), jobs(&sandbox, &["."]), jobs(&sandbox, &["two/jobs/x"])], [4, 4, 1]);
    sandbox.edit("two/jobs/z/b.yaml", "1h", "2h").remove("one/jobs/x");
    assert_eq!(changes(&sandbox, SINCE_HEAD), ["ci-a removed", "ci-two changed"]);
    assert_eq!(changes(&sandbox, &[&["-C", "two/jobs/x"], SINCE_HEAD].concat()).len(), 2);
    sandbox.run(&["init"]).exits(0);
    sandbox.append("two/jobs/z/b.yaml", "  colour: red\n").check(&[]).exits(1);
    assert_eq!(jobs(sandbox.append("jobs.toml", "[lint]\n'prow/unknown-field' = 'off'\n"), &[]), 3);
}

#[test]
fn without_plugins_content_decides() {
    let sandbox = Sandbox::new();
    sandbox.add_decoys().write("ci/jobs/x/a.yaml", periodic("ci-a")).write("ci/jobs/z/a.yaml", periodic("ci-b"));
    sandbox
        .write("ci/jobs/input.yaml", "periodics:\n- {name: a, make: test}\n")
        .write("ci/jobs/images.yaml", "go: 1\n");
    sandbox.write("ci/jobs/job.tpl.yaml", "periodics:\n{{ range . }}\n- name: {{ .Name }}\n");
    sandbox.commit("2026-01-01");
    sandbox.check(&[]).exits(0).says("`tree.prow_config`");
    sandbox.write("ci/prow.yaml", CONFIG).check(&[]).says("Prow's config in `ci/prow.yaml`");
    assert_eq!(changes(sandbox.remove("ci/jobs/z"), SINCE_HEAD), ["ci-b removed"]);
    sandbox.run(&["init"]).exits(0);
    assert!(sandbox.read("jobs.toml").contains("jobs = \"ci/jobs\"\nprow_config = \"ci/prow.yaml\"\nmixed = true"));
    assert_eq!(jobs(&sandbox, &[]), 1);
    assert_eq!(rules(sandbox.append("ci/jobs/x/a.yaml", " - [\n"), &[]), ["prow/yaml-syntax"]);
}

#[test]
fn a_job_directory_like_test_infras_may_have_its_config_elsewhere() {
    let sandbox = like_test_infra();
    sandbox.remove("config/prow").write("config/config.yaml", CONFIG);
    sandbox.check(&[]).exits(0).says("Prow's config in `config/config.yaml`");
    sandbox.remove("config/jobs").append("config/config.yaml", &periodic("ci-a"));
    assert_eq!(jobs(&sandbox, &[]), 1);
}

#[test]
fn jobs_are_told_from_samples_wherever_they_lie() {
    // Job files, Prow's configs, and how many jobs are read.
    let layouts: [(&[&str], &[&str], u64); 5] = [
        (&["periodics.yaml", "more.yaml", "examples/a.yaml", "vendor/x/a.yaml"], &["config.yaml"], 2),
        (&["periodics/a.yaml", "presubmits/b.yaml", "misc/c.yaml"], &[], 2),
        (&["prow/a/jobs/a.yaml", "prow/b/jobs/a.yaml"], &["prow/a/config.yaml", "prow/b/config.yaml"], 2),
        (&["ci/jobs/aws/a.yaml", "ci/jobs/oci/a.yaml"], &["ci/prow/aws/config.yaml", "ci/prow/oci/config.yaml"], 2),
        (&["config/prow/jobs/a.yaml"], &["config/prow/config.yaml"], 1),
    ];
    for (files, configs, expected) in layouts {
        let sandbox = Sandbox::new();
        files.iter().enumerate().for_each(|(at, path)| _ = sandbox.write(path, periodic(&format!("ci-{at}"))));
        configs.iter().for_each(|path| _ = sandbox.write(path, format!("{CONFIG}# {path}\n")));
        sandbox.commit("2026-01-01");
        assert_eq!(jobs(&sandbox, &[]), expected, "{files:?}");
        assert_eq!(changes(sandbox.edit(files[0], "1h", "2h"), SINCE_HEAD), ["ci-0 changed"], "{files:?}");
    }
}

#[test]
fn prows_config_may_stand_in_a_config_map() {
    let (sandbox, indented) = (Sandbox::new(), CONFIG.replace('\n', "\n    "));
    sandbox.write("prow/starter.yaml", format!("kind: ConfigMap\ndata:\n  config.yaml: |\n    {}\n", indented.trim()));
    sandbox.write("prow/jobs/a.yaml", periodic("ci-a") + "  labels: {preset-cach: 'true'}\n").commit("2026-01-01");
    sandbox.check(&[]).says("Prow's config in `prow/starter.yaml`").says("preset-cache");
}

#[test]
fn testgrid_has_no_say_without_a_dashboard() {
    let sandbox = like_test_infra();
    assert_eq!(rules(sandbox.write("config/jobs/a.yaml", periodic("a")), &[]), [""; 0]);
    sandbox.append("config/jobs/a.yaml", "  annotations: {testgrid-dashboards: board}\n");
    assert_eq!(rules(&sandbox, &[]), ["testgrid/invalid-name"]);
}

#[test]
fn decoys_alone_are_no_instance() {
    Sandbox::new().add_decoys().check(&[]).exits(2).says("`tree.jobs`");
}

#[test]
fn import_records_the_whole_layout() {
    let sandbox = Sandbox::new();
    add_instance(&sandbox, "prow");
    sandbox.append("prow/jobs/x/a.yaml", "  labels: {preset-cach: 'true'}\n").commit("2026-01-01");
    sandbox.run(&["import", "prow/jobs/x", "--into", "gen"]).exits(0);
    sandbox.run(&["render", "--adopt", "--config", "gen/jobs.toml"]).exits(0);
    for args in [&[][..], &["--config", "gen/jobs.toml"]] {
        assert_eq!((jobs(&sandbox, args), rules(&sandbox, args)), (2, vec!["intent/undefined-preset".to_owned()]));
    }
    assert_eq!(changes(sandbox.edit("prow/jobs/z/b.yaml", "1h", "2h"), SINCE_HEAD), ["ci-prow changed"]);
}

#[test]
fn in_repo_config_is_read_as_prow_reads_it() {
    let sandbox = Sandbox::new();
    sandbox.write(".prow.yaml", IN_REPO).commit("2026-01-01");
    assert_eq!([jobs(&sandbox, &[]), jobs(&sandbox, &[".prow.yaml"]), jobs(&sandbox, &["."])], [1, 1, 1]);
    sandbox.write(".prow/x/a.yaml", IN_REPO).write(".prow/z/a.yaml", IN_REPO.replace("pull-a", "pull-b"));
    sandbox.write(".prow/draft.yaml", "[").write(".prowignore", "draft.yaml\n");
    sandbox.check(&[]).exits(0).says("Prow does not read `.prow.yaml`");
    assert_eq!(changes(&sandbox, SINCE_HEAD), ["pull-b added"]);
    assert_eq!(rules(sandbox.append(".prow/x/a.yaml", &periodic("ci-a")), &[".prow"]), ["prow/unknown-field"]);
}

#[test]
fn in_repo_jobs_meet_the_central_ones_of_their_remote() {
    let sandbox = like_test_infra();
    sandbox.write(".prow.yaml", IN_REPO).write(
        "config/jobs/b.yaml",
        IN_REPO.replacen("\n", "\n a/b:\n", 1).replace("\n-", "\n -").replace("\n  ", "\n   "),
    );
    sandbox.commit("2026-01-01");
    assert_eq!(jobs(&sandbox, &[]), 3);
    sandbox.git(&["remote", "add", "origin", "git@example.com:a/b.git"]);
    assert_eq!(rules(&sandbox, &[]), ["prow/in-repo-disabled", "prow/duplicate-job"]);
    sandbox.append("config/prow/config.yaml", "in_repo_config: {enabled: {a: true}}\n");
    assert_eq!(rules(&sandbox, &[]), ["prow/duplicate-job"]);
}

#[test]
fn a_manifest_further_down_keeps_its_own_root() {
    let sandbox = Sandbox::new();
    let job = "[periodic.ci-a]\nfile = 'config/jobs/a.yaml'\ninterval = '1h'\nimage = 'a'\n";
    sandbox.write("team/jobs.toml", format!("version = 1\nname = 'team'\nroot = 'out'\n{job}"));
    sandbox.run(&["-C", "team", "render"]).exits(0);
    sandbox.commit("2026-01-01");
    assert_eq!((jobs(&sandbox, &[]), rules(&sandbox, &[])), (1, Vec::new()));
}

#[test]
fn a_generators_input_a_seed_and_test_data_are_no_instances() {
    let generated = Sandbox::new();
    generated.write("prow/config.gen.yaml", format!("# This file is auto-generated.\n{CONFIG}{}", periodic("ci-a")));
    generated.write("prow/config/periodics.yaml", periodic("ci-a")).write("prow/config/plank.yaml", CONFIG);
    let seeded = Sandbox::new();
    seeded.write("prow/config/config.yaml", format!("{CONFIG}{}", periodic("ci-a")));
    seeded.write("prow/config/plugins.yaml", "plugins: {}\n").write("prow/cluster/seed.yaml", "pod_namespace: pods\n");
    let mapped = Sandbox::new();
    let seed = format!("{CONFIG}{}", periodic("ci-sample")).replace('\n', "\n    ");
    mapped.write("prow/config/config.yaml", format!("{CONFIG}{}", periodic("ci-a")));
    mapped.write("prow/config/plugins.yaml", "config_updater:\n  maps: {prow/config/config.yaml: {name: config}}\n");
    mapped.write("prow/cluster/seed.yaml", format!("kind: ConfigMap\ndata:\n  config.yaml: |\n    {seed}\n"));
    let tested = like_test_infra();
    tested.write("pkg/test_artifacts/config.yaml", CONFIG).write("pkg/test_artifacts/jobs/a.yaml", periodic("ci-b"));
    for sandbox in [generated, seeded, mapped, tested] {
        let printed = sandbox.run(&["check"]).says("Checked 1 job:").stdout;
        assert!(!printed.contains("separate configs"), "{printed}");
    }
}

#[test]
fn status_shows_the_jobs_of_an_instance_without_a_ladder() {
    like_test_infra().run(&["status"]).exits(0).says("ci-a");
}

#[test]
fn tides_context_policy_is_read_as_tide_reads_it() {
    let copied = "tide: {context_options: {from-branch-protection: true}}\n";
    let tested =
        "branch-protection: {protect-tested-repos: true, orgs: {a: {required_status_checks: {contexts: [lint]}}}}\n";
    let manual = "branch-protection: {orgs: {a: {require_manually_triggered_jobs: true}}}\n";
    let if_present =
        |more: &str| format!("tide: {{context_options: {{required-if-present-contexts: [lint]{more}}}}}\n{manual}");
    let by_regex = "tide: {context_options: {optional-regex-contexts: [^li]}}\n".to_owned();
    for (config, lint, unit, clashes) in [
        (by_regex.clone(), "always_run", "optional", true),
        (by_regex, "optional", "always_run", false),
        (format!("{copied}{tested}"), "optional", "always_run", true),
        (format!("{copied}{tested}"), "optional", "optional", false),
        (tested.to_owned(), "optional", "always_run", false),
        (if_present(""), "hidden", "optional", false),
        (if_present(", from-branch-protection: true"), "hidden", "optional", true),
    ] {
        let jobs = format!(
            "presubmits:\n  a/b: [{{name: lint, agent: jenkins, {lint}: true}}, {{name: unit, agent: jenkins, {unit}: true}}]\n"
        );
        let sandbox = like_test_infra();
        sandbox.append("config/prow/config.yaml", &config).write("config/jobs/b.yaml", jobs);
        assert_eq!(
            rules(&sandbox, &[]),
            Vec::from_iter(clashes.then_some("prow/context-policy")),
            "{config}{lint} {unit}"
        );
    }
}
