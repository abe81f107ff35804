//! One word: its quotes, escapes and expansions.

use super::parser::{Fault, FaultKind, Parsed, Parser, Word, ends_word};
use crate::base::scan;

/// Whether each byte stands for itself in an unquoted word.
static IS_LITERAL: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0);
    while byte < table.len() {
        table[byte] = !ends_word(byte as u8) && !matches!(byte as u8, b'\\' | b'\'' | b'"' | b'$' | b'`');
        byte += 1;
    }
    table
};

impl Parser<'_> {
    pub(super) fn sees_word(&self) -> bool {
        self.peek().is_some_and(|byte| !ends_word(byte)) || self.sees("<(") || self.sees(">(")
    }

    pub(super) fn word(&mut self) -> Parsed<Word> {
        let start = self.at;
        let mut unquoted: Option<String> = None;
        loop {
            let piece = self.at;
            match self.rest() {
                [b'\\' | b'\'' | b'"', ..] | [b'$', b'\'', ..] => {
                    let before = self.since(start);
                    self.quoted(unquoted.get_or_insert_with(|| String::with_capacity(128) + before))?;
                    continue;
                }
                [b'$' | b'`', ..] => self.expansion()?,
                [b'<' | b'>', b'(', ..] => self.substitution()?,
                [b'(', ..] if self.since(start).ends_with(['@', '!', '+', '*', '?']) => self.balanced(b'(', ")")?,
                [byte, ..] if !ends_word(*byte) => {
                    self.skip_while(|byte| IS_LITERAL[usize::from(byte)]);
                }
                _ => return Ok(Word { range: start..self.at, unquoted }),
            }
            if let Some(unquoted) = &mut unquoted {
                unquoted.push_str(self.since(piece));
            }
        }
    }

    /// An escape or a quoted string, whose content is added to `content`.
    fn quoted(&mut self, content: &mut String) -> Parsed {
        if self.eat("\\") {
            content.extend(self.character().filter(|escaped| *escaped != '\n'));
            return Ok(());
        }
        let has_escapes = self.eat("$");
        let open = self.at;
        let mark = if self.sees("\"") { "\"" } else { "'" };
        self.at += 1;
        while !self.eat(mark) {
            let piece = self.at;
            match self.rest() {
                [] => return Err(Fault { kind: FaultKind::OpenQuote, range: open..open + 1 }),
                [b'\\', b'\n', ..] if mark == "\"" => self.at += 2,
                [b'\\', b'"' | b'\\' | b'$' | b'`' | b'\'', ..] if mark == "\"" || has_escapes => {
                    self.at += 2;
                    content.push_str(self.since(piece + 1));
                }
                [b'$' | b'`', ..] if mark == "\"" => {
                    self.expansion()?;
                    content.push_str(self.since(piece));
                }
                _ => {
                    self.at += 1;
                    self.at += scan::find(self.rest(), *b"\\'\"$`").unwrap_or(self.rest().len());
                    content.push_str(self.since(piece));
                }
            }
        }
        self.note_if_suspect(open);
        Ok(())
    }

    /// Notes a string that ran over a blank and was closed by what reads as an opening quote.
    fn note_if_suspect(&mut self, open: usize) {
        let string = self.since(open);
        let before_close = string.get(..string.len().saturating_sub(1)).unwrap_or_default();
        let is_followed = self.peek().is_some_and(|byte| !ends_word(byte) && !matches!(byte, b'"' | b'\''));
        if is_followed && before_close.ends_with(['=', ' ']) && (string.contains('\n') || string.contains(" -")) {
            self.suspect_quote.get_or_insert(open);
        }
    }

    fn character(&mut self) -> Option<char> {
        let character = self.text.get(self.at..)?.chars().next()?;
        self.at += character.len_utf8();
        Some(character)
    }

    fn expansion(&mut self) -> Parsed {
        let start = self.at;
        match self.rest() {
            [b'`', ..] => return self.backticks(),
            [b'$', b'(', b'(', ..] => {
                self.at += 1;
                return self.balanced(b'(', ")");
            }
            [b'$', b'(', ..] => return self.substitution(),
            [b'$', b'{', ..] => {
                self.at += 1;
                return self.balanced(b'{', "}").map_err(|fault| match fault.kind {
                    FaultKind::Missing("}") => Fault { range: start..start + 2, ..fault },
                    _ => fault,
                });
            }
            // Before a bracket, `$$` is how a pod spec escapes `$`.
            [b'$', b'$', next, ..] if !matches!(next, b'(' | b'{') => self.at += 2,
            _ => self.at += 1,
        }
        Ok(())
    }

    fn backticks(&mut self) -> Parsed {
        let open = self.at;
        self.at += 1;
        while !self.eat("`") {
            self.eat("\\");
            self.character().ok_or(Fault { kind: FaultKind::OpenQuote, range: open..open + 1 })?;
        }
        Ok(())
    }

    /// `$(...)`, `<(...)` or `>(...)`.
    fn substitution(&mut self) -> Parsed {
        let opener = self.at..self.at + 2;
        self.at += 2;
        self.list()?;
        self.close(")", opener)
    }

    /// From an opening bracket to its partner, minding only quotes and expansions.
    pub(super) fn balanced(&mut self, open: u8, close: &'static str) -> Parsed {
        let opener = self.at..self.at + 1;
        self.at += 1;
        self.nested(|parser| {
            while !parser.eat(close) {
                match parser.rest() {
                    [] => return Err(Fault { kind: FaultKind::Missing(close), range: opener }),
                    [b'\\' | b'\'' | b'"', ..] | [b'$', b'\'', ..] => parser.quoted(&mut String::new())?,
                    [b'$' | b'`', ..] => parser.expansion()?,
                    // Bash pairs parentheses, but not braces.
                    [b'(', ..] if open == b'(' => parser.balanced(open, close)?,
                    _ => drop(parser.character()),
                }
            }
            Ok(())
        })
    }
}
