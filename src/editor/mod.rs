//! `jobgen lsp`: a language server over standard input and output.

mod actions;
mod completion;
mod cursor;
mod definition;
mod diagnostics;
mod hover;
mod names;
mod protocol;
mod server;
mod session;
mod transport;

pub use server::serve;
