//! A release branch, and the ways in which a text spells it: `release-1.5`, `release-1-5`, `^release-1\.5$`, `v1.5`.

use std::str::FromStr;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::settings::Version;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Branch(String);

impl FromStr for Branch {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let is_part = |part: &str| {
            part.starts_with(|c: char| c.is_ascii_alphanumeric())
                && part.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
        };
        (name.split('/').all(is_part) && !name.contains("..") && !name.ends_with('.'))
            .then(|| Self(name.to_owned()))
            .ok_or("write the branch's plain name, as in `release-1.5`")
    }
}

impl Branch {
    pub fn name(&self) -> &str {
        &self.0
    }

    /// As part of a job's or a file's name.
    pub fn slug(&self) -> String {
        self.0.replace(['.', '/', '_'], "-")
    }

    /// Anchored, and with plain dots, as people write it.
    pub fn pattern(&self) -> String {
        format!("^{}$", self.0)
    }

    /// Its version, and the text before and after that, which the branches of one series share.
    pub fn release(&self) -> Option<(Version, [&str; 2])> {
        static PARTS: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^(.*?)(\d+)[._-](\d+)(.*)$").unwrap());
        let (_, [before, major, minor, after]) = PARTS.captures(&self.0)?.extract();
        Some((Version { major: major.parse().ok()?, minor: minor.parse().ok()? }, [before, after]))
    }
}

/// A piece of a text.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Token<'t> {
    pub text: &'t str,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    /// The earlier branch, with the words that lead its name.
    Branch,
    /// The earlier branch's version alone, which may be a version of something else.
    Release,
    OtherVersion,
    Trunk,
    Word,
    Mark,
}

impl Token<'_> {
    pub fn is_release(&self) -> bool {
        matches!(self.kind, Kind::Branch | Kind::Release)
    }
}

/// From an earlier branch of a series to the new one.
pub struct Step {
    pub earlier: Branch,
    pub from: Version,
    pub to: Version,
    mention: Regex,
    trunks: &'static [String],
}

impl Step {
    /// `None` unless the two are of one series.
    pub fn new(earlier: Branch, new: &Branch, trunks: &'static [String]) -> Option<Self> {
        let ((from, series), (to, new_series)) = (earlier.release()?, new.release()?);
        let lead = Vec::from_iter(series[0].trim_end_matches('v').split(['.', '/', '_', '-']));
        let (lead, Version { major, minor }) = (lead.join("[./_ -]?"), from);
        let mention = Regex::new(&format!(r"(?<lead>{lead})?(?<v>v?){major}(?<dot>\\?\.|[_-]|){minor}")).ok()?;
        (series == new_series).then(|| Self { earlier: earlier.clone(), from, to, mention, trunks })
    }

    pub fn tokens<'t>(&self, text: &'t str) -> Vec<Token<'t>> {
        let (mut tokens, mut done) = (Vec::new(), 0);
        for found in self.mention.captures_iter(text) {
            let (range, is_led) = (found.get_match().range(), found.name("lead").is_some_and(|it| !it.is_empty()));
            let (before, after) = (&text[..range.start], &text[range.end..]);
            let is_in_word = before.ends_with(char::is_alphanumeric) || after.starts_with(char::is_alphanumeric);
            let is_in_number = before.strip_suffix('.').is_some_and(|it| it.ends_with(char::is_numeric));
            // `15` is 1.5 only in `release-15`.
            let is_count = found["dot"].is_empty() && !is_led && range.len() < 3;
            if !is_in_word && !is_in_number && !is_count {
                tokens.extend(self.plain_tokens(&text[done..range.start]));
                done = range.end;
                tokens.push(Token { text: &text[range], kind: if is_led { Kind::Branch } else { Kind::Release } });
            }
        }
        tokens.extend(self.plain_tokens(&text[done..]));
        tokens
    }

    fn plain_tokens<'t>(&self, text: &'t str) -> impl Iterator<Item = Token<'t>> {
        static TOKEN: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"(?s)(v?[0-9](?:\\?\.|[_-])[0-9]+(?:\.[0-9]+)?)|([[:alnum:]]+)|.").unwrap());
        TOKEN.captures_iter(text).map(|found| {
            let text = found.get_match().as_str();
            let kind = match (found.get(1), found.get(2)) {
                (Some(_), _) => Kind::OtherVersion,
                _ if self.trunks.iter().any(|trunk| trunk == text) => Kind::Trunk,
                (_, Some(_)) => Kind::Word,
                _ => Kind::Mark,
            };
            Token { text, kind }
        })
    }

    pub fn is_in(&self, text: &str) -> bool {
        self.tokens(text).iter().any(Token::is_release)
    }

    /// `text` with the new release wherever it has the earlier one, spelled as it is there.
    pub fn respell(&self, text: &str) -> String {
        self.write(&self.tokens(text))
    }

    /// The same for some tokens. Beside the branch's whole name, a bare version is that of something else.
    pub fn write(&self, tokens: &[Token]) -> String {
        let meant = if tokens.iter().any(|it| it.kind == Kind::Branch) { Kind::Branch } else { Kind::Release };
        let new = |found: &Captures| {
            let lead = found.name("lead").map_or("", |it| it.as_str());
            format!("{lead}{}{}{}{}", &found["v"], self.to.major, &found["dot"], self.to.minor)
        };
        tokens
            .iter()
            .map(|it| if it.kind == meant { self.mention.replace(it.text, new) } else { it.text.into() })
            .collect()
    }

    /// Where the new release goes in a list that has the earlier one `at`: before it if the list runs from new to old.
    pub fn place(&self, names: &[&str], at: usize) -> usize {
        let is_older = |name: &&str| Version::all_in(name).any(|it| it < self.from);
        let is_newest_first = names.get(at + 1).is_some_and(is_older) && !names[..at].last().is_some_and(is_older);
        at + usize::from(is_newest_first == (self.to < self.from))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_release_keeps_its_spelling_and_other_numbers_stay() {
        let step = Step::new("release-1.9".parse().unwrap(), &"release-1.10".parse().unwrap(), &[]).unwrap();
        for (text, expected) in [
            (r"^release-1\.9$", r"^release-1\.10$"),
            ("e2e-release-1-9-1-9", "e2e-release-1-10-1-9"),
            ("release-19 on release 1.9", "release-110 on release 1.10"),
            ("V_1_9=v1.9", "V_1_10=v1.10"),
            ("1.90 11.9 2.1.9 19 a1-9", "1.90 11.9 2.1.9 19 a1-9"),
        ] {
            assert_eq!(step.respell(text), expected);
        }
    }
}
