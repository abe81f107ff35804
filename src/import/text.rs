//! Writes tables as TOML that a person would have written.

use std::fmt::Write;

use super::table::{Setting, Table, group_by};
use crate::base::words::printable;
use crate::syntax::edit::toml::spelling::{Style, WIDTH, dotted, inline, spread};
use crate::syntax::yaml::Value;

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
        let is_deeper = |it: &Setting| it.path.len() > path.len() + 1 && it.path.starts_with(&path);
        let fits = !settings.iter().any(is_deeper)
            && positions.len() > 1
            && whole.size() < 2 * WIDTH
            && !inline(&whole).contains('\n');
        if fits && !siblings.any(|sibling| table.comments.iter().any(|comment| comment.is_about(sibling))) {
            positions.iter().for_each(|&at| folded[at] = None);
            folded[positions[0]] = Some(Setting { path, value: whole, ..settings[positions[0]].clone() });
        }
    }
    folded.into_iter().flatten().collect()
}
