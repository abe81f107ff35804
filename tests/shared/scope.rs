//! A PATH and the editor spare the other jobs their rules, and must lose no finding by that.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;

use crate::test_infra;
use crate::typing::Editor;

#[test]
fn a_file_alone_has_the_findings_that_it_has_in_the_whole_tree() {
    let tree = test_infra();
    let all = tree.check(&[]).findings("");
    let of_rule = BTreeMap::from_iter(all.iter().map(|it| (it["rule"].as_str(), it["file"].as_str().unwrap())));
    assert!(of_rule.len() > 20);
    of_rule.par_iter().for_each(|(_, &file)| {
        let alone = tree.check(&[file]).findings("");
        let [expected, found] = [&all, &alone].map(|list| Vec::from_iter(list.iter().filter(|it| it["file"] == file)));
        assert_eq!(found, expected, "{file}");
    });
}

/// Gives each `stride`th line of a file the value that its key has in `donor`, or else a slip of the keyboard.
fn grafted(text: &str, donor: &str, stride: usize) -> String {
    let mut donated = BTreeMap::<&str, Vec<&str>>::new();
    for (key, value) in donor.lines().filter_map(|line| line.split_once(": ")) {
        donated.entry(key).or_default().push(value);
    }
    let line = |(at, line): (usize, &str)| {
        let key = line.split_once(": ").map(|(key, _)| key).filter(|_| !line.contains(['&', '*', '|', '>', '#']));
        let values = key.and_then(|key| donated.get(key)).map(|it| it[at % it.len()]);
        match key.zip(values.filter(|it| it.chars().all(|it| it.is_alphanumeric() || "-./, ".contains(it)))) {
            _ if at % stride != 0 => line.to_owned(),
            Some((key, value)) => format!("{key}: {value}"),
            None if line.ends_with(char::is_alphabetic) && !line.contains(['&', '*']) => format!("{line}x"),
            None => line.to_owned(),
        }
    };
    text.lines().enumerate().map(line).map(|it| it + "\n").collect()
}

#[test]
fn a_keystroke_has_the_findings_of_check() {
    let step = std::env::var("JOBGEN_STEP").map_or(25, |it| it.parse().unwrap());
    let rules_seen = |half: usize| {
        let tree = test_infra();
        let is_jobs = |path: &String| path.starts_with("config/jobs/") && path.ends_with(".yaml");
        let (files, mut seen) = (Vec::from_iter(tree.snapshot().into_keys().filter(is_jobs)), BTreeSet::new());
        for pair in files.windows(2).skip(half * step).step_by(2 * step) {
            let (donor, own) = (tree.read(&pair[0]), tree.read(&pair[1]));
            let mut editor = Editor::open(&tree, &pair[1]);
            for text in [grafted(&own, &donor, 1), grafted(&own, &donor, 7), grafted(&donor, &own, 11), own] {
                seen.extend(editor.agrees_with_check(&text));
            }
        }
        seen
    };
    let seen: BTreeSet<String> = (0..2).into_par_iter().flat_map(rules_seen).collect();
    assert!(seen.len() > 40, "{seen:?}");
}
