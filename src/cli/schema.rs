//! `jobgen schema`.

use anyhow::Result;

use super::common::Status;
use super::printing::print;
use crate::generate::manifest;
use crate::model::prow;

/// Print the JSON Schema of jobs.toml, for editors
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  jobgen schema > jobs.schema.json   Then start jobs.toml with `#:schema jobs.schema.json`"
)]
pub struct Args {
    /// Print the schema of a Prow job file instead
    #[arg(long)]
    prow: bool,
}

impl Args {
    pub fn run(self) -> Result<Status> {
        print(&format!("{:#}\n", if self.prow { prow::schema::json() } else { manifest::schema::json() }))?;
        Ok(Status::Fine)
    }
}
