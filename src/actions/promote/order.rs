//! The move that is asked for.

use jiff::civil::Date;

use crate::actions::render::Target;
use crate::promotion::evidence;
use crate::settings::Stage;
use crate::tree::Search;

/// Without a stage, a move is one step.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Up(Option<Stage>),
    Down(Option<Stage>),
    Retire,
}

pub struct Order {
    /// The manifests that may generate the job.
    pub targets: Vec<Target>,
    /// Where to look for it otherwise.
    pub search: Search,
    pub job: String,
    pub direction: Direction,
    pub link: String,
    pub today: Date,
    pub evidence: Option<evidence::Request>,
}
