//! Which of Kubernetes' suites a job runs, and the filter that reaches Ginkgo after each runner's quoting and defaults.
//!
//! A [`Selection`](super::Selection) is what an author wrote, for rules to judge. This is exact, or else unknown.

use super::selection::NODE_DEFAULT_SKIP;
use super::{Argument, Call, Program, Role, Split, Text, Workload};
use crate::model::suite::{CLUSTER_SUITE, NODE_SUITE, TestFilter};
use crate::settings::Version;
use crate::syntax::grammar::words;

/// What both suites skip when Ginkgo is given no filter, not even an empty one.
const SUITE_DEFAULT_SKIP: &str = r"\[Flaky\]|\[Feature:.+\]";
/// Ginkgo's other ways to choose tests.
const OTHER_FILTERS: [&str; 4] = ["focus-file", "skip-file", "sem-ver-filter", "dry-run"];

/// kind's `hack/ci/e2e-k8s.sh` and test-infra's copies of its older versions, by the end of their paths.
const KIND_SCRIPTS: [(&str, KindScript); 9] = [
    ("hack/ci/e2e-k8s.sh", KindScript::Current),
    ("/kind-audit-e2e.sh", KindScript::KeepsSerial),
    ("/kind-race-e2e-k8s.sh", KindScript::FillsEmptyFocus),
    ("/kind-noendpoints-e2e.sh", KindScript::FillsEmptyFocus),
    ("/kubelet-serving-certificates/e2e-k8s.sh", KindScript::FillsEmptyFocus),
    ("/kind-logs-e2e-k8s.sh", KindScript::WithoutLabels),
    ("/kind-multizone-e2e.sh", KindScript::WithoutLabels),
    ("/kind-detect-local-e2e.sh", KindScript::WithoutLabels),
    ("./e2e-k8s.sh", KindScript::Current),
];

#[derive(Clone, Copy, PartialEq)]
enum KindScript {
    /// `PARALLEL=true` skips serial tests unless there is a label filter. `docs/coverage.md` says how sure that is.
    Current,
    KeepsSerial,
    FillsEmptyFocus,
    /// It fills an empty focus too.
    WithoutLabels,
}

/// Why a job's tests cannot be told. That never means that it runs none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
pub enum Unknown {
    #[strum(to_string = "no runner that jobgen knows")]
    NoRunner,
    #[strum(to_string = "a filter that is settled only at run time")]
    AtRunTime,
    #[strum(to_string = "a filter that Ginkgo refuses")]
    Refused,
    #[strum(to_string = "no report of the suite")]
    NoReport,
    #[strum(to_string = "no report of the release")]
    NoReportOfRelease,
}

/// The Kubernetes whose tests a job runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tested {
    Master,
    Release(Version),
    /// Another branch, or a marker such as `stable.txt`.
    Other,
}

/// One start of Ginkgo.
pub struct TestRun<'a> {
    /// The suite's description.
    pub suite: &'static str,
    /// Each time that a focus, skip or label filter is given, in order.
    pub given: Vec<(Role, Text<'a>)>,
}

type Told<T> = Result<T, Unknown>;

impl<'a> TestRun<'a> {
    pub fn filter(&self) -> TestFilter {
        let all = |role| Vec::from_iter(self.given.iter().filter(|it| it.0 == role).map(|(_, text)| &**text));
        let (focus, skip, labels) = (all(Role::Focus), all(Role::Skip), all(Role::Labels).pop().unwrap_or_default());
        let is_bare = focus.is_empty() && skip.is_empty() && labels.is_empty();
        let skip = if is_bare { SUITE_DEFAULT_SKIP.to_owned() } else { skip.join("|") };
        TestFilter { focus: focus.join("|"), skip, labels: labels.to_owned() }
    }

    /// Takes the filters among the flags of Ginkgo, or with the `prefix` `ginkgo.` among those of a suite.
    fn take_flags(&mut self, call: &Call<'a>, prefix: &str) -> Told<()> {
        for flag in call.flags() {
            let Some(name) = flag.name().strip_prefix(prefix) else { continue };
            require(!OTHER_FILTERS.contains(&name))?;
            if let Some(role) = Role::of_flag(name).filter(|_| matches!(name, "focus" | "skip" | "label-filter")) {
                require(call.split != Split::RemoteShell || survives_remote_shell(flag))?;
                self.given.push((role, literal(flag.value.as_ref().ok_or(Unknown::Refused)?)?));
            }
        }
        Ok(())
    }
}

impl<'a> Workload<'a> {
    /// Never empty.
    pub fn test_runs(&self) -> Told<Vec<TestRun<'a>>> {
        let commands = &self.commands;
        let runs =
            (0..commands.calls.len()).filter_map(|at| self.test_run(at).transpose()).collect::<Told<Vec<_>>>()?;
        if runs.is_empty() {
            return Err(Unknown::NoRunner);
        }
        require(commands.open_quotes.is_empty() && commands.scripts.iter().all(|script| script.fault.is_none()))?;
        require(["CONFORMANCE_TEST_SKIP_REGEX", "GINKGO_FLAGS"].iter().all(|name| self.variable(name).is_none()))?;
        Ok(runs)
    }

    /// By the build that it downloads, or else by its release or its branch of Kubernetes.
    pub fn tested(&self) -> Tested {
        let (job, policy) = (self.job, &self.job.conventions.policy);
        let marker = ["test-package-version", "test-package-marker"]
            .iter()
            .find_map(|flag| self.value(Program::ClusterTester, flag));
        let marker = marker.or_else(|| self.value(Program::Kubetest, "extract")).map_or("", |marker| marker);
        let is_trunk = |branch: &Text| policy.main_branches.iter().any(|trunk| trunk == &**branch);
        let is_on_trunk = match self.checkouts.list.iter().find(|checkout| checkout.is(&policy.main_repo)) {
            Some(checkout) => checkout.branch.as_ref().map_or_else(|| job.is_for_trunk(), is_trunk),
            None => true,
        };
        match Version::all_in(marker).next().or_else(|| job.release()) {
            Some(release) => Tested::Release(release),
            None if is_on_trunk && !["stable", "beta", "$"].iter().any(|word| marker.contains(word)) => Tested::Master,
            None => Tested::Other,
        }
    }

    fn test_run(&self, at: usize) -> Told<Option<TestRun<'a>>> {
        let call = &self.commands.calls[at];
        let run = match call.program {
            _ if call.held_by.is_some() => return Ok(None),
            Program::Kubetest => return self.kubetest(at),
            Program::ClusterTester => self.cluster_tester(at)?,
            Program::NodeTester => self.node_tester(at)?,
            Program::NodeMake => self.node_make()?,
            Program::Ginkgo => return self.ginkgo(at),
            Program::ClusterSuite if self.has_kubernetes() => {
                let mut run = TestRun { suite: CLUSTER_SUITE, given: Vec::new() };
                run.take_flags(call, "ginkgo.")?;
                run
            }
            _ => match self.kind_script(call)? {
                Some(script) => self.kind(script)?,
                None => return Ok(None),
            },
        };
        require(shows_all(call))?;
        Ok(Some(run))
    }

    fn kubetest(&self, at: usize) -> Told<Option<TestRun<'a>>> {
        let call = &self.commands.calls[at];
        // The scenario in front of kubetest tests unless it is told not to.
        let tests = if call.runs(&["kubetest"]) { call.is_on("test") } else { !call.sets("test", "false") };
        if !tests {
            return Ok(None);
        }
        // Other deployments, kubemark and upgrades have testers or filters of their own.
        let deployment = call.value("deployment").map_or("bash", |it| it);
        require(["bash", "local", "node", "gke", "kind", "kops"].contains(&deployment) && shows_all(call))?;
        require(!call.is_on("kubemark") && call.flag("upgrade_args").is_none())?;
        if !call.is_on("node-tests") {
            return self.with_lists(CLUSTER_SUITE, Vec::new(), at, &[("test_args", "ginkgo.")]).map(Some);
        }
        require(self.value(Program::NodeLauncher, "test-suite").is_none_or(|suite| &**suite == "default"))?;
        self.with_lists(NODE_SUITE, Vec::new(), at, &[("test_args", ""), ("node-test-args", "ginkgo.")]).map(Some)
    }

    /// It always passes all three filters on, so the suite's default never applies.
    fn cluster_tester(&self, at: usize) -> Told<TestRun<'a>> {
        let given = self.tester_filters(at, "")?;
        // Without a skip, kOps' tester makes one up for the cluster that it finds.
        let is_kops = self.commands.calls[..at]
            .iter()
            .rfind(|it| it.program == Program::Kubetest2)
            .is_some_and(|it| it.sets("test", "kops"));
        require(!is_kops || given.iter().any(|(role, text)| *role == Role::Skip && !text.is_empty()))?;
        let mut run = self.with_lists(CLUSTER_SUITE, Vec::new(), at, &[("ginkgo-args", "")])?;
        run.given.extend(given);
        self.with_lists(CLUSTER_SUITE, run.given, at, &[("test-args", "ginkgo.")])
    }

    fn node_tester(&self, at: usize) -> Told<TestRun<'a>> {
        let (call, mut given) = (&self.commands.calls[at], self.tester_filters(at, NODE_DEFAULT_SKIP)?);
        given.retain(|(_, text)| !text.is_empty());
        if call.is_on("repo-root") && !call.is_on("build-binaries") {
            given = through_make(given)?;
        }
        self.with_lists(NODE_SUITE, given, at, &[("test-args", "ginkgo.")])
    }

    fn node_make(&self) -> Told<TestRun<'a>> {
        let (focus, labels) = (self.exported("FOCUS")?, self.exported("LABEL_FILTER")?);
        let default_skip = labels.as_deref().is_none_or(str::is_empty).then(|| self.implied(NODE_DEFAULT_SKIP));
        let given =
            [(Role::Focus, focus), (Role::Skip, self.exported("SKIP")?.or(default_skip)), (Role::Labels, labels)];
        let given = given.into_iter().filter_map(|(role, text)| Some((role, text.filter(|it| !it.is_empty())?)));
        let mut run = TestRun { suite: NODE_SUITE, given: through_make(given.collect())? };
        require(self.exported("TEST_SUITE")?.is_none_or(|suite| &*suite == "default"))?;
        self.calls_to(Program::NodeSuite).try_for_each(|call| run.take_flags(call, "ginkgo."))?;
        Ok(run)
    }

    /// `ginkgo FLAGS e2e.test -- FLAGS`, where a variable may name the binary.
    fn ginkgo(&self, at: usize) -> Told<Option<TestRun<'a>>> {
        let is_suite = |argument: &&Argument| {
            let by_variable = argument.text.variables_read().last().and_then(|(name, _)| self.variable(name));
            argument.base_name() == "e2e.test" || by_variable.is_some_and(|path| path.ends_with("/e2e.test"))
        };
        let [call, for_suite, ..] = &self.commands.calls[at..] else { return Ok(None) };
        if !call.arguments.iter().any(|it| is_suite(&it)) || !self.has_kubernetes() {
            return Ok(None);
        }
        require(call.arguments.iter().skip(1).filter(|it| !is_suite(it)).all(is_plain) && shows_all(for_suite))?;
        let mut run = TestRun { suite: CLUSTER_SUITE, given: Vec::new() };
        run.take_flags(call, "")?;
        run.take_flags(for_suite, "ginkgo.")?;
        Ok(Some(run))
    }

    /// Which of them a call starts. A job may first download another script over kind's.
    fn kind_script(&self, call: &Call) -> Told<Option<KindScript>> {
        let Some(started) = call.executable().filter(|it| it.text.ends_with(".sh")) else { return Ok(None) };
        let known = |path: &str| KIND_SCRIPTS.iter().find(|(end, _)| path.ends_with(end)).map(|(_, script)| *script);
        if started.base_name() != "e2e-k8s.sh" {
            return Ok(known(&format!("/{}", started.text)));
        }
        let mut arguments = self.commands.calls.iter().flat_map(|call| &call.arguments);
        match arguments.find(|it| it.text.contains("://") && it.text.ends_with("e2e-k8s.sh")) {
            Some(url) => {
                require(["/kubernetes-sigs/kind/", "/kubernetes/test-infra/"].iter().any(|it| url.text.contains(it)))?;
                known(&url.text).map(Some).ok_or(Unknown::AtRunTime)
            }
            None if started.text.contains('/') => Ok(known(&started.text)),
            None => Ok(Some(KindScript::Current)),
        }
    }

    fn kind(&self, script: KindScript) -> Told<TestRun<'a>> {
        let or_empty = |text: Option<Text<'a>>| text.unwrap_or_else(|| self.implied(""));
        let labels = or_empty(self.exported("LABEL_FILTER")?.filter(|_| script != KindScript::WithoutLabels));
        let is_old = matches!(script, KindScript::FillsEmptyFocus | KindScript::WithoutLabels);
        let focus = self.exported("FOCUS")?.filter(|focus| !is_old || !focus.is_empty());
        let focus = focus.unwrap_or_else(|| self.implied(if labels.is_empty() { r"\[Conformance\]" } else { "" }));
        let skips_serial = is_old || script == KindScript::Current && labels.is_empty();
        let parallel = self.exported("PARALLEL")?.filter(|it| skips_serial && &**it == "true");
        let serial = parallel.map(|it| it.read_as(r"\[Serial\]".to_owned()));
        let skips = serial.into_iter().chain(self.exported("SKIP")?.filter(|skip| !skip.is_empty()));
        let given = [(Role::Focus, focus), (Role::Labels, labels)].into_iter().chain(skips.map(|it| (Role::Skip, it)));
        Ok(TestRun { suite: CLUSTER_SUITE, given: given.collect() })
    }

    /// The three filters of one of kubetest2's testers.
    fn tester_filters(&self, at: usize, default_skip: &str) -> Told<Vec<(Role, Text<'a>)>> {
        let flags = [
            (Role::Focus, "focus-regex", ""),
            (Role::Skip, "skip-regex", default_skip),
            (Role::Labels, "label-filter", ""),
        ];
        let filter = |(role, flag, default)| {
            Ok((role, self.commands.calls[at].value(flag).map_or_else(|| Ok(self.implied(default)), literal)?))
        };
        flags.into_iter().map(filter).collect()
    }

    /// Adds the filters in some flags of the call `at`. Each holds a list, whose flags have that prefix.
    fn with_lists(
        &self,
        suite: &'static str,
        given: Vec<(Role, Text<'a>)>,
        at: usize,
        lists: &[(&str, &str)],
    ) -> Told<TestRun<'a>> {
        let mut run = TestRun { suite, given };
        for (flag, prefix) in lists {
            let is_it = |call: &&Call| {
                call.held_by.as_ref().is_some_and(|(owner, it)| *owner == at && it.trim_start_matches('-') == *flag)
            };
            if let Some(list) = self.commands.calls.iter().rfind(is_it) {
                // Flags after a stray word are not read, and quotes around the whole list make it one word.
                let has_strays = list.arguments.iter().any(|argument| !argument.is_flag() && !argument.is_value);
                let is_quoted = self.commands.calls[at].value(flag).is_some_and(|list| list.inside_quotes().is_some());
                require(!has_strays && !is_quoted)?;
                run.take_flags(list, prefix)?;
            }
        }
        Ok(run)
    }

    /// The value that a script finds in its environment. The job must give it no more than one.
    fn exported(&self, name: &str) -> Told<Option<Text<'a>>> {
        let value = self.variable(name);
        let mut own = self.commands.own_variables().filter(|variable| &*variable.name == name);
        require(own.all(|variable| !variable.is_local && Some(&*variable.value) == value.map(|it| &**it)))?;
        let mut entries = self.job.containers().flat_map(|container| container.node.get("env").items());
        require(!entries.any(|entry| entry.get("name").text() == name && entry.get("valueFrom").is_filled()))?;
        value.map(literal).transpose()
    }

    /// What a runner fills in. It stands at the job's name.
    fn implied(&self, value: &str) -> Text<'a> {
        Text::of(self.job.get("name")).read_as(value.to_owned())
    }

    /// Other projects build an `e2e.test` too.
    fn has_kubernetes(&self) -> bool {
        self.checkouts.list.iter().any(|checkout| checkout.is(&self.job.conventions.policy.main_repo))
            || self.commands.scripts.iter().any(|script| script.text.contains("kubernetes-test-"))
    }
}

fn require(is_certain: bool) -> Told<()> {
    is_certain.then_some(()).ok_or(Unknown::AtRunTime)
}

fn literal<'a>(text: &Text<'a>) -> Told<Text<'a>> {
    require(text.is_literal()).map(|()| text.clone())
}

/// Whether it is no variable that could hold flags.
fn is_plain(argument: &Argument) -> bool {
    argument.is_value || !argument.text.starts_with('$')
}

fn shows_all(call: &Call) -> bool {
    call.arguments.iter().skip(usize::from(call.executable().is_some())).all(is_plain)
}

/// The list is pasted between single quotes into a command, where only double quotes protect a `|`.
fn survives_remote_shell(flag: &Argument) -> bool {
    let is_bare = !flag.written.contains('"') && flag.written.contains(['|', '&', ';', '(', ')', '<', '>']);
    !is_bare && !flag.written.contains('\'')
}

/// `test-e2e-node.sh` puts each filter between double quotes for a shell, and make reads `$` before that.
fn through_make<'a>(given: Vec<(Role, Text<'a>)>) -> Told<Vec<(Role, Text<'a>)>> {
    let unquote = |(role, text): (Role, Text<'a>)| match words::split(&format!("\"{text}\"")).as_deref() {
        Ok([word]) if !text.trim_end_matches('$').contains(['$', '\'']) => Ok((role, text.read_as(word.text.clone()))),
        _ => Err(Unknown::AtRunTime),
    };
    given.into_iter().map(unquote).collect()
}
