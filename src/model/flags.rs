//! What a flag is, where its value stands, and how runners spell a selection of tests. The linter
//! reads jobs by this, and the generator edits them by it.

use std::ops::Range;

use crate::base::scan;

/// Flags that take no value and are often followed by an operand, as in `go test -race ./...`.
const SWITCHES: [&str; 8] = ["cover", "dry-run", "failfast", "force", "quiet", "race", "short", "verbose"];

/// `--name=value`, `-name=value` or `--name`.
#[derive(Clone, Copy)]
pub struct Flag<'t> {
    /// The name with its dashes.
    pub spelling: &'t str,
    pub name: &'t str,
    pub value: Option<&'t str>,
}

impl<'t> Flag<'t> {
    pub fn parse(word: &'t str) -> Option<Self> {
        let body = word.strip_prefix("--").or_else(|| word.strip_prefix('-'))?;
        let (name, rest) = body.split_at(body.bytes().take_while(|byte| is_in_name(char::from(*byte))).count());
        let value = if rest.is_empty() { None } else { Some(rest.strip_prefix('=')?) };
        let spelling = &word[..word.len() - rest.len()];
        name.starts_with(|c: char| c.is_ascii_alphabetic()).then_some(Self { spelling, name, value })
    }

    /// Whether the word after it is its value, as in `--zone us-west1-b`.
    pub fn takes(self, next: &str) -> bool {
        let is_value = !next.starts_with('-') || holds_flags(self.name) && next != "--";
        self.value.is_none() && is_value && (!SWITCHES.contains(&self.name) || matches!(next, "true" | "false"))
    }

    /// Each flag of that name with its value, and the one or two words that it fills.
    pub fn find(words: impl Iterator<Item = &'t str>, name: &str) -> Vec<(Self, Range<usize>)> {
        let (mut words, mut found) = (words.enumerate().peekable(), Vec::new());
        while let Some((at, word)) = words.next() {
            let Some(flag) = Self::parse(word).filter(|flag| flag.name == name) else { continue };
            let (last, value) =
                words.next_if(|(_, next)| flag.takes(next)).map_or((at, flag.value), |(at, next)| (at, Some(next)));
            found.push((Self { value, ..flag }, at..last + 1));
        }
        found
    }
}

pub fn is_in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '.')
}

/// Whether the value of a flag of that name is itself a list of flags.
pub fn holds_flags(name: &str) -> bool {
    name.ends_with("args") || name.ends_with("flags")
}

/// The value of a flag such as `--feature-gates=A=true,B=false`.
pub struct Members<'t> {
    /// The quote around them, where no shell has removed it.
    quote: &'t str,
    pub pairs: Vec<(&'t str, &'t str)>,
}

impl<'t> Members<'t> {
    /// Where the value is empty, only the flag's name can tell.
    pub fn parse(flag: &str, value: &'t str) -> Option<Self> {
        let unquoted = |quote| Some((quote, value.strip_prefix(quote)?.strip_suffix(quote)?));
        let (quote, list) = ["\"", "'", ""].into_iter().find_map(unquoted)?;
        let is_key = |key: &str| !key.starts_with('-') && key.trim_start().chars().all(|c| is_in_name(c) || c == '/');
        let pair = |member: &'t str| member.split_once('=').filter(|(key, value)| is_key(key) && !value.contains(' '));
        let pairs: Vec<_> = list.split_terminator(',').map(pair).collect::<Option<_>>()?;
        let is_known = ["feature-gates", "runtime-config"].iter().any(|end| flag.ends_with(end));
        (is_known || !pairs.is_empty() && !holds_flags(flag)).then_some(Self { quote, pairs })
    }

    pub fn has(&self, key: &str) -> bool {
        self.pairs.iter().any(|(known, _)| known.trim_start() == key)
    }

    /// Whether one flag of that name takes several. `--env=A=1` is repeated instead.
    pub fn are_joined_in(flag: &str) -> bool {
        flag != "env"
    }
}

impl std::fmt::Display for Members<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let members: Vec<_> = self.pairs.iter().map(|(key, value)| format!("{key}={value}")).collect();
        write!(f, "{0}{1}{0}", self.quote, members.join(","))
    }
}

/// `--name=value`, `--name value` or `NAME=value`, at any depth of an argument or a script.
pub struct Assignment<'t> {
    /// With a flag's dashes.
    pub key: &'t str,
    /// Where it stands, inside its quotes if it has any.
    pub value: Range<usize>,
    pub has_equals: bool,
}

/// The assignments in `text` whose key `is_wanted` accepts.
pub fn assignments(text: &str, is_wanted: impl Fn(&str) -> bool) -> impl Iterator<Item = Assignment<'_>> {
    text.match_indices(['=', ' ']).filter_map(move |(end, mark)| {
        let before = text[..end].trim_end_matches(is_in_name);
        let (key, start, has_equals) = (&text[before.len()..end], end + 1, mark == "=");
        let rest = &text[start..];
        let starts_word = before.chars().next_back().is_none_or(|c| c.is_whitespace() || "=\"'".contains(c));
        if !starts_word || !is_wanted(key) {
            return None;
        }
        let quote = ["\\\"", "\"", "'"].into_iter().find(|quote| rest.starts_with(quote));
        let value = match quote {
            Some(quote) => {
                let inside = &rest[quote.len()..];
                let mut ends = inside.match_indices(quote).map(|(end, _)| end);
                let end = ends.find(|end| quote != "\"" || !inside[..*end].ends_with('\\'))?;
                start + quote.len()..start + quote.len() + end
            }
            // A whole argument needs no quotes.
            None if before.is_empty() && has_equals => start..text.len(),
            None => start..rest.find([' ', '\n', '"', '\'']).map_or(text.len(), |end| start + end),
        };
        let written = &text[value.clone()];
        let follows = || Flag::parse(key).is_some_and(|flag| flag.takes(written));
        (has_equals || follows() && (quote.is_some() || !matches!(written, "" | "\\"))).then_some(Assignment {
            key,
            value,
            has_equals,
        })
    })
}

/// What a flag or a variable does to the selection of tests.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Role {
    Focus,
    Skip,
    /// A Ginkgo label filter, which is an expression and not a regular one.
    #[strum(to_string = "label filter")]
    Labels,
}

impl Role {
    pub fn of_flag(name: &str) -> Option<Self> {
        match name.strip_prefix("ginkgo.").unwrap_or(name) {
            "focus" | "focus-regex" | "ginkgo-focus" => Some(Self::Focus),
            "skip" | "skip-regex" | "ginkgo-skip" => Some(Self::Skip),
            "label-filter" => Some(Self::Labels),
            _ => None,
        }
    }

    /// Many tools have a `--skip` that takes no regular expression.
    pub fn is_doubtful(flag: &str, value: &str) -> bool {
        flag == "skip" && !value.contains('[')
    }

    /// A variable's role, and the prefix that it shares with its partners.
    pub fn of_variable(name: &str) -> Option<(&str, Self)> {
        let name = name.strip_suffix("_REGEX").unwrap_or(name);
        let roles = [("FOCUS", Self::Focus), ("SKIP", Self::Skip), ("LABEL_FILTER", Self::Labels)];
        let found = roles.into_iter().find_map(|(suffix, role)| Some((name.strip_suffix(suffix)?, role)));
        found.filter(|(family, _)| {
            family.is_empty() || ["GINKGO_", "E2E_", "TEST_"].iter().any(|end| family.ends_with(end))
        })
    }

    /// The same, or a variable such as `SKIP_TESTS`, which is a filter only if it holds a tag and has no partner.
    pub fn of_set_variable<'n>(name: &'n str, value: &str) -> Option<(&'n str, Self)> {
        Self::of_variable(name).or_else(|| {
            let mut escaped = scan::places(value.as_bytes(), b'\\').map(|at| &value[at + 1..]);
            let has_tag = !value.starts_with('-') && escaped.any(|rest| rest.starts_with(['[', ']']));
            Some((name, has_tag.then(|| Self::hinted_by(name))??))
        })
    }

    fn hinted_by(variable: &str) -> Option<Self> {
        variable.split('_').find_map(|word| match word {
            "FOCUS" => Some(Self::Focus),
            "SKIP" => Some(Self::Skip),
            _ => None,
        })
    }

    /// Each filter in an argument, a script or `NAME=value`.
    pub fn in_text(text: &str) -> impl Iterator<Item = (Self, Assignment<'_>)> {
        let of_key = |key: &str| Self::of_flag(Flag::parse(key)?.name);
        let is_wanted = move |key: &str| of_key(key).is_some() || key.contains(|c: char| c.is_ascii_uppercase());
        assignments(text, is_wanted).filter_map(move |found| {
            let (name, value) = (found.key.trim_start_matches('-'), &text[found.value.clone()]);
            let role = of_key(found.key).or_else(|| Some(Self::of_set_variable(name, value)?.1))?;
            (found.has_equals || !Self::is_doubtful(name, value)).then_some((role, found))
        })
    }
}
