//! New jobs, in a file that is there or a new one.
//!
//! Each goes in as a stub, which becomes the text of the job that it is modelled on. The caller then edits that.

use std::sync::Arc;

use crate::base::source::SourceFile;
use crate::model::prow::JobKind;
use crate::syntax::edit::yaml::Editor;
use crate::syntax::yaml::{Document, Node, Value, emit};

pub struct NewJob<'d> {
    pub kind: JobKind,
    /// The key of its list. Empty for a periodic and in in-repo config, where the section is the list.
    pub repo: String,
    pub value: Value,
    /// A job whose text it starts from. It follows that job, if they share a list.
    pub model: Option<Node<'d>>,
}

const STUB: &str = "jobgen-new-job-";

fn stub(index: usize) -> Value {
    Value::map([("name", format!("{STUB}{index}").into())])
}

pub fn insert_stubs<'d>(editor: &mut Editor<'d>, root: Node<'d>, jobs: &[NewJob]) {
    let mut new_lists = Value::default();
    for (index, job) in jobs.iter().enumerate() {
        let section = root.get(job.kind.section());
        let list = if job.repo.is_empty() { section } else { section.entry(&job.repo) };
        if list.is_filled() {
            let model = list.items().position(|item| job.model.is_some_and(|model| item.holds(model)));
            editor.insert_item(list, model.map_or(usize::MAX, |at| at + 1), stub(index));
        } else {
            let section = new_lists.slot(job.kind.section());
            if job.repo.is_empty() { section } else { section.slot(&job.repo) }.items_mut().push(stub(index));
        }
    }
    for (name, section) in new_lists.entries() {
        match section.entries() {
            [] => _ = editor.set(root, &[name], section.clone()),
            repos => repos.iter().for_each(|(repo, list)| _ = editor.set(root, &[name, repo], list.clone())),
        }
    }
}

/// The text of a new file with a stub for each job, spaced and indented as the models are.
pub fn file_of_stubs(jobs: &[NewJob]) -> String {
    let mut order: Vec<(usize, &NewJob)> = jobs.iter().enumerate().collect();
    order.sort_by_key(|(_, job)| {
        let first = |is_alike: &dyn Fn(&NewJob) -> bool| jobs.iter().position(is_alike);
        (first(&|it| it.kind == job.kind), first(&|it| (it.kind, &it.repo) == (job.kind, &job.repo)))
    });
    let (mut text, mut previous, mut indent) = (String::new(), None::<&NewJob>, 0);
    for (index, job) in order {
        let lines = job.model.map(|model| (&model.document().file, lines_of(model)));
        if previous.is_some()
            && lines.as_ref().is_none_or(|(file, lines)| file.line(lines.start() - 1).trim().is_empty())
        {
            text.push('\n');
        }
        if previous.is_none_or(|previous| previous.kind != job.kind) {
            text += &format!("{}:\n", job.kind.section());
        }
        if previous.is_none_or(|previous| (previous.kind, &previous.repo) != (job.kind, &job.repo)) {
            let least = if job.repo.is_empty() { 0 } else { 2 };
            text.extend((least > 0).then(|| format!("  {}:\n", emit::inline_text(&job.repo))));
            indent = lines.map_or(0, |(file, lines)| indent_of(file.line(*lines.start()))).max(least);
        }
        text += &format!("{:indent$}- name: {STUB}{index}\n", "");
        previous = Some(job);
    }
    text
}

/// The file with each stub replaced by its model's text where that can be pasted, and the line of each job.
pub fn paste_models(file: &SourceFile, jobs: &[NewJob]) -> (Arc<SourceFile>, Vec<usize>) {
    let (mut text, mut starts, mut number) = (String::new(), vec![0; jobs.len()], 1);
    for line in file.text.split_inclusive('\n') {
        let index =
            line.trim().strip_prefix("- name: ").and_then(|name| name.strip_prefix(STUB)?.parse::<usize>().ok());
        let index = index.filter(|index| *index < jobs.len());
        index.iter().for_each(|index| starts[*index] = number);
        match index.and_then(|index| text_of(jobs[index].model?, file, &text)) {
            Some(lines) => {
                number += lines.len();
                for pasted in lines {
                    let indent = if pasted.is_empty() { 0 } else { indent_of(line) };
                    text += &format!("{:indent$}{pasted}{}", "", file.line_ending());
                }
            }
            None => (text, number) = (text + line, number + 1),
        }
    }
    (file.edited(text), starts)
}

/// Each new job of the document, with its position in `starts`.
pub fn find<'d>(document: &'d Document, starts: &[usize]) -> Vec<(usize, Node<'d>)> {
    let jobs = JobKind::jobs_in(document.root()).chain(JobKind::jobs_in_repo(document.root()));
    let index = |job: Node| {
        let as_stub = job.get("name").text().strip_prefix(STUB).and_then(|index| index.parse().ok());
        as_stub.or_else(|| starts.iter().position(|start| start == lines_of(job).start() && job.alias().is_none()))
    };
    jobs.filter_map(|(.., job)| Some((index(job).filter(|index| *index < starts.len())?, job))).collect()
}

fn indent_of(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

fn lines_of(job: Node) -> std::ops::RangeInclusive<usize> {
    let (file, extent) = (&job.document().file, job.extent());
    file.line_of(extent.start)..=file.line_of(extent.end.saturating_sub(1).max(extent.start))
}

/// A job's lines without their indentation. `None` if it defines an anchor, or uses one that `above` lacks.
fn text_of<'d>(job: Node<'d>, destination: &SourceFile, above: &str) -> Option<Vec<&'d str>> {
    let (document, extent, lines) = (job.document(), job.extent(), lines_of(job));
    let is_pastable = document.aliases().all(|(anchored, alias)| {
        let is_known = || {
            document.path() == destination.path
                && above.contains(&document.file.text[alias.clone()].replacen('*', "&", 1))
        };
        !extent.contains(&anchored.start) && (!extent.contains(&alias.start) || is_known())
    });
    let first = document.file.line(*lines.start());
    let outdent = |line: &'d str| &line[indent_of(line).min(indent_of(first))..];
    (is_pastable && job.alias().is_none() && first.trim_start().starts_with("- "))
        .then(|| lines.map(|line| outdent(document.file.line(line))).collect())
}
