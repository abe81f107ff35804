//! The shipped manifest and `import`, against the real tree.

use std::fs;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde_json::{Value as Json, json};

use crate::support::{JOBS, Run, SHIPPED_JOBS, Sandbox, repository};
use crate::{shared, test_infra};

#[test]
fn the_shipped_jobs_fit_the_real_tree() {
    let tree = test_infra();
    tree.commit("2026-01-01");
    tree.copy(&repository().join("jobs.toml"), "jobs.toml").edit("jobs.toml", "\"golden\"", "\".\"").render();
    assert_eq!(tree.git(&["diff", "--numstat"]), "1\t0\tconfig/tests/jobs/policy/presubmit-jobs.yaml");
    // To a change that adds them, the shipped jobs start at the top of their ladders.
    tree.commit("2026-01-02");
    let run = tree.check(&[]);
    let errors = run.errors();
    assert!(
        !errors
            .iter()
            .any(|rule| ["prow/", "testgrid/", "policy/", "manifest/"].iter().any(|family| rule.starts_with(family))),
        "{errors:?}"
    );
    let ours: Vec<Json> = run.findings("").into_iter().filter(|finding| finding["file"] == "jobs.toml").collect();
    assert_eq!(ours, Vec::<Json>::new());
    Run::of(tree.command("yamllint").args(["--strict", "-c", "config/jobs/.yamllint.conf", SHIPPED_JOBS])).exits(0);
}

#[test]
fn each_starter_passes_check_in_the_real_tree_and_ignition_takes_its_machines() {
    for args in [&["init"][..], &["init", "--node"]] {
        let tree = test_infra();
        let orgs = ["containerd", "etcd-io", "kubernetes", "kubernetes-client", "kubernetes-csi", "kubernetes-sigs"];
        let plugins: Json = orgs.map(|org| (org, json!({"plugins": ["trigger"]}))).into_iter().collect();
        tree.write("config/prow/plugins.yaml", json!({"plugins": plugins}).to_string()).commit("2026-01-01");
        tree.run(args).exits(0);
        assert_eq!(tree.render().check(&["--base", "HEAD"]).findings(""), Vec::<Json>::new());
        tree.copy(&repository().join("golden/jobs"), "jobs");
        let added = tree.git(&["ls-files", "--others", "*.ign"]);
        assert_eq!(added.lines().count(), if args.len() == 1 { 1 } else { 5 });
        for file in added.lines() {
            let run = Run::of(tree.command("ignition-validate").arg(file)).exits(0);
            assert_eq!(run.stdout + &run.stderr, "", "{file}");
        }
    }
}

#[test]
fn every_recorded_scalar_is_written_so_that_prow_reads_text() {
    let cases = fs::read_to_string(shared("cases/yaml-scalars.jsonl")).unwrap();
    let cases: Vec<Json> = cases.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let sandbox = Sandbox::new();
    let scalars: Json = cases.iter().map(|case| case["scalar"].clone()).collect();
    sandbox.manifest(&format!("[periodic.ci-a]\nargs = {scalars}")).render();
    assert_eq!(sandbox.job(JOBS, "ci-a")["spec"]["containers"][0]["args"], scalars);
    for case in cases.iter().filter(|case| case["positions"]["args"]["value"] != case["scalar"]) {
        assert!(sandbox.read(JOBS).contains(&format!("- {}\n", case["scalar"])), "{} is not quoted", case["scalar"]);
    }
}

fn job_files(directory: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path());
    entries
        .filter(|path| path.extension().is_some_and(|extension| extension == "yaml") && !path.ends_with("default.yaml"))
        .collect()
}

#[test]
fn what_an_imported_axis_value_says_reaches_all_of_its_jobs() {
    let (tree, directory) = (test_infra(), "config/jobs/kubernetes/sig-node");
    tree.run(&["import", directory, "--into", "."]).exits(0);
    tree.run(&["render", "--adopt"]).exits(0);
    let manifest: toml_edit::DocumentMut = tree.read("jobs.toml").parse().unwrap();
    assert!(!manifest["axis"]["cgroup"]["v1"].to_string().contains("image-config"));
    let reached = |runtime: &str, line: &str, value: &str| {
        let mut edited = manifest.clone();
        let slot = line.split('.').fold(&mut edited["axis"]["runtime"][runtime], |item, key| &mut item[key]);
        *slot = toml_edit::value(format!("{}{value}", slot.as_str().unwrap_or_default()));
        tree.write("jobs.toml", edited.to_string()).render();
        let texts = job_files(&tree.path(directory)).into_iter().map(|file| fs::read_to_string(file).unwrap());
        texts.map(|text| text.matches("--v=77").count()).sum::<usize>()
    };
    for runtime in ["containerd", "crio"] {
        let all = reached(runtime, "kubelet.v", "77");
        assert!(all > 30, "{runtime}: {all}");
        assert_eq!(reached(runtime, "vars.kubelet_flags", " --v=77"), all, "{runtime}");
    }
}

/// Imports copies of `files`, renders, and compares. Returns the lines and bytes before and after.
fn round_trip(files: &[PathBuf]) -> [(usize, usize); 2] {
    let sandbox = Sandbox::new();
    for file in files {
        sandbox.copy(file, &format!("old/config/jobs/{}", file.file_name().unwrap().to_str().unwrap()));
    }
    sandbox.run(&["import", "old/config/jobs", "--into", "new"]).exits(0);
    sandbox.run(&["-C", "new", "render"]).exits(0);
    fs::create_dir_all(sandbox.path("new/config/jobs")).unwrap();
    assert_eq!(
        sandbox.run(&["diff", "old", "new", "--format", "json"]).exits(0).json()["jobs"],
        json!([]),
        "{files:?}"
    );
    let before: String = files.iter().map(|file| fs::read_to_string(file).unwrap()).collect();
    [before, sandbox.read("new/jobs.toml")].map(|text| (text.lines().count(), text.len()))
}

#[test]
fn sig_node_takes_a_third_of_the_lines_and_half_of_the_bytes() {
    let mut files = job_files(&shared("test-infra/config/jobs/kubernetes/sig-node"));
    files.retain(|file| !file.file_name().unwrap().to_str().unwrap().starts_with("dra-"));
    let [before, after] = round_trip(&files);
    assert!(3 * after.0 <= before.0 && 2 * after.1 <= before.1, "{before:?} became {after:?}");
}

#[test]
fn the_script_that_the_dra_jobs_share_stands_once() {
    let sandbox = Sandbox::new();
    for name in ["canary", "ci", "presubmit", "testinfra"] {
        sandbox.copy(
            &shared(&format!("test-infra/config/jobs/kubernetes/sig-node/dra-{name}.yaml")),
            &format!("in/{name}.yaml"),
        );
    }
    sandbox.run(&["import", "in", "--into", "out"]).exits(0);
    assert_eq!(sandbox.read("out/jobs.toml").matches("kind create cluster").count(), 1);
}

#[test]
fn every_directory_survives_the_round_trip() {
    let mut directories = vec![shared("test-infra/config/jobs")];
    let mut next = 0;
    while let Some(directory) = directories.get(next) {
        directories
            .extend(fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_dir()));
        next += 1;
    }
    directories.retain(|directory| !job_files(directory).is_empty());
    let sizes: Vec<_> = directories.par_iter().map(|directory| round_trip(&job_files(directory))).collect();
    for (directory, [before, after]) in
        directories.iter().zip(&sizes).filter(|(_, [before, after])| 2 * after.0 > before.0)
    {
        println!("over half: {} lines became {} in {}", before.0, after.0, directory.display());
        // Small directories may keep more than half of their lines, as docs/accuracy.md says; no large one may.
        assert!(before.0 < 1000);
    }
    assert!(sizes.len() > 150);
}
