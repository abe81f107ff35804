//! Edits tables and their assignments, and proves the result.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use toml_edit::{Item, Table};

use super::inline::respelt;
use super::spelling::{Style, dotted, spread};
use crate::base::edit::{self, Edit};
use crate::base::source::{Location, SourceFile};
use crate::syntax::edit::Declined;
use crate::syntax::edit::lines::{is_comment, line_start, next_line};
use crate::syntax::toml;
use crate::syntax::yaml::{Data, Value};

/// The file as it means `wanted`, in which a null stands for something removed.
///
/// Origins tell what became of what. A value that keeps its origin under another key is renamed, and a new table
/// follows the one that its origin lies in.
pub fn edited(file: &Arc<SourceFile>, wanted: &Value) -> Result<Arc<SourceFile>, Declined> {
    let (old, unproven) = (parse(file)?, || Declined::unproven(Location::new(file, 0..0)));
    let document = toml_edit::Document::parse(file.text.as_str()).map_err(|_| unproven())?;
    let mut editor = Editor { file, ends: Vec::new(), sections: Vec::new(), edits: Vec::new() };
    editor.ends = editor.lines(document.as_table()).into_iter().map(|lines| lines.end).collect();
    editor.ends.sort_unstable();
    editor.table(document.as_table(), &[], 0, &old, wanted).ok_or_else(unproven)?;
    std::mem::take(&mut editor.sections).iter().for_each(|(at, section)| editor.add_section(*at, section));
    let after = file.edited(edit::spliced(file, 0..file.text.len(), &editor.edits));
    if toml::parse(&after).is_ok_and(|found| is_same(&found, wanted)) { Ok(after) } else { Err(unproven()) }
}

/// The file with more tables at the end of the array `key`.
pub fn appended(file: &Arc<SourceFile>, key: &str, tables: Vec<Value>) -> Result<Arc<SourceFile>, Declined> {
    let mut wanted = parse(file)?;
    wanted.slot(key).items_mut().extend(tables);
    edited(file, &wanted)
}

fn parse(file: &Arc<SourceFile>) -> Result<Value, Declined> {
    toml::parse(file).map_err(|it| Declined::new(it.at, format!("{}; {}", it.message, it.help)))
}

fn start(value: &Value) -> Option<usize> {
    value.origin.as_ref().map(|at| at.range().start)
}

fn present(table: &Value) -> impl Iterator<Item = (&str, &Value)> {
    table.entries().iter().map(|(key, value)| (&**key, value)).filter(|(_, value)| !value.is_null())
}

struct Editor<'f> {
    file: &'f Arc<SourceFile>,
    /// Where each table with a heading ends, in order.
    ends: Vec<usize>,
    /// New tables. They are added last, so that none comes between a table and its new lines.
    sections: Vec<(usize, String)>,
    edits: Vec<Edit>,
}

impl Editor<'_> {
    fn splice(&mut self, range: Range<usize>, text: &str) {
        self.edits.push(Edit::new(self.file, range, text.replace("\r\n", "\n").replace('\n', self.file.line_ending())));
    }

    /// The first `headed` keys of `path` stand in a heading, and the rest before each of the table's keys.
    fn table(&mut self, table: &Table, path: &[&str], headed: usize, old: &Value, new: &Value) -> Option<()> {
        let keys: FxHashSet<&str> = present(new).map(|(key, _)| key).collect();
        let (kept, gone): (FxHashMap<_, _>, FxHashMap<_, _>) = present(old).partition(|(key, _)| keys.contains(key));
        let mut gone: FxHashMap<_, _> = gone.into_iter().map(|(key, was)| (start(was), (key, was))).collect();
        let (mut assignments, mut sections) = (String::new(), String::new());
        for (key, value) in present(new) {
            let inner = [path, &[key]].concat();
            if let Some((old_key, was)) = kept.get(key).map(|was| (key, *was)).or_else(|| gone.remove(&start(value))) {
                let (name, item) = table.get_key_value(old_key)?;
                if old_key != key {
                    self.rename(name, item, &inner)?;
                }
                match item {
                    _ if was == value => {}
                    Item::Value(written) => {
                        self.splice(written.span()?, &respelt(&self.file.text, written, was, value)?)
                    }
                    Item::Table(it) if value.is_map() => {
                        self.table(it, &inner, if it.is_dotted() { headed } else { inner.len() }, was, value)?
                    }
                    Item::ArrayOfTables(it) if value.is_list() => self.array(it, &inner, was, value)?,
                    _ => {
                        self.remove(self.lines_of(name, item));
                        assignments += &assigned(&inner[headed..], value);
                    }
                }
            } else if !has_heading(table) && !table.is_dotted() || path.is_empty() {
                match headings(&inner, value) {
                    new if new.is_empty() => assignments += &assigned(&[key], value),
                    new => new.into_iter().for_each(|(cause, text)| match cause {
                        Some(cause) => self.sections.push((self.end_of_table_at(cause), text)),
                        None => sections += &text,
                    }),
                }
            } else {
                assignments += &assigned(&inner[headed..], value);
            }
        }
        for (key, _) in gone.into_values() {
            let (name, item) = table.get_key_value(key)?;
            self.remove(self.lines_of(name, item));
        }
        if path.is_empty() || has_heading(table) || table.is_dotted() {
            let after = last_assignment(table).or(table.span().filter(|_| !path.is_empty()).map(|it| it.start));
            self.add_lines(after.map_or(0, |after| next_line(&self.file.text, after)), &assignments);
        } else if !assignments.is_empty() {
            sections += &format!("\n[{}]\n{assignments}", dotted(path.iter().copied()));
        }
        if !sections.is_empty() {
            let end = self.lines(table).iter().map(|lines| lines.end).max().filter(|_| !path.is_empty());
            self.sections.push((end.unwrap_or(self.file.text.len()), sections));
        }
        Some(())
    }

    /// New tables come last.
    fn array(&mut self, tables: &toml_edit::ArrayOfTables, path: &[&str], old: &Value, new: &Value) -> Option<()> {
        let mut gone: FxHashMap<_, _> = old.items().iter().zip(tables).map(|it| (start(it.0), it)).collect();
        let end = tables.iter().flat_map(|table| self.lines(table)).map(|lines| lines.end).max()?;
        for item in new.items().iter().filter(|item| !item.is_null()) {
            match gone.remove(&start(item)) {
                Some((was, _)) if was == item => {}
                Some((was, table)) => self.table(table, path, path.len(), was, item)?,
                None => self.sections.push((end, section("[[", path, item))),
            }
        }
        gone.into_values().for_each(|(_, table)| self.remove(self.lines(table)));
        Some(())
    }

    /// `path` is the new one. A table's key stands in the heading of each table inside it too.
    fn rename(&mut self, key: &toml_edit::Key, item: &Item, path: &[&str]) -> Option<()> {
        let Some(table) = item.as_table().filter(|table| !table.is_dotted()) else {
            self.splice(key.span()?, &dotted(path.last().copied().into_iter()));
            return Some(());
        };
        if has_heading(table) {
            self.splice(table.span()?.start + 1..key.span()?.end, &dotted(path.iter().copied()));
        }
        let mut inner = table.iter().filter(|(_, item)| item.as_table().is_some_and(|it| !it.is_dotted()));
        inner.try_for_each(|(key, item)| self.rename(table.key(key)?, item, &[path, &[key]].concat()))
    }

    fn add_lines(&mut self, at: usize, lines: &str) {
        let is_open =
            at > 0 && !self.file.text[..at].ends_with('\n') && self.edits.iter().all(|it| it.at.range() != (at..at));
        if !lines.is_empty() {
            self.splice(at..at, &format!("{}{lines}", if is_open { "\n" } else { "" }));
        }
    }

    /// Comments at the end of the file stay above it.
    fn add_section(&mut self, at: usize, section: &str) {
        let text = &self.file.text;
        let at = if self.ends.last().is_none_or(|last| *last <= at) { text.len() } else { at };
        let has_gap = at == 0 || text[..at].ends_with("\n\n") || text[..at].ends_with("\n\r\n");
        let is_first = || self.edits.iter().rev().all(|it| it.at.range() != (at..at));
        self.add_lines(at, &section[usize::from(has_gap && is_first())..]);
    }

    fn end_of_table_at(&self, offset: usize) -> usize {
        self.ends.get(self.ends.partition_point(|end| *end <= offset)).copied().unwrap_or(self.file.text.len())
    }

    /// A heading takes along the comment right above it, and the blank lines above that.
    fn remove(&mut self, all: Vec<Range<usize>>) {
        let text = &self.file.text;
        for mut lines in all {
            if text[lines.clone()].trim_start().starts_with('[') {
                let comment = text[..lines.start].split_inclusive('\n').rev().take_while(|line| is_comment(line));
                let above = text[..lines.start - comment.map(str::len).sum::<usize>()].trim_end().len();
                lines.start = if above == 0 { lines.start } else { next_line(text, above) };
            }
            self.splice(lines, "");
        }
    }

    fn lines_of(&self, key: &toml_edit::Key, item: &Item) -> Vec<Range<usize>> {
        match item {
            Item::Table(table) => self.lines(table),
            Item::ArrayOfTables(tables) => tables.iter().flat_map(|table| self.lines(table)).collect(),
            _ => Vec::from_iter(key.span().zip(item.span()).map(|(key, value)| self.whole(key.start..value.end))),
        }
    }

    /// The lines of a table and of those inside it. Assignments under a heading come as one range with it.
    fn lines(&self, table: &Table) -> Vec<Range<usize>> {
        let heading = table.span().filter(|span| has_heading(table) && self.file.text[span.start..].starts_with('['));
        let own = heading.map(|span| self.whole(span.start..last_assignment(table).unwrap_or(span.start)));
        let is_listed =
            |item: &Item| table.is_dotted() || !item.is_value() && !item.as_table().is_some_and(Table::is_dotted);
        let inner = table.iter().filter(|(_, item)| is_listed(item)).filter_map(|(key, _)| table.get_key_value(key));
        own.into_iter().chain(inner.flat_map(|(key, item)| self.lines_of(key, item))).collect()
    }

    fn whole(&self, span: Range<usize>) -> Range<usize> {
        line_start(&self.file.text, span.start)..next_line(&self.file.text, span.end)
    }
}

fn has_heading(table: &Table) -> bool {
    !table.is_implicit() && !table.is_dotted()
}

/// Where the last of a table's own values ends, dotted keys included.
fn last_assignment(table: &Table) -> Option<usize> {
    table.get_values().iter().filter_map(|(_, value)| Some(value.span()?.end)).max()
}

/// A line for each value inside `value`. A selector reads best on one.
fn assigned(keys: &[&str], value: &Value) -> String {
    if value.entries().is_empty() || ["where", "unless", "only", "cell"].contains(&keys[keys.len() - 1]) {
        let key = dotted(keys.iter().copied());
        return format!("{key} = {}\n", spread(value, key.len(), Style::Open));
    }
    present(value).map(|(key, inner)| assigned(&[keys, &[key]].concat(), inner)).collect()
}

fn section(bracket: &str, path: &[&str], table: &Value) -> String {
    let lines: String = present(table).map(|(key, value)| assigned(&[key], value)).collect();
    format!("\n{bracket}{}{}\n{lines}", dotted(path.iter().copied()), bracket.replace('[', "]"))
}

/// The tables with headings that a new value is written as, each with the offset that it should follow.
fn headings(path: &[&str], value: &Value) -> Vec<(Option<usize>, String)> {
    match &value.data {
        Data::List(items) if items.iter().all(Value::is_map) => {
            items.iter().map(|item| (None, section("[[", path, item))).collect()
        }
        Data::Map(entries) if path.len() == 1 && !entries.is_empty() && entries.iter().all(|(_, it)| it.is_map()) => {
            present(value).flat_map(|(key, inner)| headings(&[path[0], key], inner)).collect()
        }
        Data::Map(_) => vec![(start(value), section("[", path, value))],
        _ => Vec::new(),
    }
}

/// In any order of keys. A table of dotted keys, or an array of headings, goes with its last member.
fn is_same(found: &Value, wanted: &Value) -> bool {
    match (&found.data, &wanted.data) {
        _ if found == wanted => true,
        (Data::Map(_) | Data::Null, Data::Map(_)) => {
            let (mut left, absent) = (present(found).collect::<FxHashMap<_, _>>(), Value::default());
            present(wanted).all(|(key, value)| is_same(left.remove(key).unwrap_or(&absent), value)) && left.is_empty()
        }
        (Data::List(_) | Data::Null, Data::List(items)) => {
            let items = items.iter().filter(|item| !item.is_null());
            found.items().len() == items.clone().count() && found.items().iter().zip(items).all(|(a, b)| is_same(a, b))
        }
        // A date is written bare, as a number is.
        (Data::Text(found), Data::Number(wanted)) => found == wanted,
        _ => false,
    }
}
