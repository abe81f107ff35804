//! The time limits that a job gives its own runners.

use super::call::Program;
use super::command::Commands;
use super::text::Text;
use crate::syntax::grammar::duration::Duration;

/// Given to Ginkgo, a limit this long is a way to switch its limit off.
const NO_LIMIT: Duration = Duration::minutes(24 * 60);

pub struct TimeLimit<'a> {
    /// The flag, variable or command that sets it.
    pub name: Text<'a>,
    pub value: Text<'a>,
    pub duration: Duration,
}

impl<'a> TimeLimit<'a> {
    pub fn all(commands: &Commands<'a>) -> Vec<Self> {
        let in_flags = commands.calls.iter().flat_map(|call| {
            let limits = call.flags().filter(|flag| {
                matches!(flag.name(), "timeout" | "ginkgo.timeout" | "ginkgo-timeout" | "test.timeout" | "test-timeout")
            });
            limits.filter_map(|flag| Some((call.program, flag.flag(), flag.value.as_ref()?)))
        });
        let variables = commands.own_variables().filter(|variable| {
            let family = variable.name.strip_suffix("TIMEOUT");
            family.is_some_and(|it| it.is_empty() || ["GINKGO_", "TEST_", "E2E_"].iter().any(|end| it.ends_with(end)))
        });
        let in_variables = variables.map(|variable| (Program::Other, variable.name.clone(), &variable.value));
        let in_commands = commands.calls.iter().filter(|call| call.runs(&["timeout"])).filter_map(|call| {
            let limit = call.arguments.iter().skip(1).find(|argument| !argument.is_flag() && !argument.is_value)?;
            Some((Program::Other, call.executable()?.text.clone(), &limit.text))
        });
        let limits = in_flags.chain(in_variables).chain(in_commands).filter_map(|(program, name, value)| {
            let duration = value.trim_matches(['"', '\'']).parse().ok()?;
            (duration < NO_LIMIT || program == Program::Kubetest).then(|| Self { name, value: value.clone(), duration })
        });
        limits.collect()
    }
}
