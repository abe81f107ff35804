//! What a job's commands need of its pod, its checkouts and its other flags, by the `needs` of `tools.yaml`.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::tools::{Marker, Need, Requirement, TOOLS};
use super::{Argument, Call, Commands, Program, Text};

impl Marker {
    fn in_call<'c, 'a>(&self, call: &'c Call<'a>) -> Option<&'c Text<'a>> {
        let flag = self.0.strip_prefix("--").or(self.0.strip_prefix('-'));
        let is_it = |argument: &&Argument| match flag {
            Some(flag) => {
                argument.is_flag()
                    && starts_alike(flag, argument.name())
                    && is_setting(flag, argument.name(), argument.value.as_deref())
            }
            // A deployer may be started by its own name.
            None => {
                !argument.is_flag()
                    && !argument.is_value
                    && fits(&self.0, argument.base_name().strip_prefix("kubetest2-").unwrap_or(argument.base_name()))
            }
        };
        call.arguments.iter().find(is_it).map(|argument| &argument.text)
    }

    fn find<'c, 'a>(&self, calls: &'c [Call<'a>], commands: &'c Commands<'a>) -> Option<&'c Text<'a>> {
        let Some(wanted) = self.0.strip_prefix('$') else { return calls.iter().find_map(|call| self.in_call(call)) };
        let mut variables =
            commands.variables.iter().filter(|it| starts_alike(wanted, &it.name) && wanted.starts_with(&*it.name));
        variables.rfind(|it| is_setting(wanted, &it.name, Some(&it.value))).map(|it| &it.name)
    }
}

/// Rules out most names at their first byte.
#[inline]
fn starts_alike(pattern: &str, name: &str) -> bool {
    pattern.bytes().next() == name.bytes().next() || pattern.starts_with('*')
}

fn fits(pattern: &str, text: &str) -> bool {
    pattern.strip_suffix('*').map_or(pattern == text, |start| text.starts_with(start))
}

/// A name alone stands for any value but `false`, and a value for one member of a list.
fn is_setting(pattern: &str, name: &str, value: Option<&str>) -> bool {
    let value = value.unwrap_or("true");
    match pattern.strip_prefix(name).and_then(|rest| rest.strip_prefix('=')) {
        Some(wanted) => value.split(',').any(|member| fits(wanted, member.trim_matches(['+', ' ', '"']))),
        None => fits(pattern, name) && value != "false",
    }
}

pub struct Demand<'a> {
    pub need: &'static Need,
    /// The word that brings it about.
    pub cause: Text<'a>,
    /// Its place in [`Commands::calls`], unless a variable alone is the cause.
    pub call: Option<usize>,
}

static BY_PROGRAM: LazyLock<FxHashMap<&str, Vec<&Requirement>>> = LazyLock::new(|| {
    let mut index = FxHashMap::<_, Vec<_>>::default();
    for requirement in &TOOLS.needs {
        let programs = requirement.programs.iter().map(String::as_str);
        for program in programs.chain(requirement.programs.is_empty().then_some("")) {
            index.entry(program).or_default().push(requirement);
        }
    }
    index
});

impl<'a> Demand<'a> {
    pub fn all(commands: &Commands<'a>) -> Vec<Self> {
        let calls = commands.calls.iter().enumerate().filter_map(|(at, call)| Some((Some(at), tool_of(call)?)));
        let mut demands = Vec::new();
        for (call, tool) in calls.chain([(None, "")]) {
            let requirements = BY_PROGRAM.get(tool).into_iter().flatten();
            let demand =
                |it: &&'static Requirement| Some(Self { need: &it.need, cause: it.cause(call, commands)?, call });
            demands.extend(requirements.filter_map(demand));
        }
        demands
    }
}

impl Requirement {
    fn cause<'a>(&self, call: Option<usize>, commands: &Commands<'a>) -> Option<Text<'a>> {
        let own = call.map_or(&[][..], |at| &commands.calls[at..=at]);
        let mut cause = None;
        for marker in &self.with {
            cause = cause.or(Some(marker.find(own, commands)?));
        }
        if !self.any.is_empty() {
            cause = cause.or(Some(self.any.iter().find_map(|marker| marker.find(own, commands))?));
        }
        let may_be_met = || {
            !self.unless.is_empty() && call.is_some_and(|at| commands.calls[at..].iter().take(2).any(|it| !it.is_whole))
                || self.unless.iter().any(|marker| marker.find(&commands.calls, commands).is_some())
        };
        cause.or_else(|| Some(&own.first()?.arguments.first()?.text)).filter(|_| !may_be_met()).cloned()
    }
}

/// A call's name among `programs`.
fn tool_of<'c>(call: &'c Call) -> Option<&'c str> {
    match call.program {
        Program::Kubetest => Some("kubetest"),
        Program::Kubetest2 => Some("kubetest2"),
        Program::NodeTester => Some("kubetest2-tester-node"),
        Program::ClusterTester => Some("kubetest2-tester-ginkgo"),
        _ => call.executable().map(Argument::base_name).filter(|name| !name.is_empty()),
    }
}
