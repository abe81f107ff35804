//! File names, spelling, and the lists of configs that TestGrid merges.

use crate::base::remedy::Step;
use crate::base::source::{Location, paths};
use crate::lint::prelude::*;
use crate::lint::prow::conflict::repeated_names;
use crate::model::testgrid::schema;
use crate::syntax::grammar::url;
use crate::syntax::yaml::Document;

pub const RULES: &[Rule] = &[YML_EXTENSION, MISSPELT_GITHUB, INVALID_MERGE_LIST];

const YML_EXTENSION: Rule = Rule {
    name: RuleName("policy/yml-extension"),
    summary: "a file or directory under `config/` ends in `.yml`",
    why: "Some of test-infra's tools look only at `.yaml` files.",
    bad: "# in config/jobs/otter.yml\nperiodics: []",
    good: "# in config/jobs/otter.yaml\nperiodics: []",
    check: Check::Tree(|context, report| {
        let files = context.tree.files;
        let top = files.layout.top();
        let suspects = files.walk.files.iter().filter(|path| path.to_string_lossy().contains(".yml"));
        for file in suspects
            .filter(|file| !context.policy.yml_directories.iter().any(|exempt| file.starts_with(top.join(exempt))))
        {
            let inside = file.ancestors().take_while(|part| *part == file || *part != top && part.starts_with(top));
            for part in inside.filter(|part| paths::file_name(part).ends_with(".yml")) {
                let help = format!("rename it to `{}`", paths::file_name(&part.with_extension("yaml")));
                report.add(Location::of_path(part), "the extension `.yml` is not allowed", help);
            }
        }
    }),
    ..Rule::WAIVABLE
};

const MISSPELT_GITHUB: Rule = Rule {
    name: RuleName("policy/misspelt-github"),
    effect: TidyUp,
    summary: "GitHub is written with a capital G and a small h",
    why: "test-infra's `make verify` refuses that spelling anywhere, comments included.",
    bad: "# in config/jobs/otter.yaml\n# Jobs that mirror Github releases.\nperiodics: []",
    good: "# in config/jobs/otter.yaml\n# Jobs that mirror GitHub releases.\nperiodics: []",
    check: Check::Tree(|context, report| {
        const WRONG: &str = "Github";
        let files = context.tree.files;
        let documents = files.main.iter().chain(&files.jobs).chain(&files.testgrid);
        for document in documents.filter(|it| (context.wants_file)(it.path())) {
            for at in memchr::memmem::find_iter(document.file.text.as_bytes(), WRONG)
                .take(super::common::most_in(&document.file))
            {
                let at = Location::new(&document.file, at..at + WRONG.len());
                let remedy = Remedy::new(at.clone(), Step::Splice("GitHub".to_owned()), "write `GitHub`");
                report.add(at, "GitHub is misspelt", "write `GitHub`").remedy(remedy);
            }
        }
    }),
    fixing: Some(Fixing::Safe),
    ..Rule::WAIVABLE
};

const INVALID_MERGE_LIST: Rule = Rule {
    name: RuleName("policy/invalid-merge-list"),
    summary: "a list under `config/mergelists` is not one that TestGrid's merger can use",
    why: "It needs a `target` and at least one source. Sources have distinct names, and every place is a `gs://` URL or a \
          local path.",
    bad: "# in config/mergelists/prod.yaml\ntarget: gs://testgrid/config\nsources:\n- {name: otter, location: 'https://example.com/config'}",
    good: "# in config/mergelists/prod.yaml\ntarget: gs://testgrid/config\nsources:\n- {name: otter, location: 'gs://otter/config'}",
    check: Check::Tree(|context, report| {
        let Some(root) = &context.tree.files.layout.root else { return };
        for file in context.policy.merge_lists.iter().filter_map(|path| context.tree.source.read(&root.join(path)).ok())
        {
            check_merge_list(&Document::parse(file), report);
        }
    }),
    ..Rule::WAIVABLE
};

fn check_merge_list(list: &Document, report: &mut Report) {
    if report.add_syntax_error(list, "invalid YAML") {
        return;
    }
    let mismatches = schema::shape("merge-list").check(list.root(), |_| true);
    let sources = list.root().get("sources");
    if mismatches.is_empty() && !sources.is_filled() {
        report.add(sources, "the list has no source", "add one under `sources`, with `name` and `location`");
    }
    for mismatch in mismatches {
        report.add(mismatch.at, mismatch.message, mismatch.help);
    }
    for (key, earlier, _) in list.repeated_keys() {
        report
            .add(key, format!("the key `{}` is repeated", key.text()), "remove one")
            .related(earlier, "also set here");
    }
    for (first, name) in repeated_names(sources.items()) {
        report.add(name, "another source has this name", "rename one of them").related(first, "the other source");
    }
    let places = sources.items().map(|source| source.get("location")).chain([list.root().get("target")]);
    for place in places.filter(|place| !is_storage_path(*place)) {
        report.add(place, format!("`{}` is not a storage path", place.text()), "write `gs://BUCKET/PATH`");
    }
}

/// A `gs://` or `file://` URL or a local path, with no user, port, query or fragment.
fn is_storage_path(place: Node) -> bool {
    let text = place.text();
    let host = text.split_once("://").and_then(|(_, rest)| rest.split('/').next());
    let is_known = |scheme: String| scheme.is_empty() || matches!(&*scheme, "gs" | "file") && text.contains(":/");
    url::scheme(text).is_ok_and(is_known)
        && !text.contains(['?', '#'])
        && !host.is_some_and(|host| host.contains([':', '@']))
}
