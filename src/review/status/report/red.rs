//! What is red, since when, why, and whose it is.

use crate::base::markup::Link;
use crate::base::words::{count, shorten, some_of};
use crate::promotion::evidence::{Health, STREAK};
use crate::promotion::history::Suspect;
use crate::promotion::links;
use crate::review::diff;
use crate::review::status::boards::Go;
use crate::review::status::job::JobStatus;

pub const TITLE: &str = "Red now";
/// Of the tests and the edits, more than this are counted. JSON has them all.
const SHOWN: usize = 3;

/// A line about a red job, and where to see more.
pub struct Clue {
    pub words: String,
    pub link: Option<Link>,
}

impl Clue {
    fn plain(words: String) -> Self {
        Self { words, link: None }
    }
}

impl JobStatus {
    /// What follows a red job's name.
    pub(super) fn alarm(&self) -> String {
        let facts = self.stage.iter().map(ToString::to_string).chain(self.owner.iter().map(|it| format!("owner {it}")));
        let facts = Some(Vec::from_iter(facts).join(", ")).filter(|it| !it.is_empty()).map(|it| format!(" ({it})"));
        format!("{}: {}", facts.unwrap_or_default(), self.health().map(Health::words).unwrap_or_default())
    }

    pub(super) fn clues(&self) -> Vec<Clue> {
        let Some(health) = self.health() else { return Vec::new() };
        let merge = |(suspect, link): &(Suspect, Option<Link>)| {
            let name =
                suspect.pull_request.map_or(suspect.id.to_string(), |it| format!("{} (pull request {it})", suspect.id));
            let changes = some_of(suspect.changes().map(|it| shorten(&it, 160)), SHOWN);
            Clue { words: format!("red since the merge {name} changed {changes}"), link: link.clone() }
        };
        let mut clues = Vec::from_iter(self.suspects.iter().flatten().map(merge));
        let is_unchanged = self.suspects.as_ref().is_some_and(Vec::is_empty);
        clues.extend(
            is_unchanged
                .then(|| Clue::plain("no merge changed the job, its presets or its files in between".to_owned())),
        );
        clues.extend(health.commits.as_ref().map(|[pass, failure]| match pass == failure {
            true => Clue::plain(format!("the last pass and the first failure both tested {pass}")),
            false => Clue {
                words: format!("commits between the last pass and the first failure: {pass}..{failure}"),
                link: self.tested_repo.as_ref().and_then(|repo| links::commits(repo, pass, failure)),
            },
        }));
        let (shown, rest) = health.failed_tests.split_at(health.failed_tests.len().min(SHOWN));
        let of = count(health.red_runs, "red run");
        clues.extend(
            shown.iter().map(|it| Clue::plain(format!("failed in {} of {of}: {}", it.runs, shorten(&it.name, 200)))),
        );
        clues
            .extend((!rest.is_empty()).then(|| Clue::plain(format!("{} failed too", count(rest.len(), "other test")))));
        clues
    }
}

impl Suspect {
    pub(super) fn changes(&self) -> impl Iterator<Item = String> {
        self.fields.iter().flat_map(diff::in_words).chain(self.files.iter().cloned())
    }
}

impl Go {
    pub(super) fn words(&self) -> String {
        let (against, unknown) = (some_of(&self.against, SHOWN), some_of(&self.unknown, SHOWN));
        match self.met {
            Some(true) => format!("Go/no-go: go. The last {STREAK} runs of every job are green."),
            Some(false) => format!("Go/no-go: no-go. Without {STREAK} green runs in a row: {against}."),
            None => format!("Go/no-go: unknown. No runs were read of {unknown}."),
        }
    }
}
