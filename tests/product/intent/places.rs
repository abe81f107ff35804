//! Checkouts, files and branches.

use super::*;

fn tree_with_files() -> Sandbox {
    let tree = Sandbox::tree();
    let config = |file: &str| format!("images:\n  cos:\n    metadata: \"user-data<{file},mode=a<b\"\n");
    tree.write("experiment/run.sh", "")
        .write("jobs/e2e_node/init.yaml", "")
        .write("jobs/e2e_node/prow.yaml", config(&format!("{E2E_NODE}/init.yaml")))
        .write("jobs/e2e_node/renamed.yaml", config(&format!("{E2E_NODE}/old-init.yaml")))
        .write("jobs/e2e_node/workspace.yaml", config("/workspace/test-infra/jobs/e2e_node/init.yaml"))
        .write("jobs/e2e_node/go.yaml", config("/go/src/github.com/containerd/containerd/init.yaml"))
        .write("jobs/e2e_node/relative.yaml", config("test/e2e_node/jenkins/init.yaml"))
        .write("jobs/e2e_node/odd.yaml", "images: {cos: {image: a, image: b}}");
    tree
}

fn booting(config: &str) -> Job {
    node_tester(&[&format!("--image-config-file={E2E_NODE}/{config}")])
}

fn bootstrap_booting(own: &[&str], config: &str) -> Job {
    bootstrap(own, &[&format!("--node-args=--image-config-file=/workspace/test-infra/jobs/e2e_node/{config}")])
}

#[test]
fn path_not_cloned() {
    const RULE: &str = "path-not-cloned";
    let misspelt = "{org: kubernetes, repo: test-infra, base_ref: master, path_alias: k8s.io/testinfra}";
    let kind = "{org: kubernetes-sigs, repo: kind, base_ref: main}";
    let tree = tree_with_files();
    tree.write(
        "config/jobs/presets.yaml",
        "presets:\n- labels: {preset-a: \"true\"}\n  env: [{name: A, value: b=/go/src/c.io/d/e}]",
    );
    check_in(
        &tree,
        &[
            booting("prow.yaml").cloning(&[KUBERNETES]).gets(RULE, "prow.yaml"),
            booting("prow.yaml").cloning(&[KUBERNETES, misspelt]).gets(RULE, "prow.yaml"),
            booting("workspace.yaml").gets(RULE, "workspace.yaml"),
            booting("go.yaml").gets(RULE, "go.yaml"),
            node_scenario(&["--node-args=--image-config-file=/workspace/test-infra/jobs/e2e_node/prow.yaml"])
                .gets(RULE, "prow"),
            bootstrap_booting(&[], "go.yaml").gets(RULE, "go.yaml"),
            bootstrap_booting(&[], "prow.yaml").gets(RULE, "prow.yaml"),
            script("make\ncd $GOPATH/src/sigs.k8s.io/kind").cloning(&[KUBERNETES, kind]).gets(RULE, "cd "),
            script("make -C \"$(go env GOPATH)/src/k8s.io/kops\"").gets(RULE, "kops"),
            script("cd ../test-infra\n../kind/run.sh").gets(RULE, "kind"),
            command(&["./../test-infra/experiment/run.sh"]).cloning(&[KUBERNETES]).gets(RULE, "run.sh"),
            cluster_scenario(&["--test-cmd=$GOPATH/src/k8s.io/perf-tests/run.sh"]).gets(RULE, "perf-tests"),
            command(&["./hack/e2e.sh"]).cloning(&[]).gets(RULE, "e2e.sh"),
            runs(&[&["make", "test"]]).cloning(&[]).gets(RULE, "make"),
            plain().with("labels: {preset-a: \"true\"}").gets(RULE, "preset-a"),
            cluster_scenario(&["--env=A=user-data=/workspace/github.com/containerd/cri/a.yaml"]).gets(RULE, "cri/"),
            bootstrap(&[], &["--env=A=/workspace/github.com/containerd/cri/a.yaml"]).gets(RULE, "cri/"),
            runs(&[&["--repo=k8s.io/a", "--scenario=execute", "--", "../b/run.sh"]]).undecorated().gets(RULE, "run.sh"),
            script("go get sigs.k8s.io/kubetest2@latest\ncd ../kops").gets(RULE, "kops"),
            script("git clone https://example.com/a /tmp/a\ncd ../kops").gets(RULE, "kops"),
            script("cp ${GOPATH:-/go}/src/k8s.io/kops/a.txt /tmp").gets(RULE, "kops"),
            script("python3 ./../kops/hack/a.py").gets(RULE, "kops"),
            node_tester(&["--repo-root=../kubernets"]).gets(RULE, "repo-root"),
            node_tester(&["--repo-root=."]).cloning(&[TEST_INFRA]).gets(RULE, "repo-root"),
            node_scenario(&[]).presubmit_of("kubernetes/kubernetes").gets(RULE, "deployment"),
            node_scenario(&[]).presubmit_of("kubernetes/kubernetes").with("path_alias: k8s.io/kubernetes").passes(),
            plain().env(&[("REPO_DIR", "/workspace/k8s.io/kubernetes"), ("A", "/workspace/bin/b")]).passes(),
            script("git clone -b main https://example.com/a\ncd ../kops").passes(),
            script("go get example.com/a\ncd $GOPATH/src/example.com/a").passes(),
            booting("prow.yaml").passes(),
            booting("prow.yaml").presubmit_of("kubernetes/test-infra").with("path_alias: k8s.io/test-infra").passes(),
            bootstrap_booting(&["--repo=github.com/containerd/containerd=main"], "go.yaml").passes(),
            script("cd ${GOPATH}/src/github.com/kubernetes-sigs/kind").cloning(&[kind]).passes(),
            script("git clone https://example.com/a ../a\ncd ../a").passes(),
            script("mkdir -p $GOPATH/src/a.io/b\ncd $GOPATH/src/a.io/b").passes(),
            script("(cd test/e2e && ../run.sh)\ncd $GOPATH/src/k8s.io/$REPO\n../../b/c.sh").passes(),
            cluster_scenario(&["--extract=ci/latest", "--test-cmd=../test/run.sh"]).passes(),
        ],
    );
}

#[test]
fn missing_file() {
    const RULE: &str = "missing-file";
    let tree = tree_with_files();
    check_in(
        &tree,
        &[
            booting("absent.yaml").gets(RULE, "absent"),
            booting("e2e_node/prow.yaml").gets(RULE, "prow.yaml"),
            booting("renamed.yaml").gets(RULE, "renamed"),
            node_tester(&["--image-config-file=../test-infra/e2e_node/prow.yaml"]).gets(RULE, "prow.yaml"),
            node_tester(&["--image-config-dir=../test-infra/jobs", "--image-config-file=prow.yaml"])
                .gets(RULE, "prow.yaml"),
            bootstrap_booting(&[], "absent.yaml").gets(RULE, "absent"),
            script("make\nbash $GOPATH/src/k8s.io/test-infra/experiment/walk.sh").gets(RULE, "walk"),
            booting("relative.yaml").passes(),
            booting("odd.yaml").passes(),
            node_tester(&[
                &format!("--image-config-dir={E2E_NODE}"),
                &format!("--image-config-file={E2E_NODE}/prow.yaml"),
            ])
            .gets(RULE, "prow.yaml"),
            node_tester(&["--image-config-file=jobs/e2e_node/prow.yaml"]).gets(RULE, "prow.yaml"),
            bootstrap(&[], &["--env-file=jobs/absent.env"]).gets(RULE, "absent"),
            bootstrap(&[], &["--env-file=jobs/e2e_node/init.yaml"]).passes(),
            bootstrap_booting(&[], "workspace.yaml").passes(),
            script("../test-infra/experiment/run.sh ../test-infra/experiment/$NAME.sh").passes(),
            node_make().env(&[("IMAGE_CONFIG_DIR", "config"), ("IMAGE_CONFIG_FILE", "aws.yaml")]).passes(),
        ],
    );
    let in_test_infra = |file: &str| command(&[file]).cloning(&[TEST_INFRA]);
    check_in(
        tree_with_files().write("go.mod", ""),
        &[
            in_test_infra("./experiment/walk.sh").gets(RULE, "walk"),
            in_test_infra("./experiment/run.sh").passes(),
            in_test_infra("./bin/built").passes(),
            script("cd experiment\ngo build .\n./experiment").cloning(&[TEST_INFRA]).passes(),
        ],
    );
}

#[test]
fn an_image_built_on_a_runner_may_bring_its_own_script() {
    let severity = |job: Job| {
        let tree = Sandbox::tree();
        tree.write(JOBS, job.cloning(&[]).to_yaml("ci-a"));
        tree.check(&[]).findings("intent/path-not-cloned")[0]["severity"].clone()
    };
    let job = || runs(&[&["runner.sh", "./run-tests.sh"]]);
    assert_eq!(severity(job()), "error");
    assert_eq!(severity(job().in_image("example.com/own-tests:v1")), "warning");
}

#[test]
fn an_image_config_outside_the_tree_is_not_read() {
    let outer = Sandbox::new();
    outer.copy(&Sandbox::tree().root, "tree").write("images.yaml", "images: {a: {metadata: user-data<crio.ign}}");
    let config = format!("--image-config-file={E2E_NODE}/../../../images.yaml");
    outer
        .write("tree/jobs/e2e_node/a", "")
        .write(&format!("tree/{JOBS}"), node_tester(&["--repo-root=.", "--gcp-zone=a", &config]).to_yaml("ci-a"));
    let findings = outer.run(&["-C", "tree", "check", "--format", "json"]).findings("intent/");
    let rules: Vec<_> = findings.iter().map(|finding| &finding["rule"]).collect();
    assert_eq!(rules, ["intent/missing-credentials", "intent/path-not-cloned"]);
}

#[test]
fn branch_mismatch() {
    const RULE: &str = "branch-mismatch";
    let entry = |repo: &str, branch: &str| {
        let (org, repo) = repo.split_once('/').unwrap();
        format!("{{org: {org}, repo: {repo}, base_ref: {branch}}}")
    };
    let on = |repo: &str, branch: &str| plain().cloning(&[&entry(repo, branch)]);
    let app = |branch: &str| on("example/app", branch);
    let triggered_by = |pattern: &str| plain().presubmit_of("example/app").with(&format!("branches: ['{pattern}']"));
    let beside_kubernetes = |branch: &str| {
        plain().cloning(&[&entry("kubernetes/kubernetes", "release-1.30"), &entry("kubernetes/perf-tests", branch)])
    };
    let containerd = entry("containerd/containerd", "release/2.1");
    check(&[
        app("master").passes(),
        app("master").passes(),
        triggered_by("^master$").passes(),
        triggered_by("master', 'main").passes(),
        triggered_by(r"^release-1\.25$").named("pull-release-1-25").passes(),
        triggered_by("^release-.*$").named("pull-1-20").passes(),
        app("release-1.26").named("ci-ipv6-1-26").passes(),
        app("release-1.27").named("ci-upgrade-1-26").passes(),
        app("release-1.27").named("ci-1-26").env(&[("KUBERNETES_VERSION", "v1.26.3")]).passes(),
        app("release-1.27").named("ci-ubuntu-22-04").passes(),
        command(&["run", "images-2.1.yaml"]).named("ci-2-0").cloning(&[KUBERNETES, &containerd]).passes(),
        plain().named("ci-2-0").cloning(&[KUBERNETES, &containerd]).gets(RULE, "release/2.1"),
        on("containerd/containerd", "release-1.7").gets(RULE, "release-1.7"),
        bootstrap(&["--repo=github.com/containerd/containerd=release-1.5"], &[]).gets(RULE, "release-1.5"),
        app("release-1-26").gets(RULE, "release-1-26"),
        on("example/new", "release-0-1").gets(RULE, "release-0-1"),
        triggered_by("^release-1-26$").gets(RULE, "branches"),
        app("main").gets(RULE, "main"),
        on("kubernetes/kubernetes", "main").gets(RULE, "main"),
        app("relase-1.26").gets(RULE, "relase"),
        triggered_by("^realease-.*").gets(RULE, "branches"),
        app("release-1.266").gets(RULE, "266"),
        app("release-11.26").gets(RULE, "11.26"),
        app("release-1.26").named("ci-1-27").gets(RULE, "release-1.26"),
        app("master").named("ci-release-1-27").gets(RULE, "base_ref"),
        triggered_by("^release-1.26$").named("pull-upgrade-1-30-1-31-release-1-27").gets(RULE, "branches"),
        on("kubernetes/kubernetes", "release-1.30").named("ci-1.31").env(&[("A", "1.31")]).gets(RULE, "1.30"),
        on("example/release-1.26", "master").gets(RULE, "repo"),
        on("example/app=release-1.26", "master").gets(RULE, "repo"),
        on("kubernetes/release", "master").passes(),
        app("^release-1.26$").gets(RULE, "base_ref"),
        app("release-126").gets(RULE, "base_ref"),
        app("releases-1.26").gets(RULE, "base_ref"),
        app("'1.26'").gets(RULE, "base_ref"),
        app("v1.26").passes(),
        app("master").named("ci-release-1-28").gets(RULE, "base_ref"),
        app("release-1.26").named("ci-main").gets(RULE, "base_ref"),
        app("release-1.26").named("ci-upgrade-main").passes(),
        app("release-1.27").named("ci-1-26").env(&[("DIRECTORY", "release-1.26")]).gets(RULE, "base_ref"),
        plain().presubmit_of("example/app").named("pull-release-1-26").gets(RULE, "name"),
        beside_kubernetes("release-1.30").passes(),
        beside_kubernetes("master").gets(RULE, "perf-tests"),
        beside_kubernetes("release-1.29").gets(RULE, "perf-tests"),
    ]);
}
