//! Branches that do not exist, or are not the one in the job's name.
//!
//! No repository is asked. What its branches look like is learnt from the tree's other jobs.

use std::borrow::Cow;

use crate::base::scan;
use crate::base::words::misspelling_of;
use crate::lint::prelude::*;
use crate::model::workload::{Checkouts, Text};
use crate::settings::Version;

pub const RULES: &[Rule] = &[BRANCH_MISMATCH];

/// Branches that the node jobs rely on, for a tree with too few jobs to learn them from.
const WELL_KNOWN: [(Repo, [&str; 2]); 2] =
    [(("kubernetes", "kubernetes"), ["master", "release-1.0"]), (("containerd", "containerd"), ["", "release/1.0"])];
/// Versions that are this many releases apart, or fewer, are taken to be of one project.
pub(super) const NEAR: u32 = 3;
/// Words in the names of jobs that involve two versions.
const TWO_VERSIONS: [&str; 6] = ["skew", "upgrade", "downgrade", "compat", "-on-", "-to-"];

const BRANCH_MISMATCH: Rule = Rule {
    name: RuleName("intent/branch-mismatch"),
    severity: Warning,
    summary: "a branch is unlike the repository's others, or not the one in the job's name",
    why: "The clone fails, a presubmit never triggers, or the job tests another release than it says. Each `base_ref`, \
          `branches` entry and bootstrap `--repo` is compared with what other jobs name in that repository, and with the \
          version in the job's name. Repositories that branch with Kubernetes must be at its release. Skew and upgrade jobs may name any version.",
    bad: "# in a periodic\nextra_refs:\n- {org: containerd, repo: containerd, base_ref: release-1.7}",
    good: "# in a periodic\nextra_refs:\n- {org: containerd, repo: containerd, base_ref: release/1.7}",
    count: Some(|job, tally| {
        mentions_of(job).iter().for_each(|it| _ = tally.add(it.repo.0).add(it.repo.1).add(&it.name))
    }),
    check: Check::AnyJob(branch_mismatch),
    fixing: Some(Fixing::Unsafe),
    ..Rule::KUBERNETES_ONLY
};

type Repo<'a> = (&'a str, &'a str);

/// A branch that a job clones or runs on.
struct Mention<'a> {
    repo: Repo<'a>,
    name: Cow<'a, str>,
    written: Text<'a>,
    /// Whether it is of the repository in which the job starts.
    is_primary: bool,
}

fn branch_mismatch(job: &Job, context: &Context, report: &mut Report) {
    let (mentions, repos, mut is_sound) = (&mentions_of(job), context.tally(report.rule()), true);
    branch_in_repo(job, report);
    for Mention { repo, name, written, .. } in mentions {
        let usage = Usage::in_repo(repos, *repo);
        let meant = || meant_branch(*repo, name, usage);
        // `main` is often listed beside `master`, ready for a rename.
        let is_listed = |meant: &String| mentions.iter().any(|it| it.repo == *repo && it.name == **meant);
        let exists = || context.facts.is_some_and(|facts| facts.has_branch(repo.0, repo.1, name));
        if usage.0.of(name).is_odd(|| meant().is_some())
            && let Some(meant) = meant().filter(|meant| !is_listed(meant) && !exists())
        {
            let message = format!("`{name}` is unlike the branches of {}/{}", repo.0, repo.1);
            report.add(written, message, format!("did you mean `{meant}`?")).remedy(renamed(written, name, &meant));
            is_sound = false;
        }
    }
    if is_sound {
        version_in_name(job, mentions, repos, report);
        out_of_step(job, mentions, repos, report);
    }
}

/// Without the anchors and escapes of a pattern.
pub(super) fn plain_branch(pattern: &str) -> Cow<'_, str> {
    let name = pattern.trim_start_matches('^').trim_end_matches('$');
    if name.bytes().any(|byte| byte == b'\\') { name.replace(r"\.", ".").into() } else { name.into() }
}

/// A pattern keeps its anchors and escapes.
fn renamed(written: &Text, name: &str, meant: &str) -> Remedy {
    let core = written.part(written.trim_start_matches('^').trim_end_matches('$'));
    core.replaced_by(&if *core == *name { meant.to_owned() } else { meant.replace('.', r"\.") })
}

fn mentions_of<'a>(job: &Job<'a>) -> Vec<Mention<'a>> {
    let (own, mut mentions) = (scan::cut(job.repo, b'/'), Vec::new());
    let mut add = |repo: Repo<'a>, written: Text<'a>, first: Option<Repo>| {
        let name = match written.clone().into() {
            Cow::Borrowed(pattern) => plain_branch(pattern),
            Cow::Owned(pattern) => plain_branch(&pattern).into_owned().into(),
        };
        let is_plain = name.bytes().all(|it| it.is_ascii_alphanumeric() || matches!(it, b'-' | b'_' | b'.' | b'/'));
        if !name.is_empty() && (is_plain || misspelt_stem(&name).is_some()) {
            mentions.push(Mention { repo, name, written, is_primary: Some(repo) == own.or(first) });
        }
    };
    own.into_iter().for_each(|own| job.get("branches").items().for_each(|it| add(own, Text::of(it), None)));
    // Only bootstrap's checkouts are not the job's refs.
    if job.decorate {
        let first = job.first_ref().map(|it| (it.org, it.repo));
        job.refs().filter(|it| !it.is_own).for_each(|it| add((it.org, it.repo), Text::of(it.base_ref()), first));
    } else {
        let checkouts = Checkouts::of(job);
        let first = checkouts.first().map(|it| (it.org, it.repo));
        let cloned = checkouts.list.into_iter().filter_map(|it| Some(((it.org, it.repo), it.branch?)));
        cloned.for_each(|(repo, branch)| add(repo, branch, first));
    }
    mentions
}

fn branch_in_repo(job: &Job, report: &mut Report) {
    for entry in job.refs().filter(|entry| !entry.is_own) {
        let is_release = version_at_end(entry.repo).is_some_and(|(prefix, ..)| prefix.contains("release"));
        let branch = entry.base_ref();
        if branch.text().contains(['^', '*', '\\']) {
            let message = format!("`{}` is a pattern, not a branch", branch.text());
            report.add(branch, message, "write the branch's plain name").severity(Error);
        }
        if is_release || matches!(entry.repo, "master" | "main") || entry.repo.contains(['=', '@', ':']) {
            let help = "write only the repository's name here, and the branch in `base_ref`";
            let message = format!("`{}` names a branch, not just a repository", entry.repo);
            report.add(entry.node.get("repo"), message, help).severity(Error);
        }
    }
}

/// How often jobs name each branch of one repository.
#[derive(Clone, Copy)]
struct Usage<'t>(&'t Tally);

impl<'t> Usage<'t> {
    fn in_repo(repos: &'t Tally, (org, repo): Repo) -> Self {
        Self(repos.of(org).of(repo))
    }

    fn of(self, branch: &str) -> usize {
        self.0.of(branch).count
    }

    /// The release branches by name, each with its spelling and version.
    fn releases(self) -> impl Iterator<Item = (Form<'t>, Version, usize)> + Clone {
        let mut all = Vec::from_iter(self.0.parts());
        all.sort_unstable_by_key(|(name, _)| *name);
        all.into_iter().filter_map(|(name, it)| Form::of(name).map(|(form, version)| (form, version, it.count)))
    }
}

/// How a release branch is spelt, apart from its numbers.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Form<'n> {
    prefix: &'n str,
    separator: char,
}

impl<'n> Form<'n> {
    fn of(name: &'n str) -> Option<(Self, Version)> {
        let (prefix, separator, version) = version_at_end(name)?;
        (!prefix.contains(|c: char| c.is_ascii_digit())).then_some((Self { prefix, separator }, version))
    }

    fn says_release(self) -> bool {
        self.prefix.contains("release")
    }

    fn with(self, Version { major, minor }: Version) -> String {
        format!("{}{major}{}{minor}", self.prefix, self.separator)
    }

    /// Whether the two differ only in punctuation or a `v`.
    fn resembles(self, other: Form) -> bool {
        let stem = |form: Form| form.prefix.trim_end_matches('v').replace(['-', '/', '_', '.'], "");
        stem(self) == stem(other)
    }
}

/// Splits `release-1.26` into `release-`, `.` and the numbers.
fn version_at_end(name: &str) -> Option<(&str, char, Version)> {
    let is_digit = |c: char| c.is_ascii_digit();
    let before_minor = name.trim_end_matches(is_digit);
    let up_to_major = before_minor.strip_suffix(['.', '-', '_'])?;
    let prefix = up_to_major.trim_end_matches(is_digit);
    let (major, minor) = (up_to_major[prefix.len()..].parse().ok()?, name[before_minor.len()..].parse().ok()?);
    Some((prefix, before_minor.chars().last()?, Version { major, minor }))
}

/// The branch that was probably meant, if `name` is probably none.
fn meant_branch(repo: Repo, name: &str, usage: Usage) -> Option<String> {
    let known = WELL_KNOWN.iter().find(|(known, _)| *known == repo).map(|(_, branches)| *branches);
    if let Some(other) = [("main", "master"), ("master", "main")].iter().find(|it| it.0 == name).map(|it| it.1) {
        let is_other = match known {
            Some([default, _]) if !default.is_empty() => default == other,
            _ => usage.of(other) > usage.of(name),
        };
        return is_other.then(|| other.to_owned());
    }
    misspelt_stem(name).or_else(|| with_same_digits(name, usage)).or_else(|| {
        let (form, version) = Form::of(name).filter(|(form, _)| form.says_release())?;
        let usual = known.and_then(|[_, release]| Form::of(release)).map(|(form, _)| form);
        let usual = usual.filter(|usual| usual.resembles(form)).or_else(|| usual_form(form, usage))?;
        if usual == form { without_extra_digit(form, version, usage) } else { Some(usual.with(version)) }
    })
}

/// For `1.26`, `release-126` or `releases-1.26`, the `release-1.26` that more jobs name.
fn with_same_digits(name: &str, usage: Usage) -> Option<String> {
    let only = |text: &str, keep: fn(&char) -> bool| text.chars().filter(keep).collect::<String>();
    let (letters, digits) = (only(name, char::is_ascii_alphabetic), only(name, char::is_ascii_digit));
    let is_sound = Form::of(name).is_some() && letters == "release";
    if is_sound || !matches!(&*letters, "" | "release" | "releases" | "sigrelease") {
        return None;
    }
    let likelier = usage.releases().filter(|(form, _, uses)| form.says_release() && *uses > usage.of(name));
    likelier.map(|(form, version, _)| form.with(version)).find(|meant| only(meant, char::is_ascii_digit) == digits)
}

fn misspelt_stem(name: &str) -> Option<String> {
    let (stem, rest) = name.split_at(name.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(name.len()));
    let meant = match rest {
        "" => misspelling_of(stem, ["master", "main"], 1),
        _ => misspelling_of(stem, ["release", "releases", "releasev"], 2).map(|_| "release"),
    };
    meant.map(|meant| format!("{meant}{rest}"))
}

/// Among the forms like this one, the one with a dot, the most versions, and then the most jobs.
fn usual_form<'u>(form: Form<'u>, usage: Usage<'u>) -> Option<Form<'u>> {
    let weight = |form: Form| {
        let uses = usage.releases().filter(|(other, ..)| *other == form).map(|(.., uses)| uses);
        (form.separator == '.', uses.clone().count(), uses.sum::<usize>())
    };
    let alike = usage.releases().map(|(other, ..)| other).filter(|other| other.resembles(form));
    alike.chain([form, Form { separator: '.', ..form }]).max_by_key(|form| weight(*form))
}

/// For a version far beyond the repository's others, the nearest that dropping a digit gives.
fn without_extra_digit(form: Form, version: Version, usage: Usage) -> Option<String> {
    const FAR: u32 = 30;
    let others = usage.releases().filter(|(other, at, _)| *other == form && *at != version).map(|(_, at, _)| at);
    let apart = |a: Version, b: Version| {
        a.major.abs_diff(b.major).saturating_mul(FAR / 6).saturating_add(a.minor.abs_diff(b.minor))
    };
    let distance = |version: Version| others.clone().map(|other| apart(other, version)).min();
    let is_far = distance(version).map_or(version.minor >= 100, |distance| distance >= FAR);
    let name = Some(form.with(version)).filter(|_| is_far)?;
    let digits = name.char_indices().filter(|(_, c)| c.is_ascii_digit());
    let shorter = digits.filter_map(|(at, _)| Some(Form::of(&format!("{}{}", &name[..at], &name[at + 1..]))?.1));
    let nearest = shorter.min_by_key(|shorter| distance(*shorter))?;
    distance(nearest).is_none_or(|distance| distance <= 2).then(|| form.with(nearest))
}

pub(super) fn spans_versions(name: &str) -> bool {
    TWO_VERSIONS.iter().any(|word| name.contains(word))
}

/// The version that a job's name gives its branch, and whether the name says `release` before it.
fn named_version(name: &str) -> Option<(Version, bool)> {
    Version::all_in(name).next()?;
    let after_release = name.rsplit_once("release-").filter(|(_, rest)| rest.starts_with(|c: char| c.is_ascii_digit()));
    if let Some(version) = after_release.and_then(|(_, rest)| Version::all_in(rest).next()) {
        return Some((version, true));
    }
    let mut versions = Version::all_in(name);
    let only = versions.next().filter(|_| versions.next().is_none())?;
    (!spans_versions(name)).then_some((only, false))
}

fn version_in_name(job: &Job, mentions: &[Mention], repos: &Tally, report: &mut Report) {
    let Some((named, claims_branch)) = named_version(job.name) else { return default_in_name(job, mentions, report) };
    if mentions.iter().any(|mention| Version::all_in(&mention.name).any(|version| version == named)) {
        return;
    }
    let is_unrestricted = job.branches().is_all();
    if claims_branch
        && is_unrestricted
        && let Some(own) = job.repo.split_once('/')
        && let Some((form, ..)) = Usage::in_repo(repos, own).releases().find(|(_, version, _)| *version == named)
    {
        let message = format!("the job's name says {named}, but it runs on every branch");
        report.add(job.location(), message, format!("add `branches: [^{}$]`", form.with(named)));
        return;
    }
    let wrong = mentions.iter().find_map(|mention| {
        let mut releases = Usage::in_repo(repos, mention.repo).releases();
        let Some((form, version)) = Form::of(&mention.name) else {
            let (form, ..) = releases.find(|(_, version, _)| version.is_within(NEAR, named))?;
            let has_release = mentions.iter().any(|it| Form::of(&it.name).is_some());
            return (claims_branch && mention.is_primary && !has_release).then_some((mention, form));
        };
        let has_named = releases.clone().any(|it| it.1 == named);
        let is_of_repo = version.is_within(NEAR, named) || has_named;
        // The name may give the version of the cluster under test, unless the settings call that a release too.
        let is_of_cluster = || {
            let release = format!("release-{named}");
            let is_branch = has_named && settings(job).any(|text| text.contains(&release));
            mention.repo != WELL_KNOWN[0].0 && settings_name(job, named) && !is_branch
        };
        let is_explained = match mention.is_primary {
            true => !claims_branch && is_of_cluster(),
            // A job that agrees with its ref everywhere else was moved and kept its name.
            false => settings_name(job, version) || is_of_cluster(),
        };
        (is_of_repo && !is_explained).then_some((mention, form))
    });
    if let Some((Mention { repo: (org, repo), name, written, .. }, form)) = wrong {
        let message = format!("the job's name says {named}, but its branch of {org}/{repo} is `{name}`");
        report.add(written, message, format!("write `{}`, or rename the job", form.with(named)));
    }
}

/// A repository that branches with Kubernetes, cloned at another release than Kubernetes is.
fn out_of_step(job: &Job, mentions: &[Mention], repos: &Tally, report: &mut Report) {
    let mut kubernetes = mentions.iter().filter(|mention| mention.repo == WELL_KNOWN[0].0);
    let (Some(only), None) = (kubernetes.next(), kubernetes.next()) else { return };
    if !only.is_primary || Form::of(&only.name).is_none() || spans_versions(job.name) {
        return;
    }
    for Mention { repo, name, written, .. } in mentions.iter().filter(|it| it.repo.0 == "kubernetes") {
        // A tool such as kOps is rightly used from its default branch.
        let is_forked = || job.conventions.release.forked_repos.iter().any(|it| it.split_once('/') == Some(*repo));
        if *name != only.name
            && (Form::of(name).is_some() || is_forked())
            && Usage::in_repo(repos, *repo).of(&only.name) > 0
        {
            let message = format!("Kubernetes is at `{}`, but {}/{} at `{name}`", only.name, repo.0, repo.1);
            report.add(written, message, format!("write `{}`", only.name)).remedy(renamed(written, name, &only.name));
        }
    }
}

/// A job named for the default branch that has only a release branch of its repository.
fn default_in_name(job: &Job, mentions: &[Mention], report: &mut Report) {
    let is_release = |mention: &Mention| Form::of(&mention.name).is_some_and(|(form, _)| form.says_release());
    // The name may speak of any of the job's repositories.
    if let Some(Mention { repo: (org, repo), name, written, .. }) = mentions.iter().find(|mention| mention.is_primary)
        && mentions.iter().all(is_release)
        && let Some(named) = job.name.rsplit('-').find(|word| matches!(*word, "main" | "master"))
        && Version::all_in(job.name).next().is_none()
        && !spans_versions(job.name)
    {
        let message = format!("the job's name says {named}, but its branch of {org}/{repo} is `{name}`");
        report.add(written, message, format!("write `{named}`, or rename the job"));
    }
}

/// The job's arguments and the values of its variables.
fn settings<'a>(job: &Job<'a>) -> impl Iterator<Item = &'a str> {
    job.containers().flat_map(|container| {
        let words = container.words().filter(|word| !word.text().starts_with("--repo="));
        words.chain(container.variables().map(|(_, value)| value)).map(|text| text.text())
    })
}

fn settings_name(job: &Job, version: Version) -> bool {
    settings(job).flat_map(Version::all_in).any(|found| found == version)
}
