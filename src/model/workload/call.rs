//! One program and the arguments that reach it.

use std::ops::Range;

use super::Text;
use crate::base::scan;
use crate::model::flags::{self, Flag};

/// Who reads a list of arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Deserialize)]
pub enum Program {
    /// `bootstrap.py`, which clones and times an undecorated job.
    Bootstrap,
    /// kubetest, or the `kubernetes_e2e` scenario in front of it.
    Kubetest,
    /// kubetest2 and its deployer: the flags before `--`.
    Kubetest2,
    /// kubetest2's tester for `--test=node`.
    NodeTester,
    /// kubetest2's testers for `--test=ginkgo` and `--test=kops`.
    ClusterTester,
    /// kubetest2's tester for `--test=clusterloader2`.
    LoadTester,
    /// test-infra's `/run.sh`, which hands a directory to Cloud Build.
    ImageBuilder,
    /// `make test-e2e-node` or its script, which are set up by variables.
    NodeMake,
    /// What boots the machines of a node test; it reads kubetest's `--node-args`.
    NodeLauncher,
    Ginkgo,
    /// `e2e.test`.
    ClusterSuite,
    /// `e2e_node.test`.
    NodeSuite,
    Kubelet,
    Other,
}

impl Program {
    /// As messages name it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Bootstrap => "bootstrap",
            Self::Kubetest => "kubetest",
            Self::Kubetest2 => "kubetest2",
            Self::NodeTester => "kubetest2's node tester",
            Self::ClusterTester => "kubetest2's Ginkgo tester",
            Self::LoadTester => "kubetest2's ClusterLoader tester",
            Self::ImageBuilder => "the image builder",
            Self::NodeMake => "`make test-e2e-node`",
            Self::NodeLauncher => "the node test launcher",
            Self::Ginkgo => "Ginkgo",
            Self::ClusterSuite => "the e2e test binary",
            Self::NodeSuite => "the node test binary",
            Self::Kubelet => "the kubelet",
            Self::Other => "the program",
        }
    }
}

/// How text becomes a list of arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Split {
    /// The container's `command` and `args`: each item as it stands.
    Items,
    /// A command of an inline script.
    Script,
    /// A string that is pasted, inside single quotes, into a shell command on the test machine.
    RemoteShell,
    /// A string split by the shell's quoting rules.
    Quotes,
    /// A string split at white space, in which quotes are ordinary characters.
    Spaces,
    /// A string whose reader is not known. Quotes are taken to group, if there are any.
    Unknown,
}

/// Most rules pass over most arguments by their names, so what that takes stands first, in one cache line.
#[derive(Clone)]
#[repr(C)]
pub struct Argument<'a> {
    /// Whether it is the value of the flag before it.
    pub is_value: bool,
    name: Range<u32>,
    /// Where its last slash ends.
    base: u32,
    /// As the program receives it.
    pub text: Text<'a>,
    /// A flag's value: what follows its `=`, or else the next argument.
    pub value: Option<Text<'a>>,
    /// Before it was split off and unquoted.
    pub written: Text<'a>,
}

impl<'a> Argument<'a> {
    #[inline(always)]
    pub(super) fn new(written: Text<'a>, unquoted: Option<String>) -> Self {
        let text = unquoted.map_or_else(|| written.clone(), |unquoted| written.read_as(unquoted));
        let flag = Flag::parse(&text);
        let name = flag.map_or(0..0, |it| (it.spelling.len() - it.name.len()) as u32..it.spelling.len() as u32);
        let value = flag.and_then(|flag| Some(text.part_like(flag.value?, &written)));
        let base = memchr::memrchr(b'/', text.as_bytes()).map_or(0, |slash| slash as u32 + 1);
        Self { text, written, value, is_value: false, name, base }
    }

    /// A flag's name without its dashes; empty for any other argument.
    #[inline]
    pub fn name(&self) -> &str {
        self.text.get(self.name.start as usize..self.name.end as usize).unwrap_or_default()
    }

    pub fn is_flag(&self) -> bool {
        !self.name.is_empty()
    }

    /// Whether a flag's value is part of its own text.
    pub fn has_equals(&self) -> bool {
        (self.name.end as usize) < self.text.len()
    }

    /// A flag up to its `=`, dashes included.
    pub fn flag(&self) -> Text<'a> {
        self.text.slice(0..self.name.end as usize)
    }

    /// Whether it is a flag whose value is itself a list of flags.
    pub fn holds_flags(&self) -> bool {
        flags::holds_flags(self.name())
    }

    /// What follows the last slash.
    pub fn base_name(&self) -> &str {
        &self.text[self.base as usize..]
    }
}

pub struct Call<'a> {
    pub program: Program,
    pub split: Split,
    /// A command starts with its executable; a nested list has only arguments.
    pub arguments: Vec<Argument<'a>>,
    /// False where a fault or a variable may hide further arguments.
    pub is_whole: bool,
    /// Whether it stands in a branch, loop, function or subshell of its script.
    pub is_nested: bool,
    /// For a nested list, the place of the call that holds it, and the flag there.
    pub held_by: Option<(usize, Text<'a>)>,
}

impl<'a> Call<'a> {
    pub(super) fn new(program: Program, split: Split, mut arguments: Vec<Argument<'a>>) -> Self {
        for next in 1..arguments.len() {
            if let [flag, value, ..] = &mut arguments[next - 1..]
                && flag.is_flag()
                && flag.value.is_none()
                && Flag::parse(&flag.text).is_some_and(|flag| flag.takes(&value.text))
            {
                flag.value = Some(value.text.clone());
                (value.name, value.value, value.is_value) = (0..0, None, true);
            }
        }
        let executables = usize::from(matches!(split, Split::Items | Split::Script));
        let is_whole = !arguments.iter().skip(executables).any(|argument| argument.text.starts_with('$'));
        Self { program, split, arguments, is_whole, is_nested: false, held_by: None }
    }

    pub fn flags(&self) -> impl DoubleEndedIterator<Item = &Argument<'a>> + Clone {
        self.arguments.iter().filter(|argument| argument.is_flag())
    }

    /// The last flag of that name, which is the one that counts.
    #[inline]
    pub fn flag(&self, name: &str) -> Option<&Argument<'a>> {
        self.flags().rfind(|flag| flag.name.len() == name.len() && flag.name() == name)
    }

    pub fn value(&self, name: &str) -> Option<&Text<'a>> {
        self.flag(name)?.value.as_ref()
    }

    /// Whether a switch is given, and not as `false`.
    pub fn is_on(&self, name: &str) -> bool {
        self.flag(name).is_some_and(|flag| flag.value.as_deref() != Some("false"))
    }

    /// Whether a flag ends up with this value.
    pub fn sets(&self, name: &str, value: &str) -> bool {
        self.value(name).is_some_and(|given| &**given == value)
    }

    /// What a command starts; a nested list has none.
    pub fn executable(&self) -> Option<&Argument<'a>> {
        self.arguments.first().filter(|first| matches!(self.split, Split::Items | Split::Script) && !first.is_flag())
    }

    /// The deployer of a call to kubetest2, which may be started by its own name.
    pub fn deployer(&self) -> Option<&str> {
        let first = self.executable().filter(|_| self.program == Program::Kubetest2)?;
        first.base_name().strip_prefix("kubetest2-").or_else(|| Some(&self.arguments.get(1)?.text))
    }

    /// The arguments after the words that name the program.
    pub fn given(&self) -> &[Argument<'a>] {
        let names = match self.program {
            Program::NodeTester | Program::ClusterTester | Program::LoadTester => 0,
            Program::Kubetest2
                if self.runs(&["kubetest2"]) && self.arguments.get(1).is_some_and(|it| !it.is_flag()) =>
            {
                2
            }
            _ => usize::from(self.executable().is_some()),
        };
        &self.arguments[names..]
    }

    #[inline]
    pub fn runs(&self, names: &[&str]) -> bool {
        self.executable().is_some_and(|executable| names.iter().any(|name| scan::is_same(name, executable.base_name())))
    }
}
