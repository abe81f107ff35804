//! What merges now need, in words.

use super::fold::Fact;
use super::line::Style::{Code, Name, New, Old, Plain};
use super::line::{Item, Line};
use super::phrases;
use crate::base::sequence::gather;
use crate::base::words::{and_list, count};
use crate::review::diff::merging::QUERY;
use crate::review::diff::model::{Field, OldNew, Origin};
use crate::syntax::yaml::Value;

/// One item for each set of repositories and branches, of those `fields` that are told by their effect.
pub fn items(fields: &[Field]) -> Vec<Item> {
    let placed = fields.iter().filter_map(|field| match &field.origin {
        Origin::Merging(place) => Some((place, field)),
        _ => None,
    });
    let item = |(place, fields): (&std::sync::Arc<str>, Vec<&Field>)| {
        let title = Line::of(Plain, "Merges to ").and(Name, place);
        match &Vec::from_iter(fields.into_iter().flat_map(effects))[..] {
            [only] => Item::new(title.say(" ").then(only.clone()), []),
            several => Item::new(title, several.to_vec()),
        }
    };
    gather(placed).into_iter().map(item).collect()
}

fn effects(field: &Field) -> Vec<Line> {
    let says = |words: &str, style, text: &str| Line::of(Plain, words).and(style, text);
    let (gained, lost) = match field.path.strip_prefix(QUERY) {
        Some("") => return vec![way(field.value.as_ref())],
        Some(".milestone") => ("now need milestone ", "no longer need milestone "),
        Some(".labels") => ("now need the label ", "no longer need the label "),
        Some(".missingLabels") => ("are now held up by the label ", "are no longer held up by the label "),
        _ if field.path.ends_with("required_status_checks.contexts") || field.path.ends_with("required-contexts") => {
            ("now need the context ", "no longer need the context ")
        }
        _ => return Fact::all_of(field).map(|it| phrases::fact(Line::of(Plain, "get "), &it)).collect(),
    };
    let [removed, added] = [0, 1].map(|side| {
        let texts = field.edits.iter().filter_map(|edit| [&edit.removed, &edit.added][side].as_ref());
        Some(and_list(texts)).filter(|texts| !texts.is_empty())
    });
    added.map(|it| says(gained, New, &it)).into_iter().chain(removed.map(|it| says(lost, Old, &it))).collect()
}

/// A whole query that comes or goes.
fn way(query: OldNew<&Value>) -> Line {
    let (line, query) = match query.new.is_null() {
        true => (Line::of(Old, "are no longer made by Tide"), query.old),
        false => (Line::of(New, "are now made by Tide"), query.new),
    };
    let demand = |(key, value): &(crate::syntax::yaml::Key, Value)| match &**key {
        "labels" => format!("the labels {}", and_list(value.items().iter().map(Value::text))),
        "missingLabels" => format!("none of {}", count(value.items().len(), "other label")),
        _ => format!("{key} {}", crate::compare::edits::shown(value)),
    };
    match Vec::from_iter(query.entries().iter().map(demand)).join("; ") {
        demands if demands.is_empty() => line,
        demands => line.say(", given ").and(Code, demands),
    }
}
