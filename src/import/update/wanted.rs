//! What the files should hold: the hand edits, together with any change to the manifest that is not
//! rendered yet. Only git can tell the two apart.

use std::ops::Range;

use super::difference::is_same;
use super::holdings::{Item, pair};
use crate::base::sequence::{self, Tag};
use crate::compare;
use crate::syntax::yaml::Value;

/// One thing as the manifest used to render it, as it renders it now, and as it stands in the file.
#[derive(Clone, Copy)]
pub struct Versions<T> {
    pub base: T,
    pub rendered: T,
    pub written: T,
}

/// The merged items, and the fields of written ones that both sides changed. There the file's value stands.
pub fn merge(items: Versions<&[Item]>) -> (Vec<Item>, Vec<(Item, String)>) {
    let Versions { base, rendered, written } = items;
    let (in_rendered, in_base, base_of_rendered) = (pair(rendered, written), pair(base, written), pair(base, rendered));
    let (mut merged, mut clashes) = (Vec::new(), Vec::new());
    for (index, item) in written.iter().enumerate() {
        let (mut keys, now) = (Vec::new(), in_rendered[index].map(|index| &rendered[index].value));
        let value = match in_base[index].map(|index| &base[index].value) {
            Some(base) => Versions { base, rendered: now.unwrap_or(&Value::default()), written: &item.value }
                .merged("", &mut keys),
            None => item.value.clone(),
        };
        clashes.extend(keys.into_iter().map(|key| (item.clone(), key)));
        merged.extend((!value.is_null()).then(|| Item { value, ..item.clone() }));
    }
    let is_new = |index: &usize| base_of_rendered[*index].is_none() && !in_rendered.contains(&Some(*index));
    merged.extend((0..rendered.len()).filter(is_new).map(|index| rendered[index].clone()));
    (merged, clashes)
}

impl<'v> Versions<&'v Value> {
    fn all(self, test: impl Fn(&Value) -> bool) -> bool {
        [self.base, self.rendered, self.written].into_iter().all(test)
    }

    fn map<T>(self, part: impl Fn(&'v Value) -> T) -> Versions<T> {
        Versions { base: part(self.base), rendered: part(self.rendered), written: part(self.written) }
    }

    fn merged(self, key: &str, clashes: &mut Vec<String>) -> Value {
        let Self { base, rendered, written } = self;
        if is_same(key, base, rendered) || is_same(key, rendered, written) {
            return written.clone();
        } else if is_same(key, base, written) {
            return rendered.clone();
        } else if rendered.is_map() && written.is_map() {
            let keys = written.keys().chain(rendered.keys().filter(|key| written.get(key).is_null()));
            let entries = keys.map(|key| (key, self.map(|map| map.get(key)).merged(key, clashes)));
            return Value::map(entries.filter(|(_, value)| !value.is_null()));
        } else if self.all(|list| list.items().len() == 1) {
            return Value::list([self.map(|list| &list.items()[0]).merged(key, clashes)]);
        } else if self.all(|list| list.is_list() && compare::item_names(key, list.items()).is_some()) {
            let by_name = |list: &Value| {
                Value::map(
                    compare::item_names(key, list.items()).into_iter().flatten().zip(list.items().iter().cloned()),
                )
            };
            let Versions { base, rendered, written } = self.map(by_name);
            let merged = Versions { base: &base, rendered: &rendered, written: &written }.merged(key, clashes);
            return Value::list(merged.entries().iter().map(|(_, item)| item.clone()));
        }
        self.all(Value::is_list).then(|| self.merged_items(key, clashes)).flatten().unwrap_or_else(|| {
            clashes.push(key.to_owned());
            written.clone()
        })
    }

    /// `None` if both sides changed one stretch of the list.
    fn merged_items(self, key: &str, clashes: &mut Vec<String>) -> Option<Value> {
        let Versions { base, rendered, written } = self.map(Value::items);
        if base.len() == rendered.len() && base.len() == written.len() {
            let item = |index: usize| self.map(|list| &list.items()[index]).merged(key, clashes);
            return Some(Value::list((0..base.len()).map(item)));
        }
        let texts = |items: &[Value]| items.iter().map(|item| item.to_json().to_string()).collect::<Vec<_>>();
        let mut changes: Vec<(Range<usize>, &[Value])> = Vec::new();
        for side in [rendered, written] {
            let steps = sequence::steps(&texts(base), &texts(side));
            let steps = steps.iter().filter(|step| step.tag() != Tag::Equal);
            changes.extend(steps.map(|step| (step.old_range(), &side[step.new_range()])));
        }
        changes.sort_by_key(|(range, _)| (range.start, range.end));
        changes.dedup();
        if changes.windows(2).any(|pair| pair[0].0.end > pair[1].0.start || pair[0].0.start == pair[1].0.start) {
            return None;
        }
        let mut items = base.to_vec();
        changes.into_iter().rev().for_each(|(range, new)| drop(items.splice(range, new.iter().cloned())));
        Some(Value::list(items))
    }
}
