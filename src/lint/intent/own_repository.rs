//! The paths and triggers of jobs that run in the repository that holds the config.

use crate::base::words::shorten;
use crate::lint::prelude::*;
use crate::model::workload::checkout::within;
use crate::model::workload::paths::{self, MAKERS};
use crate::model::workload::{Call, Repository, Text, Workload};
use crate::syntax::grammar::go_regex::starts_of;

/// Directories that even a partial copy of the repository has whole.
const ALWAYS_WHOLE: [&str; 3] = ["config/jobs", "config/testgrids", "jobs/e2e_node"];
/// What jobs write into a checkout.
const OUTPUTS: [&str; 5] = ["bin", "_bin", "_output", "out", "node_modules"];

/// Whether the absence of a path can be trusted.
fn is_judged(path: &str, repository: &Repository) -> bool {
    repository.has("go.mod") || ALWAYS_WHOLE.iter().any(|it| within(path, it).is_some() && repository.has(it))
}

/// The alternatives of `run_if_changed` that start with a path which no file has.
pub fn idle_triggers(workload: &Workload, report: &mut Report) {
    let (job, repository) = (workload.job, workload.repository);
    let pattern = job.get("run_if_changed");
    if job.repo != job.conventions.hosting.config_repo || !pattern.is_filled() {
        return;
    }
    for start in starts_of(pattern.text()) {
        let (directory, name) = start.text.rsplit_once('/').unwrap_or(("", &start.text));
        // Without `^` it may match further down, unless it names a directory at the top.
        let is_rooted = start.is_anchored
            || start.text.split_once('/').is_some_and(|(top, _)| top.len() > 3 && repository.has(top));
        let fits = |entry: &String| {
            let is_alike = name.len() <= entry.len()
                && name.chars().zip(entry.chars()).all(|(own, other)| own == other || own == '.');
            is_alike && (!start.is_whole || name.len() == entry.len())
        };
        let is_there =
            || repository.has(start.text.trim_end_matches('/')) || repository.names_in(directory).iter().any(fits);
        if is_rooted && !directory.starts_with(['.', '/']) && is_judged(&start.text, repository) && !is_there() {
            let message =
                format!("`run_if_changed` waits for `{}`, which is not in test-infra", shorten(&start.text, 80));
            report.add(pattern, message, "correct the pattern, or remove that part").severity(Warning);
        }
    }
}

/// Each path that a command is given relative to the job's checkout of this repository, and that is not there.
pub fn absent_operands<'w, 'a>(workload: &'w Workload<'a>) -> Vec<(&'w Text<'a>, String)> {
    let (checkouts, repository, mut absent) = (&workload.checkouts, workload.repository, Vec::new());
    let own = checkouts.list.iter().find(|it| it.is(&workload.job.conventions.hosting.config_repo));
    let Some(own) = own.filter(|it| it.branch.as_deref().is_none_or(|branch| matches!(branch, "master" | "main")))
    else {
        return absent;
    };
    let reads =
        |call: &Call| !call.is_nested && !call.runs(&MAKERS) && !call.runs(&["echo", "git", "docker", "test", "["]);
    for (call, directory) in paths::located(&workload.commands, checkouts).into_iter().filter(|(call, _)| reads(call)) {
        for argument in call.given().iter().filter(|it| !it.is_value && !it.name().contains("out")) {
            let written = argument.value.as_ref().unwrap_or(&argument.text);
            let relative = written.trim_start_matches("./").trim_end_matches("...");
            let is_path =
                relative.contains('/') && relative.chars().all(|c| c.is_ascii_alphanumeric() || "/._-".contains(c));
            let resolve = |path| {
                within(&paths::resolve_exactly(path, directory.as_deref(), checkouts)?, &own.directory)
                    .map(str::to_owned)
            };
            // `org/repo` and an image's name look like paths, but do not start in a directory that is there.
            let top = relative.split('/').next().filter(|top| is_path && !top.is_empty() && !top.starts_with('.'));
            let is_named_once = || written.node().text().matches(relative).count() == 1;
            if top.and_then(resolve).is_some_and(|top| repository.has(&top))
                && let Some(path) =
                    resolve(relative).filter(|path| is_judged(path, repository) && !repository.has(path))
                && !path.split('/').any(|part| OUTPUTS.contains(&part))
                && is_named_once()
            {
                absent.push((written, path));
            }
        }
    }
    absent
}
