//! Code actions: a finding's fix, and its waiver.

use serde_json::{Map, Value as Json, json};

use super::session::Session;
use super::{cursor, diagnostics};
use crate::base::edit::{self, Edit};
use crate::base::finding::Finding;
use crate::base::source::Location;
use crate::lint::{self, Waiving};
use crate::syntax::edit::toml;
use crate::syntax::yaml::{Document, Value};
use crate::tree::Snapshot;

pub const KIND: &str = "quickfix";
/// A waiver is for one job, and a cause may reach hundreds.
const WAIVERS_OFFERED: usize = 8;

pub fn at(session: &Session, selection: &Location) -> Option<Json> {
    let snapshot = session.snapshot(selection.path());
    let is_selected = |it: &&Finding| cursor::touches(selection, &it.at) || it.at.line() == selection.line();
    let mut actions = Vec::new();
    for same in diagnostics::by_cause(session.findings(selection.path()).filter(is_selected)) {
        if let Some(fix) = same.iter().find_map(|finding| finding.fix.as_ref()) {
            let caution = if fix.is_safe { "" } else { " (changes what runs)" };
            actions.push(action(session, &same, format!("Fix: {}{caution}", fix.title), &fix.edits, fix.is_safe));
        }
        for (finding, edits) in same.iter().take(WAIVERS_OFFERED).filter_map(|it| Some((it, waiver(it, snapshot?)?))) {
            let job = finding.job_name().map(|name| format!(" for {name}")).unwrap_or_default();
            actions.push(action(session, &same, format!("Waive {}{job}", finding.rule), &edits, false));
        }
    }
    Some(actions.into())
}

fn action(session: &Session, same: &[&Finding], title: String, edits: &[Edit], is_preferred: bool) -> Json {
    let mut changes = Map::new();
    for Edit { at, text } in edits {
        if let Json::Array(list) = changes.entry(session.uri(at.path())).or_insert(json!([])) {
            list.push(json!({"range": session.range(at), "newText": text}));
        }
    }
    let diagnostics = [diagnostics::of_cause(session, same)];
    json!({"title": title, "kind": KIND, "isPreferred": is_preferred, "diagnostics": diagnostics, "edit": {"changes": changes}})
}

/// The reason and any link are left blank, so the waiver is itself a finding until a person gives them.
fn waiver(finding: &Finding, snapshot: &Snapshot) -> Option<Vec<Edit>> {
    let needs_link = match lint::rule(finding.rule.0)?.waiving {
        Waiving::Never(..) => return None,
        Waiving::PerMove => finding.job.as_ref().map(|_| true)?,
        Waiving::WithLink => true,
        Waiving::WithReason => false,
    };
    let Some(rendered) = snapshot.manifests.iter().find(|it| it.holds(finding.at.path())) else {
        return comment(finding, snapshot);
    };
    // Without a job, an entry would waive far more than this finding.
    let mut fields = vec![("rule", finding.rule.0.into()), ("job", finding.job_name()?.into()), ("reason", "".into())];
    fields.extend(needs_link.then(|| ("link", "".into())));
    let manifest = &rendered.manifest.file;
    Some(edit::between(manifest, &toml::appended(manifest, "waiver", vec![Value::map(fields)]).ok()?.text))
}

fn comment(finding: &Finding, snapshot: &Snapshot) -> Option<Vec<Edit>> {
    let of_job = finding.job.as_ref().and_then(|job| job.at.as_ref());
    let above = of_job.filter(|at| at.path() == finding.at.path()).unwrap_or(&finding.at);
    let document = snapshot.files.documents().find(|file| file.path() == above.path() && file.fault.is_none())?;
    let (file, line) = (&above.file, above.line());
    let (start, content) = (file.line_range(line).start, Location::of_line(file, line).range().start);
    let text = format!("{}# jobgen: allow {} --{}", &file.text[start..content], finding.rule, file.line_ending());
    let edits = vec![Edit::new(file, start..start, text)];
    // Inside a scalar of several lines it would be no comment.
    let after = Document::parse(edit::apply(&edits).pop()?);
    (Value::from(after.root()) == Value::from(document.root())).then_some(edits)
}
