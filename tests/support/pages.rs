//! Runs the commands that a page of the manual shows.
//!
//! A page's `sh` and `console` blocks run in order. In a `console` block a line that starts with `$ ` is a command, which
//! must exit 0 unless it ends in `# exits N`. Any other line must appear in its output, where `…` stands for any text.

use std::path::Path;
use std::process::Command;

use crate::support::{Run, Sandbox, binary};

pub fn blocks<'p>(page: &'p str, language: &str) -> Vec<&'p str> {
    page.split(&format!("```{language}\n")).skip(1).map(|rest| rest.split("```").next().unwrap()).collect()
}

/// With jobgen on the path.
pub fn shell(sandbox: &Sandbox, script: &str) -> Command {
    let (binaries, mut shell) = (Path::new(binary()).parent().unwrap(), sandbox.command("bash"));
    shell.args(["-ec", script]).env("PATH", format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap()));
    shell.env("HOME", &sandbox.root);
    shell
}

pub fn follow(path: &str, page: &str, shell: impl Fn(&str) -> Command) {
    // `cargo test` is what runs this.
    let scripts = blocks(page, "sh").into_iter().flat_map(str::lines).filter(|line| !line.starts_with("cargo test"));
    let scripts: Vec<String> = scripts.map(|line| format!("$ {line}")).collect();
    let mut output = String::new();
    for line in scripts.iter().map(String::as_str).chain(blocks(page, "console").into_iter().flat_map(str::lines)) {
        let Some(command) = line.strip_prefix("$ ") else {
            let shown = Vec::from_iter(line.trim().split('…').map(regex::escape)).join(".*");
            assert!(regex::Regex::new(&shown).unwrap().is_match(&output), "{path}: {line:?} is not in\n{output}");
            continue;
        };
        let run = Run::of(&mut shell(&command.replace("cargo run --", "jobgen")));
        let expected = command.rsplit_once("# exits ").map_or(0, |(_, code)| code.parse().unwrap());
        output = run.stdout + &run.stderr;
        assert_eq!(run.code, expected, "{path}: {command}\n{output}");
    }
}
