//! Which tests a job asks for.

use super::{Argument, Call, Commands, Program, Split, Text, Variable};
use crate::model::flags::Role;

/// What the node tester and `make test-e2e-node` skip when they are not told.
pub const NODE_DEFAULT_SKIP: &str = r"\[Flaky\]|\[Slow\]|\[Serial\]";

pub struct Filter<'a> {
    pub role: Role,
    /// As Ginkgo receives it, if the quoting is right.
    pub text: Text<'a>,
}

/// The filters of one run of one suite.
pub struct Selection<'a> {
    pub filters: Vec<Filter<'a>>,
    /// Who is given them.
    pub program: Program,
    /// Whether they reach a runner of Kubernetes' suites, or its usual variables.
    pub is_standard: bool,
    /// Whether [`NODE_DEFAULT_SKIP`] applies.
    pub skips_by_default: bool,
}

impl<'a> Selection<'a> {
    pub fn all(commands: &Commands<'a>) -> Vec<Self> {
        let in_flags = commands.calls.iter().map(Self::in_flags);
        in_flags.chain(Self::in_variables(commands)).filter(|selection| !selection.filters.is_empty()).collect()
    }

    pub fn with_role(&self, role: Role) -> impl Iterator<Item = &Text<'a>> + Clone {
        self.filters.iter().filter(move |filter| filter.role == role).map(|filter| &filter.text)
    }

    fn in_flags(call: &Call<'a>) -> Self {
        let filters: Vec<_> = call.flags().filter_map(|flag| filter_in_flag(call, flag)).collect();
        let skips_by_default = call.program == Program::NodeTester && call.is_whole && !has(&filters, Role::Skip);
        Self { filters, program: call.program, is_standard: call.program != Program::Other, skips_by_default }
    }

    /// One selection for each family of names, such as `GINKGO_FOCUS` and `GINKGO_SKIP`.
    fn in_variables(commands: &Commands<'a>) -> Vec<Self> {
        let is_node_make = commands.calls.iter().any(|call| call.program == Program::NodeMake);
        let mut families: Vec<(&str, Vec<Filter>)> = Vec::new();
        let mut is_preset = false;
        for Variable { name, value, preset, .. } in &commands.variables {
            let Some((family, role)) = Role::of_set_variable(name, value) else { continue };
            is_preset |= preset.is_some();
            if preset.is_none() {
                let filter = Filter { role, text: received(value, is_node_make) };
                match families.last_mut().filter(|(last, filters)| *last == family && !has(filters, role)) {
                    Some((_, filters)) => filters.push(filter),
                    None => families.push((family, vec![filter])),
                }
            }
        }
        let is_alone = families.iter().filter(|(family, _)| family.is_empty()).count() == 1 && !is_preset;
        let selection = |(family, filters): (&str, Vec<Filter<'a>>)| {
            let for_make = is_node_make && family.is_empty();
            Self {
                program: if for_make { Program::NodeMake } else { Program::Other },
                is_standard: matches!(family, "" | "GINKGO_"),
                skips_by_default: for_make && is_alone && !has(&filters, Role::Skip) && !has(&filters, Role::Labels),
                filters,
            }
        };
        families.into_iter().map(selection).collect()
    }
}

fn has(filters: &[Filter], role: Role) -> bool {
    filters.iter().any(|filter| filter.role == role)
}

fn filter_in_flag<'a>(call: &Call<'a>, flag: &Argument<'a>) -> Option<Filter<'a>> {
    let (role, value) = (Role::of_flag(flag.name())?, flag.value.as_ref()?);
    if call.program == Program::Other && Role::is_doubtful(flag.name(), value) {
        return None;
    }
    // A remote shell strips the backslashes of an unquoted filter. A quoting rule reports that, so they stay here.
    let is_bare = call.split == Split::RemoteShell && !flag.written.contains(['"', '\'']);
    let text = match flag.written.split_once('=') {
        Some((_, written)) if is_bare => flag.written.part(written),
        // With binaries that are built already, the node tester quotes the value itself.
        _ => received(
            value,
            call.program == Program::NodeTester && call.is_on("repo-root") && !call.is_on("build-binaries"),
        ),
    };
    Some(Filter { role, text })
}

/// The node runners put a filter in double quotes for a shell, which halves its doubled backslashes.
fn received<'a>(value: &Text<'a>, passes_shell: bool) -> Text<'a> {
    let value = value.inside_quotes().unwrap_or_else(|| value.clone());
    if passes_shell && value.contains(r"\\") { value.read_as(value.replace(r"\\", r"\")) } else { value }
}
