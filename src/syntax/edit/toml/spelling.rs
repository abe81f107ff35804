//! Keys and values as a person would write them in TOML.

use crate::syntax::yaml::{Data, Value};

/// A list longer than this takes a line for each item.
pub const WIDTH: usize = 120;

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    /// A line for each setting and argument, which is easiest to edit.
    Open,
    /// Short ones share a line, for jobs that have too little in common to get shorter otherwise.
    Dense,
}

pub fn dotted<'k>(keys: impl Iterator<Item = &'k str>) -> String {
    keys.map(|key| toml_edit::Key::new(key).display_repr().into_owned()).collect::<Vec<_>>().join(".")
}

/// A value that starts at column `indent`, over several lines if it is long.
pub fn spread(value: &Value, indent: usize, style: Style) -> String {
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

pub fn inline(value: &Value) -> String {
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
