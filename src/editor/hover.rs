//! Hover: the page of a finding's rule, a job's stage, and what a name stands for.

use std::collections::BTreeSet;

use serde_json::{Value as Json, json};

use super::cursor;
use super::names::Name;
use super::session::Session;
use crate::base::source::Location;
use crate::lint::{self, page};
use crate::promotion::Standing;
use crate::tree::View;

pub fn at(session: &Session, cursor: &Location) -> Option<Json> {
    let (word, mut parts) = (cursor::word(cursor), Vec::new());
    if let Some(snapshot) = session.snapshot(cursor.path()) {
        let view = View::of(snapshot);
        for job in view.jobs().iter().filter(|job| job.name == word.text()) {
            let stage = Standing::of(&view, job, &snapshot.settings).stage();
            let stage = stage.map_or("on no ladder".to_owned(), |stage| format!("at stage **{stage}**"));
            let line = format!("This {} is {stage}.", job.kind);
            if cursor::job(&view, cursor).is_none_or(|own| own.name != job.name || own.id == job.id) {
                parts.push(line);
            }
        }
        parts.extend(Name::all_at(&view, cursor).iter().flat_map(|name| name.description(&view)));
    }
    parts.dedup();
    let found = session.findings(cursor.path()).filter(|it| cursor::touches(cursor, &it.at)).map(|it| it.rule.0);
    let rules: BTreeSet<&str> = found.chain([word.text()]).collect();
    parts.extend(rules.into_iter().filter_map(lint::rule).map(page::of));
    (!parts.is_empty()).then(|| json!({"contents": {"kind": "markdown", "value": parts.join("\n\n---\n\n")}}))
}
