//! Changes outside jobs: to TestGrid's own files, and to Prow's main config.

use super::model::{Both, Field};
use super::{fields, meaning};
use crate::prow::{self, JobKind};
use crate::source::paths;
use crate::testgrid::{self, is_defaults_file};
use crate::tree::Tree;
use crate::yaml::Value;

pub fn testgrid(trees: Both<&Tree>) -> Vec<Field> {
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
            let mut items: Vec<_> = items.iter().map(|it| meaning::decode(*it, shape.under(key).element())).collect();
            items.sort_by(|a, b| a.get("name").text().cmp(b.get("name").text()));
            (key.to_owned(), Value::list(items))
        });
        let defaults = tree.files.testgrid.iter().filter(|file| is_defaults_file(file.path())).map(|file| {
            let path = paths::relative(file.path(), tree.files.layout.top());
            (path, meaning::decode(file.root(), testgrid::schema::shape("defaults")))
        });
        Value::map(lists.chain(defaults))
    });
    fields::between("", shape, contents.as_ref())
}

pub fn prow(trees: Both<&Tree>) -> Vec<Field> {
    let Both { old: Some(old), new: Some(new) } = trees.map(|tree| tree.prow.main) else { return Vec::new() };
    let mains = Both { old, new };
    if meaning::is_same(old, new) || mains.either(|main| main.document().fault.is_some()) {
        return Vec::new();
    }
    let shape = prow::schema::shape("main-outline");
    let contents = mains.map(|main| {
        let mut content = meaning::decode(main, shape);
        // These are told with the jobs that they reach.
        let sections = JobKind::ALL.map(JobKind::section);
        for key in sections.into_iter().chain(["presets", "pod_namespace", "decorate_all_jobs", "prow_ignored"]) {
            content.remove(key);
        }
        let decorations = ["default_decoration_configs", "default_decoration_config_entries"];
        content.slot("plank").entries_mut().retain(|(key, _)| !decorations.contains(&&**key));
        content
    });
    fields::between("", shape, contents.as_ref())
}
