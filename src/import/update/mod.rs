//! `jobgen import --update`: takes hand edits to generated files back into their manifest.
//!
//! `wanted` says what the files should hold. Changes to the manifest are then proposed, the smallest
//! first: to jobs as a whole (`jobs`), to a line that is there (`lines`), and by a new setting
//! (`settings`). Those are guesses, so each is rendered (`trial`), and stays only if it helps (`search`).

mod difference;
mod holdings;
mod jobs;
mod lines;
mod run;
mod search;
mod settings;
mod step;
mod trial;
mod wanted;

pub use run::run;
