//! Kubernetes' rules for names.

use crate::base::scan;

fn is_spelled_with(text: &str, edge: impl Fn(&u8) -> bool + Copy, inner: impl Fn(&u8) -> bool) -> bool {
    let bytes = text.as_bytes();
    bytes.first().is_some_and(edge)
        && bytes.last().is_some_and(edge)
        && bytes.iter().fold(true, |all, b| all & (edge(b) | inner(b)))
}

/// Lower-case letters, digits and inner hyphens, of any length.
pub fn is_dns_label(text: &str) -> bool {
    is_spelled_with(text, |b| b.is_ascii_lowercase() || b.is_ascii_digit(), |b| *b == b'-')
}

pub fn is_label_value(text: &str) -> bool {
    text.is_empty()
        || text.len() <= 63 && is_spelled_with(text, u8::is_ascii_alphanumeric, |b| matches!(b, b'-' | b'_' | b'.'))
}

/// A label or annotation key: `name` or `dns.prefix/name`.
pub fn is_qualified_name(text: &str) -> bool {
    let (prefix, name) = scan::cut(text, b'/').unwrap_or(("a", text));
    prefix.len() <= 253 && scan::split(prefix, b'.').all(is_dns_label) && !name.is_empty() && is_label_value(name)
}
