//! Tries the proposed changes, and keeps those that bring the jobs nearer to what is wanted.

use rustc_hash::{FxHashMap, FxHashSet};

use super::layers::Layers;
use super::mismatch::Mismatch;
use super::{lines, settings};
use crate::compare::Part;
use crate::generate::render::Preview;
use crate::syntax::edit::toml::Step;
use crate::syntax::yaml::Value;

/// A shared line is given up once this many more jobs have changed in vain than have gained.
const PATIENCE: usize = 3;

struct Search<'m, 'w> {
    layers: Layers<'m>,
    /// `None` for a job that should not be there.
    wanted: Vec<Option<&'w Value>>,
    distances: Vec<usize>,
    /// For a shared table, the job that last stood against a change. Asking it first spares asking all the others.
    objectors: FxHashMap<usize, usize>,
}

/// Goes on until nothing helps. Every change that is kept lessens a distance, so this ends.
pub fn mend<'m>(layers: Layers<'m>, wanted: Vec<Option<&Value>>) -> Layers<'m> {
    let mut search = Search { layers, wanted, distances: Vec::new(), objectors: FxHashMap::default() };
    search.distances = search.layers.jobs.iter().enumerate().map(|(job, it)| search.distance(job, &it.now)).collect();
    let changing = Vec::from_iter((0..search.distances.len()).filter(|job| search.distances[*job] > 0));
    let mut namesakes = FxHashMap::<&str, usize>::default();
    search.layers.jobs.iter().for_each(|job| *namesakes.entry(&job.subject().name).or_default() += 1);
    let mut topics = Vec::new();
    for &job in &changing {
        search.layers.add_own_tables(job, namesakes[&*search.layers.jobs[job].subject().name] > 1);
        let fields = search.mismatch(job, &search.layers.jobs[job].now.job).fields();
        topics.push(Vec::from_iter(fields.iter().map(settings::topic_of_field)));
    }
    loop {
        let before = search.distances.clone();
        // Shared lines come first for every job, before any gets a setting that would hide one.
        let mut refused = FxHashSet::default();
        changing.iter().for_each(|&job| while search.change_line(job, &mut refused) {});
        changing.iter().for_each(|&job| while search.add_setting(job) {});
        if search.distances == before || search.distances.iter().all(|distance| *distance == 0) {
            break;
        }
    }
    changing.iter().zip(topics).for_each(|(&job, topics)| search.prune(job, &topics));
    search.layers
}

impl<'w> Search<'_, 'w> {
    fn mismatch<'v>(&self, job: usize, now: &'v Value) -> Mismatch<'v>
    where
        'w: 'v,
    {
        Mismatch::between(Part::Job(self.layers.jobs[job].kind()).position(), now, self.wanted[job].unwrap_or(now))
    }

    /// A tab on a generated board does not show in the job, so its loss counts here.
    fn distance(&self, job: usize, preview: &Preview) -> usize {
        if preview.tabs < self.layers.jobs[job].now.tabs {
            usize::MAX
        } else {
            self.mismatch(job, &preview.job).distance()
        }
    }

    /// Gives a table a new value, if that helps `job` as `is_enough` asks, harms no job, and helps most that it changes.
    fn attempt(&mut self, job: usize, table: usize, value: Value, is_enough: impl Fn(Mismatch) -> bool) -> bool {
        let Some(own) = self.layers.preview(job, table, &value).filter(|_| !self.layers.tables[table].path.is_empty())
        else {
            return false;
        };
        let distance = self.distance(job, &own);
        if distance >= self.distances[job] || !is_enough(self.mismatch(job, &own.job)) {
            return false;
        }
        let (mut outcomes, mut in_vain, objector) =
            (vec![(job, own, distance)], 0, self.objectors.get(&table).copied());
        let others = self.layers.tables[table].jobs.iter().copied().filter(|other| Some(*other) != objector);
        for other in objector.into_iter().chain(others).filter(|other| *other != job) {
            let preview = self.layers.preview(other, table, &value);
            let now = &self.layers.jobs[other].now;
            if preview.as_ref().is_some_and(|it| it.job == now.job && it.tabs == now.tabs) {
                continue;
            }
            let distance = preview.as_ref().map_or(usize::MAX, |preview| self.distance(other, preview));
            in_vain += usize::from(distance == self.distances[other] && distance > 0);
            if distance > self.distances[other] || 2 * in_vain > outcomes.len() + PATIENCE {
                self.objectors.insert(table, other);
                return false;
            }
            outcomes.extend(preview.map(|preview| (other, preview, distance)));
        }
        let helps_most = 2 * in_vain < outcomes.len();
        if helps_most {
            self.layers.tables[table].value = value;
            outcomes
                .into_iter()
                .for_each(|(job, now, far)| (self.layers.jobs[job].now, self.distances[job]) = (now, far));
        }
        helps_most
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
        places.retain(|table| tables[*table].is_own() || is_shared(&tables[*table].jobs));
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
        if stated.is_own() && settings::speaks_of(&stated.value, &topic) {
            let cleared = settings::without(&stated.value, &topic);
            let before = self.layers.preview(job, table, &cleared).map(|preview| preview.job).unwrap_or_default();
            match self.mismatch(job, &before).fields().iter().find(|other| other.path == field.path) {
                Some(field) => {
                    ways.extend(settings::edits(field, &cleared).into_iter().chain([settings::whole(field, &cleared)]))
                }
                None => ways.insert(0, cleared),
            }
        }
        ways.extend((stated.is_own() || ways.is_empty()).then(|| settings::whole(field, &stated.value)));
        ways
    }

    /// Takes out of a job's own tables whatever is about these topics and no longer makes a difference.
    fn prune(&mut self, job: usize, topics: &[String]) {
        for table in self.layers.jobs[job].tables.clone() {
            let stated = self.layers.tables[table].value.clone();
            let mut lines: Vec<Vec<Step>> = settings::lines_of(&stated);
            lines.retain(|line| self.layers.tables[table].is_own() && topics.contains(&settings::topic(line)));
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
