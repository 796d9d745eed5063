//! A grid of what-if points, replayed in parallel over traces that are read once.
//!
//! A [`Study`] is the question as the user put it. A [`Plan`] is that question with its files read
//! and every point checked. Running it gives a [`SweepResult`], whose bytes depend on neither the
//! number of threads, nor shards, nor whether a [`Journal`] resumed it.

mod cheapest;
mod definition;
mod execute;
mod file;
mod fingerprint;
mod grid;
mod journal;
mod plan;
mod range;
mod result;
mod scaling;
mod shard;

pub use super::Labels;
pub use cheapest::Cheapest;
pub use definition::{Setting, Study, Variation};
pub use file::StudyFile;
pub use journal::Journal;
pub use plan::Plan;
pub use result::{Axis, FailureKind, Point, PointFailure, SweepResult};
pub use scaling::{Regime, Scaling};
pub use shard::{Shard, merge};

/// The most points that a sweep may have, over all its shards.
pub const MAX_POINTS: usize = 200_000;

/// The key that varies the trace.
const TRACE: &str = "trace";
/// The key that extrapolates the traces. Every other key is one of `Settings::set`.
pub const RANKS: &str = "ranks";
