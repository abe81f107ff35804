//! Config text inside Markdown, HTML and URLs, where it must stay text.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::base::words::printable;

/// Shows nothing, and breaks up what GitHub would otherwise link after it has undone the escapes.
const JOINER: &str = "&#8288;";

/// `text` as one line of GitHub Markdown with no markup, link, mention or reference in it.
pub fn markdown(text: &str) -> String {
    let text = printable(text.trim_matches(' '));
    let mut safe = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        let (before, after) = (&text[..at], &text[at + c.len_utf8()..]);
        let follows =
            |word: &str| before.get(at.saturating_sub(word.len())..).is_some_and(|end| end.eq_ignore_ascii_case(word));
        let opens_list = before.bytes().all(|b| b.is_ascii_digit()) && !after.starts_with(|c| c != ' ');
        match c {
            '&' => safe.push_str("&amp;"),
            '<' => safe.push_str("&lt;"),
            '>' => safe.push_str("&gt;"),
            '@' => safe.extend(["@", JOINER]),
            '#' => safe.extend(["\\#", JOINER]),
            // `https://host`, `:emoji:`, `www.host` and `GH-1`.
            ':' if after.starts_with(|c| c != ' ') => safe.extend([":", JOINER]),
            '.' if follows("www") => safe.extend([JOINER, "."]),
            '-' if follows("gh") && after.starts_with(|c: char| c.is_ascii_digit()) => safe.extend(["-", JOINER]),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' => safe.extend(['\\', c]),
            // At the start of a line these open a list, underline a heading or command Prow.
            '-' | '+' | '=' | '/' if at == 0 => safe.extend(['\\', c]),
            '.' | ')' if at > 0 && opens_list => safe.extend(['\\', c]),
            _ => safe.push(c),
        }
    }
    safe
}

/// `text` as an inline code span for use outside a table.
pub fn span(text: &str) -> String {
    let text = if text.is_empty() { " ".to_owned() } else { printable(text) };
    let fence = "`".repeat(text.split(|c| c != '`').map(str::len).max().unwrap_or(0) + 1);
    let padded = text.starts_with(['`', ' ']) || text.ends_with(['`', ' ']);
    let pad = if padded && text != " " { " " } else { "" };
    format!("{fence}{pad}{text}{pad}{fence}")
}

/// `text` as HTML, for an element's content or a quoted attribute.
pub fn html(text: &str) -> String {
    let content = printable(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    content.replace('"', "&quot;").replace('\'', "&#39;")
}

/// A link that jobgen makes. Its label is jobgen's own, and never text of the config.
#[derive(Clone, serde::Serialize)]
pub struct Link {
    pub label: String,
    pub url: String,
}

impl Link {
    /// `None` unless `url` is a web address in which nothing could be markup.
    pub fn new(label: impl Into<String>, url: impl Into<String>) -> Option<Self> {
        let url = url.into();
        let is_plain = url.chars().all(|c| c.is_ascii_alphanumeric() || "-._~:/?#=&%+".contains(c));
        (is_plain && ["https://", "http://"].iter().any(|it| url.starts_with(it)))
            .then(|| Self { label: label.into(), url })
    }

    pub fn markdown(&self) -> String {
        format!("[{}]({})", markdown(&self.label), self.url)
    }

    pub fn html(&self) -> String {
        format!("<a href=\"{}\">{}</a>", html(&self.url), html(&self.label))
    }

    pub fn all<'l>(links: impl IntoIterator<Item = &'l Self>, write: fn(&Self) -> String) -> String {
        Vec::from_iter(links.into_iter().map(write)).join(" · ")
    }
}

/// A name as one part of a URL.
pub fn encoded(name: &str) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
    utf8_percent_encode(name, RESERVED).to_string()
}

/// The same for each part of a path.
pub fn encoded_path(path: &str) -> String {
    Vec::from_iter(path.split('/').map(encoded)).join("/")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markdown_leaves_ordinary_text_alone() {
        let text = "ci-node-e2e (v1.36): 30 days, 2026-01-01.";
        assert_eq!(markdown(text), text);
    }

    #[test]
    fn markdown_disarms_markup_links_and_mentions() {
        assert_eq!(markdown("<b>*a*|[x](y)\n"), r"&lt;b&gt;\*a\*\|\[x\](y)\\n");
        assert_eq!(markdown("@a #1 GH-1 http://b www.c").replace(JOINER, "^"), r"@^a \#^1 GH-^1 http:^//b www^.c");
        assert_eq!([markdown("/lgtm"), markdown("1. a")], [r"\/lgtm", r"1\. a"]);
    }

    #[test]
    fn code_cannot_be_closed_from_inside() {
        assert_eq!(span("a``b|`"), "``` a``b|` ```");
        assert_eq!([span("a|b\n"), span("")], ["`a|b\\n`", "` `"]);
    }

    #[test]
    fn html_escapes_tags_quotes_and_terminal_codes() {
        assert_eq!(html("<a b=\"c\">&'\x1b"), "&lt;a b=&quot;c&quot;&gt;&amp;&#39;\\u{1b}");
    }
}
