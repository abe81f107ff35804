//! The ways to install jobgen. Each compiles it, so `cargo test` leaves them to `.ci/run`.

#[path = "../support/mod.rs"]
mod support;

use support::{Run, Sandbox, repository};

/// Runs cargo with the build directory and the settings of the tests, whose dependencies are built already.
fn cargo(sandbox: &Sandbox, args: &[&str]) {
    let target = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap();
    let mut cargo = sandbox.command(env!("CARGO"));
    cargo.args(args).arg("--config").arg(repository().join(".cargo/config.toml"));
    Run::of(cargo.env("CARGO_TARGET_DIR", target)).exits(0);
}

fn install_and_start(sandbox: &Sandbox, from: &[&str]) {
    cargo(sandbox, &[&["install", "--locked", "--debug", "--root", "installed"], from].concat());
    let empty = Sandbox::new();
    for command in ["init", "render", "check"] {
        Run::of(empty.command(sandbox.path("installed/bin/jobgen").to_str().unwrap()).arg(command)).exits(0);
    }
}

#[test]
fn from_the_packaged_crate() {
    let sandbox = Sandbox::new();
    let manifest = repository().join("Cargo.toml");
    cargo(
        &sandbox,
        &[
            "package",
            "--no-verify",
            "--allow-dirty",
            "--manifest-path",
            manifest.to_str().unwrap(),
            "--target-dir",
            ".",
        ],
    );
    let name = format!("jobgen-{}", env!("CARGO_PKG_VERSION"));
    Run::of(sandbox.command("tar").args(["-xzf", &format!("package/{name}.crate")])).exits(0);
    install_and_start(&sandbox, &["--path", &name]);
}

#[test]
fn from_a_git_url() {
    install_and_start(&Sandbox::new(), &["--git", &format!("file://{}", repository().display())]);
}

/// Through pre-commit itself, with the hook's own settings and the binary that is built already.
#[test]
fn the_pre_commit_hook_guards_commits_ranges_and_merges() {
    const JOBS: &str = "config/jobs/kubernetes/base.yaml";
    let (tree, home) = (Sandbox::tree(), Sandbox::new());
    let program = std::env::var("PRE_COMMIT").unwrap_or_else(|_| "pre-commit".to_owned());
    let hooks = repository().join(".pre-commit-hooks.yaml");
    let mut hook = home.copy(&hooks, "hooks").yaml("hooks")[0].take();
    hook["entry"] = hook["entry"].as_str().unwrap().replacen("jobgen", support::binary(), 1).into();
    hook["language"] = "system".into();
    tree.write(
        ".pre-commit-config.yaml",
        serde_json::json!({"repos": [{"repo": "local", "hooks": [hook]}]}).to_string(),
    );
    let run =
        |program: &str, args: &[&str]| Run::of(tree.command(program).args(args).env("PRE_COMMIT_HOME", &home.root));
    let commit = || {
        run(
            "git",
            &["-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--all", "--message=change"],
        )
    };
    run(&program, &["validate-manifest", hooks.to_str().unwrap()]).exits(0);

    let sound = tree.commit("2026-01-01");
    tree.edit(JOBS, "interval: 1h", "interval: 1d").commit("2026-01-02");
    run(&program, &["run", "--all-files"]).exits(1).says("prow/invalid-interval");
    run(&program, &["run", "--from-ref", &sound, "--to-ref", "HEAD"]).exits(1).says("prow/invalid-interval");
    tree.git(&["branch", "topic"]);
    tree.edit(JOBS, "sig-release-master-informing,", "sig-release-master-blocking,").commit("2026-01-03");
    tree.git(&["checkout", "--quiet", "topic"]);
    tree.write("README", "").commit("2026-01-04");

    run(&program, &["install"]).exits(0);
    // Neither master's own move nor the old fault is this branch's.
    tree.git(&["merge", "--quiet", "--no-commit", "--no-ff", "master"]);
    commit().exits(0);
    tree.git(&["rm", "--quiet", "config/tests/jobs/policy/presubmit-jobs.yaml", "config/testgrids/default.yaml"]);
    commit().exits(1).says("error[");
}

#[test]
fn sarif_fits_its_schema() {
    let schema = std::env::var("SARIF_SCHEMA").expect("`.ci/run` sets SARIF_SCHEMA");
    let schema = serde_json::from_slice(&std::fs::read(schema).unwrap()).unwrap();
    let validator = jsonschema::options().should_validate_formats(true).build(&schema).unwrap();
    let tree = Sandbox::tree();
    tree.write("config/jobs/é #1.yaml", "periodics:\n- {name: \"{a}\", cron: x}\n- {name: \"{a}\", interval: 1h}\n");
    tree.remove("config/testgrids/default.yaml");
    let mut log = tree.run(&["check", "--format", "sarif"]).exits(1).says("relatedLocations").json();
    validator.validate(&log).unwrap();
    log["runs"][0]["results"][0]["level"] = "grave".into();
    assert!(!validator.is_valid(&log));
}
