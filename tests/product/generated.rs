//! Committed files that are derived from something else. `UPDATE=1 cargo test` refreshes them.

use crate::support::{Sandbox, assert_generated};

#[test]
fn the_rule_list_matches_the_rules() {
    assert_generated("docs/rules.md", &Sandbox::new().run(&["explain", "--all"]).exits(0).stdout);
}

#[test]
fn golden_is_the_shipped_manifests_output() {
    let sandbox = Sandbox::shipped();
    let mut rendered = sandbox.render().snapshot();
    rendered.remove("jobs.toml");
    for (path, content) in &rendered {
        assert_generated(path, std::str::from_utf8(content).unwrap());
    }
    let committed = Sandbox::new().copy(&crate::support::repository().join("golden"), "golden").snapshot();
    assert_eq!(committed.keys().collect::<Vec<_>>(), rendered.keys().collect::<Vec<_>>());
}
