//! Whose settings count: for a tree, for one manifest's jobs, and for a change.

use std::path::{Path, PathBuf};

use super::{Freeze, Ladder, Preset, Profile, Terms};
use crate::syntax::yaml::Value;

/// The settings that one manifest declares.
pub struct Voice<'m> {
    pub name: &'m str,
    pub path: &'m Path,
    pub content: &'m Value,
    /// The ladder that it renders by, with its own freezes.
    pub ladder: &'m Ladder,
    pub speaks_for_tree: bool,
}

#[derive(Clone, PartialEq)]
pub struct Settings {
    pub tree: Terms,
    manifests: Vec<OfManifest>,
}

/// The settings of one manifest's jobs.
#[derive(Clone, PartialEq)]
struct OfManifest {
    name: String,
    path: PathBuf,
    terms: Terms,
    speaks_for_tree: bool,
}

impl Settings {
    /// Of the manifests that set the whole tree, the first wins. A freeze applies to the tree whichever declares it.
    pub fn new(preset: &Preset, voices: &[Voice]) -> Result<Self, String> {
        let freezes: Vec<Freeze> = voices.iter().flat_map(|voice| voice.ladder.freezes.iter().copied()).collect();
        let tree =
            Terms::read(preset, voices.iter().rev().filter(|it| it.speaks_for_tree).map(|it| it.content), &freezes)?;
        let own = |voice: &Voice| {
            let layers = [Some(&tree.written), Some(voice.content).filter(|_| !voice.speaks_for_tree)];
            let mut terms = Terms::read(preset, layers.into_iter().flatten(), &freezes)?;
            // A manifest keeps the boards that it renders onto, even where the tree's differ.
            terms.ladder = Ladder { days: terms.ladder.days, freezes: freezes.clone(), ..voice.ladder.clone() };
            terms.ladder.tighten(&tree.ladder);
            Ok(OfManifest {
                name: voice.name.to_owned(),
                path: voice.path.to_owned(),
                terms,
                speaks_for_tree: voice.speaks_for_tree,
            })
        };
        Ok(Self { manifests: voices.iter().map(own).collect::<Result<_, String>>()?, tree })
    }

    /// Sets the profile wherever no manifest does.
    pub fn default_to(&mut self, profile: Profile) {
        for terms in self.manifests.iter_mut().map(|own| &mut own.terms).chain([&mut self.tree]) {
            terms.profile.get_or_insert(profile);
        }
    }

    /// The settings of a manifest's jobs.
    pub fn of(&self, manifest: &str) -> &Terms {
        self.manifests.iter().find(|own| own.name == manifest).map_or(&self.tree, |own| &own.terms)
    }

    pub fn speaks_for_tree(&self, manifest: &str) -> bool {
        self.manifests.iter().any(|own| own.name == manifest && own.speaks_for_tree)
    }

    /// Takes on the freezes and longer days of another revision.
    pub fn tighten(&mut self, other: &Self) {
        self.tree.ladder.tighten(&other.tree.ladder);
        for own in &mut self.manifests {
            own.terms.ladder.tighten(&other.of(&own.name).ladder);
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
            let new = || Terms { ladder: own.terms.ladder.clone(), ..tree.clone() };
            let mut terms = old.map_or_else(new, |old| old.terms.clone());
            terms.ladder.tighten(&own.terms.ladder);
            terms.ladder.tighten(&tree.ladder);
            OfManifest { terms, ..own.clone() }
        };
        Self { manifests: head.manifests.iter().map(carry).collect(), tree }
    }
}
