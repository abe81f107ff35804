//! `--format text` and `--format markdown`.

use super::model::{Coverage, CoveringJob, Gap, Square, stage_shown};
use crate::base::markup;
use crate::base::table::Table;
use crate::base::words::printable;

/// HTML and JSON have them all.
const TAGS_SHOWN: usize = 15;

pub fn text(coverage: &Coverage) -> String {
    let (headline, tables) = parts(coverage);
    let lines = [headline].into_iter().chain(coverage.summary()).map(|line| printable(&line) + "\n");
    lines.chain(tables.iter().map(|(title, table)| format!("\n{title}\n{}", table.text()))).collect()
}

pub fn markdown(coverage: &Coverage) -> String {
    let (headline, tables) = parts(coverage);
    let summary = coverage.summary().into_iter().map(|line| format!("- {line}\n"));
    let tables =
        tables.iter().map(|(title, table)| format!("\n### {}\n\n{}", markup::markdown(title), table.markdown()));
    [format!("**{headline}**\n\n")].into_iter().chain(summary).chain(tables).collect()
}

/// The headline, and each table with its title.
fn parts(coverage: &Coverage) -> (String, Vec<(String, Table)>) {
    let (squares, gaps) = (coverage.squares(), coverage.gaps());
    let has_suite = !coverage.suites.is_empty();
    let with_tests = |mut row: Vec<String>, tests: String| {
        row.extend(has_suite.then_some(tests));
        row
    };
    let heading = |titles: &[&str]| with_tests(titles.iter().map(|it| (*it).to_owned()).collect(), "tests".to_owned());
    let cell = |square: &Square| {
        let words =
            square.cell.parts().into_iter().flatten().chain([square.periodic, square.presubmit].map(stage_shown));
        let row =
            with_tests(words.map(str::to_owned).chain([square.jobs.len().to_string()]).collect(), square.tests_shown());
        [row, vec![square.hole().unwrap_or_default().to_owned()]].concat()
    };
    let job = |job: &CoveringJob| {
        let cell = job.cell().map_or("-".to_owned(), ToString::to_string);
        with_tests(
            vec![job.name.clone(), job.kind.to_string(), stage_shown(job.reach.stage).to_owned(), cell],
            job.tests_shown(),
        )
    };
    let mut tables = Vec::new();
    if !squares.is_empty() {
        let titles = heading(&["runtime", "cgroup", "driver", "periodic", "presubmit", "jobs"])
            .into_iter()
            .chain(["hole".to_owned()]);
        tables.push(("Cells on master".to_owned(), Table::new(titles, squares.iter().map(cell))));
    }
    tables
        .extend(gaps.iter().filter(|gap| gap.count > 0).map(|it| (format!("{}: {}", it.title, it.count), by_tag(it))));
    if coverage.listed().next().is_some() {
        tables.push((
            "Jobs".to_owned(),
            Table::new(heading(&["name", "kind", "stage", "cell"]), coverage.listed().map(job)),
        ));
    }
    (coverage.headline(&squares, &gaps), tables)
}

fn by_tag(gap: &Gap) -> Table {
    let (shown, rest) = gap.groups.split_at(gap.groups.len().min(TAGS_SHOWN));
    let rows = shown.iter().map(|(tag, tests)| vec![tag.clone(), tests.count().to_string()]);
    let others: usize = rest.iter().map(|(_, tests)| tests.count()).sum();
    Table::new(
        ["tag", "tests"],
        rows.chain((others > 0).then(|| vec![format!("{} more, in HTML and JSON", rest.len()), others.to_string()])),
    )
}
