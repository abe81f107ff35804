//! Something before and after a change.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize)]
pub struct OldNew<T> {
    #[serde(rename = "from")]
    pub old: T,
    #[serde(rename = "to")]
    pub new: T,
}

impl<T> OldNew<T> {
    pub fn map<U>(self, change: impl Fn(T) -> U) -> OldNew<U> {
        OldNew { old: change(self.old), new: change(self.new) }
    }

    pub fn as_ref(&self) -> OldNew<&T> {
        OldNew { old: &self.old, new: &self.new }
    }

    pub fn zip<U>(self, other: OldNew<U>) -> OldNew<(T, U)> {
        OldNew { old: (self.old, other.old), new: (self.new, other.new) }
    }

    pub fn either(&self, test: impl Fn(&T) -> bool) -> bool {
        test(&self.old) || test(&self.new)
    }

    pub fn differs(&self) -> bool
    where
        T: PartialEq,
    {
        self.old != self.new
    }
}
