//! What a repository's own scripts and targets need, learnt from the other jobs that run them.

use std::collections::BTreeMap;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::images::{DIND, asks_for_docker};
use crate::base::words::{count, shorten};
use crate::lint::prelude::*;
use crate::model::workload::tools::{Form, TOOLS, is_among};
use crate::model::workload::{Commands, Demand, Facility, Need, WRAPPERS};
use crate::syntax::grammar::duration::Duration;

pub const RULES: &[Rule] = &[UNLIKE_PEERS];

const UNLIKE_PEERS: Rule = Rule {
    name: RuleName("intent/unlike-peers"),
    severity: Warning,
    summary: "a job lacks the preset, checkout or form of value that every other job with its script or variable has",
    why: "What a repository's script or `make` target needs cannot be seen in the config, but the other jobs that run it \
          show it. Presets, the repositories beside it and the one that it starts in are compared. So is the form of a \
          value: a truth value, a duration, or a version with or without its `v`.",
    bad: "# in a postsubmit\nlabels: {preset-dind-enabled: \"true\"}\n# in its container\nargs: [make, e2e]\n\
          securityContext: {privileged: true}\n# in the container of a presubmit\nargs: [make, e2e]",
    good: "# in a postsubmit\nlabels: {preset-dind-enabled: \"true\"}\n# in its container\nargs: [make, e2e]\n\
           securityContext: {privileged: true}\n# in the container of a presubmit\nargs: [make, lint]",
    check: Check::Tree(|context, report| {
        let decorated = context.tree.prow.jobs.par_iter().filter(|job| job.decorate);
        let starts: Vec<_> = decorated.map(|job| Start { job, entry: entry_of(job), runner: runner_of(job) }).collect();
        unlike_peers(&starts, report);
        unlike_presets(context, &starts, report);
        unlike_values(context, report);
    }),
    ..Rule::KUBERNETES_ONLY
};

/// How many other jobs must agree on a preset, and on the form of a value.
const PRESET_PEERS: usize = 3;
const VALUE_PEERS: usize = 8;

/// A repository's name, and a path in it or a target of its Makefile.
type Entry<'a> = (&'a str, &'a str);

/// What a job starts, by which its peers are found.
struct Start<'c, 'a> {
    job: &'c Job<'a>,
    entry: Option<(Entry<'a>, Node<'a>)>,
    runner: Option<(Vec<&'a str>, Node<'a>)>,
}

struct User<'c, 'a> {
    job: &'c Job<'a>,
    at: Node<'a>,
    has_docker: bool,
}

fn unlike_peers(starts: &[Start], report: &mut Report) {
    let mut users = FxHashMap::<Entry, Vec<User>>::default();
    for &Start { job, entry, .. } in starts {
        let Some((entry, at)) = entry else { continue };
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

/// A preset that all other jobs have which run the same thing, in the whole tree or in the job's file.
fn unlike_presets(context: &Context, starts: &[Start], report: &mut Report) {
    let mut groups = FxHashMap::<_, Vec<_>>::default();
    for &Start { job, entry, ref runner } in starts.iter().filter(|it| it.job.mismatches.is_empty()) {
        let by_entry = || entry.map(|((start, script), at)| (vec![script, start], at));
        let Some((tool, at)) = runner.clone().or_else(by_entry) else { continue };
        groups.entry((Some(job.path().as_os_str()), tool.clone())).or_default().push((job, at));
        groups.entry((None, tool)).or_default().push((job, at));
    }
    let mut lacks = BTreeMap::new();
    let is_wanted = |all: &[(&Job, Node)]| all.len() > PRESET_PEERS && all.iter().any(|(job, _)| context.wants(job));
    for ((file, tool), all) in groups.iter().filter(|(_, all)| is_wanted(all)) {
        let mut uses = FxHashMap::<&str, usize>::default();
        all.iter().flat_map(|(job, _)| labels_of(job)).for_each(|label| *uses.entry(label).or_default() += 1);
        let is_telling = |label: &str| label != DIND && !is_among(label, &TOOLS.idle_presets);
        for (&label, _) in uses.iter().filter(|(label, count)| **count + 1 == all.len() && is_telling(label)) {
            let Some(&(job, at)) = all.iter().find(|(job, _)| !job.label(label).is_present()) else { continue };
            // A label that selects nothing has a rule of its own.
            let selects = |preset: &&Node| preset.get("labels").entry(label).is_present();
            let Some(preset) = all[..2].iter().find_map(|(job, _)| job.presets.iter().find(selects)) else { continue };
            // A label that only this job has may stand in for it, and so may the job's own value for one of its variables.
            let is_set =
                |entry: Node| job.first_container().variables().any(|(own, _)| own.text() == entry.get("name").text());
            if labels_of(job).all(|own| uses[own] > 1) && !preset.get("env").items().any(is_set) {
                let (_, _, is_everywhere) = lacks.entry((job.id, label)).or_insert(((job, at), tool[0], false));
                *is_everywhere |= file.is_none();
            }
        }
    }
    for ((_, label), ((job, at), tool, is_everywhere)) in lacks {
        let message = format!(
            "every other job {}that runs `{tool}` has `{label}`",
            if is_everywhere { "" } else { "in this file " }
        );
        report.add(at, message, "add that label, or waive this with the reason").about(job);
    }
}

/// One of Kubernetes' runners, with the words that say where and what it runs.
fn runner_of<'a>(job: &Job<'a>) -> Option<(Vec<&'a str>, Node<'a>)> {
    let is_near = |item: &Node| item.text().contains("kubetest2") || item.text().contains("/kubernetes_e2e.py");
    let items = job.first_container().words().skip_while(|item| !is_near(item));
    let words = items.flat_map(|item| item.text().split_ascii_whitespace().map(move |it| (it, item)));
    let mut words = words.skip_while(|(word, _)| *word != "kubetest2" && !word.ends_with("/kubernetes_e2e.py"));
    let (runner, at) = words.next()?;
    let deployer = words.next().map(|(word, _)| word).filter(|_| runner == "kubetest2");
    let is_telling = |word: &&str| {
        ["--provider=", "--cloud-provider=", "--deployment=", "--test=", "--test-cmd=", "--test-cmd-name=", "--boskos-"]
            .iter()
            .any(|it| word.starts_with(it))
    };
    let telling = words.map(|(word, _)| word).filter(is_telling);
    Some(([runner.rsplit('/').next()?].into_iter().chain(deployer).chain(telling).collect(), at))
}

fn labels_of<'a>(job: &Job<'a>) -> impl Iterator<Item = &'a str> {
    job.get("labels").entries().map(Node::key).filter(|label| label.starts_with("preset-"))
}

#[derive(Clone, Copy, PartialEq, Eq, strum::Display)]
enum Shape {
    #[strum(to_string = "`true` or `false`")]
    Truth,
    #[strum(to_string = "a number")]
    Number,
    #[strum(to_string = "a duration with its unit")]
    Duration,
    #[strum(to_string = "a version with a `v`")]
    Tag,
    #[strum(to_string = "a version without a `v`")]
    Version,
    Text,
}

impl Shape {
    fn of(value: &str) -> Self {
        let is_version = |text: &str| text.split_once('.').is_some_and(|(major, _)| major.parse::<u8>().is_ok());
        match value {
            "true" | "false" => Self::Truth,
            _ if value.strip_prefix('v').is_some_and(is_version) => Self::Tag,
            _ if !value.starts_with(|c: char| c.is_ascii_digit()) => Self::Text,
            _ if value.parse::<u64>().is_ok() => Self::Number,
            _ if value.parse::<Duration>().is_ok() => Self::Duration,
            _ if is_version(value) => Self::Version,
            _ => Self::Text,
        }
    }

    /// A word may stand for a version, as `latest` does, and a number for a truth value.
    fn excludes(self, other: Self) -> bool {
        use Shape::*;
        matches!(
            (self, other),
            (Truth, Text) | (Duration, Number) | (Number, Duration) | (Tag, Version) | (Version, Tag)
        )
    }
}

/// A variable whose value has one form in all jobs but a few.
fn unlike_values(context: &Context, report: &mut Report) {
    let mut users = FxHashMap::<&str, Vec<_>>::default();
    for job in &context.tree.prow.jobs {
        for container in job.containers() {
            let own = container.variables().map(|(name, value)| (name.text(), value.text(), value));
            let given = container.args().items().filter_map(|item| {
                let (name, value) = item.text().strip_prefix("--env=")?.split_once('=')?;
                Some((name, value, item))
            });
            for (name, value, at) in own.chain(given).filter(|(_, value, _)| !value.is_empty() && !value.contains('$'))
            {
                users.entry(name).or_default().push((Shape::of(value), value, job, at));
            }
        }
    }
    // `intent/value-form` knows better where it knows the variable.
    for (name, all) in users.iter().filter(|(name, _)| Form::of(name).is_empty()) {
        let share = |shape: Shape| all.iter().filter(|it| it.0 == shape).count();
        let shapes = [Shape::Truth, Shape::Number, Shape::Duration, Shape::Tag, Shape::Version];
        let Some(usual) =
            shapes.into_iter().find(|it| share(*it) >= VALUE_PEERS.max(all.len().saturating_sub(1 + all.len() / 50)))
        else {
            continue;
        };
        for (_, value, job, at) in all.iter().filter(|it| usual.excludes(it.0)) {
            let message = format!("`{name}` is `{}`, where other jobs give it {usual}", shorten(value, 40));
            report.add(*at, message, "write it as they do").about(*job);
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
        // A longer script counts by the last of the repository's own that it runs.
        _ if words.next().is_some() => {
            let is_script = |word: &&str| {
                word.ends_with(".sh")
                    && !word.starts_with(['/', '$', '"'])
                    && !word.contains([':', '=', ')', '}'])
                    && !WRAPPERS.contains(word)
            };
            at.text().split_ascii_whitespace().rev().find(is_script).filter(|_| !at.text().contains("cd "))?
        }
        "make" => {
            operand.or_else(|| Some(items.next()?.text())).filter(|it| !it.starts_with('-') && !it.contains('='))?
        }
        _ if program.contains('/') && !program.starts_with(['/', '$']) && !program.starts_with("..") => program,
        _ => return None,
    };
    let start = job.refs().find(|it| it.node.get("workdir").is_true()).or_else(|| job.refs().next())?;
    Some(((start.repo, script.trim_start_matches("./")), at))
}
