//! The whole benchmark: `cargo bench`, or `cargo bench -- PART...` for some of it. It prints the
//! tables of `docs/performance.md`, which describes the method.

#[path = "../../tests/support/editor.rs"]
mod editor;
mod inputs;
mod measure;
#[path = "../../tests/support/mod.rs"]
mod support;

use std::path::PathBuf;

use measure::{Cost, Subject, compare};
use support::Sandbox;

// The bare parse gets the allocator that jobgen has.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() {
    let mut args: Vec<String> = std::env::args().skip(1).collect();
    if let [flag, directory] = &args[..]
        && flag == "--bare-parse"
    {
        return measure::bare_parse(directory.as_ref());
    }
    args.retain(|arg| !arg.starts_with('-'));
    let parts: [(&str, fn()); 10] = [
        ("check", check),
        ("search", search),
        ("history", history),
        ("edit", edit),
        ("lsp", lsp),
        ("tree", tree),
        ("matrix", matrix),
        ("shapes", shapes),
        ("review", review),
        ("limits", limits),
    ];
    for (name, part) in parts.into_iter().filter(|(name, _)| args.is_empty() || args.iter().any(|arg| arg == name)) {
        println!("\n## {name}\n");
        part();
    }
}

fn shared(path: &str) -> PathBuf {
    let top = std::env::var_os("JOBGEN_SHARED").map_or_else(|| support::repository().join("../shared"), PathBuf::from);
    top.join(path).canonicalize().expect("the benchmark needs test-infra's config in ../shared or $JOBGEN_SHARED")
}

fn real_tree(sandbox: &Sandbox, to: &str) {
    sandbox.copy(&shared("test-infra"), to);
}

fn ratio(label: &str, a: Cost, b: Cost) {
    println!("- {label}: {:.3}", a.seconds / b.seconds);
}

fn check() {
    let sandbox = Sandbox::new();
    real_tree(&sandbox, "old");
    real_tree(&sandbox, "new");
    inputs::bump_images(&sandbox, "new");
    let this = std::env::current_exe().unwrap();
    let suite = shared("suites/e2e-v1.35.xml");
    let [check, parse, yardstick, diff, coverage] = compare(
        &sandbox,
        7,
        [
            Subject::jobgen("`check`, every rule", &["-C", "old", "check"]),
            Subject::other("bare parse of the job files, two cores", &this, &["--bare-parse", "old/config/jobs"]),
            Subject::other(
                "yardstick",
                "python3".as_ref(),
                &[shared("reference/yardstick.py").to_str().unwrap(), "old"],
            ),
            Subject::jobgen("`diff` of an image bump", &["diff", "old", "new"]),
            Subject::jobgen(
                "`coverage` with the e2e suite",
                &["-C", "old", "coverage", "--suite", suite.to_str().unwrap()],
            ),
        ],
    );
    ratio("coverage / check", coverage, check);
    ratio("yardstick / check", yardstick, check);
    ratio("check / bare parse", check, parse);
    ratio("diff / check", diff, check);
    if let Ok(before) = std::env::var("JOBGEN_BEFORE") {
        let args = ["-C", "old", "check"];
        let subjects =
            [Subject::jobgen("`check`", &args), Subject::other("`check` of JOBGEN_BEFORE", before.as_ref(), &args)];
        let [now, before] = compare(&sandbox, 15, subjects);
        ratio("check / check before", now, before);
    }
}

/// The same tree three times: where jobgen looks first, mapped by `plugins.yaml`, and known only by its content.
fn search() {
    let sandbox = Sandbox::new();
    for copy in ["usual", "mapped", "unmapped"] {
        real_tree(&sandbox, copy);
        if copy != "usual" {
            let [from, to] =
                ["config.yaml", "main.yaml"].map(|name| sandbox.path(&format!("{copy}/config/prow/{name}")));
            std::fs::rename(from, to).unwrap();
        }
    }
    let maps = "config_updater:\n  maps:\n    config/prow/main.yaml: {}\n    config/jobs/**/*.yaml: {}\n";
    sandbox.write("mapped/config/plugins.yaml", maps);
    let check = |label, copy| Subject::jobgen(label, &["-C", copy, "check", "--profile", "prow"]);
    let [whole, usual, mapped, unmapped] = compare(
        &sandbox,
        7,
        [
            Subject::jobgen("`check`, every rule", &["-C", "usual", "check"]),
            check("Prow's rules, test-infra's layout", "usual"),
            check("Prow's rules, layout from plugins.yaml", "mapped"),
            check("Prow's rules, layout from content", "unmapped"),
        ],
    );
    for (label, cost) in [("plugins.yaml", mapped), ("content", unmapped)] {
        println!("- search by {label} / check: {:.2}", (cost.seconds - usual.seconds) / whole.seconds);
    }
}

fn history() {
    let sandbox = Sandbox::new();
    let (path, listed) = ("config/jobs/kubernetes/sig-node/crio.yaml", "testgrid-dashboards: sig-node-cri-o\n");
    match std::env::var("JOBGEN_CLONE") {
        Ok(clone) => drop(sandbox.git(&["clone", "--quiet", "--shared", &clone, "."])),
        Err(_) => {
            println!("The history is made up, and flatters `status`. Name a clone of test-infra in JOBGEN_CLONE.\n");
            real_tree(&sandbox, ".");
            inputs::history(&sandbox);
        }
    }
    let base = ["check", "--base", "HEAD", "--today", "2026-12-01"];
    sandbox.edit(path, "interval: 1h", "interval: 2h");
    let [plain, idle] = compare(
        &sandbox,
        7,
        [Subject::jobgen("`check`", &["check"]), Subject::jobgen("`check --base`, no job moves", &base)],
    );
    ratio("no move / check", idle, plain);
    sandbox.edit(path, listed, &listed.replace(": ", ": sig-release-master-informing, "));
    let moved = Subject::jobgen("`check --base`, one promotion", &base);
    let log = "log --first-parent --diff-merges=first-parent --raw --no-renames -- config/jobs config/testgrids config/prow/config.yaml";
    let [_, _, status, log] = compare(
        &sandbox,
        5,
        [
            moved,
            Subject::jobgen("`diff --base`, the same, back to the job's creation", &["diff", "--base", "HEAD"]),
            Subject::jobgen("`status`, back to each job's creation", &["status"]),
            Subject::other("`git log --raw` of the config", "git".as_ref(), &log.split(' ').collect::<Vec<_>>()),
        ],
    );
    ratio("status / git log", status, log);
    assert!(sandbox.run(&["diff", "--base", "HEAD"]).stdout.contains("informing"));
}

fn edit() {
    let sandbox = Sandbox::new();
    real_tree(&sandbox, ".");
    sandbox.commit("2026-01-01");
    let many = ["--where", "file=config/jobs/kubernetes-sigs", "--where", "name~^pull-"];
    let listed = sandbox.run(&[&["list", "--format", "json"], &many[..]].concat()).json();
    let jobs = listed["jobs"].as_array().unwrap().iter();
    let by_hand = jobs.filter(|job| !sandbox.read(job["file"].as_str().unwrap()).starts_with('#'));
    let mut names: Vec<&str> = by_hand.map(|job| job["name"].as_str().unwrap()).collect();
    names.truncate(1_000);
    let dry_run = ["edit", "--dry-run", "env.GOMAXPROCS=7"];
    let (one, thousand) = ([&dry_run[..], &["ci-node-crio-conformance"]].concat(), [&dry_run[..], &names].concat());
    sandbox.run(&thousand).exits(0);
    sandbox.edit("config/jobs/kubernetes/sig-node/crio.yaml", "interval: 1h", "interval: 2h");
    let [check, one, thousand] = compare(
        &sandbox,
        5,
        [
            Subject::jobgen("`check --base`", &["check", "--base", "HEAD"]),
            Subject::jobgen("`edit` of one job", &one),
            Subject::jobgen("`edit` of 1,000 jobs", &thousand),
        ],
    );
    ratio("edit of one job / check --base", one, check);
    ratio("edit of 1,000 jobs / check --base", thousand, check);
}

fn lsp() {
    let sandbox = Sandbox::new();
    real_tree(&sandbox, ".");
    for name in ["crio.yaml", "sig-node-presubmit.yaml"] {
        let path = format!("config/jobs/kubernetes/sig-node/{name}");
        let (text, mut editor) = (sandbox.read(&path), editor::Editor::open(&sandbox, &path));
        let (mut times, mut sizes) = (Vec::new(), Vec::new());
        for edit in 0..300 {
            let slip = format!("decorate{edit}");
            times.push(editor.time(&text.replacen("decorate:", &format!("{slip}:"), 1), &slip));
            sizes.push(editor.resident_mebibytes());
        }
        let [check] = compare(&sandbox, 7, [Subject::jobgen("`check`", &["check"])]);
        let peak = |sizes: &[f64]| sizes.iter().copied().fold(0.0, f64::max);
        times.sort_by(f64::total_cmp);
        let keystroke = Cost { seconds: times[times.len() / 2], mebibytes: peak(&sizes) };
        println!(
            "| from a keystroke in {name} to its findings | {:.3} | {:.0} |",
            keystroke.seconds, keystroke.mebibytes
        );
        ratio("keystroke / check", keystroke, check);
        println!(
            "- MiB over the first and the last 100 of 300 edits: {:.0}, {:.0}",
            peak(&sizes[..100]),
            peak(&sizes[200..])
        );
    }
}

fn growth(label: &str, small: Cost, large: Cost) {
    println!(
        "- {label}: time × {:.1}, memory × {:.1}",
        large.seconds / small.seconds,
        large.mebibytes / small.mebibytes
    );
}

fn tree() {
    let sandbox = Sandbox::new();
    for (name, times) in [("small", 1), ("large", 10)] {
        for side in ["old", "new"] {
            real_tree(&sandbox, &format!("{name}/{side}"));
            inputs::multiply(&sandbox, &format!("{name}/{side}"), times);
        }
        inputs::bump_images(&sandbox, &format!("{name}/new"));
    }
    let [check, check_large, diff, diff_large] = compare(
        &sandbox,
        5,
        [
            Subject::jobgen("`check`, 6,079 jobs", &["-C", "small/old", "check"]),
            Subject::jobgen("`check`, 60,790 jobs", &["-C", "large/old", "check"]),
            Subject::jobgen("`diff`, 6,079 jobs", &["-C", "small", "diff", "old", "new"]),
            Subject::jobgen("`diff`, 60,790 jobs", &["-C", "large", "diff", "old", "new"]),
        ],
    );
    growth("check", check, check_large);
    growth("diff", diff, diff_large);
}

fn matrix() {
    let sandbox = Sandbox::new();
    for (name, jobs) in [("small", 2_500), ("large", 25_000)] {
        for (side, tag) in [("old", "v1"), ("new", "v2")] {
            sandbox.write(&format!("{name}/{side}/jobs.toml"), inputs::matrix(jobs, tag));
            sandbox.run(&["-C", &format!("{name}/{side}"), "render"]).exits(0).says(&format!("Rendered {jobs} jobs"));
        }
    }
    let render = |label, name: &str| {
        Subject::jobgen(label, &["render", "--config", &format!("{name}/old/jobs.toml"), "--out", measure::FRESH])
    };
    let [render, render_large, check, check_large, diff, diff_large] = compare(
        &sandbox,
        5,
        [
            render("`render`, 2,500 jobs", "small"),
            render("`render`, 25,000 jobs", "large"),
            Subject::jobgen("`check`, 2,500 jobs", &["-C", "small/old", "check"]),
            Subject::jobgen("`check`, 25,000 jobs", &["-C", "large/old", "check"]),
            Subject::jobgen("`diff`, 2,500 jobs", &["-C", "small", "diff", "old", "new"]),
            Subject::jobgen("`diff`, 25,000 jobs", &["-C", "large", "diff", "old", "new"]),
        ],
    );
    growth("render", render, render_large);
    growth("check", check, check_large);
    growth("diff", diff, diff_large);
}

fn shapes() {
    for ((label, command, small), (_, _, large)) in inputs::shapes(1_000).into_iter().zip(inputs::shapes(10_000)) {
        let sandbox = Sandbox::new();
        let subjects = [("small", small), ("large", large)].map(|(size, (path, content))| {
            sandbox.copy(&support::repository().join("tests/fixtures/tree"), size);
            sandbox.write(&format!("{size}/{path}"), content);
            let args = format!("-C {size} {command}").replace("FRESH", &format!("../{}", measure::FRESH));
            Subject::jobgen(label, &args.split(' ').collect::<Vec<_>>())
        });
        let [small, large] = compare(&sandbox, 5, subjects);
        growth(label, small, large);
    }
}

/// `status` and `diff` on one file of listed jobs, of which all or a tenth change.
fn review() {
    const FILE: &str = "config/jobs/many.yaml";
    let job = |name: &str, suite: &str| {
        let board = "annotations: {testgrid-dashboards: sig-release-master-informing}";
        let pod = format!("spec: {{containers: [{{image: alpine, command: [run, --suite={suite}]}}]}}");
        format!("- {{name: {name}, interval: 1h, decorate: true, {board}, {pod}}}\n")
    };
    let (sandbox, plain) = (Sandbox::new(), job("ci-@", "a@"));
    let write = |changed: &str, step: usize| {
        for (size, count) in [("small", 2_000), ("large", 20_000)] {
            let jobs = (0..count).map(|at| if at % step == 0 { changed } else { &plain }.replace('@', &at.to_string()));
            sandbox.write(&format!("{size}/{FILE}"), format!("periodics:\n{}", String::from_iter(jobs)));
        }
    };
    let measure = |label: &'static str, command: &[&str]| {
        let subjects = ["small", "large"].map(|size| Subject::jobgen(label, &[&["-C", size], command].concat()));
        let [small, large] = compare(&sandbox, 5, subjects);
        growth(label, small, large);
    };
    write(&plain, 1);
    sandbox.commit("2026-01-01");
    measure("`status`", &["status"]);
    for (all, tenth, changed) in [
        ("`diff`, all edited", "`diff`, a tenth edited", job("ci-@", "b@")),
        ("`diff`, all renamed", "`diff`, a tenth renamed", job("ci-new-@", "a@")),
        ("`diff`, as many added", "`diff`, a tenth added", plain.clone() + &job("ci-new-@", "b@")),
        ("`diff`, all removed", "`diff`, a tenth removed", String::new()),
    ] {
        for (label, step) in [(all, 1), (tenth, 10)] {
            write(&changed, step);
            measure(label, &["diff", "--base", "HEAD"]);
        }
    }
}

fn limits() {
    let sandbox = Sandbox::new();
    let subjects = inputs::past_limits().map(|(label, files)| {
        let directory = label.replace(' ', "-");
        for (path, content) in files {
            sandbox.write(&format!("{directory}/{path}"), content);
        }
        sandbox.run(&["-C", &directory, "check"]).exits(1).says("limit");
        Subject::jobgen(label, &["-C", &directory, "check"])
    });
    compare(&sandbox, 3, subjects);
}
