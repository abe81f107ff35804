//! Makes the YAML 1.2 parser accept and refuse what Prow's go-yaml v2 does.

use std::borrow::Cow;
use std::ops::Range;

use granit_parser::{ErrorKind, Options, ScanError};

use super::{Document, Fault, FaultKind, Style};
use crate::base::limits;
use crate::base::source::damage;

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
    original: &'a str,
    text: Cow<'a, str>,
    /// Each repair costs a parse, so there is a budget.
    bytes_left: usize,
}

impl<'a> Repaired<'a> {
    /// Stands for `\'` inside double quotes. It is unassigned, and two bytes long as well.
    const APOSTROPHE: &'static str = "\u{7fc}";
    /// Stands for a lone `-` in a flow list, as in `[apply, -f, -]`.
    const HYPHEN: &'static str = "x";

    pub fn new(text: &'a str) -> Self {
        Self { original: text, text: Cow::Borrowed(text), bytes_left: limits::REPARSED_BYTES }
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// The value of the scalar at `span`, without the repairs.
    pub fn restore<'v>(&self, value: Cow<'v, str>, span: Range<usize>) -> Cow<'v, str> {
        match self.text {
            Cow::Owned(_) if value == Self::HYPHEN && self.original.get(span) == Some("-") => "-".into(),
            Cow::Owned(_) if value.contains(Self::APOSTROPHE) => value.replace(Self::APOSTROPHE, "'").into(),
            _ => value,
        }
    }

    /// Mends the cause of `error` if go-yaml would have accepted it, and else says what is wrong.
    pub fn repair(&mut self, error: &ScanError, in_flow: bool) -> Result<(), Fault> {
        let (at, replacement) = self.mending(error, in_flow).ok_or_else(|| explain(error, self.original))?;
        self.bytes_left = self.bytes_left.checked_sub(self.text.len()).ok_or_else(|| {
            let message = "it has more forms that YAML 1.2 refuses than jobgen's limit for a file of its size";
            let help =
                "quote each lone `-`, write `'` without a backslash, indent with spaces, and put a space before `#`";
            Fault { kind: FaultKind::Unreadable, ..fault(at, message, help) }
        })?;
        self.text.to_mut().replace_range(at..at + replacement.len(), &replacement);
        Ok(())
    }

    fn mending(&self, error: &ScanError, in_flow: bool) -> Option<(usize, String)> {
        let at = offset(error);
        let rest = self.text.get(at..)?;
        let line = rest.lines().next().unwrap_or_default();
        match error.kind() {
            ErrorKind::UnknownQuotedScalarEscape => match escapes(rest).find(|(_, c)| !ESCAPES.contains(*c))? {
                (start, '\'') => Some((at + start, Self::APOSTROPHE.to_owned())),
                _ => None,
            },
            ErrorKind::CommentNotSeparated if line.starts_with('#') => Some((at, " ".repeat(line.len()))),
            ErrorKind::PlainScalarStartsWithDashFlowIndicator if line.starts_with('-') => {
                Some((at, Self::HYPHEN.to_owned()))
            }
            ErrorKind::TabNotAllowed | ErrorKind::TabInBlockIndentation | ErrorKind::TabInIndentation if in_flow => {
                let start = self.text[..at].rfind('\n')? + 1;
                let indent = self.text[start..].split(|c| c != ' ' && c != '\t').next()?;
                indent.contains('\t').then(|| (start, " ".repeat(indent.len())))
            }
            _ => None,
        }
    }
}

const ESCAPES: &str = "0abt\tnvfre \"/\\N_LPxuU\r\n";

/// Each escape of a double-quoted scalar: where its backslash is, and its letter.
fn escapes(scalar: &str) -> impl Iterator<Item = (usize, char)> {
    let mut from = 0;
    std::iter::from_fn(move || {
        let at = from + scalar[from..].find('\\')?;
        let letter = scalar[at + 1..].chars().next()?;
        from = at + 1 + letter.len_utf8();
        Some((at, letter))
    })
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
            let found = escapes(text.get(at..).unwrap_or_default()).find(|&(_, c)| c != '\'' && !ESCAPES.contains(c));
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
    fault(at, error.info().to_string(), damage::advice(text, at).unwrap_or(help))
}

/// What the parser accepted and go-yaml would not.
pub(super) fn refusal(document: &Document) -> Option<Fault> {
    let text = &document.file.text[..document.ignored_from.unwrap_or(document.file.text.len())];
    if let Some(fault) = unprintable(text) {
        return Some(fault);
    }
    // Most files hold neither of the characters in question.
    memchr::memchr2(b'\t', b'&', text.as_bytes())?;
    let mut gaps = Gaps { text, flow_depth: 0 };
    let mut previous = (0..0, false);
    for (span, style) in document.scalar_spans().chain([(text.len()..text.len(), Style::Plain)]) {
        let gap = previous.0.end..span.start;
        if let Some(fault) = gaps.refusal(gap, previous.1.then_some(previous.0.start)) {
            return Some(fault);
        }
        previous = (span, style == Style::Plain);
    }
    None
}

/// What go-yaml refuses in one scalar, which is written at `span`.
pub(super) fn scalar_refusal(
    text: &str,
    span: Range<usize>,
    value: &str,
    style: Style,
    in_flow: bool,
) -> Option<Fault> {
    match style {
        Style::Plain if in_flow => {
            let mark = if value.starts_with(':') { ':' } else { '?' };
            let at = span.start + text.get(span)?.find(mark)?;
            Some(fault(at, format!("`{mark}` may not stand unquoted here, inside brackets"), "put the item in quotes"))
        }
        Style::DoubleQuoted => {
            let is_surrogate = |escape: &str| {
                escape.get(..3).is_some_and(|start| {
                    matches!(start.as_bytes(), [b'u', b'd' | b'D', b'8' | b'9' | b'a' | b'b' | b'A' | b'B'])
                })
            };
            let written = text.get(span.clone())?;
            let (at, letter) =
                escapes(written).find(|&(at, letter)| letter == '/' || is_surrogate(&written[at + 1..]))?;
            Some(match letter {
                '/' => fault(span.start + at, "`\\/` is not an escape in double quotes", ESCAPE_HELP),
                _ => fault(span.start + at, "a surrogate pair is not an escape in YAML", "write the character itself"),
            })
        }
        Style::Literal | Style::Folded if value.trim_start_matches('\n').starts_with('\t') => {
            let header = text.get(..span.start)?.rsplit(['|', '>']).next()?;
            let states_indent = header.trim_start_matches(['+', '-']).starts_with(|c: char| c.is_ascii_digit());
            (!states_indent).then(|| fault(span.start, "a tab is used for indentation", TAB_HELP))
        }
        _ => None,
    }
}

fn unprintable(text: &str) -> Option<Fault> {
    const BLOCK: usize = 4096;
    let odd = |byte: u8| (byte < b' ') & (byte != b'\n') & (byte != b'\r') & (byte != b'\t') | (byte >= 0x7f);
    // No early exit within a block, so that the compiler can test many bytes at once.
    let is_odd = |block: &[u8]| block.iter().fold(0, |found, byte| found | u8::from(odd(*byte))) != 0;
    let start = text.as_bytes().chunks(BLOCK).position(is_odd)? * BLOCK;
    let refused = |c: char| c.is_control() && !"\t\n\r\u{85}".contains(c) || c == '\u{fffe}' || c == '\u{ffff}';
    let (at, c) = text[start..].char_indices().find(|(_, c)| refused(*c))?;
    let help =
        if c == '\0' { "save the file as UTF-8" } else { "remove it, or write it as an escape in double quotes" };
    Some(fault(start + at, format!("the control character U+{:04X} is not allowed", u32::from(c)), help))
}

/// Looks at the punctuation between scalars, in order, for tabs and for odd anchor names.
struct Gaps<'t> {
    text: &'t str,
    /// Inside `[...]` and `{...}`, tabs are allowed.
    flow_depth: usize,
}

impl Gaps<'_> {
    /// `plain` is where the scalar before the gap starts, if it is unquoted.
    fn refusal(&mut self, gap: Range<usize>, mut plain: Option<usize>) -> Option<Fault> {
        let mut at = gap.start;
        for line in self.text.get(gap)?.split_inclusive('\n') {
            let code = line.split('#').next().unwrap_or_default();
            let lead = code.trim_start_matches([' ', '-']);
            let column = code.len() - lead.len();
            let starts_line = at == 0 || self.text[..at].ends_with('\n');
            let may_continue_plain = || plain.is_some_and(|start| column > self.parent_column(start));
            if starts_line
                && lead.starts_with('\t')
                && self.flow_depth == 0
                && (code[..column].contains('-') || !may_continue_plain())
            {
                return Some(fault(at + column, "a tab is used for indentation", TAB_HELP));
            }
            if let Some((before, after)) = code.split_once('&') {
                let name = after.split([' ', '\t', '\r', '\n', ',', ']', '}']).next().unwrap_or_default();
                if !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte)) {
                    let help = "use only letters, digits, `-` and `_`";
                    return Some(fault(at + before.len(), format!("`{name}` is not an anchor name"), help));
                }
            }
            self.flow_depth =
                (self.flow_depth + code.matches(['[', '{']).count()).saturating_sub(code.matches([']', '}']).count());
            plain = plain.filter(|_| line.trim().is_empty());
            at += line.len();
        }
        None
    }

    /// The column of the key or the hyphen that the scalar at `start` belongs to.
    fn parent_column(&self, start: usize) -> usize {
        let before = self.text[..start].rsplit('\n').next().unwrap_or_default();
        before.find(|c| c != ' ' && c != '-').or(before.rfind('-')).unwrap_or(before.len().saturating_sub(1))
    }
}

#[cfg(test)]
mod tests {
    use crate::syntax::yaml::{Document, Value};

    fn read(text: &str) -> Option<String> {
        let document = Document::of_text("t.yaml", text);
        document.fault.is_none().then(|| Value::from(document.root()).to_json().to_string())
    }

    #[test]
    fn accepts_what_go_yaml_does() {
        for (text, json) in [
            ("[apply, -f, -, x]", r#"["apply","-f","-","x"]"#),
            ("[-]", r#"["-"]"#),
            (r#""a\'b""#, r#""a'b""#),
            (r#""a\\/b""#, r#""a\\/b""#),
            ("k: [a,\n\tb]", r#"{"k":["a","b"]}"#),
            ("j:\n  - k: [a,\n\tb]\n", r#"{"j":[{"k":["a","b"]}]}"#),
            ("j:\n  k: {\n\t a: b,\n\t}\n", r#"{"j":{"k":{"a":"b"}}}"#),
            ("k: http://x?y", r#"{"k":"http://x?y"}"#),
            ("- a\n  \t\n- b", r#"["a","b"]"#),
            ("k: |2\n  \ta\n", r#"{"k":"\ta\n"}"#),
        ] {
            assert_eq!(read(text).as_deref(), Some(json), "{text}");
        }
    }

    #[test]
    fn refuses_what_go_yaml_does() {
        let texts = [
            "[http://x?y]",
            "k: &a [:80]",
            r#""a\/b""#,
            r#""\ud83d\ude00""#,
            "k: |\n  \ta\n",
            "k: [a]\n\t\nj: b",
            "&a.b c",
        ];
        for text in texts {
            assert_eq!(read(text), None, "{text}");
        }
    }
}
