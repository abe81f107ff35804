//! The frame of an HTML report: one page that needs nothing else, with a filter and two themes.
//!
//! The filter hides each element of class `item` that lacks its words, and each `section` that is left without one.

use super::markup::{Link, html};

const POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; base-uri 'none'; form-action 'none'";

/// All but `style` and `body` is plain text.
pub struct Page<'a> {
    pub command: &'a str,
    pub subject: &'a str,
    pub headline: &'a str,
    pub is_urgent: bool,
    pub summary: &'a [String],
    /// What the reader may filter by.
    pub searchable: &'a str,
    pub style: &'a str,
    pub body: &'a str,
}

impl Page<'_> {
    pub fn write(&self) -> String {
        let (shared, script) = (include_str!("page.css"), include_str!("page.js"));
        let Self { command, searchable, style, body, .. } = self;
        let (subject, headline) = (html(self.subject), html(self.headline));
        let tone = if self.is_urgent { "urgent" } else { "calm" };
        let summary: String = self.summary.iter().map(|line| format!("<span>{}</span> ", html(line))).collect();
        format!(
            r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>jobgen {command}: {headline}</title>
<style>
{shared}{style}</style>
</head>
<body>
<header class="{tone}">
<p class="between">jobgen {command} · {subject}</p>
<h1>{headline}</h1>
<p>{summary}</p>
</header>
<nav>
<input id="filter" type="search" placeholder="Filter by {searchable}" aria-label="Filter">
<output id="matches" aria-live="polite"></output>
<button id="theme" type="button">Switch theme</button>
</nav>
<main>
{body}</main>
<script>
{script}</script>
</body>
</html>
"#
        )
    }
}

/// `content` under a heading that counts its items.
pub fn section(title: &str, number: usize, content: &str) -> String {
    format!("<section>\n<h2>{} <small>{number}</small></h2>\n{content}</section>\n", html(title))
}

/// A section of list items, or nothing without any.
pub fn list(title: &str, items: Vec<String>) -> String {
    if items.is_empty() {
        String::new()
    } else {
        section(title, items.len(), &format!("<ul>\n{}</ul>\n", items.concat()))
    }
}

pub fn job_names(jobs: &[String]) -> String {
    jobs.iter().map(|job| format!("<span class=\"job\">{}</span> ", html(job))).collect()
}

pub fn links<'l>(links: impl IntoIterator<Item = &'l Link>) -> String {
    format!("<span class=\"links\">{}</span>", Link::all(links, Link::html))
}
