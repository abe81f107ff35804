//! Writes an overview out.

mod html;
mod json;
mod phrases;
mod red;
mod tables;

use super::overview::Overview;
use crate::base::source::Here;
use crate::review::format::Format;

impl Overview {
    pub fn to_format(&self, format: Format, here: &Here) -> String {
        match format {
            Format::Text => tables::text(self),
            Format::Markdown => tables::markdown(self),
            Format::Html => html::write(self),
            Format::Json => json::write(self, here),
        }
    }
}
