//! Lays jobs, presets and boards out as files.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use super::job::{Builder, Built, Generated};
use super::{conform, header, layer};
use crate::base::source::{Location, SourceFile};
use crate::generate::manifest::{Fallible, fault, rules};
use crate::model::prow::{JobKind, schema};
use crate::model::testgrid::is_defaults_file;
use crate::syntax::yaml::emit::Emitter;
use crate::syntax::yaml::{Document, Value};

pub struct OutputFile {
    pub file: Arc<SourceFile>,
    pub(super) origins: Vec<Option<Location>>,
}

impl OutputFile {
    pub(super) fn new(path: PathBuf, Emitter { text, origins, .. }: Emitter) -> Self {
        Self { file: Arc::new(SourceFile::new(path, text)), origins }
    }

    /// The line of the manifest or of a template that caused a line of this file.
    pub fn origin_of(&self, line: usize) -> Option<&Location> {
        self.origins.get(line.checked_sub(1)?)?.as_ref()
    }
}

pub fn lay_out(builder: &Builder, mut jobs: Vec<Built>) -> Fallible<(Vec<OutputFile>, Vec<Generated>)> {
    let mut files = Files { manifest: &builder.manifest.name, by_path: BTreeMap::new() };
    main_config(builder, &jobs, &mut files);
    presets(builder, &mut files)?;
    boards(builder, &mut jobs, &mut files)?;

    let mut ordered: Vec<&mut Built> = jobs.iter_mut().collect();
    ordered.sort_by(|a, b| {
        (&a.job.file, a.job.subject.kind, &a.job.repo).cmp(&(&b.job.file, b.job.subject.kind, &b.job.repo))
    });
    let mut previous: Option<&Generated> = None;
    for Built { job, yaml, .. } in ordered {
        let file = files.open(job.file.clone());
        let same_section =
            previous.filter(|previous| previous.file == job.file && previous.subject.kind == job.subject.kind);
        file.line("", None);
        if same_section.is_none() {
            file.heading(job.subject.kind.section(), 0);
        }
        if !job.repo.is_empty() && same_section.is_none_or(|previous| previous.repo != job.repo) {
            file.heading(&job.repo, 2);
        }
        job.lines = file.origins.len() + 1..file.origins.len() + 1 + yaml.origins.len();
        file.append(&std::mem::take(yaml));
        previous = Some(job);
    }
    let files = files.by_path.into_iter().map(|(path, file)| OutputFile::new(path, file));
    Ok((files.collect(), jobs.into_iter().map(|built| built.job).collect()))
}

struct Files<'a> {
    manifest: &'a str,
    by_path: BTreeMap<PathBuf, Emitter>,
}

impl Files<'_> {
    fn open(&mut self, path: PathBuf) -> &mut Emitter {
        self.by_path.entry(path).or_insert_with(|| {
            let mut file = Emitter::default();
            header::lines(self.manifest).iter().for_each(|line| file.line(line, None));
            file
        })
    }
}

/// Of Prow's main config a manifest renders only the jobs and presets. The rest stays as it is there, and so does the
/// file when it has none.
fn main_config(builder: &Builder, jobs: &[Built], files: &mut Files) {
    let Some(path) = &builder.layout.prow_config else { return };
    let names_it = |preset: &Value| builder.job_file(preset.get("file").text(), preset).is_ok_and(|it| it == *path);
    let is_named =
        jobs.iter().any(|it| it.job.file == *path) || builder.manifest.get("preset").items().iter().any(names_it);
    let stored =
        builder.source.read(path).ok().filter(|it| is_named || header::owner(&it.text) == Some(files.manifest));
    let Some(stored) = stored.map(Document::parse) else { return };
    let is_own = |key: &str| {
        JobKind::ALL.map(JobKind::section).iter().chain(&["presets"]).any(|it| it.eq_ignore_ascii_case(key))
    };
    let file = files.by_path.entry(path.clone()).or_default();
    header::of_main_config(files.manifest).iter().for_each(|line| file.line(line, None));
    for entry in stored.root().entries().filter(|entry| !is_own(entry.key())) {
        file.entries(&Value::map([(entry.key(), entry.into())]), 0);
    }
}

fn presets(builder: &Builder, files: &mut Files) -> Fallible<()> {
    let mut begun = std::collections::BTreeSet::new();
    for written in builder.manifest.get("preset").items() {
        let path = builder.job_file(written.get("file").text(), written.get("file"))?;
        let mut preset = written.clone();
        preset.remove("file");
        if written.get("env").is_map() {
            layer::merge_env(preset.slot("env"), written.get("env"));
        }
        conform::conform(&mut preset, schema::shape("preset"));
        let is_first = begun.insert(path.clone());
        let file = files.open(path);
        if is_first {
            file.line("", None);
            file.heading("presets", 0);
        }
        file.item(&preset, 0);
    }
    Ok(())
}

fn boards(builder: &Builder, jobs: &mut [Built], files: &mut Files) -> Fallible<()> {
    let settings = builder.manifest.get("testgrid");
    let tabs = jobs.iter_mut().flat_map(|built| std::mem::take(&mut built.tabs));
    let Some(vars) = builder.boards.vars(tabs, settings.get("group")) else { return Ok(()) };
    let written = settings.get("file");
    let path = builder.output_path(written.text(), written, &builder.layout.testgrid.clone().unwrap_or_default())?;
    if is_defaults_file(&path) {
        return Err(fault(
            rules::OUTPUT_PATH,
            written,
            "TestGrid reads a file of this name as its defaults",
            "choose another name",
        ));
    }
    let built_in = Value::from("testgrid").because_of(settings);
    let content = builder
        .templates
        .render(Some(settings.get("template")).filter(|choice| !choice.is_null()).unwrap_or(&built_in), &vars)?;
    let file = files.open(path);
    for (key, section) in content.entries() {
        file.line("", None);
        file.entries(&Value::map([(key.clone(), section.clone())]), 0);
    }
    Ok(())
}
