//! Runs the manual.
//!
//! Each page is followed in a fresh git checkout of the shipped files that has a small `test-infra` in it. The
//! getting-started page needs the real one, so the `shared` suite follows that. Each `toml` block of `docs/recipes.md`
//! is appended to the shipped manifest, which must still render without a warning.

use std::fs;
use std::sync::LazyLock;

use rayon::prelude::*;

use crate::bucket::{Fault, Server};
use crate::moves::{entry, manifest};
use crate::pages::{self, blocks};
use crate::runs::Runs;
use crate::support::{Run, Sandbox, repository};

fn shell(sandbox: &Sandbox, script: &str) -> std::process::Command {
    let mut shell = pages::shell(sandbox, script);
    // No page reaches a real bucket: to this server, each is empty.
    static BUCKETS: LazyLock<Server> =
        LazyLock::new(|| Server::start(Runs::default(), |_| Some(Fault::Body("{}".to_owned()))));
    shell.env("STORAGE_EMULATOR_HOST", &BUCKETS.host);
    shell
}

/// Commits, as a clone would have it.
fn publish(sandbox: &Sandbox) -> String {
    let commit = sandbox.write("logs-copy/README", "").commit("2026-01-01");
    sandbox.git(&["update-ref", "refs/remotes/origin/master", &commit]);
    commit
}

fn all_pages() -> Vec<(String, String)> {
    let docs = fs::read_dir(repository().join("docs"))
        .unwrap()
        .map(|entry| format!("docs/{}", entry.unwrap().file_name().to_str().unwrap()));
    let paths = docs.filter(|path| path.ends_with(".md")).chain(["README.md".to_owned(), "ARCHITECTURE.md".to_owned()]);
    paths
        .map(|path| (fs::read_to_string(repository().join(&path)).unwrap(), path))
        .map(|(text, path)| (path, text))
        .collect()
}

#[test]
fn every_command_runs_and_prints_what_is_shown() {
    all_pages().par_iter().filter(|(path, _)| path != "docs/getting-started.md").for_each(|(path, page)| {
        let sandbox = Sandbox::new();
        for shipped in ["jobs.toml", "templates", "golden", "docs/examples", "tests/fixtures"] {
            sandbox.copy(&repository().join(shipped), shipped);
        }
        sandbox.copy(&repository().join("tests/fixtures/tree"), "test-infra");
        // No move may leave a board empty.
        if page.contains("-C test-infra demote") {
            let job = crate::soak::periodic("ci-soak", crate::soak::BLOCKING);
            sandbox.write("test-infra/config/jobs/soak.yaml", format!("periodics:\n{job}"));
        }
        publish(&sandbox);
        pages::follow(path, page, |script| shell(&sandbox, script));
    });
}

/// Everything that the examples in `--help` name.
fn setting_of(command: &str) -> Sandbox {
    if ["edit", "copy", "fork", "remove"].contains(&command) {
        let (sandbox, jobs) = (Sandbox::new(), include_str!("../fixtures/named-in-help.yaml"));
        let second = if command == "remove" { "ci-node-crio-slow-canary" } else { "ci-old-name" };
        sandbox.write("jobs/a.yaml", jobs.replace("ci-old-name", second));
        return sandbox;
    }
    let is_shipped = ["explain", "render"].contains(&command);
    let sandbox = if is_shipped { Sandbox::shipped() } else { manifest(&entry("ci-soak", "unlisted", "2025-01-01")) };
    sandbox.append("jobs.toml", &if is_shipped { String::new() } else { entry("ci-soak", "informing", "2025-02-01") });
    for tree in ["test-infra", "old/test-infra", "new/test-infra", "../test-infra"] {
        sandbox.copy(&repository().join("tests/fixtures/tree"), tree);
    }
    sandbox.copy(&repository().join("tests/fixtures/tree/config/prow/config.yaml"), "config.yaml");
    sandbox.copy(&repository().join("tests/fixtures/suite/junit_01.xml"), "junit_01.xml");
    let job = |name| {
        format!("periodics:\n- {{name: {name}, interval: 1h, spec: {{containers: [{{image: a, command: [a]}}]}}}}\n")
    };
    sandbox.write("jobs/a.yaml", job("a")).write(".local/share/bash-completion/completions/README", "");
    for sig in ["sig-node", "sig-storage"] {
        sandbox.write(&format!("config/jobs/kubernetes/{sig}/{sig}.yaml"), job(sig));
    }
    publish(sandbox.render());
    sandbox
}

#[test]
fn every_example_in_the_help_runs() {
    let help = |args: &[&str]| Sandbox::new().run(&[args, &["--help"]].concat()).exits(0).stdout;
    let overview = help(&[]);
    let listed = overview.split_once("Commands:\n").unwrap().1.split("\n\n").next().unwrap().lines();
    let commands = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let commands: Vec<&str> = commands.filter(|command| !["", "help"].contains(command)).collect();
    assert!(commands.contains(&"render"));
    commands.par_iter().map(|command| (*command, help(&[command]))).chain([("", overview.clone())]).for_each(
        |(command, help)| {
            let examples = help.split_once("Examples:").unwrap_or_else(|| panic!("{command} has no examples")).1;
            assert!(!examples.trim().contains("\n\n"), "the help of {command} does not end with its examples");
            let sandbox = setting_of(command);
            for example in examples
                .lines()
                .filter_map(|line| line.trim().split("  ").next())
                .filter(|line| line.starts_with("jobgen"))
            {
                let empty = Sandbox::new();
                let run = Run::of(&mut shell(if example.contains("init") { &empty } else { &sandbox }, example));
                // A finding or a refused move is an answer too.
                let may_refuse = ["check", "promote", "demote"].contains(&command);
                assert!(run.code <= i32::from(may_refuse), "{example}: {run:?}");
            }
        },
    );
}

#[test]
fn every_recipe_changes_the_output_without_a_warning() {
    let page = fs::read_to_string(repository().join("docs/recipes.md")).unwrap();
    blocks(&page, "toml").par_iter().for_each(|recipe| {
        let shipped = Sandbox::shipped();
        let said = shipped.render().append("jobs.toml", recipe).run(&["render"]).exits(0).says("updated").stdout;
        assert!(!said.contains("warning"), "{recipe}{said}");
        shipped.check(&["--today", "2027-01-01"]).exits(0).says("\"warnings\": 0");
    });
}

#[test]
fn every_link_between_pages_leads_somewhere() {
    let link = regex::Regex::new(r"\]\(([\w./-]*)(?:#([\w-]+))?\)").unwrap();
    let anchor = |heading: &str| {
        let title = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        title.replace(|it: char| !it.is_alphanumeric() && !"-_".contains(it), "")
    };
    for (path, page) in all_pages() {
        for found in link.captures_iter(&page) {
            let own = repository().join(&path);
            let file = if found[1].is_empty() { own } else { own.with_file_name(&found[1]) };
            let has_heading = |name: regex::Match| {
                let text = fs::read_to_string(&file).unwrap();
                text.lines().any(|line| line.starts_with('#') && anchor(line) == name.as_str())
            };
            assert!(file.exists() && found.get(2).is_none_or(has_heading), "{path}: {}", &found[0]);
        }
    }
}

#[test]
fn the_example_presubmit_passes_check_and_both_ci_scripts_run() {
    let tree = Sandbox::tree();
    let base = publish(&tree);
    tree.copy(&repository().join("docs/examples/pull-test-infra-jobgen.yaml"), "config/jobs/jobgen.yaml");
    tree.copy(&repository().join("docs/examples/github-actions.yaml"), "workflow");
    assert_eq!(tree.check(&[]).exits(0).findings(""), Vec::<serde_json::Value>::new());

    let (presubmit, workflow) = (tree.job("config/jobs/jobgen.yaml", "pull-test-infra-jobgen"), tree.yaml("workflow"));
    let steps = workflow["jobs"]["check"]["steps"].as_array().unwrap().iter().filter_map(|step| step["run"].as_str());
    for script in steps.chain(presubmit["spec"]["containers"][0]["command"][2].as_str()) {
        let script = script.replace("cargo install", ": ");
        let variables = [
            ("PULL_BASE_SHA", base.as_str()),
            ("ARTIFACTS", "."),
            ("GITHUB_BASE_REF", "master"),
            ("JOBGEN_REPOSITORY", ""),
        ];
        Run::of(shell(&tree, &script).envs(variables)).exits(0);
    }
    assert!(
        tree.read("jobgen-diff.html").contains("pull-test-infra-jobgen")
            && tree.read("junit_jobgen.xml").contains("<testsuite")
    );
    assert_eq!(tree.yaml("jobgen.sarif")["version"], "2.1.0");
}
