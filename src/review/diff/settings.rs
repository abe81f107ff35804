//! Changes outside jobs: to what the tree is judged by, to TestGrid's own files, and to Prow's main config and plugins.

use clap::ValueEnum;
use rustc_hash::FxHashSet;

use super::merging;
use super::model::{BoardChange, Field, JobChange, OldNew, release_board};
use crate::base::source::paths;
use crate::compare::{self, fields};
use crate::model::prow::{self, JobKind};
use crate::model::testgrid::{self, is_defaults_file};
use crate::model::tree::Tree;
use crate::settings::{EffectiveSettings, Ladder, Stage};
use crate::syntax::yaml::{Document, Value};
use crate::tree::Snapshot;

/// The tree's own settings come first, then each other manifest's under its name.
pub fn jobgen(snapshots: OldNew<&Snapshot>) -> Vec<Field> {
    let mut contents = snapshots.map(|snapshot| {
        let mut content = snapshot.settings.tree.written.clone();
        // Writing down the profile that holds anyway changes nothing.
        let profile = snapshot.settings.tree.profile.unwrap_or_default().to_possible_value();
        *content.slot("profile") = profile.map_or_else(Value::default, |it| it.get_name().into());
        for manifest in snapshot.manifests.iter().map(|it| &it.manifest) {
            let own = EffectiveSettings::KEYS.iter().filter(|_| !snapshot.settings.speaks_for_tree(&manifest.name));
            for key in own.filter(|key| !manifest.get(key).is_null()) {
                if *key == "profile" && manifest.get(key) == content.get(key) {
                    continue;
                }
                *content.slot(&format!("{}: {key}", manifest.name)) = manifest.get(key).clone();
            }
        }
        let freezes = snapshot.settings.tree.ladder.freezes.iter().map(|it| format!("{} until {}", it.from, it.until));
        let freezes: std::collections::BTreeSet<String> = freezes.collect();
        if !freezes.is_empty() {
            *content.slot("freeze") = Value::list(freezes.into_iter().map(Value::from));
        }
        content
    });
    if let Some(layouts) = snapshots.new.layout_change.as_ref().filter(|it| !it.either(|layout| layout.root.is_none()))
    {
        *contents.old.slot("tree") = Value::map(layouts.old.keys());
        *contents.new.slot("tree") = Value::map(layouts.new.keys());
    }
    fields::between("", prow::schema::shape("any"), contents.as_ref())
}

pub fn testgrid(trees: OldNew<&Tree>, ladder: &Ladder, jobs: &[JobChange]) -> Vec<BoardChange> {
    let told = jobs.iter().filter(|job| job.moves_a_gate() || job.previous_name.is_some());
    let told: FxHashSet<&str> =
        told.flat_map(|job| job.previous_name.as_deref().into_iter().chain([&*job.name])).collect();
    let is_told = |group: &str| told.contains(group);
    let change = |field: Field| {
        let gates = trees.either(|tree| reaches_release(&field, tree, ladder, is_told));
        BoardChange { field, gates }
    };
    testgrid_fields(trees).into_iter().map(change).collect()
}

/// Whether a release board gains or loses a tab, or a blocking tab or its test group changes.
fn reaches_release(field: &Field, tree: &Tree, ladder: &Ladder, is_told: impl Fn(&str) -> bool) -> bool {
    tree.testgrid.dashboards.iter().any(|dashboard| {
        let board = dashboard.get("name").text();
        let Some(stage) = release_board(board, ladder, tree.conventions()) else { return false };
        dashboard.get("dashboard_tab").items().any(|tab| {
            let group = tab.get("test_group_name").text();
            let own = format!("dashboards[{board}].dashboard_tab[{}]", tab.get("name").text());
            let comes_or_goes = own.starts_with(&field.path) || field.path == own.clone() + ".test_group_name";
            let changes = [own, format!("test_groups[{group}]")].iter().any(|part| field.path.starts_with(part));
            (comes_or_goes || changes && stage == Stage::Blocking) && !is_told(group)
        })
    })
}

fn testgrid_fields(trees: OldNew<&Tree>) -> Vec<Field> {
    let texts = trees.map(|tree| tree.files.testgrid.iter().map(|file| &file.file.text).collect::<Vec<_>>());
    if !texts.differs() || trees.either(|tree| tree.files.testgrid.iter().any(|file| file.fault.is_some())) {
        return Vec::new();
    }
    let shape = testgrid::schema::shape("config");
    let contents = trees.map(|tree| {
        let written = &tree.testgrid;
        let lists = [
            ("dashboard_groups", &written.dashboard_groups),
            ("dashboards", &written.dashboards),
            ("test_groups", &written.test_groups),
        ];
        let lists = lists.into_iter().filter(|(_, items)| !items.is_empty()).map(|(key, items)| {
            let mut items: Vec<_> = items.iter().map(|it| compare::decode(*it, shape.under(key).element())).collect();
            items.sort_by(|a, b| a.get("name").text().cmp(b.get("name").text()));
            (key.to_owned(), Value::list(items))
        });
        let defaults = tree.files.testgrid.iter().filter(|file| is_defaults_file(file.path())).map(|file| {
            let path = paths::relative(file.path(), tree.files.layout.top());
            (path, compare::decode(file.root(), testgrid::schema::shape("defaults")))
        });
        Value::map(lists.chain(defaults))
    });
    fields::between("", shape, contents.as_ref())
}

pub fn prow(trees: OldNew<&Tree>) -> Vec<Field> {
    let OldNew { old: Some(old), new: Some(new) } = trees.map(|tree| tree.prow.main) else { return Vec::new() };
    let mains = OldNew { old, new };
    if compare::is_written_alike(old, new) || mains.either(|main| main.document().fault.is_some()) {
        return Vec::new();
    }
    let shape = prow::schema::shape("main-outline");
    let contents = mains.map(|main| {
        let mut content = compare::decode(main, shape);
        let rules = merging::Rules::take_from(&mut content);
        // These are told with the jobs that they reach.
        let sections = JobKind::ALL.map(JobKind::section);
        for key in sections.into_iter().chain(["presets", "pod_namespace", "decorate_all_jobs", "prow_ignored"]) {
            content.remove(key);
        }
        let decorations = ["default_decoration_configs", "default_decoration_config_entries"];
        content.slot("plank").entries_mut().retain(|(key, _)| !decorations.contains(&&**key));
        (content, rules)
    });
    let mut found = merging::between(contents.as_ref().map(|(_, rules)| rules));
    found.extend(fields::between("", shape, contents.as_ref().map(|(content, _)| content)));
    found
}

/// Each path starts with [`fields::PLUGINS`].
pub fn plugins(trees: OldNew<&Tree>) -> Vec<Field> {
    let OldNew { old: Some(old), new: Some(new) } = trees.map(|tree| tree.files.layout.plugins.as_deref()) else {
        return Vec::new();
    };
    let files = trees.zip(OldNew { old, new }).map(|(tree, path)| tree.source.read(path).ok());
    if !files.as_ref().map(|file| file.as_ref().map(|file| &file.text)).differs() {
        return Vec::new();
    }
    let any = prow::schema::shape("");
    let contents = files.map(|file| match file.map(Document::parse) {
        Some(document) if document.fault.is_none() => compare::decode(document.root(), any),
        Some(_) => "not YAML".into(),
        None => Value::default(),
    });
    let in_file = |field: Field| Field { path: format!("{}{}", fields::PLUGINS, field.path), ..field };
    fields::between("", any, contents.as_ref()).into_iter().map(in_file).collect()
}
