- id: jobgen-check
  name: jobgen check
  description: Checks what the staged change introduces in Prow jobs, TestGrid config and manifests.
  entry: jobgen check --base HEAD
  language: rust
  files: \.(ya?ml|hbs)$|(^|/)jobs\.toml$
  pass_filenames: false
