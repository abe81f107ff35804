//! `jobgen init`.

use anyhow::Result;

use super::common::Status;
use super::printing::print;
use crate::actions::init;
use crate::base::source::Here;

/// Start a jobs.toml in this directory
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  jobgen init && jobgen render && jobgen check")]
pub struct Args {}

impl Args {
    pub fn run(self, here: &Here) -> Result<Status> {
        print(&init::run(here)?).map(|()| Status::Fine)
    }
}
