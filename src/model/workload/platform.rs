//! The container runtime, cgroup version and cgroup driver that a job's tests run on.

use super::{Cgroup, Driver, Machine, Program, Runtime, Text, Workload};

/// Fedora CoreOS has booted cgroup v2 since the summer of 2021, when master was Kubernetes 1.22.
const FEDORA_BOOTS_V2: u32 = 22;
/// From Kubernetes 1.35 the kubelet refuses cgroup v1 unless told otherwise.
const REFUSES_V1: u32 = 35;

/// The parts of a cell, by the names that manifests, selectors and reports give them and their values.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Axis {
    Runtime,
    Cgroup,
    Driver,
}

impl Axis {
    pub const ALL: [Self; 3] = [Self::Runtime, Self::Cgroup, Self::Driver];

    pub const fn name(self) -> &'static str {
        ["runtime", "cgroup", "driver"][self as usize]
    }

    /// In the order of the variants of [`Runtime`], [`Cgroup`] and [`Driver`].
    fn values(self) -> [&'static str; 2] {
        [["containerd", "crio"], ["v1", "v2"], ["cgroupfs", "systemd"]][self as usize]
    }

    /// The value that a manifest's own word for it means, as `cri-o` or `cgroupv1`.
    pub fn value_named(self, word: &str) -> Option<&'static str> {
        let index = match self {
            Self::Runtime => Runtime::named_in(word)? as usize,
            Self::Cgroup => {
                Cgroup::named_in(&format!("cgroupv{}", word.trim_start_matches(|c: char| !c.is_numeric())))? as usize
            }
            Self::Driver => Driver::named_in(word)? as usize,
        };
        Some(self.values()[index])
    }
}

impl<'a> Workload<'a> {
    /// `None` where it cannot be told.
    pub fn value_on(&self, axis: Axis) -> Option<&'static str> {
        let index = match axis {
            Axis::Runtime => self.runtime()? as usize,
            Axis::Cgroup => self.cgroup()? as usize,
            Axis::Driver => self.driver()? as usize,
        };
        Some(axis.values()[index])
    }

    /// The same, but only where the image config or a flag shows it, and with that text.
    pub fn shown_on(&self, axis: Axis) -> Option<(&'static str, &Text<'a>)> {
        let config = self.image_config.as_ref().map(|config| &config.written);
        let shown_by = match axis {
            Axis::Runtime if self.agreed(|machine| machine.runtime).is_none() => self
                .value(Program::NodeSuite, "container-runtime-endpoint")
                .filter(|it| Runtime::named_in(it).is_some()),
            Axis::Driver if self.agreed(|machine| machine.driver).is_none() => {
                self.value(Program::Kubelet, "cgroup-driver")
            }
            _ => config,
        };
        self.value_on(axis).zip(shown_by)
    }

    /// What all the machines of an image config agree on, where any of them says.
    pub fn agreed<T: PartialEq>(&self, fact: impl Fn(&Machine) -> Option<T>) -> Option<T> {
        let mut facts = self.machines().iter().filter_map(fact);
        facts.next().filter(|first| facts.all(|other| other == *first))
    }

    /// From the most reliable hint that the job has. Its name counts last, and only if it runs tests.
    pub fn runtime(&self) -> Option<Runtime> {
        let by_endpoint = || Runtime::named_in(self.value(Program::NodeSuite, "container-runtime-endpoint")?);
        let by_variable = || {
            let variables = self.commands.variables.iter().rev();
            variables.filter(|it| it.name.contains("CONTAINER_RUNTIME")).find_map(|it| Runtime::named_in(&it.value))
        };
        let runs_tests = self.image_config.is_some() || !self.selections.is_empty();
        (self.agreed(|machine| machine.runtime))
            .or_else(by_endpoint)
            .or_else(by_variable)
            .or_else(|| Runtime::named_in(&self.image_config.as_ref()?.written))
            .or_else(|| Runtime::named_in(self.job.name).filter(|_| runs_tests))
            // The default endpoint of a node test is containerd's.
            .or(self.image_config.as_ref().map(|_| Runtime::Containerd))
    }

    pub fn refuses_cgroup_v1(&self) -> bool {
        self.kubernetes_minor().is_some_and(|minor| minor >= REFUSES_V1)
    }

    /// The version that the machines' boot files settle.
    pub fn cgroup_by_files(&self) -> Option<Cgroup> {
        let fedora = self.kubernetes_minor().filter(|minor| *minor >= FEDORA_BOOTS_V2).map(|_| Cgroup::V2);
        self.agreed(|machine| machine.cgroup.or(fedora.filter(|_| machine.has_stock_cgroup)))
    }

    pub fn cgroup(&self) -> Option<Cgroup> {
        let (named, machines) = (Cgroup::named_in(&self.image_config.as_ref()?.written), self.machines());
        // The OS images of recent releases all boot v2 unless they are told not to.
        let by_default =
            self.refuses_cgroup_v1() && !machines.is_empty() && machines.iter().all(|it| it.cgroup.is_none());
        self.cgroup_by_files().or(named).or(by_default.then_some(Cgroup::V2))
    }

    /// The runtime's driver, which a recent kubelet follows; or else the one that the kubelet is given.
    pub fn driver(&self) -> Option<Driver> {
        self.agreed(|machine| machine.driver)
            .or_else(|| Driver::named_in(self.value(Program::Kubelet, "cgroup-driver")?))
    }
}
