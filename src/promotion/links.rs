//! Where people look at a job: its tab, its runs, its source, and the pull requests that changed it.

use super::Standing;
use super::evidence::Subject;
use crate::base::markup::{Link, encoded, encoded_path};
use crate::base::source::git::Repository;
use crate::base::source::paths;
use crate::model::prow::Job;
use crate::model::testgrid::annotation::TAB_NAME;
use crate::settings::Profile;
use crate::tree::View;

const GITHUB: &str = "https://github.com";

pub struct Links<'a> {
    view: &'a View<'a>,
    /// The page of the repository that holds the config, if that is known to be on GitHub.
    home: Option<String>,
}

impl<'a> Links<'a> {
    pub fn of(view: &'a View<'a>) -> Self {
        // A clone of Kubernetes' config is mostly of a fork, whose pull requests are not the ones that history names.
        let is_own = view.snapshot.settings.tree.profile.unwrap_or_default() == Profile::Kubernetes;
        let by_remote = || {
            let repository = Repository::containing(view.tree.files.layout.top())?;
            repository.name().filter(|_| repository.address().is_some_and(|it| it.contains("github.com")))
        };
        let name = is_own.then(|| view.tree.conventions().hosting.config_repo.clone()).or_else(by_remote);
        Self { view, home: name.map(|name| format!("{GITHUB}/{}", encoded_path(&name))) }
    }

    pub fn of_job(&self, standing: Standing<'a>) -> Vec<Link> {
        let runs = Subject::located(standing.job).history_page();
        let all = [("TestGrid", own_tab(standing)), ("runs", runs), ("source", self.source(standing.job))];
        all.into_iter().filter_map(|(label, url)| Link::new(label, url?)).collect()
    }

    pub fn pull_request(&self, number: u32) -> Option<Link> {
        Link::new(format!("pull request {number}"), format!("{}/pull/{number}", self.home.as_ref()?))
    }

    /// The line to edit, which for a generated job is in its manifest.
    fn source(&self, job: &Job) -> Option<String> {
        let top = self.view.tree.files.layout.top();
        let made = self.view.generator(job.id).map(|it| it.job.at.clone()).filter(|at| at.path().starts_with(top));
        let at = made.unwrap_or_else(|| job.location());
        let root = if self.home.as_ref()?.ends_with(&job.conventions.hosting.config_repo) {
            top
        } else {
            paths::git_root(top)?
        };
        let revision =
            self.view.snapshot.state.commit.as_ref().map_or("HEAD".to_owned(), |commit| commit.id.to_string());
        let path = encoded_path(&paths::relative(at.path(), root));
        Some(format!("{}/blob/{revision}/{path}#L{}", self.home.as_ref()?, at.line()))
    }
}

/// The job's tab on the board of its stage, or else on its first.
pub fn own_tab(standing: Standing) -> Option<String> {
    let home = standing.stage().and_then(|stage| standing.ladder.board(stage));
    let boards = standing.view.tree.boards_of(standing.job).filter(|board| !board.is_empty());
    Some(tab(standing, boards.min_by_key(|board| Some(*board) != home)?))
}

pub fn tab(Standing { view, job, .. }: Standing, board: &str) -> String {
    let written = view.tree.testgrid.tabs_of(job.name).iter().find(|tab| tab.board == board);
    let name = written.map_or(job.annotation(TAB_NAME), |tab| tab.node.get("name")).text_or(job.name);
    format!("{}{}#{}", job.conventions.hosting.testgrid, encoded(board), encoded(name))
}

/// The commits of a repository on GitHub that follow `from`, up to `to`.
pub fn commits(repo: &str, from: &str, to: &str) -> Option<Link> {
    Link::new("commits", format!("{GITHUB}/{}/compare/{from}...{to}", encoded_path(repo)))
}
