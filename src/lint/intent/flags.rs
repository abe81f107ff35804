//! Flags that a program refuses or misreads.

use super::flag_names::KnownFlags;
use crate::base::words::{misspelling_of, shorten};
use crate::lint::prelude::*;
use crate::model::flags::Flag;
use crate::model::workload::tools::{TOOLS, is_among};
use crate::model::workload::{Argument, Call, Program, Split, Text, Variable, Workload};

pub const RULES: &[Rule] = &[MALFORMED_FLAG];

const MALFORMED_FLAG: Rule = Rule {
    name: RuleName("intent/malformed-flag"),
    summary: "a flag is misspelt, fused with its neighbour or given to the wrong program",
    why: "The runner or the kubelet exits on a flag that it does not know, or a value silently swallows the next flag. \
          Nested lists such as `--test-args` and `--kubelet-flags` are split down to single flags, and the values of \
          `--timeout` and `--feature-gates` are read. Tools gain flags, so a name that a program is not known to have is a warning.",
    bad: "# in the container of a periodic\nargs: [kubetest2, noop, --test=node, --, --node-test-args=--standalone-mode]",
    good: "# in the container of a periodic\nargs: [kubetest2, noop, --test=node, --, --test-args=--standalone-mode]",
    check: Check::Workload(malformed_flag),
    fixing: Some(Fixing::Unsafe),
    ..Rule::WAIVABLE
};

struct Complaint {
    message: String,
    help: String,
    remedy: Option<Remedy>,
    /// Whether it rests on a list of flags, which the program may have outgrown.
    is_by_list: bool,
}

impl Complaint {
    fn new(message: String, help: impl Into<String>) -> Self {
        Self { message, help: help.into(), remedy: None, is_by_list: false }
    }

    fn mended_by(self, remedy: Remedy) -> Self {
        Self { remedy: Some(remedy), ..self }
    }
}

fn malformed_flag(workload: &Workload, report: &mut Report) {
    for call in &workload.commands.calls {
        for argument in &call.arguments {
            let checks: &[fn(&Call, &Argument) -> Option<Complaint>] = match argument.is_flag() {
                true if may_hold_another(argument) => {
                    &[repeated_name, fused, swallowed, dashes_in_name, one_dash, wrong_name, wrong_value]
                }
                true => &[one_dash, wrong_name, wrong_value],
                false => &[almost_a_flag],
            };
            if let Some(Complaint { message, help, remedy, is_by_list }) =
                checks.iter().find_map(|check| check(call, argument))
            {
                let finding = report.add(&argument.written, message, help).remedy(remedy);
                if is_by_list || call.program == Program::Other {
                    finding.severity(Warning);
                }
            } else if is_unknown(call, argument) {
                let message = format!("{} is not known to have a flag `{}`", call.program.name(), argument.flag());
                let help = "give it to the program that has it, on the right side of the bare `--`";
                report.add(&argument.written, message, help).severity(Warning);
            }
        }
    }
    for Variable { name, value, .. } in workload.own_variables().filter(|variable| !variable.value.starts_with('-')) {
        let keys = value.rsplit_once('=').into_iter().flat_map(|(keys, _)| keys.split('='));
        if let Some(Complaint { message, help, .. }) = repeated_key([&**name].into_iter().chain(keys)) {
            report.add(value, message, help).severity(Warning);
        }
    }
}

/// A later version of the program may have it, and `intent/missing-companion` knows those of earlier ones.
fn is_unknown(call: &Call, flag: &Argument) -> bool {
    let (name, known) = (flag.name(), KnownFlags::of(call.program));
    known.has_no_others
        && name.len() > 2
        && !is_among(name, &known.flags)
        && !["log", "vmodule", "stderr", "_"].iter().any(|loggers| name.contains(loggers))
        && !TOOLS.retired.contains_key(name)
}

/// Whether a flag has a second `=` or `--`. Few do, so this skips most of the slower checks.
fn may_hold_another(flag: &Argument) -> bool {
    let holds = |text: &[u8]| {
        text.iter().filter(|byte| **byte == b'=').count() > 1 || text.windows(2).any(|pair| pair == b"--")
    };
    holds(flag.text.trim_start_matches('-').as_bytes()) || flag.value.as_ref().is_some_and(|it| holds(it.as_bytes()))
}

fn repeated_name(_: &Call, flag: &Argument) -> Option<Complaint> {
    // A variable's value is judged with the other variables, and a list's flags one by one.
    let own = if flag.holds_flags() || flag.name() == "env" { 2 } else { usize::MAX };
    repeated_key(flag.text.rsplit_once('=')?.0.split('=').take(own))
}

/// `--a=--a=x` and `k=k=x`, given what stands before each `=`.
fn repeated_key<'k>(keys: impl Iterator<Item = &'k str> + Clone) -> Option<Complaint> {
    let is_repeat = |(before, key): &(&str, &str)| {
        let before = before.rsplit([',', ' ']).next().unwrap_or_default().trim_start_matches('-');
        !before.is_empty() && before == key.trim_start_matches(['-', '"', '\''])
    };
    let (_, key) = keys.clone().zip(keys.skip(1)).find(is_repeat)?;
    Some(Complaint::new(format!("`{key}` is repeated in its own value"), format!("write `{key}=` once")))
}

/// No space before the next flag.
fn fused(call: &Call, flag: &Argument) -> Option<Complaint> {
    let is_unquoted = !matches!(call.split, Split::Items | Split::Spaces);
    let next = after_closing_quote(&flag.written).filter(|_| is_unquoted).or_else(|| {
        let value = flag.value.as_ref().filter(|_| !flag.holds_flags() && flag.name() != "env")?;
        let joints = value
            .match_indices("--")
            .filter(|(at, _)| value[..*at].ends_with(|c: char| !c.is_whitespace() && !"=,;:\"'-".contains(c)));
        joints.filter_map(|(at, _)| Flag::parse(&value[at..])).find_map(|flag| flag.value.and(Some(flag.name)))
    })?;
    Some(Complaint::new(
        format!("`--{next}` is part of the value of `{}`", flag.flag()),
        format!("put a space before `--{next}`"),
    ))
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
                    return Flag::parse(&written[at + 1..]).map(|flag| flag.name);
                }
            }
            _ => {}
        }
    }
    None
}

/// Two flags in one item of `args`.
fn swallowed(call: &Call, flag: &Argument) -> Option<Complaint> {
    let holds_words = flag.holds_flags() || ["env", "command", "vars"].iter().any(|it| flag.name().contains(it));
    let takes_one_word = call.program != Program::Other && !holds_words;
    let value = flag.value.as_ref().filter(|value| takes_one_word && !value.starts_with('-'))?;
    let next = value.split(' ').skip(1).filter(|word| word.starts_with("--")).find_map(Flag::parse)?.name;
    let help = match call.split {
        Split::Items => "give each flag its own item, indented like the others",
        _ => "close the quotes before it",
    };
    Some(Complaint::new(format!("`--{next}` is part of the value of `{}`", flag.flag()), help))
}

fn dashes_in_name(_: &Call, flag: &Argument) -> Option<Complaint> {
    let help = || format!("write `--{}`, or put a space between two flags", flag.name().replace("--", "-"));
    flag.name()
        .contains("--")
        .then(|| Complaint::new(format!("`{}` has two dashes inside its name", flag.flag()), help()))
}

fn one_dash(call: &Call, flag: &Argument) -> Option<Complaint> {
    let name = flag.name();
    // Go's test flags are passed over by the parser that wants two dashes.
    let is_long = name.len() > 2 && !name.starts_with("test.");
    (is_long && !flag.text.starts_with("--") && KnownFlags::of(call.program).needs_two_dashes).then(|| {
        Complaint::new(format!("{} needs two dashes before `{name}`", call.program.name()), format!("write `--{name}`"))
            .mended_by(renamed(flag, name))
    })
}

fn wrong_name(call: &Call, flag: &Argument) -> Option<Complaint> {
    let (program, name, known) = (call.program, flag.name(), KnownFlags::of(call.program));
    let complaint = |help: String| Complaint {
        is_by_list: true,
        ..Complaint::new(format!("{} has no flag `{}`", program.name(), flag.flag()), help)
    };
    if let Some(right) = known.own_names.get(name) {
        return Some(complaint(format!("write `--{right}`")).mended_by(renamed(flag, right)));
    }
    if let Some(help) = known.help_for_misplaced(name) {
        return Some(complaint(help.to_owned()));
    }
    let meant = misspelling_of(name, known.flags.iter().map(String::as_str), 1).filter(|meant| {
        let is_same = program == Program::Kubelet && name.replace('_', "-") == *meant;
        // An unknown program may well have the plural.
        let is_plural = program == Program::Other && name.strip_suffix('s') == Some(meant);
        !is_same && !is_plural
    });
    let meant = meant.map(str::to_owned).or_else(|| unknown_to_ginkgo(name))?;
    // A program that is not known may well have both.
    let remedy = (program != Program::Other).then(|| renamed(flag, &meant));
    Some(Complaint { remedy, ..complaint(format!("did you mean `--{meant}`?")) })
}

fn renamed(flag: &Argument, name: &str) -> Remedy {
    match flag.text.starts_with("--") {
        // A manifest writes the name alone.
        true => flag.text.part(flag.name()).replaced_by(name),
        false => flag.flag().replaced_by(&format!("--{name}")),
    }
}

fn unknown_to_ginkgo(name: &str) -> Option<String> {
    let (name, all) = (name.strip_prefix("ginkgo.")?, &KnownFlags::of(Program::Ginkgo).prefixed);
    // A later Ginkgo may add flags, so the name must be a piece or an extension of a known one.
    let is_akin =
        |known: &&str| known.len() > 3 && (known.ends_with(name) || name.replace('_', "-").starts_with(known));
    let meant = all.iter().map(String::as_str).find(is_akin).filter(|_| !is_among(name, all))?;
    Some(format!("ginkgo.{meant}"))
}

fn wrong_value(call: &Call, flag: &Argument) -> Option<Complaint> {
    let is_gos =
        matches!(flag.name(), "ginkgo.timeout" | "test.timeout") || flag.name() == "timeout" && call.runs(&["go"]);
    let value =
        flag.value.as_ref().filter(|_| is_gos || !matches!(call.program, Program::Other | Program::NodeMake))?;
    match flag.name() {
        name if value.starts_with('=') => Some(Complaint::new(format!("`--{name}` has two `=`"), "remove one")),
        name @ ("timeout" | "ginkgo.timeout" | "test.timeout") => timeout_unit(call.program, name, value),
        "feature-gates" | "service-feature-gates" if call.is_whole && value.is_literal() => feature_gates(call, value),
        _ => None,
    }
}

/// Bootstrap counts bare minutes, and the others read Go's durations.
fn timeout_unit(program: Program, name: &str, value: &Text) -> Option<Complaint> {
    if program == Program::Bootstrap {
        let message = || format!("bootstrap takes no unit in `--timeout={value}`");
        return value.ends_with(['s', 'm', 'h']).then(|| Complaint::new(message(), "write a number of minutes"));
    }
    let minutes = value.parse::<u32>().ok().filter(|minutes| *minutes > 0)?;
    let message = format!("{} needs a unit in `--{name}={minutes}`", program.name());
    Some(
        Complaint::new(message, format!("write `--{name}={minutes}m` for minutes"))
            .mended_by(value.replaced_by(&format!("{minutes}m"))),
    )
}

fn feature_gates(call: &Call, gates: &str) -> Option<Complaint> {
    const BOOLEANS: [&str; 6] = ["true", "false", "t", "f", "1", "0"];
    let is_gate = |gate: &str| {
        let value = gate.split_once('=').map_or("", |(_, value)| value.trim_matches([' ', '"', '\'']));
        BOOLEANS.iter().any(|boolean| boolean.eq_ignore_ascii_case(value))
    };
    // After a comma and a space, the next gate is an argument of its own.
    let following = call.arguments.iter().skip_while(|it| it.value.as_deref() != Some(gates)).skip(1);
    if gates.ends_with(',')
        && let Some(stray) =
            following.take(1).map(|it| &it.text).find(|text| !text.starts_with('-') && text.split(',').any(is_gate))
    {
        return Some(Complaint::new(
            format!("a space cuts `{}` off the feature gates", shorten(stray, 60)),
            "remove it",
        ));
    }
    let gate = gates.split(',').find(|gate| !gate.trim_matches(['"', '\'']).is_empty() && !is_gate(gate))?;
    Some(Complaint::new(
        format!("`{}` does not set a feature gate", shorten(gate, 60)),
        "write `NAME=true` or `NAME=false`",
    ))
}

/// A known flag behind too many, too few or typographic dashes, or with its value in the same word.
fn almost_a_flag(call: &Call, argument: &Argument) -> Option<Complaint> {
    if call.program == Program::Other || argument.is_value {
        return None;
    }
    let bare = argument.text.trim_start_matches(['-', '–', '—']);
    let (name, value) = bare.split_once(['=', ' '])?;
    is_among(name, &KnownFlags::of(call.program).flags).then(|| {
        let message = format!("{} does not read `{}` as a flag", call.program.name(), shorten(&argument.text, 40));
        let head = argument.text.slice(0..argument.text.len() - value.len());
        Complaint::new(message, format!("write `--{name}=VALUE`")).mended_by(head.replaced_by(&format!("--{name}=")))
    })
}
