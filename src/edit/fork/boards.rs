//! What the new branch needs in TestGrid's own files: its dashboards, and the tabs that are written there.

use std::collections::BTreeMap;

use super::branch::Step;
use super::style::respelled;
use crate::edit::Wanted;
use crate::generate::render::header;
use crate::generate::render::layer::comma_items;
use crate::model::prow::Job;
use crate::model::testgrid::annotation::DASHBOARDS;
use crate::output::Rewrite;
use crate::syntax::yaml::{Node, Value};
use crate::tree::View;

/// `forks` has each new job with its counterpart on the earlier branch.
pub fn add<'a>(view: &'a View<'a>, step: &Step, forks: &[(&Job<'a>, &Wanted)], rewrite: &mut Rewrite<'a>) {
    let testgrid = &view.tree.testgrid;
    let is_by_hand = |node: &Node| header::owner(&node.document().file.text).is_none();
    let find = |nodes: &[Node<'a>], name: &str| nodes.iter().copied().find(|it| it.get("name").text() == name);
    // The earlier branch's boards, each with the tabs to write on its successor.
    let mut boards = BTreeMap::<&str, Vec<Value>>::new();
    for (earlier, new) in forks {
        let annotated = comma_items(new.value.get("annotations").get(DASHBOARDS).text());
        for board in earlier.annotated_boards().filter(|board| annotated.contains(&step.respell(board))) {
            boards.entry(board).or_default();
        }
        // A presubmit may have one name, and so one tab, on every branch.
        if new.name() == earlier.name || step.respell(earlier.name) != new.name() {
            continue;
        }
        for tab in testgrid.tabs_of(earlier.name).iter().filter(|tab| is_by_hand(&tab.node)) {
            boards.entry(tab.board).or_default().push(respelled(step, &tab.node.into()));
        }
        if let Some(group) = find(&testgrid.test_groups, earlier.name).filter(is_by_hand)
            && find(&testgrid.test_groups, new.name()).is_none()
        {
            insert_beside(
                rewrite,
                step,
                group.document().root().get("test_groups"),
                earlier.name,
                respelled(step, &group.into()),
            );
        }
    }
    for (name, tabs) in boards {
        let successor = step.respell(name);
        if let Some(board) = find(&testgrid.dashboards, &successor) {
            match board.get("dashboard_tab") {
                list if list.is_filled() => tabs.into_iter().for_each(|tab| _ = rewrite.editor(list).push(list, tab)),
                _ if tabs.is_empty() => {}
                _ => _ = rewrite.editor(board).set(board, &["dashboard_tab"], Value::list(tabs)),
            }
        } else if let Some(earlier) = find(&testgrid.dashboards, name) {
            let mut board = respelled(step, &earlier.into());
            board.remove("dashboard_tab");
            if !tabs.is_empty() {
                *board.slot("dashboard_tab") = Value::list(tabs);
            }
            insert_beside(rewrite, step, earlier.document().root().get("dashboards"), name, board);
            for names in testgrid.dashboard_groups.iter().map(|group| group.get("dashboard_names")) {
                insert_beside(rewrite, step, names, name, successor.as_str().into());
            }
        }
    }
}

/// Puts `new` beside the item that is or has the name `earlier`, if the list has one.
fn insert_beside<'a>(rewrite: &mut Rewrite<'a>, step: &Step, list: Node<'a>, earlier: &str, new: Value) {
    let names = Vec::from_iter(list.items().map(|it| if new.is_map() { it.get("name") } else { it }.text()));
    if let Some(at) = names.iter().position(|name| *name == earlier) {
        rewrite.editor(list).insert_item(list, step.place(&names, at), new);
    }
}
