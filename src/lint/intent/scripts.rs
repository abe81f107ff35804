//! Inline scripts that the shell refuses, or reads otherwise than they are laid out.

use crate::base::words::shorten;
use crate::lint::prelude::*;
use crate::model::workload::{Argument, Call, Program, Script, Split, Workload};
use crate::syntax::grammar::shell::{FaultKind, is_in_name};

pub const RULES: &[Rule] = &[SHELL_SYNTAX, MISSING_LINE_CONTINUATION];

const KEEP_LINES: &str = "write the script as a `|` block, since `>` and plain scalars join its lines";

const SHELL_SYNTAX: Rule = Rule {
    name: RuleName("intent/shell-syntax"),
    summary: "an inline script does not parse, or not as it is meant",
    why: "The script after `bash -c` or `sh -c` is parsed by Bash's grammar, as it stands after YAML has folded it. A `>` \
          block or a plain scalar loses the line breaks that `if`, `for` and comments need. A script that parses gets \
          a warning where `set`, `cd`, `make` or the like swallows the next command, or a space is lost or added around `=` or `]`.",
    bad: "# in the container of a periodic\nargs: [bash, -c, 'for dir in pkg cmd do make -C $dir; done']",
    good: "# in the container of a periodic\nargs: [bash, -c, 'for dir in pkg cmd; do make -C $dir; done']",
    check: Check::Workload(|workload, report| {
        workload.commands.scripts.iter().for_each(|script| shell_syntax(script, report));
        for call in &workload.commands.calls {
            if let Some((at, message, help)) = misread(call) {
                report.add(&call.arguments[at].written, message, help).severity(Warning);
            }
        }
    }),
    ..Rule::WAIVABLE
};

fn shell_syntax(script: &Script, report: &mut Report) {
    let is_one_line = !script.text.trim_end().contains('\n');
    let Some(fault) = &script.fault else {
        if is_one_line && script.text.starts_with('#') {
            report.add(&script.text, "the whole script is one comment", KEEP_LINES);
        }
        return;
    };
    let token = script.text.slice(fault.range.clone());
    let shown = shorten(token.trim(), 20);
    let (message, help) = match fault.kind {
        FaultKind::Missing(keyword @ ("then" | "fi" | "do" | "done" | "esac" | "}")) if !token.starts_with('$') => (
            format!("`{shown}` has no `{keyword}`"),
            format!("add it; it counts only after a `;` or a line break{}", folding_hint(is_one_line)),
        ),
        FaultKind::Missing(part) if part.contains(' ') => (format!("`{shown}` lacks {part}"), "add it".to_owned()),
        FaultKind::Missing(closer) => (format!("`{shown}` has no `{closer}`"), "add it".to_owned()),
        FaultKind::Unexpected if shown.starts_with(char::is_alphabetic) => (
            format!("the shell does not expect `{shown}` here"),
            format!("put a `;` or a line break before the word that opens the construct{}", folding_hint(is_one_line)),
        ),
        FaultKind::Unexpected => (
            format!("the shell does not expect `{shown}` here"),
            "quote it if it is text; end the line before with `\\` if the command goes on; use `$( )` for a command's output"
                .to_owned(),
        ),
        FaultKind::OpenQuote | FaultKind::TooDeep => return,
    };
    report.add(&token, message, help);
}

/// A command that parses and cannot be what was meant: the argument to blame, a message and its help.
pub(super) fn misread(call: &Call) -> Option<(usize, String, &'static str)> {
    let name = &*call.executable().filter(|_| call.split == Split::Script)?.written;
    let mut words = call.arguments.iter().map(|argument| &*argument.written).enumerate().skip(1);
    let is_name = |word: &str| word.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    let (at, swallowed) = match name {
        "[" if call.arguments.last().is_some_and(|last| last.text.len() > 1 && last.text.ends_with(']')) => {
            return Some((0, "the `]` of this test is part of the word before it".to_owned(), "put a space before it"));
        }
        // Options come first, and `-o` takes a name. Positional parameters are given after `--`.
        "set" if call.arguments.get(1)?.text.starts_with(['-', '+']) => {
            let is_operand = |(at, word): &(usize, &str)| {
                let before = &call.arguments[at - 1].text;
                let names_option = before.starts_with(['-', '+']) && before.contains('o');
                !word.starts_with(['-', '+']) && !names_option
            };
            words.take_while(|(_, word)| *word != "--").find(is_operand)?
        }
        "cd" => words.filter(|(_, word)| !word.starts_with('-') || *word == "-").nth(1)?,
        "export" => words.skip_while(|(_, word)| word.starts_with('-')).find(|(_, word)| {
            let variable = word.split('=').next().unwrap_or_default().trim_end_matches('+');
            !is_name(variable) && !variable.contains(['$', '`', '"', '\'', '\\'])
        })?,
        _ if is_name(name) && !name.contains(char::is_lowercase) && words.next()?.1.starts_with('=') => {
            return Some((0, format!("`{name}` is run as a command, not set"), "remove the spaces around `=`"));
        }
        _ => swallowed_command(call)?,
    };
    let help = "end the command before it with `;`, or with a line break in a `|` block";
    Some((at, format!("`{}` is an argument of `{name}`", shorten(swallowed, 40)), help))
}

/// The start of another command among the operands of one that runs none.
fn swallowed_command<'c>(call: &'c Call) -> Option<(usize, &'c str)> {
    let is_simple = call.runs(&["chmod", "cp", "curl", "git", "go", "make", "mkdir", "mv", "sed", "tar", "wget"]);
    if !is_simple && call.program == Program::Other {
        return None;
    }
    let starts_command = |(_, pair): &(usize, &[Argument])| {
        let next = &*pair[1].written;
        match &*pair[0].written {
            "export" => next.split_once('=').is_some_and(|(name, _)| name.chars().all(is_in_name)),
            "cd" | "source" => next.contains(['/', '$']),
            "go" => matches!(next, "build" | "get" | "install" | "run" | "test"),
            "make" | "kubetest2" => next.starts_with(char::is_lowercase) && !call.runs(&["cp", "mv", "tar", "chmod"]),
            _ => false,
        }
    };
    let (at, pair) = call.arguments.windows(2).enumerate().skip(2).find(starts_command)?;
    Some((at, &pair[0].written))
}

fn folding_hint(is_one_line: bool) -> String {
    if is_one_line { format!("; {KEEP_LINES}") } else { String::new() }
}

const MISSING_LINE_CONTINUATION: Rule = Rule {
    name: RuleName("intent/missing-line-continuation"),
    summary: "a command is cut off from its later flags",
    why: "Without a backslash at the end of the line, the command runs without the flags below it, and the next line fails \
          as an unknown command. The reverse is a warning: where YAML joins lines that end in a backslash, it escapes a \
          space instead, and the next flag starts with that space.",
    bad: "# in the container of a periodic\nargs:\n- bash\n- -c\n- |\n  ./test.sh --fast\n    --verbose",
    good: "# in the container of a periodic\nargs:\n- bash\n- -c\n- |\n  ./test.sh --fast \\\n    --verbose",
    check: Check::Workload(|workload, report| {
        workload.commands.scripts.iter().for_each(|script| flags_as_commands(script, report));
        escaped_spaces(workload, report);
    }),
    ..Rule::WAIVABLE
};

fn flags_as_commands(script: &Script, report: &mut Report) {
    let mut follows_one = false;
    for head in &script.heads {
        let word = script.text.slice(head.clone());
        let is_flag = word.starts_with('-');
        // One finding covers a run of such lines.
        if is_flag && !follows_one {
            let before = script.text.get(..head.start).unwrap_or_default().trim_end();
            let last_word = before.rsplit(char::is_whitespace).next().unwrap_or(before);
            let flag = shorten(word.split('=').next().unwrap_or_default(), 40);
            let help = "end each line of the command with `\\`, with no space, comment or empty line after it";
            report
                .add(
                    &script.text.part(last_word),
                    format!("the command ends here, so `{flag}` is run as another command"),
                    help,
                )
                .related(&word, "read as a new command");
        }
        follows_one = is_flag;
    }
}

fn escaped_spaces(workload: &Workload, report: &mut Report) {
    for call in &workload.commands.calls {
        let is_stray = |written: &str| match call.split {
            Split::Spaces | Split::Unknown => written == "\\",
            Split::Items => written.starts_with('-') && written.ends_with(" \\"),
            _ => written.starts_with("\\ "),
        };
        if let Some(stray) = call.arguments.iter().find(|argument| is_stray(&argument.written)) {
            let message = "a backslash continues no line, and becomes part of an argument";
            let help = "remove it, or make it the last character of a line in a `|` block";
            report.add(&stray.written, message, help).severity(Warning);
        }
    }
}
