//! Names that are a typo away from one that many more jobs use.

use rustc_hash::FxHashMap;

use crate::base::words::{misspelling_of, whole_words};
use crate::lint::prelude::*;
use crate::model::image::Image;
use crate::model::workload::Text;
use crate::model::workload::tools::is_among;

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
    check: Check::Tree(|context, report| {
        let mut uses = NameUses::default();
        for job in &context.tree.prow.jobs {
            for container in job.containers() {
                container.variables().for_each(|(name, _)| uses.count(job, name.text(), name));
                for item in container.args().items() {
                    let name = item.text().strip_prefix("--env=").and_then(|it| it.split_once('='));
                    name.into_iter().for_each(|(name, _)| uses.count(job, name, item));
                }
            }
        }
        let presets = context.tree.prow.presets.iter().flat_map(|preset| preset.get("env").items());
        uses.report(&presets.map(|entry| entry.get("name").text()).collect::<Vec<_>>(), report);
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
    check: Check::Tree(name_typo),
    ..Rule::WAIVABLE
};

fn name_typo(context: &Context, report: &mut Report) {
    let [mut clusters, mut orgs, mut repos, mut images, mut accounts] = std::array::from_fn(|_| NameUses::default());
    let mut served = Vec::new();
    for job in &context.tree.prow.jobs {
        let (cluster, account) = (job.get("cluster"), job.get("spec").get("serviceAccountName"));
        // The policy has its own list of clusters.
        if !is_among(cluster.text(), &context.policy.clusters) {
            clusters.count(job, cluster.text(), cluster);
        }
        accounts.count(job, account.text(), account);
        for image in job.containers().map(|it| it.image()) {
            if !context.facts.is_some_and(|facts| facts.has_image(image.text())) {
                images.count(job, Image::parse(image.text()).repository, image);
            }
        }
        let exists = |entry: &Node| {
            context.facts.is_some_and(|it| it.has_repo(entry.get("org").text(), entry.get("repo").text()))
        };
        for entry in job.get("extra_refs").items().filter(|entry| !exists(entry)) {
            orgs.count(job, entry.get("org").text(), entry.get("org"));
            repos.count(job, entry.get("repo").text(), entry.get("repo"));
        }
        served.extend(job.repo.split_once('/').filter(|own| served.last() != Some(own)));
    }
    let (own_orgs, own_repos): (Vec<_>, Vec<_>) = served.into_iter().unzip();
    orgs.report(&own_orgs, report);
    repos.report(&own_repos, report);
    [clusters, images, accounts].iter().for_each(|uses| uses.report(&[], report));
}

/// Who uses each name of one kind, and in which scalar.
#[derive(Default)]
struct NameUses<'c, 'a>(FxHashMap<&'a str, Vec<(&'c Job<'a>, Node<'a>)>>);

impl<'c, 'a> NameUses<'c, 'a> {
    fn count(&mut self, job: &'c Job<'a>, name: &'a str, at: Node<'a>) {
        if name.len() > 3 {
            self.0.entry(name).or_default().push((job, at));
        }
    }

    /// The names in `sound` are common however few jobs use them.
    fn report(&self, sound: &[&str], report: &mut Report) {
        let counted = self.0.iter().map(|(name, users)| (*name, users.len())).filter(|(_, uses)| *uses >= RATIO);
        let mut common: Vec<_> = counted.chain(sound.iter().map(|name| (*name, usize::MAX))).collect();
        common.sort_unstable();
        common.dedup();
        let mut by_words = FxHashMap::default();
        common.iter().for_each(|it| _ = by_words.insert(words_of(it.0), *it));
        for (name, users) in self.0.iter().filter(|(name, users)| users.len() < RATIO && !sound.contains(name)) {
            let is_usual = |it: &&(&str, usize)| it.1 >= RATIO * users.len();
            let respelt = by_words.get(&words_of(name)).filter(is_usual).map(|it| it.0);
            let mistyped = || {
                misspelling_of(name, common.iter().filter(is_usual).map(|it| it.0), 1)
                    .filter(|it| !are_siblings(name, it))
            };
            let Some(meant) = respelt.or_else(mistyped) else { continue };
            for (job, at) in users {
                let written = Text::of(*at).part(name_in(at.text(), name));
                // The job may read the variable itself.
                let mut words = job.containers().flat_map(|it| it.words()).filter(|word| !word.holds(*at));
                if !words
                    .any(|word| whole_words(word.text(), name).any(|at| word.text()[..at].ends_with(['$', '{', '('])))
                {
                    let help = format!("write `{meant}`, if that is meant");
                    report.add(&written, format!("`{name}` is one slip away from `{meant}`"), help).about(*job);
                }
            }
        }
    }
}

fn name_in<'t>(text: &'t str, name: &str) -> &'t str {
    text.matches(name).next().unwrap_or(text)
}

/// A name's words, whatever their case, order and punctuation.
fn words_of(name: &str) -> Vec<String> {
    let mut words: Vec<_> = name.trim().split(['_', '-']).map(str::to_ascii_lowercase).collect();
    words.sort_unstable();
    words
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
