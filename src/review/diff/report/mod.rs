//! Writes a diff out. JSON lists it job by job; the other formats dress one [`outline`].

mod fold;
mod html;
mod json;
mod line;
mod markdown;
mod outline;
mod phrases;
mod reach;
mod release;
mod text;

use super::model::Diff;
use crate::review::format::Format;
use outline::Outline;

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
