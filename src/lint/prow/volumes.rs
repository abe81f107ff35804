//! Volumes and their mounts.

use super::conflict::repeated_names;
use crate::base::words::{certainly_meant, nearest};
use crate::lint::prelude::*;
use crate::model::prow::Access;

pub const RULES: &[Rule] = &[DUPLICATE_VOLUME, RESERVED_VOLUME, UNKNOWN_VOLUME, RESERVED_MOUNT];

/// The volumes that decoration mounts into every container.
pub const MOUNTED_BY_PROW: [&str; 3] = ["logs", "code", "tools"];

/// The `name` of each volume of the pod, presets included.
pub fn volume_names<'a>(job: &Job<'a>) -> impl Iterator<Item = Node<'a>> + Clone {
    job.volumes.iter().map(|volume| volume.get("name"))
}

/// Whether decoration would add a volume of this name.
pub fn is_added_by_prow(job: &Job, name: &str) -> bool {
    let token = job.decoration.get(&["oauth_token_secret"]);
    MOUNTED_BY_PROW.contains(&name)
        || matches!(name, "gcs-credentials" | "s3-credentials")
        || token.is_set() && token.get("name").text() == name
        || job.decoration.get(&["ssh_key_secrets"]).texts().any(|secret| secret == name)
}

pub fn has_volume(job: &Job, name: &str) -> bool {
    volume_names(job).any(|volume| volume.text() == name)
}

pub fn missing_volume_remedy(job: &Job, name: Node) -> Option<Remedy> {
    let meant = certainly_meant(name.text(), volume_names(job).map(Node::text).collect::<Vec<_>>())?;
    let is_granted = |volume: &Node| volume.get("name").text() == meant && Access::default().is_under(*volume);
    (!job.volumes.iter().any(is_granted)).then(|| Remedy::replace(name, name.text(), meant))
}

/// Help for a mount whose volume is missing.
pub fn missing_volume_help(job: &Job, name: &str) -> String {
    match nearest(name, volume_names(job).map(Node::text)) {
        Some(near) => format!("did you mean `{near}`?"),
        None => "add it to `spec.volumes`, or add the label of a preset that has it".to_owned(),
    }
}

const DUPLICATE_VOLUME: Rule = Rule {
    name: RuleName("prow/duplicate-volume"),
    summary: "a pod has two volumes of one name",
    why: "A mount could not tell them apart.",
    bad: "# in a periodic\nspec:\n  volumes:\n  - {name: cache, emptyDir: {}}\n  - {name: cache, emptyDir: {}}",
    good: "# in a periodic\nspec:\n  volumes:\n  - {name: cache, emptyDir: {}}",
    is_of_setup: true,
    check: Check::Job(|job, _, report| {
        for (first, name) in repeated_names(job.get("spec").get("volumes").items()) {
            let message = format!("two volumes are named `{}`", name.text());
            report.add(name, message, "rename or remove one of them").related(first, "the other volume");
        }
    }),
    ..Rule::PROWS_OWN
};

const RESERVED_VOLUME: Rule = Rule {
    name: RuleName("prow/reserved-volume"),
    summary: "a volume has a name that decoration uses",
    why: "`logs`, `code`, `tools`, `gcs-credentials` and `s3-credentials` are reserved even in an undecorated job. So are \
          the names of the secrets that the job clones with.",
    bad: "# in a periodic\nspec:\n  volumes:\n  - {name: logs, emptyDir: {}}",
    good: "# in a periodic\nspec:\n  volumes:\n  - {name: node-logs, emptyDir: {}}",
    is_of_setup: true,
    check: Check::Job(|job, _, report| {
        for name in volume_names(job).filter(|name| is_added_by_prow(job, name.text())) {
            let message = format!("Prow reserves the volume name `{}`", name.text());
            report.add_inherited(name, message, "rename the volume and its mounts");
        }
    }),
    ..Rule::PROWS_OWN
};

const UNKNOWN_VOLUME: Rule = Rule {
    name: RuleName("prow/unknown-volume"),
    summary: "a container mounts a volume that the pod does not have",
    why: "The volume must come from `spec.volumes`, a preset or decoration. Without Prow's config, a job whose labels \
          might select a preset defined elsewhere is not judged.",
    bad: "# in a periodic\nspec: {volumes: [{name: cache, emptyDir: {}}]}\n# in its container\nvolumeMounts:\n- {name: cahce, mountPath: /cache}",
    good: "# in a periodic\nspec:\n  volumes:\n  - {name: cache, emptyDir: {}}\n\
           # in its container\nvolumeMounts:\n- {name: cache, mountPath: /cache}",
    is_of_setup: true,
    check: Check::Job(|job, context, report| {
        for name in job.mounts.iter().map(|mount| mount.get("name")) {
            let text = name.text();
            if !has_volume(job, text)
                && !is_added_by_prow(job, text)
                && !context.may_lack_presets_of(job)
                && !job.misspells(&["volumes", "name"])
            {
                report
                    .add_inherited(name, format!("the pod has no volume `{text}`"), missing_volume_help(job, text))
                    .remedy(missing_volume_remedy(job, name));
            }
        }
    }),
    fixing: Some(Fixing::Unsafe),
    ..Rule::PROWS_OWN
};

const RESERVED_MOUNT: Rule = Rule {
    name: RuleName("prow/reserved-mount"),
    summary: "a mount has a name or a path that decoration uses",
    why: "Decoration mounts `logs` at `/logs`, `code` at `/home/prow/go` and `tools` at `/tools`.",
    bad: "# in a periodic\nspec:\n  volumes:\n  - {name: cache, emptyDir: {}}\n\
          # in its container\nvolumeMounts:\n- {name: cache, mountPath: /home/prow/go}",
    good: "# in a periodic\nspec:\n  volumes:\n  - {name: cache, emptyDir: {}}\n\
           # in its container\nvolumeMounts:\n- {name: cache, mountPath: /home/prow/go/pkg}",
    is_of_setup: true,
    check: Check::Job(|job, _, report| {
        for mount in &job.mounts {
            let (name, path) = (mount.get("name"), mount.get("mountPath"));
            // With a volume of that name, the volume is what to rename.
            if MOUNTED_BY_PROW.contains(&name.text()) && !has_volume(job, name.text()) {
                report.add_inherited(name, format!("Prow mounts `{}` itself", name.text()), "remove the mount");
            } else if matches!(path.text(), "/logs" | "/home/prow/go" | "/tools") {
                report.add_inherited(path, format!("Prow reserves the path `{}`", path.text()), "mount it elsewhere");
            }
        }
    }),
    ..Rule::PROWS_OWN
};
