//! `jobgen lsp`.

use anyhow::Result;

use super::common::{Status, Today};
use crate::base::source::Here;
use crate::editor;

/// Serve an editor: findings as you type, fixes, hover, completion and definitions
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cmd = { 'jobgen', 'lsp' }            In Neovim's `vim.lsp.config`
  command = \"jobgen\", args = [\"lsp\"]   In Helix's languages.toml; docs/editors.md has the rest")]
pub struct Args {
    #[command(flatten)]
    today: Today,
    /// Some clients pass this. There is no other transport.
    #[arg(long, hide = true)]
    stdio: bool,
}

impl Args {
    pub fn run(self, here: &Here) -> Result<Status> {
        editor::serve(here, &|| self.today.date()).map(|()| Status::Fine)
    }
}
