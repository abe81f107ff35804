//! The reports: what a change does, where jobs stand, and what one job or rule is.

pub mod coverage;
pub mod diff;
pub mod evidence;
pub mod explain;
pub mod format;
pub mod list;
pub mod status;
