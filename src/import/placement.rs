//! Writes each setting in the widest table that it holds for: the defaults, a family, one kind of
//! a family, an axis value, or the job's own.

use rustc_hash::{FxHashMap, FxHashSet};

use super::draft::Draft;
use super::families::{Group, Grouping, Member};
use super::mixins::Mixins;
use super::table::{Comment, Setting, Table, group_by};
use super::{matrix, naming};
use crate::generate::manifest::pattern;
use crate::model::prow::JobKind;
use crate::syntax::yaml::{Data, Value};

struct Placer<'g> {
    drafts: Vec<Draft>,
    grouping: &'g Grouping,
    tables: Vec<Table>,
    /// For each job, the tables that reach it, lowest precedence first, without its mixins.
    reach: Vec<Vec<usize>>,
    headings: FxHashSet<Vec<String>>,
    /// Axes whose values are also needed in their dotted spelling.
    dotted: FxHashSet<usize>,
}

/// `values` are the tables of axis values that hold something already.
pub fn place(
    drafts: Vec<Draft>,
    grouping: &Grouping,
    defaults: Table,
    mixins: Mixins,
    values: Vec<Table>,
) -> Vec<Table> {
    let everyone: Vec<usize> = (0..drafts.len()).collect();
    let tables = std::iter::once(defaults).chain(mixins.tables).collect();
    let mut placer = Placer {
        reach: vec![vec![0]; drafts.len()],
        drafts,
        grouping,
        tables,
        headings: FxHashSet::default(),
        dotted: FxHashSet::default(),
    };
    if everyone.len() > 1 {
        let shared = placer.hoist(&everyone, |_, setting| setting.clone());
        placer.tables[0].settings.extend(shared);
    }
    // Families take their share before axis values do, since they apply first.
    let families: Vec<Table> = grouping.groups.iter().map(|group| placer.family(group)).collect();
    let mut own_tables = vec![0; everyone.len()];
    placer.axis_values(&values);
    placer.combinations();
    for (group, family) in grouping.groups.iter().zip(families) {
        let position = placer.push(family);
        for member in &group.members {
            placer.reach[member.draft].insert(1, position);
            let draft = &mut placer.drafts[member.draft];
            let own = Table::new(&["patch", &draft.name], std::mem::take(&mut draft.settings));
            own_tables[member.draft] = if group.axes.is_empty() { position } else { placer.push(own) };
            placer.reach[member.draft].push(own_tables[member.draft]);
        }
    }
    placer.place_comments(&own_tables);
    let mut tables = inline_lone_mixins(placer.tables);
    tables.retain(|table| {
        !table.settings.is_empty()
            || !table.comments.is_empty()
            || !["patch", "mixin"].contains(&table.heading[0].as_str())
    });
    tables
}

/// `1-34` is often `1.34` elsewhere in the job.
fn dotted(value: &str) -> Option<String> {
    let (start, minor) = value.rsplit_once('-').filter(|(start, minor)| {
        start.ends_with(|c: char| c.is_ascii_digit()) && minor.bytes().all(|b| b.is_ascii_digit())
    })?;
    Some(format!("{start}.{minor}"))
}

impl Placer<'_> {
    fn push(&mut self, table: Table) -> usize {
        self.tables.push(table);
        self.tables.len() - 1
    }

    /// Takes from these jobs the settings that they all have, as `view` sees them.
    fn hoist(&mut self, members: &[usize], view: impl Fn(usize, &Setting) -> Setting) -> Vec<Setting> {
        if let [only] = members {
            return std::mem::take(&mut self.drafts[*only].settings);
        }
        let (mut hoisted, mut blocked) = (Vec::new(), Vec::new());
        for setting in members.first().map(|&first| self.drafts[first].settings.clone()).unwrap_or_default() {
            if setting.chain.is_some_and(|chain| blocked.contains(&chain)) {
                continue;
            }
            let seen = view(0, &setting);
            let own = |is_same: &dyn Fn(usize, &Setting) -> bool| {
                let find = |(position, &index): (usize, &usize)| {
                    let draft: &Draft = &self.drafts[index];
                    draft
                        .settings
                        .iter()
                        .find(|own| own.path == setting.path && is_same(position, own))
                        .filter(|own| draft.can_give_up(own))
                        .cloned()
                };
                members.iter().enumerate().map(find).collect::<Option<Vec<_>>>()
            };
            let literal = own(&|_, own| *own == setting).map(|owns| (owns, setting.clone()));
            if let Some((owns, shared)) =
                literal.or_else(|| own(&|position, own| view(position, own) == seen).map(|owns| (owns, seen.clone())))
            {
                members.iter().zip(owns).for_each(|(&index, own)| self.drafts[index].give_up(&own));
                hoisted.push(shared);
            } else if setting.is_barrier {
                blocked.extend(setting.chain);
            }
        }
        hoisted
    }

    /// A setting with its cell's values turned into variables.
    fn as_pattern(grouping: &Grouping, group: &Group, member: &Member, setting: &Setting) -> Setting {
        let mut value = setting.value.clone();
        let mut is_safe = !setting.is_use() && !["repo", "tab_by_hand"].contains(&setting.field());
        value.for_each_scalar(&mut |scalar| {
            let Data::Text(text) = &scalar.data else { return };
            is_safe &= pattern::references(text).next().is_none();
            let mut text = text.to_string();
            for ((axis, _), word) in group.axes.iter().zip(&member.values) {
                let axis = &grouping.axes[*axis].name;
                text = replace_word(&text, word, &format!("{{{{{axis}}}}}"));
                text = dotted(word)
                    .map_or(text.clone(), |word| replace_word(&text, &word, &format!("{{{{{axis}_dotted}}}}")));
            }
            *scalar = text.into();
        });
        match setting.field() {
            _ if !is_safe || value == setting.value => setting.clone(),
            "file" => Setting { value, ..setting.clone() },
            _ => setting.clone().expanded(value),
        }
    }

    fn hoist_in(&mut self, group: &Group, kind: Option<JobKind>) -> Vec<Setting> {
        let members: Vec<&Member> = group
            .members
            .iter()
            .filter(|member| kind.is_none_or(|kind| self.drafts[member.draft].kind == kind))
            .collect();
        let grouping = self.grouping;
        let hoisted = self
            .hoist(&members.iter().map(|member| member.draft).collect::<Vec<_>>(), |position, setting| {
                Self::as_pattern(grouping, group, members[position], setting)
            });
        for (axis, _) in &group.axes {
            let variable = format!("{{{{{}_dotted}}}}", grouping.axes[*axis].name);
            hoisted.iter().for_each(|setting| {
                setting
                    .value
                    .walk("", &mut |_, value| self.dotted.extend(value.text().contains(&variable).then_some(*axis)))
            });
        }
        hoisted
    }

    fn heading(&mut self, section: &str, base: &str, hints: Vec<String>) -> Vec<String> {
        let key = naming::unique(base, hints, |key| self.headings.contains(&[section.to_owned(), key.to_owned()][..]));
        let heading = vec![section.to_owned(), key];
        self.headings.insert(heading.clone());
        heading
    }

    fn family(&mut self, group: &Group) -> Table {
        let first = self.drafts[group.members[0].draft].clone();
        let cell = Value::map(group.cell.iter().map(|(axis, value)| (*axis, Value::from(value.as_str()))));
        let cell = (!group.cell.is_empty()).then(|| Setting::new(&["cell"], cell));
        if group.members.len() == 1 {
            let hints = first
                .variant
                .split(' ')
                .rev()
                .map(|part| naming::slug(part.rsplit('/').next().unwrap_or(part)))
                .collect();
            let heading = self.heading(first.kind.name(), &first.name, hints);
            let name = (heading[1] != first.name).then(|| Setting::new(&["name"], first.name.as_str()));
            return Table {
                heading,
                settings: name.into_iter().chain(cell).chain(self.hoist_in(group, None)).collect(),
                ..Table::default()
            };
        }
        let mut settings = Vec::from_iter(cell);
        let axes = group.axes.iter().map(|(axis, values)| (&self.grouping.axes[*axis], values));
        let list = |texts: Vec<&str>| Value::list(texts.into_iter().map(Value::from));
        settings.extend(
            (!group.axes.is_empty())
                .then(|| Setting::new(&["axes"], list(axes.clone().map(|(axis, _)| axis.name.as_str()).collect()))),
        );
        let narrowed = axes.filter(|(axis, values)| values.len() < axis.values.len());
        settings.extend(narrowed.map(|(axis, values)| {
            Setting::new(&["only", &axis.name], list(values.iter().map(String::as_str).collect()))
        }));
        settings.extend(self.hoist_in(group, None));
        for (kind, name) in &group.names {
            let own = std::iter::once(Setting::new(&["name"], name.as_str())).chain(self.hoist_in(group, Some(*kind)));
            settings.extend(own.map(|setting| setting.under(kind.name())));
        }
        let pattern = group.names.values().next().map_or("", String::as_str);
        let fixed: Vec<&str> = pattern.split('-').filter(|word| !word.contains('{')).collect();
        let heading = self.heading("family", &naming::stem(&fixed.join("-")), vec![first.kind.name().to_owned()]);
        Table { heading, settings, ..Table::default() }
    }

    fn axis_values(&mut self, begun: &[Table]) {
        let mut having = FxHashMap::<(usize, &str), Vec<usize>>::default();
        for (group, member) in
            self.grouping.groups.iter().flat_map(|group| group.members.iter().map(move |member| (group, member)))
        {
            group
                .axes
                .iter()
                .zip(&member.values)
                .for_each(|((axis, _), value)| having.entry((*axis, value)).or_default().push(member.draft));
            for (name, value) in &group.cell {
                let axis = self.grouping.axes.iter().position(|axis| axis.name == *name).unwrap_or_default();
                having.entry((axis, value)).or_default().push(member.draft);
            }
        }
        for (index, axis) in self.grouping.axes.iter().enumerate() {
            for value in &axis.values {
                let members = having.remove(&(index, value.as_str())).unwrap_or_default();
                let spelling = dotted(value).unwrap_or_else(|| value.clone());
                let mut settings: Vec<Setting> = self
                    .dotted
                    .contains(&index)
                    .then(|| Setting::new(&["vars", &format!("{}_dotted", axis.name)], spelling))
                    .into_iter()
                    .collect();
                let own = begun.iter().filter(|table| table.heading[1..] == [axis.name.as_str(), value]);
                settings.extend(own.flat_map(|table| table.settings.clone()));
                settings.extend(self.hoist_to_value(&axis.name, &members));
                for kind in JobKind::ALL {
                    let of_kind: Vec<usize> =
                        members.iter().copied().filter(|&member| self.drafts[member].kind == kind).collect();
                    settings.extend(self.hoist_to_value(&axis.name, &of_kind).map(|it| it.under(kind.name())));
                }
                let position = self.push(Table::new(&["axis", &axis.name, value], settings));
                members.iter().for_each(|&member| self.reach[member].push(position));
            }
        }
    }

    fn hoist_to_value(&mut self, axis: &str, members: &[usize]) -> impl Iterator<Item = Setting> + use<> {
        let mut shared = self.hoist(members, |_, setting| setting.clone());
        let machines =
            Vec::from_iter(shared.extract_if(.., |it| matrix::AXES.contains(&axis) && matrix::names_machine(it)));
        members.iter().for_each(|&member| self.drafts[member].settings.extend(machines.iter().cloned()));
        shared.into_iter()
    }

    /// What the jobs of one cell share across families, such as the image of one OS and release, is an override.
    fn combinations(&mut self) {
        let mut cells = Vec::new();
        for group in self.grouping.groups.iter().filter(|group| group.axes.len() > 1) {
            for member in &group.members {
                let axes = group.axes.iter().map(|(axis, _)| self.grouping.axes[*axis].name.as_str());
                cells.push((axes.zip(member.values.iter().map(String::as_str)).collect::<Vec<_>>(), member.draft));
            }
        }
        for (cell, members) in group_by(cells.iter().map(|(cell, draft)| (cell, *draft))) {
            let selected = cells.iter().filter(|(other, _)| cell.iter().all(|value| other.contains(value)));
            let is_exact = selected.count() == members.len() && cell.iter().all(|it| !matrix::AXES.contains(&it.0));
            let shared =
                if is_exact && members.len() > 3 { self.hoist(&members, |_, it| it.clone()) } else { Vec::new() };
            if !shared.is_empty() {
                let selector =
                    Setting::new(&["where"], Value::map(cell.iter().map(|&(axis, value)| (axis, value.into()))));
                let position = self.push(Table::repeated("override", [vec![selector], shared].concat()));
                members.iter().for_each(|&member| self.reach[member].push(position));
            }
        }
    }

    /// A comment follows its setting. One that a single job made about a shared setting stays with that job.
    fn place_comments(&mut self, own_tables: &[usize]) {
        let mixin_at: FxHashMap<String, usize> = self
            .tables
            .iter()
            .enumerate()
            .filter(|(_, table)| table.heading[0] == "mixin")
            .map(|(at, table)| (table.heading[1].clone(), at))
            .collect();
        let mut authors = FxHashMap::<Comment, usize>::default();
        self.drafts
            .iter()
            .flat_map(|draft| &draft.comments)
            .for_each(|comment| *authors.entry(comment.clone()).or_default() += 1);
        let mut reached = FxHashMap::<(usize, Option<JobKind>), usize>::default();
        for (draft, reach) in self.drafts.iter().zip(&self.reach) {
            let scopes = reach.iter().flat_map(|&table| [(table, None), (table, Some(draft.kind))]);
            scopes.for_each(|scope| *reached.entry(scope).or_default() += 1);
        }
        for (index, draft) in self.drafts.iter().enumerate().filter(|(_, draft)| !draft.comments.is_empty()) {
            let mut reach: Vec<usize> = self.reach[index].iter().rev().copied().collect();
            let mut next = 0;
            while let Some(&table) = reach.get(next) {
                next += 1;
                let is_for_job =
                    |setting: &&Setting| setting.is_use() && setting.kind().is_none_or(|kind| kind == draft.kind);
                let used: Vec<usize> = self.tables[table]
                    .settings
                    .iter()
                    .filter(is_for_job)
                    .filter_map(|setting| mixin_at.get(setting.value.text()))
                    .copied()
                    .collect();
                reach.splice(next..next, used);
            }
            for comment in &draft.comments {
                let own = Comment { kind: Some(draft.kind), ..comment.clone() };
                let holder = reach.iter().find_map(|&table| {
                    Some((table, self.tables[table].settings.iter().find(|setting| own.is_about(setting))?.kind()))
                });
                let fits = |scope: &(usize, Option<JobKind>)| {
                    let enough = if scope.0 == 0 { self.drafts.len() / 4 } else { 0 }.max(1);
                    authors[comment] > enough || reached.get(scope) == Some(&1)
                };
                let table = holder.filter(fits).map_or(own_tables[index], |(table, _)| table);
                self.tables[table].add_comment(Comment { kind: holder.and_then(|(_, kind)| kind), ..own });
            }
        }
    }
}

/// Replaces `word` where no letter or digit touches it, and in `cgroupv1`.
fn replace_word(text: &str, word: &str, replacement: &str) -> String {
    let (mut replaced, mut done) = (String::new(), 0);
    for (at, _) in text.match_indices(word) {
        let touches = |c: char| c.is_ascii_alphanumeric() || "{}_".contains(c);
        let before = text[..at].strip_suffix("cgroup").unwrap_or(&text[..at]);
        if !before.ends_with(touches) && !text[at + word.len()..].starts_with(touches) {
            replaced.extend([&text[done..at], replacement]);
            done = at + word.len();
        }
    }
    replaced + &text[done..]
}

/// A mixin that only one table uses is clearer written there.
fn inline_lone_mixins(mut tables: Vec<Table>) -> Vec<Table> {
    let mut uses = FxHashMap::<String, usize>::default();
    tables
        .iter()
        .flat_map(|table| &table.settings)
        .filter(|setting| setting.is_use())
        .for_each(|setting| *uses.entry(setting.value.text().to_owned()).or_default() += 1);
    let mut lone = FxHashMap::default();
    for table in
        tables.iter_mut().filter(|table| table.heading[0] == "mixin" && uses.get(&table.heading[1]) == Some(&1))
    {
        lone.insert(
            table.heading[1].clone(),
            (std::mem::take(&mut table.settings), std::mem::take(&mut table.comments)),
        );
    }
    for table in &mut tables {
        let mut position = 0;
        while let Some(setting) = table.settings.get(position) {
            let Some((settings, comments)) = setting.is_use().then(|| lone.remove(setting.value.text())).flatten()
            else {
                position += 1;
                continue;
            };
            let kind = (setting.path.len() > 1).then(|| setting.field().to_owned());
            table.settings.splice(
                position..=position,
                settings.into_iter().map(|setting| kind.iter().fold(setting, |setting, kind| setting.under(kind))),
            );
            comments.into_iter().for_each(|comment| table.add_comment(comment));
        }
    }
    tables
}
