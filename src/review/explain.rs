//! `jobgen explain`: a rule's page, or a generated job with where each of its values came from.

use std::fmt::Write;

use anyhow::bail;

use crate::base::finding::Refusable;
use crate::base::source::Here;
use crate::base::words::{nearest, printable};
use crate::lint::{self, page};
use crate::output::Generator;
use crate::tree::{Loaded, Options, Search, Snapshot};

pub fn run(name: &str, search: &Search, here: &Here) -> Refusable<String> {
    if let Some(rule) = lint::rule(name) {
        return Ok(Ok(page::of(rule)));
    } else if name.contains('/') {
        bail!("there is no rule `{name}`; {}", suggest_rule(name));
    }
    let loaded = Loaded::find(search, here, &Options::default())?;
    let jobs = || loaded.snapshots.iter().flat_map(Snapshot::generated);
    let named = jobs().filter(|it| it.job.names().any(|known| known == name));
    let pages: Vec<String> = named.map(|it| job_page(it, here)).collect();
    if pages.is_empty() && loaded.errors().is_empty() {
        let near = nearest(name, jobs().map(|it| it.job.name()));
        let help = near.map_or_else(|| suggest_rule(name), |near| format!("did you mean `{near}`?"));
        bail!("there is no rule `{name}`, and no manifest here has such a job; {help}");
    }
    Ok(if pages.is_empty() { Err(loaded.errors()) } else { Ok(pages.join("\n")) })
}

fn suggest_rule(name: &str) -> String {
    let names = || lint::rules().map(|rule| rule.name.0);
    let in_any_family = names().find(|rule| rule.rsplit('/').next() == name.rsplit('/').next());
    let near = in_any_family.or_else(|| nearest(name, names()));
    near.map_or("`jobgen explain` lists the rules".to_owned(), |near| format!("did you mean `{near}`?"))
}

/// The job's YAML, with the origin of each line in the margin.
fn job_page(Generator { rendered, job }: Generator, here: &Here) -> String {
    let subject = &job.subject;
    let mut page = format!("{} {} in {}\n", subject.kind, printable(job.name()), printable(&here.shown(&job.file)));
    let facts = [
        ("cell", subject.cell.to_string()),
        ("mixins", subject.mixins.join(", ")),
        ("formerly", job.former_names.join(", ")),
        (
            "canary of",
            job.canary.as_ref().map(|canary| format!("{}, until {}", canary.of, canary.expires)).unwrap_or_default(),
        ),
        ("stage", job.stage.map(|stage| stage.to_string()).unwrap_or_default()),
    ];
    page.extend(
        facts
            .iter()
            .filter(|(_, fact)| !fact.is_empty())
            .map(|(label, fact)| format!("{label}: {}\n", printable(fact))),
    );
    let Some(output) =
        rendered.output.iter().flat_map(|output| &output.files).find(|output| output.file.path == job.file)
    else {
        return page;
    };
    let origins: Vec<String> = job
        .lines
        .clone()
        .map(|line| output.origin_of(line).map(|at| printable(&at.shown(here))).unwrap_or_default())
        .collect();
    let width = origins.iter().map(|origin| origin.chars().count()).max().unwrap_or(0);
    page.push('\n');
    for (line, origin) in job.lines.clone().zip(origins) {
        let _ = writeln!(page, "{origin:width$} | {}", printable(output.file.line(line)));
    }
    page
}
