//! Whose settings count: for a tree, for one manifest's jobs, and for a change.

use std::path::{Path, PathBuf};

use super::{Conventions, EffectiveSettings, Freeze, Ladder, Profile};
use crate::syntax::yaml::Value;

/// The settings that one manifest declares.
pub struct DeclaredSettings<'m> {
    pub name: &'m str,
    pub path: &'m Path,
    pub content: &'m Value,
    /// The ladder that it renders by, with its own freezes.
    pub ladder: &'m Ladder,
    pub speaks_for_tree: bool,
}

#[derive(Clone, PartialEq)]
pub struct Settings {
    pub tree: EffectiveSettings,
    manifests: Vec<OfManifest>,
}

/// The settings of one manifest's jobs.
#[derive(Clone, PartialEq)]
struct OfManifest {
    name: String,
    path: PathBuf,
    effective: EffectiveSettings,
    speaks_for_tree: bool,
}

impl Settings {
    /// Of the manifests that set the whole tree, the first wins. A freeze applies to the tree whichever declares it.
    pub fn new(conventions: &Conventions, declared: &[DeclaredSettings]) -> Result<Self, String> {
        let freezes: Vec<Freeze> =
            declared.iter().flat_map(|manifest| manifest.ladder.freezes.iter().copied()).collect();
        let tree = EffectiveSettings::read(
            conventions,
            declared.iter().rev().filter(|it| it.speaks_for_tree).map(|it| it.content),
            &freezes,
        )?;
        let own = |manifest: &DeclaredSettings| {
            let layers = [Some(&tree.written), Some(manifest.content).filter(|_| !manifest.speaks_for_tree)];
            let mut effective = EffectiveSettings::read(conventions, layers.into_iter().flatten(), &freezes)?;
            // A manifest keeps the boards that it renders onto, even where the tree's differ.
            effective.ladder =
                Ladder { days: effective.ladder.days, freezes: freezes.clone(), ..manifest.ladder.clone() };
            effective.ladder.tighten(&tree.ladder);
            Ok(OfManifest {
                name: manifest.name.to_owned(),
                path: manifest.path.to_owned(),
                effective,
                speaks_for_tree: manifest.speaks_for_tree,
            })
        };
        Ok(Self { manifests: declared.iter().map(own).collect::<Result<_, String>>()?, tree })
    }

    /// Sets the profile wherever no manifest does.
    pub fn default_to(&mut self, profile: Profile) {
        for effective in self.manifests.iter_mut().map(|own| &mut own.effective).chain([&mut self.tree]) {
            effective.profile.get_or_insert(profile);
        }
    }

    /// The settings of a manifest's jobs.
    pub fn of(&self, manifest: &str) -> &EffectiveSettings {
        self.manifests.iter().find(|own| own.name == manifest).map_or(&self.tree, |own| &own.effective)
    }

    pub fn speaks_for_tree(&self, manifest: &str) -> bool {
        self.manifests.iter().any(|own| own.name == manifest && own.speaks_for_tree)
    }

    /// Takes on the freezes and longer days of another revision.
    pub fn tighten(&mut self, other: &Self) {
        self.tree.ladder.tighten(&other.tree.ladder);
        for own in &mut self.manifests {
            own.effective.ladder.tighten(&other.of(&own.name).ladder);
        }
    }

    /// These settings of a base, for the manifests of `head` and with its longer days and added freezes.
    /// A change must pass under them as well as under its own.
    pub fn carried_to(&self, head: &Self) -> Self {
        let mut tree = self.tree.clone();
        tree.ladder.tighten(&head.tree.ladder);
        let carry = |own: &OfManifest| {
            let before = || self.manifests.iter();
            let old = before().find(|old| old.path == own.path).or_else(|| before().find(|old| old.name == own.name));
            let new = || EffectiveSettings { ladder: own.effective.ladder.clone(), ..tree.clone() };
            let mut effective = old.map_or_else(new, |old| old.effective.clone());
            effective.ladder.tighten(&own.effective.ladder);
            effective.ladder.tighten(&tree.ladder);
            OfManifest { effective, ..own.clone() }
        };
        Self { manifests: head.manifests.iter().map(carry).collect(), tree }
    }
}
