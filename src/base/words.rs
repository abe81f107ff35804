//! Small pieces of English for messages.

use std::fmt::Display;

/// The candidate closest to `word`, if one is close enough to be what was meant.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    let allowed = (word.len() / 3).clamp(1, 12);
    candidates
        .into_iter()
        .filter(|candidate| candidate.len().abs_diff(word.len()) <= allowed && word.len() < 256)
        .map(|candidate| (strsim::osa_distance(&word, &candidate.to_lowercase()), candidate))
        .filter(|(distance, _)| *distance <= allowed)
        .min()
        .map(|(_, candidate)| candidate)
}

/// The known name that `word` is at most `edits` typos away from, unless it is known itself.
pub fn misspelling_of<'k>(word: &str, known: impl IntoIterator<Item = &'k str>, edits: usize) -> Option<&'k str> {
    let near = known.into_iter().filter(|name| name.len().abs_diff(word.len()) <= edits);
    let own = letters(word);
    let near = near.filter(|name| (own ^ letters(name)).count_ones() as usize <= 2 * edits);
    let nearest = near.map(|name| (if name == word { 0 } else { strsim::osa_distance(word, name) }, name)).min()?;
    (1..=edits).contains(&nearest.0).then_some(nearest.1)
}

/// A word's bytes as a set. One edit changes at most two members, which spares most names the edit distance.
fn letters(word: &str) -> u64 {
    word.bytes().fold(0, |set, byte| set | 1 << (byte % 64))
}

/// The nearest candidate, if it is only a typo away, has the same numbers and operators, and no other is as near.
pub fn certainly_meant<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str> + Clone) -> Option<&'a str> {
    let near = nearest(word, candidates.clone())?;
    let distance = |other: &str| strsim::osa_distance(&word.to_lowercase(), &other.to_lowercase());
    let rival = nearest(word, candidates.into_iter().filter(|other| *other != near));
    let is_telling = |c: char| c.is_numeric() || "<>=!*?+|^$".contains(c);
    let says_the_same = word.matches(is_telling).eq(near.matches(is_telling));
    (distance(near) <= 3 && says_the_same && rival.is_none_or(|it| distance(it) > distance(near))).then_some(near)
}

/// Where `word` stands in `text`, other than as part of a longer name. Dashes may lead it, as they do a flag.
pub fn whole_words(text: &str, word: &str) -> impl Iterator<Item = usize> {
    let is_name = |c: char| c.is_alphanumeric() || c == '_' || c == '-';
    let is_whole = move |at: &usize| {
        let is_led = word.starts_with(is_name) && text[..*at].trim_end_matches('-').ends_with(is_name);
        let is_followed = word.ends_with(is_name) && text[at + word.len()..].starts_with(is_name);
        !is_led && !is_followed
    };
    text.match_indices(word).map(|(at, _)| at).filter(is_whole)
}

/// Help for an unknown name: the nearest valid one, or else the first of them all.
pub fn suggest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    let mut candidates: Vec<&str> = candidates.into_iter().collect();
    candidates.sort_unstable();
    candidates.dedup();
    match nearest(word, candidates.iter().copied()) {
        Some(near) => format!("did you mean `{near}`?"),
        None if candidates.is_empty() => "there is none to choose from".to_owned(),
        None => format!("the choices are {}", some_of(candidates.iter().map(|c| format!("`{c}`")), 12)),
    }
}

/// Fails unless `name` is one of the `known` things that `noun` names.
pub fn ensure_known<'a>(noun: &str, name: &str, known: impl Iterator<Item = &'a str> + Clone) -> anyhow::Result<()> {
    anyhow::ensure!(known.clone().any(|it| it == name), "there is no {noun} `{name}`; {}", suggest(name, known));
    Ok(())
}

/// `a, b, c`, each in backticks.
pub fn quoted<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| format!("`{item}`")).collect::<Vec<_>>().join(", ")
}

/// `a, b and 3 more`.
pub fn some_of<T: Display>(items: impl IntoIterator<Item = T>, most: usize) -> String {
    let mut items = items.into_iter();
    let shown: Vec<String> = items.by_ref().take(most).map(|item| item.to_string()).collect();
    match items.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// `1 job`, `2 jobs`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// At most `most` characters of `text`, with an ellipsis where it was cut.
pub fn shorten(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// `text` on one line, with whatever could steer a terminal or reorder the line spelled out.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if steers(c) { shown.extend(c.escape_default()) } else { shown.push(c) }
    }
    shown
}

/// Whether a character can steer a terminal, or the direction of the text around it.
pub fn steers(c: char) -> bool {
    let is_mark = matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    c.is_control() || is_mark || matches!(c, '\u{fffe}' | '\u{ffff}')
}

/// Indented JSON that is as safe to show as [`printable`] text, and reads back the same.
pub fn printable_json(value: &impl serde::Serialize) -> String {
    let mut shown = String::new();
    for c in serde_json::to_string_pretty(value).unwrap_or_default().chars() {
        if c != '\n' && steers(c) { shown += &format!("\\u{:04x}", u32::from(c)) } else { shown.push(c) }
    }
    // Only a string can hold these, which a CI runner would take for a command.
    shown.replace("##[", "##\\u005b").replace("##vso[", "##vso\\u005b") + "\n"
}

/// Both texts without the words that they start and end with alike, but for one if nothing would be left.
pub fn differing_words<'t>(before: &'t str, after: &'t str) -> (&'t str, &'t str) {
    let words = |text: &'t str| text.split_inclusive([' ', '\n', ',']).collect::<Vec<_>>();
    let (old, new) = (words(before), words(after));
    let most = old.len().min(new.len()).saturating_sub(1);
    let head = old.iter().zip(&new).take(most).take_while(|(a, b)| a == b).count();
    let tail = old.iter().rev().zip(new.iter().rev()).take(most - head).take_while(|(a, b)| a == b).count();
    let (head, tail) = (old[..head].concat().len(), old[old.len() - tail..].concat().len());
    (&before[head..before.len() - tail], &after[head..after.len() - tail])
}

/// `a, b and c`.
pub fn and_list<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    let items = Vec::from_iter(items.into_iter().map(|item| item.to_string()));
    match items.split_last() {
        Some((last, rest @ [_, ..])) => format!("{} and {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn suggests_the_nearest_name_or_lists_them() {
        assert_eq!(suggest("CRIO", ["containerd", "crio"]), "did you mean `crio`?");
        assert_eq!(suggest("docker", ["crio", "containerd"]), "the choices are `containerd`, `crio`");
    }

    #[test]
    fn control_characters_are_spelled_out() {
        assert_eq!(printable("a\x1b[31m\né"), "a\\u{1b}[31m\\né");
    }
}
