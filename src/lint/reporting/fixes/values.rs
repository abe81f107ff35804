//! Remedies that change the keys and values of a hand-written YAML file.

use rustc_hash::FxHashMap;

use crate::base::edit::Edit;
use crate::base::remedy::{Remedy, Step};
use crate::base::source::Location;
use crate::base::words::whole_words;
use crate::syntax::edit::yaml::Editor;
use crate::syntax::yaml::{Document, Kind, Node, Value};

/// How many fixes in one file are proven by reading all of it again. The rest get their turn once these are made.
pub const MOST_SLOW_PROOFS: usize = 500;

/// A mistake in an anchored value is mended there, once, if every job that uses it has the finding.
pub fn prove<'r>(document: &Document, remedies: &[&'r Remedy]) -> Vec<Option<Vec<Edit>>> {
    let mut slow_proofs = 0..MOST_SLOW_PROOFS;
    let mut together = |remedies: &[&Remedy]| {
        let mut editor = Editor::new(document);
        remedies.iter().try_for_each(|remedy| carry_out(remedy, document, &mut editor))?;
        editor.finish_quickly().or_else(|| slow_proofs.next().and_then(|_| editor.finish().ok()))
    };
    let mut alike = FxHashMap::<_, Vec<&Remedy>>::default();
    for remedy in remedies {
        let group = alike.entry((remedy.at.range(), &remedy.step)).or_default();
        let alias = |it: &Remedy| it.at.alias().map(|alias| alias.range());
        if group.iter().all(|other| alias(other) != alias(remedy)) {
            group.push(remedy);
        }
    }
    // Writing a shared value out for one job would leave the mistake in the others.
    alike.retain(|_, group| group.len() == 1 || group.iter().any(|it| it.at.alias().is_none()));
    let mut proven = FxHashMap::default();
    let edits_of = |remedy: &&'r Remedy| {
        let (key, group) = alike.get_key_value(&(remedy.at.range(), &remedy.step))?;
        proven.entry(key).or_insert_with(|| together(group)).clone()
    };
    remedies.iter().map(edits_of).collect()
}

fn carry_out<'d>(remedy: &Remedy, document: &'d Document, editor: &mut Editor<'d>) -> Option<()> {
    let way = way_to(document.root(), &remedy.at)?;
    let (node, holder) = (way[0], *way.get(1)?);
    let value = |yaml: &str| Value::from(Document::of_text("", yaml).root());
    match &remedy.step {
        Step::Replace { .. } => match replaced(remedy, &way)? {
            (key, true) => editor.rename(node, &key),
            (text, false) => editor.morph(node, &text.into()),
        },
        Step::Remove { outward } => {
            // A key with nothing left under it goes too.
            let way = &way[usize::from(*outward)..];
            let is_emptied = |it: &&Node| it.children().count() == 1 && !it.key().is_empty();
            editor.remove(*way.get(1).filter(is_emptied).unwrap_or(&way[0]))
        }
        Step::Set { keys: [], yaml } => editor.morph(node, &value(yaml)),
        Step::Set { keys, yaml } => match holder.entries().position(|it| it.key() == node.key()) {
            Some(before) if keys.len() == 1 && !holder.entry(keys[0]).is_present() => {
                editor.insert_entry(holder, before + 1, keys[0], value(yaml))
            }
            _ => editor.set(holder, keys, value(yaml)),
        },
        Step::Append { key, yaml } if holder.get(key).is_present() => editor.push(holder.get(key), value(yaml)),
        Step::Append { key, yaml } => editor.set(holder, &[key], Value::list([value(yaml)])),
        Step::Splice(_) | Step::Regenerate(_) => return None,
    };
    Some(())
}

/// The whole key or scalar after a replacement, and whether it is a key.
pub fn replaced(remedy: &Remedy, way: &[Node]) -> Option<(String, bool)> {
    let (Step::Replace { old, new, from }, [node, holder, ..]) = (&remedy.step, way) else { return None };
    let is_key = holder.kind() == Kind::Map && holds(&node.key_location(), &remedy.at);
    let text = if is_key { node.key() } else { node.text() };
    let at = match *from {
        Some(from) => from + text.get(from..)?.find(old)?,
        None => whole_words(text, old).next()?,
    };
    Some((format!("{}{new}{}", &text[..at], &text[at + old.len()..]), is_key))
}

fn holds(outer: &Location, inner: &Location) -> bool {
    let [outer_alias, inner_alias] = [outer, inner].map(|at| at.alias().map(|alias| alias.range()));
    outer.range().start <= inner.range().start && inner.range().end <= outer.range().end && outer_alias == inner_alias
}

/// The value whose key or scalar is `at`, and then each one around it.
pub fn way_to<'d>(node: Node<'d>, at: &Location) -> Option<Vec<Node<'d>>> {
    let written = at.alias().map_or(at.range(), |alias| alias.range());
    let mut way = node.children_at(written.start).find_map(|(_, child)| {
        let is_scalar = !matches!(child.kind(), Kind::List | Kind::Map);
        if node.kind() == Kind::Map && holds(&child.key_location(), at) || is_scalar && holds(&child.location(), at) {
            return Some(vec![child]);
        }
        way_to(child, at)
    })?;
    way.push(node);
    Some(way)
}
