//! yamllint's checks of the spaces around punctuation. All punctuation lies in the gaps between
//! scalars, so the file need not be scanned a second time.

use std::ops::Range;

use super::problem::Problem;
use crate::base::scan;
use crate::syntax::yaml::{Document, Style};

pub fn problems(document: &Document) -> Vec<Problem> {
    if document.is_evenly_spaced {
        return Vec::new();
    }
    let text = document.file.text.as_bytes();
    let mut scanner = Scanner { text, found: Vec::new() };
    let has_tab = memchr::memchr(b'\t', text).is_some();
    let mut start = 0;
    for (span, style) in document.scalar_spans().chain([(text.len()..text.len(), Style::Plain)]) {
        scanner.gap(start..span.start);
        if has_tab
            && style == Style::Plain
            && let Some(at) = memchr::memchr(b'\t', &text[span.clone()])
        {
            scanner.tab(span.start + at);
        }
        if style == Style::DoubleQuoted && scan::find(&text[span.clone()], [b'\\']).is_some() {
            scanner.escapes(span.clone());
        }
        start = span.end;
    }
    scanner.found
}

struct Scanner<'t> {
    text: &'t [u8],
    found: Vec<Problem>,
}

impl Scanner<'_> {
    fn gap(&mut self, gap: Range<usize>) {
        let mut at = gap.start;
        while at < gap.end {
            match self.text[at] {
                b'\n' => at += scan::spaces(&self.text[at + 1..]),
                b' ' | b'\r' => {}
                b'\t' => self.tab(at),
                b'#' | b'%' => at += memchr::memchr(b'\n', &self.text[at + 1..]).unwrap_or(self.text.len()),
                b':' => {
                    self.no_space_before(at, "colons");
                    self.at_most_after(at, 1, "colons");
                }
                b'?' => self.at_most_after(at, 1, "colons"),
                b'-' if self.text.get(at + 1) != Some(&b'-') => self.at_most_after(at, 1, "hyphens"),
                b',' => self.comma(at),
                b'{' => self.at_most_after(at, 0, "braces"),
                b'[' => self.at_most_after(at, 0, "brackets"),
                b'}' => self.no_space_before(at, "braces"),
                b']' => self.no_space_before(at, "brackets"),
                // An anchor, an alias, a tag, a block scalar's header or a document marker.
                _ => at += self.run(at + 1, |byte| !byte.is_ascii_whitespace() && !b",:[]{}".contains(&byte)),
            }
            at += 1;
        }
    }

    /// How many bytes from `start` on pass `test`.
    fn run(&self, start: usize, test: impl Fn(u8) -> bool) -> usize {
        self.text[start..].iter().take_while(|byte| test(**byte)).count()
    }

    /// The spaces up to the next token, if that is on the same line.
    fn spaces_after(&self, at: usize) -> Option<Range<usize>> {
        let end = at + 1 + self.run(at + 1, |byte| byte == b' ');
        self.text.get(end).filter(|next| !matches!(next, b'\n' | b'\r' | b'#')).map(|_| at + 1..end)
    }

    /// The spaces back to the previous token, if that is on the same line.
    fn spaces_before(&self, at: usize) -> Option<Range<usize>> {
        let previous = self.text[..at].iter().rposition(|byte| *byte != b' ')?;
        (self.text[previous] != b'\n').then_some(previous + 1..at)
    }

    fn at_most_after(&mut self, at: usize, most: usize, check: &'static str) {
        if let Some(spaces) = self.spaces_after(at).filter(|spaces| spaces.len() > most) {
            let (amount, help) =
                if most == 0 { ("a space", "remove it") } else { ("more than one space", "leave one") };
            self.add(
                check,
                spaces,
                format!("there is {amount} after `{}`", char::from(self.text[at])),
                help,
                Some(&" "[..most]),
            );
        }
    }

    fn no_space_before(&mut self, at: usize, check: &'static str) {
        // In `[ ]` the opening bracket has had the finding.
        let is_new = |spaces: &Range<usize>| !spaces.is_empty() && !matches!(self.text[spaces.start - 1], b'[' | b'{');
        if let Some(spaces) = self.spaces_before(at).filter(is_new) {
            self.add(
                check,
                spaces,
                format!("there is a space before `{}`", char::from(self.text[at])),
                "remove it",
                Some(""),
            );
        }
    }

    fn comma(&mut self, at: usize) {
        if self.spaces_before(at).is_none() {
            self.add(
                "commas",
                at..at + 1,
                "a line starts with `,`".to_owned(),
                "move it to the end of the item before",
                None,
            );
        }
        self.no_space_before(at, "commas");
        self.at_most_after(at, 1, "commas");
        if self.spaces_after(at).is_some_and(|spaces| spaces.is_empty()) {
            let help = "add one; or remove the comma, or quote the value that it is part of";
            self.add("commas", at..at + 1, "there is no space after `,`".to_owned(), help, Some(", "));
        }
    }

    /// Prow takes a tab for a space in most places, but yamllint's parser never does.
    fn tab(&mut self, at: usize) {
        self.add(Problem::SYNTAX, at..at + 1, "there is a tab outside quotes".to_owned(), "write a space", Some(" "));
    }

    /// Nor does it take `\'` for an escape in double quotes.
    fn escapes(&mut self, scalar: Range<usize>) {
        let is_escaped = |at: &usize| self.text[..*at].iter().rev().take_while(|byte| **byte == b'\\').count() % 2 == 1;
        if let Some(at) = scalar.filter(|at| self.text[*at] == b'\'').find(is_escaped) {
            self.add(
                Problem::SYNTAX,
                at - 1..at + 1,
                "`\\'` is not an escape".to_owned(),
                "remove the backslash",
                Some("'"),
            );
        }
    }

    /// `instead` is what should stand in `range`.
    fn add(
        &mut self,
        check: &'static str,
        range: Range<usize>,
        message: String,
        help: &'static str,
        instead: Option<&str>,
    ) {
        let splice = instead.map(|text| (range.clone(), text.to_owned()));
        self.found.push(Problem { splice, ..Problem::new(check, range, message, help) });
    }
}
