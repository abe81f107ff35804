//! `jobgen check`.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::common::{Config, Status, Today};
use super::evidence::{OptIn, SuiteArgs};
use super::printing::{print, print_coloured, print_verbatim, tell};
use crate::actions::fix::fix;
use crate::base::source::Here;
use crate::lint::check::{self, Base, Request};
use crate::lint::format::Format;
use crate::outside::{Inquiry, LocalClone};
use crate::settings::Profile;
use crate::tree::Search;

/// Check a manifest, a Prow tree, or both
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  jobgen check                                   The manifest and the tree that are here
  jobgen check config/jobs/kubernetes/sig-node   Report only on one directory of the tree
  jobgen check --base origin/master              Only what this branch introduces, promotions included
  jobgen check --base HEAD --fix --unsafe-fixes  Mend the slips in what is not yet committed
  jobgen check jobs --profile prow --prow-config config.yaml")]
pub struct Args {
    /// In a tree, what to report on; outside one, the job directory
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    config: Config,
    /// The manifest's output root, as given to `render`
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Report only what changed since the merge base with REV, and judge each job's move
    /// [default: judge moves against $PULL_BASE_SHA, else the branch's base, else HEAD, and report everything]
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// Run as a pre-commit hook: PATH is what pre-commit passes, and the base is what it is asked about
    #[arg(long, conflicts_with = "base")]
    pre_commit: bool,
    #[command(flatten)]
    today: Today,
    #[command(flatten)]
    evidence: OptIn,
    /// Which rules apply [default: the manifest's; else general on another Prow instance, and kubernetes otherwise]
    #[arg(long, value_enum)]
    profile: Option<Profile>,
    /// Prow's main config [default: config/prow/config.yaml]
    #[arg(long, value_name = "FILE")]
    prow_config: Option<PathBuf>,
    /// Apply the fixes that leave what runs as it is, and report what is left
    #[arg(long)]
    fix: bool,
    /// Also apply the fixes that make a job do what its author seems to have meant
    #[arg(long, requires = "fix")]
    unsafe_fixes: bool,
    /// Look for the scripts, make targets and branches that jobs expect of a repository in this clone of it
    #[arg(long, value_name = "ORG/REPO=DIR", value_parser = checkout)]
    checkout: Vec<LocalClone>,
    /// Ask the repositories' hosts for the same, and registries for the images; with a base, only for what changed
    #[arg(long)]
    online: bool,
    #[command(flatten)]
    suites: SuiteArgs,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

fn checkout(text: &str) -> Result<LocalClone, &'static str> {
    let parts = text.split_once('=').filter(|(name, directory)| name.contains('/') && !directory.is_empty());
    let (name, directory) = parts.ok_or("write it as in `kubernetes/kubernetes=../kubernetes`")?;
    Ok(LocalClone { name: name.to_owned(), directory: directory.into() })
}

impl Args {
    pub fn run(self, here: &Here) -> Result<Status> {
        let mut search = Search {
            paths: self.paths.iter().map(|path| here.absolute(path)).collect(),
            out: self.out.as_deref().map(|path| here.absolute(path)),
            prow_config: self.prow_config.as_deref().map(|path| here.absolute(path)),
            ..self.config.search(here)
        };
        let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        let here = &here.against(self.base.clone().or_else(|| variable("PULL_BASE_SHA")).as_deref());
        let base = match self.pre_commit {
            // Git sets this variable for the hooks of a commit.
            true => Base::of_hook(
                variable("PRE_COMMIT_FROM_REF"),
                variable("GIT_INDEX_FILE").is_some(),
                &std::mem::take(&mut search.paths),
                here,
            )?,
            false => self.base.map(Base::Named).or_else(|| variable("PULL_BASE_SHA").map(Base::OfPull)),
        };
        let evidence = self.evidence.request(&self.today, here);
        ensure!(evidence.is_none() || base.is_some(), "`--evidence` needs `--base`, to tell which jobs move up");
        let checkouts =
            self.checkout.into_iter().map(|it| LocalClone { directory: here.absolute(&it.directory), ..it });
        let inquiry = Inquiry::new(checkouts.collect(), self.online, here)?;
        let base = base.unwrap_or(Base::Natural);
        let suites = self.suites.sources(evidence.as_ref().and_then(|it| it.from.clone()), here);
        let request =
            Request { search, base, today: self.today.date(), profile: self.profile, evidence, inquiry, suites };
        let verdict = if self.fix { fix(&request, self.unsafe_fixes, here) } else { check::run(&request, here) }?;
        let print = match self.format {
            Format::Text => print_coloured,
            Format::Github => print_verbatim,
            Format::Json | Format::Sarif | Format::Junit => print,
        };
        print(&verdict.to_format(self.format, here))?;
        if verdict.jobs == 0 && verdict.findings.is_empty() && self.format != Format::Text {
            tell("warning: no jobs were found to check\n");
        }
        Ok(Status::refused_if(verdict.errors() > 0))
    }
}
