//! What `checkconfig --strict` and the job tests demand of the config as a whole, and of decoration.

use crate::base::source::Location;
use crate::lint::prelude::*;
use crate::model::prow::defaults;
use crate::syntax::yaml::Document;

pub const RULES: &[Rule] = &[UNDECORATED_JOB, MISSING_TRIGGER_PLUGIN, MISSING_JOB_KIND, RERUN_TEAM_IDS];

const TRIGGERED: [JobKind; 2] = [JobKind::Presubmit, JobKind::Postsubmit];

const UNDECORATED_JOB: Rule = Rule {
    name: RuleName("policy/undecorated-job"),
    summary: "a job does not run in a decorated pod",
    why: "Decoration clones the repositories, enforces the timeout and uploads the logs. test-infra runs no other kind \
          of job.",
    bad: "# in a periodic\ndecorate: null",
    good: "# in a periodic\ndecorate: true",
    check: Check::Job(|job, context, report| {
        let (is_pod_job, has_pod) = (job.agent() == defaults::AGENT, job.get("spec").is_set());
        if !is_pod_job && !has_pod {
            let help = "remove `agent`, and write `decorate: true` and a `spec`";
            report.add(job.get("agent"), "test-infra runs only jobs with a pod spec", help);
        } else if !job.decorate && (is_pod_job || breaks_bootstrap(job, context)) && !is_reported_by_prow(job, context)
        {
            report
                .add(job.get("decorate").or(job.get("name")), "the job is not decorated", "write `decorate: true`")
                .remedy(Remedy::set(job.get("name"), &["decorate"], "true"));
        }
    }),
    fixing: Some(Fixing::Unsafe),
    ..Rule::WAIVABLE
};

/// Whether a `prow/` rule already asks for `decorate: true`.
fn is_reported_by_prow(job: &Job, context: &Context) -> bool {
    let own = job.decoration.own;
    let needs_decoration = if own.is_set() { !own.get("utility_images").is_set() } else { job.containers().len() > 1 };
    job.misspells(&["decorate"]) || needs_decoration && context.has(Input::ProwConfig)
}

/// What the job tests refuse in an undecorated job. It decides only for an agent that `checkconfig`
/// passes over.
fn breaks_bootstrap(job: &Job, context: &Context) -> bool {
    let args = job.first_container().args().texts();
    let has = |prefix: &str| args.clone().any(|arg| arg.starts_with(prefix));
    let scenario = args.clone().filter_map(|arg| arg.strip_prefix("--scenario=")).next_back();
    let is_of_a_preset = |label: Node| {
        let mut theirs = context.tree.prow.presets.iter().map(|preset| preset.get("labels").entry(label.key()));
        theirs.any(|theirs| theirs.is_present() && theirs.text() == label.text())
    };
    let needs_account = job.containers().any(|container| container.image().text().contains("kubekins-e2e"));
    needs_account && job.label("preset-service-account").text() != "true"
        || context.has(Input::ProwConfig) && !job.labels.entries().all(is_of_a_preset)
        || scenario.is_some_and(|scenario| !scenario.is_empty())
        || has("--env-file=")
        || args.clone().any(|arg| arg == "--")
        || has("--use-shared-build") && (has("--extract") || has("--build"))
}

/// The lists of presubmits or postsubmits, each under its repository.
fn repos<'a>(context: &Context<'a>, kind: JobKind) -> impl Iterator<Item = Node<'a>> + use<'a> {
    context.tree.files.prow_documents().flat_map(move |file| file.root().get(kind.section()).entries())
}

const MISSING_TRIGGER_PLUGIN: Rule = Rule {
    name: RuleName("policy/missing-trigger-plugin"),
    summary: "a repository has jobs, but not the `trigger` plugin that starts them",
    why: "`config/prow/plugins.yaml` must enable it for the repository or its organisation. A tree without that file is \
          not judged.",
    needs: &[Input::Checkout],
    bad: "# in config/prow/plugins.yaml\nplugins:\n  kubernetes: {plugins: [trigger]}\n# in a presubmit of example/app",
    good: "# in config/prow/plugins.yaml\nplugins:\n  kubernetes: {plugins: [trigger]}\n  example/app: {plugins: [trigger]}\n\
           # in a presubmit of example/app",
    check: Check::Tree(missing_trigger_plugins),
    ..Rule::WAIVABLE
};

fn missing_trigger_plugins(context: &Context, report: &mut Report) {
    let Some(path) = &context.tree.files.layout.plugins else { return };
    let Ok(file) = context.tree.source.read(path).map(Document::parse) else { return };
    if report.add_syntax_error(&file, "cannot tell which plugins are enabled") {
        return;
    }
    let plugins = file.root().get("plugins");
    // In the older form an entry is the list itself.
    let has_trigger = |entry: Node| entry.get("plugins").or(entry).texts().any(|plugin| plugin == "trigger");
    for list in TRIGGERED.into_iter().flat_map(|kind| repos(context, kind)) {
        let Some((org, repo)) = list.key().split_once('/') else { continue };
        let is_excluded = plugins.entry(org).get("excluded_repos").texts().any(|excluded| excluded == repo);
        if !has_trigger(plugins.entry(list.key())) && (is_excluded || !has_trigger(plugins.entry(org))) {
            let help = "check its spelling, or enable the plugin in config/prow/plugins.yaml";
            report.add(list, format!("`{}` does not have the `trigger` plugin", list.key()), help);
        }
    }
}

const MISSING_JOB_KIND: Rule = Rule {
    name: RuleName("policy/missing-job-kind"),
    summary: "the tree has no presubmits, or no postsubmits, at all",
    why: "test-infra's tests take that for a config that failed to load. Only a checkout with `config/tests` is judged.",
    needs: &[Input::Checkout, Input::EveryJobFile],
    bad: "# in config/jobs/.prowignore\n*.yaml",
    good: "# in config/jobs/.prowignore\ndefault.yaml",
    check: Check::Tree(|context, report| {
        if let Some(kind) = TRIGGERED.into_iter().find(|kind| repos(context, *kind).next().is_none())
            && super::common::has_upstream_tests(context)
        {
            let at = Location::of_path(&context.tree.files.layout.jobs);
            report.add(at, format!("the tree has no {}", kind.section()), "restore them, and check `.prowignore`");
        }
    }),
    ..Rule::WAIVABLE
};

const RERUN_TEAM_IDS: Rule = Rule {
    name: RuleName("policy/rerun-team-ids"),
    summary: "reruns are granted to a team by its number",
    why: "A reviewer cannot tell who a number stands for.",
    bad: "# in a periodic\nrerun_auth_config:\n  github_team_ids: [2241179]",
    good: "# in a periodic\nrerun_auth_config:\n  github_team_slugs:\n  - {org: kubernetes, slug: release-managers}",
    check: Check::Job(|job, _, report| {
        let teams = job.get("rerun_auth_config").get("github_team_ids");
        if teams.is_filled() {
            report.add(teams, "teams are given by number", "list them in `github_team_slugs`, with `org` and `slug`");
        }
    }),
    ..Rule::WAIVABLE
};
