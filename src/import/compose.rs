//! Composes a manifest, and proves that it renders the input.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail};
use jiff::civil::Date;
use rustc_hash::FxHashSet;

use super::draft::Draft;
use super::input::Input;
use super::table::Table;
use super::write_back::without_causes;
use super::{families, matrix, mixins, naming, placement, runners, snippets, text};
use crate::base::finding::Finding;
use crate::base::source::{Source, SourceFile};
use crate::compare::{Content, Difference, Hints};
use crate::generate::manifest::{FILE_NAME, Manifest};
use crate::generate::render::{self, Target};
use crate::model::tree::Tree;
use crate::syntax::edit::toml::spelling::Style;
use crate::syntax::yaml::Document;
use crate::tree::View;

pub struct Imported {
    pub text: String,
    pub jobs: usize,
    pub mixins: usize,
    pub families: usize,
    pub axes: Vec<String>,
}

/// The manifest for `input`'s files, to be written into `directory`. Fails unless it renders them whole.
pub fn import(input: &Input, view: &View, directory: &Path, today: Date) -> Result<Imported> {
    let (tree, source) = (&view.tree, view.tree.source);
    let mut drafts = input.drafts(view);
    let (head, tail) = (input.heading(directory, view), input.records(view, today));
    let lines: usize = input.documents(tree).map(|document| document.file.text.lines().count()).sum();
    if input.documents(tree).next().is_none() {
        bail!("found no job files to import; name Prow job files, or a directory of them");
    }
    loop {
        let mut imported = compose(&drafts, &head, &tail, lines);
        let prove = |text: &str| prove(source, input, tree, &directory.join(FILE_NAME), text);
        let (losses, mut tidier) = prove(&imported.text)?;
        let Some(first) = losses.first() else {
            while let Some(file) = tidier
                && let (losses, next) = prove(&file.text)?
                && losses.is_empty()
            {
                (imported.text, tidier) = (file.text.clone(), next);
            }
            return Ok(imported);
        };
        let names: FxHashSet<&str> = losses.iter().map(|loss| loss.job.as_str()).collect();
        // A fault that names no job may lie in any.
        let suspects = drafts.iter_mut().filter(|draft| names.contains(draft.name.as_str()) || names.contains(""));
        if suspects.filter_map(|draft| draft.care.next().map(|care| draft.care = care)).count() == 0 {
            bail!("cannot import these files without changing them: {}; nothing was written", first.description);
        }
    }
}

/// `lines` is the length of the input.
fn compose(written: &[Draft], head: &Table, tail: &[Table], lines: usize) -> Imported {
    let mut drafts = written.to_vec();
    let grouping = families::group(&drafts);
    let vocabulary = naming::Vocabulary::of(&drafts.iter().map(|draft| draft.name.as_str()).collect::<Vec<_>>());
    let mut mixins = mixins::Mixins::new(&vocabulary);
    matrix::share_kubelet_flags(&mut drafts);
    let command = runners::extract(&mut drafts, &mut mixins);
    let values = matrix::tables(&mut drafts, written, &mut mixins.tables);
    let mut defaults = mixins::defaults(&mut drafts);
    defaults.settings.extend(command);
    mixins::by_topic(&mut drafts, &mut mixins);
    mixins::into_runners(&mut drafts, &mut mixins);
    mixins::by_file(&mut drafts, &mut mixins);
    let mut tables = placement::place(drafts, &grouping, defaults, mixins, values);
    snippets::extract(&mut tables, &vocabulary);
    let written = |style| text::manifest(std::iter::once(head).chain(&tables).chain(tail), style);
    let headed = |section: &str| {
        tables.iter().filter(|table| table.heading.first().is_some_and(|first| first == section)).count()
    };
    Imported {
        jobs: grouping.groups.iter().map(|group| group.members.len()).sum(),
        mixins: headed("mixin"),
        families: headed("family"),
        axes: grouping.axes.iter().map(|axis| axis.name.clone()).collect(),
        text: Some(written(Style::Open))
            .filter(|open| 5 * open.lines().count() <= 2 * lines)
            .unwrap_or_else(|| written(Style::Dense)),
    }
}

/// A way in which the manifest falls short of the input.
struct Loss {
    /// Empty where no job is to blame.
    job: String,
    description: String,
}

/// Renders the manifest's text, and lists what would differ from the input. Also gives the manifest without the
/// settings that have no effect, if it has any.
fn prove(
    source: &dyn Source,
    input: &Input,
    tree: &Tree,
    path: &Path,
    text: &str,
) -> Result<(Vec<Loss>, Option<Arc<SourceFile>>)> {
    if text.len() > crate::base::limits::MANIFEST_BYTES {
        bail!(
            "the manifest would pass jobgen's limit of {}; import fewer files at a time",
            crate::base::limits::size(crate::base::limits::MANIFEST_BYTES)
        );
    }
    let as_losses = |findings: Vec<Finding>| {
        let loss = |finding: Finding| Loss {
            job: finding.job_name().unwrap_or_default().to_owned(),
            description: format!("{} (at `{}`)", finding.message, finding.at.text()),
        };
        (findings.into_iter().filter(Finding::is_error).map(loss).collect(), None)
    };
    let manifest = match Manifest::parse(Arc::new(SourceFile::new(path, text))) {
        Ok(manifest) => manifest,
        Err(findings) => return Ok(as_losses(findings)),
    };
    // The manifest at a tree's root may say where its jobs lie.
    let of_tree = Some(input.layout.clone()).filter(|layout| input.is_in_place() && layout.root.is_some());
    let layout = of_tree.unwrap_or_else(|| manifest.layout(&manifest.root(source)));
    let output = match render::render(&manifest, &Target { source, layout: &layout, releases: &[], other_boards: &[] })
    {
        Ok(output) => output,
        Err(findings) => return Ok(as_losses(findings)),
    };
    let in_place = |written: &Document| {
        Arc::new(SourceFile::new(layout.top().join(input.output_file(written.path())), written.file.text.clone()))
    };
    let written = Content::of(&Vec::from_iter(input.documents(tree).map(in_place)), layout.top());
    if let Some(second) = written.documents.iter().find_map(|it| Some(it.at(it.ignored_from?))) {
        let at = second.shown(source.here());
        bail!(
            "the second YAML document at {at} would be lost; Prow does not read it, so remove it or move its jobs up"
        );
    }
    let rendered = Content::of(output.files.iter().map(|output| &output.file), layout.top());
    let loss = |it: Difference| Loss {
        job: it.item().name().to_owned(),
        description: format!("in `{}`, {it}", it.item().value.get("file").text()),
    };
    let tidier = without_causes(&manifest, output.warnings.iter().filter(|it| it.job.is_none()));
    Ok((written.differences(&rendered, &Hints::default()).into_iter().map(loss).collect(), tidier))
}
