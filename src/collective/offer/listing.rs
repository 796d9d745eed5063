//! One line of a library's list of algorithms.

use crate::collective::script::Run;

pub struct Listing {
    pub name: &'static str,
    pub ours: &'static str,
    pub takes_arity: bool,
    /// The library's way of running our row, if that differs.
    pub run: Option<Run>,
}

/// The library's algorithm `name` is our row `ours`.
pub const fn same(name: &'static str, ours: &'static str) -> Listing {
    Listing { name, ours, takes_arity: false, run: None }
}

/// The library's algorithm `name` is our row `ours`, but for a detail.
pub const fn variant(name: &'static str, ours: &'static str, run: Run) -> Listing {
    Listing { run: Some(run), ..same(name, ours) }
}
