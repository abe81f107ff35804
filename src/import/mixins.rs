//! What many jobs share: defaults, a mixin for each topic, and a mixin for each file.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::draft::{Care, Draft};
use super::naming::{self, Vocabulary, gist};
use super::table::{Chain, Setting, Table, group_by};
use crate::model::image::Image;
use crate::model::prow::{JobKind, Triggers};
use crate::syntax::yaml::Value;

/// Below this many bytes, a single setting is clearer where it is used than behind a name.
const WORTH_A_NAME: usize = 70;
/// Each round weighs this many of a topic's commonest sets.
const CANDIDATES: usize = 256;
const REFS: &str = "extra_refs";

pub struct Mixins<'v> {
    pub tables: Vec<Table>,
    by_name: FxHashMap<String, usize>,
    vocabulary: &'v Vocabulary,
}

impl<'v> Mixins<'v> {
    pub fn new(vocabulary: &'v Vocabulary) -> Self {
        Self { tables: Vec::new(), by_name: FxHashMap::default(), vocabulary }
    }

    /// Makes a mixin for `users`, and returns the setting by which they use it.
    pub fn add(&mut self, base: &str, settings: Vec<Setting>, users: &[&Draft]) -> Setting {
        let names: Vec<&str> = users.iter().map(|draft| draft.name.as_str()).collect();
        let namesake = self.by_name.get(base).map_or(&[][..], |&index| &self.tables[index].settings);
        let hints = self.vocabulary.hints(&settings, namesake, &names);
        let name = naming::unique(base, hints, |name| self.by_name.contains_key(name));
        let chain = settings.iter().find_map(|setting| setting.chain);
        let is_barrier = settings.iter().any(|setting| setting.is_barrier);
        self.by_name.insert(name.clone(), self.tables.len());
        self.tables.push(Table::new(&["mixin", &name], settings));
        Setting { chain, is_barrier, ..Setting::new(&["use"], name) }
    }
}

/// The value that most jobs give to a key that they all have, for all jobs and then for each kind.
pub fn defaults(drafts: &mut [Draft]) -> Table {
    let mut defaults = Table::new(&["defaults"], Vec::new());
    let mut general: Vec<Vec<_>> = Vec::new();
    for kind in [None].into_iter().chain(JobKind::ALL.map(Some)) {
        let scope: Vec<usize> =
            (0..drafts.len()).filter(|&index| kind.is_none_or(|kind| drafts[index].kind == kind)).collect();
        let Some(&first) = scope.first().filter(|_| scope.len() > 1) else { continue };
        let candidates = drafts[first]
            .settings
            .iter()
            .filter(|setting| setting.chain.is_none())
            .map(|setting| setting.subject().to_vec());
        for path in candidates.filter(|path| !general.contains(path)).collect::<Vec<_>>() {
            let values = scope.iter().filter_map(|&index| {
                Some((drafts[index].settings.iter().find(|setting| setting.subject() == path)?.clone(), index))
            });
            let groups = group_by(values);
            let Some((most_used, users)) = groups.first() else { continue };
            let is_everywhere = groups.iter().map(|(_, users)| users.len()).sum::<usize>() == scope.len();
            // Tables merge, so a job could not replace a default that is one.
            if is_everywhere
                && users.len() > 1
                && 2 * users.len() >= scope.len()
                && (groups.len() == 1 || !most_used.value.is_map())
            {
                users.iter().for_each(|&index| drafts[index].give_up(most_used));
                general.extend(kind.is_none().then_some(path));
                defaults.settings.push(kind.map_or(most_used.clone(), |kind| most_used.clone().under(kind.name())));
            }
        }
    }
    defaults
}

/// Settings that belong together, and so can share a name.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Topic {
    Image,
    Refs,
    Presets,
    Resources,
    Pod,
    Triggers,
    Boards,
    Reporting,
}

impl Topic {
    fn of(setting: &Setting) -> Option<Self> {
        Some(match setting.field() {
            "image" | "imagePullPolicy" => Self::Image,
            "extra_refs" | "path_alias" => Self::Refs,
            "labels" => Self::Presets,
            "cpu" | "memory" | "resources" => Self::Resources,
            "securityContext" | "volumeMounts" | "spec" => Self::Pod,
            "branches" | "skip_branches" => Self::Triggers,
            field if Triggers::FIELDS.contains(&field) && field != Triggers::NAMES.run_before_merge => Self::Triggers,
            "dashboards" | "alert" | "annotations" => Self::Boards,
            "reporter_config" | "rerun_auth_config" => Self::Reporting,
            _ => return None,
        })
    }

    fn name(self, settings: &[Setting]) -> String {
        let get = |field: &str| {
            settings
                .iter()
                .find(|setting| setting.subject().last().is_some_and(|key| &**key == field))
                .map(|setting| &setting.value)
        };
        let first = |field: &str| get(field).and_then(|value| value.one_or_more().first()).map(Value::text);
        let keys = || {
            settings.iter().filter_map(|setting| setting.path.last()).map(|key| &**key).collect::<Vec<_>>().join(" ")
        };
        let name = match self {
            Self::Image => {
                let image = Image::parse(first("image").unwrap_or("image"));
                let version =
                    naming::version_in(image.tag).unwrap_or_else(|| gist(image.variant().unwrap_or(image.tag), 1));
                format!("{} {version}", image.owner_and_name().1)
            }
            Self::Refs => {
                let refs = get("extra_refs").map_or(&[][..], Value::items);
                let cloned = refs.iter().take(3).map(|reference| {
                    let version = naming::version_in(reference.get("base_ref").text());
                    format!("{} {}", reference.get("repo").text(), version.unwrap_or_default())
                });
                format!("clone {}", cloned.collect::<Vec<_>>().join(" "))
            }
            Self::Presets => {
                let labels = keys();
                let presets: Vec<&str> = labels.split(' ').filter(|label| label.starts_with("preset")).collect();
                match presets.is_empty() {
                    true => format!("labels {}", gist(&labels, 4)),
                    false => format!("presets {}", gist(&presets.join(" "), 7)),
                }
            }
            Self::Resources => {
                let amount = |name| {
                    get(name)
                        .or(get("resources").map(|resources| resources.get("requests").get(name)))
                        .map_or("", Value::text)
                };
                format!("size {}cpu {}", amount("cpu"), amount("memory")).replace(" cpu", "")
            }
            Self::Pod => match (
                get("volumes").and_then(|volumes| volumes.items().first()),
                first("serviceAccountName"),
                get("securityContext"),
            ) {
                (Some(volume), _, _) => format!("mount {}", gist(volume.get("name").text(), 3)),
                (_, Some(account), _) => format!("run as {account}"),
                (_, _, Some(context)) if context.get("privileged").is_true() => "privileged".to_owned(),
                _ => format!("pod {}", gist(&keys(), 2)),
            },
            Self::Triggers => {
                let when = match (
                    get(Triggers::NAMES.always_run).map(Value::is_true),
                    Triggers::NAMES.path_filters().into_iter().find_map(get),
                ) {
                    (_, Some(_)) => "on change",
                    (Some(true), _) => "always",
                    (Some(false), _) => "on request",
                    (None, None) => "",
                };
                let branch = first("branches")
                    .map(|branch| naming::version_in(&branch.replace('\\', "")).unwrap_or_else(|| gist(branch, 2)));
                match (branch, first("skip_branches")) {
                    (Some(branch), _) => format!("{when} on {branch}"),
                    (None, Some(skipped)) => format!(
                        "{when} not on {} branches",
                        gist(skipped.split(['\\', '[']).next().unwrap_or(skipped), 2)
                    ),
                    (None, None) if when.is_empty() => format!("triggers {}", gist(&keys(), 3)),
                    (None, None) => when.to_owned(),
                }
            }
            Self::Boards => match (get("dashboards"), first("alert")) {
                (Some(boards), _) => {
                    format!(
                        "board {}",
                        gist(&Vec::from_iter(boards.one_or_more().iter().map(Value::text)).join(" "), 8)
                    )
                }
                (None, Some(address)) => format!("alert {}", gist(address.split('@').next().unwrap_or(address), 4)),
                (None, None) => format!("annotate {}", gist(&keys(), 3)),
            },
            Self::Reporting => get("reporter_config").map_or("rerun rights".to_owned(), |config| {
                format!("slack {}", config.get("slack").get("channel").text())
            }),
        };
        naming::slug(&name)
    }
}

fn is_worth_a_name(settings: &[Setting], users: usize) -> bool {
    let size: usize = settings.iter().map(Setting::size).sum();
    // A mixin takes a heading and a blank line besides its settings.
    let saves_lines = settings.len() > 1 && (users.saturating_sub(1)) * settings.len() > 2;
    saves_lines || users > 1 && size >= WORTH_A_NAME && (users - 1) * size >= 2 * WORTH_A_NAME
}

fn share(drafts: &mut [Draft], users: &[usize], settings: Vec<Setting>, name: &str, mixins: &mut Mixins) {
    let used = mixins.add(name, settings.clone(), &users.iter().map(|&index| &drafts[index]).collect::<Vec<_>>());
    for &index in users {
        drafts[index].settings.retain(|setting| !settings.contains(setting));
        drafts[index].add_use(used.clone());
    }
}

pub fn by_topic(drafts: &mut [Draft], mixins: &mut Mixins) {
    refs_one_by_one(drafts, mixins);
    let topics: BTreeSet<Topic> = drafts.iter().flat_map(|draft| &draft.settings).filter_map(Topic::of).collect();
    for topic in topics {
        let of_topic = |draft: &Draft| {
            let mut own: Vec<Setting> =
                draft.settings.iter().filter(|it| Topic::of(it) == Some(topic)).cloned().collect();
            own.sort_by(|a, b| a.path.cmp(&b.path));
            own
        };
        let mut sets = group_by(drafts.iter().map(of_topic).zip(0..));
        while let Some(shared) = most_shared(&sets) {
            let mut users = Vec::new();
            for (set, members) in sets.iter_mut().filter(|(set, _)| shared.iter().all(|it| set.contains(it))) {
                set.retain(|setting| !shared.contains(setting));
                users.extend(&*members);
            }
            users.sort_unstable();
            let name = topic.name(&shared);
            share(drafts, &users, shared, &name, mixins);
        }
    }
    env_prefixes(drafts, mixins);
}

/// Of these sets and their jobs, the one that saves the most lines. A job with more to say adds the rest itself.
fn most_shared(sets: &[(Vec<Setting>, Vec<usize>)]) -> Option<Vec<Setting>> {
    let saving = |(shared, _): &(Vec<Setting>, _)| {
        // One long setting is worth a name only to jobs that then need no other.
        let serves = |set: &[Setting]| (shared.len() > 1 || set.len() == 1) && shared.iter().all(|it| set.contains(it));
        let users: usize = sets.iter().filter(|(set, _)| serves(set)).map(|(_, members)| members.len()).sum();
        is_worth_a_name(shared, users).then(|| (users - 1) * shared.len())
    };
    let candidates = sets.iter().filter(|(set, _)| !set.is_empty()).take(CANDIDATES);
    candidates.filter_map(|set| Some((Reverse(saving(set)?), set))).min_by_key(|it| it.0).map(|it| it.1.0.clone())
}

/// Where many lists of refs are made of a few refs, each ref is a mixin, and a job uses them in its order.
fn refs_one_by_one(drafts: &mut [Draft], mixins: &mut Mixins) {
    let refs = |draft: &Draft| draft.get(REFS).filter(|_| draft.care != Care::Verbatim).cloned().unwrap_or_default();
    let lists: Vec<Value> = drafts.iter().map(refs).collect();
    let mut common =
        group_by(lists.iter().zip(0..).flat_map(|(list, job)| list.items().iter().map(move |it| (it, job))));
    common.retain(|(_, users)| users.len() > 2);
    let is_made_of_them =
        |list: &Value| list.is_list() && list.items().iter().all(|own| common.iter().any(|it| it.0 == own));
    let served = group_by(lists.iter().zip(0..).filter(|(list, _)| !list.items().is_empty() && is_made_of_them(list)));
    if served.iter().filter(|(_, users)| users.len() > 1).count() <= common.len() {
        return;
    }
    let mut uses = FxHashMap::default();
    for (reference, users) in &common {
        let setting = Setting::new(&["add", REFS], Value::list([(*reference).clone()])).in_chain(Chain::Refs, true);
        let name = Topic::Refs.name(std::slice::from_ref(&setting));
        uses.insert(
            *reference,
            mixins.add(&name, vec![setting], &users.iter().map(|&job| &drafts[job]).collect::<Vec<_>>()),
        );
    }
    for (list, users) in served {
        for own in users {
            drafts[own].settings.retain(|setting| setting.field() != REFS);
            list.items().iter().for_each(|reference| drafts[own].add_use(uses[reference].clone()));
        }
    }
}

/// A runner takes along what all of its jobs have in their pod, such as the presets that it needs.
pub fn into_runners(drafts: &mut [Draft], mixins: &mut Mixins) {
    for runner in mixins.tables.iter_mut().filter(|table| table.settings.iter().any(|it| it.chain == Some(Chain::Args)))
    {
        let used = Setting::new(&["use"], runner.heading[1].as_str());
        let mut users: Vec<&mut Draft> = drafts.iter_mut().filter(|draft| draft.settings.contains(&used)).collect();
        let is_of_the_pod = |setting: &&Setting| match setting.field() {
            "use" => {
                !setting.is_barrier
                    && ["presets-", "env-", "run-as-", "mount-"].iter().any(|it| setting.value.text().starts_with(it))
            }
            "env" => !setting.is_barrier,
            "cluster" => true,
            _ => matches!(Topic::of(setting), Some(Topic::Presets | Topic::Pod | Topic::Image)),
        };
        let candidates = users.first().filter(|_| users.len() > 2).into_iter().flat_map(|draft| &draft.settings);
        let is_in_all = |setting: &&Setting| users.iter().all(|draft| draft.settings.contains(setting));
        let shared: Vec<Setting> = candidates.filter(is_of_the_pod).filter(is_in_all).cloned().collect();
        users.iter_mut().for_each(|draft| draft.settings.retain(|setting| !shared.contains(setting)));
        runner.settings.extend(shared);
    }
}

/// Jobs share how their lists of variables begin. Where the order is free, the commonest come first.
fn env_prefixes(drafts: &mut [Draft], mixins: &mut Mixins) {
    let env_of = |draft: &Draft| {
        draft
            .settings
            .iter()
            .filter(|setting| setting.chain == Some(Chain::Env) && draft.care != Care::Verbatim)
            .cloned()
            .collect::<Vec<_>>()
    };
    let mut lists: Vec<Vec<Setting>> = drafts.iter().map(env_of).collect();
    let by_use = group_by(lists.iter().flatten().cloned().zip(0..));
    let ranks: FxHashMap<Setting, usize> = by_use.into_iter().map(|(setting, _)| setting).zip(0..).collect();
    for list in lists.iter_mut().filter(|list| list.iter().all(|setting| !setting.is_barrier)) {
        list.sort_by_key(|setting| ranks[setting]);
    }
    let prefixes = lists
        .iter()
        .enumerate()
        .flat_map(|(index, list)| (1..=list.len().min(64)).map(move |length| (&list[..length], index)));
    let mut candidates = group_by(prefixes);
    candidates.sort_by_key(|(prefix, users)| (Reverse((users.len() - 1) * prefix.len()), users[0], prefix.len()));
    let mut is_served = vec![false; drafts.len()];
    for (prefix, mut users) in candidates {
        users.retain(|&index| !is_served[index]);
        if is_worth_a_name(prefix, users.len()) {
            users.iter().for_each(|&index| is_served[index] = true);
            let telling = prefix.iter().filter_map(|setting| setting.path.get(1)).find(|name| &***name != "GOPATH");
            // The order counts if it does for any of them.
            let is_barrier = users.iter().any(|&index| lists[index][0].is_barrier);
            share(
                drafts,
                &users,
                prefix.iter().map(|setting| setting.clone().in_chain(Chain::Env, is_barrier)).collect(),
                format!("env-{}", gist(telling.map_or("go", |name| name), 3)).trim_end_matches('-'),
                mixins,
            );
        }
    }
}

pub fn by_file(drafts: &mut [Draft], mixins: &mut Mixins) {
    for (file, users) in group_by(drafts.iter().map(|draft| draft.file.clone()).zip(0..)) {
        let is_shared = |setting: &&Setting| {
            setting.chain.is_none() && users.iter().all(|&index| drafts[index].settings.contains(setting))
        };
        let settings: Vec<Setting> = drafts[users[0]].settings.iter().filter(is_shared).cloned().collect();
        if (2..drafts.len()).contains(&users.len()) && settings.len() * (users.len() - 1) > settings.len() + 2 {
            let stem = file.rsplit('/').next().unwrap_or(&file).trim_end_matches(".yaml");
            share(drafts, &users, settings, &format!("in-{}", naming::slug(stem)), mixins);
        }
    }
}
