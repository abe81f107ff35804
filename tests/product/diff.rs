//! `jobgen diff`.

use serde_json::{Value as Json, json};

use crate::support::{Run, Sandbox, repository};

const JOBS: &str = "config/jobs/kubernetes/base.yaml";
const EXTRA: &str = "config/jobs/extra.yaml";
const BOARDS: &str = "config/testgrids/boards.yaml";
const PROW: &str = "config/prow/config.yaml";
const CALM: &str = "Nothing changes in what blocks a release or a merge.\n";

/// The fixture tree with `extra` in one more job file, committed.
fn committed(extra: &str) -> Sandbox {
    let tree = Sandbox::tree();
    tree.write(EXTRA, extra).commit("2026-01-01");
    tree
}

/// This repository's manifest and its output, committed.
fn proposal() -> Sandbox {
    let tree = Sandbox::new();
    for part in ["jobs.toml", "templates", "golden"] {
        tree.copy(&repository().join(part), part);
    }
    tree.commit("2026-01-01");
    tree
}

fn diff(tree: &Sandbox, format: &str) -> Run {
    tree.run(&["diff", "--base", "HEAD", "--today", "2026-03-02", "--format", format]).exits(0)
}

fn jobs(tree: &Sandbox) -> Vec<Json> {
    diff(tree, "json").json()["jobs"].as_array().unwrap().clone()
}

fn paths(job: &Json) -> Vec<&str> {
    job["fields"].as_array().unwrap().iter().map(|field| field["path"].as_str().unwrap()).collect()
}

fn periodics(number: usize, job: impl Fn(usize) -> Json) -> String {
    json!({"periodics": (0..number).map(job).collect::<Json>()}).to_string()
}

fn periodic(name: &str, image: &str, args: &[&str]) -> Json {
    json!({"name": name, "interval": "1h", "spec": {"containers": [{"image": image, "args": args}]}})
}

#[test]
fn another_spelling_is_no_change() {
    let tree = committed(
        "periodics:
- {name: ci-a, interval: 60m, decorate: true, annotations: {testgrid-dashboards: 'a,b'},
   spec: {containers: [{env: [{name: A}, {name: B}], resources: {limits: {cpu: 4, memory: 1Gi}}}]}}
- {name: ci-b, cron: '@daily', spec: {volumes: [{name: v, secret: {defaultMode: 0400}}]}}
presubmits: {a/b: [{name: pull-a, optional: yes, branches: [a, b]}]}
postsubmits: {a/b: [{name: post-a}]}",
    );
    tree.remove(EXTRA).write(
        "config/jobs/moved.yaml",
        r"postsubmits: {a/b: [{name: post-a, always_run: true, namespace: test-pods}]}
presubmits:
  a/b:
  - {Optional: true, name: pull-a, context: pull-a, agent: kubernetes, cluster: default, always_run: false, labels: {},
     branches: [b, a], rerun_command: /test pull-a, trigger: '(?m)^/test( | .* )pull-a,?($|\s.*)', max_concurrency: 0}
periodics:
- {name: ci-b, cron: 0 0 * * *, decorate: false, spec: {volumes: [{secret: {defaultMode: 256}, name: v}]}}
- {name: ci-a, interval: 1h, decorate: true, decoration_config: {timeout: 120m}, extra_refs: null,
   annotations: {testgrid-dashboards: 'a, b', testgrid-tab-name: ci-a},
   spec: {containers: [{env: [{name: B, value: ''}, {name: A}], resources: {limits: {memory: 1024Mi, cpu: '4'}}}]}}",
    );
    assert_eq!(tree.run(&["diff", "--base", "HEAD", "--exit-code"]).exits(0).stdout, "No changes.\n");
}

#[test]
fn a_zero_that_go_tells_from_unset_is_a_change() {
    let tree = committed("postsubmits: {a/b: [{name: post-a, spec: {volumes: [{name: v}]}}]}");
    tree.write(
        EXTRA,
        "postsubmits: {a/b: [{name: post-a, always_run: false,
           spec: {automountServiceAccountToken: false, volumes: [{name: v, emptyDir: {}}]}}]}",
    );
    assert_eq!(paths(&jobs(&tree)[0]), ["always_run", "spec.automountServiceAccountToken", "spec.volumes[v].emptyDir"]);
    tree.run(&["diff", "--base", "HEAD", "--exit-code"]).exits(1).says(CALM);
}

/// The JSON pointer of everything inside `value`.
fn pointers(value: &Json, at: String, found: &mut Vec<String>) {
    match value {
        Json::Object(map) => map.iter().for_each(|(key, value)| pointers(value, format!("{at}/{key}"), found)),
        Json::Array(list) => list.iter().enumerate().for_each(|(n, value)| pointers(value, format!("{at}/{n}"), found)),
        _ => {}
    }
    found.push(at);
}

/// Alters, extends or removes one part of a job.
fn mutate(job: &mut Json, random: &mut fastrand::Rng) {
    let mut all = Vec::new();
    pointers(job, String::new(), &mut all);
    all.retain(|pointer| !["", "/name"].contains(&pointer.as_str()));
    let pointer = random.choice(&all).unwrap();
    let (parent, key) = pointer.rsplit_once('/').unwrap();
    if random.u8(..4) == 0 {
        match job.pointer_mut(parent).unwrap() {
            Json::Array(list) => drop(list.remove(key.parse().unwrap())),
            map => drop(map.as_object_mut().unwrap().remove(key)),
        }
        return;
    }
    match job.pointer_mut(pointer).unwrap() {
        Json::Bool(flag) => *flag = !*flag,
        Json::Number(number) => *number = (number.as_i64().unwrap() + 1).into(),
        Json::String(text) => {
            text.insert(random.usize(..=text.len()), random.choice(['x', '7', '|', '"', '=']).unwrap())
        }
        Json::Array(list) => list.push(list[0].clone()),
        other => other["added"] = "x".into(),
    }
}

#[test]
fn any_single_change_of_meaning_appears() {
    let job = |number: usize| {
        json!({
            "name": format!("ci-{number:03}-job"), "cron": "5 */2 * * 1", "cluster": "big", "decorate": true,
            "max_concurrency": 2, "tags": ["a", "b"], "labels": {"preset-k8s-ssh": "true", "team": "node"},
            "annotations": {"testgrid-dashboards": "a,b", "testgrid-alert-email": "a@b.c", "testgrid-tab-name": "tab"},
            "decoration_config": {"timeout": "3h", "gcs_configuration": {"bucket": "other"}, "run_as_user": 0},
            "extra_refs": [{"org": "a", "repo": "b", "workdir": true}, {"org": "c", "repo": "d", "base_ref": "main"}],
            "spec": {
                "tolerations": [{"key": "k", "effect": "NoSchedule"}],
                "volumes": [{"name": "v", "secret": {"secretName": "s", "defaultMode": 256}}],
                "containers": [{
                    "image": "example.com/runner:v1-master", "command": ["sh", "-c", "set -e\nmake test WHAT=a,b\n"],
                    "args": ["--test_args=--nodes=8 --skip=\"A|B c\"", "--", "--timeout", "60m"],
                    "env": [{"name": "A", "value": "1"}, {"name": "B", "value": "$(A)"}],
                    "volumeMounts": [{"name": "v", "mountPath": "/v", "readOnly": true}],
                    "resources": {"limits": {"cpu": 2, "memory": "4Gi"}}, "securityContext": {"privileged": true},
                }],
            },
        })
    };
    const CASES: usize = 600;
    let tree = committed(&periodics(CASES, job));
    let mutant = |number: usize| {
        let mut job = job(number);
        mutate(&mut job, &mut fastrand::Rng::with_seed(number as u64));
        job
    };
    tree.write(EXTRA, periodics(CASES, mutant));
    let (reported, page) = (jobs(&tree), diff(&tree, "html").stdout);
    for number in 0..CASES {
        let name = format!("ci-{number:03}-job");
        let is_told = reported.iter().any(|job| job["name"] == name && !paths(job).is_empty());
        assert!(is_told && page.contains(&name), "unreported: {}", mutant(number));
    }
}

#[test]
fn a_promotion_leads_with_its_time_in_the_previous_stage() {
    let tree = committed("");
    tree.commit("2026-02-01");
    tree.edit(JOBS, "sig-release-master-informing", "sig-release-master-blocking");
    let text = diff(&tree, "text").stdout;
    let lead =
        "required jobs\n  ci-kubernetes-integration (periodic): informing → blocking\n      was informing for 60 days";
    assert!(text.starts_with("Review needed: 1 job ") && text.contains(lead), "{text}");
    assert_eq!(jobs(&tree)[0]["stage"], json!({"from": "informing", "to": "blocking"}));
}

#[test]
fn explicit_tabs_and_release_branch_boards_count() {
    let tree = committed("periodics: [{name: ci-a}, {name: ci-b}]");
    let tab = |job| format!("  dashboard_tab: [{{name: tab, test_group_name: {job}}}]\n");
    tree.edit(BOARDS, "master-informing\n", &format!("master-informing\n{}", tab("ci-a")));
    tree.append(BOARDS, &format!("- name: sig-release-1.36-blocking\n{}", tab("ci-b")));
    diff(&tree, "text").says("Review needed: 2 jobs").says("enters sig-release-1.36-blocking");
    assert_eq!(jobs(&tree)[0]["stage"], json!({"from": "unlisted", "to": "informing"}));
}

#[test]
fn added_and_removed_jobs_have_one_stage_and_a_load() {
    let tree = committed("presubmits: {a/b: [{name: pull-a, always_run: true}]}");
    tree.write(
        EXTRA,
        "periodics: [{name: ci-a, interval: 2h, spec: {containers: [{resources: {requests: {cpu: 500m}}}]}}]",
    );
    let told: Json = jobs(&tree).iter().map(|job| json!([job["change"], job["stage"]])).collect();
    assert_eq!(
        told,
        json!([["added", {"from": null, "to": "unlisted"}], ["removed", {"from": "required", "to": null}]])
    );
    diff(&tree, "text").says("Review needed: 1 job").says("+12 runs, +6 CPUs");
}

#[test]
fn a_rename_warns_and_lists_nothing_that_follows_from_it() {
    let tree = committed("");
    tree.edit(JOBS, "pull-kubernetes-unit", "pull-kubernetes-units");
    let job = &jobs(&tree)[0];
    assert_eq!(
        json!([job["change"], job["previous_name"], job["fields"]]),
        json!(["renamed", "pull-kubernetes-unit", []])
    );
    diff(&tree, "text").says("Review needed").says("TestGrid history is lost").says("the required context changes");
}

#[test]
fn an_added_waiver_comes_first() {
    let tree = committed("");
    let waiver =
        "# jobgen: allow promotion/too-soon -- agreed in https://example.com/1\n- name: ci-kubernetes-integration";
    tree.edit(JOBS, "- name: ci-kubernetes-integration", waiver);
    diff(&tree, "text").says("Review needed: 1 promotion rule").says("ci-kubernetes-integration is excused from");
    tree.commit("2026-01-02");
    diff(&tree, "text").says("No changes.");
}

#[test]
fn a_bump_is_one_line_and_the_odd_job_stands_out() {
    let tree = committed("");
    let write = |tag: &str, odd: &str| {
        let job = |n| {
            let skip = if n == 500 { odd } else { "--test-args=--nodes=8 --skip=A|B" };
            periodic(&format!("ci-{n}"), &format!("example.com/e2e:{tag}-1.{}", n % 4), &[skip])
        };
        tree.write(EXTRA, periodics(1000, job))
    };
    write("v1", "--test-args=--nodes=8 --skip=A|B").commit("2026-01-02");
    write("v2", "--test-args=--nodes=8 --skip=A|C|B");
    let expected = "Jobs: 1000 changed.

Changes to other jobs
  ci-500 (periodic)
      which tests run: args --test-args --skip: + C
  New image tags
      example.com/e2e: v1 → v2 in 1000 jobs
";
    assert_eq!(diff(&tree, "text").stdout, CALM.to_owned() + expected);
}

#[test]
fn presets_and_defaults_are_told_once_with_the_jobs_they_reach() {
    let job =
        |n| json!({"name": format!("ci-{n}"), "labels": {"preset-k8s-ssh": "true"}, "spec": {"containers": [{}]}});
    let tree = committed(&periodics(2, job));
    tree.edit(PROW, "value: prow", "value: core").edit(PROW, "timeout: 2h", "timeout: 3h");
    diff(&tree, "text")
        .says("The preset preset-k8s-ssh reaches 2 jobs\n      env[USER].value: prow → core\n      jobs: ci-0, ci-1")
        .says("defaults reach 4 jobs (2 blocking or required)\n      decoration_config.timeout: 2h → 3h");
    assert_eq!(jobs(&tree).len(), 6);
}

#[test]
fn a_node_config_and_its_boot_files_reach_the_jobs_that_name_it() {
    let flag = "--image-config-file=/go/src/k8s.io/test-infra/jobs/e2e_node/a.yaml";
    let mut job = periodic("ci-node", "runner", &["kubetest2", "noop", "--test=node", "--", flag]);
    job["spec"]["containers"][0]["command"] = json!(["runner.sh"]);
    let tree = committed(&periodics(1, |_| job.clone()));
    let config =
        "images: {a: {image_family: cos-1, metadata: 'user-data</go/src/k8s.io/test-infra/jobs/e2e_node/env'}}";
    tree.write("jobs/e2e_node/a.yaml", config).write("jobs/e2e_node/env", "A=1\nB=1\n").commit("2026-01-02");
    tree.append("jobs/e2e_node/a.yaml", " # a comment");
    diff(&tree, "text").says("No changes.");
    tree.edit("jobs/e2e_node/a.yaml", "cos-1", "cos-2").edit("jobs/e2e_node/env", "B=1", "B=2");
    assert_eq!(paths(&jobs(&tree)[0]), ["jobs/e2e_node/a.yaml:images.a.image_family", "jobs/e2e_node/env"]);
    diff(&tree, "text").says("The node config jobs/e2e_node/env reaches 1 job\n      B: 1 → 2");
}

#[test]
fn a_change_to_tide_is_not_passed_over() {
    let tree = committed("");
    tree.append(PROW, "tide: {context_options: {required-contexts: [lint]}}\n");
    diff(&tree, "text")
        .says("Review needed: Prow's merge rules change.")
        .says("Merges to every repository now need the context lint\n");
}

#[test]
fn a_demotion_shows_its_ledger_entry_and_the_goal_that_it_costs() {
    let tree = proposal();
    let entry =
        "job = 'ci-crio-cgroupv2-node-e2e-conformance'\nto = 'unlisted'\ndate = 2024-09-28\nlink = 'https://a.b/1'";
    let exclusion = "where = { runtime = 'containerd', cgroup = 'v1', kind = 'presubmit' }\nreason = 'Gone.'";
    tree.append("jobs.toml", &format!("[[promotion]]\n{entry}\n[[exclude]]\n{exclusion}\n"));
    diff(&tree, "text").says("is not rendered").says("blocking → unlisted");
    tree.run(&["render"]).exits(0);
    diff(&tree, "text")
        .says("was blocking for 10 days, since 2024-09-18\n      decision: https://a.b/1")
        .says("goal no longer met: cgroup v2 is at least release-informing")
        .says("lost the presubmit for runtime=containerd cgroup=v1")
        .says("release-team@kubernetes.io is no longer alerted for");
    tree.append("jobs.toml", "[[[");
    diff(&tree, "text").says("A manifest has errors").says("blocking → unlisted").says("Jobs: 1 removed, 1 changed.");
}

#[test]
fn any_two_kinds_of_directory_compare() {
    let (old, new) = (proposal(), proposal());
    new.edit("golden/config/jobs/kubernetes/sig-node/node-conformance.yaml", "interval: 1h", "interval: 2h");
    new.copy(&new.path("golden/config/jobs"), "bare");
    for (before, after) in
        [("", ""), ("golden", "golden"), ("", "golden"), ("golden/config/jobs", "golden/config/jobs")]
    {
        new.run(&["diff", old.path(before).to_str().unwrap(), &format!("./{after}")]).exits(0).says("Jobs: 1 changed.");
    }
    new.copy(&old.path("golden/config/jobs"), "bare-before");
    new.run(&["diff", "bare-before", "bare"]).exits(0).says("interval: 1h → 2h");
    new.run(&["diff", "bare", "absent"]).exits(2).says("`absent` does not exist");
    new.run(&["diff", "--base", "no-such-branch"]).exits(2);
    new.run(&["diff"]).exits(2);
}

#[test]
fn a_file_that_cannot_be_read_is_said_first_and_removes_no_jobs() {
    let tree = committed("periodics: [{name: ci-a, colour: red, interval: [1]}]");
    tree.append(JOBS, "}{ [").edit(EXTRA, "red", "blue");
    diff(&tree, "text").says("This diff is incomplete").says("not compared: 4 jobs").says("colour: red → blue");
    let report = diff(&tree, "json").says("warning: the diff is incomplete").json();
    assert_eq!((report["jobs"].as_array().unwrap().len(), &report["unreadable"][0]["file"]), (1, &json!(JOBS)));
    tree.commit("2026-01-02");
    tree.run(&["diff", "--base", "HEAD", "--exit-code"]).exits(1).says("cannot be read before the change");
}

#[test]
fn an_unreadable_file_of_tabs_defaults_or_presets_moves_and_changes_no_job() {
    for path in [BOARDS, PROW, EXTRA] {
        let (tree, board) =
            (committed("presets:\n- env: [{name: A, value: a}]\n"), "- name: sig-release-master-blocking\n");
        let tab = format!("{board}  dashboard_tab:\n  - {{name: a, test_group_name: ci-kubernetes-integration}}\n");
        tree.edit(BOARDS, board, &tab).commit("2026-01-02");
        let report = diff(tree.append(path, "}{ ["), "json").json();
        assert_eq!((&report["jobs"], &report["unreadable"][0]["file"]), (&json!([]), &json!(path)));
    }
}

#[test]
fn a_postsubmit_or_a_bare_tab_on_a_release_board_needs_review() {
    let postsubmit = |board: &str, arg: &str| {
        let job = json!({"name": "post-a", "annotations": {"testgrid-dashboards": board}, "spec": {"containers": [{"args": [arg]}]}});
        json!({"postsubmits": {"a/b": [job]}}).to_string()
    };
    let board = "sig-release-master-blocking";
    let tree = committed(&postsubmit("sig-testing-misc", "--skip="));
    diff(tree.write(EXTRA, postsubmit(board, "--skip=")), "text").says("Review needed").says("unlisted → blocking");
    tree.commit("2026-01-02");
    diff(tree.write(EXTRA, postsubmit(board, "--skip=\"\"")), "text")
        .says("1 blocking or required job changes")
        .says("(empty) → \"\"");

    // Not even the job directory is there.
    tree.remove("config/jobs").remove("config/prow").commit("2026-01-03");
    let heading = format!("- name: {board}\n");
    tree.edit(BOARDS, &heading, &format!("{heading}  dashboard_tab:\n  - {{name: a, test_group_name: external}}\n"));
    diff(&tree, "text").says("Review needed: a release board's tabs change.");
    tree.commit("2026-01-04");
    diff(tree.edit(BOARDS, "external", "external, base_options: exclude-filter-by-regex=."), "text")
        .says("Review needed");
}

/// What is left of a line of Markdown once its code spans are taken out.
fn outside_code(mut line: &str) -> String {
    let mut prose = String::new();
    while let Some(start) = line.find('`') {
        let fence = "`".repeat(line[start..].chars().take_while(|c| *c == '`').count());
        prose += &line[..start];
        line = &line[start + fence.len()..];
        if !prose.ends_with('\\') {
            line = line.split_once(&fence).expect("an open code span").1;
        }
    }
    prose + line
}

#[test]
fn config_text_stays_text_in_every_format() {
    let hostile = "`</details><img src=x>@team [a](http://b) \x1b]0;title\x07\n# heading";
    let file = |value: &str| {
        let job = json!({"name": hostile, "branches": [hostile], "annotations": {hostile: value, "testgrid-dashboards": value}});
        json!({"presubmits": {hostile: [job]}}).to_string()
    };
    let tree = committed(&file("plain"));
    tree.write(EXTRA, file(hostile));
    let coloured = Run::of(tree.jobgen().args(["diff", "--base", "HEAD"]).env("CLICOLOR_FORCE", "1")).stdout;
    assert!(coloured.contains("\x1b[1m") && !coloured.contains("\x1b]") && !coloured.contains("\n# "), "{coloured}");
    assert_eq!(jobs(&tree)[0]["name"], hostile);
    let page = diff(&tree, "html").says("&lt;img src=x&gt;").stdout;
    assert!(!page.contains("<img") && !page.contains('\x1b'));
    let prose: Vec<_> = diff(&tree, "markdown").says("@team").stdout.lines().map(outside_code).collect();
    for live in ["<img", "@team", "[a](", "http://", "\x1b", "\n# "] {
        assert!(!prose.join("\n").contains(live), "{live:?} is in {prose:#?}");
    }
}

#[test]
fn markdown_fits_a_comment_and_says_what_is_left_out() {
    let file =
        |word: &str| periodics(1500, |n| periodic(&format!("ci-{n}"), "a", &[&format!("{n}{}", word.repeat(30))]));
    let tree = committed(&file("é"));
    tree.write(EXTRA, file("ü")).edit(JOBS, "always_run: true", "always_run: false");
    let comment = diff(&tree, "markdown").says("`required` → `manual`").says("Left out to fit a comment").stdout;
    assert!((40_000..=65_536).contains(&comment.len()), "{}", comment.len());
    assert_eq!(comment.matches("<details>").count(), comment.matches("</details>").count());
}

#[test]
fn an_unrendered_manifest_shows_what_it_would_change_and_hides_no_edit_to_its_output() {
    let (tree, output) = (Sandbox::tree(), crate::support::JOBS);
    tree.manifest("[periodic.ci-a]\nargs = ['--one=1']\n[periodic.ci-b]").render().commit("2026-01-01");
    let run = |format| tree.run(&["diff", "--base", "HEAD", "--exit-code", "--format", format]);
    tree.edit("jobs.toml", "--one=1", "--one=2").edit("jobs.toml", "[periodic.ci-b]", "");
    run("text").exits(1).says("is not rendered").says("--one: 1 → 2").says("Jobs: 1 removed, 1 changed.");
    let mut pending = run("json").json();
    assert_eq!(pending["summary"]["rendered"], false);

    let stored = tree.read(output);
    tree.edit(output, "interval: 1h", "interval: 9h");
    run("text").says("1h → 9h").says("--one: 1 → 2").says("Jobs: 1 removed, 1 changed.");

    tree.write(output, stored).render();
    let rendered = run("json").json();
    assert_eq!((&rendered["jobs"], &rendered["summary"]["rendered"]), (&pending["jobs"].take(), &true.into()));
}

#[test]
fn a_change_to_the_plugins_is_told_and_leads_where_it_stops_jobs() {
    const PLUGINS: &str = "config/prow/plugins.yaml";
    let tree = Sandbox::tree();
    let with = |list: &str| format!("plugins:\n  kubernetes/kubernetes:\n    plugins: [{list}]\n");
    tree.write(PLUGINS, with("trigger, lgtm")).commit("2026-01-01");
    let told = |list: &str| tree.write(PLUGINS, with(list)).run(&["diff", "--base", "HEAD", "--exit-code"]);
    told("'trigger',  lgtm").exits(0);
    told("trigger, lgtm, cat").exits(1).says("Nothing changes in what blocks").says("plugins.yaml:").says("cat");
    told("lgtm").exits(1).says("Review needed: Prow's merge rules change").says("trigger");
}
