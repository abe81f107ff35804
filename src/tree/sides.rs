//! The two sides of a change. Which files are read is a setting, so the base's layout counts as well as the change's.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{LocatedTree, Options, Search, Snapshot, State};
use crate::base::source::{Source, Walk, paths};
use crate::compare::OldNew;
use crate::generate::manifest::Manifest;
use crate::model::tree::Files;
use crate::settings::Layout;

/// One tree before and after a change.
pub struct Sides<'a> {
    pub old: Snapshot,
    /// As the change lays it out, unless the change hides the whole tree.
    pub new: Option<&'a Snapshot>,
    /// The new side as the base lays it out, where that differs. The change must pass in these readings too.
    pub reread: Vec<Snapshot>,
}

impl<'a> Sides<'a> {
    /// Each tree that `search` finds at `base`, or found as `snapshots` in the state `head`.
    pub fn all(search: &Search, base: &State, head: &State, snapshots: &[&'a Snapshot]) -> Result<Vec<Self>> {
        let mut trees = search.in_state(&*base.source);
        let is_in_base =
            |tree: &LocatedTree| base.commit.iter().all(|it| tree.layout.top().starts_with(&it.repository.root));
        trees.retain(|tree| {
            is_in_base(tree) && (!tree.manifests.is_empty() || base.source.kind(tree.layout.top()).is_some())
        });
        let sides = OldNew { old: base, new: head }.map(|state| (&*state.source, state.here().path()));
        let mut all = Vec::new();
        for (old, new) in pair(trees, snapshots.to_vec(), |it| &it.files.layout, sides) {
            let old = old.map(|tree| Snapshot::load(base, tree, &Options::default())).transpose()?;
            all.extend(match (old, new) {
                (Some(old), Some(new)) => Some(Self::of(old, new)?),
                (None, Some(new)) => Some(Self { old: new.in_state(base)?, new: Some(new), reread: Vec::new() }),
                (Some(old), None) => {
                    let new = old.in_state(head)?;
                    let is_there = !new.files.jobs.is_empty() || !new.files.in_repo.is_empty();
                    is_there.then(|| Self { old, new: None, reread: vec![new] })
                }
                (None, None) => None,
            });
        }
        Ok(all)
    }

    fn of(old: Snapshot, new: &'a Snapshot) -> Result<Self> {
        let (before, after) = (old.files.layout.clone(), &new.files.layout);
        let wide = Layout { also: new.left_out(&before), ..after.clone() };
        let mut layouts = vec![wide.clone(), with_parts_of(&before, wide, &*new.source)];
        layouts.dedup();
        let reread = layouts.into_iter().filter(|it| it != after).map(|it| new.laid_out(it)).collect::<Result<_>>()?;
        Ok(Self { old: old.widened(after, new)?, new: Some(new), reread })
    }
}

impl OldNew<Snapshot> {
    /// Both sides as they would be after `jobgen render`.
    pub fn as_rendered(&self) -> Result<Self> {
        let OldNew { old, new } = self.as_ref().map(|it| it.reloaded(it.files.layout.clone(), &Options::default()));
        Ok(OldNew { old: old?, new: new? }.reconciled())
    }

    /// Keeps a broken file, or the remote of a clone, from seeming to change jobs.
    pub(super) fn reconciled(self) -> Self {
        let OldNew { mut old, mut new } = self;
        if !new.files.in_repo.is_empty() {
            old.mended.iter_mut().chain([&mut old.files]).for_each(|files| files.repo.clone_from(&new.files.repo));
        }
        old.mend_from(&new);
        new.mend_from(&old);
        OldNew { old, new }
    }

    /// The one reading of each side that shows what a change does. `directories` are where the two sides lie.
    pub(super) fn by_both_layouts(self, directories: OldNew<&Path>) -> Result<Self> {
        let OldNew { old, new } = self;
        let (before, after) = (old.files.layout.moved(directories.old, directories.new), new.files.layout.clone());
        if before == after || !is_same_place(&before, &after) {
            return Ok(OldNew { old, new });
        }
        // A file that `config_updater` no longer maps does leave Prow, so its jobs are removed unless it is edited too.
        let mut also = new.left_out(&before);
        also.retain(|path| !after.is_found || !new.shares(path, &old));
        let held = with_parts_of(&before, Layout { also, ..after.clone() }, &*new.source);
        let new = if held == after { new } else { new.laid_out(held)? };
        let old = old.widened(&after.moved(directories.new, directories.old), &new)?;
        Ok(OldNew { old, new: Snapshot { layout_change: Some(OldNew { old: before, new: after }), ..new } })
    }
}

impl Snapshot {
    /// The job files that `other` would read here, and that this snapshot does not hold.
    fn left_out(&self, other: &Layout) -> Vec<PathBuf> {
        if *other == self.files.layout || !is_same_place(other, &self.files.layout) {
            return Vec::new();
        }
        let held: rustc_hash::FxHashSet<&Path> = self.files.prow_documents().map(|file| file.path()).collect();
        let files = Files::load(&*self.source, other, &self.state.documents).jobs;
        files.iter().map(|file| file.path()).filter(|path| !held.contains(path)).map(Path::to_owned).collect()
    }

    /// Whether `other` has the same text in its place for `path`.
    fn shares(&self, path: &Path, other: &Self) -> bool {
        let counterpart = other.source.read(&other.files.layout.top().join(self.inside(path)));
        self.source.read(path).is_ok_and(|file| counterpart.is_ok_and(|counterpart| counterpart.text == file.text))
    }

    /// This old side, with the untouched files that a manifest's wider layout `after` brings into view: they are not new.
    fn widened(self, after: &Layout, new: &Self) -> Result<Self> {
        let mut also = if after.is_found { Vec::new() } else { self.left_out(after) };
        also.retain(|path| self.shares(path, new));
        let layout = with_missing_parts(Layout { also, ..self.files.layout.clone() }, after, &*self.source);
        if layout == self.files.layout { Ok(self) } else { self.laid_out(layout) }
    }

    fn laid_out(&self, layout: Layout) -> Result<Self> {
        self.reloaded(layout, &self.origin.1)
    }

    fn reloaded(&self, layout: Layout, options: &Options) -> Result<Self> {
        let manifests = self.manifests.iter().flat_map(|it| Manifest::parse(it.manifest.file.clone())).collect();
        let tree = LocatedTree { manifests, search: self.origin.0.clone(), ..LocatedTree::bare(layout) };
        Self::load(&self.state, tree, options)
    }
}

fn is_same_place(a: &Layout, b: &Layout) -> bool {
    a.jobs == b.jobs || a.root.is_some() && a.root == b.root
}

/// `layout`, with Prow's and TestGrid's config where `first` has them, if they exist there.
fn with_parts_of(first: &Layout, layout: Layout, source: &dyn Source) -> Layout {
    let pick = |first: &Option<PathBuf>, own| first.clone().filter(|path| source.kind(path).is_some()).or(own);
    Layout {
        prow_config: pick(&first.prow_config, layout.prow_config),
        plugins: pick(&first.plugins, layout.plugins),
        testgrid: pick(&first.testgrid, layout.testgrid),
        ..layout
    }
}

/// `layout`, with Prow's and TestGrid's config where `second` has them, if they do not exist at its own places.
fn with_missing_parts(layout: Layout, second: &Layout, source: &dyn Source) -> Layout {
    with_parts_of(&layout.clone(), with_parts_of(second, layout, source), source)
}

/// Matches trees by their job directories, then by their Prow configs, and then in order. A tree under another
/// root is the same one only if the old one has left its place. Each of `sides` has its files and its directory.
pub(super) fn pair<T>(
    mut old: Vec<LocatedTree>,
    new: Vec<T>,
    layout_of: impl Fn(&T) -> &Layout,
    sides: OldNew<(&dyn Source, &Path)>,
) -> Vec<(Option<LocatedTree>, Option<T>)> {
    let has_yaml = |source, layout: &Layout| Walk::new(source, &layout.jobs).files.iter().any(|it| paths::is_yaml(it));
    let mut pairs: Vec<_> = new.into_iter().map(|new| (None, new)).collect();
    let tests: [fn(&Layout, &Layout) -> bool; 3] =
        [|a, b| a.jobs == b.jobs, |a, b| a.prow_config == b.prow_config, |_, _| true];
    for is_alike in tests {
        for (partner, new) in pairs.iter_mut().filter(|(partner, _)| partner.is_none()) {
            let is_same = |tree: &LocatedTree| {
                let (old, new) = (tree.layout.moved(sides.old.1, sides.new.1), layout_of(new));
                let has_left = || has_yaml(sides.old.0, &tree.layout) && !has_yaml(sides.new.0, &old);
                is_alike(&old, new)
                    && (is_same_place(&old, new) || old.root.is_none() || new.root.is_none() || has_left())
            };
            *partner = old.iter().position(is_same).map(|at| old.remove(at));
        }
    }
    let gone = old.into_iter().map(|tree| (Some(tree), None));
    pairs.into_iter().map(|(old, new)| (old, Some(new))).chain(gone).collect()
}
