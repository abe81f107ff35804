//! The pages of the rules that `manifest` and `render` raise as they read.

use crate::generate::manifest::rules;
use crate::lint::prelude::*;

pub const RULES: &[Rule] = &[
    Rule {
        name: rules::SYNTAX,
        summary: "the manifest is not TOML",
        why: "In double quotes a backslash starts an escape. Single quotes keep a regex as it is written.",
        bad: "# in jobs.toml\n[periodic.ci-soak]\nflags.skip = \"\\[Flaky\\]\"",
        good: "# in jobs.toml\n[periodic.ci-soak]\nflags.skip = '\\[Flaky\\]'",
        ..Rule::STOPS_RENDERING
    },
    Rule {
        name: rules::SCHEMA,
        summary: "a key of the manifest is unknown, missing or of the wrong form",
        why: "`jobgen schema` prints the JSON Schema that the manifest is validated against.",
        bad: "# in jobs.toml\n[periodic.ci-soak]\nintervall = \"6h\"\nextra_refs = [{ org = \"example\", repo = \"app\", base_ref = \"main\" }]",
        good: "# in jobs.toml\n[periodic.ci-soak]\ninterval = \"6h\"\nextra_refs = [{ org = \"example\", repo = \"app\", base_ref = \"main\" }]",
        fixing: Some(Fixing::Unsafe),
        ..Rule::STOPS_RENDERING
    },
    Rule {
        name: rules::UNKNOWN_NAME,
        summary: "a variable, axis, mixin, template or partial does not exist",
        why: "This covers `{{#if typo}}`, which Handlebars would take for false, and a variable that is set under \
              nearly the name that a template reads.",
        bad: "# in jobs.toml\n[periodic.ci-soak]\nvars.suite = \"soak\"\nexpand.tab = \"{{suit}}\"",
        good: "# in jobs.toml\n[periodic.ci-soak]\nvars.suite = \"soak\"\nexpand.tab = \"{{suite}}\"",
        fixing: Some(Fixing::Unsafe),
        ..Rule::STOPS_RENDERING
    },
    Rule {
        name: rules::NO_MATCH,
        summary: "a selector, patch or edit matches nothing",
        why: "Its author meant to change something, and nothing changed.",
        bad: "# in jobs.toml\n[periodic.ci-soak]\n[patch.ci-soap]\ntimeout = \"1h\"",
        good: "# in jobs.toml\n[periodic.ci-soak]\n[patch.ci-soak]\ntimeout = \"1h\"",
        fixing: Some(Fixing::Unsafe),
        ..Rule::STOPS_RENDERING
    },
    Rule {
        name: rules::NO_EFFECT,
        severity: Warning,
        summary: "a setting of the manifest does not reach the job",
        why: "A mixin, variable or axis value is unused, a setting is overridden in every job that it reaches, an \
              edit misses one of its jobs, `{{variable}}` stands in plain text, or a setting asks for a stage that the ledger has not granted.",
        bad: "# in jobs.toml\n[periodic.ci-soak]\ndescription = \"Runs {{name}}\"",
        good: "# in jobs.toml\n[periodic.ci-soak]\nexpand.description = \"Runs {{name}}\"",
        check: Check::Loading,
        ..Rule::WAIVABLE
    },
    Rule {
        name: rules::DUPLICATE_NAME,
        summary: "two cells, manifests or boards have one name",
        why: "Only a presubmit may share its name, with its variants for other branches or repositories.",
        bad: "# in jobs.toml\n[axis.os.cos]\n[axis.os.ubuntu]\n[family.soak]\naxes = [\"os\"]\nperiodic.name = \"ci-soak\"",
        good: "# in jobs.toml\n[axis.os.cos]\n[axis.os.ubuntu]\n[family.soak]\naxes = [\"os\"]\nperiodic.name = \"ci-soak-{{os}}\"",
        ..Rule::STOPS_RENDERING
    },
    Rule {
        name: rules::IDENTICAL_JOBS,
        severity: Warning,
        summary: "two jobs differ only in name and annotations",
        why: "The second costs capacity and adds no signal. Most often a new axis value still lacks its settings.",
        bad: "# in jobs.toml\n[periodic.ci-soak-cos]\n[periodic.ci-soak-ubuntu]",
        good: "# in jobs.toml\n[periodic.ci-soak-cos]\n[periodic.ci-soak-ubuntu]\nenv.OS = \"ubuntu\"",
        check: Check::Loading,
        ..Rule::WAIVABLE
    },
    Rule {
        name: rules::TEMPLATE,
        summary: "a template is not valid Handlebars, or does not produce YAML",
        why: "jobgen also refuses what would let a value change the YAML around it, and partials that include each other.",
        bad: "# in jobs.toml\n[periodic.ci-soak]\ntemplate = \"soak\"\n# in templates/soak.hbs\nname: {{{name}}}",
        good: "# in jobs.toml\n[periodic.ci-soak]\ntemplate = \"soak\"\n# in templates/soak.hbs\nname: {{name}}",
        ..Rule::STOPS_RENDERING
    },
    Rule {
        name: rules::OUTPUT_PATH,
        summary: "output would leave its root, or overwrite a file that is not the manifest's",
        why: "jobgen replaces only files that bear this manifest's header, or that `render --adopt` proves unchanged.",
        bad: "# in jobs.toml\n[periodic.ci-soak]\nfile = \"../soak.yaml\"",
        good: "# in jobs.toml\n[periodic.ci-soak]\nfile = \"config/jobs/soak.yaml\"",
        ..Rule::STOPS_RENDERING
    },
    Rule {
        name: rules::TOO_LARGE,
        summary: "the manifest or a template passes one of jobgen's limits",
        why: "The limits lie far above real use, and keep a mistake from exhausting the machine.",
        bad: "# in jobs.toml\n[periodic.ci-soak]\ntemplate = \"soak\"\nvars.ten = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]\n# in templates/soak.hbs\n\
              name: {{name}}\n{{#each ten}}{{#each @root.ten}}{{#each @root.ten}}{{#each @root.ten}}{{#each @root.ten}}\n\
              {{/each}}{{/each}}{{/each}}{{/each}}{{/each}}",
        good: "# in jobs.toml\n[periodic.ci-soak]\ntemplate = \"soak\"\n# in templates/soak.hbs\nname: {{name}}",
        ..Rule::STOPS_RENDERING
    },
];
