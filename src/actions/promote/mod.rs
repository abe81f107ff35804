//! `jobgen promote` and `jobgen demote`: one move, written to the ledger and rendered or made in
//! the job's own file, or refused whole.

pub mod by_edit;
mod description;
mod in_place;
mod order;
mod path_filter;
mod plan;
mod run;

pub use order::{Direction, Order};
pub use run::{Outcome, run};
