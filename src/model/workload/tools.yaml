# What is known of the images and programs that jobs use. `tools.rs` says what each key means.
# A comment names each entry's source; "by use" is what test-infra's jobs and their merged fixes show.

images:
# test-infra, images/bootstrap/Dockerfile; kubekins-e2e is built on that image. It lost `python` by use.
- {names: [kubekins-e2e, kubekins-e2e-v2, bootstrap], wrapper: runner.sh, lacks: [python]}
# test-infra, images/krte/Dockerfile.
- {names: [krte], wrapper: wrapper.sh, lacks: [kubetest, kubernetes_e2e.py]}
# By use.
- {names: [k8s-ci-builder], wrapper: wrapper.sh}
- {names: [releng-ci, gcloud-in-go]}
# test-infra, images/gcb-docker-gcloud/Dockerfile and images/builder/Dockerfile.
- {names: [gcb-docker-gcloud]}
- {names: [image-builder], entry: /run.sh}
# Docker's official images, which other projects' images of the same name need not resemble. By use.
- names: [golang]
  is_official: true
  lacks: [docker, gcloud, gsutil, kind, kubectl, kubernetes_e2e.py, kubetest]
- names: [python, node, ruby, rust]
  is_official: true
  lacks: [docker, gcloud, go, gsutil, kind, kubectl, kubernetes_e2e.py, kubetest]
- names: [debian, ubuntu]
  is_official: true
  lacks: [curl, docker, gcloud, git, go, gsutil, kind, kubectl, make, python3]
- names: [alpine, busybox]
  is_official: true
  lacks: [bash, curl, docker, gcloud, git, go, gsutil, kind, kubectl, make, python3]

# Names that are no official image, and the one that is meant.
misnamed_images: {go: golang, nodejs: node, python3: python}

needs:
# By use.
- {programs: [docker], any: [build, buildx, run, pull, push, images, image, info, load, save, tag, compose], pod: docker}
- {programs: [kind], any: [create, build, load], pod: docker}
- programs: [e2e-k8s.sh, kinder-run.sh, docker-compose, local-up-cluster.sh, kubernetes_build.py, .prow.sh,
    ci-entrypoint.sh, ci-e2e.sh, ci-conformance.sh, run-capz-e2e.sh]
  pod: docker
- programs: [make]
  any: [quick-release*, release-images, docker-build*, docker-push*, kind-*, test-e2e-kind*, image, image-build, image-local-build]
  pod: docker
- {programs: [kubetest2], any: [kind, --build-kubernetes], pod: docker}
- {programs: [kubetest2], with: [--build], any: [gce, ec2], pod: docker}
- {any: [$USE_DOCKERIZED_BUILD=true, $DOCKER_IN_DOCKER_IPV6_ENABLED=true], pod: docker}
- {programs: [modprobe, losetup, iptables, ip6tables, dockerd], pod: privilege}
- {programs: [mount], any: [-t, -o, --bind, --make-*], pod: privilege}
- {programs: [sysctl], with: [-w], pod: privilege}
- {programs: [apt-get, apt], any: [fuse, fuse3], pod: privilege}
- {programs: [kubetest], any: [--provider=gce], cloud: GCE}
- {programs: [kubetest2], with: [gce, --up], cloud: GCE}
- {programs: [kubetest2], with: [--up], any: [ec2, --cloud-provider=aws], unless: [--boskos-aws-resource-type], cloud: AWS}
- {programs: [ci-entrypoint.sh, run-capz-e2e.sh], cloud: Azure}
- {programs: [run-capz-e2e.sh], clones: [cluster-api-provider-azure, cloud-provider-azure]}
- {programs: [kinder-run.sh], clones: [kubernetes]}
- {programs: [make], any: [test-e2e-install], starts_in: [kops]}
- {programs: [make], any: [quick-release*, test-e2e-node], starts_in: [kubernetes, provider-aws-test-infra]}
- {programs: [kubetest2], with: [--repo-root=., gce, --legacy-mode], starts_in: [kubernetes]}
- programs: [e2e-k8s.sh]
  any: [$IP_FAMILY=ipv6, $IP_FAMILY=dual]
  unless: [$DOCKER_IN_DOCKER_IPV6_ENABLED]
  companion: [Docker has no IPv6 for the cluster, 'set `DOCKER_IN_DOCKER_IPV6_ENABLED` to `"true"`']
- programs: [run-test.sh, run-test]
  with: [$CLOUD_PROVIDER=azure]
  unless: [$KOPS_FEATURE_FLAGS=Azure]
  companion: &azure [kOps supports Azure only behind a feature flag, add `Azure` to `KOPS_FEATURE_FLAGS`]
- {programs: [kubetest2], with: [--cloud-provider=azure, kops], unless: [$KOPS_FEATURE_FLAGS=Azure], companion: *azure}
# test-infra at 9cd5798c, kubetest/{build,e2e,extract_k8s,main}.go and scenarios/kubernetes_e2e.py.
- programs: [kubetest]
  any: [--node-args, --node-test-args]
  unless: [--node-tests]
  companion: ['kubetest passes this on only under `--node-tests`', 'add `--node-tests=true`; a cluster takes `--env=KUBELET_TEST_ARGS=` instead']
- programs: [kubetest]
  with: [--node-tests]
  unless: [--image-config-file, --images, --hosts, --image-family]
  companion: &no_image [the node test names no image for its machines, add `--image-config-file`]
- {programs: [kubetest], any: [--build=true, --build=quick, --build=release], pod: docker}
- {programs: [kubetest], with: [--build, kubernetes_e2e.py], starts_in: [kubernetes]}
- programs: [kubetest]
  with: [--extract=local, --build]
  unless: [--stage, --provider=local, --provider=skeleton]
  companion: ['`--extract=local` finds no build without `--stage`', 'add `--stage=gs://BUCKET/ci/JOB`, or remove `--extract=local`']
- programs: [kubetest]
  with: [--extract=local]
  unless: [--build, --use-shared-build, make]
  companion: ['`--extract=local` finds no build without `--build`', 'add `--build=quick` and `--stage`, or extract `ci/latest`']
- programs: [kubetest]
  with: [--extract-source]
  unless: [--extract]
  companion: [kubetest refuses `--extract-source` without `--extract`, 'add `--extract`, or remove it']
# kubetest2 at bebdb64, kubetest2-gce/deployer/{deployer,build}.go and pkg/testers/{node/node,ginkgo/ginkgo}.go.
- {programs: [kubetest2-tester-node], with: [--use-dockerized-build], pod: docker}
- {programs: [kubetest2-tester-node], with: [--gcp-zone], cloud: GCE}
- {programs: [kubetest2-tester-node], with: [--repo-root=.], starts_in: [kubernetes, provider-aws-test-infra]}
- programs: [kubetest2-tester-node]
  unless: [--gcp-zone, --provider=ec2, --provider=aws, --provider=$*]
  companion: [the node tester needs a zone on GCE, add `--gcp-zone`]
- programs: [kubetest2-tester-node]
  with: [--gcp-zone]
  unless: [--image-config-file, --images, --provider=ec2, $HOSTS]
  companion: *no_image
- programs: [kubetest2-tester-node]
  unless: [--repo-root, --use-b*]
  companion: [the node tester has no source of binaries, 'add `--repo-root`, `--use-built-binaries` or `--use-binaries-from-package`']
- programs: [kubetest2-tester-node]
  with: [--repo-root, --use-b*]
  companion: &two_sources [the node tester is given two sources of binaries, keep one]
- {programs: [kubetest2-tester-node], with: [--use-built-binaries, --use-binaries-*], companion: *two_sources}
- programs: [kubetest2]
  with: [--test=ginkgo, --build]
  unless: [--test-package*, --use-b*]
  companion: ['the job builds Kubernetes, but runs the tests of the latest release',
    'add `--use-built-binaries` after the bare `--`, or name a `--test-package-marker`']
- programs: [kubetest2-tester-node, kubetest2-tester-ginkgo]
  with: [--test-package-dir=ci/fast]
  any: [--test-package-marker=latest-1*, --test-package-marker=stable*, --test-package-marker=k8s-*]
  companion: [only master's builds are in `ci/fast`, write `--test-package-dir=ci`]
- programs: [kubetest2-tester-node]
  with: [--target-build-arch=linux/arm64, --repo-root]
  unless: [--use-dockerized-build]
  companion: [only a dockerized build heeds `--target-build-arch`, add `--use-dockerized-build=true`]
- programs: [kubetest2-tester-node, kubetest2-tester-ginkgo]
  with: [--use-built-binaries]
  unless: [--build, cp, ln, mv, tar, make]
  companion: [nothing builds the binaries that the tester is to use, 'add `--build` before the bare `--`, or remove the flag']
- programs: [kubetest2]
  with: [gce, --build]
  unless: [--legacy-mode, --repo-root=$*, --repo-root=/*, --repo-root=..*, cloud-provider-gcp]
  companion: [the GCE deployer builds Kubernetes' checkout only with `--legacy-mode`, add `--legacy-mode`]

# By use. A job has a cloud's credentials if one of its labels holds one of the `words`.
clouds:
  GCE: {words: [ssh], preset: preset-k8s-ssh, not_on: [eks-prow-build-cluster, k8s-infra-aks-prow-build]}
  AWS: {words: [aws, ec2]}
  Azure: {words: [azure], preset: preset-azure-community}

# By use. A script with a slash is a path in the first of its repositories; any other only has to start there.
scripts:
- {path: scripts/ci-entrypoint.sh, repos: [cluster-api-provider-azure]}
- {path: capz/run-capz-e2e.sh, repos: [windows-testing]}
- {path: tests/e2e/scenarios/, repos: [kops]}
- {path: hack/jenkins/, repos: [kubernetes]}
- {path: hack/ginkgo-e2e.sh, repos: [kubernetes, cloud-provider-gcp]}
- {path: hack/local-up-cluster.sh, repos: [kubernetes]}
- {path: hack/make-rules/test-e2e-node.sh, repos: [kubernetes, provider-aws-test-infra]}
- {path: hack/install-etcd.sh, repos: [kubernetes]}
- {path: hack/make-rules/test-integration.sh, repos: [kubernetes]}
- {path: kinder/, repos: [kubeadm]}
- {path: e2e-k8s, repos: [kubernetes]}

# By use. The classes are spelt out, since Unicode's `\d` and `\w` are slow to compile.
forms:
- names: [KUBERNETES_VERSION, KUBERNETES_VERSION_UPGRADE_FROM, KUBERNETES_VERSION_UPGRADE_TO, K8S_VERSION_A, K8S_VERSION_B]
  repos: [kops, cluster-api, cluster-api-provider-azure]
  wrong: '^1\.[0-9]+\.[0-9]+$'
  right: v$0
- {names: [KUBEBUILDER_ENVTEST_KUBERNETES_VERSION], wrong: '^v(1\..*)', right: $1}
- {names: [E2E_KIND_VERSION, KIND_NODE_IMAGE, KIND_IMAGE, image], wrong: '^kindest/node:([0-9].*)', right: 'kindest/node:v$1'}
- {names: [extract], wrong: '^ci/(1\.[0-9]+)$', right: ci/latest-$1}
- {names: [env-passthrough], wrong: '=', expected: 'only the names here, and their values in `env`'}
- {names: [extract], wrong: '^latest(-1\.[0-9]+)?$', right: ci/$0}
- {names: [extract, KUBERNETES_VERSION, test-package-marker], wrong: '(latest|stable)-v?1[.-]([0-9][0-9])', right: $1-1.$2}
- {names: [test-package-marker], wrong: '^(latest|stable)(-fast|-1(\.[0-9]+)?)?$', right: $0.txt}
- {names: [gcp-zone], wrong: '^([a-z]+-[a-z]+)-?([0-9]+)-?([a-f])$', right: $1$2-$3}
- {names: [gcp-zone], wrong: '^[a-z]+-[a-z]+[0-9]+$', expected: 'a zone of that region, such as `us-central1-b`'}
- {names: [gcp-project-type, gcp-project], wrong: '^[a-z]+-[a-z]+[0-9]-[a-f]$', expected: 'a project or its type; a zone goes in `--gcp-zone`'}
- {names: [target-build-arch, TARGET_BUILD_ARCH, KUBE_BUILD_PLATFORMS], wrong: '^(linux-)?(amd64|arm64)$', right: linux/$2}
- {names: [GOARCH], wrong: '^linux[/-]([a-z0-9]+)$', right: $1}
- {names: [scratch-bucket], wrong: '^k8s-[a-z0-9-]+$', right: 'gs://$0'}
- {names: [extract, kubernetes-version], wrong: 'ci/fast/((latest|stable)-1\.[0-9]+)', right: ci/$1}
- {names: [env], wrong: '^[A-Z][A-Z0-9_]*(:.*)?$', expected: '`NAME=VALUE`'}
- {names: [parallel, parallelism, num-nodes, gcp-nodes, control-plane-count, GOMAXPROCS], wrong: '^[0-9]+[a-zA-Z.,]', expected: a whole number}
- {names: [IP_FAMILY], repos: [kubernetes, kind], wrong: '^[Dd]ual-?[Ss]tack$', right: dual}

# By use.
echoes:
- {setting: stage, starts: [pull-, ci-]}
- {setting: scratch-bucket, starts: [k8s-staging-], repeats: project, suffix: -gcb}

# By use.
idle_presets: [preset-service-account]

# By use.
gate_variables: [KUBE_FEATURE_GATES, API_SERVER_FEATURE_GATES, NODE_FEATURE_GATES, SCHEDULER_FEATURE_GATES]

# By use. Each choice is a list of its spellings. The setting `kubetest2` is its deployer, and `preset` a label.
traits:
- name: cloud
  choices: [[aws, ec2], [gce, gcp, gke], [azure, aks], [digitalocean]]
  settings: [provider, cloud-provider, CLOUD_PROVIDER, kubetest2, stage]
- name: architecture
  choices: [[amd64, x86], [arm64, aarch64], [ppc64le], [s390x]]
  # Families of machines on GCE and AWS.
  implied:
  - [c2, c3, c4, e2, n1, n2, n2d, n4, t2d, c5, c6a, c6i, c7a, c7i, m5, m6a, m6i, m7a, m7i, r5, r6i, r7i, t3, t3a, g4dn]
  - [c4a, n4a, t2a, a1, c6g, c7g, c8g, m6g, m6gd, m7g, m8g, r6g, r7g, r8g, t4g]
  settings: [target-build-arch, TARGET_BUILD_ARCH, GOARCH, ARCH, KUBE_BUILD_PLATFORMS, IMAGE_CONFIG_FILE, image, stage,
    nodeSelector]
- name: Windows version
  choices: [["2019", win2019], ["2022", win2022], ["2025", win2025]]
  settings: [WINDOWS_SERVER_VERSION, WINDOWS_NODE_OS_DISTRIBUTION, preset]
- name: IP family
  choices: [[ipv4], [ipv6], [dual, dualstack]]
  settings: [IP_FAMILY]
- name: network plugin
  choices: [[calico], [cilium], [flannel], [kubenet], [kindnet], [amazonvpc]]
  settings: [networking, CNI_PLUGIN]
- name: proxy mode
  choices: [[iptables], [ipvs], [nftables]]
  settings: [KUBE_PROXY_MODE]
- name: node OS
  choices: [[cos, gci], [ubuntu], [fedora], [flatcar], [rhel], [al2023]]
  settings: [gcp-node-image, KUBE_NODE_OS_DISTRIBUTION, image, IMAGE_CONFIG_FILE]
- name: log format
  choices: [[json], [text]]
  settings: [CLUSTER_LOG_FORMAT]
- name: container runtime
  choices: [[containerd], [crio]]
  settings: [container-runtime, KUBE_CONTAINER_RUNTIME_NAME, stage]
- name: cgroup version
  choices: [[cgroupv1, cgrpv1], [cgroupv2, cgrpv2]]
  settings: []

# By use. A machine type such as `Standard_D2pls_v5`, `t2a-standard-2` or `m6g.large` is Arm without saying so.
arm_words: [arm, aarch, machine-type, instance-type, node-size, vm-size]

# By use.
version_settings: [KUBERNETES_VERSION, E2E_KIND_VERSION, E2E_K8S_VERSION, KIND_NODE_IMAGE, CSI_PROW_KUBERNETES_VERSION,
  extract, kubernetes-version, test-package-marker]

# By use: those that choose either end of an upgrade.
upgrade_settings: [KUBERNETES_VERSION_UPGRADE_FROM, KUBERNETES_VERSION_UPGRADE_TO]

# By use: a script expands what these hold.
expanded_variables: [CLUSTER_TEMPLATE, KUBETEST_CONF_PATH]

# Prow's documentation of a job's environment.
trigger_variables: [REPO_OWNER, REPO_NAME, PULL_BASE_REF, PULL_BASE_SHA, PULL_REFS, SRC_BASE, SRC_HOST]
pull_variables: [PULL_NUMBER, PULL_PULL_SHA, PULL_HEAD_REF, PULL_TITLE]
pod_variables: [ARTIFACTS, BUILD_ID, BUILD_NUMBER, CI, GOPATH, JOB_NAME, JOB_SPEC, JOB_TYPE, PROW_JOB_ID]
