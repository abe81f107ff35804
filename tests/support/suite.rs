//! A tree with jobs in some cells, a report of the cluster suite, and one of the node suite.

use serde_json::{Value as Json, json};

use crate::support::{Sandbox, repository};

pub const FILE: &str = "config/jobs/example/e2e.yaml";
pub const BOTH: [&str; 4] = ["--suite", "e2e.xml", "--suite", "node.json"];

/// A periodic on Kubernetes' master, as one line of YAML.
pub fn job(name: &str, board: &str, command: &[&str], env: &[(&str, &str)]) -> String {
    let env: Json = env.iter().map(|(name, value)| json!({"name": name, "value": value})).collect();
    let clone = |repo: &str| json!({"org": "kubernetes", "repo": repo, "base_ref": "master", "path_alias": format!("k8s.io/{repo}")});
    let job = json!({
        "name": name, "interval": "1h", "decorate": true, "annotations": {"testgrid-dashboards": board},
        "extra_refs": [clone("kubernetes"), clone("test-infra")],
        "spec": {"containers": [{"image": "example.com/runner:v1", "command": command, "env": env}]},
    });
    format!("- {job}\n")
}

fn node_job(name: &str, board: &str, machine: &str, driver: &str, focus: &str) -> String {
    let flags = [
        format!("--image-config-file=/home/prow/go/src/k8s.io/test-infra/jobs/e2e_node/{machine}.yaml"),
        format!("--test-args=--kubelet-flags=--cgroup-driver={driver}"),
        format!("--focus-regex={focus}"),
    ];
    job(name, board, &["kubetest2", "noop", "--test=node", "--", &flags[0], &flags[1], &flags[2]], &[])
}

pub fn tree() -> Sandbox {
    let tree = Sandbox::tree();
    let spec = |text: &str, labels: Json| {
        json!({"ContainerHierarchyTexts": ["Kubelet", ""], "ContainerHierarchyLabels": [["sig-node"], null],
               "LeafNodeType": "It", "LeafNodeText": text, "LeafNodeLabels": labels, "State": "skipped"})
    };
    let specs = [
        json!({"ContainerHierarchyTexts": null, "LeafNodeType": "BeforeSuite", "LeafNodeText": "", "State": "passed"}),
        spec("boots [NodeConformance]", json!(["NodeConformance"])),
        spec("evicts [Serial]", json!(["Serial", "Feature:Eviction"])),
        spec("logs", json!(null)),
    ];
    let jobs = [
        job(
            "ci-kind",
            "sig-release-master-blocking",
            &["e2e-k8s.sh"],
            &[("FOCUS", "Pods|Kubectl"), ("SKIP", "Feature")],
        ),
        node_job("ci-node-a", "sig-release-master-blocking", "containerd-cgroupv2", "systemd", "NodeConformance"),
        node_job("ci-node-b", "sig-testing-misc", "crio-cgroupv1", "cgroupfs", "Kubelet"),
    ];
    tree.copy(&repository().join("tests/fixtures/suite/junit_01.xml"), "e2e.xml");
    tree.write("node.json", json!([{"SuiteDescription": "E2eNode Suite", "SpecReports": specs}]).to_string());
    tree.write(FILE, format!("periodics:\n{}", jobs.concat()));
    tree
}
