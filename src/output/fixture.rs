//! Keeps the presubmit fixture in step with the jobs that each manifest has now or had before.

use rustc_hash::FxHashSet;

use super::{Action, Change, Rendered};
use crate::base::source::{Overlay, Source};
use crate::generate::render::Generated;
use crate::model::prow::{self, JobKind, fixture};
use crate::model::tree::Files;
use crate::syntax::yaml::Document;

pub fn update(manifests: &mut [Rendered], files: &Files, source: &mut Overlay) {
    if manifests.iter().all(|it| it.output.is_none()) || files.prow_documents().any(|file| file.fault.is_some()) {
        return;
    }
    let Ok(mut current) = source.read(&files.layout.fixture()) else { return };
    let config = prow::Config::new(files.layout.conventions, files.main.as_deref(), &files.jobs);
    for rendered in manifests.iter_mut().filter(|rendered| rendered.output.is_some()) {
        let replaced = rendered.changes.iter().filter(|change| change.action != Action::Unchanged);
        let replaced: Vec<_> = replaced.filter_map(|change| change.before.clone()).map(Document::parse).collect();
        let before = replaced.iter().flat_map(|file| JobKind::jobs_in(file.root())).map(|job| job.2.get("name").text());
        let ours: FxHashSet<&str> = rendered.jobs().iter().flat_map(Generated::names).chain(before).collect();
        let updated = fixture::update(&current.text, &config.jobs, |name| ours.contains(name));
        let Some(after) = updated.filter(|text| *text != current.text).map(|text| current.edited(text)) else {
            continue;
        };
        source.write(after.clone());
        let (path, before) = (after.path.clone(), Some(std::mem::replace(&mut current, after.clone())));
        // First, while the old job files still say which entries were ours.
        rendered.changes.insert(0, Change::new(path, Action::Update, before, Some(after)));
    }
}
