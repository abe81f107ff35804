//! Knows a release cut for what it is: a new release's forks, the older ones aged, and the oldest dropped.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::model::{Cut, Field, JobChange, Missing, OldNew, Origin, Part};
use crate::compare::{self, fields};
use crate::model::fork;
use crate::model::prow::{Job, JobKind, schema};
use crate::model::testgrid::annotation::DASHBOARDS;
use crate::promotion::Standing;
use crate::settings::{Stage, Version};
use crate::syntax::yaml::Value;
use crate::tree::{Comparison, View};

type Pair<'t> = OldNew<Option<&'t Job<'t>>>;

/// The releases whose forks come and go.
pub struct ReleaseChanges<'t> {
    views: OldNew<&'t View<'t>>,
    forked: BTreeSet<Version>,
    dropped: BTreeSet<Version>,
}

impl<'t> ReleaseChanges<'t> {
    pub fn of(change: &Comparison<'t>, pairs: &[Pair<'t>]) -> Self {
        let views = change.views();
        let moved = pairs.iter().map(|pair| pair.map(|job| job?.release())).filter(OldNew::differs);
        let moved: BTreeSet<Version> = moved.flat_map(|releases| [releases.old, releases.new]).flatten().collect();
        let mut releases = Self { views, forked: BTreeSet::new(), dropped: BTreeSet::new() };
        for release in moved {
            let jobs = views.map(|view| Vec::from_iter(view.jobs().iter().filter(|it| it.release() == Some(release))));
            let names = jobs.as_ref().map(|jobs| jobs.iter().map(|job| lasting_name(job)).collect::<FxHashSet<_>>());
            let forks = jobs.as_ref().zip(views).map(|(jobs, view)| {
                let forks = jobs.iter().filter(|job| view.master_of(job).is_some());
                forks.map(|job| lasting_name(job)).collect::<FxHashSet<_>>()
            });
            // A job does not come or go when its master gains or loses the mark.
            if forks.old.is_empty() && !forks.new.is_empty() && forks.new.is_disjoint(&names.old) {
                releases.forked.insert(release);
            } else if forks.new.is_empty() && !forks.old.is_empty() && forks.old.is_disjoint(&names.new) {
                releases.dropped.insert(release);
            }
        }
        releases
    }

    /// A cut passes a name such as `-beta` on to the next release, and the job that bore it is now `-stable1`.
    pub fn follow(&self, pairs: &mut Vec<Pair<'t>>) {
        if self.forked.is_empty() {
            return;
        }
        let is_loose = |pair: &mut Pair| {
            let is_fork = |(job, view): &(Option<&Job>, &View)| {
                job.is_some_and(|job| {
                    job.conventions.release.without_tier(job.name) != job.name || view.master_of(job).is_some()
                })
            };
            let releases = pair.map(|job| job.map(Job::release));
            releases.differs() && !releases.either(|it| *it == Some(None)) && pair.zip(self.views).either(is_fork)
        };
        let loose: Vec<Pair> = pairs.extract_if(.., is_loose).collect();
        let mut waiting = FxHashMap::<_, Vec<&Job>>::default();
        for old in loose.iter().filter_map(|pair| pair.old) {
            waiting.entry((lasting_name(old), old.release())).or_default().push(old);
        }
        for new in loose.iter().filter_map(|pair| pair.new) {
            let old = waiting.get_mut(&(lasting_name(new), new.release())).and_then(Vec::pop);
            pairs.push(OldNew { old, new: Some(new) });
        }
        pairs.extend(waiting.into_values().flatten().map(|old| OldNew { old: Some(old), new: None }));
    }

    /// Notes the job's part in the cut, unless more happens to it than a cut explains.
    pub fn explain(&self, pair: Pair<'t>, change: JobChange) -> JobChange {
        let release = pair.new.or(pair.old).and_then(Job::release);
        match release.and_then(|release| self.part(pair, &change, release)) {
            None => change,
            part => JobChange { part, release, ..change },
        }
    }

    fn part(&self, pair: Pair<'t>, change: &JobChange, release: Version) -> Option<Part> {
        match (pair.old, pair.new) {
            (Some(_), None) => self.dropped.contains(&release).then_some(Part::Dropped),
            (None, Some(job)) if self.forked.contains(&release) => {
                let master = self.views.new.master_of(job)?;
                let mut fields = departures(master, job, release);
                // A tab that is written by hand is not forked, and no comparison of the jobs shows that.
                let stages = OldNew { old: self.stage_of(master), new: change.stage.new };
                let is_told = fields.iter().any(|field| field.path.ends_with(DASHBOARDS));
                let on_boards = stages.map(|stage| stage.filter(|it| matches!(it, Stage::Informing | Stage::Blocking)));
                if on_boards.differs() && !is_told {
                    let names = on_boards.map(|stage| Value::from(stage.unwrap_or(Stage::Unlisted).name()));
                    fields.push(fields::whole("stage", names.as_ref()));
                }
                Some(Part::Forked { master: master.name.to_owned(), fields })
            }
            (Some(old), Some(new)) if !self.forked.is_empty() => {
                let mut expected = compare::decode_job(old);
                fork::rotate(&mut expected, old.conventions);
                let is_own = change.fields.iter().all(|field| field.origin == Origin::Own) && !change.stage.differs();
                (is_own && lasting_name(old) == lasting_name(new) && beyond(expected, old, new).is_empty())
                    .then_some(Part::Rotated)
            }
            _ => None,
        }
    }

    pub fn cuts(&self) -> Vec<Cut> {
        let jobs = self.views.new.jobs();
        let cut = |&release: &Version| {
            let forks = jobs.iter().filter(|job| job.release() == Some(release));
            let forked: FxHashSet<_> = forks.filter_map(|job| Some(self.views.new.master_of(job)?.id)).collect();
            let missing = jobs.iter().filter(|job| fork::is_marked(job) && !forked.contains(&job.id));
            let missing =
                missing.map(|job| Missing { name: job.name.to_owned(), kind: job.kind, stage: self.stage_of(job) });
            Cut { release, missing: missing.collect() }
        };
        self.forked.iter().map(cut).collect()
    }

    fn stage_of(&self, master: &'t Job<'t>) -> Option<Stage> {
        Standing::of(self.views.new, master, &self.views.new.snapshot.settings).reads_as()
    }
}

/// What the jobs of one release are known by, however old it is.
fn lasting_name<'a>(job: &Job<'a>) -> (JobKind, &'a str, &'a str) {
    (job.kind, job.repo, job.conventions.release.without_tier(job.name))
}

/// Where a fork differs from what the forker makes of its master.
fn departures(master: &Job, job: &Job, release: Version) -> Vec<Field> {
    let mut expected = compare::decode_job(master);
    fork::fork(&mut expected, master, release, job);
    // Where the registry lacks the master's tag for this release, the forker takes the latest that it has.
    let variant = format!("-{release}");
    let mut fields = beyond(expected, master, job);
    fields.retain(|it| it.new_tag().is_none() || it.value.either(|image| !image.text().ends_with(&variant)));
    fields
}

/// How `job` differs from `expected`, which was made from `source`.
fn beyond(expected: Value, source: &Job, job: &Job) -> Vec<Field> {
    let values = OldNew { old: (expected, source), new: (compare::decode_job(job), job) }.map(|(mut value, job)| {
        value = compare::without_defaults(job.kind, value);
        value.remove("name");
        // Both tools write these back empty, or not at all.
        value.slot("labels").entries_mut();
        value.slot("annotations").entries_mut().retain(|(_, text)| !text.text().is_empty());
        value
    });
    fields::between("", schema::shape(job.kind.name()), values.as_ref())
}
