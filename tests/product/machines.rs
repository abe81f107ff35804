//! Machine files: their own faults, and the cell that they give a job.

use std::io::Write;

use base64::Engine;
use serde_json::json;

use crate::support::{JOBS, Run, Sandbox, repository};

const NODE: &str = "jobs/e2e_node";
const IMAGES: &str = "jobs/e2e_node/images.yaml";
const IGNITION: &str = "jobs/e2e_node/crio/crio.ign";
const BUTANE: &str = "jobs/e2e_node/crio/templates/crio.yaml";
const CONF: &str = "jobs/e2e_node/crio/templates/base/crio.conf";

fn packed(text: &str) -> serde_json::Value {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    packer.write_all(text.as_bytes()).unwrap();
    let data = base64::prelude::BASE64_STANDARD.encode(packer.finish().unwrap());
    json!({"compression": "gzip", "source": format!("data:;base64,{data}")})
}

fn image_config(family: &str, project: &str, key: &str, file: &str) -> String {
    format!(
        "images:\n  a:\n    image_family: {family}\n    project: {project}\n    metadata: {key}<../test-infra/{NODE}/{file}\n"
    )
}

/// `ci-a` boots CRI-O with this config, and `ci-b` containerd 2.1 from a script.
fn tree_with(crio_conf: &str, tables: &str) -> Sandbox {
    let ignition = json!({
        "kernelArguments": {"shouldNotExist": ["nosmt"]},
        "storage": {"files": [
            {"path": "/etc/crio/crio.conf", "contents": packed(crio_conf)},
            {"path": "/etc/motd", "contents": {"source": "data:,good%20day%0A"}},
        ]},
        "systemd": {"units": [{"name": "a.service", "contents": "[Unit]\n"}]},
    });
    let butane = "variant: fcos\nkernel_arguments:\n  should_not_exist: [nosmt]\nstorage:\n  files:\n\
        \x20 - path: /etc/crio/crio.conf\n    contents: {local: crio.conf}\n\
        \x20 - path: /etc/motd\n    contents: {inline: \"good day\\n\"}\n\
        systemd:\n  units:\n  - name: a.service\n    contents: |\n      [Unit]\n";
    let script = "runcmd:\n- curl -O https://example.com/containerd/releases/download/v2.1.4/a.tgz\n\
        - containerd config default > a.toml\n- sed -i 's/SystemdCgroup = false/SystemdCgroup = true/' a.toml\n";
    let job = |name: &str, config: &str| {
        format!(
            "[periodic.{name}]\nargs = [\"kubetest2\", \"noop\", \"--test=node\", \"--\", \
             \"--image-config-file=../test-infra/{NODE}/{config}\", \"--test-args=--kubelet-flags=--cgroup-driver=systemd\"]\n"
        )
    };
    let tree = Sandbox::tree();
    tree.write(IGNITION, format!("{ignition:#}")).write(BUTANE, butane).write(CONF, crio_conf);
    tree.write(IMAGES, image_config("fedora-coreos-stable", "fedora-coreos-cloud", "user-data", "crio/crio.ign"));
    tree.write("jobs/e2e_node/init.yaml", script);
    tree.write(
        "jobs/e2e_node/scripted.yaml",
        image_config("pipeline-1-34", "ubuntu-os-gke-cloud", "user-data", "init.yaml"),
    );
    let kubernetes =
        "{ org = \"kubernetes\", repo = \"kubernetes\", base_ref = \"master\", path_alias = \"k8s.io/kubernetes\" }";
    tree.manifest(&format!("{}{}{tables}", job("ci-b", "scripted.yaml"), job("ci-a", "images.yaml")));
    tree.edit("jobs.toml", "{ org = \"example\", repo = \"app\", base_ref = \"main\" }", kubernetes);
    tree.edit("jobs.toml", "example.com/runner:v1", "example.com/kubekins-e2e:v20260810-7619858115-master").render();
    tree
}

fn tree() -> Sandbox {
    tree_with("[crio.runtime]\n", "")
}

fn machine_findings(tree: &Sandbox, args: &[&str]) -> Vec<serde_json::Value> {
    let mut findings = tree.check(args).findings("intent/");
    findings.retain(|finding| finding["file"].as_str().unwrap().starts_with(NODE));
    findings
}

#[test]
fn a_fault_is_reported_at_its_own_line() {
    assert_eq!(machine_findings(&tree(), &[]), Vec::<serde_json::Value>::new());
    let (broken, stale) = ("intent/broken-machine", "intent/stale-ignition");
    for (file, find, replace, rule, in_file, on_line_with) in [
        (IMAGES, "image_family", "image_familly", broken, IMAGES, "familly"),
        (IMAGES, "    project: fedora-coreos-cloud\n", "", broken, IMAGES, "  a:"),
        (IMAGES, "    image_family: fedora-coreos-stable\n", "", broken, IMAGES, "  a:"),
        (IMAGES, "image_family: fedora", "image_regex: (fedora", broken, IMAGES, "image_regex"),
        (IMAGES, "crio.ign", "crio.ign,", broken, IMAGES, "metadata"),
        (IMAGES, "images:", "imgs:", broken, IMAGES, "imgs"),
        (IMAGES, "project: fedora", "project: a: fedora", broken, IMAGES, "project"),
        (IGNITION, "\"storage\":", "storage:", broken, IGNITION, "storage"),
        (BUTANE, "[nosmt]", "[nosmt, psi=1]", stale, BUTANE, "nosmt"),
        (BUTANE, "good day", "good night", stale, BUTANE, "/etc/motd"),
        (BUTANE, "[Unit]", "[Service]", stale, BUTANE, "a.service"),
        (BUTANE, "  - path: /etc/motd\n    contents: {inline: \"good day\\n\"}\n", "", stale, BUTANE, "variant"),
        (CONF, "runtime", "image", stale, BUTANE, "/etc/crio/crio.conf"),
    ] {
        let tree = tree();
        tree.edit(file, find, replace);
        let found = machine_findings(&tree, &[]);
        let places = Vec::from_iter(found.iter().map(|it| json!([it["rule"], it["job"], it["file"], it["line"]])));
        assert_eq!(places, [json!([rule, "ci-a", in_file, tree.line_of(in_file, on_line_with)])], "{replace}");
    }
}

#[test]
fn line_ends_and_old_faults_are_no_news() {
    let tree = tree();
    for file in [IMAGES, IGNITION, BUTANE, CONF] {
        tree.write(file, tree.read(file).replace('\n', "\r\n"));
    }
    assert_eq!(machine_findings(&tree, &[]), Vec::<serde_json::Value>::new());
    tree.edit(IMAGES, "image_family", "image_familly").commit("2024-01-01");
    tree.edit(BUTANE, "good day", "good night");
    let found = machine_findings(&tree, &["--base", "HEAD"]);
    assert_eq!(Vec::from_iter(found.iter().map(|it| &it["rule"])), ["intent/stale-ignition"]);
}

#[test]
fn a_path_to_a_machine_file_checks_the_jobs_that_boot_it() {
    let tree = tree();
    tree.edit("jobs/e2e_node/init.yaml", "- sed", "# sed");
    let run = tree.check(&["jobs/e2e_node/init.yaml"]);
    assert_eq!(run.json()["summary"]["jobs"], 1);
    assert_eq!(run.findings("intent/driver-mismatch")[0]["job"], "ci-b");
    assert_eq!(tree.check(&[IGNITION]).findings("intent/driver-mismatch").len(), 0);
}

#[test]
fn a_name_gives_the_release_of_containerd_that_is_installed() {
    for (name, is_wrong) in
        [("ci-containerd-2-2-b", true), ("ci-containerd-2-1-b", false), ("ci-containerd-1-37", false)]
    {
        let tree = tree();
        tree.edit("jobs.toml", "ci-b", name).render();
        let found = tree.check(&[]).findings("intent/runtime-mismatch");
        let says_so = |it: &serde_json::Value| it["message"].as_str().unwrap().contains("machines install 2.1");
        assert_eq!(found.iter().any(says_so), is_wrong, "{name}");
    }
}

#[test]
fn the_cell_and_the_os_come_from_the_files() {
    let tree = tree_with("[crio.runtime]\ncgroup_manager = \"cgroupfs\"\n", "");
    let shown = ["runtime", "cgroup", "driver", "os"].map(|key| format!("--show={key}"));
    let args =
        [&["list", "ci-a", "ci-b", "--format=json"], &*Vec::from_iter(shown.iter().map(String::as_str))].concat();
    let listed = tree.run(&args).exits(0).json();
    let values =
        |name: &str| listed["jobs"].as_array().unwrap().iter().find(|it| it["name"] == name).unwrap()["values"].clone();
    assert_eq!(values("ci-a"), json!({"runtime": "crio", "cgroup": "v2", "driver": "cgroupfs", "os": ["fedora"]}));
    assert_eq!(values("ci-b"), json!({"runtime": "containerd", "cgroup": "v2", "driver": "systemd", "os": ["ubuntu"]}));
}

#[test]
fn a_value_that_the_job_contradicts_is_an_error() {
    for (axis, value, is_false) in [
        ("runtime", "containerd", true),
        ("runtime", "cri-o", false),
        ("runtime", "any", false),
        ("cgroup", "v1", true),
        ("cgroup", "cgroupv1", true),
        ("cgroup", "v2", false),
        ("driver", "cgroupfs", true),
        ("driver", "systemd", false),
    ] {
        let tree = tree_with("", &format!("cell.{axis} = \"{value}\"\n[axis.{axis}.{value}]"));
        let found = tree.check(&[]).findings("manifest/false-cell");
        let places = Vec::from_iter(found.iter().map(|it| json!([it["severity"], it["job"], it["line"]])));
        let expected = is_false.then(|| json!(["error", "ci-a", tree.line_of("jobs.toml", "cell.")]));
        assert_eq!(places, Vec::from_iter(expected), "{axis} {value}");
    }
}

#[test]
fn a_goal_counts_the_cell_that_a_job_boots() {
    let axes = "[axis.runtime.cri-o]\n[axis.runtime.containerd]\n[axis.cgroup.v1]\n[axis.cgroup.v2]\n";
    let unknown = "[periodic.ci-c]\nargs = [\"make\"]\ncell.cgroup = \"v1\"\n";
    for (labels, goal, count) in [
        ("", "where.runtime = \"cri-o\"", 1),
        ("", "distinct = \"runtime\"", 2),
        ("cell.cgroup = \"v1\"\n", "where.cgroup = \"v1\"", 0),
        (unknown, "where.cgroup = \"v1\"", 0),
        (unknown, "unless.cgroup = \"v2\"", 0),
        (unknown, "where.kind = \"periodic\"", 3),
    ] {
        let tree = tree_with("", &format!("{labels}{axes}[[require]]\ngoal = \"g\"\n{goal}\n"));
        assert_eq!(tree.run(&["status", "--format", "json"]).json()["goals"][0]["count"], count, "{labels}{goal}");
        assert_eq!(tree.check(&[]).findings("manifest/unmet-goal").is_empty(), count > 0, "{labels}{goal}");
    }
}

#[test]
fn an_edit_keeps_the_cell_of_a_family_true() {
    let family = format!(
        "[axis.runtime.crio]\n[axis.runtime.containerd]\n[axis.size.small]\n[axis.size.large]\n\
         [family.f]\naxes = [\"size\"]\ncell.runtime = \"crio\"\nperiodic.name = \"ci-f-{{{{size}}}}\"\n\
         args = [\"kubetest2\", \"noop\", \"--test=node\", \"--\", \"--image-config-file=../test-infra/{IMAGES}\"]\n"
    );
    let other = format!("flags.image-config-file=../test-infra/{NODE}/scripted.yaml");
    for (jobs, cell) in [("ci-f-*", Some("cell.runtime = \"containerd\"")), ("ci-f-small", None)] {
        let tree = tree_with("", &family);
        tree.run(&["edit", jobs, &other]).exits(0);
        assert_eq!(tree.read("jobs.toml").lines().find(|line| line.starts_with("cell")), cell);
        assert_eq!(tree.check(&[]).findings("manifest/false-cell"), Vec::<serde_json::Value>::new());
    }
}

#[test]
fn a_false_value_retires_no_job() {
    let tree = tree_with("", "cell.cgroup = \"v1\"\n[axis.cgroup.v1]\n");
    let before = tree.read(JOBS);
    tree.append("jobs.toml", "retired = \"No machine boots it.\"\n");
    tree.run(&["render"]).exits(1).says("`ci-a` has cgroup `v1` in the manifest, but runs on `v2`");
    assert_eq!(tree.read(JOBS), before);
    tree.edit(IGNITION, "\"shouldNotExist\": [", "\"shouldExist\": [\"systemd.unified_cgroup_hierarchy=0\", ");
    tree.run(&["render"]).exits(0).says("removed the periodic ci-a");
}

const V1_IGNITION: &str = "golden/jobs/e2e_node/crio/crio_cgroupv1.ign";

#[test]
fn the_shipped_machine_starts_its_runtime_only_on_a_whole_cgroup_v1() {
    let sandbox = Sandbox::shipped();
    let ignition: serde_json::Value = serde_json::from_str(&sandbox.render().read(V1_IGNITION)).unwrap();
    let find = |list: &serde_json::Value, key: &str, name: &str| {
        list.as_array().unwrap().iter().find(|it| it[key].as_str().unwrap().contains(name)).unwrap()["contents"].clone()
    };
    let unit = |name| find(&ignition["systemd"]["units"], "name", name).as_str().unwrap().to_owned();
    assert!(unit("install-crio").contains("Requires=expect-cgroup.service\n"));
    assert!(unit("expect-cgroup").contains("ExecStart=/bin/sh /etc/node-tests/expect-cgroup v1\n"));
    assert_eq!(ignition["kernelArguments"]["shouldExist"], json!(["systemd.unified_cgroup_hierarchy=0"]));

    let source = find(&ignition["storage"]["files"], "path", "expect-cgroup")["source"].as_str().unwrap().to_owned();
    sandbox.write("expect", Vec::from_iter(percent_encoding::percent_decode_str(&source["data:,".len()..])));
    for controller in ["cpu", "cpuacct", "memory", "pids"] {
        sandbox.write(&format!("whole/{controller}/tasks"), "").write(&format!("part/{controller}/tasks"), "");
    }
    sandbox.write("whole/cpuset/tasks", "").write("unified/cgroup.controllers", "");
    let expect = |version, mount| Run::of(sandbox.command("sh").args(["expect", version, mount]));
    expect("v1", "whole").exits(0);
    expect("v2", "unified").exits(0);
    expect("v1", "unified").exits(1).says("was to boot cgroup v1, but has v2");
    expect("v1", "part").exits(1).says("has v1 without cpuset");
    expect("v2", "whole").exits(1).says("has v1");
}

/// Two jobs that share one companion, whose template is `template`.
fn with_companion(file: &str, template: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("templates/machine.hbs", template).manifest(&format!(
        "vars.word = \"yes: #1\\nb: {{{{.c}}}}\"\ncompanion.machine = {{ file = \"{file}\", template = \"machine\" }}\n\
         [periodic.ci-a]\nargs = [\"a\"]\n[periodic.ci-b]\nargs = [\"b\"]"
    ));
    sandbox
}

#[test]
fn a_companion_keeps_values_as_text_and_is_owned_and_guarded() {
    for (file, first_line) in
        [("jobs/a.yaml", ""), ("jobs/init.yaml", "#cloud-config\n"), ("jobs/env", ""), ("jobs/a.ign", "")]
    {
        let sandbox = with_companion(file, &format!("{first_line}word: {{{{word}}}}\nlevel: low\n"));
        let rendered = sandbox.render().read(file);
        assert!(rendered.starts_with(first_line), "{rendered}");
        assert_eq!(sandbox.yaml(file)["word"], "yes: #1\nb: {{.c}}");
        sandbox.run(&["render"]).exits(0).says("0 files changed");

        sandbox.edit(file, "low", "high");
        assert_eq!(sandbox.check(&[]).findings("manifest/stale").len(), 1);
        sandbox.run(&["render"]).exits(1).says("rendering would undo an edit");
        sandbox.run(&["import", "--update"]).exits(1).says("a machine file cannot be taken back");
        assert!(sandbox.read(file).contains("high"));

        sandbox.write(file, rendered).edit("templates/machine.hbs", "low", "none").render();
        assert_eq!(sandbox.yaml(file)["level"], "none");
        sandbox.edit("jobs.toml", "template = \"machine\"", "template = \"\"").render();
        assert!(!sandbox.path(file).exists());
    }
}

#[test]
fn a_companion_that_cannot_be_written_is_refused() {
    for (file, template, says) in [
        ("jobs/a.yaml", "job: {{name}}", "`ci-a` and `ci-b` render `a.yaml` differently"),
        ("jobs/a.yaml", "a: {{one}}\nb: {{two}}\nc: {{three}}", "set `vars.one`, `vars.two`, `vars.three` in"),
        ("jobs/a.toml", "a: b", "is not a .yaml, .ign or env file under `jobs`"),
        ("jobs/../a.yaml", "a: b", "is not a .yaml, .ign or env file under `jobs`"),
        ("config/jobs/a.yaml", "a: b", "is not a .yaml, .ign or env file under `jobs`"),
        ("jobs/taken.yaml", "a: b", "exists without jobgen's header"),
    ] {
        let sandbox = with_companion(file, template);
        let before = sandbox.write("jobs/taken.yaml", "mine: true\n").snapshot();
        sandbox.run(&["render"]).exits(1).says(says);
        assert_eq!(sandbox.snapshot(), before);
    }
}

#[test]
fn a_job_that_gates_is_not_written_without_its_machine() {
    let tree = Sandbox::tree();
    tree.copy(&repository().join("jobs.toml"), "jobs.toml").edit("jobs.toml", "root = \"golden\"", "root = \".\"");
    tree.write("jobs/e2e_node/README.md", "");
    tree.run(&["render"]).exits(1).says("crio/latest/image-config.yaml` is not in test-infra");
    // The containerd jobs lack theirs too, but gate nothing.
    tree.write("jobs/e2e_node/crio/latest/image-config.yaml", "images: {a: {image: a, project: a}}").render();
}

#[test]
fn the_node_starter_boots_the_cells_that_it_names() {
    let tree = Sandbox::tree();
    tree.run(&["init", "--node"]).exits(0);
    tree.run(&["render"]).exits(0).says("Rendered 10 jobs");
    let run = tree.check(&[]);
    assert_eq!([run.findings("manifest/"), run.findings("intent/")].concat(), Vec::<serde_json::Value>::new());
    let cell = ["--where=runtime=crio", "--where=cgroup=v1", "--where=driver=cgroupfs", "--where=os=fedora"];
    let listed = tree.run(&[&["list", "--format=json"], &cell[..]].concat()).json();
    let names = Vec::from_iter(listed["jobs"].as_array().unwrap().iter().map(|job| &job["name"]));
    assert_eq!(names.len(), 2);
    assert!(names.iter().all(|name| name.as_str().unwrap().ends_with("example-crio-cgroupv1-cgroupfs")));
}
