//! Where files come from: the disk, a git revision, or memory laid over either.
//!
//! Paths are absolute everywhere inside jobgen; [`Here::shown`] makes them relative for people.

mod boundary;
pub mod damage;
mod disk;
mod file;
pub mod git;
mod git_log;
mod here;
mod intent;
pub mod links;
mod overlay;
pub mod paths;
mod reading;
mod revision;
pub mod write;

pub use disk::Disk;
pub use file::{Encoding, Location, SourceFile};
pub use here::Here;
pub use overlay::Overlay;
pub use reading::{EntryKind, Source, Walk};
pub use revision::{Revision, working_tree};
