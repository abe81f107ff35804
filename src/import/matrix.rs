//! The axes that follow from what jobs run, and what the jobs of each value have in common.

use super::draft::{Care, Cell, Draft};
use super::table::{Setting, Table, group_by};
use super::{arguments, snippets};
use crate::model::flags::{self, Flag};
use crate::model::workload::{Axis, Workload};
use crate::syntax::grammar::words;
use crate::syntax::yaml::Value;

pub const RUNTIME: &str = Axis::Runtime.name();
pub const CGROUP: &str = Axis::Cgroup.name();
pub const AXES: [&str; 3] = [RUNTIME, CGROUP, Axis::Driver.name()];
const KUBELET_FLAGS: &str = "kubelet_flags";

pub fn cell_of(workload: &Workload) -> Cell {
    Axis::ALL.into_iter().filter_map(|axis| Some((axis.name(), workload.value_on(axis)?.to_owned()))).collect()
}

/// Each value of an axis with its jobs, the commonest first.
pub fn values(drafts: &[Draft], axis: &str) -> Vec<(String, Vec<usize>)> {
    group_by(drafts.iter().zip(0..).filter_map(|(draft, index)| Some((draft.value(axis)?.to_owned(), index))))
}

/// Gives each job the kubelet flags that are usual for its runtime, and then the edits that bring back its own, so
/// that a variable for those flags reaches it.
pub fn share_kubelet_flags(drafts: &mut [Draft]) {
    for (_, members) in values(drafts, RUNTIME) {
        let mut pieces = usual_flags(members.iter().map(|&index| &drafts[index])).into_iter();
        let Some((_, usual)) = pieces.find(|(name, _)| *name == KUBELET_FLAGS) else { continue };
        for index in members {
            let (Draft { settings, care, .. }, mut edits) = (&mut drafts[index], Vec::new());
            for setting in
                settings.iter_mut().filter(|it| *care != Care::Verbatim && ["args", "env"].contains(&it.field()))
            {
                setting.value.for_each_scalar(&mut |text| {
                    let found = arguments::from_usual_kubelet(text.text(), &usual).filter(|_| edits.is_empty());
                    found.into_iter().for_each(|found| (*text, edits) = found);
                });
            }
            settings.extend(edits);
        }
    }
}

/// An image config decides all the axes at once, so it belongs to the value of none.
pub fn names_machine(setting: &Setting) -> bool {
    let texts = setting.path.iter().map(|key| &**key).chain([setting.value.text()]);
    texts.into_iter().any(|text| text.contains("image-config-file") || text == "IMAGE_CONFIG_FILE")
}

/// A table for each value. `written` are the jobs as they were before `runners` took their arguments.
pub fn tables(drafts: &mut [Draft], written: &[Draft], runners: &mut [Table]) -> Vec<Table> {
    let mut tables = Vec::new();
    for (axis, (value, members)) in
        AXES.iter().flat_map(|axis| values(written, axis).into_iter().map(move |it| (axis, it)))
    {
        let mut settings = take_marks(drafts, &members, &value);
        if *axis == RUNTIME {
            let pieces = usual_flags(members.iter().map(|&index| &written[index]));
            settings.extend(name_pieces(pieces, drafts, &members, runners));
        }
        tables.push(Table::new(&["axis", axis, &value], settings));
    }
    tables
}

/// Takes the settings that mark a value: all of its jobs have them, and no other job does.
fn take_marks(drafts: &mut [Draft], members: &[usize], value: &str) -> Vec<Setting> {
    let is_mark = |setting: &&Setting| {
        // An axis value applies after the job's own table, so it takes nothing whose place counts.
        let is_free = |draft: &Draft| {
            draft.care != Care::Verbatim && draft.settings.iter().any(|own| own == *setting && !own.is_barrier)
        };
        // Nor a list of several flags, which would undo each job's edits inside it.
        let is_one_flag = setting.field() == "flags" && !setting.value.text().contains(' ');
        let is_telling = setting.field() == "env" || is_one_flag && setting.value.text().contains(value);
        is_telling
            && !names_machine(setting)
            && members.iter().all(|&index| is_free(&drafts[index]))
            && drafts.iter().filter(|draft| draft.settings.contains(setting)).count() == members.len()
    };
    let candidates = drafts[members[0]].settings.iter().filter(|_| (2..drafts.len()).contains(&members.len()));
    let marks: Vec<Setting> = candidates.filter(is_mark).cloned().collect();
    members.iter().for_each(|&index| drafts[index].settings.retain(|setting| !marks.contains(setting)));
    marks
}

/// The flags that most of a runtime's jobs give the node test binary, in the pieces that jobs vary one at a time.
fn usual_flags<'d>(jobs: impl Iterator<Item = &'d Draft>) -> Vec<(&'static str, String)> {
    let is_for_runtime = |text: &str| text.starts_with("--container-runtime");
    let lists = jobs.filter_map(|job| job.get("args")).flat_map(Value::items).filter_map(|arg| {
        let list = Flag::parse(arg.text()).filter(|flag| flags::holds_flags(flag.name))?.value?;
        list.split(' ').any(is_for_runtime).then_some(list)
    });
    let Some(&(list, _)) = group_by(lists.zip(0..)).first() else { return Vec::new() };
    let all = words::split(list).unwrap_or_default();
    let run = |is_in: &dyn Fn(&str) -> bool| {
        let mut run = all.iter().skip_while(|word| !is_in(&word.text)).take_while(|word| is_in(&word.text));
        let first = run.next()?;
        Some(first.range.start..run.last().unwrap_or(first).range.end)
    };
    let pieces = [
        ("runtime_flags", run(&is_for_runtime)),
        (KUBELET_FLAGS, arguments::kubelet_flags(list)),
        ("log_flags", run(&|text| text.starts_with("--extra-log"))),
    ];
    pieces
        .into_iter()
        .filter_map(|(name, range)| Some((name, list[range.filter(|it| !it.is_empty())?].to_owned())))
        .collect()
}

/// Makes a variable of each piece that stands more than once in these jobs and their runners.
fn name_pieces(
    pieces: Vec<(&str, String)>,
    drafts: &mut [Draft],
    members: &[usize],
    runners: &mut [Table],
) -> Vec<Setting> {
    let uses = members.iter().flat_map(|&index| &drafts[index].settings).filter(|setting| setting.is_use());
    let used: Vec<String> = uses.map(|setting| setting.value.text().to_owned()).collect();
    let own = drafts.iter_mut().enumerate().filter(|(index, _)| members.binary_search(index).is_ok());
    let shared = runners.iter_mut().filter(|runner| used.contains(&runner.heading[1]));
    let mut settings: Vec<&mut Setting> = (own.flat_map(|(_, draft)| &mut draft.settings))
        .chain(shared.flat_map(|runner| &mut runner.settings))
        .collect();
    let mut variables = Vec::new();
    for (name, piece) in pieces {
        let changed: Vec<_> = settings.iter().map(|setting| snippets::with_variable(setting, &piece, name)).collect();
        if changed.iter().flatten().count() > 1 {
            settings
                .iter_mut()
                .zip(changed)
                .filter_map(|(old, new)| Some((old, new?)))
                .for_each(|(old, new)| **old = new);
            variables.push(Setting::new(&["vars", name], piece));
        }
    }
    variables
}
