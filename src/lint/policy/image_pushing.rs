//! Jobs that push images.

use crate::lint::prelude::*;
use crate::lint::testgrid::references::{has_misspelt, is_unshown};
use crate::model::testgrid::annotation::DASHBOARDS;

pub const RULES: &[Rule] = &[IMAGE_PUSH_ON_BOT_BRANCH, IMAGE_PUSH_WITHOUT_BUILDER, IMAGE_PUSH_OFF_DASHBOARD];

fn pushes_images<'a>(job: &Job<'a>, context: &Context<'a>) -> bool {
    job.kind != JobKind::Presubmit && context.place_of(job).is_some_and(|place| place.is_for_image_pushing)
}

const IMAGE_PUSH_ON_BOT_BRANCH: Rule = Rule {
    name: RuleName("policy/image-push-on-bot-branch"),
    summary: "a postsubmit would push images from Dependabot's branches",
    why: "Dependabot opens its branches in the repository itself, before any review.",
    bad: "# in a postsubmit in config/jobs/image-pushing/app.yaml\nname: post-app-push-images",
    good: "# in a postsubmit in config/jobs/image-pushing/app.yaml\nname: post-app-push-images\nskip_branches: [^dependabot]",
    check: Check::Job(|job, context, report| {
        if job.kind != JobKind::Postsubmit || !pushes_images(job, context) {
            return;
        }
        let branches = job.branches();
        if let Some(branch) =
            context.policy.image_pushing_barred_branches.iter().find(|branch| branches.runs_on(branch))
            && branches.is_valid()
            && !job.misspells(&["branches", "skip_branches"])
        {
            let help = "list the release branches in `branches`, or write `skip_branches: [^dependabot]`";
            let at = branches.only.or(branches.skip).or(job.get("name"));
            report.add(at, format!("the job would push images from a branch named `{branch}`"), help);
        }
    }),
    ..Rule::WAIVABLE
};

const IMAGE_PUSH_WITHOUT_BUILDER: Rule = Rule {
    name: RuleName("policy/image-push-without-builder"),
    summary: "a job under `image-pushing/` does not run the image builder",
    why: "These jobs are trusted, so they may only hand the build to Cloud Build.",
    bad: "# in the container of a postsubmit in config/jobs/image-pushing/app.yaml\nimage: docker:28",
    good: "# in the container of a postsubmit in config/jobs/image-pushing/app.yaml\n\
           image: gcr.io/k8s-staging-test-infra/image-builder:v20260810-7619858115",
    check: Check::Job(|job, context, report| {
        if !pushes_images(job, context) || job.misspells(&["image"]) {
            return;
        }
        let builder = &context.policy.image_pushing_image;
        for image in job.containers().map(|container| container.image()) {
            if !image.text().starts_with(builder) {
                report.add(
                    image,
                    "a job that pushes images must run the image builder",
                    format!("write `{builder}TAG`"),
                );
            }
        }
    }),
    ..Rule::WAIVABLE
};

const IMAGE_PUSH_OFF_DASHBOARD: Rule = Rule {
    name: RuleName("policy/image-push-off-dashboard"),
    summary: "a job under `image-pushing/` is not on `sig-k8s-infra-gcb`",
    why: "SIG K8s Infra watches all such jobs in one place.",
    bad: "# in a postsubmit in config/jobs/image-pushing/app.yaml\nannotations:\n  testgrid-dashboards: sig-testing-misc",
    good: "# in a postsubmit in config/jobs/image-pushing/app.yaml\nannotations:\n  testgrid-dashboards: sig-testing-misc, sig-k8s-infra-gcb",
    check: Check::Job(|job, context, report| {
        let board = &context.policy.image_pushing_dashboard;
        if pushes_images(job, context)
            && !job.annotated_boards().any(|listed| listed == board)
            && !has_misspelt(job, board, context)
            && !is_unshown(job, context)
        {
            let at = job.annotation(DASHBOARDS).or(job.get("name"));
            report
                .add(at, format!("a job that pushes images must be on `{board}`"), format!("add it to `{DASHBOARDS}`"))
                .field(DASHBOARDS);
        }
    }),
    ..Rule::WAIVABLE
};
