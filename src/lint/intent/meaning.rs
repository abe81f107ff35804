//! Scripts that parse, and mean something else than they seem to.

use super::command_line::is_read_later;
use crate::lint::prelude::*;
use crate::model::workload::tools::TOOLS;
use crate::model::workload::{Call, Prefix, Program, Script, Split, Text, Variable, Workload};
use crate::syntax::grammar::shell::is_in_name;

pub const RULES: &[Rule] = &[SHELL_MEANING, SWALLOWED_FAILURE];

const SHELL_MEANING: Rule = Rule {
    name: RuleName("intent/shell-meaning"),
    severity: Warning,
    summary: "a script's `$`, array or command does not mean what it seems to",
    why: "`A=PULL_REFS` assigns the name, not the value. `$list` is only the first element of an array. A line that starts \
          with `$ ` runs a command named `$`. In `A=b run $A` the argument is expanded before `A` is set, and a bare `A=b` \
          reaches no program. Single quotes expand nothing. Debian's `sh` has no `source`, `pushd` or `[[`.",
    bad: "# in the container of a periodic\nargs: [bash, -c, 'dirs=(a b); ls $dirs']",
    good: "# in the container of a periodic\nargs: [bash, -c, 'dirs=(a b); ls ${dirs[@]}']",
    check: Check::Workload(|workload, report| {
        for script in &workload.commands.scripts {
            arrays_as_scalars(script, report);
            for head in script.heads.iter().filter(|head| script.text.get((*head).clone()) == Some("$")) {
                let help = "remove it, or write `#` for a comment";
                report.add(&script.text.slice(head.clone()), "`$` is run as a command", help);
            }
        }
        lost_dollars(workload, report);
        workload.commands.prefixes.iter().for_each(|prefix| _ = set_too_late(workload, prefix, report));
        bash_in_sh(workload, report);
        never_exported(workload, report);
        single_quoted(workload, report);
    }),
    fixing: Some(Fixing::Unsafe),
    ..Rule::WAIVABLE
};

fn lost_dollars(workload: &Workload, report: &mut Report) {
    let script_of = |node: Node| workload.commands.scripts.iter().find(|script| script.text.node().holds(node));
    let is_item = |node: Node| workload.job.containers().any(|it| it.args().holds(node) || it.command().holds(node));
    // Only Prow's variables and the job's own with an underscore are sure to be no ordinary words.
    let is_known = |name: &str| {
        name.len() > 5
            && !name.contains(char::is_lowercase)
            && (TOOLS.is_set_by_prow(name) || name.contains('_') && workload.variable(name).is_some())
    };
    for (setting, value) in workload
        .settings()
        .filter(|(_, value)| value.starts_with(|c: char| c.is_ascii_uppercase() || c == '{' || c == '('))
    {
        let written = value.split('/').next().unwrap_or_default();
        let name = written.trim_matches(['{', '}', '(', ')']);
        // A setting that takes the names of variables says so, or lists the job's own.
        let takes_names = || ["env", "var", "images"].iter().any(|it| setting.to_lowercase().contains(it));
        if is_known(name) && name != setting && !takes_names() {
            let meant = match script_of(value.node()) {
                Some(_) => Some(format!("${{{name}}}")),
                None => (is_item(value.node()) && workload.is_in_env(name)).then(|| format!("$({name})")),
            };
            let help = meant.as_ref().map_or("write the value itself".to_owned(), |meant| format!("write `{meant}`"));
            report
                .add(value, format!("`{setting}` is set to the word `{written}`, not to its value"), help)
                .remedy(meant.map(|meant| value.part(written).replaced_by(&meant)));
        }
    }
    let operands =
        workload.commands.calls.iter().filter(|call| call.split == Split::Script).flat_map(|call| &call.arguments);
    for word in operands.filter(|it| !it.is_value).map(|it| &it.text).filter(|it| it.starts_with(['{', 'G', 'A'])) {
        let head = word.split('/').next().unwrap_or_default();
        let name = head.trim_matches(['{', '}']);
        if is_known(name) && word.len() > name.len() {
            let meant = format!("${{{name}}}");
            report
                .add(word, format!("`{head}` is a word here, not the variable's value"), format!("write `{meant}`"))
                .remedy(word.part(head).replaced_by(&meant));
        }
    }
}

fn set_too_late(workload: &Workload, prefix: &Prefix, report: &mut Report) -> Option<()> {
    let (name, _) = prefix.assignment.split_once('=').filter(|_| prefix.split == Split::Script)?;
    let setters = workload.commands.variables.iter().filter(|Variable { name: other, .. }| &**other == name);
    let calls = workload.commands.calls[prefix.calls.clone()].iter().filter(|call| call.split == Split::Script);
    let reads = |word: &&Text| !word.contains('\'') && word.variables_read().any(|(read, _)| read == name);
    // A nested shell expands its own script.
    let mut words = calls
        .flat_map(|call| &call.arguments)
        .map(|it| &it.written)
        .filter(|it| it.node().holds(prefix.assignment.node()));
    let word = words
        .find(reads)
        .filter(|_| setters.count() == 1 && workload.commands.scripts.len() == 1 && !TOOLS.is_set_by_prow(name))?;
    let message = format!("`${name}` is expanded before the assignment in front of its command sets it");
    report.add(word, message, "make the assignment a command of its own");
    Some(())
}

/// A bare assignment that nothing in the script reads was meant for the programs after it.
fn never_exported(workload: &Workload, report: &mut Report) {
    let commands = &workload.commands;
    // The shell reads these itself, or the image has exported them.
    let is_ambient = |name: &str| name.starts_with("GO") || ["HOME", "PATH", "SECONDS"].contains(&name);
    let shares_all = |call: &Call| {
        let is_option = |word: &str| word == "allexport" || word.starts_with('-') && word.contains('a');
        call.runs(&["source", ".", "eval"])
            || call.runs(&["set"]) && call.arguments.iter().any(|it| is_option(&it.text))
    };
    for Variable { name, value, .. } in commands.variables.iter().filter(|it| it.is_local && it.name.len() > 3) {
        // A substitution may be run for its effect.
        if !name.contains(char::is_lowercase)
            && !value.contains("$(")
            && name.node().text().matches(&**name).nth(1).is_none()
            && !is_ambient(name)
            && !workload.is_in_env(name)
            && !commands.calls.iter().any(shares_all)
        {
            report
                .add(name, format!("`{name}` is neither read nor exported"), "put `export` before it, or remove it")
                .remedy(name.replaced_by(&format!("export {name}")));
        }
    }
}

fn single_quoted(workload: &Workload, report: &mut Report) {
    let calls = workload.commands.calls.iter().filter(|call| call.split == Split::Script);
    for flag in calls.flat_map(Call::flags).filter(|flag| flag.written.ends_with('\'') && !is_read_later(flag)) {
        let quoted = flag.written.split_once('=').and_then(|(_, value)| flag.written.part(value).inside_quotes());
        let Some(value) = quoted.filter(|it| !it.contains(['\'', '"', '\\', '`', ' '])) else { continue };
        let is_set = |name: &str| TOOLS.is_set_by_prow(name) || workload.variable(name).is_some();
        if let Some((name, _)) = value.variables_read().find(|(name, bracket)| *bracket != Some('(') && is_set(name)) {
            let message = format!("`${name}` is not expanded inside the single quotes of `{}`", flag.flag());
            let remedy = flag.written.replaced_by(&flag.written.replace('\'', "\""));
            report.add(&value, message, "use double quotes").remedy(remedy);
        }
    }
}

fn bash_in_sh(workload: &Workload, report: &mut Report) {
    let [launch] = &workload.commands.launches[..] else { return };
    for script in workload.commands.scripts.iter().filter(|it| matches!(&*it.shell, "sh" | "/bin/sh")) {
        let image = launch.container.image().text();
        let is_debian = launch.image.is_some()
            && !["alpine", "busybox", "gcb-", "image-builder"].iter().any(|it| image.contains(it));
        let mut heads = script.heads.iter().map(|head| script.text.slice(head.clone()));
        let command = heads.find(|head| matches!(&**head, "source" | "pushd" | "declare" | "shopt"));
        let test = || script.text.matches("[[ ").next().map(|test| script.text.part(test.trim_end()));
        if let Some(word) = command.or_else(test).filter(|_| is_debian) {
            report
                .add(&word, format!("the image's `sh` has no `{word}`"), "run the script with `bash`")
                .remedy(script.shell.replaced_by("bash"));
        }
    }
}

fn arrays_as_scalars(script: &Script, report: &mut Report) {
    let text = &script.text;
    for at in memchr::memchr_iter(b'(', text.as_bytes()).filter_map(|at| Some(text[..at].strip_suffix('=')?.len())) {
        let before = text[..at].trim_end_matches(is_in_name);
        let name = &text[before.len()..at];
        if name.is_empty() || !before.is_empty() && !before.ends_with([' ', '\n', ';']) {
            continue;
        }
        let is_scalar = |rest: &&str| match rest.strip_prefix('{') {
            Some(inside) => inside.strip_prefix(name).is_some_and(|it| it.starts_with('}')),
            None => rest.strip_prefix(name).is_some_and(|it| !it.starts_with(is_in_name)),
        };
        if let Some(rest) = text[at..].split('$').skip(1).find(is_scalar) {
            let used = text.part(&rest.trim_start_matches('{')[..name.len()]);
            let help = format!("write `\"${{{name}[@]}}\"`, or `${{{name}[0]}}` if that is meant");
            let written = match rest.starts_with('{') {
                true => text.part(&rest[..name.len() + 2]),
                false => used.clone(),
            };
            report
                .add(&used, format!("`${name}` is only the first element of the array"), help)
                .remedy(written.replaced_by(&format!("{{{name}[@]}}")));
        }
    }
}

const SWALLOWED_FAILURE: Rule = Rule {
    name: RuleName("intent/swallowed-failure"),
    severity: Warning,
    summary: "a script goes on after its tests fail, and can pass",
    why: "Without `set -e` a script's result is that of its last command, and without `pipefail` a pipeline's is too. \
          Even with `set -e`, a failure before `&&` only skips the rest of that list. A script that reads `$?` is taken to handle \
          failures itself.",
    bad: "# in the container of a periodic\nargs: [bash, -c, 'make test; echo done']",
    good: "# in the container of a periodic\nargs: [bash, -c, 'set -e; make test; echo done']",
    check: Check::Workload(|workload, report| {
        let scripts = workload.commands.scripts.iter().filter(|it| it.fault.is_none() && it.steps.len() > 1);
        scripts.for_each(|script| swallowed_failure(workload, script, report));
    }),
    fixing: Some(Fixing::Unsafe),
    ..Rule::WAIVABLE
};

fn swallowed_failure(workload: &Workload, script: &Script, report: &mut Report) {
    let calls = &workload.commands.calls;
    let is_errexit =
        |word: &str| word == "errexit" || word.starts_with('-') && !word.starts_with("--") && word.contains('e');
    let mut stops = script.options.iter().any(|option| is_errexit(option));
    for (number, (range, end)) in script.steps.iter().enumerate() {
        let step = &calls[range.clone()];
        let sets = |call: &Call| call.runs(&["set"]) && call.arguments.iter().any(|it| is_errexit(&it.text));
        // A sourced file may set it, and what is `exec`ed is the script's last command.
        stops |= step.iter().any(|call| sets(call) || call.runs(&["source", ".", "exec"]));
        let Some(test) = step.iter().find(|call| is_test(call)).and_then(Call::executable) else { continue };
        let after = |end: usize| script.text[end..].trim_start_matches([' ', '\t']).trim_start_matches("2>&1 ");
        let is_piped = after(*end).starts_with("| ")
            && !script.options.iter().chain([&script.text]).any(|it| it.contains("pipefail"));
        let last =
            (number..script.steps.len()).find(|at| !after(script.steps[*at].1).starts_with("&&")).unwrap_or(number);
        let rest = after(script.steps[last].1);
        // A line that lost its backslash has a rule of its own.
        let goes_on =
            rest.starts_with(['\n', ';']) && !rest[1..].trim_start().starts_with('-') && last + 1 < script.steps.len();
        if !is_piped && (!goes_on || stops && last == number) {
            continue;
        }
        let option = if is_piped { Some("pipefail") } else { (last == number).then_some("errexit") };
        if !["$?", "PIPESTATUS", " ERR"].iter().any(|it| script.text.contains(it)) {
            let help = option.map_or("give it a line of its own, after `set -o errexit`".to_owned(), |option| {
                format!("start the script with `set -o {option}`")
            });
            let remedy = option.zip(script.heads.iter().min_by_key(|head| head.start)).and_then(|(option, head)| {
                let (before, head) = (&script.text[..head.start], script.text.slice(head.clone()));
                let joint = if script.text.trim_end().contains('\n') { "\n" } else { "; " };
                let is_first = before.lines().all(|line| line.trim().is_empty() || line.starts_with('#'));
                is_first.then(|| head.replaced_by(&format!("set -o {option}{joint}{head}")))
            });
            report
                .add(&test.text, format!("a failure of `{}` does not fail the script", test.text), help)
                .remedy(remedy);
            return;
        }
    }
}

fn is_test(call: &Call) -> bool {
    let mut operands = call.arguments.iter().skip(1).map(|it| &*it.text).filter(|it| !it.contains(['=', '/']));
    let is_check = |target: &str| {
        let mut words = target.split(['-', '_']);
        words.clone().any(|word| matches!(word, "test" | "verify" | "lint" | "e2e"))
            && !words.any(|word| {
                matches!(
                    word,
                    "install" | "build" | "setup" | "image" | "images" | "clean" | "deps" | "bootstrap" | "prepare"
                )
            })
    };
    match call.program {
        Program::Kubetest2 => call.flag("test").is_some(),
        Program::Kubetest | Program::NodeMake | Program::Ginkgo | Program::ClusterSuite => true,
        _ if call.executable().and_then(|it| it.base_name().strip_suffix(".sh")).is_some_and(is_check) => true,
        _ => call.runs(&["make"]) && operands.any(is_check) || call.runs(&["go"]) && operands.next() == Some("test"),
    }
}
