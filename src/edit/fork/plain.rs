//! The fork of a job in a repository that has no precedent.

use super::branch::Branch;
use crate::edit::Wanted;
use crate::model::prow::{Job, JobKind};
use crate::model::testgrid::annotation::TAB_NAME;
use crate::syntax::yaml::Value;
use crate::tree::View;

pub fn note(branch: &Branch) -> String {
    format!(
        "no earlier branch is named like `{}`, so this is the plain default: each presubmit and periodic of the default \
         branch, with `{}` in its name, tab and file name, on the same boards and schedule",
        branch.name(),
        branch.slug()
    )
}

pub fn cut(view: &View, job: &Job, repo: &str, branch: &Branch) -> Wanted {
    let (trunks, mut new) = (&job.conventions.policy.main_branches, Wanted::like(job));
    let named = |name: &str| {
        let (mut words, slug) = (Vec::from_iter(name.split('-')), branch.slug());
        match words.iter().rposition(|word| trunks.iter().any(|trunk| trunk == word)) {
            Some(at) => words[at] = &slug,
            None => words.push(&slug),
        }
        words.join("-")
    };
    new.rename(&named(job.name));
    let tab = job.annotation(TAB_NAME).text();
    if !tab.is_empty() {
        *new.value.slot("annotations").slot(TAB_NAME) = named(tab).into();
    }
    // In-repo config and Prow's main config are read by their names.
    if job.path().starts_with(&view.tree.files.layout.jobs) {
        let [stem, extension] =
            [job.path().file_stem(), job.path().extension()].map(|it| it.unwrap_or_default().to_string_lossy());
        new.file.set_file_name(format!("{}.{extension}", named(&stem)));
    }
    if job.kind == JobKind::Periodic {
        let is_own = |it: &&mut Value| repo.rsplit_once('/') == Some((it.get("org").text(), it.get("repo").text()));
        let refs = new.value.slot("extra_refs").items_mut().iter_mut();
        refs.filter(is_own).for_each(|it| *it.slot("base_ref") = branch.name().into());
    } else {
        new.value.remove("skip_branches");
        *new.value.slot("branches") = Value::list([branch.pattern().into()]);
    }
    new.leave_ladder(&view.snapshot.settings.tree.ladder);
    new
}
