//! Words that were doubled, fused or left over, as they stand once the shell has split them.

use crate::base::scan;
use crate::base::words::{shorten, suggest};
use crate::lint::prelude::*;
use crate::model::flags::Flag;
use crate::model::workload::{Argument, Call, Program, Split, Text, Workload};

pub const RULES: &[Rule] = &[STRAY_WORD];

/// Programs whose first operand says what to do, so that it never comes twice.
const WITH_SUBCOMMANDS: [&str; 10] =
    ["apt-get", "bazel", "docker", "gcloud", "git", "go", "kind", "kubectl", "make", "pip"];
#[rustfmt::skip]
const GO_COMMANDS: [&str; 20] = [
    "bug", "build", "clean", "doc", "env", "fix", "fmt", "generate", "get", "help", "install", "list", "mod", "run",
    "telemetry", "test", "tool", "version", "vet", "work",
];
#[rustfmt::skip]
const SHELL_OPTIONS: [&str; 27] = [
    "allexport", "braceexpand", "emacs", "errexit", "errtrace", "functrace", "hashall", "histexpand", "history",
    "ignoreeof", "interactive-comments", "keyword", "monitor", "noclobber", "noexec", "noglob", "nolog", "notify",
    "nounset", "onecmd", "physical", "pipefail", "posix", "privileged", "verbose", "vi", "xtrace",
];

const STRAY_WORD: Rule = Rule {
    name: RuleName("intent/stray-word"),
    severity: Warning,
    summary: "a word is doubled, fused with the next, or stands where no such word can",
    why: "Each command is read as its program receives it. A flag is no command, a program is not its own first operand, \
          and a path does not repeat its scheme, host or directories. An item that is indented too far joins the one \
          before it, dash and all. `set -o` and `go` take one of a few words.",
    bad: "# in the container of a periodic\nargs: [make, make, test]",
    good: "# in the container of a periodic\nargs: [make, test]",
    check: Check::Workload(stray_word),
    ..Rule::WAIVABLE
};

/// The word to blame, a message and its help.
type Slip<'c, 'a> = (&'c Text<'a>, String, String);

fn stray_word(workload: &Workload, report: &mut Report) {
    let commands = &workload.commands;
    for (flag, after) in &commands.flags_as_programs {
        let message = format!("`{}` is run as a command, after `{}`", shorten(flag, 40), shorten(after, 40));
        report.add(flag, message, "name the program that this flag is for");
    }
    for call in &commands.calls {
        let checks = [doubled_word, fused_command, fused_operand, joined_item, unknown_word, spaced_assignment];
        if let Some((at, message, help)) = checks.iter().find_map(|check| check(call)) {
            report.add(at, message, help);
        }
    }
    let words = commands.calls.iter().flat_map(|call| &call.arguments).filter(|it| !it.is_value && !it.holds_flags());
    let words = words.filter(|it| it.name() != "env").map(|it| it.value.as_ref().unwrap_or(&it.text));
    let job = workload.job;
    let fields = job.containers().map(|it| it.image()).chain(job.refs().map(|it| it.path_alias()));
    let fields: Vec<_> = fields.map(Text::of).collect();
    for text in words.chain(workload.commands.own_variables().map(|it| &it.value)).chain(&fields) {
        // A repository may be named after a host, as `k8s.io/k8s.io` is.
        let is_repo = |part: &str| job.refs().any(|it| it.repo == part.trim_end_matches('/'));
        if let Some(part) = repeated_part(text).filter(|part| !is_repo(part)) {
            report.add(&text.part(part), format!("`{}` is written twice in a row", shorten(part, 60)), "remove one");
        }
    }
}

/// The second of two equal runs of a path: a scheme, a host, an extension, or several directories.
fn repeated_part(path: &str) -> Option<&str> {
    if let Some(extension) = [".sh.sh", ".yaml.yaml", ".txt.txt"]
        .into_iter()
        .find(|it| path.get(path.len().saturating_sub(it.len())..).is_some_and(|end| scan::is_same(end, it)))
    {
        return Some(&path[path.len() - extension.len() / 2..]);
    }
    let bytes = Some(path.as_bytes()).filter(|it| it.len() <= 300 && scan::places(it, b'/').nth(1).is_some())?;
    let mut starts = Vec::with_capacity(16);
    starts.extend([0].into_iter().chain(scan::places(bytes, b'/').map(|slash| slash + 1)));
    let runs = (0..starts.len()).flat_map(|at| std::iter::repeat(starts[at]).zip(&starts[at + 1..]));
    let alike = runs.filter(|(start, end)| bytes.get(*start) == bytes.get(**end));
    let mut repeats =
        alike.filter_map(|(start, &end)| path[end..].get(..end - start).filter(|it| **it == path[start..end]));
    repeats.find(|run| {
        let name = run.trim_end_matches('/');
        name.contains(char::is_alphabetic) && name.contains(['/', '.', ':']) && !name.contains([' ', '\\', '*', '|'])
    })
}

fn doubled_word<'c, 'a>(call: &'c Call<'a>) -> Option<Slip<'c, 'a>> {
    let program = call.executable()?;
    let word = match &call.arguments[1..] {
        [first, ..] if *first.text == *program.text && !call.runs(&["echo", "which", "test", "[", "man"]) => first,
        [first, second, ..] if *first.text == *second.text && call.runs(&WITH_SUBCOMMANDS) => second,
        _ => return None,
    };
    Some((&word.written, format!("`{}` is written twice in a row", shorten(&word.text, 60)), "remove one".to_owned()))
}

/// A common command with no space before its first argument.
fn fused_command<'c, 'a>(call: &'c Call<'a>) -> Option<Slip<'c, 'a>> {
    let head = &call.executable()?.written;
    let is_fused = |command: &&str| {
        let Some(rest) = head.strip_prefix("/bin/").unwrap_or(head).strip_prefix(*command) else { return false };
        rest.starts_with("./")
            || rest.starts_with("--")
            || rest.len() == 2 && rest.starts_with('-')
            || matches!(*command, "cd" | "pushd" | "source") && rest.starts_with(['$', '"', '/'])
    };
    let command =
        ["bash", "sh", "cd", "pushd", "source", "set", "make", "runner.sh", "wrapper.sh"].into_iter().find(is_fused)?;
    Some((
        head,
        format!("`{}` is taken as the name of one program", shorten(head, 40)),
        format!("put a space after `{command}`"),
    ))
}

/// An operand that ends in a flag. A flag's value that does is `intent/malformed-flag`'s.
fn fused_operand<'c, 'a>(call: &'c Call<'a>) -> Option<Slip<'c, 'a>> {
    let operands = call.arguments.iter().filter(|it| !it.is_flag() && !it.is_value && scan::contains(&it.text, "--"));
    let mut operands = operands.filter(|it| !it.written.contains([' ', '"', '\'']));
    operands.find_map(|Argument { text, .. }| {
        let at = text.find("--").filter(|at| text[..*at].ends_with(|c: char| c.is_ascii_alphanumeric()))?;
        let flag = Flag::parse(&text[at..]).filter(|flag| flag.value.is_some() || text[..at].ends_with(".sh"))?;
        let message = format!("`{}` is part of the word before it", flag.spelling);
        Some((text, message, format!("put a space before `{}`", flag.spelling)))
    })
}

/// An item of `args` that holds the next item too, since YAML joins a line that is indented further.
fn joined_item<'c, 'a>(call: &'c Call<'a>) -> Option<Slip<'c, 'a>> {
    let is_joined = |item: &&Argument| {
        scan::contains(&item.text, " - -") && item.text.node().spelling().contains('\n') && !item.text.contains('\n')
    };
    // The runners' own flags belong to `intent/malformed-flag`.
    let is_judged = |item: &&Argument| {
        call.split == Split::Items && (call.program == Program::Other || item.holds_flags() || item.name() == "env")
    };
    let item = call.arguments.iter().filter(is_judged).find(is_joined)?;
    Some((&item.text, "the next item is part of this one".to_owned(), "indent each `-` like the others".to_owned()))
}

/// A word outside one of the few vocabularies that are closed.
fn unknown_word<'c, 'a>(call: &'c Call<'a>) -> Option<Slip<'c, 'a>> {
    let (word, known, kind): (_, &[_], _) = match &*call.executable()?.text {
        "go" => (call.arguments.get(1).filter(|it| !it.text.starts_with('-'))?, &GO_COMMANDS, "a command of `go`"),
        "set" => {
            let names_option = |flag: &Argument| flag.text.starts_with(['-', '+']) && flag.text.ends_with('o');
            let mut named = call.arguments.windows(2).filter(|pair| names_option(&pair[0])).map(|pair| &pair[1]);
            (named.find(|it| !SHELL_OPTIONS.contains(&&*it.text))?, &SHELL_OPTIONS, "an option of the shell")
        }
        _ => return None,
    };
    let word = Some(&word.text).filter(|it| it.is_literal() && !it.contains(' ') && !known.contains(&&***it))?;
    Some((word, format!("`{}` is not {kind}", shorten(word, 40)), suggest(word, known.iter().copied())))
}

/// `export A = b`, `export A= b`, `export $A=b` and `$A=b`.
fn spaced_assignment<'c, 'a>(call: &'c Call<'a>) -> Option<Slip<'c, 'a>> {
    let head = call.executable().filter(|_| call.split == Split::Script)?;
    let words = if &*head.text == "export" { &call.arguments[1..] } else { &call.arguments[..1] };
    let is_name = |name: &str| {
        name.len() > 1 && name.bytes().all(|it| it.is_ascii_uppercase() || it.is_ascii_digit() || it == b'_')
    };
    words.iter().enumerate().find_map(|(at, Argument { written, .. })| {
        let (name, value) = written.split_once('=')?;
        let next = words.get(at + 1).map(|next| &next.written);
        if let Some(name) = name.strip_prefix('$').filter(|name| is_name(name)) {
            Some((written, format!("`${name}` is expanded here, not set"), "remove the `$`".to_owned()))
        } else if name.is_empty() || value.is_empty() && next.is_some_and(|next| !next.contains('=') && !is_name(next))
        {
            Some((
                written,
                "a space cuts the value off this assignment".to_owned(),
                "remove the spaces around `=`".to_owned(),
            ))
        } else {
            None
        }
    })
}
