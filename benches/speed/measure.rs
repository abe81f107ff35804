//! Times whole processes, interleaved, so that a machine's drift falls on all alike.

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Instant;

use rayon::prelude::*;

use crate::support::Sandbox;

/// A directory that is removed before each run.
pub const FRESH: &str = "fresh";

#[derive(Clone, Copy)]
pub struct Cost {
    pub seconds: f64,
    pub mebibytes: f64,
}

pub struct Subject {
    label: &'static str,
    program: PathBuf,
    args: Vec<String>,
}

impl Subject {
    pub fn jobgen(label: &'static str, args: &[&str]) -> Self {
        Self::other(label, crate::support::binary().as_ref(), args)
    }

    pub fn other(label: &'static str, program: &Path, args: &[&str]) -> Self {
        Self { label, program: program.to_owned(), args: args.iter().map(|&arg| arg.to_owned()).collect() }
    }

    fn run(&self, sandbox: &Sandbox) -> Cost {
        let _ = std::fs::remove_dir_all(sandbox.path(FRESH));
        let mut time = sandbox.command("time");
        time.args(["--format", "%M"]).arg(&self.program).args(&self.args).stdout(Stdio::null());
        let start = Instant::now();
        let output = time.output().expect("the benchmark needs GNU time");
        let (seconds, said) = (start.elapsed().as_secs_f64(), String::from_utf8_lossy(&output.stderr));
        assert!(matches!(output.status.code(), Some(0 | 1)) && !said.contains("Traceback"), "{}: {said}", self.label);
        Cost { seconds, mebibytes: said.lines().last().unwrap().parse::<f64>().unwrap() / 1024.0 }
    }
}

/// Prints and returns each subject's median time and memory.
pub fn compare<const N: usize>(sandbox: &Sandbox, rounds: usize, subjects: [Subject; N]) -> [Cost; N] {
    let runs: Vec<[Cost; N]> = (0..rounds).map(|_| subjects.each_ref().map(|subject| subject.run(sandbox))).collect();
    println!("| Run | Seconds | Peak MiB |\n|---|---|---|");
    std::array::from_fn(|index| {
        let median = |part: fn(&Cost) -> f64| {
            let mut values: Vec<f64> = runs.iter().map(|round| part(&round[index])).collect();
            values.sort_by(f64::total_cmp);
            values[rounds / 2]
        };
        let cost = Cost { seconds: median(|cost| cost.seconds), mebibytes: median(|cost| cost.mebibytes) };
        println!("| {} | {:.2} | {:.0} |", subjects[index].label, cost.seconds, cost.mebibytes);
        cost
    })
}

pub fn yaml_files(directory: &Path) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path());
    let mut files: Vec<PathBuf> =
        paths.flat_map(|path| if path.is_dir() { yaml_files(&path) } else { vec![path] }).collect();
    files.retain(|path| path.extension().is_some_and(|extension| extension == "yaml"));
    files.sort();
    files
}

/// The floor: jobgen's parser run over the files, largest first, with its events thrown away.
pub fn bare_parse(directory: &Path) {
    let mut texts: Vec<String> =
        yaml_files(directory).par_iter().map(|path| std::fs::read_to_string(path).unwrap()).collect();
    texts.sort_by_key(|text| std::cmp::Reverse(text.len()));
    let events: usize = texts
        .iter()
        .par_bridge()
        .map(|text| granit_parser::Parser::new_from_str(text).map(Result::unwrap).count())
        .sum();
    println!("{events}");
}
