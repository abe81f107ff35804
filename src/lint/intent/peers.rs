//! What a repository's own scripts and targets need, learnt from the other jobs that run them.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::images::{DIND, asks_for_docker};
use crate::base::scan;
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
    count: Some(count_peers),
    check: Check::AnyJob(|job, context, report| {
        let (tally, entry) = (context.tally(report.rule()), entry_of(job));
        if let Some((entry, at)) = entry {
            unlike_peers(job, entry, at, tally.of(Topic::Entries.into()), report);
        }
        if has_odd_labels(job, tally)
            && let Some(tool) = tool_of(job, entry)
        {
            unlike_presets(job, tool, context, report);
        }
        unlike_values(job, tally.of(Topic::Values.into()), report);
    }),
    ..Rule::KUBERNETES_ONLY
};

/// How many other jobs must agree on a preset, and on the form of a value.
const PRESET_PEERS: usize = 3;
const VALUE_PEERS: usize = 8;

/// A repository's name, and a path in it or a target of its Makefile.
type Entry<'a> = (&'a str, &'a str);

/// The parts of the tally.
#[derive(Clone, Copy, strum::IntoStaticStr)]
enum Topic {
    /// By script and then repository, with `Docker` and `Repos` under each.
    Entries,
    Docker,
    Repos,
    /// By file, or [`EVERYWHERE`], and then by tool: the values of each label.
    Labels,
    /// The shapes of each variable's values.
    Values,
}

const EVERYWHERE: &str = "*";

fn count_peers(job: &Job, tally: &mut Tally) {
    let entry = entry_of(job);
    if let Some(((start, script), _)) = entry {
        let users = tally.add(Topic::Entries.into()).add(script).add(start);
        if asks_for_docker(job) {
            users.add(Topic::Docker.into());
        }
        let (repos, cloned) = (users.add(Topic::Repos.into()), BTreeSet::from_iter(repos_of(job)));
        cloned.into_iter().for_each(|repo| _ = repos.add(repo));
    }
    if let Some(tool) = tool_of(job, entry) {
        let places = tally.add(Topic::Labels.into());
        for place in [EVERYWHERE, file_of(job)] {
            let labels = places.add(place).add(&tool.key);
            labels_of(job).for_each(|label| _ = labels.add(label.key()).add(label.text()));
        }
    }
    let shapes = tally.add(Topic::Values.into());
    values_of(job, &mut |name, value, _| _ = shapes.add(name).add(Shape::of(value).into()));
}

fn unlike_peers(job: &Job, (start, script): Entry, at: Node, entries: &Tally, report: &mut Report) {
    let users = entries.of(script).of(start);
    let others = users.count.saturating_sub(1);
    if others == 0 {
        let is_run_in = |repo: &&str| *repo != start && entries.of(script).of(repo).count > 0;
        // Many repositories have a target of the same name, and a well-known script has a rule of its own.
        let is_path =
            || script.contains('/') && !script.starts_with("hack/") && TOOLS.repos_of_script(script).is_none();
        if let Some(home) = repos_of(job).find(is_run_in).filter(|_| is_path()) {
            let message = format!("other jobs run `{script}` in {home}, but this one starts in {start}");
            report.add(at, message, format!("list {home} in `extra_refs` with `workdir: true`"));
        }
        return;
    }
    let help = |what: &str| format!("{what}, as in the {} that run it", count(others, "other job"));
    if users.of(Topic::Docker.into()).count == others && !asks_for_docker(job) && !has_known_need(job) {
        let message = format!("every other job that runs `{script}` has Docker");
        report.add(at, message, help(&format!("add the label `{DIND}`")));
    }
    let usual = users.of(Topic::Repos.into()).parts().filter(|(_, it)| others > 1 && it.count == others);
    for (repo, _) in usual.filter(|(repo, _)| repos_of(job).all(|own| own != *repo)) {
        let message = format!("every other job that runs `{script}` clones {repo}");
        report.add(at, message, help("add it to `extra_refs`"));
    }
}

/// The telling labels that all users of a tool have but one, each with its values.
fn lacked_by_one(labels: &Tally) -> impl Iterator<Item = (&str, &Tally)> {
    let usual = labels.parts().filter(|(_, it)| it.count >= PRESET_PEERS && it.count + 1 == labels.count);
    usual.filter(|(label, _)| *label != DIND && !is_among(label, &TOOLS.idle_presets))
}

/// Whether there is such a label for any tool in the job's file. Most files have none.
fn has_odd_labels(job: &Job, tally: &Tally) -> bool {
    let places = tally.of(Topic::Labels.into());
    let tools = places.of(file_of(job));
    let is_odd = |(tool, here)| lacked_by_one(here).chain(lacked_by_one(places.of(EVERYWHERE).of(tool))).count() > 0;
    tools.is_odd(|| tools.parts().any(is_odd))
}

/// A preset that all other jobs have which run the same thing, in the whole tree or in the job's file.
fn unlike_presets(job: &Job, tool: Tool, context: &Context, report: &mut Report) {
    let (places, mut lacked) = (context.tally(report.rule()).of(Topic::Labels.into()), Vec::new());
    for (place, said) in [(EVERYWHERE, ""), (file_of(job), "in this file ")] {
        let labels = places.of(place).of(&tool.key);
        for (label, values) in lacked_by_one(labels).filter(|(label, _)| !job.label(label).is_present()) {
            // A label that selects nothing has a rule of its own.
            let selects = |preset: &&Node| {
                let wanted = preset.get("labels").entry(label);
                wanted.is_present() && values.of(wanted.text()).count > 0
            };
            // A label that only this job has may stand in for it, and so may the job's own value for one of its variables.
            let is_set =
                |entry: Node| job.first_container().variables().any(|(own, _)| own.text() == entry.get("name").text());
            if !lacked.contains(&label)
                && labels_of(job).all(|own| labels.of(own.key()).count > 1)
                && context.tree.prow.presets.iter().find(selects).is_some_and(|it| !it.get("env").items().any(is_set))
            {
                let message = format!("every other job {said}that runs `{}` has `{label}`", tool.name);
                report.add(tool.at, message, "add that label, or waive this with the reason");
                lacked.push(label);
            }
        }
    }
}

/// What a job runs, by which the peers for its presets are found.
struct Tool<'a> {
    name: &'a str,
    /// With the words that say where and what it runs.
    key: String,
    at: Node<'a>,
}

fn tool_of<'a>(job: &Job<'a>, entry: Option<(Entry<'a>, Node<'a>)>) -> Option<Tool<'a>> {
    let by_entry = || entry.map(|((start, name), at)| Tool { name, key: [name, start].join("\n"), at });
    (job.decorate && job.mismatches.is_empty()).then(|| runner_of(job).or_else(by_entry))?
}

/// One of Kubernetes' runners.
fn runner_of<'a>(job: &Job<'a>) -> Option<Tool<'a>> {
    const KUBETEST2: &str = "kubetest2";
    const SCENARIO: &str = "/kubernetes_e2e.py";
    const TELLING: [&str; 7] = [
        "--provider=",
        "--cloud-provider=",
        "--deployment=",
        "--test=",
        "--test-cmd=",
        "--test-cmd-name=",
        "--boskos-",
    ];
    static DASHES: LazyLock<Finder> = LazyLock::new(|| Finder::new("--"));
    let mut items = job.first_container().words();
    let (runner, rest, at) = items.by_ref().find_map(|item| {
        let text = Some(item.text()).filter(|text| text.len() >= KUBETEST2.len());
        let text = text.filter(|text| text.contains(KUBETEST2) || text.contains(SCENARIO))?;
        let runner = text.split_ascii_whitespace().find(|word| *word == KUBETEST2 || word.ends_with(SCENARIO))?;
        Some((runner, &text[runner.as_ptr().addr() - text.as_ptr().addr() + runner.len()..], item))
    })?;
    let (name, mut awaits_deployer) = (scan::last_part(runner, b'/'), runner == KUBETEST2);
    let mut key = String::with_capacity(128) + name;
    for text in [rest].into_iter().chain(items.map(Node::text)) {
        let word_at = |at: usize| text[at..].split_ascii_whitespace().next();
        let deployer = awaits_deployer.then(|| word_at(0)).flatten().inspect(|_| awaits_deployer = false);
        // Looking only where a flag starts spares splitting a long script.
        let starts = DASHES.find_iter(text.as_bytes()).filter(|at| *at == 0 || text.as_bytes()[at - 1] <= b' ');
        let telling = starts.filter(|at| TELLING.iter().any(|it| text[*at..].starts_with(it))).filter_map(word_at);
        deployer.into_iter().chain(telling).for_each(|word| key.extend([" ", word]));
    }
    Some(Tool { name, key, at })
}

fn labels_of<'a>(job: &Job<'a>) -> impl Iterator<Item = Node<'a>> {
    job.labels.entries().filter(|label| label.key().starts_with("preset-"))
}

#[derive(Clone, Copy, PartialEq, Eq, strum::Display, strum::IntoStaticStr)]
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

/// Visits the name and value of each variable that a job gives a plain value, and the scalar that holds that.
fn values_of<'a>(job: &Job<'a>, visit: &mut dyn FnMut(&'a str, &'a str, Node<'a>)) {
    for container in job.containers() {
        let own = container.variables().map(|(name, value)| (name.text(), value.text(), value));
        let is_plain = |value: &str| !value.is_empty() && scan::find(value.as_bytes(), [b'$']).is_none();
        let plain = own.chain(container.variables_in_args()).filter(|(_, value, _)| is_plain(value));
        plain.for_each(|(name, value, at)| visit(name, value, at));
    }
}

/// A variable whose value has one form in all jobs but a few.
fn unlike_values(job: &Job, values: &Tally, report: &mut Report) {
    values_of(job, &mut |name, value, at| {
        let uses = values.of(name);
        let is_usual = |shape: &Shape| {
            shape.excludes(Shape::of(value))
                && uses.of(shape.into()).count >= VALUE_PEERS.max(uses.count.saturating_sub(1 + uses.count / 50))
        };
        let shapes = [Shape::Truth, Shape::Number, Shape::Duration, Shape::Tag, Shape::Version];
        // `intent/value-form` knows better where it knows the variable.
        if uses.parts().len() > 1
            && Form::of(name).is_empty()
            && let Some(usual) = shapes.into_iter().find(is_usual)
        {
            let message = format!("`{name}` is `{}`, where other jobs give it {usual}", shorten(value, 40));
            report.add(at, message, "write it as they do");
        }
    });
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
            || scan::find(word.as_bytes(), [b' ']).is_none() && scan::cut(word, b'=').is_some()
    };
    let mut items = job.first_container().words().skip_while(|item| is_preamble(item.text()));
    let at = items.next().filter(|_| job.decorate)?;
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
            let text = Some(at.text()).filter(|text| text.contains(".sh") && !text.contains("cd "))?;
            text.split_ascii_whitespace().rev().find(is_script)?
        }
        "make" => {
            operand.or_else(|| Some(items.next()?.text())).filter(|it| !it.starts_with('-') && !it.contains('='))?
        }
        _ if program.contains('/') && !program.starts_with(['/', '$']) && !program.starts_with("..") => program,
        _ => return None,
    };
    Some(((job.first_ref()?.repo, script.trim_start_matches("./")), at))
}

fn file_of<'a>(job: &Job<'a>) -> &'a str {
    job.path().to_str().unwrap_or_default()
}
