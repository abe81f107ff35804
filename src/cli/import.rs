//! `jobgen import`.

use std::path::PathBuf;

use anyhow::Result;

use super::common::{Config, Status, Today, for_each_manifest, refuse};
use super::printing::print;
use crate::actions::render::Target;
use crate::actions::update;
use crate::base::source::Here;
use crate::import;

/// Turn hand-written job files into a manifest that renders the same jobs
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  jobgen import config/jobs/kubernetes/sig-storage --into config/jobs/kubernetes/sig-storage
  jobgen render --adopt --config config/jobs/kubernetes/sig-storage/jobs.toml
  jobgen import --update --config config/jobs/kubernetes/sig-storage/jobs.toml")]
pub struct Args {
    /// Job files, or directories of them; they are only read
    #[arg(value_name = "PATH", required_unless_present = "update", conflicts_with = "config")]
    paths: Vec<PathBuf>,
    /// Where jobs.toml is written
    #[arg(long, value_name = "DIR", required_unless_present = "update")]
    into: Option<PathBuf>,
    /// Take hand edits to generated files back into their manifest
    #[arg(long, conflicts_with_all = ["paths", "into"])]
    update: bool,
    /// With --update, record edits that move a job in the ledger, with this link to the decision
    #[arg(long, value_name = "URL", value_parser = super::moves::link, conflicts_with = "paths")]
    link: Option<String>,
    #[command(flatten)]
    config: Config,
    /// With --update, the root of the tree that holds the files [default: the manifest's `root`]
    #[arg(long, value_name = "DIR", conflicts_with = "paths")]
    out: Option<PathBuf>,
    #[command(flatten)]
    today: Today,
}

impl Args {
    pub fn run(self, here: &Here) -> Result<Status> {
        let Some(into) = self.into else {
            let (config, out) = (self.config.search(here).config, self.out.map(|out| here.absolute(&out)));
            return for_each_manifest(&Target::all(config, out, false, here), here, |it| {
                update::run(it, self.link.as_deref(), self.today.date(), here)
            });
        };
        let inputs = self.paths.iter().map(|path| here.absolute(path)).collect();
        match import::run(inputs, &here.absolute(&into), self.today.date(), here)? {
            Ok(summary) => print(&summary).map(|()| Status::Fine),
            Err(faults) => refuse(&faults, "mend them first, since Prow refuses these files", here),
        }
    }
}
