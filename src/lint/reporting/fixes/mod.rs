//! Turns the remedies of reported findings into proven fixes.

mod derived;
mod harm;
mod offer;
mod spelling;
mod traced;
mod values;

pub use offer::offer_fixes;
