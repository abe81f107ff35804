//! Which job of one revision is which job of another: by name, and across a rename by likeness.

use std::hash::BuildHasher;

use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::model::flags::Role;
use crate::model::image::Image;
use crate::model::prow::{Container, Job, JobKind};
use crate::model::testgrid::annotation::TAB_NAME;
use crate::settings::Conventions;
use crate::syntax::yaml::{Kind, Node};

/// How alike what two jobs run, and their other fields, must be for a rename.
const RENAME: (f64, f64) = (0.7, 0.5);
/// How alike a job must be to one that vanished, to have taken over its present name from another.
const TAKEOVER: f64 = 0.9;
/// Candidates are found through a job's rarest features, so that nothing is compared with everything.
const CANDIDATES: usize = 64;

type VariantTest<'a> = &'a dyn Fn(&Job, &Job) -> bool;

/// For each job of `new`, its position in `old`. `formerly` gives the declared former names of a
/// job of `new`, and `branch` is the one on which a presubmit's variants are told apart.
pub fn pair<'n>(
    old: &[Job],
    new: &[Job],
    branch: &str,
    formerly: impl Fn(usize) -> &'n [String],
) -> Vec<Option<usize>> {
    let mut pairs = Pairs { old, new, partner: vec![None; new.len()], taken: vec![false; old.len()] };
    // Two revisions share each file that is the same in both, and its jobs are simply themselves.
    let by_identity = FxHashMap::from_iter(old.iter().enumerate().rev().map(|(at, job)| (job.node.identity(), at)));
    for (index, job) in new.iter().enumerate() {
        if let Some(&same) = by_identity.get(&job.node.identity()).filter(|same| !pairs.taken[**same]) {
            pairs.join(same, index);
        }
    }
    let unpaired = Vec::from_iter(new.iter().enumerate().filter(|(index, _)| pairs.partner[*index].is_none()));
    let mut by_name = FxHashMap::<_, Vec<usize>>::default();
    for (index, job) in old.iter().enumerate().filter(|(index, _)| !pairs.taken[*index]) {
        by_name.entry((job.kind, job.repo, job.name)).or_default().push(index);
    }

    let same_branches = |a: &Job, b: &Job| {
        a.branches().only.texts().eq(b.branches().only.texts())
            && a.branches().skip.texts().eq(b.branches().skip.texts())
    };
    let both_on_branch = |a: &Job, b: &Job| a.branches().runs_on(branch) && b.branches().runs_on(branch);
    let tests: [VariantTest; 2] = [&same_branches, &both_on_branch];
    for test in tests {
        for &(index, job) in &unpaired {
            let names = std::iter::once(job.name).chain(formerly(index).iter().map(String::as_str));
            let mut variants = names.filter_map(|name| by_name.get(&(job.kind, job.repo, name))).flatten().copied();
            if pairs.partner[index].is_none()
                && let Some(found) = variants.find(|&found| !pairs.taken[found] && test(&old[found], job))
            {
                pairs.join(found, index);
            }
        }
    }
    // A lone job whose branches changed is still that job. Among variants, that is one fork retired and another made.
    let mut left = FxHashMap::<_, usize>::default();
    let counted = if pairs.partner.contains(&None) { new } else { &[] };
    counted.iter().for_each(|job| *left.entry((job.kind, job.repo, job.name)).or_default() += 1);
    for &(index, job) in &unpaired {
        let key = (job.kind, job.repo, job.name);
        if let (None, Some([only]), Some(1)) =
            (pairs.partner[index], by_name.get(&key).map(Vec::as_slice), left.get(&key))
            && !pairs.taken[*only]
        {
            pairs.join(*only, index);
        }
    }
    if pairs.taken.contains(&false) {
        pairs.find_takeovers();
        pairs.find_renames();
    }
    pairs.partner
}

/// For each of `copies`, the few among `jobs` that it is most like, the likest first.
pub fn models(jobs: &[&Job], copies: &[&Job]) -> Vec<Vec<usize>> {
    const MODELS: usize = 6;
    /// A copy may be of any kind and for any branch.
    fn features(job: &Job) -> Features {
        Features { class: 0, ..Features::of(job) }
    }
    let pool = Pool::of(jobs.par_iter().map(|job| features(job)).enumerate().collect());
    let likest = |copy: &&Job| {
        let own = features(copy);
        let scored = pool.candidates(&own).filter_map(|(index, other)| {
            let (runs, rest) = (dice(&own.runs, &other.runs), dice(&own.rest, &other.rest));
            let is_other = !std::ptr::eq(jobs[*index], *copy) && runs + rest >= 1.0;
            is_other.then(|| (runs + rest + strsim::sorensen_dice(jobs[*index].name, copy.name), *index))
        });
        let mut scored = Vec::from_iter(scored);
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        scored.into_iter().take(MODELS).map(|(_, index)| index).collect()
    };
    copies.par_iter().map(likest).collect()
}

/// What a job runs, whatever its name, image tag, schedule or boards.
#[derive(PartialEq, Eq, Hash)]
pub struct Work {
    /// The words of its command and arguments.
    line: Vec<String>,
    variables: Vec<String>,
    tests: Vec<String>,
}

impl Work {
    /// How much of their words an heir and its ancestor must share.
    const RESEMBLANCE: f64 = 0.55;

    pub fn of(job: &Job) -> Self {
        let words = |text: &str| Vec::from_iter(text.replace(job.name, "").split_whitespace().map(str::to_owned));
        let line = job.containers().flat_map(Container::words).flat_map(|word| words(word.text()));
        let variables = job.containers().flat_map(Container::variables);
        let variables = variables.flat_map(|(name, value)| words(&format!("{}={}", name.text(), value.text())));
        Self {
            line: line.collect(),
            variables: variables.collect(),
            tests: focus_words(job).map(str::to_owned).collect(),
        }
    }

    /// Whether the two have one command line, of more than a program's name.
    pub fn has_line_of(&self, other: &Self) -> bool {
        self.line == other.line && self.line.len() > 2
    }

    /// Versions do not count, since they are what a fork or a successor changes. Nor do variables
    /// that select no tests, since they often move into presets.
    pub fn resembles(&self, other: &Self, conventions: &Conventions) -> bool {
        let set = |words: &[String]| {
            let plain = words.iter().map(|word| FxBuildHasher.hash_one(without_versions(word, conventions)));
            Vec::from_iter(plain.collect::<std::collections::BTreeSet<_>>())
        };
        let is_sibling =
            !self.tests.is_empty() && !other.tests.is_empty() && dice(&set(&self.tests), &set(&other.tests)) == 0.0;
        !is_sibling && dice(&set(&self.line), &set(&other.line)) >= Self::RESEMBLANCE
    }
}

/// The runs of letters in `text`, less those that name a release or a branch.
fn without_versions<'t>(text: &'t str, conventions: &Conventions) -> Vec<&'t str> {
    let naming = &conventions.release;
    let is_tier =
        |word: &str| naming.fork_suffixes.iter().any(|tier| word.ends_with(tier.trim_end_matches(char::is_numeric)));
    let is_version = |word: &str| {
        word.is_empty()
            || is_tier(word)
            || [conventions.trunk(), naming.branch_prefix.trim_end_matches('-'), "latest", "v"].contains(&word)
    };
    text.split(|c: char| !c.is_alphabetic()).filter(|word| !is_version(word)).collect()
}

struct Pairs<'j, 'o, 'n> {
    old: &'j [Job<'o>],
    new: &'j [Job<'n>],
    partner: Vec<Option<usize>>,
    taken: Vec<bool>,
}

impl Pairs<'_, '_, '_> {
    fn join(&mut self, old: usize, new: usize) {
        (self.partner[new], self.taken[old]) = (Some(old), true);
    }

    fn vanished(&self) -> Pool {
        Pool::new(
            (0..self.old.len()).filter(|&index| !self.taken[index]).map(|index| (index, &self.old[index])).collect(),
        )
    }

    /// A name that passes to another job in one change does not bring its history along.
    fn find_takeovers(&mut self) {
        let vanished = self.vanished();
        let appeared = Pool::new(
            (0..self.new.len())
                .filter(|&index| self.partner[index].is_none())
                .map(|index| (index, &self.new[index]))
                .collect(),
        );
        let takeover = |(index, partner): (usize, &Option<usize>)| {
            let (namesake, job) = (&self.old[(*partner)?], &self.new[index]);
            let text = |job: &Job| {
                job.node.document().file.text.get(job.node.extent()).map(|text| FxBuildHasher.hash_one(text))
            };
            let is_edited = namesake.node.identity() != job.node.identity() && text(namesake) != text(job);
            let features = is_edited.then(|| Features::of(job))?;
            let before = Features::of(namesake);
            let (likeness, source) = vanished.matches(&features).into_iter().max_by(|a, b| a.0.total_cmp(&b.0))?;
            let kept = before.likeness(&features);
            let namesake_moved_on =
                appeared.matches(&before).iter().any(|(likeness, _)| *likeness >= TAKEOVER && Some(*likeness) > kept);
            (likeness >= TAKEOVER && (kept.is_none() || namesake_moved_on && Some(likeness) > kept))
                .then_some((source, index))
        };
        for (source, index) in self.partner.par_iter().enumerate().filter_map(takeover).collect::<Vec<_>>() {
            if let Some(namesake) = self.partner[index].filter(|_| !self.taken[source]) {
                self.taken[namesake] = false;
                self.join(source, index);
            }
        }
    }

    fn find_renames(&mut self) {
        let vanished = self.vanished();
        let appeared = (0..self.new.len()).into_par_iter().filter(|&index| self.partner[index].is_none());
        let score = |index: usize| {
            let job = &self.new[index];
            // Between equally alike jobs, the closer name decides.
            let with_name = |(likeness, source): (f64, usize)| {
                (likeness + 0.02 * strsim::sorensen_dice(self.old[source].name, job.name), source, index)
            };
            vanished.matches(&Features::of(job)).into_iter().map(with_name).collect::<Vec<_>>()
        };
        let mut scored: Vec<_> = appeared.flat_map_iter(score).collect();
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        for (_, source, index) in scored {
            if !self.taken[source] && self.partner[index].is_none() {
                self.join(source, index);
            }
        }
    }
}

/// A job as sorted sets of hashed words.
struct Features {
    /// Only jobs of one kind, repository and release branch can be the same job.
    class: u64,
    runs: Vec<u64>,
    rest: Vec<u64>,
    /// The words of its focus or label filter.
    tests: Vec<u64>,
    /// What people know it by besides its name: its tab on each board, and its status context.
    places: Vec<u64>,
}

impl Features {
    fn of(job: &Job) -> Self {
        let branches: Vec<&str> = match job.kind {
            JobKind::Periodic => job.get("extra_refs").first().get("base_ref").text().split('\n').collect(),
            _ => job.branches().only.texts().collect(),
        };
        let releases: Vec<&str> =
            branches.into_iter().filter(|branch| branch.contains(|c: char| c.is_ascii_digit())).collect();
        let tab = job.annotation(TAB_NAME).text_or(job.name);
        let tabs = job.annotated_boards().map(|board| (board, tab));
        let places = tabs.chain((job.kind == JobKind::Presubmit).then(|| ("", job.context())));
        let mut features = Self {
            class: FxBuildHasher.hash_one((job.kind, job.repo, releases)),
            runs: Vec::new(),
            rest: Vec::new(),
            tests: focus_words(job).map(|word| FxBuildHasher.hash_one(word)).collect(),
            places: places.map(|place| FxBuildHasher.hash_one(place)).collect(),
        };
        features.gather(job.node, job.name, 0, false);
        for set in [&mut features.runs, &mut features.rest, &mut features.tests, &mut features.places] {
            set.sort_unstable();
            set.dedup();
        }
        features
    }

    fn gather(&mut self, node: Node, name: &str, path: u64, is_run: bool) {
        match node.kind() {
            Kind::List => node.items().for_each(|item| self.gather(item, name, path, is_run)),
            Kind::Map => {
                for entry in node.entries() {
                    let is_words = matches!(entry.key(), "command" | "args");
                    let path = if is_words { 1 } else { FxBuildHasher.hash_one((path, entry.key())) };
                    self.gather(entry, name, path, is_run || is_words || entry.key() == "env");
                }
            }
            _ => {
                let text = if node.key() == "image" { Image::parse(node.text()).repository } else { node.text() };
                let words = text.split_whitespace().filter(|word| name.len() < 4 || !word.contains(name));
                if is_run { &mut self.runs } else { &mut self.rest }
                    .extend(words.map(|word| FxBuildHasher.hash_one((path, word))));
            }
        }
    }

    /// From 0 to 1; `None` if the two are too different to be one job.
    fn likeness(&self, other: &Self) -> Option<f64> {
        let (runs, rest) = (dice(&self.runs, &other.runs), dice(&self.rest, &other.rest));
        // Sibling jobs differ in little but the tests that they select.
        let is_sibling = !self.tests.is_empty() && !other.tests.is_empty() && dice(&self.tests, &other.tests) == 0.0;
        (self.class == other.class && runs >= RENAME.0 && rest >= RENAME.1 && !is_sibling)
            .then_some(0.7 * runs + 0.3 * rest)
    }

    /// A job that keeps its tab or context is the same job, however it was rewritten, unless another is more alike.
    fn succession(&self, other: &Self) -> Option<f64> {
        let keeps_its_place = self.class == other.class && self.places.iter().any(|place| other.places.contains(place));
        self.likeness(other).or(keeps_its_place.then_some(0.0))
    }

    /// What the job is indexed by: all of it at once, and each word.
    fn keys(&self) -> impl Iterator<Item = u64> {
        let whole = FxBuildHasher.hash_one((&self.runs, &self.rest));
        std::iter::once(whole)
            .chain(self.places.iter().chain(&self.runs).chain(&self.rest).copied())
            .map(|key| key ^ self.class)
    }
}

/// How much two sorted sets share, from 0 to 1.
fn dice(a: &[u64], b: &[u64]) -> f64 {
    match a.len() + b.len() {
        0 => 1.0,
        total => 2.0 * a.iter().filter(|word| b.binary_search(word).is_ok()).count() as f64 / total as f64,
    }
}

/// The words that a job's tests must have, in any runner's spelling.
fn focus_words<'a>(job: &Job<'a>) -> impl Iterator<Item = &'a str> {
    const GENERIC: [&str; 5] = ["Feature", "NodeFeature", "containsAny", "isSubsetOf", "isEmpty"];
    let in_word =
        |word: Node<'a>| Role::in_text(word.text()).map(move |(role, found)| (role, &word.text()[found.value]));
    let in_variable =
        |(name, value): (Node, Node<'a>)| Some((Role::of_set_variable(name.text(), value.text())?.1, value.text()));
    let of_container = move |container: Container<'a>| {
        let filters = container.words().flat_map(in_word).chain(container.variables().filter_map(in_variable));
        filters.filter_map(|(role, filter)| (role != Role::Skip).then_some(filter))
    };
    let words = job
        .containers()
        .flat_map(of_container)
        .flat_map(|focus| focus.split(|c: char| !c.is_alphanumeric() && c != '!'));
    words.filter(|word| word.len() > 2 && !word.starts_with('!') && !GENERIC.contains(word))
}

/// Jobs without a partner, indexed by their features.
struct Pool {
    jobs: Vec<(usize, Features)>,
    having: FxHashMap<u64, Vec<usize>>,
}

impl Pool {
    fn new(jobs: Vec<(usize, &Job)>) -> Self {
        Self::of(jobs.into_par_iter().map(|(index, job)| (index, Features::of(job))).collect())
    }

    fn of(jobs: Vec<(usize, Features)>) -> Self {
        let mut having = FxHashMap::<_, Vec<_>>::default();
        for (position, (_, features)) in jobs.iter().enumerate() {
            features.keys().for_each(|key| having.entry(key).or_default().push(position));
        }
        Self { jobs, having }
    }

    /// The jobs alike enough to be this one, each with its likeness.
    fn matches(&self, features: &Features) -> Vec<(f64, usize)> {
        self.candidates(features).filter_map(|(index, other)| Some((other.succession(features)?, *index))).collect()
    }

    fn candidates(&self, features: &Features) -> impl Iterator<Item = &(usize, Features)> {
        let mut lists: Vec<&Vec<usize>> = features.keys().filter_map(|key| self.having.get(&key)).collect();
        lists.sort_by_key(|list| list.len());
        let mut candidates: Vec<usize> = lists.into_iter().flatten().copied().take(4 * CANDIDATES).collect();
        let mut seen = rustc_hash::FxHashSet::default();
        candidates.retain(|position| seen.len() < CANDIDATES && seen.insert(*position));
        candidates.into_iter().map(|position| &self.jobs[position])
    }
}
