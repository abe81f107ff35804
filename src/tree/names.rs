//! The names of a tree's manifests. Each owns the files that bear its name, so no two may share one.

use std::path::Path;

use rustc_hash::FxHashSet;

use super::search::manifests_under;
use crate::base::finding::Finding;
use crate::base::source::{Location, Source, paths};
use crate::generate::manifest::{Manifest, rules};
use crate::generate::render::header;
use crate::settings::Layout;

/// Read line by line, since a manifest with a syntax error still owns its files.
fn declared(source: &dyn Source, path: &Path) -> Option<(String, Location)> {
    let file = source.read(path).ok()?;
    let mut top = (1..).zip(file.text.lines()).take_while(|(_, line)| !line.trim_start().starts_with('['));
    top.find_map(|(number, line)| {
        let name = line.parse::<toml_edit::DocumentMut>().ok()?.get("name")?.as_str()?.to_owned();
        Some((name, Location::of_line(&file, number)))
    })
}

/// `strangers` are the tree's other manifests, which cannot be read or render elsewhere in it.
pub fn clashes(manifests: &[Manifest], strangers: &[impl AsRef<Path>], source: &dyn Source) -> Vec<Finding> {
    let mut names: Vec<_> = manifests.iter().map(|it| (it.name.clone(), Location::from(it.get("name")))).collect();
    names.extend(strangers.iter().filter_map(|path| declared(source, path.as_ref())));
    let clash = |(index, (name, at)): (usize, &(String, Location))| {
        let (_, first) = names[..index.min(manifests.len())].iter().find(|(first, _)| first == name)?;
        let message = format!("another manifest of this tree is also named `{name}`");
        let help = "rename one, and the headers of its files; each would remove the other's files";
        let mut finding = Finding::error(rules::DUPLICATE_NAME, at.clone(), message, help);
        finding.related(first.clone(), "the other");
        Some(finding)
    };
    names.iter().enumerate().filter_map(clash).collect()
}

/// The first of `wishes`, or else the first with a number, that no manifest or generated file around `directory` has.
pub fn free(wishes: &[String], directory: &Path, source: &dyn Source) -> String {
    let layout = Layout::around(source, directory);
    let top = paths::git_root(directory).unwrap_or(layout.top());
    let mut taken: FxHashSet<String> =
        manifests_under(source, top).iter().filter_map(|path| Some(declared(source, path)?.0)).collect();
    let files = layout.walk(source).files.into_iter().filter(|path| paths::is_yaml(path));
    taken.extend(files.filter_map(|path| Some(header::owner(&source.read(&path).ok()?.text)?.to_owned())));
    let numbered = (2..).map(|number| format!("{}-{number}", wishes.first().map_or("jobs", String::as_str)));
    wishes.iter().cloned().chain(numbered).find(|name| !taken.contains(name)).unwrap_or_default()
}
