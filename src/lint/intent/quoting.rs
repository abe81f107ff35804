//! Quotes that are not closed, or not meant for the program that gets them.

use crate::lint::prelude::*;
use crate::model::flags::Role;
use crate::model::workload::{Argument, Call, Program, Split, Text, Workload};
use crate::syntax::grammar::shell::FaultKind;

pub const RULES: &[Rule] = &[UNBALANCED_QUOTES, QUOTING_FOR_WRONG_RUNNER];

const UNBALANCED_QUOTES: Rule = Rule {
    name: RuleName("intent/unbalanced-quotes"),
    summary: "a quote is never closed",
    why: "The shell that reads the text stops at the end of its input, or several flags fuse into one value, and no test \
          runs. Inline scripts are read, and so are lists of flags such as `--test-args`, `--node-test-args` and `TEST_ARGS`.",
    bad: "# in the container of a periodic\n\
          args: [kubetest2, noop, --test=node, --, '--test-args=--kubelet-flags=\"--cgroup-root=/']",
    good: "# in the container of a periodic\n\
           args: [kubetest2, noop, --test=node, --, '--test-args=--kubelet-flags=\"--cgroup-root=/\"']",
    check: Check::Workload(unbalanced_quotes),
    ..Rule::WAIVABLE
};

fn unbalanced_quotes(workload: &Workload, report: &mut Report) {
    let mut add = |quote: &Text, place: &str, severity| {
        let kind = match &**quote {
            "\"" => "double quote",
            "'" => "single quote",
            _ => "backquote",
        };
        report
            .add(quote, format!("a {kind} in {place} is never closed"), "add its partner, or remove it")
            .severity(severity);
    };
    for script in &workload.commands.scripts {
        if let Some(fault) = script.fault.as_ref().filter(|fault| fault.kind == FaultKind::OpenQuote) {
            add(&script.text.slice(fault.range.clone()), "the script", Error);
        }
    }
    for quote in &workload.commands.open_quotes {
        add(quote, "a list of flags", Error);
    }
    let runners = workload.commands.calls.iter().filter(|it| it.split == Split::Items);
    let flags = runners.flat_map(|call| call.flags().map(move |flag| (call.program, flag)));
    for (program, flag) in flags {
        let is_stray = |value: &&Text| value.ends_with('"') && value.matches('"').count() == 1;
        let is_judged = || flag.name() != "env" && !flag.holds_flags() && Role::of_flag(flag.name()).is_none();
        if let Some(value) = flag.value.as_ref().filter(|value| is_stray(value) && is_judged()) {
            // An unknown program may be meant to get it.
            let severity = if program == Program::Other { Warning } else { Error };
            add(&value.slice(value.len() - 1..value.len()), &format!("`{}`", flag.flag()), severity);
        }
    }
    // A filter that was cut out of a list has been judged with that list.
    let whole = workload.filters().filter(|(selection, _)| selection.program != Program::ClusterSuite);
    for (_, filter) in whole.filter(|(_, filter)| filter.text.matches('"').count() % 2 == 1) {
        if let Some(quote) = filter.text.rmatches('"').next() {
            add(&filter.text.part(quote), &format!("the {}", filter.role), Error);
        }
    }
}

const QUOTING_FOR_WRONG_RUNNER: Rule = Rule {
    name: RuleName("intent/quoting-for-wrong-runner"),
    summary: "a value is quoted for another reader than the one it has",
    why: "No shell reads the items of `args`, so quotes there become part of the value. kubetest splits the `--test_args` of \
          a cluster job at spaces and keeps quotes too. The flags of a node test, though, are pasted inside single quotes \
          into a shell command on the test machine: there a value with bars, spaces or backslashes needs double quotes.",
    bad: "# in the container of a periodic\nargs: [kubetest2, noop, --test=node, --, '--skip-regex=\"Flaky|Slow\"']",
    good: "# in the container of a periodic\nargs: [kubetest2, noop, --test=node, --, '--skip-regex=Flaky|Slow']",
    check: Check::Workload(|workload, report| {
        for call in workload.commands.calls.iter().filter(|call| call.program != Program::Other) {
            match call.split {
                Split::RemoteShell => for_remote_shell(call, report),
                _ => call.flags().for_each(|flag| kept_quotes(call, flag, report)),
            }
            cut_at_space(call, report);
        }
        if workload.calls_to(Program::NodeMake).next().is_some() {
            quoted_variables(workload, "cancel those that `make test-e2e-node` adds", report);
        } else if workload.runs(&["e2e-k8s.sh"]) {
            quoted_variables(workload, "reach Ginkgo as part of the value", report);
        }
    }),
    fixing: Some(Fixing::Unsafe),
    ..Rule::WAIVABLE
};

/// Quotes that no shell will remove.
fn kept_quotes(call: &Call, flag: &Argument, report: &mut Report) {
    let Some(value) = flag.value.as_ref().filter(|value| value.starts_with(['"', '\''])) else { return };
    let inside = value.inside_quotes();
    // An empty pair selects nothing either way, and a lone quote is unbalanced rather than misplaced.
    if inside.as_ref().map_or(call.split != Split::Spaces, |inside| inside.is_empty()) {
        return;
    }
    let (name, reader) = (flag.flag(), call.program.name());
    let message = format!("no shell removes the quotes of `{name}`, so {reader} takes them as part of the value");
    let help = match call.split {
        Split::Spaces => r"remove them; this list is split at spaces, so write a space in a pattern as `\s`",
        _ => "remove them; to quote for YAML, put the quotes around the whole item",
    };
    let remedy =
        inside.as_ref().filter(|it| call.split != Split::Spaces || !it.contains(' ')).map(|it| value.replaced_by(it));
    let finding = report.add(value, message, help).remedy(remedy);
    // A later shell may still strip them, and around a plain word that does no harm.
    if inside.is_some_and(|inside| !inside.contains(['|', '\\', ' '])) {
        finding.severity(Warning);
    }
}

fn quoted_variables(workload: &Workload, effect: &str, report: &mut Report) {
    for variable in workload.commands.own_variables() {
        let is_read = &*variable.name == "TEST_ARGS" || Role::of_variable(&variable.name).is_some();
        if let Some(inside) = variable.value.inside_quotes().filter(|inside| is_read && !inside.is_empty()) {
            let message = format!("the quotes around `{}` {effect}", variable.name);
            report.add(&variable.value, message, "remove them").remedy(variable.value.replaced_by(&inside));
        }
    }
}

fn for_remote_shell(call: &Call, report: &mut Report) {
    let mut flag = None;
    for argument in call.arguments.iter().filter(|argument| argument.written.is_literal()) {
        flag = Some(argument).filter(|argument| argument.is_flag()).or(flag);
        let Some(name) = flag.map(Argument::flag) else { continue };
        let message = match exposed(&argument.written) {
            Some((Quoting::Single, _)) => {
                format!("the single quotes of `{name}` end those in which it is sent to the test machine")
            }
            Some((_, special)) => format!("a shell on the test machine reads the bare `{special}` in `{name}`"),
            None => continue,
        };
        report.add(&argument.written, message, format!("put the value in double quotes: `{name}=\"...\"`"));
        // What follows in the same value is the same fault.
        flag = None;
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Quoting {
    Bare,
    Single,
    Double,
}

/// The first character of a word that only double quotes would have kept from the remote shell.
fn exposed(written: &str) -> Option<(Quoting, char)> {
    let (mut quoting, mut characters) = (Quoting::Bare, written.chars());
    while let Some(c) = characters.next() {
        match (quoting, c) {
            (Quoting::Bare, '"') => quoting = Quoting::Double,
            (Quoting::Bare, '\'') => quoting = Quoting::Single,
            (Quoting::Double, '"') | (Quoting::Single, '\'') => quoting = Quoting::Bare,
            (Quoting::Double, '\\') => _ = characters.next(),
            (Quoting::Double, _) => {}
            (Quoting::Bare, '\\') if !matches!(characters.next(), Some('[' | 's')) => {}
            (_, '|' | '&' | ';' | '(' | '<' | '>' | '\\' | ' ') => return Some((quoting, c)),
            _ => {}
        }
    }
    None
}

/// A filter followed by a word that is no flag: the rest of its value.
fn cut_at_space(call: &Call, report: &mut Report) {
    if !matches!(call.split, Split::Spaces | Split::RemoteShell | Split::Quotes) || !call.is_whole {
        return;
    }
    for (flag, next) in call.arguments.iter().zip(call.arguments.iter().skip(1)) {
        let is_filter = Role::of_flag(flag.name()).is_some() && flag.text.contains('=');
        let is_reported = flag.value.as_ref().is_some_and(|value| value.starts_with(['"', '\'']));
        let goes_on =
            next.written.starts_with(|c: char| c.is_alphabetic() || "|&!(".contains(c)) || next.text.contains('[');
        if is_filter && !is_reported && goes_on && !next.text.trim_start().starts_with('-') {
            let help = match call.split {
                Split::Spaces => r"write the space as `\s` or `.`; quotes do not group here",
                _ => "put the value in double quotes",
            };
            report.add(&next.written, format!("the value of `{}` ends at the first space", flag.flag()), help);
        }
    }
}
