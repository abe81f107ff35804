presubmits:
  kubernetes/test-infra:
  - name: pull-test-infra-jobgen
    cluster: k8s-infra-prow-build
    run_if_changed: '^(config|jobs)/|jobs\.toml$'
    decorate: true
    annotations:
      testgrid-dashboards: sig-testing-misc
    spec:
      containers:
      - image: rust:1
        command:
        - bash
        - -c
        - |
          set -euo pipefail
          cargo install --locked --git "$JOBGEN_REPOSITORY"
          jobgen diff --base "$PULL_BASE_SHA" --format html > "$ARTIFACTS/jobgen-diff.html"
          jobgen check --base "$PULL_BASE_SHA" --format junit > "$ARTIFACTS/junit_jobgen.xml" || true
          jobgen check --base "$PULL_BASE_SHA"
        env:
        - name: JOBGEN_REPOSITORY
          value: https://example.com/jobgen.git # where you cloned jobgen from
        resources:
          limits:
            cpu: 4
            memory: 6Gi
          requests:
            cpu: 4
            memory: 6Gi
