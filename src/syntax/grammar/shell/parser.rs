//! The parser's place in the text, and what it has found so far.

use std::ops::Range;

use crate::base::limits;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Word {
    /// Where it is written, quotes included.
    pub range: Range<usize>,
    /// The word without its quoting, if it has any. Expansions stay as they are written.
    pub unquoted: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FaultKind {
    /// A quote with no partner.
    OpenQuote,
    /// A construct that lacks this word or bracket.
    Missing(&'static str),
    /// A token that cannot stand where it does.
    Unexpected,
    /// Nested past [`limits::NESTING`], so the rest is not read. A shell may well accept it.
    TooDeep,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub kind: FaultKind,
    /// The quote, the start of the unfinished construct, or the token.
    pub range: Range<usize>,
}

#[derive(Debug)]
pub struct Command {
    /// Assignments included, redirections left out.
    pub words: Vec<Word>,
    /// Whether it stands inside a compound command or a substitution.
    pub is_nested: bool,
}

pub type Parsed<T = ()> = Result<T, Fault>;

#[derive(Default)]
pub struct Parser<'t> {
    pub text: &'t str,
    pub at: usize,
    pub depth: usize,
    pub commands: Vec<Command>,
    /// The end markers of here-documents whose bodies start on the next line.
    pub here_documents: Vec<String>,
    /// The first quote whose partner looks like the start of another string.
    pub suspect_quote: Option<usize>,
}

pub const fn ends_word(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\n' | b';' | b'&' | b'|' | b'(' | b')' | b'<' | b'>')
}

impl<'t> Parser<'t> {
    pub fn rest(&self) -> &'t [u8] {
        self.text.as_bytes().get(self.at..).unwrap_or_default()
    }

    pub fn peek(&self) -> Option<u8> {
        self.rest().first().copied()
    }

    #[inline(always)]
    pub fn sees(&self, token: &str) -> bool {
        self.rest().starts_with(token.as_bytes())
    }

    #[inline(always)]
    pub fn eat(&mut self, token: &str) -> bool {
        let is_next = self.sees(token);
        self.at += if is_next { token.len() } else { 0 };
        is_next
    }

    pub fn skip_while(&mut self, test: impl Fn(u8) -> bool) -> &'t str {
        let start = self.at;
        self.at += self.rest().iter().take_while(|byte| test(**byte)).count();
        self.since(start)
    }

    pub fn since(&self, start: usize) -> &'t str {
        self.text.get(start..self.at).unwrap_or_default()
    }

    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth >= limits::NESTING {
            return Err(Fault { kind: FaultKind::TooDeep, range: self.at..self.at });
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }
}
