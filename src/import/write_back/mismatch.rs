//! Where a rendered job is not as wanted, by the keys that a manifest reaches it with.

use crate::base::sequence;
use crate::compare::{self, OldNew, Position, fields};
use crate::generate::render::layer::comma_items;
use crate::model::prow::Triggers;
use crate::model::testgrid::annotation::{ALERT_EMAIL, DASHBOARDS};
use crate::syntax::yaml::shape::Shape;
use crate::syntax::yaml::{Data, Value};

static ABSENT: Value = Value { data: Data::Null, origin: None };

#[derive(Clone)]
pub struct Mismatch<'v> {
    /// Keys from the job. The only container stands for its list.
    pub path: Vec<&'v str>,
    pub position: Position<'v>,
    pub job: Shape<'v>,
    pub old: &'v Value,
    pub new: &'v Value,
}

impl<'v> Mismatch<'v> {
    pub fn between(position: Position<'v>, old: &'v Value, new: &'v Value) -> Self {
        Self { path: Vec::new(), job: position.shape, position, old, new }
    }

    pub fn key(&self) -> &'v str {
        self.path.last().copied().unwrap_or_default()
    }

    pub fn differs(&self) -> bool {
        !self.position.is_same(self.old, self.new)
    }

    /// How many edits `diff` would count.
    pub fn distance(&self) -> usize {
        let fields = fields::between("", self.position.shape, OldNew { old: self.old, new: self.new });
        fields.iter().map(|field| field.edits.len()).sum()
    }

    pub fn follows_from_stage(&self) -> bool {
        let is_of_stage = |key: &str| {
            let names = Triggers::NAMES;
            [names.always_run, "optional", "skip_report", "run_before_merge", DASHBOARDS, ALERT_EMAIL].contains(&key)
                || names.path_filters().iter().any(|filter| **filter == *key)
        };
        is_of_stage(self.key()) || self.old.keys().any(is_of_stage)
    }

    fn entries(&self) -> impl Iterator<Item = Self> {
        let keys = self.new.keys().chain(self.old.keys().filter(|key| self.new.get(key).is_null()));
        let under = |key| Self {
            path: [&self.path[..], &[key]].concat(),
            position: self.position.under(key),
            job: self.job,
            old: self.old.get(key),
            new: self.new.get(key),
        };
        keys.map(under).filter(Self::differs)
    }

    /// Those that one setting each can mend. A list is one of them.
    pub fn fields(&self) -> Vec<Self> {
        let is_container = self.path == ["spec", "containers"];
        let table = match (self.old.items(), self.new.items()) {
            _ if !self.differs() => return Vec::new(),
            ([old, others @ ..], [new, rest @ ..]) if is_container && others == rest => self.item(Some(old), Some(new)),
            ([], [new]) if is_container => self.item(None, Some(new)),
            _ if self.new.is_map() && (self.old.is_map() || self.old.is_null() && !self.new.entries().is_empty()) => {
                self.clone()
            }
            _ => return vec![self.clone()],
        };
        table.entries().flat_map(|entry| entry.fields()).collect()
    }

    fn item(&self, old: Option<&'v Value>, new: Option<&'v Value>) -> Self {
        let (old, new) = (old.unwrap_or(&ABSENT), new.unwrap_or(&ABSENT));
        Self { path: self.path.clone(), position: self.position.item(), job: self.job, old, new }
    }

    /// The items of two lists side by side, in order. One that came or went has no partner.
    pub fn items(&self) -> Vec<Self> {
        let (old, new) = (self.old.items(), self.new.items());
        if let (Some(were), Some(are)) = (compare::item_names(self.key(), old), compare::item_names(self.key(), new)) {
            let partner = |name: &String| were.iter().position(|was| was == name).map(|index| &old[index]);
            let gone = were.iter().zip(old).filter(|(name, _)| !are.contains(name));
            let kept = are.iter().zip(new).map(|(name, item)| self.item(partner(name), Some(item)));
            return gone.map(|(_, was)| self.item(Some(was), None)).chain(kept).collect();
        }
        // Arguments line up by their flag, and one flag never becomes another.
        let head = |item: &Value| match item.text().split_once('=') {
            Some((flag, _)) => flag.into(),
            None => self.position.item().canonical(item),
        };
        let [were, are] = [old, new].map(|items| Vec::from_iter(items.iter().map(head)));
        let side_by_side = |step: &sequence::Step| {
            let (gone, come) = (&old[step.old_range()], &new[step.new_range()]);
            if step.tag() != sequence::Tag::Equal && gone.iter().chain(come).any(|it| it.text().starts_with('-')) {
                let gone = gone.iter().map(|item| self.item(Some(item), None));
                return gone.chain(come.iter().map(|item| self.item(None, Some(item)))).collect();
            }
            Vec::from_iter((0..gone.len().max(come.len())).map(|index| self.item(gone.get(index), come.get(index))))
        };
        sequence::steps(&were, &are).iter().flat_map(side_by_side).collect()
    }

    /// The smallest parts that differ.
    pub fn atoms(&self) -> Vec<Self> {
        let inner = match (&self.old.data, &self.new.data) {
            _ if !self.differs() => return Vec::new(),
            (Data::Map(_), Data::Map(_)) => self.entries().collect(),
            (Data::List(_), Data::List(_)) => self.items(),
            _ => Vec::new(),
        };
        let atoms: Vec<Self> = inner.iter().flat_map(Self::atoms).collect();
        if atoms.is_empty() { vec![self.clone()] } else { atoms }
    }
}

pub fn comma_list(annotation: &Value) -> Value {
    Value::list(comma_items(annotation.text()).into_iter().map(Value::from))
}
