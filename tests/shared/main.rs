//! The product against the real test-infra config and recorded upstream verdicts, read from
//! `../shared` or `$JOBGEN_SHARED`. Run with `cargo test --test shared`.

mod adoption;
mod desk;
mod diff;
mod fixes;
mod fork;
mod instances;
mod manual;
mod merged;
mod mistakes;
#[path = "../support/pages.rs"]
mod pages;
mod releases;
mod scope;
mod selections;
#[path = "../support/mod.rs"]
mod support;
#[path = "../support/editor.rs"]
mod typing;
mod verdicts;
mod workflows;

use std::path::PathBuf;

use support::Sandbox;

fn shared(path: &str) -> PathBuf {
    let top = std::env::var_os("JOBGEN_SHARED").map_or_else(|| support::repository().join("../shared"), PathBuf::from);
    top.join(path).canonicalize().unwrap_or_else(|error| panic!("{path} is not in {}: {error}", top.display()))
}

/// A writable copy of the real tree.
fn test_infra() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.copy(&shared("test-infra"), ".");
    sandbox
}
