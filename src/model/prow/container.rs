//! A container of a job's pod.

use crate::syntax::yaml::Node;

#[derive(Clone, Copy)]
pub struct Container<'a> {
    pub node: Node<'a>,
}

impl<'a> Container<'a> {
    pub fn image(self) -> Node<'a> {
        self.node.get("image")
    }

    pub fn command(self) -> Node<'a> {
        self.node.get("command")
    }

    pub fn args(self) -> Node<'a> {
        self.node.get("args")
    }

    /// What it runs: the items of `command`, then those of `args`.
    pub fn words(self) -> impl Iterator<Item = Node<'a>> {
        self.command().items().chain(self.args().items())
    }

    /// The name and value of each variable that it sets itself.
    pub fn variables(self) -> impl Iterator<Item = (Node<'a>, Node<'a>)> {
        self.node.get("env").items().map(|entry| (entry.get("name"), entry.get("value")))
    }

    /// The name and value in each `--env=NAME=VALUE`, and that item.
    pub fn variables_in_args(self) -> impl Iterator<Item = (&'a str, &'a str, Node<'a>)> {
        self.args().items().filter_map(|item| {
            let (name, value) = item.text().strip_prefix("--env=")?.split_once('=')?;
            Some((name, value, item))
        })
    }
}
