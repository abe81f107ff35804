//! What the release team's forker and rotator make of a job when a release branch is cut.
//!
//! Both read a job as it is written, without defaults or presets, and so does this.

use std::sync::Mutex;

use rustc_hash::FxHashMap;

use super::prow::{Container, Job, JobKind};
use super::testgrid::annotation::{DASHBOARDS, TAB_NAME};
use crate::base::sequence::grouped;
use crate::settings::{Conventions, Stage, Version};
use crate::syntax::yaml::Value;

pub const MARK: &str = "fork-per-release";
pub const REPLACEMENTS: &str = "fork-per-release-replacements";
pub const INTERVALS: &str = "fork-per-release-periodic-interval";
pub const CRONS: &str = "fork-per-release-cron";
const DELETIONS: &str = "fork-per-release-deletions";
const GO_VERSION: &str = ".GoVersion";

pub fn is_marked(job: &Job) -> bool {
    job.annotation(MARK).text() == "true"
}

/// Each entry of a job's replacements, with its two sides if it has two.
pub fn replacements<'a>(job: &Job<'a>) -> impl Iterator<Item = (&'a str, Option<(&'a str, &'a str)>)> + use<'a> {
    let list = job.annotation(REPLACEMENTS).text();
    let sides = |entry: &'a str| entry.split_once(" -> ").filter(|(_, new)| !new.contains(" -> "));
    list.split(", ").filter(move |_| !list.is_empty()).map(move |entry| (entry, sides(entry)))
}

/// The texts that replacements reach.
pub fn replaceable_texts(job: &Job) -> Vec<String> {
    let in_container = |container: Container| {
        let variables = container.variables().map(|(name, value)| format!("{}={}", name.text(), value.text()));
        container.words().map(|word| word.text().to_owned()).chain(variables).collect::<Vec<_>>()
    };
    job.containers().flat_map(in_container).chain(job.get("tags").texts().map(str::to_owned)).collect()
}

/// For each release asked about, the positions of the jobs that are marked for forking, by name and by family.
#[derive(Default)]
pub struct Masters(Mutex<FxHashMap<Version, FxHashMap<String, Vec<usize>>>>);

impl Masters {
    /// The job that `fork` is a release branch's fork of: it is marked for forking, and their names differ
    /// only in the release. `jobs` must be the same in every call.
    pub fn of<'j, 'a>(&self, fork: &Job, jobs: &'j [Job<'a>]) -> Option<&'j Job<'a>> {
        let release = fork.release()?;
        let index = || {
            let masters = jobs.iter().enumerate().filter(|(_, job)| is_marked(job) && job.release().is_none());
            grouped(masters.flat_map(|(at, job)| [(family_name(job, release), at), (job.name.to_owned(), at)]))
        };
        let family = family_name(fork, release);
        let named = self.0.lock().ok()?.entry(release).or_insert_with(index).get(&family)?.clone();
        let mut peers = named.iter().map(|&at| &jobs[at]).filter(|it| (it.kind, it.repo) == (fork.kind, fork.repo));
        let exact = peers.clone().find(|it| is_named_after(fork.name, it, release));
        exact.or_else(|| peers.find(|it| family_name(it, release) == family))
    }
}

/// Whether `name` is the one that the forker gives the fork of `master` for a release, at any age.
fn is_named_after(name: &str, master: &Job, release: Version) -> bool {
    let (names, trunk) = (&master.conventions.release, master.conventions.trunk());
    if master.kind == JobKind::Presubmit {
        return name == master.name;
    } else if !name.starts_with(master.name.split(trunk).next().unwrap_or_default()) {
        return false;
    }
    let (version, trunk) = (release.suffix(), format!("-{trunk}"));
    let tier = Some(&name[names.without_tier(name).len()..]).filter(|tier| !tier.is_empty());
    [Some(&*version), tier].into_iter().flatten().any(|suffix| match master.name.ends_with(&trunk) {
        true => name == master.name.replace(&trunk, suffix),
        false => name.strip_suffix(suffix) == Some(master.name),
    })
}

/// What the name of a job for a release has in common with that of its counterpart on master, be it forked or
/// written by hand. A version far from the release's own, as in `containerd-1-7`, is some other program's.
pub fn family_name(job: &Job, release: Version) -> String {
    const NEAR: u32 = 8;
    let (names, minor) = (&job.conventions.release, release.minor);
    let versions = (minor.saturating_sub(NEAR)..=minor.saturating_add(NEAR)).map(|it| names.version(it).suffix());
    let tips = [format!("-{}", job.conventions.trunk()), "-latest".to_owned()];
    versions.chain(tips).fold(names.without_tier(job.name).to_owned(), |name, word| name.replace(&word, ""))
}

/// Turns `written`, which is `master` decoded, into its fork for a release, all but the name. The forker looks up
/// the version of Go, so that is taken from `actual`, the fork as it stands.
pub fn fork(written: &mut Value, master: &Job, release: Version, actual: &Job) {
    let (conventions, trunk) = (master.conventions, master.conventions.trunk());
    let (version, branch) = (release.to_string(), conventions.release.branch(release));
    let versioned = |text: &str| text.replace(&format!("-{trunk}"), &format!("-{version}"));
    for container in containers(written) {
        rewrite(container.get_mut("image"), versioned);
        for variable in items(container, "env") {
            if variable.get("name").text().to_uppercase().contains("BRANCH") && variable.get("value").text() == trunk {
                *variable.slot("value") = branch.as_str().into();
            }
        }
    }
    if master.kind == JobKind::Periodic {
        clone_branch(written, &branch, conventions);
        take_schedule(written);
        if let Some(labels) = written.get_mut("labels") {
            master.annotation(DELETIONS).text().split(", ").for_each(|label| drop(labels.remove(label)));
        }
    } else {
        written.remove("skip_branches");
        *written.slot("branches") = Value::list([branch.as_str().into()]);
    }
    let filled = |(_, sides): (_, Option<(&str, &str)>)| {
        sides.filter(|(old, _)| !old.is_empty()).map(|(old, new)| (old.to_owned(), fill(new, &version, actual)))
    };
    replace(written, &replacements(master).filter_map(filled).collect::<Vec<_>>());
    let annotations = written.slot("annotations");
    annotations.entries_mut().retain(|(key, _)| !["description", MARK, REPLACEMENTS, DELETIONS].contains(&&**key));
    if master.kind == JobKind::Presubmit {
        annotations.entries_mut().retain(|(key, _)| !key.starts_with("testgrid-"));
        rewrite(written.get_mut("context"), versioned);
    } else {
        rewrite(annotations.get_mut(TAB_NAME), |name| name.replace(trunk, &version));
        *annotations.slot(DASHBOARDS) = boards(annotations.get(DASHBOARDS).text(), &version, conventions).into();
    }
}

/// Ages a decoded fork by one release.
pub fn rotate(written: &mut Value, conventions: &Conventions) {
    let release = &conventions.release;
    let steps = || release.fork_suffixes.iter().zip(&release.fork_suffixes[1..]);
    let aged = |text: &str| {
        let step = steps().find_map(|(old, new)| Some(text.strip_suffix(&format!("-{old}"))?.to_owned() + "-" + new));
        step.unwrap_or_else(|| text.to_owned())
    };
    rewrite(written.get_mut("context"), aged);
    rewrite(items(written, "tags"), aged);
    if let Some(annotations) = written.get_mut("annotations") {
        [TAB_NAME, DASHBOARDS].into_iter().for_each(|key| rewrite(annotations.get_mut(key), aged));
    }
    let markers: Vec<String> = std::iter::once(&conventions.ladder.branch)
        .chain(&release.fork_suffixes)
        .map(|tier| release.marker_prefix.clone() + tier)
        .collect();
    rewrite_words(written, |word| {
        let step = markers.windows(2).find(|step| word.contains(&step[0]));
        step.map_or_else(|| word.to_owned(), |step| word.replace(&step[0], &step[1]))
    });
    take_schedule(written);
}

/// A periodic clones the release's branch of the repositories that have one.
fn clone_branch(job: &mut Value, branch: &str, conventions: &Conventions) {
    let trunk = conventions.trunk();
    if job.get("decorate").is_true() {
        for clone in items(job, "extra_refs") {
            let repo = format!("{}/{}", clone.get("org").text(), clone.get("repo").text());
            if conventions.release.forked_repos.contains(&repo) && clone.get("base_ref").text() == trunk {
                *clone.slot("base_ref") = branch.into();
            }
        }
    } else {
        let repo = format!("--repo={}", conventions.policy.main_repo_path_alias);
        let pairs = [
            (format!("{repo}={trunk}"), format!("{repo}={branch}")),
            (repo.clone(), format!("{repo}={branch}")),
            (format!("--branch={trunk}"), format!("--branch={branch}")),
        ];
        rewrite_words(job, |word| replaced(word, &pairs));
    }
}

/// The first of the listed schedules becomes the job's, and the rest stay listed.
fn take_schedule(job: &mut Value) {
    for (key, field, other, glue) in [(INTERVALS, "interval", "cron", " "), (CRONS, "cron", "interval", ", ")] {
        let list = job.get("annotations").get(key).text().to_owned();
        let mut values = list.split(glue).filter(|value| !value.is_empty());
        if let Some(first) = values.next() {
            job.remove(other);
            *job.slot(field) = first.into();
            *job.slot("annotations").slot(key) = values.collect::<Vec<_>>().join(glue).into();
        }
    }
}

fn boards(of_master: &str, version: &str, conventions: &Conventions) -> String {
    let (release, trunk) = (&conventions.release, conventions.trunk());
    let pairs = [Stage::Blocking, Stage::Informing].map(|it| (format!("{trunk}-{it}"), format!("{version}-{it}")));
    match replaced(of_master, &pairs) {
        boards if boards.contains(&format!("{}{version}", release.board_prefix)) => boards,
        boards if boards.is_empty() => release.errors_board.clone(),
        boards => format!("{boards}, {}", release.errors_board),
    }
}

/// The right side of a replacement, with its `{{ }}` filled in.
fn fill(template: &str, version: &str, actual: &Job) -> String {
    let mut parts = template.split("{{");
    let mut text = parts.next().unwrap_or_default().to_owned();
    for (action, rest) in parts.filter_map(|part| part.split_once("}}")) {
        let go_version = || {
            let after = |found: &String| Some(found.split_once(&text)?.1.to_owned());
            let after = replaceable_texts(actual).iter().find_map(after).unwrap_or_default();
            after.chars().take_while(|c| c.is_ascii_alphanumeric() || *c == '.').collect()
        };
        let value: String = if action.contains(GO_VERSION) { go_version() } else { version.to_owned() };
        text.extend([&value, rest]);
    }
    text
}

fn replace(job: &mut Value, pairs: &[(String, String)]) {
    rewrite_words(job, |word| replaced(word, pairs));
    rewrite(items(job, "tags"), |tag| replaced(tag, pairs));
    for variable in containers(job).flat_map(|container| items(container, "env")) {
        let before = format!("{}={}", variable.get("name").text(), variable.get("value").text());
        let after = replaced(&before, pairs);
        if let Some((name, value)) = after.split_once('=').filter(|_| after != before) {
            *variable.slot("name") = name.into();
            *variable.slot("value") = if value.is_empty() { Value::default() } else { value.into() };
        }
    }
}

/// In one pass, the earlier pair winning at one position, as Go's `strings.Replacer` does it.
fn replaced(mut text: &str, pairs: &[(String, String)]) -> String {
    let mut done = String::new();
    let first = |text: &str| pairs.iter().filter_map(|pair| Some((text.find(&pair.0)?, pair))).min_by_key(|it| it.0);
    while let Some((at, (old, new))) = first(text) {
        done.extend([&text[..at], new]);
        text = &text[at + old.len()..];
    }
    done + text
}

fn items<'v>(owner: &'v mut Value, list: &str) -> impl Iterator<Item = &'v mut Value> + use<'v> {
    owner.get_mut(list).into_iter().flat_map(Value::items_mut)
}

fn containers(job: &mut Value) -> impl Iterator<Item = &mut Value> {
    job.get_mut("spec").into_iter().flat_map(|pod| items(pod, "containers"))
}

fn rewrite<'v>(values: impl IntoIterator<Item = &'v mut Value>, change: impl Fn(&str) -> String) {
    values.into_iter().for_each(|value| *value = change(value.text()).into());
}

fn rewrite_words(job: &mut Value, change: impl Fn(&str) -> String) {
    for container in containers(job) {
        ["command", "args"].into_iter().for_each(|list| rewrite(items(container, list), &change));
    }
}
