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
pub struct Site {
    pub layout: Layout,
    pub manifests: Vec<Manifest>,
    /// For writing: the other manifests that may own files here.
    pub(super) strangers: Vec<PathBuf>,
    pub(super) search: Search,
}

impl Site {
    /// A tree as if it had no manifests.
    pub fn bare(layout: Layout) -> Self {
        Self { layout, manifests: Vec::new(), strangers: Vec::new(), search: Search::default() }
    }

    /// A manifest speaks for the tree from its root, from outside it, or if `--config` names it. So
    /// does one by whose word alone the tree exists, unless another speaks.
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
        Settings::new(self.layout.preset, &declared.collect::<Vec<_>>()).map_err(anyhow::Error::msg)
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
        let is_open = usual.root.is_none() && !source.is_file(&directory.join(FILE_NAME));
        let trees = if is_open { Self::default().trees(source, directory) } else { Vec::new() };
        trees.iter().find(|tree| directory.starts_with(tree.top())).unwrap_or(&usual).top().to_owned()
    }

    /// The directory in which `check` would read `file`: the top of its tree, or else that of the nearest manifest.
    pub fn start_for(source: &dyn Source, file: &Path) -> Option<PathBuf> {
        let beside_manifest = || file.ancestors().skip(1).find(|it| source.is_file(&it.join(FILE_NAME)));
        Self::default().trees(source, file).first().map(Layout::top).or_else(beside_manifest).map(Path::to_owned)
    }

    /// The sites, and the faults of manifests that belong to none because they cannot be read.
    pub fn run(&self, source: &dyn Source) -> Result<(Vec<Site>, Vec<Finding>)> {
        let mut found = Found::new(source, self);
        let here = source.here().path().to_owned();
        let beside = |directory: &Path| Some(directory.join(FILE_NAME)).filter(|path| source.is_file(path));
        if let Some(config) = self
            .config
            .clone()
            .or_else(|| beside(&here).filter(|_| self.paths.iter().all(|path| path.starts_with(&here))))
        {
            found.manifest(&config, self.out.as_deref())?;
        }
        for path in if self.paths.is_empty() { std::slice::from_ref(&here) } else { &self.paths } {
            let manifest = if path.extension().is_some_and(|extension| extension == "toml") {
                Some(path.clone())
            } else {
                beside(path)
            };
            if let Some(manifest) = &manifest {
                found.manifest(manifest, None)?;
            }
            let layout = Layout::around(source, path);
            let is_known =
                found.sites.iter().any(|site| path.starts_with(&site.layout.jobs) || site.layout.top() == path)
                    || found.is_template(path);
            let is_open = manifest.is_none() && !is_known && (!self.paths.is_empty() || self.config.is_none());
            let trees = if is_open || layout.root.is_some() { self.trees(source, path) } else { Vec::new() };
            if trees.is_empty() && is_open && !self.paths.is_empty() {
                found.site(layout);
            }
            for tree in trees {
                // What the manifest at the root says of the layout counts before what was found.
                if let Some(lead) = beside(tree.top()).filter(|_| tree.is_found) {
                    found.manifest(&lead, None)?;
                }
                let is_told = |site: &Site| !site.manifests.is_empty() && tree.jobs.starts_with(&site.layout.jobs);
                if !(tree.is_found && found.sites.iter().any(is_told)) {
                    found.site(tree);
                }
            }
        }
        // A manifest inside a tree may name another root, whose manifests are not searched for in turn.
        let roots: std::collections::BTreeSet<PathBuf> =
            found.sites.iter().filter_map(|site| site.layout.root.clone()).collect();
        for path in roots.iter().flat_map(|root| manifests_under(source, root)) {
            found.manifest(&path, None)?;
        }
        let mut roots = std::collections::BTreeSet::new();
        for site in &mut found.sites {
            site.layout.reads_in_repo &= roots.insert(site.layout.root.clone());
            site.layout.prow_config = self.prow_config.clone().or(site.layout.prow_config.take());
        }
        Ok((found.sites, found.faults))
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

    /// The site of a manifest that renders into `root`. What is wrong with other manifests is their affair.
    pub fn for_manifest(&self, source: &dyn Source, manifest: Manifest, root: &Path) -> Site {
        let mut found = Found { seen: vec![manifest.file.path.clone()], ..Found::new(source, self) };
        let layout = found.layout_of(&manifest, root);
        found.site(layout).manifests.push(manifest);
        manifests_under(source, root).iter().for_each(|path| drop(found.manifest(path, None)));
        let mut site = found.sites.swap_remove(0);
        let others =
            found.sites.iter().filter(|other| other.layout.root == site.layout.root).flat_map(|other| &other.manifests);
        site.strangers = others
            .map(|it| it.file.path.clone())
            .chain(found.faults.iter().map(|it| it.at.path().to_owned()))
            .collect();
        site.strangers.dedup();
        site
    }

    /// The sites in another state of the files, where the manifests may be absent or broken.
    pub(super) fn in_state(&self, source: &dyn Source) -> Vec<Site> {
        let search = Self { config: self.config.clone().filter(|path| source.is_file(path)), ..self.clone() };
        search.run(source).map(|(sites, _)| sites).unwrap_or_default()
    }

    /// The site at `layout` in another state of the files.
    pub(super) fn again(&self, source: &dyn Source, layout: &Layout) -> Site {
        let same = self.in_state(source).into_iter().find(|site| site.layout.jobs == layout.jobs);
        let manifests = same.map(|site| site.manifests).unwrap_or_default();
        Site { manifests, search: self.clone(), ..Site::bare(layout.clone()) }
    }
}

/// Collects the trees of one search, and gives each manifest to the tree that it renders into.
struct Found<'a> {
    source: &'a dyn Source,
    search: &'a Search,
    sites: Vec<Site>,
    seen: Vec<PathBuf>,
    faults: Vec<Finding>,
}

impl<'a> Found<'a> {
    fn new(source: &'a dyn Source, search: &'a Search) -> Self {
        Self { source, search, sites: Vec::new(), seen: Vec::new(), faults: Vec::new() }
    }

    fn site(&mut self, layout: Layout) -> &mut Site {
        let position = self.sites.iter().position(|site| site.layout.jobs == layout.jobs).unwrap_or_else(|| {
            self.sites.push(Site { search: self.search.clone(), ..Site::bare(layout) });
            self.sites.len() - 1
        });
        &mut self.sites[position]
    }

    fn is_template(&self, path: &Path) -> bool {
        self.sites
            .iter()
            .flat_map(|site| &site.manifests)
            .any(|manifest| path.starts_with(manifest.template_directory()))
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
                    let site = self.site(layout.clone());
                    // The search cannot know the root that a manifest's paths start from.
                    if site.layout.is_found && site.layout.root != layout.root {
                        site.layout = Layout { is_found: true, ..layout };
                    }
                    site.manifests.push(manifest);
                    layouts.for_each(|layout| self.site(layout).manifests.extend(Manifest::parse(file.clone())));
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
        let is_open = renders_nothing(manifest) && tree.get("jobs").is_null() && !is_below(manifest, root);
        let trees = if is_open { Search::default().trees(self.source, root) } else { Vec::new() };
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
        let is_guest = renders_nothing(manifest)
            && self.search.named() == Some(&manifest.file.path)
            && manifest.directory() != path;
        let found = is_guest.then(|| self.search.trees(self.source, path).into_iter().next()).flatten();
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
