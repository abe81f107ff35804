//! The known renderings of a manifest: what jobgen last wrote, and what each version that git has renders.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::Destination;
use super::record::Record;
use crate::base::limits;
use crate::base::source::git::{ObjectId, Repository};
use crate::base::source::{Disk, Revision, Source, SourceFile, paths};
use crate::compare::Versions;
use crate::generate::manifest::Manifest;
use crate::generate::render::{Output, header};

pub type Rendering = Rc<[Arc<SourceFile>]>;

pub fn file_at<'f>(files: &'f [Arc<SourceFile>], path: &Path) -> Option<&'f Arc<SourceFile>> {
    files.iter().find(|file| file.path.as_os_str() == path.as_os_str())
}

pub struct Known<'a> {
    manifest: &'a Manifest,
    destination: &'a Destination,
    pub record: Record,
    /// The repositories of the manifest and of its output, each with its HEAD.
    of_manifest: Option<(Arc<Repository>, ObjectId)>,
    of_output: Option<(Arc<Repository>, ObjectId)>,
    rendered: RefCell<FxHashMap<ObjectId, Option<Rendering>>>,
}

impl<'a> Known<'a> {
    pub fn new(manifest: &'a Manifest, destination: &'a Destination) -> Result<Self> {
        let head = |path: &Path| {
            let Some(repository) = Repository::containing(path) else { return Ok(None) };
            repository.find("HEAD").map(|head| Some(repository).zip(head))
        };
        let root = destination.layout.top();
        let (of_manifest, of_output) = (head(manifest.directory())?, head(root)?);
        let record = Record::read(root, &manifest.name);
        Ok(Self { manifest, destination, record, of_manifest, of_output, rendered: RefCell::default() })
    }

    /// Outside git and with no record, nothing tells an edit from an earlier rendering.
    pub fn is_blind(&self) -> bool {
        self.of_manifest.is_none() && self.of_output.is_none() && self.record.written().is_empty()
    }

    /// What HEAD's manifest renders, and the record. One of these is nearly always what the files hold.
    pub fn latest(&self) -> impl Iterator<Item = Rendering> {
        let record = Some(self.record.written()).filter(|files| !files.is_empty()).map(Rendering::from);
        record.into_iter().chain(self.of_manifest.iter().filter_map(|(_, head)| self.at(head)))
    }

    /// What earlier versions render, newest first, and what git made of those where two lines of work met.
    pub fn earlier(&self) -> Result<impl Iterator<Item = Rendering>> {
        let (mut versions, mut meetings) = (Vec::new(), Vec::new());
        if let Some((repository, head)) = &self.of_manifest {
            // The other side of a merge that is under way, and the branch as it was before a rebase.
            let others = [repository.find("MERGE_HEAD")?, repository.find("ORIG_HEAD")?];
            let tips: Vec<_> = others.iter().flatten().chain([head]).collect();
            let inputs = [self.manifest.file.path.clone(), self.manifest.template_directory()];
            for (version, parents) in repository.versions(&tips, &inputs, limits::MANIFEST_VERSIONS)? {
                meetings.extend(<[ObjectId; 2]>::try_from(parents));
                meetings.extend(others.iter().flatten().map(|other| [version.clone(), other.clone()]));
                versions.push(version);
            }
        }
        let merges = meetings.into_iter().filter_map(|[ours, theirs]| self.merged(&ours, &theirs));
        Ok(versions.into_iter().filter_map(|version| self.at(&version)).chain(merges))
    }

    /// What HEAD's manifest renders at `path`, beside the file as git has it: at HEAD, and when the manifest last changed.
    pub fn beside_latest(&self, path: &Path) -> Vec<[Arc<SourceFile>; 2]> {
        let Some((repository, head)) = &self.of_manifest else { return Vec::new() };
        let inputs = [self.manifest.file.path.clone(), self.manifest.template_directory()];
        let changed = repository.versions(&[head], &inputs, 1).into_iter().flatten().map(|(commit, _)| commit);
        let disk = Disk::around(self.manifest.directory(), self.destination.source.here());
        let pair = |commit: ObjectId| {
            let stored = Revision::open(repository, &commit, &disk).ok()?.read(path).ok()?;
            Some([file_at(&self.at(head)?, path)?.clone(), stored]).filter(|_| path.starts_with(&repository.root))
        };
        changed.chain([head.clone()]).filter_map(pair).collect()
    }

    /// `None` if the manifest was not there, or not sound.
    fn at(&self, commit: &ObjectId) -> Option<Rendering> {
        let render = || {
            let disk = Disk::around(self.manifest.directory(), self.destination.source.here());
            let source = Revision::open(&self.of_manifest.as_ref()?.0, commit, &disk).ok()?;
            let manifest = Manifest::load(&source, &self.manifest.file.path).ok()?.ok()?;
            let output = self.destination.render(&manifest, &source).ok()?;
            Some(output.files.into_iter().map(|output| output.file).collect())
        };
        self.rendered.borrow_mut().entry(commit.clone()).or_insert_with(render).clone()
    }

    fn merged(&self, ours: &ObjectId, theirs: &ObjectId) -> Option<Rendering> {
        let base = self.of_manifest.as_ref()?.0.merge_base(ours, &theirs.to_string()).ok()??;
        let [base, ours, theirs] = [&base, ours, theirs].map(|commit| self.at(commit));
        let sides = Versions { base: &base?, ours: &ours?, theirs: &theirs? };
        let merge = |file: &Arc<SourceFile>| {
            let texts = sides.map(|files| file_at(files, &file.path).map_or("", |file| &file.text));
            texts.merged().map(|text| file.edited(text))
        };
        Some(sides.ours.iter().filter_map(merge).collect())
    }

    /// Whether an absent file was there once, and was not removed by a rendering.
    pub fn is_deleted(&self, path: &Path) -> bool {
        let is_recorded = file_at(&self.record.written(), path).is_some();
        let Some((repository, head)) = self.of_output.as_ref().filter(|_| !self.record.has_removed(path)) else {
            return is_recorded;
        };
        let is_together = self.of_manifest.as_ref().is_some_and(|(own, _)| own.root == repository.root);
        let is_rendered_at = |commit| !is_together || self.at(commit).is_some_and(|it| file_at(&it, path).is_some());
        if !is_recorded && !is_rendered_at(head) && !repository.holds(head, path) {
            return false;
        }
        match self.last_committed(path) {
            Some((_, None)) => true,
            Some((_, Some(deletion))) => is_rendered_at(&deletion),
            None => is_recorded || is_together && repository.is_shallow(),
        }
    }

    /// Where released jobs that the stored files have lost may still be found: in git, and in the record.
    fn lost_files(&self, rendered: impl Iterator<Item = PathBuf>) -> Vec<Vec<Arc<SourceFile>>> {
        let Destination { source, layout, .. } = self.destination;
        let mut suspects = self.of_output.as_ref().and_then(|(it, _)| it.uncommitted().ok()).unwrap_or_default();
        suspects.extend(rendered.filter(|path| source.kind(path).is_none()));
        suspects.retain(|path| paths::is_yaml(path) && path.starts_with(&layout.jobs));
        vec![suspects.iter().filter_map(|path| Some(self.last_committed(path)?.0)).collect(), self.record.written()]
    }

    /// A file as git and the record have it.
    pub fn as_last_saved(&self, path: &Path) -> Vec<Arc<SourceFile>> {
        let committed = self.last_committed(path).map(|(file, _)| file);
        committed.into_iter().chain(file_at(&self.record.written(), path).cloned()).collect()
    }

    /// The last version of one of the manifest's files, and the commit that deleted it, if one did.
    fn last_committed(&self, path: &Path) -> Option<(Arc<SourceFile>, Option<ObjectId>)> {
        let (repository, head) = self.of_output.as_ref()?;
        let mut commit = repository.log(head, &[path.to_owned()]).ok()?.next()?;
        let change = commit.changes.pop()?;
        let file = repository.version(path, change.after.as_ref().or(change.before.as_ref())).ok()?;
        let is_ours = header::owner(&file.text) == Some(&self.manifest.name);
        is_ours.then(|| (file, change.after.is_none().then_some(commit.id)))
    }
}

impl Destination {
    /// Looks in git and the record for the jobs of a release that the stored files lack. Says whether there is any file.
    pub fn recover_releases(&mut self, manifest: &Manifest, output: &Output) -> bool {
        let paths = output.files.iter().map(|output| output.file.path.clone());
        let lost = Known::new(manifest, self).map(|known| known.lost_files(paths)).unwrap_or_default();
        let has_any = lost.iter().any(|files| !files.is_empty());
        self.releases.extend(lost);
        has_any
    }
}
