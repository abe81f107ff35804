//! A job's decoration, after Prow's defaults, and what it clones with.

use crate::base::words::quoted;
use crate::lint::prelude::*;
use crate::syntax::grammar::names::is_dns_label;
use crate::syntax::grammar::{media_type, url};

pub const RULES: &[Rule] =
    &[INCOMPLETE_DECORATION, INVALID_STORAGE, CONFLICTING_CLONE_CREDENTIALS, INVALID_CLONE_URI, CONFLICTING_DEFAULTS];

const STORAGE: &str = "gcs_configuration";

fn is_validated(job: &Job) -> bool {
    job.is_decorated() && job.containers().len() > 0
}

/// Whether every layer of the job's decoration is in sight.
fn is_whole(job: &Job, context: &Context) -> bool {
    context.has(Input::ProwConfig) || job.get("decorate").is_set() && !job.decorate
}

const INCOMPLETE_DECORATION: Rule = Rule {
    name: RuleName("prow/incomplete-decoration"),
    summary: "decoration lacks its utility images or its storage settings",
    why: "These usually come from Plank's defaults, which a job gets only with `decorate: true`. A `decoration_config` \
          without it must be complete by itself.",
    bad: "# in a periodic\ndecorate: null\ndecoration_config:\n  timeout: 1h",
    good: "# in a periodic\ndecorate: true\ndecoration_config:\n  timeout: 1h",
    is_of_setup: true,
    check: Check::Job(|job, context, report| {
        if !is_validated(job) || !is_whole(job, context) {
            return;
        }
        let images = ["clonerefs", "initupload", "entrypoint", "sidecar"].map(|image| ["utility_images", image]);
        let required = images.into_iter().chain([[STORAGE, "path_strategy"]]);
        let missing: Vec<String> =
            required.filter(|path| !job.decoration.get(path).is_filled()).map(|path| path.join(".")).collect();
        if missing.is_empty() || job.misspells(&["decorate"]) {
            return;
        }
        let message = format!("decoration lacks {}", quoted(missing));
        match context.tree.prow.main.filter(|_| job.decorate) {
            Some(main) => {
                let at = job.decoration.defaults.first().copied().unwrap_or(main.get("plank"));
                let finding =
                    report.add(at, message, "add what is missing to `plank.default_decoration_config_entries`");
                finding.related(job.location(), "one job that needs it").job = None;
            }
            None => {
                report
                    .add(job.decoration.own, message, "write `decorate: true`, which brings in Prow's defaults")
                    .remedy(Remedy::set(job.get("name"), &["decorate"], "true"));
            }
        }
    }),
    fixing: Some(Fixing::Unsafe),
    ..Rule::PROWS_OWN
};

const INVALID_STORAGE: Rule = Rule {
    name: RuleName("prow/invalid-storage"),
    summary: "`gcs_configuration` has a bad bucket, path strategy or media type",
    why: "`path_strategy` is `explicit`, or else `legacy` or `single` with both `default_org` and `default_repo`.",
    bad: "# in a periodic\ndecoration_config:\n  gcs_configuration:\n    path_strategy: explict",
    good: "# in a periodic\ndecoration_config:\n  gcs_configuration:\n    path_strategy: explicit",
    is_of_setup: true,
    check: Check::Job(|job, context, report| {
        if is_validated(job) {
            check_bucket(job, report);
            check_strategy(job, context, report);
            for entry in job.decoration.media_types().into_iter().filter(|entry| !media_type::is_valid(entry.text())) {
                let message = format!("`{}` is not a media type", entry.text());
                report.add_inherited(entry, message, "write a type and a subtype, as in `text/plain`");
            }
        }
    }),
    fixing: Some(Fixing::Unsafe),
    ..Rule::PROWS_OWN
};

fn check_bucket(job: &Job, report: &mut Report) {
    let bucket = job.decoration.get(&[STORAGE, "bucket"]);
    if is_dns_label(bucket.text()) {
        return;
    }
    let scheme = if bucket.text().contains("://") { "" } else { "gs://" };
    if let Err(reason) = url::scheme(&[scheme, bucket.text()].concat()) {
        let help = "write a bucket's name, or a URL such as `s3://logs`";
        report.add_inherited(bucket, format!("`bucket` is not a URL: {reason}"), help);
    }
}

fn check_strategy(job: &Job, context: &Context, report: &mut Report) {
    let strategy = job.decoration.get(&[STORAGE, "path_strategy"]);
    let is_missing = |field: &&str| !job.decoration.get(&[STORAGE, field]).is_filled() && !job.misspells(&[field]);
    match strategy.text() {
        "" | "explicit" => {}
        name @ ("legacy" | "single") => {
            if let Some(field) = ["default_org", "default_repo"].into_iter().find(is_missing)
                && is_whole(job, context)
            {
                let help = "set `default_org` and `default_repo`, or write `path_strategy: explicit`";
                report.add_inherited(strategy, format!("the path strategy `{name}` needs `{field}`"), help);
            }
        }
        other => {
            let message = format!("`{other}` is not a path strategy");
            report.add_unknown(strategy, message, ["explicit", "legacy", "single"]);
        }
    }
}

fn oauth_token<'a>(job: &Job<'a>) -> Node<'a> {
    job.decoration.get(&["oauth_token_secret"])
}

const CONFLICTING_CLONE_CREDENTIALS: Rule = Rule {
    name: RuleName("prow/conflicting-clone-credentials"),
    summary: "a job clones with both an OAuth token and SSH keys",
    why: "Prow takes one or the other, counting what the job gets from Plank's defaults.",
    bad: "# in a periodic\ndecoration_config:\n  oauth_token_secret: {name: token, key: oauth}\n  ssh_key_secrets: [deploy-key]",
    good: "# in a periodic\ndecoration_config:\n  ssh_key_secrets: [deploy-key]",
    is_of_setup: true,
    check: Check::Job(|job, _, report| {
        let token = oauth_token(job);
        if !token.is_set() || !is_validated(job) {
            return;
        }
        let keys = job.decoration.get(&["ssh_key_secrets"]);
        if keys.is_filled() {
            let (at, other) = if job.inherits(keys) { (token, keys) } else { (keys, token) };
            let message = "both `oauth_token_secret` and `ssh_key_secrets` are set";
            report.add_inherited(at, message, "keep one of them").related(other, "also set");
        }
    }),
    ..Rule::PROWS_OWN
};

const INVALID_CLONE_URI: Rule = Rule {
    name: RuleName("prow/invalid-clone-uri"),
    summary: "a `clone_uri` is not a URL, or not one that an OAuth token works with",
    why: "Prow looks at these only in a job with a `clone_uri` of its own. With `oauth_token_secret`, that one and one \
          in every entry of `extra_refs` must then be HTTP or HTTPS.",
    bad: "# in a presubmit\nclone_uri: https://example.com:port/app.git",
    good: "# in a presubmit\nclone_uri: https://example.com:8443/app.git",
    check: Check::Job(|job, _, report| {
        if !job.get("clone_uri").is_filled() || job.containers().len() == 0 {
            return;
        }
        for uri in std::iter::once(job.node).chain(job.get("extra_refs").items()).map(|owner| owner.get("clone_uri")) {
            let help = "write a `clone_uri` such as `https://example.com/org/repo.git`";
            match url::scheme(uri.text().split_once('@').map_or(uri.text(), |(_, rest)| rest)) {
                Err(reason) => {
                    report.add(uri, format!("`clone_uri` is not a URL: {reason}"), help);
                }
                Ok(scheme) if oauth_token(job).is_set() && scheme != "http" && scheme != "https" => {
                    let message = "an OAuth token needs a `clone_uri` with HTTP or HTTPS and no user";
                    report.add(uri, message, help).related(oauth_token(job), "the token");
                }
                Ok(_) => {}
            }
        }
    }),
    ..Rule::PROWS_OWN
};

const CONFLICTING_DEFAULTS: Rule = Rule {
    name: RuleName("prow/conflicting-defaults"),
    summary: "Plank has decoration defaults in both the old and the new form",
    why: "`default_decoration_config_entries` replaces `default_decoration_configs`, and Prow takes only one.",
    needs: &[Input::ProwConfig],
    bad: "# in config/prow/config.yaml\nplank:\n  default_decoration_configs:\n    '*': {timeout: 1h}\n  \
          default_decoration_config_entries:\n  - config: {grace_period: 1m}",
    good: "# in config/prow/config.yaml\nplank:\n  default_decoration_config_entries:\n  - config: {timeout: 1h, grace_period: 1m}",
    check: Check::Tree(|context, report| {
        let Some(plank) = context.tree.prow.main.map(|main| main.get("plank")) else { return };
        let (old, new) = (plank.get("default_decoration_configs"), plank.get("default_decoration_config_entries"));
        if old.is_filled() && new.is_filled() {
            let help = "move these into `default_decoration_config_entries`, each with its key as `repo`";
            report.add(old, "decoration defaults are set in two forms", help).related(new, "the newer form");
        }
    }),
    ..Rule::PROWS_OWN
};
