//! What Prow accepts in a pod or a ref, and the cluster refuses or Prow overrides.

use crate::base::scan;
use crate::base::words::shorten;
use crate::lint::AppliesTo;
use crate::lint::prelude::*;
use crate::model::image::Image;
use crate::model::prow::{Container, Ref};
use crate::model::workload::{Checkouts, Cloner};
use crate::syntax::grammar::names::is_dns_label;
use crate::syntax::grammar::quantity::Quantity;

pub const RULES: &[Rule] = &[INVALID_POD, REQUEST_OVER_LIMIT, INVALID_REF, OVERRIDDEN_SETTING];

/// A field by its path, in which `*` is each item of a list, and the values that it may have.
type Choice = (&'static [&'static str], &'static [&'static str]);

#[rustfmt::skip]
const CHOICES: [Choice; 10] = [
    (&["containers", "*", "imagePullPolicy"], &["Always", "IfNotPresent", "Never"]),
    (&["containers", "*", "terminationMessagePolicy"], &["File", "FallbackToLogsOnError"]),
    (&["containers", "*", "volumeMounts", "*", "mountPropagation"], &["None", "HostToContainer", "Bidirectional"]),
    (&["containers", "*", "securityContext", "seccompProfile", "type"], &["RuntimeDefault", "Unconfined", "Localhost"]),
    (&["dnsPolicy"], &["ClusterFirst", "ClusterFirstWithHostNet", "Default", "None"]),
    (&["nodeSelector", "kubernetes.io/arch"], &["amd64", "arm", "arm64", "ppc64le", "riscv64", "s390x"]),
    (&["nodeSelector", "kubernetes.io/os"], &["linux", "windows"]),
    (&["tolerations", "*", "effect"], &["NoSchedule", "PreferNoSchedule", "NoExecute"]),
    (&["tolerations", "*", "operator"], &["Equal", "Exists", "Lt", "Gt"]),
    (&["volumes", "*", "hostPath", "type"],
        &["Directory", "DirectoryOrCreate", "File", "FileOrCreate", "Socket", "CharDevice", "BlockDevice"]),
];

const INVALID_POD: Rule = Rule {
    name: RuleName("intent/invalid-pod"),
    summary: "Kubernetes will refuse the job's pod, or never start it",
    why: "Prow checks little of a pod, so the job loads and then fails at each start. A container needs a well-formed \
          image, a variable a name and one source, and a mount a path of its own. Resources have fixed names, and \
          fields such as `imagePullPolicy` take one of a few words, in their exact case.",
    bad: "# in the container of a periodic\nimagePullPolicy: always",
    good: "# in the container of a periodic\nimagePullPolicy: Always",
    is_of_setup: true,
    check: Check::Job(|job, _, report| {
        let spec = job.get("spec");
        CHOICES.iter().for_each(|(path, values)| choice(spec, path, values, report));
        for container in job.containers() {
            image(job, container, report);
            job.with_presets(container.node, "env").for_each(|entry| variable(job, entry, report));
            resources(container, report);
            mounts(job, container, report);
        }
        for name in spec.get("volumes").items().map(|volume| volume.get("name")) {
            if name.is_filled() && !is_template(name) && !is_dns_label(name.text()) {
                let help = "use only lower-case letters, digits and `-`, here and in its mounts";
                report.add(name, format!("`{}` cannot name a volume", name.text()), help);
            }
        }
    }),
    ..Rule::WAIVABLE
};

/// Whether some tool fills the value in before Prow reads it.
fn is_template(value: Node) -> bool {
    scan::find(value.text().as_bytes(), *b"${").is_some()
}

/// Whether a field is absent, and not just misspelt or misplaced, which has a finding of its own.
fn lacks(job: &Job, holder: Node, field: &str) -> bool {
    !holder.get(field).is_filled() && job.mismatches.is_empty()
}

fn choice(node: Node, path: &[&str], values: &[&str], report: &mut Report) {
    match path {
        _ if !node.is_filled() => {}
        ["*", rest @ ..] => node.items().for_each(|item| choice(item, rest, values, report)),
        [field, rest @ ..] => choice(node.get(field), rest, values, report),
        [] if values.contains(&node.text()) || is_template(node) => {}
        [] => {
            let message = format!("`{}` is not a value of `{}`", shorten(node.text(), 40), node.key());
            report.add(node, message, format!("write one of `{}`", values.join("`, `")));
        }
    }
}

fn image(job: &Job, container: Container, report: &mut Report) {
    let written = container.image();
    // A dash too many makes two containers of one, and Prow refuses those.
    if lacks(job, container.node, "image") && job.containers().len() == 1 {
        report.add(container.node, "the container has no image", "add `image`");
    } else if written.is_filled() && !is_template(written) && !Image::is_well_formed(written.text()) {
        let message = format!("`{}` cannot name an image", shorten(written.text(), 80));
        report.add(written, message, "write `HOST/PATH:TAG`, with a path in lower case and one tag");
    }
}

fn variable(job: &Job, entry: Node, report: &mut Report) {
    let (name, source) = (entry.get("name"), entry.get("valueFrom"));
    let shown = || shorten(name.text(), 40);
    let is_odd = scan::find(name.text().as_bytes(), *b"= :\",").is_some() || name.text().starts_with('-');
    if !name.is_filled() && lacks(job, entry, "name") {
        report.add_inherited(entry, "an entry of `env` has no name", "add `name`, or remove the `-` before `value`");
    } else if is_odd && name.text().contains('=') {
        report.add_inherited(name, format!("`{}` cannot name a variable", shown()), "give the value in `value`");
    } else if is_odd {
        let message = format!("no shell can read a variable named `{}`", shown());
        report.add_inherited(name, message, "use only letters, digits and `_`").severity(Warning);
    } else if source.is_filled() && entry.get("value").is_filled() {
        report.add_inherited(source, format!("`{}` has both `value` and `valueFrom`", shown()), "keep one");
    } else if source.is_filled() {
        for reference in ["secretKeyRef", "configMapKeyRef"].map(|kind| source.get(kind)) {
            if let Some(field) = ["name", "key"].iter().find(|it| reference.is_filled() && lacks(job, reference, it)) {
                report.add_inherited(reference, format!("`{}` has no `{field}`", reference.key()), "add it");
            }
        }
    }
}

fn resources(container: Container, report: &mut Report) {
    let [requests, limits] = ["requests", "limits"].map(|list| container.node.get("resources").get(list));
    for amount in requests.entries().chain(limits.entries()) {
        let name = amount.key();
        if !matches!(name, "cpu" | "memory" | "ephemeral-storage")
            && !name.contains('/')
            && !name.starts_with("hugepages-")
        {
            let help = "write `cpu`, `memory`, `ephemeral-storage` or a name with a domain";
            report.add(amount.key_location(), format!("`{name}` is not a resource"), help);
        }
    }
}

const REQUEST_OVER_LIMIT: Rule = Rule {
    name: RuleName("intent/request-over-limit"),
    summary: "a container requests more than its limit",
    why: "Kubernetes refuses the pod. On Kubernetes' own instance, `policy/` wants the two to be equal.",
    bad: "# checked with --profile general\n# in the container of a periodic\nresources: {requests: {cpu: 2}, limits: {cpu: 1}}",
    good: "# checked with --profile general\n# in the container of a periodic\nresources: {requests: {cpu: 2}, limits: {cpu: 2}}",
    check: Check::Job(|job, _, report| {
        let size = |amount: Node| amount.text().parse::<Quantity>().ok().filter(|_| amount.is_filled());
        for resources in job.containers().map(|container| container.node.get("resources")) {
            for request in resources.get("requests").entries() {
                let limit = resources.get("limits").entry(request.key());
                if let Some((asked, most)) = size(request).zip(size(limit)).filter(|(asked, most)| asked > most) {
                    let message = format!("the `{}` request of {asked} passes its limit of {most}", request.key());
                    report.add(request, message, "lower the request, or raise the limit").related(limit, "the limit");
                }
            }
        }
    }),
    applies_to: AppliesTo::Others,
    ..Rule::WAIVABLE
};

fn mounts(job: &Job, container: Container, report: &mut Report) {
    for mount in container.node.get("volumeMounts").items() {
        let path = mount.get("mountPath");
        let is_rival = |other: &Node| {
            other.get("mountPath").text() == path.text() && other.get("name").text() != mount.get("name").text()
        };
        if lacks(job, mount, "mountPath") {
            report.add(mount, "a mount has no `mountPath`", "add it, or remove the `-` before it");
        } else if let Some(other) = job.with_presets(container.node, "volumeMounts").find(is_rival)
            && (job.inherits(other) || other.extent().start < mount.extent().start)
            && path.is_filled()
        {
            let message = format!("two volumes are mounted at `{}`", path.text());
            report.add(path, message, "remove one, or give it another path").related(other, "the other");
        }
    }
}

const INVALID_REF: Rule = Rule {
    name: RuleName("intent/invalid-ref"),
    summary: "an entry of `extra_refs` cannot be cloned",
    why: "Prow does not check these entries, and the job fails as it clones. `org` and `repo` each hold one part of the \
          repository's name, unless `clone_uri` or a Gerrit host says where it is, and `base_ref` has no default.",
    bad: "# in a periodic\nextra_refs: [{org: example, repo: example/app, base_ref: main}]",
    good: "# in a periodic\nextra_refs: [{org: example, repo: app, base_ref: main}]",
    is_of_setup: true,
    check: Check::Job(|job, _, report| {
        job.refs().filter(|it| !it.is_own && job.decorate).for_each(|entry| invalid_ref(job, entry, report));
    }),
    ..Rule::WAIVABLE
};

fn invalid_ref(job: &Job, entry: Ref, report: &mut Report) {
    let (node, branch) = (entry.node, entry.base_ref());
    let has_address = ["clone_uri", "repo_link"].iter().any(|field| node.get(field).is_filled());
    let is_on_github = !has_address && !entry.org.contains('.');
    let needed = [("org", !has_address), ("repo", !has_address), ("base_ref", !node.get("base_sha").is_filled())];
    if let Some((field, _)) = needed.iter().find(|(field, is_needed)| *is_needed && lacks(job, node, field)) {
        let help = "add it; if it stands in the next entry, remove the `-` before it";
        report.add(node, format!("an entry of `extra_refs` has no `{field}`"), help);
        return;
    }
    for part in ["org", "repo"].map(|field| node.get(field)).into_iter().filter(|it| !is_template(*it)) {
        if is_on_github && part.text().contains(['/', ' ']) {
            let message = format!("`{}` is more than the name of one {}", part.text(), part.key());
            report.add(part, message, "write the owner in `org` and the repository's own name in `repo`");
        }
    }
    if !is_template(branch) && (branch.text().starts_with("origin/") || branch.text().contains([' ', ',', '~'])) {
        report.add(branch, format!("`{}` cannot be fetched", branch.text()), "write one branch's plain name");
    }
}

const OVERRIDDEN_SETTING: Rule = Rule {
    name: RuleName("intent/overridden-setting"),
    severity: Warning,
    summary: "a container sets what Prow then overrides",
    why: "A decorated job that clones anything starts in a checkout, whatever its `workingDir`. Prow appends its own \
          `ARTIFACTS` and `GOPATH` to `env`, and the last value counts. `GOPATH=/go` is passed over, since many jobs \
          keep it from before they were decorated.",
    bad: "# in the container of a periodic\nworkingDir: /home/prow/go/src/k8s.io/test-infra",
    good: "# in the container of a periodic\nargs: [bash, -c, cd ../test-infra && make]",
    is_of_setup: true,
    check: Check::Job(overridden_setting),
    ..Rule::WAIVABLE
};

fn overridden_setting(job: &Job, _: &Context, report: &mut Report) {
    const PROWS: [(&str, &[&str]); 2] =
        [("ARTIFACTS", &["/logs/artifacts", "$(ARTIFACTS)"]), ("GOPATH", &["/home/prow/go", "/go", "$(GOPATH)"])];
    for container in job.containers().filter(|_| job.decorate) {
        let directory = container.node.get("workingDir");
        if directory.is_filled() {
            let checkouts = Checkouts::of(job);
            if let Some(first) = checkouts.first().filter(|_| checkouts.cloner == Cloner::Prow) {
                let help = "remove it, and use `cd` in a script or `workdir: true` on a ref";
                report
                    .add(directory, "Prow starts the job in its checkout, whatever `workingDir` says", help)
                    .tidies_if(first.directory == directory.text().trim_end_matches('/'));
            }
        }
        for (name, value) in container.variables() {
            let is_lost = |(known, values): &&(&str, &[&str])| {
                *known == name.text() && !values.contains(&value.text().trim_end_matches('/'))
            };
            if let Some((known, values)) = PROWS.iter().find(is_lost) {
                let message = format!("Prow sets `{known}` to `{}`, whatever `env` says", values[0]);
                report.add(name, message, "remove it, or export the variable in a script");
            }
        }
    }
}
