//! Runtime, cgroup version and driver.

use super::*;

const SSH: [(&str, &str); 2] = [("KUBE_SSH_USER", "core"), ("IGNITION_INJECT_GCE_SSH_PUBLIC_KEY_FILE", "1")];
const CRIO: &str = "--container-runtime-endpoint=unix:///var/run/crio/crio.sock";
const CONTAINERD: &str = "--container-runtime-endpoint=unix:///run/containerd/containerd.sock";
const SYSTEMD: &str = r#"--kubelet-flags="--cgroup-driver=systemd""#;

fn tree_with_machines() -> Sandbox {
    let ignition = |list: &str| json!({"kernelArguments": {list: ["systemd.unified_cgroup_hierarchy=0"]}}).to_string();
    let installed = |release: &str| format!("CONTAINERD_DEPLOY_PATH: a/{release}\nCONTAINERD_SYSTEMD_CGROUP: 'true'");
    let tree = Sandbox::tree();
    for (name, key, file, content) in [
        ("fedora", "user-data", "crio/a.ign", "{}".to_owned()),
        ("legacy", "user-data", "crio/b.ign", ignition("shouldExist")),
        ("unified", "user-data", "crio/c.ign", ignition("shouldNotExist")),
        ("by-unit", "user-data", "crio/d.ign", json!({"systemd": "ExecStart=rpm-ostree kargs"}).to_string()),
        ("stock", "containerd-config", "a.toml", "# no cgroupv1 here\n  SystemdCgroup = true".to_owned()),
        ("stock-plain", "containerd-config", "b.toml", "# SystemdCgroup = true".to_owned()),
        ("main", "containerd-env", "a.env", installed("main")),
        ("pinned", "containerd-env", "b.env", installed("release-1.7")),
        ("cos-mode", "containerd-env", "c.env", "CONTAINERD_COS_CGROUP_MODE: 'v1'".to_owned()),
    ] {
        let config = format!("images:\n  a:\n    metadata: {key}<../test-infra/jobs/e2e_node/{file}\n");
        tree.write(&format!("jobs/e2e_node/{name}.yaml"), config).write(&format!("jobs/e2e_node/{file}"), content);
    }
    tree
}

fn config_flag(config: &str) -> String {
    format!("--image-config-file=../test-infra/jobs/e2e_node/{config}.yaml")
}

fn booting(config: &str, test_args: &str) -> Job {
    node_tester(&[&config_flag(config), &format!("--test-args={test_args}")])
}

fn old_crio(config: &str, more: &[&str]) -> Job {
    old_booting(config, &format!("{CRIO} {SYSTEMD}"), more)
}

fn old_booting(config: &str, test_args: &str, more: &[&str]) -> Job {
    let flags = [format!("--node-args={}", config_flag(config)), format!("--node-test-args={test_args}")];
    bootstrap(&["--repo=k8s.io/test-infra"], &[&[&*flags[0], &*flags[1]], more].concat())
}

#[test]
fn runtime_mismatch() {
    const RULE: &str = "runtime-mismatch";
    let log = r#"--extra-log="{\"name\": \"crio.log\"}""#;
    check_in(
        &tree_with_machines(),
        &[
            booting("stock", CRIO).gets(RULE, "endpoint"),
            node_tester(&["--image-config-file=containerd.yaml", &format!("--test-args={CRIO}")])
                .gets(RULE, "containerd"),
            booting("fedora", CONTAINERD).env(&SSH).gets(RULE, "endpoint"),
            booting("main", "--container-runtime-process-name=/usr/local/bin/crio").gets(RULE, "process"),
            booting("main", "--kubelet-flags=--runtime-cgroups=/system.slice/crio.service").gets(RULE, "cgroups"),
            node_scenario(&[&format!("--node-test-args={CONTAINERD} {log}")]).gets(RULE, "extra-log"),
            booting("fedora", SYSTEMD).env(&SSH).gets(RULE, "fedora"),
            booting("fedora", "$MORE").env(&SSH).passes(),
            booting("stock", r#"--extra-log="{\"name\": \"containerd\", \"journalctl\": [\"-u\", \"crio\"]}""#)
                .gets(RULE, "extra-log"),
            booting("stock", CONTAINERD).named("ci-crio").gets(RULE, "name"),
            booting("stock", CONTAINERD).with("annotations: {description: Runs with CRI-O}").gets(RULE, "description"),
            booting("fedora", &format!("{CRIO} {log}")).env(&SSH).named("ci-crio").passes(),
            booting("stock", CONTAINERD)
                .with("annotations: {description: containerd's twin of the CRI-O job}")
                .passes(),
        ],
    );
}

#[test]
fn cgroup_mismatch() {
    const RULE: &str = "cgroup-mismatch";
    const ALLOWED: &str = "--kubelet-flags=--fail-cgroupv1=false";
    check_in(
        &tree_with_machines(),
        &[
            booting("cos-mode", ALLOWED).named("ci-cgroupv2").gets(RULE, "name"),
            old_crio("legacy", &[]).env(&SSH).named("ci-cgrpv2").gets(RULE, "name"),
            old_crio("unified", &[]).env(&SSH).named("ci-cgroup-v1").gets(RULE, "name"),
            booting("stock", "").named("ci-cgroupsv1").gets(RULE, "name"),
            node_tester(&["--image-config-file=cgrpv1.yaml"]).named("ci-cgroupv2").gets(RULE, "name"),
            booting("cos-mode", "").gets(RULE, "cos-mode"),
            old_booting("cos-mode", "--kubelet-flags=--fail-cgroupv1=true", &[]).gets(RULE, "fail-cgroupv1"),
            booting("cos-mode", ALLOWED).named("ci-cgroupv1").passes(),
            booting("stock", "").named("ci-cgroupv2").passes(),
            old_crio("fedora", &[]).env(&SSH).named("ci-cgroupv1").gets(RULE, "name"),
            old_crio("by-unit", &[]).env(&SSH).named("ci-cgroupv1").passes(),
            old_crio("fedora", &[]).env(&SSH).named("ci-cgroupv1").in_image(IMAGE_OF_2020).passes(),
        ],
    );
}

#[test]
fn driver_mismatch() {
    const RULE: &str = "driver-mismatch";
    let old_kubernetes = KUBERNETES.replace("master", "release-1.30");
    check_in(
        &tree_with_machines(),
        &[
            booting("pinned", "--kubelet-flags=--cgroup-root=/").gets(RULE, "kubelet-flags"),
            booting("main", "").cloning(&[&old_kubernetes, TEST_INFRA]).gets(RULE, "main.yaml"),
            old_booting("stock", "", &[]).gets(RULE, "stock.yaml"),
            old_booting("fedora", CRIO, &[]).env(&SSH).gets(RULE, "fedora.yaml"),
            old_booting("stock-plain", SYSTEMD, &[]).gets(RULE, "systemd"),
            booting("stock", "--kubelet-flags=--cgroup-driver=cgroupfs").gets(RULE, "cgroupfs"),
            booting("stock-plain", "").named("ci-systemd").gets(RULE, "name"),
            booting("pinned", SYSTEMD).passes(),
            booting("pinned", "--kubelet-config-file=kubelet.yaml").passes(),
            booting("main", "").passes(),
            booting("stock", "").passes(),
            old_booting("stock-plain", "", &[]).passes(),
        ],
    );
}

#[test]
fn crio_ssh_env_missing() {
    const RULE: &str = "crio-ssh-env-missing";
    let tree = tree_with_machines();
    tree.write(
        "config/jobs/presets.yaml",
        "presets:\n- labels: {preset-a: \"true\"}\n  env: [{name: KUBE_SSH_USER, value: core}]",
    );
    check_in(
        &tree,
        &[
            booting("fedora", CRIO).env(&SSH[..1]).gets(RULE, "fedora"),
            booting("fedora", CRIO).env(&SSH[1..]).gets(RULE, "fedora"),
            booting("fedora", CRIO).env(&[("KUBE_SSH_USER", "prow"), SSH[1]]).gets(RULE, "fedora"),
            old_crio("fedora", &["--env=KUBE_SSH_USER=core"]).gets(RULE, "fedora"),
            old_crio("fedora", &["--env=KUBE_SSH_USER=core"]).env(&SSH[1..]).passes(),
            booting("fedora", CRIO).env(&SSH[1..]).with("labels: {preset-a: \"true\"}").passes(),
            plain().named("ci-minikube-crio").passes(),
        ],
    );
}
