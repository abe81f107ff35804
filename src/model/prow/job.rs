//! One job, with Prow's defaults and presets applied.

use std::path::Path;

use super::{Branches, Container, Decoration, Triggers, defaults};
use crate::base::finding::{JobId, JobRef};
use crate::base::scan;
use crate::base::source::Location;
use crate::base::words::nearest;
use crate::settings::{Conventions, Track, Version};
use crate::syntax::grammar::cron::Cron;
use crate::syntax::grammar::duration::Duration;
use crate::syntax::grammar::go_regex::GoRegex;
use crate::syntax::yaml::shape::{Mismatch, MismatchKind};
use crate::syntax::yaml::{Kind, Node};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, strum::Display, strum::IntoStaticStr,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum JobKind {
    Periodic,
    Presubmit,
    Postsubmit,
}

impl JobKind {
    pub const ALL: [Self; 3] = [Self::Periodic, Self::Presubmit, Self::Postsubmit];

    pub fn name(self) -> &'static str {
        self.into()
    }

    /// The top-level key that holds such jobs.
    pub fn section(self) -> &'static str {
        match self {
            Self::Periodic => "periodics",
            Self::Presubmit => "presubmits",
            Self::Postsubmit => "postsubmits",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.name() == name)
    }

    /// The ladder that such jobs climb.
    pub fn track(self) -> Option<Track> {
        match self {
            Self::Periodic => Some(Track::Periodic),
            Self::Presubmit => Some(Track::Presubmit),
            Self::Postsubmit => None,
        }
    }

    /// Every job of a file, in the order written, each with the list that holds it.
    pub fn jobs_in(root: Node<'_>) -> impl Iterator<Item = (Self, Node<'_>, Node<'_>)> {
        Self::ALL.into_iter().flat_map(move |kind| {
            let section = root.get(kind.section());
            let lists: Vec<Node> = if kind == Self::Periodic { vec![section] } else { section.entries().collect() };
            lists.into_iter().flat_map(move |list| list.items().map(move |job| (kind, list, job)))
        })
    }

    /// The same for a file that may be either central or in-repo config.
    pub fn jobs_in_either(root: Node<'_>) -> impl Iterator<Item = (Self, Node<'_>, Node<'_>)> {
        Self::jobs_in(root).chain(Self::jobs_in_repo(root))
    }

    /// The same for a file of in-repo config.
    pub fn jobs_in_repo(root: Node<'_>) -> impl Iterator<Item = (Self, Node<'_>, Node<'_>)> {
        let lists = [Self::Presubmit, Self::Postsubmit].into_iter().map(move |kind| (kind, root.get(kind.section())));
        lists.flat_map(|(kind, list)| list.items().map(move |job| (kind, list, job)))
    }
}

pub struct Job<'a> {
    /// Its position among the jobs of its config.
    pub id: JobId,
    pub kind: JobKind,
    pub name: &'a str,
    /// The `org/repo` key of a presubmit or postsubmit; empty for a periodic.
    pub repo: &'a str,
    /// Whether it is in-repo config, whose `repo` is only a guess, or empty.
    pub is_in_repo: bool,
    /// Whether its file passes through `envsubst` or the like before Prow sees it, so that `$NAME` may stand for anything.
    pub is_substituted: bool,
    /// The job as written.
    pub node: Node<'a>,
    /// The list that holds the job; its key is the repository.
    pub list: Node<'a>,
    /// These five are looked up once, since most rules look into them.
    pub labels: Node<'a>,
    pub annotations: Node<'a>,
    /// The text of `testgrid-dashboards`.
    pub(super) boards: Option<&'a str>,
    pub(super) containers: Node<'a>,
    pub(super) refs: Box<[Ref<'a>]>,
    /// `decorate`, after the main config's default.
    pub decorate: bool,
    pub decoration: Decoration<'a>,
    /// The presets that apply, in Prow's order.
    pub presets: Vec<Node<'a>>,
    /// The pod's volumes and the mounts of all its containers, with those of the presets.
    pub volumes: Vec<Node<'a>>,
    pub mounts: Vec<Node<'a>>,
    /// Where the job departs from Prow's schema.
    pub mismatches: Vec<Mismatch>,
    /// How releases and repositories are named in the job's tree.
    pub conventions: &'static Conventions,
}

pub enum Schedule {
    /// From start to start.
    Interval(Duration),
    /// From one run's end to the next one's start.
    MinimumInterval(Duration),
    Cron(Cron),
}

impl Schedule {
    /// The fields that set one, in the order in which Prow looks at them.
    pub const FIELDS: [&str; 3] = ["cron", "interval", "minimum_interval"];

    /// Between two runs, if a run takes no time. `None` for a cron that never fires.
    pub fn longest_wait(&self) -> Option<Duration> {
        match self {
            Self::Interval(wait) | Self::MinimumInterval(wait) => Some(*wait),
            Self::Cron(cron) => cron.longest_gap(),
        }
    }
}

/// A repository that a job clones.
#[derive(Clone, Copy)]
pub struct Ref<'a> {
    pub org: &'a str,
    pub repo: &'a str,
    /// The entry of `extra_refs`, or the job itself for its own repository.
    pub node: Node<'a>,
    pub is_own: bool,
}

impl<'a> Ref<'a> {
    /// `own` is the `org/repo` of a presubmit or postsubmit.
    pub(super) fn all(job: Node<'a>, own: Option<&'a str>) -> Box<[Self]> {
        let own = own.map(|own| own.rsplit_once(['/']).unwrap_or((own, "")));
        let extra =
            |node: Node<'a>| Self { org: node.get("org").text(), repo: node.get("repo").text(), node, is_own: false };
        let own = own.map(|(org, repo)| Self { org, repo, node: job, is_own: true });
        own.into_iter().chain(job.get("extra_refs").items().map(extra)).collect()
    }

    /// The branch that is cloned. The job's own repository has none, since the event decides.
    pub fn base_ref(&self) -> Node<'a> {
        self.node.get("base_ref")
    }

    pub fn path_alias(&self) -> Node<'a> {
        self.node.get("path_alias")
    }

    pub fn is(&self, full_name: &str) -> bool {
        full_name.split_once('/') == Some((self.org, self.repo))
    }
}

impl<'a> Job<'a> {
    #[inline(always)]
    pub fn get(&self, field: &str) -> Node<'a> {
        self.node.get(field)
    }

    #[inline(always)]
    pub fn label(&self, key: &str) -> Node<'a> {
        self.labels.entry(key)
    }

    #[inline(always)]
    pub fn annotation(&self, key: &str) -> Node<'a> {
        self.annotations.entry(key)
    }

    pub fn path(&self) -> &'a Path {
        self.node.document().path()
    }

    pub fn shares_file(&self, other: &Self) -> bool {
        std::ptr::eq(self.node.document(), other.node.document())
    }

    /// Whether two jobs of one list run the same pod on the same checkouts, whatever command it is given.
    pub fn has_setup_of(&self, other: &Self) -> bool {
        #[rustfmt::skip]
        const FIELDS: [&str; 9] = [
            "labels", "spec", "extra_refs", "decoration_config", "decorate", "cluster", "agent", "path_alias", "interval",
        ];
        fn agree(a: Node, b: Node) -> bool {
            let entries_agree = |(a, b): (Node, Node)| {
                scan::is_same(a.key(), b.key())
                    && (matches!(a.key(), "command" | "args") && a.kind() == Kind::List || agree(a, b))
            };
            match a.kind() {
                kind if kind != b.kind() => false,
                Kind::Map => a.entries().len() == b.entries().len() && a.entries().zip(b.entries()).all(entries_agree),
                Kind::List => a.items().len() == b.items().len() && a.items().zip(b.items()).all(|(a, b)| agree(a, b)),
                Kind::Text => scan::is_same(a.text(), b.text()),
                _ => a.is_present() == b.is_present() && scan::is_same(a.spelling(), b.spelling()),
            }
        }
        self.list.identity() == other.list.identity()
            && self.kind == other.kind
            && scan::is_same(self.repo, other.repo)
            && [self, other].iter().all(|job| job.mismatches.is_empty())
            && FIELDS.iter().all(|field| agree(self.get(field), other.get(field)))
    }

    /// At the job's name.
    pub fn location(&self) -> Location {
        self.get("name").location()
    }

    /// Whether a value has the wrong type, so that the job cannot be read as its author meant.
    pub fn is_malformed(&self) -> bool {
        self.mismatches.iter().any(|mismatch| mismatch.kind == MismatchKind::WrongType)
    }

    /// Whether one of `fields` seems to be written under a wrong name or at a wrong level, so that
    /// its absence is no fault of its own.
    pub fn misspells(&self, fields: &[&str]) -> bool {
        self.mismatches
            .iter()
            .any(|mismatch| nearest(mismatch.at.text().trim_matches('"'), fields.iter().copied()).is_some())
    }

    /// Whether Prow validates the job as decorated. A `decoration_config` alone is enough for that.
    pub fn is_decorated(&self) -> bool {
        self.decorate || self.decoration.exists()
    }

    /// Whether `node` is written in a preset or in Prow's defaults, which other jobs share.
    pub fn inherits(&self, node: Node) -> bool {
        self.presets.iter().chain(&self.decoration.defaults).any(|shared| shared.holds(node))
    }

    /// Whether Prow takes the two for one job, defined twice.
    pub fn duplicates(&self, other: &Self) -> bool {
        (self.kind, self.repo, self.name) == (other.kind, other.repo, other.name)
            && (self.kind == JobKind::Periodic || self.branches().intersects(other.branches()))
    }

    pub fn agent(&self) -> &'a str {
        self.get("agent").text_or(defaults::AGENT)
    }

    pub fn cluster(&self) -> &'a str {
        self.get("cluster").text_or(defaults::CLUSTER)
    }

    pub fn context(&self) -> &'a str {
        self.get("context").text_or(self.name)
    }

    pub fn branches(&self) -> Branches<Node<'a>> {
        Branches::of(self.node)
    }

    pub fn containers(&self) -> impl ExactSizeIterator<Item = Container<'a>> + Clone + use<'a> {
        self.containers.items().map(|node| Container { node })
    }

    /// The first container, or its absence.
    pub fn first_container(&self) -> Container<'a> {
        Container { node: self.containers.first() }
    }

    /// The list `field` of a container or of the pod, followed by what presets add to it.
    pub fn with_presets<'s>(
        &'s self,
        owner: Node<'a>,
        field: &'s str,
    ) -> impl Iterator<Item = Node<'a>> + Clone + use<'a, 's> {
        std::iter::once(owner).chain(self.presets.iter().copied()).flat_map(move |owner| owner.get(field).items())
    }

    /// The job's own repository, then `extra_refs`.
    #[inline]
    pub fn refs(&self) -> impl Iterator<Item = Ref<'a>> + Clone + use<'a, '_> {
        self.refs.iter().copied()
    }

    /// The repository that it starts in.
    pub fn first_ref(&self) -> Option<Ref<'a>> {
        let chosen = self.refs().take_while(|_| self.refs.len() > 1).find(|it| it.node.get("workdir").is_true());
        chosen.or_else(|| self.refs().next())
    }

    /// The `org/repo` that the job is for: the one that starts it, or that a periodic starts in.
    pub fn own_repo(&self) -> Option<String> {
        let cloned = || self.first_ref().map(|it| format!("{}/{}", it.org, it.repo));
        if self.kind == JobKind::Periodic { cloned() } else { Some(self.repo.to_owned()).filter(|it| !it.is_empty()) }
    }

    /// The branches of that repository which the job names, without the marks of a pattern. One that names none
    /// is for the default branch, though it may run on others too.
    pub fn named_branches(&self) -> Vec<String> {
        let plain = |pattern: &str| pattern.trim_matches(['^', '$']).trim_end_matches(".*").replace('\\', "");
        match (self.kind, self.branches()) {
            (JobKind::Periodic, _) => self.first_ref().map(|it| it.base_ref().text().to_owned()).into_iter().collect(),
            (_, branches) if branches.only.is_filled() => branches.only.texts().map(plain).collect(),
            (_, branches) => self.trunks().filter(|it| branches.runs_on(it)).map(str::to_owned).collect(),
        }
    }

    /// The names that a default branch may have.
    fn trunks(&self) -> impl Iterator<Item = &'static str> {
        self.conventions.policy.main_branches.iter().map(String::as_str)
    }

    /// Whether it runs on its repository's default branch, or clones none.
    pub fn is_for_trunk(&self) -> bool {
        self.trunks().any(|trunk| match self.kind {
            JobKind::Periodic => self.first_ref().is_none_or(|it| it.base_ref().text() == trunk),
            _ => self.branches().runs_on(trunk),
        })
    }

    /// Whether a pull request or a push that changes only `path` starts it.
    pub fn is_started_by(&self, path: &str) -> bool {
        let triggers = self.triggers();
        let matches = |pattern: Node| GoRegex::new(pattern.text()).is_ok_and(|regex| regex.is_match(path));
        match triggers.path_filters() {
            _ if triggers.always_run.is_true() => true,
            [only, _] if only.is_filled() => matches(only),
            [_, unless] if unless.is_filled() => !matches(unless),
            _ => self.kind == JobKind::Postsubmit && !triggers.always_run.is_set(),
        }
    }

    /// The items of `testgrid-dashboards`, trimmed. An empty item is kept, as TestGrid keeps it.
    pub fn annotated_boards(&self) -> impl Iterator<Item = &'a str> + Clone + use<'a> {
        items_of(self.boards)
    }

    pub fn boards_in(annotations: Node<'a>) -> impl Iterator<Item = &'a str> + Clone {
        items_of(Self::board_list(annotations))
    }

    pub(super) fn board_list(annotations: Node<'a>) -> Option<&'a str> {
        Some(annotations.entry("testgrid-dashboards")).filter(|it| it.is_present()).map(Node::text)
    }

    /// The releases whose branches are named in `branches`.
    pub fn release_branches(&self) -> impl Iterator<Item = Version> + use<'a> {
        let names = &self.conventions.release;
        self.branches().only.texts().filter_map(|branch| names.of_branch(branch))
    }

    /// The release that the job is for: by its branches, else its clones, its boards or its name.
    pub fn release(&self) -> Option<Version> {
        let names = &self.conventions.release;
        let cloned = self.refs().filter_map(|clone| names.of_branch(clone.base_ref().text()));
        let listed = self.annotated_boards().filter_map(|board| Some(names.of_board(board)?.0));
        // Only the forker's names can be trusted, and this board shows that it made the job.
        let named = || {
            let release = names.version(self.name.rsplit('-').next()?.parse().ok()?);
            let is_fork = self.annotated_boards().any(|board| board == names.errors_board);
            (is_fork && self.name.ends_with(&release.suffix())).then_some(release)
        };
        self.release_branches().chain(cloned).chain(listed).next().or_else(named)
    }

    /// Where the job puts itself on `board`, or else its name.
    pub fn listing_on(&self, board: &str) -> Location {
        let is_listed = self.annotated_boards().any(|listed| listed == board);
        if is_listed { self.annotation("testgrid-dashboards").location_of(board) } else { self.location() }
    }

    pub fn triggers(&self) -> Triggers<Node<'a>> {
        Triggers::of(self.node)
    }

    pub fn starts_by_itself(&self) -> bool {
        self.triggers().starts_by_itself()
    }

    /// Whether it is a presubmit of the repository that the project releases.
    pub fn is_main_presubmit(&self) -> bool {
        self.kind == JobKind::Presubmit && self.repo == self.conventions.policy.main_repo
    }

    pub fn is_merge_blocking(&self) -> bool {
        self.kind == JobKind::Presubmit && self.triggers().is_merge_blocking()
    }

    /// The value of each of [`Schedule::FIELDS`] that is filled.
    pub fn schedules(&self) -> [Option<Node<'a>>; 3] {
        let [cron, interval, minimum] = Schedule::FIELDS;
        let filled = |it: Node<'a>| Some(it).filter(|it| self.kind == JobKind::Periodic && it.is_filled());
        [filled(self.get(cron)), filled(self.get(interval)), filled(self.get(minimum))]
    }

    /// A periodic's schedule, if it can be read, and the field that sets it.
    pub fn schedule(&self) -> Option<(Schedule, Node<'a>)> {
        Some(match self.schedules() {
            [Some(node), ..] => (Schedule::Cron(node.text().parse().ok()?), node),
            [_, Some(node), _] => (Schedule::Interval(node.text().parse().ok()?), node),
            [.., node] => (Schedule::MinimumInterval(node?.text().parse().ok()?), node?),
        })
    }
}

fn items_of(list: Option<&str>) -> impl Iterator<Item = &str> + Clone {
    let items = scan::split(list.unwrap_or_default(), b',').filter(move |_| list.is_some());
    // `str::trim` is slow to see that there is nothing to do.
    items
        .map(str::trim_ascii)
        .map(|it| if matches!(it.as_bytes(), [b'!'..=b'~', .., b'!'..=b'~']) { it } else { it.trim() })
}

impl From<&Job<'_>> for JobRef {
    fn from(job: &Job) -> Self {
        Self { name: job.name.to_owned(), id: Some(job.id), at: Some(job.location()) }
    }
}
