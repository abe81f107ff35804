//! Quotes, scripts, flags and patterns.

use super::*;

const LOG: &str = r#"--extra-log="{\"name\": \"crio.log\", \"journalctl\": [\"-u\", \"crio\"]}""#;

/// The same arguments for the node test binary, as each runner takes them.
fn node_suites(arguments: &str) -> [Job; 4] {
    let old = format!("--node-test-args={arguments}");
    [
        node_tester(&[&format!("--test-args={arguments}")]),
        node_scenario(&[&old]),
        bootstrap(&[], &[&old]),
        node_make().env(&[("TEST_ARGS", arguments)]),
    ]
}

/// The same focus and skip, as each runner takes them.
fn selecting(focus: &str, skip: &str) -> [Job; 11] {
    let flag = |name: &str, value: &str| format!("{name}={value}");
    let for_node = format!(r#"--test_args=--nodes=8 --focus="{focus}" --skip="{skip}""#);
    let for_cluster = format!("--ginkgo.focus={focus} --ginkgo.skip={skip}");
    [
        node_tester(&[&flag("--focus-regex", focus), &flag("--skip-regex", skip)]),
        ginkgo_tester(&[&flag("--focus-regex", focus), &flag("--skip-regex", skip)]),
        node_scenario(&[&for_node]),
        bootstrap(&[], &[&for_node]),
        cluster_scenario(&[&flag("--test_args", &for_cluster)]),
        script(&format!("kubetest2 kops --test=kops -- \\\n  --focus-regex=\"{focus}\" \\\n  --skip-regex '{skip}'")),
        script(&format!("FOCUS='{focus}' \\\n  SKIP='{skip}' ./e2e.sh")),
        script(&format!("ginkgo -focus='{focus}' -skip='{skip}' e2e.test -- -provider=local")),
        node_make().env(&[("FOCUS", focus), ("SKIP", skip)]),
        plain().env(&[("GINKGO_FOCUS", focus), ("GINKGO_SKIP", skip)]),
        cluster_scenario(&[&format!("--env=GINKGO_FOCUS={focus}"), &format!("--env=GINKGO_SKIP={skip}")]),
    ]
}

#[test]
fn unbalanced_quotes() {
    const RULE: &str = "unbalanced-quotes";
    let broken = [
        format!(r#"--kubelet-flags="--cgroup-root=/"" {LOG}"#),
        format!(r#"--kubelet-flags="--cgroup-root=/" {LOG}""#),
        format!(r#"--kubelet-flags="--cgroup-root=/ --v=4 {LOG}"#),
        format!(r#"{LOG} --kubelet-flags="--cgroup-root=/"#),
        format!(r#"'--kubelet-flags="--cgroup-root=/" {LOG}"#),
        format!(r#""--kubelet-flags="--cgroup-root=/" {LOG}"#),
    ];
    let mut cases: Vec<_> =
        broken.iter().flat_map(|it| node_suites(it)).map(|job| job.gets(RULE, "cgroup-root")).collect();
    cases.extend(node_suites(&format!(r#"--kubelet-flags="--cgroup-root=/ --v=4" {LOG}"#)).map(Job::passes));
    cases.extend([
        node_scenario(&[r#"--test_args=--focus="\[Serial\] --skip="\[Flaky\]""#]).gets(RULE, "focus"),
        bootstrap(&[], &[r#"--test_args=--nodes=1 --skip="\[Flaky\]"""#]).gets(RULE, "skip"),
        cluster_scenario(&[r#"--test_args=--ginkgo.skip=\[Flaky\] --minStartupPods=8""#]).gets(RULE, "skip"),
        node_tester(&[r#"--skip-regex=\[Flaky\]""#]).gets(RULE, "skip"),
        ginkgo_tester(&["--test-args=--ginkgo.label-filter='!Slow"]).gets(RULE, "Slow"),
        cluster_scenario(&["--test_args='--minStartupPods=8"]).gets(RULE, "Pods"),
        cluster_scenario(&[r#"--timeout=60m""#]).gets(RULE, "60m"),
        cluster_scenario(&["--test_args=--ginkgo.skip=doesn't.work"]).passes(),
        script("make one\nmake two\"\nmake three").gets(RULE, "two"),
        script("run --a=\"one \\\n  --b=\"two\" \\\n  --c=\"(three)\"").gets(RULE, "one"),
        script("# it's fine\necho 'a \" b' \"it's\" \\\"\ncat <<EOF\nit's\nEOF").passes(),
    ]);
    check(&cases);
}

#[test]
fn quoting_for_wrong_runner() {
    const RULE: &str = "quoting-for-wrong-runner";
    check(&[
        node_scenario(&[r"--test_args=--nodes=1 --skip=\[Flaky\]|\[Slow\]"]).gets(RULE, "skip"),
        node_scenario(&[r"--test_args=--focus=\[Serial\]"]).gets(RULE, "focus"),
        node_scenario(&["--test_args=--label-filter='Feature: isEmpty && !Flaky'"]).gets(RULE, "label"),
        node_scenario(&["--test_args=--label-filter=DRA && !Flaky"]).gets(RULE, "label"),
        node_scenario(&["--test_args=--focus=Device Plugin"]).gets(RULE, "focus"),
        node_scenario(&["--node-test-args=--kubelet-flags='--v=4 --cgroup-root=/'"]).gets(RULE, "kubelet"),
        bootstrap(&[], &[r"--test_args=--focus='\[Serial\]'"]).gets(RULE, "focus"),
        node_tester(&[r#"--focus-regex="\[NodeConformance\]""#]).gets(RULE, "focus"),
        node_tester(&[r"--skip-regex='\[Flaky\]|\[Slow\]'"]).gets(RULE, "skip"),
        node_tester(&[r#"--label-filter="DRA && !Flaky""#]).gets(RULE, "label"),
        node_tester(&[r#"--image-config-file="images.yaml""#]).gets(RULE, "images"),
        node_tester(&[r#"--test-args='--kubelet-flags="--v=4"'"#]).gets(RULE, "test-args"),
        node_tester(&[r#"--test-args="--standalone-mode --kubelet-flags="--v=4"""#]).gets(RULE, "test-args"),
        ginkgo_tester(&[r#"--focus-regex="\[Conformance\]""#]).gets(RULE, "focus"),
        cluster_scenario(&[r#"--test_args=--ginkgo.focus="\[Conformance\]""#]).gets(RULE, "focus"),
        cluster_scenario(&["--test_args=--ginkgo.label-filter='Feature: isEmpty'"]).gets(RULE, "label"),
        cluster_scenario(&["--test_args=--ginkgo.skip=should work --minStartupPods=8"]).gets(RULE, "skip"),
        cluster_scenario(&["--test_args=--ginkgo.label-filter=Slow && !Flaky"]).gets(RULE, "label"),
        script("e2e-k8s.sh").env(&[("FOCUS", r#""\[Conformance\]""#)]).gets(RULE, "FOCUS"),
        node_make().env(&[("FOCUS", r#""\[NodeConformance\]""#)]).gets(RULE, "FOCUS"),
        node_tester(&[r#"--skip-regex="""#, "--label-filter=DRA && Feature: isSubsetOf { A, B }"]).passes(),
        node_scenario(&[r#"--test_args=--focus=NodeConformance --skip="" --label-filter="a && !(b || c)""#]).passes(),
    ]);
}

#[test]
fn shell_syntax() {
    const RULE: &str = "shell-syntax";
    check(&[
        folded("set -e\nif true; then\nmake\nfi").gets(RULE, "if true"),
        folded("for a in b c\ndo\nmake $a\ndone").gets(RULE, "for a"),
        folded("for a in b c; do\nmake $a\ndone").gets(RULE, "for a"),
        folded("#!/bin/bash\nmake").gets(RULE, "#!"),
        script("make\nfiles=(ls | grep a)").gets(RULE, "files"),
        script("make one\n&& make two").gets(RULE, "two"),
        script("if true; then\n  make\n").gets(RULE, "if true"),
        command(&["./ci-entrypoint.sh", "/bin/bash", "-o", "pipefail", "-xc", "while true; make; done"])
            .gets(RULE, "while"),
        script("files=($(ls | grep a))\nfor a in \"${files[@]}\"; do\n  [[ $a =~ (b|c) ]] && make\ndone").passes(),
        folded("set -o errexit\nmake test").gets(RULE, "make test"),
        folded("cd hack\nmake test").gets(RULE, "make test"),
        folded("export A=b\n./run.sh").gets(RULE, "run.sh"),
        script("make\nVERSION = 1").gets(RULE, "VERSION"),
        script("make\n[ -z \"$A\"] && make").gets(RULE, "-z"),
        script("set -euxo pipefail +o xtrace\nset -e -- a\ncd -P a 2>&1\nexport -f f A+=b $(c) \"D=e\"\n[ a ]")
            .passes(),
        command(&["python", "-c", "print('a'"]).passes(),
    ]);
}

#[test]
fn missing_line_continuation() {
    const RULE: &str = "missing-line-continuation";
    check(&[
        script("run \\\n  --one\n  --two \\\n  --three").gets(RULE, "--one"),
        script("run --one \\ \n  --two").gets(RULE, "--one"),
        script("run \\\n  # why\n  --two").gets(RULE, "why"),
        script("kubetest2 noop --test=node -- --focus-regex=Serial\n  --skip-regex=").gets(RULE, "focus"),
        folded("run --one \\\n--two").gets(RULE, "--one"),
        folded("run --one\n  --two").gets(RULE, "--one"),
        folded("A=b \\\nmake").gets(RULE, "A=b"),
        cluster_scenario(&[r"--test_args=--num-nodes=1 \ --minStartupPods=8"]).gets(RULE, "num-nodes"),
        folded("kubetest2 gce \\;\n--up \\;\n--down").passes(),
        script("flags=(\n  --one\n  --two\n)\ncase $1 in\n  --one) ;;\nesac\ncat <<E\n--three\nE").passes(),
    ]);
}

#[test]
fn malformed_flag() {
    const RULE: &str = "malformed-flag";
    let broken = [
        r#"--kubelet-flags="--cgroup-root=/"--standalone-mode"#,
        r#"--kubelet-flags="--cgroup-root=/--fail-swap-on=false""#,
        r#"--kubelet-flags="--cgroup-root=--cgroup-root=/""#,
        r#"--kubelet-flags="--kubelet-flags=--cgroup-root=/""#,
        r#"--kubelet-flags="--v=4 -cgroup-root=/""#,
        r#"--kubelet-flags="--v=4 cgroup-root=/""#,
        r#"--kubelet-flags="--v=4 –cgroup-root=/""#,
        r#"--kubelet-flags="--cgroup--root=/""#,
        r#"--kubelet-flags="--cgroups-root=/""#,
        r#"-kubelet-flags="--cgroup-root=/""#,
        r#"--kubelet-flag="--cgroup-root=/""#,
        "--kubelet-flags=--v=4 --cgroup-root=/",
        r#"--feature-gates=A=A=true --kubelet-flags="--cgroup-root=/""#,
    ];
    let mut cases: Vec<_> = broken.into_iter().flat_map(node_suites).map(|job| job.gets(RULE, "root")).collect();
    cases.extend(
        node_suites(r#"--container-runtime-pid-file= --kubelet-flags="-v=4 --cgroup_root=/""#).map(Job::passes),
    );
    cases.extend([
        node_tester(&["--node-test-args=--standalone-mode"]).gets(RULE, "node-test-args"),
        node_tester(&["--test_args=--nodes=1"]).gets(RULE, "test_args"),
        node_tester(&["--parallelism=1 --gcp-zone=a"]).gets(RULE, "parallelism"),
        node_tester(&["--timeout=60"]).gets(RULE, "timeout"),
        command(&["kubetest2", "noop", "--test=node", "--focus-regex=a"]).gets(RULE, "focus"),
        node_scenario(&["--test-args=--standalone-mode"]).gets(RULE, "test-args"),
        node_scenario(&["--node-args=--image-config-file=--image-config-file=a.yaml"]).gets(RULE, "a.yaml"),
        cluster_scenario(&["--env=A=A=b"]).gets(RULE, "A=b"),
        cluster_scenario(&["--extract=--extract=ci/latest"]).gets(RULE, "extract"),
        cluster_scenario(&[r"--test_args=--ginkgo.focus=\[Slow\]--ginkgo.skip=a"]).gets(RULE, "focus"),
        cluster_scenario(&["--test_args=--gingko.focus=a"]).gets(RULE, "focus"),
        script("./run.sh --config=\"a\"--verbose").gets(RULE, "verbose"),
        plain().env(&[("ZONE", "ZONE=a")]).gets(RULE, "ZONE"),
        cluster_scenario(&["--test_args=--skip=a"]).gets(RULE, "skip"),
        cluster_scenario(&["--test_args=--ginkgo.focus==a"]).gets(RULE, "focus"),
        cluster_scenario(&["--test_args=--ginkgo.filter=a"]).gets(RULE, "filter"),
        node_scenario(&["--test_args=--ginkgo.focus=a"]).gets(RULE, "focus"),
        node_tester(&["--test-args=--feature-gates=A=true,B"]).gets(RULE, "gates"),
        node_tester(&["--test-args=--feature-gates=A=true, B=false"]).gets(RULE, "gates"),
        bootstrap(&["--timeout=90m"], &[]).gets(RULE, "90m"),
        command(&["/run.sh", "--scrach-bucket=a"]).gets(RULE, "bucket"),
        node_tester(&["--test-args=--feature-gates=A=true,B=False, --service-feature-gates=$C"]).passes(),
        cluster_scenario(&["--test_args=--ginkgo.v --ginkgo.flakeAttempts=2 --ginkgo.novel"]).passes(),
        command(&["tool", "--timeouts=1"]).passes(),
        script("e2e.test -report-dir=a -provider=gce --gce-zone=b").passes(),
        cluster_scenario(&["--env=A_ARGS=--b=c --d", "--test-cmd-args=--e=f", "--cluster=cluster"]).passes(),
        bootstrap(&["--timeout=90"], &[]).passes(),
    ]);
    check(&cases);
}

#[test]
fn patterns_in_every_runner() {
    let (focus, skip) = (r"\[Conformance\]", r"\[Flaky\]");
    let broken = [
        (focus, r"\[Slow\]|[Serial\]", "regex-bracket", "Serial"),
        (focus, r"[Serial\]|\[Slow\]", "regex-bracket", "Serial"),
        (focus, r"\[[Serial\]", "regex-bracket", "Serial"),
        (focus, r"[\Serial\]", "regex-bracket", "Serial"),
        (focus, r"[\Flaky\]|\[Slow\]", "regex-bracket", "Slow"),
        (r"[sig-node]", skip, "regex-bracket", "sig-node"),
        (r"\[Feature:(A|B\]", skip, "regex-bracket", "Feature"),
        (focus, r"\[Flaky\]\[Slow\]|\[Serial\]", "regex-missing-pipe", "Slow"),
        (focus, r"\[Flaky\]|\[Feature:.+\]\[Slow\]|some.test", "regex-missing-pipe", "Slow"),
        (focus, r"\[Flaky\]\|\[Slow\]", "regex-missing-pipe", "Slow"),
        (r"\[Feature:A\]\[Feature:B\]", skip, "regex-missing-pipe", "Feature"),
        (focus, r"\[Flaky\]|\]Slow\]", "regex-bracket", "Slow"),
        (focus, r"\[Slow\[|\[Flaky\]", "regex-bracket", "Slow"),
        (focus, r"\[Flaky\]LoadBalancer", "regex-missing-pipe", "Load"),
        (focus, r"\[(Flaky|Seriall)\]", "tag-typo", "Seriall"),
        (focus, r"\[sig-widnows\]", "tag-typo", "widnows"),
        (focus, r"\[Feature:+\]", "tag-typo", "Feature"),
        ("NodeConfromance", skip, "tag-typo", "Confromance"),
        ("Serial|Feature:A", r"\[Flaky\]|\[Serial\]|\[Feature:.+\]", "skip-cancels-focus", "Flaky"),
        (r"(?:\[Feature:(A|B(C|D))\]).*?x\s*", r"\[Flaky\]|\[Feature:.+\]", "skip-cancels-focus", "Flaky"),
        (focus, r"\[Seriall\]", "tag-typo", "Seriall"),
        (r"\[Faeture:A\]", skip, "tag-typo", "Faeture"),
        (focus, r"\[serial\]", "tag-typo", "serial"),
        (r"\[Serial\]", r"\[Flaky\]|\[Serial\]", "skip-cancels-focus", "Flaky"),
        (r"\[Feature:(A|B)\]|\[Slow\].*x", r"\[Flaky\]|\[Feature:.+\]|Slow", "skip-cancels-focus", "Flaky"),
        (focus, r"\[Flaky\]||\[Slow\]", "skip-cancels-focus", "Flaky"),
        (focus, r"|\[Flaky\]", "skip-cancels-focus", "Flaky"),
        (focus, r"\[Flaky\]|", "skip-cancels-focus", "Flaky"),
        (r"\[Conformance\]|", skip, "focus-matches-all", "Conformance"),
    ];
    let sound = [
        (r"\[Feature:.+\]", r"\[Feature:A]|\[Feature:B\]"),
        (r"\[Serial\].*\[Slow\]|\[GMSA\]", r"\[Feature:([^L].*|L[^o].*)\]|\[FOOBAR\]"),
        (r"[Cc]onformance|[a-zA-Z0-9]+", ""),
        (r"\[Serial\]|\[Disruptive\]", r"\[Serial\]"),
        (r"\[sig-etcd\]|\[sig-net\]|Environments", r"\[Driver:.nfs\].a|\[Non-Serial\]"),
        ("${FOCUS}", "${SKIP}|"),
    ];
    let broken =
        broken.into_iter().flat_map(|(focus, skip, rule, at)| selecting(focus, skip).map(|job| job.gets(rule, at)));
    let sound = sound.into_iter().flat_map(|(focus, skip)| selecting(focus, skip).map(Job::passes));
    check(&broken.chain(sound).collect::<Vec<_>>());
}

#[test]
fn patterns_as_one_runner_reads_them() {
    const CANCELS: &str = "skip-cancels-focus";
    check(&[
        ginkgo_tester(&[r"--skip-regex=\[[Serial\\]"]).gets("regex-bracket", "Serial"),
        ginkgo_tester(&[r"--skip-regex=\\[Serial\\]"]).gets("regex-bracket", "Serial"),
        node_tester(&[r"--skip-regex=\\[Serial\\]"]).gets("regex-bracket", "Serial"),
        node_tester(&["--repo-root=.", r"--focus-regex=\\[NodeConformance\\]"]).gets("regex-bracket", "focus"),
        script(r"ginkgo --focus=\[Serial\] e2e.test").gets("regex-bracket", "Serial"),
        plain().env(&[("LABEL_FILTER", "Feature: isSubsetOf { A && !Slow")]).gets("regex-bracket", "Slow"),
        plain().env(&[("LABEL_FILTER", "Feature: isEmpty && !Disruptve")]).gets("tag-typo", "Disruptve"),
        plain().env(&[("LABEL_FILTER", "(conformance || Feature: containsAny {Serials}) && !/a(/")]).passes(),
        plain().env(&[("SUITE_ARGS", r#"-ginkgo.skip="\[Serial\]\[Slow\]|a\sb|\[C\]""#)]).passes(),
        plain().env(&[("SUITE_ARGS", r"--ginkgo.skip=\[Serial\]\[Slow\]|\[C\]")]).gets("regex-missing-pipe", "Slow"),
        plain().env(&[("SUITE_ARGS", r"--ginkgo.focus=\[Conformance\]\[Alpha\]")]).gets("regex-missing-pipe", "Alpha"),
        plain().env(&[("SKIP_TESTS", r"\[Slow\]|[Serial\]")]).gets("regex-bracket", "Serial"),
        plain().env(&[("SKIP_FILES", "*.svg|[abcd]")]).passes(),
        plain()
            .env(&[("LABEL_FILTER", "Feature: containsAny A && !Slow"), ("SKIP", r"\[Feature:.+\]")])
            .gets(CANCELS, "SKIP"),
        plain().env(&[("LABEL_FILTER", "Feature: isEmpty && !Slow"), ("SKIP", r"\[Feature:.+\]|Slow")]).passes(),
        plain().env(&[("LABEL_FILTER", "Serial || Slow"), ("SKIP", r"\[Serial\]")]).passes(),
        node_tester(&["--focus-regex=SeparateDisk"]).gets(CANCELS, "focus"),
        command(&["codespell", "--skip=*.svg"]).passes(),
        node_tester(&[r"--focus-regex=\[Serial\]"]).gets(CANCELS, "focus"),
        node_tester(&[r"--focus-regex=\[NodeFeature:Eviction\]"]).gets(CANCELS, "focus"),
        node_tester(&["--label-filter=Serial && !Flaky"]).gets(CANCELS, "label"),
        node_tester(&[r"--focus-regex=\[Feature:A\]"]).named("ci-serial").gets(CANCELS, "focus"),
        node_make().env(&[("FOCUS", r"\[Serial\]")]).gets(CANCELS, "FOCUS"),
        node_tester(&[r"--focus-regex=\[Serial\]", "--skip-regex="]).passes(),
        node_tester(&["--label-filter=DRA && !Serial"]).passes(),
        node_scenario(&[r#"--test_args=--focus="\[Serial\]""#]).passes(),
        script(r"kubetest2 noop --test=node -- --focus-regex='\[Serial\]' $MORE").passes(),
    ]);
}
