//! The values that a fork could only guess.

use std::collections::BTreeMap;

use super::branch::{Branch, Step};
use super::style::HOUSE_FIELDS;
use crate::base::words::{count, differing_words, shorten};
use crate::compare::edits::shown;
use crate::compare::{Field, OldNew, Part, fields};
use crate::edit::Wanted;
use crate::model::prow::Job;
use crate::syntax::yaml::Value;

/// What is said of each field, with the jobs that it is said of and the values that each has there.
#[derive(Default)]
pub struct Guesses(BTreeMap<String, Vec<(String, String)>>);

impl Guesses {
    /// What `new` runs differently from the job that it comes from, but for cloning its branch.
    pub fn of_changes(&mut self, from: &Job, new: &Wanted, repo: &str) {
        for field in differences(from, new).filter(|it| it.path != format!("extra_refs[{repo}].base_ref")) {
            let value = field.value.as_ref().map(shown);
            let (_, guess) = differing_words(&value.old, &value.new);
            self.add(format!("guessed `{}`", field.path), format!("`{}`", shorten(guess, 120)), new);
        }
    }

    /// Where `new` is as the default branch has it, and the earlier branch has something of its own.
    pub fn of_kept(&mut self, step: &Step, [trunk, earlier]: [&Job; 2], new: &Wanted) {
        let changed = Vec::from_iter(differences(trunk, new).map(|it| it.path));
        for field in differences(earlier, new).filter(|it| !changed.contains(&it.path)) {
            let value = field.value.as_ref().map(|it| if it.is_null() { String::new() } else { shown(it) });
            let (old, kept) = differing_words(&value.old, &value.new);
            let [old, kept] =
                [old, kept].map(|it| if it.is_empty() { "none".into() } else { format!("`{}`", shorten(it, 80)) });
            let values = format!("{kept}, where {} has {old}", step.earlier.name());
            self.add(format!("kept the default branch's `{}`", field.path), values, new);
        }
    }

    /// Where a job with no precedent still names a default branch, as an image's `-master` does.
    pub fn of_trunk_names(&mut self, job: &Job, new: &Wanted, branch: &Branch) {
        let is_trunk = |word: &str| job.conventions.policy.main_branches.iter().any(|it| it == word);
        new.value.walk("", &mut |key, value| {
            let names_trunk = |word: &&str| word.split(|c: char| !c.is_alphanumeric()).any(is_trunk);
            if let Some(word) = value.text().split_whitespace().find(names_trunk) {
                self.add(format!("kept `{word}` in `{key}`"), format!("{} may need another", branch.name()), new);
            }
        });
    }

    fn add(&mut self, subject: String, values: String, job: &Wanted) {
        let jobs = self.0.entry(subject).or_default();
        jobs.push((job.name().to_owned(), values));
        jobs.dedup_by(|a, b| a.0 == b.0);
    }

    pub fn sentences(self) -> impl Iterator<Item = String> {
        self.0.into_iter().map(|(subject, jobs)| {
            let ((job, values), all) = (&jobs[0], count(jobs.len(), "job"));
            match jobs.len() {
                1 => format!("{subject} in {job}: {values}"),
                _ if jobs.iter().all(|(_, others)| others == values) => format!("{subject} in {all}: {values}"),
                _ => format!("{subject} in {all}, such as {job}: {values}"),
            }
        })
    }
}

fn differences(old: &Job, new: &Wanted) -> impl Iterator<Item = Field> + use<> {
    let work =
        |job: &Value| Value::map(job.entries().iter().filter(|(key, _)| !HOUSE_FIELDS.contains(&&**key)).cloned());
    let values = OldNew { old: work(&Wanted::like(old).value), new: work(&new.value) };
    fields::between("", Part::Job(old.kind).position().shape, values.as_ref()).into_iter()
}
