//! What the TestGrid files say by themselves, before defaults and annotations.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::base::source::paths;
use crate::base::words::nearest;
use crate::syntax::yaml::{Document, Node};

pub fn is_defaults_file(path: &Path) -> bool {
    matches!(paths::file_name(path), "default.yaml" | "default.yml")
}

/// Whether a file that lies with TestGrid's is something else, such as a part of its deployment.
pub fn is_foreign(file: &Document) -> bool {
    let is_list = |entry: Node| nearest(entry.key(), ["test_groups", "dashboards", "dashboard_groups"]).is_some();
    file.fault.is_none() && !is_defaults_file(file.path()) && !file.root().entries().any(is_list)
}

#[derive(Clone, Copy)]
pub struct WrittenTab<'a> {
    pub board: &'a str,
    pub node: Node<'a>,
}

/// The three lists, each joined over all files in walk order.
#[derive(Default)]
pub struct Written<'a> {
    pub files: Vec<&'a Document>,
    pub test_groups: Vec<Node<'a>>,
    pub dashboards: Vec<Node<'a>>,
    pub dashboard_groups: Vec<Node<'a>>,
    tabs_by_group: FxHashMap<&'a str, Vec<WrittenTab<'a>>>,
}

impl<'a> Written<'a> {
    pub fn new(files: impl IntoIterator<Item = &'a Arc<Document>>) -> Self {
        let files = Vec::from_iter(files.into_iter().map(|file| &**file));
        let joined = |list| {
            let configs = files.iter().filter(|file| !is_defaults_file(file.path()));
            configs.flat_map(|file| file.root().get(list).items()).collect::<Vec<_>>()
        };
        let dashboards = joined("dashboards");
        let mut tabs_by_group = FxHashMap::<_, Vec<_>>::default();
        for dashboard in &dashboards {
            let board = dashboard.get("name").text();
            for node in dashboard.get("dashboard_tab").items() {
                tabs_by_group.entry(node.get("test_group_name").text()).or_default().push(WrittenTab { board, node });
            }
        }
        Self {
            test_groups: joined("test_groups"),
            dashboards,
            dashboard_groups: joined("dashboard_groups"),
            tabs_by_group,
            files,
        }
    }

    /// The explicit tabs that show a job, whose test group bears its name.
    pub fn tabs_of(&self, job: &str) -> &[WrittenTab<'a>] {
        self.tabs_by_group.get(job).map_or(&[], Vec::as_slice)
    }
}
