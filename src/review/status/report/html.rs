//! `--format html`.

use super::red::{self, Clue};
use crate::base::markup::html;
use crate::base::page::{Page, job_names, links, list, section};
use crate::base::words::count;
use crate::generate::render::grid::{Grid, Row, Spot};
use crate::promotion::evidence::{Outcome, PASS_RATE, RUN_TIME, Report, Run};
use crate::review::status::advice::Recommendation;
use crate::review::status::boards::Group;
use crate::review::status::job::JobStatus;
use crate::review::status::overview::{Coverage, Overview};

/// How many of the latest runs a strip shows.
const STRIP: usize = 48;

pub fn write(overview: &Overview) -> String {
    let actions = overview.actions();
    let warnings = overview.warnings.iter().map(|it| format!("<li class=\"item\"><em>{}</em></li>\n", html(it)));
    let mut body = list(red::TITLE, overview.red().map(alarm).collect());
    body += &list("Needs action", warnings.chain(actions.iter().map(action)).collect());
    body.extend(overview.groups.iter().map(|group| board(group, overview)));
    body.extend(overview.grids.iter().map(matrix));
    body += &list("Goals", overview.goals.iter().map(goal).collect());
    let notes: Vec<String> = overview.notes().iter().map(|note| format!("Note: {note}.")).collect();
    let page = Page {
        command: "status",
        subject: &overview.today.to_string(),
        headline: &overview.headline(),
        is_urgent: !actions.is_empty()
            || !overview.warnings.is_empty()
            || overview.jobs.iter().any(|job| job.overdue || job.is_red()),
        summary: &notes,
        searchable: "job, board, stage, advice or criterion",
        style: include_str!("status.css"),
        body: &body,
    };
    page.write()
}

fn table(class: &str, headings: &str, rows: &str) -> String {
    format!("<table class=\"{class}\">\n<thead><tr>{headings}</tr></thead>\n<tbody>\n{rows}</tbody></table>")
}

/// Words that the filter finds and the reader does not need.
fn keywords(words: &str) -> String {
    format!("<span hidden> {} </span>", html(words))
}

fn badge(recommendation: &Recommendation) -> String {
    format!(
        "<span class=\"advice {0}\" title=\"{1}\">{0}</span>",
        recommendation.advice.name(),
        html(&recommendation.reason)
    )
}

fn alarm(job: &JobStatus) -> String {
    let clue = |it: &Clue| format!("<p class=\"detail\">{} {}</p>", html(&it.words), links(&it.link));
    let (name, alarm, boards) = (html(&job.name), html(&job.alarm()), keywords(&job.boards.join(" ")));
    let clues = String::from_iter(job.clues().iter().map(clue));
    format!("<li class=\"item\"><p><b>{name}</b>{alarm}{boards} {}</p>{clues}</li>\n", links(&job.links))
}

fn action((job, recommendation): &(&JobStatus, Recommendation)) -> String {
    let command = recommendation.command.iter().map(|it| format!("<p class=\"detail\"><code>{}</code></p>", html(it)));
    let (badge, name, reason) = (badge(recommendation), html(&job.name), html(&recommendation.reason));
    let boards = keywords(&job.boards.join(" "));
    format!("<li class=\"item\"><p>{badge} <b>{name}</b>: {reason}{boards}</p>{}</li>\n", String::from_iter(command))
}

fn board(group: &Group, overview: &Overview) -> String {
    let mut headings = "<th>Job</th><th class=\"stay\">Time in stage</th>".to_owned();
    if overview.has_evidence {
        let outcomes = [Outcome::Passed, Outcome::Failed].map(|it| format!(" <i class=\"{0}\"></i> {0}", it.meaning()));
        headings += &format!(
            "<th class=\"verdict\">Health</th><th class=\"strip\">Latest runs:{}</th><th class=\"number\">Passed</th><th class=\"number\">Run time</th>\
             <th class=\"verdict\">Advice</th>",
            outcomes.concat()
        );
    }
    let rows: String = overview.members(group).map(|it| job(it, group, overview)).collect();
    let mut content = if rows.is_empty() { "No jobs.".to_owned() } else { table("desk", &headings, &rows) };
    if let Some(go) = &group.go {
        content.insert_str(
            0,
            &format!("<p class=\"{}\">{}</p>", if go.met == Some(false) { "missed" } else { "go" }, html(&go.words())),
        );
    }
    for (words, jobs) in group.drift.iter().flat_map(|drift| drift.lists()) {
        let names = job_names(jobs);
        let (words, board) = (html(&words), keywords(&group.title));
        content += &format!("<details class=\"jobs item\"><summary>{words}{board}</summary>{names}</details>\n");
    }
    section(&group.title, group.members.len(), &format!("<div class=\"grid\">{content}</div>\n"))
}

fn job(job: &JobStatus, group: &Group, overview: &Overview) -> String {
    let today = overview.today;
    let help = Vec::from_iter(job.unmet.iter().map(|finding| &*finding.help)).join("; ");
    let wait = job.next.zip(job.eligible_on).filter(|(_, day)| *day > today);
    let wait = wait.map(|(next, day)| format!("may move to {next} from {day}"));
    let remarks = html(&Vec::from_iter(overview.remarks(job).into_iter().chain(wait)).join("; "));
    let remarks = format!("<p class=\"remark\" title=\"{}\">{remarks}</p>", html(&help));
    let days = job.since.or(job.merged).map(|since| (today - since).get_days().max(0).unsigned_abs() as usize);
    let days = days.map(|days| format!(" {}{}", if job.since.is_some() { "" } else { "≥ " }, count(days, "day")));
    let stage = job.stage.map(|it| format!("<span class=\"stage {it}\">{it}</span>")).unwrap_or_default();
    let mut cells = format!(
        "<td><b>{}</b>{} {}{remarks}</td> <td title=\"{}\">{stage}{}</td> ",
        html(&job.name),
        keywords(&format!("{} {}", group.title, job.kind)),
        links(job.links.iter().chain(&job.moved_by)),
        job.shown_since().unwrap_or_default(),
        days.unwrap_or_default(),
    );
    if overview.has_evidence {
        let number = |value: Option<String>, criterion| {
            let tone = if job.misses().iter().any(|(name, _)| *name == criterion) { " missed" } else { "" };
            format!("<td class=\"number{tone}\">{}</td> ", value.unwrap_or_default())
        };
        let health =
            job.health().map(|it| format!("<span class=\"advice {0}\" title=\"{1}\">{0}</span>", it.state, it.words()));
        cells += &format!("<td>{}</td> ", health.unwrap_or_default());
        cells += &format!("<td class=\"strip\">{}</td>", job.report().map(strip).unwrap_or_default());
        cells.extend([number(job.shown_pass_rate(), PASS_RATE), number(job.shown_run_time(), RUN_TIME)]);
        cells += &format!("<td>{}</td>", badge(&job.recommendation(today)));
    }
    format!("<tr class=\"item\">{cells}</tr>\n")
}

/// Oldest first. A run that did not pass is also taller, for those who cannot tell red from green.
fn strip(report: &Report) -> String {
    let bar = |run: &Run| {
        let class = match run.outcome {
            Outcome::Passed => "passed",
            Outcome::Failed | Outcome::NoTests => "failed",
            _ => "other",
        };
        format!("<i class=\"{class}\" title=\"{} {}\"></i>", run.started.strftime("%m-%d %H:%M"), run.outcome.meaning())
    };
    let runs = report.runs();
    runs[runs.len().saturating_sub(STRIP)..].iter().map(bar).collect()
}

fn matrix(grid: &Grid) -> String {
    let heading = |text: &str| format!("<th>{}</th> ", html(text));
    let square = |row: &Row, kind| {
        let about = row.all(kind).map(|spot| match spot {
            Spot::Job { name, .. } => name.as_str(),
            Spot::Excluded { reason } => reason,
            Spot::Retired => "",
        });
        let about = &about.collect::<Vec<_>>().join(" ");
        let class = row.spot(kind).map_or("none", Spot::label);
        let label = row.label(kind).unwrap_or_else(|| class.to_owned());
        format!("<td class=\"square {class}\" title=\"{}\">{label}{}</td>", html(about), keywords(about))
    };
    let row = |row: &Row| {
        let values = grid.axes.iter().map(|axis| heading(row.cell.value(axis).unwrap_or_default()));
        let cells: String = values.chain(grid.kinds.iter().map(|kind| square(row, *kind))).collect();
        format!("<tr class=\"item\">{cells}</tr>\n")
    };
    let headings = grid.axes.iter().map(String::as_str).chain(grid.kinds.iter().map(|kind| kind.name()));
    let table =
        table("matrix", &String::from_iter(headings.map(heading)), &String::from_iter(grid.rows.iter().map(row)));
    section(&grid.title(), grid.rows.len(), &format!("<div class=\"grid\">{table}</div>\n"))
}

fn goal(Coverage { goal, met, count, at_least }: &Coverage) -> String {
    let verdict = if *met { "<ins>met</ins>" } else { "<del>not met</del>" };
    format!("<li class=\"item\">{verdict} {} (has {count}, needs {at_least})</li>\n", html(goal))
}
