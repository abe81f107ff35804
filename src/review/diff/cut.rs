//! Knows a release cut for what it is: a new release's forks, the older ones aged, and the oldest dropped.

use std::collections::BTreeSet;

use jiff::civil::Date;
use rustc_hash::{FxHashMap, FxHashSet};

use super::model::{Cut, Field, JobChange, Missing, OldNew, Origin, Part};
use crate::base::finding::Finding;
use crate::compare::{self, edits, fields};
use crate::lint::Audit;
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
    /// Whether names such as `-beta` pass to other releases, as they do at a cut or on their own.
    is_rotation: bool,
}

impl<'t> ReleaseChanges<'t> {
    pub fn of(change: &Comparison<'t>, pairs: &[Pair<'t>]) -> Self {
        let views = change.views();
        let moved = pairs.iter().map(|pair| pair.map(|job| job?.release())).filter(OldNew::differs);
        let moved: BTreeSet<Version> = moved.flat_map(|releases| [releases.old, releases.new]).flatten().collect();
        let mut releases = Self { views, forked: BTreeSet::new(), dropped: BTreeSet::new(), is_rotation: false };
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
        releases.is_rotation = !releases.forked.is_empty() || pairs.iter().any(|pair| passes_tier(*pair));
        releases
    }

    /// A cut passes a name such as `-beta` on to the next release, and the job that bore it is now `-stable1`.
    pub fn follow(&self, pairs: &mut Vec<Pair<'t>>) {
        if !self.is_rotation {
            return;
        }
        let is_loose = |pair: &mut Pair| {
            let is_fork = |(job, view): &(Option<&Job>, &View)| {
                job.is_some_and(|it| has_tier(it) || view.master_of(it).is_some())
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
            (Some(old), Some(new)) if self.is_rotation && old.release() == new.release() => {
                let is_own = change.fields.iter().all(|field| field.origin == Origin::Own) && !change.stage.differs();
                (is_own && lasting_name(old) == lasting_name(new) && is_aged(old, new)).then_some(Part::Rotated)
            }
            _ => None,
        }
    }

    pub fn cuts(&self, today: Date) -> Vec<Cut> {
        let jobs = self.views.new.jobs();
        let cut = |&release: &Version| {
            let forks = jobs.iter().filter(|job| job.release() == Some(release));
            let forked: FxHashSet<_> = forks.filter_map(|job| Some(self.views.new.master_of(job)?.id)).collect();
            let missing = jobs.iter().filter(|job| fork::is_marked(job) && !forked.contains(&job.id));
            let missing =
                missing.map(|job| Missing { name: job.name.to_owned(), kind: job.kind, stage: self.stage_of(job) });
            Cut { release, missing: missing.collect(), findings: self.findings(release, today) }
        };
        self.forked.iter().map(cut).collect()
    }

    /// Being what the forker would make is not being right. A fault that the master job has too is no news.
    fn findings(&self, release: Version, today: Date) -> Vec<Finding> {
        let view = self.views.new;
        let mut findings = Audit::of(view, today).verdict().map(|it| it.findings).unwrap_or_default();
        let known = FxHashSet::from_iter(findings.iter().filter_map(|it| Some((it.rule, it.job.as_ref()?.id?))));
        findings.retain(|finding| {
            let job = finding.job.as_ref().and_then(|job| view.jobs().get(job.id?.0));
            let master = job.filter(|job| job.release() == Some(release)).and_then(|job| view.master_of(job));
            master.is_some_and(|master| !known.contains(&(finding.rule, master.id)))
        });
        findings
    }

    fn stage_of(&self, master: &'t Job<'t>) -> Option<Stage> {
        Standing::of(self.views.new, master, &self.views.new.snapshot.settings).reads_as()
    }
}

/// What the jobs of one release are known by, however old it is.
fn lasting_name<'a>(job: &Job<'a>) -> (JobKind, &'a str, String) {
    (job.kind, job.repo, without_tiers(job.name, job))
}

/// A tier is a word of its own, or follows a marker's prefix as in `k8sbeta`.
fn without_tiers(text: &str, job: &Job) -> String {
    let release = &job.conventions.release;
    let is_tier = |word: &str| {
        let word = word.strip_prefix(release.marker_prefix.trim_end_matches('-')).unwrap_or(word);
        release.fork_suffixes.iter().any(|tier| tier == word)
    };
    Vec::from_iter(text.split('-').filter(|word| !is_tier(word))).join("-")
}

fn has_tier(job: &Job) -> bool {
    without_tiers(job.name, job) != job.name
}

/// Whether the name of a tier now stands for another release, or a release's job has another tier.
fn passes_tier(pair: Pair) -> bool {
    let Some((old, new)) = pair.old.zip(pair.new).filter(|(_, new)| has_tier(new)) else { return false };
    let releases = OldNew { old, new }.map(Job::release);
    !releases.either(Option::is_none)
        && (releases.differs() || old.name != new.name && lasting_name(old) == lasting_name(new))
}

/// Whether a job only takes its next tier and schedule, once or, where cuts were missed, a few times.
fn is_aged(old: &Job, new: &Job) -> bool {
    // Where a generator gives each tier its schedule, no annotation foretells the next.
    let is_of_tier = |field: &Field| {
        old.name != new.name && ["interval", "cron"].contains(&&*field.path)
            || !field.value.as_ref().map(|it| without_tiers(&edits::shown(it), new)).differs()
    };
    let mut expected = compare::decode_job(old);
    old.conventions.release.fork_suffixes.iter().any(|_| {
        fork::rotate(&mut expected, old.conventions);
        beyond(expected.clone(), old, new).iter().all(is_of_tier)
    })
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
