//! Collective operations as pure schedules of sends, receives and waits.
//!
//! A [`Schedule`] turns one rank's [`Call`] into [`Step`]s, a few at a time: whole schedules take
//! memory quadratic in the number of ranks. It knows nothing of the clock or the network.
//!
//! Each family of algorithms is written once, under `family`, as straight-line code that
//! `script` can pause and resume. Names are rows of `catalog`, `offer` lists those that real
//! libraries have, and `decision` holds the rules by which they choose. A [`Selection`] says what
//! the user wants instead.
//!
//! A module imports only from the groups above its own.

// The terms of a call.
mod call;
mod error;
mod group;
mod library;
mod needs;
mod task;
mod team;

// The means to write an algorithm.
mod parts;
mod script;
mod tree;

// The algorithms.
mod family;

// Their names.
mod catalog;
mod choice;
mod offer;

// The rules that choose among them.
mod decision;
mod selection;
mod table;

// What the replay drives, and what goes back to a real library.
mod export;
mod memo;
mod schedule;

pub use call::{Call, Slot, Step};
pub use catalog::algorithm::Algorithm;
pub use catalog::algorithms;
pub use choice::Choice;
pub use error::{CollectiveError, CollectiveProblem, MAX_CALL_BYTES, MAX_SEGMENTS};
pub use export::Target;
pub use group::Group;
pub use library::Library;
pub use memo::Memo;
pub use needs::Needs;
pub use offer::Offer;
pub use schedule::Schedule;
pub use selection::Selection;
pub use table::{DecisionTable, Rule, TableFormat, decision_size};
