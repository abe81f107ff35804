//! What can be asked about a job.

use std::str::FromStr;

use crate::generate::manifest::LayerKey;

#[derive(Clone, Debug, PartialEq)]
pub enum Key {
    Kind,
    Repo,
    Branch,
    File,
    Board,
    Stage,
    Runtime,
    Cgroup,
    Driver,
    /// The operating systems of its machines.
    Os,
    /// The files of the tree that the job reads.
    Uses,
    /// The paths whose change starts it. They cannot be listed, only tried.
    Changed,
    /// The names of the tests that it selects.
    Test,
    /// Anything that a layer of a manifest can set.
    Setting(LayerKey),
}

/// Those that jobgen works out.
const WORKED_OUT: [(&str, Key); 13] = [
    ("kind", Key::Kind),
    ("repo", Key::Repo),
    ("branch", Key::Branch),
    ("file", Key::File),
    ("board", Key::Board),
    ("stage", Key::Stage),
    ("runtime", Key::Runtime),
    ("cgroup", Key::Cgroup),
    ("driver", Key::Driver),
    ("os", Key::Os),
    ("uses", Key::Uses),
    ("changed", Key::Changed),
    ("test", Key::Test),
];

impl FromStr for Key {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if let Some((_, key)) = WORKED_OUT.into_iter().find(|(name, _)| *name == text) {
            return Ok(key);
        }
        let key = LayerKey::parse(text, &WORKED_OUT.map(|(name, _)| name))?;
        match &*key.0[0] {
            "add" | "remove" | "replace" | "insert" => {
                Err(format!("`{text}` is an edit, not something that a job has"))
            }
            "flags" | "kubelet" if key.0.len() == 1 => Err(format!("name a flag, as in `{text}.timeout`")),
            _ => Ok(Self::Setting(key)),
        }
    }
}

impl std::fmt::Display for Key {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Setting(key) => f.write_str(&key.0.join(".")),
            _ => f.write_str(WORKED_OUT.iter().find(|(_, key)| key == self).map_or("", |(name, _)| name)),
        }
    }
}
