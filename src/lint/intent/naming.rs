//! Names that say one thing while the job does another, as happens when a job is copied.

use crate::base::words::shorten;
use crate::lint::prelude::*;
use crate::model::image::Image;
use crate::model::workload::tools::{TOOLS, Trait, is_among};
use crate::model::workload::{Program, Role, Text, Workload};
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
          its name are compared with the flags and variables that decide them, and with its tab's name. A `--stage` that \
          is named after another job overwrites that job's builds. The release in a board's name or an image's tag must \
          be the job's too, and a job named `serial` or `slow` must not skip those tests.",
    bad: "# in a periodic\nname: ci-e2e-slow\n# in its container\nargs: [kubetest, --stage=gs://builds/ci/ci-e2e-fast]",
    good: "# in a periodic\nname: ci-e2e-slow\n# in its container\nargs: [kubetest, --stage=gs://builds/ci/ci-e2e-slow]",
    check: Check::Workload(|workload, report| {
        let (name, tab) = (words(workload.job.name), Text::of(workload.job.annotation("testgrid-tab-name")));
        traits(workload, &name, &tab, report);
        versions(workload, &name, &tab, report);
        foreign_binaries(workload, &name, report);
        staging(workload, report);
        release(workload, report);
        boards_and_upgrades(workload, report);
        skipped_namesakes(workload, &name, report);
    }),
    fixing: Some(Fixing::Unsafe),
    ..Rule::WAIVABLE
};

fn words(text: &str) -> Vec<&str> {
    text.split(|c: char| !c.is_ascii_alphanumeric()).collect()
}

/// The choices of one trait that some words name, as a set of bits.
fn choices<'w>(known: usize, words: impl IntoIterator<Item = &'w str>) -> u32 {
    words.into_iter().filter_map(Trait::stated_by).filter(|it| it.0 == known).fold(0, |set, it| set | it.1)
}

fn traits(workload: &Workload, name: &[&str], tab: &Text, report: &mut Report) {
    let mut stated: Vec<_> = name.iter().filter_map(|word| Some(Trait::stated_by(word)?.0)).collect();
    stated.sort_unstable();
    stated.dedup();
    let has_own_tab = !workload.job.name.ends_with(&**tab);
    for (at, known) in stated.into_iter().map(|at| (at, &TOOLS.traits[at])) {
        let named = choices(at, name.iter().copied());
        let deployers = workload
            .calls_to(Program::Kubetest2)
            .filter_map(|it| it.arguments.get(1))
            .map(|it| ("kubetest2", &it.text));
        let settings = workload.settings().chain(deployers).filter(|(setting, _)| is_among(setting, &known.settings));
        let labels = workload.job.get("labels").entries().filter(|_| is_among("preset", &known.settings));
        let (mut agrees, mut other) = (false, None);
        let values = settings.map(|(setting, value)| (setting, &**value, Ok(value)));
        for (setting, value, place) in values.chain(labels.map(|label| ("preset", label.key(), Err(label)))) {
            let chosen = choices(at, value.split(|c: char| !c.is_ascii_alphanumeric()));
            // `--stage` often repeats the job's name, so its agreement proves nothing.
            agrees |= chosen & named != 0 && setting != "stage";
            other = other.or((chosen != 0 && chosen & named == 0).then_some((setting, value, place)));
        }
        if let Some((setting, value, place)) = other.filter(|it| !agrees || it.0 == "stage") {
            let message =
                format!("`{setting}` is `{}`, but the job's name has another {}", shorten(value, 60), known.name);
            report.add(place.map_or_else(Node::key_location, Text::location), message, HELP);
        }
        let on_tab = if has_own_tab { choices(at, words(tab)) } else { 0 };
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
    let named = minors(name);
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
    let [named] = named[..] else { return };
    if spans_versions(workload.job.name) {
        return;
    }
    for (setting, value) in workload.settings().filter(|(setting, _)| is_among(setting, &TOOLS.version_settings)) {
        if matches!(minors(&words(value))[..], [minor] if minor != named) || matches!(&**value, "latest" | "ci/latest")
        {
            report.add(value, format!("`{setting}` is `{value}`, but the job's name says 1.{named}"), HELP);
        }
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

/// Tests that are compiled for another architecture, in a pod that is not placed on it.
fn foreign_binaries(workload: &Workload, name: &[&str], report: &mut Report) {
    if !name.iter().any(|word| matches!(*word, "arm64" | "amd64")) {
        return;
    }
    let spec = workload.job.get("spec");
    if name.contains(&"arm64") && !["spec", "labels", "cluster"].iter().any(|it| may_choose_arm(workload.job.get(it))) {
        let help = "add `nodeSelector: {kubernetes.io/arch: arm64}` to its `spec`, or build for arm64";
        report.add(workload.job.location(), "the job's name says arm64, and nothing else in it does", help);
    }
    if name.contains(&"arm64")
        && name.iter().any(|word| matches!(*word, "test" | "unit" | "integration" | "robustness"))
        && !name.contains(&"build")
        && let Some(architecture) = workload.variable("GOARCH").filter(|it| &***it == "arm64")
        && !["nodeSelector", "affinity"].iter().any(|field| spec.get(field).is_filled())
    {
        let help = "add `nodeSelector: {kubernetes.io/arch: arm64}` to its `spec`";
        report.add(architecture, "the job tests arm64 binaries, but does not ask for an arm64 node", help);
    }
    let selected = spec.get("nodeSelector").entry("kubernetes.io/arch");
    if matches!(selected.text(), "amd64" | "arm64") {
        let other = if selected.text() == "arm64" { "amd64" } else { "arm64" };
        if name.contains(&other) && !name.contains(&selected.text()) && !name.contains(&"build") {
            report.add(selected, format!("the job runs on {}, but its name says {other}", selected.text()), HELP);
        }
    }
}

fn staging(workload: &Workload, report: &mut Report) {
    let Some(stage) = workload.value(Program::Kubetest, "stage") else { return };
    let directory = stage.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
    if (directory.starts_with("pull-") || directory.starts_with("ci-"))
        && directory != workload.job.name
        && stage.is_literal()
    {
        let message = format!("`--stage` is named after another job, `{directory}`");
        report
            .add(&stage.part(directory), message, "end it in this job's name")
            .remedy(stage.part(directory).replaced_by(workload.job.name));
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
    let ends = workload.own_variables().filter(|it| is_among(&it.name, &TOOLS.upgrade_settings));
    for end in ends.filter(|it| differs(&it.value) && minors(&words(job.name)).len() > 1) {
        report.add(&end.value, format!("`{}` is `{}`, which is not in the job's name", end.name, end.value), HELP);
    }
}

/// A job that is named after the very tests that each of its runs skips.
fn skipped_namesakes(workload: &Workload, name: &[&str], report: &mut Report) {
    let is_negated = name.iter().any(|word| matches!(*word, "no" | "non" | "not" | "skip" | "without"));
    for tag in ["Serial", "Slow", "Disruptive", "Flaky", "Conformance"] {
        if is_negated || !name.iter().any(|word| word.eq_ignore_ascii_case(tag)) {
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

fn may_choose_arm(node: Node) -> bool {
    let texts = [node.key(), node.text()].map(|text| text.to_lowercase().replace('_', "-"));
    texts.iter().any(|text| TOOLS.arm_words.iter().any(|word| text.contains(word)))
        || node.children().any(may_choose_arm)
}

/// A job of one release of Kubernetes, with the image or on the board of another.
fn release(workload: &Workload, report: &mut Report) {
    let (job, names) = (workload.job, &workload.job.conventions.release);
    let main_repo = &job.conventions.policy.main_repo;
    let Some(checkout) = workload.checkouts.list.first().filter(|it| it.is(main_repo)) else { return };
    let only = job.branches().only;
    let branch = checkout.branch.as_deref().or(only.texts().next().filter(|_| only.items().len() == 1));
    let Some(branch) = branch.filter(|_| !spans_versions(job.name)) else { return };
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
