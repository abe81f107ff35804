//! Where a job stands, since when, and whether it may move: for generated and hand-written jobs alike.

mod assessment;
mod behaviour;
mod candidate;
mod clock;
pub mod evidence;
pub mod history;
pub mod lineage;
pub mod links;
mod moves;
mod standing;
mod tabs;

pub use assessment::{Objection, Step, assess, assess_tab};
pub use candidate::Candidate;
pub use clock::Clock;
pub use moves::{Arrival, Move};
pub use standing::{Ceiling, Standing};
pub use tabs::TabMove;
