//! What a merge waits for, by a presubmit's own fields and by Prow's main config.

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
    let protection = main?.get("branch-protection");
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
    let manual = protected.last("require_manually_triggered_jobs").filter(|setting| setting.is_true() && is_manual);
    let is_protected = protected.last("protect").unwrap_or(protection.get("protect-tested-repos")).is_true();
    // GitHub enforces what the branch protector sets, and Tide what it is told to copy.
    let is_enforced = || protected.is_managed(branch) || tide.last("from-branch-protection").is_some_and(Node::is_true);
    let by_status = protected.each("required_status_checks").find_map(|checks| listed(checks.get("contexts")));
    manual.or(by_status.filter(|_| is_protected && is_enforced()))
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
        let protected = main.map(|main| Levels::of(main.get("branch-protection"), repo, branch));
        let manual = protected.and_then(|it| it.last("require_manually_triggered_jobs")).is_some_and(Node::is_true);
        if triggers.optional.is_true() || triggers.skip_report.is_true() {
            Self::Optional
        } else if triggers.always_run.is_true() || manual && !triggers.starts_by_itself() {
            Self::Required
        } else {
            Self::IfPresent
        }
    }

    /// The contexts that Prow's main config lists for a branch.
    pub fn listed<'a>(main: Node<'a>, repo: &str, branch: &str) -> Vec<(Self, Node<'a>)> {
        let [tide, protected] = Levels::tops(main).map(|top| Levels::of(top, repo, branch));
        let fields = [
            (Self::Required, "required-contexts"),
            (Self::IfPresent, "required-if-present-contexts"),
            (Self::Optional, "optional-contexts"),
        ];
        let own = fields.into_iter().flat_map(|(need, field)| tide.each(field).map(move |list| (need, list)));
        let is_copied = protected.0[1].is_present()
            && [tide.last("from-branch-protection"), protected.last("protect")]
                .iter()
                .all(|it| it.is_some_and(Node::is_true));
        let copied = protected.each("required_status_checks").filter(|_| is_copied);
        let lists = own.chain(copied.map(|checks| (Self::Required, checks.get("contexts"))));
        lists.flat_map(|(need, list)| list.items().map(move |context| (need, context))).collect()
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
        let (org, repo) = repo.rsplit_once('/').unwrap_or((repo, ""));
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
