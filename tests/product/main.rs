//! The product, driven through its command line. These tests need only `git`.

mod formats;
mod generated;
mod intent;
mod rules;
#[path = "../support/mod.rs"]
mod support;
mod upstream;
