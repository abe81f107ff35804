//! test-infra's list of the kubernetes/kubernetes presubmits that start by themselves, which its
//! policy test compares byte for byte. Its layout and quoting are go-yaml's.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;

use super::Job;
use crate::base::edit;
use crate::syntax::edit::yaml::Editor;
use crate::syntax::yaml::{Data, Document, Kind, Node, Value, emit};

const SECTIONS: [&str; 2] = ["always_run", "optional_and_run_if_changed"];

/// The order of the fields is the order in which entries sort.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Entry<'a> {
    skip_branches: Vec<&'a str>,
    branches: Vec<&'a str>,
    optional: bool,
    skip_report: bool,
    run_if_changed: &'a str,
    skip_if_only_changed: &'a str,
}

/// Each section's entries, by job name.
fn entries<'a>(jobs: impl IntoIterator<Item = &'a Job<'a>>) -> [BTreeMap<&'a str, Vec<Value>>; 2] {
    let mut sections: [BTreeMap<&str, Vec<Entry>>; 2] = Default::default();
    for job in jobs.into_iter().filter(|job| job.is_main_presubmit()) {
        let triggers = job.triggers();
        let (always_run, optional) = (triggers.always_run.is_true(), triggers.optional.is_true());
        if always_run || optional && triggers.run_if_changed.is_filled() {
            let sorted = |list: Node<'a>| {
                let mut texts: Vec<&str> = list.texts().collect();
                texts.sort_unstable();
                texts
            };
            sections[usize::from(!always_run)].entry(job.name).or_default().push(Entry {
                skip_branches: sorted(job.branches().skip),
                branches: sorted(job.branches().only),
                optional: always_run && optional,
                skip_report: triggers.skip_report.is_true(),
                run_if_changed: triggers.run_if_changed.text(),
                skip_if_only_changed: triggers.skip_if_only_changed.text(),
            });
        }
    }
    sections.map(|section| section.into_iter().map(|(name, variants)| (name, collapse(name, variants))).collect())
}

/// Variants that run on the same paths are one entry, without branches.
fn collapse(name: &str, mut variants: Vec<Entry>) -> Vec<Value> {
    variants.sort();
    let same_paths = |pair: &[Entry]| {
        pair[0].run_if_changed == pair[1].run_if_changed && pair[0].skip_if_only_changed == pair[1].skip_if_only_changed
    };
    let collapsed = variants.windows(2).all(same_paths);
    let branches =
        |list: &[&str]| (!collapsed && !list.is_empty()).then(|| Value::list(list.iter().map(|it| (*it).into())));
    let (flag, text) =
        (|is_set: bool| is_set.then(|| true.into()), |text: &str| (!text.is_empty()).then(|| text.into()));
    let value = |entry: &Entry| {
        let fields = [
            ("name", Some(name.into())),
            ("skip_branches", branches(&entry.skip_branches)),
            ("branches", branches(&entry.branches)),
            ("optional", flag(entry.optional)),
            ("skip_report", flag(entry.skip_report)),
            ("run_if_changed", text(entry.run_if_changed)),
            ("skip_if_only_changed", text(entry.skip_if_only_changed)),
        ];
        Value::map(fields.into_iter().filter_map(|(key, value)| Some((key, value?))))
    };
    variants.iter().take(if collapsed { 1 } else { usize::MAX }).map(value).collect()
}

/// As go-yaml v3 writes it, which starts a list at the next multiple of four columns.
fn row(key: Option<&str>, value: &Value, indent: usize) -> String {
    let (margin, lead) = (" ".repeat(indent), key.map_or("-".to_owned(), |key| format!("{key}:")));
    let rest = match &value.data {
        Data::List(items) if items.is_empty() => " []\n".to_owned(),
        Data::List(items) => items.iter().fold("\n".to_owned(), |text, it| text + &row(None, it, indent / 4 * 4 + 4)),
        Data::Map(entries) => {
            let rows: String = entries.iter().map(|(key, value)| row(Some(key), value, indent + 2)).collect();
            format!(" {}", rows.trim_start())
        }
        Data::Text(text) => format!(" {}\n", scalar(text)),
        _ => format!(" {}\n", value.text()),
    };
    format!("{margin}{lead}{rest}")
}

/// A scalar as go-yaml v3 writes it.
fn scalar(text: &str) -> String {
    if text.contains('\n') {
        let lines =
            text.lines().map(|line| if line.is_empty() { "\n".to_owned() } else { format!("\n        {line}") });
        format!("{}{}", if text.ends_with('\n') { "|" } else { "|-" }, lines.collect::<String>())
    } else if crate::syntax::yaml::scalar::resolve(text).0 != Kind::Text
        || text.contains(char::is_control)
        || is_time(text)
    {
        emit::double_quoted(text)
    } else if emit::fits_plain(text) {
        text.to_owned()
    } else {
        emit::single_quoted(text)
    }
}

/// `12:30`, which YAML 1.1 reads as a number, or a date.
fn is_time(text: &str) -> bool {
    static TIME: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new(r"^(?:[-+]?\d[\d_]*(?::[0-5]?\d)+(?:\.[\d_]*)?|\d{4}-\d\d?-\d\d?(?:[Tt ]\d\d?:\d\d?:\d\S*)?)$").ok()
    });
    text.starts_with(|c: char| c.is_ascii_digit() || "+-".contains(c))
        && TIME.as_ref().is_some_and(|time| time.is_match(text))
}

fn name_in(line: &str) -> Option<&str> {
    line.strip_prefix("    - name: ").map(|name| name.trim().trim_matches(['"', '\'']))
}

/// What a fixture says of one job.
#[derive(Default)]
pub struct Listing<'t> {
    /// Where its first entry starts.
    pub line: usize,
    /// The lines of its entries, each with the heading that it stands under.
    pub content: Vec<(&'t str, &'t str)>,
}

pub fn listings(fixture: &str) -> BTreeMap<&str, Listing<'_>> {
    let mut listings = BTreeMap::new();
    let (mut section, mut name) = ("", None);
    for (line, text) in (1..).zip(fixture.lines()) {
        section = SECTIONS.into_iter().find(|heading| text.starts_with(heading)).unwrap_or(section);
        name = name_in(text).or(name).filter(|_| text.starts_with(' '));
        if let Some(name) = name {
            listings.entry(name).or_insert(Listing { line, ..Listing::default() }).content.push((section, text));
        }
    }
    listings
}

/// Whether a file's text is such a list.
pub fn is_one(text: &str) -> bool {
    SECTIONS
        .iter()
        .all(|section| text.lines().any(|line| line.strip_prefix(section).is_some_and(|it| it.starts_with(':'))))
}

/// `fixture` with the entries of the names that `is_ours` accepts brought in step with `jobs`.
/// Every other byte stays. `None` if the file does not have the fixture's two lists.
pub fn update<'a>(
    fixture: &str,
    jobs: impl IntoIterator<Item = &'a Job<'a>>,
    is_ours: impl Fn(&str) -> bool,
) -> Option<String> {
    let document = Document::of_text("", fixture);
    let mut editor = Editor::writing_with(&document, row);
    for (section, mut wanted) in SECTIONS.into_iter().zip(entries(jobs)) {
        let list = Some(document.root().entry(section)).filter(|list| list.is_present())?;
        let names: Vec<&str> = list.items().map(|entry| entry.get("name").text()).collect();
        let ours: Vec<(Node, &str)> = list.items().zip(names.iter().copied()).filter(|it| is_ours(it.1)).collect();
        let is_sorted = names.is_sorted();
        for run in ours.chunk_by(|a, b| a.1 == b.1) {
            let written = run.iter().flat_map(|(entry, _)| fixture[entry.extent()].lines());
            let rows: String = wanted.get(run[0].1).into_iter().flatten().map(|it| row(None, it, 4)).collect();
            if is_sorted && written.eq(rows.lines().map(|line| line.trim_start_matches("    - "))) {
                wanted.remove(run[0].1);
            } else {
                run.iter().for_each(|(entry, _)| _ = editor.remove(*entry));
            }
        }
        for (name, entries) in wanted.into_iter().filter(|(name, _)| is_ours(name)) {
            let position = names.iter().position(|other| *other >= name).unwrap_or(names.len());
            entries.into_iter().for_each(|entry| _ = editor.insert_item(list, position, entry));
        }
    }
    Some(edit::spliced(&document.file, 0..fixture.len(), &editor.finish().ok()?))
}
