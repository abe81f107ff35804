//! Go to definition, and find references.

use serde_json::Value as Json;

use super::cursor;
use super::names::Name;
use super::session::Session;
use crate::base::source::Location;
use crate::tree::View;

/// Of a name, or else of a generated line.
pub fn at(session: &Session, cursor: &Location) -> Option<Json> {
    let snapshot = session.snapshot(cursor.path())?;
    let view = View::of(snapshot);
    let mut places = Vec::from_iter(Name::all_at(&view, cursor).iter().flat_map(|name| name.definitions(&view)));
    if places.is_empty() {
        let origin = |at: &Location| snapshot.manifests.iter().find_map(|it| it.origin_of(at)).cloned();
        // A built-in template is no file that an editor could open.
        let of_job = || origin(&cursor::job(&view, cursor)?.location());
        places.extend(origin(cursor).filter(|at| at.path().is_absolute()).or_else(of_job));
    }
    Some(session.locations(places))
}

pub fn references(session: &Session, cursor: &Location) -> Option<Json> {
    let view = View::of(session.snapshot(cursor.path())?);
    Some(session.locations(Name::all_at(&view, cursor).iter().flat_map(|name| name.references(&view)).collect()))
}
