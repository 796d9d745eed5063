//! The causes of time on the critical path.

use std::ops::AddAssign;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::units::Duration;

/// Time on the critical path, by what it went to.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Breakdown {
    /// Flops, at the full speed of a core.
    pub compute: Duration,
    /// The delay of messages before their data moves.
    pub latency: Duration,
    /// Moving the data, with the links to itself.
    pub transfer: Duration,
    /// Lost to sharing links or cores.
    pub contention: Duration,
    /// Processor time for sends, receives, tests and polls.
    pub overhead: Duration,
    /// `sleep` lines.
    pub sleep: Duration,
    /// The wait for a job's start.
    pub start: Duration,
    /// Lost by messages within a node to sharing its memory, and the cores that copy them.
    pub memory: Duration,
    /// Messages that wait their turn, at the adapter's message rate.
    pub adapter: Duration,
    /// The arithmetic of reductions for which the trace gives no flops.
    pub reduction: Duration,
    /// Messages that would have been over by then, had their ranks called MPI sooner.
    pub progress: Duration,
    /// The system has taken the core away.
    pub noise: Duration,
    /// Reading and writing files.
    pub files: Duration,
}

impl Breakdown {
    /// Each part, with its name.
    pub fn parts(&self) -> [(&'static str, Duration); 13] {
        [
            ("compute", self.compute),
            ("latency", self.latency),
            ("transfer", self.transfer),
            ("contention", self.contention),
            ("overhead", self.overhead),
            ("sleep", self.sleep),
            ("start", self.start),
            ("memory", self.memory),
            ("adapter", self.adapter),
            ("reduction", self.reduction),
            ("progress", self.progress),
            ("noise", self.noise),
            ("files", self.files),
        ]
    }

    /// All parts together.
    pub fn total(&self) -> Duration {
        self.parts().into_iter().map(|(_, time)| time).sum()
    }

    /// The largest part; the first of equals.
    pub fn largest(&self) -> (&'static str, Duration) {
        let parts = self.parts();
        parts.into_iter().fold(parts[0], |best, part| if part.1 > best.1 { part } else { best })
    }
}

impl AddAssign for Breakdown {
    fn add_assign(&mut self, other: Self) {
        self.compute += other.compute;
        self.latency += other.latency;
        self.transfer += other.transfer;
        self.contention += other.contention;
        self.overhead += other.overhead;
        self.sleep += other.sleep;
        self.start += other.start;
        self.memory += other.memory;
        self.adapter += other.adapter;
        self.reduction += other.reduction;
        self.progress += other.progress;
        self.noise += other.noise;
        self.files += other.files;
    }
}
