//! The explicit tabs on some boards, as they were at one commit.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::base::sequence::grouped;
use crate::base::source::SourceFile;
use crate::model::testgrid::Written;
use crate::syntax::yaml::Document;

pub struct Tabs<'a> {
    boards: FxHashSet<&'a str>,
    /// For each file that has any, the jobs that it shows, each with its boards.
    by_file: FxHashMap<PathBuf, FxHashMap<String, Vec<&'a str>>>,
}

impl<'a> Tabs<'a> {
    pub fn on(boards: FxHashSet<&'a str>, files: &[Arc<Document>]) -> Self {
        let mut tabs = Self { boards, by_file: FxHashMap::default() };
        files.iter().for_each(|file| tabs.enter(file));
        tabs
    }

    /// Steps back to an older version of one file, and says whether its tabs differ there. One that is not
    /// YAML changes nothing.
    pub fn rewind(&mut self, file: Arc<SourceFile>) -> bool {
        let (path, newer) = (file.path.clone(), self.by_file.get(&file.path).cloned());
        let is_named = |board: &&str| memchr::memmem::find(file.text.as_bytes(), board.as_bytes()).is_some();
        if newer.is_some() || self.boards.iter().any(is_named) {
            self.enter(&Arc::new(Document::parse(file)));
        }
        self.by_file.get(&path) != newer.as_ref()
    }

    fn enter(&mut self, file: &Arc<Document>) {
        let mut shown = Vec::new();
        for dashboard in Written::new(std::slice::from_ref(file)).dashboards {
            let Some(&board) = self.boards.get(dashboard.get("name").text()) else { continue };
            let tabs = dashboard.get("dashboard_tab").items();
            shown.extend(tabs.map(|tab| (tab.get("test_group_name").text().to_owned(), board)));
        }
        if !shown.is_empty() {
            self.by_file.insert(file.path().to_owned(), grouped(shown));
        } else if file.fault.is_none() {
            self.by_file.remove(file.path());
        }
    }

    pub fn boards_of(&self, job: &str) -> impl Iterator<Item = &str> {
        self.by_file.values().filter_map(move |shown| shown.get(job)).flatten().copied()
    }

    pub fn shows(&self, file: &Path, job: &str) -> bool {
        self.by_file.get(file).is_some_and(|shown| shown.contains_key(job))
    }
}
