//! Right config gets no finding, and what matters comes first.

use serde_json::{Value as Json, json};

use crate::outside::{at, job, world, write_jobs};
use crate::support::Sandbox;

fn rules(jobs: &[Json], args: &[&str]) -> Vec<String> {
    let tree = Sandbox::new();
    write_jobs(&tree, jobs);
    let findings = tree.check(&[&["--profile", "general"], args].concat()).findings("");
    findings.iter().map(|it| format!("{} {}", it["job"].as_str().unwrap(), it["rule"].as_str().unwrap())).collect()
}

/// A periodic whose container has these fields.
fn with(fields: Json) -> Json {
    let mut job = job("true", at("main"));
    job["spec"]["containers"][0].as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    job
}

fn running(line: &str) -> Json {
    with(json!({"command": Vec::from_iter(line.split(' '))}))
}

#[test]
fn what_the_tools_take_is_not_reported() {
    let jobs = [
        "kubetest2 noop --test=ginkgo -- --label-filter=Slow",
        "kubetest2 gce --up --down",
        "kubetest --deployment=node --node-tests --image-family=a --node-args=--node-env=A=1\t--node-env=B=2",
        "kubetest2 noop --test=clusterloader2 -- --test-configs=a --test-configs=b --test-overrides=a --test-overrides=b",
    ];
    let found = rules(&jobs.map(running), &[]);
    assert!(found.iter().all(|it| it == "job-2 intent/path-not-cloned"), "{found:?}");
    assert_eq!(rules(&[running("kubetest2 gce --build --up")], &[]), ["job-0 intent/missing-companion"]);

    let tree = Sandbox::new();
    write_jobs(
        &tree,
        &["--focus-regx=a", "--focus=a", "--new-flag"]
            .map(|it| running(&format!("kubetest2 noop --test=ginkgo -- {it}"))),
    );
    assert_eq!(tree.check(&["--profile", "general"]).exits(0).findings("intent/malformed-flag").len(), 3);
}

#[test]
fn a_variable_that_something_expands_is_not_reported() {
    let in_env =
        |program: &str| with(json!({"command": [program], "env": [{"name": "OUT", "value": "${ARTIFACTS}/a"}]}));
    let expanded = [
        running("entrypoint make OUT=${ARTIFACTS}"),
        running("entrypoint ./a.sh --out=$ARTIFACTS"),
        in_env("make"),
        in_env("./release.sh"),
    ];
    assert_eq!(rules(&expanded, &[]), [""; 0]);
    let mut jobs = vec![running("report --out=${ARTIFACTS}"), in_env("report")];
    assert_eq!(rules(&jobs, &[]), ["job-0 intent/no-shell", "job-1 intent/no-shell"]);
    jobs.push(with(json!({"image": "${REGISTRY}/runner:v1"})));
    assert_eq!(rules(&jobs, &[]), [""; 0]);
}

#[test]
fn an_organisations_directory_is_no_repository() {
    let entering = |path: &str| job(&format!("cd /home/prow/go/src/{path}"), at("main"));
    let jobs = ["github.com/other", "github.com/other/", "k8s.io", "github.com/other/app"].map(entering);
    assert_eq!(rules(&jobs, &[]), ["job-3 intent/path-not-cloned"]);
}

#[test]
fn a_name_that_is_only_near_another_is_left_alone() {
    let cloning = |org: &str, repo: &str, alias: &str| {
        job(
            "true",
            json!({"interval": "1h", "extra_refs": [{"org": org, "repo": repo, "base_ref": "main", "path_alias": alias}]}),
        )
    };
    let aliases = [cloning("kubermatic", "one", "k8c.io/one"), cloning("kubernetes", "two", "k8c.io/two")];
    assert_eq!(rules(&aliases, &[]), ["job-1 intent/wrong-alias"]);

    let setting = |name: &str, script: &str| {
        with(json!({"command": ["bash", "-c", script], "env": [{"name": name, "value": "a"}]}))
    };
    let mut jobs = vec![setting("SERVICES", "true"), setting("SERVISE", "echo $SERVISE"), setting("SERIVCE", "true")];
    jobs.extend(vec![setting("SERVICE", "true"); 10]);
    assert_eq!(rules(&jobs, &[]), ["job-2 intent/variable-typo"]);

    let mut jobs = vec![cloning("example", "tool", "")];
    jobs.extend(vec![cloning("example", "tools", ""); 10]);
    assert_eq!(rules(&jobs, &[]), ["job-0 intent/name-typo"]);
    let world = world();
    assert_eq!(
        rules(&jobs, &["--checkout", &format!("example/tool={}", world.path("example/app").display())]),
        [""; 0]
    );
}

const FILE: &str = "config/jobs/example/example.yaml";

fn periodic(name: &str, label: &str, alias: &str) -> String {
    format!(
        "- name: {name}\n  cluster: k8s-infra-prow-build\n  interval: 1h\n  decorate: true\n  labels:\n    {label}: \"true\"\n  \
         annotations:\n    testgrid-dashboards: sig-testing-misc\n  extra_refs:\n  \
         - {{org: kubernetes, repo: kops, base_ref: master, path_alias: {alias}/kops}}\n  spec:\n    containers:\n    \
         - image: example.com/runner:v1\n      command: [runner.sh]\n      resources:\n        requests:\n          cpu: 1\n          \
         memory: 1Gi\n        limits: {{cpu: 1, memory: 1Gi}}\n"
    )
}

#[test]
fn tidy_ups_fold_unless_they_are_new_or_asked_for() {
    let jobs =
        [("ci-a", "preset-long-gone", "k8s.io"), ("ci-b", "preset-never-was", "k8s.io"), ("ci-c", "a", "k9s.io")];
    let tree = Sandbox::tree();
    tree.write(FILE, format!("periodics:\n{}", jobs.map(|(name, label, alias)| periodic(name, label, alias)).concat()));
    let in_full = |args: &[&str]| {
        let printed = tree.run(&[&["check"], args].concat()).stdout;
        Vec::from_iter(
            ["ci-a", "ci-b", "ci-c", "ci-d"].into_iter().filter(|job| printed.contains(&format!("^ in {job}"))),
        )
    };
    let printed =
        tree.run(&["check"]).says(&format!("`preset-long-gone` ({FILE}:7 and 1 more, 2 with a fix)\n")).stdout;
    assert!(printed.starts_with("warning[intent/wrong-alias]"), "{printed}");
    assert_eq!((in_full(&[]), in_full(&[FILE])), (vec!["ci-c"], vec!["ci-a", "ci-b", "ci-c"]));
    let effects = Vec::from_iter(tree.check(&[]).findings("").iter().map(|it| it["effect"].clone()));
    assert_eq!(effects, ["tidy-up", "tidy-up", "behaviour"]);
    for (format, mark) in [("sarif", "\"effect\": \"tidy-up\""), ("junit", "is a tidy-up"), ("github", "is a tidy-up")]
    {
        assert_eq!(tree.run(&["check", "--format", format]).stdout.matches(mark).count(), 2, "{format}");
    }

    tree.commit("2026-01-05");
    tree.append(FILE, &periodic("ci-d", "preset-brand-new", "k8s.io"));
    assert_eq!((in_full(&[]), in_full(&["--base", "HEAD"])), (vec!["ci-c", "ci-d"], vec!["ci-d"]));
}

#[test]
fn a_long_report_starts_with_its_errors_and_shows_each_rule_once_in_full() {
    let hosts = "abcdefghijkl".chars().map(|letter| periodic(&format!("ci-{letter}"), "a", &format!("k8s.io{letter}")));
    let broken = periodic("ci-z", "a", "k8s.io").replace("1h", "1d");
    let tree = Sandbox::tree();
    let printed = tree.write(FILE, format!("periodics:\n{}{broken}", String::from_iter(hosts))).run(&["check"]).stdout;
    assert!(printed.starts_with("error["), "{printed}");
    assert_eq!(
        (printed.matches("warning[").count(), printed.matches("is not an import host").count()),
        (1, 12),
        "{printed}"
    );
}

#[test]
fn a_clean_check_prints_at_most_two_lines() {
    let (tree, found) = (Sandbox::tree(), Sandbox::new());
    tree.write(FILE, format!("periodics:\n{}", periodic("ci-a", "preset-long-gone", "k8s.io"))).commit("2026-01-05");
    found
        .write("prow/jobs/a.yaml", "periodics:\n- {name: a, interval: 1h, agent: jenkins}\n")
        .write("prow/jobs/b.yaml", "kind: Pod\n");
    for run in
        [tree.run(&["check", "--base", "HEAD"]), found.run(&["check"]), Sandbox::shipped().render().run(&["check"])]
    {
        let run = run.says("skipped").says("0 errors, 0 warnings");
        assert_eq!(run.stdout.lines().count() + run.stderr.lines().count(), 2, "{}", run.stdout);
    }
}

#[test]
fn a_stray_dash_or_a_line_that_is_indented_too_little_is_one_finding_that_says_so() {
    for (right, wrong, told) in [
        ("  interval", "- interval", "the `-` before `interval` cuts the job in two"),
        ("  spec", "- spec", "the `-` before `spec` cuts the job in two"),
        ("      command", "    - command", "the `-` before `command` cuts the container in two"),
        ("  interval", "interval", "start line 4 with 2 spaces"),
        ("  labels", "labels", "start line 6 with 2 spaces"),
        ("        requests", "      requests", "start line 17 with 8 spaces"),
        ("          memory", "        memory", "indent it, if it belongs under `requests`"),
        ("-misc\n", "-misc\n  example.com/keep: always\n", "indent it, if it belongs under `annotations`"),
    ] {
        let tree = Sandbox::tree();
        tree.write(FILE, format!("periodics:\n{}", periodic("ci-a", "a", "k8s.io")).replacen(right, wrong, 1));
        let findings = tree.check(&[]).exits(1).says(told).findings("");
        assert_eq!(findings.len(), 1, "{wrong}: {findings:#?}");
    }
}

#[test]
fn a_list_of_alert_addresses_is_one_finding() {
    let tab = "  - {name: unit, test_group_name: ci-kubernetes-unit, alert_options: {alert_mail_to_addresses: [a@example.com]}}\n";
    let tree = Sandbox::tree();
    tree.write("config/testgrids/a.yaml", format!("dashboards:\n- name: sig-testing-a\n  dashboard_tab:\n{tab}"));
    assert_eq!(tree.check(&[]).errors(), ["testgrid/wrong-type"]);
}
