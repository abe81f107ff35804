//! Prow files runs by the job's name alone, so those of other repositories and branches lie among them.

use serde_json::Value as Json;

use crate::model::prow::{Branches, Job};
use crate::settings::{Conventions, Ladder};
use crate::syntax::yaml::Value;

/// What a run was started for.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Target {
    pub repo: String,
    pub branch: String,
}

impl Target {
    /// The entries of `repos` in `started.json`, each with whether it holds a pull request.
    pub fn cloned(started: &Json) -> impl Iterator<Item = (Self, bool)> {
        started["repos"].as_object().into_iter().flatten().filter_map(|(repo, refs)| {
            // `BRANCH[:SHA][,PULL:SHA]`
            let refs = refs.as_str()?;
            let branch = refs.split([':', ',']).next().filter(|branch| !branch.is_empty())?;
            Some((Self { repo: repo.clone(), branch: branch.to_owned() }, refs.contains(',')))
        })
    }

    pub fn of_prowjob(prowjob: &Json) -> Option<Self> {
        let [org, repo, branch] = ["org", "repo", "base_ref"].map(|key| prowjob["spec"]["refs"][key].as_str());
        Some(Self { repo: format!("{}/{}", org?, repo?), branch: branch?.to_owned() })
    }
}

/// The targets whose runs speak for a job.
pub struct Scope {
    pub repo: Option<String>,
    /// Without it, the main branch, or for a job that does not run there, the branches that it runs on.
    pub branch: Option<String>,
    /// The job's `branches` and `skip_branches`.
    limits: Option<[Value; 2]>,
    main_branches: &'static [String],
}

impl Scope {
    pub(super) fn any(conventions: &'static Conventions) -> Self {
        Self { repo: None, branch: None, limits: None, main_branches: &conventions.policy.main_branches }
    }

    pub(super) fn of(job: &Job) -> Self {
        let Branches { only, skip } = job.branches();
        Self { repo: Some(job.repo.to_owned()), limits: Some([only.into(), skip.into()]), ..Self::any(job.conventions) }
    }

    pub(super) fn follow(&mut self, ladder: &Ladder) {
        if self.repo.as_ref().is_some_and(|repo| ladder.repos.contains(repo)) && self.runs_on(&ladder.branch) {
            self.branch = Some(ladder.branch.clone());
        }
    }

    fn runs_on(&self, branch: &str) -> bool {
        self.limits.as_ref().is_none_or(|[only, skip]| Branches { only, skip }.runs_on(branch))
    }

    pub(super) fn holds_repo(&self, target: &Target) -> bool {
        // Prow writes a Gerrit host into a run's org with its scheme, which the config may leave out.
        let plain = |repo: &str| repo.trim_start_matches("https://").to_lowercase();
        self.repo.as_ref().is_none_or(|repo| plain(repo) == plain(&target.repo))
    }

    pub(super) fn holds(&self, target: &Target) -> bool {
        let main = self.main_branches;
        let holds_branch = match &self.branch {
            Some(branch) => *branch == target.branch,
            None if main.iter().any(|main| self.runs_on(main)) && !main.contains(&target.branch) => false,
            None => self.runs_on(&target.branch),
        };
        holds_branch && self.holds_repo(target)
    }
}
