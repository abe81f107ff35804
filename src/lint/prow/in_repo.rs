//! What the central config lets a repository's own jobs do.

use crate::base::words::quoted;
use crate::lint::prelude::*;
use crate::model::prow::defaults;

pub const RULES: &[Rule] = &[IN_REPO_DISABLED, DISALLOWED_CLUSTER];

/// `in_repo_config`, as it bears on the repository at hand.
struct Permission<'a> {
    settings: Node<'a>,
    repo: &'a str,
    /// Whether the settings know the remote's organisation. If not, the remote may be a fork.
    is_certain: bool,
}

impl<'a> Permission<'a> {
    fn of(context: &Context<'a>) -> Option<Self> {
        let files = context.tree.files;
        let main = files.main.as_ref().filter(|main| main.fault.is_none() && !files.in_repo.is_empty())?;
        let (settings, repo) = (main.root().get("in_repo_config"), &*files.repo);
        let mut keys = settings.entries().flat_map(Node::entries).map(Node::key);
        let is_certain = keys.any(|key| key.split('/').next() == repo.split('/').next());
        Some(Self { settings, repo, is_certain })
    }

    /// The entries of a setting that may be for this repository.
    fn entries(&self, setting: &str) -> impl Iterator<Item = Node<'a>> {
        let (org, name) = self.repo.split_once('/').unwrap_or_default();
        self.settings.get(setting).entries().filter(move |entry| {
            let key = entry.key().trim_start_matches("https://");
            match key.rsplit_once('/') {
                _ if self.is_certain => ["*", org, self.repo].contains(&key),
                Some((_, own)) => name.is_empty() || own == name,
                None => true,
            }
        })
    }

    fn is_enabled(&self) -> bool {
        let mut set = self.entries("enabled").filter(|entry| entry.is_set());
        match self.is_certain {
            true => set.max_by_key(|it| (it.key() != "*", it.key().len())).is_some_and(Node::is_true),
            false => set.any(Node::is_true),
        }
    }

    fn clusters(&self) -> Vec<&'a str> {
        let default = (!self.settings.get("allowed_clusters").entry("*").is_set()).then_some(defaults::CLUSTER);
        self.entries("allowed_clusters").flat_map(Node::texts).chain(default).collect()
    }
}

const IN_REPO_DISABLED: Rule = Rule {
    name: RuleName("prow/in-repo-disabled"),
    severity: Warning,
    summary: "Prow's config does not let a repository define its own jobs",
    why: "Without `in_repo_config.enabled` for the repository, its organisation or `*`, Prow never reads `.prow.yaml` or \
          `.prow/`. The repository is known by its git remote. If that may be somebody's own copy, any entry that could be its parent's counts.",
    bad: "# in .prow.yaml\npresubmits: [{name: unit, agent: jenkins}]\n# checked with --profile prow",
    good: "# in .prow.yaml\npresubmits: [{name: unit, agent: jenkins}]\n\
           # in config/prow/config.yaml\nin_repo_config: {enabled: {example/app: true}}\n# checked with --profile prow",
    check: Check::Tree(|context, report| {
        if let Some(permission) = Permission::of(context).filter(|it| !it.is_enabled())
            && let Some(first) = context.tree.prow.jobs.iter().find(|job| job.is_in_repo)
        {
            let message = "Prow does not read this repository's own jobs";
            let help = "turn `in_repo_config.enabled` on for it, or move them to the central job directory";
            report.add(first.list.key_location(), message, help).related(permission.settings, "not enabled here");
        }
    }),
    ..Rule::WAIVABLE
};

const DISALLOWED_CLUSTER: Rule = Rule {
    name: RuleName("prow/disallowed-cluster"),
    summary: "an in-repo job runs on a cluster that its repository may not use",
    why: "Prow then refuses all of the repository's own jobs. `in_repo_config.allowed_clusters` lists the clusters by \
          repository, by organisation and for `*`, which has `default` unless it is written.",
    bad: "# in .prow.yaml\npresubmits: [{name: unit, agent: jenkins, cluster: trusted}]\n\
          # in config/prow/config.yaml\nin_repo_config: {enabled: {example/app: true}}\n# checked with --profile prow",
    good: "# in .prow.yaml\npresubmits: [{name: unit, agent: jenkins, cluster: trusted}]\n# in config/prow/config.yaml\n\
           in_repo_config:\n  enabled: {example/app: true}\n  allowed_clusters: {example/app: [trusted]}\n\
           # checked with --profile prow",
    check: Check::Tree(|context, report| {
        let Some(permission) = Permission::of(context).filter(Permission::is_enabled) else { return };
        let allowed = permission.clusters();
        let help = match &allowed[..] {
            [] => "add it to `in_repo_config.allowed_clusters`".to_owned(),
            _ => format!("add it to `in_repo_config.allowed_clusters`, which has {}", quoted(&allowed)),
        };
        for job in context.tree.prow.jobs.iter().filter(|job| job.is_in_repo && !job.misspells(&["cluster"])) {
            if !allowed.contains(&job.cluster()) {
                let message = format!("this repository's own jobs may not use the cluster `{}`", job.cluster());
                report.add(job.get("cluster").or(job.get("name")), message, &help).about(job);
            }
        }
    }),
    ..Rule::PROWS_OWN
};
