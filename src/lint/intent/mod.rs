//! Jobs that load, but will not do what their authors meant. `docs/mistakes.md` gives the method.

mod branches;
mod duplicates;
mod files;
mod flag_names;
mod flags;
mod forking;
mod ignored;
mod json;
mod node;
mod patterns;
mod pod;
mod quoting;
mod scripts;
mod selection;
mod tags;

use super::Rule;

pub const RULES: &[&[Rule]] = &[
    quoting::RULES,
    scripts::RULES,
    flags::RULES,
    duplicates::RULES,
    json::RULES,
    patterns::RULES,
    tags::RULES,
    selection::RULES,
    files::RULES,
    branches::RULES,
    pod::RULES,
    node::RULES,
    ignored::RULES,
    forking::RULES,
];

/// The known name that `word` is at most `edits` slips of the keyboard away from, unless it is known itself.
fn misspelling_of<'k>(word: &str, known: impl IntoIterator<Item = &'k str> + Clone, edits: usize) -> Option<&'k str> {
    if known.clone().into_iter().any(|name| name == word) {
        return None;
    }
    let near = known.into_iter().filter(|name| name.len().abs_diff(word.len()) <= edits);
    let near = near.filter(|name| (letters(word) ^ letters(name)).count_ones() as usize <= 2 * edits);
    let nearest = near.map(|name| (strsim::osa_distance(word, name), name)).min()?;
    (nearest.0 <= edits).then_some(nearest.1)
}

/// A word's bytes as a set. One edit changes at most two members, which spares most names the edit distance.
fn letters(word: &str) -> u64 {
    word.bytes().fold(0, |set, byte| set | 1 << (byte % 64))
}
