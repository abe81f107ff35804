//! Remedies for a manifest, and for generated jobs, which are mended where the mistake was made.

use crate::base::edit::Edit;
use crate::base::remedy::{Remedy, Step};
use crate::base::source::Location;
use crate::base::words::whole_words;
use crate::syntax::edit::toml::{Editor, Step as PathStep};
use crate::syntax::toml;
use crate::syntax::yaml::Value;
use crate::tree::Snapshot;

pub fn from_output(remedy: &Remedy, snapshot: &Snapshot) -> Option<Vec<Edit>> {
    let (rendered, origin) = snapshot.manifests.iter().find_map(|it| Some((it, it.origin_of(&remedy.at)?)))?;
    if origin.path() == rendered.manifest.file.path {
        in_manifest(origin, remedy)
    } else {
        in_template(origin, remedy, false).filter(|_| origin.path().starts_with(rendered.manifest.template_directory()))
    }
}

/// A template is no YAML until it is filled in, so only one plain word may take the place of another.
/// The word must stand once on its line: between braces if `is_variable`, and otherwise outside them.
pub fn in_template(origin: &Location, remedy: &Remedy, is_variable: bool) -> Option<Vec<Edit>> {
    let Step::Replace { old, new, .. } = &remedy.step else { return None };
    let is_plain = |word: &str| {
        word.starts_with(char::is_alphabetic) && word.chars().all(|c| c.is_alphanumeric() || "-_./".contains(c))
    };
    let line = Location::of_line(&origin.file, origin.line());
    let is_in_braces = |at: usize| line.text()[..at].rfind("{{") > line.text()[..at].rfind("}}");
    let places: Vec<usize> = whole_words(line.text(), old).filter(|at| is_in_braces(*at) == is_variable).collect();
    let [at] = places[..] else { return None };
    (is_plain(old) && is_plain(new)).then(|| vec![Edit { at: line.part(at..at + old.len()), text: new.clone() }])
}

/// The word must stand exactly once in what is written at `origin`.
pub fn in_manifest(origin: &Location, remedy: &Remedy) -> Option<Vec<Edit>> {
    let (manifest, mut editor) = (toml::parse(&origin.file).ok()?, Editor::new(&origin.file));
    let word = match &remedy.step {
        Step::Replace { old, .. } => old,
        Step::Remove { outward: false } => remedy.at.text(),
        _ => return None,
    };
    let mut found = Vec::new();
    walk(&manifest, origin, false, &mut Vec::new(), &mut |path, value| {
        found.extend((path.last() == Some(&PathStep::Key(word))).then(|| (path.to_vec(), None)));
        found.extend(whole_words(value.text(), word).map(|at| (path.to_vec(), Some((value.text(), at)))));
    });
    let [(path, place)] = &found[..] else { return None };
    match (&remedy.step, place) {
        (Step::Replace { new, .. }, None) => editor.rename(path, new),
        (Step::Replace { new, .. }, Some((text, at))) if text.find(word) == Some(*at) => {
            editor.replace(path, word, new)
        }
        (Step::Replace { new, .. }, Some((text, at))) => {
            editor.replace(path, &text[..at + word.len()], &format!("{}{new}", &text[..*at]))
        }
        (_, None) => editor.remove(path),
        (_, Some((text, _))) if *text == word && matches!(path.last(), Some(PathStep::Index(_))) => editor.remove(path),
        _ => return None,
    };
    editor.finish().ok()
}

/// Visits the value at `origin`, and all that it holds.
fn walk<'v>(
    value: &'v Value,
    origin: &Location,
    is_inside: bool,
    path: &mut Vec<PathStep<'v>>,
    visit: &mut impl FnMut(&[PathStep<'v>], &'v Value),
) {
    let is_inside = is_inside || value.origin.as_ref().is_some_and(|own| own.is_same(origin));
    if is_inside {
        visit(path, value);
    }
    let items = value.items().iter().enumerate().map(|(index, item)| (PathStep::Index(index), item));
    for (step, child) in items.chain(value.entries().iter().map(|(key, entry)| (PathStep::Key(key), entry))) {
        path.push(step);
        walk(child, origin, is_inside, path, visit);
        path.pop();
    }
}
