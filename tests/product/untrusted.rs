//! A stranger's change can make jobgen neither print a private file nor steer whatever reads its output.

use std::os::unix::fs::symlink;

use crate::support::{JOBS, Run, Sandbox};

const CANARY: &str = "MADE-UP-CANARY";
/// Wherever this is read, a finding quotes it.
const SECRET: &str = "MADE-UP-CANARY: {{ [\n";

fn link<'s>(tree: &'s Sandbox, path: &str, target: &str) -> &'s Sandbox {
    tree.write(path, "").remove(path);
    symlink(target, tree.path(path)).unwrap();
    tree
}

fn printed(run: Run) -> String {
    run.stdout + &run.stderr
}

fn prepend<'s>(tree: &'s Sandbox, setting: &str) -> &'s Sandbox {
    tree.write("jobs.toml", format!("{setting}\n{}", tree.read("jobs.toml")))
}

#[test]
fn no_link_or_setting_reaches_a_private_file() {
    type Change = fn(&Sandbox, &str) -> ();
    let changes: [Change; 8] = [
        |tree, it| _ = link(tree, "config/jobs/x.yaml", &format!("../../{it}/s.yaml")),
        |tree, it| _ = link(tree, "config/prow/config.yaml", &format!("../../{it}/s.yaml")),
        |tree, it| _ = link(tree, "config/testgrids", &format!("../{it}")),
        |tree, it| _ = link(tree, "templates/s.hbs", &format!("../{it}/s.hbs")),
        |tree, it| _ = prepend(tree, &format!("templates = \"{it}\"")),
        |tree, it| _ = prepend(tree, &format!("tree.prow_config = \"{it}/s.yaml\"")),
        |tree, it| _ = prepend(tree, &format!("tree.testgrid = \"{it}\"")),
        |tree, it| _ = prepend(tree, &format!("root = \"{it}\"\ntree.jobs = \".\"")),
    ];
    for (private, has_git) in [(".git", true), ("ignored", true), ("../outside", true), ("../outside", false)] {
        for (number, change) in changes.iter().enumerate() {
            let tree = Sandbox::new();
            tree.manifest("[periodic.ci-a]").write(".gitignore", "ignored\n").render();
            has_git.then(|| tree.commit("2026-01-01"));
            tree.write(&format!("{private}/s.yaml"), SECRET).write(&format!("{private}/s.hbs"), SECRET);
            change(&tree, private);
            let root = tree.root.to_str().unwrap();
            let with_git = [&["check", "--base", "HEAD"][..], &["diff", "--base", "HEAD"]];
            let without = [&["status"][..], &["-C", "..", "check", root]];
            for args in if has_git { with_git } else { without } {
                let text = printed(tree.run(args));
                assert!(!text.contains(CANARY), "change {number} to {private}, {args:?}: {text}");
            }
        }
    }
}

#[test]
fn a_change_cannot_expose_a_file_by_no_longer_ignoring_it() {
    let tree = Sandbox::tree();
    let base = tree.write(".gitignore", "private\n").commit("2026-01-01");
    link(&tree, "config/jobs/x.yaml", "../../private").write(".gitignore", "").commit("2026-01-02");
    tree.write("private", SECRET);
    for command in ["check", "diff"] {
        assert!(!printed(tree.run(&[command, "--base", &base]).says("edits `.gitignore`")).contains(CANARY));
    }
}

#[test]
fn a_committed_link_is_not_the_users_choice_even_if_it_is_named() {
    for target in ["../outside", "ignored"] {
        let tree = Sandbox::new();
        tree.write(&format!("{target}/s.yaml"), SECRET).write(".gitignore", "ignored\n");
        link(&tree, "jobs", target).commit("2026-01-01");
        assert!(!printed(tree.run(&["check", "jobs"])).contains(CANARY));
        tree.run(&["check", target]).exits(1).says(CANARY);
    }
}

#[test]
fn inner_links_named_paths_and_ignored_output_are_read() {
    let tree = Sandbox::new();
    let jobs = |args: &[&str]| tree.check(args).json()["summary"]["jobs"].as_u64().unwrap();
    tree.write("common/a.txt", "periodics:\n- {name: ci-a, interval: 1h}\n");
    link(&tree, "config/jobs/team/a.yaml", "../../../common/a.txt");
    assert_eq!([jobs(&[]), jobs(&["-C", "config/jobs/team"])], [1, 1]);

    tree.write(".gitignore", "out\nlocal.yaml\n").write("config/jobs/local.yaml", SECRET).commit("2026-01-01");
    assert!(!printed(tree.run(&["check"])).contains(CANARY));
    tree.run(&["check", "config/jobs/local.yaml"]).exits(1).says(CANARY);
    tree.git(&["add", "--force", "config/jobs/local.yaml"]);
    tree.run(&["check"]).exits(1).says(CANARY);

    prepend(tree.remove("config").manifest("[periodic.ci-b]"), "root = \"out\"").render();
    tree.run(&["check"]).exits(0);
    tree.edit("jobs.toml", "example.yaml", "other.yaml").render();
    assert!(!tree.path("out").join(JOBS).exists());
}

#[test]
fn no_name_becomes_a_workflow_command_or_an_escape_code() {
    let (tree, name) = (Sandbox::tree(), "::error::a ##[b] \x1b[31m\n::warning::c");
    let quoted = serde_json::to_string(name).unwrap();
    tree.commit("2026-01-01");
    let job = format!("- name: {quoted}\n  annotations: {{testgrid-dashboards: sig-release-master-informing}}\n");
    tree.write(&format!("config/jobs/{name}.yaml"), format!("periodics:\n{job}"));
    tree.write(&format!("config/jobs/broken{name}.yaml"), "[");
    let commands = [
        &["check"][..],
        &["check", "--format", "junit"],
        &["check", &format!("--{name}")],
        &["check", name],
        &["diff", "--base", "HEAD"],
        &["diff", "--base", "HEAD", "--format", "markdown"],
        &["diff", "--base", "HEAD", "--format", "html"],
        &["status"],
        &["status", "--format", "json"],
        &["explain", name],
        &["demote", name, "--link", "https://example.com/1"],
        &["import", "config/jobs", "--into", "new"],
    ];
    for args in commands {
        let text = printed(tree.run(args));
        assert!(text.contains("error::a"), "{args:?}: {text}");
        let is_command = |line: &str| line.trim_start().starts_with("::") || line.contains("##[");
        assert!(!text.contains('\x1b') && !text.lines().any(is_command), "{args:?}: {text}");
    }
    assert!(tree.check(&[]).findings("").iter().any(|finding| finding["job"] == name));
}

#[test]
fn a_report_names_the_file_whose_jobs_it_lacks() {
    let tree = Sandbox::tree();
    tree.write("config/jobs/broken.yaml", "periodics:\n- name: ci-b\n  [").write("runs/logs/README", "");
    for format in ["text", "markdown", "html", "json"] {
        let run = tree.run(&["status", "--format", format]).exits(0);
        assert!(run.stdout.contains("broken.yaml") && (format == "text" || run.stderr.contains("broken.yaml")));
    }
    tree.run(&["status", "ci-b"]).exits(2).says("broken.yaml");
    tree.run(&["evidence", "ci-b", "--from", "runs"]).says("broken.yaml");
}
