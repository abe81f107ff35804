//! `jobgen import --update`: hand edits go back into the manifest.

use proptest::prelude::*;
use serde_json::{Value as Json, json};

use crate::support::{JOBS, Run, Sandbox, for_any};

const MATRIX: &str = r#"
[mixin.node] # what every node job runs
args = [
  "run", # the runner
  "--zone=a",
  '--skip-regex=\[Flaky\]',
  '--test-args=--feature-gates=A=true --kubelet-flags="--v=1 --root=/"',
]
env = { HOME = "/root", GOPATH = "/go" }
labels.preset-ssh = "true"

[family.e2e]
axes = ["runtime"]
use = "node"
expand.flags.runtime = "{{runtime}}"
expand.description = "Runs on {{runtime}}"
periodic.name = "ci-{{runtime}}"
presubmit = { name = "pull-{{runtime}}", repo = "a/b" }

[axis.runtime.crio]
timeout = "80m"

[axis.runtime.runc]

# The slow one.
[periodic.ci-serial]
use = "node"
flags.zone = "b" # quota
remove.env = ["GOPATH"]

[[preset]]
file = "config/jobs/example.yaml"
labels.preset-ssh = "true"
env.KEY = "/etc/key"
"#;

const ROOT_WAS: &str = r#"-  '--test-args=--feature-gates=A=true --kubelet-flags="--v=1 --root=/"',"#;
const ROOT_IS: &str = r#"+  '--test-args=--feature-gates=A=true --kubelet-flags="--v=1 --root=/x"',"#;

fn rendered() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.manifest(MATRIX).edit("jobs.toml", "\n[defaults]", "layout = \"keep\"\n\n[defaults]").render();
    sandbox
}

/// Replaces the first `find` after a job's name.
fn edit_job<'s>(sandbox: &'s Sandbox, job: &str, find: &str, replace: &str) -> &'s Sandbox {
    let text = sandbox.read(JOBS);
    let (before, rest) = text.split_at(text.find(&format!("- name: {job}\n")).unwrap());
    assert!(rest.contains(find), "{find} is not in\n{rest}");
    sandbox.write(JOBS, before.to_owned() + &rest.replacen(find, replace, 1))
}

fn update(sandbox: &Sandbox) -> Run {
    sandbox.run(&["import", "--update"])
}

/// The lines that the manifest loses and gains. The YAML must stay, and be what the manifest renders.
#[track_caller]
fn taken(sandbox: &Sandbox) -> Vec<String> {
    let (manifest, yaml) = (sandbox.read("jobs.toml"), sandbox.read(JOBS));
    update(sandbox).exits(0);
    sandbox.run(&["render"]).exits(0).says("0 files changed");
    assert_eq!(sandbox.read(JOBS), yaml);
    let after = sandbox.read("jobs.toml");
    let diff = similar::TextDiff::from_lines(&manifest, &after);
    let changes = diff.iter_all_changes().filter(|it| it.tag() != similar::ChangeTag::Equal && it.value() != "\n");
    changes.map(|change| format!("{}{}", change.tag(), change.value().trim_end())).collect()
}

#[test]
fn a_change_to_every_job_that_shares_a_line_changes_that_line() {
    for (find, replace, expected) in [
        (":v1", ":v2", &[r#"-image = "example.com/runner:v1""#, r#"+image = "example.com/runner:v2""#][..]),
        ("80m", "90m", &[r#"-timeout = "80m""#, r#"+timeout = "90m""#]),
        ("zone=b", "zone=c", &[r#"-flags.zone = "b" # quota"#, r#"+flags.zone = "c" # quota"#]),
        ("zone=b", "zone=a", &[r#"-flags.zone = "b" # quota"#, r#"+flags.zone = "a" # quota"#]),
        ("--root=/", "--root=/x", &[ROOT_WAS, ROOT_IS]),
        (
            "Runs on",
            "Tests",
            &[r#"-expand.description = "Runs on {{runtime}}""#, r#"+expand.description = "Tests {{runtime}}""#],
        ),
        ("/etc/key", "/key", &[r#"-env.KEY = "/etc/key""#, r#"+env.KEY = "/key""#]),
        ("decorate: true", "decorate: true # so", &[]),
    ] {
        let sandbox = rendered();
        assert_eq!(taken(sandbox.write(JOBS, sandbox.read(JOBS).replace(find, replace))), expected);
    }
}

#[test]
fn a_change_to_one_job_is_one_setting_on_it() {
    for (find, replace, setting) in [
        ("interval: 1h", "interval: 2h", r#"interval = "2h""#),
        ("A=true", "A=true,B=false", "flags.test-args.feature-gates.B = false"),
        ("--v=1", "--v=4", r#"kubelet.v = "4""#),
        (" --root=/", "", r#"remove.kubelet = ["root"]"#),
        (r"Flaky\]", r"Flaky\]|\[Slow\]", r"add.skip = ['\[Slow\]']"),
        ("- run\n", "- run\n      - --up\n", r#"insert.after.run = ["--up"]"#),
        ("value: /root", "value: /home", r#"env.HOME = "/home""#),
        ("base_ref: main", "base_ref: next", r#"replace.extra_refs."example/app".base_ref = "next""#),
        ("  cluster: k8s-infra-prow-build\n", "", "remove.cluster = true"),
    ] {
        assert_eq!(taken(edit_job(&rendered(), "ci-serial", find, replace)), [format!("+{setting}")]);
        let in_family = taken(edit_job(&rendered(), "ci-runc", find, replace));
        assert_eq!(in_family, ["+[patch.ci-runc]".to_owned(), format!("+{setting}")]);
    }
}

#[test]
fn jobs_come_go_and_are_renamed() {
    let sandbox = rendered();
    let text = sandbox.read(JOBS);
    let serial = text.split("\n\n").find(|job| job.starts_with("- name: ci-serial")).unwrap();
    let copy = serial.replace("ci-serial", "ci-swap").replace("zone=b", "zone=c");
    let added = ["+[periodic.ci-swap]", r#"+use = ["node"]"#, r#"+flags.zone = "c""#, r#"+remove.env = ["GOPATH"]"#];
    assert_eq!(taken(sandbox.edit(JOBS, serial, &format!("{serial}\n\n{copy}"))), added);
    sandbox.append("jobs.toml", "[[override]]\nwhere.job = 'ci-swap'\nhidden = true\n").render();
    let renamed = taken(sandbox.edit(JOBS, "ci-swap", "ci-nfs")).join("\n");
    assert!(renamed.contains("+[periodic.ci-nfs]") && renamed.contains(r#"+formerly = ["ci-swap"]"#), "{renamed}");
    assert!(taken(sandbox.write(JOBS, &text)).iter().all(|line| line.starts_with('-')));
    assert_eq!(sandbox.read("jobs.toml").trim_end(), rendered().read("jobs.toml").trim_end());
    let runc = text.split("\n\n").find(|job| job.starts_with("- name: ci-runc")).unwrap();
    assert_eq!(taken(sandbox.edit(JOBS, runc, ""))[0], "+[[exclude]]");
}

#[test]
fn a_manifest_without_the_key_starts_to_keep_the_layout() {
    let sandbox = Sandbox::new();
    sandbox.manifest(MATRIX).render();
    assert_eq!(taken(sandbox.edit(JOBS, "timeout: 80m", "timeout: 1h")).len(), 2);
    assert_eq!(taken(sandbox.append(JOBS, "# Mine.\n")), [r#"+layout = "keep""#]);
}

#[test]
fn what_a_manifest_cannot_take_leaves_everything_as_it_is() {
    let board = "description: Runs on runc\n    testgrid-dashboards: sig-release-master-blocking";
    for (find, replace, code, says) in [
        ("description: Runs on runc", board, 1, "jobgen promote"),
        ("interval: 1h", "interval: 1h\n  colour: red", 1, "unknown field `colour`"),
        ("interval: 1h", "interval: 1d", 1, "prow/"),
        ("interval: 1h", "interval: [1h", 2, "is not YAML"),
    ] {
        let sandbox = rendered();
        let before = edit_job(&sandbox, "ci-runc", find, replace).edit(JOBS, "80m", "70m").snapshot();
        update(&sandbox).exits(code).says(says);
        assert_eq!(sandbox.snapshot(), before);
    }
    update(Sandbox::new().manifest(MATRIX)).exits(2).says("run `jobgen render` first");
    let shipped = Sandbox::shipped();
    let boards = shipped.render().snapshot().into_keys().find(|path| path.contains("testgrids")).unwrap();
    update(shipped.edit(&boards, "test_group_name: ", "test_group_name: x")).exits(1).says("generated boards");
}

#[test]
fn a_change_to_the_manifest_that_is_not_rendered_yet_is_kept() {
    for is_committed in [false, true] {
        let sandbox = rendered();
        sandbox.commit("2026-01-05");
        edit_job(&sandbox, "ci-serial", "--v=1", "--v=4").commit("2026-01-06");
        sandbox.check(&[]).says("jobgen import --update");
        sandbox.edit("jobs.toml", "zone = \"b\"", "zone = \"c\"").append("jobs.toml", "[periodic.ci-new]\n");
        sandbox.run(&["render"]).exits(1).says("jobgen import --update");
        if is_committed {
            sandbox.commit("2026-01-07");
        }
        update(&sandbox).exits(0).says("They are kept");
        sandbox.run(&["render"]).exits(0).says("0 files changed");
        let args = sandbox.job(JOBS, "ci-serial")["spec"]["containers"][0]["args"].to_string();
        assert!(args.contains("--v=4") && args.contains("--zone=c"), "{args}");
        sandbox.job(JOBS, "ci-new");
    }
    let sandbox = rendered();
    sandbox.commit("2026-01-05");
    sandbox.edit(JOBS, "zone=b", "zone=c").commit("2026-01-06");
    update(sandbox.edit("jobs.toml", "zone = \"b\"", "zone = \"d\"")).exits(1).says("both here and in the manifest");
}

#[test]
fn a_value_changed_on_both_sides_is_refused_in_git_and_out_of_it() {
    for is_in_git in [false, true] {
        let sandbox = rendered();
        if is_in_git {
            sandbox.commit("2026-01-05");
        }
        let before = sandbox.edit(JOBS, "80m", "70m").edit("jobs.toml", "80m", "60m").snapshot();
        update(&sandbox).exits(1).says("`timeout` was changed both here and in the manifest");
        assert_eq!(sandbox.snapshot(), before);
    }
}

#[test]
fn outside_git_a_change_to_the_manifest_stays_or_a_copy_is_kept() {
    let sandbox = rendered();
    update(sandbox.edit("jobs.toml", "80m", "60m")).exits(0).says("They are kept");
    assert!(sandbox.read(JOBS).contains("60m"));
    let changed = sandbox.remove(".jobgen").edit("jobs.toml", "60m", "50m").read("jobs.toml");
    update(&sandbox).exits(0).says("kept the old manifest as .jobgen/replaced/");
    assert_eq!(copies(&sandbox), [changed]);
}

fn copies(sandbox: &Sandbox) -> Vec<String> {
    let files = std::fs::read_dir(sandbox.path(".jobgen/replaced")).unwrap();
    files.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap()).collect()
}

#[test]
fn no_comment_is_lost() {
    let sandbox = Sandbox::new();
    sandbox.manifest(MATRIX).render().append(JOBS, "# Mine.\n").edit("jobs.toml", "80m", "60m");
    update(&sandbox).exits(0);
    assert!(sandbox.read(JOBS).contains("# Mine.") && sandbox.read(JOBS).contains("60m"));

    let sandbox = rendered();
    let added = taken(
        sandbox.write(
            JOBS,
            sandbox
                .read(JOBS)
                .replace("- run\n", "- run\n      - --up\n")
                .replace("\n        - run\n      - --up", "\n        - run\n        - --up"),
        ),
    );
    assert_eq!(added, [r#"+  "--up","#]);
    let (text, manifest) = (sandbox.read(JOBS), sandbox.read("jobs.toml"));
    update(sandbox.edit(JOBS, job_text(&text, "ci-serial"), "")).exits(0).says("a comment went with what it was about");
    assert!(!sandbox.read("jobs.toml").contains("The slow one"));
    assert_eq!(copies(&sandbox), [manifest]);
}

fn job_text<'t>(file: &'t str, name: &str) -> &'t str {
    file.split("\n\n").find(|job| job.contains(&format!("- name: {name}\n"))).unwrap()
}

#[test]
fn a_rename_with_a_flag_change_keeps_the_former_name() {
    let sandbox = rendered();
    edit_job(&sandbox, "ci-serial", "--v=1", "--v=4").edit(JOBS, "ci-serial", "ci-slow");
    let expected =
        ["-[periodic.ci-serial]", "+[periodic.ci-slow]", r#"+formerly = ["ci-serial"]"#, r#"+kubelet.v = "4""#];
    assert_eq!(taken(&sandbox), expected);
}

#[test]
fn a_copied_files_jobs_come_and_a_deleted_files_jobs_go() {
    let (sandbox, copy) = (rendered(), "config/jobs/copy.yaml");
    let (text, manifest) = (sandbox.read(JOBS), sandbox.read("jobs.toml"));
    let header: String = text.split_inclusive('\n').take(2).collect();
    let job = job_text(&text, "ci-serial").replace("ci-serial", "ci-copy").replace("zone=b", "zone=c");
    let added = taken(sandbox.write(copy, format!("{header}periodics:\n{job}\n")));
    assert!(added.contains(&format!("+file = \"{copy}\"")) && sandbox.path(copy).exists(), "{added:?}");
    taken(sandbox.remove(copy));
    assert!(sandbox.read("jobs.toml") == manifest && !sandbox.path(copy).exists());
}

#[test]
fn an_edit_that_goes_back_to_an_earlier_rendering_is_taken_in() {
    let sandbox = rendered();
    sandbox.commit("2026-01-05");
    sandbox.edit("jobs.toml", "80m", "60m").render().commit("2026-01-06");
    sandbox.write(JOBS, sandbox.read(JOBS).replace("60m", "80m")).commit("2026-01-07");
    assert_eq!(taken(&sandbox), [r#"-timeout = "60m""#, r#"+timeout = "80m""#]);
}

#[test]
fn a_line_follows_most_of_its_jobs_and_the_one_left_behind_says_so() {
    let sandbox = rendered();
    sandbox.write(JOBS, sandbox.read(JOBS).replace(":v1", ":v2"));
    let lines = taken(edit_job(&sandbox, "ci-serial", ":v2", ":v1"));
    assert_eq!(
        lines,
        ["-", "+", "+"]
            .into_iter()
            .zip([1, 2, 1])
            .map(|(sign, tag)| format!("{sign}image = \"example.com/runner:v{tag}\""))
            .collect::<Vec<_>>()
    );
}

#[test]
fn a_jobs_own_arguments_change_in_place_and_its_cell_follows_them() {
    let sandbox = rendered();
    let job = "[axis.runtime.containerd]\n[periodic.ci-own]\ncell.runtime = \"crio\"\nvars.long = \"--one=1 --two=2 --three=3\"\n\
               expand.args = [\n  \"kubetest2\", \"noop\", \"--test=node\", \"--\",\n  \"--test-args={{long}} --container-runtime-endpoint=unix:///run/crio/crio.sock\",\n]\n";
    sandbox.append("jobs.toml", job).render();
    let lines = taken(sandbox.edit(
        JOBS,
        "--three=3 --container-runtime-endpoint=unix:///run/crio/crio.sock",
        "--three=3 --v=4 --container-runtime-endpoint=unix:///run/containerd/containerd.sock",
    ));
    let flags =
        "+  \"--test-args={{long}} --v=4 --container-runtime-endpoint=unix:///run/containerd/containerd.sock\",";
    assert!(
        lines.contains(&flags.to_owned()) && lines.contains(&"+cell.runtime = \"containerd\"".to_owned()),
        "{lines:#?}"
    );
}

#[test]
fn one_flag_never_becomes_another() {
    let added = taken(edit_job(&rendered(), "ci-runc", "--zone=a", "--provider=gce"));
    assert_eq!(added, ["+[patch.ci-runc]", r#"+remove.flags = ["zone"]"#, r#"+insert.after.run = ["--provider=gce"]"#]);
}

#[test]
fn what_a_change_leaves_without_effect_goes() {
    let sandbox = rendered();
    let more = "[mixin.big]\nmemory = \"9Gi\"\n[periodic.ci-big]\nuse = [\"node\", \"big\"]\nflags.size = \"big\"\n";
    sandbox.append("jobs.toml", more).render();
    let text = sandbox.read(JOBS).replace("9Gi", "7Gi").replace("      - --size=big\n", "");
    assert_eq!(
        taken(sandbox.write(JOBS, &text)),
        [r#"-memory = "9Gi""#, r#"+memory = "7Gi""#, r#"-flags.size = "big""#]
    );
    let gone = taken(sandbox.edit(JOBS, job_text(&text, "ci-big"), ""));
    assert!(gone.contains(&"-[mixin.big]".to_owned()) && gone.iter().all(|line| line.starts_with('-')), "{gone:?}");
}

#[test]
fn a_release_comes_and_goes_as_a_value_of_its_axis() {
    let sandbox = rendered();
    let family = "[axis.release.1-27]\nvars.version = \"1.27\"\n\n[family.upgrade]\naxes = [\"release\"]\n\
                  expand.args = [\"--to=latest-{{version}}\"]\nperiodic.name = \"ci-upgrade-{{release}}\"\n";
    sandbox.append("jobs.toml", family).render();
    let text = sandbox.read(JOBS);
    let old = job_text(&text, "ci-upgrade-1-27").trim_end();
    let new = old.replace("1-27", "1-28").replace("1.27", "1.28");
    let added = taken(sandbox.edit(JOBS, old, &format!("{old}\n\n{new}")));
    assert_eq!(added, ["+[axis.release.1-28]", r#"+vars.version = "1.28""#]);
    assert_eq!(taken(sandbox.edit(JOBS, old, "")), ["-[axis.release.1-27]", r#"-vars.version = "1.27""#]);
}

/// A manifest with a presubmit that the ladder governs.
fn with_presubmit(settings: &str, ledger: &str) -> Sandbox {
    let sandbox = rendered();
    let job = format!("[presubmit.pull-docs]\nrepo = \"kubernetes/kubernetes\"\n{settings}{ledger}");
    sandbox.append("jobs.toml", &job).render().commit("2026-01-05");
    sandbox
}

#[test]
fn an_edit_that_moves_a_job_is_recorded_with_a_link_and_held_to_the_ladder() {
    let with_link = ["import", "--update", "--link", "https://example.com/1", "--today", "2026-01-06"];
    let sandbox = with_presubmit("optional = true\n", "");
    edit_job(&sandbox, "pull-docs", "optional: true", "always_run: true");
    let before = sandbox.snapshot();
    sandbox.run(&with_link).exits(1).says("promotion/skipped-stage");
    assert_eq!(sandbox.snapshot(), before);

    let yaml = sandbox.edit(JOBS, "always_run: true", "optional: true\n    run_if_changed: ^docs/").read(JOBS);
    update(&sandbox).exits(1).says("jobgen import --update --link URL");
    sandbox.run(&with_link).exits(0).says("+to = \"optional\"").says("+run_if_changed = \"^docs/\"");
    assert_eq!(sandbox.read(JOBS), yaml);
    assert!(sandbox.check(&["--today", "2026-01-06"]).errors().iter().all(|rule| !rule.starts_with("promotion/")));
}

#[test]
fn after_a_move_a_jobs_table_says_nothing_that_its_stage_overrules() {
    let entry =
        |job, to| format!("[[promotion]]\njob = \"{job}\"\nto = \"{to}\"\ndate = 2025-01-01\nimported = true\n");
    let demote = |sandbox: &Sandbox, job, to| {
        sandbox.run(&["demote", job, "--to", to, "--link", "https://example.com/1"]).exits(0);
        sandbox.read("jobs.toml")
    };
    let sandbox = with_presubmit("always_run = true\n", &entry("pull-docs", "required"));
    let manifest = demote(&sandbox, "pull-docs", "manual");
    assert!(!manifest.contains("always_run = true") && manifest.contains("optional = true"), "{manifest}");

    let boards = "[periodic.ci-gate]\ndashboards = [\"sig-release-master-blocking\", \"ours\"]\n\
                  alert = \"release-team@kubernetes.io, us@example.com\"\n";
    sandbox.append("jobs.toml", &(boards.to_owned() + &entry("ci-gate", "blocking"))).render();
    let manifest = demote(&sandbox, "ci-gate", "unlisted");
    assert!(manifest.contains("dashboards = [\"ours\"]\nalert = \"us@example.com\"\n"), "{manifest}");
}

/// One edit to a list of jobs, chosen by three numbers.
fn hand_edit(jobs: &mut Vec<Json>, (what, which, part): (usize, usize, usize), serial: usize) {
    let (at, new) = (which % jobs.len(), format!("new-{serial}"));
    let text = ["plain", "two words", "yes", "a: \"b\" # c", "one\ntwo\n", "{{name}} '\\", "$(HOME)"][part % 7];
    let container = "/spec/containers/0";
    let mut list = |field: &str, change: &dyn Fn(&mut Vec<Json>, usize)| {
        let slot = &mut jobs[at].pointer_mut(container).unwrap()[field];
        let mut items = slot.as_array().cloned().unwrap_or_default();
        let position = part % (items.len() + 1);
        change(&mut items, position);
        *slot = items.into();
    };
    match what {
        0 => list("args", &|args, at| args.insert(at, format!("--{new}={text}").into())),
        1 => list("args", &|args, at| _ = (at < args.len()).then(|| args.remove(at))),
        2 => list("args", &|args, at| args.rotate_left(at)),
        3 => list("args", &|args, at| {
            args.iter_mut().skip(at).for_each(|it| *it = it.as_str().unwrap().replace('=', "=x").into())
        }),
        4 => list("env", &|env, at| env.insert(at, json!({"name": format!("V{serial}"), "value": text}))),
        5 => list("env", &|env, at| _ = (at < env.len()).then(|| env.remove(at))),
        6 => jobs[at]["annotations"][["description", &new][part % 2]] = text.into(),
        7 => {
            _ = jobs[at]
                .as_object_mut()
                .unwrap()
                .remove(["labels", "annotations", "cluster", "decoration_config"][part % 4])
        }
        8 => jobs[at].pointer_mut(container).unwrap()["resources"]["limits"]["cpu"] = (2 + part).into(),
        9 => jobs[at]["spec"]["tolerations"] = json!([{"key": new, "operator": "Exists"}]),
        10 => jobs[at]["name"] = new.into(),
        11 if jobs.len() > 1 => _ = jobs.remove(at),
        12 => jobs
            .iter_mut()
            .for_each(|job| job.pointer_mut(container).unwrap()["image"] = format!("example.com/{new}").into()),
        13 => jobs.rotate_left(at),
        _ => {
            jobs.insert(at, jobs[at].clone());
            jobs[at]["name"] = new.into();
            jobs[at]["max_concurrency"] = (1 + part).into();
        }
    }
}

#[test]
fn any_hand_edit_stays_as_it_was_written() {
    let edit = (any::<bool>(), (0..15usize, 0..8usize, 0..28usize));
    let rounds = prop::collection::vec(prop::collection::vec(edit, 1..5), 1..3);
    for_any(24, rounds, |rounds| {
        let (sandbox, mut serial) = (rendered(), 0);
        let header: String = sandbox.read(JOBS).split_inclusive('\n').take(2).collect();
        for edits in rounds {
            let mut file = sandbox.yaml(JOBS);
            for (is_periodic, edit) in edits {
                let jobs = file.pointer_mut(if is_periodic { "/periodics" } else { "/presubmits/a~1b" }).unwrap();
                serial += 1;
                hand_edit(jobs.as_array_mut().unwrap(), edit, serial);
            }
            // As JSON, so that no word is left for YAML to take for a boolean.
            taken(sandbox.write(JOBS, format!("{header}# By hand.\n{file:#}\n")));
        }
        let fresh = Sandbox::new();
        fresh.write("jobs.toml", sandbox.read("jobs.toml")).render();
        sandbox.remove("jobs.toml");
        fresh.remove("jobs.toml").run(&["diff", "--exit-code", ".", sandbox.root.to_str().unwrap()]).exits(0);
    });
}
