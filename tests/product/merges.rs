//! `diff` and `status` on the kinds of merge that test-infra's history holds.

use serde_json::{Value as Json, json};

use crate::soak::*;
use crate::support::{Run, Sandbox};

const PROW: &str = "config/prow/config.yaml";

fn diff(tree: &Sandbox, format: &str) -> Run {
    tree.run(&["diff", "--base", "HEAD", "--format", format]).exits(0)
}

/// Commits on that day, and reviews the merge long after.
fn merged(tree: &Sandbox, day: &str) -> Run {
    let merge = tree.commit(day);
    tree.run(&["diff", "--base", &format!("{merge}^"), "--head", &merge, "--today", "2026-12-01"]).exits(0)
}

fn job(name: &str, container: Json) -> Json {
    json!({"name": name, "interval": "1h", "spec": {"containers": [container]}})
}

fn with_periodics<'t>(tree: &'t Sandbox, jobs: &[Json]) -> &'t Sandbox {
    tree.write(FILE, json!({"periodics": jobs}).to_string())
}

#[test]
fn tide_and_branch_protection_are_told_by_their_effect() {
    let (tree, base) = (Sandbox::tree(), Sandbox::tree().read(PROW));
    let org = json!({"orgs": ["a"], "excludedRepos": ["a/k"], "labels": ["lgtm"]});
    let (open, other) = (json!({"repos": ["a/k"], "labels": ["lgtm"]}), json!({"repos": ["b/c"], "labels": ["ok"]}));
    let protection = |repos| json!({"orgs": {"a": {"protect": true, "repos": repos}}});
    let told = |queries: &[&Json], repos: Json| {
        let (tide, protection) = (json!({"queries": queries}), protection(repos));
        let text =
            diff(tree.write(PROW, format!("{base}tide: {tide}\nbranch-protection: {protection}\n")), "text").stdout;
        Vec::from_iter(text.lines().skip(3).map(|line| line.trim().to_owned()))
    };
    tree.commit("2026-01-01");
    told(&[&org, &open, &other], json!({}));
    tree.commit("2026-01-02");

    assert_eq!(told(&[&other, &open, &org], json!({"k": {"protect": true}})), NONE);
    let thawed = json!({"repos": ["a/k"], "excludedBranches": ["master", "release-1.37"], "labels": ["lgtm"]});
    let frozen = json!({"repos": ["a/k"], "includedBranches": ["master", "release-1.37"], "milestone": "v1.37", "labels": ["lgtm"]});
    let freeze = "Merges to master and release-1.37 of a/k now need milestone v1.37";
    assert_eq!(told(&[&org, &thawed, &frozen, &other], json!({})), [freeze]);
    let stopped = "Merges to master and release-1.37 of a/k are no longer made by Tide, given the labels lgtm";
    assert_eq!(told(&[&org, &thawed, &other], json!({})), [stopped]);
    let stricter = json!({"orgs": ["a"], "excludedRepos": ["a/k"], "labels": ["lgtm", "approved"]});
    assert_eq!(told(&[&stricter, &open, &other], json!({})), ["Merges to a/* (but k) now need the label approved"]);
    let checked = json!({"k": {"branches": {"main": {"required_status_checks": {"contexts": ["cla"]}}}}});
    assert_eq!(told(&[&org, &open, &other], checked), ["Merges to main of a/k now need the context cla"]);
}

#[test]
fn an_item_that_joins_a_list_leaves_its_neighbours_alone() {
    let tree = Sandbox::tree();
    let plugins =
        |repos: &[&str]| json!({"approve": Json::from_iter(repos.iter().map(|it| json!({"repos": [it]})))}).to_string();
    tree.write("config/prow/plugins.yaml", plugins(&["a", "b", "c", "d"])).commit("2026-01-01");
    let fields = diff(tree.write("config/prow/plugins.yaml", plugins(&["x", "a", "b", "c", "d"])), "json").json();
    assert_eq!(fields["prow"].as_array().unwrap().len(), 1);
    assert_eq!(fields["prow"][0]["to"], json!({"repos": ["x"]}));
}

#[test]
fn a_stay_ends_with_its_merge() {
    let tree = Sandbox::tree();
    tree.soak(BLOCKING).commit("2026-02-13");
    merged(tree.remove(FILE), "2026-07-18").says("was blocking for 155 days, since 2026-02-13");
    let presubmit = |fields: &str| format!("presubmits: {{a/b: [{{name: pull-a, {fields}}}]}}");
    tree.write(FILE, presubmit("always_run: false")).commit("2026-07-19");
    tree.write(FILE, presubmit("always_run: true, optional: true")).commit("2026-08-01");
    merged(tree.write(FILE, presubmit("always_run: true")), "2026-08-19")
        .says("was optional for 18 days, since 2026-08-01");
}

#[test]
fn a_script_is_told_with_the_jobs_that_run_it_and_another_file_is_not_vouched_for() {
    let tree = Sandbox::tree();
    let download = "curl https://github.com/kubernetes/test-infra/raw/master/experiment/b.sh | bash";
    let mut cloning = job("ci-a", json!({"command": ["./experiment/a.sh"]}));
    (cloning["decorate"], cloning["extra_refs"]) = (json!(true), json!([{"org": "kubernetes", "repo": "test-infra"}]));
    with_periodics(&tree, &[cloning, job("ci-b", json!({"command": ["bash", "-c", download]}))]);
    tree.write("experiment/a.sh", "echo a\n")
        .write("experiment/b.sh", "echo b\n")
        .write("README.md", "a")
        .commit("2026-01-01");
    diff(tree.write("README.md", "b"), "text").says("No changes in what was compared.").says("README.md");
    tree.append("experiment/a.sh", "make test\n").append("experiment/b.sh", &"fi\n".repeat(9));
    diff(&tree, "text")
        .says("The file experiment/a.sh reaches 1 job\n      + make test\n      jobs: ci-a")
        .says("The file experiment/b.sh reaches 1 job\n      9 lines added, 0 removed\n      jobs: ci-b");
}

#[test]
fn a_flag_that_changes_its_place_has_moved() {
    let tree = Sandbox::tree();
    with_periodics(&tree, &[job("ci-a", json!({"args": ["--a=1", "--b", "--c"]}))]).commit("2026-01-01");
    diff(with_periodics(&tree, &[job("ci-a", json!({"args": ["--b", "--c", "--a=1"]}))]), "text")
        .says("args: --a=1 moved\n");
}

#[test]
fn an_added_job_is_told_by_the_one_that_it_is_like() {
    let copy = |test: &str, name: &str, node: &str| {
        let args = ["make", "test", test, "--verbose", &format!("--kind=node:v{node}.0"), "--go=1.2"];
        job(&format!("ci-{test}-{name}"), json!({"args": args}))
    };
    let tree = Sandbox::tree();
    let old = ["unit", "e2e", "lint"].map(|test| copy(test, "1-29", "1.29"));
    with_periodics(&tree, &old).commit("2026-01-01");
    with_periodics(&tree, &[&old[..], &[copy("e2e", "1-30", "1.30")]].concat());
    diff(&tree, "text").says("like ci-e2e-1-29, except:\n      args --kind: node:v1.29.0 → node:v1.30.0\n");
    let like = &diff(&tree, "json").json()["jobs"][0]["like"];
    assert_eq!(json!([like["name"], like["fields"][0]["path"]]), json!(["ci-e2e-1-29", "spec.containers[0].args"]));

    let new = [copy("unit", "1-30", "1.30"), copy("e2e", "1-30", "1.30"), copy("lint", "1-30", "1.29")];
    let mut listed = new.clone();
    for (job, stage) in listed.iter_mut().zip(["blocking", "blocking", "informing"]) {
        job["annotations"] = json!({"testgrid-dashboards": format!("sig-release-master-{stage}")});
    }
    diff(with_periodics(&tree, &[&old[..], &listed].concat()), "text").says("3 jobs added (").says("1 as informing");
    let text = diff(with_periodics(&tree, &[old, new].concat()), "text")
        .says("3 jobs added for 1-30, each like its counterpart for 1-29");
    let text = text.says("ci-lint-1-30: still has its model's 1-29: --kind=node:v1.29.0\n").stdout;
    assert!(!text.contains("v1.30.0"), "{text}");
}

#[test]
fn a_matrix_of_versions_that_moves_on_renames_nothing() {
    let upgrade = |from: u32, to: u32| {
        let args = format!("run upgrade --a --b --c --d --e --f --from={from} --to={to}");
        job(&format!("ci-k{from}-to-k{to}"), json!({"args": Vec::from_iter(args.split(' '))}))
    };
    let tree = Sandbox::tree();
    with_periodics(&tree, &[upgrade(130, 131)]).commit("2026-01-01");
    diff(with_periodics(&tree, &[upgrade(134, 135)]), "text")
        .says("Jobs: 1 added, 1 removed.")
        .says("like ci-k130-to-k131");
}

#[test]
fn a_postsubmit_and_the_periodic_with_its_command_are_twins() {
    let tree = Sandbox::tree();
    let pushing = |more: &[&str]| {
        let container =
            |image: &str, more: &[&str]| json!({"args": ([&["/run.sh", "--project=a"], more, &[image]].concat())});
        let refs = json!([{"org": "a", "repo": "b"}]);
        let mut periodics =
            ["images/x", "images/y"].map(|it| job(&format!("nightly-{}", &it[7..]), container(it, &[])));
        periodics.iter_mut().for_each(|job| job["extra_refs"] = refs.clone());
        let post = json!({"name": "post-push", "spec": {"containers": [container("images/x", more)]}});
        tree.write(FILE, json!({"periodics": periodics, "postsubmits": {"a/b": [post]}}).to_string())
    };
    pushing(&[]).commit("2026-01-01");
    diff(pushing(&["--account=b"]), "text").says("post-push left behind nightly-x (its periodic twin)\n");
}

#[test]
fn a_job_that_takes_on_its_canarys_settings_keeps_its_date() {
    let tree = Sandbox::tree();
    let reworked = |name| periodic(name, BLOCKING).replace("soak, a, b, c, d, e", "quite, another, runner");
    tree.soak(BLOCKING).commit("2026-01-01");
    tree.periodics(&[periodic("ci-soak", BLOCKING), reworked("ci-soak-canary")]).commit("2026-03-01");
    tree.periodics(&[reworked("ci-soak")]).commit("2026-03-08");
    assert_eq!(tree.run(&["status", "ci-soak", "--format", "json"]).json()["jobs"][0]["since"], "2026-01-01");
}

#[test]
fn the_pages_link_a_job_and_the_pull_request_that_moved_it() {
    let tree = soaking();
    tree.soak(INFORMING).git(&["add", "."]);
    tree.git_on("2026-02-01", &["commit", "-m", "Merge pull request #123 from a/b"]);
    let links = [
        "https://testgrid.k8s.io/sig-release-master-informing#ci-soak",
        "/logs/ci-soak",
        "/config/jobs/example/jobs.yaml#L2",
        "https://github.com/kubernetes/test-infra/pull/123",
    ];
    for command in [&["status", "ci-soak"][..], &["diff", "--base", "HEAD^", "--head", "HEAD"]] {
        for (format, end) in [("markdown", ')'), ("html", '"')] {
            let page = tree.run(&[command, &["--format", format]].concat()).exits(0);
            links.iter().fold(page, |page, link| page.says(&format!("{link}{end}")));
        }
    }
}
