//! Where a rendered job differs from the one that is wanted.

use crate::base::sequence;
use crate::compare::{self, Part, Position};
use crate::syntax::yaml::{Data, Value};

pub static ABSENT: Value = Value { data: Data::Null, origin: None };

#[derive(Clone, PartialEq)]
pub struct Difference<'v> {
    /// Keys from the job. The only container stands for its list, and a variable goes by its name.
    pub path: Vec<&'v str>,
    pub old: &'v Value,
    pub new: &'v Value,
}

pub fn is_same(key: &str, old: &Value, new: &Value) -> bool {
    old == new || comparable(key, old) == comparable(key, new)
}

pub fn comparable(key: &str, value: &Value) -> Value {
    Position::new(key, Part::Rest.position().shape).canonical(value)
}

impl<'v> Difference<'v> {
    pub fn between(old: &'v Value, new: &'v Value) -> Self {
        Self { path: Vec::new(), old, new }
    }

    pub fn key(&self) -> &'v str {
        self.path.last().copied().unwrap_or_default()
    }

    fn differs(&self) -> bool {
        !is_same(self.key(), self.old, self.new)
    }

    fn entries(&self) -> Vec<Self> {
        let keys = self.new.keys().chain(self.old.keys().filter(|key| self.new.get(key).is_null()));
        let under =
            |key| Self { path: [&self.path[..], &[key]].concat(), old: self.old.get(key), new: self.new.get(key) };
        keys.map(under).filter(Self::differs).collect()
    }

    /// Those that one setting each can mend. A list is one of them.
    pub fn fields(&self) -> Vec<Self> {
        let inner = match (self.old.items(), self.new.items()) {
            _ if !self.differs() => return Vec::new(),
            ([old, others @ ..], [new, rest @ ..]) if self.path == ["spec", "containers"] && others == rest => {
                Self { old, new, path: self.path.clone() }.entries()
            }
            _ if !self.new.entries().is_empty() && (self.old.is_map() || self.old.is_null()) => self.entries(),
            _ if self.new.is_map() && self.old.is_map() => self.entries(),
            _ => return vec![self.clone()],
        };
        inner.iter().flat_map(Self::fields).collect()
    }

    /// The items of two lists side by side, in order. One that came or went has no partner.
    pub fn items(&self) -> Vec<Self> {
        let (old, new) = (self.old.items(), self.new.items());
        let pair = |old: Option<&'v Value>, new: Option<&'v Value>| Self {
            path: self.path.clone(),
            old: old.unwrap_or(&ABSENT),
            new: new.unwrap_or(&ABSENT),
        };
        if let (Some(were), Some(are)) = (compare::item_names(self.key(), old), compare::item_names(self.key(), new)) {
            let partner = |name: &String| were.iter().position(|was| was == name).map(|index| &old[index]);
            let gone =
                were.iter().zip(old).filter(|(name, _)| !are.contains(name)).map(|(_, was)| pair(Some(was), None));
            return gone.chain(are.iter().zip(new).map(|(name, item)| pair(partner(name), Some(item)))).collect();
        }
        // Arguments line up by their flag.
        let heads = |items: &[Value]| -> Vec<Value> {
            let head =
                |item: &Value| item.text().split_once('=').map_or_else(|| comparable("", item), |it| it.0.into());
            items.iter().map(head).collect()
        };
        let steps = sequence::steps(&heads(old), &heads(new));
        let side_by_side = |step: &sequence::Step| {
            let (gone, come) = (&old[step.old_range()], &new[step.new_range()]);
            (0..gone.len().max(come.len())).map(|index| pair(gone.get(index), come.get(index))).collect::<Vec<_>>()
        };
        steps.iter().flat_map(side_by_side).collect()
    }

    /// The smallest parts that differ. Their number is the distance between the two.
    pub fn atoms(&self) -> Vec<Self> {
        if !self.differs() {
            return Vec::new();
        }
        let inner = match (&self.old.data, &self.new.data) {
            (Data::Map(_), Data::Map(_)) => self.entries(),
            (Data::List(_), Data::List(_)) => self.items(),
            _ => Vec::new(),
        };
        let atoms: Vec<Self> = inner.iter().flat_map(Self::atoms).collect();
        if atoms.is_empty() { vec![self.clone()] } else { atoms }
    }

    /// What came, went or changed, counted by its scalars so that a part of a change counts too.
    pub fn distance(&self) -> usize {
        let scalars = |value: &Value| {
            let mut count = 0;
            value.walk("", &mut |_, inner| count += usize::from(!inner.is_list() && !inner.is_map()));
            count
        };
        let weight = |atom: &Self| match atom.old.is_list() && atom.new.is_list() {
            true => 1,
            false => scalars(atom.old).max(scalars(atom.new)) + usize::from(atom.old.is_map() || atom.new.is_map()),
        };
        self.atoms().iter().map(weight).sum()
    }
}
