//! A tree in one state, with the manifests that render into it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use rayon::prelude::*;

use super::{Commit, LocatedTree, State, names};
use crate::base::finding::Finding;
use crate::base::source::{Location, Overlay, Source, SourceFile, Walk, paths};
use crate::base::words::some_of;
use crate::compare::OldNew;
use crate::generate::manifest::fields::SHORTHANDS;
use crate::generate::manifest::{Manifest, pattern};
use crate::generate::render::header;
use crate::model::prow;
use crate::model::tree::Files;
use crate::output::{Change, Destination, Generator, Rendered, fixture};
use crate::settings::{Layout, Profile, Settings};
use crate::syntax::yaml::{Document, FaultKind};

#[derive(Clone, Default)]
pub struct Options {
    /// Take over hand-written files whose jobs would not change.
    pub adopt: bool,
    /// Render released branches afresh.
    pub refresh: bool,
    /// Hold the files as Prow would find them now, not as they would be after `jobgen render`.
    pub as_stored: bool,
    /// Render this manifest alone. The others count only for their settings and names.
    pub only: Option<PathBuf>,
}

pub struct Snapshot {
    pub state: State,
    /// The state's files, as `files` has them.
    pub source: Arc<dyn Source>,
    /// A file that cannot be read is here with its fault, and holds nothing.
    pub files: Files,
    /// If there is such a file, `files` with a sound version standing in for it where one is known.
    pub(super) mended: Option<Files>,
    pub manifests: Vec<Rendered>,
    /// What rendering found.
    pub findings: Vec<Finding>,
    pub settings: Settings,
    /// For the new side of a change that alters which files are read: the layouts that the two sides give.
    pub layout_change: Option<OldNew<Layout>>,
    /// What found this tree, and finds it in another state.
    pub(super) origin: (super::Search, Options),
}

impl Snapshot {
    pub fn load(state: &State, located: LocatedTree, options: &Options) -> Result<Self> {
        let mut settings = located.settings()?;
        let LocatedTree { layout, mut manifests, other_manifests, search } = located;
        let mut findings = names::clashes(&manifests, &other_manifests, &*state.source);
        if let Some(only) = &options.only {
            manifests.retain(|manifest| manifest.file.path == *only);
        }
        let mut overlay = Overlay::new(state.source.clone());
        let mut manifests = render_all(state, &layout, manifests, options, &mut overlay, &mut findings);
        let mut files = Files::load(&overlay, &layout, &state.documents);
        findings.extend(manifests.iter().flat_map(|it| it.case_clashes(&files.walk.files, state.here())));
        fixture::update(&mut manifests, &files, &mut overlay);
        let source = if options.as_stored { state.source.clone() } else { Arc::new(overlay) };
        if options.as_stored && !manifests.is_empty() {
            files = Files::load(&*source, &layout, &state.documents);
        }
        // A config that the command line names says nothing of whose tree this is.
        if layout.is_found || search.prow_config.is_none() && files.is_of_another_instance() {
            settings.default_to(Profile::General);
        }
        let (state, origin) = (state.clone(), (search, options.clone()));
        let mut snapshot =
            Self { state, source, files, mended: None, manifests, findings, settings, layout_change: None, origin };
        if let Some(commit) = snapshot.state.commit.clone() {
            snapshot.mend(|file| last_sound(&commit, file));
        }
        Ok(snapshot)
    }

    /// The same tree in another state, wherever it lay then, with whichever of its manifests can be read there.
    pub fn in_state(&self, state: &State) -> Result<Self> {
        let (search, options) = (&self.origin.0, &Options { refresh: false, ..self.origin.1.clone() });
        let located = match state.former_place(&self.files) {
            Some(layout) => super::Search { paths: vec![layout.top().to_owned()], ..Default::default() }
                .again(&*state.source, &layout),
            None => search.again(&*state.source, &self.files.layout),
        };
        Self::load(state, located, options)
    }

    /// The same tree as Prow would find it now.
    pub fn stored(&self) -> Result<Self> {
        let located = self.origin.0.again(&*self.state.source, &self.files.layout);
        Self::load(&self.state, located, &Options { as_stored: true, ..self.origin.1.clone() })
    }

    /// The same tree once some files are edited.
    pub fn after(&self, edits: &[Change]) -> Result<Self> {
        let mut overlay = Overlay::new(self.state.source.clone());
        edits.iter().for_each(|change| change.lay_over(&mut overlay));
        let mut state = self.state.clone();
        state.source = Arc::new(overlay);
        self.in_state(&state)
    }

    pub fn at(&self, commit: Commit) -> Result<Self> {
        self.in_state(&self.state.at(commit)?)
    }

    /// Takes a file that still has no sound version for unchanged from `other`. Were it empty, every
    /// job that it gives a preset, a default or a tab would seem to change.
    pub fn mend_from(&mut self, other: &Self) {
        let top = self.files.layout.top().to_owned();
        self.mend(|file| {
            let counterpart = other
                .files
                .documents()
                .find(|counterpart| top.join(other.inside(counterpart.path())) == file.path())?;
            Some(Document::parse(Arc::new(SourceFile::new(file.path(), counterpart.file.text.clone()))))
        });
    }

    fn mend(&mut self, stand_in: impl Fn(&Document) -> Option<Document>) {
        if self.broken().next().is_some() {
            let Files { main, jobs, in_repo, testgrid, .. } = self.mended.get_or_insert_with(|| self.files.clone());
            for file in main.iter_mut().chain(jobs).chain(in_repo).chain(testgrid).filter(|file| file.fault.is_some()) {
                let sound = stand_in(file).map(|it| prow::recognise::unwrapped(&it).unwrap_or(it));
                *file = sound.map_or(file.clone(), Arc::new);
            }
        }
    }

    /// What the search found, what it could not tell and what it left out, as sentences.
    pub fn whereabouts(&self) -> Vec<String> {
        let (files, layout, mut notes) = (&self.files, &self.files.layout, Vec::new());
        let shown = |path: &Path| format!("`{}`", self.state.here().shown(path));
        let in_repo = prow::in_repo_config(&*self.source, layout.top()).filter(|_| !files.in_repo.is_empty());
        let parts = [
            ("jobs", Some(&*layout.jobs).filter(|_| !files.jobs.is_empty())),
            ("in-repo jobs", in_repo.as_deref()),
            ("Prow's config", files.main.as_ref().map(|main| main.path())),
            ("TestGrid's", layout.testgrid.as_deref().filter(|_| !files.testgrid.is_empty())),
        ];
        let parts: Vec<String> =
            parts.iter().filter_map(|(what, at)| Some(format!("{what} in {}", shown((*at)?)))).collect();
        if layout.is_found && !parts.is_empty() {
            notes.push(format!("found {}", parts.join(", ")));
        }
        if layout.is_found && files.main.is_none() && !files.jobs.is_empty() {
            notes
                .push("cannot tell which file is Prow's config; name it as `tree.prow_config` in jobs.toml".to_owned());
        }
        if !files.passed_over.is_empty() {
            let paths = some_of(files.passed_over.iter().map(|path| shown(path)), 3);
            notes.push(format!("not read as job config, by `config_updater.maps` or by content: {paths}"));
        }
        if !layout.also.is_empty() {
            let paths = some_of(layout.also.iter().map(|path| shown(path)), 3);
            notes.push(format!("the change's layout leaves out {paths}; the base's counts too until it is merged"));
        }
        if !layout.strays.is_empty() {
            let paths = some_of(layout.strays.iter().map(|path| shown(path)), 3);
            notes.push(format!("the jobs in {paths} were taken for samples; if they run, write `tree` in jobs.toml"));
        }
        let [directory, file] = prow::IN_REPO_NAMES.map(|name| layout.top().join(name));
        if in_repo.as_ref() == Some(&directory) && self.source.is_file(&file) {
            notes.push(format!("Prow does not read {} while {} exists", shown(&file), shown(&directory)));
        }
        notes
    }

    pub fn broken(&self) -> impl Iterator<Item = &Document> {
        self.files.documents().filter(|file| file.fault.is_some()).map(|file| &**file)
    }

    /// A path by which two snapshots know the same file.
    pub fn inside<'p>(&self, path: &'p Path) -> &'p Path {
        path.strip_prefix(self.files.layout.top()).unwrap_or(path)
    }

    pub fn generated(&self) -> impl Iterator<Item = Generator<'_>> + Clone {
        self.manifests.iter().flat_map(|rendered| rendered.jobs().iter().map(move |job| Generator { rendered, job }))
    }

    pub fn has_broken_manifest(&self) -> bool {
        self.manifests.iter().any(|rendered| rendered.output.is_none())
    }

    /// Points a finding in generated output at the line of the manifest or template that caused it.
    pub fn trace(&self, finding: &mut Finding) {
        let origin_of = |at: &Location| self.manifests.iter().find_map(|rendered| rendered.origin_of(at));
        let Some(origin) = origin_of(&finding.at).cloned() else { return };
        let found = std::mem::replace(&mut finding.at, origin);
        // A built-in template is no file that the reader could open.
        let of_job = finding.job.iter().flat_map(|job| &job.at).find_map(origin_of);
        if let Some(of_job) = of_job.filter(|_| finding.at.path().is_relative()) {
            finding.at = of_job.clone();
        }
        let after = self.manifests.iter().find_map(|rendered| rendered.change_to(found.path())?.after.as_ref());
        let is_rendered = after.is_some_and(|after| Arc::ptr_eq(&found.file, after) || found.file.text == after.text);
        finding.related.insert(0, (found, if is_rendered { "as rendered" } else { "on disk" }.to_owned()));
        if let Some((short, _)) = SHORTHANDS.iter().find(|(_, [_, field])| finding.field == Some(field)) {
            finding.help += &format!("; the manifest calls it `{short}`");
        }
        if let Some((_, name)) = pattern::references(finding.at.text()).last().filter(|_| finding.field == Some("name"))
        {
            finding.help += &format!("; `{{{{{name}.slug}}}}` fits a value into a name");
        }
    }
}

/// Lays each manifest's output over the files, in turn.
fn render_all(
    state: &State,
    layout: &Layout,
    manifests: Vec<Manifest>,
    options: &Options,
    overlay: &mut Overlay,
    findings: &mut Vec<Finding>,
) -> Vec<Rendered> {
    let (source, testgrids) = (&*state.source, layout.testgrid.clone());
    if manifests.is_empty() {
        return Vec::new();
    }
    let in_repo = layout.root.iter().flat_map(|root| prow::in_repo_files(source, root));
    let config = layout.walk(source).files.into_iter().chain(in_repo).chain(layout.prow_config.clone());
    let machines = layout.node_files().into_iter().flat_map(|top| Walk::new(source, &top).files);
    let walked: BTreeSet<_> = config.filter(|path| paths::is_yaml(path)).chain(machines).collect();
    let existing: Vec<_> = walked.par_iter().filter_map(|path| source.read(path).ok()).collect();
    let render = |manifest: Manifest| {
        let (owned, others): (Vec<_>, Vec<_>) =
            existing.iter().cloned().partition(|file| header::owner(&file.text) == Some(&manifest.name));
        let boards = others.into_iter().filter(|file| testgrids.as_ref().is_some_and(|top| file.path.starts_with(top)));
        let other_boards = boards.map(|file| state.documents.parse(file)).collect();
        let releases = if options.refresh { Vec::new() } else { vec![owned.clone()] };
        let mut destination =
            Destination { source: state.source.clone(), layout: layout.clone(), owned, other_boards, releases };
        let mut output = destination.render(&manifest, source);
        if let Ok(fresh) = &output
            && (fresh.has_fresh_release && !options.refresh && state.commit.is_none())
            && destination.recover_releases(&manifest, fresh)
        {
            output = destination.render(&manifest, source);
        }
        let output = output.map_err(|faults| findings.extend(faults)).ok();
        let rendered = Rendered::new(manifest, destination, output, overlay, options.adopt, findings);
        rendered.changes.iter().for_each(|change| change.lay_over(overlay));
        rendered
    };
    manifests.into_iter().map(render).collect()
}

/// The last version that was YAML, of a file that was committed broken.
fn last_sound(Commit { repository, id }: &Commit, file: &Document) -> Option<Document> {
    file.fault.as_ref().filter(|fault| fault.kind == FaultKind::Syntax)?;
    let changes = repository.log(id, &[file.path().to_owned()]).ok()?.flat_map(|commit| commit.changes);
    let versions = changes.map_while(|change| repository.version(&change.path, change.before.as_ref()).ok());
    versions.map(Document::parse).find(|version| version.fault.is_none())
}
