//! Writes tables as TOML that a person would have written.

use std::fmt::Write;

use super::table::{Setting, Table, group_by};
use crate::base::words::printable;
use crate::syntax::yaml::{Data, Value};

/// A list longer than this takes a line for each item.
const WIDTH: usize = 120;

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    /// A line for each setting and argument, which is easiest to edit.
    Open,
    /// Short ones share a line, for jobs that have too little in common to get shorter otherwise.
    Dense,
}

pub fn manifest<'t>(tables: impl Iterator<Item = &'t Table>, style: Style) -> String {
    let mut text = String::new();
    let (mut was_bare, mut previous) = (false, &[][..]);
    for table in tables.filter(|table| !table.settings.is_empty() || table.heading != ["defaults"]) {
        let mut settings = with_uses_joined(&table.settings);
        if style == Style::Dense {
            settings = with_tables_folded(settings, table);
        }
        // Each comment stands above the first setting that it is about, or else above the table.
        let place_of = |comment: &super::table::Comment| {
            let exact =
                settings.iter().position(|setting| comment.is_about(setting) && setting.subject() == comment.subject);
            exact.or_else(|| settings.iter().position(|setting| comment.is_about(setting)))
        };
        let write_comments = |text: &mut String, position: Option<usize>| {
            for comment in table.comments.iter().filter(|comment| place_of(comment) == position) {
                let is_beside = position.is_some_and(|position| settings[position].subject() == comment.subject);
                let lead =
                    comment.subject.last().filter(|_| !is_beside).map(|key| format!("{key}: ")).unwrap_or_default();
                text.extend(
                    format!("{lead}{}", comment.text)
                        .lines()
                        .map(|line| format!("# {}", printable(&line.replace('\t', " "))).trim_end().to_owned() + "\n"),
                );
            }
        };
        if !table.heading.is_empty() {
            let continues_list = style == Style::Dense && table.heading == previous;
            text.push_str(if continues_list || was_bare && settings.is_empty() { "" } else { "\n" });
            write_comments(&mut text, None);
            let heading = dotted(table.heading.iter().map(String::as_str));
            let _ = if table.is_repeated { writeln!(text, "[[{heading}]]") } else { writeln!(text, "[{heading}]") };
        }
        for (position, setting) in settings.iter().enumerate() {
            write_comments(&mut text, Some(position));
            let key = dotted(setting.path.iter().map(|key| &**key));
            let _ = writeln!(text, "{key} = {}", spread(&setting.value, key.len(), style));
        }
        (was_bare, previous) = (settings.is_empty(), &table.heading);
    }
    text
}

/// Each `use` of one layer in one list, where the first stood.
fn with_uses_joined(settings: &[Setting]) -> Vec<Setting> {
    let mut joined: Vec<Setting> = Vec::new();
    for setting in settings {
        match setting.is_use().then(|| joined.iter_mut().find(|earlier| earlier.path == setting.path)).flatten() {
            Some(earlier) => earlier.value.items_mut().push(setting.value.clone()),
            None if setting.is_use() => {
                joined.push(Setting { value: Value::list([setting.value.clone()]), ..setting.clone() })
            }
            None => joined.push(setting.clone()),
        }
    }
    // What a job is comes before how it runs.
    let rank = |setting: &Setting| {
        let lead = ["version", "name", "where", "axes", "only", "cell", "use", "description"]
            .iter()
            .position(|key| setting.subject().first().is_some_and(|first| **first == **key));
        (setting.kind(), lead.unwrap_or(usize::MAX))
    };
    joined.sort_by_key(rank);
    joined
}

/// `labels.a` and `labels.b` as one inline table, where that fits a long line and hides no comment.
fn with_tables_folded(settings: Vec<Setting>, table: &Table) -> Vec<Setting> {
    let parent =
        |setting: &Setting| (setting.subject().len() == 2).then(|| setting.path[..setting.path.len() - 1].to_vec());
    let mut folded: Vec<Option<Setting>> = settings.iter().cloned().map(Some).collect();
    for (path, positions) in group_by(settings.iter().zip(0..).filter_map(|(setting, at)| Some((parent(setting)?, at))))
    {
        let mut siblings = positions.iter().map(|&at| &settings[at]);
        let whole = Value::map(siblings.clone().map(|sibling| (sibling.subject()[1].clone(), sibling.value.clone())));
        let fits = positions.len() > 1 && whole.size() < 2 * WIDTH && !inline(&whole).contains('\n');
        if fits && !siblings.any(|sibling| table.comments.iter().any(|comment| comment.is_about(sibling))) {
            positions.iter().for_each(|&at| folded[at] = None);
            folded[positions[0]] = Some(Setting { path, value: whole, ..settings[positions[0]].clone() });
        }
    }
    folded.into_iter().flatten().collect()
}

fn dotted<'k>(keys: impl Iterator<Item = &'k str>) -> String {
    keys.map(|key| toml_edit::Key::new(key).display_repr().into_owned()).collect::<Vec<_>>().join(".")
}

/// A value on its own, for a manifest that is edited in place.
pub fn value(value: &Value) -> String {
    spread(value, 0, Style::Open)
}

fn spread(value: &Value, indent: usize, style: Style) -> String {
    let line = inline(value);
    if matches!(value.data, Data::Text(_))
        && indent + line.len() > 2 * WIDTH
        && let Some(lines) = continued(value.text())
    {
        return lines;
    }
    let is_of_names =
        value.items().iter().all(|item| !item.is_map() && item.text().len() < 60 && !item.text().starts_with('-'));
    if value.items().len() < 2
        || line.len() + indent <= WIDTH
        || is_of_names
        || line.contains('\n') && value.items().len() < 6
    {
        return line;
    }
    let items = value.items().iter().map(inline);
    match style {
        Style::Open => format!("[\n{}]", items.map(|item| format!("  {item},\n")).collect::<String>()),
        Style::Dense => format!("[{}]", filled(items, indent)),
    }
}

/// A long list of flags or members over several lines, which TOML joins again. Not text with a backslash,
/// which would have to be doubled.
fn continued(text: &str) -> Option<String> {
    if text.contains(|c: char| c == '\\' || c.is_control()) || text.contains("\"\"") || text.starts_with(' ') {
        return None;
    }
    let (mut lines, mut column) = (String::from("\"\"\""), WIDTH);
    for part in text.split_inclusive(if text.contains(' ') { ' ' } else { ',' }) {
        if column + part.len() > WIDTH && !part.starts_with(' ') {
            lines.push_str("\\\n  ");
            column = 2;
        }
        lines.push_str(part);
        column += part.len();
    }
    (lines.lines().count() > 2).then(|| lines + "\"\"\"")
}

/// Items with commas between, as many to a line as fit. The first line starts at column `indent`.
fn filled(items: impl Iterator<Item = String>, indent: usize) -> String {
    let (mut text, mut column) = (String::new(), indent);
    for item in items {
        if !text.is_empty() {
            let fits = column + item.len() < WIDTH;
            text.push_str(if fits { ", " } else { ",\n  " });
            column = 2 + if fits { column } else { 0 };
        }
        text.push_str(&item);
        column += item.len();
    }
    text
}

fn inline(value: &Value) -> String {
    match &value.data {
        Data::Null => "{}".to_owned(),
        Data::Bool(_) => value.text().to_owned(),
        Data::Number(number) => {
            let is_octal =
                number.len() > 1 && number.starts_with('0') && number.bytes().all(|byte| byte.is_ascii_digit());
            let spelling = if is_octal { format!("0o{}", &number[1..]) } else { number.to_string() };
            if spelling.parse::<toml_edit::Value>().is_ok() { spelling } else { string(number) }
        }
        Data::Text(text) => string(text),
        Data::List(items) => format!("[{}]", items.iter().map(inline).collect::<Vec<_>>().join(", ")),
        Data::Map(entries) if entries.is_empty() => "{}".to_owned(),
        Data::Map(entries) => format!(
            "{{ {} }}",
            entries
                .iter()
                .map(|(key, value)| format!("{} = {}", dotted([&**key].into_iter()), inline(value)))
                .collect::<Vec<_>>()
                .join(", ")
        ),
    }
}

/// Scripts and regexes go in literal quotes, where they read as they did in YAML.
fn string(text: &str) -> String {
    let is_literal = !text.contains(|c: char| c.is_control() && c != '\n' && c != '\t') && !text.contains("'''");
    if is_literal && text.contains('\n') {
        format!("'''\n{text}'''")
    } else if is_literal && text.contains(['\\', '"']) {
        if text.contains('\'') { format!("'''{text}'''") } else { format!("'{text}'") }
    } else {
        crate::syntax::yaml::emit::double_quoted(text)
    }
}
