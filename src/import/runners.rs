//! Runners: a command with its usual arguments, from which each job differs by a few flags.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::arguments::{self, Slot, edits};
use super::draft::{Care, Draft};
use super::mixins::Mixins;
use super::table::{Chain, Setting, group_by};
use super::{matrix, naming};
use crate::model::flags::Flag;
use crate::syntax::yaml::Value;

/// Each job is weighed against this many of its command's most common argument lists.
const CANDIDATES: usize = 48;
/// What a further line or mixin costs its reader, in bytes.
const LINE: usize = 24;

fn slots(args: &[Value]) -> Vec<Slot<'_>> {
    arguments::slots(args.iter().map(Value::text))
}

/// `flags.NAME` is easier to find and to change than an argument that is given a place.
fn burden(edit: &Setting) -> usize {
    edit.size() + if edit.field() == "insert" && edit.value.is_list() { 3 * LINE } else { LINE }
}

fn touches_kubelet(edit: &Setting) -> bool {
    arguments::edits_kubelet(edit) || edit.value.one_or_more().iter().any(|it| it.text().contains("--kubelet-flags"))
}

/// How many arguments some edits concern, counting those inside one flag as one.
fn arguments_in(edits: &[Setting]) -> usize {
    let is_nested = |edit: &&Setting| match edit.field() {
        "insert" => !edit.value.is_list(),
        _ => edit.path.len() > 2 || arguments::edits_kubelet(edit),
    };
    let whole = |edit: &Setting| if edit.field() == "insert" { edit.value.items().len() } else { 1 };
    edits.iter().filter(|edit| !is_nested(edit)).map(whole).sum::<usize>()
        + edits.iter().filter(is_nested).count().min(1)
}

/// For each slot, the argument that most of these lists have there.
fn usual(lists: &[&[Value]]) -> Vec<Value> {
    let most_used = |position: usize| {
        group_by(lists.iter().map(|list| &list[position]).zip(0..)).first().map(|(arg, _)| (*arg).clone())
    };
    (0..lists[0].len()).filter_map(most_used).collect()
}

/// `base` with the values that most of its jobs agree on. Any other is left empty, for each job to
/// give, so that one job's choice does not pose as the rule.
fn settled(base: &[Value], users: &[&[Value]]) -> Vec<Value> {
    // Jobs say how they differ from a runtime's flags, so the commonest will do.
    let is_a_start = |arg: &Value, voters: usize| voters > 1 && arg.text().contains("--kubelet-flags");
    let settle = |(slot, arg): (Slot, &Value)| {
        let Slot::Flag(name) = slot else { return arg.clone() };
        let given: Vec<&Value> = users
            .iter()
            .filter_map(|args| args.iter().find(|arg| Flag::parse(arg.text()).is_some_and(|own| own.name == name)))
            .collect();
        let agreed = group_by(given.iter().copied().zip(0..)).into_iter().next().filter(|(arg, voters)| {
            is_a_start(arg, voters.len())
                || 2 * voters.len() > given.len()
                || voters.len() > 2 && 3 * voters.len() > given.len()
        });
        agreed.map_or_else(|| format!("--{name}=").into(), |(arg, _)| arg.clone())
    };
    slots(base).into_iter().zip(base).map(settle).collect()
}

/// The command that most jobs have, if all have one.
fn usual_command(drafts: &[Draft]) -> Option<Setting> {
    let commands: Vec<&Value> = drafts.iter().map(|draft| draft.get("command")).collect::<Option<_>>()?;
    let (command, users) = group_by(commands.into_iter().zip(0..)).into_iter().next()?;
    (users.len() > 1 && 2 * users.len() >= drafts.len()).then(|| Setting::new(&["command"], command.clone()))
}

/// Makes a mixin for each runner, and returns the command that goes to the defaults instead.
pub fn extract(drafts: &mut [Draft], mixins: &mut Mixins) -> Option<Setting> {
    let usual = usual_command(drafts);
    share_runners(drafts, usual.as_ref(), mixins);
    let usual = usual?;
    drafts.iter_mut().for_each(|draft| draft.give_up(&usual));
    Some(usual)
}

fn share_runners(drafts: &mut [Draft], default: Option<&Setting>, mixins: &mut Mixins) {
    // A job on one runtime must not start from a runner that is named for another.
    let runtime = |draft: &Draft| draft.value(matrix::RUNTIME).map(str::to_owned);
    let commands = drafts
        .iter()
        .enumerate()
        .filter(|(_, draft)| draft.care != Care::Verbatim)
        .map(|(index, draft)| ((draft.get("command").cloned(), runtime(draft)), index));
    for ((command, runtime), mut users) in group_by(commands) {
        let runtime = runtime.as_deref();
        let program = command.clone().unwrap_or_default();
        let command = command.filter(|command| default.is_none_or(|default| default.value != *command));
        let args: FxHashMap<usize, Vec<Value>> = users
            .iter()
            .map(|&index| (index, drafts[index].get("args").map(|args| args.items().to_vec()).unwrap_or_default()))
            .collect();
        let skeletons =
            group_by(users.iter().filter(|index| !args[index].is_empty()).map(|&index| (slots(&args[&index]), index)));
        let bases: Vec<Vec<Value>> = skeletons
            .iter()
            .take(CANDIDATES)
            .map(|(_, members)| usual(&members.iter().map(|index| &args[index][..]).collect::<Vec<_>>()))
            .collect();
        let cost = |list: &[Value]| {
            list.iter().map(|arg| arg.size() + LINE / 2).sum::<usize>()
                + command.as_ref().map_or(0, |command| command.size() + LINE)
        };
        let offers = |base: &[Value]| {
            let offer = |&index: &usize| {
                let edits = edits(base, &args[&index])
                    .filter(|edits| !args[&index].is_empty() && 2 * arguments_in(edits) <= args[&index].len() + 2)?;
                Some((index, cost(&args[&index]).checked_sub(edits.iter().map(burden).sum())?))
            };
            users.iter().filter_map(offer).collect::<Vec<_>>()
        };
        let offers: Vec<Offers> = bases.iter().map(|base| offers(base)).collect();
        for (base, served) in choose(&offers, |base| cost(&bases[base]) + 3 * LINE) {
            let base = settled(&bases[base], &served.iter().map(|index| &args[index][..]).collect::<Vec<_>>());
            let settings = command
                .iter()
                .map(|command| Setting::new(&["command"], command.clone()))
                .chain([Setting::new(&["args"], Value::list(base.clone()))]);
            let used = add(program.items(), &base, runtime, settings.collect(), &served, drafts, mixins);
            for index in &served {
                let (draft, edits) = (&mut drafts[*index], edits(&base, &args[index]).unwrap_or_default());
                // One table cannot edit the kubelet's flags twice over, so such a job keeps its own arguments.
                match draft.settings.iter().any(arguments::edits_kubelet) && edits.iter().any(touches_kubelet) {
                    true => adopt(draft, &["command"], &used, Vec::new()),
                    false => adopt(draft, &["command", "args"], &used, edits),
                }
            }
            users.retain(|index| served.binary_search(index).is_err());
        }
        if let Some(command) = command.filter(|command| users.len() > 1 && command.size() > 4 * LINE) {
            let settings = vec![Setting::new(&["command"], command)];
            let used = add(program.items(), &[], runtime, settings, &users, drafts, mixins);
            users.iter().for_each(|&index| adopt(&mut drafts[index], &["command"], &used, Vec::new()));
        }
    }
}

/// The jobs that could start from one base, and what each would save.
type Offers = Vec<(usize, usize)>;

/// The bases that save more than they cost, each with the jobs that it suits best.
fn choose(offers: &[Offers], cost: impl Fn(usize) -> usize) -> Vec<(usize, Vec<usize>)> {
    // For each job, its saving and its base.
    let mut best = BTreeMap::<usize, (usize, usize)>::new();
    loop {
        let gain = |(base, offers): (usize, &Offers)| {
            // Two runners that are nearly alike burden a reader, so a job that has one counts for a third.
            let better = offers.iter().filter_map(|(job, saving)| match best.get(job) {
                Some((present, _)) => Some(saving.checked_sub(*present)? / 3).filter(|gain| *gain > 0),
                None => Some(*saving),
            });
            let gains: Vec<usize> = better.collect();
            let gain = gains.iter().sum::<usize>().checked_sub(cost(base)).filter(|_| gains.len() > 1)?;
            Some((gain, Reverse(base)))
        };
        let Some((_, Reverse(base))) = offers.iter().enumerate().filter_map(gain).max() else { break };
        for &(job, saving) in &offers[base] {
            if best.get(&job).is_none_or(|(present, _)| saving > *present) {
                best.insert(job, (saving, base));
            }
        }
    }
    group_by(best.into_iter().map(|(job, (_, base))| (base, job)))
}

fn add(
    command: &[Value],
    args: &[Value],
    runtime: Option<&str>,
    settings: Vec<Setting>,
    users: &[usize],
    drafts: &[Draft],
    mixins: &mut Mixins,
) -> Setting {
    let users: Vec<&Draft> = users.iter().map(|&index| &drafts[index]).collect();
    // A long script's first commands say less of it than its jobs' names do.
    let is_long_script = command.iter().chain(args).any(|arg| arg.text().lines().count() > 4);
    let shared = naming::common_stem(users.iter().map(|draft| draft.name.as_str())).filter(|_| is_long_script);
    let name = shared.map_or_else(|| name(command, args, runtime), |stem| format!("run-{stem}"));
    mixins.add(&name, settings.into_iter().map(|setting| setting.in_chain(Chain::Args, true)).collect(), &users)
}

fn adopt(draft: &mut Draft, fields: &[&str], used: &Setting, edits: Vec<Setting>) {
    draft.settings.retain(|setting| !fields.contains(&setting.field()));
    draft.settings.insert(0, used.clone());
    let later = draft.settings.iter().position(|it| !it.is_use() && it.chain == Some(Chain::Args));
    let at = later.unwrap_or(draft.settings.len());
    draft.settings.splice(at..at, edits);
}

/// The program that really runs, what it is told to do, and on which runtime.
fn name(command: &[Value], args: &[Value], runtime: Option<&str>) -> String {
    const WRAPPERS: [&str; 12] =
        ["runner", "wrapper", "bash", "sh", "env", "set", "cd", "export", "source", "if", "echo", "noop"];
    let texts = || command.iter().chain(args).map(Value::text);
    let lines = texts()
        .filter(|text| !text.starts_with('-'))
        .flat_map(str::lines)
        .flat_map(|line| line.split(['&', ';']))
        .map(str::trim)
        .filter(|line| !line.starts_with(['#', '-']));
    let program = |word: &str| word.rsplit('/').next().unwrap_or(word).split('.').next().unwrap_or(word).to_owned();
    let commands = lines.filter(|line| {
        line.split(' ').next().is_some_and(|first| !first.contains('=') && !WRAPPERS.contains(&program(first).as_str()))
    });
    let mut said: Vec<String> = commands
        .flat_map(|line| line.split(' ').filter(|word| !word.starts_with('-')).take(2))
        .take(8)
        .map(program)
        .collect();
    // In `make build test-unit` the last word tells the most; in a script, the first two.
    let is_script = texts().any(|text| text.contains([' ', '\n']) && !text.starts_with('-'));
    if !is_script && said.len() > 2 {
        said.swap_remove(1);
    }
    said.truncate(2);
    let mode = texts().find_map(|text| text.strip_prefix("--test=").or(text.strip_prefix("--deployment=")));
    let parts: Vec<&str> = said.iter().map(String::as_str).chain(mode).chain(runtime).collect();
    let name: Vec<String> = naming::words(&parts.join(" ")).take(7).collect();
    if name.is_empty() { "runner".to_owned() } else { name.join("-") }
}
