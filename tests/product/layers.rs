//! Imports run one way: between rooms in the order that `ARCHITECTURE.md` gives, and without a cycle
//! between the modules of any directory.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;

use crate::support::{Sandbox, repository};

type Module = Vec<String>;

/// Each module's source, without its comments and tests.
fn modules() -> BTreeMap<Module, String> {
    let comment = Regex::new(r"(?m)^\s*//.*$").unwrap();
    let module = |(path, content): (String, Vec<u8>)| {
        let path = path.strip_suffix(".rs").filter(|path| !["lib", "main"].contains(path))?;
        let text = String::from_utf8(content).unwrap();
        let text = comment.replace_all(text.split("#[cfg(test)]").next().unwrap(), "").into_owned();
        Some((path.trim_end_matches("/mod").split('/').map(str::to_owned).collect(), text))
    };
    Sandbox::new().copy(&repository().join("src"), ".").snapshot().into_iter().filter_map(module).collect()
}

/// The whole paths that `a::{b, c::d}` names.
fn spelled_out(text: &str, module: &Module) -> Vec<Module> {
    static PATH: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?-u)(?:\b(crate|super|self)|\buse (\w+))((?:::\w+)*)(?:::\{([ -:<-~\n]*)\};)?").unwrap()
    });
    let mut paths = Vec::new();
    for found in PATH
        .captures_iter(&text.replace("use crate", "crate").replace("use super", "super").replace("use self", "self"))
    {
        let words =
            |text: &str| text.split("::").filter(|word| !word.is_empty()).map(str::to_owned).collect::<Module>();
        let start = match found.get(1).map(|word| word.as_str()) {
            Some("crate") => Vec::new(),
            Some("super") => module[..module.len() - 1].to_vec(),
            Some(_) => module.clone(),
            None => [module.clone(), words(&found[2])].concat(),
        };
        // `pub(super)` and `self.field` name nothing.
        if found.get(4).is_some() || !found[3].is_empty() {
            let leaves =
                found.get(4).map_or("", |list| list.as_str()).split(',').map(|leaf| leaf.split_whitespace().next());
            let leaves: Vec<_> = leaves.flatten().collect();
            let leaves = if leaves.is_empty() { vec![""] } else { leaves };
            paths.extend(leaves.iter().map(|leaf| [start.clone(), words(&found[3]), words(leaf)].concat()));
        }
    }
    paths
}

/// Which module uses which, with re-exports followed to where a name is defined.
fn imports() -> BTreeSet<(Module, Module)> {
    let (modules, export) = (modules(), Regex::new(r"(?m)^pub use [^;]*;").unwrap());
    let mut exports = BTreeMap::new();
    for (module, text) in &modules {
        for path in export.find_iter(text).flat_map(|line| spelled_out(line.as_str(), module)) {
            exports.insert([&module[..], &path[path.len() - 1..]].concat(), path);
        }
    }
    let home = |mut path: Module| {
        // A function may bear the name of its module.
        let is_export = |path: &[String]| exports.contains_key(path) && !modules.contains_key(path);
        while let Some(length) = (1..=path.len()).find(|length| is_export(&path[..*length])) {
            path = exports[&path[..length]].clone();
        }
        (1..=path.len()).rev().map(|length| path[..length].to_vec()).find(|module| modules.contains_key(module))
    };
    let prefix = Regex::new(r"(?-u)[\s(&](\w+)::").unwrap();
    let used = |(module, text): (&Module, &String)| {
        let text = export.replace_all(text, "");
        // A parent names its children without any prefix.
        let children = modules.keys().filter(|child| child.len() == module.len() + 1 && child.starts_with(module));
        let is_named = |child: &&Module| prefix.captures_iter(&text).any(|found| found[1] == *child.last().unwrap());
        let homes = spelled_out(&text, module).into_iter().filter_map(home).chain(children.filter(is_named).cloned());
        homes.filter(|other| other != module).map(|other| (module.clone(), other)).collect::<Vec<_>>()
    };
    modules.iter().flat_map(used).collect()
}

#[test]
fn each_room_imports_only_from_those_above_it() {
    let page = std::fs::read_to_string(repository().join("ARCHITECTURE.md")).unwrap();
    let rows = page.split("\n## ").nth(1).unwrap().lines();
    let rooms: Vec<&str> = rows.filter_map(|line| line.strip_prefix("| `")?.split('`').next()).collect();
    let row = |module: &Module| rooms.iter().position(|room| *room == module[0]).expect("a room is not in the table");
    let imports = imports();
    assert!(imports.len() > 500, "only {} imports were found", imports.len());
    assert_eq!(imports.iter().filter(|(user, used)| row(used) > row(user)).collect::<Vec<_>>(), Vec::<&_>::new());
}

#[test]
fn no_directory_has_a_cycle() {
    // An import joins the two entries of the deepest directory that holds both modules.
    let between_siblings = |(user, used): (Module, Module)| {
        let depth = user.iter().zip(&used).take_while(|(a, b)| a == b).count() + 1;
        [user, used].map(|module| module[..depth.min(module.len())].join("/"))
    };
    let mut edges: BTreeSet<[String; 2]> = imports().into_iter().map(between_siblings).collect();
    loop {
        let left = edges.clone();
        edges.retain(|[user, used]| {
            left.iter().any(|edge| edge[0] == *used) && left.iter().any(|edge| edge[1] == *user)
        });
        if edges == left {
            break;
        }
    }
    assert_eq!(edges, BTreeSet::new());
}

/// Code that has a tree, a layout or a job takes the preset from there.
#[test]
fn few_modules_name_the_kubernetes_preset() {
    let preset = Regex::new(r"[{&]KUBERNETES\b|::KUBERNETES\b|KUBERNETES\.").unwrap();
    let users: Vec<Module> = modules().into_iter().filter(|(_, text)| preset.is_match(text)).map(|it| it.0).collect();
    assert!((1..=6).contains(&users.len()), "{users:?}");
}
