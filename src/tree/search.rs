//! Finds the trees and manifests that a command is about.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::survey;
use crate::base::finding::Finding;
use crate::base::source::{Here, Source, paths};
use crate::generate::manifest::{FILE_NAME, Manifest, fault, rules};
use crate::generate::render::header;
use crate::model::prow;
use crate::settings::{DeclaredSettings, Layout, Settings};

/// A tree, and the manifests that render into it.
pub struct LocatedTree {
    pub layout: Layout,
    pub manifests: Vec<Manifest>,
    /// For writing: the other manifests that may own files here.
    pub(super) other_manifests: Vec<PathBuf>,
    pub(super) search: Search,
}

impl LocatedTree {
    /// A tree as if it had no manifests.
    pub fn bare(layout: Layout) -> Self {
        Self { layout, manifests: Vec::new(), other_manifests: Vec::new(), search: Search::default() }
    }

    /// A manifest's settings hold for the whole tree if it lies at the root or outside, or `--config` names it.
    /// Without such a one, so do those of a manifest further down that names a job directory of its own.
    pub(super) fn settings(&self) -> Result<Settings> {
        let leads = |manifest: &Manifest| {
            !is_below(manifest, self.layout.top()) || self.search.named() == Some(&manifest.file.path)
        };
        let is_own_tree =
            self.layout.jobs != Layout::of_root(self.layout.top()).jobs && !self.manifests.iter().any(leads);
        let declared = self.manifests.iter().map(|manifest| DeclaredSettings {
            name: &manifest.name,
            path: &manifest.file.path,
            content: manifest.content(),
            ladder: &manifest.ladder,
            speaks_for_tree: leads(manifest) || is_own_tree,
        });
        Settings::new(self.layout.conventions, &declared.collect::<Vec<_>>()).map_err(anyhow::Error::msg)
    }
}

fn is_below(manifest: &Manifest, root: &Path) -> bool {
    manifest.directory().starts_with(root) && manifest.directory() != root
}

/// What the command line says of where to look. All paths are absolute.
#[derive(Clone, Default)]
pub struct Search {
    /// With none, the working directory.
    pub paths: Vec<PathBuf>,
    pub config: Option<PathBuf>,
    /// The output root of that manifest, instead of its own.
    pub out: Option<PathBuf>,
    pub prow_config: Option<PathBuf>,
    /// Whether `config` only picks the manifest to write to, which gives it no say over the tree.
    pub is_for_writing: bool,
}

impl Search {
    fn named(&self) -> Option<&PathBuf> {
        self.config.as_ref().filter(|_| !self.is_for_writing)
    }

    /// A path in the checkout that the command is about.
    pub fn anchor<'a>(&'a self, here: &'a Here) -> &'a Path {
        let out = self.out.as_ref().filter(|_| self.is_for_writing);
        self.paths.first().or(out).or(self.config.as_ref()).map_or(here.path(), PathBuf::as_path)
    }

    /// The trees that `path` is part of or holds. With none, it can only be a bare job directory.
    pub fn trees(&self, source: &dyn Source, path: &Path) -> Vec<Layout> {
        let usual = Layout::around(source, path);
        if let Some(root) = &usual.root {
            let mut trees = survey::instances(source, root);
            // Without a Prow config anywhere, this is a fragment of test-infra.
            trees.retain(|tree| tree.prow_config.iter().any(|config| source.is_file(config)));
            let is_read = |it: &Layout| paths::overlap(&usual.jobs, &it.jobs) || it.jobs == paths::resolve(&usual.jobs);
            let is_elsewhere = trees.iter().any(|tree| !is_read(tree)) && !path.starts_with(&usual.jobs);
            if is_elsewhere && survey::holds_only_other_yaml(source, &usual.jobs) {
                trees.retain(|tree| *tree != usual);
            } else if !trees.iter().any(is_read) {
                trees.insert(0, usual);
            }
            return trees;
        }
        let is_in_repo = |part: &&Path| prow::IN_REPO_NAMES.contains(&paths::file_name(part));
        let in_repo = path.ancestors().find(is_in_repo).and_then(Path::parent);
        let in_repo = in_repo.or(prow::in_repo_config(source, path).map(|_| path));
        let (checkout, here) = (paths::git_root(path), source.here().path());
        let is_meant = |tree: &Layout| {
            let parts = [Some(&tree.jobs), tree.prow_config.as_ref(), tree.plugins.as_ref(), tree.testgrid.as_ref()];
            let is_near = |part: &PathBuf| paths::overlap(path, part) && source.kind(part).is_some();
            let has_jobs = source.kind(&tree.jobs).is_some();
            // A path that is named is a job directory, unless there is more to the tree than that.
            let is_more = match (self.paths.is_empty(), &self.prow_config) {
                (true, _) => true,
                (false, Some(_)) => !has_jobs || in_repo.is_some_and(|root| root != path),
                (false, None) => {
                    in_repo.is_some()
                        || !tree.include.is_empty() && tree.plugins.iter().any(|plugins| source.is_file(plugins))
                        || tree.prow_config.iter().any(|config| source.is_file(config))
                        || checkout == Some(path) && tree.jobs != path
                }
            };
            is_more && (in_repo == Some(tree.top()) || parts.into_iter().flatten().any(is_near))
        };
        let tops = match in_repo.or(checkout) {
            Some(top) => vec![top],
            None => {
                [path].into_iter().chain(Some(here).filter(|here| path.starts_with(here) && path != *here)).collect()
            }
        };
        let trees =
            tops.into_iter().map(|top| Vec::from_iter(survey::instances(source, top).into_iter().filter(is_meant)));
        trees.into_iter().find(|trees| !trees.is_empty()).unwrap_or_default()
    }

    /// Where a command that is about a whole tree starts from, if it runs in `directory`.
    pub fn top(source: &dyn Source, directory: &Path) -> PathBuf {
        let usual = Layout::around(source, directory);
        let needs_search = usual.root.is_none() && !source.is_file(&directory.join(FILE_NAME));
        let trees = if needs_search { Self::default().trees(source, directory) } else { Vec::new() };
        trees.iter().find(|tree| directory.starts_with(tree.top())).unwrap_or(&usual).top().to_owned()
    }

    /// The directory in which `check` would read `file`: the top of its tree, or else that of the nearest manifest.
    pub fn start_for(source: &dyn Source, file: &Path) -> Option<PathBuf> {
        let beside_manifest = || file.ancestors().skip(1).find(|it| source.is_file(&it.join(FILE_NAME)));
        Self::default().trees(source, file).first().map(Layout::top).or_else(beside_manifest).map(Path::to_owned)
    }

    /// The trees, and the faults of manifests that belong to none because they cannot be read.
    pub fn run(&self, source: &dyn Source) -> Result<(Vec<LocatedTree>, Vec<Finding>)> {
        let mut finder = Finder::new(source, self);
        let here = source.here().path().to_owned();
        let beside = |directory: &Path| Some(directory.join(FILE_NAME)).filter(|path| source.is_file(path));
        if let Some(config) = self
            .config
            .clone()
            .or_else(|| beside(&here).filter(|_| self.paths.iter().all(|path| path.starts_with(&here))))
        {
            finder.manifest(&config, self.out.as_deref())?;
        }
        for path in if self.paths.is_empty() { std::slice::from_ref(&here) } else { &self.paths } {
            let manifest = if path.extension().is_some_and(|extension| extension == "toml") {
                Some(path.clone())
            } else {
                beside(path)
            };
            if let Some(manifest) = &manifest {
                finder.manifest(manifest, None)?;
            }
            let layout = Layout::around(source, path);
            let is_known = finder.trees.iter().any(|it| path.starts_with(&it.layout.jobs) || it.layout.top() == path)
                || finder.is_template(path);
            let needs_search = manifest.is_none() && !is_known && (!self.paths.is_empty() || self.config.is_none());
            let trees = if needs_search || layout.root.is_some() { self.trees(source, path) } else { Vec::new() };
            if trees.is_empty() && needs_search && !self.paths.is_empty() {
                finder.tree_at(layout);
            }
            for tree in trees {
                // What the manifest at the root says of the layout counts before what was found.
                if let Some(lead) = beside(tree.top()).filter(|_| tree.is_found) {
                    finder.manifest(&lead, None)?;
                }
                let is_declared = |it: &LocatedTree| !it.manifests.is_empty() && tree.jobs.starts_with(&it.layout.jobs);
                if !(tree.is_found && finder.trees.iter().any(is_declared)) {
                    finder.tree_at(tree);
                }
            }
        }
        // A manifest inside a tree may name another root, whose manifests are not searched for in turn.
        let roots: std::collections::BTreeSet<PathBuf> =
            finder.trees.iter().filter_map(|it| it.layout.root.clone()).collect();
        for path in roots.iter().flat_map(|root| manifests_under(source, root)) {
            finder.manifest(&path, None)?;
        }
        let mut roots = std::collections::BTreeSet::new();
        for located in &mut finder.trees {
            located.layout.reads_in_repo &= roots.insert(located.layout.root.clone());
            located.layout.prow_config = self.prow_config.clone().or(located.layout.prow_config.take());
        }
        Ok((finder.trees, finder.faults))
    }

    /// The manifests that a command here writes, unless it is told which: the one in this directory, or
    /// else, as at a tree's root, all of the tree's.
    pub fn manifests_at(source: &dyn Source) -> Vec<PathBuf> {
        let (here, own) = (source.here().path(), source.here().path().join(FILE_NAME));
        let lead = Manifest::load(source, &own)
            .ok()
            .and_then(Result::ok)
            .filter(|it| it.get("tree").is_map() && it.root(source) == here);
        let root = Layout::around(source, here).root.or(lead.map(|_| here.to_owned()));
        let root = root.filter(|root| root == here || !source.is_file(&own));
        let mut found = root.map(|root| manifests_under(source, &root)).unwrap_or_default();
        found.retain(|path| *path != own);
        source.is_file(&own).then_some(own).into_iter().chain(found).collect()
    }

    /// The tree of a manifest that renders into `root`. Faults of the other manifests are not reported.
    pub fn for_manifest(&self, source: &dyn Source, manifest: Manifest, root: &Path) -> LocatedTree {
        let mut finder = Finder { seen: vec![manifest.file.path.clone()], ..Finder::new(source, self) };
        let layout = finder.layout_of(&manifest, root);
        finder.tree_at(layout).manifests.push(manifest);
        manifests_under(source, root).iter().for_each(|path| drop(finder.manifest(path, None)));
        let mut located = finder.trees.swap_remove(0);
        let others = finder.trees.iter().filter(|it| it.layout.root == located.layout.root);
        let sound = others.flat_map(|it| &it.manifests).map(|it| it.file.path.clone());
        located.other_manifests = sound.chain(finder.faults.iter().map(|it| it.at.path().to_owned())).collect();
        located.other_manifests.dedup();
        located
    }

    /// The trees in another state of the files, where the manifests may be absent or broken.
    pub(super) fn in_state(&self, source: &dyn Source) -> Vec<LocatedTree> {
        let search = Self { config: self.config.clone().filter(|path| source.is_file(path)), ..self.clone() };
        search.run(source).map(|(trees, _)| trees).unwrap_or_default()
    }

    /// The tree at `layout` in another state of the files.
    pub(super) fn again(&self, source: &dyn Source, layout: &Layout) -> LocatedTree {
        let same = self.in_state(source).into_iter().find(|it| it.layout.jobs == layout.jobs);
        let manifests = same.map(|it| it.manifests).unwrap_or_default();
        LocatedTree { manifests, search: self.clone(), ..LocatedTree::bare(layout.clone()) }
    }
}

/// Collects the trees of one search, and gives each manifest to the tree that it renders into.
struct Finder<'a> {
    source: &'a dyn Source,
    search: &'a Search,
    trees: Vec<LocatedTree>,
    seen: Vec<PathBuf>,
    faults: Vec<Finding>,
}

impl<'a> Finder<'a> {
    fn new(source: &'a dyn Source, search: &'a Search) -> Self {
        Self { source, search, trees: Vec::new(), seen: Vec::new(), faults: Vec::new() }
    }

    fn tree_at(&mut self, layout: Layout) -> &mut LocatedTree {
        let position = self.trees.iter().position(|it| it.layout.jobs == layout.jobs).unwrap_or_else(|| {
            self.trees.push(LocatedTree { search: self.search.clone(), ..LocatedTree::bare(layout) });
            self.trees.len() - 1
        });
        &mut self.trees[position]
    }

    fn is_template(&self, path: &Path) -> bool {
        self.trees.iter().flat_map(|it| &it.manifests).any(|manifest| path.starts_with(manifest.template_directory()))
    }

    fn manifest(&mut self, path: &Path, out: Option<&Path>) -> Result<()> {
        if self.seen.iter().any(|seen| seen == path) {
            return Ok(());
        }
        self.seen.push(path.to_owned());
        match Manifest::load(self.source, path)? {
            Ok(manifest) => match out.map(Path::to_owned).or_else(|| self.root_of(&manifest)) {
                Some(root) => {
                    let mut layouts = self.found_for(&manifest, &root).into_iter();
                    let layout = layouts.next().unwrap_or_else(|| self.layout_of(&manifest, &root));
                    let file = manifest.file.clone();
                    let located = self.tree_at(layout.clone());
                    // The search cannot know the root that a manifest's paths start from.
                    if located.layout.is_found && located.layout.root != layout.root {
                        located.layout = Layout { is_found: true, ..layout };
                    }
                    located.manifests.push(manifest);
                    layouts.for_each(|layout| self.tree_at(layout).manifests.extend(Manifest::parse(file.clone())));
                }
                None => self.faults.push(*fault(
                    rules::OUTPUT_PATH,
                    manifest.get("root"),
                    "this root is outside the checkout, where a manifest may not send jobgen",
                    "move the manifest into the tree that it renders to, or name that tree with `--out`",
                )),
            },
            Err(faults) => self.faults.extend(faults),
        }
        Ok(())
    }

    /// A manifest that only holds settings, and names no job directory, speaks for whatever is found.
    fn found_for(&self, manifest: &Manifest, root: &Path) -> Vec<Layout> {
        let tree = manifest.get("tree");
        let needs_search = renders_nothing(manifest) && tree.get("jobs").is_null() && !is_below(manifest, root);
        let trees = if needs_search { Search::default().trees(self.source, root) } else { Vec::new() };
        trees.iter().map(|found| found.with(tree)).collect()
    }

    /// The `tree` of the manifest at the root holds for those below it, unless they name a tree of their own.
    fn layout_of(&self, manifest: &Manifest, root: &Path) -> Layout {
        let (own, path) = (manifest.layout(root), root.join(FILE_NAME));
        if !is_below(manifest, root)
            || self.search.named() == Some(&manifest.file.path) && manifest.get("tree").is_map()
        {
            return own;
        }
        let lead =
            Manifest::load(self.source, &path).ok().and_then(Result::ok).filter(|lead| lead.root(self.source) == root);
        let tree = lead.map_or_else(|| Layout::of_root(root), |lead| lead.layout(root));
        if manifest.get("tree").get("jobs").is_null() || own.jobs == tree.jobs { tree } else { own }
    }

    fn root_of(&self, manifest: &Manifest) -> Option<PathBuf> {
        let own = self.confined_root(manifest)?;
        Some(self.tree_at_hand(manifest).unwrap_or(own))
    }

    /// The tree that jobgen runs in, if `render --out` has put this manifest's files there, or if the
    /// manifest was named for its freezes, waivers or policy and renders nothing.
    fn tree_at_hand(&self, manifest: &Manifest) -> Option<PathBuf> {
        let path = self.search.paths.first().map_or(self.source.here().path(), PathBuf::as_path);
        let is_settings_file = renders_nothing(manifest)
            && self.search.named() == Some(&manifest.file.path)
            && manifest.directory() != path;
        let found = is_settings_file.then(|| self.search.trees(self.source, path).into_iter().next()).flatten();
        let tree = found.unwrap_or_else(|| Layout::around(self.source, path));
        let root = tree.root.clone().filter(|root| *root != manifest.root(self.source))?;
        let is_owned = |path: &PathBuf| {
            paths::is_yaml(path)
                && self.source.read(path).is_ok_and(|file| header::owner(&file.text) == Some(&manifest.name))
        };
        (renders_nothing(manifest) || tree.walk(self.source).files.iter().any(is_owned)).then_some(root)
    }

    /// A pull request can change `root`, so it may lead only where the caller has pointed already.
    fn confined_root(&self, manifest: &Manifest) -> Option<PathBuf> {
        let (root, directory) = (paths::resolve(&manifest.root(self.source)), manifest.directory());
        let is_inside = match paths::git_root(directory) {
            Some(checkout) => root.starts_with(checkout),
            None => {
                let is_own_tree = directory.starts_with(&root)
                    && self.source.is_directory(&manifest.layout(&root).jobs)
                    && manifest.get("tree").is_null();
                let named = self.search.paths.iter().find(|path| directory.starts_with(path));
                is_own_tree
                    || root.starts_with(directory)
                    || root.starts_with(named.map_or(self.source.here().path(), |it| it))
            }
        };
        (is_inside || self.search.paths.contains(&root)).then_some(root)
    }
}

pub(super) fn manifests_under(source: &dyn Source, root: &Path) -> Vec<PathBuf> {
    let mut found = survey::files_under(source, root, |_| true);
    found.retain(|path| paths::file_name(path) == FILE_NAME);
    found.sort();
    found
}

/// Whether a manifest only holds settings.
fn renders_nothing(manifest: &Manifest) -> bool {
    ["family", "periodic", "presubmit", "postsubmit", "preset", "root"].iter().all(|key| manifest.get(key).is_null())
}
