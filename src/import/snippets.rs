//! Long runs of flags or script lines that several values share become variables, so that each is
//! written, and changed, once.

use rustc_hash::{FxHashMap, FxHashSet};

use super::naming::{self, Vocabulary};
use super::table::{Setting, Table};
use crate::generate::manifest::pattern;
use crate::model::flags::{Flag, Role};
use crate::model::prow::Triggers;
use crate::syntax::yaml::{Data, Value};

const SHORTEST: usize = 120;
/// One fewer will do for a piece of script, or a run of twice that length.
const FEWEST_USES: usize = 3;
const MOST_ALTERNATIVES: usize = 24;
const MOST_VARIABLES: usize = 40;

/// Whether a setting's texts can become patterns without anything else in them being filled in.
fn can_expand(setting: &Setting) -> bool {
    let is_pattern = setting.path.iter().any(|key| &**key == "expand");
    let mut is_plain = true;
    setting.value.walk("", &mut |_, value| is_plain &= pattern::references(value.text()).next().is_none());
    let field = setting.subject().first().map_or("", |key| key);
    (is_plain || is_pattern)
        && (["args", "command", "flags", "env", "add", "insert"].contains(&field)
            || field == "vars" && setting.value.text().contains('\n')
            || Triggers::NAMES.path_filters().contains(&field))
}

/// The pairs of adjacent script lines that stand in more than one place.
fn repeated_pairs(tables: &[Table]) -> FxHashSet<(&str, &str)> {
    let (mut seen, mut repeated) = (FxHashSet::default(), FxHashSet::default());
    for setting in tables.iter().flat_map(|table| &table.settings) {
        setting.value.walk("", &mut |_, value| {
            repeated.extend(value.text().lines().zip(value.text().lines().skip(1)).filter(|pair| !seen.insert(*pair)))
        });
    }
    repeated
}

/// A script's beginnings, endings and repeated stretches; or a value whole.
fn runs<'t>(text: &'t str, repeated: &FxHashSet<(&str, &str)>) -> Vec<&'t str> {
    // A runtime's flags have their variables in its axis value, and one flag is clearer than a name for it.
    let is_flags =
        !text.contains('\n') && (text.contains("--kubelet-flags") || text.starts_with("--") && !text.contains(' '));
    let mut runs = Vec::from_iter((!is_flags).then_some(text));
    let (mut start, lines) = (0, text.lines().zip(text.lines().skip(1).chain([""])));
    for (pair, (end, _)) in lines.zip(text.match_indices('\n')).take(200) {
        runs.extend([&text[..end], &text[end + 1..]]);
        if !repeated.contains(&pair) || pair.0.contains("{{") || pair.1.contains("{{") {
            runs.push(&text[start..end]);
            start = end + 1;
        }
    }
    runs.iter_mut().for_each(|run| *run = run.trim_matches('\n'));
    runs.retain(|run| {
        run.len() >= SHORTEST
            && pattern::references(run).next().is_none()
            && (!run.contains('\n') || run.lines().count() > 4)
    });
    runs.sort_unstable();
    runs.dedup();
    runs
}

/// The long stretches of a filter's alternatives, so that jobs share the tags that they have in common.
fn stretches(filter: &str) -> impl Iterator<Item = &str> {
    let bars = || filter.match_indices('|').map(|(at, _)| at).take(MOST_ALTERNATIVES);
    let starts = std::iter::once(0).chain(bars().map(|at| at + 1));
    let all = starts.flat_map(move |start| bars().chain([filter.len()]).filter_map(move |end| filter.get(start..end)));
    all.filter(|run| run.len() >= SHORTEST && !run.contains("{{"))
}

/// The first table is the defaults, which gets the variables.
pub fn extract(tables: &mut [Table], vocabulary: &Vocabulary) {
    let (mut variables, first) = (Vec::new(), tables[0].settings.len());
    while variables.len() < MOST_VARIABLES
        && let Some(shared) = most_saving(tables)
    {
        let (name, run) = (shared.name(&variables, vocabulary), shared.run);
        for setting in tables.iter_mut().flat_map(|table| &mut table.settings) {
            if let Some(shorter) = with_variable(setting, &run, &name) {
                *setting = shorter;
            }
        }
        // A variable can use those before it, and a later one may be a part of this one.
        tables[0].settings.insert(first, Setting::new(&["vars", &name], run.as_str()));
        variables.push(Setting::new(&["vars", &name], run));
    }
    tables.iter_mut().for_each(keep_chains_in_order);
}

/// `setting` with the variable `name` in place of `run`, if it has that.
pub fn with_variable(setting: &Setting, run: &str, name: &str) -> Option<Setting> {
    let mut value = can_expand(setting).then(|| setting.value.clone())?;
    value.for_each_scalar(&mut |scalar| {
        if matches!(scalar.data, Data::Text(_)) && scalar.text().contains(run) {
            *scalar = scalar.text().replace(run, &format!("{{{{{name}}}}}")).into();
        }
    });
    (value != setting.value).then(|| setting.clone().expanded(value))
}

/// A run, with the flag or field in which it first stands, and the names of the tables that have it.
struct Shared {
    run: String,
    field: String,
    users: Vec<String>,
}

fn most_saving(tables: &[Table]) -> Option<Shared> {
    let repeated = repeated_pairs(tables);
    let mut uses = FxHashMap::<&str, (&str, Vec<&Table>)>::default();
    for (table, setting) in tables
        .iter()
        .flat_map(|table| table.settings.iter().map(move |setting| (table, setting)))
        .filter(|(_, setting)| can_expand(setting))
    {
        setting.value.walk("", &mut |_, value: &Value| {
            let in_list = Flag::parse(value.text())
                .filter(|_| setting.value.is_list())
                .and_then(|flag| Some((flag.name, flag.value?)));
            let (field, text) = in_list.unwrap_or((setting.path.last().map_or("", |key| key), value.text()));
            if text.len() < SHORTEST {
                return;
            }
            let mut note = |field, run| uses.entry(run).or_insert((field, Vec::new())).1.push(table);
            match Role::of_flag(field) {
                Some(_) => stretches(text).for_each(|run| note(field, run)),
                None => {
                    runs(text, &repeated).into_iter().for_each(|run| note(field, run));
                    for (_, filter) in Role::in_text(text) {
                        stretches(&text[filter.value]).for_each(|run| note(filter.key, run));
                    }
                }
            }
        });
    }
    let (run, (field, users)) = uses
        .into_iter()
        .filter(|(run, (_, users))| {
            users.len() + usize::from(run.contains('\n') || run.len() >= 2 * SHORTEST) >= FEWEST_USES
        })
        .max_by_key(|(run, (_, users))| ((users.len() - 1) * run.len(), *run))?;
    let users = users.iter().filter_map(|table| table.heading.last()).cloned().collect();
    Some(Shared { run: run.to_owned(), field: field.to_owned(), users })
}

impl Shared {
    fn name(&self, variables: &[Setting], vocabulary: &Vocabulary) -> String {
        let is_script = self.run.contains('\n');
        let (base, is_vague) = match is_script {
            true => (format!("script {}", naming::subject_of(&self.run)), false),
            false => match (Role::of_flag(self.field.trim_start_matches('-')), self.run.split_once('=')) {
                (Some(role), _) => {
                    let [first, last] = [self.run.split('|').next(), self.run.rsplit('|').next()].map(naming::tag);
                    (format!("{role} {first} to {last}"), false)
                }
                (None, Some((variable, _))) if self.field == "env" => (variable.to_owned(), false),
                _ => (self.field.clone(), true),
            },
        };
        let base = naming::slug(&base);
        let named = |name: &str| variables.iter().find(|variable| *variable.path[1] == name.replace('-', "_"));
        let content = |text: &str| [Setting::new(&[], text)];
        let users: Vec<&str> = self.users.iter().map(String::as_str).collect();
        let namesake = named(&base).map_or("", |namesake| namesake.value.text());
        let hints = vocabulary.hints(&content(&self.run), &content(namesake), &users);
        naming::unique(&base, hints, |name| named(name).is_some() || is_vague && name == base).replace('-', "_")
    }
}

/// A layer's `expand` applies after its plain keys, so what must follow a pattern becomes one too.
fn keep_chains_in_order(table: &mut Table) {
    let mut behind_pattern = Vec::new();
    for setting in table.settings.iter_mut().filter(|setting| setting.is_barrier && setting.subject().len() > 1) {
        let wrappers = &setting.path[..setting.path.len() - setting.subject().len()];
        let list = (wrappers.iter().find(|key| &***key != "expand").cloned(), setting.subject()[0].clone());
        if wrappers.iter().any(|key| &**key == "expand") {
            behind_pattern.push(list);
        } else if behind_pattern.contains(&list) && can_expand(setting) {
            *setting = setting.clone().expanded(setting.value.clone());
        }
    }
}
