//! Manifests that share a tree keep out of each other's way.

use crate::guard::{EXTRA, committed};
use crate::moves::LINK;
use crate::support::Sandbox;

#[test]
fn import_and_init_pick_names_that_are_free() {
    let tree = Sandbox::tree();
    for team in ["a", "b"] {
        let directory = format!("config/jobs/{team}/releng");
        tree.write(&format!("{directory}/{team}.yaml"), format!("periodics:{}", EXTRA.replace("extra", team)));
        tree.run(&["import", &directory, "--into", &directory]).exits(0);
        tree.run(&["-C", &directory, "render", "--adopt"]).exits(0);
        tree.write(&format!("config/jobs/{team}/new/OWNERS"), "")
            .run(&["-C", &format!("config/jobs/{team}/new"), "init"])
            .exits(0);
    }
    assert!(tree.read("config/jobs/b/releng/jobs.toml").contains("name = \"b-releng\""));
    tree.run(&["render"]).exits(0);
    assert_eq!(tree.jobs("config/jobs/a/releng/a.yaml").len(), 1);
    assert_eq!(
        tree.jobs("config/jobs/example/example.yaml").len(),
        tree.jobs("config/jobs/example-2/example-2.yaml").len()
    );
}

#[test]
fn nothing_is_written_while_a_name_is_shared_even_with_a_broken_manifest() {
    for rest in ["", "[periodic.ci-c]\nintervall = 1", "[periodic", "[tree]\njobs = \"config/jobs/other\""] {
        let tree = committed("");
        let other = "config/jobs/other/jobs.toml";
        let before = tree.write(other, format!("version = 1\nname = \"example\"\n{rest}\n")).snapshot();
        for args in
            [&["render", "--config", "jobs.toml"][..], &["render", "--force"], &["promote", "ci-a", "--link", LINK]]
        {
            tree.run(args).exits(1).says("also named `example`");
        }
        assert!(tree.snapshot() == before, "{rest}");
    }
}

#[test]
fn from_the_root_each_command_finds_the_right_manifest() {
    let tree = Sandbox::tree();
    for team in ["a", "b"] {
        let text = Sandbox::new().manifest(&format!("[periodic.ci-{team}]")).read("jobs.toml");
        let own = text
            .replace("\"example\"\n", &format!("\"{team}\"\n"))
            .replace("jobs/example.yaml", &format!("jobs/{team}/{team}.yaml"));
        tree.write(&format!("config/jobs/{team}/jobs.toml"), own);
    }
    tree.run(&["render"]).exits(0).says("created config/jobs/a/a.yaml").says("created config/jobs/b/b.yaml");
    tree.write("jobs.toml", "version = 1\nname = \"tree\"\n");
    tree.run(&["promote", "ci-b", "--link", LINK]).exits(0).says("updated config/jobs/b/jobs.toml");
}
