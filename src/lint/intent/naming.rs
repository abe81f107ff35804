//! Names that say one thing while the job does another, as happens when a job is copied.

use crate::base::scan;
use crate::base::words::shorten;
use crate::lint::prelude::*;
use crate::model::image::Image;
use crate::model::workload::tools::{TOOLS, Trait, is_among};
use crate::model::workload::{Argument, Build, Program, Role, Text, Workload};
use crate::syntax::grammar::go_regex::alternatives;

use super::branches::{NEAR, spans_versions};
use crate::settings::Version;

pub const RULES: &[Rule] = &[NAME_MISMATCH];

const HELP: &str = "correct whichever was left over from another job";

const NAME_MISMATCH: Rule = Rule {
    name: RuleName("intent/name-mismatch"),
    severity: Warning,
    summary: "a job's name contradicts its settings or its tab",
    why: "The job does not test what its readers think. The cloud, architecture, OS, network and version of Kubernetes in \
          its name are compared with the flags and variables that decide them, with its tab and with its boards. So is its kind: \
          a periodic is not named `pull-`. A job of a release branch must not take master's builds, nor a presubmit any but \
          its own. A `--stage` that is named after another job overwrites that job's builds. A job named `serial` or `slow` \
          must not skip those tests.",
    bad: "# in a periodic\nname: ci-e2e-slow\n# in its container\nargs: [kubetest, --stage=gs://builds/ci/ci-e2e-fast]",
    good: "# in a periodic\nname: ci-e2e-slow\n# in its container\nargs: [kubetest, --stage=gs://builds/ci/ci-e2e-slow]",
    check: Check::Workload(|workload, report| {
        let (name, tab) = (words(workload.job.name), Text::of(workload.job.annotation("testgrid-tab-name")));
        traits(workload, &name, &tab, report);
        versions(workload, &name, &tab, report);
        kind(workload.job, &name, &tab, report);
        builds(workload, &name, report);
        unplaced(workload, &name, report);
        implied_traits(workload, report);
        echoes(workload, report);
        release(workload, report);
        boards_and_upgrades(workload, report);
        skipped_namesakes(workload, &name, report);
    }),
    fixing: Some(Fixing::Unsafe),
    ..Rule::WAIVABLE
};

fn words(text: &str) -> Vec<&str> {
    let mut words = Vec::with_capacity(16);
    words.extend(scan::words(text));
    words
}

/// The choices of one trait that some words name, as a set of bits.
fn choices<'w>(known: usize, words: impl IntoIterator<Item = &'w str>) -> u32 {
    words.into_iter().filter_map(Trait::stated_by).filter(|it| it.0 == known).fold(0, |set, it| set | it.1)
}

fn traits(workload: &Workload, name: &[&str], tab: &Text, report: &mut Report) {
    let mut stated = vec![0; TOOLS.traits.len()];
    name.iter().filter_map(|word| Trait::stated_by(word)).for_each(|(at, choice)| stated[at] |= choice);
    let has_own_tab = !workload.job.name.ends_with(&**tab);
    for (at, (known, named)) in TOOLS.traits.iter().zip(stated).enumerate().filter(|(_, (_, named))| *named != 0) {
        let deployers = workload
            .calls_to(Program::Kubetest2)
            .filter_map(|it| it.arguments.get(1))
            .map(|it| ("kubetest2", &it.text));
        let selector = Text::of(workload.job.get("spec").get("nodeSelector").entry("kubernetes.io/arch"));
        // A build may run anywhere.
        let placed = Some(("nodeSelector", &selector)).filter(|_| !name.contains(&"build"));
        let settings = workload
            .settings()
            .chain(deployers)
            .chain(placed)
            .filter(|(setting, _)| is_among(setting, &known.settings));
        let labels = workload.job.labels.entries().filter(|_| is_among("preset", &known.settings));
        let (mut agrees, mut other) = (false, None);
        let values = settings.map(|(setting, value)| (setting, &**value, Ok(value)));
        for (setting, value, place) in values.chain(labels.map(|label| ("preset", label.key(), Err(label)))) {
            let chosen = choices(at, scan::words(value));
            // `--stage` often repeats the job's name, so its agreement proves nothing.
            agrees |= chosen & named != 0 && setting != "stage";
            other = other.or((chosen != 0 && chosen & named == 0).then_some((setting, value, place)));
        }
        if let Some((setting, value, place)) = other.filter(|it| !agrees || it.0 == "stage") {
            let message =
                format!("`{setting}` is `{}`, but the job's name has another {}", shorten(value, 60), known.name);
            report.add(place.map_or_else(Node::key_location, Text::location), message, HELP);
        }
        let mut boards = workload.job.annotated_boards().map(|board| (board, choices(at, scan::words(board))));
        if let Some((board, _)) = boards.find(|it| it.1 != 0).filter(|it| it.1 & named == 0)
            && boards.all(|it| it.1 & named == 0)
        {
            report.add(
                workload.job.listing_on(board),
                format!("the job is on `{board}`, but its name has another {}", known.name),
                HELP,
            );
        }
        let on_tab = if has_own_tab { choices(at, scan::words(tab)) } else { 0 };
        if on_tab != 0 && on_tab & named == 0 {
            report.add(tab, format!("the tab's name and the job's differ in their {}", known.name), HELP);
        }
    }
}

/// The minor versions of Kubernetes in some words. Smaller ones are those of other projects.
fn minors(words: &[&str]) -> Vec<u32> {
    let pairs = words.windows(2).filter(|pair| matches!(pair[0], "1" | "v1"));
    pairs.filter_map(|pair| pair[1].parse().ok()).filter(|minor| (18..100).contains(minor)).collect()
}

fn versions(workload: &Workload, name: &[&str], tab: &Text, report: &mut Report) {
    if !workload.job.name.ends_with(&**tab) {
        let on_tab = words(tab);
        let own: Vec<_> = Version::all_in(workload.job.name).collect();
        let stray = Version::all_in(tab).find(|it| !own.contains(it) && own.iter().any(|own| own.is_within(9, *it)));
        let is_default = |word: &&&str| matches!(**word, "main" | "master");
        let default = on_tab.iter().find(is_default).filter(|_| {
            !own.is_empty() && Version::all_in(tab).next().is_none() && !name.iter().any(|it| is_default(&it))
        });
        let release = Version::all_in(tab).next().filter(|_| {
            own.is_empty() && name.last().is_some_and(|it| is_default(&it)) && !on_tab.iter().any(|it| is_default(&it))
        });
        let differs = |word: &&&str| !name.contains(*word) && name.iter().any(|own| is_other_version(own, word));
        if let Some(version) = stray
            .or(release)
            .map(|it| it.to_string())
            .or(default.or(on_tab.iter().find(differs)).map(|it| it.to_string()))
        {
            report.add(tab, format!("the tab is named after `{version}`, and the job after another version"), HELP);
        }
    }
}

/// A published build of another release than the job's name or branch says.
fn builds(workload: &Workload, name: &[&str], report: &mut Report) {
    let (job, names) = (workload.job, &workload.job.conventions.release);
    let branch = workload.own_kubernetes_branch().and_then(|branch| Some((names.of_branch(branch)?.minor, "branch")));
    let expected = match minors(name)[..] {
        [named] => Some((named, "name")),
        [] => branch,
        _ => None,
    };
    if expected.is_none() && !job.is_main_presubmit() {
        return;
    }
    for (setting, value, build) in workload.builds() {
        if job.is_main_presubmit() && setting == "extract" && value.starts_with("ci/") {
            let message = format!("the presubmit tests the build `{value}`, not the pull request");
            report.add(value, message, "give `--build=quick` in its place");
        } else if let Some((minor, source)) = expected.filter(|_| !spans_versions(job.name))
            && (build == Build::Trunk || matches!(build, Build::Release(it) if it.minor != minor && it.minor >= 18))
        {
            report.add(value, format!("`{setting}` is `{value}`, but the job's {source} says 1.{minor}"), HELP);
        }
    }
}

/// The kinds of job that a word names. `pull` and `post` do so only at the start of a name.
fn kind_named(word: &str, is_first: bool) -> Option<JobKind> {
    match word.strip_suffix('s').unwrap_or(word) {
        "periodic" => Some(JobKind::Periodic),
        "presubmit" => Some(JobKind::Presubmit),
        "postsubmit" => Some(JobKind::Postsubmit),
        "pull" | "pr" if is_first => Some(JobKind::Presubmit),
        "post" if is_first => Some(JobKind::Postsubmit),
        _ => None,
    }
}

/// A name, tab or board that speaks of another kind of job, and not of this one's.
fn kind(job: &Job, name: &[&str], tab: &Text, report: &mut Report) {
    let other = |words: &[&str]| {
        let mut kinds = words.iter().enumerate().filter_map(|(at, word)| kind_named(word, at == 0));
        kinds.clone().next().filter(|_| kinds.all(|kind| kind != job.kind))
    };
    // The word for each kind starts with a `p`.
    let may_name = |text: &str| {
        scan::places(text.as_bytes(), b'p').any(|at| !text[..at].ends_with(|c: char| c.is_ascii_alphanumeric()))
    };
    let other_in = |text: &str| may_name(text).then(|| other(&words(text))).flatten();
    let own = job.kind;
    // The rest of a name may say what the job works on.
    if let Some(kind) = other(&name[..1]).filter(|_| other(name).is_some()) {
        report.add(job.location(), format!("the {own} is named like a {kind}"), HELP);
    } else if let Some(kind) = other_in(tab).filter(|_| other(name).is_none()) {
        report.add(tab, format!("the {own}'s tab is named like a {kind}'s"), HELP);
    } else if own == JobKind::Presubmit && name[0] != "ci" && tab.starts_with("ci-") {
        report.add(tab, "the presubmit's tab is named like a periodic's", HELP).tidies_if(true);
    }
    // Postsubmits often share the board of another kind.
    let boards = || job.annotated_boards().filter(|_| own != JobKind::Postsubmit);
    if let Some((board, kind)) = boards().find_map(|board| Some((board, other_in(board)?))) {
        report.add(job.listing_on(board), format!("the {own} is on `{board}`, a board for {kind}s"), HELP);
    }
}

/// Whether two words are like `containerd17` and `containerd2`.
fn is_other_version(one: &str, other: &str) -> bool {
    let [stem, other_stem] = [one, other].map(|word| word.trim_end_matches(|c: char| c.is_ascii_digit()));
    stem == other_stem
        && stem.len() > 3
        && stem != one
        && stem != other
        && !one.starts_with(other)
        && !other.starts_with(one)
}

/// A job named for Arm in which nothing chooses an Arm machine.
fn unplaced(workload: &Workload, name: &[&str], report: &mut Report) {
    // Compiling for Arm is all that a build needs.
    let runs_tests = || {
        name.iter().any(|it| matches!(*it, "test" | "unit" | "integration" | "robustness")) && !name.contains(&"build")
    };
    let is_placed =
        || ["spec", "labels", "cluster"].iter().any(|it| may_choose_arm(workload.job.get(it), runs_tests()));
    if name.contains(&"arm64")
        && !is_placed()
        && !workload.job.get("spec").get("nodeSelector").entry("kubernetes.io/arch").is_filled()
    {
        let help = "add `nodeSelector: {kubernetes.io/arch: arm64}` to its `spec`, or build for arm64";
        report.add(
            workload.job.location(),
            "the job's name says arm64, and nothing in it chooses such a machine",
            help,
        );
    }
}

/// Two flags of one program that disagree on a trait, as a machine's type may with its image.
fn implied_traits(workload: &Workload, report: &mut Report) {
    for (at, known) in TOOLS.traits.iter().enumerate().filter(|(_, it)| !it.implied.is_empty()) {
        for call in &workload.commands.calls {
            let flags = || call.flags().filter_map(|flag| Some((flag, flag.value.as_ref()?)));
            let sizes = flags().filter(|(flag, _)| matches!(flag.name(), "node-size" | "instance-type"));
            for (_, size) in sizes {
                let implied = known.implied_by(size.split(['.', '-']).next().unwrap_or_default());
                let differs = |(flag, value): &(&Argument, &Text)| {
                    let chosen =
                        if is_among(flag.name(), &known.settings) { choices(at, scan::words(value)) } else { 0 };
                    implied != 0 && chosen != 0 && chosen & implied == 0
                };
                if let Some((flag, _)) = flags().find(differs) {
                    report.add(
                        size,
                        format!("`{}` is for another {} than `{size}` machines", flag.flag(), known.name),
                        HELP,
                    );
                }
            }
        }
    }
}

fn echoes(workload: &Workload, report: &mut Report) {
    for (setting, value) in workload.settings() {
        for echo in TOOLS.echoes.iter().filter(|echo| scan::is_same(&echo.setting, setting) && value.is_literal()) {
            let is_its_kind = |text: &&str| echo.starts.iter().any(|start| text.starts_with(start));
            let source = match &echo.repeats {
                Some(other) => workload.settings().find(|it| it.0 == other).map(|it| &**it.1).filter(is_its_kind),
                None => Some(workload.job.name),
            };
            let part = value.split('/').rfind(is_its_kind).map(|part| part.strip_suffix(&echo.suffix).unwrap_or(part));
            if let Some((part, source)) = part.zip(source).filter(|(part, source)| part != source) {
                let message = format!(
                    "`{setting}` is named after `{part}`, but the job's {} is `{source}`",
                    echo.repeats.as_deref().unwrap_or("name")
                );
                // Whose project is meant, only the author knows.
                let remedy = echo.repeats.is_none().then(|| value.part(part).replaced_by(source));
                report.add(&value.part(part), message, HELP).remedy(remedy);
            }
        }
    }
}

/// A version beside those of the name, on a board or at one end of an upgrade.
fn boards_and_upgrades(workload: &Workload, report: &mut Report) {
    let job = workload.job;
    if Version::all_in(job.name).next().is_none() {
        return;
    }
    let differs = |text: &str| {
        let pairs = || Version::all_in(text).flat_map(|it| Version::all_in(job.name).map(move |own| (it, own)));
        pairs().any(|(it, own)| it.is_within(NEAR, own)) && pairs().all(|(it, own)| it != own)
    };
    for board in job.annotated_boards().filter(|it| differs(it) && job.conventions.release.of_board(it).is_none()) {
        report.add(job.listing_on(board), format!("the job is on `{board}`, but its name has another version"), HELP);
    }
    // A name with one version may give only the other end.
    let ends = workload.commands.own_variables().filter(|it| is_among(&it.name, &TOOLS.upgrade_settings));
    for end in ends.filter(|it| differs(&it.value) && minors(&words(job.name)).len() > 1) {
        report.add(&end.value, format!("`{}` is `{}`, which is not in the job's name", end.name, end.value), HELP);
    }
}

/// A job that is named after the very tests that each of its runs skips.
fn skipped_namesakes(workload: &Workload, name: &[&str], report: &mut Report) {
    if workload.selections.is_empty() {
        return;
    }
    let is_negated = || name.iter().any(|word| matches!(*word, "no" | "non" | "not" | "skip" | "without"));
    for tag in ["Serial", "Slow", "Disruptive", "Flaky", "Conformance"] {
        if !name.iter().any(|word| word.eq_ignore_ascii_case(tag)) || is_negated() {
            continue;
        }
        let is_tag = |it: &&str| it.strip_prefix(r"\[").and_then(|it| it.strip_suffix(r"\]")) == Some(tag);
        let skips = workload.selections.iter().map(|selection| {
            // With a focus on them, `intent/skip-cancels-focus` has more to say.
            let is_focused = selection.filters.iter().any(|it| it.role != Role::Skip && it.text.contains(tag));
            let mut skips = selection.with_role(Role::Skip).filter(|_| !is_focused);
            skips.find_map(|skip| Some(skip.part(alternatives(skip).into_iter().find(is_tag)?)))
        });
        if let Some(skip) = skips.collect::<Option<Vec<_>>>().as_ref().and_then(|skips| skips.first()) {
            report.add(skip, format!("the job is named after `[{tag}]` tests, and skips them"), HELP);
        }
    }
}

fn may_choose_arm(node: Node, runs_tests: bool) -> bool {
    let texts = [node.key(), node.text()].map(|text| text.to_lowercase().replace('_', "-"));
    let only_compiles = runs_tests && node.get("name").text() == "GOARCH";
    texts.iter().any(|text| TOOLS.arm_words.iter().any(|word| text.contains(word)))
        || !only_compiles && node.children().any(|child| may_choose_arm(child, runs_tests))
}

/// A job of one release of Kubernetes, with the image or on the board of another.
fn release(workload: &Workload, report: &mut Report) {
    let (job, names) = (workload.job, &workload.job.conventions.release);
    let Some(branch) = workload.own_kubernetes_branch().filter(|_| !spans_versions(job.name)) else { return };
    let release = names.of_branch(branch);
    if release.is_none() && branch != job.conventions.trunk() {
        return;
    }
    for image in workload.commands.launches.iter().filter(|it| it.image.is_some()).map(|it| it.container.image()) {
        let variant = Image::parse(image.text()).variant().and_then(|variant| names.parse(variant));
        if let Some(variant) = variant.filter(|variant| Some(*variant) != release) {
            report.add(
                image,
                format!("the image is for Kubernetes {variant}, but the job's branch is `{branch}`"),
                HELP,
            );
        }
    }
    for board in job.annotated_boards().filter(|it| names.of_board(it).is_some_and(|it| Some(it.0) != release)) {
        report.add(job.listing_on(board), format!("the job is on `{board}`, but its branch is `{branch}`"), HELP);
    }
}
