//! Reads the files, refuses what cannot be imported, and writes the manifest.

use std::path::{Path, PathBuf};

use anyhow::{bail, ensure};
use jiff::civil::Date;

use super::compose::{Imported, import};
use super::input::Input;
use crate::base::finding::Refusable;
use crate::base::source::{Here, paths};
use crate::base::words::{count, printable, quoted};
use crate::generate::manifest::FILE_NAME;
use crate::generate::render::header;
use crate::lint::Audit;
use crate::model::prow::JobKind;
use crate::output::Writer;
use crate::settings::Profile;
use crate::syntax::yaml::Document;
use crate::tree::{Options, Snapshot, State, View};

/// Gives the summary, or what Prow refuses in the files.
pub fn run(inputs: Vec<PathBuf>, into: &Path, today: Date, here: &Here) -> Refusable<String> {
    let directory = paths::resolve(into);
    let (path, shown) = (directory.join(FILE_NAME), here.shown(&directory.join(FILE_NAME)));
    // The manifest's own directory may not exist yet.
    let writer = Writer::for_file(inputs.first().unwrap_or(&directory), here);
    ensure!(
        path.symlink_metadata().is_err(),
        "`{shown}` exists already, and is left as it is; choose another directory"
    );
    let state = State::around(inputs.first().unwrap_or(&directory), here);
    let (input, tree) = Input::new(&*state.source, inputs, &directory)?;
    let snapshot = Snapshot::load(&state, tree, &Options { as_stored: true, ..Options::default() })?;
    let view = View::of(&snapshot);
    let mut faults = Audit { profile: Some(Profile::Prow), ..Audit::of(&view, today) }.verdict()?.findings;
    faults.retain(|it| it.is_error() && input.holds(it.at.path()) && !snapshot.files.is_anchor_store(&it.at));
    if !faults.is_empty() {
        return Ok(Err(faults));
    }
    let documents: Vec<&Document> = input.documents(&view.tree).collect();
    if let Some((file, owner)) = documents.iter().find_map(|file| Some((file, header::owner(&file.file.text)?))) {
        bail!("`{}` is generated from the manifest `{owner}` already; leave it out", here.shown(file.path()));
    }
    if let Some(wrapped) =
        documents.iter().find(|it| state.source.read(it.path()).is_ok_and(|file| file.text != it.file.text))
    {
        bail!(
            "`{}` holds its jobs inside a ConfigMap, which a manifest cannot render; leave it out",
            here.shown(wrapped.path())
        );
    }
    let imported = import(&input, &view, &directory, today)?;
    writer.create(&path, &imported.text)?;
    Ok(Ok(summary(&imported, &documents, &shown, input.is_in_place(), here)))
}

fn summary(imported: &Imported, documents: &[&Document], path: &str, is_in_place: bool, here: &Here) -> String {
    let lines: usize = documents.iter().map(|document| document.file.text.lines().count()).sum();
    let axes =
        if imported.axes.is_empty() { String::new() } else { format!(", along the axes {}", quoted(&imported.axes)) };
    let mut text = format!(
        "created {}\n{} from {}: {lines} lines became {}, with {} and {} families{axes}.\nRendered and compared: every job keeps its name, file and values.\n",
        printable(path),
        count(imported.jobs, "job"),
        count(documents.len(), "file"),
        imported.text.lines().count(),
        count(imported.mixins, "mixin"),
        imported.families,
    );
    // Gardener's forker marks its jobs, and not its files.
    let is_forked = |file: &Document| {
        JobKind::jobs_in_either(file.root())
            .any(|(.., job)| job.get("annotations").entry("created-by-job-forker").is_set())
    };
    for document in documents.iter().filter(|it| header::other_generator(&it.file.text).is_some() || is_forked(it)) {
        text += &format!(
            "warning: `{}` comes from another generator; retire that, or import without this file\n",
            printable(&here.shown(document.path()))
        );
    }
    let out = if is_in_place { "" } else { " --out TREE" };
    text + &format!(
        "To take the files over, run `jobgen render --adopt --config {}{out}`.\n",
        printable(&crate::syntax::grammar::words::quote(path))
    )
}
