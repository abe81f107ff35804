//! Names, contexts and rerun commands, and jobs that share them.

use rustc_hash::FxHashSet;

use crate::base::prefilter::Prefilter;
use crate::lint::prelude::*;
use crate::lint::prow::conflict::clashes;
use crate::lint::prow::duplicates::{by_context, namesakes, report_shared_context, share_a_branch, shared_contexts};
use crate::lint::prow::metadata::has_valid_name;
use crate::lint::prow::triggering::rerun_command_triggers;
use crate::model::prow::{Branches, defaults};
use crate::syntax::grammar::go_regex::GoRegex;
use crate::syntax::grammar::names::is_dns_label;

pub const RULES: &[Rule] = &[
    INVALID_NAME,
    REPEATED_POSTSUBMIT,
    BRANCHES_AND_SKIP_BRANCHES,
    OVERLAPPING_BRANCHES,
    UNEQUAL_CONCURRENCY,
    CUSTOM_CONTEXT,
    SHARED_CONTEXT,
    CUSTOM_RERUN_COMMAND,
    OVERBROAD_TRIGGER,
];

const INVALID_NAME: Rule = Rule {
    name: RuleName("policy/invalid-name"),
    summary: "a job's name has a dot, an underscore or a capital, or a hyphen at one end",
    why: "test-infra is stricter than Prow: a name must be fit to name a pod.",
    bad: "# in a periodic\nname: ci-otter-1.30",
    good: "# in a periodic\nname: ci-otter-1-30",
    check: Check::Job(|job, _, report| {
        if !is_dns_label(job.name) && has_valid_name(job) {
            let mended = job.name.to_ascii_lowercase().replace(['.', '_', '/'], "-");
            let message = "a name may hold only lower-case letters, digits and inner hyphens";
            report
                .add(job.location(), message, format!("write `{}`", mended.trim_matches('-')))
                .field("name")
                .remedy(Remedy::replace(job.get("name"), job.name, mended.trim_matches('-')));
        }
    }),
    fixing: Some(Fixing::Unsafe),
    ..Rule::WAIVABLE
};

const REPEATED_POSTSUBMIT: Rule = Rule {
    name: RuleName("policy/repeated-postsubmit"),
    summary: "two postsubmits have one name",
    why: "Their results would land in one place, whatever their repositories and branches.",
    bad: "# in a postsubmit\nname: post-app\nbranches: [main]\n# in a postsubmit\nname: post-app\nbranches: [release-1]",
    good: "# in a postsubmit\nname: post-app\nbranches: [main]\n# in a postsubmit\nname: post-app-1\nbranches: [release-1]",
    check: Check::Tree(|context, report| {
        let is_judged = |job: &Job| job.kind == JobKind::Postsubmit && !job.name.is_empty() && !job.is_malformed();
        let sets = context.tree.prow.jobs_sharing(|job| is_judged(job).then_some(job.name));
        for (first, job) in clashes(sets, |a, b| !a.duplicates(b)) {
            let finding =
                report.add(job.location(), "another postsubmit has this name", "add the branch or repository to it");
            finding.about(job).related(first.location(), "the other postsubmit");
        }
    }),
    ..Rule::WAIVABLE
};

const BRANCHES_AND_SKIP_BRANCHES: Rule = Rule {
    name: RuleName("policy/branches-and-skip-branches"),
    summary: "a job has both `branches` and `skip_branches`",
    why: "test-infra allows only one of them, so that it can tell which variants of a job overlap.",
    bad: "# in a presubmit\nbranches: [^release-]\nskip_branches: [^release-0]",
    good: "# in a presubmit\nbranches: ['^release-[1-9]']",
    check: Check::Job(|job, _, report| {
        let Branches { only, skip } = job.branches();
        if job.kind != JobKind::Periodic && only.is_filled() && skip.is_filled() {
            let help = "narrow `branches`, and remove `skip_branches`";
            report.add(skip, "both `branches` and `skip_branches` are set", help).related(only, "also set");
        }
    }),
    ..Rule::WAIVABLE
};

/// The branch variants of each presubmit.
fn variants<'a>(context: &Context<'a>) -> Vec<Vec<&'a Job<'a>>> {
    let mut sets = namesakes(&context.tree.prow);
    sets.retain(|set| set.iter().all(|job| job.kind == JobKind::Presubmit));
    sets
}

/// A branch that one job lists and the other runs on.
fn common_branch<'a>(a: &Job<'a>, b: &Job<'a>) -> Option<&'a str> {
    let listed_by =
        |one: Branches<Node<'a>>, other: Branches<Node>| one.only.texts().find(|branch| other.runs_on(branch));
    listed_by(a.branches(), b.branches()).or_else(|| listed_by(b.branches(), a.branches()))
}

const OVERLAPPING_BRANCHES: Rule = Rule {
    name: RuleName("policy/overlapping-branches"),
    summary: "two variants of a presubmit both run on some branch",
    why: "Branch patterns are not anchored, so `release-1.3` also matches `release-1.30`.",
    bad: "# in a presubmit\nname: pull-app\nbranches: [release-1.3]\n\
          # in a presubmit\nname: pull-app\nbranches: [release-1.30]\nannotations: null",
    good: "# in a presubmit\nname: pull-app\nbranches: [release-1.3$]\n\
           # in a presubmit\nname: pull-app\nbranches: [release-1.30]\nannotations: null",
    check: Check::Tree(|context, report| {
        for (first, job) in clashes(variants(context), |a, b| common_branch(a, b).is_some() && !a.duplicates(b)) {
            let branch = common_branch(first, job).unwrap_or_default();
            let message = format!("another presubmit of this name also runs on `{branch}`");
            let finding =
                report.add(job.branches().only, message, "anchor the patterns with `^` and `$`, or narrow them");
            finding.about(job).related(first.branches().only, "the other variant");
        }
    }),
    ..Rule::WAIVABLE
};

const UNEQUAL_CONCURRENCY: Rule = Rule {
    name: RuleName("policy/unequal-concurrency"),
    summary: "the variants of a presubmit differ in `max_concurrency`",
    why: "Prow counts running jobs by name, across branches.",
    bad: "# in a presubmit\nname: pull-app\nbranches: [main]\nmax_concurrency: 4\n\
          # in a presubmit\nname: pull-app\nbranches: [release-1]\nannotations: null",
    good: "# in a presubmit\nname: pull-app\nbranches: [main]\nmax_concurrency: 4\n\
           # in a presubmit\nname: pull-app\nbranches: [release-1]\nmax_concurrency: 4\nannotations: null",
    check: Check::Tree(|context, report| {
        const FIELD: &str = "max_concurrency";
        let limit = |job: &Job| job.get(FIELD).integer().unwrap_or(0);
        for mut set in variants(context) {
            set.retain(|job| !job.misspells(&[FIELD]));
            // In order of their limits, the middle variant has the majority's, if there is one.
            set.sort_by_cached_key(|job| std::cmp::Reverse(limit(job)));
            let Some(usual) = set.get(set.len() / 2) else { continue };
            for job in set.iter().filter(|job| limit(job) != limit(usual)) {
                let message = format!("`{FIELD}` is {} here, but {} on another branch", limit(job), limit(usual));
                let finding = report.add(job.get(FIELD), message, "give every variant the same limit");
                finding.about(*job).related(usual.get(FIELD), "the other variant");
            }
        }
    }),
    ..Rule::WAIVABLE
};

fn has_custom_context(job: &Job) -> bool {
    job.kind == JobKind::Presubmit && job.context() != job.name && !job.triggers().skip_report.is_true()
}

const CUSTOM_CONTEXT: Rule = Rule {
    name: RuleName("policy/custom-context"),
    summary: "a presubmit reports under a context other than its name",
    why: "Authors should be able to type the name that they see on their pull request after `/test`.",
    bad: "# in a presubmit\nname: pull-app-unit\ncontext: unit",
    good: "# in a presubmit\nname: pull-app-unit",
    check: Check::Tree(|context, report| {
        let prow = &context.tree.prow;
        let mut custom: Vec<&Job> =
            prow.jobs.iter().filter(|job| has_custom_context(job) && !job.is_malformed()).collect();
        if !custom.is_empty() {
            let refused =
                shared_contexts(by_context(prow), share_a_branch).into_iter().map(|(_, job)| std::ptr::from_ref(job));
            let refused: FxHashSet<_> = refused.collect();
            custom.retain(|job| !job.name.is_empty() && !refused.contains(&std::ptr::from_ref(*job)));
        }
        for job in custom {
            report
                .add(job.get("context"), "the context is not the job's name", "remove `context`")
                .about(job)
                .remedy(Remedy::remove(job.get("context"), "context"));
        }
    }),
    fixing: Some(Fixing::Unsafe),
    ..Rule::WAIVABLE
};

const SHARED_CONTEXT: Rule = Rule {
    name: RuleName("policy/shared-context"),
    summary: "two jobs with different names have one context",
    why: "Prow allows this on separate branches. test-infra does not, even with `skip_report`.",
    bad: "# in a postsubmit\ncontext: build\nbranches: [main]\n# in a postsubmit\ncontext: build\nbranches: [release-1]",
    good: "# in a postsubmit\nbranches: [main]\n# in a postsubmit\nbranches: [release-1]",
    check: Check::Tree(|context, report| {
        let is_new = |a: &Job, b: &Job| !has_custom_context(a) && !has_custom_context(b) && !share_a_branch(a, b);
        for (other, job) in shared_contexts(by_context(&context.tree.prow), is_new) {
            let message = format!("`{}` has the same context", other.name);
            report_shared_context(job, other, message, report);
        }
    }),
    fixing: Some(Fixing::Unsafe),
    ..Rule::WAIVABLE
};

const CUSTOM_RERUN_COMMAND: Rule = Rule {
    name: RuleName("policy/custom-rerun-command"),
    summary: "a presubmit's rerun command is not `/test` and its name",
    why: "The trigger may accept shorter commands too, but the one that Prow advertises is always the same.",
    bad: "# in a presubmit\nname: pull-app-unit\ntrigger: ^/test (pull-app-)?unit$\nrerun_command: /test unit",
    good: "# in a presubmit\nname: pull-app-unit\ntrigger: ^/test (pull-app-)?unit$\nrerun_command: /test pull-app-unit",
    check: Check::Job(|job, _, report| {
        let command = job.get("rerun_command");
        if rerun_command_triggers(job) == Some(true) && command.text().strip_prefix("/test ") != Some(job.name) {
            let help = format!("write `/test {}`, and let `trigger` match it", job.name);
            report.add(command, "the rerun command is not `/test` and the job's name", help);
        }
    }),
    ..Rule::WAIVABLE
};

const OVERBROAD_TRIGGER: Rule = Rule {
    name: RuleName("policy/overbroad-trigger"),
    summary: "a presubmit's trigger matches another job's rerun command",
    why: "Rerunning the other job would start this one too. As in test-infra, only jobs that are loaded earlier count.",
    bad: "# in a presubmit\nname: pull-app-unit\n# in a presubmit\nname: pull-app\ntrigger: ^/test pull-app\nrerun_command: /test pull-app",
    good: "# in a presubmit\nname: pull-app-unit\n# in a presubmit\nname: pull-app\ntrigger: ^/test pull-app$\nrerun_command: /test pull-app",
    // A default trigger matches only its own name, as long as names and rerun commands keep to their rules.
    check: Check::Tree(|context, report| {
        let sets = context.tree.prow.jobs_sharing(|job| (job.kind == JobKind::Presubmit).then_some(job.repo));
        for set in sets {
            let trigger = |job: &&Job| GoRegex::new(Some(job.get("trigger").text()).filter(|it| !it.is_empty())?).ok();
            let mut triggers: Vec<_> = set.iter().map(trigger).collect();
            let needs =
                triggers.iter().enumerate().filter_map(|(index, trigger)| Some((index, trigger.as_ref()?.needs())));
            let prefilter =
                Prefilter::new(needs.flat_map(|(index, ways)| ways.into_iter().map(move |way| (index, way))));
            for (position, other) in set.iter().enumerate() {
                let command = defaults::rerun_command(other.name);
                for &index in prefilter.candidates(&command).range(position..) {
                    let job = set[index];
                    if triggers[index].take_if(|trigger| job.name != other.name && trigger.is_match(&command)).is_some()
                    {
                        let message = format!("the trigger also matches `{command}`");
                        let finding = report.add(job.get("trigger"), message, "narrow it, or end it with `$`");
                        finding.about(job).related(other.location(), "the other job");
                    }
                }
            }
        }
    }),
    ..Rule::WAIVABLE
};
