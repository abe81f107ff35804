//! The ladders that jobs climb: stages, how a job's stage is read, and which moves are allowed.

mod ladder;
mod stage;

pub use ladder::{Freeze, Ladder};
pub use stage::Stage;
