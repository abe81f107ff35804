//! Go's regular expressions, checked by Go's rules and run by translation to the `regex` crate.

mod parts;

use std::fmt::Write;
use std::sync::{Arc, LazyLock, OnceLock, RwLock};

use regex_syntax::hir::{Hir, HirKind};
use rustc_hash::FxHashMap;

pub use parts::{alternatives, starts_of};

use super::split_while;

const MAX_REPEAT: u32 = 1000;
const MAX_DEPTH: usize = 1000;
/// Several times what test-infra has, so only a process that outlives many edits fills the cache.
const MAX_CACHED: usize = 10_000;

pub struct GoRegex {
    translation: String,
    /// Each capture group's name; empty for an unnamed one.
    pub groups: Vec<String>,
    /// Most patterns are only checked, and compiling costs far more than checking.
    compiled: OnceLock<Option<regex::Regex>>,
}

impl GoRegex {
    /// Recent patterns are read once. The error says why Go would refuse it.
    pub fn new(pattern: &str) -> Result<Arc<Self>, String> {
        type Cache = FxHashMap<String, Result<Arc<GoRegex>, String>>;
        static CACHE: LazyLock<RwLock<Cache>> = LazyLock::new(RwLock::default);
        if let Some(known) = CACHE.read().ok().and_then(|cache| cache.get(pattern).cloned()) {
            return known;
        }
        let regex = Self::uncached(pattern).map(Arc::new);
        let Ok(mut cache) = CACHE.write() else { return regex };
        if cache.len() >= MAX_CACHED {
            cache.clear();
        }
        cache.entry(pattern.to_owned()).or_insert(regex).clone()
    }

    pub fn uncached(pattern: &str) -> Result<Self, String> {
        let mut translator = Translator { rest: pattern, ..Translator::default() };
        translator.translate()?;
        Ok(Self { translation: translator.output, groups: translator.groups, compiled: OnceLock::new() })
    }

    /// The same pattern in the syntax of the `regex` crate, with no capture groups.
    pub fn translation(&self) -> &str {
        &self.translation
    }

    /// Searches anywhere in `text`. A pattern too large to compile matches nothing.
    pub fn is_match(&self, text: &str) -> bool {
        let compiled = self.compiled.get_or_init(|| regex::Regex::new(&self.translation).ok());
        compiled.as_ref().is_some_and(|regex| regex.is_match(text))
    }

    /// A text that matches holds every piece of one of these lists.
    pub fn needs(&self) -> Vec<Vec<Vec<u8>>> {
        regex_syntax::parse(&self.translation).map_or_else(|_| vec![Vec::new()], |pattern| needs(&pattern))
    }
}

fn needs(pattern: &Hir) -> Vec<Vec<Vec<u8>>> {
    const MOST_WAYS: usize = 64;
    match pattern.kind() {
        HirKind::Literal(literal) => vec![vec![literal.0.to_vec()]],
        HirKind::Alternation(parts) => parts.iter().flat_map(needs).collect(),
        HirKind::Concat(parts) => parts.iter().map(needs).fold(vec![Vec::new()], |ways, next| {
            let extended = ways.iter().flat_map(|way| next.iter().map(|rest| [&way[..], rest].concat()));
            if ways.len() * next.len() > MOST_WAYS { ways } else { extended.collect() }
        }),
        _ => vec![Vec::new()],
    }
}

/// The last thing that a repeat could apply to.
#[derive(Clone, Copy)]
struct Atom {
    start: usize,
    /// The product of the counted repeats nested in it, which Go limits.
    copies: u32,
}

#[derive(Default)]
struct Translator<'a> {
    rest: &'a str,
    output: String,
    groups: Vec<String>,
    open: Vec<Atom>,
    atom: Option<Atom>,
}

impl Translator<'_> {
    fn next(&mut self) -> Option<char> {
        let c = self.rest.chars().next()?;
        self.rest = &self.rest[c.len_utf8()..];
        Some(c)
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn push(&mut self, text: &str) {
        self.atom = Some(Atom { start: self.output.len(), copies: 1 });
        self.output.push_str(text);
    }

    fn push_literal(&mut self, code: u32) {
        self.push("");
        write_literal(&mut self.output, code);
    }

    fn translate(&mut self) -> Result<(), String> {
        let mut after_repeat = false;
        loop {
            if let Some((low, high)) = self.repeat() {
                if after_repeat {
                    return Err("one repeat follows another".to_owned());
                }
                self.apply_repeat(low, high)?;
                after_repeat = true;
                continue;
            }
            after_repeat = false;
            match self.next() {
                None if self.open.is_empty() => return Ok(()),
                None => return Err("a `(` is never closed".to_owned()),
                Some('(') => self.open_group()?,
                Some(')') => {
                    let group = self.open.pop().ok_or("a `)` closes nothing")?;
                    self.output.push(')');
                    self.finish(group);
                }
                Some('|') => {
                    self.output.push('|');
                    self.atom = None;
                }
                Some('[') => self.class()?,
                Some('\\') => self.escape()?,
                Some(c @ ('.' | '^' | '$')) => self.push(c.encode_utf8(&mut [0; 4])),
                Some(c) => self.push_literal(c.into()),
            }
        }
    }

    fn finish(&mut self, atom: Atom) {
        self.atom = Some(atom);
        if let Some(group) = self.open.last_mut() {
            group.copies = group.copies.max(atom.copies);
        }
    }

    /// Takes a repeat operator. A brace that opens no count is left, to be read as a literal.
    fn repeat(&mut self) -> Option<(u32, Option<u32>)> {
        fn number(text: &str) -> Option<(u32, &str)> {
            let (digits, rest) = split_while(text, |c| c.is_ascii_digit());
            (digits == "0" || digits.starts_with(|c| c != '0')).then(|| (digits.parse().unwrap_or(u32::MAX), rest))
        }
        let (low, high, rest) = match self.rest.split_at_checked(1)? {
            ("*", rest) => (0, None, rest),
            ("+", rest) => (1, None, rest),
            ("?", rest) => (0, Some(1), rest),
            ("{", rest) => {
                let (low, rest) = number(rest)?;
                let (high, rest) = match rest.strip_prefix(',') {
                    Some(rest) => number(rest).map_or((None, rest), |(high, rest)| (Some(high), rest)),
                    None => (Some(low), rest),
                };
                (low, high, rest.strip_prefix('}')?)
            }
            _ => return None,
        };
        // Laziness never changes whether there is a match.
        self.rest = rest.strip_prefix('?').unwrap_or(rest);
        Some((low, high))
    }

    fn apply_repeat(&mut self, low: u32, high: Option<u32>) -> Result<(), String> {
        let atom = self.atom.ok_or("a repeat has nothing before it to repeat")?;
        if high.is_some_and(|high| high < low) {
            return Err("a repeat's counts run backwards".to_owned());
        }
        let copies = if high == Some(0) { 1 } else { atom.copies.saturating_mul(high.unwrap_or(low).max(1)) };
        if copies > MAX_REPEAT {
            return Err(format!("it repeats more than {MAX_REPEAT} times"));
        }
        self.output.insert_str(atom.start, "(?:");
        let _ = write!(self.output, "){{{low},{}}}", high.map(|high| high.to_string()).unwrap_or_default());
        self.finish(Atom { copies, ..atom });
        Ok(())
    }

    fn open_group(&mut self) -> Result<(), String> {
        let mut flags = String::new();
        if ["?=", "?!", "?<=", "?<!"].iter().any(|look| self.rest.starts_with(look)) {
            return Err("Go has no look-ahead or look-behind".to_owned());
        } else if self.eat("?P<") || self.eat("?<") {
            let (name, rest) = split_while(self.rest, |c| c.is_ascii_alphanumeric() || c == '_');
            self.rest = rest;
            if name.is_empty() || !self.eat(">") {
                return Err("a group's name may hold only letters, digits and `_`".to_owned());
            }
            self.groups.push(name.to_owned());
        } else if self.eat("?") {
            flags = self.flags()?;
            if self.eat(")") {
                self.output.push_str(&flags);
                return Ok(());
            }
            if !self.eat(":") {
                return Err("Go knows only the flags `i`, `m`, `s` and `U`".to_owned());
            }
        } else {
            self.groups.push(String::new());
        }
        if self.open.len() >= MAX_DEPTH {
            return Err("its groups nest too deeply".to_owned());
        }
        self.open.push(Atom { start: self.output.len(), copies: 1 });
        self.atom = None;
        let _ = write!(self.output, "(?:{flags}");
        Ok(())
    }

    /// One directive for each flag, since Go allows a flag to repeat and Rust does not.
    fn flags(&mut self) -> Result<String, String> {
        let mut directives = String::new();
        for sign in ["", "-"] {
            if !self.eat(sign) {
                break;
            }
            let (flags, rest) = split_while(self.rest, |c| "imsU".contains(c));
            if sign == "-" && flags.is_empty() {
                return Err("no flag follows `-`".to_owned());
            }
            directives.extend(flags.chars().map(|flag| format!("(?{sign}{flag})")));
            self.rest = rest;
        }
        Ok(directives)
    }

    fn escape(&mut self) -> Result<(), String> {
        let assertions = [("A", r"\A"), ("z", r"\z"), ("b", r"(?-u:\b)"), ("B", r"(?-u:\B)")];
        if let Some((_, assertion)) = assertions.iter().find(|(letter, _)| self.eat(letter)) {
            self.push(assertion);
        } else if self.eat("Q") {
            let (text, rest) = self.rest.split_once(r"\E").unwrap_or((self.rest, ""));
            self.rest = rest;
            text.chars().for_each(|c| self.push_literal(c.into()));
        } else if let Some(class) = self.escaped_class()? {
            self.push(&class);
        } else {
            let code = self.escaped_character()?;
            self.push_literal(code);
        }
        Ok(())
    }

    /// What follows a backslash, if it is a class. Perl's classes are ASCII in Go.
    fn escaped_class(&mut self) -> Result<Option<String>, String> {
        for (letter, members) in [("d", "0-9"), ("w", "0-9A-Za-z_"), ("s", r"\t\n\f\r ")] {
            if self.eat(letter) {
                return Ok(Some(format!("[{members}]")));
            } else if self.eat(&letter.to_ascii_uppercase()) {
                return Ok(Some(format!("[^{members}]")));
            }
        }
        let negated = self.eat("P");
        if !negated && !self.eat("p") {
            return Ok(None);
        }
        let name = match self.rest.strip_prefix('{').and_then(|rest| rest.split_once('}')) {
            Some((name, rest)) => {
                self.rest = rest;
                name.to_owned()
            }
            None => self.next().map(String::from).unwrap_or_default(),
        };
        let bare = name.strip_prefix('^').unwrap_or(&name);
        let known = |property| regex_syntax::parse(&format!(r"\p{{{property}={bare}}}")).is_ok();
        if !bare.chars().all(|c| c.is_ascii_alphanumeric() || "_- ".contains(c)) || !(known("gc") || known("sc")) {
            return Err(format!("`{name}` is not a Unicode category or script"));
        }
        Ok(Some(format!(r"\{}{{{bare}}}", if negated == (bare == name) { 'P' } else { 'p' })))
    }

    fn escaped_character(&mut self) -> Result<u32, String> {
        let c = self.next().ok_or("it ends in a backslash")?;
        let unknown = || format!("Go has no escape `\\{c}`");
        let octal = self.rest.bytes().take(2).take_while(|digit| (b'0'..=b'7').contains(digit)).count();
        match c {
            '0'..='7' if c == '0' || octal > 0 => {
                let (digits, rest) = self.rest.split_at(octal);
                self.rest = rest;
                u32::from_str_radix(&format!("{c}{digits}"), 8).map_err(|_| unknown())
            }
            'x' => {
                let split = match self.rest.strip_prefix('{') {
                    Some(rest) => rest.split_once('}'),
                    None => self.rest.split_at_checked(2),
                };
                let code = split.filter(|(digits, _)| !digits.starts_with('+')).and_then(|(digits, rest)| {
                    self.rest = rest;
                    u32::from_str_radix(digits, 16).ok().filter(|code| *code <= 0x10ffff)
                });
                code.ok_or_else(|| "`\\x` needs two hex digits, or a code in braces".to_owned())
            }
            'a' => Ok(7),
            't' => Ok(9),
            'n' => Ok(10),
            'v' => Ok(11),
            'f' => Ok(12),
            'r' => Ok(13),
            _ if c.is_ascii() && !c.is_ascii_alphanumeric() => Ok(c.into()),
            _ => Err(unknown()),
        }
    }

    fn class(&mut self) -> Result<(), String> {
        const POSIX: [&str; 14] = [
            "alnum", "alpha", "ascii", "blank", "cntrl", "digit", "graph", "lower", "print", "punct", "space", "upper",
            "word", "xdigit",
        ];
        let mut class = String::from(if self.eat("^") { "[^" } else { "[" });
        let empty = class.len();
        while class.len() == empty || !self.eat("]") {
            if let Some((name, rest)) = self.rest.strip_prefix("[:").and_then(|rest| rest.split_once(":]")) {
                if !POSIX.contains(&name.strip_prefix('^').unwrap_or(name)) {
                    return Err(format!("`[:{name}:]` is not a class"));
                }
                let _ = write!(class, "[:{name}:]");
                self.rest = rest;
                continue;
            }
            let before = self.rest;
            if self.eat("\\")
                && let Some(members) = self.escaped_class()?
            {
                class.push_str(&members);
                continue;
            }
            self.rest = before;
            let low = self.class_character()?;
            write_literal(&mut class, low);
            if self.rest.len() > 1 && !self.rest.starts_with("-]") && self.eat("-") {
                let high = self.class_character()?;
                if high < low {
                    return Err(format!("the range `{}` runs backwards", &before[..before.len() - self.rest.len()]));
                }
                class.push('-');
                write_literal(&mut class, high);
            }
        }
        self.push(&(class + "]"));
        Ok(())
    }

    fn class_character(&mut self) -> Result<u32, String> {
        match self.next().ok_or("a `[` is never closed")? {
            '\\' => self.escaped_character(),
            c => Ok(c.into()),
        }
    }
}

fn write_literal(output: &mut String, code: u32) {
    match char::from_u32(code).unwrap_or('\u{d7ff}') {
        c if c.is_ascii_alphanumeric() => output.push(c),
        c => drop(write!(output, r"\x{{{:x}}}", u32::from(c))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matches_as_go_does() {
        for (pattern, text, expected) in [
            (r"^\w$", "é", false),
            (r"^a{,3}$", "a{,3}", true),
            (r"^\Qa.b\E+$", "a.bb", true),
            (r"^[\w-.]+$", "a-.", true),
            (r"^[[a]&&b]$", "[&&b]", true),
            (r"^\101\<$", "A<", true),
            (r"(?ii)^A(?P<1>b)(?P<1>c)$", "aBC", true),
            (r"^\p{^Greek}$", "α", false),
            (r"^[]a]{2}$", "]a", true),
        ] {
            assert_eq!(GoRegex::new(pattern).unwrap().is_match(text), expected, "{pattern}");
        }
    }

    #[test]
    fn refuses_what_go_refuses() {
        for pattern in [
            "*a",
            "a**",
            "a{2}{3}",
            "(a{100}){11}",
            "(?x)a",
            "(?=a)",
            r"\u0041",
            r"\1",
            "[z-a]",
            "[a",
            "(a",
            "a)",
            r"\p{sc=Greek}",
            r"\Z",
            "a|+",
        ] {
            assert!(GoRegex::new(pattern).is_err(), "{pattern}");
        }
    }

    #[test]
    fn the_cache_lets_go_of_old_patterns() {
        let first = Arc::downgrade(&GoRegex::new("the first").unwrap());
        assert!(first.upgrade().is_some());
        (0..MAX_CACHED).for_each(|number| drop(GoRegex::new(&number.to_string())));
        assert!(first.upgrade().is_none());
    }

    #[test]
    fn splits_only_at_the_top() {
        assert_eq!(alternatives(r"\[A\]|(b|c)|[|]|\|"), [r"\[A\]", "(b|c)", "[|]", r"\|"]);
    }
}
