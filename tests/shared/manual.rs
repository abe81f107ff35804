//! The getting-started page, on the tree whose output it shows.

use crate::{pages, support, test_infra};

#[test]
fn a_newcomer_sees_what_the_page_shows() {
    let (tree, path) = (test_infra(), "docs/getting-started.md");
    tree.commit("2026-01-01");
    let page = std::fs::read_to_string(support::repository().join(path)).unwrap();
    pages::follow(path, &page, |script| pages::shell(&tree, script));
}
