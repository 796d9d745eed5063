//! Collective operations as pure schedules of sends, receives and waits.
//!
//! A [`Schedule`] turns one rank's [`Call`] into [`Step`]s, a few at a time: whole schedules take
//! memory quadratic in the number of ranks. It knows nothing of the clock or the network.
//!
//! Each family of algorithms is written once, under `family`, as straight-line code that
//! `script` can pause and resume. Names are rows of `catalog`, and a [`Selection`] says which one
//! a collective uses.

mod algorithm;
mod call;
mod catalog;
mod error;
mod family;
mod group;
mod library;
mod parts;
mod schedule;
mod script;
mod selection;
mod selector;
mod table;
mod table_file;
mod task;
mod team;
mod tree;

pub use algorithm::{Algorithm, Choice, Needs};
pub use call::{Call, Slot, Step};
pub use catalog::algorithms;
pub use error::{CollectiveError, CollectiveProblem, MAX_CALL_BYTES, MAX_SEGMENTS};
pub use group::Group;
pub use library::Library;
pub use schedule::Schedule;
pub use selection::Selection;
pub use table::{DecisionTable, Rule, decision_size};
