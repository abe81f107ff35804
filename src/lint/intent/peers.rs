//! What a repository's own scripts and targets need, learnt from the other jobs that run them.

use rustc_hash::FxHashMap;

use super::images::{DIND, asks_for_docker};
use crate::base::words::count;
use crate::lint::prelude::*;
use crate::model::workload::tools::TOOLS;
use crate::model::workload::{Commands, Demand, Facility, Need, WRAPPERS};

pub const RULES: &[Rule] = &[UNLIKE_PEERS];

const UNLIKE_PEERS: Rule = Rule {
    name: RuleName("intent/unlike-peers"),
    severity: Warning,
    summary: "a job lacks the Docker or the checkout with which every other job runs its script",
    why: "What a repository's script or `make` target needs cannot be seen in the config, but the other jobs that run it \
          show it. Only Docker, the repositories beside it and the one that it starts in are compared.",
    bad: "# in a postsubmit\nlabels: {preset-dind-enabled: \"true\"}\n# in its container\nargs: [make, e2e]\n\
          securityContext: {privileged: true}\n# in the container of a presubmit\nargs: [make, e2e]",
    good: "# in a postsubmit\nlabels: {preset-dind-enabled: \"true\"}\n# in its container\nargs: [make, e2e]\n\
           securityContext: {privileged: true}\n# in the container of a presubmit\nargs: [make, lint]",
    check: Check::Tree(unlike_peers),
    ..Rule::KUBERNETES_ONLY
};

/// A repository's name, and a path in it or a target of its Makefile.
type Entry<'a> = (&'a str, &'a str);

struct User<'c, 'a> {
    job: &'c Job<'a>,
    at: Node<'a>,
    has_docker: bool,
}

fn unlike_peers(context: &Context, report: &mut Report) {
    let mut users = FxHashMap::<Entry, Vec<User>>::default();
    for job in context.tree.prow.jobs.iter().filter(|job| job.decorate) {
        let Some((entry, at)) = entry_of(job) else { continue };
        users.entry(entry).or_default().push(User { job, at, has_docker: asks_for_docker(job) });
    }
    for (&(start, script), all) in &users {
        if let [User { job, at, .. }] = all[..] {
            let is_run_in = |repo: &&str| *repo != start && users.contains_key(&(*repo, script));
            // Many repositories have a target of the same name, and a well-known script has a rule of its own.
            let is_path =
                script.contains('/') && !script.starts_with("hack/") && TOOLS.repos_of_script(script).is_none();
            if let Some(home) = repos_of(job).find(is_run_in).filter(|_| is_path) {
                let message = format!("other jobs run `{script}` in {home}, but this one starts in {start}");
                report.add(at, message, format!("list {home} in `extra_refs` with `workdir: true`")).about(job);
            }
            continue;
        }
        let help = |what: &str| format!("{what}, as in the {} that run it", count(all.len() - 1, "other job"));
        if let Some(&User { job, at, .. }) = only(all, |user| !user.has_docker).filter(|it| !has_known_need(it.job)) {
            let message = format!("every other job that runs `{script}` has Docker");
            report.add(at, message, help(&format!("add the label `{DIND}`"))).about(job);
        }
        // A repository that all jobs but one clone is cloned by at least one of the first two.
        let mut repos: Vec<_> = all[..2].iter().flat_map(|user| repos_of(user.job)).collect();
        repos.sort_unstable();
        repos.dedup();
        for repo in repos.into_iter().filter(|_| all.len() > 2) {
            if let Some(&User { job, at, .. }) = only(all, |user| repos_of(user.job).all(|own| own != repo)) {
                let message = format!("every other job that runs `{script}` clones {repo}");
                report.add(at, message, help("add it to `extra_refs`")).about(job);
            }
        }
    }
}

fn only<T>(all: &[T], is_it: impl Fn(&&T) -> bool) -> Option<&T> {
    let mut found = all.iter().filter(is_it);
    found.next().filter(|_| found.next().is_none())
}

fn repos_of<'a>(job: &Job<'a>) -> impl Iterator<Item = &'a str> {
    job.refs().map(|cloned| cloned.repo)
}

/// Whether `intent/docker-not-started` judges the job.
fn has_known_need(job: &Job) -> bool {
    Demand::all(&Commands::of(job)).iter().any(|demand| *demand.need == Need::Pod(Facility::Docker))
}

/// What a job starts in its repository, where that is all that it does. No script is parsed for this.
fn entry_of<'a>(job: &Job<'a>) -> Option<(Entry<'a>, Node<'a>)> {
    let is_preamble = |word: &str| {
        WRAPPERS.contains(&word.strip_prefix("/usr/local/bin/").unwrap_or(word))
            || matches!(word.strip_prefix("/bin/").unwrap_or(word), "bash" | "sh" | "-c" | "env")
            || word.contains('=') && !word.contains(' ')
    };
    let mut items = job.first_container().words().skip_while(|item| is_preamble(item.text()));
    let at = items.next()?;
    let mut words = at.text().split_ascii_whitespace();
    let (program, operand) = (words.next()?, words.next());
    let script = match program {
        _ if words.next().is_some() => return None,
        "make" => {
            operand.or_else(|| Some(items.next()?.text())).filter(|it| !it.starts_with('-') && !it.contains('='))?
        }
        _ if program.contains('/') && !program.starts_with(['/', '$']) && !program.starts_with("..") => program,
        _ => return None,
    };
    let start = job.refs().find(|it| it.node.get("workdir").is_true()).or_else(|| job.refs().next())?;
    Some(((start.repo, script.trim_start_matches("./")), at))
}
