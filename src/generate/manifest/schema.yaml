# The JSON Schema of jobs.toml. A table marked `x-layer` also takes every key of `layer`, and
# `schema.rs` adds Prow's fields to `edits` and the keys of `[policy]` and `[online]`.
x-anchors:
- &text {type: string}
- &words {type: string, pattern: '\S', x-help: say it in a few words}
- &bool {type: boolean}
- &texts {type: array, items: *text}
- &one-or-more {type: [string, array], items: *text}
- &table {type: object, additionalProperties: false}
- &date {type: string, format: date, description: "A UTC day: 2026-07-23.", x-help: "write a date as in 2026-07-23"}
- &link {type: string, pattern: '^https?://\S+$', x-help: "give the URL of the pull request or decision"}
- &path
  type: string
  pattern: '^(?:\.|(?:(?:[^./\\]|\.[^./\\]|\.\.[^/\\])[^/\\]*|\.)(?:/(?:[^./\\]|\.[^./\\]|\.\.[^/\\])[^/\\]*)*/?)$'
  x-help: "write a relative path without `..`"
- &stage {enum: [unlisted, informing, blocking, manual, silent, optional, required]}
- &days {type: integer, minimum: 0, maximum: 3650}
- &selector
  type: object
  description: Axis names, `kind`, `family`, `mixin` or `job`, each with one value or a list. All keys must match.
  additionalProperties: {type: [string, number, array], items: {type: [string, number]}, minItems: 1}
- &layer {$ref: "#/$defs/layer"}
- &cell
  type: object
  description: The value that its jobs have on each of these axes.
  additionalProperties: {type: [string, number]}
- &one-offs
  type: object
  description: One-off jobs by name.
  additionalProperties: {<<: *table, x-layer: true, properties: {cell: *cell}}

$schema: https://json-schema.org/draft/2020-12/schema
title: jobgen manifest
x-tombi-string-formats: [date] # lets TOML's bare dates pass for text
<<: *table
required: [version, name]
properties:
  version: {description: The format version., const: 1, x-help: "write `version = 1`; a higher version needs a newer jobgen"}
  name:
    type: string
    description: Stands in the header of each generated file, and decides which manifest owns it.
    pattern: '^[A-Za-z0-9][A-Za-z0-9._-]*$'
    x-help: "name the manifest in letters, digits, `.`, `_` and `-`, as in `name = \"sig-node\"`"
  root: {<<: *text, description: "The output root, relative to this file."}
  layout: {enum: [canonical, keep], description: "With `keep`, an existing file changes only where its meaning differs."}
  profile: {enum: [kubernetes, general, prow], description: The default for `check --profile`.}
  lint:
    type: object
    description: A level for a rule, or for a family as `policy/*`.
    additionalProperties: {enum: [error, warning, "off"]}
  templates: {<<: *path, description: "A directory of .hbs files, relative to this file. The default is `templates`."}
  tree:
    <<: *table
    description: Where the config lies under the root, if not as in test-infra.
    properties:
      jobs: *path
      prow_config: *path
      plugins: *path
      testgrid: {<<: *path, description: The directory of TestGrid's files and their default.yaml.}
      include: {type: array, items: *text, description: "Globs from the root. Only job files that match one are read."}
      mixed: {type: boolean, description: "The job directory also holds other YAML, to be told apart by its content."}
  testgrid:
    <<: *table
    description: A dashboard group of this manifest's own. Boards named `GROUP-...` are generated.
    required: [group, file]
    properties: {group: *words, file: *text, template: *text}

  defaults: *layer
  mixin: {type: object, description: Named layers for `use`., additionalProperties: *layer}
  axis:
    type: object
    description: "`[axis.NAME.VALUE]` is the layer of one value of an axis. A list gives values with no settings."
    additionalProperties:
      type: [object, array]
      items: {type: [string, number]}
      minProperties: 1
      x-help: "give the axis a value, as in `[axis.runtime.crio]`"
      additionalProperties:
        <<: *table
        x-layer: true
        properties:
          retired: {<<: *words, description: Why this value's jobs are no longer rendered.}
          keep: {<<: *texts, description: Jobs of a retired value that stay.}
          released: {<<: *bool, description: Keep this value's jobs as they were first rendered.}
  family:
    type: object
    description: A job of each kind that it names, for each cell of its axes.
    additionalProperties:
      <<: *table
      x-layer: true
      properties:
        axes: {<<: *texts, uniqueItems: true}
        cell: *cell
        only: {<<: *selector, description: Limits the family to these axis values.}
  periodic: *one-offs
  presubmit: *one-offs
  postsubmit: *one-offs
  exclude:
    type: array
    items: {<<: *table, required: [where, reason], properties: {where: *selector, unless: *selector, reason: *words}}
  override:
    type: array
    items: {<<: *table, x-layer: true, required: [where], properties: {where: *selector, unless: *selector}}
  patch: {type: object, description: "The last layer of one job, by its name.", additionalProperties: *layer}
  canary:
    type: object
    description: Short-lived variants of jobs, by name.
    additionalProperties: {<<: *table, x-layer: true, required: [of, expires], properties: {of: *text, expires: *date}}
  preset:
    type: array
    items:
      <<: *table
      required: [file]
      properties: {file: *text, labels: {type: object}, env: {type: [object, array]}, volumes: true, volumeMounts: true, tolerations: true}

  require:
    type: array
    items:
      <<: *table
      required: [goal]
      properties:
        goal: *words
        where: *selector
        unless: *selector
        stage: {<<: *stage, description: Only jobs at this stage or above count.}
        distinct: {<<: *text, description: Count the values of this axis instead of jobs.}
        at_least: {type: integer, minimum: 1}
        tests: {<<: *words, description: "A regular expression. Some job of the tree must run each test that it matches."}
        cells:
          type: array
          description: Those tests must run in each of these.
          minItems: 1
          items:
            <<: *table
            properties: {runtime: {enum: [containerd, crio]}, cgroup: {enum: [v1, v2]}, driver: {enum: [cgroupfs, systemd]}}
  suite:
    type: array
    description: Ginkgo's reports, which list the tests of each suite.
    items:
      <<: *table
      properties:
        file: {<<: *path, description: "A JUnit or JSON report, relative to this file."}
        job: {<<: *words, description: A job whose latest run has the report.}
        release: {type: string, pattern: '^[0-9]\.[0-9]{1,2}$', description: "The release that it stands for, if not master.", x-help: 'write it in quotes, as in `release = "1.35"`'}
  ceiling:
    type: array
    items: {<<: *table, required: [where, stage, reason], properties: {where: *selector, unless: *selector, stage: *stage, reason: *words}}
  ladder:
    <<: *table
    properties:
      informing_board: *words
      blocking_board: *words
      required_board: *text
      blocking_alert: *text
      repos: *texts
      branch: *words
      days: {<<: *table, properties: {unlisted: *days, informing: *days, manual: *days, silent: *days, optional: *days}}
  freeze:
    type: array
    items: {<<: *table, required: [from, until], properties: {from: *date, until: *date, reason: *text}}
  promotion:
    type: array
    description: The ledger. Append only.
    items:
      <<: *table
      required: [job, to, date]
      properties:
        job: *words
        to: {enum: [unlisted, informing, blocking, manual, silent, optional, required, retired]}
        date: *date
        link: *link
        imported: {<<: *bool, description: The job was at this stage before the manifest took it over.}
  waiver:
    type: array
    items:
      <<: *table
      required: [rule, reason]
      properties:
        rule: *text
        reason: *words
        job: {<<: *text, description: "A job's name; `*` stands for any text."}
        link: *link
        to: {<<: *stage, description: "For a ladder rule, the stage that the one waived move leads to."}
        date: *date
  policy: true
  online: true

$defs:
  layer:
    <<: *table
    properties:
      use: {<<: *one-or-more, description: "Mixins, applied before this layer's own keys."}
      template: {<<: *text, description: "The template that the job starts from; empty for none."}
      companion:
        type: object
        description: Machine files that are rendered along with the jobs, each under a name of your choice.
        additionalProperties:
          <<: *table
          properties:
            file: {<<: *text, description: "A .yaml, .ign or env file under `jobs/`, as a pattern."}
            template: {<<: *text, description: "Its template; empty for none."}
      name: {<<: *text, description: "The job's name, as a pattern."}
      formerly: {<<: *one-or-more, description: "Earlier names, as patterns. The job keeps their stage and clock."}
      file: {<<: *text, description: "The output file under the root, as a pattern."}
      repo: {<<: *text, description: "The org/repo of a presubmit or postsubmit, as a pattern."}
      tab_by_hand: {<<: *bool, description: The job's tab on its stage's board is written in a TestGrid file.}
      required_elsewhere: {<<: *bool, description: "`run_before_merge` or Prow's main config makes the job required, so its triggers stay as written."}
      periodic: *layer
      presubmit: *layer
      postsubmit: *layer
      expand: {$ref: "#/$defs/edits", description: "Like the layer's other keys, with `{{variable}}` filled in."}
  edits:
    <<: *table
    properties:
      vars: {type: object, description: Values for templates and patterns.}
      cpu: {type: [string, number], description: The container's CPU request and limit.}
      memory: {type: [string, number], description: The container's memory request and limit.}
      container_name: {<<: *text, description: The container's name.}
      timeout: {<<: *text, description: decoration_config.timeout}
      dashboards: {<<: *one-or-more, description: The testgrid-dashboards annotation.}
      alert: {<<: *one-or-more, description: The testgrid-alert-email annotation.}
      tab: {type: [string, number], description: The testgrid-tab-name annotation.}
      description: {<<: *text, description: The description annotation.}
      unknown: {type: object, description: "Fields that Prow does not know, as they are; those of the container under `container`."}
      flags: {type: object, description: "Sets `--NAME=value` in the arguments; a table sets flags or `k=v` members inside that flag's value."}
      kubelet: {type: object, description: "Sets flags inside `--kubelet-flags`, wherever it is nested."}
      add: {type: object, description: "Items for a list, or tags for `skip` or `focus`."}
      insert:
        <<: *table
        description: Flags as they are written, at a given place.
        properties:
          first: {type: object, description: "At the start of `args`, of `kubelet`'s flags, or of the value of the flag that is named."}
          last: {type: object, description: At the end of the same.}
          after: {type: object, description: After the flag that is named.}
      remove: {type: object, description: "Items or keys to take out; `true` removes the field itself."}
      replace: {type: object, description: "For a list, old items with their replacements."}
