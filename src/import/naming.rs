//! Names for what jobs share, made from what it holds and who uses it.

use rustc_hash::FxHashMap;

use super::table::{Setting, group_by};
use crate::model::flags::Flag;
use crate::model::twin;
pub use crate::model::twin::stem;
use crate::syntax::yaml::Value;

/// Words that say nothing about one job among Kubernetes jobs.
fn is_filler(word: &str) -> bool {
    twin::FILLER.contains(&word) || ["io", "preset", "true", "false", "enabled", "name", "value"].contains(&word)
}

pub fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_ascii_lowercase)
}

pub fn slug(text: &str) -> String {
    words(text).collect::<Vec<_>>().join("-")
}

/// The first few words of `text` that are no filler, each once.
pub fn gist(text: &str, most: usize) -> String {
    let mut kept: Vec<String> = Vec::new();
    for word in words(text).filter(|word| !is_filler(word) && !is_hash(word)) {
        if kept.len() < most && !kept.contains(&word) {
            kept.push(word);
        }
    }
    kept.join("-")
}

/// The words that all of these job names have, apart from their kind.
pub fn common_stem<'n>(names: impl Iterator<Item = &'n str>) -> Option<String> {
    let stems = names.map(|name| words(&stem(name)).collect::<Vec<_>>());
    let common = stems.reduce(|common, own| common.into_iter().filter(|word| own.contains(word)).collect())?;
    (!common.is_empty()).then(|| common.join("-"))
}

/// The two words that a script uses most, other than the shell's own.
pub fn subject_of(script: &str) -> String {
    const SHELL: &str = "and are bash cat curl done echo else error export fail for grep http https location not only \
                         pipefail sed set show silent that the then this tmp which with";
    let said = words(script).filter(|word| is_telling(word) && !SHELL.split(' ').any(|own| own == word));
    group_by(said.zip(0..)).into_iter().take(2).map(|(word, _)| word).collect::<Vec<_>>().join(" ")
}

/// The first two words of a test's tag: `\[Feature:HugePages\]` gives `huge pages`.
pub fn tag(pattern: Option<&str>) -> String {
    let name = pattern.and_then(|pattern| pattern.rsplit(':').next()).unwrap_or_default();
    let mut spaced = String::new();
    for c in name.chars() {
        spaced.extend(
            (c.is_ascii_uppercase() && spaced.ends_with(|last: char| last.is_ascii_lowercase())).then_some(' '),
        );
        spaced.push(c);
    }
    words(&spaced).take(2).collect::<Vec<_>>().join(" ")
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
            // A flag's value tells more than its name, and a file's name more than its directory.
            let parts = value.text().split([' ', '=']).filter(|part| !part.trim_start_matches('"').starts_with("--"));
            let leads = parts.flat_map(|part| words(part.rsplit('/').next().unwrap_or(part)));
            found.extend(version_in(value.text()).into_iter().chain(leads).chain(words(value.text())))
        });
    }
    found.extend(settings.iter().flat_map(|setting| words(setting.field())));
    found.retain(|word| is_telling(word));
    found
}

fn is_telling(word: &str) -> bool {
    const VAGUE: &str =
        "e2e test tests node args env feature flags image config yaml change home prow jobs usr bin src com infra";
    let is_amount = word.trim_end_matches(['h', 'm', 's']).bytes().all(|byte| byte.is_ascii_digit());
    word.len() > 2 && !is_filler(word) && !VAGUE.split(' ').any(|vague| vague == word) && !is_hash(word) && !is_amount
}

/// What a list's item goes by: a flag's name, or a repository's with the fields that it sets.
fn labels(item: &Value) -> impl Iterator<Item = &str> {
    let name = Flag::parse(item.text()).map_or(item.get("repo").text(), |flag| flag.name);
    std::iter::once(name).chain(item.keys()).filter(|name| !name.is_empty())
}

/// A flag, a repository or a field that only `settings` have, or only their namesake.
fn differences(settings: &[Setting], namesake: &[Setting]) -> Vec<String> {
    let [ours, theirs] =
        [settings, namesake].map(|all| all.iter().flat_map(|it| it.value.items()).flat_map(labels).collect::<Vec<_>>());
    let extra = ours.iter().filter(|name| !theirs.contains(name)).map(|name| gist(name, 4));
    let lacking = theirs.iter().filter(|name| !ours.contains(name)).map(|name| format!("no-{}", gist(name, 3)));
    extra.take(2).chain(lacking.take(1)).collect()
}

/// How much of a set of job names has each word.
pub struct Vocabulary(FxHashMap<String, f64>);

impl Vocabulary {
    pub fn of(names: &[&str]) -> Self {
        let mut shares = FxHashMap::default();
        for word in names.iter().flat_map(|name| words(&stem(name)).collect::<std::collections::BTreeSet<_>>()) {
            *shares.entry(word).or_default() += 1.0 / names.len() as f64;
        }
        Self(shares)
    }

    /// The words that most of `users` have and most other jobs lack, the most telling first.
    fn typical_of(&self, users: &[&str]) -> Vec<String> {
        let lead = |(word, share): (String, f64)| {
            let lead = share - self.0.get(&word).unwrap_or(&0.0);
            (share > 0.55 && lead > 0.25 && is_telling(&word)).then_some((word, lead))
        };
        let mut typical: Vec<(String, f64)> = Self::of(users).0.into_iter().filter_map(lead).collect();
        typical.sort_by(|a, b| b.1.total_cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
        typical.into_iter().map(|(word, _)| word).collect()
    }

    /// Words that tell `settings` from their namesake: what only one of them holds, or who uses them.
    pub fn hints(&self, settings: &[Setting], namesake: &[Setting], users: &[&str]) -> Vec<String> {
        let (ours, theirs, typical) = (words_of(settings), words_of(namesake), self.typical_of(users));
        let only_ours = ours.iter().filter(|word| !theirs.contains(word));
        let confirmed = typical.iter().filter(|word| only_ours.clone().any(|own| own == *word));
        let lacking = theirs.iter().filter(|word| !ours.contains(word)).take(1).map(|word| format!("no-{word}"));
        let guessed = typical.iter().take(2).chain(only_ours.clone().take(2)).cloned();
        differences(settings, namesake).into_iter().chain(confirmed.cloned()).chain(guessed).chain(lacking).collect()
    }
}

/// `base` if it is free; else `base` with the first hint that makes it so, or with more of them.
pub fn unique(base: &str, hints: impl IntoIterator<Item = String>, is_taken: impl Fn(&str) -> bool) -> String {
    let hints: Vec<String> =
        hints.into_iter().filter(|hint| !hint.is_empty() && !base.split('-').any(|word| word == hint)).collect();
    let single = hints.iter().map(|hint| format!("{base}-{hint}"));
    let growing = hints.iter().take(3).scan(base.to_owned(), |name, hint| {
        *name = format!("{name}-{hint}");
        Some(name.clone())
    });
    let numbered = (2..).map(|number| format!("{base}-{number}"));
    let mut names = std::iter::once(base.to_owned()).chain(single).chain(growing).chain(numbered);
    names.find(|name| !is_taken(name)).unwrap_or_default()
}
