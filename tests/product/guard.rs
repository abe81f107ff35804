//! No command that writes loses anyone's work.

use crate::moves::{LINK, entry};
use crate::support::{JOBS, Sandbox};

pub const EXTRA: &str =
    "\n- name: ci-extra\n  interval: 1h\n  spec: {containers: [{image: example.com/a:v1, command: [a]}]}\n";

pub fn committed(rest: &str) -> Sandbox {
    let tree = Sandbox::new();
    tree.manifest(&format!("[periodic.ci-a]\nargs = [\"x\", \"y\"]\n[periodic.ci-b]\n{rest}"))
        .render()
        .commit("2026-01-01");
    tree
}

#[test]
fn an_edit_that_was_committed_to_the_output_alone_stops_every_writer() {
    type Edit = fn(&Sandbox) -> &Sandbox;
    let edits: [(Edit, &str); 5] = [
        (|tree| tree.append(JOBS, EXTRA), "in ci-extra"),
        (|tree| tree.write(JOBS, tree.read(JOBS).replace("runner:v1", "runner:v2")), "`spec.containers[0].image`"),
        (|tree| tree.edit(JOBS, "  decorate: true\n", ""), "`decorate`"),
        (|tree| tree.edit(JOBS, "- x\n      - \"y\"", "- \"y\"\n      - x"), "`spec.containers[0].args`"),
        (|tree| tree.write(JOBS, tree.read(JOBS).split("\n- name: ci-b").next().unwrap()), "`ci-b` is removed"),
    ];
    for (edit, named) in edits {
        let ledger = entry("ci-a", "informing", "2026-01-01").replace("link", "imported = true\nlink");
        let tree = committed(&format!("alert = 'a@example.com'\ndescription = 'OWNER: sig-a'\n{ledger}"));
        edit(&tree).commit("2026-01-02");
        // Later work on the manifest does not hide it.
        tree.edit("jobs.toml", "cpu = 1", "cpu = 2").commit("2026-01-03");
        let before = tree.snapshot();
        for args in [&["render"][..], &["promote", "ci-b", "--link", LINK], &["demote", "ci-a", "--link", LINK]] {
            tree.run(args).exits(1).says(named).says("--force");
        }
        assert!(tree.snapshot() == before);
        tree.run(&["render", "--force"]).exits(0);
        tree.edit("jobs.toml", "cpu = 2", "cpu = 3").render();
    }
}

#[test]
fn an_edit_that_the_manifest_has_caught_up_with_or_made_itself_is_none() {
    let tree = committed("");
    tree.edit("jobs.toml", "[periodic.ci-b]", "[periodic.ci-c]")
        .edit("jobs.toml", "cpu = 1", "cpu = 2")
        .commit("2026-01-02");
    // The autobumper rewrites both, and renders neither.
    for file in [JOBS, "jobs.toml"] {
        tree.write(file, tree.read(file).replace("runner:v1", "runner:v2"));
    }
    tree.commit("2026-01-03");
    tree.edit("jobs.toml", "runner:v2", "runner:v3").run(&["render"]).exits(0).says("removed the periodic ci-b");
    tree.git(&["commit", "--quiet", "--message", "output", JOBS]);
    tree.commit("2026-01-04");
    tree.write(JOBS, tree.read(JOBS).replace("runner:v3", "runner:v4")).commit("2026-01-05");
    tree.edit("jobs.toml", "runner:v3", "runner:v4").edit("jobs.toml", "cpu = 2", "cpu = 3").render();
}

#[test]
fn a_job_that_is_slipped_in_beside_a_manifest_edit_or_through_a_merge_is_seen() {
    let tree = committed("");
    tree.git(&["branch", "topic"]);
    tree.edit("jobs.toml", "cpu = 1", "cpu = 2").render().append(JOBS, EXTRA).commit("2026-01-02");
    tree.run(&["render"]).exits(1).says("in ci-extra");
    tree.git(&["checkout", "--quiet", "topic"]);
    tree.write("README", "").commit("2026-01-03");
    tree.git(&["merge", "--quiet", "--no-commit", "--no-ff", "master"]);
    tree.run(&["render"]).exits(1).says("in ci-extra");
    tree.run(&["render", "--force"]).exits(0).says("removed the periodic ci-extra");
}

#[test]
fn a_field_that_is_edited_beside_a_manifest_edit_is_seen() {
    let edits = [
        ("interval: 1h", "interval: 3h", "`interval`"),
        ("  decorate: true\n", "", "`decorate`"),
        ("      - x\n", "      - x\n      - mine\n", "`spec.containers[0].args`"),
        // The manifest changes this field too, but never gave it that value.
        ("cpu: 2", "cpu: 7", "`spec.containers[0].resources.limits.cpu`"),
        ("  spec:\n", "  spec:\n    hostPID: true\n", "`spec.hostPID`"),
    ];
    for (old, new, named) in edits {
        let tree = committed("");
        tree.edit("jobs.toml", "cpu = 1", "cpu = 2").render().edit(JOBS, old, new).commit("2026-01-02");
        tree.run(&["render"]).exits(1).says(named).says("in ci-a").says("1 error;");
    }
}

#[test]
fn output_that_was_rendered_before_a_rebase_or_a_last_edit_is_no_hand_edit() {
    let tree = committed("");
    tree.git(&["checkout", "--quiet", "-b", "topic"]);
    tree.append("jobs.toml", "[periodic.ci-c]\nargs = [\"own\"]\n").render().commit("2026-01-02");
    tree.git(&["checkout", "--quiet", "master"]);
    tree.edit("jobs.toml", "runner:v1", "runner:v2").render().commit("2026-01-03");
    tree.git(&["rebase", "--quiet", "master", "topic"]);
    // As in a colleague's clone.
    tree.remove(".git/jobgen").run(&["render"]).exits(0).says("1 file changed");
    tree.edit("jobs.toml", "cpu = 1", "cpu = 2").render().edit("jobs.toml", "cpu = 2", "cpu = 3").commit("2026-01-04");
    tree.run(&["render"]).exits(0).says("1 file changed");
}

#[test]
fn what_git_merges_from_two_renderings_is_no_hand_edit() {
    // The new job misses the bump. With `b` last, the two sides also conflict.
    for between in ["[periodic.ci-z]\n", ""] {
        let tree = committed(between);
        tree.git(&["checkout", "--quiet", "-b", "topic"]);
        tree.append("jobs.toml", "[periodic.ci-c]\nargs = [\"own\"]\n").render().commit("2026-01-02");
        tree.git(&["checkout", "--quiet", "master"]);
        let (old, new) = if between.is_empty() { ("1Gi", "2Gi") } else { ("runner:v1", "runner:v2") };
        tree.edit("jobs.toml", old, new).render().commit("2026-01-03");
        let identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"];
        let merge = tree.command("git").args(identity).args(["merge", "--no-edit", "topic"]).output().unwrap();
        assert_eq!(merge.status.success(), !between.is_empty());
        assert!(!tree.remove(".git/jobgen").render().read(JOBS).contains(old));
    }
}

#[test]
fn an_edit_to_one_variant_of_a_presubmit_is_seen_though_another_has_that_value() {
    let tree = committed(
        "[axis.b.one]\nbranches = [\"one\"]\nmax_concurrency = 4\n[axis.b.two]\nbranches = [\"two\"]\n\
         [family.f]\naxes = [\"b\"]\npresubmit.name = \"pull-a\"",
    );
    tree.edit(JOBS, "    - two\n", "    - two\n    max_concurrency: 4\n").commit("2026-01-02");
    tree.run(&["render"]).exits(1).says("`max_concurrency`");
}

#[test]
fn output_in_another_repository_is_guarded() {
    // A clone knows a rendering by having written it, or by the manifest's history.
    for has_history in [false, true] {
        let (home, tree) = (Sandbox::new(), Sandbox::tree());
        let render = |more: &[&str]| {
            if has_history {
                home.commit("2026-01-01");
                tree.write(".git/jobgen/any", "").remove(".git/jobgen");
            }
            home.run(&[&["render", "--out", tree.root.to_str().unwrap()], more].concat())
        };
        tree.commit("2026-01-01");
        home.manifest("[periodic.ci-a]");
        for cpu in ["cpu = 2", "cpu = 3"] {
            render(&[]).exits(0);
            tree.commit("2026-01-02");
            home.write("jobs.toml", home.read("jobs.toml").replace("cpu = 2", "cpu = 1")).edit(
                "jobs.toml",
                "cpu = 1",
                cpu,
            );
        }
        tree.edit(JOBS, "runner:v1", "runner:v2").append(JOBS, EXTRA).commit("2026-01-03");
        let refusal = render(&[]).exits(1).says("changes `spec.containers[0].image` from").says("in ci-extra");
        assert!(!refusal.stderr.contains("resources"), "{}", refusal.stderr);
        home.edit("jobs.toml", "runner:v1", "runner:v2");
        render(&[]).exits(1).says("1 error;");
        render(&["--force"]).exits(0).says("removed the periodic ci-extra");
    }
}

#[test]
fn an_edit_is_refused_in_git_or_out_of_it_and_force_keeps_a_copy() {
    let edits = [
        ("interval: 1h", "interval: 3h", "`ci-a` changes `interval` from 1h to 3h"),
        ("periodics:\n", &format!("periodics:{EXTRA}"), "`ci-extra` is added"),
        ("periodics:\n", "periodics:\n# Ask before changing.\n", "drop this comment"),
        ("periodics:\n", "decorate_all_jobs: true\nperiodics:\n", "`decorate_all_jobs` is added"),
        ("periodics:\n", "prow_ignored: {note: mine}\nperiodics:\n", "drop this key"),
        ("periodics:\n", "periodics: [\n", "not YAML"),
    ];
    for (index, (old, new, named)) in edits.into_iter().enumerate() {
        let tree = committed("");
        if index % 2 == 1 {
            tree.remove(".git").render();
        }
        let edited = tree.edit("jobs.toml", "cpu = 1", "cpu = 2").edit(JOBS, old, new).read(JOBS);
        tree.run(&["render"]).exits(1).says(named).says("--force");
        tree.run(&["check", "--fix", "--unsafe-fixes"]).exits(1);
        assert_eq!(tree.read(JOBS), edited);
        let printed = tree.run(&["render", "--force"]).exits(0).stdout;
        assert_eq!(tree.read(printed.lines().next().unwrap().split_once(" as ").unwrap().1), edited);
    }
}

#[test]
fn editing_the_manifest_again_and_bumping_both_alike_meet_no_guard() {
    for is_in_git in [true, false] {
        let tree = committed("");
        if !is_in_git {
            tree.remove(".git").render();
        }
        for (old, new) in [("cpu = 1", "cpu = 2"), ("cpu = 2", "cpu = 3")] {
            assert!(!tree.edit("jobs.toml", old, new).run(&["render"]).exits(0).stdout.contains("kept"));
        }
        for file in [JOBS, "jobs.toml"] {
            tree.write(file, tree.read(file).replace("runner:v1", "runner:v2"));
        }
        tree.edit("jobs.toml", "[periodic.ci-b]", "").edit("jobs.toml", "cpu = 3", "cpu = 4").render();
    }
}

#[test]
fn one_job_that_is_pinned_back_to_an_earlier_image_is_an_edit() {
    let tree = committed("");
    tree.edit("jobs.toml", "runner:v1", "runner:v2").render().commit("2026-01-02");
    tree.edit(JOBS, "runner:v2", "runner:v1").commit("2026-01-03");
    tree.run(&["render"]).exits(1).says("from example.com/runner:v2 to example.com/runner:v1");
}

#[test]
fn with_no_record_and_no_git_the_old_file_is_kept() {
    let tree = committed("");
    let edited = tree.remove(".git").remove(".jobgen").edit(JOBS, "interval: 1h", "interval: 3h").read(JOBS);
    let printed = tree.run(&["render"]).exits(0).stdout;
    let copy = printed.split_once(" as ").unwrap().1.split_once(',').unwrap().0;
    assert!(tree.read(copy) == edited && !copy.ends_with(".yaml"));
}

#[test]
fn deleted_and_copied_files_are_work_even_in_a_shallow_clone() {
    const OTHER: &str = "config/jobs/b.yaml";
    type Edit = fn(&Sandbox) -> &Sandbox;
    let edits: [(Edit, &str); 3] = [
        (|tree| tree.remove(OTHER), "this file was deleted"),
        (|tree| tree.write("config/jobs/c.yaml", tree.read(OTHER).replace("ci-b", "ci-c")), "`ci-c` is added"),
        (|tree| tree.edit(OTHER, "interval: 1h", "interval: 3h"), "`interval`"),
    ];
    for (edit, named) in edits {
        // An earlier version of the manifest lacks the file too.
        let (tree, clone) = (committed(""), Sandbox::new());
        tree.append("jobs.toml", &format!("file = '{OTHER}'\n")).render().commit("2026-01-02");
        edit(&tree).run(&["render"]).exits(1).says(named);
        tree.commit("2026-01-03");
        tree.remove(".git/jobgen").run(&["render"]).exits(1).says(named);
        clone.git(&["clone", "--quiet", "--depth=1", &format!("file://{}", tree.root.display()), "."]);
        clone.run(&["render"]).exits(1).says(named);
    }
    let tree = committed(&format!("file = '{OTHER}'"));
    for (old, new) in [("b.yaml", "c.yaml"), ("c.yaml", "b.yaml"), ("b.yaml", "d.yaml")] {
        tree.edit("jobs.toml", old, new).render();
    }
    tree.commit("2026-01-02");
    tree.remove(".git/jobgen").edit("jobs.toml", "d.yaml", "b.yaml").commit("2026-01-03");
    tree.render();
}

#[test]
fn a_comment_stands_in_the_way_of_adopting_in_the_canonical_layout() {
    let tree = committed("");
    let written = tree.read(JOBS).splitn(3, '\n').last().unwrap().to_owned() + "# Mine.\n";
    tree.write(JOBS, written).run(&["render", "--adopt"]).exits(1).says("layout = \"keep\"");
}

const RELEASES: &str = "[family.f]\naxes = ['release']\nperiodic.name = 'ci-{{release.slug}}'\n[axis.release.new]\n\
                        [axis.release.1-37]\nreleased = true\nenv.A = 'b'";

#[test]
fn a_released_job_never_takes_masters_settings_unasked() {
    type Edit = fn(&Sandbox) -> &Sandbox;
    let edits: [(Edit, i32); 4] = [
        (|tree| tree.edit(JOBS, "- name: ci-1-37", "# Flaky.\n- name: ci-1-37"), 1),
        (|tree| tree.edit(JOBS, "# released: ", "# "), 1),
        (|tree| tree.edit("jobs.toml", "release.1-37", "release.\"1.37\""), 0),
        (|tree| tree.edit("jobs.toml", "release.1-37", "release.v1-37"), 0),
    ];
    for (edit, code) in edits {
        let tree = committed(RELEASES);
        tree.edit("jobs.toml", "cpu = 1", "cpu = 2").render().commit("2026-01-02");
        edit(&tree).commit("2026-01-03");
        tree.run(&["render"]).exits(code);
        assert_eq!(tree.job(JOBS, "ci-1-37")["spec"]["containers"][0]["resources"]["limits"]["cpu"], 1);
    }
}

#[test]
fn released_jobs_outlive_their_file() {
    let tree = committed(RELEASES);
    tree.edit("jobs.toml", "cpu = 1", "cpu = 2").render().commit("2026-01-02");
    let sound = tree.read(JOBS);
    let restored = |tree: &Sandbox| {
        tree.run(&["render"]).exits(1);
        tree.run(&["render", "--force"]).exits(0);
        tree.read(JOBS)
    };
    assert!(sound.contains("cpu: 1"));
    assert_eq!(restored(tree.remove(JOBS)), sound);
    assert_eq!(restored(tree.write(JOBS, sound.split("# released").next().unwrap())), sound);
    tree.remove(JOBS).commit("2026-01-03");
    assert_eq!(restored(tree.remove(".git/jobgen")), sound);
    assert_eq!(restored(tree.remove(".git").render().remove(JOBS)), sound);
    let conflict = sound.replacen(
        "  interval: 1h\n",
        "<<<<<<< ours\n  interval: 1h\n=======\n  interval: 2h\n>>>>>>> theirs\n",
        1,
    );
    tree.write(JOBS, &conflict).run(&["render"]).exits(1).says("merge conflict").says("git checkout");
    assert_eq!(tree.read(JOBS), conflict);
    tree.remove(JOBS).remove(".jobgen").run(&["render"]).exits(0).says("released jobs afresh");
}
