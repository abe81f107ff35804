//! Follows a container's command through wrappers, scripts and runners, down to single flags.

use std::ops::Range;

use super::tools::{KnownImage, TOOLS};
use super::{Argument, Call, Program, Split, Text};
use crate::base::scan;
use crate::model::image::Image;
use crate::model::prow::{Container, Job};
use crate::model::script;
use crate::syntax::grammar::shell::{self, FaultKind};
use crate::syntax::grammar::words;
use crate::syntax::yaml::Node;

/// Scripts in scripts and lists in lists are followed this far; real jobs reach 4.
const DEPTH: usize = 8;
/// The entry points of the shared images, which start Docker if asked to and then run their arguments.
pub const WRAPPERS: [&str; 3] = ["runner.sh", "runner", "wrapper.sh"];

/// The text after a shell's `-c`.
pub struct Script<'a> {
    pub text: Text<'a>,
    pub fault: Option<shell::Fault>,
    /// Where the first word of each command is.
    pub heads: Vec<Range<usize>>,
    /// The calls of each command at the top level, and where its last word ends.
    pub steps: Vec<(Range<usize>, usize)>,
    /// `bash` or `sh`, as it is written.
    pub shell: Text<'a>,
    /// The shell's own arguments before the script.
    pub options: Vec<Text<'a>>,
    /// Those after it, which become `$0`, `$1` and so on.
    pub operands: Vec<Text<'a>>,
}

/// What one container starts.
pub struct Launch<'a> {
    pub container: Container<'a>,
    /// Absent unless its contents are known.
    pub image: Option<&'static KnownImage>,
    /// Its part of [`Commands::calls`].
    pub calls: Range<usize>,
    /// Whether it starts through one of [`WRAPPERS`].
    pub is_wrapped: bool,
}

/// An environment or make variable, however it is set.
#[derive(Clone)]
pub struct Variable<'a> {
    pub name: Text<'a>,
    pub value: Text<'a>,
    /// The preset that sets it, if the job does not.
    pub preset: Option<Node<'a>>,
    /// Whether a script's bare assignment sets it, which no program sees unless it is exported.
    pub is_local: bool,
}

/// A `NAME=value` that stands before a command, or in its place among the items.
pub struct Prefix<'a> {
    pub assignment: Text<'a>,
    pub split: Split,
    /// The calls of that command.
    pub calls: Range<usize>,
}

/// Everything that a job's containers start.
#[derive(Default)]
pub struct Commands<'a> {
    /// In the order written, each followed by the lists nested in its flags.
    pub calls: Vec<Call<'a>>,
    pub scripts: Vec<Script<'a>>,
    pub variables: Vec<Variable<'a>>,
    pub prefixes: Vec<Prefix<'a>>,
    /// Each quote that is left open in a nested list.
    pub open_quotes: Vec<Text<'a>>,
    /// Each flag that stands where a wrapper or an assignment wants a program, with that word before it.
    pub flags_as_programs: Vec<(Text<'a>, Text<'a>)>,
    pub launches: Vec<Launch<'a>>,
    depth: usize,
}

impl<'a> Commands<'a> {
    /// The variables that the job itself sets.
    pub fn own_variables(&self) -> impl Iterator<Item = &Variable<'a>> + Clone {
        self.variables.iter().filter(|variable| variable.preset.is_none())
    }

    pub fn of(job: &Job<'a>) -> Self {
        let mut commands = Self { variables: Vec::with_capacity(16), calls: Vec::with_capacity(6), ..Self::default() };
        for container in job.containers() {
            commands.container(job, container);
        }
        for index in 0..commands.variables.len() {
            commands.flags_in_variable(index);
        }
        commands
    }

    fn container(&mut self, job: &Job<'a>, container: Container<'a>) {
        for preset in job.presets.iter().copied().map(Some).chain([None]) {
            let variable = |entry: Node<'a>| {
                let (name, value) = (Text::of(entry.get("name")), Text::of(entry.get("value")));
                Variable { name, value, preset, is_local: false }
            };
            self.variables.extend(preset.unwrap_or(container.node).get("env").items().map(variable));
        }
        let arguments: Vec<_> = container.words().map(|item| Argument::new(Text::of(item), None)).collect();
        let first_call = self.calls.len();
        let is_bootstrap = is_bootstrap(job, container);
        if is_bootstrap {
            self.bootstrap(arguments);
        } else {
            self.command(arguments, Split::Items);
        }
        // The entry point of a bootstrap image is `runner.sh` too.
        let is_wrapped = is_bootstrap || self.calls[first_call..].iter().any(|call| call.runs(&WRAPPERS));
        let (image, calls) = (TOOLS.image(Image::parse(container.image().text())), first_call..self.calls.len());
        self.launches.push(Launch { container, image, calls, is_wrapped });
    }

    /// The containers that start through one of [`WRAPPERS`].
    pub fn wrapped(&self) -> impl Iterator<Item = Node<'a>> {
        self.launches.iter().filter(|launch| launch.is_wrapped).map(|launch| launch.container.node)
    }

    pub fn calls_of(&self, launch: &Launch) -> &[Call<'a>] {
        &self.calls[launch.calls.clone()]
    }

    fn bootstrap(&mut self, arguments: Vec<Argument<'a>>) {
        let (own, rest) = split_at_dashes(arguments);
        let call = Call::new(Program::Bootstrap, Split::Items, own);
        let runs_kubetest = call.sets("scenario", "kubernetes_e2e");
        self.add(call);
        if runs_kubetest {
            self.add(Call::new(Program::Kubetest, Split::Items, rest));
        } else {
            self.command(rest, Split::Items);
        }
    }

    fn command(&mut self, mut arguments: Vec<Argument<'a>>, split: Split) {
        let assignments = arguments.iter().take_while(|argument| self.assign(&argument.text)).count();
        let is_prefix = split == Split::Items || assignments < arguments.len();
        self.variables.iter_mut().rev().take(assignments).for_each(|variable| variable.is_local = !is_prefix);
        let prefixes: Vec<_> = arguments.drain(..assignments).filter(|_| is_prefix).collect();
        if let Some((flag, last)) =
            arguments.first().filter(|it| it.is_flag() && split == Split::Script).zip(prefixes.last())
        {
            self.flags_as_programs.push((flag.flag(), last.text.clone()));
        }
        let first_call = self.calls.len();
        self.program(arguments, split);
        let calls = first_call..self.calls.len();
        self.prefixes.extend(prefixes.into_iter().map(|it| Prefix {
            assignment: it.text,
            split,
            calls: calls.clone(),
        }));
    }

    fn program(&mut self, mut arguments: Vec<Argument<'a>>, split: Split) {
        let Some(first) = arguments.first() else { return };
        if let Some(at) = script_of(&arguments) {
            return self.deeper(|commands| commands.script(&arguments, at));
        }
        let program = match first.base_name() {
            "kubetest2" => return self.kubetest2(arguments, split),
            "kubetest" | "kubernetes_e2e.py" => Program::Kubetest,
            name if is_deployer(name) => return self.kubetest2(arguments, split),
            "ginkgo" | "$ginkgo" | "${ginkgo}" => return self.ginkgo(arguments, split),
            "e2e.test" | "ginkgo-e2e.sh" => Program::ClusterSuite,
            "test-e2e-node.sh" => Program::NodeMake,
            "make" if arguments.iter().any(|target| &*target.text == "test-e2e-node") => Program::NodeMake,
            "run.sh" if &*first.text == "/run.sh" && arguments.iter().any(is_for_builder) => Program::ImageBuilder,
            _ => Program::Other,
        };
        if let Some(flag) = arguments.get(1).filter(|it| it.is_flag() && WRAPPERS.contains(&first.base_name())) {
            self.flags_as_programs.push((flag.flag(), first.text.clone()));
        }
        if matches!(first.base_name(), "make" | "export" | "declare" | "readonly" | "local") {
            arguments.iter().for_each(|argument| _ = self.assign(&argument.text));
        }
        let inner = inner_command(&arguments).filter(|_| program == Program::Other).map(|at| arguments.split_off(at));
        self.add(Call::new(program, split, arguments));
        if let Some(inner) = inner {
            self.deeper(|commands| commands.command(inner, split));
        }
    }

    fn kubetest2(&mut self, arguments: Vec<Argument<'a>>, split: Split) {
        let (own, rest) = split_at_dashes(arguments);
        let call = Call::new(Program::Kubetest2, split, own);
        let tester = match call.value("test").map(|tester| &**tester) {
            Some("node") => Some(Program::NodeTester),
            Some("ginkgo" | "kops") => Some(Program::ClusterTester),
            Some("clusterloader2") => Some(Program::LoadTester),
            Some("exec") => None,
            _ => Some(Program::Other),
        };
        self.add(call);
        match tester {
            Some(tester) => self.add(Call::new(tester, split, rest)),
            None => self.deeper(|commands| commands.command(rest, split)),
        }
    }

    fn ginkgo(&mut self, arguments: Vec<Argument<'a>>, split: Split) {
        let (own, for_suite) = split_at_dashes(arguments);
        self.add(Call::new(Program::Ginkgo, split, own));
        self.add(Call::new(Program::Other, split, for_suite));
    }

    fn script(&mut self, shell: &[Argument<'a>], at: usize) {
        let (text, mut steps) = (shell[at].text.clone(), Vec::new());
        let parsed = shell::parse(&text);
        let (first_call, mut heads) = (self.calls.len(), Vec::new());
        for shell::Command { words, is_nested } in parsed.commands {
            let before = self.calls.len();
            let argument = |word: shell::Word| Argument::new(text.slice(word.range), word.unquoted);
            heads.extend(words.first().map(|head| head.range.clone()));
            let end = words.last().map(|last| last.range.end).filter(|_| !is_nested);
            self.command(words.into_iter().map(argument).collect(), Split::Script);
            steps.extend(end.map(|end| (before..self.calls.len(), end)));
            self.calls[before..].iter_mut().for_each(|call| call.is_nested |= is_nested);
        }
        // A line that did not parse, or that starts with a flag, may hold flags of any of these calls.
        if parsed.fault.is_some() || heads.iter().any(|head| text.slice(head.clone()).starts_with('-')) {
            self.calls[first_call..].iter_mut().for_each(|call| call.is_whole = false);
        }
        let texts = |arguments: &[Argument<'a>]| arguments.iter().map(|argument| argument.text.clone()).collect();
        let (options, operands) = (texts(&shell[1..at]), texts(&shell[at + 1..]));
        self.scripts.push(Script {
            text,
            fault: parsed.fault,
            heads,
            steps,
            shell: shell[0].text.clone(),
            options,
            operands,
        });
    }

    /// Adds a call, and then the lists in its flags.
    fn add(&mut self, call: Call<'a>) {
        let mut lists = Vec::new();
        for flag in call.flags() {
            match &flag.value {
                Some(value) if flag.holds_flags() => {
                    lists.push((flag.flag(), value.clone(), reader_of(&call, flag.name())))
                }
                Some(value) if flag.name() == "env" => _ = self.assign(value),
                _ => {}
            }
        }
        let owner = self.calls.len();
        self.calls.push(call);
        for (flag, list, (program, split)) in lists {
            let at = self.calls.len();
            self.deeper(|commands| commands.list(list, program, split));
            if let Some(nested) = self.calls.get_mut(at) {
                nested.held_by = Some((owner, flag));
            }
        }
    }

    fn flags_in_variable(&mut self, index: usize) {
        let Variable { name, value, preset, .. } = &self.variables[index];
        let is_node_make = || self.calls.iter().any(|call| call.program == Program::NodeMake);
        let (program, split) = match &**name {
            _ if preset.is_some() => return,
            "TEST_ARGS" if is_node_make() || value.contains("-kubelet-flags") => {
                (Program::NodeSuite, Split::RemoteShell)
            }
            "TEST_ARGS" => (Program::Other, Split::Quotes),
            "KUBELET_TEST_ARGS" | "NODE_KUBELET_TEST_ARGS" => (Program::Kubelet, Split::Unknown),
            _ if value.trim_start_matches(['"', '\'']).starts_with('-') => (Program::Other, Split::Unknown),
            _ => return,
        };
        self.list(value.clone(), program, split);
    }

    fn list(&mut self, text: Text<'a>, program: Program, split: Split) {
        // Quotes around a whole list are a mistake of their own, and what they hold is still checked.
        let text = text.inside_quotes().unwrap_or(text);
        let by_quotes = match split {
            Split::Spaces => false,
            Split::Unknown => text.contains('"'),
            _ => true,
        };
        let mut is_whole = true;
        let arguments = if by_quotes {
            words::split(&text).map_or_else(
                |words::OpenQuote(at)| {
                    is_whole = false;
                    self.before_open_quote(&text, at)
                },
                |words| arguments_of(&text, words),
            )
        } else {
            // Elsewhere than at an end of the list, a lone single quote is an apostrophe.
            let unpaired = |mark: u8| scan::places(text.as_bytes(), mark).enumerate().last().filter(|it| it.0 % 2 == 0);
            let single = unpaired(b'\'').filter(|(_, at)| *at == 0 || at + 1 == text.len());
            if let Some((_, at)) = unpaired(b'"').or(single) {
                self.open_quotes.push(text.slice(at..at + 1));
            }
            let words = Vec::from_iter(text.split_ascii_whitespace());
            words.into_iter().map(|word| Argument::new(text.part(word), None)).collect()
        };
        let call = Call::new(program, split, arguments);
        self.add(Call { is_whole: is_whole && call.is_whole, ..call });
    }

    /// Notes the quote that most likely lost its partner, and returns the arguments before it.
    fn before_open_quote(&mut self, text: &Text<'a>, last_open: usize) -> Vec<Argument<'a>> {
        let blamed = shell::parse(text).fault.filter(|fault| fault.kind == FaultKind::OpenQuote);
        let at = blamed.map_or(last_open, |fault| fault.range.start);
        self.open_quotes.push(text.slice(at..at + 1));
        arguments_of(text, text.get(..at).and_then(|before| words::split(before).ok()).unwrap_or_default())
    }

    /// Records `NAME=value`, and says whether `text` is such an assignment.
    fn assign(&mut self, text: &Text<'a>) -> bool {
        let (name, rest) = text.split_at(text.bytes().take_while(|it| shell::is_in_name(char::from(*it))).count());
        let Some(value) = rest.strip_prefix('=').filter(|_| !name.is_empty()) else { return false };
        self.variables.push(Variable { name: text.part(name), value: text.part(value), preset: None, is_local: false });
        true
    }

    fn deeper(&mut self, read: impl FnOnce(&mut Self)) {
        if self.depth < DEPTH {
            self.depth += 1;
            read(self);
            self.depth -= 1;
        }
    }
}

/// Whether a container leaves it to its image's `bootstrap.py` to clone and to start a scenario.
pub(super) fn is_bootstrap(job: &Job, container: Container) -> bool {
    let is_its_flag = |item: &str| ["--scenario=", "--repo=", "--job="].iter().any(|flag| item.starts_with(flag));
    !job.decorate && !container.command().is_filled() && container.args().texts().any(is_its_flag)
}

/// Other images have a `/run.sh` too.
fn is_for_builder(argument: &Argument) -> bool {
    matches!(argument.name(), "scratch-bucket" | "build-dir" | "env-passthrough" | "gcb-config")
}

/// `kubetest2 gce` only hands its arguments to `kubetest2-gce`, which a job may start itself.
fn is_deployer(name: &str) -> bool {
    name.strip_prefix("kubetest2-").is_some_and(|rest| rest.bytes().all(|byte| byte.is_ascii_alphanumeric()))
}

fn arguments_of<'a>(text: &Text<'a>, words: Vec<words::Word>) -> Vec<Argument<'a>> {
    let argument = |word: words::Word| {
        let was_quoted = word.text.len() != word.range.len();
        Argument::new(text.slice(word.range), was_quoted.then_some(word.text))
    };
    words.into_iter().map(argument).collect()
}

/// The arguments before and after a bare `--`.
fn split_at_dashes(mut arguments: Vec<Argument>) -> (Vec<Argument>, Vec<Argument>) {
    let dashes = arguments.iter().position(|argument| &*argument.text == "--");
    let rest = dashes.map(|at| arguments.drain(at..).skip(1).collect());
    (arguments, rest.unwrap_or_default())
}

/// Where the script is, if it is in a grammar that jobgen can parse.
fn script_of(arguments: &[Argument]) -> Option<usize> {
    arguments.first().filter(|shell| matches!(shell.base_name(), "bash" | "sh"))?;
    script::position(arguments.iter().map(|argument| &*argument.text))
}

/// Where the command starts that this one is asked to run.
fn inner_command(arguments: &[Argument]) -> Option<usize> {
    let (first, rest) = arguments.split_first()?;
    let found = match first.base_name() {
        "echo" | "printf" | "make" | "go" | "docker" | "kubectl" | "ssh" | "gcloud" => None,
        name if WRAPPERS.contains(&name)
            || matches!(name, "env" | "exec" | "sudo" | "bash" | "sh" | "source" | ".") =>
        {
            rest.iter().position(|argument| !argument.text.starts_with('-'))
        }
        _ => (0..rest.len()).find(|&at| {
            let is_runner = matches!(rest[at].base_name(), "kubetest" | "kubetest2" | "kubernetes_e2e.py");
            !rest[at].is_flag() && (is_runner || script_of(&rest[at..]).is_some())
        }),
    };
    found.map(|at| at + 1)
}

/// Who reads the list in a call's flag, and how it is split for them.
fn reader_of(call: &Call, flag: &str) -> (Program, Split) {
    let tests_nodes = || call.sets("deployment", "node") || call.is_on("node-tests");
    match (call.program, flag) {
        (_, "node-test-args") | (Program::NodeTester, "test-args") => (Program::NodeSuite, Split::RemoteShell),
        (_, "kubelet-flags") => (Program::Kubelet, Split::Unknown),
        (Program::Kubetest, "test_args") if tests_nodes() => (Program::Ginkgo, Split::RemoteShell),
        (Program::Kubetest, "test_args" | "upgrade_args") => (Program::ClusterSuite, Split::Spaces),
        (Program::Kubetest, "node-args") => (Program::NodeLauncher, Split::Spaces),
        (Program::ClusterTester, "test-args") => (Program::ClusterSuite, Split::Quotes),
        (Program::ClusterTester, "ginkgo-args") => (Program::Ginkgo, Split::Quotes),
        _ => (Program::Other, Split::Unknown),
    }
}
