//! What the nodes of a machine are called, and how many of them a hostfile asks for.

use std::sync::Arc;

use indexmap::IndexSet;

use crate::platform::names::{Naming, Numbering};

const NODE_PREFIX: &str = "node-";

#[derive(Debug, Clone)]
pub enum HostNames {
    /// `node-0`, `node-1` and so on, at least this many.
    Numbered(u64),
    /// Exactly these.
    Own(Arc<[String]>),
}

impl HostNames {
    /// Makes the numbered nodes reach `host`, if it is one of them.
    pub fn make_room_for(&mut self, host: &str) {
        if let (Self::Numbered(least), Some(number)) = (self, number_of(host)) {
            *least = (*least).max(u64::from(number) + 1);
        }
    }

    /// Takes on the names of a hostfile: as numbers if all are `node-N`, or else as they are, in
    /// order. What cannot be a host's name is left out, so that the hostfile's line gets the blame.
    pub fn adopt<'a>(&mut self, hosts: impl Iterator<Item = &'a str>) {
        let is_allowed = |letter: char| letter.is_alphanumeric() || "-_.".contains(letter);
        let names: IndexSet<&str> = hosts.filter(|name| name.chars().all(is_allowed)).collect();
        if names.iter().all(|name| number_of(name).is_some()) {
            names.iter().for_each(|name| self.make_room_for(name));
        } else {
            *self = Self::Own(names.into_iter().map(str::to_owned).collect());
        }
    }

    /// How many nodes there are on a machine that would grow to `wanted`.
    pub fn count(&self, wanted: u64) -> u64 {
        match self {
            Self::Numbered(least) => wanted.max(*least),
            Self::Own(names) => names.len() as u64,
        }
    }

    pub fn naming(&self, nodes: u32) -> Naming {
        match self {
            Self::Numbered(_) => Naming::Many(Numbering::counting(NODE_PREFIX.to_owned(), nodes)),
            Self::Own(names) => Naming::Listed(names.clone()),
        }
    }
}

/// `node-08` is not node 8, but a site's own name.
fn number_of(host: &str) -> Option<u32> {
    let digits = host.strip_prefix(NODE_PREFIX)?;
    digits.parse().ok().filter(|number: &u32| number.to_string() == digits)
}
