//! The pull request description of a move, in Markdown.

use jiff::ToSpan;

use super::Order;
use super::plan::{Plan, Purpose};
use crate::base::markup::{self, Link, encoded};
use crate::model::prow::JobKind;
use crate::promotion::evidence::Report;
use crate::promotion::{Standing, links};
use crate::settings::{Conventions, NEVER, Stage, Track};

/// `standing` is the job before the move, on the ladder that it moves on. A retired job may be gone.
pub fn of(
    order: &Order,
    plan: &Plan,
    standing: Option<Standing>,
    conventions: &Conventions,
    evidence: Option<&Report>,
) -> String {
    let case = |to, higher| standing.map(|it| signal(it, to) + &consensus(it, higher, order)).unwrap_or_default();
    let (job, is_for_release) = (markup::span(&order.job), standing.is_some_and(|it| it.ladder.forked_from.is_some()));
    let approvals = |higher: Stage| match is_for_release && higher.track() == Track::Periodic {
        true => checklist("Approvals needed", &conventions.branch_approvals()),
        false => checklist("Approvals needed", &conventions.approvals(higher)),
    };
    let owners = || checklist("Approvals needed", &conventions.approvals(Stage::Unlisted));
    let (title, story, rest) = match plan.purpose {
        Purpose::Promotion { from, since, to, is_by_path } => {
            let mut story = format!("The job has been {from} since {since}, and moves to {to} on {}.", order.today);
            if plan.entries.len() > 1 {
                story += " It had no ledger entry, so its creation is recorded too.";
            }
            if is_by_path && to == Stage::Silent {
                story +=
                    " It runs only on `run_if_changed` paths, so `jobgen promote --to optional` may follow at once.";
            }
            (
                format!("Promote {job} to {to}"),
                story,
                case(to, to) + &approvals(to) + &review(to, conventions, evidence),
            )
        }
        Purpose::Start { stage, eligible_on } => (
            format!("Start the clock of {job}"),
            format!(
                "**The job is not promoted yet.** Neither the ledger nor git says when it was created, so this records it \
                 as {stage} from {}. Run `jobgen promote` again on or after {eligible_on}.",
                order.today
            ),
            owners(),
        ),
        Purpose::Demotion { from, to } => (
            format!("Demote {job} to {to}"),
            format!("The job moves from {from} to {to}, and its clock restarts."),
            case(to, from) + &approvals(from),
        ),
        Purpose::Retirement { is_still_rendered } => {
            let state =
                if is_still_rendered { "is still in the manifest, now at its first stage" } else { "has been removed" };
            (format!("Retire {job}"), format!("This ends the job's ledger. The job {state}."), owners())
        }
    };
    format!("## {title}\n\n{story}\n\nDecision: {}\n{rest}", link(&order.link))
}

/// Where reviewers see how the job has been doing.
fn signal(it: Standing, to: Stage) -> String {
    let (job, hosting) = (it.job, &it.job.conventions.hosting);
    let after = it.ladder.board(to).map(|board| links::tab(it, board));
    let tabs = [("TestGrid", links::own_tab(it)), ("TestGrid, once this is merged", after)];
    let tabs: String = tabs.into_iter().filter_map(|(label, url)| Some(format!("- {label}: <{}>\n", url?))).collect();
    // Triage takes a regular expression, and leaves out pull requests unless it is asked.
    let pattern = encoded(&format!("^{}$", job.name.replace('.', r"\.")));
    let pulls = if job.kind == JobKind::Presubmit { "pr=1&" } else { "" };
    format!("\n### Signal\n\n{tabs}- Triage: <{}?{pulls}job={pattern}>\n", hosting.triage)
}

/// Only a move to or from a release board waits for it.
fn consensus(it: Standing, higher: Stage, order: &Order) -> String {
    if higher.track() != Track::Periodic {
        return String::new();
    }
    let days = it.job.conventions.release.consensus_days;
    let plain = order.today.saturating_add(days.days());
    let due = match it.ladder.thawed(plain) {
        NEVER => "when the freeze ends,".to_owned(),
        due if due > plain => format!("by {due}, when the freeze has ended,"),
        due => format!("by {due},"),
    };
    format!(
        "\n### Lazy consensus\n\nConsensus is due {due} if the sig-release issue is opened today. \
         An older issue counts its {days} days from the day that it was opened.\n"
    )
}

fn review(to: Stage, conventions: &Conventions, evidence: Option<&Report>) -> String {
    let runs =
        evidence.map_or("Its runs were not read; `jobgen evidence` reports on them.\n".to_owned(), Report::markdown);
    format!("{}\n{runs}", checklist("For people to judge", &conventions.criteria(to)))
}

fn checklist(title: &str, items: &[&str]) -> String {
    format!("\n### {title}\n\n{}", items.iter().map(|item| format!("- [ ] {item}\n")).collect::<String>())
}

/// A link only if nothing in it could be markup.
fn link(url: &str) -> String {
    if Link::new("", url).is_some() { format!("<{url}>") } else { markup::span(url) }
}
