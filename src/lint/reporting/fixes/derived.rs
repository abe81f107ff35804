//! Remedies that write a derived file anew: a manifest's output, or the presubmit fixture.

use std::path::Path;
use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;

use crate::base::edit::{self, Edit};
use crate::base::source::SourceFile;
use crate::compare::Content;
use crate::output::{Action, Rendered};
use crate::tree::Snapshot;

/// For each manifest that was asked about, what [`rendering_is_safe`] said.
pub type Renderings = Mutex<FxHashMap<String, Option<bool>>>;

/// The edits, and whether they leave what runs as it is and keep every comment.
pub fn prove(
    file: &Arc<SourceFile>,
    text: &str,
    snapshot: &Snapshot,
    renderings: &Renderings,
) -> Option<(Vec<Edit>, bool)> {
    let stored = snapshot.state.source.read(&file.path).ok();
    if stored.as_ref().map_or("", |stored| &stored.text) != file.text {
        return None;
    }
    if file.path == snapshot.files.layout.fixture() {
        let mut comments = file.text.lines().filter_map(|line| line.find('#').map(|at| &line[at..]));
        return Some((edit::between(file, text), comments.all(|comment| text.contains(comment))));
    }
    // A job may have moved between files, so a manifest's are written all or none.
    let rendered = snapshot.manifests.iter().find(|rendered| rendered.change_to(&file.path).is_some())?;
    let is_safe =
        *renderings.lock().ok()?.entry(rendered.manifest.name.clone()).or_insert_with(|| rendering_is_safe(rendered));
    Some((edit::between(file, &text.replace("\r\n", "\n").replace('\n', file.line_ending())), is_safe?))
}

/// Whether rendering changes no job. `None` if it takes more than edits, or would lose somebody's work.
fn rendering_is_safe(rendered: &Rendered) -> Option<bool> {
    let changes = || rendered.own_changes().filter(|change| change.action != Action::Unchanged);
    let are_edits = changes().all(|change| matches!(change.action, Action::Create | Action::Update));
    (are_edits && rendered.work_at_stake().ok()?.is_empty()).then(|| {
        let stored = Content::of(changes().filter_map(|change| change.before.as_ref()), Path::new(""));
        let new = Content::of(changes().filter_map(|change| change.after.as_ref()), Path::new(""));
        stored.differences(&new, &rendered.hints()).is_empty()
    })
}
