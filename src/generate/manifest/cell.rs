//! A job's place in the matrix, and the selectors that pick jobs by it.

use std::sync::Arc;

use super::reading::{Fallible, rules, unknown};
use crate::base::source::Location;
use crate::model::prow::JobKind;
use crate::syntax::yaml::{Key, Value};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Cell {
    /// Empty for a one-off job.
    pub family: Key,
    /// Each axis with its value, in the order of `axes` and then of `cell`.
    pub values: Vec<(Key, Key)>,
}

impl Cell {
    pub fn value(&self, axis: &str) -> Option<&str> {
        self.values.iter().find(|(name, _)| &**name == axis).map(|(_, value)| &**value)
    }
}

impl std::fmt::Display for Cell {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let values: Vec<_> = self.values.iter().map(|(axis, value)| format!("{axis}={value}")).collect();
        f.write_str(&if values.is_empty() { self.family.to_string() } else { values.join(" ") })
    }
}

/// The facts about a job that a selector can test.
#[derive(Clone, Debug)]
pub struct Subject {
    pub kind: JobKind,
    pub cell: Arc<Cell>,
    pub name: String,
    pub mixins: Vec<Key>,
}

#[derive(Clone, Debug, PartialEq)]
enum Aspect {
    Kind,
    Family,
    Mixin,
    Job,
    Axis(Key),
}

/// Names that an axis cannot have, since selectors or templates use them.
pub const RESERVED: [&str; 6] = ["kind", "family", "mixin", "job", "name", "repo"];

#[derive(Clone, Debug)]
struct Test {
    aspect: Aspect,
    any_of: Vec<String>,
}

impl Test {
    fn passes(&self, subject: &Subject) -> bool {
        self.any_of.iter().any(|wanted| match &self.aspect {
            Aspect::Kind => subject.kind.name() == wanted,
            Aspect::Family => *subject.cell.family == **wanted,
            Aspect::Mixin => subject.mixins.iter().any(|mixin| **mixin == **wanted),
            Aspect::Job => matches_glob(wanted, &subject.name),
            Aspect::Axis(axis) => subject.cell.value(axis) == Some(wanted),
        })
    }
}

/// `*` stands for any text.
pub fn matches_glob(pattern: &str, text: &str) -> bool {
    let Some((first, rest)) = pattern.split_once('*') else { return pattern == text };
    let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inside = text.strip_prefix(first).and_then(|text| text.strip_suffix(last));
    inside.and_then(|inside| middle.split('*').try_fold(inside, |text, part| Some(text.split_once(part)?.1))).is_some()
}

/// The `where` and `unless` of an entry.
#[derive(Clone, Debug)]
pub struct Selector {
    pub at: Location,
    all: Vec<Test>,
    unless: Vec<Test>,
}

impl Selector {
    /// Reads the selector under `key` of `entry`, and refuses names that `manifest` does not define.
    pub fn read(entry: &Value, key: &str, manifest: &Value) -> Fallible<Self> {
        let tests = |table: &Value| {
            table.entries().iter().map(|(key, values)| Self::test(key, values, manifest)).collect::<Fallible<_>>()
        };
        let at = Location::from(if entry.get(key).is_null() { entry } else { entry.get(key) });
        Ok(Self { at, all: tests(entry.get(key))?, unless: tests(entry.get("unless"))? })
    }

    fn test(key: &Key, values: &Value, manifest: &Value) -> Fallible<Test> {
        let axes = manifest.get("axis");
        let (aspect, known): (_, Vec<&str>) = match &**key {
            "kind" => (Aspect::Kind, JobKind::ALL.map(JobKind::name).into()),
            "family" => (Aspect::Family, manifest.get("family").keys().collect()),
            "mixin" => (Aspect::Mixin, manifest.get("mixin").keys().collect()),
            "job" => (Aspect::Job, Vec::new()),
            axis if axes.get(axis).is_map() => (Aspect::Axis(key.clone()), axes.get(axis).keys().collect()),
            other => {
                let (message, known) = (format!("there is no axis `{other}` to select by"), RESERVED[..4].iter());
                return Err(unknown(rules::UNKNOWN_NAME, values, message, other, axes.keys().chain(known.copied())));
            }
        };
        if let Some(stray) =
            values.one_or_more().iter().find(|value| aspect != Aspect::Job && !known.contains(&value.text()))
        {
            let message = format!("this selector matches nothing: there is no {key} `{}`", stray.text());
            return Err(unknown(rules::NO_MATCH, stray, message, stray.text(), known));
        }
        Ok(Test { aspect, any_of: values.one_or_more().iter().map(|value| value.text().to_owned()).collect() })
    }

    pub fn matches(&self, subject: &Subject) -> bool {
        let passes = |tests: &[Test]| tests.iter().all(|test| test.passes(subject));
        passes(&self.all) && (self.unless.is_empty() || !passes(&self.unless))
    }

    /// Whether it can be judged only once a job's name and mixins are known.
    pub fn needs_name(&self) -> bool {
        self.all.iter().chain(&self.unless).any(|test| matches!(test.aspect, Aspect::Job | Aspect::Mixin))
    }

    pub fn names_axis(&self, axis: &str) -> bool {
        self.all.iter().any(|test| matches!(&test.aspect, Aspect::Axis(name) if &**name == axis))
    }

    /// Whether `where` or `unless` asks about the axis.
    pub fn depends_on(&self, axis: &str) -> bool {
        self.all.iter().chain(&self.unless).any(|test| test.aspect == Aspect::Axis(axis.into()))
    }

    /// The job names and globs that it asks for; if it asks for none, `None`.
    pub fn jobs(&self) -> Option<&[String]> {
        Some(&self.all.iter().find(|test| test.aspect == Aspect::Job)?.any_of)
    }

    /// For each way in which it can match, the pieces that a job's name must hold.
    pub fn needs(&self) -> Vec<Vec<&str>> {
        self.jobs().map_or(vec![Vec::new()], |globs| globs.iter().map(|glob| glob.split('*').collect()).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::matches_glob;

    #[test]
    fn a_star_stands_for_any_text() {
        assert!(matches_glob("ci-*-crio-*", "ci-node-crio-swap") && matches_glob("*", "") && matches_glob("a", "a"));
        assert!(!matches_glob("ab*ba", "aba") && !matches_glob("*crio", "crio-swap"));
    }
}
