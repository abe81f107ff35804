//! The generator edits a flag in every form in which the linter reads it.

use serde_json::{Value as Json, json};

use crate::support::{JOBS, Sandbox};

/// The container of a job with these settings, after a patch.
fn patched(settings: &str, patch: &str) -> Json {
    let sandbox = Sandbox::new();
    sandbox.manifest(&format!("[periodic.ci-a]\n{settings}\n[patch.ci-a]\n{patch}"));
    sandbox.render().job(JOBS, "ci-a")["spec"]["containers"][0].clone()
}

#[track_caller]
fn assert_edits(patch: &str, before: &[&str], after: &[&str]) {
    assert_eq!(patched(&format!("args = {}", json!(before)), patch)["args"], json!(after), "{patch}");
}

#[test]
fn a_removed_flag_takes_its_value_along() {
    let remove = "remove.flags = ['gcp-zone']";
    assert_edits(remove, &["run", "--gcp-zone", "us-west1-b", "--up"], &["run", "--up"]);
    assert_edits(remove, &["--gcp-zone=a", "run", "-gcp-zone", "b"], &["run"]);
    assert_edits("remove.flags = ['test_args']", &["--test_args", "--p --v", "--up"], &["--up"]);
    assert_edits("remove.flags.test_args = ['nodes']", &["--test_args=--nodes 8 --p"], &["--test_args=--p"]);
    assert_edits("remove.flags.test_args = ['nodes']", &["--test_args", "--p --nodes 8"], &["--test_args", "--p"]);
    assert_edits("remove.kubelet = ['v']", &["--kubelet-flags", "--v 4 --a=1"], &["--kubelet-flags", "--a=1"]);
}

#[test]
fn a_switch_leaves_the_next_word_alone() {
    assert_edits("remove.flags = ['up']", &["--up", "--down"], &["--down"]);
    assert_edits("remove.flags = ['test-args']", &["--test-args", "--", "a"], &["--", "a"]);
    assert_edits("remove.flags = ['race']", &["test", "-race", "./..."], &["test", "./..."]);
    assert_edits("flags.race = false", &["test", "-race", "./..."], &["test", "-race=false", "./..."]);
}

#[test]
fn a_set_flag_loses_its_old_value() {
    assert_edits("flags.zone = 'c'", &["--zone", "a", "--up", "--zone", "b"], &["--zone", "c", "--up"]);
    assert_edits("flags.zone = ['b', 'c']", &["--zone", "a", "--up"], &["--zone=b", "--zone=c", "--up"]);
    assert_edits("flags.test-args = '--b'", &["--test-args", "--a"], &["--test-args", "--b"]);
    assert_edits("flags.test-args.v = 4", &["--test-args", "--v 1 --a"], &["--test-args", "--v=4 --a"]);
    for edit in ["kubelet.v = 4", "flags.test-args.kubelet-flags.v = 4"] {
        let edited = patched(r#"args = ['--test-args=--kubelet-flags "--v 1 --a" --b']"#, edit);
        assert!(edited["args"][0].as_str().unwrap().ends_with(r#""--v=4 --a" --b"#), "{edited}");
    }
}

#[test]
fn an_inserted_flag_takes_its_place_and_stands_once() {
    assert_edits("insert.first.args = ['--a=1']", &["--b", "--a=2"], &["--a=1", "--b"]);
    assert_edits("insert.last.args = ['--up']", &["--up", "--b"], &["--b", "--up"]);
    assert_edits("insert.after.zone = ['--up']", &["--zone", "a", "--b"], &["--zone", "a", "--up", "--b"]);
    assert_edits("insert.after.test-args.a = '--c'", &["--test-args=--a --b"], &["--test-args=--a --c --b"]);
    assert_edits("insert.first.kubelet = '--v=4'", &["--kubelet-flags=--a=1"], &["--kubelet-flags=--v=4 --a=1"]);
    let sandbox = Sandbox::new();
    sandbox.manifest("[periodic.ci-a]\nargs = ['--up']\ninsert.after.zone = ['--down']");
    sandbox.run(&["render"]).exits(1).says("manifest/no-match");
}

#[test]
fn a_tag_reaches_every_spelling_of_a_filter() {
    let (old, new) = (r"\[Flaky\]", r"\[Flaky\]|\[Slow\]");
    for role in ["skip", "focus"] {
        let flags = ["--@", "--@-regex", "--ginkgo.@", "-ginkgo.@", "--ginkgo-@"].map(|flag| flag.replace('@', role));
        let forms =
            ["'FLAG=TAGS'", "'FLAG', 'TAGS'", "'--test_args=FLAG \"TAGS\" --p'", "'--test_args', 'FLAG=TAGS --p'"];
        let lists = flags.iter().flat_map(|flag| forms.map(|form| format!("args = [{}]", form.replace("FLAG", flag))));
        let variables = ["@", "GINKGO_@", "E2E_@", "@_REGEX", "@_TESTS"]
            .map(|name| format!("env.{} = 'TAGS'", name.replace('@', &role.to_uppercase())));
        let sandbox = Sandbox::new();
        let settings: Vec<String> = lists.chain(variables).collect();
        let rendered = |tags: &str, edit: &str| {
            let job = |(index, own): (usize, &String)| {
                format!("[periodic.ci-{index}]\nenv.JOB = {index}\n{}\n{edit}\n", own.replace("TAGS", tags))
            };
            sandbox.manifest(&settings.iter().enumerate().map(job).collect::<String>()).render().jobs(JOBS)
        };
        assert_eq!(rendered(old, &format!("add.{role} = ['Slow']")), rendered(new, ""));
        assert_eq!(rendered(new, &format!("remove.{role} = ['Slow']")), rendered(old, ""));
    }
}

#[test]
fn a_tag_spares_what_is_no_filter() {
    assert_edits(
        "add.skip = ['A']",
        &["--skip", "lint", "--ginkgo-skip=B"],
        &["--skip", "lint", r"--ginkgo-skip=B|\[A\]"],
    );
    assert_edits("remove.skip = ['A']", &[r"run --skip \[A\] --p"], &[r#"run --skip "" --p"#]);
}

#[test]
fn an_override_finds_its_jobs_by_name_or_glob_in_the_order_written() {
    let selectors = ["'ci-a'", "['ci-b', '*-a']", "'*'", "'c*i*a'", "'ci-b'"];
    let entry = |(index, jobs)| format!("[[override]]\nwhere.job = {jobs}\nadd.args = ['{index}']\n");
    let overrides: String = selectors.iter().enumerate().map(entry).collect();
    assert_eq!(
        patched(&format!("args = ['run']\n[periodic.ci-b]\n{overrides}"), "env.A = 1")["args"],
        json!(["run", "0", "1", "2", "3"])
    );
}

#[test]
fn one_member_of_a_list_is_set_or_removed() {
    let (set, remove) = ("flags.test-args.feature-gates.B = true", "remove.flags.test-args.feature-gates = ['B']");
    for (without, with) in [
        ("--feature-gates=A=true --v", "--feature-gates=A=true,B=true --v"),
        (r#"--feature-gates="A=true" --v"#, r#"--feature-gates="A=true,B=true" --v"#),
        ("--feature-gates A=true", "--feature-gates A=true,B=true"),
        ("--v", "--v --feature-gates=B=true"),
    ] {
        let [without, with] = [without, with].map(|flags| format!("--test-args={flags}"));
        assert_edits(set, &[&without], &[&with]);
        assert_edits(remove, &[&with], &[&without]);
    }
    assert_edits("flags.runtime-config.'api/all' = false", &["--up"], &["--up", "--runtime-config=api/all=false"]);
    assert_edits("flags.reserved.cpu = 2", &["--reserved", "cpu=1,memory=1Gi"], &["--reserved", "cpu=2,memory=1Gi"]);
    assert_edits("flags.env.B = 3", &["--env=A=1", "--env=B=2"], &["--env=A=1", "--env=B=3"]);
    let kubelet = |gates: &str| format!(r#"--test-args=--kubelet-flags="--v=1 --feature-gates={gates}""#);
    assert_edits("kubelet.feature-gates.B = true", &[&kubelet("B=false,A=true")], &[&kubelet("B=true,A=true")]);
    assert_edits("remove.kubelet.feature-gates = ['B']", &[&kubelet("B=false,A=true")], &[&kubelet("A=true")]);
}

#[test]
fn a_nested_flag_is_removed_however_it_is_named() {
    for remove in ["flags.test-args.v = true", "flags.test-args = 'v'", "flags = [{ test-args = ['v'] }]"] {
        assert_edits(&format!("remove.{remove}"), &["--test-args=--v=1 --a"], &["--test-args=--a"]);
    }
}

#[test]
fn a_tag_in_a_script_makes_no_pipe() {
    for (before, after) in [
        (r"run --skip-regex=\\[A\\]; exit", r#"run --skip-regex="\[A\]|\[Slow\]"; exit"#),
        ("SKIP=Flaky make test", r#"SKIP="Flaky|\[Slow\]" make test"#),
        ("run --skip-regex= --p", r#"run --skip-regex="\[Slow\]" --p"#),
        ("run --test-args='--skip=A --p'", r"run --test-args='--skip=A|\[Slow\] --p'"),
    ] {
        assert_edits("add.skip = ['Slow']", &["bash", "-e", "-c", before], &["bash", "-e", "-c", after]);
    }
}

#[test]
fn a_flag_is_added_only_where_a_program_gets_it() {
    for before in
        [&["./test.sh", "-race"][..], &["bash", "-c", r#"run "$@""#, "--"], &["sh", "-e", "-c", "run $1", "_"]]
    {
        assert_edits("flags.v = 4", before, &[before, &["--v=4"]].concat());
    }
    for shell in
        [&["bash", "-c"][..], &["bash", "-e", "-c"], &["runner.sh", "/bin/sh", "-o", "errexit", "-xc"], &["zsh", "-c"]]
    {
        let sandbox = Sandbox::new();
        sandbox.manifest(&format!("[periodic.ci-a]\nargs = {}\nflags.v = 4", json!([shell, &["make test"]].concat())));
        sandbox.run(&["render"]).exits(1).says("finds nothing to change");
    }
}
