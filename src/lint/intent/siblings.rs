//! What a job has in common with its siblings, where all the others agree.

use std::borrow::Cow;
use std::collections::BTreeMap;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::base::scan;
use crate::base::words::shorten;
use crate::lint::prelude::*;
use crate::model::image::Image;
use crate::model::testgrid::annotation::{DASHBOARDS, TAB_NAME};
use crate::model::twin;
use crate::model::workload::tools::{TOOLS, is_among};
use crate::model::workload::{Commands, Program, Text};
use crate::settings::Version;

pub const RULES: &[Rule] = &[UNLIKE_SIBLINGS, BORROWED_NAME];

const UNLIKE_SIBLINGS: Rule = Rule {
    name: RuleName("intent/unlike-siblings"),
    severity: Warning,
    summary: "a job differs from its copies for all the other releases",
    why: "Jobs whose names differ only in their release are copies of one another. One that lacks a preset, flag, variable \
          or checkout, or has another value, while older and newer ones all agree, was missed by a change. Where each of \
          the others has its own release in a value or a branch, so should this one.",
    bad: "# in a periodic\nname: soak-1-7\n# in its container\nargs: [soak, --charts=v1.7]\n\
          # in a periodic\nname: soak-1-8\n# in its container\nargs: [soak, --charts=v1.8]\n\
          # in a periodic\nname: soak-1-9\n# in its container\nargs: [soak, --charts=v1.8]",
    good: "# in a periodic\nname: soak-1-7\n# in its container\nargs: [soak, --charts=v1.7]\n\
          # in a periodic\nname: soak-1-8\n# in its container\nargs: [soak, --charts=v1.8]\n\
          # in a periodic\nname: soak-1-9\n# in its container\nargs: [soak, --charts=v1.9]",
    check: Check::Tree(|context, report| unlike_siblings(context, report)),
    ..Rule::WAIVABLE
};

/// Something that a job has or sets.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
enum Fact<'a> {
    #[strum(to_string = "the label `{0}`")]
    Preset(&'a str),
    #[strum(to_string = "`--{name}`")]
    Flag { program: Program, name: Cow<'a, str> },
    #[strum(to_string = "`{0}`")]
    Variable(Cow<'a, str>),
    #[strum(to_string = "the checkout of {0}")]
    Checkout(&'a str),
    #[strum(to_string = "`{0}`")]
    Field(&'a str),
    #[strum(to_string = "the image's tag")]
    Tag,
}

struct Sibling<'c, 'a> {
    job: &'c Job<'a>,
    /// Absent for the default branch, which is the newest.
    release: Option<Version>,
    facts: BTreeMap<Fact<'a>, Text<'a>>,
}

fn unlike_siblings<'c, 'a: 'c>(context: &'c Context<'a>, report: &mut Report) {
    let mut series = FxHashMap::<_, Vec<_>>::with_capacity_and_hasher(context.view.jobs().len(), Default::default());
    for job in context.tree.prow.jobs.iter().filter(|job| job.mismatches.is_empty()) {
        let (key, release) = series_of(job);
        series.entry(key).or_insert_with(|| Vec::with_capacity(1)).push((job, release));
    }
    let is_wanted = |jobs: &Vec<(&Job, _)>| jobs.len() > 2 && jobs.iter().any(|(job, _)| context.wants(job));
    let is_series = |jobs: &Vec<(_, Option<Version>)>| jobs.windows(2).all(|pair| pair[0].1 != pair[1].1);
    let mut series: Vec<_> = series.into_values().filter(is_wanted).collect();
    series.iter_mut().for_each(|jobs| jobs.sort_by_key(|(_, release)| (release.is_none(), *release)));
    series.retain(is_series);
    let compared = |jobs: Vec<(&'c Job<'a>, Option<Version>)>| {
        jobs.iter().for_each(|(job, _)| job.node.prefetch());
        differences(&Vec::from_iter(jobs.into_iter().map(|(job, release)| Sibling {
            job,
            release,
            facts: facts_of(job),
        })))
    };
    for Difference { job, at, message, other } in series.into_par_iter().flat_map_iter(compared).collect::<Vec<_>>() {
        report
            .add(&at, message, "make it like the others, or waive this with the reason")
            .about(job)
            .related(&other, "in another release");
    }
}

/// What a job has in common with its siblings, and its own release.
pub fn series_of<'a>(job: &Job<'a>) -> ((JobKind, &'a str, String), Option<Version>) {
    let (stem, release) = stem_and_release(job);
    ((job.kind, job.repo, stem.join("-")), release)
}

/// A job's name without its release, and that release: the last in its name, or else that of its one branch.
fn stem_and_release<'a>(job: &Job<'a>) -> (Vec<&'a str>, Option<Version>) {
    let mut words = Vec::with_capacity(16);
    words.extend(job.name.split(['-', '.']).filter(|word| *word != "release"));
    if let Some(at) = words.iter().rposition(|word| matches!(*word, "main" | "master")) {
        words.remove(at);
        return (words, None);
    }
    let named = Version::all_in(job.name).last();
    let is_it = |pair: &[&str]| {
        pair[0].trim_start_matches('v').parse().ok().zip(pair[1].parse().ok()) == named.map(|it| (it.major, it.minor))
    };
    if let Some(at) = named.and_then(|_| words.windows(2).rposition(is_it)) {
        words.drain(at..at + 2);
    }
    let only = if job.kind == JobKind::Periodic { job.node.absent() } else { job.get("branches") };
    let branch =
        || (only.items().len() == 1).then(|| Version::all_in(&only.first().text().replace('\\', "")).next())?;
    (words, named.or_else(branch))
}

fn facts_of<'a>(job: &Job<'a>) -> BTreeMap<Fact<'a>, Text<'a>> {
    let (commands, mut facts) = (Commands::of(job), BTreeMap::new());
    let presets = job
        .get("labels")
        .entries()
        .filter(|it| it.key().starts_with("preset-") && !is_among(it.key(), &TOOLS.idle_presets));
    facts.extend(presets.map(|label| (Fact::Preset(label.key()), Text::of(label))));
    for call in &commands.calls {
        for flag in call.flags().filter(|flag| flag.name().len() > 2 && flag.name() != "env") {
            // A list's flags are compared one by one.
            let value = flag.value.clone().filter(|_| !flag.holds_flags()).unwrap_or_else(|| flag.flag());
            facts.insert(Fact::Flag { program: call.program, name: flag.text.part(flag.name()).into() }, value);
        }
    }
    let variables = commands.variables.into_iter().filter(|it| it.preset.is_none() && !it.is_local);
    facts.extend(variables.map(|it| (Fact::Variable(it.name.into()), it.value)));
    facts.extend(job.refs().filter(|it| !it.is_own).map(|it| (Fact::Checkout(it.repo), Text::of(it.base_ref()))));
    let (container, spec) = (job.first_container(), job.get("spec"));
    let fields = [
        job.get("path_alias"),
        job.annotation(TAB_NAME),
        job.annotation(DASHBOARDS),
        spec.get("serviceAccountName"),
        container.node.get("securityContext").get("privileged"),
    ];
    facts.extend(fields.into_iter().filter(|it| it.is_filled()).map(|it| (Fact::Field(it.key()), Text::of(it))));
    let filter = job.branches().only.or(job.branches().skip);
    facts.extend(filter.is_filled().then(|| (Fact::Field("branches"), Text::of(filter.first()))));
    let image = Text::of(container.image());
    facts.extend(Image::parse(&image).variant().map(|variant| (Fact::Tag, image.part(variant))));
    facts
}

struct Difference<'c, 'a> {
    job: &'c Job<'a>,
    at: Text<'a>,
    message: String,
    other: Text<'a>,
}

/// A job that differs in more ways than this was made over on purpose.
const MOST_SLIPS: usize = 2;

fn differences<'c, 'a>(all: &[Sibling<'c, 'a>]) -> Vec<Difference<'c, 'a>> {
    let mut values = BTreeMap::<&Fact, Vec<Option<&Text>>>::new();
    for (at, sibling) in all.iter().enumerate() {
        for (fact, value) in &sibling.facts {
            values.entry(fact).or_insert_with(|| vec![None; all.len()])[at] = Some(value);
        }
    }
    let mut found: Vec<Vec<_>> = all.iter().map(|_| Vec::new()).collect();
    for (fact, values) in &values {
        if let Some((at, message, other)) = untracked(all, fact, values).or_else(|| odd_one(all, fact, values)) {
            let job = all[at].job;
            let place = values[at].cloned().unwrap_or_else(|| Text::of(job.get("name")));
            found[at].push(Difference { job, at: place, message, other: other.clone() });
        }
    }
    found.into_iter().filter(|slips| slips.len() <= MOST_SLIPS).flatten().collect()
}

/// A sibling's place, a message, and another's value.
type Odd<'t, 'a> = Option<(usize, String, &'t Text<'a>)>;

/// The one release whose value lacks its version, where all the others' values hold theirs.
fn untracked<'t, 'a>(all: &[Sibling], fact: &Fact, values: &[Option<&'t Text<'a>>]) -> Odd<'t, 'a> {
    let released = (0..all.len()).filter_map(|at| Some((at, all[at].release?, values[at]?)));
    released.clone().find(|(.., value)| value.bytes().any(|byte| byte.is_ascii_digit()))?;
    let (tracking, others): (Vec<_>, Vec<_>) =
        released.partition(|(_, release, value)| Version::all_in(&value.replace('\\', "")).any(|it| it == *release));
    if let ([], [_, _, ..], Some(own)) = (&others[..], &tracking[..], values[all.len() - 1])
        && *fact == Fact::Field(DASHBOARDS)
        && all[all.len() - 1].release.is_none()
        && let Some((_, release, other)) = tracking.iter().find(|(.., value)| ***value == **own)
    {
        return Some((all.len() - 1, format!("the default branch's job is on the boards of {release}"), *other));
    }
    let ([(at, release, value)], [_, .., (_, _, other)]) = (&others[..], &tracking[..]) else { return None };
    // `intent/name-mismatch` and `intent/branch-mismatch` hold these to the job's name.
    let is_held_to_name = match fact {
        Fact::Flag { name, .. } | Fact::Variable(name) => is_among(name, &TOOLS.version_settings),
        Fact::Checkout(repo) => all[*at].job.refs().next().is_some_and(|first| first.repo == *repo),
        Fact::Field(_) => Version::all_in(value).next().is_some(),
        _ => false,
    };
    let message =
        format!("{fact} has `{}` for {release}, where each other release has its own version", shorten(value, 60));
    (!is_held_to_name || Version::all_in(all[*at].job.name).next().is_none()).then_some((*at, message, *other))
}

/// The one job that departs from what older and newer ones all have.
fn odd_one<'t, 'a>(all: &[Sibling], fact: &Fact, values: &[Option<&'t Text<'a>>]) -> Odd<'t, 'a> {
    let lacking =
        || Some(values.iter().position(Option::is_none)?).filter(|_| values.iter().flatten().count() + 1 == all.len());
    if *fact == Fact::Field("branches") {
        let message = "the job runs on every branch, where its copies each name theirs".to_owned();
        let at = lacking().filter(|at| all[*at].release.is_none() && all[*at].job.starts_by_itself())?;
        return Some((at, message, values.iter().flatten().next()?));
    }
    let (oldest, newest) = ((*values.first()?)?, (*values.last()?)?);
    if let Some(at) = lacking() {
        return Some((at, format!("the job lacks {fact}, which its older and newer copies all have"), newest));
    }
    let mut others = (0..all.len()).filter(|at| values[*at].is_none_or(|value| **value != **oldest));
    let at = others.next().filter(|at| at + 1 < all.len() && others.next().is_none())?;
    let value = values[at]?;
    let message = format!(
        "{fact} has `{}`, where the job's older and newer copies all have `{}`",
        shorten(value, 60),
        shorten(oldest, 60)
    );
    // Versions and images move on at their own pace.
    (all.len() > 3 && !value.contains(|c: char| c.is_ascii_digit())).then_some((at, message, newest))
}

const BORROWED_NAME: Rule = Rule {
    name: RuleName("intent/borrowed-name"),
    severity: Warning,
    summary: "a job's tab, rerun command or checkout goes by another's name",
    why: "It was left over from a copy. A tab or a rerun command that is named after a neighbour in the same file misleads \
          its readers. A `path_alias` that belongs to another repository, or an `org` other than the one under which the \
          repository has its jobs, clones the wrong thing or to the wrong place.",
    bad: "# in a presubmit\nname: pull-app-unit\n# in a periodic\nname: ci-app-soak\nannotations: {testgrid-tab-name: pull-app-unit}",
    good: "# in a presubmit\nname: pull-app-unit\n# in a periodic\nname: ci-app-soak\nannotations: {testgrid-tab-name: app-soak}",
    count: Some(|job, tally| {
        for entry in job.refs() {
            let of_repo = tally.add(entry.repo);
            of_repo.add(ALIASES).add(entry.path_alias().text());
            if entry.is_own {
                of_repo.add(OWNERS).add(entry.org);
            }
        }
    }),
    check: Check::AnyJob(|job, context, report| {
        borrowed_titles(job, context, report);
        borrowed_places(job, context.tally(report.rule()), report);
    }),
    ..Rule::KUBERNETES_ONLY
};

/// In the tally of a repository: where jobs clone it, and under which orgs it has jobs.
const ALIASES: &str = "aliases";
const OWNERS: &str = "owners";

fn borrowed_titles(job: &Job, context: &Context, report: &mut Report) {
    for (what, title) in [("tab", job.annotation(TAB_NAME)), ("rerun command", job.get("rerun_command"))] {
        let text = title.text().strip_prefix("/test ").unwrap_or(title.text());
        // A title may leave words out.
        let is_own = |word: &str| twin::FILLER.contains(&word) || job.name.contains(word);
        if !job.name.ends_with(text)
            && !scan::split(text, b'-').all(is_own)
            && let Some(other) = context.neighbour_with(&twin::stem(text), job)
            && !text.starts_with(&twin::stem(job.name))
            && other.name != job.name
        {
            let message = format!("the {what} is named after another job, `{}`", other.name);
            report.add(title, message, "name it after this one").related(other.location(), "that job");
        }
    }
}

fn borrowed_places(job: &Job, repos: &Tally, report: &mut Report) {
    let hosts = &job.conventions.hosting.import_hosts;
    for entry in job.refs() {
        let (org, repo, alias) = (entry.org, entry.repo, entry.path_alias());
        // Anyone else's copy is a fork.
        let is_home = |org: &str| hosts.values().any(|home| home == org);
        let mut owners = repos.of(repo).of(OWNERS).parts();
        if let (Some((owner, _)), None) = (owners.next(), owners.next())
            && owner != org
            && is_home(org)
            && is_home(owner)
        {
            let message = format!("{repo} has its jobs under `{owner}`, not `{org}`");
            report.add(entry.node.get("org"), message, format!("write `{owner}`"));
            continue;
        }
        let Some((host, name)) = scan::cut(alias.text(), b'/').filter(|(host, _)| hosts.contains_key(*host)) else {
            continue;
        };
        let uses = |repo: &str, alias: &str| repos.of(repo).of(ALIASES).of(alias).count;
        let own = || uses(repo, alias.text());
        if name != repo && uses(name, alias.text()) > own() {
            let message = format!("`{}` is where other jobs clone {name}, not {repo}", alias.text());
            report.add(alias, message, "correct whichever was left over from another job");
        } else if let Some((usual, _)) = hosts.iter().find(|(usual, home)| *home == org && *usual != host)
            && uses(repo, &format!("{usual}/{repo}")) > 4 * own()
        {
            let message = format!("other jobs clone {repo} under `{usual}`, not `{host}`");
            report.add(alias, message, format!("write `{usual}/{repo}`"));
        }
    }
}
