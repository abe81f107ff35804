//! The merges that changed a job between its last pass and its first failure.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;

use crate::base::source::git::{FileChange, ObjectId};
use crate::base::source::paths;
use crate::compare::{self, Field, OldNew, fields};
use crate::model::prow::{Config, Job, schema};
use crate::model::workload::Workload;
use crate::syntax::yaml::{Document, Node, Value};
use crate::tree::{Commit, View};

pub struct Suspect {
    pub id: ObjectId,
    pub merged: Timestamp,
    pub pull_request: Option<u32>,
    /// Of the job, and of its presets.
    pub fields: Vec<Field>,
    /// Those that it changes among the ones that the job reads, from the tree's root.
    pub files: Vec<String>,
}

/// A job, under its present and former names, and the time in which it broke.
pub struct Breakage<'a, 'n> {
    pub job: &'a Job<'a>,
    pub names: Vec<&'n str>,
    pub time: Range<Timestamp>,
}

/// For each breakage, the latest first. `None` where the history of that time cannot be read.
pub fn suspects(view: &View, head: &Commit, breakages: &[Breakage]) -> Vec<Option<Vec<Suspect>>> {
    let (layout, repository) = (&view.tree.files.layout, &head.repository);
    let files = view.repository();
    let read =
        |it: &Breakage| Vec::from_iter(Workload::new(it.job, &files).files().iter().map(|it| layout.top().join(it)));
    let read: Vec<Vec<PathBuf>> = breakages.iter().map(read).collect();
    let within = read.iter().flatten().chain([&layout.jobs]).chain(&layout.prow_config);
    let within = Vec::from_iter(within.filter(|path| path.starts_with(&repository.root)).cloned());
    let mut found = Vec::from_iter(breakages.iter().map(|_| Some(Vec::new())));
    let Some(earliest) = breakages.iter().map(|it| it.time.start).min() else { return found };
    for commit in repository.log(&head.id, &within).into_iter().flatten().take_while(|it| it.merged >= earliest) {
        let is_cut = repository.is_cut_at(&commit);
        let version = |change: &FileChange| {
            let [old, new] =
                [&change.before, &change.after].map(|blob| repository.version(&change.path, blob.as_ref()));
            Some(OldNew { old: old.ok()?, new: new.ok()? })
        };
        let yaml = commit.changes.iter().filter(|change| paths::is_yaml(&change.path));
        let texts = std::cell::LazyCell::new(|| Vec::from_iter(yaml.filter_map(version)));
        for ((breakage, read), slot) in breakages.iter().zip(&read).zip(&mut found) {
            slot.take_if(|_| is_cut && commit.merged >= breakage.time.start);
            let Some(suspects) = slot.as_mut().filter(|_| breakage.time.contains(&commit.merged)) else { continue };
            let is_about =
                |text: &str| text.contains("presets:") || breakage.names.iter().any(|name| text.contains(name));
            let about = texts.iter().filter(|both| both.either(|file| is_about(&file.text)));
            let about = Vec::from_iter(about.map(|both| both.clone().map(|file| Arc::new(Document::parse(file)))));
            let sides = OldNew {
                old: about.iter().map(|it| it.old.clone()).collect(),
                new: about.iter().map(|it| it.new.clone()).collect(),
            };
            let fields = changes(breakage, sides);
            let used = commit.changes.iter().filter(|change| read.contains(&change.path));
            let files = Vec::from_iter(used.map(|change| paths::relative(&change.path, layout.top())));
            if !fields.is_empty() || !files.is_empty() {
                let (id, merged, pull_request) = (commit.id.clone(), commit.merged, commit.pull_request);
                suspects.push(Suspect { id, merged, pull_request, fields, files });
            }
        }
    }
    found
}

/// What two versions of some files do to the job. Its boards and alerts cannot break it.
fn changes(Breakage { job, names, .. }: &Breakage, files: OldNew<Vec<Arc<Document>>>) -> Vec<Field> {
    let configs = files.as_ref().map(|files| Config::new(job.conventions, None, files));
    let is_it = |it: &&Job| (it.kind, it.repo) == (job.kind, job.repo) && names.contains(&it.name);
    let is_variant = |it: &&Job| it.named_branches() == job.named_branches();
    let mut found = match configs.as_ref().map(|config| config.jobs.iter().filter(is_it).max_by_key(is_variant)) {
        OldNew { old: Some(old), new: Some(new) } => fields::between_jobs(OldNew { old, new }),
        _ => Vec::new(),
    };
    found.retain(|field| !field.path.starts_with("annotations"));
    let shape = schema::shape("main-outline").under("presets").element();
    let presets = files.as_ref().map(|files| {
        let applies = |preset: &Node| preset.get("labels").entries().all(|it| job.label(it.key()).text() == it.text());
        let all = files.iter().flat_map(|file| file.root().get("presets").items()).filter(applies);
        let name = |preset: Node| Vec::from_iter(preset.get("labels").entries().map(Node::key)).join(",");
        Value::map(all.map(|preset| (name(preset), compare::decode(preset, shape))))
    });
    found.extend(fields::between("presets", schema::shape(""), presets.as_ref()));
    found
}
