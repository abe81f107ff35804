//! `jobgen init`: a first manifest.

use anyhow::Result;

use crate::base::source::Here;
use crate::generate::manifest::FILE_NAME;
use crate::output::Writer;
use crate::settings::{Conventions, Layout};
use crate::tree::{Search, State, names};

/// What the starter calls itself, its file and its jobs.
const NAME: &str = "example";

pub enum Starter {
    /// Unit tests of one repository; or only settings, where another project's Prow config is here.
    Plain,
    Node,
}

pub fn run(starter: Starter, here: &Here) -> Result<String> {
    let (source, path) = (State::around(here.path(), here).source, here.path().join(FILE_NAME));
    let writer = Writer::for_file(&path, here);
    let free = |name: &str| names::free(&[name.to_owned()], here.path(), &*source);
    let trees = Search::default().trees(&*source, here.path());
    if matches!(starter, Starter::Plain) && trees.first().is_some_and(|tree| tree.is_found && tree.top() == here.path())
    {
        let has_config = trees[0].prow_config.iter().any(|config| source.is_file(config));
        writer.create(&path, &settings_for(&trees, has_config, &free("tree")))?;
        return Ok(format!("created {FILE_NAME} for the Prow config that is here\nRun `jobgen check`.\n"));
    }
    let text = match starter {
        Starter::Plain => include_str!("starter.toml"),
        Starter::Node => include_str!("node_starter.toml"),
    };
    // Where a tree lists the repositories that Prow serves, a made-up one is an error.
    let served = trees.iter().find(|tree| tree.plugins.iter().any(|plugins| source.is_file(plugins)));
    let text = served.map_or(text.to_owned(), |tree| for_config_repository(text, tree.conventions));
    writer.create(&path, &text.replace(NAME, &free(NAME)))?;
    Ok(format!("created {FILE_NAME}\nEdit it, then run `jobgen render` and `jobgen check`.\n"))
}

fn for_config_repository(starter: &str, conventions: &Conventions) -> String {
    let (repository, trunk) = (&conventions.hosting.config_repo, conventions.trunk());
    let (org, repo) = repository.split_once('/').unwrap_or_default();
    let clone = format!(r#"org = "{org}", repo = "{repo}", base_ref = "{trunk}""#);
    starter.replace("example/app", repository).replace(r#"org = "example", repo = "app", base_ref = "main""#, &clone)
}

/// A manifest without jobs, for a repository that is not laid out like test-infra.
fn settings_for(trees: &[Layout], has_config: bool, name: &str) -> String {
    let heading = format!(
        "# Settings for `jobgen check`. `jobgen import` makes a manifest of the jobs themselves.\n\
                   version = 1\nname = \"{name}\"\nprofile = \"general\"\n"
    );
    let [tree] = trees else {
        return format!(
            "{heading}\n# There is no `tree`, so that all {} Prow instances here are found.\n",
            trees.len()
        );
    };
    let keys: String = tree.keys().iter().map(|(key, value)| format!("{key} = {}\n", value.to_json())).collect();
    let is_unknown = !has_config && !keys.is_empty();
    let keys =
        keys + if is_unknown { "# prow_config = \"PATH\"  # Prow's config.yaml, which was not found\n" } else { "" };
    if keys.is_empty() { heading } else { format!("{heading}\n[tree]\n{keys}") }
}
