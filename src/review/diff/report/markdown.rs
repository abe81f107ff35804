//! `--format markdown`: a GitHub comment.

use std::fmt::Write;

use super::line::{Item, Line, Style};
use super::outline::Outline;
use crate::base::markup::{self, Link};
use crate::base::words::{count, shorten, some_of};

/// GitHub allows 65,536 characters. This counts bytes, and leaves room for headings and for saying what is left out.
const BUDGET: usize = 62_000;
const LINES_SHOWN: usize = 40;
const JOBS_NAMED: usize = 12;

pub fn write(outline: &Outline) -> String {
    let mut text = format!("**{}**\n\n", outline.headline);
    text.extend(outline.summary.iter().map(|line| format!("{}\n", markup::markdown(line))));
    let mut left_out = Vec::new();
    for (topic, items) in &outline.sections {
        let mut room = BUDGET.saturating_sub(text.len());
        let fits = |item: &String| room.checked_sub(item.len()).map(|rest| room = rest).is_some();
        let shown: Vec<String> = items.iter().map(|it| item(it, "")).take_while(fits).collect();
        let (title, body) = (topic.title(), shown.concat());
        let _ = match shown.len() {
            0 => Ok(()),
            _ if topic.is_urgent() => write!(text, "\n### {title}\n\n{body}"),
            _ => write!(text, "\n<details><summary>{title} ({})</summary>\n\n{body}\n</details>\n", items.len()),
        };
        if shown.len() < items.len() {
            left_out.push(format!("{} of “{title}”", count(items.len() - shown.len(), "item")));
        }
    }
    if !left_out.is_empty() {
        let _ = writeln!(text, "\n**Left out to fit a comment:** {}. `--format html` has it all.", left_out.join(", "));
    }
    text
}

fn item(item: &Item, indent: &str) -> String {
    let links =
        if item.links.is_empty() { String::new() } else { format!(" ({})", Link::all(&item.links, Link::markdown)) };
    let mut text = format!("{indent}- {}{links}\n", line(&item.title));
    let inner = format!("{indent}  ");
    let details = item.details.iter().map(|detail| format!("{inner}- {}\n", line(detail)));
    text.extend(details.chain(item.parts.iter().map(|part| self::item(part, &inner))).take(LINES_SHOWN));
    if let more @ 1.. = (item.details.len() + item.parts.len()).saturating_sub(LINES_SHOWN) {
        let _ = writeln!(text, "{inner}- {more} more left out");
    }
    if !item.jobs.is_empty() {
        let names = item.jobs.iter().map(|job| markup::span(&shorten(job, 120)));
        let _ = writeln!(text, "{inner}- jobs: {}", some_of(names, if indent.is_empty() { JOBS_NAMED } else { 3 }));
    }
    text
}

fn line(line: &Line) -> String {
    line.write(|style, text| {
        let words = text.trim_matches(' ');
        let (before, after) = text.split_once(words).unwrap_or_default();
        match style {
            Style::Plain => format!("{before}{}{after}", markup::markdown(words)),
            Style::Warning => format!("{before}**{}**{after}", markup::markdown(words)),
            Style::Name | Style::Code | Style::Old | Style::New => markup::span(text),
        }
    })
}
