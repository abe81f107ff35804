//! What jobs expect and the world lacks. These are warnings, since it may come with a pull request elsewhere.

use crate::base::finding::Finding;
use crate::lint::prelude::*;
use crate::model::workload::Workload;
use crate::outside::{Branch, Expectation, Missing, Question, Wanted, needs};

pub const RULES: &[Rule] = &[MISSING_BRANCH, MISSING_PATH, MISSING_TARGET, IDLE_FILTER, MISSING_GATE, MISSING_IMAGE];

const OUTSIDE: Rule = Rule { severity: Warning, needs: &[Input::Outside], check: Check::Outside, ..Rule::WAIVABLE };

const MISSING_BRANCH: Rule = Rule {
    name: RuleName("intent/missing-branch"),
    summary: "a job clones, or waits for, a branch that its repository does not have",
    why: "A job whose `base_ref` is no branch or tag fails as it clones. One whose `branches` match none never starts. \
          A postsubmit also starts for tags, so those count.",
    bad: "# merged on 2026-09-01, then changed to\n# checked with --checkout example/app=.\n\
          # in a periodic\nextra_refs:\n- {org: example, repo: app, base_ref: main}",
    good: "# merged on 2026-09-01, then changed to\n# checked with --checkout example/app=.\n\
           # in a periodic\nextra_refs:\n- {org: example, repo: app, base_ref: master}",
    ..OUTSIDE
};

const MISSING_PATH: Rule = Rule {
    name: RuleName("intent/missing-path"),
    summary: "a job names a script or file that is not in the repository that it clones",
    why: "The path is looked up at the job's branch, from the directory that its command runs in. What the job may \
          have made by then is left alone, and so is whatever lies in a submodule.",
    bad: "# checked with --checkout example/app=app\n# in app/hack/verify-all.sh\n\
          # in the container of a presubmit\nargs: [./hack/verify_all.sh]",
    good: "# checked with --checkout example/app=app\n# in app/hack/verify-all.sh\n\
           # in the container of a presubmit\nargs: [./hack/verify-all.sh]",
    ..OUTSIDE
};

const MISSING_TARGET: Rule = Rule {
    name: RuleName("intent/missing-target"),
    summary: "a job asks make for a target that the repository's Makefile does not have",
    why: "The Makefile and its includes are read, never run. Where only make could tell, as with a target from \
          `$(shell ...)` or an include that is downloaded, nothing is reported.",
    bad: "# checked with --checkout example/app=app\n# in app/Makefile\ntest-images: build\n\
          # in the container of a presubmit\nargs: [make, test-image]",
    good: "# checked with --checkout example/app=app\n# in app/Makefile\ntest-images: build\n\
           # in the container of a presubmit\nargs: [make, test-images]",
    ..OUTSIDE
};

const IDLE_FILTER: Rule = Rule {
    name: RuleName("intent/idle-filter"),
    summary: "`run_if_changed` matches no file of the repository",
    why: "The job never starts by itself, and nobody notices. Most often its directory has moved.",
    bad: "# checked with --checkout example/app=app\n# in app/site/index.md\n# in a presubmit\nrun_if_changed: ^docs/",
    good: "# checked with --checkout example/app=app\n# in app/site/index.md\n# in a presubmit\nrun_if_changed: ^site/",
    ..OUTSIDE
};

const MISSING_GATE: Rule = Rule {
    name: RuleName("intent/missing-gate"),
    summary: "a job sets a feature gate that its branch of Kubernetes does not have",
    why: "A component exits on a gate that it does not know, and a gate is removed a few releases after it is stable. The \
          branch is that of the job's version marker, or else of its checkout. One without Kubernetes' generated list of \
          gates is not judged.",
    bad: "# checked with --checkout kubernetes/kubernetes=kubernetes\n\
          # in kubernetes/test/compatibility_lifecycle/reference/versioned_feature_list.yaml\n- name: NodeSwap\n\
          # in the container of a periodic\nenv: [{name: KUBE_FEATURE_GATES, value: PodOverhead=true}]",
    good: "# checked with --checkout kubernetes/kubernetes=kubernetes\n\
           # in kubernetes/test/compatibility_lifecycle/reference/versioned_feature_list.yaml\n- name: NodeSwap\n\
           # in the container of a periodic\nenv: [{name: KUBE_FEATURE_GATES, value: NodeSwap=true}]",
    ..OUTSIDE
};

const MISSING_IMAGE: Rule = Rule {
    name: RuleName("intent/missing-image"),
    summary: "a job's image is not in its registry",
    why: "The pod never starts. Only `--online` asks, and a job with `imagePullSecrets` is left alone.",
    bad: "# in the registry hub.example.com\nrunner:v2\n\
          # in the container of a presubmit\nimage: hub.example.com/runner:v3",
    good: "# in the registry hub.example.com\nrunner:v2\n\
           # in the container of a presubmit\nimage: hub.example.com/runner:v2",
    ..OUTSIDE
};

/// The rule that reports a "no" to this question.
pub fn rule_for(question: &Question) -> &'static Rule {
    match question {
        Question::Image(_) => &MISSING_IMAGE,
        Question::Repository(_, _, Wanted::Branch) => &MISSING_BRANCH,
        Question::Repository(_, _, Wanted::Path(..)) => &MISSING_PATH,
        Question::Repository(_, _, Wanted::Make { .. }) => &MISSING_TARGET,
        Question::Repository(_, _, Wanted::Match(_)) => &IDLE_FILTER,
        Question::Repository(_, _, Wanted::Gate(_)) => &MISSING_GATE,
    }
}

/// Runs all these rules on one job.
pub fn check(workload: &Workload, context: &Context, findings: &mut Vec<Finding>) {
    for Expectation { question, at } in needs(workload) {
        let Some(missing) = context.facts.and_then(|facts| facts.missing(&question)) else { continue };
        let (message, help) = complaint(&question, missing);
        let nearest = missing.nearest.as_ref().map(|name| format!("; the nearest is `{name}`")).unwrap_or_default();
        Report::new(rule_for(&question), Some(workload.job), findings).add(at, message, format!("{help}{nearest}"));
    }
}

fn complaint(question: &Question, missing: &Missing) -> (String, &'static str) {
    let (repo, branch, wanted) = match question {
        Question::Image(image) => return (format!("its registry has no `{image}`"), "correct the name or the tag"),
        Question::Repository(repo, branch, wanted) => (repo.name.trim_matches('/'), branch, wanted),
    };
    let repo = if repo.is_empty() { "this repository" } else { repo };
    let place = missing.branch.as_ref().map_or(repo.to_owned(), |branch| format!("{repo} at `{branch}`"));
    match (wanted, branch) {
        (Wanted::Branch, Branch::Named(name)) => (format!("{repo} has no branch or tag `{name}`"), "correct the name"),
        (Wanted::Branch, _) => (
            format!("`branches` matches no branch of {repo}, so the job never starts"),
            "correct the pattern, or remove the job if its branch is gone",
        ),
        (Wanted::Path(path, _), _) => (format!("`{path}` is not in {place}"), "correct the path, or add it there"),
        (Wanted::Match(_), _) => (format!("`run_if_changed` matches no file of {place}"), "correct the pattern"),
        (Wanted::Gate(gate), _) => (format!("{place} has no feature gate `{gate}`"), "remove it, or correct its name"),
        (Wanted::Make { directory, file, target, .. }, _) => {
            let file = file.clone().unwrap_or_else(|| format!("{directory}/Makefile"));
            let file = file.trim_start_matches('/');
            match target.as_ref().filter(|_| !missing.is_makefile) {
                Some(target) => {
                    (format!("`{file}` of {place} has no target `{target}`"), "correct the target, or add it there")
                }
                None => (format!("`{file}` is not in {place}"), "run make where the Makefile is, as with `-C`"),
            }
        }
    }
}
