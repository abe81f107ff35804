//! `jobgen init`.

use anyhow::Result;

use super::common::Status;
use super::printing::print;
use crate::actions::init::{self, Starter};
use crate::base::source::Here;

/// Start a jobs.toml in this directory
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  jobgen init && jobgen render && jobgen check\n  jobgen init --node")]
pub struct Args {
    /// Start a matrix of node tests for kubernetes/test-infra, with its machines
    #[arg(long)]
    node: bool,
}

impl Args {
    pub fn run(self, here: &Here) -> Result<Status> {
        print(&init::run(if self.node { Starter::Node } else { Starter::Plain }, here)?).map(|()| Status::Fine)
    }
}
