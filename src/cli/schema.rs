//! `jobgen schema`.

use anyhow::Result;

use super::{Status, print};

/// Print the JSON Schema of jobs.toml, for editors
#[derive(clap::Args)]
pub struct Args {
    /// Print the schema of a Prow job file instead
    #[arg(long)]
    prow: bool,
}

impl Args {
    pub(super) fn run(self) -> Result<Status> {
        print(&format!("{:#}\n", crate::prow::schema::json()))?;
        Ok(Status::Fine)
    }
}
