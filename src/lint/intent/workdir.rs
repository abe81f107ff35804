//! Jobs that start in the wrong directory, or write to one that is not uploaded.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use crate::base::words::misspelling_of;
use crate::lint::prelude::*;
use crate::model::workload::paths::HOME;
use crate::model::workload::tools::{TOOLS, is_among};
use crate::model::workload::{Call, Cloner, Need, Program, Text, Workload};

pub const RULES: &[Rule] = &[WRONG_WORKDIR, WRONG_ALIAS, BOOTSTRAP_PATH];

const WRONG_WORKDIR: Rule = Rule {
    name: RuleName("intent/wrong-workdir"),
    severity: Warning,
    summary: "a script is run from another directory than the one it needs",
    why: "A job starts in the checkout that has `workdir: true`, else in its own repository, else in the first of \
          `extra_refs`. Well-known scripts, targets and flags belong to one repository, and some need others beside it. An import \
          path is not relative to any checkout, and a bare `cd` leaves them all.",
    bad: "# in a periodic\nextra_refs:\n- {org: kubernetes, repo: kubernetes, base_ref: master, path_alias: k8s.io/kubernetes}\n\
          - {org: kubernetes, repo: kops, base_ref: master}\n# in its container\nargs: [make, test-e2e-install]",
    good: "# in a periodic\nextra_refs:\n- {org: kubernetes, repo: kubernetes, base_ref: master, path_alias: k8s.io/kubernetes}\n\
           - {org: kubernetes, repo: kops, base_ref: master, workdir: true}\n# in its container\nargs: [make, test-e2e-install]",
    check: Check::Workload(wrong_workdir),
    fixing: Some(Fixing::Unsafe),
    ..Rule::KUBERNETES_ONLY
};

fn wrong_workdir(workload: &Workload, report: &mut Report) {
    let calls = &workload.commands.calls;
    for (at, call) in calls.iter().enumerate() {
        let Some(path) = call.executable().map(|it| &it.text) else { continue };
        let is_relative = path.contains('/') && !path.starts_with(['/', '$', '~', '`']);
        let is_import_path =
            path.split_once('/').is_some_and(|(host, _)| workload.job.conventions.is_import_host(host));
        let is_after_cd = || calls[..at].iter().any(|call| call.runs(&["cd"]));
        if let Some(homes) = TOOLS.repos_of_script(path) {
            starts_in(workload, at, path, homes, report);
        } else if is_import_path
            && !is_after_cd()
            && let Some(start) = workload.directory_of(at)
        {
            let message = format!("`{path}` is looked for inside {}, where the job starts", last_part(&start));
            report.add(
                path,
                message,
                "put `$GOPATH/src/` before it in a script, or write it relative to that checkout",
            );
        } else if is_relative
            && path.ends_with(".sh")
            && !fetches(&calls[..at])
            && workload.directory_of(at).is_some_and(|it| it == HOME)
        {
            report.add(
                path,
                format!("`{path}` is looked for in the home directory, after a bare `cd`"),
                "enter its checkout first",
            );
        }
    }
    // `intent/path-not-cloned` reports a runner that has no Kubernetes to build.
    let is_uncloned = |call: &Call| {
        matches!(call.program, Program::Kubetest | Program::NodeTester)
            && workload.checkouts.list.iter().all(|it| it.repo != "kubernetes")
    };
    for demand in &workload.demands {
        let (cause, Some(at)) = (&demand.cause, demand.call) else { continue };
        match demand.need {
            Need::StartsIn(homes) if calls[at].flag("C").is_none() && !is_uncloned(&calls[at]) => {
                starts_in(workload, at, cause, homes, report)
            }
            Need::Clones(repos) if workload.checkouts.cloner == Cloner::Prow && !fetches(&calls[..at]) => {
                for repo in repos.iter().filter(|repo| workload.checkouts.list.iter().all(|it| it.repo != *repo)) {
                    let script = calls[at].executable().map_or(cause, |it| &it.text);
                    report.add(script, format!("`{script}` needs a checkout of {repo}"), "add it to `extra_refs`");
                }
            }
            _ => {}
        }
    }
}

fn fetches(calls: &[Call]) -> bool {
    calls.iter().any(|call| call.runs(&["git", "tar", "unzip"]))
}

fn last_part(directory: &str) -> &str {
    directory.rsplit('/').next().unwrap_or_default()
}

/// Reports a call that runs at the top of another checkout than one of `homes`.
fn starts_in(workload: &Workload, call: usize, what: &Text, homes: &[String], report: &mut Report) {
    let (Some(directory), [home, ..]) = (workload.directory_of(call), homes) else { return };
    let Some((checkout, "")) = workload.checkouts.holding(&directory) else { return };
    if !is_among(checkout.repo, homes) && !is_among(last_part(&directory), homes) {
        let message = format!("`{what}` must run in {home}, but the job starts in {}", checkout.repo);
        let list = &workload.checkouts.list;
        let is_undecided = list.iter().all(|it| !it.node.get("workdir").is_true()) && list[0].directory == directory;
        let cloned = list.iter().find(|it| it.repo == home && it.branch.is_some() && is_undecided);
        report
            .add(what, message, format!("list {home} in `extra_refs` with `workdir: true`"))
            .remedy(cloned.map(|it| Remedy::set(it.node.get("repo"), &["workdir"], "true")));
    }
}

const WRONG_ALIAS: Rule = Rule {
    name: RuleName("intent/wrong-alias"),
    severity: Warning,
    summary: "a `path_alias` is misspelt, or names a directory inside its repository",
    why: "`path_alias` says where the whole repository is cloned. It does not choose a directory within it, and other \
          checkouts and Go's tools look for the repository under its own import path.",
    bad: "# in a periodic\nextra_refs:\n- {org: kubernetes-sigs, repo: kueue, base_ref: main, path_alias: sig.k8s.io/kueue}",
    good: "# in a periodic\nextra_refs:\n- {org: kubernetes-sigs, repo: kueue, base_ref: main, path_alias: sigs.k8s.io/kueue}",
    is_of_setup: true,
    check: Check::AnyJob(|job, _, report| {
        for (org, repo, alias) in job.refs().map(|it| (it.org, it.repo, it.path_alias())) {
            let mut add = |message: String, meant: String| {
                report.add(alias, message, format!("write `{meant}`")).remedy(Remedy::replace(
                    alias,
                    alias.text(),
                    &meant,
                ));
            };
            let Some((host, rest)) = alias.text().trim_end_matches('/').split_once('/') else { continue };
            let is_import_host = host != "github.com" && job.conventions.is_import_host(host);
            let hosts = job.conventions.hosting.import_hosts.iter().filter(|it| it.1 == org).map(|it| &**it.0);
            let is_version = |part: &str| part.strip_prefix('v').is_some_and(|it| it.parse::<u32>().is_ok());
            let inside = rest.strip_prefix(repo).and_then(|it| it.strip_prefix('/')).filter(|it| !is_version(it));
            if let Some(inside) = inside.filter(|_| is_import_host) {
                let message =
                    format!("the alias clones all of {repo} into `{inside}`; it does not enter that directory");
                report.add(alias, message, format!("write `{host}/{repo}`, and enter `{inside}` in the command"));
            } else if let Some(meant) = misspelling_of(host, hosts, 1) {
                add(format!("`{host}` is not an import host"), format!("{meant}/{rest}"));
            } else if is_import_host
                && (misspelling_of(rest, [repo], 1).is_some() || rest.split_once('/') == Some((org, repo)))
            {
                add(format!("`{rest}` is not the repository's name"), format!("{host}/{repo}"));
            }
        }
    }),
    fixing: Some(Fixing::Unsafe),
    ..Rule::WAIVABLE
};

const BOOTSTRAP_PATH: Rule = Rule {
    name: RuleName("intent/bootstrap-path"),
    severity: Warning,
    summary: "a decorated job writes to bootstrap's directory of artifacts",
    why: "Prow uploads only `$ARTIFACTS`, which is `/logs/artifacts`. What goes to `/workspace/_artifacts` is lost.",
    bad: "# in the container of a periodic\nargs: [kubetest, --dump=/workspace/_artifacts]",
    good: "# in the container of a periodic\nargs: [kubetest, --dump=$(ARTIFACTS)]",
    check: Check::Workload(|workload, report| {
        const DIRECTORY: &str = "/workspace/_artifacts";
        static FINDER: LazyLock<Finder> = LazyLock::new(|| Finder::new(DIRECTORY));
        let containers = workload.job.containers().filter(|_| workload.job.decorate);
        let texts = containers.flat_map(|it| it.words().chain(it.variables().map(|(_, value)| value)));
        for text in texts.filter(|it| it.text().len() >= DIRECTORY.len()).map(Text::of) {
            for found in FINDER.find_iter(text.as_bytes()).map(|at| text.slice(at..at + DIRECTORY.len())) {
                report
                    .add(
                        &found,
                        format!("`{DIRECTORY}` is not uploaded from a decorated job"),
                        "write `/logs/artifacts`",
                    )
                    .remedy(found.replaced_by("/logs/artifacts"));
            }
        }
    }),
    fixing: Some(Fixing::Unsafe),
    ..Rule::KUBERNETES_ONLY
};
