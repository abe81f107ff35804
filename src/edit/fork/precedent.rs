//! The branch that was cut before, and which of its jobs came from which of the default branch's.

use std::cmp::Reverse;

use super::branch::{Branch, Kind, Step, Token};
use crate::compare::pair_by;
use crate::model::prow::{Container, Job, JobKind};
use crate::model::twin;
use crate::syntax::yaml::Value;
use crate::tree::View;

pub struct Precedent<'a> {
    pub step: Step,
    pub pairs: Vec<Pair<'a>>,
    /// The earlier branch's jobs that the default branch lacks.
    pub strays: Vec<&'a Job<'a>>,
}

#[derive(Clone, Copy)]
pub struct Pair<'a> {
    pub trunk: &'a Job<'a>,
    pub release: &'a Job<'a>,
}

impl<'a> Precedent<'a> {
    /// The newest branch of the series before `new`, or else the oldest after it.
    pub fn find(view: &'a View<'a>, jobs: &[&'a Job<'a>], repo: &str, new: &Branch) -> Option<Self> {
        let trunks = &view.tree.conventions().policy.main_branches;
        let names = std::collections::BTreeSet::from_iter(jobs.iter().flat_map(|job| job.named_branches()));
        let steps = names.iter().filter_map(|name| Step::new(name.parse().ok()?, new, trunks));
        let steps = steps.filter(|step| step.from != step.to && jobs.iter().any(|job| is_for(job, step)));
        let (older, newer): (Vec<_>, Vec<_>) = steps.partition(|step| step.from < step.to);
        let step = older.into_iter().max_by_key(|it| it.from).or(newer.into_iter().min_by_key(|it| it.from))?;

        let is_its_own = |job: &&Job| is_for(job, &step) && job.named_branches().len() == 1 && !job.is_for_trunk();
        let mut released = Vec::from_iter(jobs.iter().copied().filter(is_its_own));
        let mut trunk = Vec::from_iter(jobs.iter().copied().filter(|job| job.is_for_trunk()));
        // A periodic may start in another repository, such as the one that builds its cluster.
        let guests =
            view.jobs().iter().filter(|it| it.kind == JobKind::Periodic && it.own_repo().as_deref() != Some(repo));
        let clones = |job: &Job, branch: &str| {
            job.refs().any(|it| repo.rsplit_once('/') == Some((it.org, it.repo)) && it.base_ref().text() == branch)
        };
        let is_among = |job: &Job, jobs: &[&Job]| jobs.iter().any(|it| it.path() == job.path());
        let released_guests = guests.clone().filter(|job| clones(job, step.earlier.name()) && is_among(job, &released));
        let released_guests = Vec::from_iter(released_guests.filter(|job| is_named_for(job, &step)));
        if !released_guests.is_empty() {
            let is_on_trunk = |job: &&Job| trunks.iter().any(|name| clones(job, name)) && is_among(job, &trunk);
            trunk.extend(Vec::from_iter(guests.filter(is_on_trunk)));
            released.extend(released_guests);
        }
        // Of two jobs with one name, the one beside the earlier branch's is meant.
        trunk.sort_by_key(|job| !released.iter().any(|it| it.path().parent() == job.path().parent()));

        let partners = partners(&step, &trunk, &released);
        let (mut pairs, mut strays) = (Vec::new(), Vec::new());
        for (release, partner) in released.into_iter().zip(partners) {
            match partner {
                Some(at) => pairs.push(Pair { trunk: trunk[at], release }),
                None => strays.push(release),
            }
        }
        Some(Self { step, pairs, strays })
    }

    pub fn pair_of(&self, trunk: &Job) -> Option<Pair<'a>> {
        self.pairs.iter().copied().find(|pair| pair.trunk.id == trunk.id)
    }

    /// Of the forked jobs of its kind in its file, or else its directory, the one whose name is most like its own.
    pub fn nearest(&self, job: &Job) -> Option<Pair<'a>> {
        let is_near = |it: &&Pair| (it.trunk.kind, it.trunk.path().parent()) == (job.kind, job.path().parent());
        let shared = |name: &str| name.split('-').filter(|word| job.name.split('-').any(|it| it == *word)).count();
        let distance = |it: &Pair| (it.trunk.path() != job.path(), Reverse(shared(it.trunk.name)), it.trunk.name.len());
        self.pairs.iter().filter(is_near).copied().min_by_key(distance)
    }

    /// A job with no earlier fork is newer than that cut, or was left out of it. It is taken for new if it is a required
    /// presubmit or the twin of one, or if the earlier branch has it for another version.
    pub fn would_fork(&self, job: &Job, jobs: &[&Job]) -> bool {
        let is_required = |job: &Job| {
            let triggers = job.triggers();
            job.kind == JobKind::Presubmit
                && triggers.starts_by_itself()
                && !triggers.optional.is_true()
                && !triggers.skip_report.is_true()
        };
        let family = |job: &Job| (job.kind, words(&self.step, job, &ANY_VERSION).join("-"));
        let mut released = self.pairs.iter().map(|it| it.release).chain(self.strays.iter().copied());
        jobs.iter().any(|it| is_required(it) && twin::stem(it.name) == twin::stem(job.name))
            || released.any(|it| family(it) == family(job))
    }
}

const ANY_VERSION: [Kind; 4] = [Kind::Trunk, Kind::Branch, Kind::Release, Kind::OtherVersion];

/// The words of a job's name, without some kinds. `latest` stands where a fork has a version.
fn words<'a>(step: &Step, job: &Job<'a>, dropped: &[Kind]) -> Vec<&'a str> {
    let is_dropped = |it: &Token| dropped.contains(if it.text == "latest" { &Kind::OtherVersion } else { &it.kind });
    step.tokens(job.name).iter().filter(|it| it.kind != Kind::Mark && !is_dropped(it)).map(|it| it.text).collect()
}

/// For each of `released`, the position of its job in `trunk`: by name, or else by a command that no other job has.
fn partners<'a>(step: &Step, trunk: &[&'a Job<'a>], released: &[&'a Job<'a>]) -> Vec<Option<usize>> {
    // Such as the API version that the branch serves.
    let marks_release = |word: &str| {
        let has_it = |job: &&Job| job.name.split('-').any(|it| it == word);
        let beside = |job: &&&Job| released.iter().any(|it| it.path().parent() == job.path().parent());
        released.len() > 1 && released.iter().all(has_it) && !trunk.iter().filter(beside).any(has_it)
    };
    let likeness =
        |job: &Job, words: Vec<&str>| Value::list([job.kind.name()].into_iter().chain(words).map(Value::from));
    let name = |job: &Job<'a>, dropped: &[Kind]| {
        likeness(job, words(step, job, dropped).into_iter().filter(|word| !marks_release(word)).collect())
    };
    let command = |job: &&Job| likeness(job, job.containers().flat_map(Container::words).map(|it| it.text()).collect());
    let commands = [trunk, released].map(|jobs| Vec::from_iter(jobs.iter().map(command)));
    let is_unique = |command: &Value| commands.iter().all(|all| all.iter().filter(|it| *it == command).count() == 1);
    pair_by(
        trunk,
        released,
        &[
            &|job| name(job, &ANY_VERSION[..2]),
            &|job| name(job, &ANY_VERSION[..3]),
            &|job| if job.name.contains("latest") { Value::default() } else { name(job, &ANY_VERSION) },
            &|job| Some(command(job)).filter(is_unique).unwrap_or_default(),
        ],
    )
}

/// Whether a job of the repository is there for the step's earlier branch. A periodic that does not say so in its name
/// or its file's only uses that branch as a tool.
pub fn is_for(job: &Job, step: &Step) -> bool {
    job.named_branches().iter().any(|name| name == step.earlier.name())
        && (job.kind != JobKind::Periodic || is_named_for(job, step))
}

fn is_named_for(job: &Job, step: &Step) -> bool {
    step.is_in(job.name) || job.path().file_name().is_some_and(|name| step.is_in(&name.to_string_lossy()))
}
