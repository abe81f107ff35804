//! `check --checkout`, and the repository that `online.rs` serves too.

use serde_json::{Value as Json, json};

use crate::support::{Run, Sandbox};

const MAKEFILE: &str = "\
ROOT := $(shell pwd)
SUITES = unit \\
  smoke
include $(ROOT)/build/common.mk
-include local.mk

# retired: build
.PHONY: test
test: VERBOSE = 1
test lint: deps ; true
\techo fake: target
$(SUITES): deps
image-%: deps
$(ROOT)/bin/tool: go.mod
define suite
e2e-$(1):
\ttrue
endef
$(foreach it,a b,$(eval $(call suite,$(it))))
$(foreach it,a b,$(eval soak-$(it): deps))
$(addprefix generate-,$(SUITES)):
URL := https://example.com
";

/// `example/app`, whose `release-1.9` and `release-1.10` each have a script that `main` lacks.
pub fn world() -> Sandbox {
    let world = Sandbox::new();
    let app = |args: &[&str]| world.git(&[&["-C", "example/app"], args].concat());
    for path in
        ["hack/verify.sh", "config/ubuntu2404.yaml", "docs/index.md", "perf/load/config.yaml", "test/e2e/data/a.yaml"]
    {
        world.write(&format!("example/app/{path}"), "");
    }
    world
        .write("example/app/build/root.mk", MAKEFILE)
        .write("example/app/build/common.mk", "deps:\r\ninclude build/deep.mk\r\n");
    world.write("example/app/build/deep.mk", "release:\n").write("example/app/docs/Makefile", "html:\n");
    world.write("example/app/open/Makefile", "include fetched.mk\n").write("example/app/images/a/cloudbuild.yaml", "");
    std::os::unix::fs::symlink("build/root.mk", world.path("example/app/Makefile")).unwrap();
    std::os::unix::fs::symlink("hack", world.path("example/app/scripts")).unwrap();
    std::fs::create_dir_all(world.path("example/app/vendor/tools")).unwrap();
    app(&["init", "--quiet", "--initial-branch=main"]);
    app(&["add", "--all"]);
    app(&["update-index", "--add", "--cacheinfo", &format!("160000,{},vendor/tools", "1".repeat(40))]);
    app(&["commit", "--quiet", "--message=start"]);
    app(&["tag", "v1.0.0"]);
    for version in ["1.9", "1.10"] {
        app(&["checkout", "--quiet", "-b", &format!("release-{version}")]);
        world.write(&format!("example/app/hack/{version}.sh"), "");
        app(&["add", "hack"]);
        app(&["commit", "--quiet", "--message=release"]);
        app(&["checkout", "--quiet", "main"]);
    }
    world
}

/// A job of `example/app` that runs `script`, with `more` fields.
pub fn job(script: &str, more: Json) -> Json {
    let container = json!({"image": "example.com/runner:v1", "command": ["bash", "-c", script]});
    let mut job = json!({"decorate": true, "spec": {"containers": [container]}});
    job.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    job
}

pub fn at(branch: &str) -> Json {
    json!({"interval": "1h", "extra_refs": [{"org": "example", "repo": "app", "base_ref": branch}]})
}

/// Names the jobs by their positions. One without an interval is a presubmit, unless it has `max_concurrency`.
pub fn write_jobs(tree: &Sandbox, jobs: &[Json]) {
    let mut file = json!({"periodics": [], "presubmits": {"example/app": []}, "postsubmits": {"example/app": []}});
    for (index, job) in jobs.iter().enumerate() {
        let list = match (job.get("interval"), job.get("max_concurrency")) {
            (Some(_), _) => &mut file["periodics"],
            (_, Some(_)) => &mut file["postsubmits"]["example/app"],
            _ => &mut file["presubmits"]["example/app"],
        };
        let mut job = job.clone();
        job["name"] = format!("job-{index}").into();
        list.as_array_mut().unwrap().push(job);
    }
    tree.write("config/jobs/jobs.yaml", serde_yaml::to_string(&file).unwrap());
}

/// The findings of these rules, each as `JOB: MESSAGE; HELP`.
pub fn lacks(run: &Run) -> Vec<String> {
    let rules = ["missing-branch", "missing-path", "missing-target", "idle-filter", "missing-image"];
    let findings = rules.iter().flat_map(|rule| run.findings(&format!("intent/{rule}")));
    let text = |it: &Json, key| it[key].as_str().unwrap().to_owned();
    let lines = findings.inspect(|it| assert_eq!(it["severity"], "warning"));
    lines.map(|it| format!("{}: {}; {}", text(&it, "job"), text(&it, "message"), text(&it, "help"))).collect()
}

/// Each job, and what its one finding says. An empty text stands for none.
pub fn cases() -> Vec<(Json, &'static str)> {
    let main = |script| job(script, at("main"));
    let config = |path: &str| {
        let mut job = main("./hack/verify.sh");
        job["spec"]["containers"][0]["env"] =
            json!([{"name": "CONFIG", "value": format!("${{GOPATH}}/src/github.com/example/app/{path}")}]);
        job
    };
    let builder = |args: Json| {
        let image = "gcr.io/k8s-staging-test-infra/image-builder:v1";
        job("", json!({"spec": {"containers": [{"image": image, "command": ["/run.sh"], "args": args}]}}))
    };
    vec![
        (main("./hack/verify.sh && scripts/verify.sh"), ""),
        (
            main("set -e; ./hack/verfy.sh"),
            "`hack/verfy.sh` is not in example/app at `main`; correct the path, or add it there; the nearest is `hack/verify.sh`",
        ),
        (main("bash tools/verify.sh"), "the nearest is `hack/verify.sh`"),
        (main("scripts/gone.sh"), "`scripts/gone.sh` is not in"),
        (main("cd hack; ./verify.sh"), ""),
        (main("cd hacks"), "`hacks` is not in"),
        (main("make deps; hack/gone.sh"), "`hack/gone.sh` is not in"),
        (main("make deps; bin/tool; _output/run.sh; unpacked/run.sh; ./fetched.sh"), ""),
        (main("curl -o hack/new.sh example.com; hack/new.sh"), ""),
        (main("if [ -f hack/old.sh ]; then hack/old.sh; fi"), ""),
        (main("git checkout next; hack/new.sh"), ""),
        (main("vendor/tools/run.sh; make -C vendor/tools any"), ""),
        (main("hack/$SUITE.sh"), ""),
        (main("tester --config=config/ubuntu2204.yaml"), "the nearest is `config/ubuntu2404.yaml`"),
        (main("tester --config config/ubuntu2404.yaml load/config.yaml --output=config/new.yaml"), ""),
        (config("test/e2e/data/a.yaml"), ""),
        (config("tests/e2e/data/b.yaml"), "`tests/e2e/data/b.yaml` is not in"),
        (builder(json!(["--with-git-dir", "images/a"])), ""),
        (builder(json!(["--gcb-config=a/cloudbuild.yaml", "images"])), ""),
        (builder(json!(["--project=a", "."])), "`cloudbuild.yaml` is not in"),
        (main("make -j 4 test lint unit smoke deps release image-a e2e-a soak-b generate-unit docs V=1 $MORE"), ""),
        (
            main("make relase"),
            "`Makefile` of example/app at `main` has no target `relase`; correct the target, or add it there; the nearest is `release`",
        ),
        (main("make retired"), "no target `retired`"),
        (main("make fake"), "no target `fake`"),
        (main("make URL"), "no target `URL`"),
        (main("make -C docs html; make -f docs/Makefile html; make --directory=open any; cd docs; make"), ""),
        (main("make -Cdocs test"), "`docs/Makefile` of example/app at `main` has no target `test`"),
        (main("cd hack && make test"), "`hack/Makefile` is not in"),
        (main("cd hack && cmake .. && make test"), ""),
        (job("hack/1.9.sh", at("release-1.9")), ""),
        (job("hack/1.9.sh", at("release-1.10")), "is not in example/app at `release-1.10`"),
        (job("hack/verify.sh", at("v1.0.0")), ""),
        (
            job("hack/gone.sh", at("master")),
            "example/app has no branch or tag `master`; correct the name; the nearest is `main`",
        ),
        (job("hack/gone.sh", at("0123abcd")), ""),
        (job("hack/gone.sh", at("refs/pull/1/head")), ""),
        (job("hack/1.10.sh", json!({})), "is not in example/app at `main`"),
        (job("hack/1.10.sh", json!({"branches": ["^release-"]})), ""),
        (job("hack/1.10.sh", json!({"skip_branches": ["^main$"]})), ""),
        (job("true", json!({"branches": ["main", "master"]})), ""),
        (job("hack/gone.sh", json!({"branches": ["^release-2"]})), "`branches` matches no branch of example/app"),
        (job("true", json!({"branches": ["^v1"]})), "`branches` matches no branch"),
        (job("hack/new.sh", json!({"branches": ["^v1"], "max_concurrency": 1})), ""),
        (job("true", json!({"run_if_changed": r"^(docs|site)/.*\.md$"})), ""),
        (job("true", json!({"run_if_changed": "^doc/"})), "`run_if_changed` matches no file of example/app at `main`"),
    ]
}

#[track_caller]
pub fn assert_cases(run: &Run) {
    let found = lacks(run);
    for (index, (job, expected)) in cases().iter().enumerate() {
        let own: Vec<_> = found.iter().filter(|line| line.starts_with(&format!("job-{index}:"))).collect();
        let is_right = own.len() == usize::from(!expected.is_empty()) && own.iter().all(|it| it.contains(expected));
        assert!(is_right, "{job}\nshould give {expected:?}, not {own:#?}\n{}", run.json()["summary"]);
    }
}

fn check(jobs: &[Json], world: &Sandbox, clone: &str) -> Run {
    let tree = Sandbox::new();
    write_jobs(&tree, jobs);
    tree.check(&["--profile", "general", "--checkout", &format!("Example/App={}", world.path(clone).display())])
}

#[test]
fn a_checkout_is_asked_for_scripts_targets_filters_and_branches() {
    let jobs: Vec<Json> = cases().into_iter().map(|(job, _)| job).collect();
    let world = world();
    assert_cases(&check(&jobs, &world, "example/app").says("looked into 1 repository"));
    world.git(&["clone", "--quiet", "example/app", "clone"]);
    world.git(&["-C", "clone", "checkout", "--quiet", "--detach"]);
    assert_cases(&check(&jobs, &world, "clone"));
    for (flag, clone) in [("--bare", "bare.git"), ("--mirror", "mirror.git")] {
        world.git(&["clone", "--quiet", flag, "example/app", clone]);
        assert_cases(&check(&jobs, &world, clone));
    }
}

#[test]
fn the_branch_that_is_checked_out_counts_as_it_lies() {
    let world = world();
    world
        .write("example/app/hack/new.sh", "")
        .remove("example/app/hack/verify.sh")
        .append("example/app/build/deep.mk", "new:\n");
    let jobs = ["hack/new.sh; make new", "hack/verify.sh"]
        .map(|script| [job(script, at("main")), job(script, at("release-1.9"))]);
    let found = lacks(&check(jobs.as_flattened(), &world, "example/app"));
    let jobs: Vec<&str> = found.iter().map(|line| &line[..5]).collect();
    assert_eq!(jobs, ["job-1", "job-2", "job-1"], "{found:#?}");
}

#[test]
fn a_branch_is_not_missed_in_a_copy_that_may_lack_it() {
    let world = world();
    world.git(&["clone", "--quiet", "--single-branch", "example/app", "single"]);
    world.git(&["init", "--quiet", "by-prow"]);
    world.git(&["-C", "by-prow", "fetch", "--quiet", "../example/app", "main"]);
    world.git(&["-C", "by-prow", "checkout", "--quiet", "-B", "main", "FETCH_HEAD"]);
    world.write("plain/hack/verify.sh", "");
    world.git(&["init", "--quiet", "by-action"]);
    world.git(&["-C", "by-action", "remote", "add", "origin", "../example/app"]);
    world.git(&[
        "-C",
        "by-action",
        "fetch",
        "--quiet",
        "--no-tags",
        "--depth=1",
        "origin",
        "+refs/heads/main:refs/remotes/origin/main",
    ]);
    world.git(&["-C", "by-action", "checkout", "--quiet", "-B", "main", "refs/remotes/origin/main"]);
    for clone in ["single", "by-prow", "by-action", "plain"] {
        let run = check(&[job("hack/gone.sh", at("main")), job("hack/1.9.sh", at("release-1.9"))], &world, clone);
        let found = lacks(&run.says("could not ask about `example/app`: the checkout lacks some branches"));
        assert!(matches!(&found[..], [one] if one.starts_with("job-0: `hack/gone.sh`")), "{clone}: {found:#?}");
    }
}

#[test]
fn in_repo_config_is_judged_by_the_files_around_it() {
    let repo = Sandbox::new();
    let jobs =
        [("here", "hack/new.sh"), ("gone", "hack/gone.sh")].map(|(name, script)| job(script, json!({"name": name})));
    repo.write(".prow.yaml", json!({"presubmits": jobs}).to_string()).commit("2026-01-01");
    repo.git(&["checkout", "--quiet", "-b", "topic"]);
    let found = lacks(&repo.write("hack/new.sh", "").check(&["--checkout", "example/app=."]));
    assert!(
        matches!(&found[..], [one] if one.starts_with("gone: `hack/gone.sh` is not in this repository")),
        "{found:#?}"
    );
}

#[test]
fn a_wrong_checkout_is_named() {
    let tree = Sandbox::tree();
    tree.run(&["check", "--checkout", "app"]).exits(2).says("kubernetes/kubernetes=../kubernetes");
    tree.run(&["check", "--checkout", "a/b=nowhere"]).exits(2).says("`nowhere` is not a directory");
    tree.run(&["check", "--checkout", "a/b=.", "--checkout", "A/b=."]).exits(2).says("twice");
    tree.run(&["check", "--checkout", "a/b=."]).exits(0).says("no job needs anything of a/b");
}

#[test]
fn makefiles_that_include_or_name_themselves_come_to_an_end() {
    let world = Sandbox::new();
    world.write(
        "app/Makefile",
        format!("include Makefile\nA = $(A) $(B) one\nB = $(A) $(A)\n$(B):\n{}:\n", "x$(".repeat(5_000)),
    );
    let found = lacks(&check(&[job("make one two", at("main"))], &world, "app"));
    assert!(matches!(&found[..], [one] if one.contains("no target `two`")), "{found:#?}");
}

#[test]
fn make_is_read_as_make_reads_its_flags_and_tabs() {
    let world = world();
    let makefile = "ifdef A\n\tNAMES := unit\n\tinclude more.inc\nelse\n\tlint: a\nendif\n$(NAMES):\n\n\t@echo fake: x\nB = 1\n\tlast: a\n";
    world.write("example/app/sub/Makefile", makefile).write("example/app/sub/more.inc", "more:\n");
    let lines =
        ["make -sC sub unit lint more last", "make -kCsub unit", "make -sf sub/more.inc more", "make -sC sub fake"];
    let found = lacks(&check(&lines.map(|line| job(line, at("main"))), &world, "example/app"));
    assert!(
        matches!(&found[..], [one] if one.starts_with("job-3: `sub/Makefile`") && one.contains("`fake`")),
        "{found:#?}"
    );
}
