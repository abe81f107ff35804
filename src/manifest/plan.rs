//! From families, axes and selectors to a list of jobs, each with the layers that make it.
//!
//! This is the one place that fixes the order of precedence.

use std::sync::Arc;

use jiff::civil::Date;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::cell::RESERVED;
use super::{Cell, Fallible, Manifest, Selector, Subject, date, each, fault, location, pattern, rules};
use crate::finding::Finding;
use crate::limits;
use crate::prow::JobKind;
use crate::source::Location;
use crate::words::{nearest, suggest};
use crate::yaml::{Key, Value};

#[derive(Clone, Debug)]
pub struct Canary {
    pub of: String,
    pub expires: Date,
    pub at: Location,
}

#[derive(Clone)]
pub struct Planned<'m> {
    pub subject: Subject,
    pub former_names: Vec<String>,
    /// Lowest precedence first.
    pub layers: Vec<&'m Value>,
    /// Where the layers start that name this job's release, or that make it a canary.
    pub own_layers_from: usize,
    /// The manifest's line that names it.
    pub named_by: &'m Value,
    pub canary: Option<Canary>,
    /// The axis whose value for this job is a released branch.
    pub released_by: Option<Key>,
    pub is_retired: bool,
}

impl<'m> Planned<'m> {
    /// The value of a control key in the highest layer that has it.
    pub fn setting(&self, key: &str) -> Option<&'m Value> {
        self.layers.iter().map(|layer| layer.get(key)).rfind(|value| !value.is_null())
    }

    /// What templates and patterns can read.
    pub fn vars(&self) -> Value {
        let Subject { kind, cell, name, .. } = &self.subject;
        let given = |text: &str| Value::from(text).because_of(self.named_by);
        let mut vars = Value::map(cell.values.iter().map(|(axis, value)| (axis.clone(), Value::from(&**value))));
        self.layers
            .iter()
            .map(|layer| layer.get("vars"))
            .filter(|more| more.is_map())
            .for_each(|more| vars.merge(more));
        *vars.slot("kind") = kind.name().into();
        *vars.slot("family") = (&*cell.family).into();
        if !name.is_empty() {
            *vars.slot("name") = given(name);
        }
        vars
    }
}

/// A cell that is left out, and why.
pub struct Excluded {
    pub subject: Subject,
    pub reason: String,
}

pub struct Plan<'m> {
    /// In the order of the manifest, retired ones included.
    pub jobs: Vec<Planned<'m>>,
    pub excluded: Vec<Excluded>,
    planner: Planner<'m>,
}

struct Planner<'m> {
    manifest: &'m Manifest,
    excludes: Vec<(Selector, &'m Value)>,
    overrides: Vec<(Selector, &'m Value)>,
    /// Hand-written directories have thousands of these, so they are indexed.
    mixins: FxHashMap<&'m str, (&'m Key, &'m Value)>,
    patches: FxHashMap<&'m str, &'m Value>,
    axis_values: FxHashMap<(&'m str, &'m str), &'m Value>,
}

/// A job before its layers are gathered.
struct Seed<'m> {
    subject: Subject,
    /// The family's or one-off job's table.
    table: &'m Value,
    key: &'m str,
}

impl<'m> Plan<'m> {
    pub fn new(manifest: &'m Manifest) -> Result<Self, Vec<Finding>> {
        let mut faults = Vec::new();
        let planner = Planner::new(manifest, &mut faults);
        let seeds = planner.seeds(&mut faults);
        if !faults.is_empty() {
            return Err(faults);
        }
        let mut plan = Self { jobs: Vec::new(), excluded: Vec::new(), planner };
        let mut used_excludes = FxHashSet::default();
        let is_excluded = |seed: &Seed| {
            (plan.planner.excludes.iter().enumerate())
                .filter(|(_, (selector, _))| selector.matches(&seed.subject))
                .map(|(index, _)| index)
                .collect::<Vec<_>>()
        };
        let outcomes: Vec<_> = seeds
            .par_iter()
            .map(|seed| Some(is_excluded(seed)).filter(|by| !by.is_empty()).ok_or_else(|| plan.planner.plan(seed)))
            .collect();
        for (seed, outcome) in seeds.into_iter().zip(outcomes) {
            match outcome {
                Ok(by) => {
                    plan.excluded.push(Excluded {
                        subject: seed.subject,
                        reason: plan.planner.excludes[by[0]].1.get("reason").text().to_owned(),
                    });
                    used_excludes.extend(by);
                }
                Err(Ok(job)) => plan.jobs.push(job),
                Err(Err(fault)) => faults.push(*fault),
            }
        }
        for (name, table) in manifest.get("canary").entries() {
            match plan.canary(name, table) {
                Ok(canary) => plan.jobs.push(canary),
                Err(fault) => faults.push(*fault),
            }
        }
        if faults.is_empty() {
            let idle = plan.planner.excludes.iter().enumerate().filter(|(index, _)| !used_excludes.contains(index));
            faults.extend(idle.map(|(_, (selector, _))| plan.matches_nothing(selector)));
        }
        if faults.is_empty() { Ok(plan) } else { Err(faults) }
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        self.jobs.iter().map(|job| job.subject.name.as_str())
    }

    fn matches_nothing(&self, selector: &Selector) -> Finding {
        let help = match selector.job().and_then(|job| nearest(job, self.names())) {
            Some(near) => format!("did you mean `{near}`?"),
            None => "no job has all of these values, or those that do are excluded; correct the entry or remove it"
                .to_owned(),
        };
        Finding::error(rules::NO_MATCH, selector.at.clone(), "this selector matches no job", help)
    }

    /// Overrides, patches, ceilings and exceptions that reach no job.
    pub fn unmatched(&self) -> Vec<Finding> {
        let manifest = self.planner.manifest;
        let subjects = || self.jobs.iter().map(|job| &job.subject);
        let overrides = self
            .planner
            .overrides
            .iter()
            .map(|(selector, _)| selector)
            .filter(|selector| !subjects().any(|job| selector.matches(job)));
        let ceilings = manifest
            .ceilings
            .iter()
            .filter(|ceiling| !subjects().any(|job| ceiling.covers(job)))
            .map(|ceiling| &ceiling.selector);
        let mut faults: Vec<Finding> =
            overrides.chain(ceilings).take(100).map(|selector| self.matches_nothing(selector)).collect();

        let names: FxHashSet<&str> = self.names().collect();
        let patched = manifest.get("patch").entries().iter().map(|(name, table)| (&**name, table));
        let kept = self
            .planner
            .axis_values
            .values()
            .flat_map(|value| value.get("keep").items())
            .map(|name| (name.text(), name));
        for (name, cause) in patched.chain(kept).filter(|(name, _)| !names.contains(name)).take(100) {
            let renamed = self.jobs.iter().find(|job| job.former_names.iter().any(|former| former == name));
            let help = renamed
                .map_or_else(|| suggest(name, self.names()), |job| format!("it is now named `{}`", job.subject.name));
            faults.push(*fault(rules::NO_MATCH, cause, format!("there is no job `{name}`"), help));
        }
        faults
    }

    fn canary(&self, name: &str, table: &'m Value) -> Fallible<Planned<'m>> {
        let of = table.get("of");
        let is_named = |job: &&Planned| job.subject.name == of.text() && job.canary.is_none();
        // Of a presubmit's branch variants, the canary follows the one that still moves.
        let original =
            (self.jobs.iter().filter(is_named).min_by_key(|job| job.released_by.is_some())).ok_or_else(|| {
                fault(rules::NO_MATCH, of, format!("there is no job `{}`", of.text()), suggest(of.text(), self.names()))
            })?;
        let mut canary = Planned {
            former_names: Vec::new(),
            own_layers_from: original.layers.len(),
            named_by: table,
            canary: Some(Canary {
                of: of.text().to_owned(),
                expires: date(table.get("expires"))?,
                at: location(table.get("expires")),
            }),
            released_by: None,
            ..original.clone()
        };
        canary.subject.name = name.to_owned();
        self.planner.stack(&mut canary, table, 0)?;
        Ok(canary)
    }

    /// A released job that an earlier render recorded, with only the layers that name its release.
    /// `None` if such an entry excludes it, or its release is gone.
    pub fn released(&self, subject: Subject, axis: &str, is_name_shared: bool) -> Fallible<Option<Planned<'m>>> {
        let planner = &self.planner;
        let Some((axis, table)) = planner.release_of(&subject.cell).filter(|(released, _)| &***released == axis) else {
            return Ok(None);
        };
        if planner.excludes.iter().any(|(selector, _)| selector.names_axis(axis) && selector.matches(&subject)) {
            return Ok(None);
        }
        let mut job = Planned {
            is_retired: retires(table, &subject.name),
            released_by: Some(axis.clone()),
            ..blank(subject, table)
        };
        planner.stack_release(&mut job)?;
        // A presubmit has one name on every branch, so a patch of that name is meant for master.
        if let Some(patch) = planner.patches.get(job.subject.name.as_str()).filter(|_| !is_name_shared) {
            planner.stack(&mut job, patch, 0)?;
        }
        Ok(Some(job))
    }
}

fn blank(subject: Subject, named_by: &Value) -> Planned<'_> {
    Planned {
        subject,
        former_names: Vec::new(),
        layers: Vec::new(),
        own_layers_from: 0,
        named_by,
        canary: None,
        released_by: None,
        is_retired: false,
    }
}

fn retires(axis_value: &Value, job: &str) -> bool {
    !axis_value.get("retired").is_null() && !axis_value.get("keep").items().iter().any(|kept| kept.text() == job)
}

impl<'m> Planner<'m> {
    fn new(manifest: &'m Manifest, faults: &mut Vec<Finding>) -> Self {
        let content = manifest.content();
        let mut selectors = |key| {
            let selectors = each(content, key, |entry| Selector::read(entry, "where", content), faults);
            selectors.into_iter().zip(content.get(key).items()).collect::<Vec<_>>()
        };
        let (excludes, overrides) = (selectors("exclude"), selectors("override"));
        for (selector, _) in excludes.iter().filter(|(selector, _)| selector.needs_name()) {
            faults.push(Finding::error(
                rules::SCHEMA,
                selector.at.clone(),
                "an exclusion cannot select by `job` or `mixin`",
                "select by axis values, `family` and `kind`",
            ));
        }
        let axes = content.get("axis").entries();
        for (axis, table) in axes.iter().filter(|(axis, _)| RESERVED.contains(&&**axis)) {
            faults.push(*fault(
                rules::SCHEMA,
                table,
                format!("an axis cannot be named `{axis}`"),
                "selectors and templates use that word; choose another",
            ));
        }
        Self {
            manifest,
            excludes,
            overrides,
            mixins: content.get("mixin").entries().iter().map(|(name, layer)| (&**name, (name, layer))).collect(),
            patches: content.get("patch").entries().iter().map(|(name, layer)| (&**name, layer)).collect(),
            axis_values: axes
                .iter()
                .flat_map(|(axis, values)| {
                    values.entries().iter().map(move |(value, layer)| ((&**axis, &**value), layer))
                })
                .collect(),
        }
    }

    fn seeds(&self, faults: &mut Vec<Finding>) -> Vec<Seed<'m>> {
        let mut seeds = Vec::new();
        for (name, table) in self.manifest.get("family").entries() {
            if let Err(fault) = self.family_seeds(name, table, &mut seeds) {
                faults.push(*fault);
            }
        }
        let no_cell = Arc::new(Cell::default());
        for kind in JobKind::ALL {
            let one_offs = self.manifest.get(kind.name()).entries().iter();
            seeds.extend(one_offs.map(|(key, table)| Seed { subject: unnamed(kind, &no_cell), table, key }));
        }
        seeds.sort_by_key(|seed| seed.table.origin.as_ref().map(|at| at.range().start));
        seeds
    }

    fn family_seeds(&self, family: &Key, table: &'m Value, seeds: &mut Vec<Seed<'m>>) -> Fallible<()> {
        let kinds: Vec<JobKind> = JobKind::ALL.into_iter().filter(|kind| table.get(kind.name()).is_map()).collect();
        if kinds.is_empty() {
            return Err(fault(
                rules::SCHEMA,
                table,
                format!("the family `{family}` names no kind of job"),
                "add `periodic.name`, `presubmit.name` or `postsubmit.name`",
            ));
        }
        let only = Selector::read(table, "only", self.manifest.content())?;
        let mut axes = Vec::new();
        for axis in table.get("axes").items() {
            let defined = self.manifest.get("axis");
            let values = Some(defined.get(axis.text())).filter(|values| values.is_map());
            let values = values.ok_or_else(|| {
                fault(
                    rules::UNKNOWN_NAME,
                    axis,
                    format!("there is no axis `{}`", axis.text()),
                    suggest(axis.text(), defined.keys()),
                )
            })?;
            let wanted = table.get("only").get(axis.text()).one_or_more();
            let is_wanted = |value: &&Key| wanted.is_empty() || wanted.iter().any(|only| only.text() == &***value);
            axes.push((
                Key::from(axis.text()),
                values.entries().iter().map(|(value, _)| value).filter(is_wanted).collect::<Vec<_>>(),
            ));
        }
        let cells = axes.iter().fold(1usize, |cells, (_, values)| cells.saturating_mul(values.len()));
        if axes.len() > limits::NESTING || cells.saturating_mul(kinds.len()).saturating_add(seeds.len()) > limits::CELLS
        {
            let message = format!(
                "with the family `{family}` the manifest passes jobgen's limit of {} jobs or {} axes",
                limits::CELLS,
                limits::NESTING
            );
            return Err(fault(
                rules::TOO_LARGE,
                table.get("axes"),
                message,
                "use fewer axes or values, or narrow the family with `only`",
            ));
        }
        let before = seeds.len();
        for mut index in 0..cells {
            let mut values = Vec::with_capacity(axes.len());
            for (axis, choices) in axes.iter().rev() {
                values.insert(0, (axis.clone(), choices[index % choices.len()].clone()));
                index /= choices.len();
            }
            let cell = Arc::new(Cell { family: family.clone(), values });
            let subjects = kinds.iter().map(|kind| unnamed(*kind, &cell)).filter(|subject| only.matches(subject));
            seeds.extend(subjects.map(|subject| Seed { subject, table, key: "" }));
        }
        if seeds.len() == before {
            return Err(Box::new(Finding::error(
                rules::NO_MATCH,
                only.at,
                "this selector matches no cell",
                "name only axes of this family",
            )));
        }
        Ok(())
    }

    fn values_of<'s>(&'s self, cell: &'s Cell) -> impl Iterator<Item = (&'s Key, &'m Value)> {
        cell.values.iter().filter_map(|(axis, value)| Some((axis, *self.axis_values.get(&(&**axis, &**value))?)))
    }

    fn release_of<'s>(&'s self, cell: &'s Cell) -> Option<(&'s Key, &'m Value)> {
        self.values_of(cell).find(|(_, table)| table.get("released").is_true())
    }

    fn plan(&self, seed: &Seed<'m>) -> Fallible<Planned<'m>> {
        // Names come first, from the layers that can be chosen without knowing them.
        let draft = self.gather(seed, None)?;
        let (name, named_by) = match draft.setting("name") {
            Some(pattern) if seed.key.is_empty() || !seed.table.get("name").is_null() => {
                (pattern::fill(pattern, &draft.vars())?, pattern)
            }
            _ if !seed.key.is_empty() => (seed.key.to_owned(), seed.table),
            _ => {
                let kind = seed.subject.kind;
                return Err(fault(
                    rules::SCHEMA,
                    seed.table,
                    format!("the {kind} of {} has no name", seed.subject.cell),
                    format!("set `{kind}.name`"),
                ));
            }
        };
        let mut job = self.gather(seed, Some(&Subject { name, ..draft.subject.clone() }))?;
        if let Some(late) =
            job.setting("name").filter(|late| draft.setting("name").is_none_or(|early| !std::ptr::eq(*late, early)))
        {
            return Err(fault(
                rules::SCHEMA,
                late,
                "an entry that picks a job by its name cannot rename it",
                "set `name` and `formerly` in the job's own table, or in an override that selects its cell",
            ));
        }
        job.named_by = named_by;
        if let Some(formerly) = job.setting("formerly") {
            let vars = job.vars();
            job.former_names =
                formerly.one_or_more().iter().map(|former| pattern::fill(former, &vars)).collect::<Fallible<_>>()?;
            job.former_names.retain(|former| *former != job.subject.name);
        }
        job.is_retired = self.values_of(&seed.subject.cell).any(|(_, table)| retires(table, &job.subject.name));
        Ok(job)
    }

    /// Defaults, the family or job, axis values, overrides, what names a release, and the patch.
    fn gather(&self, seed: &Seed<'m>, named: Option<&Subject>) -> Fallible<Planned<'m>> {
        let subject = named.unwrap_or(&seed.subject);
        let mut job = blank(Subject { mixins: Vec::new(), ..subject.clone() }, seed.table);
        job.released_by = self.release_of(&subject.cell).map(|(axis, _)| axis.clone());
        let released_by = job.released_by.clone();
        let values = self
            .values_of(&subject.cell)
            .filter(|(axis, _)| released_by.as_ref() != Some(axis))
            .map(|(_, table)| table);
        let overrides = self.overrides.iter().filter(|(selector, _)| {
            (named.is_some() || !selector.needs_name())
                && selector.matches(subject)
                && !released_by.as_ref().is_some_and(|axis| selector.names_axis(axis))
        });
        for layer in [self.manifest.get("defaults"), seed.table]
            .into_iter()
            .chain(values)
            .chain(overrides.map(|(_, layer)| *layer))
        {
            self.stack(&mut job, layer, 0)?;
        }
        job.own_layers_from = job.layers.len();
        self.stack_release(&mut job)?;
        if let Some(patch) = self.patches.get(subject.name.as_str()) {
            self.stack(&mut job, patch, 0)?;
        }
        Ok(job)
    }

    fn stack_release(&self, job: &mut Planned<'m>) -> Fallible<()> {
        let subject = job.subject.clone();
        let Some((axis, table)) = self.release_of(&subject.cell) else { return Ok(()) };
        let overrides =
            self.overrides.iter().filter(|(selector, _)| selector.names_axis(axis) && selector.matches(&subject));
        std::iter::once(table).chain(overrides.map(|(_, layer)| *layer)).try_for_each(|layer| self.stack(job, layer, 0))
    }

    /// Adds a layer's mixins, the layer, and its table for the job's kind. A mixin applies once.
    fn stack(&self, job: &mut Planned<'m>, layer: &'m Value, depth: usize) -> Fallible<()> {
        if !layer.is_map() {
            return Ok(());
        }
        for used in layer.get("use").one_or_more() {
            let &(name, mixin) = (self.mixins.get(used.text())).ok_or_else(|| {
                fault(
                    rules::UNKNOWN_NAME,
                    used,
                    format!("there is no mixin `{}`", used.text()),
                    suggest(used.text(), self.mixins.keys().copied()),
                )
            })?;
            if depth >= limits::NESTING {
                return Err(fault(
                    rules::TOO_LARGE,
                    used,
                    format!("mixins nest deeper than jobgen's limit of {}", limits::NESTING),
                    "let the job use them directly",
                ));
            }
            if !job.subject.mixins.contains(name) {
                job.subject.mixins.push(name.clone());
                self.stack(job, mixin, depth + 1)?;
            }
        }
        job.layers.push(layer);
        self.stack(job, layer.get(job.subject.kind.name()), depth)
    }
}

fn unnamed(kind: JobKind, cell: &Arc<Cell>) -> Subject {
    Subject { kind, cell: cell.clone(), name: String::new(), mixins: Vec::new() }
}
