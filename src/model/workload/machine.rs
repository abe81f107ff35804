//! What a node image config boots: the container runtime, its cgroup driver and the cgroup version.
//!
//! An image config has no field for any of them. They follow from the files that its metadata names.

use std::fmt;

use super::Ignition;
use crate::base::source::Location;
use crate::syntax::yaml::Node;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Runtime {
    Containerd,
    #[strum(to_string = "CRI-O")]
    Crio,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Driver {
    Cgroupfs,
    Systemd,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cgroup {
    V1,
    V2,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Os {
    Cos,
    Fedora,
    Ubuntu,
}

/// The one choice that `text` names, in any of its spellings; none if it names both or neither.
fn only_one<T: Copy>(text: &str, choices: [(T, &[&str]); 2]) -> Option<T> {
    let mut named = choices.into_iter().filter(|(_, spellings)| spellings.iter().any(|word| text.contains(word)));
    named.next().filter(|_| named.next().is_none()).map(|(choice, _)| choice)
}

impl Runtime {
    pub fn named_in(text: &str) -> Option<Self> {
        only_one(&text.to_lowercase(), [(Self::Containerd, &["containerd"]), (Self::Crio, &["crio", "cri-o"])])
    }
}

impl Driver {
    pub fn named_in(text: &str) -> Option<Self> {
        only_one(&text.to_lowercase(), [(Self::Cgroupfs, &["cgroupfs"]), (Self::Systemd, &["systemd"])])
    }
}

impl Cgroup {
    pub fn named_in(text: &str) -> Option<Self> {
        let text = text.to_lowercase().replace(['-', '_', ' '], "");
        let v1 = ["cgroupv1", "cgroupsv1", "cgrpv1", "cgv1"];
        let v2 = ["cgroupv2", "cgroupsv2", "cgrpv2", "cgv2"];
        only_one(&text, [(Self::V1, &v1), (Self::V2, &v2)])
    }

    fn by_kernel_arguments(arguments: &[&str]) -> Option<Self> {
        let v1 = ["unified_cgroup_hierarchy=0", "unified_cgroup_hierarchy=false", "CGROUP_ENABLE_LEGACY_FORCE=1"];
        only_one(&arguments.join(" "), [(Self::V1, &v1), (Self::V2, &["unified_cgroup_hierarchy=1"])])
    }
}

impl Os {
    /// By the name of an image, of its family or of its project.
    fn named_in(name: &str) -> Option<Self> {
        let first = name.trim_start_matches('^').split('-').next()?;
        [Self::Cos, Self::Fedora, Self::Ubuntu].into_iter().find(|os| os.to_string() == first)
    }
}

impl fmt::Display for Cgroup {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(if *self == Self::V1 { "cgroup v1" } else { "cgroup v2" })
    }
}

/// A `key<path` entry of an image's metadata.
pub struct BootFile<'t> {
    pub key: &'t str,
    pub path: &'t str,
    /// Absent if the file is not in the tree.
    pub content: Option<&'t str>,
}

impl BootFile<'_> {
    fn lines(&self) -> impl Iterator<Item = &str> {
        self.content.unwrap_or_default().lines().map(str::trim).filter(|line| !line.starts_with('#'))
    }

    fn says(&self, text: &str) -> bool {
        self.lines().any(|line| line.contains(text))
    }

    /// The value of a line `NAME: 'value'` or `NAME = value`.
    fn setting(&self, name: &str) -> Option<&str> {
        let value = self.lines().find_map(|line| line.strip_prefix(name)?.trim_start().strip_prefix([':', '=']))?;
        Some(value.split('#').next()?.trim().trim_matches(['"', '\'']))
    }

    fn is_ignition(&self) -> bool {
        self.key == "user-data" && self.path.ends_with(".ign")
    }

    fn ignition(&self) -> Option<Ignition> {
        Ignition::parse(self.content.filter(|_| self.is_ignition())?).ok()
    }

    /// Whether it starts containerd from its default config, whose driver is cgroupfs.
    fn resets_containerd(&self) -> bool {
        self.says("containerd config default")
    }

    /// The release of containerd that it installs, as `1.7` or `main`.
    fn containerd_version(&self) -> Option<String> {
        let downloaded = || self.lines().find_map(|line| Some(line.split_once("/containerd/releases/download/v")?.1));
        let deployed = self.setting("CONTAINERD_DEPLOY_PATH").and_then(|path| Some(path.rsplit_once("containerd/")?.1));
        let named = self.setting("CONTAINERD_VERSION").or(deployed).or_else(downloaded)?;
        let numbers: Vec<_> =
            named.trim_start_matches(['v']).trim_start_matches("release-").split('.').take(2).collect();
        let is_release = numbers.len() == 2 && numbers.iter().all(|number| number.parse::<u32>().is_ok());
        (is_release || named == "main").then(|| numbers.join("."))
    }

    /// Older files set the kernel's arguments from a unit, so any mention of them counts.
    fn keeps_stock_cgroup(&self) -> bool {
        let marks = ["cgroup_hierarchy", "CGROUP_ENABLE_LEGACY", "kargs"];
        self.is_ignition() && self.content.is_some() && !marks.iter().any(|mark| self.says(mark))
    }

    fn sets_systemd(&self) -> bool {
        self.says("SystemdCgroup = true")
            || ["CONTAINERD_SYSTEMD_CGROUP", "SystemdCgroup"].iter().any(|name| self.setting(name) == Some("true"))
    }

    fn cgroup(&self) -> Option<Cgroup> {
        if let Some(ignition) = self.ignition() {
            let listed = |list: &str| Cgroup::by_kernel_arguments(&ignition.kernel_arguments(list));
            let refuses_v1 = listed("shouldNotExist") == Some(Cgroup::V1);
            return listed("shouldExist").or(refuses_v1.then_some(Cgroup::V2));
        }
        match (self.setting("CONTAINERD_COS_CGROUP_MODE"), self.setting("CONTAINERD_CGROUPV2")) {
            (Some("v1"), _) => Some(Cgroup::V1),
            (Some("v2"), _) | (_, Some("true")) => Some(Cgroup::V2),
            _ => None,
        }
    }
}

/// One entry of an image config. Whatever its files do not settle is `None`.
pub struct Machine {
    pub runtime: Option<Runtime>,
    /// Of a containerd that is installed at boot: `1.7`, or `main`.
    pub runtime_version: Option<String>,
    pub driver: Option<Driver>,
    pub os: Option<Os>,
    /// The family whose latest image it boots, and where that is written.
    pub family: Option<(String, Location)>,
    /// The version that its files ask for; otherwise the OS decides.
    pub cgroup: Option<Cgroup>,
    /// Fedora CoreOS, set up by an Ignition file.
    pub uses_ignition: bool,
    /// Whether such a file leaves the cgroup version to the OS.
    pub has_stock_cgroup: bool,
    /// Whether the runtime is the containerd of the OS image, and not one installed at boot.
    pub has_stock_containerd: bool,
    /// Such a containerd cannot tell the kubelet its driver.
    pub has_containerd_1: bool,
    /// The paths of its boot files, as written.
    pub files: Vec<String>,
}

impl Machine {
    pub fn new(entry: Node, files: &[BootFile]) -> Self {
        let (pinned, family) = (entry.get("image"), entry.get("image_family"));
        let image = pinned.text_or(family.text());
        let kernel_arguments = Vec::from_iter(entry.get("kernel_arguments").texts());
        let runtime = files.iter().find_map(|file| match file.key {
            "containerd-config" | "containerd-env" | "containerd-configure-sh" => Some(Runtime::Containerd),
            "user-data" if file.resets_containerd() => Some(Runtime::Containerd),
            "user-data" => Runtime::named_in(file.path.rsplit("/e2e_node/").next()?),
            _ => None,
        });
        Self {
            runtime,
            driver: runtime.and_then(|runtime| driver(runtime, files)),
            runtime_version: files.iter().find_map(BootFile::containerd_version),
            os: [image, entry.get("image_regex").text(), entry.get("project").text()]
                .into_iter()
                .find_map(Os::named_in),
            family: (family.is_filled() && !pinned.is_filled()).then(|| (image.to_owned(), family.location())),
            cgroup: Cgroup::by_kernel_arguments(&kernel_arguments).or_else(|| files.iter().find_map(BootFile::cgroup)),
            uses_ignition: files.iter().any(BootFile::is_ignition),
            has_stock_cgroup: files.iter().any(BootFile::keeps_stock_cgroup),
            has_stock_containerd: files.iter().any(|file| file.key == "containerd-config"),
            has_containerd_1: runtime == Some(Runtime::Containerd) && has_containerd_1(image, files),
            files: files.iter().map(|file| file.path.to_owned()).collect(),
        }
    }

    /// What is known of it, as `fedora, CRI-O, cgroup v1, systemd driver`.
    pub fn summary(&self) -> String {
        let version = self.runtime_version.as_ref().map(|it| format!(" {it}")).unwrap_or_default();
        let parts = [
            self.os.map(|it| it.to_string()),
            Some(self.runtime.map_or("an unknown runtime".to_owned(), |it| format!("{it}{version}"))),
            Some(self.cgroup.map_or("the image's own cgroup version".to_owned(), |it| it.to_string())),
            self.driver.map(|it| format!("{it} driver")),
        ];
        Vec::from_iter(parts.into_iter().flatten()).join(", ")
    }
}

fn driver(runtime: Runtime, files: &[BootFile]) -> Option<Driver> {
    if runtime == Runtime::Crio {
        let sets_cgroupfs =
            |text: &str| text.lines().any(|it| it.trim().starts_with("cgroup_manager") && it.contains("cgroupfs"));
        let writes_it = |it: Ignition| {
            it.files().any(|(path, text)| path.contains("crio") && text.is_some_and(|it| sets_cgroupfs(&it)))
        };
        let is_cgroupfs = files.iter().any(|file| file.says("cgroupfs") || file.ignition().is_some_and(writes_it));
        return Some(if is_cgroupfs { Driver::Cgroupfs } else { Driver::Systemd });
    }
    if files.iter().any(BootFile::sets_systemd) {
        return Some(Driver::Systemd);
    }
    if files.iter().any(BootFile::resets_containerd) {
        return Some(Driver::Cgroupfs);
    }
    let config = files.iter().find(|file| matches!(file.key, "containerd-config" | "containerd-env"))?;
    // Some versions of containerd's set-up script derive the driver from `CONTAINERD_CGROUPV2`.
    (config.content.is_some() && config.setting("CONTAINERD_CGROUPV2").is_none()).then_some(Driver::Cgroupfs)
}

fn has_containerd_1(image: &str, files: &[BootFile]) -> bool {
    /// The last release of Container-Optimized OS that ships containerd 1.x.
    const LAST_COS: u32 = 117;
    let pins = |text: &str| text.contains("containerd-1.") || text.contains("release-1.");
    match files.iter().find(|file| file.key == "containerd-env") {
        Some(installed) => pins(installed.setting("CONTAINERD_DEPLOY_PATH").unwrap_or(installed.path)),
        None => {
            let cos = image.strip_prefix("cos-").and_then(|rest| rest.split('-').find_map(|part| part.parse().ok()));
            cos.is_some_and(|release: u32| release <= LAST_COS) || files.iter().any(|file| pins(file.path))
        }
    }
}
