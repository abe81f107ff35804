# The flags of each program, with the source of each list. `flag_names.rs` says what each key means.

# test-infra at 9cd5798c, jenkins/bootstrap.py.
- program: Bootstrap
  given: before the bare `--` of an undecorated job; a decorated one has `extra_refs` instead
  flags: [git-cache job repo root scenario service-account ssh timeout upload]
  switches: [bare clean compress]
  lists: repo
  is_whole: true
  needs_two_dashes: true

# The same, every flag under kubetest/, and those of scenarios/kubernetes_e2e.py.
- program: Kubetest
  given: as an argument of kubetest itself
  flags:
  - aks-custom-headers aksengine-admin-password aksengine-admin-username aksengine-agentpoolcount aksengine-agentvmsize
    aksengine-azure-env aksengine-ccm aksengine-check-params aksengine-cnm aksengine-creds aksengine-custom-cloud-url
    aksengine-deploy-custom-k8s aksengine-dnsprefix aksengine-download-url aksengine-dump-cluster-logs
    aksengine-identity-system aksengine-location aksengine-mastervmsize aksengine-md5-sum aksengine-networkPlugin
    aksengine-node-problem-detector aksengine-orchestratorRelease aksengine-private-key aksengine-public-key
    aksengine-resource-name aksengine-resourcegroup-name aksengine-template-url aksengine-win-binaries
    aksengine-winZipBuildScript bash-node-logging boskos-wait-duration build build-with-kubemark charts
    check-leaked-resources check-version-skew cluster cluster-ip-range clusterloader2-bin-url deployment down dump
    dump-before-and-after dump-pre-test-logs env env-file external-cluster-template-url extract extract-ci-bucket
    extract-release-bucket extract-source flush-mem-after-build gce-pub gce-ssh gcp-cloud-sdk gcp-master-image
    gcp-master-size gcp-network gcp-node-image gcp-node-size gcp-nodes gcp-project gcp-project-type gcp-region
    gcp-service-account gcp-ssh-proxy-instance-name gcp-zone gcs-shared ginkgo-focus ginkgo-parallel ginkgo-skip
    gke-additional-zones gke-command-group gke-create-args gke-create-command gke-create-nat
    gke-create-nat-before-cluster gke-custom-subnet gke-down-timeout gke-dump-additional-logs-cmd gke-dump-configmaps
    gke-environment gke-gcloud-args gke-gcloud-command gke-instance-group-prefix gke-nat-min-ports-per-vm
    gke-node-locations gke-node-ports gke-node-tag-from-firewall-rules gke-release-channel gke-remove-network gke-shape
    gke-single-zone-node-instance-group gke-subnet-mode hollow-nodes-deployment-url image-family image-project
    kind-base-image kind-binary-version kind-cluster-name kind-config-path kind-kubeconfig-path kind-node-image kops
    kops-admin-access kops-args kops-base-url kops-cluster kops-disk-size kops-dns-provider kops-etcd-version
    kops-feature-flags kops-image kops-kubernetes-version kops-master-count kops-master-size kops-multiple-zones
    kops-network-mode kops-nodes kops-overrides kops-priority-path kops-publish kops-ssh-key kops-ssh-public-key
    kops-ssh-user kops-state kops-up-timeout kops-version kops-zones kubeconfig kubemark kubemark-build-script-url
    kubemark-cluster-template-url kubemark-location kubemark-master-size kubemark-nodes kubemark-size kubetest_args
    local-up-timeout logexporter-gcs-path metadata-sources no-allow-dup node-args node-test-args node-tests
    post-test-cmd pre-test-cmd provider publish registry run-external-e2e-ginkgo-test runtime-config save
    service-account skew skip-dump-cluster-logs soak soak-duration stage stage-suffix storage-testdriver-repo-path
    tear-down-previous test test-azure-disk-csi-driver test-azure-file-csi-driver test-blob-csi-driver test-ccm test-cmd
    test-cmd-args test-cmd-name test-csi-driver-nfs test-csi-driver-smb test-secrets-store-csi-driver test_args timeout
    up upgrade_args use-logexporter use-shared-build verbose-commands version
  lists: env env-file extract kubetest_args test-cmd-args
  is_whole: true
  needs_two_dashes: true

# The same, images/builder/main.go.
- program: ImageBuilder
  given: to the image builder's `/run.sh`
  flags:
  - build-dir env-passthrough gcb-config log-dir machine-type polling-interval project region scratch-bucket
    service-account variant version-tag-filter worker-pool
  switches: [allow-dirty no-source suppress-logs with-git-dir]
  is_whole: true
  operands: last

# kubetest2 at bebdb64, pkg/app/cmd.go and pkg/artifacts. Any deployer has these, and one that is not listed has more.
- &deployer
  program: Kubetest2
  given: to kubetest2, before the bare `--`
  flags:
  - &kubetest2 artifacts post-test-cmd pre-test-cmd run-id rundir test
  - &usual boskos-acquire-timeout-seconds boskos-heartbeat-interval-seconds boskos-location env gcp-project gcp-zone
    image-project instance-type nodes provider repo-root runtime-config target-build-arch timeout user-data-file
  switches:
  - &steps build down rundir-in-artifacts skip-test-junit-report up
  lists: control-plane-instance-group-overrides env node-instance-group-overrides post-test-cmd pre-test-cmd
  needs_two_dashes: true
  neighbours: [NodeTester, ClusterTester]
# The same, kubetest2-noop/deployer.
- <<: *deployer
  deployer: noop
  flags: [*kubetest2, kubeconfig]
  is_whole: true
# The same, kubetest2-kind/deployer.
- <<: *deployer
  deployer: kind
  flags: [*kubetest2, base-image build-type cluster-name config image-name kube-root kubeconfig]
  is_whole: true
# The same, kubetest2-gce/deployer and pkg/build/options.go.
- <<: *deployer
  deployer: gce
  flags:
  - *kubetest2
  - boskos-acquire-timeout-seconds boskos-heartbeat-interval-seconds boskos-location boskos-resource-type cloud-provider
    env feature-gates gcp-project gcp-zone image-location ingress-gce-image kubernetes-version master-size
    node-accelerators node-scopes node-service-account node-size num-nodes repo-root runtime-config stage strategy
    target-build-arch
  switches:
  - *steps
  - create-custom-network enable-cache-mutation-detector enable-compute-api enable-pod-security-policy legacy-mode
    overwrite-logs-dir update-latest
  is_whole: true
# provider-aws-test-infra at d4b7e697, kubetest2-ec2/pkg/deployer.
- <<: *deployer
  deployer: ec2
  flags:
  - *kubetest2
  - cluster-id external-cloud-provider-image feature-gates image instance-profile instance-type ip-family
    kubeadm-init-file kubeadm-join-file kubeconfig num-nodes region repo-root role-name runtime-config ssh-env ssh-user
    stage target-build-arch user-data-file version worker-image worker-instance-type worker-user-data-file
  switches:
  - *steps
  - device-plugin-nvidia dra-nvidia ec2-instance-connect external-cloud-provider external-load-balancer
  is_whole: true
# kOps, tests/e2e/kubetest2-kops/deployer/deployer.go, in a copy without its commit that has `--boskos-resource-type`.
# The last line of flags, and `--build-kubernetes`, are known by use.
- <<: *deployer
  deployer: kops
  flags:
  - *kubetest2
  - admin-access boskos-acquire-timeout boskos-heartbeat-interval boskos-location boskos-resource-type cloud-provider
    cluster-name control-plane-count control-plane-instance-group-overrides control-plane-size create-args env
    gcp-project kops-binary-path kops-root kops-version-marker kubernetes-feature-gates kubernetes-version
    max-nodes-to-dump node-instance-group-overrides publish-version-marker ssh-private-key ssh-public-key ssh-user
    stage-location target-build-arch template-path terraform-version validation-count validation-interval
    validation-wait
  - boskos-aws-resource-type kops-version
  switches: [*steps, build-kubernetes]
  is_whole: true

# kubetest2 at bebdb64, pkg/testers/node/node.go.
- program: NodeTester
  given: to kubetest2's node tester, after the bare `--`
  flags:
  - boskos-acquire-timeout-seconds boskos-heartbeat-interval-seconds boskos-location focus-regex gcp-project
    gcp-project-type gcp-zone image-config-dir image-config-file image-project images instance-metadata instance-type
    label-filter node-env parallelism provider repo-root runtime-config skip-regex target-build-arch test-args
    test-package-dir test-package-marker test-package-url test-package-version timeout user-data-file
  switches:
  - build-binaries delete-instances use-binaries-from-package use-binaries-from-path use-built-binaries
    use-dockerized-build
  is_whole: true
  needs_two_dashes: true
  own_names: {node-test-args: test-args, focus: focus-regex, ginkgo.focus: focus-regex, skip: skip-regex,
    ginkgo.skip: skip-regex, nodes: parallelism, parallel: parallelism, ginkgo-parallel: parallelism}
# The same, pkg/testers/ginkgo/ginkgo.go. kOps' tester wraps that one.
- program: ClusterTester
  given: to kubetest2's Ginkgo tester, after the bare `--`
  flags:
  - env focus-regex ginkgo-args label-filter parallel provider skip-regex test-args test-package-dir test-package-marker
    test-package-url test-package-version timeout
  switches: [use-binaries-from-path use-built-binaries]
  lists: env
  is_whole: true
  needs_two_dashes: true
  own_names: {node-test-args: test-args, focus: focus-regex, ginkgo.focus: focus-regex, skip: skip-regex,
    ginkgo.skip: skip-regex, parallelism: parallel, ginkgo-parallel: parallel}
# The same, pkg/testers/clusterloader2/cl2.go.
- program: LoadTester
  given: to kubetest2's ClusterLoader tester, after the bare `--`
  flags:
  - extra-args kube-config nodes prometheus-pvc-storage-class provider repo-root report-dir suites test-configs
    test-overrides
  switches: [enable-prometheus-server]
  lists: suites test-configs test-overrides
  is_whole: true
  needs_two_dashes: true

# Kubernetes, test/e2e_node/remote: run_remote_suite.go at 121460de and gce/gce_runner.go at 009e9dc6. The rest by use.
- program: NodeLauncher
  given: in kubetest's `--node-args`
  flags:
  - build-only cleanup delete-instances e2e-node-binary extra-envs ginkgo-binary ginkgo-flags gubernator hosts
    image-config-dir image-config-file image-project images instance-metadata instance-name-prefix instance-type
    kubelet-binary kubelet-config-file mode network node-env preemptible-instances project results-dir runtime-config
    ssh-env ssh-key ssh-options ssh-user subnet system-spec-name target-build-arch test-suite test-timeout test_args
    use-dockerized-build zone
  lists: node-env
  neighbours: [Kubetest, NodeTester, Ginkgo, NodeSuite, Kubelet]

# Ginkgo at 09bbf5f, types/config.go, with the older names that it still takes.
- program: Ginkgo
  given: to Ginkgo, in a node job's `--test_args` or the Ginkgo tester's `--ginkgo-args`
  flags:
  - &ginkgo
    always-emit-ginkgo-writer debug dry-run dryRun fail-fast fail-on-empty fail-on-pending failFast failOnPending fd
    flake-attempts flakeAttempts focus focus-file force-newlines github-output gojson-report grace-period json-report
    junit-report label-filter no-color noColor noisyPendings noisySkippings output-interceptor-mode poll-progress-after
    poll-progress-interval progress randomize-all randomizeAllSpecs regexScansFilePath reportFile seed sem-ver-filter
    show-node-events silence-skips skip skip-file sleep-on-failure slow-spec-threshold slowSpecThreshold source-root
    succinct teamcity-report timeout trace v vv
  - after-run-hook afterSuiteHook asan asmflags blockprofile blockprofilerate buildmode buildvcs compiler compilers
    cover covermode coverpkg coverprofile cpuprofile execution-trace gccgoflags gcflags installsuffix keep-going
    keep-separate-coverprofiles keep-separate-reports keepGoing ldflags linkshared memprofile memprofilerate mod
    modcacherw modfile msan mutexprofile mutexprofilefraction nodes notify output-dir outputdir pkgdir procs race
    randomize-suites randomizeSuites repeat require-suite requireSuite skip-package skipPackage stream tags toolexec
    trimpath until-it-fails untilItFails vet work
  lists: focus focus-file skip skip-file source-root
  is_whole: true
  operands: any
  own_names: {focus-regex: focus, skip-regex: skip, parallel: procs, parallelism: procs}

# Kubernetes, test/e2e/framework/test_context.go, in a copy without its commit that has `--list-labels`. Tests add
# flags of their own, and other projects have binaries of the same name.
- program: ClusterSuite
  given: to the e2e test binary, in a cluster job's `--test_args` or the Ginkgo tester's `--test-args`
  ginkgo: *ginkgo
  flags:
  - &framework
    allowed-not-ready-nodes container-runtime container-runtime-endpoint container-runtime-pid-file
    container-runtime-process-name delete-namespace delete-namespace-on-failure disable-log-dump dns-domain
    docker-config-file dump-logs-on-failure dump-systemd-journal e2e-docker-config-file enabled-volume-drivers
    gather-logs-sizes gather-metrics-at-teardown gather-resource-usage gather-suite-metrics-at-teardown host
    image-service-endpoint include-cluster-autoscaler kube-test-repo-list kubectl-path list-images list-labels
    list-tests logexporter-gcs-path max-nodes-to-gather-from non-blocking-taints output-print-type prepull-images
    progress-report-url report-complete-ginkgo report-complete-junit report-dir report-prefix
    snapshot-controller-http-port snapshot-controller-pod-name spec-dump systemd-services
  - cert-dir clean-start cloud-config-file cluster-ip-range cluster-tag context e2e-output-dir
    e2e-verify-service-account etcd-upgrade-storage etcd-upgrade-version gce-api-endpoint gce-multimaster gce-multizone
    gce-project gce-region gce-upgrade-script gce-zone gce-zones gke-cluster kube-api-content-type kube-master
    kubeconfig kubelet-root-dir master-os-distro master-tag minStartupPods network node-instance-group node-os-arch
    node-os-distro node-schedulable-timeout node-tag num-nodes prefix provider repo-root
    system-daemonsets-startup-timeout system-pods-startup-timeout tooling volume-dir
  lists: &suite_lists enabled-volume-drivers extra-envs extra-log feature-gates gce-zones ginkgo.focus ginkgo.focus-file
    ginkgo.skip ginkgo.skip-file kubelet-flags runtime-config service-feature-gates
  neighbours: [Kubetest, ClusterTester, Ginkgo, NodeSuite]
  own_names: {focus-regex: ginkgo.focus, skip-regex: ginkgo.skip}
# The same, and test/e2e_node/e2e_node_suite_test.go in a copy that has `--cri-proxy-enabled`. Its services' by use.
- program: NodeSuite
  given: to the node test binary, in kubetest's `--node-test-args` or the node tester's `--test-args`
  ginkgo: *ginkgo
  flags:
  - *framework
  - bearer-token conformance cri-proxy-enabled extra-envs extra-log feature-gates image-description k8s-bin-dir
    kubelet-config-file kubelet-flags kubelet-root-dir node-name require-devices restart-kubelet runtime-config
    server-start-timeout service-feature-gates sriovdp-configmap-file standalone-mode start-services stop-services
    system-spec-file system-spec-name
  lists: *suite_lists
  needs_two_dashes: true
  neighbours: [Kubetest, NodeTester, NodeLauncher, Ginkgo, Kubelet]

# `kubelet --help` of Kubernetes 1.34.3.
- program: Kubelet
  given: inside the quotes of `--kubelet-flags`
  flags:
  - address allowed-unsafe-sysctls anonymous-auth application-metrics-count-limit authentication-token-webhook
    authentication-token-webhook-cache-ttl authorization-mode authorization-webhook-cache-authorized-ttl
    authorization-webhook-cache-unauthorized-ttl boot-id-file bootstrap-kubeconfig cert-dir cgroup-driver cgroup-root
    cgroups-per-qos client-ca-file cloud-provider cluster-dns cluster-domain config config-dir container-hints
    container-log-max-files container-log-max-size container-runtime-endpoint containerd containerd-namespace
    contention-profiling cpu-cfs-quota cpu-cfs-quota-period cpu-manager-policy cpu-manager-policy-options
    cpu-manager-reconcile-period enable-controller-attach-detach enable-debugging-handlers enable-load-reader
    enable-server enforce-node-allocatable event-burst event-qps event-storage-age-limit event-storage-event-limit
    eviction-hard eviction-max-pod-grace-period eviction-minimum-reclaim eviction-pressure-transition-period
    eviction-soft eviction-soft-grace-period exit-on-lock-contention experimental-allocatable-ignore-eviction
    experimental-mounter-path fail-cgroupv1 fail-swap-on feature-gates file-check-frequency global-housekeeping-interval
    hairpin-mode healthz-bind-address healthz-port hostname-override housekeeping-interval http-check-frequency
    image-credential-provider-bin-dir image-credential-provider-config image-gc-high-threshold image-gc-low-threshold
    image-service-endpoint kernel-memcg-notification kube-api-burst kube-api-content-type kube-api-qps kube-reserved
    kube-reserved-cgroup kubeconfig kubelet-cgroups local-storage-capacity-isolation lock-file log-cadvisor-usage
    log-flush-frequency log-json-info-buffer-size log-json-split-stream log-text-info-buffer-size log-text-split-stream
    logging-format machine-id-file make-iptables-util-chains manifest-url manifest-url-header max-open-files max-pods
    maximum-dead-containers maximum-dead-containers-per-container memory-manager-policy minimum-container-ttl-duration
    minimum-image-ttl-duration node-ip node-labels node-status-max-images node-status-update-frequency oom-score-adj
    pod-cidr pod-infra-container-image pod-manifest-path pod-max-pids pods-per-core port protect-kernel-defaults
    provider-id qos-reserved read-only-port register-node register-with-taints registry-burst registry-qps reserved-cpus
    reserved-memory resolv-conf root-dir rotate-certificates rotate-server-certificates runonce runtime-cgroups
    runtime-request-timeout seccomp-default serialize-image-pulls storage-driver-buffer-duration storage-driver-db
    storage-driver-host storage-driver-password storage-driver-secure storage-driver-table storage-driver-user
    streaming-connection-idle-timeout sync-frequency system-cgroups system-reserved system-reserved-cgroup tls-cert-file
    tls-cipher-suites tls-min-version tls-private-key-file topology-manager-policy topology-manager-policy-options
    topology-manager-scope version volume-plugin-dir volume-stats-agg-period
  lists: allowed-unsafe-sysctls cluster-dns cpu-manager-policy-options enforce-node-allocatable eviction-hard
    eviction-minimum-reclaim eviction-soft eviction-soft-grace-period feature-gates kube-reserved node-labels
    reserved-memory system-reserved tls-cipher-suites topology-manager-policy-options
  is_whole: true
  needs_two_dashes: true
  reads_underscores: true

# Common flags of the above and, by use, of kOps, ClusterLoader and the API server, for a program that is not known.
- program: Other
  flags:
  - build-dir contention-profiling control-plane-count control-plane-size env-passthrough feature-gates focus-regex
    gcb-config ginkgo.focus ginkgo.label-filter ginkgo.skip ginkgo.timeout kube-api-burst kube-api-qps kubelet-flags
    kubernetes-version label-filter max-mutating-requests-inflight max-requests-inflight minStartupPods networking
    node-count node-os-distro node-size report-dir runtime-config scratch-bucket skip-regex test-configs test-overrides
    testconfig testoverrides timeout with-git-dir
  lists: feature-gates kubelet-flags runtime-config test-configs test-overrides testconfig testoverrides
  operands: any
