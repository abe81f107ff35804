//! Names for what jobs share, made from what it holds and who uses it.

use super::table::Setting;
use crate::yaml::Value;

/// Words that say nothing about one job among Kubernetes jobs.
const FILLER: [&str; 16] = [
    "ci",
    "pull",
    "pr",
    "post",
    "periodic",
    "presubmit",
    "postsubmit",
    "kubernetes",
    "k8s",
    "io",
    "preset",
    "true",
    "false",
    "enabled",
    "name",
    "value",
];

pub fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_ascii_lowercase)
}

pub fn slug(text: &str) -> String {
    words(text).collect::<Vec<_>>().join("-")
}

/// A job's name without its filler, which a periodic shares with its presubmit.
pub fn stem(name: &str) -> String {
    let kept: Vec<&str> = name.split('-').filter(|word| !FILLER[..9].contains(word)).collect();
    if kept.is_empty() { name.to_owned() } else { kept.join("-") }
}

/// The first few words of `text` that are no filler, each once.
pub fn gist(text: &str, most: usize) -> String {
    let mut kept: Vec<String> = Vec::new();
    for word in words(text).filter(|word| !FILLER.contains(&word.as_str()) && !is_hash(word)) {
        if kept.len() < most && !kept.contains(&word) {
            kept.push(word);
        }
    }
    kept.join("-")
}

fn is_hash(word: &str) -> bool {
    word.len() > 20 || word.len() > 6 && word.bytes().filter(u8::is_ascii_digit).count() > 3
}

/// A version such as `1.34`, `v1-34` or `2.1` in `text`.
pub fn version_in(text: &str) -> Option<String> {
    let candidates = text.split(|c: char| !c.is_ascii_digit() && c != '.').map(|part| part.trim_matches('.'));
    candidates.into_iter().rfind(|part| part.contains('.') && part.len() < 9).map(slug)
}

/// The words and versions of some settings, keys and values alike.
fn words_of(settings: &[Setting]) -> Vec<String> {
    let mut found = Vec::new();
    for setting in settings {
        found.extend(setting.path.iter().skip(1).flat_map(|key| words(key)));
        setting.value.walk("", &mut |_, value: &Value| {
            found.extend(version_in(value.text()).into_iter().chain(words(value.text())))
        });
    }
    found.extend(settings.iter().flat_map(|setting| words(setting.field())));
    found.retain(|word| {
        word.len() > 2
            && !FILLER.contains(&word.as_str())
            && !is_hash(word)
            && !word.bytes().all(|byte| byte.is_ascii_digit())
    });
    found
}

/// The words that all of these job names have, in order.
fn shared_words(names: &[&str]) -> Vec<String> {
    let in_all = |word: &String| {
        word.len() > 2
            && !word.bytes().all(|byte| byte.is_ascii_digit())
            && names.iter().all(|name| words(name).any(|other| other == *word))
    };
    names.first().map(|first| words(&stem(first)).filter(in_all).collect()).unwrap_or_default()
}

/// Words that tell `settings` from their namesake: what only one of them holds, or who uses them.
pub fn hints(settings: &[Setting], namesake: &[Setting], users: &[&str]) -> Vec<String> {
    let (ours, theirs) = (words_of(settings), words_of(namesake));
    let only_ours: Vec<&String> = ours.iter().filter(|word| !theirs.contains(word)).collect();
    let mut shared = shared_words(users);
    shared.retain(|word| !["e2e", "test", "tests", "node"].contains(&word.as_str()));
    let telling = shared.iter().filter(|word| only_ours.contains(word));
    let lacking = theirs.iter().filter(|word| !ours.contains(word)).take(1).map(|word| format!("no-{word}"));
    let like = users.iter().take(8).map(|user| format!("for-{}", slug(&stem(user))));
    telling
        .chain(only_ours.iter().copied().take(2))
        .chain(shared.iter().rev().take(2))
        .cloned()
        .chain(lacking)
        .chain(like)
        .collect()
}

/// `base` if it is free; else `base` with the first hint that makes it so, or with more of them.
pub fn unique(base: &str, hints: impl IntoIterator<Item = String>, is_taken: impl Fn(&str) -> bool) -> String {
    let hints: Vec<String> =
        hints.into_iter().filter(|hint| !hint.is_empty() && !base.split('-').any(|word| word == hint)).collect();
    let single = hints.iter().map(|hint| format!("{base}-{hint}"));
    let growing =
        hints.iter().map(String::as_str).chain(std::iter::repeat("again")).scan(base.to_owned(), |name, hint| {
            *name = format!("{name}-{hint}");
            Some(name.clone())
        });
    std::iter::once(base.to_owned()).chain(single).chain(growing).find(|name| !is_taken(name)).unwrap_or_default()
}
