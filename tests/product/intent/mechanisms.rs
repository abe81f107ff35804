//! What is found by whole lists of flags, by split words, by the pod's model and by comparing jobs.

use super::*;

#[test]
fn a_flag_is_looked_up_among_its_programs_own() {
    const RULE: &str = "malformed-flag";
    let gce = |flags: &[&str]| command(&[&["kubetest2", "gce", "--up"], flags].concat());
    let builder = |words: &[&str]| runs(&[&["--build-dir=."], words]).in_container("command: [/run.sh]");
    check(&[
        gce(&["--instance-type=a"]).gets(RULE, "instance-type"),
        gce(&["--invented=a"]).gets(RULE, "invented"),
        gce(&["--node-size=a", "--legacy-mode", "-v=2"]).passes(),
        command(&["kubetest2", "other", "--invented=a", "--gcp-zone=b"]).passes(),
        command(&["kubetest2", "other", "--skip-regex=a"]).gets(RULE, "skip-regex"),
        ginkgo_tester(&["--num-nodes=3"]).gets(RULE, "num-nodes"),
        ginkgo_tester(&["--ginkgo-args=--report-dir=a"]).gets(RULE, "report-dir"),
        ginkgo_tester(&["--test-args=--nodes=3"]).gets(RULE, "nodes"),
        ginkgo_tester(&["--test-args=--storage.testdriver=a --own-flag"]).passes(),
        node_scenario(&["--test_args=--ginkgo.timeout=1h"]).gets(RULE, "timeout"),
        node_tester(&["--test-args=--kubelet-flags=\"--standalone-mode\""]).gets(RULE, "standalone"),
        cluster_scenario(&["--feature-gates=A=true"]).gets(RULE, "gates"),
        ginkgo_tester(&["--focus-regex", "--parallel=2"]).gets(RULE, "focus"),
        ginkgo_tester(&["--use-binaries-from-path", "false"]).gets(RULE, "from-path"),
        gce(&["gce"]).gets(RULE, "gce"),
        gce(&["--gcp-zone=a--down"]).gets(RULE, "down"),
        builder(&["images/a", "--with-git-dir"]).gets(RULE, "with-git-dir"),
        builder(&["--with-git-dir", "images/a"]).passes(),
        builder(&["--env-passthrough=CI", "--env-passthrough=BUILD_ID", "."]).gets("duplicate-setting", "BUILD_ID"),
    ]);
}

#[test]
fn a_flag_that_a_list_lacks_is_only_a_warning() {
    let tree = Sandbox::tree();
    tree.write(JOBS, ginkgo_tester(&["--invented=a", "--num-nodes=3", "--focus=a", "--paralel=2"]).to_yaml("ci-a"));
    let findings = tree.check(&[]).findings("intent/malformed-flag");
    assert_eq!(findings.iter().map(|it| &it["severity"]).collect::<Vec<_>>(), ["warning"; 4]);
}

#[test]
fn words_are_read_as_the_shell_splits_them() {
    const RULE: &str = "stray-word";
    check(&[
        command(&["--up"]).gets(RULE, "--up"),
        script("MODE=a --up").gets(RULE, "--up"),
        command(&["make", "make", "all"]).gets(RULE, "make"),
        script("go install install ./cmd").gets(RULE, "install"),
        script("go isntall ./cmd").gets(RULE, "isntall"),
        script("set -euo pipefial").gets(RULE, "pipefial"),
        script("cd$HOME").gets(RULE, "cd"),
        script("./run.sh--fast").gets(RULE, "fast"),
        script("export MODE = fast").gets(RULE, "MODE"),
        script("export $MODE=fast").gets(RULE, "MODE"),
        command(&["tool", "--to=gs://gs://bucket"]).gets(RULE, "bucket"),
        plain().env(&[("FILE", "config/jobs/config/jobs/a.yaml")]).gets(RULE, "FILE"),
        command(&["tool", "--a=b --c=d"]).gets("malformed-flag", "--c"),
        command(&["tool", "--title=why --force fails"]).passes(),
        script("set -o errexit +o xtrace\nexport ONE= TWO\ngo -C a vet\ncp a/a/b ../../../../c").passes(),
    ]);
}

#[test]
fn a_pod_is_held_to_what_kubernetes_takes() {
    const RULE: &str = "invalid-pod";
    let with = |field: &str| plain().in_container(field);
    check(&[
        plain().in_image("''").gets(RULE, "image"),
        plain().in_image("golang:1:13").gets(RULE, "image"),
        plain().in_image("${REGISTRY}/App:v1").passes(),
        with("imagePullPolicy: always").gets(RULE, "always"),
        with("env:\n- name: A\n- value: b").gets(RULE, "value"),
        with("env: [{name: A=b}]").gets(RULE, "A=b"),
        with("env: [{name: A, valueFrom: {secretKeyRef: {name: a}}}]").gets(RULE, "secretKeyRef"),
        with("resources: {requests: {memroy: 1Gi}}").gets(RULE, "memroy"),
        with("resources: {requests: {example.com/gpu: 1}}").passes(),
        with("volumeMounts: [{name: a, mountPath: /a}, {name: b, mountPath: /a}]").gets(RULE, "/a"),
        with("workingDir: /tmp").gets("overridden-setting", "workingDir"),
        with("workingDir: /tmp").cloning(&[]).passes(),
        plain().env(&[("ARTIFACTS", "/tmp/a")]).gets("overridden-setting", "ARTIFACTS"),
        plain().env(&[("ONE", "$(TWO)"), ("TWO", "b")]).gets("unset-variable", "ONE"),
        plain().env(&[("TWO", "b"), ("ONE", "$(TWO)")]).passes(),
        plain().env(&[("ONE", "$(JOB_NAME)")]).gets("unset-variable", "ONE"),
        plain().cloning(&["{org: a, repo: b}"]).gets("invalid-ref", "org"),
        plain().cloning(&["{org: a, repo: a/b, base_ref: main}"]).gets("invalid-ref", "org"),
        plain().cloning(&["{org: gerrit.example.com, repo: a/b, base_ref: main}"]).passes(),
    ]);
}

#[test]
fn schedules_and_reports_take_only_values_that_work() {
    const RULE: &str = "reporting-value";
    let annotated = |entry: &str| plain().with(&format!("annotations:\n  {entry}"));
    check(&[
        plain().with("interval: 0h").gets("unit-slip", "interval"),
        plain().with("cron: 0 1, 13 * * *").gets("cron-shifted", "cron"),
        plain().with("cron: 0 */6 * * * *").gets("cron-shifted", "cron"),
        plain().with("cron: 0 30 */6 * * *").passes(),
        plain().with("reporter_config: {slack: {job_states_to_report: [failed]}}").gets(RULE, "failed"),
        annotated("testgrid-broken-column-threshold: '50'").gets(RULE, "50"),
        annotated("testgrid-base-options: exclude-filter-by-regex=^a.+b").gets(RULE, "regex"),
        annotated("testgrid-base-options: exclude-filter-by-regex=%5E(a").gets(RULE, "regex"),
        annotated("testgrid-base-options: width=5&exclude-filter-by-regex=%5Ea.%2B").passes(),
        annotated("testgrid-alert-email: a@googlegroups").gets(RULE, "email"),
        annotated("testgrid-tab-name: pull-unit").gets("name-mismatch", "pull-unit"),
        annotated("testgrid-dashboards: app-presubmits").gets("name-mismatch", "presubmits"),
        annotated("testgrid-dashboards: app-containerd").named("e2e-crio").gets("name-mismatch", "containerd"),
    ]);
}

#[test]
fn a_job_takes_the_builds_gates_and_labels_that_exist_for_it() {
    const RELEASE: &str = "{org: kubernetes, repo: kubernetes, base_ref: release-1.30, path_alias: k8s.io/kubernetes}";
    let marked = |marker| ginkgo_tester(&["--test-package-dir=ci", marker]).cloning(&[RELEASE]);
    let gates = |list| cluster_scenario(&[list]);
    check(&[
        marked("--test-package-marker=latest.txt").gets("name-mismatch", "latest"),
        marked("--test-package-marker=latest-1.29.txt").gets("name-mismatch", "latest"),
        marked("--test-package-marker=latest-1.30.txt").passes(),
        plain().env(&[("LABEL_FILTER", "NodeConformance Serial && !Flaky")]).gets("label-filter", "Serial"),
        plain().env(&[("LABEL_FILTER", "Quick start && !Flaky")]).passes(),
        gates("--env=KUBE_FEATURE_GATES=A=true,B").gets("value-form", "GATES"),
        gates("--env=KUBE_FEATURE_GATES=A=true,A=false").gets("value-form", "GATES"),
        plain().env(&[("KUBE_FEATURE_GATES", "+A")]).passes(),
        node_tester(&["--test-args=--feature-gates=AllAlpha=true"]).gets("gates-without-apis", "AllAlpha"),
        node_tester(&["--test-args=--feature-gates=AllAlpha=true --standalone-mode"]).passes(),
    ]);
    check(&[
        ginkgo_tester(&["--test-package-dir=ci/fast", "--test-package-marker=latest-1.30.txt"])
            .gets("missing-companion", "fast"),
        ginkgo_tester(&["--test-package-dir=ci/fast", "--test-package-marker=latest-fast.txt"]).passes(),
        cluster_scenario(&["--node-test-args=--standalone-mode"]).gets("missing-companion", "node-test-args"),
        node_tester(&["--gcp-zone=a", "--repo-root=."]).gets("missing-companion", "zone"),
        node_scenario(&["--node-tests=true"]).gets("missing-companion", "node-tests"),
    ]);
}

#[test]
fn paths_and_triggers_are_looked_up_in_the_configs_own_repository() {
    const RULE: &str = "missing-file";
    let own = |job: Job| job.presubmit_of("kubernetes/test-infra");
    let watching = |pattern: &str| own(plain()).with(&format!("run_if_changed: '{pattern}'"));
    let tree = Sandbox::tree();
    tree.write("go.mod", "").write("images/web/Dockerfile", "");
    check_in(
        &tree,
        &[
            watching(r"^images/(web|api)/").gets(RULE, "run_if_changed"),
            watching(r"^images/web/Docker$").gets(RULE, "run_if_changed"),
            watching(r"^(images/w.*|go\.mod|config/prow/config.yaml)$|\.go$").passes(),
            own(command(&["tool", "--config=config/prow/conf.yaml"])).gets(RULE, "conf.yaml"),
            own(command(&["tool", "--config=config/prow/config.yaml", "--repo=example/app"])).passes(),
        ],
    );
}

/// The jobs with findings of one rule, among some in one file.
fn faulted(rule: &str, jobs: &[(&str, Job)]) -> Vec<String> {
    let yaml: String = jobs.iter().map(|(name, job)| job.to_yaml(name).replace("periodics:\n", "")).collect();
    let tree = Sandbox::tree();
    let findings = tree.write(JOBS, format!("periodics:\n{yaml}")).check(&[]).findings(rule);
    findings.iter().map(|it| it["job"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_job_is_compared_with_its_copies_for_other_releases() {
    let series = |jobs: [Job; 3]| {
        let named: Vec<_> =
            ["ci-soak-release-1-7", "ci-soak-release-1-8", "ci-soak-main"].into_iter().zip(jobs).collect();
        faulted("intent/unlike-siblings", &named)
    };
    let with = || command(&["soak", "--retries=2"]);
    assert_eq!(series([with(), command(&["soak"]), with()]), ["ci-soak-release-1-8"]);
    // The oldest and the newest may differ, since jobs change with time.
    assert!(series([command(&["soak"]), with(), with()]).is_empty());
    assert!(series([with(), with(), command(&["soak"])]).is_empty());
    let on = |board: &str| plain().with(&format!("annotations: {{testgrid-dashboards: {board}}}"));
    assert_eq!(series([on("app-1.7"), on("app-1.8"), on("app-1.8")]), ["ci-soak-main"]);
}

#[test]
fn a_job_is_compared_with_those_that_run_the_same_thing() {
    let names = ["ci-a", "ci-b", "ci-c", "ci-d", "ci-e", "ci-f", "ci-g", "ci-h", "ci-i"];
    let among = |usual: Job, odd: Job| {
        let jobs: Vec<_> = names.map(|name| (name, if name == "ci-e" { odd.clone() } else { usual.clone() })).into();
        faulted("intent/unlike-peers", &jobs)
    };
    let soak = || command(&["./ci/soak.sh"]);
    assert_eq!(among(soak().with("labels: {preset-k8s-ssh: 'true'}"), soak()), ["ci-e"]);
    let set = |value| soak().env(&[("DNS_VERSION", value)]);
    assert_eq!(among(set("v1.8.0"), set("1.8.0")), ["ci-e"]);
    assert!(among(set("v1.8.0"), set("latest")).is_empty());
}

#[test]
fn a_tab_is_not_named_after_a_neighbour() {
    let tab = |name: &str| plain().with(&format!("annotations: {{testgrid-tab-name: {name}}}"));
    let jobs =
        [("ci-app-unit", tab("unit")), ("ci-app-soak", tab("app-unit")), ("ci-app-unit-race", tab("app-unit-r"))];
    assert_eq!(faulted("intent/borrowed-name", &jobs), ["ci-app-soak"]);
}
