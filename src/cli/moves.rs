//! `jobgen promote` and `jobgen demote`.

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::common::{Output, Status, Today, refuse};
use super::evidence::OptIn;
use super::printing::{print, tell, tell_coloured};
use crate::actions::promote::{self, Direction, Order, Outcome};
use crate::base::source::Here;
use crate::base::words::printable;
use crate::generate::manifest::RETIRED;
use crate::lint::format;
use crate::promotion::evidence;
use crate::settings::Stage;

#[derive(clap::Args)]
struct Shared {
    /// A job, generated or written by hand
    job: String,
    /// The pull request or issue in which the move is decided
    #[arg(long, value_name = "URL", value_parser = link)]
    link: String,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    today: Today,
}

/// Move a job one stage up, in the ledger or in its own file, and print a pull request description
#[derive(clap::Args)]
#[command(after_help = "\
A refused move exits with 1 and changes no file.

Examples:
  jobgen promote ci-soak --link https://example.com/issues/1               One stage up
  jobgen promote ci-soak --link https://example.com/issues/1 --evidence    Only if its runs support it
  jobgen promote pull-docs --link https://example.com/issues/2 --to optional")]
pub struct Promote {
    #[command(flatten)]
    shared: Shared,
    /// The stage to move to; a `run_if_changed` presubmit may go straight to optional [default: the next]
    #[arg(long, value_name = "STAGE", value_parser = stage(None).map(|name| Direction::Up(Stage::named(&name))))]
    to: Option<Direction>,
    #[command(flatten)]
    evidence: OptIn,
}

/// Move a job down, in the ledger or in its own file, and print a pull request description
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  jobgen demote ci-soak --link https://example.com/issues/3                  One stage down
  jobgen demote ci-soak --link https://example.com/issues/3 --to unlisted    Off the release boards
  jobgen demote ci-soak --link https://example.com/issues/3 --to retired     After removing the job")]
pub struct Demote {
    #[command(flatten)]
    shared: Shared,
    /// The stage to move to [default: the one below]
    #[arg(long, value_name = "STAGE", value_parser = stage(Some(RETIRED)).map(down_to))]
    to: Option<Direction>,
}

impl Promote {
    pub fn run(self, here: &Here) -> Result<Status> {
        let evidence = self.evidence.request(&self.shared.today, here);
        self.shared.run(self.to.unwrap_or(Direction::Up(None)), evidence, here)
    }
}

impl Demote {
    pub fn run(self, here: &Here) -> Result<Status> {
        self.shared.run(self.to.unwrap_or(Direction::Down(None)), None, here)
    }
}

impl Shared {
    fn run(self, direction: Direction, evidence: Option<evidence::Request>, here: &Here) -> Result<Status> {
        let (targets, today) = (self.output.targets(here), self.today.date());
        let order = Order {
            targets,
            search: self.output.search(here),
            job: self.job,
            direction,
            link: self.link,
            today,
            evidence,
        };
        match promote::run(&order, here)? {
            Outcome::Written { description, files, warnings } => {
                tell_coloured(&format::text::findings(&warnings, here));
                tell(&files);
                print(&description).map(|()| Status::Fine)
            }
            Outcome::Impossible(reason) => {
                tell(&format!("Cannot move `{}`: {reason}. Nothing was written.\n", printable(&order.job)));
                Ok(Status::Refused)
            }
            Outcome::Refused(findings) => refuse(&findings, "the job was not moved, and nothing was written", here),
        }
    }
}

fn stage(also: Option<&'static str>) -> PossibleValuesParser {
    PossibleValuesParser::new(Stage::ALL.map(Stage::name).into_iter().chain(also))
}

fn down_to(name: String) -> Direction {
    Stage::named(&name).map_or(Direction::Retire, |stage| Direction::Down(Some(stage)))
}

pub(super) fn link(text: &str) -> Result<String, &'static str> {
    let rest = text.strip_prefix("https://").or(text.strip_prefix("http://")).unwrap_or_default();
    let is_url = !rest.is_empty() && !rest.contains(|c: char| c.is_whitespace() || c.is_control());
    is_url.then(|| text.to_owned()).ok_or("give a URL that starts with `https://`")
}
