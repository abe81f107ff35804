//! `jobgen diff` on the real tree.

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;
use serde_yaml::{Mapping, Value};

use crate::support::Sandbox;
use crate::{shared, test_infra};

fn yaml_files(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| yaml_files(&entry.unwrap().path())).collect(),
        Err(_) => {
            path.extension().filter(|it| *it == "yaml" || *it == "yml").map(|_| path.to_owned()).into_iter().collect()
        }
    }
}

fn diff_with_original(tree: &Sandbox) -> String {
    tree.run(&["diff", shared("test-infra").to_str().unwrap(), "."]).exits(0).stdout
}

/// Applies merge keys as Prow does, where they are written, and reverses the order of all keys.
fn reshape(value: &mut Value) {
    match value {
        Value::Sequence(items) => items.iter_mut().for_each(reshape),
        Value::Mapping(map) => {
            let mut merged = Mapping::new();
            for (key, mut value) in std::mem::take(map) {
                reshape(&mut value);
                match value {
                    Value::Mapping(more) if key == "<<" => merged.extend(more),
                    value => drop(merged.insert(key, value)),
                }
            }
            map.extend(merged.into_iter().collect::<Vec<_>>().into_iter().rev());
        }
        _ => {}
    }
}

#[test]
fn a_tree_rewritten_by_another_library_has_no_changes() {
    let tree = test_infra();
    // serde_yaml follows YAML 1.2, to which `0400` is no octal number and `yes` is no boolean.
    let octal = Regex::new(r"(?m)(defaultMode|mode): 0([0-7]+)").unwrap();
    let bare_word = Regex::new(r"(?mi)^( *(?:- |(?:- )?value: |[a-z/.-]+-[a-z-]+: ))(y|n|yes|no|on|off)$").unwrap();
    let mut moved = Vec::new();
    for path in yaml_files(&tree.path("config/jobs")) {
        let text = fs::read_to_string(&path).unwrap();
        let mut file: Value = serde_yaml::from_str(&octal.replace_all(&text, "$1: 0o$2")).unwrap();
        reshape(&mut file);
        moved.extend(file.get_mut("periodics").and_then(Value::as_sequence_mut).and_then(Vec::pop));
        fs::write(&path, &*bare_word.replace_all(&serde_yaml::to_string(&file).unwrap(), "$1'$2'")).unwrap();
    }
    assert!(moved.len() > 100);
    tree.write("config/jobs/moved.yaml", serde_json::json!({"periodics": moved}).to_string());
    assert_eq!(diff_with_original(&tree), "No changes.\n");
}

#[test]
fn an_image_bump_takes_at_most_forty_lines() {
    let tree = test_infra();
    let tag = Regex::new(r":v20\d{6}-[0-9a-f]{7,10}").unwrap();
    for path in yaml_files(&tree.path("config")) {
        fs::write(&path, &*tag.replace_all(&fs::read_to_string(&path).unwrap(), ":v20990101-0123456789")).unwrap();
    }
    let text = diff_with_original(&tree);
    assert!(
        text.contains("Jobs: 6079 changed.") && text.contains("kubekins-e2e") && text.lines().count() <= 40,
        "{text}"
    );
}
