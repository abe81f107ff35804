//! `--format text` and `--format markdown`.

use std::fmt::Write;

use super::red::{self, Clue};
use crate::base::markup::{self, Link};
use crate::base::table::Table;
use crate::base::words::{count, printable, some_of};
use crate::generate::render::grid::{Grid, Row};
use crate::review::status::boards::Group;
use crate::review::status::job::JobStatus;
use crate::review::status::overview::{Coverage, Overview};

const NOTHING: &str = "-";
/// Of the jobs that only one of two boards has, unless `--board` asks for it.
const JOBS_NAMED: usize = 3;

pub fn text(overview: &Overview) -> String {
    let mut text = format!("Status on {}. {}\n", overview.today, overview.headline());
    text.extend(overview.warnings.iter().map(|warning| format!("warning: {}\n", printable(warning))));
    text.extend(overview.red().next().map(|_| format!("\n{}\n\n", red::TITLE)));
    for job in overview.red() {
        let _ = writeln!(text, "{}", printable(&format!("{}{}", job.name, job.alarm())));
        text.extend(job.clues().iter().map(|clue| format!("    {}\n", printable(&clue.words))));
    }
    let actions = overview.actions();
    text += if actions.is_empty() { "" } else { "\nNeeds action\n\n" };
    for (job, recommendation) in actions {
        let _ = writeln!(
            text,
            "{} {}: {}",
            recommendation.advice.name(),
            printable(&job.name),
            printable(&recommendation.reason)
        );
        text.extend(recommendation.command.map(|command| format!("    {}\n", printable(&command))));
    }
    for group in &overview.groups {
        let _ = writeln!(text, "\n{}", printable(&title(group)));
        text.extend(group.go.iter().map(|go| format!("{}\n", printable(&go.words()))));
        text.extend(jobs(overview, group).map(|table| format!("\n{}", table.text())));
        for (words, jobs) in group.drift.iter().flat_map(|drift| drift.lists()) {
            let _ = match overview.is_narrowed {
                true => writeln!(text, "\n{}:\n  {}", printable(&words), printable_lines(jobs)),
                false => writeln!(text, "{}", printable(&format!("{words}: {}", some_of(jobs, JOBS_NAMED)))),
            };
        }
    }
    text.extend(coverage(overview).map(|(title, table)| format!("\n{}\n\n{}", printable(&title), table.text())));
    let notes: String = overview.notes().iter().map(|note| format!("note: {note}\n")).collect();
    if notes.is_empty() { text } else { format!("{text}\n{notes}") }
}

fn printable_lines(jobs: &[String]) -> String {
    Vec::from_iter(jobs.iter().map(|job| printable(job))).join("\n  ")
}

/// The boards of release branches are folded, as there are many and they seldom change.
pub fn markdown(overview: &Overview) -> String {
    let mut text = format!("## Status on {}\n\n**{}**\n", overview.today, overview.headline());
    text.extend(overview.warnings.iter().map(|warning| format!("\nWarning: {}.\n", markup::markdown(warning))));
    text.extend(overview.red().next().map(|_| format!("\n### {}\n\n", red::TITLE)));
    for job in overview.red() {
        let (name, alarm) = (markup::span(&job.name), markup::markdown(&job.alarm()));
        let _ = writeln!(text, "- {name} {alarm} ({})", Link::all(&job.links, Link::markdown));
        for Clue { words, link } in job.clues() {
            let link = link.map(|link| format!(" ({})", link.markdown()));
            let _ = writeln!(text, "  - {}{}", markup::markdown(&words), link.unwrap_or_default());
        }
    }
    let actions = overview.actions();
    text += if actions.is_empty() { "" } else { "\n### Needs action\n\n" };
    for (job, recommendation) in actions {
        let (job, reason) = (markup::span(&job.name), markup::markdown(&recommendation.reason));
        let _ = writeln!(text, "- **{}** {job}: {reason}", recommendation.advice.name());
        text.extend(recommendation.command.map(|command| format!("  - {}\n", markup::span(&command))));
    }
    for group in &overview.groups {
        let links =
            Vec::from_iter(overview.members(group).map(|it| it.links.iter().chain(&it.moved_by).cloned().collect()));
        let mut body = String::from_iter(group.go.iter().map(|go| format!("\n{}\n", markup::markdown(&go.words()))));
        body.extend(jobs(overview, group).map(|table| format!("\n{}", table.markdown_with(&links))));
        for (words, jobs) in group.drift.iter().flat_map(|drift| drift.lists()) {
            let jobs = some_of(jobs.iter().map(|job| markup::span(job)), usize::MAX);
            let _ = writeln!(body, "\n{}: {jobs}.", markup::markdown(&words));
        }
        let _ = match group.drift.is_some() && !overview.is_narrowed {
            true => write!(text, "\n<details><summary>{}</summary>\n{body}\n</details>\n", markup::html(&title(group))),
            false => write!(text, "\n### {}\n{body}", markup::markdown(&title(group))),
        };
    }
    for (title, table) in coverage(overview) {
        let _ = write!(text, "\n### {}\n\n{}", markup::markdown(&title), table.markdown());
    }
    text.extend(overview.notes().iter().map(|note| format!("\nNote: {note}.\n")));
    text
}

fn title(group: &Group) -> String {
    format!("{} ({})", group.title, count(group.members.len(), "job"))
}

/// Without the columns that would be empty.
fn jobs(overview: &Overview, group: &Group) -> Option<Table> {
    let row = |job: &JobStatus| {
        [
            ("Job", Some(job.name.clone())),
            ("Stage", job.stage.map(|stage| stage.to_string())),
            ("Since", job.shown_since()),
            ("Next", job.next.map(|next| next.to_string())),
            ("From", job.eligible_on.map(|day| day.to_string())),
            ("Health", job.health().map(|health| health.state.to_string())),
            ("Passed", job.shown_pass_rate()),
            ("Run time", job.shown_run_time()),
            ("Advice", overview.has_evidence.then(|| job.recommendation(overview.today).advice.name().to_owned())),
            ("Remark", Some(overview.remarks(job).join("; ")).filter(|remarks| !remarks.is_empty())),
        ]
    };
    let rows: Vec<_> = overview.members(group).map(row).collect();
    let first = rows.first()?;
    let used: Vec<usize> = (0..first.len()).filter(|&at| rows.iter().any(|row| row[at].1.is_some())).collect();
    let blank = |at| if at + 1 == first.len() { "" } else { NOTHING }.to_owned();
    let cells = rows.iter().map(|row| used.iter().map(|&at| row[at].1.clone().unwrap_or_else(|| blank(at))).collect());
    Some(Table::new(used.iter().map(|&at| first[at].0), cells))
}

fn coverage(overview: &Overview) -> impl Iterator<Item = (String, Table)> {
    let grids = overview.grids.iter().map(|grid| (grid.title(), grid_table(grid)));
    let goals = Table::new(["Goal", "Met", "Has", "Needs"], overview.goals.iter().map(goal_row));
    grids.chain((!overview.goals.is_empty()).then(|| ("Goals".to_owned(), goals)))
}

fn goal_row(goal: &Coverage) -> Vec<String> {
    let met = if goal.met { "yes" } else { "no" };
    vec![goal.goal.clone(), met.to_owned(), goal.count.to_string(), goal.at_least.to_string()]
}

fn grid_table(grid: &Grid) -> Table {
    let row = |row: &Row| {
        let values = grid.axes.iter().map(|axis| row.cell.value(axis).unwrap_or(NOTHING).to_owned());
        values.chain(grid.kinds.iter().map(|kind| row.label(*kind).unwrap_or_else(|| NOTHING.to_owned()))).collect()
    };
    let heading = grid.axes.iter().map(String::as_str).chain(grid.kinds.iter().map(|kind| kind.name()));
    Table::new(heading, grid.rows.iter().map(row))
}
