//! Rows of plain text, laid out for a terminal, as Markdown or as CSV.

use crate::base::markup;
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
        let line = |row: &Vec<String>| {
            format!("| {} |\n", row.iter().map(|cell| markup::markdown(cell)).collect::<Vec<_>>().join(" | "))
        };
        let mut lines: Vec<String> = self.0.iter().map(line).collect();
        lines.insert(1, format!("|{}\n", "---|".repeat(self.0[0].len())));
        lines.concat()
    }
}
