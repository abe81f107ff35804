# The flags that each runner is known to take, and those that it is known not to. `flag_names.rs` says what each key
# means. A comment names the source of each list.
# test-infra, jenkins/bootstrap.py, in December 2021.
Bootstrap:
  flags: [bare, clean, compress, git-cache, job, repo, root, scenario, service-account, ssh, timeout, upload]
  has_no_others: true
  needs_two_dashes: true
  lists: [repo]
# The same, kubetest/main.go and scenarios/kubernetes_e2e.py.
Kubetest:
  flags: [build, check-leaked-resources, check-version-skew, cluster, deployment, env-file, extract, extract-ci-bucket,
    extract-source, gcp-master-image, gcp-master-size, gcp-network, gcp-node-image, gcp-node-size, gcp-nodes,
    gcp-project, gcp-project-type, gcp-region, gcp-zone, ginkgo-parallel, image-family, image-project, kubemark-nodes,
    node-args, node-test-args, node-tests, provider, runtime-config, stage, tear-down-previous, test-cmd, test-cmd-args,
    test-cmd-name, test_args, timeout, upgrade_args, use-logexporter]
  needs_two_dashes: true
  lists: [extract, env-file, test-cmd-args]
  has_no_other_lists: true
  misplaced:
  - flags: [test-args]
    help: write `--test_args` for Ginkgo's flags, `--node-test-args` for a node test's
  - flags: [focus-regex, skip-regex, label-filter, parallelism, ginkgo.focus, ginkgo.skip]
    help: give Ginkgo's own flag inside `--test_args`
  - flags: [image-config-file]
    help: move it into `--node-args`
  - flags: [kubelet-flags, container-runtime-endpoint]
    help: move it into `--node-test-args`
  - flags: [scenario, repo, root]
    help: remove it; it is bootstrap's, and a decorated job has `extra_refs`
# kubetest2's pkg/app/cmd.go, and the deployer.go of its GCE deployer, of kOps' and of provider-aws-test-infra's.
# `feature-gates` and `target-build-arch` are known by use.
Kubetest2:
  flags: [admin-access, boskos-resource-type, build, cloud-provider, cluster-name, create-args, feature-gates,
    gcp-project, gcp-zone, instance-type, kops-binary-path, kops-version-marker, kubernetes-feature-gates,
    kubernetes-version, legacy-mode, num-nodes, repo-root, runtime-config, target-build-arch, test, validation-wait]
  needs_two_dashes: true
  misplaced:
  - flags: [focus-regex, skip-regex, test-args, image-config-file, test-package-marker]
    help: move it after the bare `--`
  - flags: [node-test-args]
    help: write `--test-args`, after the bare `--`
  - flags: [test_args]
    help: use `--focus-regex`, `--skip-regex` and `--test-args`
# kubetest2 at bebdb64, pkg/testers/node/node.go.
NodeTester:
  flags: [boskos-acquire-timeout-seconds, boskos-heartbeat-interval-seconds, boskos-location, build-binaries,
    delete-instances, focus-regex, gcp-project, gcp-project-type, gcp-zone, image-config-dir, image-config-file,
    image-project, images, instance-metadata, instance-type, label-filter, node-env, parallelism, provider, repo-root,
    runtime-config, skip-regex, target-build-arch, test-args, test-package-dir, test-package-marker, test-package-url,
    test-package-version, timeout, use-binaries-from-package, use-binaries-from-path, use-built-binaries,
    use-dockerized-build, user-data-file]
  has_no_others: true
  needs_two_dashes: true
  own_names: {node-test-args: test-args, focus: focus-regex, ginkgo.focus: focus-regex, skip: skip-regex,
    ginkgo.skip: skip-regex, nodes: parallelism, parallel: parallelism, ginkgo-parallel: parallelism}
  misplaced:
  - flags: [test_args]
    help: use `--focus-regex`, `--skip-regex` and `--test-args`
  - flags: [node-args]
    help: give `--image-config-file` as a flag of its own
  - flags: [node-tests, deployment]
    help: remove it; `--test=node` says as much
  - flags: [kubelet-flags, feature-gates, container-runtime-endpoint, service-feature-gates, system-spec-name]
    help: move it into `--test-args`
# kubetest2 at bebdb64, pkg/testers/ginkgo/ginkgo.go. kOps' tester wraps that one.
ClusterTester:
  flags: [env, focus-regex, ginkgo-args, label-filter, parallel, provider, skip-regex, test-args, test-package-dir,
    test-package-marker, test-package-url, test-package-version, timeout, use-binaries-from-path, use-built-binaries]
  has_no_others: true
  needs_two_dashes: true
  has_no_other_lists: true
  own_names: {node-test-args: test-args, focus: focus-regex, ginkgo.focus: focus-regex, skip: skip-regex,
    ginkgo.skip: skip-regex, parallelism: parallel, ginkgo-parallel: parallel}
  misplaced:
  - flags: [test_args]
    help: use `--focus-regex`, `--skip-regex` and `--test-args`
# Kubernetes 1.37, test/e2e_node/remote.
NodeLauncher:
  flags: [image-config-dir, image-config-file, image-project, images, instance-metadata, instance-type,
    kubelet-config-file, node-env, system-spec-name]
  lists: [node-env]
# Ginkgo 2.37, types/config.go.
Ginkgo:
  # 2.37 keeps Ginkgo 1's too.
  prefixed: [always-emit-ginkgo-writer, debug, dry-run, dryRun, fail-fast, fail-on-empty, fail-on-pending, failFast,
    failOnPending, flake-attempts, flakeAttempts, focus, focus-file, force-newlines, github-output, gojson-report,
    grace-period, json-report, junit-report, label-filter, no-color, noColor, noisyPendings, noisySkippings,
    output-interceptor-mode, poll-progress-after, poll-progress-interval, progress, randomize-all, randomizeAllSpecs,
    regexScansFilePath, reportFile, reportPassed, seed, sem-ver-filter, show-node-events, silence-skips, skip,
    skip-file, skipMeasurements, sleep-on-failure, slow-spec-threshold, slowSpecThreshold, source-root, succinct,
    teamcity-report, timeout, trace, v, vv]
  flags: [flake-attempts, flakeAttempts, focus, label-filter, nodes, procs, skip, timeout]
  own_names: {focus-regex: focus, skip-regex: skip}
  misplaced:
  - flags: [ginkgo.focus, ginkgo.skip, ginkgo.label-filter]
    help: leave out `ginkgo.`
# Kubernetes 1.37, test/e2e/framework/test_context.go, and Ginkgo's.
ClusterSuite:
  flags: [allowed-not-ready-nodes, ginkgo.flake-attempts, ginkgo.flakeAttempts, ginkgo.focus, ginkgo.label-filter,
    ginkgo.skip, ginkgo.timeout, master-os-distro, minStartupPods, node-os-distro, num-nodes, provider, report-dir,
    test.timeout]
  own_names: {label-filter: ginkgo.label-filter, focus-regex: ginkgo.focus, focus: ginkgo.focus,
    skip-regex: ginkgo.skip, skip: ginkgo.skip}
# The same, and test/e2e_node. `container-runtime` is of older releases, and known by use.
NodeSuite:
  flags: [container-runtime, container-runtime-endpoint, container-runtime-pid-file, container-runtime-process-name,
    extra-log, feature-gates, image-service-endpoint, kubelet-config-file, kubelet-flags, prepull-images,
    runtime-config, server-start-timeout, service-feature-gates, standalone-mode, system-spec-name]
  needs_two_dashes: true
  lists: [kubelet-flags, extra-log, feature-gates, service-feature-gates, runtime-config]
  misplaced:
  - flags: [cgroup-driver, cgroup-root, cgroups-per-qos, fail-cgroupv1, fail-swap-on, kubelet-cgroups, runtime-cgroups]
    help: move it inside the quotes of `--kubelet-flags`
# Kubernetes 1.37, cmd/kubelet/app/options.
Kubelet:
  flags: [cgroup-driver, cgroup-root, cgroups-per-qos, container-runtime-endpoint, fail-cgroupv1, fail-swap-on,
    feature-gates, kernel-memcg-notification, kubelet-cgroups, runtime-cgroups, system-cgroups]
  needs_two_dashes: true
  lists: [feature-gates]
  misplaced:
  - flags: [container-runtime-process-name, extra-log, kubelet-flags, service-feature-gates]
    help: move it out of the quotes of `--kubelet-flags`
# Some of the above, and those of test-infra's images/builder/main.go and kubetest2's pkg/testers/clusterloader2.
# kOps' and the API server's are known by use. No program is known here, so these only ever give a warning.
Other:
  flags: [build-dir, contention-profiling, control-plane-count, control-plane-size, env-passthrough, feature-gates,
    focus-regex, gcb-config, ginkgo.focus, ginkgo.label-filter, ginkgo.skip, ginkgo.timeout, kube-api-burst,
    kube-api-qps, kubelet-flags, kubernetes-version, label-filter, max-mutating-requests-inflight,
    max-requests-inflight, minStartupPods, networking, node-count, node-os-distro, node-size, report-dir,
    runtime-config, scratch-bucket, skip-regex, testconfig, test-configs, test-overrides, testoverrides, timeout,
    with-git-dir]
  lists: [feature-gates, kubelet-flags, runtime-config, testconfig, test-configs, testoverrides, test-overrides]
