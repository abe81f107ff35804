//! What yamllint refuses under `config/jobs`, with test-infra's settings.

mod directives;
mod lines;
mod problem;
mod punctuation;

use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use self::problem::Problem;
use super::common::most_in;
use crate::base::remedy::Step;
use crate::base::source::{Encoding, Location, paths};
use crate::lint::prelude::*;
use crate::syntax::yaml::{Document, Style};

pub const RULES: &[Rule] = &[YAML_STYLE];

const YAML_STYLE: Rule = Rule {
    name: RuleName("policy/yaml-style"),
    effect: TidyUp,
    summary: "a file under `config/jobs` does not pass yamllint",
    why: "test-infra refuses repeated keys, trailing spaces, tabs, Windows line ends, a missing final newline, more than two \
          blank lines in a row or any at either end, and stray spaces around `{}`, `[]`, `:`, `,` and `-`. That holds for \
          files and later documents that Prow does not read, too. yamllint's `# yamllint disable` comments work.",
    bad: "# in config/jobs/otter.yaml\nprow_ignored:\n  branches: [ main ]",
    good: "# in config/jobs/otter.yaml\nprow_ignored:\n  branches: [main]",
    check: Check::Tree(check_files),
    fixing: Some(Fixing::Safe),
    ..Rule::WAIVABLE
};

fn check_files(context: &Context, report: &mut Report) {
    let ignored = ignored_files(context);
    // A job file with a fault is `prow/yaml-syntax`'s to report.
    let read = context.tree.files.jobs.iter().filter(|document| document.fault.is_none());
    let documents: Vec<&Arc<Document>> = read.chain(&ignored).filter(|it| (context.wants_file)(it.path())).collect();
    let found: Vec<_> = documents.into_par_iter().map(|document| (&document.file, problems(document))).collect();
    for (file, problems) in found {
        let is_moot = |it: &Problem| {
            it.check == "new-lines" && file.line_ending() == "\r\n" && context.is_committed_with_lf(&file.path)
        };
        for problem in problems.into_iter().filter(|problem| !is_moot(problem)) {
            let title = format!("mend the {}", problem.check.replace('-', " "));
            let remedy =
                problem.splice.map(|(range, text)| Remedy::new(Location::new(file, range), Step::Splice(text), title));
            let finding = report.add(Location::new(file, problem.range), problem.message, problem.help).remedy(remedy);
            finding.related.extend(problem.earlier.map(|at| (Location::new(file, at), "also set here".to_owned())));
        }
    }
}

/// The YAML files in the job directory that Prow passes over.
fn ignored_files(context: &Context) -> Vec<Arc<Document>> {
    let files = context.tree.files;
    let read: FxHashSet<&std::ffi::OsStr> =
        files.prow_documents().map(|document| document.path().as_os_str()).collect();
    let is_linted =
        |path: &Path| (paths::is_yaml(path) || path.ends_with(".yamllint")) && path.starts_with(&files.layout.jobs);
    let wanted = files.walk.files.iter().filter(|path| (context.wants_file)(path));
    let ignored = wanted.filter(|path| !read.contains(path.as_os_str()) && is_linted(path));
    ignored.filter_map(|path| context.tree.source.read(path).ok()).map(|file| Arc::new(Document::parse(file))).collect()
}

fn problems(document: &Document) -> Vec<Problem> {
    let file = &document.file;
    if matches!(file.encoding, Encoding::Utf16 | Encoding::Gzip) {
        return vec![Problem::new(
            Problem::SYNTAX,
            0..0,
            "yamllint reads only plain UTF-8",
            "save the file as UTF-8 text",
        )];
    }
    let mut found = lines::problems(&file.text, file.encoding == Encoding::Utf8WithBom);
    if let Some(fault) = document.fault.as_ref().or(document.later_fault.as_ref()) {
        found.push(Problem::new(
            Problem::SYNTAX,
            fault.offset..fault.offset,
            format!("invalid YAML: {}", fault.message),
            fault.help,
        ));
    } else if document.ignored_from.is_none() {
        found.extend(in_document(document));
    } else {
        for (start, alone) in document.split() {
            found.extend(in_document(&alone).into_iter().map(|problem| problem.shifted(start)));
        }
    }
    found.sort_by_key(|problem| problem.range.start);
    directives::apply(document, &mut found);
    found.truncate(most_in(file));
    if found.iter().any(|problem| problem.earlier.is_some()) {
        JobKind::jobs_in(document.root()).for_each(|(_, _, job)| fold_pasted_job(job, &mut found));
    }
    found
}

/// A job that lacks its first line continues the one above, and repeats its keys. That is one fault.
fn fold_pasted_job(job: Node, problems: &mut Vec<Problem>) {
    let (document, extent) = (job.document(), job.extent());
    let is_repeat = |problem: &Problem| {
        problem.earlier.as_ref().is_some_and(|earlier| extent.contains(&earlier.start))
            && document.at(problem.range.start).column() == document.at(extent.start).column()
    };
    let repeats = problems.iter().filter(|problem| is_repeat(problem));
    let keys: Vec<&str> = repeats.map(|problem| &document.file.text[problem.range.clone()]).collect();
    // Two keys may be repeated by chance, but hardly the whole pod as well.
    if job.style() != Style::Block || keys.len() < if keys.contains(&"spec") { 2 } else { 3 } {
        return;
    }
    let (lack, help) = match keys.contains(&"name") {
        true => ("`- `", "put `- ` before the first key of the second job, or remove the repeated keys"),
        false => ("`- name:` line", "start the second job with `- name: ...`, or remove the repeated keys"),
    };
    let mut message =
        Some(format!("a job seems to lack its {lack}, so {} of its keys replace those of the job above", keys.len()));
    problems.retain_mut(|problem| {
        !is_repeat(problem) || message.take().map(|message| (problem.message, problem.help) = (message, help)).is_some()
    });
}

fn in_document(document: &Document) -> Vec<Problem> {
    if document.fault.is_some() {
        return Vec::new();
    }
    // yamllint compares keys as text, so `on` does not repeat `true`.
    let spelling = |key: Node| key.spelling().trim_matches(['"', '\'']).to_owned();
    let repeats = document
        .repeated_keys()
        .filter(|&(key, earlier, through_merge)| !through_merge && spelling(key) == spelling(earlier));
    let repeats = repeats.map(|(key, earlier, _)| {
        let message = format!("the key `{}` is repeated, and Prow keeps only the last", spelling(key));
        let problem = Problem::new("key-duplicates", key.extent(), message, "join the two, or remove one");
        Problem { earlier: Some(earlier.extent()), ..problem }
    });
    repeats.chain(punctuation::problems(document)).collect()
}
