//! A piece of a job's text that remembers where it was written.

use std::borrow::Cow;
use std::ops::{Deref, Range};

use crate::base::remedy::Remedy;
use crate::base::scan;
use crate::base::source::Location;
use crate::syntax::grammar::shell;
use crate::syntax::yaml::Node;

/// Part of a YAML scalar, possibly with some levels of shell quoting removed.
#[derive(Clone)]
pub struct Text<'a> {
    value: Cow<'a, str>,
    node: Node<'a>,
    /// Where it starts in the scalar's value. Removed quotes can make this too small, never too large.
    offset: usize,
}

impl<'a> Text<'a> {
    #[inline]
    pub fn of(node: Node<'a>) -> Self {
        Self { value: node.text().into(), node, offset: 0 }
    }

    #[inline]
    pub fn slice(&self, range: Range<usize>) -> Self {
        let offset = self.offset + range.start;
        let value = match &self.value {
            Cow::Borrowed(value) => Cow::Borrowed(value.get(range).unwrap_or_default()),
            Cow::Owned(value) => Cow::Owned(value.get(range).unwrap_or_default().to_owned()),
        };
        Self { value, node: self.node, offset }
    }

    /// `part`, which was cut from this text, with its place.
    pub fn part(&self, part: &str) -> Self {
        let start = part.as_ptr().addr().wrapping_sub(self.as_ptr().addr()).min(self.len());
        self.slice(start..start + part.len())
    }

    /// The same. If `written` ends in that part and a quote, as `--a="b"` does, it is not copied, nor are its own parts.
    #[inline]
    pub(super) fn part_like(&self, part: &str, written: &Self) -> Self {
        let (Cow::Owned(_), Cow::Borrowed(written)) = (&self.value, &written.value) else { return self.part(part) };
        match written.strip_suffix(['"', '\'']).and_then(|it| it.get(it.len().checked_sub(part.len())?..)) {
            Some(end) if end == part => Self { value: end.into(), ..self.part(&part[..0]) },
            _ => self.part(part),
        }
    }

    /// Another text at the same position, such as this one without its quotes.
    pub fn read_as(&self, value: String) -> Self {
        Self { value: value.into(), node: self.node, offset: self.offset }
    }

    /// Whether it holds no variable or command substitution.
    pub fn is_literal(&self) -> bool {
        let expands = |rest: &str| rest.starts_with(|c: char| c.is_ascii_alphanumeric() || "{(_@*".contains(c));
        scan::find(self.as_bytes(), [b'`']).is_none() && !scan::split(self, b'$').skip(1).any(expands)
    }

    /// What stands inside a pair of quotes around the whole text.
    pub fn inside_quotes(&self) -> Option<Self> {
        ['"', '\''].into_iter().find_map(|mark| {
            let inside = self.strip_prefix(mark)?.strip_suffix(mark)?;
            (inside.matches(mark).count() % 2 == 0).then(|| self.part(inside))
        })
    }

    /// A remedy that writes `new` here. It gives no fix if this text was unquoted, since `new` would need the quotes.
    pub fn replaced_by(&self, new: &str) -> Remedy {
        Remedy::replace_from(self.node, Some(self.offset), self, new)
    }

    /// The scalar that it is part of.
    pub fn node(&self) -> Node<'a> {
        self.node
    }

    /// Each variable that it reads, as its name and the bracket before that, if any.
    pub fn variables_read(&self) -> impl Iterator<Item = (&str, Option<char>)> {
        scan::places(self.as_bytes(), b'$').filter(|at| !self[..*at].ends_with(['\\', '$'])).filter_map(|at| {
            let rest = &self[at + 1..];
            let bracket = rest.chars().next().filter(|c| matches!(c, '{' | '('));
            let rest = &rest[usize::from(bracket.is_some())..];
            let (name, after) = rest.split_at(rest.len() - rest.trim_start_matches(shell::is_in_name).len());
            (!name.is_empty() && (bracket != Some('(') || after.starts_with(')'))).then_some((name, bracket))
        })
    }

    pub fn location(&self) -> Location {
        let (whole, scalar) = (self.node.location(), self.node.text());
        let after = scalar.as_bytes().get(self.offset..).unwrap_or_default();
        let unquoted_head = self.split(['"', '\'', '\\', ' ', '=']).next().unwrap_or_default();
        let find = |part: &str| Some((memchr::memmem::find(after, part.as_bytes())?, part.len()));
        match find(self).or_else(|| find(unquoted_head)) {
            Some((skipped, length @ 1..)) => {
                let written = |at| written_offset(scalar, whole.text(), self.offset + at);
                let last = self.get(..length).unwrap_or_default().trim_end().len().max(1) - 1;
                whole.part(written(skipped)..written(skipped + last) + 1)
            }
            _ => whole,
        }
    }
}

/// Where byte `at` of a scalar's value stands in its spelling. YAML changes white space and adds
/// marks, but keeps the other bytes in order.
fn written_offset(value: &str, spelling: &str, at: usize) -> usize {
    let header = if spelling.starts_with(['|', '>']) { spelling.find('\n').unwrap_or(0) } else { 0 };
    let mut written = spelling.bytes().enumerate().skip(header);
    let kept = value.bytes().take(at + 1).filter(|byte| !byte.is_ascii_whitespace());
    kept.map_while(|byte| written.find(|(_, other)| *other == byte)).last().map_or(header, |(at, _)| at)
}

impl Deref for Text<'_> {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        &self.value
    }
}

impl std::fmt::Display for Text<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(self)
    }
}

impl<'a> From<Text<'a>> for Cow<'a, str> {
    fn from(text: Text<'a>) -> Self {
        text.value
    }
}

impl From<&Text<'_>> for Location {
    fn from(text: &Text) -> Self {
        text.location()
    }
}
