//! The files that a node test boots its machines from, judged at their own lines.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::base::source::{Location, SourceFile};
use crate::base::words::{nearest, quoted};
use crate::lint::prelude::*;
use crate::model::workload::{Cgroup, Flaw, Ignition, Repository, Workload, meant_path};
use crate::syntax::grammar::go_regex::GoRegex;
use crate::syntax::yaml::Document;

pub const RULES: &[Rule] = &[BROKEN_MACHINE, STALE_IGNITION, UNPINNED_MACHINE];

/// The ways to choose an OS image, and then the other fields that the launcher reads.
const FIELDS: [&str; 9] = [
    "image",
    "image_family",
    "image_regex",
    "image_description",
    "kernel_arguments",
    "project",
    "metadata",
    "machine",
    "resources",
];

/// Reports what `judge` finds in one of the job's files. It runs once for all the jobs that share the file.
fn report_flaws(
    workload: &Workload,
    report: &mut Report,
    path: &str,
    judge: fn(&Arc<SourceFile>, &str, &Repository) -> Vec<Flaw>,
) {
    let Some(config) = &workload.image_config else { return };
    for flaw in workload.repository.flaws(report.rule(), path, judge).iter() {
        report.add(flaw.at.clone(), &flaw.message, &flaw.help).related(&config.written, "the job boots it from here");
    }
}

fn ignition_files<'w>(workload: &'w Workload) -> impl Iterator<Item = &'w str> {
    let files = workload.machines().iter().flat_map(|machine| &machine.files);
    files.filter(|path| path.ends_with(".ign")).filter_map(|path| meant_path(path))
}

const BROKEN_MACHINE: Rule = Rule {
    name: RuleName("intent/broken-machine"),
    summary: "an image config or Ignition file cannot start its machine",
    why: "The job fails before its first test, or boots another image than was meant. The launcher ignores a field that it \
          does not know. It needs a `project`, one of `image`, `image_family` and `image_regex`, and `metadata` made of \
          `key=value` and `key<path`. An Ignition file must be JSON.",
    needs: &[Input::Checkout],
    bad: "# in jobs/e2e_node/images.yaml\nimages: {cos: {image_familly: cos-125-lts, project: cos-cloud}}\n\
          # in the container of a periodic\n\
          args: [kubetest2, noop, --test=node, --, --image-config-file=../test-infra/jobs/e2e_node/images.yaml]",
    good: "# in jobs/e2e_node/images.yaml\nimages: {cos: {image_family: cos-125-lts, project: cos-cloud}}\n\
           # in the container of a periodic\n\
           args: [kubetest2, noop, --test=node, --, --image-config-file=../test-infra/jobs/e2e_node/images.yaml]",
    check: Check::Workload(|workload, report| {
        if let Some(path) = workload.image_config.as_ref().and_then(|config| config.in_tree.as_deref()) {
            report_flaws(workload, report, path, image_config_flaws);
        }
        ignition_files(workload).for_each(|path| report_flaws(workload, report, path, json_flaws));
    }),
    ..Rule::KUBERNETES_ONLY
};

fn image_config_flaws(file: &Arc<SourceFile>, _: &str, _: &Repository) -> Vec<Flaw> {
    let document = Document::parse(file.clone());
    if let Some(fault) = &document.fault {
        let message = format!("the image config is not valid YAML: {}", fault.message);
        return vec![Flaw::new(document.at(fault.offset), message, fault.help)];
    }
    let images = document.root().get("images");
    if !images.is_filled() {
        return vec![Flaw::new(document.at(0), "the image config lists no machine", "list them under `images`")];
    }
    images.entries().flat_map(image_flaws).collect()
}

fn image_flaws(image: Node) -> Vec<Flaw> {
    let (mut flaws, mut given) = (Vec::new(), Vec::new());
    for field in image.entries() {
        let Some(meant) = nearest(field.key(), FIELDS) else { continue };
        if !meant.eq_ignore_ascii_case(field.key()) {
            let message = format!("the launcher ignores `{}`", field.key());
            flaws.push(Flaw::new(field.key_location(), message, format!("write `{meant}`")));
        }
        given.extend(field.is_filled().then_some(meant));
    }
    for (what, fields) in [("OS image", &FIELDS[..3]), ("project for its image", &["project"])] {
        if !given.iter().any(|field| fields.contains(field)) {
            let help = format!("add {}{}", if fields.len() > 1 { "one of " } else { "" }, quoted(fields));
            flaws.push(Flaw::new(image.key_location(), format!("`{}` names no {what}", image.key()), help));
        }
    }
    let (regex, metadata) = (image.get("image_regex"), image.get("metadata"));
    if let (Err(error), false) = (GoRegex::new(regex.text()), image.get("image").is_filled()) {
        let message = format!("`image_regex` does not compile: {error}");
        flaws.push(Flaw::new(regex.location(), message, "write it in Go's syntax"));
    }
    let is_pair = |entry: &&str| ['=', '<'].into_iter().any(|mark| entry.matches(mark).count() == 1);
    if let Some(entry) = metadata.text().split(',').find(|entry| metadata.is_filled() && !is_pair(entry)) {
        let what = if entry.trim().is_empty() { "an empty entry".to_owned() } else { format!("`{entry}`") };
        let help = "write `key=value` or `key<path`, with one comma between entries";
        flaws.push(Flaw::new(metadata.location_of(entry), format!("the launcher stops at {what} in `metadata`"), help));
    }
    flaws
}

fn json_flaws(file: &Arc<SourceFile>, _: &str, _: &Repository) -> Vec<Flaw> {
    let flaw = |error: serde_json::Error| {
        let help = "mend it, or make it anew from its Butane file";
        Flaw::new(Location::of_line(file, error.line().max(1)), format!("the Ignition file is not JSON: {error}"), help)
    };
    Ignition::parse(&file.text).err().map(flaw).into_iter().collect()
}

const STALE_IGNITION: Rule = Rule {
    name: RuleName("intent/stale-ignition"),
    summary: "an Ignition file is not what its Butane file says",
    why: "Machines boot from the Ignition file alone, so a change to its source does nothing until it is made anew. The \
          source of `NAME.ign` is `templates/NAME.yaml` beside it, with its local files in `templates/base`. Kernel \
          arguments, files and units are compared.",
    needs: &[Input::Checkout],
    bad: "# in jobs/e2e_node/templates/crio.yaml\nvariant: fcos\nkernel_arguments: {should_exist: [psi=1]}\n\
          # in jobs/e2e_node/crio.ign\n{}\n\
          # in jobs/e2e_node/images.yaml\n\
          images: {f: {image: fedora, project: p, metadata: user-data<../test-infra/jobs/e2e_node/crio.ign}}\n\
          # in the container of a periodic\n\
          args: [kubetest2, noop, --test=node, --, --image-config-file=../test-infra/jobs/e2e_node/images.yaml]",
    good: "# in jobs/e2e_node/templates/crio.yaml\nvariant: fcos\nkernel_arguments: {should_exist: [psi=1]}\n\
           # in jobs/e2e_node/crio.ign\n{\"kernelArguments\": {\"shouldExist\": [\"psi=1\"]}}\n\
           # in jobs/e2e_node/images.yaml\n\
           images: {f: {image: fedora, project: p, metadata: user-data<../test-infra/jobs/e2e_node/crio.ign}}\n\
           # in the container of a periodic\n\
           args: [kubetest2, noop, --test=node, --, --image-config-file=../test-infra/jobs/e2e_node/images.yaml]",
    check: Check::Workload(|workload, report| {
        ignition_files(workload).for_each(|path| report_flaws(workload, report, path, butane_flaws));
    }),
    ..Rule::KUBERNETES_ONLY
};

fn butane_flaws(file: &Arc<SourceFile>, path: &str, repository: &Repository) -> Vec<Flaw> {
    let Some((directory, name)) = path.rsplit_once('/') else { return Vec::new() };
    let source = repository.read(&format!("{directory}/templates/{}.yaml", name.trim_end_matches(".ign")));
    let (Some(butane), Ok(ignition)) = (source.map(Document::parse), Ignition::parse(&file.text)) else {
        return Vec::new();
    };
    let (root, mut differences) = (butane.root(), Vec::new());
    if !root.get("variant").is_filled() {
        return Vec::new();
    }
    for (list, made) in [("should_exist", "shouldExist"), ("should_not_exist", "shouldNotExist")] {
        let written = root.get("kernel_arguments").get(list);
        if !written.texts().eq(ignition.kernel_arguments(made)) {
            differences.push((written.or(root.get("variant")).location(), "its kernel arguments".to_owned()));
        }
    }
    let text_of = |contents: Node| match contents.get("local").text() {
        "" => Some(contents.get("inline").or(contents).text().to_owned()).filter(|text| !text.is_empty()),
        local => repository.read(&format!("{directory}/templates/base/{local}")).map(|file| file.text.clone()),
    };
    let lists: [(_, _, BTreeMap<_, _>); 2] = [
        (root.get("storage").get("files"), "path", ignition.files().collect()),
        (root.get("systemd").get("units"), "name", ignition.units().collect()),
    ];
    for (written, key, mut made) in lists {
        for item in written.items() {
            let is_same = match (made.remove(item.get(key).text()), text_of(item.get("contents"))) {
                (Some(Some(made)), Some(text)) => made.lines().eq(text.lines()),
                (made, _) => made.is_some(),
            };
            differences.extend((!is_same).then(|| (item.get(key).location(), format!("`{}`", item.get(key).text()))));
        }
        // Butane makes files and units of its own for these.
        if ["trees", "filesystems"].iter().all(|key| !root.get("storage").get(key).is_filled()) {
            differences.extend(made.keys().map(|left| (root.get("variant").location(), format!("`{left}`"))));
        }
    }
    let flaw = |(at, what): (Location, String)| {
        let message = format!("`{name}` differs from this Butane file in {what}");
        Flaw::new(at, message, format!("make the change here, and make `{path}` anew with Butane"))
    };
    differences.into_iter().map(flaw).collect()
}

const UNPINNED_MACHINE: Rule = Rule {
    name: RuleName("intent/unpinned-machine"),
    severity: Warning,
    summary: "a cgroup v1 machine follows an image family that moves on",
    why: "New OS releases drop cgroup v1. The machine then boots v2, and the job passes while it tests the wrong thing. A \
          family without a release number in its name, such as `fedora-coreos-stable`, moves on.",
    needs: &[Input::Checkout],
    bad: "# in jobs/e2e_node/env\nCONTAINERD_COS_CGROUP_MODE: 'v1'\n\
          # in jobs/e2e_node/images.yaml\n\
          images: {cos: {image_family: cos-stable, project: p, metadata: containerd-env<../test-infra/jobs/e2e_node/env}}\n\
          # in the container of a periodic\n\
          args: [kubetest2, noop, --test=node, --, --image-config-file=../test-infra/jobs/e2e_node/images.yaml]",
    good: "# in jobs/e2e_node/env\nCONTAINERD_COS_CGROUP_MODE: 'v1'\n\
           # in jobs/e2e_node/images.yaml\n\
           images: {cos: {image_family: cos-121-lts, project: p, metadata: containerd-env<../test-infra/jobs/e2e_node/env}}\n\
           # in the container of a periodic\n\
           args: [kubetest2, noop, --test=node, --, --image-config-file=../test-infra/jobs/e2e_node/images.yaml]",
    check: Check::Workload(unpinned_machine),
    ..Rule::KUBERNETES_ONLY
};

fn unpinned_machine(workload: &Workload, report: &mut Report) {
    let Some(config) = &workload.image_config else { return };
    for machine in workload.machines().iter().filter(|machine| machine.cgroup == Some(Cgroup::V1)) {
        if let Some((family, at)) = machine.family.as_ref().filter(|(name, _)| !name.contains(char::is_numeric)) {
            let message = format!("this machine asks for cgroup v1, but `{family}` moves on to new OS releases");
            let help = "pin a release that has cgroup v1, with `image` or a family of one release";
            report.add(at.clone(), message, help).related(&config.written, "the job boots it from here");
        }
    }
}
