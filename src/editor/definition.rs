//! Go to definition: of a preset, a dashboard, a mixin, an image config, or a generated line.

use serde_json::Value as Json;

use super::cursor;
use super::session::Session;
use crate::base::source::Location;
use crate::model::workload::{Repository, Workload, meant_path};
use crate::tree::View;

pub fn at(session: &Session, cursor: &Location) -> Option<Json> {
    let snapshot = session.snapshot(cursor.path())?;
    let (view, word) = (View::of(snapshot), cursor::word(cursor));
    let origin = |at: &Location| snapshot.manifests.iter().find_map(|it| it.origin_of(at)).cloned();
    let presets = cursor::presets(&view, word.text()).into_iter().map(|(_, label)| label.key_location());
    let boards = view.tree.testgrid.dashboards.iter().map(|board| board.get("name"));
    let boards = boards.filter(|name| name.is_filled() && name.text() == word.text()).map(Location::from);
    let own = snapshot.manifests.iter().filter(|it| it.manifest.file.path == cursor.path());
    let mixins = own.filter_map(|it| it.manifest.get("mixin").get(word.text()).origin.clone());
    let named = presets.chain(boards).map(|at| origin(&at).unwrap_or(at)).chain(mixins);
    let mut places: Vec<Location> = named.chain(image_config(&view, cursor)).collect();
    if places.is_empty() {
        // A built-in template is no file that an editor could open.
        let of_job = || origin(&cursor::job(&view, cursor)?.location());
        places.extend(origin(cursor).filter(|at| at.path().is_absolute()).or_else(of_job));
    }
    Some(places.iter().filter_map(|at| session.location(at)).collect())
}

fn image_config(view: &View, cursor: &Location) -> Option<Location> {
    let root = view.snapshot.files.layout.root.as_deref()?;
    let repository = Repository::new(view.tree.source, Some(root));
    let config = Workload::new(cursor::job(view, cursor)?, &repository).image_config?;
    let path = meant_path(config.resolved.as_deref().unwrap_or(&config.written))?;
    let is_meant = cursor::touches(cursor, &config.written.location()) && repository.has(path);
    is_meant.then(|| Location::of_path(&root.join(path)))
}
