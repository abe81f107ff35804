//! The explicit tabs on some boards, as they were at one commit.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::base::sequence::grouped;
use crate::base::source::SourceFile;
use crate::base::source::git::Blob;
use crate::model::testgrid::Written;
use crate::syntax::yaml::Document;

pub struct Tabs<'a> {
    boards: FxHashSet<&'a str>,
    /// The files that declare any of those boards.
    homes: FxHashMap<PathBuf, Home<'a>>,
    /// The versions that files have at the commit in hand, where those are not read yet.
    unread: BTreeMap<PathBuf, Option<Blob>>,
}

#[derive(Default)]
struct Home<'a> {
    boards: Vec<&'a str>,
    /// Each job that it shows, with its boards.
    shown: FxHashMap<String, Vec<&'a str>>,
}

impl<'a> Tabs<'a> {
    pub fn on(boards: FxHashSet<&'a str>, files: &[Arc<Document>]) -> Self {
        let mut tabs = Self { boards, homes: FxHashMap::default(), unread: BTreeMap::new() };
        files.iter().for_each(|file| _ = tabs.enter(file));
        tabs
    }

    /// Steps back to an older version of one file.
    pub fn rewind(&mut self, path: &Path, version: Option<Blob>) {
        self.unread.insert(path.to_owned(), version);
    }

    /// The next version that must be read to know the tabs of these boards. TestGrid refuses a board that is declared
    /// twice, so while each has its file, the others cannot matter. Those are most of the history's bytes.
    pub fn next_unread(&mut self, boards: &[&str]) -> Option<(PathBuf, Option<Blob>)> {
        let is_homeless = |board: &&str| self.homes.values().all(|home| !home.boards.contains(board));
        let of_home = self.homes.keys().find(|path| self.unread.contains_key(*path));
        let path = of_home.or_else(|| self.unread.keys().next().filter(|_| boards.iter().any(is_homeless)))?.clone();
        self.unread.remove_entry(&path)
    }

    /// Takes in that version, and says whether its tabs differ from the newer one's.
    pub fn read(&mut self, file: Arc<SourceFile>) -> bool {
        let is_named = |board: &&str| memchr::memmem::find(file.text.as_bytes(), board.as_bytes()).is_some();
        (self.homes.contains_key(&file.path) || self.boards.iter().any(is_named))
            && self.enter(&Arc::new(Document::parse(file)))
    }

    /// A version that is not YAML changes nothing.
    fn enter(&mut self, file: &Arc<Document>) -> bool {
        if file.fault.is_some() {
            return false;
        }
        let (mut boards, mut shown) = (Vec::new(), Vec::new());
        for dashboard in Written::new([file]).dashboards {
            let Some(&board) = self.boards.get(dashboard.get("name").text()) else { continue };
            let tabs = dashboard.get("dashboard_tab").items();
            shown.extend(tabs.map(|tab| (tab.get("test_group_name").text().to_owned(), board)));
            boards.push(board);
        }
        let (newer, shown) = (self.homes.remove(file.path()).unwrap_or_default(), grouped(shown));
        let has_changed = shown != newer.shown;
        if !boards.is_empty() {
            self.homes.insert(file.path().to_owned(), Home { boards, shown });
        }
        has_changed
    }

    pub fn boards_of(&self, job: &str) -> impl Iterator<Item = &str> {
        self.homes.values().filter_map(move |home| home.shown.get(job)).flatten().copied()
    }

    pub fn shows(&self, file: &Path, job: &str) -> bool {
        self.homes.get(file).is_some_and(|home| home.shown.contains_key(job))
    }
}
