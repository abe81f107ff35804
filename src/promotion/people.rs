//! What no tool can decide about a move up: who must approve it, and what they must judge.

use super::Stage;

pub fn approvals(to: Stage) -> &'static [&'static str] {
    match to {
        Stage::Informing | Stage::Blocking => &[
            "the job's OWNERS",
            "SIG Release's tech leads or chairs",
            "the Release Team Lead, the CI Signal Lead and the Release Manager",
        ],
        Stage::Silent | Stage::Optional | Stage::Required => {
            &["the job's OWNERS", "the approvers of config/tests/jobs/policy/presubmit-jobs.yaml"]
        }
        Stage::Unlisted | Stage::Manual => &["the job's OWNERS"],
    }
}

pub fn criteria(to: Stage) -> &'static [&'static str] {
    const ANNOUNCED: &str =
        "the plan was announced with a sig-release issue, and four weeks of lazy consensus have passed";
    const OWNED: &str = "a team owns the job and reacts to its failures";
    match to {
        Stage::Informing => &["the job helps to judge whether a release is ready", OWNED, ANNOUNCED],
        Stage::Blocking => &[
            "the reason for blocking is written down",
            "its clusters are brought up with open-source software, on the project's own accounts",
            OWNED,
            ANNOUNCED,
        ],
        Stage::Silent | Stage::Optional => &[OWNED, "its signal is worth its cost", "a periodic runs the same tests"],
        Stage::Required => &[
            "the job has shown itself stable, reliable and fast",
            "a release-blocking job runs the same tests, and often catches bugs only after they merge",
        ],
        Stage::Unlisted | Stage::Manual => &[],
    }
}
