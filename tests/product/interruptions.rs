//! The commands that write, when the disk is full, when they are killed, and when run twice at once.

use std::ffi::OsStr;
use std::hash::{DefaultHasher, Hasher};

use serde_json::json;

use crate::import::IMPORT;
use crate::moves::{LINK, manifest};
use crate::soak::{BLOCKING, BOARDS, Jobs, UNLISTED};
use crate::support::{Run, Sandbox};

/// A limit on file size stands in for a full disk. Unless its signal is ignored, it kills the process mid-write.
fn assert_loses_nothing(tree: &Sandbox, args: &[&str]) {
    let before = tree.snapshot();
    let limited = |prelude: &str| {
        let script = format!("{prelude} ulimit -c 0; ulimit -f 8; exec \"$0\" \"$@\"");
        tree.command("sh").args(["-c", &script, crate::support::binary()]).args(args).output().unwrap()
    };
    let failed = limited("trap '' XFSZ;");
    assert_eq!(failed.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&failed.stderr).contains("no file was changed"));
    assert_eq!(tree.snapshot(), before);

    assert_eq!(limited("").status.code(), None);
    let after_kill = tree.snapshot();
    assert!(after_kill.len() > before.len() && before.iter().all(|(path, content)| after_kill[path] == *content));
    tree.run(args).exits(0);
    assert!(tree.snapshot().keys().all(|path| !path.ends_with("unfinished")));
}

fn long_text() -> String {
    "b".repeat(9000)
}

#[test]
fn a_render_that_fails_on_its_second_file_leaves_the_first() {
    let sandbox = Sandbox::new();
    sandbox.manifest("[periodic.ci-a]\n[periodic.ci-b]\nfile = \"config/jobs/z.yaml\"").render();
    sandbox.append("jobs.toml", &format!("args = [\"{}\"]", long_text())).edit("jobs.toml", "\"1h\"", "\"2h\"");
    assert_loses_nothing(&sandbox, &["render"]);
    sandbox.check(&[]).exits(0);
}

#[test]
fn a_promotion_whose_output_cannot_be_written_enters_nothing() {
    let tree = manifest("");
    // The manifest stays small enough to be written.
    tree.append(
        "jobs.toml",
        &format!("vars.b = \"{}\"\nexpand.args = [\"{}\"]\n", &long_text()[..99], "{{b}}".repeat(99)),
    );
    assert_loses_nothing(tree.render(), &["promote", "pull-soak", "--link", LINK]);
    assert_eq!(tree.read("jobs.toml").matches("to = \"silent\"").count(), 1);
    tree.check(&[]).exits(0);
}

#[test]
fn a_promotion_killed_between_its_ledger_and_its_output_is_finished_by_render() {
    let (tree, output) = (manifest(""), "config/jobs/example/generated.yaml");
    let old = tree.render().read(output);
    tree.commit("2026-01-01");
    tree.run(&["promote", "pull-soak", "--link", LINK]).exits(0);
    let finished = tree.snapshot();
    assert_eq!(tree.write(output, old).check(&[]).errors(), ["manifest/stale"]);
    assert_eq!(tree.render().snapshot(), finished);
}

#[test]
fn a_move_that_stopped_between_its_files_is_made_once_when_run_again() {
    const DEMOTE: [&str; 6] = ["demote", "ci-soak", "--link", LINK, "--today", "2026-01-01"];
    let (whole, tree) = (Sandbox::tree(), Sandbox::tree());
    let tab =
        format!("dashboards:\n- name: {BLOCKING}\n  dashboard_tab:\n  - {{name: soak, test_group_name: ci-soak}}\n");
    for it in [&whole, &tree] {
        it.soak(UNLISTED).edit(BOARDS, &format!("- name: {BLOCKING}\n"), "").write("config/testgrids/a.yaml", &tab);
    }
    whole.run(&DEMOTE).exits(0);
    // The state that a kill after the first rename leaves.
    let staged = "config/testgrids/.1.jobgen-unfinished";
    let digest = |path: &str| {
        let mut hasher = DefaultHasher::new();
        hasher.write(tree.read(path).as_bytes());
        hasher.finish()
    };
    let step =
        |path: &str, staged: &str| json!({"path": OsStr::new(path), "staged": OsStr::new(staged), "old": digest(path)});
    let steps = [step("config/testgrids/a.yaml", ".0.jobgen-unfinished"), step(BOARDS, ".1.jobgen-unfinished")];
    let (record, boards) = (json!({"purpose": "demotion of `ci-soak`", "steps": steps}).to_string(), tree.read(BOARDS));
    let kill = |first: &str| {
        tree.write("config/testgrids/a.yaml", first).write(BOARDS, &boards);
        tree.write(staged, whole.read(BOARDS)).write(".jobgen-pending", &record)
    };
    let moved = whole.read("config/testgrids/a.yaml");
    kill(&moved).run(&DEMOTE).exits(0).says("Finished the demotion");
    assert!(tree.snapshot() == whole.snapshot());
    // The first file was restored by hand, so the move is made afresh.
    kill(&tab).run(&DEMOTE).exits(0).says("## Demote");
    assert!(tree.snapshot() == whole.snapshot());
    kill(&moved).append(BOARDS, "# Mine.\n").run(&DEMOTE).exits(2).says("has changed since");
    assert!(tree.read(BOARDS).ends_with("# Mine.\n") && tree.path(staged).exists());
}

#[test]
fn a_record_that_came_with_a_change_reaches_nothing_outside_its_directory() {
    let tree = manifest("");
    let step =
        json!({"path": OsStr::new("../new"), "staged": OsStr::new("../café tree/a.jobgen-unfinished"), "old": null});
    tree.write("a.jobgen-unfinished", "").write(".jobgen-pending", json!({"purpose": "", "steps": [step]}).to_string());
    assert!(!tree.render().path("../new").exists() && !tree.path(".jobgen-pending").exists());
}

#[test]
fn an_interrupted_import_leaves_no_manifest_in_the_way() {
    let tree = Sandbox::tree();
    tree.append("config/jobs/kubernetes/base.yaml", &format!("# {}\n", long_text()));
    assert_loses_nothing(&tree, &IMPORT);
    tree.run(&["render", "--adopt", "--config", "config/jobs/kubernetes/jobs.toml"]).exits(0);
}

fn at_once<const N: usize>(tree: &Sandbox, commands: [&[&str]; N]) -> [Run; N] {
    std::thread::scope(|scope| commands.map(|args| scope.spawn(move || tree.run(args))).map(|run| run.join().unwrap()))
}

#[test]
fn renders_at_once_all_succeed() {
    let tree = manifest("");
    tree.render().edit("jobs.toml", "generated.yaml", "moved.yaml");
    assert_eq!(at_once(&tree, [&["render"][..]; 4]).map(|run| run.code), [0; 4]);
    tree.check(&[]).exits(0);
}

#[test]
fn moves_at_once_lose_no_entry() {
    let tree = manifest("");
    let moves = ["ci-soak", "pull-soak", "pull-docs"].map(|job| ["promote", job, "--link", LINK]);
    assert_eq!(at_once(&tree, moves.each_ref().map(|args| &args[..])).map(|run| run.code), [0; 3]);
    assert_eq!(tree.read("jobs.toml").matches("[[promotion]]").count(), 5);
    tree.check(&[]).exits(0);
}

#[test]
fn of_imports_at_once_one_writes_and_the_others_say_so() {
    let tree = Sandbox::tree();
    let (written, refused): (Vec<Run>, Vec<Run>) =
        at_once(&tree, [&IMPORT[..]; 4]).into_iter().partition(|run| run.code == 0);
    assert_eq!(written.len(), 1);
    refused.into_iter().for_each(|run| drop(run.exits(2).says("exists already")));
}
