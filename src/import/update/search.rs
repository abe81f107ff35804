//! Tries the proposed changes, and keeps those that bring the output nearer to what is wanted.

use rustc_hash::FxHashSet;

use super::difference::Difference;
use super::holdings::Item;
use super::step::{self, Action, Step};
use super::trial::{Layer, Trial};
use super::{jobs, lines, settings};
use crate::generate::manifest::Manifest;
use crate::generate::render::Target;
use crate::syntax::yaml::Value;

pub struct Search<'a> {
    pub target: &'a Target<'a>,
    pub wanted: &'a [Item],
}

impl Search<'_> {
    /// Goes on until nothing helps. Every accepted step lessens a count, so this ends.
    pub fn run(&self, mut trial: Trial) -> Trial {
        let all = 0..self.wanted.len();
        for index in all.clone() {
            trial = self.rename(&trial, index).or_else(|| self.add(&trial, index)).unwrap_or(trial);
        }
        while let Some(next) = trial.surplus().into_iter().find_map(|index| self.remove(&trial, index)) {
            trial = next;
        }
        loop {
            let (before, mut refused) = (trial.partners.clone(), FxHashSet::default());
            // Shared lines come first for every job, before any gets a setting that would hide one.
            for index in all.clone() {
                while let Some(next) = self.change_line(&trial, index, &mut refused) {
                    trial = next;
                }
            }
            for index in all.clone() {
                while let Some(next) = self.add_setting(&trial, index) {
                    trial = next;
                }
            }
            if trial.partners == before {
                return trial;
            }
        }
    }

    fn attempt(&self, trial: &Trial, steps: &[Step]) -> Option<Trial> {
        Trial::new(step::apply(&trial.manifest.file, steps)?, self.target, self.wanted).ok()
    }

    /// The same, for steps that may leave other entries without a job.
    fn attempt_and_tidy(&self, trial: &Trial, steps: &[Step]) -> Option<Trial> {
        let mut file = step::apply(&trial.manifest.file, steps)?;
        loop {
            let faults = match Trial::new(file.clone(), self.target, self.wanted) {
                Ok(trial) => return Some(trial),
                Err(faults) => faults,
            };
            let manifest = Manifest::parse(file.clone()).ok()?;
            let removal = faults.iter().find_map(|fault| jobs::leftover(&manifest, fault))?;
            file = step::apply(&file, &[removal]).filter(|after| after.text.len() < file.text.len())?;
        }
    }

    fn rename(&self, trial: &Trial, index: usize) -> Option<Trial> {
        let (rendered, new) = (trial.partners[index]?.0, self.wanted[index].name());
        (trial.has.items[rendered].name() != new).then_some(())?;
        self.attempt_and_tidy(trial, &jobs::rename(trial, trial.job(rendered)?, &trial.layers()[rendered], new))
    }

    fn add(&self, trial: &Trial, index: usize) -> Option<Trial> {
        trial.partners[index].is_none().then_some(())?;
        let ways = jobs::add(trial, &trial.layers(), &self.wanted[index]);
        let cost = |steps: &Vec<Step>| {
            let next = self.attempt(trial, steps).filter(|next| next.surplus().len() <= trial.surplus().len())?;
            Some((next.partners[index]?.1 + steps.len() / 2, next))
        };
        ways.iter().filter_map(cost).min_by_key(|(cost, _)| *cost).map(|(_, next)| next)
    }

    fn remove(&self, trial: &Trial, rendered: usize) -> Option<Trial> {
        let next = self.attempt_and_tidy(trial, &jobs::remove(trial.job(rendered), &trial.layers()[rendered]))?;
        let found = |trial: &Trial| trial.partners.iter().flatten().count();
        (next.surplus().len() < trial.surplus().len() && found(&next) >= found(trial)).then_some(next)
    }

    /// The rendered item for a wanted one, if the two differ.
    fn difference<'t>(&'t self, trial: &'t Trial, index: usize) -> Option<(usize, Difference<'t>)> {
        let (rendered, _) = trial.partners[index].filter(|(_, distance)| *distance > 0)?;
        Some((rendered, Difference::between(&trial.has.items[rendered].value, &self.wanted[index].value)))
    }

    /// The result of `steps`, if it is nearer for one item, further for none, and loses no tab.
    fn improved(&self, trial: &Trial, index: usize, steps: &[Step]) -> Option<Trial> {
        let next = self.attempt(trial, steps)?;
        let distance = |trial: &Trial, index: usize| trial.partners[index].map_or(usize::MAX, |it| it.1);
        let harms = (0..self.wanted.len()).any(|other| distance(&next, other) > distance(trial, other));
        let is_sound = !harms && next.has.items.len() == trial.has.items.len() && next.has.tabs() >= trial.has.tabs();
        (is_sound && distance(&next, index) < distance(trial, index)).then_some(next)
    }

    fn change_line(&self, trial: &Trial, index: usize, refused: &mut FxHashSet<Step>) -> Option<Trial> {
        let (rendered, difference) = self.difference(trial, index)?;
        let layers = trial.layers();
        let steps = difference.atoms().into_iter().flat_map(|atom| lines::propose(&atom, &layers[rendered]));
        steps.filter(|step| refused.insert(step.clone())).find_map(|step| self.improved(trial, index, &[step]))
    }

    fn add_setting(&self, trial: &Trial, index: usize) -> Option<Trial> {
        let (rendered, difference) = self.difference(trial, index)?;
        let layers = trial.layers();
        let mends = |field: &Difference, steps: Vec<Step>| {
            let next = self.improved(trial, index, &steps)?;
            let left = self.difference(&next, index).map(|(_, left)| left.fields()).unwrap_or_default();
            let is_mended = left.iter().all(|other| other.path != field.path);
            is_mended.then_some(next)
        };
        let Some(job) = trial.job(rendered) else {
            let (table, wanted) = (&layers[rendered].first()?.path, difference.new);
            let whole = |key: &str| match wanted.get(key) {
                value if value.is_null() => Step::new(&[key], Action::Remove).under(table),
                value => Step::new(&[key], Action::Set(value.clone())).under(table),
            };
            return difference.fields().iter().find_map(|field| mends(field, vec![whole(field.path.first()?)]));
        };
        let nothing = Value::default();
        difference.fields().iter().find_map(|field| {
            let mut homes = Vec::new();
            for layer in self.homes(trial, &layers[rendered], field) {
                homes.push((None, layer.path.clone(), if layer.is_own() { layer.table } else { &nothing }));
            }
            homes.extend(jobs::new_layer(trial, job).map(|(opening, path)| (Some(opening), path, &nothing)));
            let mut ways = Vec::new();
            for (opening, path, table) in homes {
                for (rank, steps) in settings::propose(field, table).into_iter().enumerate() {
                    let steps = steps.into_iter().map(|step| step.under(&path));
                    ways.push((rank, opening.clone().into_iter().chain(steps).collect::<Vec<_>>()));
                }
            }
            ways.sort_by_key(|(rank, _)| *rank);
            ways.into_iter().find_map(|(_, steps)| mends(field, steps))
        })
    }

    /// The layers whose every job needs the same change, the widest first; of a job's own, the last first.
    fn homes<'l, 'm>(&self, trial: &Trial, layers: &'l [Layer<'m>], field: &Difference) -> Vec<&'l Layer<'m>> {
        let atoms = field.atoms();
        let shares = |(_, other): &(usize, Difference)| {
            other.fields().iter().any(|other| other.path == field.path && other.atoms() == atoms)
        };
        let differences = (0..self.wanted.len()).filter_map(|index| self.difference(trial, index));
        let alike: FxHashSet<usize> = differences.filter(shares).map(|(rendered, _)| rendered).collect();
        let is_shared = |layer: &Layer| layer.reaches.len() > 1 && layer.reaches.iter().all(|it| alike.contains(it));
        let mut homes: Vec<&Layer> = layers.iter().rev().filter(|layer| layer.is_own() || is_shared(layer)).collect();
        homes.sort_by_key(|layer| std::cmp::Reverse(layer.reaches.len()));
        homes
    }
}
