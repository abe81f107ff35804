//! Imports run one way, in the order that `ARCHITECTURE.md` gives.

use std::collections::BTreeMap;

use regex::Regex;

use crate::support::{Sandbox, repository};

#[test]
fn each_module_imports_only_from_rows_above_its_own() {
    let page = std::fs::read_to_string(repository().join("ARCHITECTURE.md")).unwrap();
    let rows =
        page.split("\n## ").nth(1).unwrap().lines().filter_map(|line| line.strip_prefix("| `")?.split('|').next());
    let row_of: BTreeMap<&str, usize> = rows
        .enumerate()
        .flat_map(|(row, names)| names.split(',').map(move |name| (name.trim_matches([' ', '`']), row)))
        .collect();
    let import = Regex::new(r"crate::(?:(\w+)|\{([\w, ]+)\})").unwrap();
    let mut upward = Vec::new();
    for (path, content) in Sandbox::new().copy(&repository().join("src"), ".").snapshot() {
        let module = path.split(['/', '.']).next().unwrap();
        if path.ends_with(".rs") && !["lib", "main"].contains(&module) {
            let text = String::from_utf8(content).unwrap();
            let used = import
                .captures_iter(&text)
                .flat_map(|found| found.get(1).or(found.get(2)).unwrap().as_str().split(", "));
            let row = |name: &str| *row_of.get(name).unwrap_or_else(|| panic!("`{name}` is not in the table"));
            upward.extend(
                used.filter(|used| *used != module && row(used) >= row(module))
                    .map(|used| format!("{path} imports {used}")),
            );
        }
    }
    upward.dedup();
    assert_eq!(upward, Vec::<String>::new());
}
