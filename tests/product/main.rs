//! The product, driven through its command line. These tests need only `git`.

mod agreement;
mod bad_input;
mod bucket;
mod causes;
mod cells;
mod compatibility;
mod coverage;
mod cycle;
mod diff;
mod edit;
mod editor;
mod evidence;
mod fixes;
mod flags;
mod fork;
mod formats;
mod gate_properties;
mod gates;
mod generated;
mod guard;
mod harmless;
mod health;
mod hiding;
mod history;
mod import;
mod in_place;
mod instances;
mod intent;
mod interruptions;
mod layers;
mod layout;
mod lifecycle;
mod list;
mod long_history;
mod machines;
mod manual;
mod matrix;
mod merges;
mod moves;
mod online;
mod output;
mod outside;
#[path = "../support/pages.rs"]
mod pages;
mod properties;
mod proposal;
mod quiet;
mod requests;
mod rules;
#[path = "../support/runs.rs"]
mod runs;
mod safety;
mod sameness;
mod scope;
mod settings;
mod soak;
mod status;
#[path = "../support/suite.rs"]
mod suite;
#[path = "../support/mod.rs"]
mod support;
#[path = "../support/editor.rs"]
mod typing;
mod untrusted;
mod update;
mod upstream;
#[path = "../support/web.rs"]
mod web;
