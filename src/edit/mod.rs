//! `edit`, `copy`, `fork` and `remove`. Each only says how jobs should be, as a [`Plan`]; `run` makes that so,
//! in hand-written files and in manifests alike, has the result judged, and writes all of it or nothing.

mod boards;
pub mod copy;
pub mod fork;
pub mod lines;
mod plan;
pub mod remove;
mod run;

pub use plan::{JobChange, Plan, Refusal, Wanted};
pub use run::{Outcome, Request, run};
