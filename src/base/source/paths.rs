//! Path arithmetic.

use std::path::{Component, Path, PathBuf};

/// Resolves the links in as much of `path` as exists.
pub fn resolve(path: &Path) -> PathBuf {
    let existing = path.ancestors().find_map(|part| Some((part.canonicalize().ok()?, path.strip_prefix(part).ok()?)));
    clean(&existing.map_or_else(|| path.to_owned(), |(real, rest)| real.join(rest)))
}

/// Removes `.` and `..` without looking at the disk.
pub fn clean(path: &Path) -> PathBuf {
    path_clean::clean(path)
}

/// Whether a path from a manifest stays under the directory that it is joined to.
pub fn stays_inside(path: &str) -> bool {
    let plain = |component| matches!(component, Component::Normal(_) | Component::CurDir);
    !path.is_empty()
        && !path.contains('\\')
        && !path.contains(char::is_control)
        && Path::new(path).components().all(plain)
}

/// `path` as seen from the directory `from`, with forward slashes.
pub fn relative(path: &Path, from: &Path) -> String {
    let shared = path.components().zip(from.components()).take_while(|(a, b)| a == b).count();
    let up = from.components().skip(shared).map(|_| "..".into());
    let down = path.components().skip(shared).map(|part| part.as_os_str().to_string_lossy());
    let parts: Vec<_> = up.chain(down).collect();
    if parts.is_empty() { ".".to_owned() } else { parts.join("/") }
}

/// Whether one path is the other or lies in it.
pub fn overlap(a: &Path, b: &Path) -> bool {
    a.starts_with(b) || b.starts_with(a)
}

pub fn file_name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

pub fn is_yaml(path: &Path) -> bool {
    let name = path.as_os_str().as_encoded_bytes();
    name.ends_with(b".yaml") || name.ends_with(b".yml")
}

/// The nearest directory at or above `path` that is a git checkout.
pub fn git_root(path: &Path) -> Option<&Path> {
    path.ancestors().find(|directory| directory.join(".git").exists())
}

/// What two paths have in common if some file system takes them for one file.
pub fn without_case(path: &Path) -> String {
    path.to_string_lossy().to_lowercase()
}

pub fn is_in_git_directory(path: &Path) -> bool {
    path.iter().any(|part| part.eq_ignore_ascii_case(".git"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn relative_paths_climb_and_descend() {
        assert_eq!(relative(Path::new("/a/b/c"), Path::new("/a/d")), "../b/c");
        assert_eq!(relative(Path::new("/a"), Path::new("/a")), ".");
    }

    #[test]
    fn only_plain_relative_paths_stay_inside() {
        assert!(stays_inside("config/jobs/a b.yaml"));
        for path in ["", "/etc/x", "../x", "a/../../x", "a\\..\\x", "a\nb"] {
            assert!(!stays_inside(path), "{path}");
        }
    }
}
