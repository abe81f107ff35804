//! Tide's queries and policies and branch protection, by what they ask of a pull request to each repository and branch.
//!
//! The config says that in lists and levels, where one line may reach many repositories or none. So each side is
//! worked out for every repository and branch that either names, and for one that stands for the rest.

use std::collections::BTreeSet;

use super::model::{Field, OldNew, Origin};
use crate::base::sequence::gather;
use crate::base::words::{and_list, some_of};
use crate::compare::fields;
use crate::model::prow::schema;
use crate::syntax::yaml::Value;

pub const QUERY: &str = "tide.queries";
/// The keys of a query that say where it applies.
const SCOPE: [&str; 5] = ["orgs", "repos", "excludedRepos", "includedBranches", "excludedBranches"];
/// The keys under which a policy holds those of the next level.
const LEVELS: [&str; 3] = ["orgs", "repos", "branches"];
const POLICIES: [&str; 2] = ["tide.context_options", "branch-protection"];
const REPOSITORIES_NAMED: usize = 4;

/// An empty part stands for all that the config does not name.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Repository<'v> {
    org: &'v str,
    name: &'v str,
}

impl<'v> Repository<'v> {
    fn parse(text: &'v str) -> Self {
        let (org, name) = text.rsplit_once('/').unwrap_or((text, ""));
        Self { org, name }
    }
}

/// These parts of one side's main config.
pub struct Rules {
    queries: Value,
    policies: [Value; 2],
}

impl Rules {
    pub fn take_from(main: &mut Value) -> Self {
        let [queries, contexts] = ["queries", "context_options"].map(|key| main.slot("tide").remove(key));
        if main.get("tide").entries().is_empty() {
            main.remove("tide");
        }
        let policies = [contexts, main.remove("branch-protection")].map(Option::unwrap_or_default);
        Self { queries: queries.unwrap_or_default(), policies }
    }

    fn repositories(&self) -> impl Iterator<Item = Repository<'_>> {
        let listed = self.queries.items().iter().flat_map(|query| SCOPE[..3].iter().flat_map(|key| texts(query, key)));
        let orgs = self.policies.iter().flat_map(|policy| policy.get("orgs").entries());
        let in_policies =
            orgs.flat_map(|(org, policy)| policy.get("repos").keys().chain([""]).map(|name| Repository { org, name }));
        listed.map(Repository::parse).chain(in_policies)
    }

    fn queries_of<'s>(&'s self, repository: Repository<'s>) -> impl Iterator<Item = &'s Value> {
        self.queries.items().iter().filter(move |query| {
            let has = |key, wanted| texts(query, key).any(|it| Repository::parse(it) == wanted);
            let is_of_org = has("orgs", Repository { name: "", ..repository }) && !has("excludedRepos", repository);
            is_of_org || has("repos", repository)
        })
    }

    fn branches<'s>(&'s self, repository: Repository<'s>) -> impl Iterator<Item = &'s str> {
        let listed = self.queries_of(repository).flat_map(|query| SCOPE[3..].iter().flat_map(|key| texts(query, key)));
        listed.chain(self.policies.iter().flat_map(move |it| levels(it, repository, "")[2].get("branches").keys()))
    }

    /// A pull request merges if it meets any of these.
    fn ways_to_merge(&self, repository: Repository, branch: &str) -> Vec<Value> {
        let applies = |query: &&Value| {
            let has = |key| texts(query, key).any(|it| it == branch);
            !has("excludedBranches") && (has("includedBranches") || query.get("includedBranches").items().is_empty())
        };
        let demands = |query: &Value| {
            let mut query = query.clone();
            query.entries_mut().retain(|(key, _)| !SCOPE.contains(&&**key));
            for (_, list) in query.entries_mut().iter_mut().filter(|(_, list)| list.is_list()) {
                list.items_mut().sort_by(|a, b| a.text().cmp(b.text()));
            }
            query
        };
        self.queries_of(repository).filter(applies).map(demands).collect()
    }
}

fn texts<'v>(map: &'v Value, key: &str) -> impl Iterator<Item = &'v str> + use<'v> {
    map.get(key).items().iter().map(Value::text)
}

fn levels<'v>(top: &'v Value, repository: Repository, branch: &str) -> [&'v Value; 4] {
    let org = top.get("orgs").get(repository.org);
    let repo = org.get("repos").get(repository.name);
    [top, org, repo, repo.get("branches").get(branch)]
}

/// Lists add up from level to level, and of other values the last counts.
fn apply(policy: &mut Value, level: &Value) {
    for (key, value) in level.entries().iter().filter(|(key, value)| !LEVELS.contains(&&**key) && !value.is_null()) {
        let slot = policy.slot(key);
        if value.is_map() {
            apply(slot, value);
        } else if value.is_list() {
            slot.items_mut().extend(value.items().iter().cloned());
            slot.items_mut().sort_by(|a, b| a.text().cmp(b.text()));
            slot.items_mut().dedup_by(|a, b| a.text() == b.text());
        } else {
            *slot = value.clone();
        }
    }
}

fn effects(rules: OldNew<&Rules>, repository: Repository, branch: &str) -> Vec<Field> {
    let between = |path, values: OldNew<&Value>| fields::between(path, schema::shape(""), values);
    let OldNew { mut old, mut new } = rules.map(|rules| rules.ways_to_merge(repository, branch));
    let kept = Vec::from_iter(old.iter().filter(|way| new.contains(way)).cloned());
    [&mut old, &mut new].into_iter().for_each(|ways| ways.retain(|way| !kept.contains(way)));
    let mut found = Vec::new();
    for old in &old {
        // Of the new ways, the nearest is the one that it has become.
        let changes = new.iter().map(|new| between(QUERY, OldNew { old, new })).enumerate();
        match changes.min_by_key(|(_, fields)| fields.iter().map(|field| field.edits.len()).sum::<usize>()) {
            Some((nearest, fields)) => found.extend((new.remove(nearest), fields).1),
            None => found.push(fields::whole(QUERY, OldNew { old, new: &Value::default() })),
        }
    }
    found.extend(new.iter().map(|new| fields::whole(QUERY, OldNew { old: &Value::default(), new })));
    for (index, path) in POLICIES.into_iter().enumerate() {
        let policies = rules.map(|rules| {
            let (mut policy, levels) = (Value::default(), levels(&rules.policies[index], repository, branch));
            // Prow protects only the orgs that it lists.
            let is_listed = index == 0 || levels[0].get("orgs").keys().any(|org| org == repository.org);
            levels.into_iter().filter(|_| is_listed).for_each(|level| apply(&mut policy, level));
            policy
        });
        found.extend(between(path, policies.as_ref()));
    }
    found
}

/// Each effect once, with the places that it has for its origin.
pub fn between(rules: OldNew<&Rules>) -> Vec<Field> {
    let rest = Repository { org: "", name: "" };
    let repositories = BTreeSet::from_iter(rules.old.repositories().chain(rules.new.repositories()).chain([rest]));
    let mut found = Vec::new();
    for &repository in &repositories {
        let branches = BTreeSet::from_iter(rules.old.branches(repository).chain(rules.new.branches(repository)));
        let all = branches.iter().copied().chain([""]);
        let all = all.flat_map(|branch| effects(rules, repository, branch).into_iter().map(move |it| (it, branch)));
        for (_, same) in gather(all.map(|(field, branch)| ((field.path.clone(), field.edits.clone()), (field, branch))))
        {
            let reached = BTreeSet::from_iter(same.iter().map(|(_, branch)| *branch));
            let (field, branches) = (same[0].0.clone(), of_branches(&reached, &branches));
            found.push(((field.path.clone(), field.edits.clone(), branches), (field, repository)));
        }
    }
    let told = |((_, _, branches), same): ((_, _, String), Vec<(Field, Repository)>)| {
        let place = branches + &of_repositories(&same.iter().map(|(_, it)| *it).collect(), &repositories);
        Field { origin: Origin::Merging(place.into()), ..same[0].0.clone() }
    };
    gather(found).into_iter().map(told).collect()
}

/// The words before a repository's name. There are none for all of its branches.
fn of_branches(reached: &BTreeSet<&str>, named: &BTreeSet<&str>) -> String {
    match Vec::from_iter(named.difference(reached)) {
        _ if !reached.contains("") => format!("{} of ", and_list(reached)),
        others if others.is_empty() => String::new(),
        others => format!("all branches but {} of ", and_list(others)),
    }
}

fn of_repositories(reached: &BTreeSet<Repository>, named: &BTreeSet<Repository>) -> String {
    if reached.len() == named.len() {
        return "every repository".to_owned();
    }
    let has_org = |org| reached.contains(&Repository { org, name: "" });
    let words = reached.iter().filter_map(|&Repository { org, name }| match (org, name) {
        ("", _) => Some("repositories that the config does not name".to_owned()),
        (_, "") => {
            let others = Vec::from_iter(named.difference(reached).filter(|it| it.org == org).map(|it| it.name));
            let but = if others.is_empty() {
                String::new()
            } else {
                format!(" (but {})", some_of(others, REPOSITORIES_NAMED))
            };
            Some(format!("{org}/*{but}"))
        }
        _ => (!has_org(org)).then(|| format!("{org}/{name}")),
    });
    some_of(words, 2 * REPOSITORIES_NAMED)
}
