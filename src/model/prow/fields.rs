//! What a view needs of a job, so that one reading serves a job in a file and a job still being rendered.

use crate::syntax::yaml::{Node, Value};

/// As in Go, what is absent or has the wrong type reads as empty.
pub trait Fields: Copy {
    fn field(self, name: &str) -> Self;
    fn is_true(self) -> bool;
    /// Neither null nor an empty string, list or map.
    fn is_filled(self) -> bool;
    /// A list's items, with `glue` between them.
    fn joined(self, glue: &str) -> String;
}

impl Fields for Node<'_> {
    #[inline(always)]
    fn field(self, name: &str) -> Self {
        self.get(name)
    }

    fn is_true(self) -> bool {
        Node::is_true(self)
    }

    fn is_filled(self) -> bool {
        Node::is_filled(self)
    }

    fn joined(self, glue: &str) -> String {
        self.texts().collect::<Vec<_>>().join(glue)
    }
}

impl Fields for &Value {
    fn field(self, name: &str) -> Self {
        self.get(name)
    }

    fn is_true(self) -> bool {
        Value::is_true(self)
    }

    fn is_filled(self) -> bool {
        !(self.text().is_empty() && self.items().is_empty() && self.entries().is_empty())
    }

    fn joined(self, glue: &str) -> String {
        self.items().iter().map(Value::text).collect::<Vec<_>>().join(glue)
    }
}
