//! Where the YAML 1.2 parser and Prow's go-yaml v2 disagree about syntax, Prow's answer.

use std::borrow::Cow;

use granit_parser::{ErrorKind, Options, ScanError};

use super::{Document, Fault, FaultKind};
use crate::limits;

pub(super) fn options() -> Options {
    granit_parser::options! {
        bom_inside_document_as_content: true,
        block_scalar_eof_without_line_feed: true,
        block_scalar_indent_at_least_one: true,
        flow_nesting_limit: 2 * limits::NESTING,
        block_nesting_limit: 2 * limits::NESTING,
    }
}

/// go-yaml's guard against alias bombs: the larger the document, the smaller the share allowed.
pub(super) fn aliases_are_excessive(aliased: usize, total: usize) -> bool {
    let scale = ((total as f64 - 400_000.0) / 3_600_000.0).clamp(0.0, 1.0);
    aliased > 100 && total > 1000 && aliased as f64 / total as f64 > 0.99 - 0.89 * scale
}

/// Text with the forms that only go-yaml accepts replaced, byte for byte, so that offsets hold.
pub(super) struct Repaired<'a> {
    text: Cow<'a, str>,
    /// Each repair costs a parse, so there is a budget.
    bytes_left: usize,
}

impl<'a> Repaired<'a> {
    /// Stands for `\'` inside double quotes. It is unassigned, and two bytes long as well.
    const APOSTROPHE: &'static str = "\u{7fc}";

    pub fn new(text: &'a str) -> Self {
        Self { text: Cow::Borrowed(text), bytes_left: limits::FILE_BYTES / 2 }
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn restore<'v>(&self, value: Cow<'v, str>) -> Cow<'v, str> {
        match self.text {
            Cow::Owned(_) if value.contains(Self::APOSTROPHE) => value.replace(Self::APOSTROPHE, "'").into(),
            _ => value,
        }
    }

    /// Mends the cause of `error` if go-yaml would have accepted it.
    pub fn repair(&mut self, error: &ScanError) -> bool {
        let at = offset(error);
        let Some(rest) = self.text.get(at..).filter(|_| self.text.len() < self.bytes_left) else { return false };
        self.bytes_left -= self.text.len();
        let line = rest.lines().next().unwrap_or_default();
        let (start, replacement) = match error.kind() {
            ErrorKind::UnknownQuotedScalarEscape => match first_escape(rest, |c| !ESCAPES.contains(c)) {
                Some((start, '\'')) => (start, Self::APOSTROPHE.to_owned()),
                _ => return false,
            },
            ErrorKind::CommentNotSeparated if line.starts_with('#') => (0, " ".repeat(line.len())),
            _ => return false,
        };
        self.text.to_mut().replace_range(at + start..at + start + replacement.len(), &replacement);
        true
    }
}

const ESCAPES: &str = "0abt\tnvfre \"/\\N_LPxuU\r\n";

/// The first escape in a double-quoted scalar whose letter passes `test`.
fn first_escape(scalar: &str, test: impl Fn(char) -> bool) -> Option<(usize, char)> {
    let mut characters = scalar.char_indices();
    loop {
        let (at, _) = characters.find(|(_, c)| *c == '\\')?;
        let (_, letter) = characters.next()?;
        if test(letter) {
            return Some((at, letter));
        }
    }
}

fn offset(error: &ScanError) -> usize {
    error.marker().byte_offset().unwrap_or_default()
}

const TAB_HELP: &str = "indent with spaces";
const ESCAPE_HELP: &str = "use single quotes, in which a backslash is plain text";

fn fault(offset: usize, message: impl Into<String>, help: &'static str) -> Fault {
    Fault { kind: FaultKind::Syntax, offset, message: message.into(), help }
}

pub(super) fn explain(error: &ScanError, text: &str) -> Fault {
    let at = offset(error);
    let help = match error.kind() {
        ErrorKind::RecursionLimitExceeded => {
            let message = format!("it nests deeper than jobgen's limit of {} levels", limits::NESTING);
            return Fault { kind: FaultKind::Unreadable, ..fault(at, message, "flatten the file") };
        }
        ErrorKind::UnknownQuotedScalarEscape => {
            let found = first_escape(text.get(at..).unwrap_or_default(), |c| c != '\'' && !ESCAPES.contains(c));
            let (start, letter) = found.unwrap_or((0, '?'));
            return fault(at + start, format!("`\\{letter}` is not an escape in double quotes"), ESCAPE_HELP);
        }
        ErrorKind::UnknownAnchor | ErrorKind::MissingAnchorOrAliasName => {
            "quote a value that starts with `*`; an alias needs its anchor earlier in the same file"
        }
        ErrorKind::TabNotAllowed
        | ErrorKind::TabInBlockIndentation
        | ErrorKind::TabInIndentation
        | ErrorKind::TabInPlainScalar => TAB_HELP,
        ErrorKind::MappingValueNotAllowed => {
            "quote a value that holds `: `, or line this key up with the others of its map"
        }
        ErrorKind::UnclosedQuotedScalar => "close the quote",
        _ => "check the indentation, quotes and brackets here and on the lines above",
    };
    fault(at, error.info().to_string(), help)
}

/// What the parser accepted and go-yaml would not.
pub(super) fn refusal(document: &Document) -> Option<Fault> {
    let text = &document.file.text[..document.ignored_from.unwrap_or(document.file.text.len())];
    if let Some(fault) = unprintable(text) {
        return Some(fault);
    }
    // Most files hold none of the characters in question.
    let suspect = memchr::memchr2(b'\t', b'&', text.as_bytes()).is_some() || text.contains("\\/");
    if !suspect {
        return None;
    }
    let mut previous = (0, false);
    for (span, _, is_plain) in document.scalar_spans().chain([(text.len()..text.len(), super::Kind::Null, false)]) {
        let (gap, scalar) =
            (text.get(previous.0..span.start).unwrap_or_default(), text.get(span.clone()).unwrap_or_default());
        if let Some(fault) = between_scalars(text, previous.0, gap) {
            return Some(fault);
        }
        if scalar.starts_with('"')
            && !gap.contains(['|', '>'])
            && let Some((at, _)) = first_escape(scalar, |c| c == '/')
        {
            return Some(fault(span.start + at, "`\\/` is not an escape in double quotes", ESCAPE_HELP));
        }
        previous = (span.end, is_plain);
    }
    None
}

fn unprintable(text: &str) -> Option<Fault> {
    let odd = |byte: u8| (byte < b' ') & (byte != b'\n') & (byte != b'\r') & (byte != b'\t') | (byte >= 0x7f);
    // No early exit, so that the compiler can test many bytes at once.
    if !text.bytes().fold(false, |found, byte| found | odd(byte)) {
        return None;
    }
    let refused = |c: char| c.is_control() && !"\t\n\r\u{85}".contains(c) || c == '\u{fffe}' || c == '\u{ffff}';
    let (at, c) = text.char_indices().find(|(_, c)| refused(*c))?;
    let help =
        if c == '\0' { "save the file as UTF-8" } else { "remove it, or write it as an escape in double quotes" };
    Some(fault(at, format!("the control character U+{:04X} is not allowed", u32::from(c)), help))
}

/// Looks at the punctuation between two scalars for tabs and for odd anchor names.
fn between_scalars(text: &str, start: usize, gap: &str) -> Option<Fault> {
    let mut at = start;
    for line in gap.split_inclusive('\n') {
        let code = line.split('#').next().unwrap_or_default();
        if let Some(tab) = code.find('\t') {
            let before = &text[text[..at + tab].rfind('\n').map_or(0, |end| end + 1)..at + tab];
            if before.bytes().all(|byte| byte == b' ' || byte == b'-') && !in_flow(&text[..at + tab]) {
                return Some(fault(at + tab, "a tab is used for indentation", TAB_HELP));
            }
        }
        if let Some(anchor) = code.find('&') {
            let name = code[anchor + 1..].split([' ', '\t', '\r', '\n', ',', ']', '}']).next().unwrap_or_default();
            if !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte)) {
                return Some(fault(
                    at + anchor,
                    format!("`{name}` is not an anchor name"),
                    "use only letters, digits, `-` and `_`",
                ));
            }
        }
        at += line.len();
    }
    None
}

/// Whether the text stops inside `[...]` or `{...}`, where tabs are allowed.
fn in_flow(before: &str) -> bool {
    let mut events = granit_parser::Parser::new_from_str_with_options(before, options());
    events.find_map(Result::err).is_some()
}
