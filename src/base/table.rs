//! Rows of plain text, laid out for a terminal, as Markdown or as CSV.

use crate::base::markup::{self, Link};
use crate::base::words::printable;

/// The first row is the heading.
pub struct Table(Vec<Vec<String>>);

impl Table {
    pub fn new(heading: impl IntoIterator<Item = impl ToString>, rows: impl IntoIterator<Item = Vec<String>>) -> Self {
        Self(std::iter::once(heading.into_iter().map(|title| title.to_string()).collect()).chain(rows).collect())
    }

    pub fn text(&self) -> String {
        let rows: Vec<Vec<String>> =
            self.0.iter().map(|row| row.iter().map(|cell| printable(cell)).collect()).collect();
        let width =
            |column| rows.iter().filter_map(|row| row.get(column)).map(|cell: &String| cell.chars().count()).max();
        // One long cell may stick out rather than widen every row.
        let widths: Vec<usize> = (0..).map_while(width).map(|width| width.min(80)).collect();
        let line = |row: &Vec<String>| {
            let cells: String = row.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}  ")).collect();
            format!("{}\n", cells.trim_end())
        };
        rows.iter().map(line).collect()
    }

    /// A cell that a spreadsheet would take for a formula starts with an apostrophe, which marks it as text.
    pub fn csv(&self) -> String {
        let cell = |cell: &String| {
            let mark = if cell.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" };
            let is_plain = !cell.contains([',', ';', '"', '\n', '\r', '\t']);
            if is_plain { format!("{mark}{cell}") } else { format!("\"{mark}{}\"", cell.replace('"', "\"\"")) }
        };
        self.0.iter().map(|row| Vec::from_iter(row.iter().map(cell)).join(",") + "\n").collect()
    }

    pub fn markdown(&self) -> String {
        self.markdown_with(&[])
    }

    /// With a last column of links, if there are any: a list for each row.
    pub fn markdown_with(&self, links: &[Vec<Link>]) -> String {
        let mut rows =
            Vec::from_iter(self.0.iter().map(|row| Vec::from_iter(row.iter().map(|it| markup::markdown(it)))));
        let links = ["Links".to_owned()]
            .into_iter()
            .chain(links.iter().map(|it| Link::all(it, Link::markdown)))
            .filter(|_| !links.is_empty());
        rows.iter_mut().zip(links).for_each(|(row, links)| row.push(links));
        let mut lines: Vec<String> = rows.iter().map(|row| format!("| {} |\n", row.join(" | "))).collect();
        lines.insert(1, format!("|{}\n", "---|".repeat(rows[0].len())));
        lines.concat()
    }
}
