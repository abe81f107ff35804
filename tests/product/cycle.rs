//! `diff` for the release team: merged changes, one board, a release cut, and what an edit leaves behind.

use serde_json::{Value as Json, json};

use crate::soak::*;
use crate::support::{Run, Sandbox};

fn diff(tree: &Sandbox, more: &[&str]) -> Run {
    tree.run(&[&["diff", "--base", "HEAD"], more].concat()).exits(0)
}

fn named(run: &Run, name: &str) -> Json {
    run.json()["jobs"].as_array().unwrap().iter().find(|job| job["name"] == name).unwrap().clone()
}

/// A periodic as it is on master, marked for forking.
fn master(name: &str) -> Json {
    json!({
        "name": name, "interval": "1h", "decorate": true, "labels": {"preset-a": "true"},
        "extra_refs": [{"org": "kubernetes", "repo": "kubernetes", "base_ref": "master"}],
        "annotations": {
            "fork-per-release": "true", "description": "OWNER: sig-node", "testgrid-dashboards": BLOCKING,
            "testgrid-tab-name": "a-master", "fork-per-release-periodic-interval": "2h 6h 24h",
            "fork-per-release-deletions": "preset-a",
            "fork-per-release-replacements": "ci/latest -> ci/latest-{{.Version}}, GO= -> GO={{.GoVersion}}",
        },
        "spec": {"containers": [{
            "image": "runner:v1-master", "args": [format!("--focus={}", &name[..4]), "--extract=ci/latest"],
            "env": [{"name": "GO"}, {"name": "KUBE_BRANCH", "value": "master"}],
        }]},
    })
}

/// Its fork for release 1.`minor`, `age` cuts later.
fn fork(name: &str, minor: u32, age: usize) -> Json {
    let (branch, intervals) = (format!("release-1.{minor}"), ["2h", "6h", "24h"]);
    json!({
        "name": name, "interval": intervals[age], "decorate": true,
        "extra_refs": [{"org": "kubernetes", "repo": "kubernetes", "base_ref": branch}],
        "annotations": {
            "testgrid-dashboards": format!("sig-release-1.{minor}-blocking"), "testgrid-tab-name": format!("a-1.{minor}"),
            "fork-per-release-periodic-interval": intervals[age + 1..].join(" "),
        },
        "spec": {"containers": [{
            "image": format!("runner:v1-1.{minor}"),
            "args": [format!("--focus={}", &name[..4]), format!("--extract=ci/latest-1.{minor}")],
            "env": [{"name": "GO", "value": "1.26.1"}, {"name": "KUBE_BRANCH", "value": branch}],
        }]},
    })
}

fn write<'t>(tree: &'t Sandbox, file: &str, jobs: &[Json]) -> &'t Sandbox {
    tree.write(file, json!({"periodics": jobs}).to_string())
}

#[test]
fn head_reviews_a_merged_change_whatever_is_checked_out() {
    let tree = soaking();
    let merge = tree.soak(INFORMING).commit("2026-01-21");
    tree.soak(BLOCKING).commit("2026-03-01");
    tree.write(FILE, "not: [yaml");
    let run = tree.run(&["diff", "--base", &format!("{merge}^"), "--head", &merge]).exits(0);
    run.says("unlisted → informing").says("was unlisted for 20 days").says("the Release Team Lead");
    tree.run(&["diff", "--base", "HEAD", "--head", &merge]).exits(2).says("--base MERGE^ --head MERGE");
    tree.run(&["diff", "--base", "HEAD", "--head", "nowhere"]).exits(2).says("cannot find the revision `nowhere`");
    tree.run(&["diff", ".", ".", "--head", "HEAD"]).exits(2);
}

#[test]
fn a_board_starts_with_arrivals_and_departures_and_keeps_nothing_else() {
    let tree = Sandbox::tree();
    let jobs = |boards: [&str; 4], word: &str| {
        let jobs = ["ci-gone", "ci-new", "ci-stays", "ci-other"].into_iter().zip(boards);
        Vec::from_iter(jobs.map(|(name, board)| periodic(name, board).replace("soak,", &format!("{name}-{word},"))))
    };
    tree.periodics(&jobs([BLOCKING, INFORMING, BLOCKING, UNLISTED], "old")).commit("2026-01-01");
    tree.periodics(&jobs([INFORMING, BLOCKING, BLOCKING, UNLISTED], "new")).append(BOARDS, "- name: sig-other\n");
    let text = diff(&tree, &["--board", BLOCKING]).says("1 arrival, 1 departure").says("ci-stays-new").stdout;
    let first = text.split("\n\n").nth(1).unwrap().lines().filter(|line| !line.starts_with("    "));
    let expected = [
        "Arrivals and departures",
        "  enters sig-release-master-blocking: ci-new (periodic): informing → blocking",
        "  leaves sig-release-master-blocking: ci-gone (periodic): blocking → informing",
    ];
    assert_eq!(first.collect::<Vec<_>>(), expected);
    assert!(!text.contains("-other"), "{text}");
    diff(&tree, &["--board", "sig-node-cri-o", "--exit-code"]).says("No changes.");
    tree.run(&["diff", "--base", "HEAD", "--board", "sig-release-master-blockin"]).exits(2).says("did you mean");
}

#[test]
fn a_cut_tells_only_what_the_forker_and_the_rotator_would_not_do() {
    let tree = Sandbox::tree();
    write(&tree, FILE, &["ci-a", "ci-b-master", "ci-c", "ci-d"].map(master));
    write(&tree, OTHER_FILE, &[fork("ci-a-1-36", 36, 0), fork("ci-b-beta", 36, 0), fork("ci-b-stable1", 35, 1)]);
    tree.commit("2026-01-01");
    let mut odd = fork("ci-c-1-37", 37, 0);
    odd["spec"]["containers"][0]["args"][0] = json!("--focus=nothing");
    let aged = [fork("ci-a-1-36", 36, 1), fork("ci-b-stable1", 36, 1)];
    write(&tree, OTHER_FILE, &[&[fork("ci-a-1-37", 37, 0), fork("ci-b-beta", 37, 0), odd][..], &aged].concat());
    let text = diff(&tree, &[]).stdout;
    for line in [
        "Review needed: release 1.37 is cut; its forks bring 3 findings; release 1.35 is dropped.",
        "3 forks with a new finding: there is no dashboard `sig-release-1.37-blocking`",
        "1.37: 3 jobs forked, 2 of them just as the forker would\n      periodics: 3 blocking",
        "missing: the forks of 1 job marked `fork-per-release`\n      ci-d (blocking periodic)",
        "ci-c-1-37 (periodic) differs from ci-c\n      which tests run: args --focus: ci-c → nothing\n  2 jobs of earlier",
        "1.35: dropped, with 1 job",
        "the Release Managers",
    ] {
        assert!(text.contains(line), "{line}\n{text}");
    }
    assert!(!text.contains("unlisted") && !text.contains("interval"), "{text}");
    let job = named(&diff(&tree, &["--format", "json"]), "ci-b-beta");
    assert_eq!([&job["change"], &job["stage"]["to"], &job["release"]], ["added", "blocking", "1.37"]);
    assert_eq!(job["cut"], json!({"part": "forked", "master": "ci-b-master", "fields": []}));

    let board = "- name: sig-release-1.37-informing\n  dashboard_tab: [{name: e, test_group_name: ci-e-1-37}]\n";
    let [mut unlisted, mut lifted] = [master("ci-e"), fork("ci-e-1-37", 37, 0)];
    unlisted["annotations"]["testgrid-dashboards"] = json!(UNLISTED);
    lifted["annotations"]["testgrid-dashboards"] = json!(format!("{UNLISTED}, sig-release-job-config-errors"));
    write(tree.append(BOARDS, board), "config/jobs/e.yaml", &[unlisted, lifted]);
    diff(&tree, &[]).says("ci-e-1-37 (periodic) differs from ci-e\n      stage: unlisted → informing");

    // An edit to an older fork does not hide in the cut.
    tree.edit(OTHER_FILE, "runner:v1-1.36", "other:v1-1.36");
    diff(&tree, &[]).says("runner:v1-1.36 → other:v1-1.36");
}

#[test]
fn a_release_board_gives_a_stage_and_approvers_of_its_own() {
    let tree = Sandbox::tree();
    tree.soak("sig-release-1.36-informing").commit("2026-01-01");
    let job =
        named(&diff(tree.soak("sig-release-1.36-blocking"), &["--format", "json", "--today", "2026-01-11"]), "ci-soak");
    assert_eq!(job["stage"], json!({"from": "informing", "to": "blocking"}));
    assert_eq!(job["previous_stage"]["days"], 10);
    assert_eq!(
        job["approvers"],
        json!(["the job's OWNERS", "SIG Release's tech leads or chairs", "the Release Managers"])
    );
}

#[test]
fn jobs_that_pass_to_the_next_releases_board_are_a_rotation() {
    let tree = Sandbox::tree();
    let tiers =
        |jobs: &[(&str, u32, usize)]| Vec::from_iter(jobs.iter().map(|&(name, minor, age)| fork(name, minor, age)));
    write(&tree, FILE, &tiers(&[("ci-a-beta-x", 36, 0), ("ci-a-stable1-x", 35, 1), ("ci-b-newest", 36, 0)]));
    tree.commit("2026-01-01");
    write(&tree, FILE, &tiers(&[("ci-a-stable1-x", 36, 1), ("ci-a-stable2-x", 35, 2), ("ci-b-newest", 37, 0)]));
    let text = diff(&tree, &[]).says("2 jobs of earlier releases aged by a rotation");
    let text = text.says("rotation: 1 job from the blocking board of 1.36 to that of 1.37").stdout;
    assert!(!text.contains("unlisted") && !text.contains("ci-a-stable1-x ("), "{text}");
    let passing = named(&diff(&tree, &["--format", "json"]), "ci-b-newest");
    assert_eq!(passing["stage"], json!({"from": "blocking", "to": "blocking"}));
}

#[test]
fn forks_that_are_passed_over_on_purpose_are_not_named() {
    let names = ["ci-a", "ci-b", "ci-c", "ci-d", "ci-e"];
    let tree = Sandbox::tree();
    write(&tree, OTHER_FILE, &names.map(|name| fork(&format!("{name}-1-37"), 37, 0)));
    write(&tree, FILE, &names.map(master)).commit("2026-01-01");
    let is_told = |edited: usize, change: fn(&mut Json)| {
        let mut jobs = names.map(master);
        jobs[..edited].iter_mut().for_each(change);
        diff(write(&tree, FILE, &jobs), &[]).stdout.contains("Left behind")
    };
    assert!(is_told(2, |job| job["cluster"] = json!("other")));
    assert!(!is_told(5, |job| job["cluster"] = json!("other")));
    assert!(!is_told(1, |job| job["spec"]["containers"][0]["resources"] = json!({"limits": {"cpu": 2}})));
}

#[test]
fn an_edit_names_the_forks_and_the_twin_that_it_leaves_behind() {
    let (tree, twin_file) = (Sandbox::tree(), "config/jobs/example/twin.yaml");
    let twin = json!({"name": "pull-kubernetes-a", "decorate": true, "spec": master("ci-a")["spec"]});
    tree.write(twin_file, json!({"presubmits": {"kubernetes/kubernetes": [twin]}}).to_string());
    write(&tree, OTHER_FILE, &[fork("ci-a-1-36", 36, 1), fork("ci-a-1-37", 37, 0)]);
    write(&tree, FILE, &[master("ci-a")]).commit("2026-01-01");
    let is_told = || diff(&tree, &[]).stdout.contains("Left behind");
    tree.edit(FILE, r#""interval":"1h""#, r#""interval":"2h""#);
    assert!(!is_told(), "a schedule is each job's own");

    let add_flag = |file| tree.edit(file, r#""--focus=ci-a","--e"#, r#""--focus=ci-a","--verbose","--e"#);
    add_flag(FILE);
    diff(&tree, &[]).says("ci-a left behind pull-kubernetes-a (its presubmit twin), ci-a-1-37, ci-a-1-36");
    add_flag(OTHER_FILE);
    add_flag(twin_file);
    let expected =
        json!([{"name": "ci-a-1-37", "kind": "periodic", "release": "1.37", "fields": ["spec.containers[0].args"]}]);
    assert_eq!(named(&diff(&tree, &["--format", "json"]), "ci-a")["left_behind"], expected);
    add_flag(OTHER_FILE);
    assert!(!is_told());
}

#[test]
fn a_busy_board_is_shortened_and_says_so() {
    let jobs = |side: &str| {
        let job = |job: usize| {
            let env =
                Vec::from_iter((0..20).map(|at| json!({"name": format!("V{at}"), "value": format!("{side}{job}")})));
            json!({"name": format!("ci-{job}"), "annotations": {"testgrid-dashboards": BLOCKING}, "spec": {"containers": [{"env": env}]}})
        };
        Vec::from_iter((0..20).map(job))
    };
    let tree = Sandbox::tree();
    write(&tree, FILE, &jobs("old")).commit("2026-01-01");
    let text = diff(write(&tree, FILE, &jobs("new")), &["--board", BLOCKING]).says("ci-19").stdout;
    assert!(
        (230..=250).contains(&text.lines().count()) && text.contains("more, which the other formats list"),
        "{text}"
    );
    assert!(diff(&tree, &[]).stdout.lines().count() > 400);
}

#[test]
fn a_manifest_says_which_jobs_are_twins_and_which_are_released() {
    let tree = Sandbox::tree();
    let family = "[family.unit]\naxes = ['release']\nperiodic.name = 'nightly-{{release}}'\nperiodic.args = ['a']\n\
                  presubmit.name = 'gate-{{release}}'\npresubmit.args = ['a']\n\
                  [axis.release.master]\n[axis.release.1-37]\nreleased = true\n";
    tree.manifest(family).render().commit("2026-01-01");
    tree.edit("jobs.toml", "periodic.args = ['a']", "periodic.args = ['a', 'b']").render();
    diff(&tree, &[]).says("nightly-master left behind gate-master (its presubmit twin), nightly-1-37\n");
}
