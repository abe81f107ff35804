//! The repositories that a job clones.

use crate::base::remedy::Step;
use crate::lint::prelude::*;
use crate::lint::prow::conflict::repeats;
use crate::syntax::yaml::emit;

pub const RULES: &[Rule] = &[DUPLICATE_REF, WRONG_PATH_ALIAS, UNATTRIBUTED_PERIODIC, REDUNDANT_REF_LABEL];

const ORG_LABEL: &str = "prow.k8s.io/refs.org";
const REPO_LABEL: &str = "prow.k8s.io/refs.repo";

const DUPLICATE_REF: Rule = Rule {
    name: RuleName("policy/duplicate-ref"),
    summary: "a presubmit clones one repository twice",
    why: "`checkconfig` refuses this whatever the branches and path aliases. A presubmit's own repository is always cloned.",
    bad: "# in a presubmit of example/app\nextra_refs:\n- {org: example, repo: app, base_ref: main}",
    good: "# in a presubmit of example/app\nextra_refs:\n- {org: example, repo: tools, base_ref: main}",
    check: Check::Job(|job, _, report| {
        if job.kind != JobKind::Presubmit {
            return;
        }
        for (first, repeat) in repeats(job.refs(), |cloned| (cloned.org, cloned.repo)) {
            let message = format!("`{}/{}` is cloned twice", repeat.org, repeat.repo);
            let other = if first.is_own { job.list } else { first.node.get("repo") };
            report.add(repeat.node.get("repo"), message, "remove this entry").related(other, "also cloned").remedy(
                Remedy::new(repeat.node.get("repo"), Step::Remove { outward: true }, "remove the second clone"),
            );
        }
    }),
    fixing: Some(Fixing::Unsafe),
    ..Rule::WAIVABLE
};

const WRONG_PATH_ALIAS: Rule = Rule {
    name: RuleName("policy/wrong-path-alias"),
    summary: "a kubernetes/kubernetes presubmit is not cloned to `k8s.io/kubernetes`",
    why: "Its scripts expect that path.",
    bad: "# in a presubmit of kubernetes/kubernetes\npath_alias: null",
    good: "# in a presubmit of kubernetes/kubernetes\npath_alias: k8s.io/kubernetes",
    check: Check::Job(|job, context, report| {
        let (repo, wanted) = (&context.policy.main_repo, &context.policy.main_repo_path_alias);
        if job.kind == JobKind::Presubmit
            && job.repo == repo
            && job.get("path_alias").text() != wanted
            && !job.misspells(&["path_alias"])
        {
            let message = format!("a presubmit of `{repo}` must be cloned to `{wanted}`");
            report
                .add(job.get("path_alias").or(job.get("name")), message, format!("write `path_alias: {wanted}`"))
                .remedy(Remedy::set(job.get("name"), &["path_alias"], emit::inline_text(wanted)));
        }
    }),
    fixing: Some(Fixing::Unsafe),
    ..Rule::WAIVABLE
};

const UNATTRIBUTED_PERIODIC: Rule = Rule {
    name: RuleName("policy/unattributed-periodic"),
    summary: "nothing says which repository a periodic belongs to",
    why: "Prow takes that from the first entry of `extra_refs` that is not `auxiliary`. Without one, the job must set two \
          labels itself.",
    bad: "# in a periodic\nextra_refs: null",
    good: "# in a periodic\nextra_refs: null\nlabels:\n  prow.k8s.io/refs.org: example\n  prow.k8s.io/refs.repo: app",
    is_of_setup: true,
    check: Check::Job(|job, _, report| {
        if job.kind == JobKind::Periodic
            && job.refs().all(|cloned| cloned.node.get("auxiliary").is_true())
            && !(job.label(ORG_LABEL).is_filled() && job.label(REPO_LABEL).is_filled())
            && !job.misspells(&["extra_refs", "labels"])
        {
            let help = format!("add it to `extra_refs`, or set the labels `{ORG_LABEL}` and `{REPO_LABEL}`");
            report.add(job.location(), "the periodic names no repository", help);
        }
    }),
    ..Rule::WAIVABLE
};

const REDUNDANT_REF_LABEL: Rule = Rule {
    name: RuleName("policy/redundant-ref-label"),
    summary: "a periodic's label repeats what its `extra_refs` say",
    why: "Prow sets these labels from the first entry that is not `auxiliary`. An absent label counts as empty, so that \
          entry also needs both `org` and `repo`.",
    bad: "# in a periodic\nlabels:\n  prow.k8s.io/refs.org: kubernetes",
    good: "# in a periodic\nlabels: null",
    is_of_setup: true,
    check: Check::Job(|job, _, report| {
        if job.kind != JobKind::Periodic {
            return;
        }
        let Some(first) = job.refs().find(|cloned| !cloned.node.get("auxiliary").is_true()) else { return };
        let pairs = [(ORG_LABEL, "org"), (REPO_LABEL, "repo")].into_iter();
        let mut pairs = pairs.map(|(key, field)| (job.label(key), field, first.node.get(field)));
        let Some((label, field, value)) = pairs.find(|(label, _, value)| label.text() == value.text()) else { return };
        if value.is_filled() {
            let help = format!("remove the labels `{ORG_LABEL}` and `{REPO_LABEL}`");
            report
                .add(label, format!("the label repeats the `{field}` in `extra_refs`"), help)
                .related(value, "set here")
                .remedy(Remedy::remove(label.key_location(), label.key()));
        } else if !job.misspells(&[field]) {
            report.add(value, format!("this entry of `extra_refs` has no `{field}`"), format!("add `{field}`"));
        }
    }),
    fixing: Some(Fixing::Unsafe),
    ..Rule::WAIVABLE
};
