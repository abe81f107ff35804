//! `{{variable}}` in names, paths and `expand` tables. Any other text, such as `{{.Version}}` or
//! `${HOME}`, passes through, and what is filled in is never read again.

use std::borrow::Cow;
use std::ops::Range;

use super::{Fallible, fault, rules, unknown};
use crate::base::limits;
use crate::syntax::yaml::{Data, Value};

/// Each `{{name}}` or `{{table.name}}` in `text`, with its extent.
pub fn references(text: &str) -> impl Iterator<Item = (Range<usize>, &str)> {
    text.match_indices('{').filter_map(|(start, _)| {
        let inside = text[start..].strip_prefix("{{")?;
        let length = inside.find(|c: char| !c.is_ascii_alphanumeric() && !"_-. ".contains(c))?;
        let name = inside[..length].trim();
        let is_name = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') && !name.contains(' ');
        (is_name && inside[length..].starts_with("}}")).then_some((start..start + length + 4, name))
    })
}

fn look_up<'v>(name: &str, vars: &'v Value, cause: &Value) -> Fallible<Cow<'v, Value>> {
    let mut keys = name.split('.').peekable();
    let mut found = vars;
    while let Some(key) = keys.next() {
        let is_text = !found.is_map() && !found.is_list();
        if is_text && key == "slug" && keys.peek().is_none() {
            return Ok(Cow::Owned(Value::from(slug(found.text())).because_of(cause)));
        }
        if found.get(key).is_null() {
            let known = found.keys().chain(is_text.then_some("slug"));
            return Err(unknown(rules::UNKNOWN_NAME, cause, format!("unknown variable `{name}`"), key, known));
        }
        found = found.get(key);
    }
    Ok(Cow::Borrowed(found))
}

/// Text as it fits in a job's name: `1.26` becomes `1-26`.
fn slug(text: &str) -> String {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-").to_ascii_lowercase()
}

/// A pattern filled in, as text.
pub fn fill(pattern: &Value, vars: &Value) -> Fallible<String> {
    let (text, mut filled, mut done) = (pattern.text(), String::new(), 0);
    for (range, name) in references(text) {
        let value = look_up(name, vars, pattern)?;
        if value.is_list() || value.is_map() {
            return Err(fault(
                rules::SCHEMA,
                pattern,
                format!("`{name}` is a list or a table, not text"),
                "make it the whole value, or a whole item of a list",
            ));
        }
        filled.extend([&text[done..range.start], value.text()]);
        done = range.end;
        if filled.len() > limits::JOB_BYTES {
            return Err(too_large(pattern));
        }
    }
    Ok(filled + &text[done..])
}

fn too_large(cause: &Value) -> Box<crate::base::finding::Finding> {
    fault(
        rules::TOO_LARGE,
        cause,
        format!("this expands past jobgen's limit of {} for one job", limits::size(limits::JOB_BYTES)),
        "use fewer or shorter variables",
    )
}

/// Fills in every text of `value`. A text that is one variable becomes that variable's value, and a
/// list that lands in a list is spliced in.
pub fn expand(value: &Value, vars: &Value) -> Fallible<Value> {
    expand_within(value, vars, &mut 0)
}

fn expand_within(value: &Value, vars: &Value, size: &mut usize) -> Fallible<Value> {
    let data = match &value.data {
        Data::Text(text) => {
            let filled = match references(text).next() {
                None => value.clone(),
                Some((range, name)) if range.len() == text.len() => look_up(name, vars, value)?.into_owned(),
                Some(_) => Value::from(fill(value, vars)?).because_of(value),
            };
            *size += filled.size();
            return if *size > limits::JOB_BYTES { Err(too_large(value)) } else { Ok(filled) };
        }
        Data::List(items) => {
            let mut expanded = Vec::new();
            for item in items {
                match expand_within(item, vars, size)? {
                    Value { data: Data::List(spliced), .. } if !item.is_list() => expanded.extend(spliced),
                    other => expanded.push(other),
                }
            }
            Data::List(expanded)
        }
        Data::Map(entries) => Data::Map(
            entries
                .iter()
                .map(|(key, entry)| Ok((key.clone(), expand_within(entry, vars, size)?)))
                .collect::<Fallible<_>>()?,
        ),
        other => other.clone(),
    };
    Ok(Value::from(data).because_of(value))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fills_only_its_own_variables_and_only_once() {
        let vars = Value::map([("a", "{{b}}".into()), ("b", "x".into())]);
        let filled = fill(&"{{a}} {{ b }} {{.Version}} ${b} {{{b}}} {{if x}}".into(), &vars).unwrap();
        assert_eq!(filled, "{{b}} x {{.Version}} ${b} {x} {{if x}}");
    }
}
