//! `--format text`.

use std::fmt::Write;

use annotate_snippets::renderer::{AnsiColor, Style as Ansi};

use super::line::{Item, Line, Style};
use super::outline::Outline;
use crate::base::words::{printable, some_of};

const JOBS_NAMED: usize = 3;
const PARTS_SHOWN: usize = 20;
const BOLD: Ansi = Ansi::new().bold();

/// A board's report may span months, and is still to be read in one go.
const BOARD_LINES: usize = 250;
const FEWEST_DETAILS: usize = 3;

pub fn write(outline: &Outline, is_of_boards: bool) -> String {
    let longest = outline.sections.values().flatten().map(|item| item.details.len()).max().unwrap_or(0);
    let mut most = if is_of_boards { longest.min(BOARD_LINES) } else { longest };
    loop {
        let text = with_details(outline, most);
        if !is_of_boards || most <= FEWEST_DETAILS || text.lines().count() <= BOARD_LINES {
            return text;
        }
        most -= 1;
    }
}

/// With at `most` so many lines of detail for each item.
fn with_details(outline: &Outline, most: usize) -> String {
    let mut text = format!("{BOLD}{}{BOLD:#}\n", outline.headline);
    text.extend(outline.summary.iter().map(|line| format!("{line}\n")));
    for (topic, items) in &outline.sections {
        let _ = writeln!(text, "\n{BOLD}{}{BOLD:#}", topic.title());
        items.iter().for_each(|it| item(&mut text, it, most));
    }
    text
}

fn item(text: &mut String, item: &Item, most: usize) {
    let _ = writeln!(text, "  {}", line(&item.title));
    let (shown, rest) = item.details.split_at(if item.details.len() > most { most - 1 } else { item.details.len() });
    for detail in shown {
        let _ = writeln!(text, "      {}", line(detail));
    }
    left_out(text, rest.len());
    if !item.jobs.is_empty() {
        let _ = writeln!(text, "      jobs: {}", printable(&some_of(&item.jobs, JOBS_NAMED)));
    }
    let (shown, rest) = item.parts.split_at(item.parts.len().min(PARTS_SHOWN));
    for part in shown {
        let lone = if let [job] = &part.jobs[..] { format!(": {}", printable(job)) } else { String::new() };
        let _ = writeln!(text, "      {}{lone}", line(&part.title));
    }
    left_out(text, rest.len());
}

fn left_out(text: &mut String, lines: usize) {
    if lines > 0 {
        let _ = writeln!(text, "      and {lines} more, which the other formats list");
    }
}

fn line(line: &Line) -> String {
    line.write(|style, text| {
        let ansi = match style {
            Style::Plain | Style::Code => Ansi::new(),
            Style::Name => BOLD,
            Style::Old => AnsiColor::Red.on_default(),
            Style::New => AnsiColor::Green.on_default(),
            Style::Warning => AnsiColor::Yellow.on_default(),
        };
        format!("{ansi}{}{ansi:#}", printable(text))
    })
}
