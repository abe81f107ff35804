//! What follows in TestGrid's own files from jobs that are renamed or removed.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{JobChange, Wanted};
use crate::generate::render::header;
use crate::generate::render::layer::comma_items;
use crate::model::testgrid::annotation::DASHBOARDS;
use crate::output::Rewrite;
use crate::syntax::yaml::Node;
use crate::tree::View;

pub fn follow<'a>(view: &'a View<'a>, changes: &[JobChange<'a>], rewrite: &mut Rewrite<'a>) {
    let (tree, is_by_hand) = (&view.tree, |node: &Node| header::owner(&node.document().file.text).is_none());
    let touched: FxHashSet<_> = changes.iter().filter_map(|change| Some(change.old()?.id)).collect();
    let untouched = || view.jobs().iter().filter(|job| !touched.contains(&job.id));
    let wanted = || changes.iter().filter_map(JobChange::wanted);
    let remaining: FxHashSet<&str> = untouched().map(|job| job.name).chain(wanted().map(Wanted::name)).collect();
    // Each name that no job has any more, with the one that takes its place.
    let mut heirs = FxHashMap::<&str, Option<&str>>::default();
    for change in changes {
        if let Some(old) = change.old().filter(|old| !remaining.contains(old.name)) {
            let heir = heirs.entry(old.name).or_default();
            *heir = heir.or(change.wanted().map(Wanted::name));
        }
    }

    for group in tree.testgrid.test_groups.iter().copied().filter(is_by_hand) {
        match heirs.get_key_value(group.get("name").text()) {
            Some((old, Some(new))) => rename(rewrite, group, &["name", "gcs_prefix"], old, new),
            Some((_, None)) => rewrite.remove(group),
            None => {}
        }
    }
    let mut shown: FxHashSet<String> = untouched().flat_map(|job| job.annotated_boards()).map(str::to_owned).collect();
    shown.extend(wanted().flat_map(|job| comma_items(job.value.get("annotations").get(DASHBOARDS).text())));
    let removed = changes.iter().filter(|change| change.wanted().is_none()).filter_map(JobChange::old);
    let mut emptied: FxHashSet<&str> = removed.flat_map(|job| tree.boards_of(job)).collect();
    let ladder = &view.snapshot.settings.tree.ladder;
    // The ladder's boards outlast their jobs.
    emptied.retain(|board| !shown.contains(*board) && !ladder.has_board(board));
    for board in tree.testgrid.dashboards.iter().copied() {
        let tabs = board.get("dashboard_tab").items().filter(is_by_hand);
        let fates = Vec::from_iter(tabs.map(|tab| (tab, heirs.get_key_value(tab.get("test_group_name").text()))));
        let is_empty = is_by_hand(&board) && fates.iter().all(|(_, heir)| matches!(heir, Some((_, None))));
        if emptied.contains(board.get("name").text()) && is_empty {
            rewrite.remove(board);
            continue;
        }
        emptied.remove(board.get("name").text());
        for (tab, heir) in fates {
            match heir {
                Some((old, Some(new))) => rename(rewrite, tab, &["test_group_name", "name"], old, new),
                Some((_, None)) => rewrite.remove(tab),
                None => {}
            }
        }
    }
    for group in tree.testgrid.dashboard_groups.iter().copied().filter(is_by_hand) {
        let names = group.get("dashboard_names").items();
        let gone = Vec::from_iter(names.clone().filter(|name| emptied.contains(name.text())));
        match gone.len() {
            0 => {}
            all if all == names.len() => rewrite.remove(group),
            _ => gone.into_iter().for_each(|name| rewrite.remove(name)),
        }
    }
}

/// In each of `fields` that is the old name, or a path that ends in it.
fn rename<'a>(rewrite: &mut Rewrite<'a>, owner: Node<'a>, fields: &[&str], old: &str, new: &str) {
    for field in fields.iter().map(|field| owner.get(field)) {
        if let Some(start) = field.text().strip_suffix(old).filter(|start| start.is_empty() || start.ends_with('/')) {
            rewrite.editor(field).morph(field, &format!("{start}{new}").into());
        }
    }
}
