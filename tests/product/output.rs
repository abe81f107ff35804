//! What `render` does to the disk, and what `check` says of it.

use std::fs;
use std::os::unix::fs::{MetadataExt, symlink};

use serde_json::json;

use crate::support::{JOBS, Run, Sandbox};

fn rendered() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.manifest("[periodic.ci-a]\n[periodic.ci-b]\nfile = \"config/jobs/b.yaml\"\nargs = [\"b\"]").render();
    sandbox
}

#[test]
fn only_changed_files_are_touched_and_orphans_go() {
    let sandbox = rendered();
    let inode = || fs::metadata(sandbox.path(JOBS)).unwrap().ino();
    let before = inode();
    sandbox.write("config/jobs/by-hand.yaml", "periodics: []\n").edit("jobs.toml", "b.yaml", "c.yaml");
    let stale = sandbox.check(&[]).exits(1).says("run `jobgen render`").findings("manifest/stale");
    assert_eq!(
        stale.iter().map(|finding| finding["file"].clone()).collect::<Vec<_>>(),
        [json!("config/jobs/b.yaml"), json!("config/jobs/c.yaml")]
    );
    let said = sandbox.run(&["render"]).exits(0).stdout;
    assert_eq!(
        said,
        "created config/jobs/c.yaml\nremoved config/jobs/b.yaml\nRendered 2 jobs: 2 files changed, 1 unchanged.\n"
    );
    assert_eq!(inode(), before);
    assert!(sandbox.path("config/jobs/by-hand.yaml").exists());
}

#[test]
fn an_edit_by_hand_is_shown_as_a_diff() {
    let sandbox = rendered();
    sandbox.edit(JOBS, "interval: 1h", "interval: 2h");
    let run = sandbox
        .run(&["check"])
        .exits(1)
        .says("-  interval: 2h")
        .says("+  interval: 1h")
        .says(&format!("{JOBS}:{}", sandbox.line_of(JOBS, "2h")));
    assert!(!run.stdout.contains('\x1b'));
}

#[test]
fn colour_is_for_terminals_and_obeys_no_color() {
    let sandbox = rendered();
    let has_colour = |variables: &[(&str, &str)]| {
        Run::of(sandbox.jobgen().arg("check").envs(variables.iter().copied())).stdout.contains('\x1b')
    };
    assert!(has_colour(&[("CLICOLOR_FORCE", "1")]));
    assert!(!has_colour(&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")]));
}

#[test]
fn a_closed_pipe_is_quiet() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    for args in [&["explain", "--all"][..], &["completions", "bash"], &["check"]] {
        assert_eq!(Run::of(rendered().jobgen().args(args).stdout(writer.try_clone().unwrap())).exits(0).stderr, "");
    }
}

#[test]
fn a_file_that_is_not_ours_is_never_overwritten() {
    let sandbox = rendered();
    let foreign = sandbox.read(JOBS).replace("\"example\"", "\"other\"");
    for (content, says) in
        [("periodics: []\n", "without jobgen's header"), (&foreign, "belongs to the manifest `other`")]
    {
        let before =
            sandbox.write(JOBS, content).append("jobs.toml", "\n").edit("jobs.toml", "[\"b", "[\"bb").snapshot();
        sandbox.run(&["render"]).exits(1).says(says);
        assert_eq!(sandbox.snapshot(), before);
    }
}

#[test]
fn nothing_is_written_outside_the_root() {
    let (sandbox, outside) = (Sandbox::new(), Sandbox::new());
    for path in [
        "config/jobs/../../../x.yaml",
        outside.path("x.yaml").to_str().unwrap(),
        "config/jobs/{{up}}/{{up}}/{{up}}/x.yaml",
        "README.yaml",
    ] {
        sandbox
            .manifest(&format!("[periodic.ci-a]\nvars.up = \"..\"\nfile = \"{path}\""))
            .run(&["render"])
            .exits(1)
            .says("manifest/output-path");
    }
    fs::create_dir_all(sandbox.path("config/jobs")).unwrap();
    symlink(&outside.root, sandbox.path("config/jobs/link")).unwrap();
    symlink(outside.path("new.yaml"), sandbox.path("config/jobs/dangling.yaml")).unwrap();
    for path in ["link/x.yaml", "dangling.yaml"] {
        assert_ne!(
            sandbox.manifest(&format!("[periodic.ci-a]\nfile = \"config/jobs/{path}\"")).run(&["render"]).code,
            0
        );
    }
    assert!(outside.snapshot().is_empty());
}

#[test]
fn a_manifest_cannot_make_check_read_outside_the_checkout() {
    let (sandbox, outside) = (rendered(), Sandbox::new());
    outside.write("config/jobs/private.yaml", "private-text: [").write("private.hbs", "private-text {{");
    sandbox.commit("2026-01-01");
    let manifest = sandbox.read("jobs.toml");
    symlink(&outside.root, sandbox.path("link")).unwrap();
    for setting in [
        format!("root = {:?}", outside.root),
        "root = \"link\"".into(),
        "templates = \"link\"".into(),
        "templates = \"../..\"".into(),
        "tree.jobs = \"link\"".into(),
    ] {
        let run = sandbox.write("jobs.toml", format!("{setting}\n{manifest}")).run(&["check"]).exits(1);
        assert!(!run.stdout.contains("private-text"), "{setting}: {}", run.stdout);
    }
    sandbox.write("jobs.toml", manifest);
    symlink(outside.path("config/jobs/private.yaml"), sandbox.path("config/jobs/linked.yaml")).unwrap();
    assert!(!sandbox.run(&["check"]).exits(1).says("leads out of the tree").stdout.contains("private-text"));
}

#[test]
fn the_fixture_keeps_every_byte_that_is_not_ours() {
    let (tree, path) = (Sandbox::tree(), "config/tests/jobs/policy/presubmit-jobs.yaml");
    let foreign = tree
        .edit(
            path,
            "    - name: pull-kubernetes-unit\n",
            "    - name:   a-stale-entry # kept\n    - name: pull-kubernetes-unit\n",
        )
        .read(path);
    let entry =
        "[[promotion]]\njob = \"pull-b\"\nto = \"optional\"\ndate = 2026-01-01\nlink = \"https://example.com/1\"";
    tree.manifest(&format!("[presubmit.pull-b]\nrun_if_changed = '^a: b'\n{entry}")).render();
    assert_eq!(tree.read(path), foreign.replace(" []\n", "\n    - name: pull-b\n      run_if_changed: '^a: b'\n"));
    assert_eq!(tree.manifest("").render().read(path), foreign);
    // A comment or an empty line does not end a list.
    let always = "[presubmit.pull-z]\n".to_owned() + &entry.replace("pull-b", "pull-z");
    let spaced =
        tree.manifest(&always).render().edit(path, "    - name: pull-z", "\n# Ours.\n    - name: pull-z").read(path);
    assert_eq!(tree.render().read(path), spaced);
}

#[test]
fn an_image_bump_in_manifest_and_output_alike_leaves_nothing_stale() {
    let shipped = Sandbox::shipped();
    for (path, content) in shipped.render().snapshot() {
        shipped
            .write(&path, String::from_utf8(content).unwrap().replace("v20260810-7619858115", "v20270101-0123456789"));
    }
    assert!(shipped.read("jobs.toml").contains("v20270101"));
    shipped.check(&[]).exits(0);
}

#[test]
fn init_render_and_check_succeed_in_an_empty_directory() {
    let sandbox = Sandbox::new();
    sandbox.run(&["check"]).exits(2).says("jobgen init");
    sandbox.run(&["init"]).exits(0);
    sandbox.render().run(&["check"]).exits(0).says("Checked 4 jobs: 0 errors, 0 warnings.");
    sandbox.run(&["init"]).exits(2).says("exists already");
}

#[test]
fn paths_that_differ_only_in_case_are_refused() {
    let sandbox = Sandbox::new();
    sandbox.manifest("[periodic.ci-a]\n[periodic.ci-b]\nfile = \"config/jobs/Example.yaml\"");
    sandbox.run(&["render"]).exits(1).says("differs only in case");
    sandbox.write("config/jobs/Team/a.yaml", "periodics: []\n").edit("jobs.toml", "Example", "team/a");
    sandbox.run(&["render"]).exits(1).says("differs only in case from `config/jobs/Team/a.yaml`");
    sandbox.edit("jobs.toml", "team/a", "b").render().edit("jobs.toml", "b.yaml", "B.yaml").render();
}

/// A link stands in for a file system that ignores case.
#[test]
fn another_spelling_of_a_file_does_not_remove_it() {
    let sandbox = Sandbox::new();
    sandbox.manifest("[periodic.ci-a]\nfile = \"config/jobs/team/a.yaml\"").render();
    symlink("team", sandbox.path("config/jobs/Team")).unwrap();
    sandbox.edit("jobs.toml", "team", "Team").render();
    assert_eq!(sandbox.jobs("config/jobs/team/a.yaml").len(), 1);
}
