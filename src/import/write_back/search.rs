//! Tries the proposed changes, and keeps those that bring the jobs nearer to what is wanted.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::layers::Layers;
use super::mismatch::Mismatch;
use super::{lines, settings};
use crate::compare::{Item, Part};
use crate::generate::render::Preview;
use crate::syntax::edit::toml::Step;
use crate::syntax::yaml::Value;

/// A shared line is given up once it has failed this many more jobs than it has helped.
const PATIENCE: usize = 5;

/// A job as it should be.
pub struct Wanted {
    pub item: Item,
    pub is_changed: bool,
    pub is_new: bool,
}

struct Search<'m, 'w> {
    layers: Layers<'m>,
    /// `None` for a job that should not be there.
    wanted: Vec<Option<&'w Wanted>>,
    distances: Vec<usize>,
    /// The jobs that are worked on, each with the topics of the fields that differed.
    changing: BTreeMap<usize, Vec<String>>,
    jobs_named: FxHashMap<&'m str, usize>,
}

/// Goes on until nothing helps. Every change that is kept lessens the sum of the distances, so this ends.
pub fn mend<'m>(mut layers: Layers<'m>, wanted: Vec<Option<&Wanted>>) -> Layers<'m> {
    let is_changed = |job: &usize| wanted[*job].is_some_and(|it| it.is_changed);
    (0..wanted.len()).filter(is_changed).for_each(|job| layers.heed_overruled(job));
    let mut jobs_named = FxHashMap::<&str, usize>::default();
    layers.jobs.iter().for_each(|job| *jobs_named.entry(&job.subject().name).or_default() += 1);
    let mut search = Search { layers, wanted, distances: Vec::new(), changing: BTreeMap::new(), jobs_named };
    search.distances = search.layers.jobs.iter().enumerate().map(|(job, it)| search.distance(job, &it.now)).collect();
    loop {
        let before = search.distances.clone();
        // Shared lines come first for every job, before any gets a setting that would hide one.
        let mut refused = FxHashSet::default();
        search.unfinished().into_iter().for_each(|job| while search.change_line(job, &mut refused) {});
        for job in search.unfinished() {
            search.drop_mixins(job, |_, before, after| after < before);
            while search.add_setting(job) {}
        }
        if search.distances == before || search.distances.iter().all(|distance| *distance == 0) {
            break;
        }
    }
    std::mem::take(&mut search.changing).iter().for_each(|(job, topics)| search.prune(*job, topics));
    search.layers
}

impl<'w> Search<'_, 'w> {
    fn mismatch<'v>(&self, job: usize, now: &'v Value) -> Mismatch<'v>
    where
        'w: 'v,
    {
        Mismatch::between(
            Part::Job(self.layers.jobs[job].kind()).position(),
            now,
            self.wanted[job].map_or(now, |it| &it.item.value),
        )
    }

    /// The jobs that are new or not as wanted, which from now on are worked on.
    fn unfinished(&mut self) -> Vec<usize> {
        let jobs =
            Vec::from_iter((0..self.distances.len()).filter(|job| self.distances[*job] > 0 || self.is_new(*job)));
        for &job in &jobs {
            if !self.changing.contains_key(&job) {
                self.layers.add_own_tables(job, self.jobs_named[&*self.layers.jobs[job].subject().name] > 1);
            }
            let fields = self.mismatch(job, &self.layers.jobs[job].now.job).fields();
            let topics = Vec::from_iter(fields.iter().map(settings::topic_of_field));
            self.changing.entry(job).or_default().extend(topics);
        }
        jobs
    }

    fn is_new(&self, job: usize) -> bool {
        self.wanted[job].is_some_and(|it| it.is_new)
    }

    /// A tab on a generated board does not show in the job, so its loss counts here.
    fn distance(&self, job: usize, preview: &Preview) -> usize {
        if preview.tabs < self.layers.jobs[job].now.tabs {
            usize::MAX
        } else {
            self.mismatch(job, &preview.job).distance()
        }
    }

    /// Gives a table a new value, if that helps `job` as `is_enough` asks, and over twice as many jobs as it fails.
    /// Those few then get a setting of their own.
    fn attempt(&mut self, job: usize, table: usize, value: Value, is_enough: impl Fn(Mismatch) -> bool) -> bool {
        let Some(own) = self.layers.preview(job, table, &value).filter(|_| !self.layers.tables[table].path.is_empty())
        else {
            return false;
        };
        let distance = self.distance(job, &own);
        if distance >= self.distances[job] || !is_enough(self.mismatch(job, &own.job)) {
            return false;
        }
        let (mut gain, mut failed) = ((self.distances[job] - distance) as isize, 0);
        let mut outcomes = vec![(job, own, distance)];
        for &other in self.layers.tables[table].jobs.iter().filter(|other| **other != job) {
            let now = &self.layers.jobs[other].now;
            let Some(preview) = self.layers.preview(other, table, &value).filter(|it| it.tabs >= now.tabs) else {
                return false;
            };
            if preview.job == now.job {
                continue;
            }
            let distance = self.distance(other, &preview);
            gain += self.distances[other] as isize - distance as isize;
            failed += usize::from(distance >= self.distances[other] && distance > 0);
            outcomes.push((other, preview, distance));
            if 2 * failed > outcomes.len() + PATIENCE {
                return false;
            }
        }
        let is_kept = gain > 0 && 3 * failed < outcomes.len();
        if is_kept {
            self.layers.tables[table].value = value;
            outcomes
                .into_iter()
                .for_each(|(job, now, far)| (self.layers.jobs[job].now, self.distances[job]) = (now, far));
        }
        is_kept
    }

    fn change_line(&mut self, job: usize, refused: &mut FxHashSet<(usize, Value)>) -> bool {
        if self.distances[job] == 0 {
            return false;
        }
        let now = self.layers.jobs[job].now.job.clone();
        self.mismatch(job, &now).fields().iter().any(|field| {
            let mut proposals = lines::propose(field, &self.layers, job).into_iter();
            proposals.any(|it| refused.insert(it.clone()) && self.attempt(job, it.0, it.1, |_| true))
        })
    }

    fn add_setting(&mut self, job: usize) -> bool {
        let now = self.layers.jobs[job].now.job.clone();
        self.mismatch(job, &now).fields().iter().any(|field| {
            let is_mended = |left: Mismatch| left.fields().iter().all(|other| other.path != field.path);
            self.places(job, field).into_iter().any(|table| {
                let mut ways = self.ways(job, table, field).into_iter();
                ways.any(|value| self.attempt(job, table, value, is_mended))
            })
        })
    }

    /// The tables that could take a setting, the best first: the widest whose every job is changing, then the job's own
    /// that speaks of the field already, then its others.
    fn places(&self, job: usize, field: &Mismatch) -> Vec<usize> {
        let (topic, tables) = (settings::topic_of_field(field), &self.layers.tables);
        let is_shared = |jobs: &[usize]| jobs.len() > 1 && jobs.iter().all(|job| self.distances[*job] > 0);
        let mut places = Vec::from_iter(self.layers.jobs[job].tables.iter().rev().copied());
        places.retain(|table| tables[*table].is_own || is_shared(&tables[*table].jobs));
        places.sort_by_key(|table| {
            let table = &tables[*table];
            let is_new = table.written.is_none();
            (
                std::cmp::Reverse(table.jobs.len()),
                !settings::speaks_of(&table.value, &topic),
                is_new,
                is_new && table.path.len() < 3,
            )
        });
        places
    }

    /// What a table could become. Only a job's own may replace a list that it could edit, or start over on the field.
    fn ways(&self, job: usize, table: usize, field: &Mismatch) -> Vec<Value> {
        let (stated, topic) = (&self.layers.tables[table], settings::topic_of_field(field));
        let mut ways = settings::edits(field, &stated.value);
        if stated.is_own && settings::speaks_of(&stated.value, &topic) {
            let cleared = settings::without(&stated.value, &topic);
            let before = self.layers.preview(job, table, &cleared).map(|preview| preview.job).unwrap_or_default();
            let mut fields = self.mismatch(job, &before).fields();
            fields.retain(|other| settings::topic_of_field(other) == topic);
            match &fields[..] {
                [] => ways.insert(0, cleared),
                [field] => {
                    ways.extend(settings::edits(field, &cleared).into_iter().chain([settings::whole(field, &cleared)]))
                }
                _ => ways.push(fields.iter().fold(cleared, |table, field| settings::whole(field, &table))),
            }
        }
        ways.extend((stated.is_own || ways.is_empty()).then(|| settings::whole(field, &stated.value)));
        ways
    }

    /// Takes out of a job's own `use` each mixin that `may_go`, given its table and the distances with and without it.
    fn drop_mixins(&mut self, job: usize, may_go: impl Fn(&Value, usize, usize) -> bool) {
        for table in self.layers.jobs[job].tables.clone() {
            let used = if self.layers.tables[table].is_own {
                self.layers.tables[table].value.get("use").clone()
            } else {
                continue;
            };
            for (index, name) in used.one_or_more().iter().enumerate().rev() {
                let (tables, mixin) = (&self.layers.tables, [Step::Key("mixin"), Step::Key(name.text())]);
                let (own, rest): (Vec<usize>, Vec<usize>) =
                    self.layers.jobs[job].tables.iter().partition(|it| tables[**it].path.starts_with(&mixin));
                let users = self.layers.tables_of(job).filter(|it| it.value.get("use").one_or_more().contains(name));
                let is_plain = users.count() == 1 && own.iter().all(|it| tables[*it].value.get("use").is_null());
                let Some(preview) = self.layers.preview_of(job, rest.iter().map(|it| &tables[*it].value)) else {
                    continue;
                };
                let distance = self.distance(job, &preview);
                if is_plain && own.iter().any(|it| may_go(&tables[*it].value, self.distances[job], distance)) {
                    let line = [Step::Key("use"), Step::Index(index)];
                    self.layers.tables[table].value =
                        lines::without(&tables[table].value, &line[..1 + usize::from(used.is_list())]);
                    own.iter().for_each(|it| self.layers.tables[*it].jobs.retain(|other| *other != job));
                    (self.layers.jobs[job].tables, self.layers.jobs[job].now, self.distances[job]) =
                        (rest, preview, distance);
                }
            }
        }
    }

    /// Takes out of a job's own tables what no longer makes a difference: anything of a new job, and else what is about
    /// these topics.
    fn prune(&mut self, job: usize, topics: &[String]) {
        let is_new = self.is_new(job);
        let is_at_issue = |line: &Vec<Step>| is_new || topics.contains(&settings::topic(line));
        self.drop_mixins(job, |mixin, _, after| after == 0 && settings::lines_of(mixin).iter().any(is_at_issue));
        for table in self.layers.jobs[job].tables.clone() {
            let stated = self.layers.tables[table].value.clone();
            let mut lines: Vec<Vec<Step>> = settings::lines_of(&stated);
            lines.retain(|line| self.layers.tables[table].is_own && is_at_issue(line));
            // From the end, so that no index moves.
            for line in lines.iter().rev().filter(|line| !lines::has_comment(&stated, line)) {
                let value = lines::without(&self.layers.tables[table].value, line);
                let preview = self.layers.preview(job, table, &value);
                if self.distances[job] == 0 && preview.is_some_and(|preview| self.distance(job, &preview) == 0) {
                    self.layers.tables[table].value = value;
                }
            }
        }
    }
}
