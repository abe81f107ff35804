//! Writes a diff out. JSON lists it job by job; the other formats dress one [`outline`].

mod added;
mod fold;
mod html;
mod json;
mod line;
mod markdown;
mod merging;
mod outline;
mod phrases;
mod reach;
mod release;
mod text;

use super::model::{Diff, Field};
use crate::review::format::Format;
use outline::Outline;

/// A line of plain text for each edit.
pub fn in_words(field: &Field) -> impl Iterator<Item = String> {
    fold::Fact::all_of(field).map(|fact| phrases::fact(line::Line::default(), &fact).write(|_, text| text.to_owned()))
}

impl Diff {
    pub fn to_format(&self, format: Format) -> String {
        match format {
            Format::Text => text::write(&Outline::of(self), !self.boards.is_empty()),
            Format::Markdown => markdown::write(&Outline::of(self)),
            Format::Html => html::write(&Outline::of(self), self),
            Format::Json => json::write(self),
        }
    }
}
