//! The selector, through `list`, `status` and `diff`; and `explain` of any job.

use serde_json::json;

use crate::edit::tree;
use crate::soak::FILE;
use crate::support::Sandbox;

fn names(tree: &Sandbox, args: &[&str]) -> Vec<String> {
    let listed = tree.run(&[args, &["--format", "json"]].concat()).exits(0).json();
    listed["jobs"].as_array().unwrap().iter().map(|job| job["name"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn conditions_read_a_job_as_prow_runs_it() {
    let tree = tree();
    let boot = "/home/prow/go/src/k8s.io/test-infra/jobs/e2e_node";
    let node = format!(
        "[kubetest2, noop, --test=node, --, --image-config-file={boot}/image.yaml, '--test-args=--kubelet-flags=--v=4']"
    );
    tree.edit(FILE, "[runner.sh]", &node).write("jobs/e2e_node/crio/a.ign", "{}");
    tree.write("jobs/e2e_node/image.yaml", format!("images: {{a: {{metadata: 'user-data<{boot}/crio/a.ign'}}}}"));
    for (condition, expected) in [
        ("uses=jobs/e2e_node/crio/a.ign", &["ci-app-slow"][..]),
        ("runtime=crio", &["ci-app-slow"]),
        ("kubelet.v=4", &["ci-app-slow"]),
        ("flags.timeout~^6", &["ci-app-slow"]),
        ("env.GOPATH=*", &["ci-app-slow"]),
        ("repo=example/*", &["ci-app-slow", "pull-app-unit"]),
        ("branch=main", &["ci-app-slow", "post-kubernetes-build", "pull-app-unit", "pull-kubernetes-unit"]),
        ("changed=README.md", &["post-kubernetes-build", "pull-kubernetes-unit"]),
        ("changed=pkg/a.go", &["post-kubernetes-build", "pull-app-unit", "pull-kubernetes-unit"]),
        ("stage=blocking", &["ci-kubernetes-unit"]),
        ("board=sig-node-presubmits", &["pull-app-unit", "pull-kubernetes-unit"]),
        ("always_run=false", &["pull-app-unit"]),
        ("cluster!=k8s-infra-*", &[]),
    ] {
        assert_eq!(names(&tree, &["list", "--where", condition]), expected, "{condition}");
    }
    tree.run(&["list", "--where", "clustr=a"]).exits(2).says("did you mean `cluster`");
    tree.run(&["list", "ci-nothing*"]).exits(2).says("no job matches");
}

#[test]
fn a_listing_shows_values_and_keeps_them_text() {
    let tree = tree();
    tree.edit(FILE, "value: /go", "value: '=SUM(1,\"2\")'");
    let shown = ["list", "ci-app-slow", "--show", "env.GOPATH", "--show", "timeout", "--show", "cpu", "--format"];
    let job = &tree.run(&[&shown[..], &["json"]].concat()).json()["jobs"][0];
    assert_eq!(job["values"], json!({"env.GOPATH": "=SUM(1,\"2\")", "timeout": "2h", "cpu": "1"}));
    assert_eq!([&job["repo"], &job["branches"], &job["line"]], [&json!("example/app"), &json!(["main"]), &json!(3)]);
    tree.run(&[&shown[..], &["csv"]].concat()).says("ci-app-slow,periodic,\"'=SUM(1,\"\"2\"\")\",2h,1,");
}

#[test]
fn status_and_diff_take_the_same_conditions() {
    let tree = tree();
    tree.write(FILE, tree.read(FILE).replace("runner:v1", "runner:v2"));
    assert_eq!(names(&tree, &["status", "--where", "interval=4h"]), ["ci-app-slow"]);
    assert_eq!(names(&tree, &["diff", "--base", "HEAD", "--where", "kind=presubmit"]), ["pull-app-unit"]);
}

#[test]
fn explain_gives_each_value_of_a_written_job_its_source() {
    let tree = tree();
    tree.write("config/jobs/presets.yaml", "presets:\n- env:\n  - {name: FROM_PRESET, value: a}\n");
    let page =
        tree.run(&["explain", "pull-app-unit"]).exits(0).says("stage: required").says("boards: sig-node-presubmits");
    let page = page.says("on a pull request that changes `^pkg/`").says("  make test").stdout;
    let source = |text: &str| page.lines().find(|line| line.contains(text)).unwrap().split(' ').next().unwrap();
    let image = format!("jobs.yaml:{}", tree.line_of(FILE, "[make, test]") - 1);
    assert_eq!([source("FROM_PRESET"), source("image:"), source("agent:")], ["presets.yaml:3", &image, ""]);
}
