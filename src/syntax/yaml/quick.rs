//! A shortcut for the plain block YAML that nearly every job file is written in.
//!
//! It is several times as fast as the general parser, which would otherwise be the largest part of a `check`. It gives
//! a file up to that parser at the first thing that it is not sure of: an anchor, a tag, a tab, most flow syntax, and
//! every syntax error.

use std::ops::Range;
use std::sync::Arc;

use super::builder::Builder;
use super::{Document, Kind, Style, scalar};
use crate::base::scan;
use crate::base::source::{Encoding, SourceFile};

/// YAML gives up on a key of 1024 characters.
const LONGEST_KEY: usize = 1000;

pub fn parse(file: &Arc<SourceFile>) -> Option<Document> {
    let text = file.text.as_str();
    if matches!(file.encoding, Encoding::Invalid(_)) || !text.ends_with('\n') || !is_ordinary(text) {
        return None;
    }
    let mut reader = Reader { text, at: 0, line_start: 0, builder: Builder::new(file.clone()), limit: None };
    reader.builder.document.is_evenly_spaced = true;
    match (reader.document(), reader.limit) {
        (Some(()), _) => Some(reader.builder.document),
        (None, limit) => limit.map(|fault| Document::empty(file.clone(), Some(fault))),
    }
}

/// Whether two readings of a file are the same. The parser starts a list at or after its first hyphen.
pub fn agrees(quick: &Document, full: &Document) -> bool {
    let slots = |document: &Document| {
        let slots = document.slots.iter().zip(0..).map(|(slot, id)| {
            let content = match slot.kind {
                Kind::List | Kind::Map => Err(slot.content),
                _ => Ok(document.text_of(id).to_owned()),
            };
            (slot.kind, slot.style, content, slot.span.1, (slot.kind != Kind::List).then_some(slot.span.0))
        });
        slots.collect::<Vec<_>>()
    };
    quick.fault.is_some() == full.fault.is_some()
        && (&quick.items, &quick.entries) == (&full.items, &full.entries)
        && slots(quick) == slots(full)
}

/// No tabs, no control characters, and no line break but `\n`.
fn is_ordinary(text: &str) -> bool {
    // Printable ASCII is found in one sum, with no early exit, so that the compiler can test many bytes at once.
    let is_rare = |byte: u8| (byte.wrapping_add(1).cast_signed() <= 0x20) & (byte != b'\n');
    let is_odd = |c: char| {
        c != '\n' && c.is_control() || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
    };
    !text.bytes().fold(false, |found, byte| found | is_rare(byte)) || !text.contains(is_odd)
}

/// What ends an unquoted stretch of a line.
#[derive(PartialEq)]
enum End {
    Colon,
    Comment,
    Line,
}

/// Every step returns `None` to give up. One that reads a value stops at the content after it.
struct Reader<'t> {
    /// Ends in a line break, so every line has one.
    text: &'t str,
    at: usize,
    line_start: usize,
    builder: Builder,
    /// A limit that was passed, which the parser would only find again.
    limit: Option<super::Fault>,
}

impl<'t> Reader<'t> {
    /// NUL at the end of the text, which holds none.
    fn byte(&self, at: usize) -> u8 {
        self.text.as_bytes().get(at).copied().unwrap_or(0)
    }

    #[inline(always)]
    fn after_spaces(&self, at: usize) -> usize {
        at + scan::spaces(self.text.as_bytes().get(at..).unwrap_or_default())
    }

    fn line_end(&self, at: usize) -> usize {
        memchr::memchr(b'\n', &self.text.as_bytes()[at..]).map_or(self.text.len(), |length| at + length)
    }

    /// `None` at the end of the text, which is less than any column.
    fn column(&self) -> Option<usize> {
        (self.at < self.text.len()).then(|| self.at - self.line_start)
    }

    fn is_at_hyphen(&self) -> bool {
        self.byte(self.at) == b'-' && matches!(self.byte(self.at + 1), b' ' | b'\n')
    }

    /// Moves to the next content, and says whether that is on a later line.
    #[inline(always)]
    fn advance(&mut self) -> bool {
        let line = self.line_start;
        loop {
            self.at = self.after_spaces(self.at);
            match self.byte(self.at) {
                b'#' if self.at == self.line_start || self.byte(self.at - 1) == b' ' => {
                    self.at = self.line_end(self.at)
                }
                b'\n' => (self.at, self.line_start) = (self.at + 1, self.at + 1),
                _ => return self.line_start > line,
            }
        }
    }

    #[inline(always)]
    fn built(&mut self, outcome: Result<(), super::Fault>) -> Option<()> {
        outcome
            .map_err(|fault| self.limit = Some(fault).filter(|fault| fault.kind == super::FaultKind::Unreadable))
            .ok()
    }

    /// Whether the scalar that starts here is quoted, and how.
    fn style(&self, at: usize) -> Style {
        match self.byte(at) {
            b'\'' => Style::SingleQuoted,
            b'"' => Style::DoubleQuoted,
            _ => Style::Plain,
        }
    }

    #[inline(never)]
    fn scalar(&mut self, text: &str, style: Style, span: Range<usize>) -> Option<()> {
        let outcome = self.builder.scalar(text, style, None, (span.start as u32, span.end as u32), 0);
        self.built(outcome)
    }

    /// A scalar on one line, whose `text` is all of its span or all between its quotes.
    #[inline(always)]
    fn simple_scalar(&mut self, text: &str, span: Range<usize>) -> Option<()> {
        let (start, end) = (span.start as u32, span.end as u32);
        let outcome = match self.style(span.start) {
            Style::Plain if scalar::is_surely_text(text) => {
                self.builder.verbatim(Style::Plain, (start, end), (start, end))
            }
            Style::Plain => return self.scalar(text, Style::Plain, span),
            quoted => self.builder.verbatim(quoted, (start, end), (start + 1, end - 1)),
        };
        self.built(outcome)
    }

    /// The same as [`Self::advance`], after a colon or a hyphen.
    #[inline(always)]
    fn pass_mark(&mut self, mark: usize) -> bool {
        if let Some([b' ', b'$'..=u8::MAX | b'"']) = self.text.as_bytes().get(mark + 1..mark + 3) {
            self.at = mark + 2;
            return false;
        }
        self.at = mark + 1;
        let is_on_later_line = self.advance();
        self.builder.document.is_evenly_spaced &= is_on_later_line;
        is_on_later_line
    }

    fn collection(&mut self, kind: Kind, style: Style, items: impl FnOnce(&mut Self) -> Option<()>) -> Option<()> {
        let outcome = self.builder.begin(kind, style, self.at as u32, 0);
        self.built(outcome)?;
        items(self)?;
        let outcome = self.builder.end();
        self.built(outcome)
    }

    fn document(&mut self) -> Option<()> {
        self.advance();
        if self.column() == Some(0) && self.text[self.at..].starts_with("---\n") {
            self.at += 3;
            self.advance();
        }
        self.block(None)?;
        self.column().is_none().then_some(())
    }

    /// A list, a map, or a value that belongs to the key or hyphen at column `parent`.
    fn block(&mut self, parent: Option<usize>) -> Option<()> {
        let column = self.column()?;
        if self.is_at_hyphen() {
            self.collection(Kind::List, Style::Block, |reader| reader.items(column))
        } else if let Some(first) = self.key() {
            self.collection(Kind::Map, Style::Block, |reader| reader.entries(column, first))
        } else {
            self.value(parent?)
        }
    }

    fn items(&mut self, column: usize) -> Option<()> {
        while self.column() == Some(column) && self.is_at_hyphen() {
            self.pass_mark(self.at);
            self.column().filter(|inner| *inner > column)?;
            self.block(Some(column))?;
        }
        (self.column() <= Some(column)).then_some(())
    }

    fn entries(&mut self, column: usize, (mut key, mut colon): (&'t str, usize)) -> Option<()> {
        loop {
            self.simple_scalar(key, self.at..colon)?;
            if !self.pass_mark(colon) {
                self.value(column)?;
            } else if self.column() > Some(column) || self.column() == Some(column) && self.is_at_hyphen() {
                self.block(Some(column))?;
            } else {
                self.scalar("", Style::Plain, colon..colon)?;
            }
            if self.column() != Some(column) {
                return (self.column() < Some(column)).then_some(());
            }
            (key, colon) = self.key()?;
        }
    }

    /// The key that starts here, and where its colon is.
    #[inline(always)]
    fn key(&self) -> Option<(&'t str, usize)> {
        let (key, colon) = match self.byte(self.at) {
            b'"' | b'\'' => self.simply_quoted(self.at)?,
            _ if self.can_start_plain(self.at) => {
                let (end, _) = self.stretch(self.at);
                (&self.text[self.at..end], end)
            }
            _ => return None,
        };
        (self.byte(colon) == b':' && matches!(self.byte(colon + 1), b' ' | b'\n') && key.len() < LONGEST_KEY)
            .then_some((key, colon))
    }

    /// Quoted text on one line with no escape in it, and where it ends.
    fn simply_quoted(&self, start: usize) -> Option<(&'t str, usize)> {
        let quote = self.byte(start);
        let escape = if quote == b'"' { b'\\' } else { quote };
        let end = start + 1 + scan::find(&self.text.as_bytes()[start + 1..], [quote, escape, b'\n'])?;
        (self.byte(end) == quote && self.byte(end + 1) != quote).then(|| (&self.text[start + 1..end], end + 1))
    }

    #[inline(always)]
    fn can_start_plain(&self, at: usize) -> bool {
        match self.byte(at) {
            b'-' => !matches!(self.byte(at + 1), b' ' | b'\n') && at > self.line_start,
            b'.' => at > self.line_start,
            b'a'..=b'z' | b'A'..=b'Z' | b'/'..=b'9' => true,
            first => !b"\0?:,[]{}#&*!|>'\"%@`".contains(&first),
        }
    }

    /// Where unquoted text that starts at `start` ends on its line, without trailing spaces.
    #[inline(always)]
    fn stretch(&self, start: usize) -> (usize, End) {
        let mut at = start;
        let end = loop {
            at += scan::find(&self.text.as_bytes()[at..], [b':', b'#', b'\n']).unwrap_or(self.text.len() - at);
            match self.byte(at) {
                b':' if matches!(self.byte(at + 1), b' ' | b'\n') => break End::Colon,
                b'#' if self.byte(at - 1) == b' ' => break End::Comment,
                b':' | b'#' => at += 1,
                _ => break End::Line,
            }
        };
        while at > start && self.byte(at - 1) == b' ' {
            at -= 1;
        }
        (at, end)
    }

    #[inline(always)]
    fn value(&mut self, parent: usize) -> Option<()> {
        match self.byte(self.at) {
            b'|' | b'>' => return self.block_scalar(parent),
            b'"' | b'\'' => self.quoted(parent)?,
            b'[' => self.collection(Kind::List, Style::Flow, Self::flow_items)?,
            b'{' if self.byte(self.at + 1) == b'}' => {
                self.collection(Kind::Map, Style::Flow, |_| Some(()))?;
                self.at += 2;
            }
            _ => return self.plain(parent),
        }
        self.advance().then_some(())
    }

    /// From the end of a line to the next text, if that is indented past `parent`: where it starts,
    /// and how many blank lines lie between.
    fn continuation(&self, mut line_end: usize, parent: usize) -> Option<(usize, usize)> {
        for blank_lines in 0.. {
            let start = self.after_spaces(line_end + 1);
            if self.byte(start) != b'\n' {
                return (start < self.text.len() && start - line_end - 1 > parent).then_some((start, blank_lines));
            }
            line_end = start;
        }
        None
    }

    #[inline(always)]
    fn plain(&mut self, parent: usize) -> Option<()> {
        let start = Some(self.at).filter(|start| self.can_start_plain(*start))?;
        let (end, ending) = self.stretch(start);
        // Most end with their line, and the next line is indented no further than their key.
        let next = self.after_spaces(end + 1);
        if self.byte(end) == b'\n' && next - (end + 1) <= parent && !matches!(self.byte(next), b'\n' | b'#') {
            (self.at, self.line_start) = (next, end + 1);
            return self.simple_scalar(&self.text[start..end], start..end);
        }
        self.folded_plain(start..end, ending, parent)
    }

    /// One whose first line is known, and which may go on.
    #[inline(never)]
    fn folded_plain(&mut self, Range { start, mut end }: Range<usize>, mut ending: End, parent: usize) -> Option<()> {
        let mut text = std::borrow::Cow::Borrowed(&self.text[start..end]);
        while ending == End::Line
            && let Some((next, blank_lines)) =
                self.continuation(self.after_spaces(end), parent).filter(|(next, _)| self.byte(*next) != b'#')
        {
            (end, ending) = self.stretch(next);
            fold(text.to_mut(), blank_lines);
            text.to_mut().push_str(&self.text[next..end]);
        }
        self.at = end;
        (ending != End::Colon).then(|| self.scalar(&text, Style::Plain, start..end))??;
        self.advance().then_some(())
    }

    #[inline(never)]
    fn quoted(&mut self, parent: usize) -> Option<()> {
        let (start, quote) = (self.at, self.byte(self.at));
        if let Some((text, end)) = self.simply_quoted(start) {
            self.at = end;
            return self.simple_scalar(text, start..end);
        }
        let (mut text, mut at) = (String::new(), start + 1);
        loop {
            let mark = at + memchr::memchr3(quote, b'\\', b'\n', &self.text.as_bytes()[at..])?;
            let (before, pair) = (&self.text[at..mark], [self.byte(mark), self.byte(mark + 1)]);
            let (meaning, length) = match (quote, pair) {
                (_, [b'\n', _]) => {
                    let (next, blank_lines) = self.continuation(mark, parent)?;
                    text.push_str(before.trim_end_matches(' '));
                    fold(&mut text, blank_lines);
                    at = next;
                    continue;
                }
                (b'\'', [b'\'', b'\'']) => ('\'', 2),
                (b'\'', [b'\\', _]) => ('\\', 1),
                (_, [b'\\', b'n']) => ('\n', 2),
                (_, [b'\\', escaped @ (b'"' | b'\\')]) => (char::from(escaped), 2),
                (_, [b'\\', _]) => return None,
                _ => {
                    self.at = mark + 1;
                    return self.scalar(&(text + before), self.style(start), start..mark + 1);
                }
            };
            text.push_str(before);
            text.push(meaning);
            at = mark + length;
        }
    }

    /// `[a, "b"]`, on one line.
    #[inline(never)]
    fn flow_items(&mut self) -> Option<()> {
        let mut at = self.after_spaces(self.at + 1);
        self.builder.document.is_evenly_spaced &= self.byte(self.at + 1) == b']';
        while self.byte(at) != b']' {
            let style = self.style(at);
            let length = self.text[at..]
                .bytes()
                .take_while(|byte| byte.is_ascii_alphanumeric() || b"-_./=".contains(byte))
                .count();
            let (text, end) = if style == Style::Plain {
                Some((&self.text[at..at + length], at + length)).filter(|(text, _)| !["", "-"].contains(text))?
            } else {
                self.simply_quoted(at)?
            };
            self.scalar(text, style, at..end)?;
            let end = self.after_spaces(end);
            at = match self.byte(end) {
                b',' => self.after_spaces(end + 1),
                b']' => end,
                _ => return None,
            };
        }
        self.at = at + 1;
        Some(())
    }

    /// `|`, `|-`, `>` or `>-`, whose first line gives the indentation.
    #[inline(never)]
    fn block_scalar(&mut self, parent: usize) -> Option<()> {
        let (is_folded, is_stripped) = (self.byte(self.at) == b'>', self.byte(self.at + 1) == b'-');
        let header_end =
            Some(self.after_spaces(self.at + 1 + usize::from(is_stripped))).filter(|end| self.byte(*end) == b'\n')?;
        let (start, _) = self.continuation(header_end, parent).filter(|(_, blank_lines)| *blank_lines == 0)?;
        let (indent, mut blank_lines, mut was_text) = (start - header_end - 1, None, false);
        let mut text = String::with_capacity(1024);
        self.line_start = header_end + 1;
        loop {
            self.at = self.after_spaces(self.line_start).min(self.line_start + indent);
            let end = self.line_end(self.at);
            if self.column().is_none() || self.column() < Some(indent) && self.at < end {
                break;
            }
            let line = &self.text[self.at..end];
            self.line_start = end + 1;
            if line.is_empty() {
                blank_lines = blank_lines.map(|count| count + 1);
                continue;
            }
            let is_text = is_folded && !line.starts_with(' ');
            match blank_lines.replace(0) {
                Some(count) if was_text && is_text => fold(&mut text, count),
                Some(count) => text.extend(std::iter::repeat_n('\n', count + 1)),
                None => {}
            }
            text.push_str(line);
            was_text = is_text;
        }
        text.extend((!is_stripped).then_some('\n'));
        self.scalar(&text, if is_folded { Style::Folded } else { Style::Literal }, start..self.at)?;
        self.advance();
        Some(())
    }
}

/// A line break becomes a space. Where blank lines follow it, each becomes a line break instead.
fn fold(text: &mut String, blank_lines: usize) {
    if blank_lines == 0 { text.push(' ') } else { text.extend(std::iter::repeat_n('\n', blank_lines)) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syntax::yaml::Value;

    /// `Document::parse` compares with the full parser as well.
    fn read(text: &str) -> Option<String> {
        let file = Arc::new(SourceFile::new("t.yaml", text));
        parse(&file).map(|_| Value::from(Document::parse(file).root()).to_json().to_string())
    }

    #[test]
    fn reads_everyday_yaml() {
        let text = "# c\n---\na:\n- x\n  y # c\n- 'k': \"1\\\"\n\n   2\"\n  l:\n- - [ b , 'c d' ]\nm: {}\nn1: |\n  p\n\n   q\n # c\no: >-\n  r\n  s\n\n  t\n";
        assert_eq!(
            read(text).unwrap(),
            r#"{"a":["x y",{"k":"1\"\n2","l":null},[["b","c d"]]],"m":{},"n1":"p\n\n q\n","o":"r s\nt"}"#
        );
    }

    #[test]
    fn a_list_may_end_in_an_empty_map() {
        assert_eq!(read("a:\n- {}\n").unwrap(), r#"{"a":[{}]}"#);
    }

    #[test]
    fn leaves_the_rest_to_the_parser() {
        for text in [
            "a: &x 1\n",
            "a: b: c\n",
            "a: 1\n b: 2\n",
            "a:\tb\n",
            "a: 1\n---\nb: 2\n",
            "a: \"\\x41\"\n",
            "a: |+\n  b\n",
            "a: 'b'c\n",
            "a: 1",
            "x\n",
        ] {
            assert_eq!(read(text), None, "{text}");
        }
    }
}
