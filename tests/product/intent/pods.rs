//! What happens in the pod: the shape of the command, the image, the shell, and names that contradict them.

use super::*;

const KRTE: &str = "gcr.io/k8s-staging-test-infra/krte:v20260810-7619858115-master";

#[test]
fn a_command_line_is_read_as_the_pod_reads_it() {
    check(&[
        command(&["make test"]).gets("command-shape", "make test"),
        command(&["bash", "c", "ls"]).gets("command-shape", "\"c\""),
        command(&["bash", "-c", "make", "test"]).gets("command-shape", "\"test\""),
        command(&["bash", "-c", "make \"$0\"", "test"]).passes(),
        command(&["make", "a", "&&", "make", "b"]).gets("command-shape", "&&"),
        command(&["tool", "--out=${ARTIFACTS}"]).gets("no-shell", "--out"),
        command(&["tool", "--out=\"a\""]).gets("no-shell", "--out"),
        cluster_scenario(&["--test-cmd=$GOPATH/bin/tool"]).passes(),
    ]);
}

#[test]
fn docker_needs_the_label_and_the_wrapper() {
    let privileged = |job: Job| job.in_container("securityContext: {privileged: true}");
    let asking = |job: Job| privileged(job).with("labels: {preset-dind-enabled: 'true'}");
    check(&[
        plain().in_image(KRTE).gets("not-in-image", "runner.sh"),
        plain().in_image("example.com/krte:v1").passes(),
        script("kind create cluster").gets("docker-not-started", "kind create"),
        asking(script("kind create cluster")).passes(),
        asking(runs(&[&["all"]]).in_container("command: [make]")).gets("docker-not-started", "command"),
    ]);
}

#[test]
fn a_script_means_what_the_shell_makes_of_it() {
    check(&[
        script("export REFS=PULL_REFS").gets("shell-meaning", "REFS"),
        script("make test\necho done").gets("swallowed-failure", "make test"),
        script("set -e\nmake test | tee log").gets("swallowed-failure", "make test"),
        script("set -euox pipefail\nmake test | tee log\necho done").passes(),
        script("make test\nresult=$?\nexit $result").passes(),
        script("echo $PULL_NUMBER").gets("unset-variable", "echo"),
        script("echo ${PULL_NUMBER:-0}").passes(),
    ]);
}

#[test]
fn flags_need_their_companions_and_names_their_settings() {
    check(&[
        cluster_scenario(&["--build=bazel", "--extract=local"]).gets("missing-companion", "extract"),
        node_tester(&["--gcp-zone=a", "--images=a", "--repo-root=.", "--use-binaries-from-path"])
            .gets("missing-companion", "repo-root"),
        node_tester(&["--provider=ec2", "--repo-root=."]).passes(),
        plain().named("e2e-1-30").env(&[("KUBERNETES_VERSION", "v1.29.2")]).gets("name-mismatch", "v1.29"),
        plain().named("upgrade-1-30").env(&[("KUBERNETES_VERSION", "v1.29.2")]).passes(),
    ]);
}

#[test]
fn real_flags_are_not_corrected() {
    check(&[
        command(&["kubetest2", "gce", "--test=clusterloader2", "--", "--test-overrides=a.yaml"]).passes(),
        node_tester(&["--repo-root=.", "--gcp-zone=us-west1-b", "--build-binaries"]).passes(),
        ginkgo_tester(&["--provider=gce"]).passes(),
        command(&["kubetest", "--gke-create-command=container clusters create --cluster-ipv4-cidr=/21"]).passes(),
        script("kubetest2 tf --extra-vars \"kubelet_args:'--v=2 --max-pods=9'\"").passes(),
    ]);
}

#[test]
fn only_a_shell_or_env_reads_assignments_and_splits_words() {
    check(&[
        command(&["A=b", "make"]).gets("command-shape", "A=b"),
        command(&["env", "A=b", "make"]).passes(),
        command(&["make", "clean test"]).gets("command-shape", "clean test"),
        command(&["make", "WHAT=a b"]).passes(),
        command(&["tool", "--endpoint http://proxy"]).gets("command-shape", "--endpoint"),
        command(&["bash", "make test"]).gets("command-shape", "make test"),
        runs(&[&["--up", "--down"]]).gets("command-shape", "--up"),
        command(&["$GOPATH/bin/tool"]).gets("no-shell", "GOPATH"),
        plain().env(&[("OUT", "${ARTIFACTS}/a")]).gets("no-shell", "OUT"),
        plain().env(&[("OUT", "$(ARTIFACTS)/a")]).gets("unset-variable", "OUT"),
        plain().env(&[("MODE", "\"fast\"")]).gets("no-shell", "MODE"),
        command(&["tool", "--root=$(PWD)"]).gets("unset-variable", "PWD"),
        command(&["tool", "--root=$(ROOT)"]).env(&[("ROOT", "/a")]).passes(),
    ]);
}

#[test]
fn an_image_holds_only_its_own_programs() {
    let in_image = |image, items: &[&str]| runs(&[items]).in_image(image);
    check(&[
        in_image("alpine:3", &["bash", "-c", "ls"]).gets("not-in-image", "bash"),
        in_image("alpine:3", &["sh", "-c", "git status"]).gets("not-in-image", "git"),
        in_image("alpine:3", &["sh", "-c", "apk add git; git status"]).passes(),
        in_image("golang:1.24", &["kubectl", "version"]).gets("not-in-image", "kubectl"),
        in_image("golang:1.24", &["sh", "-c", "source a.env"]).gets("shell-meaning", "source"),
        in_image("go:1.24", &["go", "version"]).gets("image-tag", "go:1.24"),
    ]);
}

#[test]
fn a_variable_reaches_only_those_who_can_see_it() {
    check(&[
        script("MODE=fast\n./run.sh").gets("shell-meaning", "MODE"),
        script("MODE=fast \\\n./run.sh").passes(),
        script("MODE=fast\n./run.sh $MODE").passes(),
        script("MODE=fast\nexport MODE\n./run.sh").passes(),
        script("set -a\nMODE=fast\n./run.sh").passes(),
        script("MODE=fast\n./run.sh").env(&[("MODE", "slow")]).passes(),
        script("MODE=fast ./run.sh $MODE").gets("shell-meaning", "MODE"),
        script("tool --out='${ARTIFACTS}/a'").gets("shell-meaning", "--out"),
        script("tool --format='${NAME}'").passes(),
        script("cd GOPATH/src").gets("shell-meaning", "GOPATH"),
    ]);
}

#[test]
fn joined_lines_make_one_command_the_operands_of_another() {
    check(&[
        folded("make build\nmake check").gets("shell-syntax", "make check"),
        folded("go install ./cmd/a\nexport A=b").gets("shell-syntax", "export"),
        folded("git fetch origin\ncd ./web").gets("shell-syntax", "cd"),
        folded("make build &&\nmake check").passes(),
        folded("apt-get install -y\nmake git").passes(),
        script("kind export logs").passes(),
    ]);
}

#[test]
fn a_script_needs_what_all_its_other_users_give_it() {
    let docker = |job: Job| {
        job.in_container("securityContext: {privileged: true}").with("labels: {preset-dind-enabled: 'true'}")
    };
    check(&[
        docker(command(&["make", "e2e"])).passes(),
        script("make e2e").gets("unlike-peers", "make e2e"),
        command(&["make", "e2e"]).presubmit_of("example/other").passes(),
        docker(command(&["make", "lint"])).passes(),
        command(&["make", "lint"]).passes(),
        command(&["make", "lint"]).passes(),
        command(&["./ci/soak.sh"]).passes(),
        command(&["ci/soak.sh"]).passes(),
        command(&["ci/soak.sh"]).cloning(&[KUBERNETES]).gets("unlike-peers", "soak.sh"),
        command(&["ci/soak.sh"]).cloning(&[TEST_INFRA, KUBERNETES]).gets("unlike-peers", "soak.sh"),
    ]);
}

#[test]
fn credentials_come_from_a_preset_or_a_mount() {
    let token = || command(&["tool", "--token=/etc/github-token/oauth"]);
    let mounted = |path: &str| token().in_container(&format!("volumeMounts: [{{name: a, mountPath: {path}}}]"));
    check(&[
        cluster_scenario(&[]).gets("missing-credentials", "provider"),
        cluster_scenario(&[]).with("labels: {preset-k8s-ssh: 'true'}").passes(),
        token().gets("unmounted-secret", "--token"),
        mounted("/etc/github").gets("unmounted-secret", "--token"),
        mounted("/etc/github-token/").passes(),
        command(&["tool", "--config=/etc/tool/config"]).passes(),
    ]);
}

#[test]
fn a_name_is_held_to_its_boards_upgrades_and_skips() {
    let upgrade = |to| plain().named("upgrade-1-30-1-31").env(&[("KUBERNETES_VERSION_UPGRADE_TO", to)]);
    let on =
        |board: &str| plain().named("e2e-release-1-8").with(&format!("annotations: {{testgrid-dashboards: {board}}}"));
    let skipping = |name| plain().named(name).env(&[("SKIP", r"\[Serial\]|\[Flaky\]")]);
    check(&[
        upgrade("stable-1.32").gets("name-mismatch", "1.32"),
        upgrade("stable-1.31").passes(),
        on("app-1.7").gets("name-mismatch", "app-1.7"),
        on("app-1.8").passes(),
        skipping("e2e-serial").gets("name-mismatch", "SKIP"),
        skipping("e2e-non-serial").passes(),
        skipping("e2e-slow").passes(),
    ]);
}

#[test]
fn label_filters_follow_ginkgos_grammar() {
    let labels = |filter| plain().env(&[("LABEL_FILTER", filter)]);
    check(&[
        labels("Feature: containsAny { A, B } && !(Slow || /a|b/)").passes(),
        labels("Slow | Serial").gets("label-filter", "Slow"),
        labels("!Slow !Serial").gets("label-filter", "Slow"),
        labels("!Slow &&").gets("label-filter", "Slow"),
        labels("Feature: containsOne A").gets("label-filter", "Feature"),
        labels("[Slow]").gets("label-filter", "Slow"),
        plain().env(&[("FOCUS", "Feature: isEmpty")]).gets("label-filter", "FOCUS"),
    ]);
}

#[test]
fn a_trigger_can_match_what_the_job_is_about() {
    let watching =
        |job: Job, pattern: &str| job.presubmit_of("example/app").with(&format!("run_if_changed: '{pattern}'"));
    let builder = || runs(&[&["--build-dir=.", "images/api/"]]).in_container("command: [/run.sh]");
    check(&[
        watching(plain(), "^/pkg/").gets("dead-pattern", "pkg"),
        watching(plain(), "^pkg/|").gets("dead-pattern", "pkg"),
        watching(plain(), "^pkg/(a|)").passes(),
        watching(builder(), "^images/web/").gets("unwatched-build", "images/api"),
        watching(builder(), "^images/").passes(),
        watching(builder(), "^cmd/api/").passes(),
        plain().with("cron: 0 */48 * * *").gets("cron-step", "cron"),
        plain().with("cron: 0 */24 * * *").passes(),
    ]);
}

#[test]
fn a_machine_type_may_make_a_job_arm() {
    let named = |job: Job| Job { name: "ci-e2e-arm64".to_owned(), ..job };
    check(&[named(plain()).gets("name-mismatch", "arm64")]);
    check(&[named(plain().env(&[("NODE_MACHINE_TYPE", "Standard_D2pls_v5")])).passes()]);
    check(&[named(command(&["./up.sh", "--instance-type=m6g.large"])).passes()]);
}
