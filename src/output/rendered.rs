//! A manifest, what it renders, and how that differs from what is there.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::known::Known;
use super::{Change, Destination, plan};
use crate::base::finding::Finding;
use crate::base::source::{Here, Location, Source, paths};
use crate::compare::Hints;
use crate::generate::manifest::{Entry, Manifest, rules};
use crate::generate::render::grid::{self, Grid};
use crate::generate::render::{Generated, Output};
use anyhow::Result;

pub struct Rendered {
    pub manifest: Manifest,
    pub destination: Destination,
    /// `None` if the manifest has errors.
    pub output: Option<Output>,
    /// With that of the presubmit fixture, if it changes.
    pub changes: Vec<Change>,
}

impl Rendered {
    /// `current` has the stored files, with the output of the manifests before this one laid over them.
    pub fn new(
        manifest: Manifest,
        destination: Destination,
        output: Option<Output>,
        current: &dyn Source,
        adopt: bool,
        findings: &mut Vec<Finding>,
    ) -> Self {
        let mut rendered = Self { manifest, destination, output, changes: Vec::new() };
        findings.extend(rendered.output.iter_mut().flat_map(|output| std::mem::take(&mut output.warnings)));
        if let Self { manifest, destination, output: Some(output), .. } = &rendered {
            rendered.changes =
                plan::changes(manifest, output, destination, &rendered.hints(), current, adopt, findings);
        }
        rendered
    }

    /// Those to the manifest's own files, which the fixture is not.
    pub fn own_changes(&self) -> impl Iterator<Item = &Change> {
        let fixture = self.destination.layout.fixture();
        self.changes.iter().filter(move |change| change.path != fixture)
    }

    /// For pairing stored jobs with the rendered ones.
    pub fn hints(&self) -> Hints<'_> {
        let renamed = self.jobs().iter().filter(|job| !job.former_names.is_empty());
        let formerly = renamed.map(|job| (job.name(), &job.former_names[..])).collect();
        Hints { branch: &self.manifest.ladder.branch, formerly }
    }

    pub(super) fn known(&self) -> Result<Known<'_>> {
        Known::new(&self.manifest, &self.destination)
    }

    pub fn jobs(&self) -> &[Generated] {
        self.output.as_ref().map_or(&[], |output| &output.jobs)
    }

    pub fn grids(&self) -> Vec<Grid> {
        self.output.as_ref().map(|output| grid::of(&self.manifest, output)).unwrap_or_default()
    }

    /// An error for each output that a file system which ignores case would take for another of the tree's `files`.
    pub fn case_clashes(&self, files: &[PathBuf], here: &Here) -> Vec<Finding> {
        let outputs = self.output.iter().flat_map(|output| &output.files).map(|output| &output.file.path);
        let outputs: FxHashMap<String, &PathBuf> = outputs.map(|path| (paths::without_case(path), path)).collect();
        let clash = |other: &PathBuf| {
            let path = *outputs.get(&paths::without_case(other)).filter(|path| **path != other)?;
            let job = self.jobs().iter().find(|job| job.file == *path);
            let at = job.map_or_else(|| Location::from(self.manifest.get("name")), |job| job.at.clone());
            let message = format!("`{}` differs only in case from `{}`", here.shown(path), here.shown(other));
            Some(Finding::error(
                rules::OUTPUT_PATH,
                at,
                message,
                "choose another `file`; on macOS and Windows these are one",
            ))
        };
        files.iter().filter_map(clash).collect()
    }

    pub fn change_to(&self, path: &Path) -> Option<&Change> {
        self.changes.iter().find(|change| change.path.as_os_str() == path.as_os_str())
    }

    /// The line of the manifest or of a template that caused a place in its output.
    pub fn origin_of(&self, at: &Location) -> Option<&Location> {
        let output = self.output.as_ref()?.files.iter().find(|output| output.file.path == at.path())?;
        output.origin_of(self.change_to(at.path()).map_or(at.line(), |change| change.rendered_line(at.line())))
    }

    /// Whether a file is the manifest, one of its templates, or output.
    pub fn holds(&self, path: &Path) -> bool {
        path == self.manifest.file.path
            || path.starts_with(self.manifest.template_directory())
            || self.change_to(path).is_some()
    }
}

/// A generated job, with its manifest.
#[derive(Clone, Copy)]
pub struct Generator<'a> {
    pub rendered: &'a Rendered,
    pub job: &'a Generated,
}

impl<'a> Generator<'a> {
    /// The axis on which the job's value is a released branch.
    pub fn released_by(self) -> Option<&'a str> {
        let is_released =
            |axis, value| self.rendered.manifest.get("axis").get(axis).get(value).get("released").is_true();
        self.job.subject.cell.values.iter().find(|(axis, value)| is_released(axis, value)).map(|(axis, _)| &**axis)
    }

    /// The job's entries in the ledger, oldest first.
    pub fn entries(self) -> Vec<&'a Entry> {
        self.job.moves(&self.rendered.manifest.ledger)
    }
}
