use std::path::PathBuf;

use anyhow::Result;

use super::{Status, print};
use crate::lint::{self, Context, Profile};
use crate::policy::Policy;
use crate::report::{Format, Verdict};
use crate::source::{self, paths};
use crate::tree::{Files, Layout, Tree};

/// Check the manifest and the tree
#[derive(clap::Args)]
pub struct Args {
    paths: Vec<PathBuf>,
    #[arg(long, value_enum)]
    profile: Option<Profile>,
    #[arg(long, value_name = "FILE")]
    prow_config: Option<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

impl Args {
    pub(super) fn run(self) -> Result<Status> {
        let top = paths::absolute(self.paths.first().map_or(".".as_ref(), |path| path));
        let source = source::working_tree(&top);
        let mut layout = Layout::around(&*source, &top);
        layout.prow_config = self.prow_config.map(|path| paths::absolute(&path)).or(layout.prow_config);
        let files = Files::load(&*source, &layout, &Default::default());
        let tree = Tree::new(&*source, &files);
        let (policy, ladder) = (Policy::with(&Default::default()).map_err(anyhow::Error::msg)?, Default::default());
        let mut findings = lint::run(&Context::new(&tree, self.profile.unwrap_or_default(), &policy, &ladder)).findings;
        findings.retain(|finding| finding.at.path().starts_with(&top));
        crate::finding::sort(&mut findings);
        let verdict = Verdict { findings, jobs: tree.prow.jobs.len(), ..Verdict::default() };
        print(&verdict.to_format(self.format))?;
        Ok(Status::refused_if(verdict.errors() > 0))
    }
}
