//! Finds the comments of a job file, and the job and setting that each explains.

use super::draft::layer_path;
use super::table::Comment;
use crate::generate::manifest::fields::RESOURCES;
use crate::model::flags::Flag;
use crate::syntax::yaml::{Document, Kind, Node};

/// A run of comment lines, or one comment at the end of a line.
struct Block {
    text: String,
    /// The line that it explains: its own if it trails a value, else the one below it.
    line: usize,
    last_line: usize,
    trails: bool,
}

fn blocks(document: &Document) -> Vec<Block> {
    let mut blocks: Vec<Block> = Vec::new();
    for comment in document.comments() {
        let (line, text) = (comment.line(), comment.text()[1..].trim_end());
        let trails = document.file.line(line).trim_start() != comment.text();
        let text = text.strip_prefix(' ').unwrap_or(text);
        match blocks.last_mut().filter(|block| !trails && !block.trails && block.last_line + 1 == line) {
            Some(block) => {
                *block = Block { text: format!("{}\n{text}", block.text), line: line + 1, last_line: line, trails }
            }
            None => {
                blocks.push(Block { text: text.to_owned(), line: line + usize::from(!trails), last_line: line, trails })
            }
        }
    }
    // A waiver becomes a `[[waiver]]`, and what is said of the old file is not true of the manifest.
    for block in &mut blocks {
        block.text =
            block.text.lines().filter(|line| !line.starts_with("jobgen: allow")).collect::<Vec<_>>().join("\n");
    }
    blocks.retain(|block| {
        !block.text.trim().is_empty()
            && !["Licensed under the", "DO NOT EDIT"].iter().any(|mark| block.text.contains(mark))
    });
    blocks
}

/// The comments of each of a file's jobs, given in any order. One between jobs goes to the next.
pub fn of_jobs(document: &Document, jobs: &[Node]) -> Vec<Vec<Comment>> {
    let mut comments = vec![Vec::new(); jobs.len()];
    let mut ends: Vec<(usize, usize)> = jobs.iter().enumerate().map(|(index, job)| (last_line(*job), index)).collect();
    ends.sort_unstable();
    for block in blocks(document) {
        let Some(&(_, index)) = ends.get(ends.partition_point(|(end, _)| *end < block.line)).or(ends.last()) else {
            continue;
        };
        let mut path = Vec::new();
        path_at(jobs[index], block.line, &mut path);
        let subject = match path[..] {
            ["name"] => Vec::new(),
            ["spec", "containers", "args", flag] => layer_path(&["flags", flag]),
            ["spec", "containers", "env", name, ..] => layer_path(&["env", name]),
            ["spec", "containers", "resources", _, name] if RESOURCES.contains(&name) => layer_path(&[name]),
            ["spec", "containers", field, ..] => layer_path(&[field]),
            ["labels" | "annotations" | "decoration_config" | "spec", _, ..] => layer_path(&path[..2]),
            _ => layer_path(&path[..path.len().min(1)]),
        };
        comments[index].push(Comment { subject, kind: None, text: block.text });
    }
    comments
}

fn last_line(node: Node) -> usize {
    let (file, extent) = (&node.document().file, node.extent());
    file.line_of(extent.start + file.text.get(extent).unwrap_or_default().trim_end().len().saturating_sub(1))
}

/// The keys that lead to what is written on a line. An argument goes by its flag, a variable by its name.
fn path_at<'a>(node: Node<'a>, line: usize, path: &mut Vec<&'a str>) {
    let holds = |inner: &Node| (inner.key_location().line()..=last_line(*inner)).contains(&line);
    let Some(inner) = node.entries().chain(node.items()).find(holds) else { return };
    match (node.kind(), path.last()) {
        (Kind::Map, _) => path.push(inner.key()),
        (_, Some(&"env")) => path.push(inner.get("name").text()),
        (_, Some(&"args")) => path.extend(Flag::parse(inner.text()).map(|flag| flag.name)),
        _ => {}
    }
    path_at(inner, line, path);
}
