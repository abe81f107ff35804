//! The pieces that a report is made of, before a format escapes and dresses them.

use crate::base::markup::Link;
use crate::base::words::shorten;

/// Longer values are cut; JSON has them whole.
const LONGEST: usize = 400;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    Plain,
    /// A job, a board or a file.
    Name,
    /// A field, a flag or a link.
    Code,
    Old,
    New,
    Warning,
}

#[derive(Clone, Default)]
pub struct Line(pub Vec<(Style, String)>);

impl Line {
    pub fn of(style: Style, text: impl AsRef<str>) -> Self {
        Self::default().and(style, text)
    }

    pub fn and(mut self, style: Style, text: impl AsRef<str>) -> Self {
        self.0.push((style, shorten(text.as_ref(), LONGEST)));
        self
    }

    pub fn say(self, text: impl AsRef<str>) -> Self {
        self.and(Style::Plain, text)
    }

    pub fn then(mut self, rest: Self) -> Self {
        self.0.extend(rest.0);
        self
    }

    pub fn write(&self, dress: impl Fn(Style, &str) -> String) -> String {
        self.0.iter().filter(|(_, text)| !text.is_empty()).map(|(style, text)| dress(*style, text)).collect()
    }
}

#[derive(Default)]
pub struct Item {
    pub title: Line,
    pub details: Vec<Line>,
    /// The jobs that it is about, where the title only counts them.
    pub jobs: Vec<String>,
    /// Items of which a short format may show only the first few.
    pub parts: Vec<Item>,
    /// For the formats that can show them.
    pub links: Vec<Link>,
}

impl Item {
    pub fn new(title: Line, details: impl IntoIterator<Item = Line>) -> Self {
        Self { title, details: details.into_iter().collect(), ..Self::default() }
    }
}
