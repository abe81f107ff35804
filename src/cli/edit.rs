//! `jobgen edit`, `copy`, `fork` and `remove`.

use anyhow::{Result, anyhow, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::common::{Conditions, Config, Status, Today};
use super::printing::{print, print_coloured, tell, tell_coloured};
use crate::base::source::Here;
use crate::base::words::count;
use crate::edit::{self, Outcome, Plan, Refusal, Request, copy, fork, lines, remove};
use crate::generate::manifest::Line;
use crate::lint::format;
use crate::model::prow::{Job, JobKind};
use crate::review::format::Format;
use crate::select::Selector;
use crate::tree::View;

#[derive(clap::Args)]
struct Shared {
    /// Print the patch, and write nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    config: Config,
    #[command(flatten)]
    today: Today,
}

/// Change jobs in place, generated or written by hand
#[derive(clap::Args)]
#[command(
    override_usage = "jobgen edit [OPTIONS] [JOB]... <KEY=VALUE>...",
    after_help = "\
KEY=VALUE is one line of a manifest's layer. A change that brings an error exits with 1 and writes nothing.

Examples:
  jobgen edit ci-node-crio-slow timeout=4h add.skip=Flaky
  jobgen edit --where runtime=crio --where kind=presubmit memory=8Gi
  jobgen edit ci-old-name name=ci-new-name --dry-run"
)]
pub struct Edit {
    /// Jobs, in which `*` stands for any text, and what to change in them
    #[arg(value_name = "JOB|KEY=VALUE", required = true)]
    words: Vec<String>,
    #[command(flatten)]
    conditions: Conditions,
    #[command(flatten)]
    shared: Shared,
}

/// Add a job beside the one that it copies, at the foot of its ladder
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  jobgen copy ci-node-crio-slow ci-node-crio-slow-canary flags.timeout=2h
  jobgen copy ci-node-crio-slow pull-node-crio-slow --as presubmit")]
pub struct Copy {
    job: String,
    new_name: String,
    /// What to change in the copy
    #[arg(value_name = "KEY=VALUE")]
    lines: Vec<Line>,
    #[command(flatten)]
    conditions: Conditions,
    /// Make it a job of this kind, as its neighbours of that kind are
    #[arg(long = "as", value_name = "KIND", value_parser = kind())]
    kind: Option<JobKind>,
    #[command(flatten)]
    shared: Shared,
}

/// Give a repository's new release branch its jobs, in the style of the branch before it
#[derive(clap::Args)]
#[command(after_help = "\
The new jobs run what the default branch's run. Notes on standard error name each value that is a guess.

Examples:
  jobgen fork kubernetes-sigs/jobset release-0.13 --dry-run
  jobgen fork containerd/containerd release/2.2")]
pub struct Fork {
    #[arg(value_name = "ORG/REPO")]
    repo: String,
    /// The new branch, such as `release-1.5`
    branch: fork::Branch,
    #[command(flatten)]
    shared: Shared,
}

/// Remove jobs with their comments, tabs and fixture entries, and a file or dashboard that is left empty
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  jobgen remove ci-node-crio-slow-canary
  jobgen remove --where repo=kubernetes-sigs/jobset --where branch=release-0.10 --dry-run")]
pub struct Remove {
    /// `*` stands for any text
    #[arg(value_name = "JOB")]
    jobs: Vec<String>,
    #[command(flatten)]
    conditions: Conditions,
    #[command(flatten)]
    shared: Shared,
}

impl Edit {
    pub fn run(self, here: &Here) -> Result<Status> {
        let (lines, jobs): (Vec<String>, _) = self.words.into_iter().partition(|word| word.contains('='));
        ensure!(!lines.is_empty(), "say what to change, as in `memory=8Gi`");
        let line = |text: &String| text.parse().map_err(|reason| anyhow!("in `{text}`: {reason}"));
        let lines: Vec<Line> = lines.iter().map(line).collect::<Result<_>>()?;
        self.shared.run(self.conditions.selector(jobs), here, |view, jobs| lines::plan(view, jobs, &lines))
    }
}

impl Copy {
    pub fn run(self, here: &Here) -> Result<Status> {
        let selector = self.conditions.selector(vec![self.job]);
        self.shared.run(selector, here, |view, jobs| copy::plan(view, jobs, &self.new_name, self.kind, &self.lines))
    }
}

impl Fork {
    pub fn run(self, here: &Here) -> Result<Status> {
        let repo = &self.repo;
        ensure!(repo.contains('/') && !repo.contains('*'), "`{repo}` is no repository; write `ORG/REPO`");
        let conditions = vec![format!("repo={repo}").parse().map_err(anyhow::Error::msg)?];
        self.shared.run(Selector { names: Vec::new(), conditions }, here, |view, jobs| {
            fork::plan(view, jobs, repo, &self.branch)
        })
    }
}

impl Remove {
    pub fn run(self, here: &Here) -> Result<Status> {
        let selector = self.conditions.selector(self.jobs);
        self.shared.run(selector.clone(), here, |_, jobs| Ok(remove::plan(jobs, &selector)))
    }
}

impl Shared {
    fn run(
        self,
        selector: Selector,
        here: &Here,
        plan: impl for<'a> Fn(&'a View<'a>, &[&'a Job<'a>]) -> Result<Plan<'a>, Refusal>,
    ) -> Result<Status> {
        ensure!(!selector.is_empty(), "name a job, or choose some with `--where`; '*' stands for them all");
        let request =
            Request { search: self.config.search(here), selector, is_dry_run: self.dry_run, today: self.today.date() };
        match edit::run(&request, here, plan)? {
            Outcome::Done { diffs, changes, warnings, notes } => {
                let report: String = diffs.iter().map(|diff| diff.to_format(Format::Text)).collect();
                tell_coloured(&format::text::findings(&warnings, here));
                if self.dry_run {
                    // Standard output is the patch alone, so that `git apply` can take it.
                    tell_coloured(&report);
                    print(&changes.iter().map(|change| change.patch(here)).collect::<String>())?;
                } else {
                    print_coloured(&report)?;
                    tell(&changes.iter().filter_map(|change| change.summary(here)).collect::<String>());
                }
                notes.iter().for_each(|note| tell(&format!("note: {note}\n")));
                return Ok(Status::Fine);
            }
            Outcome::Impossible(reason) => tell(&format!("error: {reason}. Nothing was written.\n")),
            Outcome::Refused(findings) => {
                let errors = count(findings.len(), "error");
                tell_coloured(&format!("{}{errors}; nothing was written.\n", format::text::findings(&findings, here)));
            }
        }
        Ok(Status::Refused)
    }
}

fn kind() -> impl TypedValueParser<Value = JobKind> {
    PossibleValuesParser::new(JobKind::ALL.map(JobKind::name))
        .try_map(|name| JobKind::named(&name).ok_or("no such kind"))
}
