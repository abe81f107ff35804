//! Which Kubernetes a job tests, and the feature gates that it gives it.

use super::tools::{TOOLS, is_among};
use super::{Program, Text, Workload};
use crate::base::scan;
use crate::settings::Version;

/// What a version, a version marker or the URL of one leads to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Build {
    Trunk,
    Release(Version),
    /// The job's own, or one that only the marker's contents can tell.
    Unknown,
}

impl Build {
    fn named(value: &str) -> Self {
        let name = scan::last_part(value, b'/');
        let name = name.strip_suffix(".txt").unwrap_or(name);
        let mut versions = Version::all_in(name).filter(|it| it.major == 1);
        match (versions.next(), versions.next()) {
            (Some(version), None) => Self::Release(version),
            _ if matches!(name, "latest" | "latest-fast" | "k8s-master") && !value.contains("release/") => Self::Trunk,
            _ => Self::Unknown,
        }
    }
}

impl<'a> Workload<'a> {
    /// Each flag or variable that chooses a published build of Kubernetes, with its value.
    pub fn builds(&self) -> impl Iterator<Item = (&str, &Text<'a>, Build)> {
        let settings = self.settings().filter(|(name, _)| is_among(name, &TOOLS.version_settings));
        settings.filter(|(_, value)| &***value != "local").map(|(name, value)| (name, value, Build::named(value)))
    }

    /// The branch of Kubernetes that the job starts in, where it has only one.
    pub fn own_kubernetes_branch(&self) -> Option<&str> {
        let checkout = self.checkouts.list.first().filter(|it| it.is(&self.job.conventions.policy.main_repo))?;
        let only = self.job.branches().only;
        let listed = || only.texts().next().filter(|_| only.items().len() == 1);
        Some(checkout.branch.as_deref().or_else(listed)?.trim_start_matches('^').trim_end_matches('$'))
    }

    /// The values that list feature gates for Kubernetes' own components, as `A=true,B=false` or in JSON.
    pub fn gate_lists(&self) -> impl Iterator<Item = &Text<'a>> {
        let is_kubernetes = |program| matches!(program, Program::NodeSuite | Program::Kubelet | Program::Kubetest2);
        let flags =
            self.commands.calls.iter().filter(move |call| is_kubernetes(call.program)).flat_map(|call| call.flags());
        let flags = flags.filter(|flag| matches!(flag.name(), "feature-gates" | "service-feature-gates"));
        let variables = self.commands.own_variables().filter(|it| match &*it.name {
            "FEATURE_GATES" => self.runs(&["e2e-k8s.sh", "local-up-cluster.sh"]),
            name => is_among(name, &TOOLS.gate_variables),
        });
        flags.filter_map(|flag| flag.value.as_ref()).chain(variables.map(|it| &it.value)).filter(|it| it.is_literal())
    }

    /// The name of each gate in those lists.
    pub fn gates(&self) -> impl Iterator<Item = Text<'a>> {
        self.gate_lists().flat_map(|list| {
            let names = list.split(',').filter_map(|member| Some(member.split_once(['=', ':'])?.0));
            let names = names.map(|name| name.trim_matches(|c: char| !c.is_ascii_alphanumeric()));
            let is_gate = |name: &&str| name.starts_with(char::is_uppercase) && name.chars().all(char::is_alphanumeric);
            names.filter(is_gate).map(|name| list.part(name))
        })
    }
}
