//! Writes changes to generated jobs into their manifest, for `import --update` and every command that edits jobs.
//!
//! First jobs come, go and are renamed (`jobs`, `axes`). Then each field that is not yet as wanted (`mismatch`) is mended
//! (`search`): by changing a line that is there (`lines`), or else by a new setting (`settings`). Those are guesses,
//! so each is tried on the jobs that its table reaches (`layers`). Last, the whole manifest is rendered and compared,
//! and what the changes left without effect is taken out (`tidy`).

mod axes;
mod file;
mod jobs;
mod layers;
mod lines;
mod mismatch;
mod run;
mod search;
mod settings;
mod tidy;

pub use run::{JobChange, restate_stage, write_back, write_presets};
pub(super) use tidy::without_causes;
