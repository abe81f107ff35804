//! Remedies that several rules offer.

use crate::base::remedy::Remedy;
use crate::model::prow::Container;
use crate::syntax::yaml::Node;

/// Puts some items in the place of one of a container's `command` or `args`.
pub fn respelt(container: Container, item: Node, items: &[&str], title: impl Into<String>) -> Remedy {
    let is_in_command = container.command().holds(item);
    let (list, keys): (_, &[_]) =
        if is_in_command { (container.command(), &["command"]) } else { (container.args(), &["args"]) };
    let texts: Vec<_> =
        list.items().flat_map(|it| if it.holds(item) { items.to_vec() } else { vec![it.text()] }).collect();
    Remedy { title: title.into(), ..Remedy::set(list.key_location(), keys, serde_json::json!(texts).to_string()) }
}
