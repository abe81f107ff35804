//! Edits inside one value: a string, an array or an inline table.

use std::ops::Range;

use super::spelling::{Style, WIDTH, dotted, inline, spread};
use crate::base::sequence;
use crate::base::words::differing_words;
use crate::syntax::edit::lines::{line_start, next_line};
use crate::syntax::yaml::{Data, Value};

/// A member of an array or inline table: the position of the one that it continues, and its text.
type Member = (Option<usize>, String);

/// The text of `written`, which means `old`, changed to mean `new`.
pub fn respelt(text: &str, written: &toml_edit::Value, old: &Value, new: &Value) -> Option<String> {
    let own = &text[written.span()?];
    let is_filled = !old.items().is_empty() || !old.entries().is_empty();
    let (ends, members) = match (written, &new.data) {
        _ if old == new => return Some(own.to_owned()),
        (toml_edit::Value::String(_), Data::Text(new)) => return Some(in_its_quotes(own, old.text(), new)),
        (toml_edit::Value::Array(array), Data::List(_)) if is_filled => items(text, array, old, new)?,
        (toml_edit::Value::InlineTable(table), Data::Map(_)) if is_filled => entries(text, table, old, new)?,
        _ => return Some(spread(new, 0, Style::Open)),
    };
    Some(if members.is_empty() { inline(&emptied(new)) } else { joined(text, written.span()?, &ends, members) })
}

fn emptied(container: &Value) -> Value {
    if container.is_list() { Value::list([]) } else { Data::Map(Vec::new()).into() }
}

/// A string keeps its quotes and line breaks where they can hold the change.
fn in_its_quotes(written: &str, old: &str, new: &str) -> String {
    let (written, (gone, come)) = (written.replace("\r\n", "\n"), differing_words(old, new));
    let escaped = |part: &str| part.replace('\\', "\\\\").replace('"', "\\\"");
    let tries = [(gone, come), (old, new)].into_iter().flat_map(|(gone, come)| {
        [written.replacen(gone, come, 1), written.replacen(&escaped(gone), &escaped(come), 1)]
    });
    let means_it = |text: &String| text.parse::<toml_edit::Value>().is_ok_and(|it| it.as_str() == Some(new));
    tries.into_iter().find(means_it).unwrap_or_else(|| spread(&new.into(), 0, Style::Open))
}

/// Where each old member ends, and the new members.
fn items(text: &str, array: &toml_edit::Array, old: &Value, new: &Value) -> Option<(Vec<usize>, Vec<Member>)> {
    let were: Vec<&Value> = old.items().iter().collect();
    let are: Vec<&Value> = new.items().iter().filter(|item| !item.is_null()).collect();
    let head = |item: &&Value| item.text().split_once('=').map_or_else(|| (*item).clone(), |(flag, _)| flag.into());
    let [old_heads, new_heads] = [&were, &are].map(|items| Vec::from_iter(items.iter().map(head)));
    let mut members = Vec::new();
    for step in sequence::steps(&old_heads, &new_heads) {
        let mut partners = step.old_range();
        for item in &are[step.new_range()] {
            members.push(match partners.next() {
                Some(at) => (Some(at), respelt(text, array.get(at)?, were[at], item)?),
                None => (None, inline(item)),
            });
        }
    }
    Some((array.iter().map(|item| Some(item.span()?.end)).collect::<Option<_>>()?, members))
}

fn entries(text: &str, table: &toml_edit::InlineTable, old: &Value, new: &Value) -> Option<(Vec<usize>, Vec<Member>)> {
    fn added<'v>(table: &toml_edit::InlineTable, keys: &[&str], new: &'v Value, found: &mut Vec<(String, &'v Value)>) {
        for (key, value) in new.entries().iter().filter(|(_, value)| !value.is_null()) {
            let keys = [keys, &[key]].concat();
            match table.get(key).map(toml_edit::Value::as_inline_table) {
                Some(Some(inner)) if inner.is_dotted() => added(inner, &keys, value, found),
                Some(_) => {}
                None => found.push((format!("{} = ", dotted(keys.into_iter())), value)),
            }
        }
    }
    let (mut written, mut new_keys) = (table.get_values(), Vec::new());
    written.sort_by_key(|(_, value)| value.span().map(|span| span.start));
    added(table, &[], new, &mut new_keys);
    let (mut ends, mut members) = (Vec::new(), Vec::new());
    for (index, (keys, value)) in written.iter().enumerate() {
        let start = next_member(text, ends.last().copied().unwrap_or(table.span()?.start + 1));
        let [was, is] = [old, new].map(|table| keys.iter().fold(table, |value, key| value.get(key)));
        let renamed = new_keys
            .iter()
            .position(|(_, it)| it.origin.as_ref().zip(was.origin.as_ref()).is_some_and(|(a, b)| a.is_same(b)));
        let kept = (!is.is_null()).then_some((text[start..value.span()?.start].to_owned(), is));
        if let Some((key, is)) = kept.or_else(|| Some(new_keys.remove(renamed?))) {
            members.push((Some(index), key + &respelt(text, value, was, is)?));
        }
        ends.push(value.span()?.end);
    }
    members.extend(new_keys.into_iter().map(|(key, value)| (None, key + &inline(value))));
    Some((ends, members))
}

/// Past any comma, space and comment.
fn next_member(text: &str, mut at: usize) -> usize {
    loop {
        at = text.len() - text[at..].trim_start_matches([',', ' ', '\t', '\r', '\n']).len();
        if !text[at..].starts_with('#') {
            return at;
        }
        at = next_line(text, at);
    }
}

/// The members between the brackets at `span`. One that stays keeps the comments above and beside it.
fn joined(text: &str, span: Range<usize>, ends: &[usize], members: Vec<Member>) -> String {
    // Up to its first line break a gap belongs to the member before it, and the rest to the next.
    let gaps = std::iter::once(span.start + 1).chain(ends.iter().copied()).map(|at| &text[at..next_member(text, at)]);
    let gaps: Vec<(&str, &str)> = gaps.map(|gap| gap.split_at(gap.find('\n').map_or(gap.len(), |at| at + 1))).collect();
    let (closing, count) = (gaps[ends.len()], members.len());
    let mut joined = format!("{}{}", &text[span.start..=span.start], gaps[0].0);
    let indent = gaps.iter().find(|(tail, _)| tail.ends_with('\n')).map_or("", |(_, lead)| lead);
    let indent = indent.rsplit('\n').next().unwrap_or_default();
    let has_own_lines = gaps[0].0.ends_with('\n') && closing.0.ends_with('\n');
    let mut has_grown = false;
    for (position, (was, member)) in members.into_iter().enumerate() {
        let lead = was.map(|at| gaps[at].1).filter(|lead| !lead.is_empty()).unwrap_or(indent);
        let tail = match was.map(|at| gaps[at + 1].0).filter(|tail| tail.ends_with('\n')) {
            tail if position + 1 == count && !tail.is_some_and(|it| it.contains('#')) && !has_own_lines => {
                closing.0.split('#').next().unwrap_or_default().to_owned()
            }
            Some(tail) if position + 1 == count || tail.trim_start().starts_with(',') => tail.to_owned(),
            Some(tail) => format!(",{tail}"),
            None if has_own_lines && (was.is_none() || position + 1 == count) => ",\n".to_owned(),
            None => ", ".to_owned(),
        };
        // Where a list fills its lines, a member that no longer fits starts the next.
        let column = joined.len() - line_start(&joined, joined.len());
        if joined.ends_with(", ") && !indent.is_empty() && column + member.len() > WIDTH && (was.is_none() || has_grown)
        {
            joined.replace_range(joined.len() - 1.., "\n");
        }
        has_grown = was.is_none() || has_grown && !joined.ends_with('\n');
        joined.extend([if joined.ends_with('\n') { lead } else { "" }, &member, &tail]);
    }
    joined + closing.1 + &text[span.end - 1..span.end]
}
