//! Flags that a program refuses or misreads, and settings given twice.

use rustc_hash::FxHashMap;

use super::{flag_names, misspelling_of};
use crate::finding::RuleName;
use crate::finding::Severity::{Error, Warning};
use crate::grammar::words;
use crate::lint::{Check, Report, Rule};
use crate::words::shorten;
use crate::workload::{Argument, Call, Cloner, Program, Split, Text, Variable, Workload};

pub const RULES: &[Rule] = &[MALFORMED_FLAG, DUPLICATE_SETTING, MALFORMED_JSON];

const MALFORMED_FLAG: Rule = Rule {
    name: RuleName("intent/malformed-flag"),
    severity: Error,
    summary: "a flag is misspelt, fused with its neighbour or given to the wrong program",
    why: "The runner or the kubelet exits on a flag that it does not know, or a value silently swallows the next flag. \
          Nested lists such as `--test-args` and `--kubelet-flags` are split down to single flags.",
    needs: &[],
    bad: "# in the container of a periodic\nargs: [kubetest2, noop, --test=node, --, --node-test-args=--standalone-mode]",
    good: "# in the container of a periodic\nargs: [kubetest2, noop, --test=node, --, --test-args=--standalone-mode]",
    check: Check::Workload(malformed_flag),
};

/// A message and its help.
type Complaint = Option<(String, String)>;

fn malformed_flag(workload: &Workload, report: &mut Report) {
    for call in &workload.commands.calls {
        for argument in &call.arguments {
            let checks: &[fn(&Call, &Argument) -> Complaint] = match argument.is_flag() {
                true if may_hold_another(argument) => {
                    &[repeated_name, fused, swallowed, dashes_in_name, one_dash, wrong_name]
                }
                true => &[one_dash, wrong_name, unitless_timeout],
                false => &[almost_a_flag],
            };
            if let Some((message, help)) = checks.iter().find_map(|check| check(call, argument)) {
                let finding = report.add(&argument.written, message, help);
                if call.program == Program::Other {
                    finding.severity(Warning);
                }
            }
        }
    }
    for Variable { name, value, .. } in workload.own_variables().filter(|variable| !variable.value.starts_with('-')) {
        let keys = value.rsplit_once('=').into_iter().flat_map(|(keys, _)| keys.split('='));
        if let Some((message, help)) = repeated_key([&**name].into_iter().chain(keys)) {
            report.add(value, message, help).severity(Warning);
        }
    }
}

/// Whether a flag has a second `=` or `--`. Few do, and the others are spared the searches.
fn may_hold_another(flag: &Argument) -> bool {
    let holds = |text: &[u8]| {
        text.iter().filter(|byte| **byte == b'=').count() > 1 || text.windows(2).any(|pair| pair == b"--")
    };
    holds(flag.text.trim_start_matches('-').as_bytes()) || flag.value.as_ref().is_some_and(|it| holds(it.as_bytes()))
}

fn repeated_name(_: &Call, flag: &Argument) -> Complaint {
    // A variable's value is judged with the other variables, and a list's flags one by one.
    let own = if flag.holds_flags() || flag.name() == "env" { 2 } else { usize::MAX };
    repeated_key(flag.text.rsplit_once('=')?.0.split('=').take(own))
}

/// `--a=--a=x` and `k=k=x`, given what stands before each `=`.
fn repeated_key<'k>(keys: impl Iterator<Item = &'k str> + Clone) -> Complaint {
    let is_repeat = |(before, key): &(&str, &str)| {
        let before = before.rsplit([',', ' ']).next().unwrap_or_default().trim_start_matches('-');
        !before.is_empty() && before == key.trim_start_matches(['-', '"', '\''])
    };
    let (_, key) = keys.clone().zip(keys.skip(1)).find(is_repeat)?;
    Some((format!("`{key}` is repeated in its own value"), format!("write `{key}=` once")))
}

/// No space before the next flag.
fn fused(call: &Call, flag: &Argument) -> Complaint {
    let is_unquoted = !matches!(call.split, Split::Items | Split::Spaces);
    let next = after_closing_quote(&flag.written).filter(|_| is_unquoted).or_else(|| {
        let value = flag.value.as_ref().filter(|_| !flag.holds_flags() && flag.name() != "env")?;
        let joints = value
            .match_indices("--")
            .filter(|(at, _)| value[..*at].ends_with(|c: char| !c.is_whitespace() && !"=,;:\"'-".contains(c)));
        joints.filter_map(|(at, _)| words::flag(&value[at..])).find(|(_, value)| value.is_some()).map(|(name, _)| name)
    })?;
    Some((format!("`--{next}` is part of the value of `{}`", flag.flag()), format!("put a space before `--{next}`")))
}

/// The name of a flag that starts right where a quoted string ends.
fn after_closing_quote(written: &str) -> Option<&str> {
    if !written.contains("\"--") && !written.contains("'--") {
        return None;
    }
    let (mut open, mut characters) = (None, written.char_indices());
    while let Some((at, c)) = characters.next() {
        match (open, c) {
            (None | Some('"'), '\\') => _ = characters.next(),
            (None, '"' | '\'') => open = Some(c),
            (Some(mark), _) if mark == c => {
                open = None;
                if written[at + 1..].starts_with("--") && !written[..at].ends_with(['=', ' ']) {
                    return words::flag(&written[at + 1..]).map(|(name, _)| name);
                }
            }
            _ => {}
        }
    }
    None
}

/// Two flags in one item of `args`.
fn swallowed(call: &Call, flag: &Argument) -> Complaint {
    let takes_one_word = call.program != Program::Other && !flag.holds_flags() && !flag.name().contains("env");
    let value = flag.value.as_ref().filter(|value| takes_one_word && !value.starts_with('-'))?;
    let next = value.split(' ').skip(1).filter(|word| word.starts_with("--")).find_map(words::flag)?.0;
    let help = match call.split {
        Split::Items => "give each flag its own item, indented like the others",
        _ => "close the quotes before it",
    };
    Some((format!("`--{next}` is part of the value of `{}`", flag.flag()), help.to_owned()))
}

fn dashes_in_name(_: &Call, flag: &Argument) -> Complaint {
    let help = || format!("write `--{}`, or put a space between two flags", flag.name().replace("--", "-"));
    flag.name().contains("--").then(|| (format!("`{}` has two dashes inside its name", flag.flag()), help()))
}

fn one_dash(call: &Call, flag: &Argument) -> Complaint {
    let name = flag.name();
    // Go's test flags are passed over by the parser that wants two dashes.
    let is_long = name.len() > 2 && !name.starts_with("test.");
    (is_long && !flag.text.starts_with("--") && flag_names::needs_two_dashes(call.program))
        .then(|| (format!("{} needs two dashes before `{name}`", call.program.name()), format!("write `--{name}`")))
}

fn wrong_name(call: &Call, flag: &Argument) -> Complaint {
    let help = flag_names::instead_of(call.program, flag.name()).map(str::to_owned).or_else(|| {
        let meant = misspelling_of(flag.name(), flag_names::common(call.program).iter().copied(), 1)?;
        let is_same = call.program == Program::Kubelet && flag.name().replace('_', "-") == meant;
        (!is_same).then(|| format!("did you mean `--{meant}`?"))
    })?;
    Some((format!("{} has no flag `{}`", call.program.name(), flag.flag()), help))
}

fn unitless_timeout(call: &Call, flag: &Argument) -> Complaint {
    let takes_duration = !matches!(call.program, Program::Bootstrap | Program::Other | Program::NodeMake);
    let minutes = flag.value.as_ref().filter(|_| takes_duration && flag.name() == "timeout")?.parse::<u32>().ok()?;
    let message = || format!("{} needs a unit in `--timeout={minutes}`", call.program.name());
    (minutes > 0).then(|| (message(), format!("write `--timeout={minutes}m` for minutes")))
}

/// A known flag behind too many, too few or typographic dashes, or with its value in the same word.
fn almost_a_flag(call: &Call, argument: &Argument) -> Complaint {
    if call.program == Program::Other || argument.is_value {
        return None;
    }
    let bare = argument.text.trim_start_matches(['-', '–', '—']);
    let (name, _) = bare.split_once(['=', ' '])?;
    let help = || format!("write `--{name}=VALUE`");
    flag_names::common(call.program)
        .contains(&name)
        .then(|| (format!("{} does not read `{}` as a flag", call.program.name(), shorten(&argument.text, 40)), help()))
}

const DUPLICATE_SETTING: Rule = Rule {
    name: RuleName("intent/duplicate-setting"),
    severity: Error,
    summary: "two refs share a directory, or a flag is given twice",
    why: "Two clones into one directory fail the job as it starts; a presubmit's or postsubmit's own repository counts. \
          Of two values for one flag the first is silently lost, which is a warning. Flags that are lists may repeat.",
    needs: &[],
    bad: "# in a presubmit of example/app\nextra_refs:\n- {org: example, repo: app, base_ref: main}",
    good: "# in a presubmit of example/app\nextra_refs:\n- {org: example, repo: tools, base_ref: main}",
    check: Check::Workload(|workload, report| {
        duplicate_checkouts(workload, report);
        for call in workload.commands.calls.iter().filter(|call| call.program != Program::Other) {
            duplicate_flags(call, report);
        }
    }),
};

fn duplicate_checkouts(workload: &Workload, report: &mut Report) {
    let checkouts = &workload.checkouts;
    if checkouts.cloner == Cloner::Unknown || checkouts.list.len() < 2 {
        return;
    }
    let mut first_in = FxHashMap::default();
    for checkout in &checkouts.list {
        if let Some(earlier) = first_in.insert(&checkout.directory, checkout) {
            let message = format!("two repositories are cloned into `{}`", checkout.directory);
            report
                .add(checkout.node, message, "remove one of them, or give it another `path_alias`")
                .related(earlier.node, if earlier.branch.is_some() { "the other" } else { "the job's own repository" });
        }
    }
}

fn duplicate_flags(call: &Call, report: &mut Report) {
    let mut seen: Vec<&Argument> = Vec::new();
    for flag in call.flags().filter(|flag| flag_names::is_single_valued(call.program, flag.name())) {
        match seen.iter().find(|earlier| earlier.name() == flag.name()) {
            Some(earlier) => {
                let message = format!("`--{}` is given to {} twice", flag.name(), call.program.name());
                report
                    .add(&flag.written, message, "keep one, with everything that is meant in its value")
                    .related(&earlier.written, "first given here")
                    .severity(Warning);
            }
            None => seen.push(flag),
        }
    }
}

const MALFORMED_JSON: Rule = Rule {
    name: RuleName("intent/malformed-json"),
    severity: Error,
    summary: "a value that starts as a JSON object is not one",
    why: "Variables such as `FEATURE_GATES` and `RUNTIME_CONFIG` are pasted into a cluster's config, and `--extra-log` is \
          parsed by the node tests. With broken JSON the cluster or the suite does not start.",
    needs: &[],
    bad: "# in the container of a periodic\nenv:\n- {name: FEATURE_GATES, value: '{\"AllBeta=true\"}'}",
    good: "# in the container of a periodic\nenv:\n- {name: FEATURE_GATES, value: '{\"AllBeta\": true}'}",
    check: Check::Workload(|workload, report| {
        for variable in workload.own_variables() {
            if variable.value.strip_prefix('{').is_some_and(|members| members.trim_start().starts_with('"')) {
                json(
                    &variable.name,
                    &variable.value,
                    "write each member as `\"key\": value`, with commas between",
                    report,
                );
            }
        }
        let logs = workload.calls_to(Program::NodeSuite).filter(|call| call.is_whole).flat_map(Call::flags);
        for value in logs.filter(|flag| flag.name() == "extra-log").filter_map(|flag| flag.value.as_ref()) {
            json(
                "--extra-log",
                value,
                "put the object in double quotes, and write each quote inside as `\\\"`",
                report,
            );
        }
    }),
};

fn json(name: &str, value: &Text, help: &str, report: &mut Report) {
    if let Err(error) = serde_json::from_str::<serde::de::IgnoredAny>(value)
        && value.is_literal()
    {
        let error = error.to_string();
        let reason = error.split(" at line ").next().unwrap_or_default();
        report.add(value, format!("`{name}` is not valid JSON: {reason}"), help);
    }
}
