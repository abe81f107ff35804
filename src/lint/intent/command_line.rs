//! Items of `command` and `args` that are written as if a shell read them.

use super::remedies::respelt;
use crate::base::words::shorten;
use crate::lint::prelude::*;
use crate::model::script::reads_operands;
use crate::model::workload::tools::{TOOLS, is_among};
use crate::model::workload::{Argument, Call, Cloner, Launch, Program, Role, Script, Split, Text, WRAPPERS, Workload};

pub const RULES: &[Rule] = &[COMMAND_SHAPE, NO_SHELL];

const BUILT_INS: [&str; 6] = ["cd", "export", "source", ".", "set", "pushd"];
const USE_A_SHELL: &str = "give each word its own item, or run the line with `bash`, `-c`";

const COMMAND_SHAPE: Rule = Rule {
    name: RuleName("intent/command-shape"),
    severity: Warning,
    summary: "a command line is cut into the wrong items",
    why: "The first item of `command`, and the first after `runner.sh`, is the name of a file, spaces and all. A shell reads \
          a script only after `-c`, and only one item: later ones become `$0`, `$1` and so on, and never run. Prow ignores \
          the image's entry point, so the first of `args` is the program where a decorated job has no `command`.",
    bad: "# in the container of a periodic\nargs: [make test]",
    good: "# in the container of a periodic\nargs: [make, test]",
    check: Check::Workload(|workload, report| {
        for launch in &workload.commands.launches {
            let is_direct = launch.container.command().is_filled() || workload.job.decorate;
            if is_direct || workload.checkouts.cloner == Cloner::Bootstrap {
                programs(workload, launch, report);
                assignments(workload, launch, report);
            }
        }
        workload.commands.scripts.iter().for_each(|script| unused_operands(script, report));
    }),
    fixing: Some(Fixing::Unsafe),
    ..Rule::WAIVABLE
};

fn shown(text: &str) -> String {
    shorten(text.trim().lines().next().unwrap_or_default(), 40)
}

/// Cuts an item at its spaces, or hands it to a shell if it needs one.
fn recut(launch: &Launch, item: &Text) -> Remedy {
    let is_plain = !item.trim().contains(|c| "\n\"'$&|;<>*`\\(#~".contains(c));
    let words: Vec<_> = item.split_whitespace().collect();
    if is_plain && words.first().is_some_and(|first| !first.contains('=') && !BUILT_INS.contains(first)) {
        respelt(launch.container, item.node(), &words, "give each word its own item")
    } else {
        respelt(launch.container, item.node(), &["bash", "-c", item], "run it with `bash`, `-c`")
    }
}

fn programs(workload: &Workload, launch: &Launch, report: &mut Report) {
    let calls = workload.commands.calls_of(launch);
    let mut before: Option<&Call> = None;
    for call in calls.iter().filter(|call| call.split == Split::Items) {
        let follows = |names: &[&str]| before.is_some_and(|before| before.runs(names));
        let is_executed = before.is_some_and(|it| it.sets("scenario", "execute"));
        let is_started = before.is_none() || is_executed || follows(&WRAPPERS) || follows(&["env"]);
        let shell = before.filter(|before| before.runs(&["bash", "sh"]));
        let is_first = before.replace(call).is_none();
        let Some(first) = call.arguments.first().filter(|_| call.program != Program::Bootstrap) else { continue };
        let (program, is_last) = (&first.text, call.arguments.len() == 1);
        let has_spaces = program.contains([' ', '\n']) && !first.is_flag();
        if first.is_flag() {
            if is_first && launch.container.words().next().is_some_and(|it| it.holds(program.node())) {
                let help = "add a `command`, such as `runner.sh` and the program that these flags are for";
                report.add(program, format!("`{}` is taken as the name of the program", shown(program)), help);
            }
        } else if let Some(shell) = shell.filter(|_| has_spaces || matches!(&**program, "c" | "make" | "go")) {
            let remedy = match &**program {
                "c" => Some(program.replaced_by("-c")),
                _ => (is_last && shell.arguments.len() == 1)
                    .then(|| respelt(launch.container, program.node(), &["-c", program], "put `-c` before it")),
            };
            let message = format!("the shell looks for a script file named `{}`", shown(program));
            report.add(program, message, "put `-c` before the commands, and give them as one item").remedy(remedy);
        } else if is_started && has_spaces {
            report
                .add(program, format!("`{}` is taken as the name of one program", shown(program)), USE_A_SHELL)
                .remedy((is_last || !program.contains(|c| "\n\"'$&|;<>=".contains(c))).then(|| recut(launch, program)));
        } else if is_started && BUILT_INS.contains(&&**program) {
            report.add(program, format!("`{program}` is a shell's command, not a program"), USE_A_SHELL);
        } else if is_started
            && launch.image.is_some_and(|it| it.entry.is_none())
            && is_bare_script(program)
            && !call.runs(&WRAPPERS)
        {
            let message = format!("`{program}` is looked for on `PATH`, not in the checkout");
            report.add_correction(program, message, &format!("./{program}"));
        } else {
            operands(launch, call, program, report);
        }
    }
}

fn operands(launch: &Launch, call: &Call, program: &str, report: &mut Report) {
    let takes_words = call.runs(&["make", "go"]);
    for item in call.arguments.iter().skip(1).filter(|it| !it.is_value).map(|it| &it.text) {
        if matches!(&**item, "&&" | "||" | "|" | ">" | "2>&1") || item.starts_with("&& ") {
            let message = format!("no shell reads `{}`, so it is an argument of `{}`", shown(item), shown(program));
            report.add(item, message, "run the line as one item after `bash`, `-c`");
            return;
        }
        // The runners' own flags belong to `intent/malformed-flag`.
        let Some((head, _)) = item.split_once(' ').filter(|_| call.program == Program::Other) else { continue };
        if !head.contains('=') && !item.ends_with('\\') && (takes_words || head.starts_with("--") && head.len() > 2) {
            let is_plain = !item.contains(|c| "\n\"'$&|;<>".contains(c));
            report
                .add(
                    item,
                    format!("`{}` reaches `{}` as one argument", shown(item), shown(program)),
                    "give each word its own item",
                )
                .remedy(is_plain.then(|| recut(launch, item)));
        }
    }
}

/// Only `env` and a shell read `NAME=value` before a command.
fn assignments(workload: &Workload, launch: &Launch, report: &mut Report) {
    for prefix in workload.commands.prefixes.iter().filter(|it| it.split == Split::Items) {
        let (item, start) = (&prefix.assignment, prefix.calls.start);
        let is_started =
            start == launch.calls.start || workload.commands.calls[..start].last().is_some_and(|it| it.runs(&WRAPPERS));
        if is_started && launch.container.node.holds(item.node()) {
            let remedy = match prefix.calls.is_empty() {
                true => recut(launch, item),
                false => respelt(launch.container, item.node(), &["env", item], "put `env` before it"),
            };
            let message = format!("`{}` is taken as the name of a program, and sets nothing", shown(item));
            report.add(item, message, "put `env` before it, or run the line with `bash`, `-c`").remedy(remedy);
            return;
        }
    }
}

/// The shared images keep a few scripts of their own on `PATH`.
fn is_bare_script(program: &str) -> bool {
    program.ends_with(".sh") && !program.contains('/') && !program.starts_with("create_bazel")
}

fn unused_operands(script: &Script, report: &mut Report) {
    let Some(first) = script.operands.iter().find(|it| !matches!(it.trim(), "" | "--" | "-" | "_" | "bash" | "sh"))
    else {
        return;
    };
    if !reads_operands(&script.text) {
        report.add(
            first,
            format!("`{}` comes after the script, which never reads it", shown(first)),
            "make it part of the script's item",
        );
    }
}

const NO_SHELL: Rule = Rule {
    name: RuleName("intent/no-shell"),
    severity: Warning,
    summary: "a variable or quotes stand where no shell reads them",
    why: "Kubernetes expands only `$(NAME)` in `command` and `args`, and removes no quotes. The program receives `${NAME}` \
          and the quote marks as they stand. Arguments of `make` and of scripts, which may expand them, are not judged. \
          The values in `env` meet no shell either, but `make`, which a script may start, expands `${NAME}` in them. A file with a variable in an \
          `image`, `org` or `repo` is taken to pass through `envsubst`.",
    bad: "# in the container of a periodic\nargs: [kubetest, '--dump=${ARTIFACTS}']",
    good: "# in the container of a periodic\nargs: [kubetest, '--dump=$(ARTIFACTS)']",
    check: Check::Workload(no_shell),
    fixing: Some(Fixing::Unsafe),
    ..Rule::WAIVABLE
};

fn no_shell(workload: &Workload, report: &mut Report) {
    // Bootstrap expands its scenario's arguments, and so does kubetest2's tester for `--test=exec`.
    let expands = workload.checkouts.cloner == Cloner::Bootstrap || workload.job.is_substituted;
    let mut is_executed = false;
    for call in workload.commands.calls.iter().filter(|call| call.split == Split::Items) {
        // A wrapper that jobgen does not know may stand before the script.
        let evaluator = call
            .arguments
            .iter()
            .position(|it| !it.is_flag() && !it.is_value && (it.text.ends_with(".sh") || is_make(&it.text)));
        let judged = match call.program {
            _ if is_executed => 0,
            Program::NodeMake | Program::Other if call.executable().is_none() => 0,
            Program::NodeMake | Program::Other => evaluator.map_or(usize::MAX, |at| at + 1),
            _ => usize::MAX,
        };
        is_executed |= call.program == Program::Kubetest2 && call.sets("test", "exec");
        for argument in call.arguments.iter().take(judged).filter(|it| !it.is_value) {
            let text = argument.value.as_ref().unwrap_or(&argument.text);
            let place = || if argument.is_flag() { argument.flag().to_string() } else { shown(text) };
            if let Some((written, name)) = variable_in(text).filter(|_| !expands && !is_read_later(argument)) {
                let meant = workload.is_in_env(name).then(|| format!("$({name})"));
                let help = match &meant {
                    Some(meant) => format!("write `{meant}`, which Kubernetes expands"),
                    None => "write the value itself, or run the line with `bash`, `-c`".to_owned(),
                };
                report
                    .add(text, format!("no shell expands `${name}` in `{}`", place()), help)
                    .remedy(meant.map(|meant| written.replaced_by(&meant)));
            } else if let Some((quoted, inside)) = kept_quotes(call, argument) {
                let message = format!("no shell removes the quotes in `{}`, so they are part of its value", place());
                // What an unknown program would do with the bare value is anybody's guess.
                let remedy = (call.program != Program::Other).then(|| quoted.replaced_by(&inside));
                report.add(text, message, "remove them").remedy(remedy);
            }
        }
    }
    environment(workload, report);
}

fn is_make(program: &str) -> bool {
    program.ends_with("make")
}

/// The first `$NAME` or `${NAME}`, as it is written, and its name.
fn variable_in<'t, 'a>(text: &'t Text<'a>) -> Option<(Text<'a>, &'t str)> {
    let is_shells =
        |(name, bracket): &(&str, _)| *bracket != Some('(') && name.len() > 2 && !name.contains(char::is_lowercase);
    let (name, bracket) = text.variables_read().find(is_shells)?;
    let written = if bracket.is_some() { format!("${{{name}}}") } else { format!("${name}") };
    Some((text.part(text.matches(&written).next()?), name))
}

/// kubetest expands `--test-cmd`. Variables, lists of flags and whole commands often reach a shell later.
pub(super) fn is_read_later(argument: &Argument) -> bool {
    matches!(argument.name(), "test-cmd" | "env" | "c")
        || argument.holds_flags() && argument.name() != "test-cmd-args"
        || !argument.is_flag() && argument.text.contains([' ', '\n'])
}

fn environment(workload: &Workload, report: &mut Report) {
    // make expands `${NAME}` in the variables that it inherits, and a script may start make.
    let may_make =
        |word: &Argument| is_make(&word.text) || word.text.ends_with(".sh") && !WRAPPERS.contains(&word.base_name());
    let runs_make = || workload.commands.calls.iter().flat_map(|call| &call.arguments).any(may_make);
    let is_expanded = |name: &str, written: &str, read: &str| {
        workload.job.is_substituted || written.starts_with("${") && name != read && name != "PATH" && runs_make()
    };
    for (name, value) in
        workload.job.containers().flat_map(|it| it.variables()).map(|(name, value)| (name.text(), Text::of(value)))
    {
        let is_read_later = || {
            ["ARGS", "FLAGS", "OPTS", "CMD", "COMMAND"].iter().any(|end| name.ends_with(end))
                || is_among(name, &TOOLS.expanded_variables)
                || Role::of_variable(name).is_some()
        };
        let is_known = |read: &str| matches!(read, "PATH" | "HOME" | "PWD") || workload.is_in_env(read);
        if let Some((_, read)) = variable_in(&value).filter(|(written, read)| {
            !value.contains(' ') && is_known(read) && !is_read_later() && !is_expanded(name, written, read)
        }) {
            let help = "write the value itself, or export the variable in a script";
            report.add(&value, format!("no shell expands `${read}` in the value of `{name}`"), help);
        } else if let Some(inside) = value.inside_quotes().filter(|inside| !inside.is_empty() && !is_read_later()) {
            let message = format!("no shell removes the quotes in `{name}`, so they are part of its value");
            report.add(&value, message, "remove them").remedy(value.replaced_by(&inside));
        }
    }
}

/// A quoted value and what it holds. The runners' filters and lists belong to `intent/quoting-for-wrong-runner`.
fn kept_quotes<'a>(call: &Call, flag: &Argument<'a>) -> Option<(Text<'a>, Text<'a>)> {
    let value = flag.value.as_ref().filter(|value| value.ends_with(['"', '\'']))?;
    let quoted = match value.split_once('=') {
        Some((_, assigned)) if flag.name() == "env" => {
            Some(value.part(assigned)).filter(|_| call.program != Program::Other)
        }
        _ => Some(value.clone()).filter(|_| call.program == Program::Other && !flag.holds_flags()),
    }?;
    quoted.inside_quotes().map(|inside| (quoted, inside))
}
