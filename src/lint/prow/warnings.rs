//! What Prow loads, and `checkconfig` warns of by default.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::lint::AppliesTo;
use crate::lint::prelude::*;
use crate::model::prow::defaults;
use crate::model::prow::tide::{self, ContextPolicy};
use crate::syntax::grammar::go_regex::GoRegex;

pub const RULES: &[Rule] = &[CONTEXT_POLICY, LONG_JOB_NAME, UNUSED_CLONE_SETTING, DISALLOWED_TRIGGER];

const CONTEXT_POLICY: Rule = Rule {
    name: RuleName("prow/context-policy"),
    severity: Warning,
    summary: "Tide counts a presubmit's context in two ways on one branch",
    why: "A context is required, required if present, or optional. If the job says one and Tide's context options (`optional-regex-contexts` too), the branch \
          protection that Tide copies, or another job say another, Tide drops the branch's pool and merges nothing.",
    bad: "# in a presubmit\ncontext: unit\nbranches: [release-.*]\nalways_run: true\n\
          # in a presubmit\ncontext: unit\nbranches: [release-1.0]\noptional: true",
    good: "# in a presubmit\ncontext: unit\nbranches: [release-2.*]\nalways_run: true\n\
           # in a presubmit\ncontext: unit\nbranches: [release-1.0]\noptional: true",
    check: Check::Tree(context_policy),
    ..Rule::WAIVABLE
};

fn context_policy<'a>(context: &Context<'a>, report: &mut Report) {
    let (config, mut listed) = (&context.tree.prow, FxHashMap::default());
    let is_judged = |job: &Job| job.kind == JobKind::Presubmit && !job.is_malformed();
    let sets = config.jobs_sharing(|job| is_judged(job).then(|| (job.repo, job.context())));
    let set_of: FxHashMap<_, _> = sets.iter().flat_map(|set| set.iter().map(move |job| (job.id, set))).collect();
    let mut of_repo = FxHashMap::<&str, Vec<&Job>>::default();
    config.jobs.iter().filter(|job| is_judged(job)).for_each(|job| of_repo.entry(job.repo).or_default().push(job));
    for job in context.wanted_jobs().filter(|job| is_judged(job)) {
        let need_of = |job: &Job, branch| ContextPolicy::of(job.node, config.main, job.repo, branch);
        let own = job.branches().only.texts().map(|pattern| pattern.trim_matches(['^', '$']));
        let named = config.main.into_iter().flat_map(|main| tide::named_branches(main, job.repo));
        let default = (!job.branches().only.is_filled()).then_some("master");
        let branches: BTreeSet<&str> = own.chain(named).chain(default).collect();
        let clash = branches.into_iter().find_map(|branch| {
            let need = need_of(job, branch);
            let listed = listed.entry((job.repo, branch)).or_insert_with(|| {
                let jobs =
                    of_repo[job.repo].iter().filter(|it| it.branches().runs_on(branch)).map(|it| need_of(it, branch));
                config.main.map(|main| ContextPolicy::listed(main, job.repo, branch, jobs)).unwrap_or_default()
            });
            let by_config =
                listed.iter().find(|it| it.policy != need && it.covers(job.context())).map(|it| (it.policy, it.node));
            // Jobs that Prow itself takes to overlap are refused as duplicates.
            let by_job = || {
                let others = set_of.get(&job.id)?.iter().take(crate::base::limits::VARIANTS);
                let mut others = others.filter(|it| it.id != job.id && need_of(it, branch) != need);
                let other =
                    others.find(|it| it.branches().runs_on(branch) && !it.branches().intersects(job.branches()))?;
                Some((need_of(other, branch), other.get("name")))
            };
            let (other, at) = by_config.or_else(by_job).filter(|_| job.branches().runs_on(branch))?;
            Some((branch, need, other, at))
        });
        if let Some((branch, need, other, at)) = clash {
            let (need, other) = (need.name(), other.name());
            let message =
                format!("on `{branch}` the job's context is both {need} and {other}, so Tide merges nothing there");
            let help = "make the two agree, or leave the context to this job alone";
            report.add(job.location(), message, help).about(job).related(at, format!("{other} here"));
        }
    }
}

const LONG_JOB_NAME: Rule = Rule {
    name: RuleName("prow/long-job-name"),
    severity: Warning,
    effect: TidyUp,
    summary: "a job's name is longer than a label can be",
    why: "Prow cuts the name to 63 bytes in the labels of the job's pods, so a selector cannot tell such jobs apart. \
          test-infra turns this check off.",
    bad: "# in a periodic\nname: ci-otter-end-to-end-with-every-feature-gate-on-the-oldest-supported-release\n# checked with --profile general",
    good: "# in a periodic\nname: ci-otter-e2e-all-gates-oldest\n# checked with --profile general",
    check: Check::Job(|job, _, report| {
        if job.agent() == defaults::AGENT && job.name.len() > 63 {
            report.add(job.location(), "the name is longer than the 63 bytes that a label holds", "shorten it");
        }
    }),
    applies_to: AppliesTo::Others,
    ..Rule::WAIVABLE
};

const UNUSED_CLONE_SETTING: Rule = Rule {
    name: RuleName("prow/unused-clone-setting"),
    severity: Warning,
    effect: TidyUp,
    summary: "a periodic has settings for cloning a repository of its own",
    why: "A periodic clones only its `extra_refs`, each by its own settings. test-infra turns this check off.",
    bad: "# in a periodic\nclone_depth: 1\n# checked with --profile general",
    good: "# in a periodic\nextra_refs:\n- {org: example, repo: app, base_ref: main, clone_depth: 1}\n# checked with --profile general",
    check: Check::Job(|job, _, report| {
        let settings = ["clone_depth", "clone_uri", "path_alias"].map(|field| job.get(field));
        for setting in settings.into_iter().filter(|it| job.kind == JobKind::Periodic && !matches!(it.text(), "" | "0"))
        {
            let message = format!("`{}` has no effect on a periodic", setting.key());
            report.add(setting.key_location(), message, "move it into an entry of `extra_refs`, or remove it");
        }
    }),
    applies_to: AppliesTo::Others,
    ..Rule::WAIVABLE
};

const DISALLOWED_TRIGGER: Rule = Rule {
    name: RuleName("prow/disallowed-trigger"),
    severity: Warning,
    summary: "a presubmit's rerun command is not one that the instance allows",
    why: "Prow's Gerrit adapter passes over comments that do not match `gerrit.allowed_presubmit_trigger_re`, and \
          `checkconfig` refuses such a job.",
    bad: "# in config/prow/config.yaml\ngerrit: {allowed_presubmit_trigger_re: ^/test}\n\
          # in a presubmit\ntrigger: /verify\nrerun_command: /verify",
    good: "# in config/prow/config.yaml\ngerrit: {allowed_presubmit_trigger_re: ^/test}\n# in a presubmit",
    check: Check::Tree(|context, report| {
        let config = &context.tree.prow;
        let allowed = config.main.map(|main| main.get("gerrit").get("allowed_presubmit_trigger_re"));
        let Some(allowed) = allowed.filter(|allowed| allowed.is_filled()) else { return };
        let Ok(pattern) = GoRegex::new(allowed.text()) else { return };
        for job in config.jobs.iter().filter(|job| job.kind == JobKind::Presubmit) {
            let (written, default) = (job.get("rerun_command"), defaults::rerun_command(job.name));
            if !pattern.is_match(if written.is_filled() { written.text() } else { &default }) {
                let message = "the rerun command does not match `allowed_presubmit_trigger_re`";
                let finding =
                    report.add(written.or(job.get("name")), message, "write a `trigger` and `rerun_command` that do");
                finding.about(job).related(allowed, "what is allowed");
            }
        }
    }),
    ..Rule::WAIVABLE
};
