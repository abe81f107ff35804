//! Remedies for a manifest, and for generated jobs, which are mended where the mistake was made.

use crate::base::edit::{self, Edit};
use crate::base::remedy::{Remedy, Step};
use crate::base::source::Location;
use crate::base::words::whole_words;
use crate::syntax::edit::toml::{Step as PathStep, edited, path};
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
    let manifest = toml::parse(&origin.file).ok()?;
    let word = match &remedy.step {
        Step::Replace { old, .. } => old,
        Step::Remove { outward: false } => remedy.at.text(),
        _ => return None,
    };
    let (mut found, mut written) = (Vec::new(), None);
    path::walk(&manifest, &mut |path, value| {
        if written.is_none() && value.origin.as_ref().is_some_and(|own| own.is_same(origin)) {
            written = Some(path.to_vec());
        }
        if written.as_ref().is_some_and(|top| path.starts_with(top)) {
            found.extend((path.last() == Some(&PathStep::Key(word))).then(|| (path.to_vec(), None)));
            found.extend(whole_words(value.text(), word).map(|at| (path.to_vec(), Some((value.text(), at)))));
        }
    });
    let [(path, place)] = &found[..] else { return None };
    let ((last, parent), mut wanted) = (path.split_last()?, manifest.clone());
    let parent = path::slot(&mut wanted, parent.iter().copied());
    match (&remedy.step, place) {
        (Step::Replace { new, .. }, None) => {
            parent.entries_mut().iter_mut().find(|it| &*it.0 == word)?.0 = (&**new).into()
        }
        (Step::Replace { new, .. }, Some((text, at))) => {
            *path::slot(parent, [*last]) = format!("{}{new}{}", &text[..*at], &text[at + word.len()..]).into()
        }
        (_, Some((text, _))) if *text != word || !matches!(last, PathStep::Index(_)) => return None,
        _ => *path::slot(parent, [*last]) = Value::default(),
    };
    Some(edit::between(&origin.file, &edited(&origin.file, &wanted).ok()?.text))
}
