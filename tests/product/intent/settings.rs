//! Timeouts, labels, annotations, fields and forks.

use super::*;

#[test]
fn timeouts() {
    const RULE: &str = "timeout-exceeds-job";
    check(&[
        node_tester(&["--timeout=180m"]).gets(RULE, "180m"),
        node_tester(&["--timeout=90m"]).with("decoration_config: {timeout: 1h}").gets(RULE, "90m"),
        cluster_scenario(&["--timeout=1500m"]).gets(RULE, "1500m"),
        cluster_scenario(&["--test_args=--ginkgo.timeout=3h"]).gets(RULE, "3h"),
        node_scenario(&["--test_args=--timeout 3h"]).gets(RULE, "3h"),
        script("make\nkubetest2 kops --test=kops -- \\\n  --test-args=\"-test.timeout=3h\"").gets(RULE, "3h"),
        node_make().env(&[("TIMEOUT", "4h")]).gets(RULE, "4h"),
        plain().env(&[("KUBE_TIMEOUT", "-timeout=4h")]).gets(RULE, "4h"),
        script("timeout -s TERM 3h make").gets(RULE, "3h"),
        bootstrap(&["--timeout=60"], &["--timeout=65m"]).gets(RULE, "65m"),
        node_tester(&["--timeout=2h"]).gets("timeout-equals-job", "2h"),
        bootstrap(&["--timeout=320"], &["--timeout=300m"]).passes(),
        node_tester(&["--timeout=180m"]).with("decoration_config: {timeout: 4h}").passes(),
        script("ginkgo run --timeout=24h e2e.test").passes(),
        plain().env(&[("TIMEOUT", "9000"), ("IDLE_TIMEOUT", "9h")]).passes(),
    ]);
}

#[test]
fn the_default_timeout_of_an_older_prow_config() {
    let tree = Sandbox::tree();
    tree.write("config/prow/config.yaml", "plank:\n  default_decoration_configs:\n    '*': {timeout: 3600000000000}\n");
    check_in(
        &tree,
        &[
            cluster_scenario(&["--timeout=90m"]).gets("timeout-exceeds-job", "90m"),
            cluster_scenario(&["--timeout=50m"]).passes(),
        ],
    );
}

#[test]
fn prows_own_timeout_applies_where_the_config_sets_none() {
    let tree = Sandbox::tree();
    tree.write("config/prow/config.yaml", "plank: {}\n");
    check_in(&tree, &[cluster_scenario(&["--timeout=150m"]).gets("timeout-exceeds-job", "150m")]);
}

#[test]
fn a_faulty_job_file_hides_only_the_presets_that_it_mentions() {
    let tree = Sandbox::tree();
    tree.write("config/jobs/anchors.yaml", "templates: {}\n")
        .write("config/jobs/broken.yaml", "presets: [{labels: {preset-a: 'true'}\n")
        .write(JOBS, plain().with("labels: {preset-a: 'true', preset-gone: 'true'}").to_yaml("ci-a"));
    let findings = tree.check(&[]).findings("intent/undefined-preset");
    assert_eq!(findings.iter().map(|it| &it["message"]).collect::<Vec<_>>(), ["no preset selects `preset-gone`"]);
}

#[test]
fn dind_not_privileged() {
    const RULE: &str = "dind-not-privileged";
    const DIND: &str = "labels: {preset-dind-enabled: \"true\"}";
    check(&[
        plain().with(DIND).gets(RULE, "preset"),
        plain().with(DIND).in_container("securityContext: {privileged: false}").gets(RULE, "preset"),
        runs(&[&["make"]]).in_container("command: [wrapper.sh]").with(DIND).gets(RULE, "preset"),
        runs(&[&["bash", "-c", "/usr/local/bin/runner.sh make"]]).with(DIND).gets(RULE, "preset"),
        bootstrap(&[], &[]).with(DIND).gets(RULE, "preset"),
        plain().env(&[("DOCKER_IN_DOCKER_ENABLED", "true")]).gets(RULE, "DOCKER"),
        plain().with(DIND).in_container("securityContext: {privileged: true}").passes(),
        runs(&[&["make", "test"]]).with(DIND).passes(),
    ]);
}

#[test]
fn undefined_preset() {
    const RULE: &str = "undefined-preset";
    let labelled = |label: &str| plain().with(&format!("labels: {{{label}}}"));
    let tree = Sandbox::tree();
    tree.write("config/jobs/presets.yaml", "presets:\n- labels: {preset-elsewhere: a}\n");
    check_in(
        &tree,
        &[
            labelled("preset-ssh: 'true'").gets(RULE, "labels"),
            labelled("preset-k8s-ssh-key: 'true'").gets(RULE, "labels"),
            labelled("prest-k8s-ssh: 'true'").gets(RULE, "labels"),
            labelled("k8s-ssh: 'true'").gets(RULE, "labels"),
            labelled("preset-elsewhere: b").gets(RULE, "labels"),
            labelled("preset-elsewhere: a, preset-k8s-ssh: 'false', prow.k8s.io/refs.org: b, app: c").passes(),
        ],
    );
}

#[test]
fn ignored_key() {
    const RULE: &str = "ignored-key";
    let annotated = |annotation: &str| plain().with(&format!("annotations: {{{annotation}}}"));
    check(&[
        annotated("test-grid-alert-email: a").gets(RULE, "annotations"),
        annotated("testgrid-description: a").gets(RULE, "annotations"),
        annotated("testgrid-colour: a").gets(RULE, "annotations"),
        annotated("tesgrid-tab-name: a").gets(RULE, "annotations"),
        annotated("num_failures_to_alert: '1'").gets(RULE, "annotations"),
        annotated("max_concurrency: '1'").gets(RULE, "annotations"),
        annotated("decription: a").gets(RULE, "annotations"),
        annotated("preset-k8s-ssh: 'true'").gets(RULE, "annotations"),
        annotated("fork-per-release: 'yes'").gets(RULE, "annotations"),
        plain().with("labels: {testgrid-tab-name: a}").gets(RULE, "labels"),
        annotated("test.kops.k8s.io/cloud: gce, owner: a").with("run_after_success: []").passes(),
    ]);
}

#[test]
fn duplicates_and_json() {
    const TWICE: &str = "duplicate-setting";
    const JSON: &str = "malformed-json";
    let two_skips = || cluster_scenario(&["--test_args=--ginkgo.skip=a --ginkgo.skip=b"]);
    let own = || plain().presubmit_of("kubernetes/kubernetes").cloning(&[KUBERNETES]);
    check(&[
        plain().cloning(&[TEST_INFRA, TEST_INFRA]).gets(TWICE, "test-infra"),
        own().with("path_alias: k8s.io/kubernetes").gets(TWICE, "base_ref"),
        cluster_scenario(&["--gcp-zone=a", "--gcp-zone=b"]).gets(TWICE, "zone=b"),
        node_tester(&[r#"--test-args=--kubelet-flags="--cgroup-root=/ --cgroup-root=/a""#]).gets(TWICE, "root"),
        cluster_scenario(&["--aksengine-location=a", "--aksengine-location=b"]).gets(TWICE, "location=b"),
        cluster_scenario(&["--env=A=b", "--env=C=d", "--env=A=e"]).gets(TWICE, "A=e"),
        script("./run.sh --report-dir=a --report-dir=b").gets(TWICE, "report-dir"),
        two_skips().in_image(IMAGE_OF_2020).gets(TWICE, "skip"),
        two_skips().passes(),
        node_tester(&["--test-args=--feature-gates=A=true,B=true --feature-gates=B=false"]).gets(TWICE, "B=false"),
        node_tester(&["--test-args=--feature-gates=A=true --feature-gates=B=false"]).passes(),
        cluster_scenario(&["--env=A=b", "--env=A=b"]).passes(),
        script("tool --set=a --set=b --timeout=1m -- --timeout=2m").passes(),
        own().passes(),
        cluster_scenario(&["--env=A=b", "--env=C=d", "--extract=a", "--extract=b"]).passes(),
        node_scenario(&["--timeout=1h", "--test_args=--timeout=50m"]).passes(),
        plain().env(&[("FEATURE_GATES", r#"{"A":true,"B=false"}"#)]).gets(JSON, "FEATURE"),
        plain().env(&[("FEATURE_GATES", r#"{A":true}"#)]).gets(JSON, "FEATURE"),
        script("make\nexport RUNTIME_CONFIG='{\"api/all\":\"true\"'").gets(JSON, "RUNTIME"),
        node_tester(&[r#"--test-args=--extra-log="{"name":"a"}""#]).gets(JSON, "extra-log"),
        plain().env(&[("A", r#"{"b": true}"#), ("C", r#"{"d": $(A)}"#), ("F", "{{.G}}")]).passes(),
    ]);
}

#[test]
fn crons_and_documents() {
    check(&[
        plain().with("cron: 0 0 31 4 *").gets("cron-never-fires", "cron"),
        plain().with("cron: CRON_TZ=UTC 0 0 * * *").gets("cron-never-fires", "cron"),
        plain().with("cron: 0 0 31 2 *").passes(),
    ]);
    let tree = Sandbox::tree();
    tree.write(JOBS, "---\nperiodics: []\n---\n# nothing\n");
    assert!(tree.check(&[]).findings("intent/").is_empty());
    assert_eq!(tree.append(JOBS, "periodics: []\n").check(&[]).findings("intent/ignored-document").len(), 1);
}

#[test]
fn forks() {
    let annotated =
        |job: Job, lines: &str| job.with(&format!("annotations:\n  fork-per-release: 'true'\n{}", indent(lines, 2)));
    let on_board = |lines: &str| {
        let job = command(&["run", "--extract=ci/latest"]).env(&[("A", "b")]);
        annotated(job, &format!("testgrid-dashboards: sig-release-master-informing, sig-testing-misc\n{lines}"))
    };
    let replacing = |list: &str| on_board(&format!("fork-per-release-replacements: '{list}'"));
    let presubmit = || annotated(plain().presubmit_of("kubernetes/kubernetes"), "");
    let crons = |count| format!("fork-per-release-cron: {}", vec!["0 1,2 * * *"; count].join(", "));
    check(&[
        replacing("ci/latest -> ci/latest-{{.Version}}, A=b -> A={{ .GoVersion }}").passes(),
        replacing("ci/fast -> ci").gets("fork-aborts", "replacements"),
        replacing("ci/latest->ci").gets("fork-aborts", "replacements"),
        replacing("ci/latest -> a,A=b -> A=c").gets("fork-aborts", "replacements"),
        replacing("ci/latest -> {{.version}}").gets("fork-aborts", "replacements"),
        replacing("ci/latest -> {{.Version}").gets("fork-aborts", "replacements"),
        on_board(&format!("{}\nfork-per-release-periodic-interval: 2h", crons(5))).gets("fork-aborts", "cron"),
        on_board(&crons(5)).passes(),
        on_board(&crons(2)).gets("fork-schedule", "cron"),
        on_board("fork-per-release-cron: 0 1 * * *,0 2 * * *").gets("fork-schedule", "cron"),
        on_board("fork-per-release-periodic-interval: 2h 1d").gets("fork-schedule", "interval"),
        on_board(&crons(5)).with("minimum_interval: 1h").gets("fork-schedule", "minimum"),
        on_board("testgrid-tab-name: unit").gets("fork-conflict", "tab-name"),
        on_board("testgrid-tab-name: unit-master").passes(),
        on_board("").with("cluster: k8s-infra-prow-build-trusted").gets("fork-conflict", "fork-per-release"),
        annotated(plain(), "testgrid-dashboards: sig-testing-misc").gets("fork-conflict", "fork-per-release"),
        presubmit().gets("fork-conflict", "fork-per-release"),
        presubmit().with("branches: [master]\ncontext: unit-master").gets("fork-conflict", "context"),
        presubmit().with("branches: [master]").passes(),
    ]);
}
