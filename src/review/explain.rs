//! `jobgen explain`: a rule's page, or a job with when and what it runs, and where each of its values comes from.

use std::collections::BTreeSet;

use anyhow::bail;

use crate::base::finding::Refusable;
use crate::base::source::{Here, Location, paths};
use crate::base::words::{nearest, printable, shorten};
use crate::compare::{Part, edits, effective};
use crate::generate::render::conform;
use crate::lint::{self, page};
use crate::model::prow::{Job, JobKind, Schedule};
use crate::model::workload::{Call, Program, WRAPPERS, Workload};
use crate::select::{Facts, Key};
use crate::syntax::yaml::emit::Emitter;
use crate::tree::{Loaded, Options, Search, View};

pub fn run(name: &str, search: &Search, here: &Here) -> Refusable<String> {
    if let Some(rule) = lint::rule(name) {
        return Ok(Ok(page::of(rule)));
    } else if name.contains('/') {
        bail!("there is no rule `{name}`; {}", suggest_rule(name));
    }
    let loaded = Loaded::find(search, here, &Options::default())?;
    let views: Vec<View> = loaded.snapshots.iter().map(View::of).collect();
    let mut pages = Vec::new();
    for facts in views.iter().map(Facts::of) {
        let is_named = |job: &&Job| job.name == name || facts.view.former_names(job.id).iter().any(|it| it == name);
        pages.extend(facts.view.jobs().iter().filter(is_named).map(|job| job_page(&facts, job)));
    }
    if pages.is_empty() && loaded.errors().is_empty() {
        let near = nearest(name, views.iter().flat_map(View::jobs).map(|job| job.name));
        let help = near.map_or_else(|| suggest_rule(name), |near| format!("did you mean `{near}`?"));
        bail!("there is no rule or job `{name}`; {help}");
    }
    Ok(if pages.is_empty() { Err(loaded.errors()) } else { Ok(pages.join("\n")) })
}

fn suggest_rule(name: &str) -> String {
    let names = || lint::rules().map(|rule| rule.name.0);
    let in_any_family = names().find(|rule| rule.rsplit('/').next() == name.rsplit('/').next());
    let near = in_any_family.or_else(|| nearest(name, names()));
    near.map_or("`jobgen explain` lists the rules".to_owned(), |near| format!("did you mean `{near}`?"))
}

fn job_page<'a>(facts: &Facts<'a>, job: &'a Job<'a>) -> String {
    let (here, generator) = (facts.view.tree.source.here(), facts.view.generator(job.id));
    // Generated text is traced to the line of the manifest or template that caused it.
    let source = |at: &Location| generator.and_then(|it| it.rendered.origin_of(at)).unwrap_or(at).clone();
    let text = |key| Vec::from_iter(facts.value(job, &key).one_or_more().iter().map(edits::shown)).join(", ");
    let platform = [Key::Runtime, Key::Cgroup, Key::Driver].map(|key| (key.to_string(), text(key)));
    let platform =
        platform.iter().filter(|(_, value)| !value.is_empty()).map(|(axis, value)| format!("{axis}={value}"));
    let made = generator.map(|it| it.job);
    let cell = made.map(|it| it.subject.cell.to_string()).filter(|cell| !cell.is_empty());
    let canary = made.and_then(|it| it.canary.as_ref()).map(|it| format!("{}, until {}", it.of, it.expires));
    let clones = job.refs().map(|it| format!("{}/{} {}", it.org, it.repo, it.base_ref().text()).trim_end().to_owned());
    let summary = [
        ("generated from", made.map(|it| it.at.shown(here)).unwrap_or_default()),
        ("cell", cell.unwrap_or_else(|| Vec::from_iter(platform).join(" "))),
        ("mixins", made.map(|it| it.subject.mixins.join(", ")).unwrap_or_default()),
        ("formerly", facts.view.former_names(job.id).join(", ")),
        ("canary of", canary.unwrap_or_default()),
        ("stage", text(Key::Stage)),
        ("boards", text(Key::Board)),
        ("runs", when(job)),
        ("clones", Vec::from_iter(clones.filter(|it| it != "/")).join(", ")),
        ("reads", text(Key::Uses)),
    ];
    let mut page = printable(&format!("{} {} in {}", job.kind, job.name, job.location().shown(here))) + "\n";
    for (label, fact) in summary.iter().filter(|(_, fact)| !fact.is_empty()) {
        page += &format!("{label}: {}\n", printable(fact));
    }
    let workload = Workload::new(job, &facts.repository);
    let calls: String = workload.commands.calls.iter().map(call).collect();
    page.extend((!calls.is_empty()).then(|| format!("\nWhat it runs:\n{calls}")));

    let (mut value, mut yaml) = (effective::job(&facts.view.tree, job), Emitter::default());
    let position = Part::Job(job.kind).position();
    value.entries_mut().retain(|(key, it)| it.origin.is_some() || !position.under(key).canonical(it).is_null());
    conform::order_fields(&mut value);
    yaml.item(&value, 0);
    let origins: Vec<Option<Location>> = yaml.origins.iter().map(|at| at.as_ref().map(source)).collect();
    let short = |at: &Location| format!("{}:{}", paths::file_name(at.path()), at.line());
    let sources: Vec<String> = origins.iter().map(|at| at.as_ref().map(short).unwrap_or_default()).collect();
    let width = sources.iter().map(|source| source.chars().count()).max().unwrap_or(0);
    page += "\nAs Prow runs it, with presets and defaults. A value with no source is Prow's own default:\n";
    for (line, source) in yaml.text.lines().zip(sources) {
        page += &(printable(format!("{source:width$} | {line}").trim_end()) + "\n");
    }
    let files: BTreeSet<String> = origins.iter().flatten().map(|at| printable(&here.shown(at.path()))).collect();
    page + &format!("\nThose files are {}.\n", Vec::from_iter(files).join(", "))
}

/// A command on one line, or a known program's arguments on a line each. A list of flags follows under its reader.
fn call(call: &Call) -> String {
    let mut arguments = Vec::<String>::new();
    for argument in &call.arguments {
        let text = match argument.value.as_ref().filter(|_| argument.holds_flags()) {
            Some(_) if argument.text.contains('=') => format!("{}=…", argument.flag()),
            _ => shorten(argument.text.lines().next().unwrap_or_default(), 200),
        };
        match arguments
            .last_mut()
            .filter(|_| argument.is_value || !argument.is_flag() && call.program != Program::Other)
        {
            Some(last) => *last += &format!(" {text}"),
            None => arguments.push(text),
        }
    }
    match call.program {
        _ if arguments.is_empty() || arguments.len() == 1 && call.runs(&WRAPPERS) => String::new(),
        Program::Other => format!("  {}\n", printable(&arguments.join(" "))),
        program => arguments
            .iter()
            .fold(format!("  {}:\n", program.name()), |text, it| text + &format!("    {}\n", printable(it))),
    }
}

fn when(job: &Job) -> String {
    let (triggers, branches) = (job.triggers(), job.branches());
    let event = match (job.kind, job.schedule()) {
        (JobKind::Periodic, None) => return "never, since it has no schedule that can be read".to_owned(),
        (_, Some((Schedule::Interval(_), every))) => return format!("every {}", every.text()),
        (_, Some((Schedule::MinimumInterval(_), gap))) => return format!("{} after its last run ends", gap.text()),
        (_, Some((Schedule::Cron(cron), at))) => {
            return format!("at `{}`, about {:.1} times a day", at.text(), cron.runs_per_day());
        }
        (JobKind::Presubmit, _) => "pull request",
        (JobKind::Postsubmit, _) => "push",
    };
    let mut text = match triggers.path_filters() {
        [only, _] if only.is_filled() => format!("on a {event} that changes `{}`", only.text()),
        [_, unless] if unless.is_filled() => format!("on a {event} that changes more than `{}`", unless.text()),
        _ if job.is_started_by("") => format!("on every {event}"),
        _ => "only on request".to_owned(),
    };
    for (list, label) in [(branches.only, "for"), (branches.skip, "not for")] {
        text.extend(
            list.is_filled().then(|| format!(", {label} the branches {}", Vec::from_iter(list.texts()).join(", "))),
        );
    }
    text
}
