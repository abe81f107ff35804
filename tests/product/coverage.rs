//! Which tests run, and on which machines: `coverage`, and `--suite` in `list`, `check` and `diff`.

use serde_json::{Value as Json, json};

use crate::bucket::Server;
use crate::runs::Runs;
use crate::suite::{BOTH, FILE, job, tree};
use crate::support::{Run, Sandbox};

const MANIFEST: &str = "version = 1\nname = 'tree'\n[[suite]]\nfile = 'e2e.xml'\n";

fn coverage(tree: &Sandbox, args: &[&str]) -> Json {
    tree.run(&[&["coverage", "--format", "json"], args].concat()).exits(0).json()
}

fn column(rows: &Json, key: &str) -> Json {
    rows.as_array().unwrap().iter().map(|row| row[key].clone()).collect()
}

/// A command, its variables, and the verbs of the tests that it selects; `?` where that cannot be told.
type Case<'c> = (&'c [&'c str], &'c [(&'c str, &'c str)], &'c str);

#[test]
fn each_runner_gives_ginkgo_its_own_quoting_and_defaults() {
    let kind = &["e2e-k8s.sh"][..];
    let tester = |name, flags: &[&'static str]| [&["kubetest2", "gce", name, "--"], flags].concat();
    let on_node = |args| ["kubetest", "--test", "--deployment=node", "--node-tests", args];
    let make = &["make", "test-e2e-node"][..];
    let cases: &[Case] = &[
        (kind, &[], "drain start"),
        (kind, &[("PARALLEL", "true")], "start"),
        (kind, &[("PARALLEL", "true"), ("LABEL_FILTER", "Conformance")], "drain start"),
        (&["/tmp/kind-race-e2e-k8s.sh"], &[("PARALLEL", "true"), ("LABEL_FILTER", "Conformance")], "start"),
        (kind, &[("FOCUS", ""), ("SKIP", "Pods|Jobs")], "quotes"),
        (kind, &[("FOCUS", r"^Kubernetes e2e suite \[sig-cli")], "quotes"),
        (kind, &[("FOCUS", "(?i)RESIZE|FLAKE")], "flake resize"),
        (kind, &[("LABEL_FILTER", "Feature: isEmpty && !Slow && !/^sig-n/")], "flake quotes"),
        (kind, &[("LABEL_FILTER", "BetaOffByDefault, LinuxOnly")], "gated"),
        (kind, &[("LABEL_FILTER", "Slow &")], "?"),
        (kind, &[("FOCUS", "$(OTHER)")], "?"),
        (&["bash", "-c", "curl -O https://example.com/e2e-k8s.sh && bash e2e-k8s.sh"], &[], "?"),
        (&["kubetest", "--test"], &[], "crawl drain quotes start"),
        (&["kubetest", "--test", "--test_args=--ginkgo.focus=flake --ginkgo.focus=resize"], &[], "flake resize"),
        (&["kubetest", "--test", r#"--test_args=--ginkgo.focus="Pods""#], &[], ""),
        (&["kubetest", "--test", "--test_args=--ginkgo.focus-file=pods.go"], &[], "?"),
        (&["kubetest", "--up"], &[], "?"),
        (&tester("--test=ginkgo", &[]), &[], "crawl drain flake gated quotes resize start"),
        (&tester("--test=ginkgo", &["--label-filter=Slow"]), &[], "crawl"),
        // The tester's own empty skip is joined with this one.
        (&tester("--test=ginkgo", &["--test-args=--ginkgo.skip=Slow"]), &[], ""),
        (&tester("--test=kops", &["--focus-regex=Pods"]), &[], "?"),
        (&tester("--test=kops", &["--skip-regex=Pods|Jobs"]), &[], "quotes"),
        (&["bash", "-c", "e=bin/e2e.test; ginkgo run --label-filter='Flaky || Slow' $e -- -v=1"], &[], "crawl flake"),
        (&["bash", "-c", "ginkgo run $FLAGS bin/e2e.test"], &[], "?"),
        (&tester("--test=node", &[]), &[], "boots logs"),
        (&tester("--test=node", &["--skip-regex=", "--label-filter=Feature: containsAny Eviction"]), &[], "evicts"),
        (&tester("--test=node", &["--repo-root=.", r"--focus-regex=\\[NodeConformance\\]"]), &[], "boots"),
        (&on_node(r#"--test_args=--focus="\[Serial\]|logs""#), &[], "evicts logs"),
        // The remote shell takes the backslashes, which leaves a class of letters.
        (&on_node(r"--test_args=--focus=\[Serial\]"), &[], "boots evicts logs"),
        (make, &[], "boots logs"),
        (make, &[("LABEL_FILTER", "sig-node")], "boots evicts logs"),
        (&["make", "test"], &[("FOCUS", "Pods")], "?"),
    ];
    let jobs = cases.iter().enumerate().map(|(at, (command, env, _))| job(&format!("case-{at:02}"), "", command, env));
    let tree = tree();
    tree.write(FILE, format!("periodics:\n{}", String::from_iter(jobs)));
    let listed =
        tree.run(&[&["list", "case-*", "--show", "test", "--format", "json"], &BOTH[..]].concat()).exits(0).json();
    for (at, (command, env, expected)) in cases.iter().enumerate() {
        let selected = listed["jobs"][at]["values"]["test"].as_array().map_or("?".to_owned(), |names| {
            let verb =
                |name: &Json| name.as_str()?.split(' ').filter(|it| !it.starts_with('[')).nth(1).map(str::to_owned);
            let mut verbs: Vec<_> = names.iter().filter_map(verb).collect();
            verbs.sort();
            verbs.join(" ")
        });
        assert_eq!(selected, *expected, "{command:?} {env:?}");
    }
}

#[test]
fn the_grid_has_every_combination_and_the_tests_that_fall_between_the_jobs() {
    let tree = tree();
    let report = coverage(&tree, &BOTH);
    let cell = json!({"runtime": "containerd", "cgroup": "v2", "driver": "systemd", "periodic": "blocking", "presubmit": null, "jobs": ["ci-node-a"], "tests": 1});
    assert_eq!(report["cells"][3], cell);
    assert_eq!(
        column(&report["cells"], "periodic"),
        json!([null, null, null, "blocking", "unlisted", null, null, null])
    );
    assert_eq!(column(&report["jobs"], "tests"), json!([3, null, null, 1, 2, null, null]));
    assert_eq!(column(&report["tests"], "jobs"), json!([0, 0, 1, 1, 0, 0, 1, 2, 0, 1]));
    assert_eq!(
        column(&report["tests"], "stage").as_array().unwrap()[7..],
        [json!("blocking"), json!(null), json!("unlisted")]
    );
    let headline =
        "Cells with no release-tracked job: 7 of 8. Of 10 tests, no job selects 5, and nothing release-tracked 6.";
    tree.run(&[&["coverage"], &BOTH[..]].concat())
        .exits(0)
        .says(headline)
        .says("Feature:Resize (Kubernetes e2e suite)");
    tree.run(&["coverage", "--format", "markdown"])
        .exits(0)
        .says(r"| crio | v1 | cgroupfs | unlisted | \- | 1 | not release-tracked |");
    let narrowed = coverage(&tree, &["--where", "runtime=crio", "--suite", "e2e.xml"]);
    assert_eq!(
        (column(&narrowed["jobs"], "unknown"), &narrowed["cells"][4]["tests"]),
        (json!(["no report of the suite"]), &json!(null))
    );
}

#[test]
fn a_report_stands_for_master_unless_it_has_a_release_or_the_job_is_named() {
    let tree = tree();
    tree.append(FILE, &job("ci-old", "", &["e2e-k8s.sh"], &[]).replace("master", "release-1.34"));
    let tests = |args: &[&str]| coverage(&tree, args)["jobs"][0]["tests"].clone();
    assert_eq!(tests(&["ci-o*", "--suite", "e2e.xml"]), json!(null));
    assert_eq!(tests(&["ci-old", "--suite", "e2e.xml"]), 2);
    tree.write("old.xml", tree.read("e2e.xml").replace("[Flaky]", "[Conformance]"));
    tree.write("jobs.toml", format!("{MANIFEST}[[suite]]\nfile = 'old.xml'\nrelease = '1.34'\n"));
    assert_eq!([tests(&["ci-o*"]), tests(&["ci-old"])], [3, 3]);
    tree.remove("old.xml").run(&["coverage"]).exits(2).says("jobs.toml:5").says("`old.xml`");
}

#[test]
fn a_cut_or_foreign_report_is_refused_and_any_whole_one_is_read() {
    let tree = tree();
    let (xml, json) = (tree.read("e2e.xml"), tree.read("node.json"));
    for (content, reason) in [
        (&xml[..xml.len() / 2], "the report is cut off"),
        (&xml[..xml.find("  </testsuite>").unwrap()], "line 13: the report is cut off"),
        (&json[..json.len() / 2], "line 1: the report is cut off"),
        ("<testsuite name='unit'><testcase name='TestA'/></testsuite>", "it lists no Ginkgo test"),
        (&xml.replace("Kubernetes e2e suite", "capi-e2e"), "cannot tell which jobs run `capi-e2e`"),
        ("[{\"Action\": \"run\"}]", "it is not Ginkgo's JSON"),
        ("<html><body>404</body></html>", "neither JUnit nor"),
        ("", "neither JUnit nor"),
    ] {
        tree.write("bad", content).run(&["coverage", "--suite", "bad"]).exits(2).says("from `bad`").says(reason);
    }
    tree.run(&["coverage", "--suite", "absent.xml"]).exits(2).says("`absent.xml`");
    tree.run(&["coverage", "--suite", "e2e.xml", "--suite", "e2e.xml"]).exits(2).says("two reports");
    let names =
        |content: Vec<u8>| column(&coverage(tree.write("other", content), &["--suite", "other"])["tests"], "name");
    let with_labels = regex::Regex::new(r#"(\[It\] \[(sig-\w+)[^"]*)"#).unwrap().replace_all(&xml, "$1 [$2, Other]");
    let windows = format!("\u{feff}{}", xml.replace('\n', "\r\n"));
    for variant in
        [with_labels.as_bytes().to_vec(), windows.encode_utf16().flat_map(u16::to_le_bytes).collect(), windows.into()]
    {
        assert_eq!(names(variant), names(xml.clone().into()));
    }
}

#[test]
fn a_jobs_name_reads_its_latest_run_that_has_a_report() {
    let (tree, mut runs) = (tree(), Runs::default());
    let xml = tree.read("e2e.xml");
    for (hours_ago, report) in [(900, xml.replace("Kubectl", "Old")), (800, xml.clone()), (700, xml[..400].to_owned())]
    {
        let directory = runs.periodic("ci-kind", hours_ago, json!({"passed": false}));
        runs.put(format!("{directory}/artifacts/junit_01.xml"), report);
    }
    runs.store(&tree);
    assert_eq!(coverage(&tree, &["ci-kind", "--suite", "ci-kind", "--from", "runs"])["jobs"][0]["tests"], 3);
    tree.run(&["coverage", "--suite", "ci-node-a", "--from", "runs"]).exits(2).says("no job of that name has a run");

    // The manifest of a change under review sends `check` nowhere.
    tree.write("jobs.toml", MANIFEST.replace("file = 'e2e.xml'", "job = 'ci-kind'"));
    assert_eq!(coverage(&tree, &["ci-kind", "--from", "runs"])["jobs"][0]["tests"], 3);
    let server = Server::start(runs, |_| None);
    Run::of(server.jobgen(&tree).arg("check")).says("is read only with `--suite ci-kind`");
    assert_eq!(server.asked(""), 0);
}

#[test]
fn list_says_who_runs_a_test_and_takes_no_unknown_job_for_one_that_does_not() {
    let tree = tree();
    let list =
        |condition| tree.run(&[&["list", "--format", "json", "--where", condition], &BOTH[..]].concat()).exits(0);
    assert_eq!(
        column(&list("test~boots|drain").says("4 jobs are unknown").json()["jobs"], "name"),
        json!(["ci-kind", "ci-node-a", "ci-node-b"])
    );
    assert_eq!(column(&list("test!=*logs").json()["jobs"], "name"), json!(["ci-kind", "ci-node-a"]));
    for command in [&["list"][..], &["status"], &["coverage"], &["remove"], &["diff", ".", "."]] {
        tree.run(&[command, &["--where", "test~a"]].concat()).exits(2).says("`--suite FILE`");
    }
}

#[test]
fn check_names_an_empty_selection_and_each_alternative_that_matches_nothing() {
    let tree = tree();
    let found =
        |rule| tree.check(&BOTH).findings(rule).iter().map(|it| json!([it["job"], it["message"]])).collect::<Json>();
    tree.edit(FILE, "Pods|Kubectl", "Pods.(start|stop)|Gone").edit(FILE, "regex=Kubelet", "regex=Serial");
    tree.append(FILE, &job("ci-old", "", &["e2e-k8s.sh"], &[("FOCUS", "Gone")]).replace("master", "release-1.34"));
    assert_eq!(found("intent/selects-nothing"), json!([["ci-node-b", "no test of `E2eNode Suite` is selected"]]));
    let dead = |part| json!(["ci-kind", format!("`{part}` in the focus matches no test of `Kubernetes e2e suite`")]);
    assert_eq!(found("intent/unmatched-focus"), json!([dead("stop"), dead("Gone")]));
    tree.commit("2026-01-01");
    assert!(tree.check(&[&BOTH[..], &["--base", "HEAD"]].concat()).findings("intent/").is_empty());
}

#[test]
fn diff_leads_with_the_tests_that_no_longer_block_anywhere() {
    let tree = tree();
    tree.append(FILE, &job("ci-also", "sig-release-master-blocking", &["e2e-k8s.sh"], &[("FOCUS", "start")]))
        .commit("2026-01-01");
    tree.edit(FILE, "Pods|Kubectl", "crawl|Kubectl");
    let diff = |more: &[&str]| tree.run(&[&["diff", "--base", "HEAD"], more].concat()).exits(0);
    let report = diff(&["--suite", "e2e.xml", "--format", "json"]).json();
    let (drain, start) = ("[sig-node] Pods drain [Serial] [Conformance]", "[sig-node] Pods start [Conformance]");
    assert_eq!(
        report["jobs"][0]["tests"],
        json!({"lost": [drain, start], "gained": ["[sig-apps] Jobs crawl [Slow] [LinuxOnly]"]})
    );
    assert_eq!(report["unblocked_tests"], json!([drain]));
    let text = diff(&["--suite", "e2e.xml"])
        .says("Review needed: 1 test no longer blocks")
        .says("ci-kind: 2 tests lost, 1 gained")
        .stdout;
    assert!(text.split("\n\n").nth(1).unwrap().starts_with("Tests that no longer block"), "{text}");
    assert_eq!(diff(&["--format", "json"]).json()["jobs"][0]["tests"], json!(null));
    tree.edit(FILE, "crawl|Kubectl", "$(OTHER)");
    let report = diff(&["--suite", "e2e.xml", "--format", "json"]).says("its tests can no longer be told").json();
    assert_eq!([&report["jobs"][0]["tests"], &report["unblocked_tests"]], [&json!(null), &json!([])]);
}

#[test]
fn diff_tells_a_lost_cell_without_a_manifest() {
    let tree = tree();
    tree.commit("2026-01-01");
    let before = tree.read(FILE);
    let kept = before.lines().filter(|line| !line.contains("ci-node-b")).map(|line| format!("{line}\n"));
    tree.write(FILE, String::from_iter(kept).replace("sig-release-master-blocking", "sig-testing-misc"));
    let run = tree.run(&["diff", "--base", "HEAD"]).exits(0).says("coverage changes");
    run.says("crio, cgroup v1, cgroupfs loses its last job")
        .says("containerd, cgroup v2, systemd falls: blocking → unlisted");
    tree.write(FILE, before.replace("ci-node-b", "ci-node-c"));
    assert_eq!(tree.run(&["diff", "--base", "HEAD", "--format", "json"]).json()["lost_cells"], json!([]));
    tree.append(FILE, &job("ci-added", "", &["e2e-k8s.sh"], &[]));
    assert_eq!(
        column(&tree.run(&["diff", "--base", "HEAD", "--format", "json"]).json()["jobs"], "tests"),
        json!([null, null])
    );
}

#[test]
fn a_goal_asks_that_tests_run_in_cells_at_a_stage() {
    let tree = tree();
    let goal = "[[require]]\ngoal = 'G'\ntests = 'boots'\nstage = 'informing'\ncells = [{runtime = 'containerd', cgroup = 'v2'}]\n";
    let unmet = |goal: &str| {
        let findings = tree
            .write("jobs.toml", format!("{MANIFEST}[[suite]]\nfile = 'node.json'\n{goal}"))
            .check(&[])
            .findings("manifest/");
        String::from_iter(
            findings
                .iter()
                .map(|it| format!("{} {}", it["severity"].as_str().unwrap(), it["message"].as_str().unwrap())),
        )
    };
    assert_eq!(unmet(goal), "");
    assert_eq!(tree.run(&["status", "--format", "json"]).json()["goals"][0]["met"], true);
    let on_crio = goal.replace("}]", "}, {runtime = 'crio'}]");
    let lack = "error the goal \"G\" is not met: no job at informing or above is known to run 1 of its 1 test on crio";
    assert_eq!([unmet(&on_crio), unmet(&on_crio.replace("informing", "unlisted"))], [lack, ""]);
    assert!(unmet(&goal.replace("boots", "gone")).contains("matches no test"));
    assert!(unmet(&goal.replace("boots", "(")).contains("no regular expression"));
    assert!(unmet(&format!("{goal}at_least = 2")).contains("takes no `at_least`"));

    // A demotion never waits.
    unmet(goal);
    tree.commit("2026-01-01");
    tree.write(FILE, tree.read(FILE).replace("sig-release-master-blocking", "sig-testing-misc"));
    assert!(unmet(goal).starts_with("warning the goal"));
}
