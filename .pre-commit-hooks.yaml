- id: jobgen-check
  name: jobgen check
  description: Checks what a commit or a range introduces in Prow jobs, TestGrid config and manifests; with --all-files, everything.
  entry: jobgen check --pre-commit
  language: rust
  files: \.(ya?ml|hbs)$|(^|/)jobs\.toml$
  always_run: true # deleting a file can break others
  require_serial: true
  # Without these it would also run for commit messages, checkouts and rebases.
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: 3.2.0
