//! Checkouts and settings that are given twice.

use rustc_hash::FxHashMap;

use super::flag_names::KnownFlags;
use crate::lint::prelude::*;
use crate::lint::prow::conflict::repeats;
use crate::model::flags::Members;
use crate::model::workload::{Argument, Call, Cloner, Program, Workload};

pub const RULES: &[Rule] = &[DUPLICATE_SETTING];

/// Up to Kubernetes 1.24, Ginkgo kept only the last focus and the last skip.
const JOINS_FILTERS: u32 = 25;

const DUPLICATE_SETTING: Rule = Rule {
    name: RuleName("intent/duplicate-setting"),
    summary: "two refs share a directory, or a flag is given twice",
    why: "Two clones into one directory fail the job as it starts; a presubmit's or postsubmit's own repository counts. \
          Of two values for one flag the first is silently lost, and of two `workdir`s the second, which are \
          warnings. Flags that are lists may repeat, and so may a focus or skip from Kubernetes 1.25, but no gate.",
    bad: "# in a presubmit of example/app\nextra_refs:\n- {org: example, repo: app, base_ref: main}",
    good: "# in a presubmit of example/app\nextra_refs:\n- {org: example, repo: tools, base_ref: main}",
    check: Check::Workload(|workload, report| {
        duplicate_checkouts(workload, report);
        workload.commands.calls.iter().for_each(|call| duplicate_flags(call, workload, report));
    }),
    ..Rule::WAIVABLE
};

fn duplicate_checkouts(workload: &Workload, report: &mut Report) {
    let checkouts = &workload.checkouts;
    if checkouts.cloner == Cloner::Unknown || checkouts.list.len() < 2 {
        return;
    }
    let mut starts = checkouts.list.iter().filter(|checkout| checkout.node.get("workdir").is_true());
    if let (Some(first), Some(second)) = (starts.next(), starts.next()) {
        let message = format!("`workdir` is set twice, and the job starts in {}", first.repo);
        report.add(second.node.get("workdir"), message, "keep it on one ref").severity(Warning);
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

fn duplicate_flags(call: &Call, workload: &Workload, report: &mut Report) {
    let is_lost = |flag: &Argument| match flag.name() {
        "env" => call.program == Program::Kubetest && setting(flag) != "env",
        "focus" | "skip" | "ginkgo.focus" | "ginkgo.skip" => {
            call.program != Program::Other && workload.kubernetes_minor().is_some_and(|minor| minor < JOINS_FILTERS)
        }
        name => KnownFlags::of(call).is_single_valued(name),
    };
    // After a bare `--` the flags are another program's.
    let own = call.arguments.iter().take_while(|argument| &*argument.text != "--");
    let mut before = FxHashMap::default();
    for (first, flag) in repeats(own.filter(|argument| argument.is_flag()), setting) {
        let earlier = before.insert(setting(flag), flag).unwrap_or(first);
        // A variable that is set twice to one value loses nothing.
        let message = if is_lost(flag) && (flag.name() != "env" || *earlier.text != *flag.text) {
            format!("`--{}` is given to {} twice", setting(flag), call.program.name())
        } else if let Some(gate) = gate_of_both(earlier, flag) {
            format!("`--{}` gives `{gate}` to {} twice", flag.name(), call.program.name())
        } else {
            continue;
        };
        report
            .add(&flag.written, message, "keep one, with everything that is meant in its value")
            .related(&earlier.written, "first given here")
            .tidies_if(*earlier.text == *flag.text && earlier.value.as_deref() == flag.value.as_deref())
            .severity(Warning);
    }
}

/// Lists of gates add up, but each gate has one value.
fn gate_of_both<'f>(earlier: &'f Argument, later: &'f Argument) -> Option<&'f str> {
    let gates = |flag: &'f Argument| {
        Members::parse(flag.name(), flag.value.as_ref().filter(|_| flag.name().ends_with("feature-gates"))?)
    };
    let (earlier, later) = (gates(earlier)?, gates(later)?);
    later.pairs.into_iter().map(|(gate, _)| gate).find(|gate| earlier.has(gate))
}

/// A flag's name, or `env=NAME`.
fn setting<'f>(flag: &'f Argument) -> &'f str {
    match flag.text.strip_prefix("--env=").and_then(|assignment| assignment.find('=')) {
        Some(length) => &flag.text["--".len().."--env=".len() + length],
        None => flag.name(),
    }
}
