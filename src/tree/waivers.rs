//! `# jobgen: allow RULE -- reason`, above or inside a hand-written job, or above any other line.

use std::path::Path;

use rayon::prelude::*;

use crate::base::source::Location;
use crate::generate::manifest::{Reach, Waiver};
use crate::generate::render::header;
use crate::model::prow::Job;
use crate::model::tree::Tree;
use crate::syntax::yaml::Document;

const MARKER: &str = "jobgen: allow";

pub fn in_comments(tree: &Tree, is_read: &dyn Fn(&Path) -> bool) -> Vec<Waiver> {
    let has_marker = |file: &Document| memchr::memmem::find(file.file.text.as_bytes(), MARKER.as_bytes()).is_some();
    let files = Vec::from_iter(tree.files.documents().filter(|it| is_read(it.path())));
    let files = files.into_par_iter().filter(|file| has_marker(file) && header::owner(&file.file.text).is_none());
    files.flat_map_iter(|file| in_file(file, tree)).collect()
}

fn in_file(document: &Document, tree: &Tree) -> Vec<Waiver> {
    let file = &document.file;
    let mut jobs: Vec<&Job> = tree.prow.jobs.iter().filter(|job| job.path().as_os_str() == file.path).collect();
    jobs.sort_by_cached_key(|job| job.node.extent().start);
    let job_at = |line: usize| {
        // A job's anchor may stand on a line of its own.
        let inside = line + usize::from(file.line(line).trim().starts_with("- &"));
        let next = jobs.partition_point(|job| file.line_of(job.node.extent().end.saturating_sub(1)) < line);
        jobs.get(next).filter(|job| file.line_of(job.node.extent().start) <= inside)
    };
    let mut below = 0;
    let read = |comment: Location| {
        let line = comment.line();
        let directive = file.line(line).trim().strip_prefix('#')?.trim_start().strip_prefix(MARKER)?;
        let (rule, reason) = directive.split_once(" --").unwrap_or((directive, ""));
        let mut words = reason.split_whitespace().map(|word| word.trim_matches(['(', ')', '<', '>', ',', '.']));
        below = (line.max(below)..).find(|line| !file.line(*line).trim_start().starts_with('#'))?;
        let job = job_at(below);
        Some(Waiver {
            rule: rule.trim().to_owned(),
            reason: reason.trim().to_owned(),
            link: words.find(|word| word.starts_with("https://") || word.starts_with("http://")).map(str::to_owned),
            job: job.map(|job| job.name.to_owned()),
            reach: job.map_or(Reach::Line(below), |job| Reach::Job(job.id, below)),
            to: None,
            date: None,
            at: Location::of_line(file, line),
        })
    };
    document.comments().filter_map(read).collect()
}
