//! How a rule would mend what it found. Stating that is cheap. Only for a finding that is
//! reported is it turned into a verified [`Fix`](super::edit::Fix).

use crate::base::source::Location;
use crate::base::words::shorten;

#[derive(Clone, Debug)]
pub struct Remedy {
    /// In the key or the scalar that `step` starts from.
    pub at: Location,
    pub step: Step,
    pub title: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    /// Of part of the key or scalar: where `old` is a whole word, or else the first from an offset on.
    Replace { old: String, new: String, from: Option<usize> },
    /// The entry or item, or with `outward` the map that holds it.
    Remove { outward: bool },
    /// What the keys lead to from the map that holds the entry; with none, the value itself.
    Set { keys: &'static [&'static str], yaml: String },
    /// To a list in the map that holds the entry.
    Append { key: &'static str, yaml: String },
    /// The very text at the place, whatever it is part of.
    Splice(String),
    /// The whole of a file that is derived from others.
    Regenerate(String),
}

impl Remedy {
    pub fn new(at: impl Into<Location>, step: Step, title: impl Into<String>) -> Self {
        Self { at: at.into(), step, title: title.into() }
    }

    pub fn replace(at: impl Into<Location>, old: &str, new: &str) -> Self {
        Self::replace_from(at, None, old, new)
    }

    pub fn replace_from(at: impl Into<Location>, from: Option<usize>, old: &str, new: &str) -> Self {
        let title = match [old, new].map(|text| shorten(text, 80)) {
            [old, new] if new.is_empty() => format!("remove `{old}`"),
            [old, new] => format!("write `{new}` for `{old}`"),
        };
        Self::new(at, Step::Replace { old: old.to_owned(), new: new.to_owned(), from }, title)
    }

    pub fn remove(at: impl Into<Location>, name: &str) -> Self {
        Self::new(at, Step::Remove { outward: false }, format!("remove `{}`", shorten(name, 80)))
    }

    /// `beside` is any entry of the map that `keys` start from.
    pub fn set(beside: impl Into<Location>, keys: &'static [&'static str], yaml: impl Into<String>) -> Self {
        let yaml = yaml.into();
        let title = format!("write `{}{}{yaml}`", keys.join("."), if keys.is_empty() { "" } else { ": " });
        Self::new(beside, Step::Set { keys, yaml }, title)
    }
}
