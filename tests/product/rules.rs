//! Runs the bad and the good example of every rule, as `jobgen explain --all` prints them.
//!
//! An example is laid over `tests/fixtures/tree`. Each of its sections starts with one of:
//!
//! - `# in a periodic`, `# in a presubmit`, `# in a postsubmit`: fields of a new, otherwise sound
//!   job. `of ORG/REPO` and `in PATH` may follow. Maps merge, and `null` removes a field.
//! - `# in the container of a periodic` (and so on): fields of that job's container.
//! - `# in its container`: the same, for the job of the section before.
//! - `# in PATH`: text for the end of that file. A new `jobs.toml` starts from a small manifest.
//! - `# after jobgen render`: renders what stands so far. A manifest is also rendered at the end
//!   unless this was said.
//! - `# merged on DATE, then changed to`: commits what stands so far, and checks with `--base`.
//!   Job sections after it replace those before it.
//! - `# in a shallow clone`: cuts history off at that commit.
//! - `# in the registry hub.example.com`: its images. It is served on loopback, and checked with `--online`.
//! - `# checked with ARGS`: more arguments for `jobgen check`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use rayon::prelude::*;
use regex::Regex;
use serde_json::{Value as Json, json};

use crate::support::{Run, Sandbox, assert_generated};
use crate::web::Web;

const MANIFEST: &str = r#"version = 1
name = "example"
root = "."

[defaults]
file = "config/jobs/example/generated.yaml"
cluster = "k8s-infra-prow-build"
decorate = true
image = "example.com/runner:v1"
command = ["make", "test"]
cpu = 1
memory = "1Gi"
dashboards = ["sig-testing-misc"]
periodic.interval = "1h"
periodic.extra_refs = [{ org = "example", repo = "app", base_ref = "main" }]
"#;

const REGISTRY: &str = "# in the registry hub.example.com";
/// As long as an address on loopback, so that what is printed lines up alike.
const HUB: &str = "hub.example.com";

fn sound_job(kind: &str, number: usize) -> Json {
    let resources = json!({"cpu": 1, "memory": "1Gi"});
    let container = json!({"image": "example.com/runner:v1", "command": ["runner.sh"], "resources": {"requests": resources, "limits": resources}});
    let mut job = json!({
        "name": format!("example-{kind}-{number}"),
        "cluster": "k8s-infra-prow-build",
        "decorate": true,
        "annotations": {"testgrid-dashboards": "sig-testing-misc"},
        "spec": {"containers": [container]},
    });
    if kind == "periodic" {
        let clone = |repo: &str| json!({"org": "kubernetes", "repo": repo, "base_ref": "master", "path_alias": format!("k8s.io/{repo}")});
        merge(&mut job, json!({"interval": "1h", "extra_refs": [clone("kubernetes"), clone("test-infra")]}));
    }
    job
}

fn merge(lower: &mut Json, upper: Json) {
    match (lower, upper) {
        (Json::Object(lower), Json::Object(upper)) => {
            for (key, value) in upper {
                if value.is_null() {
                    drop(lower.remove(&key))
                } else {
                    merge(lower.entry(key).or_insert(Json::Null), value)
                }
            }
        }
        (lower, upper) => *lower = upper,
    }
}

struct ExampleJob {
    kind: String,
    repo: String,
    path: String,
    fields: Json,
}

fn write_jobs(tree: &Sandbox, jobs: &[ExampleJob]) {
    let mut files = BTreeMap::<&str, Json>::new();
    for job in jobs {
        let section = &mut files.entry(&job.path).or_default()[format!("{}s", job.kind)];
        let list = if job.kind == "periodic" { section } else { &mut section[&job.repo] };
        *list = list.as_array().into_iter().flatten().chain([&job.fields]).cloned().collect();
    }
    for (path, content) in files {
        tree.write(path, format!("{content:#}\n"));
    }
}

static HEADING: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m)^# (in .+|after jobgen render|merged on \S+, then changed to|checked with .+)$").unwrap()
});
static JOB_HEADING: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^in (the container of )?a (periodic|presubmit|postsubmit)(?: of (\S+))?(?: in (\S+))?$").unwrap()
});

/// The tree that an example describes, and the arguments that check it.
fn set_up(example: &str) -> (Sandbox, Vec<&str>) {
    let tree = Sandbox::tree();
    let (mut jobs, mut args, mut rendered) = (Vec::<ExampleJob>::new(), Vec::new(), false);
    let render = || tree.path("jobs.toml").exists().then(|| tree.run(&["render"]));
    let registry = example.strip_prefix(REGISTRY).map(|rest| Web::registry(rest.split('#').next().unwrap()).host);
    for (title, body) in HEADING.captures_iter(example).zip(HEADING.split(example).skip(1)) {
        let (title, body) = (title.get(1).unwrap().as_str(), format!("{}\n", body.trim_matches('\n')));
        let body = registry.iter().fold(body, |body, host| body.replace(HUB, host));
        let fields = || serde_yaml::from_str::<Option<Json>>(&body).unwrap().unwrap_or(json!({}));
        if let Some(parts) = JOB_HEADING.captures(title) {
            let part = |index, default| parts.get(index).map_or(default, |found| found.as_str()).to_owned();
            let mut job = sound_job(&parts[2], jobs.len() + 1);
            merge(if parts.get(1).is_some() { &mut job["spec"]["containers"][0] } else { &mut job }, fields());
            jobs.push(ExampleJob {
                kind: part(2, ""),
                repo: part(3, "example/app"),
                path: part(4, "config/jobs/example/example.yaml"),
                fields: job,
            });
        } else if title == "in its container" {
            merge(&mut jobs.last_mut().unwrap().fields["spec"]["containers"][0], fields());
        } else if let Some(host) = registry.as_ref().filter(|_| title.ends_with(HUB)) {
            tree.write("jobs.toml", format!("version = 1\nname = \"example\"\nonline.hosts = [\"{host}\"]\n"));
            tree.commit("2026-09-01");
            args.extend(["--online", "--base", "HEAD"]);
        } else if title == "in a shallow clone" {
            let date = tree.git(&["log", "-1", "--format=%cs"]);
            let cut = tree.git_on(&date, &["commit-tree", "HEAD^{tree}", "-p", "HEAD", "-m", "cut"]);
            tree.write(".git/shallow", format!("{cut}\n")).git(&["reset", "--soft", &cut]);
        } else if let Some(path) = title.strip_prefix("in ") {
            let is_new_manifest = path == "jobs.toml" && !tree.path(path).exists() && !body.starts_with("version");
            tree.append(path, if is_new_manifest { MANIFEST } else { "" }).append(path, &body);
        } else if let Some(more) = title.strip_prefix("checked with ") {
            args.extend(more.split(' '));
        } else if let Some(date) = title.strip_prefix("merged on ") {
            write_jobs(&tree, &std::mem::take(&mut jobs));
            render();
            tree.commit(&date[..10]);
            args.extend(["--base", "HEAD"]);
        } else {
            rendered = render().is_some();
        }
    }
    write_jobs(&tree, &jobs);
    if !rendered {
        render();
    }
    (tree, args)
}

fn check_example(example: &str) -> Run {
    let (tree, args) = set_up(example);
    tree.check(&args)
}

#[test]
fn the_fixture_tree_and_the_sound_jobs_have_no_findings() {
    let run = check_example("# in a periodic\n# in a presubmit\n# in a postsubmit\n").exits(0);
    assert_eq!(run.findings(""), Vec::<Json>::new());
}

/// Each rule's name and page. `RULE=prefix cargo test every_rule` takes only some.
fn pages() -> Vec<(String, String)> {
    let manual = Sandbox::new().run(&["explain", "--all"]).exits(0).stdout;
    let only = std::env::var("RULE").unwrap_or_default();
    let pages = manual.split("\n### ").skip(1).filter(|page| page.starts_with(&only));
    let pages: Vec<_> = pages.map(|page| (page.lines().next().unwrap().to_owned(), page.to_owned())).collect();
    assert!(!pages.is_empty());
    pages
}

fn example<'p>(page: &'p str, label: &str) -> &'p str {
    let block = page.split_once(&format!("\n{label}:\n\n```")).unwrap().1;
    block.split_once('\n').unwrap().1.split("\n```").next().unwrap()
}

/// All that a user reads, other rules' findings included, is kept in `tests/diagnostics`.
#[test]
fn every_rule_prints_its_diagnostic_for_its_bad_example() {
    pages().par_iter().for_each(|(name, page)| {
        let (tree, mut args) = set_up(example(page, "Bad"));
        // A PATH keeps tidy-ups from folding.
        args.push(".");
        if !args.contains(&"--today") {
            args.extend(["--today", "2026-10-01"]);
        }
        let run = tree.run(&[&["check"], &args[..]].concat()).says(&format!("[{name}]: "));
        // How many rules were skipped changes with every new one.
        let printed: String =
            run.stdout.split_inclusive('\n').filter(|line| !line.starts_with("note: skipped")).collect();
        let printed = Regex::new(r"127\.0\.0\.1:\d{5}").unwrap().replace_all(&printed, HUB);
        assert_generated(&format!("tests/diagnostics/{name}.txt"), &printed);
    });
}

#[test]
fn every_rule_with_a_fix_mends_its_bad_example() {
    let failure = |(name, page): &(String, String)| {
        let flags = page.split_once("\nFix: `check ")?.1.split('`').next()?;
        // Rendering this example changes a job, which no safe fix may.
        let flags = if name == "manifest/stale" { "--fix --unsafe-fixes" } else { flags };
        let (tree, args) = set_up(example(page, "Bad"));
        let run = tree.run(&[&["check"], &args[..], &flags.split(' ').collect::<Vec<_>>()].concat());
        let is_left = tree.check(&args).findings(name).iter().any(|finding| finding["rule"] == **name);
        Some(is_left.then(|| format!("{name}:\n{:.1500}{}", run.stdout, run.stderr)))
    };
    let outcomes: Vec<_> = pages().par_iter().filter_map(failure).collect();
    assert!(outcomes.len() > 35 || std::env::var("RULE").is_ok(), "only {} rules have a fix", outcomes.len());
    assert!(outcomes.iter().all(Option::is_none), "{}", outcomes.into_iter().flatten().collect::<String>());
}

#[test]
fn every_rule_passes_its_good_example() {
    let failure = |(name, page): &(String, String)| {
        let run = check_example(example(page, "Good"));
        (run.code == 2 || run.findings(name).iter().any(|finding| finding["rule"] == **name))
            .then(|| format!("{name}:\n{:.1500}{}", run.stdout, run.stderr))
    };
    let failures: Vec<String> = pages().par_iter().filter_map(failure).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

/// A job may be spared a rule that the one before it has passed, but never where they differ in what the rule reads.
#[test]
fn every_rule_finds_its_bad_job_right_after_its_good_one() {
    let one_job = Regex::new(r"^# in (the container of )?a \w+\n[^#]*$").unwrap();
    let pairs = Vec::from_iter(pages().into_iter().filter_map(|(name, page)| {
        let [good, bad] = ["Good", "Bad"].map(|label| Some(example(&page, label)).filter(|it| one_job.is_match(it)));
        Some((name, format!("{}\n{}\n", good?, bad?)))
    }));
    assert!(pairs.len() > 50 || std::env::var("RULE").is_ok(), "only {} examples are one job", pairs.len());
    pairs.par_chunks(16).for_each(|pairs| {
        let run = check_example(&String::from_iter(pairs.iter().map(|(_, jobs)| jobs.as_str())));
        for (at, (name, _)) in pairs.iter().enumerate() {
            // An example may name its job.
            let is_bad = |job: &str| !job.starts_with("example-") || job.ends_with(&format!("-{}", 2 * at + 2));
            assert!(run.findings(name).iter().any(|it| it["job"].as_str().is_none_or(is_bad)), "{name}");
        }
    });
}
