//! Names that are a typo away from one that many more jobs use.

use crate::base::words::{misspelling_of, whole_words};
use crate::lint::prelude::*;
use crate::model::image::Image;
use crate::model::workload::Text;
use crate::model::workload::tools::is_among;
use crate::outside::Facts;

pub const RULES: &[Rule] = &[VARIABLE_TYPO, NAME_TYPO];

/// How many times as often the name that is meant must be used.
const RATIO: usize = 10;

const VARIABLE_TYPO: Rule = Rule {
    name: RuleName("intent/variable-typo"),
    severity: Warning,
    summary: "a variable's name is one slip away from a common one",
    why: "Nothing reads the variable, so its default applies. A name is common if presets or ten times as many jobs set it, in \
          `env` or by `--env=`. Another case, punctuation or order of its words is one slip, and a plural is none. A variable that \
          the job's own command names is left alone. Any name may be right, so there is no fix.",
    bad: "# in the container of a periodic\nenv: [{name: GINKGO_FOCSU, value: a}]\n\
          # in config/jobs/presets.yaml\npresets:\n- labels: {preset-b: \"true\"}\n  env: [{name: GINKGO_FOCUS, value: b}]",
    good: "# in the container of a periodic\nenv: [{name: GINKGO_FOCUS, value: a}]",
    count: Some(|job, tally| variables(job, &mut |name, _| _ = tally.add(name))),
    check: Check::AnyJob(|job, context, report| {
        let (uses, sound) = (context.tally(report.rule()), context.preset_variables().iter().copied());
        variables(job, &mut |name, at| report_slip(slip(name, uses, sound.clone(), |_| true), job, name, at, report));
    }),
    ..Rule::WAIVABLE
};

const NAME_TYPO: Rule = Rule {
    name: RuleName("intent/name-typo"),
    severity: Warning,
    summary: "a cluster, repository, image or service account is one slip away from a common one",
    why: "The pod is never scheduled, or its clone or pull fails. A name is common if ten times as many jobs use it, or, for a \
          repository, if it has jobs of its own. A repository or image that `--checkout` or `--online` finds is left alone.",
    bad: "# in a presubmit of example/tools\n# in a periodic\nextra_refs: [{org: example, repo: toosl, base_ref: main}]",
    good: "# in a presubmit of example/tools\n# in a periodic\nextra_refs: [{org: example, repo: tools, base_ref: main}]",
    count: Some(|job, tally| {
        names(job, &mut |sort, name, _| _ = tally.add(sort.into()).add(name));
        job.repo.split_once('/').into_iter().for_each(|(org, repo)| _ = tally.add(SERVED).add(org).add(repo));
    }),
    check: Check::AnyJob(name_typo),
    ..Rule::WAIVABLE
};

/// Visits the name of each variable that a job sets, and the scalar that holds it.
fn variables<'a>(job: &Job<'a>, visit: &mut dyn FnMut(&'a str, Node<'a>)) {
    for container in job.containers() {
        container.variables().for_each(|(name, _)| visit(name.text(), name));
        container.variables_in_args().for_each(|(name, _, item)| visit(name, item));
    }
}

/// What a name is of.
#[derive(Clone, Copy, strum::IntoStaticStr)]
enum Sort {
    Cluster,
    Account,
    Image,
    Org,
    Repo,
}

/// In the tally, the repositories that have presubmits or postsubmits.
const SERVED: &str = "served";

fn names<'a>(job: &Job<'a>, visit: &mut dyn FnMut(Sort, &'a str, Node<'a>)) {
    for image in job.containers().map(|it| it.image()) {
        visit(Sort::Image, Image::parse(image.text()).repository, image);
    }
    let mut visit = |sort, at: Node<'a>| visit(sort, at.text(), at);
    visit(Sort::Cluster, job.get("cluster"));
    visit(Sort::Account, job.get("spec").get("serviceAccountName"));
    for entry in job.get("extra_refs").items() {
        visit(Sort::Org, entry.get("org"));
        visit(Sort::Repo, entry.get("repo"));
    }
}

fn name_typo(job: &Job, context: &Context, report: &mut Report) {
    let tally = context.tally(report.rule());
    names(job, &mut |sort, name, at| {
        let exists = |facts: &Facts| match sort {
            Sort::Image => facts.has_image(at.text()),
            Sort::Org | Sort::Repo => job.refs().any(|it| it.node.holds(at) && facts.has_repo(it.org, it.repo)),
            Sort::Cluster | Sort::Account => false,
        };
        let (uses, served) = (tally.of(sort.into()), || tally.of(SERVED).parts());
        let meant = match sort {
            _ if name.is_empty() || context.facts.is_some_and(exists) => None,
            // The policy has its own list of clusters.
            Sort::Cluster => slip(name, uses, [], |name| !is_among(name, &context.policy.clusters)),
            Sort::Org => slip(name, uses, served().map(|(org, _)| org), |_| true),
            Sort::Repo => slip(name, uses, served().flat_map(|(_, of)| of.parts()).map(|(repo, _)| repo), |_| true),
            Sort::Account | Sort::Image => slip(name, uses, [], |_| true),
        };
        report_slip(meant, job, name, at, report);
    });
}

/// The common name that a rare one is near. The names in `sound` are common however few jobs use them.
fn slip<'t>(
    name: &str,
    uses: &'t Tally,
    sound: impl IntoIterator<Item = &'t str, IntoIter: Clone>,
    is_judged: impl Fn(&str) -> bool + Copy,
) -> Option<&'t str> {
    let (own, is_judged) = (uses.of(name), |name: &&str| name.len() > 3 && is_judged(name));
    let sound = Some(sound.into_iter()).filter(|_| own.count < RATIO && is_judged(&name))?;
    let meant = || {
        let usual = uses.common(RATIO * own.count).filter(is_judged).chain(sound.clone());
        let is_respelt =
            |other: &&str| other.trim_ascii().len() == name.trim_ascii().len() && has_same_words(name, other);
        let respelt = usual.clone().filter(is_respelt).max();
        let meant = respelt.or_else(|| misspelling_of(name, usual, 1).filter(|it| !are_siblings(name, it)));
        meant.filter(|_| sound.clone().all(|other| other != name))
    };
    own.is_odd(|| meant().is_some()).then(meant)?
}

fn report_slip(meant: Option<&str>, job: &Job, name: &str, at: Node, report: &mut Report) {
    let Some(meant) = meant else { return };
    // The job may read the variable itself.
    let mut words = job.containers().flat_map(|it| it.words()).filter(|word| !word.holds(at));
    if !words.any(|word| whole_words(word.text(), name).any(|at| word.text()[..at].ends_with(['$', '{', '(']))) {
        let (written, help) =
            (Text::of(at).part(name_in(at.text(), name)), format!("write `{meant}`, if that is meant"));
        report.add(&written, format!("`{name}` is one slip away from `{meant}`"), help);
    }
}

fn name_in<'t>(text: &'t str, name: &str) -> &'t str {
    text.matches(name).next().unwrap_or(text)
}

/// Whatever their case, order and punctuation.
fn has_same_words(one: &str, other: &str) -> bool {
    let sum = |name: &str| name.bytes().filter(u8::is_ascii_alphabetic).map(|it| u32::from(it | 0x20)).sum::<u32>();
    let words = |name: &str| {
        let mut words: Vec<_> = name.trim().split(['_', '-']).map(str::to_ascii_lowercase).collect();
        words.sort_unstable();
        words
    };
    sum(one) == sum(other) && words(one) == words(other)
}

/// Whether two names differ on purpose, as `VERSION_A` and `VERSION_B`, `IPV4` and `IPV6` or `ZONE` and `ZONES` do.
pub(super) fn are_siblings(one: &str, other: &str) -> bool {
    let is_mark = |c| matches!(c, '_' | '-' | '/');
    let is_plural = |one: &str, other: &str| one.strip_suffix('S') == Some(other);
    is_plural(one, other)
        || one.matches(is_mark).count() == other.matches(is_mark).count()
            && one.split(is_mark).zip(other.split(is_mark)).any(|(own, other)| {
                own != other
                    && (own.len().max(other.len()) < 4 || [own, other].iter().any(|it| it.ends_with(char::is_numeric)))
            })
}
