//! Flags that a program refuses or misreads.

use super::flag_names::{KnownFlags, Operands, Takes};
use super::scripts::misread;
use crate::base::scan;
use crate::base::words::{misspelling_of, shorten};
use crate::lint::prelude::*;
use crate::model::flags::Flag;
use crate::model::workload::{Argument, Call, Program, Role, Split, Text, Variable, Workload};

pub const RULES: &[Rule] = &[MALFORMED_FLAG];

const MALFORMED_FLAG: Rule = Rule {
    name: RuleName("intent/malformed-flag"),
    summary: "a flag is misspelt, fused with its neighbour or given to the wrong program",
    why: "The runner or the kubelet exits on a flag that it does not know, or a value silently swallows the next flag. \
          Nested lists such as `--test-args` and `--kubelet-flags` are split down to single flags, and each is looked up \
          among its program's own, and then among the others'. Tools gain flags, so what rests on those lists is a warning: \
          an unknown name, a missing value, a word that is no flag. The values of `--timeout` and `--feature-gates` are read.",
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

    fn by_list(message: String, help: impl Into<String>) -> Self {
        Self { is_by_list: true, ..Self::new(message, help) }
    }

    fn mended_by(self, remedy: impl Into<Option<Remedy>>) -> Self {
        Self { remedy: remedy.into(), ..self }
    }
}

fn malformed_flag(workload: &Workload, report: &mut Report) {
    for call in &workload.commands.calls {
        let (known, mut is_sound) = (KnownFlags::of(call), true);
        let mut add = |argument: &Argument, Complaint { message, help, remedy, is_by_list }| {
            let finding = report.add(&argument.written, message, help).remedy(remedy);
            if is_by_list || call.program == Program::Other {
                finding.severity(Warning);
            }
        };
        for argument in &call.arguments {
            let complaint = match argument.is_flag() {
                true => (may_hold_another(argument).then(|| joined(call, known, argument)).flatten())
                    .or_else(|| one_dash(known, argument))
                    .or_else(|| match known.takes(argument.name()) {
                        Some(takes) => wrong_value(call, argument).or_else(|| wrong_arity(takes, argument)),
                        None => wrong_name(workload, known, argument).or_else(|| wrong_value(call, argument)),
                    }),
                false => almost_a_flag(known, argument),
            };
            if let Some(complaint) = complaint {
                is_sound = false;
                add(argument, complaint);
            }
        }
        if is_sound && let Some((argument, complaint)) = stray_operand(call, known) {
            add(argument, complaint);
        }
    }
    for Variable { name, value, .. } in
        workload.commands.own_variables().filter(|variable| !variable.value.starts_with('-'))
    {
        let keys = scan::find(value.as_bytes(), [b'='])
            .and_then(|_| value.rsplit_once('='))
            .into_iter()
            .flat_map(|(keys, _)| keys.split('='));
        if let Some(Complaint { message, help, .. }) = repeated_key([&**name].into_iter().chain(keys)) {
            report.add(value, message, help).severity(Warning);
        }
    }
}

/// Two flags that have become one.
fn joined(call: &Call, known: &KnownFlags, flag: &Argument) -> Option<Complaint> {
    repeated_name(flag)
        .or_else(|| fused(call, known, flag))
        .or_else(|| swallowed(call, flag))
        .or_else(|| dashes_in_name(flag))
}

/// Whether a flag has a second `=` or `--`. Few do, so this skips most of the slower checks.
fn may_hold_another(flag: &Argument) -> bool {
    let holds = |text: &[u8]| {
        scan::places(text, b'=').nth(1).is_some() || scan::has_pair(text, |a, b| (a == b'-') & (b == b'-'))
    };
    let is_apart = !flag.has_equals();
    holds(flag.text.trim_start_matches('-').as_bytes()) || is_apart && flag.value.iter().any(|it| holds(it.as_bytes()))
}

fn repeated_name(flag: &Argument) -> Option<Complaint> {
    // A variable's value is judged with the other variables, and a list's flags one by one.
    let own = if flag.holds_flags() || flag.name() == "env" { 2 } else { usize::MAX };
    repeated_key(scan::split(flag.text.rsplit_once('=')?.0, b'=').take(own))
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
fn fused(call: &Call, known: &KnownFlags, flag: &Argument) -> Option<Complaint> {
    let is_unquoted = !matches!(call.split, Split::Items | Split::Spaces);
    let next = after_closing_quote(&flag.written).filter(|_| is_unquoted).or_else(|| {
        let value = flag.value.as_ref().filter(|value| !flag.holds_flags() && scan::contains(value, "--"))?;
        // A variable's value may be a list of flags for another program.
        let is_flag = |next: &Flag| {
            next.value.is_some() && flag.name() != "env"
                || next.name.len() > 1 && known.names().any(|it| it == next.name)
        };
        let joints = value
            .match_indices("--")
            .filter(|(at, _)| value[..*at].ends_with(|c: char| !c.is_whitespace() && !"=,;:\"'-".contains(c)));
        joints.filter_map(|(at, _)| Flag::parse(&value[at..])).find(is_flag).map(|next| next.name)
    })?;
    Some(Complaint::new(
        format!("`--{next}` is part of the value of `{}`", flag.flag()),
        format!("put a space before `--{next}`"),
    ))
}

/// The name of a flag that starts right where a quoted string ends.
fn after_closing_quote(written: &str) -> Option<&str> {
    if !scan::has_pair(written.as_bytes(), |quote, dash| ((quote == b'"') | (quote == b'\'')) & (dash == b'-')) {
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
    scan::find(flag.value.as_ref()?.as_bytes(), [b' '])?;
    let holds_words = flag.holds_flags() || ["env", "command", "vars"].iter().any(|it| flag.name().contains(it));
    // An unknown program may take a sentence, or a command with its flags, but hardly a word and then only flags.
    let takes_one_word = |value: &Text| {
        let is_setting = |word: &str| word.starts_with("--") && word.contains('=');
        call.program != Program::Other || call.split == Split::Items && value.split(' ').skip(1).all(is_setting)
    };
    let value = flag.value.as_ref().filter(|value| !holds_words && !value.starts_with('-') && takes_one_word(value))?;
    let next = value.split(' ').skip(1).filter(|word| word.starts_with("--")).find_map(Flag::parse)?.name;
    let help = match call.split {
        Split::Items => "give each flag its own item, indented like the others",
        _ => "close the quotes before it",
    };
    Some(Complaint::new(format!("`--{next}` is part of the value of `{}`", flag.flag()), help))
}

fn dashes_in_name(flag: &Argument) -> Option<Complaint> {
    let help = || format!("write `--{}`, or put a space between two flags", flag.name().replace("--", "-"));
    scan::contains(flag.name(), "--")
        .then(|| Complaint::new(format!("`{}` has two dashes inside its name", flag.flag()), help()))
}

fn one_dash(known: &KnownFlags, flag: &Argument) -> Option<Complaint> {
    let name = flag.name();
    // Go's test flags are passed over by the parser that wants two dashes.
    let is_long = name.len() > 2 && !name.starts_with("test.");
    (is_long && !flag.text.starts_with("--") && known.needs_two_dashes).then(|| {
        let message = format!("{} needs two dashes before `{name}`", known.program.name());
        Complaint::new(message, format!("write `--{name}`")).mended_by(renamed(flag, name))
    })
}

/// A name that the program lacks: its own for the same thing, another program's, a slip, or else just unknown.
fn wrong_name(workload: &Workload, known: &KnownFlags, flag: &Argument) -> Option<Complaint> {
    let name = flag.name();
    let message = || format!("{} has no flag `{}`", known.name(), flag.flag());
    let is_other = known.program == Program::Other;
    // Ginkgo's flags have a prefix in a test binary, and none in its own command.
    let letters = |name| {
        str::trim_start_matches(name, "ginkgo.")
            .bytes()
            .filter(u8::is_ascii_alphanumeric)
            .map(|it| it.to_ascii_lowercase())
    };
    let respelt = || known.names().take_while(|_| !is_other).filter(|own| letters(own).eq(letters(name))).min();
    if let Some(right) = known.own_names.get(name).map(String::as_str).or_else(respelt) {
        // kubetest's `--test_args` is not what other runners call `--test-args`.
        let remedy = (!flag.holds_flags() || known.own_names.contains_key(name)).then(|| renamed(flag, right));
        return Some(Complaint::by_list(message(), format!("write `--{right}`")).mended_by(remedy));
    }
    let is_in_job = |owner: &&KnownFlags| workload.calls_to(owner.program).next().is_some();
    // One plain word may be any program's.
    let elsewhere = || known.owners_of(name).next().filter(|_| !known.is_whole || name.contains(['-', '_', '.']));
    let owner = known.owners_of(name).find(is_in_job).or_else(elsewhere);
    let meant = || {
        let edits = if known.is_whole && name.len() > 9 { 2 } else { 1 };
        // An unknown program may well have the plural.
        let slip = misspelling_of(name, known.names(), edits)
            .filter(|meant| !is_other || name.strip_suffix('s') != Some(meant));
        // A later Ginkgo may add flags, so the name must be a piece or an extension of a known one.
        let own = name.strip_prefix("ginkgo.").filter(|_| !is_other);
        let is_akin = |it: &&str| {
            let pair = it.strip_prefix("ginkgo.").filter(|it| it.len() > 3).zip(own);
            pair.is_some_and(|(it, own)| it.ends_with(own) || own.replace('_', "-").starts_with(it))
        };
        slip.or_else(|| own.and_then(|_| known.names().filter(is_akin).min()))
    };
    if let Some(owner) = owner {
        let message = format!("`{}` is a flag of {}, not of {}", flag.flag(), owner.name(), known.name());
        Some(Complaint::by_list(message, format!("remove it, or give it {}", owner.given)))
    } else if let Some(meant) = meant() {
        // A program that is not known may well have both.
        let remedy = (!is_other).then(|| renamed(flag, meant));
        Some(Complaint::by_list(message(), format!("did you mean `--{meant}`?")).mended_by(remedy))
    } else {
        let message = || format!("{} is not known to have a flag `{}`", known.name(), flag.flag());
        known.is_whole.then(|| Complaint::by_list(message(), "remove it, or give it to the program that has it"))
    }
}

/// A flag that lacks its value, or a switch with one that it never reads.
fn wrong_arity(takes: Takes, flag: &Argument) -> Option<Complaint> {
    match (takes, flag.value.as_deref()) {
        (Takes::Value, None) => {
            let message = format!("`{}` has no value, and takes the next word for one", flag.flag());
            Some(Complaint::by_list(message, "write `=` and the value after it, or remove it"))
        }
        (Takes::Nothing, Some("false")) if !flag.text.contains('=') => {
            let message = format!("`{}` is a switch, and `false` after a space does not turn it off", flag.flag());
            Some(Complaint::by_list(message, format!("write `{}=false`", flag.flag())))
        }
        _ => None,
    }
}

/// The first word that is neither a flag nor a flag's value, in a program that takes none there.
fn stray_operand<'c, 'a>(call: &'c Call<'a>, known: &KnownFlags) -> Option<(&'c Argument<'a>, Complaint)> {
    let given = Some(call.given()).filter(|_| known.operands != Operands::Any && call.is_whole)?;
    let before = |at: usize| given[..at].last();
    let is_operand = |(at, word): &(usize, &Argument)| {
        let follows_switch = || before(*at).is_some_and(|it| known.takes(it.name()) == Some(Takes::Nothing));
        !word.is_flag() && !matches!(&*word.text, "" | ";" | "true") && (!word.is_value || follows_switch())
    };
    let (at, word) = given.iter().enumerate().find(is_operand)?;
    if known.operands == Operands::Last {
        let late = given[at..].iter().find(|it| it.is_flag())?;
        let message = format!("{} reads no flag after `{}`", known.name(), shorten(&word.text, 40));
        return Some((late, Complaint::by_list(message, "move it before that")));
    }
    // A filter cut at a space, a kept quote, a stray backslash and a joined command have rules of their own.
    let is_cut = before(at).is_some_and(|it| Role::of_flag(it.name()).is_some() || it.text.contains(['"', '\'']));
    let is_plain = word.written.starts_with(|c: char| c.is_alphanumeric() || "./-–—".contains(c))
        && !word.written.contains(['"', '\'']);
    let message = format!("`{}` is no flag, and {} takes nothing else", shorten(&word.text, 40), known.name());
    let help = "remove it, write it as `--NAME=VALUE`, or join it to the value before it";
    (is_plain && !is_cut && misread(call).is_none()).then(|| (word, Complaint::by_list(message, help)))
}

fn renamed(flag: &Argument, name: &str) -> Remedy {
    match flag.text.starts_with("--") {
        // A manifest writes the name alone.
        true => flag.text.part(flag.name()).replaced_by(name),
        false => flag.flag().replaced_by(&format!("--{name}")),
    }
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
fn almost_a_flag(known: &KnownFlags, argument: &Argument) -> Option<Complaint> {
    if known.program == Program::Other || argument.is_value {
        return None;
    }
    let bare = argument.text.trim_start_matches(['-', '–', '—']);
    let (name, value) = bare.split_once(['=', ' '])?;
    known.names().any(|own| own == name).then(|| {
        let message = format!("{} does not read `{}` as a flag", known.program.name(), shorten(&argument.text, 40));
        let head = argument.text.slice(0..argument.text.len() - value.len());
        Complaint::new(message, format!("write `--{name}=VALUE`")).mended_by(head.replaced_by(&format!("--{name}=")))
    })
}
