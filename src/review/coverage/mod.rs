//! `jobgen coverage`: the machines and tests that the jobs cover, and the holes between them.

mod html;
mod json;
mod model;
mod tables;

pub use model::{Coverage, run};

use super::format::Format;

impl Coverage {
    pub fn to_format(&self, format: Format) -> String {
        match format {
            Format::Text => tables::text(self),
            Format::Markdown => tables::markdown(self),
            Format::Html => html::write(self),
            Format::Json => json::write(self),
        }
    }
}
