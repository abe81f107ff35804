//! `--format html`.

use super::line::{Item, Line, Style};
use super::outline::{Outline, Topic};
use crate::base::markup::html;
use crate::base::page::{Page, job_names, links, list};
use crate::base::sequence::gather;
use crate::base::words::count;
use crate::review::diff::model::{Diff, Matrix, OldNew, Row, SpotChange};

/// Lists up to these lengths are shown unfolded.
const FEW_JOBS: usize = 4;
const FEW_CELLS: usize = 24;

pub fn write(outline: &Outline, diff: &Diff) -> String {
    let sections = |wanted: fn(Topic) -> bool| -> String {
        let sections = outline.sections.iter().filter(|(topic, _)| wanted(**topic));
        sections.map(|(topic, items)| list(topic.title(), items.iter().map(item).collect())).collect()
    };
    let (first, rest) = (sections(|it| it <= Topic::Coverage), sections(|it| it > Topic::Coverage));
    // A matrix that stays as it was is only background.
    let (moved, still): (Vec<&Matrix>, _) = diff.matrices.iter().partition(|it| it.rows.iter().any(has_changed));
    let [moved, still] = [moved, still].map(|matrices| matrices.into_iter().map(matrix).collect::<String>());
    let page = Page {
        command: "diff",
        subject: &format!("{} → {}", diff.between.old, diff.between.new),
        headline: &outline.headline,
        is_urgent: outline.is_urgent(),
        summary: &outline.summary,
        searchable: "job, flag, board or image",
        style: "",
        body: &[first, moved, rest, still].concat(),
    };
    page.write()
}

fn item(item: &Item) -> String {
    let details: String = item.details.iter().map(|it| format!("<p class=\"detail\">{}</p>", line(it))).collect();
    let names = job_names(&item.jobs);
    let jobs = match item.jobs.len() {
        0 => String::new(),
        1..=FEW_JOBS => format!("<p class=\"jobs\">{names}</p>"),
        many => format!("<details class=\"jobs\"><summary>{}</summary>{names}</details>", count(many, "job")),
    };
    let parts: String = item.parts.iter().map(self::item).collect();
    let parts = if parts.is_empty() { parts } else { format!("<ul>\n{parts}</ul>") };
    format!("<li class=\"item\"><p>{} {}</p>{details}{jobs}{parts}</li>\n", line(&item.title), links(&item.links))
}

fn line(line: &Line) -> String {
    line.write(|style, text| {
        let tag = match style {
            Style::Plain => return html(text),
            Style::Name => "b",
            Style::Code => "code",
            Style::Old => "del",
            Style::New => "ins",
            Style::Warning => "em",
        };
        format!("<{tag}>{}</{tag}>", html(text))
    })
}

fn has_changed(row: &Row) -> bool {
    row.places.iter().any(|place| place.labels().differs())
}

fn matrix(matrix: &Matrix) -> String {
    let families = gather(matrix.rows.iter().map(|row| {
        let axes: Vec<&str> = row.cell.values.iter().map(|(axis, _)| &**axis).collect();
        ((&*row.cell.family, axes), row)
    }));
    let grids: String = families.iter().map(|((family, axes), rows)| grid(family, axes, rows)).collect();
    if grids.is_empty() {
        return grids;
    }
    format!("<section>\n<h2>The matrix of {}</h2>\n{grids}</section>\n", html(&matrix.name))
}

/// One family: a row for each cell, and its jobs before and after.
fn grid(family: &str, axes: &[&str], rows: &[&Row]) -> String {
    let is_used = |column: &usize| rows.iter().any(|row| row.places[*column].jobs().either(Option::is_some));
    let columns: Vec<usize> = (0..3).filter(is_used).collect();
    let heading = |text: &str| format!("<th>{}</th>", html(text));
    let kinds: String = columns.iter().map(|&column| heading(rows[0].places[column].kind.name())).collect();
    let body = rows.iter().map(|row| {
        let values: String = row.cell.values.iter().map(|(_, value)| heading(value)).collect();
        let places = || columns.iter().map(|&column| &row.places[column]);
        let before: String = places().map(|place| squares(place).old).collect();
        let after: String = places().map(|place| squares(place).new).collect();
        let arrow = if has_changed(row) { "→" } else { "" };
        format!("<tr class=\"item\">{values}{before}<td class=\"arrow\">{arrow}</td>{after}</tr>\n")
    });
    let changed = rows.iter().filter(|row| has_changed(row)).count();
    format!(
        "<details class=\"grid\"{open}><summary>{family}: {cells}, {changed} changed</summary><table>\n<thead>\
         <tr><td colspan=\"{left}\"></td><th colspan=\"{span}\">Before</th><td></td><th colspan=\"{span}\">After</th></tr>\
         <tr>{axes}{kinds}<td></td>{kinds}</tr></thead>\n<tbody>\n{body}</tbody></table></details>\n",
        open = if rows.len() <= FEW_CELLS { " open" } else { "" },
        family = html(family),
        cells = count(rows.len(), "cell"),
        left = axes.len(),
        span = columns.len(),
        axes = axes.iter().copied().map(heading).collect::<String>(),
        body = body.collect::<String>(),
    )
}

fn squares(place: &SpotChange) -> OldNew<String> {
    let changed = if place.labels().differs() { " changed" } else { "" };
    place.labels().zip(place.jobs()).map(|(label, job)| {
        let job = html(job.unwrap_or_default());
        format!("<td class=\"square {label}{changed}\" title=\"{job}\">{label}<span hidden> {job} </span></td>")
    })
}
