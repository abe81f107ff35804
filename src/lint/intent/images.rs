//! What a job expects of its image and of the daemon that the image can start.

use crate::base::scan;
use crate::lint::prelude::*;
use crate::model::image::Image;
use crate::model::workload::tools::{TOOLS, is_among};
use crate::model::workload::{Call, Cloner, Facility, Launch, Need, Text, Workload};

pub const RULES: &[Rule] = &[NOT_IN_IMAGE, DOCKER_NOT_STARTED, NEEDS_PRIVILEGE, IMAGE_TAG];

const NOT_IN_IMAGE: Rule = Rule {
    name: RuleName("intent/not-in-image"),
    severity: Warning,
    summary: "the command is not in the job's image",
    why: "kubekins-e2e holds `runner.sh` and krte holds `wrapper.sh`. Docker's official images hold neither, nor \
          Docker, kind or a cloud's client. The image builder starts with `/run.sh`. After a command that may install \
          something, only the wrappers are judged.",
    bad: "# in the container of a periodic\nimage: gcr.io/k8s-staging-test-infra/krte:v1",
    good: "# in the container of a periodic\nimage: gcr.io/k8s-staging-test-infra/krte:v1\ncommand: [wrapper.sh]",
    check: Check::Workload(|workload, report| {
        workload.commands.launches.iter().for_each(|launch| _ = not_in_image(workload, launch, report));
    }),
    fixing: Some(Fixing::Unsafe),
    ..Rule::WAIVABLE
};

/// Commands that put nothing on `PATH`.
const INERT: [&str; 9] = ["runner.sh", "wrapper.sh", "env", "set", "cd", "echo", "mkdir", "pushd", "exec"];

fn not_in_image(workload: &Workload, launch: &Launch, report: &mut Report) -> Option<()> {
    let (image, calls) = (launch.image?, workload.commands.calls_of(launch));
    let untouched = calls.iter().take_while(|call| call.runs(&INERT)).count();
    // A shell that is given a script is no call of its own.
    let shell = workload.commands.scripts.iter().map(|it| &it.shell).find(|it| launch.container.node.holds(it.node()));
    let programs = calls.iter().enumerate().filter_map(|(at, call)| Some((at, &Call::executable(call)?.text)));
    for (at, path) in
        shell.filter(|it| it.node().text().len() == it.len()).map(|it| (0, it)).into_iter().chain(programs)
    {
        let name = scan::last_part(path, b'/');
        let is_of_image =
            path.len() == name.len() || ["/usr/", "/bin/", "/workspace/s"].iter().any(|it| path.starts_with(it));
        let meant = match name {
            "runner.sh" | "wrapper.sh" if is_of_image && image.wrapper.as_deref() != Some(name) => {
                image.wrapper.as_deref().or(image.entry.as_deref())
            }
            "runner.sh" | "wrapper.sh" if path.strip_prefix('/') == Some(name) => image.wrapper.as_deref(),
            _ if at == 0
                && image
                    .entry
                    .as_ref()
                    .is_some_and(|it| it.strip_prefix('/') == Some(path.trim_start_matches("./"))) =>
            {
                image.entry.as_deref()
            }
            _ if at <= untouched && is_of_image && is_among(name, &image.lacks) => {
                (name == "python").then_some("python3")
            }
            _ => continue,
        };
        let help = meant.map_or("use an image that has it, or do without it".to_owned(), |it| format!("write `{it}`"));
        report.add(path, format!("the image has no `{path}`"), help).remedy(meant.map(|it| path.replaced_by(it)));
    }
    Some(())
}

const DOCKER_NOT_STARTED: Rule = Rule {
    name: RuleName("intent/docker-not-started"),
    severity: Warning,
    summary: "Docker is used or asked for, and nothing starts it",
    why: "The daemon is started by the image's `runner.sh` or `wrapper.sh`, and only under `preset-dind-enabled`. A job \
          needs both to run `docker` or `kind`, or to build a release of Kubernetes.",
    bad: "# in the container of a periodic\nimage: gcr.io/k8s-staging-test-infra/kubekins-e2e:v1\nargs: [kind, create, cluster]",
    good: "# in a periodic\nlabels: {preset-dind-enabled: \"true\"}\n# in its container\n\
           image: gcr.io/k8s-staging-test-infra/kubekins-e2e:v1\nargs: [kind, create, cluster]",
    check: Check::Workload(|workload, report| {
        if let [launch] = &workload.commands.launches[..] {
            docker_not_started(workload, launch, report);
        }
    }),
    ..Rule::KUBERNETES_ONLY
};

pub(super) const DIND: &str = "preset-dind-enabled";

/// Whether the label, another preset or the job's `env` tells the wrapper to start Docker.
pub(super) fn asks_for_docker(job: &Job) -> bool {
    let asks = |it: Node| it.get("name").text() == "DOCKER_IN_DOCKER_ENABLED" && it.get("value").text() == "true";
    job.label(DIND).text() == "true" || job.with_presets(job.first_container().node, "env").any(asks)
}

fn docker_not_started(workload: &Workload, launch: &Launch, report: &mut Report) {
    let (Some(image), job) = (launch.image, workload.job) else { return };
    let is_asked_for =
        asks_for_docker(job) || workload.variable("DOCKER_IN_DOCKER_ENABLED").is_some_and(|value| &**value == "true");
    let has_its_own = || workload.variable("DOCKER_HOST").is_some() || workload.runs(&["dockerd", "service"]);
    // Prow starts the items of a decorated job itself, whatever the image's entry point.
    let first = launch.container.words().next().filter(|_| job.decorate || launch.container.command().is_filled());
    let user = first_in_need(workload, launch, Facility::Docker);
    let Some(wrapper) = &image.wrapper else {
        if let Some(user) = user.filter(|_| !launch.is_wrapped && image.entry.is_none() && !has_its_own()) {
            report.add(
                user,
                format!("`{user}` needs Docker, which this image cannot start"),
                "use kubekins-e2e or krte",
            );
        }
        return;
    };
    if is_asked_for
        && !launch.is_wrapped
        && let Some(first) = first
        && !has_its_own()
    {
        let help = format!("put `{wrapper}` first in `command`, or remove `{DIND}` if the job needs no Docker");
        report
            .add(first, format!("Docker is not started, because the command bypasses `{wrapper}`"), help)
            .tidies_if(user.is_none());
    } else if !is_asked_for {
        let mounts = Some(job.label("preset-kind-volume-mounts")).filter(|label| label.text() == "true");
        let user = user.map(|it| (it.location(), &**it)).or(mounts.map(|it| (it.key_location(), it.key())));
        // A fragment may lack the preset that starts it.
        let may_be_asked_for =
            || !workload.repository.is_checkout() && job.labels.entries().any(|it| it.key().contains("dind"));
        if let Some((at, user)) = user.filter(|_| !has_its_own() && !may_be_asked_for()) {
            let help =
                format!("add the label `{DIND}: \"true\"`, and start through `{wrapper}` in a privileged container");
            report.add(at, format!("`{user}` needs Docker here, which the job does not ask for"), help);
        }
    }
}

fn first_in_need<'w, 'a>(workload: &'w Workload<'a>, launch: &Launch, facility: Facility) -> Option<&'w Text<'a>> {
    let mut own = workload.demands.iter().filter(|demand| demand.call.is_none_or(|call| launch.calls.contains(&call)));
    own.find(|demand| *demand.need == Need::Pod(facility)).map(|demand| &demand.cause)
}

const NEEDS_PRIVILEGE: Rule = Rule {
    name: RuleName("intent/needs-privilege"),
    severity: Warning,
    summary: "a command needs a privileged container",
    why: "An ordinary container cannot mount a file system, use FUSE, load a module or change the kernel's settings.",
    bad: "# in the container of a periodic\nargs: [modprobe, ip_vs]",
    good: "# in the container of a periodic\nargs: [modprobe, ip_vs]\nsecurityContext: {privileged: true}",
    check: Check::Workload(|workload, report| {
        for launch in workload.commands.launches.iter().filter(|_| workload.checkouts.cloner != Cloner::Bootstrap) {
            let Some(user) = first_in_need(workload, launch, Facility::Privilege) else { continue };
            let security = launch.container.node.get("securityContext");
            if !security.get("privileged").is_true() && !security.get("capabilities").is_filled() {
                let message = format!("what `{user}` sets up here works only in a privileged container");
                report.add(user, message, "give the container `securityContext: {privileged: true}`");
            }
        }
    }),
    ..Rule::WAIVABLE
};

const IMAGE_TAG: Rule = Rule {
    name: RuleName("intent/image-tag"),
    severity: Warning,
    summary: "an image has lost its tag, or its tag's date does not fit its commit",
    why: "An image with no tag, such as `python3.7`, means a `latest` that moves or does not exist. A tag such as \
          `v20260810-7619858115` is one build, so a commit that most jobs know under another date is probably mistyped.",
    bad: "# in the container of a periodic\nimage: python3.7",
    good: "# in the container of a periodic\nimage: python:3.7",
    count: Some(|job, tally| {
        for (repository, commit, date) in job.containers().filter_map(|it| build_of(it.image().text())) {
            tally.add(commit).add(repository).add(date);
        }
    }),
    is_of_setup: true,
    check: Check::AnyJob(image_tag),
    fixing: Some(Fixing::Unsafe),
    ..Rule::WAIVABLE
};

fn image_tag(job: &Job, context: &Context, report: &mut Report) {
    for at in job.containers().map(|it| it.image()) {
        let image = at.text();
        let misdated = || {
            let (repository, commit, date) = build_of(image)?;
            let dates = context.tally(report.rule()).of(commit).of(repository);
            let (uses, usual) = dates.parts().map(|(date, it)| (it.count, date)).max()?;
            let message = || format!("other jobs know commit `{commit}` of this image as `{usual}`, not `{date}`");
            let exists = || context.facts.is_some_and(|facts| facts.has_image(image));
            (uses >= 10 * dates.of(date).count && !exists()).then(|| (message(), Some(image.replace(date, usual))))
        };
        let Some((message, meant)) = misnamed(image).or_else(|| untagged(image)).or_else(misdated) else { continue };
        let help = meant.as_ref().map_or("add `:` and a version".to_owned(), |meant| format!("write `{meant}`"));
        let remedy = meant.as_ref().map(|meant| Remedy::replace(at, image, meant));
        report.add(at, message, help).remedy(remedy).tidies_if(meant.is_none());
    }
}

fn misnamed(image: &str) -> Option<(String, Option<String>)> {
    let repository = Image::parse(image).repository;
    let name = scan::last_part(repository, b'/');
    let name = if repository[..repository.len() - name.len()].ends_with("library/") { name } else { repository };
    let meant =
        [&repository[..repository.len() - name.len()], TOOLS.misnamed_images.get(name)?, &image[repository.len()..]];
    Some((format!("no official image is named `{name}`"), Some(meant.concat())))
}

fn untagged(image: &str) -> Option<(String, Option<String>)> {
    // One plain word, such as `golang`, is an official image, and those have a `latest`.
    let is_official = !image.contains(['/', '.']);
    let is_untagged = !is_official && Image::parse(image).tag.is_empty() && !image.contains(['@', '$', '{']);
    let name = is_untagged.then(|| image.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'))?;
    let meant =
        image[name.len()..].contains('.').then(|| format!("{}:{}", name.trim_end_matches('-'), &image[name.len()..]));
    let meant = meant.filter(|meant| TOOLS.image(Image::parse(meant)).is_some());
    Some((format!("`{image}` has no tag, so it means `latest`"), meant))
}

/// The repository, commit and date of an image with a tag such as `v20260810-7619858115-master`.
fn build_of(image: &str) -> Option<(&str, &str, &str)> {
    let image = Image::parse(image);
    Some((image.repository, image.commit()?, image.date()?))
}
