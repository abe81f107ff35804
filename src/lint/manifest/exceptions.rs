//! Waivers and `[lint]` levels that are malformed or idle. The stage that applies them raises these.

use crate::lint::prelude::*;

pub const RULES: &[Rule] = &[INVALID_WAIVER, UNUSED_WAIVER, INVALID_LEVEL];

pub const INVALID_WAIVER: Rule = Rule {
    name: RuleName("manifest/invalid-waiver"),
    summary: "a waiver lacks its reason or link, or names a rule that cannot be waived",
    why: "Such a waiver waives nothing. `prow/` rules cannot be waived, since Prow would still refuse the config.",
    bad: "# in config/jobs/soak.yaml\nperiodics:\n# jobgen: allow prow/unknown-field -- it is harmless\n- name: ci-soak\n  colour: red",
    good: "# in config/jobs/soak.yaml\nperiodics:\n- name: ci-soak",
    ..Rule::WAIVABLE
};

pub const UNUSED_WAIVER: Rule = Rule {
    name: RuleName("manifest/unused-waiver"),
    severity: Warning,
    effect: TidyUp,
    summary: "a waiver waives nothing",
    why: "Left in place, it would hide the fault if that came back.",
    bad: "# in jobs.toml\n[periodic.ci-soak]\n[[waiver]]\nrule = \"manifest/identical-jobs\"\nreason = \"Compares two build clusters.\"",
    good: "# in jobs.toml\n[periodic.ci-soak]\n[periodic.ci-soak-too]\n[[waiver]]\nrule = \"manifest/identical-jobs\"\nreason = \"Compares two build clusters.\"",
    ..Rule::WAIVABLE
};

pub const INVALID_LEVEL: Rule = Rule {
    name: RuleName("manifest/invalid-level"),
    summary: "`[lint]` names no rule, or lowers one that cannot be lowered",
    why: "Such an entry changes nothing. A manifest below the root of its tree cannot lower `promotion/` rules.",
    bad: "# in jobs.toml\n[lint]\n\"prow/wrong-type\" = \"off\"",
    good: "# in jobs.toml\n[lint]\n\"intent/*\" = \"warning\"",
    ..Rule::binding(": the entry would still change nothing", "correct or remove the entry")
};
