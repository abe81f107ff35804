//! The way to a value inside another.

use crate::syntax::yaml::Value;

/// Into a table, or into an array of either spelling.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Step<'a> {
    Key(&'a str),
    Index(usize),
}

impl<'a> Step<'a> {
    /// Empty for an index.
    pub fn key(self) -> &'a str {
        if let Self::Key(key) = self { key } else { "" }
    }
}

/// The value at `path`, made if it is missing. An index past the end adds an item.
pub fn slot<'v, 'a>(value: &'v mut Value, path: impl IntoIterator<Item = Step<'a>>) -> &'v mut Value {
    path.into_iter().fold(value, |value, step| match step {
        Step::Key(key) => value.slot(key),
        Step::Index(index) => {
            let items = value.items_mut();
            items.resize(items.len().max(index + 1), Value::default());
            &mut items[index]
        }
    })
}

/// Calls `visit` on each value inside `value`, with the path to it.
pub fn walk<'v>(value: &'v Value, visit: &mut dyn FnMut(&[Step<'v>], &'v Value)) {
    fn below<'v>(value: &'v Value, path: &mut Vec<Step<'v>>, visit: &mut dyn FnMut(&[Step<'v>], &'v Value)) {
        let items = value.items().iter().enumerate().map(|(index, item)| (Step::Index(index), item));
        for (step, inner) in items.chain(value.entries().iter().map(|(key, entry)| (Step::Key(key), entry))) {
            path.push(step);
            visit(path, inner);
            below(inner, path, visit);
            path.pop();
        }
    }
    below(value, &mut Vec::new(), visit);
}
