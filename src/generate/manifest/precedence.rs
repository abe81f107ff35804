//! Which layers reach a job. This is the one place that fixes their order of precedence.

use rustc_hash::FxHashMap;

use super::seeds::Seed;
use super::{Cell, Fallible, Manifest, Planned, Selector, Subject, each, fault, pattern, rules, unknown};
use crate::base::finding::Finding;
use crate::base::limits;
use crate::base::prefilter::Prefilter;
use crate::syntax::yaml::{Key, Value};

pub struct Planner<'m> {
    pub manifest: &'m Manifest,
    pub excludes: Vec<(Selector, &'m Value)>,
    pub overrides: Vec<(Selector, &'m Value)>,
    /// Hand-written directories have thousands of these, so they are indexed.
    override_prefilter: Prefilter,
    mixins: FxHashMap<&'m str, (&'m Key, &'m Value)>,
    patches: FxHashMap<&'m str, &'m Value>,
    pub axis_values: FxHashMap<(&'m str, &'m str), &'m Value>,
}

fn retires(axis_value: &Value, job: &str) -> bool {
    !axis_value.get("retired").is_null() && !axis_value.get("keep").items().iter().any(|kept| kept.text() == job)
}

impl<'m> Planner<'m> {
    pub fn new(manifest: &'m Manifest, faults: &mut Vec<Finding>) -> Self {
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
        let needs = overrides.iter().map(|(selector, _)| selector.needs()).enumerate();
        Self {
            override_prefilter: Prefilter::new(
                needs.flat_map(|(index, ways)| ways.into_iter().map(move |way| (index, way))),
            ),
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

    /// The positions of the overrides that select a job.
    pub fn overrides_of(&self, job: &Subject) -> impl Iterator<Item = usize> {
        self.override_prefilter.candidates(&job.name).into_iter().filter(|&index| self.overrides[index].0.matches(job))
    }

    fn values_of<'s>(&'s self, cell: &'s Cell) -> impl Iterator<Item = (&'s Key, &'m Value)> {
        cell.values.iter().filter_map(|(axis, value)| Some((axis, *self.axis_values.get(&(&**axis, &**value))?)))
    }

    fn release_of<'s>(&'s self, cell: &'s Cell) -> Option<(&'s Key, &'m Value)> {
        self.values_of(cell).find(|(_, table)| table.get("released").is_true())
    }

    pub fn plan(&self, seed: &Seed<'m>) -> Fallible<Planned<'m>> {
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
        let mut job = Planned::blank(Subject { mixins: Vec::new(), ..subject.clone() }, seed.table);
        job.released_by = self.release_of(&subject.cell).map(|(axis, _)| axis.clone());
        let released_by = job.released_by.clone();
        let values = self
            .values_of(&subject.cell)
            .filter(|(axis, _)| released_by.as_ref() != Some(axis))
            .map(|(_, table)| table);
        let overrides = self.overrides_of(subject).map(|index| &self.overrides[index]).filter(|(selector, _)| {
            (named.is_some() || !selector.needs_name())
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

    /// A released job that an earlier render recorded, with only the layers that name its release.
    /// `None` if such an entry excludes it, or its release is gone.
    pub fn released(&self, subject: Subject, axis: &str, is_name_shared: bool) -> Fallible<Option<Planned<'m>>> {
        let Some((axis, table)) = self.release_of(&subject.cell).filter(|(released, _)| &***released == axis) else {
            return Ok(None);
        };
        if self.excludes.iter().any(|(selector, _)| selector.names_axis(axis) && selector.matches(&subject)) {
            return Ok(None);
        }
        let mut job = Planned {
            is_retired: retires(table, &subject.name),
            released_by: Some(axis.clone()),
            ..Planned::blank(subject, table)
        };
        self.stack_release(&mut job)?;
        // A presubmit has one name on every branch, so a patch of that name is meant for master.
        if let Some(patch) = self.patches.get(job.subject.name.as_str()).filter(|_| !is_name_shared) {
            self.stack(&mut job, patch, 0)?;
        }
        Ok(Some(job))
    }

    fn stack_release(&self, job: &mut Planned<'m>) -> Fallible<()> {
        let subject = job.subject.clone();
        let Some((axis, table)) = self.release_of(&subject.cell) else { return Ok(()) };
        let overrides =
            self.overrides_of(&subject).map(|index| &self.overrides[index]).filter(|(it, _)| it.names_axis(axis));
        std::iter::once(table).chain(overrides.map(|(_, layer)| *layer)).try_for_each(|layer| self.stack(job, layer, 0))
    }

    /// Adds a layer's mixins, the layer, and its table for the job's kind. A mixin applies once.
    pub fn stack(&self, job: &mut Planned<'m>, layer: &'m Value, depth: usize) -> Fallible<()> {
        if !layer.is_map() {
            return Ok(());
        }
        for used in layer.get("use").one_or_more() {
            let &(name, mixin) = (self.mixins.get(used.text())).ok_or_else(|| {
                let message = format!("there is no mixin `{}`", used.text());
                unknown(rules::UNKNOWN_NAME, used, message, used.text(), self.mixins.keys().copied())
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
