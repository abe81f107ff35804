//! What is written and has no effect.

use crate::base::scan;
use crate::base::words::{certainly_meant, misspelling_of, nearest};
use crate::lint::prelude::*;
use crate::lint::prow::reading::{FIELDS, where_it_belongs};
use crate::syntax::grammar::cron::{self, Cron};

pub const RULES: &[Rule] = &[IGNORED_KEY, IGNORED_DOCUMENT, CRON_NEVER_FIRES];

#[rustfmt::skip]
const ANNOTATIONS: [&str; 19] = [
    "description", "fork-per-release", "fork-per-release-cron", "fork-per-release-deletions",
    "fork-per-release-generic-suffix", "fork-per-release-periodic-interval", "fork-per-release-replacements",
    "testgrid-alert-email", "testgrid-alert-stale-results-hours", "testgrid-base-options",
    "testgrid-broken-column-threshold", "testgrid-create-test-group", "testgrid-dashboards", "testgrid-days-of-results",
    "testgrid-disable-prowjob-analysis", "testgrid-in-cell-metric", "testgrid-num-columns-recent",
    "testgrid-num-failures-to-alert", "testgrid-tab-name",
];
/// Annotations whose readers take anything but `true` and `false` for absence.
const SWITCHES: [&str; 3] = ["fork-per-release", "fork-per-release-generic-suffix", "testgrid-create-test-group"];

const IGNORED_KEY: Rule = Rule {
    name: RuleName("intent/ignored-key"),
    severity: Warning,
    summary: "a misspelt or misplaced key is read by nothing",
    why: "Nothing fails; the alert, description, timeout or resources are simply not applied. An annotation is reported if it \
          is close to one that TestGrid or the release forker reads, or starts like one. Keys with a domain prefix belong to \
          other readers. A misspelt or misplaced field is `prow/unknown-field`'s to report.",
    bad: "# in a periodic\nannotations: {testgrid-alerts-email: owners@example.com}",
    good: "# in a periodic\nannotations: {testgrid-alert-email: owners@example.com}",
    check: Check::AnyJob(|job, _, report| {
        job.annotations.entries().for_each(|entry| annotation(entry, report));
        for label in job.labels.entries().filter(|label| ANNOTATIONS.contains(&label.key())) {
            let message = format!("`{}` has no effect as a label", label.key());
            report.add(label.key_location(), message, "move it to `annotations`");
        }
    }),
    fixing: Some(Fixing::Unsafe),
    ..Rule::WAIVABLE
};

fn annotation(entry: Node, report: &mut Report) {
    let key = entry.key();
    if SWITCHES.contains(&key) && !matches!(entry.text(), "true" | "false") {
        report.add(
            entry,
            format!("`{key}` is ignored unless it is `true` or `false`"),
            "write `\"true\"` or `\"false\"`",
        );
    } else if let Some((help, meant)) = meant_annotation(key) {
        let remedy = meant.map(|meant| Remedy::replace(entry.key_location(), key, meant));
        let is_misplaced = key.starts_with("preset-") || FIELDS.contains(&key);
        let only_tidies = !is_misplaced && meant.is_none_or(|meant| meant == "description");
        report
            .add(entry.key_location(), format!("nothing reads the annotation `{key}`"), help)
            .remedy(remedy)
            .tidies_if(only_tidies);
    }
}

/// Help for an annotation that was meant for a known reader, and the name that was meant, if that is certain.
fn meant_annotation(key: &str) -> Option<(String, Option<&'static str>)> {
    if ANNOTATIONS.contains(&key) || scan::cut(key, b'/').is_some() {
        return None;
    }
    if key.starts_with("preset-") {
        return Some(("move it to `labels`".to_owned(), None));
    }
    if FIELDS.contains(&key) {
        return Some((where_it_belongs(key)?, None));
    }
    let letters = key.to_lowercase().replace(['-', '_'], "");
    let claims_reader = letters.starts_with("testgrid") || letters.starts_with("forkper");
    // TestGrid's own config spells the same settings with underscores.
    let dashed = key.replace('_', "-");
    let differs_by_prefix = |known: &&str| {
        known.strip_prefix("testgrid-") == Some(&dashed) || dashed.strip_prefix("testgrid-") == Some(known)
    };
    let meant = (ANNOTATIONS.into_iter().find(differs_by_prefix))
        .or_else(|| if claims_reader { nearest(key, ANNOTATIONS) } else { misspelling_of(key, ANNOTATIONS, 3) });
    match meant {
        Some(meant) => {
            let is_certain = differs_by_prefix(&meant) || certainly_meant(&dashed, ANNOTATIONS).is_some();
            Some((format!("did you mean `{meant}`?"), is_certain.then_some(meant)))
        }
        None => {
            claims_reader.then(|| ("remove it; no annotation of TestGrid or the forker is like it".to_owned(), None))
        }
    }
}

const IGNORED_DOCUMENT: Rule = Rule {
    name: RuleName("intent/ignored-document"),
    severity: Warning,
    summary: "a job file holds a second YAML document",
    why: "Prow reads only the first document of a file, so the jobs after a `---` never run.",
    bad: "# in config/jobs/soak.yaml\nperiodics: []\n---\npresubmits: {}",
    good: "# in config/jobs/soak.yaml\nperiodics: []\npresubmits: {}",
    check: Check::Tree(ignored_documents),
    ..Rule::WAIVABLE
};

fn ignored_documents(context: &Context, report: &mut Report) {
    for document in context.tree.files.prow_documents() {
        let Some(start) = document.ignored_from else { continue };
        let mut lines = document.file.text.get(start..).unwrap_or_default().lines().map(str::trim);
        if lines.any(|line| !matches!(line, "" | "---" | "...") && !line.starts_with('#')) {
            let help = "merge the two documents, or move the second to a file of its own";
            report.add(document.at(start), "Prow reads nothing past the first YAML document", help);
        }
    }
}

const CRON_NEVER_FIRES: Rule = Rule {
    name: RuleName("intent/cron-never-fires"),
    severity: Warning,
    summary: "a periodic's cron loads, but never starts it",
    why: "A date such as 31 April is valid and never comes; only in February is that taken to be on purpose. A leading \
          `TZ=` or `CRON_TZ=` is an error: it passes Prow's check, but the scheduler puts its own zone in front \
          and then cannot parse the result.",
    bad: "# in a periodic\ninterval: null\ncron: TZ=Europe/Paris 0 6 * * *",
    good: "# in a periodic\ninterval: null\ncron: 0 5 * * *",
    check: Check::AnyJob(|job, _, report| {
        let written = job.get("cron");
        // It takes a 30th, a 31st, an empty list or a zone.
        let may_be_idle = written.text().contains(['3', ',', '=']);
        let Some(schedule) = may_be_idle.then(|| written.text().parse::<Cron>().ok()).flatten() else { return };
        if cron::split_zone(written.text()).is_some() {
            let message = "the scheduler cannot read a cron with a time zone, so the job never runs";
            report.add(written, message, "remove the zone, and give the time in UTC").severity(Error);
        } else if !schedule.ever_fires() && !is_parked(written.text()) {
            let help = "name a date that exists; to park the job, write `0 0 31 2 *`";
            report.add(written, "the cron names a date that never comes", help);
        }
    }),
    ..Rule::WAIVABLE
};

/// A day past the end of February is the usual way to keep a job for manual runs.
fn is_parked(cron: &str) -> bool {
    cron.split_whitespace().nth_back(1).is_some_and(|month| matches!(&*month.to_lowercase(), "2" | "02" | "feb"))
}
