//! YAML as Prow reads it (go-yaml v2, YAML 1.1), with positions, and a canonical way to write it.

mod builder;
mod dialect;
mod document;
pub mod emit;
mod indentation;
mod node;
mod parse;
mod quick;
pub mod scalar;
pub mod shape;
mod value;

pub use document::{Document, Documents, Fault, FaultKind, Kind, Style};
pub use node::Node;
pub use value::{Data, Key, Value};
