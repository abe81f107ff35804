//! How TestGrid compares names and joins paths.

use std::hash::{Hash, Hasher};

use crate::base::scan;

/// A name as TestGrid compares it for uniqueness: its letters and digits, in lower case.
pub fn normalised(name: &str) -> String {
    String::from_iter(letters(name).map(char::from))
}

pub fn letters(name: &str) -> impl Iterator<Item = u8> {
    name.bytes().filter(u8::is_ascii_alphanumeric).map(|byte| byte.to_ascii_lowercase())
}

/// A name that equals another if TestGrid takes them for one. It is hashed once, while its text is at hand.
#[derive(Clone, Copy, Eq)]
pub struct NameKey<'a> {
    pub name: &'a str,
    /// Its first three letters, or zeros.
    pub head: [u8; 3],
    hash: u32,
}

impl<'a> NameKey<'a> {
    pub fn of(name: &'a str) -> Self {
        let mix = |hash: u32, byte: u8| hash.wrapping_mul(33) ^ u32::from(byte | 0x20);
        let hash = name.bytes().fold(0, |hash, byte| if byte.is_ascii_alphanumeric() { mix(hash, byte) } else { hash });
        let mut letters = letters(name);
        Self { name, head: [(); 3].map(|()| letters.next().unwrap_or_default()), hash }
    }
}

impl PartialEq for NameKey<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.hash == other.hash && letters(self.name).eq(letters(other.name))
    }
}

impl Hash for NameKey<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u32(self.hash);
    }
}

/// Go's `path.Join`: empty parts, `.` and doubled slashes go, and `..` takes the part before it.
pub fn join(parts: &[&str]) -> String {
    let is_rooted = parts.iter().find(|part| !part.is_empty()).is_some_and(|part| part.starts_with('/'));
    let mut kept: Vec<&str> = Vec::with_capacity(8);
    for segment in parts.iter().flat_map(|part| scan::split(part, b'/')) {
        match segment {
            "" | "." => {}
            ".." if is_rooted || kept.last().is_some_and(|last| *last != "..") => drop(kept.pop()),
            _ => kept.push(segment),
        }
    }
    if is_rooted { format!("/{}", kept.join("/")) } else { kept.join("/") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn punctuation_and_case_do_not_tell_names_apart() {
        assert_eq!(normalised("e2e-1.30"), normalised("E2E 13.0é"));
    }

    #[test]
    fn a_join_cleans_the_path_and_keeps_a_scheme() {
        assert_eq!(join(&["gs://bucket/", "", "a/../logs", "job"]), "gs:/bucket/logs/job");
        assert_eq!(join(&["", "/../a", "./b"]), "/a/b");
    }
}
