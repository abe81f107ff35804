//! Histories of many image bumps, in full clones and in those without blobs.

use crate::history::{clone, lose};
use crate::soak::*;
use crate::support::{Run, Sandbox};

/// A new image in the soak job's file, and a change to sixty others.
fn bump(tree: &Sandbox, day: usize) {
    for file in 0..60 {
        tree.write(&format!("config/jobs/bumped/{file}.yaml"), format!("periodics: [] # {file} {day}\n"));
    }
    let tag = regex::Regex::new(r"runner:v\d+").unwrap();
    tree.write(FILE, &*tag.replace(&tree.read(FILE), format!("runner:v{}", 100 + day)));
    tree.commit(&format!("2026-02-{day:02}"));
}

fn since(run: Run) -> String {
    let jobs = run.exits(0).json()["jobs"].take();
    let job = jobs.as_array().unwrap().iter().find(|job| job["name"] == "ci-soak").unwrap();
    job["since"].as_str().unwrap().to_owned()
}

const STATUS: [&str; 5] = ["status", "--format", "json", "--today", "2026-06-01"];

#[test]
fn a_move_inside_a_bump_is_dated() {
    let same_length = INFORMING.replace("informing", "reforming");
    // A move that keeps the file's size, and falls that are undone.
    let fall = |to| vec![(1, INFORMING), (7, to), (9, INFORMING)];
    let histories = [vec![(1, &*same_length), (9, INFORMING)], fall(UNLISTED), fall(&same_length)];
    for moves in histories {
        let tree = soaking();
        for day in 1..=20 {
            moves.iter().filter(|(on, _)| *on == day).for_each(|(_, boards)| _ = tree.soak(boards));
            bump(&tree, day);
        }
        assert_eq!(since(tree.run(&STATUS)), "2026-02-09");
        assert_eq!(since(tree.run(&[&STATUS[..], &["ci-soak"]].concat())), "2026-02-09");
    }
}

#[test]
fn a_clone_without_blobs_fetches_them_in_a_few_batches() {
    let origin = soaking();
    origin.soak(INFORMING).git(&["config", "uploadpack.allowFilter", "true"]);
    (1..=20).for_each(|day| bump(&origin, day));
    let counted = |args: &[&str], boards: Option<&str>| {
        let tree = clone(&origin, &["--filter=blob:none"]);
        if let Some(boards) = boards {
            tree.soak(boards);
        }
        let run = Run::of(tree.jobgen().args(args).env("GIT_TRACE", tree.path(".git/trace")));
        let fetches = tree.read(".git/trace").lines().filter(|line| line.contains("built-in: git fetch")).count();
        assert!((1..=10).contains(&fetches), "{args:?} took {fetches} fetches");
        run
    };
    assert_eq!(since(counted(&STATUS, None)), "2026-02-01");
    let check = ["check", "--format", "json", "--base", "HEAD", "--today", "2026-02-25"];
    assert_eq!(found(&counted(&check, Some(BLOCKING))), ["too-soon"]);
    counted(&["diff", "--base", "HEAD~15"], None).exits(0);
}

#[test]
fn a_missing_object_that_both_sides_share_leaves_the_diff_whole() {
    let (tree, shared) = (soaking(), ["config/jobs/kept.yaml", "jobs/e2e_node/kept.yaml"]);
    tree.write(shared[0], "periodics: [] # kept\n").write(shared[1], "images: {}\n").commit("2026-02-01");
    tree.edit(FILE, "runner:v1", "runner:v2").commit("2026-02-02");
    for path in shared {
        tree.remove(path);
        lose(&tree, &format!("HEAD:{path}"));
    }
    let diff = || tree.run(&["diff", "--base", "HEAD~", "--head", "HEAD"]);
    let whole = diff().exits(0).says("runner");
    assert!(!(whole.stdout + &whole.stderr).contains("incomplete"));
    lose(&tree, &format!("HEAD~:{FILE}"));
    diff().says("incomplete");
}
