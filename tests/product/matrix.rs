//! Layers, edits, templates, and what is said when they are wrong.

use serde_json::{Value as Json, json};

use crate::support::{JOBS, SHIPPED_JOBS, Sandbox};

fn container(job: &Json) -> &Json {
    &job["spec"]["containers"][0]
}

#[test]
fn later_layers_win() {
    let layers = ["defaults", "mixin", "family", "kind", "first", "second", "override", "patch"];
    let sets = |from: usize| {
        layers[from..].iter().map(|key| format!("env.{key} = \"{}\"\n", layers[from])).collect::<String>()
    };
    let sandbox = Sandbox::new();
    sandbox.manifest(&format!(
        "{}[patch.ci-x-y]\n{}[[override]]\nwhere.b = \"y\"\n{}[axis.b.y]\n{}[axis.a.x]\n{}[mixin.m]\n{}\
         [family.f]\naxes = [\"a\", \"b\"]\nuse = \"m\"\n{}[family.f.periodic]\nname = \"ci-{{{{a}}}}-{{{{b}}}}\"\n{}",
        sets(0),
        sets(7),
        sets(6),
        sets(5),
        sets(4),
        sets(1),
        sets(2),
        sets(3)
    ));
    let expected: Vec<Json> = layers.iter().map(|layer| json!({"name": layer, "value": layer})).collect();
    assert_eq!(container(&sandbox.render().job(JOBS, "ci-x-y"))["env"], json!(expected));
}

#[test]
fn a_patch_changes_one_item_without_restating_its_list() {
    let sandbox = Sandbox::new();
    sandbox.manifest(
        r#"args = ["run", "--", "--env=A", "--env=B", "--zone=a", '--skip-regex=\[Flaky\]|\[Slow\]', '--test-args=--v=1 --kubelet-flags="--a=1 --b=2"']
env = { KEEP = "1", DROP = "2", CHANGE = "3" }
labels = { keep = "1", drop = "2" }
max_concurrency = 3
[periodic.ci-plain]
[periodic.ci-patched]
extra_refs = [{ org = "a", repo = "b", base_ref = "main" }, { org = "c", repo = "d", base_ref = "main" }]
[patch.ci-patched]
env = { CHANGE = "", NEW = 1.30 }
labels.new = true
flags = { zone = "", added = 5, test-args.v = 4 }
kubelet = { a = false, c = "x" }
add = { args = ["--bare"], skip = ["Serial"], spec.volumes = [{ name = "v", emptyDir = {} }] }
replace = { args."--env=B" = "--env=C", extra_refs."c/d" = { base_ref = "next" } }
remove = { args = ["--env=A"], env = ["DROP"], labels = ["drop"], skip = ["Slow"], kubelet = ["b"], extra_refs = ["a/b"], max_concurrency = true }
"#,
    );
    let job = sandbox.render().job(JOBS, "ci-patched");
    let args = [
        "run",
        "--",
        "--env=C",
        "--zone=",
        r"--skip-regex=\[Flaky\]|\[Serial\]",
        r#"--test-args=--v=4 --kubelet-flags="--a=false --c=x""#,
        "--bare",
        "--added=5",
    ];
    assert_eq!(container(&job)["args"], json!(args));
    assert_eq!(
        container(&job)["env"],
        json!([{"name": "KEEP", "value": "1"}, {"name": "CHANGE", "value": ""}, {"name": "NEW", "value": "1.30"}])
    );
    assert_eq!(job["labels"], json!({"keep": "1", "new": "true"}));
    assert_eq!(job["extra_refs"], json!([{"org": "c", "repo": "d", "base_ref": "next"}]));
    assert_eq!((job.get("max_concurrency"), &job["spec"]["volumes"]), (None, &json!([{"name": "v", "emptyDir": {}}])));
    assert_eq!(sandbox.job(JOBS, "ci-plain")["max_concurrency"], 3);
}

#[test]
fn a_mistake_is_shown_at_its_line_with_the_nearest_name() {
    for (find, replace, rule, help) in [
        ("runtime = \"crio\", driver", "runtime = \"cri-o\", driver", "no-match", "`crio`"),
        ("runtime = \"crio\", driver", "runtime = \"CRIO\", driver", "no-match", "`crio`"),
        ("runtime = \"crio\", driver", "runtim = \"crio\", driver", "unknown-name", "`runtime`"),
        (
            "{ runtime = \"containerd\", cgroup = \"v2\" }",
            "{ runtime = \"crio\", driver = [\"cgroupfs\"] }",
            "no-match",
            "excluded",
        ),
        ("memory = ", "memroy = ", "schema", "`memory`"),
        ("reason = \"No CRI-O", "reson = \"No CRI-O", "schema", "`reason`"),
        ("{{title}}", "{{titel}}", "unknown-name", "`title`"),
        ("vars.process", "vars.proces", "unknown-name", "`process`"),
        ("\"cgroup\", \"driver\"]", "\"cgroups\", \"driver\"]", "unknown-name", "`cgroup`"),
        ("template = \"periodic\"", "template = \"periodc\"", "unknown-name", "`periodic`"),
        (
            "[patch.ci-crio-cgroupv1-node",
            "[patch.ci-crio-cgroupv1-nod",
            "no-match",
            "`ci-crio-cgroupv1-node-e2e-conformance`",
        ),
        (
            "pull-{{runtime}}-cgroup{{cgroup}}-{{driver}}",
            "pull-cgroup{{cgroup}}-{{driver}}",
            "duplicate-name",
            "{{runtime}}",
        ),
        ("to = \"informing\"", "to = \"Informing\"", "schema", "`informing`"),
        ("date = 2021-10-05", "date = \"05/10/2021\"", "schema", "2026-07-23"),
        ("date = 2021-10-05", "date = 05/10/2021", "syntax", "YYYY-MM-DD"),
        ("version = 1", "version = 2", "schema", "upgrade jobgen"),
        ("timeout = \"150m\"", "remove.env = [\"GOPTH\"]", "no-match", "jobgen explain"),
        ("cpu = 4", "cron = \"@daily\"", "schema", "periodic.cron"),
    ] {
        let shipped = Sandbox::shipped();
        shipped.edit("jobs.toml", find, replace);
        let line = shipped.line_of("jobs.toml", replace);
        let findings = shipped.check(&[]).exits(1).findings(&format!("manifest/{rule}"));
        let is_expected = |finding: &Json| {
            finding["file"] == "jobs.toml"
                && finding["line"] == line
                && finding["help"].as_str().unwrap().contains(help)
        };
        assert!(findings.iter().any(is_expected), "{replace}: {findings:#?}");
        shipped.run(&["render"]).exits(1).says("nothing was written");
        assert!(!shipped.path("golden").exists());
    }
}

#[test]
fn what_prow_would_refuse_is_traced_to_the_manifest_and_not_written() {
    for (find, replace, rule) in [
        ("\"6Gi\"", "\"6GB\"", "prow/wrong-type"),
        ("interval = \"1h\"", "interval = \"1d\"", "prow/"),
        ("env.GOPATH", "env.JOB_NAME", "prow/"),
    ] {
        let shipped = Sandbox::shipped();
        shipped.edit("jobs.toml", find, replace);
        let finding = &shipped.check(&[]).exits(1).findings(rule)[0];
        assert_eq!(
            (&finding["file"], &finding["line"]),
            (&json!("jobs.toml"), &json!(shipped.line_of("jobs.toml", replace)))
        );
        shipped.run(&["render"]).exits(1).says(rule);
        assert!(!shipped.path("golden").exists());
    }
}

#[test]
fn a_manifests_own_templates_replace_the_built_in_ones() {
    let shipped = Sandbox::shipped();
    shipped.write("templates/partials/common.hbs", "name: {{name}}\ndecorate: true\n{{#if (eq runtime \"crio\")}}\nhidden: true\n{{/if}}\nannotations:\n  go: a \\{{.Version}}\n");
    let jobs = shipped.render().jobs(&format!("golden/{SHIPPED_JOBS}"));
    assert_eq!(jobs.iter().filter(|job| job["hidden"] == true).count(), 4);
    assert_eq!(jobs[0]["annotations"]["go"], "a {{.Version}}");
}

#[test]
fn a_fault_in_a_template_is_shown_at_its_line() {
    for (last_line, says) in [
        ("colour: red", "unknown field `colour`"),
        ("{{#if hiden}}hidden: true{{/if}}", "did you mean `hidden`?"),
        ("agent: {{nmae}}", "did you mean `name`?"),
        ("agent: [", "not YAML"),
        ("{{> mine}}", "include each other"),
        ("{{> comon}}", "did you mean `common`?"),
        ("{{#eachh a}}{{/eachh}}", "did you mean `each`?"),
        ("name: again", "`name` twice"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.manifest("[periodic.ci-x]\ntemplate = \"mine\"\nvars.hidden = true");
        sandbox.write("templates/mine.hbs", format!("{{{{! note }}}}\nname: {{{{name}}}}\n{{{{#if hidden}}}}\nhidden: {{{{hidden}}}}\n{{{{/if}}}}\n{last_line}\n"));
        let findings = sandbox.check(&[]).exits(1).says(says).findings("");
        assert!(
            findings.iter().any(|finding| finding["file"] == "templates/mine.hbs" && finding["line"] == 6),
            "{last_line}: {findings:#?}"
        );
    }
}

#[test]
fn explain_gives_the_origin_of_each_value() {
    let shipped = Sandbox::shipped();
    let page =
        shipped.run(&["explain", "ci-crio-cgroupv1-node-e2e-conformance"]).exits(0).says("stage: blocking").stdout;
    let origin =
        |value: &str| page.lines().find(|line| line.contains(value)).unwrap().split(' ').next().unwrap().to_owned();
    assert_eq!(origin("timeout: 150m"), format!("jobs.toml:{}", shipped.line_of("jobs.toml", "\"150m\"")));
    assert_eq!(
        origin("testgrid-dashboards"),
        format!("jobs.toml:{}", shipped.line_of("jobs.toml", "to = \"blocking\""))
    );
    let template = include_str!("../../templates/partials/node-e2e.hbs");
    let line = template.lines().position(|line| line.contains("--skip-regex")).unwrap() + 1;
    assert_eq!(origin("- --skip-regex"), format!("node-e2e.hbs:{line}"));
    shipped
        .run(&["explain", "pull-kubernetes-node-crio"])
        .exits(2)
        .says("did you mean `pull-kubernetes-node-crio-e2e`?");
}

#[test]
fn a_board_that_exists_is_annotated_and_never_redefined() {
    let tree = Sandbox::tree();
    tree.write("config/testgrids/other.yaml", "dashboards:\n- name: wg-own-taken\n");
    tree.manifest("[testgrid]\ngroup = \"wg-own\"\nfile = \"config/testgrids/own.yaml\"\n[presubmit.pull-a]\ndashboards = [\"wg-own-new\"]\nalert = \"a@example.com\"\n[periodic.ci-b]\ndashboards = [\"wg-own-taken\"]");
    let tab = json!({"name": "pull-a", "test_group_name": "pull-a", "alert_options": {"alert_mail_to_addresses": "a@example.com"}});
    assert_eq!(
        tree.render().yaml("config/testgrids/own.yaml")["dashboards"],
        json!([{"name": "wg-own-new", "dashboard_tab": [tab]}])
    );
    assert_eq!(tree.job(JOBS, "ci-b")["annotations"]["testgrid-dashboards"], "wg-own-taken");
    assert_eq!(tree.check(&[]).findings("testgrid/"), Vec::<Json>::new());
    tree.edit("jobs.toml", "group = \"wg-own\"", "group = \"sig-node\"")
        .run(&["render"])
        .exits(1)
        .says("TestGrid already has a `sig-node`");
}

#[test]
fn an_indented_partial_may_end_in_a_loop() {
    let sandbox = Sandbox::new();
    sandbox.write("templates/t.hbs", "spec:\n  {{> selectors}}\nhidden: true\n");
    sandbox.write("templates/selectors.hbs", "nodeSelector:\n{{#each nodes}}\n  {{@key}}: {{this}}\n{{/each}}\n");
    let job = sandbox
        .manifest("[periodic.ci-a]\ntemplate = \"t\"\nvars.nodes = { a = 1.30, b = \"x\" }")
        .render()
        .job(JOBS, "ci-a");
    assert_eq!((&job["spec"]["nodeSelector"], &job["hidden"]), (&json!({"a": "1.30", "b": "x"}), &json!(true)));
}

const FAMILY: &str = "[family.f]\naxes = ['go']\nperiodic.name = 'ci-{{go.slug}}'\nexpand.env.GO = '{{go}}'\n";

#[test]
fn versions_need_no_quotes_and_fit_a_name() {
    for axis in ["[axis]\ngo = [1.9, 1.30]", "[axis.go.1.9]\n[axis.go.1.30]", "[axis.go]\n'1.9' = {}\n1.30.cpu = 2"] {
        let sandbox = Sandbox::new();
        sandbox.manifest(&format!("{FAMILY}{axis}\n[[override]]\nwhere.go = 1.30\nhidden = true")).render();
        let job = sandbox.job(JOBS, "ci-1-30");
        assert_eq!((&container(&job)["env"][0]["value"], &job["hidden"]), (&json!("1.30"), &json!(true)), "{axis}");
        assert_eq!(sandbox.jobs(JOBS).len(), 2);
    }
    let sandbox = Sandbox::new();
    sandbox.manifest(&format!("{FAMILY}[axis]\ngo = [1.9, '1.9']")).run(&["render"]).exits(1).says("`1.9` twice");
    sandbox.manifest(&format!("{FAMILY}tab = '{{{{go}}}}'\n[axis]\ngo = [1.9]")).run(&["render"]).says("`expand.tab`");
    let dotted = FAMILY.replace(".slug", "");
    sandbox.manifest(&format!("{dotted}[axis]\ngo = [1.9]")).render().check(&[]).exits(1).says("`{{go.slug}}`");
}

#[test]
fn a_lost_setting_is_shown_with_the_line_that_wins() {
    let args = "args = ['run', '--test_args=--skip=A']\n";
    for (lost, winner, is_by_axis) in [
        ("add.skip = ['Slow']", "flags.test_args = '--skip=B'", false),
        ("add.skip = ['Slow']", "flags.test_args = '--p'", false),
        ("flags.zone = 'a'\nflags.up = true", "[axis.go.1]\nflags.zone = 'b'", true),
        ("flags.test_args.v = 1\nflags.test_args.p = 1", "[axis.go.1]\nflags.test_args.v = 2", true),
        ("vars.a = 1\nexpand.env.A = '{{a}}'", "[axis.go.1]\nvars.a = 2", true),
        ("env.A = 1", "[axis.go.1]\nremove.env = ['A']", true),
        ("max_concurrency = 1\nhidden = true", "[axis.go.1]\nmax_concurrency = 2", true),
    ] {
        let sandbox = Sandbox::new();
        let axis = if is_by_axis { "" } else { "[axis.go.1]" };
        sandbox.manifest(&format!("{args}{FAMILY}{lost}\n{winner}\n{axis}\n"));
        let said = sandbox.run(&["render"]).exits(0).says("overridden in every job").says("this wins");
        said.says(winner.lines().last().unwrap());
        let findings = sandbox.check(&[]).findings("manifest/no-effect");
        let lines: Vec<_> = findings.iter().map(|finding| finding["line"].clone()).collect();
        assert_eq!(lines, [json!(sandbox.line_of("jobs.toml", lost.lines().next().unwrap()))], "{lost}");
        if is_by_axis {
            sandbox.append("jobs.toml", "[axis.go.2]\n");
            assert_eq!(sandbox.check(&[]).findings("manifest/no-effect"), Vec::<Json>::new(), "{lost}");
        }
    }
    let built_on = format!("{args}{FAMILY}flags.test_args = '--skip=B'\n[axis.go.1]\nadd.skip = ['Slow']\ncpu = 1");
    assert_eq!(Sandbox::new().manifest(&built_on).check(&[]).findings("manifest/no-effect"), Vec::<Json>::new());
}

#[test]
fn an_axis_value_without_a_job_is_shown_with_what_leaves_it_out() {
    for cause in ["only.go = 1", "[[exclude]]\nreason = 'old'\nwhere.go = 2"] {
        let sandbox = Sandbox::new();
        sandbox.manifest(&format!("{FAMILY}{cause}\n[axis.go.1]\n[axis.go.2]\ncpu = 2"));
        sandbox.run(&["render"]).exits(0).says("no job has go=2").says(cause.lines().last().unwrap());
    }
}
