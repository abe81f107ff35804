//! What a merge waits for, by a presubmit's own fields and by Prow's main config.

use std::sync::Arc;

use super::Triggers;
use crate::syntax::grammar::go_regex::GoRegex;
use crate::syntax::yaml::Node;

/// The value, beyond the usual triggers, that makes pull requests to `branch` wait for a presubmit.
pub fn demand<'a>(job: Node<'a>, main: Option<Node<'a>>, repo: &str, branch: &str) -> Option<Node<'a>> {
    let triggers = Triggers::of(job);
    if triggers.run_before_merge.is_true() {
        return Some(triggers.run_before_merge);
    }
    let context = job.get("context").text_or(job.get("name").text());
    let listed = |list: Node<'a>| list.items().find(|item| item.text() == context);
    let [tide, protected] = Levels::tops(main?).map(|top| Levels::of(top, repo, branch));
    let reports = !triggers.skip_report.is_true();
    let if_present = || {
        tide.each("required-if-present-contexts").find_map(listed).filter(|_| reports && triggers.starts_by_itself())
    };
    let by_tide = tide.each("required-contexts").find_map(listed).or_else(if_present);
    // Prow protects only the orgs that it lists.
    if by_tide.is_some() || !protected.0[1].is_present() {
        return by_tide;
    }
    let is_manual = !triggers.starts_by_itself() && reports && !triggers.optional.is_true();
    let manual = manual_jobs_setting(main?, repo, branch).filter(|_| is_manual);
    // The branch of a ladder has required jobs, which is when `protect-tested-repos` protects it.
    let is_protected = is_protected(protected, true);
    // GitHub enforces what the branch protector sets, and Tide what it is told to copy.
    let is_enforced = || protected.is_managed(branch) || is_copied(tide, protected);
    let by_status = protected.each("required_status_checks").find_map(|checks| listed(checks.get("contexts")));
    manual.or(by_status.filter(|_| is_protected && is_enforced()))
}

/// Whether Tide reads branch protection. Prow protects only the orgs that it lists.
fn is_copied(tide: Levels, protected: Levels) -> bool {
    tide.last("from-branch-protection").is_some_and(Node::is_true) && protected.0[1].is_present()
}

/// `is_tested` says whether the branch has the jobs that `protect-tested-repos` goes by.
fn is_protected(protected: Levels, is_tested: bool) -> bool {
    protected.last("protect").map_or(is_tested && protected.0[0].get("protect-tested-repos").is_true(), Node::is_true)
}

/// `require_manually_triggered_jobs`, if it is on and reaches Tide. Under `protect: false` Prow drops the whole policy.
fn manual_jobs_setting<'a>(main: Node<'a>, repo: &str, branch: &str) -> Option<Node<'a>> {
    let [tide, protected] = Levels::tops(main).map(|top| Levels::of(top, repo, branch));
    let counts = is_copied(tide, protected) && protected.last("protect").is_none_or(Node::is_true);
    protected.last("require_manually_triggered_jobs").filter(|setting| counts && setting.is_true())
}

/// A context that Prow's main config lists, or a pattern of them.
pub struct Listed<'a> {
    pub policy: ContextPolicy,
    pub node: Node<'a>,
    pattern: Option<Arc<GoRegex>>,
}

impl Listed<'_> {
    pub fn covers(&self, context: &str) -> bool {
        self.pattern.as_ref().map_or(self.node.text() == context, |pattern| pattern.is_match(context))
    }
}

/// How Tide counts a status context. It refuses a branch's policy if one context is counted in two ways.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ContextPolicy {
    Required,
    IfPresent,
    Optional,
}

impl ContextPolicy {
    pub fn name(self) -> &'static str {
        ["required", "required if present", "optional"][self as usize]
    }

    /// By a presubmit's own fields.
    pub fn of(job: Node, main: Option<Node>, repo: &str, branch: &str) -> Self {
        let triggers = Triggers::of(job);
        let is_manual = || main.is_some_and(|main| manual_jobs_setting(main, repo, branch).is_some());
        if triggers.optional.is_true() || triggers.skip_report.is_true() {
            Self::Optional
        } else if triggers.always_run.is_true() || !triggers.starts_by_itself() && is_manual() {
            Self::Required
        } else {
            Self::IfPresent
        }
    }

    /// The contexts that Prow's main config lists for a branch, given how Tide counts each of its `jobs`.
    pub fn listed<'a>(
        main: Node<'a>,
        repo: &str,
        branch: &str,
        mut jobs: impl Iterator<Item = Self>,
    ) -> Vec<Listed<'a>> {
        let [tide, protected] = Levels::tops(main).map(|top| Levels::of(top, repo, branch));
        let fields = [
            (Self::Required, "required-contexts"),
            (Self::IfPresent, "required-if-present-contexts"),
            (Self::Optional, "optional-contexts"),
        ];
        let own = fields.into_iter().flat_map(|(need, field)| tide.each(field).map(move |list| (need, list)));
        let any_counts = protected.0[0].get("protect_repos_with_optional_jobs").is_true();
        // Few instances have the setting, and the jobs are many.
        let mut is_tested = || {
            protected.0[0].get("protect-tested-repos").is_true() && jobs.any(|it| any_counts || it == Self::Required)
        };
        let is_copied = is_copied(tide, protected) && is_protected(protected, is_tested());
        let copied = protected.each("required_status_checks").filter(|_| is_copied);
        let lists = own.chain(copied.map(|checks| (Self::Required, checks.get("contexts"))));
        let named =
            lists.flat_map(|(policy, list)| list.items().map(move |node| Listed { policy, node, pattern: None }));
        let by_pattern = |node: Node<'a>| {
            Some(Listed { policy: Self::Optional, node, pattern: Some(GoRegex::new(node.text()).ok()?) })
        };
        named.chain(tide.each("optional-regex-contexts").flat_map(Node::items).filter_map(by_pattern)).collect()
    }
}

/// The branches of a repository that have a policy of their own.
pub fn named_branches<'a>(main: Node<'a>, repo: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    let repos = Levels::tops(main).map(|top| Levels::of(top, repo, "").0[2]);
    repos.into_iter().flat_map(|repo| repo.get("branches").entries()).map(Node::key)
}

/// A policy for everything, an org, a repository and a branch. Lists add up, and of other values the last counts.
#[derive(Clone, Copy)]
struct Levels<'a>([Node<'a>; 4]);

impl<'a> Levels<'a> {
    /// Tide's context options, and branch protection.
    fn tops(main: Node<'a>) -> [Node<'a>; 2] {
        [main.get("tide").get("context_options"), main.get("branch-protection")]
    }

    fn of(top: Node<'a>, repo: &str, branch: &str) -> Self {
        let (org, repo) = repo.rsplit_once(['/']).unwrap_or((repo, ""));
        let org = top.get("orgs").entry(org);
        let repo = org.get("repos").entry(repo);
        Self([top, org, repo, repo.get("branches").entry(branch)])
    }

    fn each(self, field: &str) -> impl DoubleEndedIterator<Item = Node<'a>> {
        self.0.into_iter().map(move |level| level.get(field)).filter(|value| value.is_set())
    }

    fn last(self, field: &str) -> Option<Node<'a>> {
        self.each(field).next_back()
    }

    /// `include` and `exclude` do not reach a branch that is named outright.
    fn is_managed(self, branch: &str) -> bool {
        let matches = |field| {
            self.each(field).flat_map(Node::texts).any(|it| GoRegex::new(it).is_ok_and(|it| it.is_match(branch)))
        };
        let is_selected =
            if self.each("include").any(Node::is_filled) { matches("include") } else { !matches("exclude") };
        !self.last("unmanaged").is_some_and(Node::is_true) && (self.0[3].is_present() || is_selected)
    }
}
