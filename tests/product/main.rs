//! The product, driven through its command line. These tests need only `git`.

mod diff;
mod evidence;
mod formats;
mod generated;
mod history;
mod intent;
mod moves;
mod rules;
mod status;
#[path = "../support/mod.rs"]
mod support;
mod upstream;
