//! A file before and after a command.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use super::alignment;
use crate::base::sequence;
use crate::base::source::{Here, Overlay, SourceFile};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Create,
    Update,
    /// A hand-written file becomes a generated one.
    Adopt,
    Remove,
    Unchanged,
}

#[derive(Clone)]
pub struct Change {
    pub path: PathBuf,
    pub action: Action,
    pub before: Option<Arc<SourceFile>>,
    pub after: Option<Arc<SourceFile>>,
    /// Where `after` keeps a layout of its own, the file as it was rendered, and which line became which.
    pub(super) kept: Option<(Arc<SourceFile>, OnceLock<Vec<usize>>)>,
}

impl Change {
    pub fn new(path: PathBuf, action: Action, before: Option<Arc<SourceFile>>, after: Option<Arc<SourceFile>>) -> Self {
        Self { path, action, before, after, kept: None }
    }

    /// To a file that is there.
    pub fn edit(before: &Arc<SourceFile>, after: Arc<SourceFile>) -> Self {
        Self::new(after.path.clone(), Action::Update, Some(before.clone()), Some(after))
    }

    /// The line of the canonical rendering that a line of `after` stands for.
    pub fn rendered_line(&self, line: usize) -> usize {
        let (Some(after), Some((rendered, lines))) = (&self.after, &self.kept) else { return line };
        lines.get_or_init(|| alignment::rendered_lines(after, rendered)).get(line).copied().unwrap_or(0)
    }

    pub fn lay_over(&self, files: &mut Overlay) {
        match &self.after {
            Some(file) => files.write(file.clone()),
            None => files.remove(&self.path),
        }
    }

    /// A line that says what happens to the file, unless nothing does.
    pub fn summary(&self, here: &Here) -> Option<String> {
        let verb = match self.action {
            Action::Create => "created",
            Action::Update => "updated",
            Action::Adopt => "adopted",
            Action::Remove => "removed",
            Action::Unchanged => return None,
        };
        Some(format!("{verb} {}\n", here.shown(&self.path)))
    }

    /// As `git apply` takes it.
    pub fn patch(&self, here: &Here) -> String {
        let side = |file: &Option<Arc<SourceFile>>, prefix: &str| match file {
            Some(file) => (format!("{prefix}/{}", here.at_root().shown(&self.path)), file.encode(&file.text)),
            None => ("/dev/null".to_owned(), String::new()),
        };
        let ((old_name, old), (new_name, new)) = (side(&self.before, "a"), side(&self.after, "b"));
        if old == new {
            String::new()
        } else {
            format!("--- {old_name}\n+++ {new_name}\n{}", sequence::unified(&old, &new, 3))
        }
    }

    pub fn diff(&self) -> String {
        let text = |file: &Option<Arc<SourceFile>>| {
            file.as_ref().map(|file| file.text.replace("\r\n", "\n")).unwrap_or_default()
        };
        let hunks = sequence::unified(&text(&self.before), &text(&self.after), 2);
        if hunks.is_empty() { hunks } else { format!("--- on disk\n+++ rendered\n{hunks}") }
    }
}
