//! The pull request description of a move, in Markdown.

use jiff::ToSpan;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::Order;
use super::plan::{Plan, Purpose};
use crate::base::markup;
use crate::model::prow::JobKind;
use crate::model::testgrid::annotation::TAB_NAME;
use crate::promotion::Standing;
use crate::promotion::evidence::Report;
use crate::settings::{NEVER, Preset, Stage, Track};
use crate::tree::View;

const IN_URLS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');

/// `view` is the tree before the move.
pub fn of(order: &Order, plan: &Plan, view: &View, evidence: Option<&Report>) -> String {
    let namesakes = view.jobs().iter().filter(|job| job.name == order.job);
    let standing = namesakes.map(|job| Standing::of(view, job, &view.snapshot.settings)).max_by_key(|it| it.stage());
    let case = |to, higher| standing.map(|it| signal(it, to) + &consensus(it, higher, order)).unwrap_or_default();
    let (job, preset) = (markup::span(&order.job), view.tree.preset());
    let owners = || checklist("Approvals needed", &preset.approvals(Stage::Unlisted));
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
            (format!("Promote {job} to {to}"), story, case(to, to) + &review(to, preset, evidence))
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
            case(to, from) + &checklist("Approvals needed", &preset.approvals(from)),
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
    let (Standing { view, job, ladder, .. }, hosting) = (it, &it.job.conventions.hosting);
    let escaped = |text: &str| utf8_percent_encode(text, IN_URLS).to_string();
    let tab = |label: &str, board: &str| {
        let written = view.tree.testgrid.tabs_of(job.name).iter().find(|tab| tab.board == board);
        let name = written.map_or(job.annotation(TAB_NAME), |tab| tab.node.get("name")).text_or(job.name);
        format!("- {label}: <{}{}#{}>\n", hosting.testgrid, escaped(board), escaped(name))
    };
    let home = it.stage().and_then(|stage| ladder.board(stage));
    let now = view.tree.boards_of(job).filter(|board| !board.is_empty()).min_by_key(|board| Some(*board) != home);
    let tabs = [("TestGrid", now), ("TestGrid, once this is merged", ladder.board(to))];
    let tabs: String = tabs.into_iter().filter_map(|(label, board)| Some(tab(label, board?))).collect();
    // Triage takes a regular expression, and leaves out pull requests unless it is asked.
    let pattern = escaped(&format!("^{}$", job.name.replace('.', r"\.")));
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

fn review(to: Stage, preset: &Preset, evidence: Option<&Report>) -> String {
    let runs =
        evidence.map_or("Its runs were not read; `jobgen evidence` reports on them.\n".to_owned(), Report::markdown);
    format!(
        "{}{}\n{runs}",
        checklist("Approvals needed", &preset.approvals(to)),
        checklist("For people to judge", &preset.criteria(to))
    )
}

fn checklist(title: &str, items: &[&str]) -> String {
    format!("\n### {title}\n\n{}", items.iter().map(|item| format!("- [ ] {item}\n")).collect::<String>())
}

/// A link only if nothing in it could be markup.
fn link(url: &str) -> String {
    let is_plain = url.chars().all(|c| c.is_ascii_alphanumeric() || "-._~:/?#=&%+".contains(c));
    if is_plain { format!("<{url}>") } else { markup::span(url) }
}
