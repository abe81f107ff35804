//! Remedies that are never offered, whichever rule states them.

use rustc_hash::{FxHashMap, FxHashSet};

use super::values::{replaced, way_to};
use crate::base::remedy::{Remedy, Step};
use crate::model::prow::Access;
use crate::syntax::yaml::{Document, Node};

/// For each remedy of one file, whether it would grant something or give two entries of a map one key.
/// A manifest or a template has no `document`.
pub fn judge(remedies: &[&Remedy], document: Option<&Document>, access: &Access) -> Vec<bool> {
    let way = |remedy: &&Remedy| document.and_then(|it| way_to(it.root(), &remedy.at)).unwrap_or_default();
    let ways: Vec<Vec<Node>> = remedies.iter().map(way).collect();
    // A renamed entry's map, and its new key.
    let landing = |(remedy, way): (&&Remedy, &Vec<Node>)| {
        let (key, _) = replaced(remedy, way).filter(|(_, is_key)| *is_key)?;
        Some((way[1].extent().start, key))
    };
    let landings: Vec<_> = remedies.iter().zip(&ways).map(landing).collect();
    let mut sources = FxHashMap::<_, FxHashSet<_>>::default();
    for (landing, remedy) in landings.iter().zip(remedies).filter(|(landing, _)| landing.is_some()) {
        sources.entry(landing).or_default().insert(remedy.at.range());
    }
    let is_harmful = |at: usize| {
        let landing = &landings[at];
        sources.get(landing).is_some_and(|sources| sources.len() > 1)
            || grants(remedies[at], &ways[at], landing.as_ref().map(|(_, key)| &**key), access)
    };
    (0..remedies.len()).map(is_harmful).collect()
}

/// Whether a remedy writes a privilege, a credential or a cluster, changes one, or brings one to life.
fn grants(remedy: &Remedy, way: &[Node], new_key: Option<&str>, access: &Access) -> bool {
    let is_inside = |from: usize| way.iter().skip(from).any(|node| Access::is_field(node.key()));
    let adds = |keys: &[&str], yaml: &str| {
        is_inside(usize::from(!keys.is_empty()))
            || keys.iter().any(|key| access.is_key(key))
            || access.is_under(Document::of_text("", yaml).root())
    };
    match &remedy.step {
        Step::Replace { new, .. } => {
            let wakes = |key: &str| access.is_key(key) || key != "prow_ignored" && access.is_under(way[0]);
            let selects = || way.first().is_some_and(|label| access.is_key(label.key()));
            is_inside(0) || access.is_key(new) || new_key.map_or_else(selects, wakes)
        }
        Step::Set { keys, yaml } => adds(keys, yaml),
        Step::Append { key, yaml } => adds(&[key], yaml),
        Step::Splice(_) => is_inside(0),
        Step::Remove { .. } | Step::Regenerate(_) => false,
    }
}
